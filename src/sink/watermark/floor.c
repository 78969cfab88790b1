#include "sink/watermark/floor.h"

#include "base/bytes.h"
#include "base/value/moment.h"
#include "plan/catalog/instant.h"
#include "sink/watermark/state.h"

#include <inttypes.h>
#include <math.h>

/* As many numbers of a counter may have been drawn for rows that cannot be seen yet. */
enum { UNSEEN_NUMBERS = 100 };
/* A date, or a time in any zone, is less than this behind the clock when it is written. */
enum { ZONE_SECONDS = 48 * 3600 };

const char *floor_of(const json_t *state)
{
    return member_text(state, json_object_get(state, "floor") != NULL ? "floor" : "value");
}

static bool is_below(const char *a, const char *b)
{
    return level_compare_texts(a, b) < 0;
}

static void lower_to(char **floor, const char *other)
{
    if (is_below(other, *floor))
        text_replace(floor, g_strdup(other));
}

static bool is_after(const char *text, int64_t now)
{
    const level value = level_of_text(text);

    return value.kind == LEVEL_MOMENT && value.micros > now;
}

bool floor_is_in_future(const json_t *state)
{
    return is_after(floor_of(state), g_get_real_time() + DAY_MICROS);
}

/* The earlier of UTC and the source's own clock, since a time with no zone may be in either. */
static partread_status read_clock(const watermark_source *source, const char *high, int64_t *now,
                                  partread_error *err)
{
    const char *sql = dialect_template(source->shape->dialect, "local_time");
    g_autoptr(GPtrArray) rows = NULL;

    *now = g_get_real_time();
    if (sql == NULL || source->column->value_type.id == PARTREAD_TYPE_INSTANT ||
        !is_after(high, *now - DAY_MICROS))
        return PARTREAD_OK;
    TRY(database_rows(source->shape->db, sql, &rows, err));
    const level local = rows->len > 0 ? level_of_field(rows->pdata[0]) : (level){0};
    *now = local.kind == LEVEL_MOMENT ? MIN(*now, local.micros) : *now;
    return PARTREAD_OK;
}

/* A column of whole minutes, hours or days has the start of the one in which a transaction began. */
static char *before_moment(const char *text, double age)
{
    static const int64_t units[] = {86400, 3600, 60, 1};
    g_autofree char *local = g_strndup(text, MIN(strlen(text), sizeof "0000-00-00 00:00:00" - 1));
    const int64_t micros = level_of_text(local).micros;
    size_t n = 0;

    while (units[n] > 1 && micros % (units[n] * SECOND_MICROS) != 0)
        n++;
    return level_move_back(text, ((int64_t)ceil(age) / units[n] + 1) * units[n]);
}

static char *before_number(const char *text)
{
    gint64 number = 0;

    return g_ascii_string_to_signed(text, 10, INT64_MIN + UNSEEN_NUMBERS, INT64_MAX, &number, NULL)
               ? g_strdup_printf("%" PRId64, (int64_t)number - UNSEEN_NUMBERS)
               : g_strdup(text);
}

static bool shares_a_name(const json_t *names, const json_t *others)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        for (size_t k = 0; k < json_array_size(others); k++) {
            if (json_equal(json_array_get(names, i), json_array_get(others, k)))
                return true;
        }
    }
    return false;
}

/* A transaction that the last run did not see has begun after that run found its highest. */
static const char *before_transactions(const json_t *last, const json_t *names, int64_t now)
{
    const char *value = member_text(last, "value");

    return shares_a_name(names, json_object_get(last, "open")) || is_after(value, now) ? floor_of(last)
                                                                                       : value;
}

static char *lower_for(const char *latest, const open_transactions *open, bool is_key, const json_t *last,
                       int64_t now)
{
    const bool is_moment = level_of_text(latest).kind == LEVEL_MOMENT,
               are_any = json_array_size(open->names) > 0;
    const double age = MAX(open->unseen, are_any ? MAX(open->oldest, 1) : 0);
    const double idle = (double)(g_get_real_time() - level_of_text(latest).micros) / (double)SECOND_MICROS;
    char *floor = is_moment && age > 0 && idle < age + ZONE_SECONDS ? before_moment(latest, age)
                  : is_moment                                       ? level_move_back(latest, 0)
                  : is_key && open->unseen > 0                      ? before_number(latest)
                                                                    : g_strdup(latest);

    if (open->is_replica || (are_any && (!is_moment || open->oldest < 0)))
        lower_to(&floor, before_transactions(last, open->names, now));
    return floor;
}

partread_status floor_find(const watermark_source *source, const target_spec *spec, bool is_counter,
                           const json_t *last, json_t *next, const row_sink *sink, partread_error *err)
{
    const char *low = floor_of(last), *high = member_text(next, "value");
    g_autofree char *latest = g_strdup(high);
    open_transactions open = {0};
    int64_t clock = 0;

    TRY(read_clock(source, high, &clock, err));
    /* A date in the future says nothing of where the column has got to. */
    if (is_after(high, clock)) {
        g_autofree char *utc = instant_write(clock);
        g_autofree char *now =
            g_strconcat(utc, source->column->value_type.id == PARTREAD_TYPE_INSTANT ? "+00" : NULL, NULL);
        g_clear_pointer(&latest, g_free);
        TRY(source_highest(source, low, now, &latest, err));
    }
    const partread_status status =
        high != NULL ? writers_await(source, low, high, is_counter, sink, &open, err) : PARTREAD_OK;
    json_object_set_new(next, "open", open.names != NULL ? open.names : json_array());
    TRY(status);
    /* The user has given a margin of their own. */
    if (spec->watermark.lookback != NULL)
        open = (open_transactions){.names = open.names, .oldest = open.oldest};

    g_autofree char *floor =
        latest != NULL ? lower_for(latest, &open, source_has_key_numbers(source), last, clock) : NULL;
    json_object_set_new(next, "floor", json_pack("s?", is_below(floor, low) ? low : floor));
    return PARTREAD_OK;
}

#include "zone.h"

#include "base/value/moment.h"

#include <inttypes.h>

/* The first round looks at every third day, and no zone has changed its offset twice in so short a time.
 * Each later one narrows every change down to an eighth. */
enum { FIRST_STEP = 1 << 18, FIRST_FAN = 128, FAN = 8, DAY_SECONDS = 86400 };

static void append_numbers(GString *sql, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(sql, i == 0 ? "(SELECT %" PRId64 " AS n" : " UNION ALL SELECT %" PRId64,
                               numbers[i]);
    g_string_append_c(sql, ')');
}

/* Rows of a time and its offset, in order: for each start, and for that many steps after it. */
static partread_status measure(const inquiry *server, const GArray *starts, int64_t step, size_t steps,
                               rowset *rows, partread_error *err)
{
    g_autofree char *offset =
        template_fill(dialect_template(server->dialect, "zone.offset"), "value", "(a.n + b.n)", NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    int64_t distances[FIRST_FAN + 1];

    for (size_t i = 0; i <= steps; i++)
        distances[i] = (int64_t)i * step;
    g_string_printf(sql, "SELECT a.n + b.n, %s FROM ", offset);
    append_numbers(sql, (const void *)starts->data, starts->len);
    append_numbers(g_string_append(sql, " a, "), distances, steps + 1);
    g_string_append(sql, " b ORDER BY 1");
    rowset_clear(rows);
    return server->rows(server->conn, sql->str, rows, err);
}

static zone_period period_at(const rowset *rows, size_t row)
{
    return (zone_period){(int64_t)rowset_number(rows, row, 0), (int64_t)rowset_number(rows, row, 1)};
}

/* Replaces the starts with the last time before each change, and the periods with those seen so far. */
static void find_changes(const rowset *rows, GArray *starts, GArray *periods)
{
    g_array_set_size(starts, 0);
    g_array_set_size(periods, 0);
    for (size_t row = 0; row < rows->count && rowset_text(rows, row, 1) != NULL; row++) {
        const zone_period seen = period_at(rows, row), before = period_at(rows, row - (row > 0));
        if (seen.offset != before.offset)
            g_array_append_val(starts, before.start);
        if (seen.offset != before.offset || row == 0)
            g_array_append_val(periods, seen);
    }
}

/* end is the last second that a column can hold, or 0 if the offset never changes. */
static partread_status find_periods(const inquiry *server, int64_t end, GArray *periods, partread_error *err)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(rowset) rows = rowset_new();

    for (int64_t start = 0; start <= end; start += (int64_t)FIRST_STEP * FIRST_FAN)
        g_array_append_val(starts, start);
    for (int64_t step = FIRST_STEP; step > 0 && starts->len > 0; step /= FAN) {
        TRY(measure(server, starts, step, end == 0 ? 0 : step == FIRST_STEP ? FIRST_FAN : FAN, rows, err));
        find_changes(rows, starts, periods);
    }
    return periods->len > 0 ? PARTREAD_OK
                            : error_input(err, "the server gives no offset for its time zone; give --setup "
                                               "that sets the zone to UTC");
}

partread_status zone_learn(const inquiry *server, session_zone *out, partread_error *err)
{
    enum { NAME, END, KEEPS_INSTANTS };
    const char *question = dialect_template(server->dialect, "zone");
    g_autoptr(rowset) about = rowset_new();

    if (question == NULL || dialect_template(server->dialect, "zone.offset") == NULL)
        return error_input(err, "the dialect lacks zone or zone.offset under [sql]");
    TRY(server->rows(server->conn, question, about, err));

    g_autofree char *key = g_strconcat("zone ", rowset_text(about, 0, NAME), NULL);
    GBytes *known = memo_find(server->base->notes, key);
    if (known == NULL) {
        g_autoptr(GArray) periods = g_array_new(FALSE, FALSE, sizeof(zone_period));
        TRY(find_periods(server, (int64_t)CLAMP(rowset_number(about, 0, END), 0, UINT32_MAX), periods, err));
        known = memo_keep(server->base->notes, key,
                          g_bytes_new(periods->data, periods->len * sizeof(zone_period)));
    }
    *out = (session_zone){.periods = g_bytes_get_data(known, NULL),
                          .count = g_bytes_get_size(known) / sizeof(zone_period)};
    for (size_t i = 1; i < out->count; i++)
        out->repeats = out->repeats || out->periods[i].offset < out->periods[i - 1].offset;
    out->loses_instants = out->repeats && !rowset_flag(about, 0, KEEPS_INSTANTS);
    if (out->count == 1 && out->periods[0].offset == 0)
        *out = (session_zone){0};
    return PARTREAD_OK;
}

static size_t period_of(const session_zone *zone, int64_t instant)
{
    size_t low = 0, high = zone->count;

    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(zone->periods[middle].start <= instant ? &low : &high) = middle;
    }
    return low;
}

int64_t zone_offset_at(const session_zone *zone, int64_t instant)
{
    return zone_is_utc(zone) ? 0 : zone->periods[period_of(zone, instant)].offset;
}

char *zone_write_offset(int64_t offset, char *to)
{
    *to++ = offset < 0 ? '-' : '+';
    char *end = moment_write_time(ABS(offset) * SECOND_MICROS, to);
    return offset % 60 == 0 ? end - strlen(":00") : end;
}

size_t zone_offsets(const session_zone *zone, int64_t local, int64_t offsets[2])
{
    size_t count = 0;

    offsets[0] = 0;
    if (zone_is_utc(zone))
        return 1;
    for (size_t i = period_of(zone, local - DAY_SECONDS); i < zone->count && count < 2; i++) {
        const zone_period *period = &zone->periods[i];
        const int64_t instant = local - period->offset;
        if (i > 0 && period->start > local + DAY_SECONDS)
            break;
        if ((i == 0 || instant >= period->start) && (i + 1 == zone->count || instant < period[1].start))
            offsets[count++] = period->offset;
    }
    return count;
}

static char *write_local(int64_t seconds, int64_t micros)
{
    const int64_t since = seconds - (int64_t)FIRST_COMMON_DAY * DAY_SECONDS;
    const int64_t days = FIRST_COMMON_DAY + since / DAY_SECONDS;
    char room[2 * MOMENT_ROOM];

    if (since < 0 || days > LAST_COMMON_DAY)
        return NULL;
    char *end = moment_write_date(days, room);
    *end++ = ' ';
    end = moment_write_time(since % DAY_SECONDS * SECOND_MICROS + micros, end);
    return g_strndup(room, (size_t)(end - room));
}

char *zone_local_text(const session_zone *zone, const partread_column *column, const partread_field *value)
{
    int64_t offsets[2];
    moment when;

    if (moment_read(value->data, value->size, &when) != MOMENT_FINITE)
        return g_strndup(value->data, value->size);

    int64_t local = when.days * DAY_SECONDS + when.micros / SECOND_MICROS;
    if (when.has_offset)
        local += zone_offset_at(zone, local);
    if (column->value_type.id == PARTREAD_TYPE_INSTANT && zone_offsets(zone, local, offsets) != 1)
        return NULL;
    return when.has_offset ? write_local(local, when.micros % SECOND_MICROS)
                           : g_strndup(value->data, value->size);
}

uint32_t zone_capabilities(const session_zone *zone)
{
    return (zone_is_utc(zone) ? 0 : PARTREAD_SERVER_LOCAL_INSTANTS) |
           (zone->loses_instants ? PARTREAD_SERVER_LOSES_INSTANTS : 0);
}

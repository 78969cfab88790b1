#include "increment/watermark.h"

#include "base/whole_number.h"
#include "increment/state.h"
#include "result/instant.h"
#include "result/narrow.h"
#include "value/moment.h"
#include "value/numeral.h"

#include <math.h>

enum { DATE_LENGTH = 10, MINUTE_LENGTH = 16, MOST_LOOKBACK = 100 * 1000 * 1000 };

struct watermark {
    const partread_request *request;
    state_file file;
    json_t *next;
};

partread_status watermark_open(const partread_request *request, watermark **out, partread_error *err)
{
    *out = NULL;
    if (request->watermark == NULL)
        return PARTREAD_OK;
    watermark *mark = g_new0(watermark, 1);
    mark->request = request;
    if (state_open(request, &mark->file, err) != PARTREAD_OK) {
        watermark_free(mark);
        return err->status;
    }
    *out = mark;
    return PARTREAD_OK;
}

void watermark_free(watermark *mark)
{
    if (mark == NULL)
        return;
    state_clear(&mark->file);
    json_decref(mark->next);
    g_free(mark);
}

const char *watermark_id(const watermark *mark)
{
    return json_string_value(json_object_get(mark->file.state, "id"));
}

uint32_t watermark_runs(const watermark *mark)
{
    return (uint32_t)json_integer_value(json_object_get(mark->file.state, "runs"));
}

partread_status watermark_adopt(watermark *mark, const char *state, partread_error *err)
{
    return state_adopt(&mark->file, state, err);
}

/* Its form is PARTREAD_FIELD_NULL where there is none yet. */
static partread_field value_of(const json_t *state)
{
    const json_t *value = json_object_get(state, "value");

    return (partread_field){json_string_value(value), json_string_length(value),
                            !json_is_string(value)                              ? PARTREAD_FIELD_NULL
                            : json_is_true(json_object_get(state, "is_number")) ? PARTREAD_FIELD_NUMBER
                                                                                : PARTREAD_FIELD_TEXT};
}

static bool read_duration(const char *text, int64_t *seconds)
{
    static const char units[] = "smhd";
    static const int64_t lengths[] = {1, 60, 3600, 86400};
    const char *unit = strchr(units, g_ascii_tolower(text[strlen(text) - 1]));
    g_autofree char *digits = g_strndup(text, strlen(text) - 1);
    uint32_t count = 0;

    if (unit == NULL || !whole_number(digits, 0, MOST_LOOKBACK, &count))
        return false;
    *seconds = count * lengths[unit - units];
    return true;
}

/* Keeps the text's own separator and offset, since SQLite compares it as text. NULL if it is no date. */
static char *move_back(const char *text, int64_t seconds)
{
    const size_t size =
        strlen(text) <= MINUTE_LENGTH ? strlen(text) : MINUTE_LENGTH + strcspn(text + MINUTE_LENGTH, "+-Z ");
    char room[2 * MOMENT_ROOM];
    moment when;

    if (moment_read(text, size, &when) != MOMENT_FINITE || when.days > LAST_COMMON_DAY ||
        strstr(text, "BC") != NULL)
        return NULL;
    const int64_t since =
        MAX((when.days - FIRST_COMMON_DAY) * 86400 + when.micros / SECOND_MICROS - seconds, 86400);
    char *end = moment_write_date(FIRST_COMMON_DAY + since / 86400, room);
    if (size > DATE_LENGTH) {
        *end++ = text[DATE_LENGTH];
        end = moment_write_time(since % 86400 * SECOND_MICROS, end);
    }
    /* As text, 10:00:00Z would sort after 10:00:00.5Z. */
    return g_strdup_printf("%.*s%s", (int)(end - room), room, text[size] == 'Z' ? "" : text + size);
}

static partread_status refuse_lookback(const partread_column *column, bool is_number, partread_error *err)
{
    if (is_number)
        return error_input(err, "%s is a number, so --lookback must be one too, as in --lookback 1000",
                           column->name);
    return error_input(
        err, "--lookback needs a number or a date in %s, and for a date an amount such as 30m, 2h or 7d",
        column->name);
}

static partread_status check_lookback(const char *lookback, const partread_column *column, bool is_number,
                                      int64_t *seconds, partread_error *err)
{
    if (lookback == NULL || (is_number ? text_is_number(lookback) && g_ascii_isdigit(lookback[0])
                                       : read_duration(lookback, seconds)))
        return PARTREAD_OK;
    return refuse_lookback(column, is_number, err);
}

static partread_status refuse_value(const watermark *mark, const partread_column *column, partread_error *err)
{
    return error_input(err, "the value in %s does not fit %s; correct it", mark->file.path, column->name);
}

static partread_status refuse_repeated(const partread_column *column, const char *value, partread_error *err)
{
    return error_input(
        err,
        "the watermark of %s is %s UTC, in an hour that the server's clocks repeat, which it cannot "
        "compare in a query or a view; give the table with -t, or run the SQL in UTC with --setup "
        "\"SET time_zone = '+00:00'\"",
        column->name, value);
}

/* A state holds such an instant in UTC. Looking back a little further does no harm. */
static partread_status above_instant(const watermark *mark, const result_shape *shape, size_t index,
                                     const partread_field *last, char **out, partread_error *err)
{
    const partread_column *column = &shape->columns.at[index];
    int64_t instant = 0;

    if (!instant_read(last->data, last->size, &instant))
        return refuse_value(mark, column, err);
    if (mark->request->lookback == NULL) {
        *out = instant_is_above(shape, index, instant);
        return *out != NULL ? PARTREAD_OK : refuse_repeated(column, last->data, err);
    }
    g_autofree char *name = narrow_column(shape, index);
    g_autofree char *literal = instant_literal_before(shape, index, instant);
    *out =
        literal != NULL ? g_strconcat(name, " >= ", literal, NULL) : g_strconcat(name, " IS NOT NULL", NULL);
    return PARTREAD_OK;
}

/* The condition that this run's rows pass, as in "id > 7"; NULL on the first run. */
static partread_status lower_bound(const watermark *mark, const result_shape *shape, size_t index, char **out,
                                   partread_error *err)
{
    const partread_column *column = &shape->columns.at[index];
    const char *lookback = mark->request->lookback;
    partread_field last = value_of(mark->file.state);
    const bool is_number = last.form == PARTREAD_FIELD_NUMBER;
    g_autofree char *earlier = NULL;
    int64_t seconds = 0;

    if (last.form == PARTREAD_FIELD_NULL)
        return PARTREAD_OK;
    TRY(check_lookback(lookback, column, is_number, &seconds, err));
    if (lookback != NULL && !is_number) {
        earlier = move_back(last.data, seconds);
        if (earlier == NULL)
            return refuse_lookback(column, false, err);
        last = (partread_field){earlier, strlen(earlier), PARTREAD_FIELD_TEXT};
    }
    if (instant_is_local(shape, index))
        return above_instant(mark, shape, index, &last, out, err);

    g_autofree char *name = narrow_column(shape, index);
    g_autofree char *literal = database_literal(shape->db, column, &last, is_number);
    if (literal == NULL)
        return refuse_value(mark, column, err);
    *out = lookback == NULL ? g_strconcat(name, " > ", literal, NULL)
                            : g_strconcat(name, " >= ", literal, is_number ? " - " : NULL, lookback, NULL);
    return PARTREAD_OK;
}

/* The condition that keeps this run to the rows that were there when it started. */
static partread_status upper_bound(const watermark *mark, const result_shape *shape, size_t index, char **out,
                                   partread_error *err)
{
    const partread_column *column = &shape->columns.at[index];
    const partread_field highest = value_of(mark->next);
    int64_t instant = 0;

    if (highest.form == PARTREAD_FIELD_NULL) {
        *out = g_strdup("1 = 0");
        return PARTREAD_OK;
    }
    if (instant_is_local(shape, index) && instant_read(highest.data, highest.size, &instant)) {
        *out = instant_is_at_most(shape, index, instant);
        return *out != NULL ? PARTREAD_OK : refuse_repeated(column, highest.data, err);
    }
    g_autofree char *name = narrow_column(shape, index);
    g_autofree char *literal = database_literal(shape->db, column, &highest, false);
    if (literal == NULL)
        return error_input(err, "the highest value of %s is %s, which the server cannot compare with",
                           column->name, highest.data);
    *out = g_strconcat(name, " <= ", literal, NULL);
    return PARTREAD_OK;
}

/* A value that no other can pass would end all further loading without a word. */
static partread_status take_highest(watermark *mark, const partread_column *column,
                                    const partread_field *highest, partread_error *err)
{
    const bool is_date = column->kind == PARTREAD_KIND_DATE || column->kind == PARTREAD_KIND_TIMESTAMP;
    numeral number;
    moment when;
    const moment_form form = is_date ? moment_read(highest->data, highest->size, &when) : MOMENT_FINITE;
    int64_t ignored = 0;

    if (highest->form == PARTREAD_FIELD_NULL || form == MOMENT_ZERO)
        return PARTREAD_OK;
    const bool is_number = highest->form == PARTREAD_FIELD_NUMBER;
    if (highest->form == PARTREAD_FIELD_BINARY || form != MOMENT_FINITE ||
        !g_utf8_validate_len(highest->data, highest->size, NULL) ||
        (is_number ? numeral_read(highest->data, highest->size, &number) != NUMERAL_FINITE
                   : kind_is_numeric(column->kind)))
        return error_input(
            err,
            "the highest value of %s is %.40s, which cannot be a watermark; leave such rows out with --where",
            column->name, highest->form == PARTREAD_FIELD_BINARY ? "binary" : highest->data);
    json_object_set_new(mark->next, "value", json_string(highest->data));
    json_object_set_new(mark->next, "is_number", json_boolean(is_number));
    return check_lookback(mark->request->lookback, column, is_number, &ignored, err);
}

static partread_status ask(const result_shape *shape, size_t index, const char *output, const char *condition,
                           GPtrArray **rows, partread_error *err)
{
    g_autofree char *column = g_strdup_printf("q.c%zu", index + 1);
    g_autofree char *outputs = template_fill(output, "column", column, NULL);
    g_autofree char *all =
        dialect_wrap(shape->dialect, shape->sql, shape->columns.at, shape->columns.count, outputs);
    g_autofree char *sql = g_strconcat(all, " WHERE ", column, " ", condition, NULL);

    return database_rows(shape->db, sql, rows, err);
}

static partread_status ask_from(const result_shape *shape, size_t index, const char *output, int64_t instant,
                                GPtrArray **rows, partread_error *err)
{
    g_autofree char *literal = instant > 0 ? instant_literal_before(shape, index, instant) : NULL;
    g_autofree char *condition =
        literal != NULL ? g_strconcat(">= ", literal, NULL) : g_strdup("IS NOT NULL");

    return ask(shape, index, output, condition, rows, err);
}

/* The server's MAX can be any instant of an hour that repeats, so that hour's values are read. */
static partread_status find_latest(const result_shape *shape, size_t index, int64_t from, int64_t *latest,
                                   partread_error *err)
{
    const char *seconds = dialect_template(shape->dialect, "zone.seconds");
    g_autoptr(GPtrArray) rows = NULL;
    g_autoptr(GPtrArray) values = NULL;

    if (seconds == NULL)
        return error_input(err, "the dialect lacks zone.seconds under [sql]");
    g_autofree char *output = template_fill(seconds, "value", "MAX({column})", NULL);
    TRY(ask_from(shape, index, output, from, &rows, err));
    *latest = rows->len > 0 ? llround(field_number(rows->pdata[0]) * (double)SECOND_MICROS) : 0;

    g_autofree char *literal = instant_literal(shape, index, *latest);
    if (literal != NULL || *latest == 0)
        return PARTREAD_OK;
    TRY(ask_from(shape, index, "{column}", *latest, &values, err));
    *latest = 0;
    for (guint n = 0; n < values->len; n++) {
        const partread_field *value = values->pdata[n];
        int64_t instant = 0;
        if (instant_read(value->data, value->size, &instant))
            *latest = MAX(*latest, instant);
    }
    return PARTREAD_OK;
}

static partread_status find_highest_instant(watermark *mark, const result_shape *shape, size_t index,
                                            partread_error *err)
{
    const partread_field last = value_of(mark->file.state);
    int64_t earlier = 0, latest = 0;

    if (last.form != PARTREAD_FIELD_NULL && !instant_read(last.data, last.size, &earlier))
        return refuse_value(mark, &shape->columns.at[index], err);
    TRY(find_latest(shape, index, earlier, &latest, err));
    if (latest <= MAX(earlier, 0))
        return PARTREAD_OK;
    g_autofree char *text = instant_write(latest);
    return take_highest(mark, &shape->columns.at[index],
                        &(partread_field){text, strlen(text), PARTREAD_FIELD_TEXT}, err);
}

static partread_status find_highest(watermark *mark, const result_shape *shape, size_t index,
                                    partread_error *err)
{
    json_decref(mark->next);
    mark->next = json_deep_copy(mark->file.state);
    json_object_set_new(mark->next, "runs", json_integer(watermark_runs(mark) + 1));
    if (instant_is_local(shape, index))
        return find_highest_instant(mark, shape, index, err);

    const partread_column *column = &shape->columns.at[index];
    const partread_field last = value_of(mark->file.state);
    g_autofree char *literal =
        last.form != PARTREAD_FIELD_NULL ? database_literal(shape->db, column, &last, false) : NULL;
    g_autofree char *condition = literal != NULL ? g_strconcat("> ", literal, NULL) : g_strdup("IS NOT NULL");
    g_autoptr(GPtrArray) rows = NULL;

    TRY(ask(shape, index, "MAX({column})", condition, &rows, err));
    return rows->len > 0 ? take_highest(mark, column, rows->pdata[0], err) : PARTREAD_OK;
}

static partread_status warn_of_nulls(const result_shape *shape, size_t index, const destination *sink,
                                     partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    if (shape->select->table != NULL && shape->columns.at[index].value_type.is_not_null)
        return PARTREAD_OK;
    TRY(ask(shape, index, "COUNT(*)", "IS NULL", &rows, err));
    if (field_number(rows->pdata[0]) > 0)
        destination_say(sink, PARTREAD_LOG_WARNING,
                        "%s is NULL in %s of the rows, and only a first run reads such rows",
                        shape->columns.at[index].name, ((const partread_field *)rows->pdata[0])->data);
    return PARTREAD_OK;
}

/* Two days allow for any zone. */
static void warn_of_future(const watermark *mark, const partread_column *column, const destination *sink)
{
    const partread_field highest = value_of(mark->next);
    moment when;

    if (highest.form == PARTREAD_FIELD_TEXT &&
        moment_read(highest.data, highest.size, &when) == MOMENT_FINITE &&
        when.days > g_get_real_time() / DAY_MICROS + 2)
        destination_say(sink, PARTREAD_LOG_WARNING,
                        "the watermark of %s is %s, in the future, so later runs will miss the rows before "
                        "it; correct that row, and the value in %s",
                        column->name, highest.data, mark->file.path);
}

void watermark_warn_of_gap(const watermark *mark, const char *place, const destination *sink)
{
    const partread_field last = value_of(mark->file.state);

    if (last.form != PARTREAD_FIELD_NULL)
        destination_say(sink, PARTREAD_LOG_WARNING,
                        "%s is new, but %s goes on from %s, so it will lack the earlier rows; remove that "
                        "file to load them all",
                        place, mark->file.path, last.data);
}

partread_status watermark_narrow(watermark *mark, const result_shape *shape, const destination *sink,
                                 char **filter, partread_error *err)
{
    g_autofree char *lower = NULL;
    size_t index = 0;

    shape = shape->before_steps != NULL ? shape->before_steps : shape;
    TRY(result_find_column(shape, "--watermark", mark->request->watermark, &index, err));
    const partread_column *column = &shape->columns.at[index];
    if (!kind_is_numeric(column->kind) && column->kind != PARTREAD_KIND_DATE &&
        column->kind != PARTREAD_KIND_TIMESTAMP && column->kind != PARTREAD_KIND_TEXT &&
        column->kind != PARTREAD_KIND_ANY)
        return error_input(
            err, "%s is %s, which cannot be a watermark; give a number, date or timestamp that only grows",
            column->name, column->type);
    if (shape->has_written_values && column->value_type.id == PARTREAD_TYPE_TEXT)
        return error_input(err, "%s is text, in which 9 comes after 10; give it a type with --in-types",
                           column->name);
    if (shape->select->has_bare_value)
        return error_input(err, "--watermark cannot see the rows of a query with a bare [[part-value]]; "
                                "write COL = [[part-value]]");
    TRY(lower_bound(mark, shape, index, &lower, err));
    TRY(find_highest(mark, shape, index, err));
    TRY(warn_of_nulls(shape, index, sink, err));
    warn_of_future(mark, column, sink);

    g_autofree char *name = narrow_column(shape, index);
    g_autofree char *within = NULL;
    TRY(upper_bound(mark, shape, index, &within, err));
    if (lower != NULL)
        narrow_filter(filter, "%s AND %s", lower, within);
    else if (watermark_runs(mark) == 0)
        narrow_filter(filter, "%s OR %s IS NULL", within, name);
    else
        narrow_filter(filter, "%s", within);
    return PARTREAD_OK;
}

char *watermark_next(const watermark *mark)
{
    return json_dumps(mark->next, JSON_COMPACT | JSON_ENSURE_ASCII);
}

void watermark_save(watermark *mark, bool has_rows, const destination *sink)
{
    const int code =
        mark->request->is_dry_run ? 0 : state_save(&mark->file, has_rows ? mark->next : mark->file.state);

    if (code != 0)
        destination_say(
            sink, PARTREAD_LOG_WARNING,
            "the rows are in place, but %s could not be written: %s; the next run will not double them",
            mark->file.path, strerror(code));
}

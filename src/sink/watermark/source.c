#include "sink/watermark/source.h"

#include "base/value/moment.h"
#include "plan/catalog/instant.h"

#include <math.h>

/* Offsets keep two texts of one instant less than this apart. */
#define ZONE_SLACK (2 * DAY_MICROS)
enum { DATE_LENGTH = 10 };

partread_status source_open(const result_shape *shape, const char *name, watermark_source *out,
                            partread_error *err)
{
    shape = shape->before_steps != NULL ? shape->before_steps : shape;
    *out = (watermark_source){.shape = shape};
    TRY(result_find_column(shape, "--watermark", name, &out->index, err));
    const partread_column *column = out->column = &shape->columns.at[out->index];
    out->inner = g_strdup_printf("q.c%zu", out->index + 1);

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
    return catalog_load(shape->db, shape->select->text, shape->select->span, &out->reads, err);
}

void source_clear(watermark_source *source)
{
    g_free(source->inner);
    g_clear_pointer(&source->reads, catalog_free);
}

char *source_select(const watermark_source *source, const char *outputs, const char *condition)
{
    const result_shape *shape = source->shape;
    g_autofree char *filled = template_fill(outputs, "column", source->inner, NULL);
    g_autofree char *all =
        dialect_wrap(shape->dialect, shape->sql, shape->columns.at, shape->columns.count, filled);

    return g_strconcat(all, " WHERE ", condition, NULL);
}

/* Then the server compares the spellings of dates, which agree on their first ten characters alone. */
static bool may_hold_text(const watermark_source *source)
{
    return source->column->kind == PARTREAD_KIND_TEXT || source->column->kind == PARTREAD_KIND_ANY;
}

static char *literal_of(const watermark_source *source, const char *text, bool is_low)
{
    const result_shape *shape = source->shape;
    const level value = level_of_text(text);
    g_autofree char *day = NULL;

    if (value.kind == LEVEL_MOMENT && instant_is_local(shape, source->index))
        return (is_low ? instant_literal_before : instant_literal_after)(shape, source->index, value.micros);
    if (value.kind == LEVEL_MOMENT && may_hold_text(source)) {
        text = day = instant_write(value.micros + (is_low ? -ZONE_SLACK : ZONE_SLACK));
        /* The last day of all has no day after it, so its bound is one that each of its times sorts before.
         */
        g_strlcpy(day + DATE_LENGTH, is_low ? "" : "z", 2);
    }
    const partread_field field = {text, strlen(text),
                                  value.kind == LEVEL_NUMBER ? PARTREAD_FIELD_NUMBER : PARTREAD_FIELD_TEXT};
    return value.kind != LEVEL_NONE ? database_literal(shape->db, source->column, &field, false) : NULL;
}

static partread_status add_bound(const watermark_source *source, const char *name, const char *text,
                                 bool is_low, GString *condition, partread_error *err)
{
    g_autofree char *literal = text != NULL ? literal_of(source, text, is_low) : NULL;

    if (literal != NULL)
        g_string_append_printf(condition, "%s%s %s %s", condition->len > 0 ? " AND " : "", name,
                               is_low ? ">=" : "<=", literal);
    else if (text != NULL && !instant_is_local(source->shape, source->index))
        return error_input(err, "the watermark %.40s does not fit %s; correct it in the --state file", text,
                           source->column->name);
    return PARTREAD_OK;
}

partread_status source_between(const watermark_source *source, const char *name, const char *low,
                               const char *high, char **out, partread_error *err)
{
    g_autoptr(GString) condition = g_string_new(NULL);

    TRY(add_bound(source, name, low, true, condition, err));
    TRY(add_bound(source, name, high, false, condition, err));
    *out = condition->len > 0 ? g_strdup(condition->str) : g_strconcat(name, " IS NOT NULL", NULL);
    return PARTREAD_OK;
}

static char *has_no_level(const watermark_source *source, const char *name)
{
    const partread_kind kind = source->column->kind;
    const char *no_date = kind == PARTREAD_KIND_DATE || kind == PARTREAD_KIND_TIMESTAMP
                              ? dialect_template(source->shape->dialect, "no_date")
                              : NULL;

    const char *plain = may_hold_text(source) ? "{key} IS NULL OR {key} LIKE '0000-00-00%'" : "{key} IS NULL";

    return template_fill(no_date != NULL ? no_date : plain, "key", name, NULL);
}

partread_status source_filter(const watermark_source *source, const char *name, const char *low,
                              const char *high, bool takes_no_levels, char **out, partread_error *err)
{
    g_autofree char *between = NULL;
    g_autofree char *none = takes_no_levels ? has_no_level(source, name) : NULL;

    if (high != NULL)
        TRY(source_between(source, name, low, high, &between, err));
    *out = g_strconcat(between != NULL ? between : "1 = 0", none != NULL ? " OR " : NULL, none, NULL);
    return PARTREAD_OK;
}

static partread_status first_value(const watermark_source *source, const char *output, const char *condition,
                                   partread_field **out, partread_error *err)
{
    g_autofree char *sql = source_select(source, output, condition);
    g_autoptr(GPtrArray) rows = NULL;

    TRY(database_rows(source->shape->db, sql, &rows, err));
    *out = row_copy(rows->len > 0 ? rows->pdata[0] : &(partread_field){"", 0, PARTREAD_FIELD_NULL}, 1);
    return PARTREAD_OK;
}

partread_status source_lacks_levels(const watermark_source *source, bool *lacks, partread_error *err)
{
    const partread_column *column = source->column;
    g_autofree char *condition = has_no_level(source, source->inner);
    g_autofree partread_field *count = NULL;

    *lacks = false;
    if (source->shape->select->table != NULL && column->value_type.is_not_null &&
        kind_is_numeric(column->kind))
        return PARTREAD_OK;
    TRY(first_value(source, "COUNT(*)", condition, &count, err));
    *lacks = field_number(count) > 0;
    return PARTREAD_OK;
}

/* Such a value would end all further loading, or be passed over by it. */
static partread_status refuse_value(const watermark_source *source, const partread_field *value,
                                    partread_error *err)
{
    const bool is_text =
        value->form != PARTREAD_FIELD_BINARY && g_utf8_validate_len(value->data, value->size, NULL);

    return error_input(err, "%s holds %.*s, which cannot be a watermark; %s", source->column->name,
                       is_text ? (int)MIN(value->size, 40) : 5, is_text ? value->data : "bytes",
                       may_hold_text(source) ? "make all of its values numbers, or all dates such as "
                                               "2024-01-31 10:00:00, in a query"
                                             : "leave such rows out with --where");
}

typedef struct {
    partread_receiver receiver;
    level most;
    level best; /* of highest */
    partread_field *highest, *unfit;
} highest_finder;

static bool take_value(partread_receiver *receiver, const partread_field *fields, G_GNUC_UNUSED size_t count)
{
    highest_finder *finder = (highest_finder *)receiver;
    const level value = level_of_field(fields);

    if (value.kind != LEVEL_MOMENT && fields->form != PARTREAD_FIELD_NULL) {
        g_free(finder->unfit);
        finder->unfit = row_copy(fields, 1);
    } else if (level_compare(&value, &finder->best) > 0 &&
               (finder->most.kind == LEVEL_NONE || level_compare(&value, &finder->most) <= 0)) {
        g_free(finder->highest);
        finder->highest = row_copy(fields, 1);
        finder->best = value;
    }
    return true;
}

/* The server's MAX is only near the latest moment, so the values around it are read. */
static partread_status latest_near(const watermark_source *source, int64_t from, const char *high, char **out,
                                   partread_error *err)
{
    highest_finder finder = {.receiver.row = take_value, .most = level_of_text(high)};
    const database db = source->shape->db;
    g_autofree char *low = instant_write(from);
    g_autofree char *condition = NULL;

    TRY(source_between(source, source->inner, low, high, &condition, err));
    g_autofree char *sql = source_select(source, "{column}", condition);
    const partread_status status = db.driver->read(db.conn, sql, &finder.receiver, err);
    g_autofree partread_field *highest = finder.highest;
    g_autofree partread_field *unfit = finder.unfit;
    TRY(status);
    if (unfit != NULL && may_hold_text(source))
        return refuse_value(source, unfit, err);
    if (highest != NULL)
        *out = may_hold_text(source) ? g_strdup(highest->data) : instant_write(finder.best.micros);
    return PARTREAD_OK;
}

/* A state holds such an instant in UTC. */
static partread_status highest_instant(const watermark_source *source, const char *condition,
                                       const char *high, char **out, partread_error *err)
{
    const char *seconds = dialect_template(source->shape->dialect, "zone.seconds");
    g_autofree partread_field *found = NULL;

    if (seconds == NULL)
        return error_input(err, "the dialect lacks zone.seconds under [sql]");
    g_autofree char *output = template_fill(seconds, "value", "MAX({column})", NULL);
    TRY(first_value(source, output, condition, &found, err));
    const int64_t latest = llround(field_number(found) * (double)SECOND_MICROS);
    return latest > 0 ? latest_near(source, latest - HOUR_MICROS * 2, high, out, err) : PARTREAD_OK;
}

/* Text that does not start with its date, and a number, sort anywhere. */
static partread_status highest_text(const watermark_source *source, const partread_field *found,
                                    const char *high, char **out, partread_error *err)
{
    g_autofree char *condition = g_strconcat(source->inner, " NOT LIKE '____-__-__%'", NULL);
    g_autofree partread_field *unfit = NULL;
    const level top = level_of_field(found), most = level_of_text(high);

    TRY(first_value(source, "MAX({column})", condition, &unfit, err));
    if (unfit->form != PARTREAD_FIELD_NULL)
        return refuse_value(source, unfit, err);
    return latest_near(source, high != NULL ? MIN(top.micros, most.micros) : top.micros, high, out, err);
}

partread_status source_highest(const watermark_source *source, const char *low, const char *high, char **out,
                               partread_error *err)
{
    g_autofree char *condition = NULL;
    g_autofree partread_field *found = NULL;
    g_autofree char *no_level = has_no_level(source, source->inner);

    *out = NULL;
    TRY(source_between(source, source->inner, low, high, &condition, err));
    if (instant_is_local(source->shape, source->index))
        return highest_instant(source, condition, high, out, err);
    g_autofree char *dated = g_strdup_printf("%s AND NOT (%s)", condition, no_level);
    TRY(first_value(source, "MAX({column})", dated, &found, err));

    const level_kind kind = level_of_field(found).kind;
    if (found->form == PARTREAD_FIELD_NULL)
        return PARTREAD_OK;
    if (kind == LEVEL_NONE || (kind == LEVEL_MOMENT && kind_is_numeric(source->column->kind)))
        return refuse_value(source, found, err);
    if (kind == LEVEL_MOMENT && may_hold_text(source))
        return highest_text(source, found, high, out, err);
    *out = g_strdup(found->data);
    return PARTREAD_OK;
}

/* Behind a view or an expression, any table's column of that name may be the one. */
static const char *stored_name(const watermark_source *source, const partread_relation *table)
{
    const partread_column *column = source->column;
    const GPtrArray *relations = source->reads->relations;

    for (guint i = 0; i < relations->len; i++) {
        const partread_relation *origin = relations->pdata[i];
        if (!origin->is_view && g_strcmp0(column->origin_table, origin->sql_name) == 0)
            return origin == table ? column->origin_column : NULL;
    }
    return table->is_view ? NULL : column->origin_column != NULL ? column->origin_column : column->name;
}

bool source_has_key_numbers(const watermark_source *source)
{
    const GPtrArray *relations = source->reads->relations;

    for (guint i = 0; source->column->kind == PARTREAD_KIND_INTEGER && i < relations->len; i++) {
        const partread_relation *table = relations->pdata[i];
        const char *name = stored_name(source, table);
        for (size_t k = 0; name != NULL && k < table->index_count; k++) {
            const partread_index *index = &table->indexes[k];
            if (index->is_unique && dialect_same_name(source->shape->dialect, name, index->columns[0]))
                return true;
        }
    }
    return false;
}

/* *out is NULL if the table has no such column. */
static partread_status select_stored(const watermark_source *source, const partread_relation *table,
                                     const char *low, const char *high, char **out, partread_error *err)
{
    g_autofree char *name = dialect_quote_name(source->shape->dialect, stored_name(source, table));
    g_autofree char *all = g_strdup_printf("SELECT %s AS v FROM %s", name, table->sql_name);
    g_autofree char *condition = NULL;
    column_list found;

    TRY(database_try_describe(source->shape->db, all, &found, err));
    if (found.at == NULL || found.at[0].kind != source->column->kind)
        return PARTREAD_OK;
    TRY(source_between(source, name, low, high, &condition, err));
    *out = g_strconcat(all, " WHERE ", condition, NULL);
    return PARTREAD_OK;
}

partread_status source_select_values(const watermark_source *source, const char *low, const char *high,
                                     char **out, partread_error *err)
{
    const GPtrArray *relations = source->reads->relations;
    g_autoptr(GPtrArray) selects = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_autofree char *condition = NULL;
    bool has_origin = false;

    for (guint i = 0; i < relations->len; i++) {
        const partread_relation *table = relations->pdata[i];
        char *select = NULL;
        if (stored_name(source, table) != NULL)
            TRY(select_stored(source, table, low, high, &select, err));
        if (select != NULL)
            g_ptr_array_add(selects, select);
        has_origin =
            has_origin || (select != NULL && relations->len == 1 && source->column->origin_column != NULL);
    }
    TRY(source_between(source, source->inner, low, high, &condition, err));
    g_autofree char *own = source_select(source, "{column} AS v", condition);
    if (!has_origin)
        g_ptr_array_add(selects, g_strdup_printf("SELECT v FROM (%s) own", own));
    *out = g_strjoinv(" UNION ALL ", (char **)selects->pdata);
    return PARTREAD_OK;
}

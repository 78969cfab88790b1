/* scans.c - the key methods for a source that cannot work them out. Each slice reads all of the rows, and a
 * local query keeps its own. */
#include "base/limits.h"
#include "base/value/cell.h"
#include "plan/split/interpolate.h"
#include "plan/split/state.h"
#include "plan/sql/names.h"

enum { SAMPLED_KEYS = 10000 };

typedef struct {
    const scanned_rows *rows;
    GPtrArray *names; /* of the keys, as SQL */
    partread_column first;
} scan;

void add_slice_with(planner *p, sql_span place, const char *sql, double rows)
{
    sql_text *text = p->select->text;

    sql_edit(text, place, sql);
    g_ptr_array_add(p->plan->slices, plan_slice_new(sql_render(text, p->select->span), rows));
    sql_edit(text, place, NULL);
}

static void add_where(planner *p, const scan *found, const char *condition)
{
    g_autofree char *sql = g_strconcat(found->rows->before, condition, found->rows->after, NULL);

    add_slice_with(p, found->rows->place, sql, -1);
}

static void cut_remainders(planner *p, const scan *found)
{
    const uint32_t count = fixed_slice_count(p);
    g_autofree char *keys = g_strjoinv(", ", (char **)found->names->pdata);

    for (uint32_t n = 0; n < count; n++) {
        if (p->method == METHOD_HASH)
            add_where(p, found, keep(p, "bucket(%u, %s) = %u", count, keys, n));
        else
            add_where(p, found, keep(p, "coalesce(abs(CAST(%s AS bigint) %% %u), 0) = %u", keys, count, n));
    }
}

static bool is_text(const partread_column *column)
{
    return column->value_type.id == PARTREAD_TYPE_TEXT;
}

/* Keeps every stride-th key, and halves them whenever they get too many. */
typedef struct {
    partread_receiver receiver;
    GPtrArray *keys;
    uint64_t seen, stride;
} key_sample;

static bool sample_key(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    key_sample *sample = (key_sample *)receiver;

    if (fields->form != PARTREAD_FIELD_NULL && sample->seen++ % sample->stride == 0)
        g_ptr_array_add(sample->keys, row_copy(fields, count));
    if (sample->keys->len < 2 * SAMPLED_KEYS)
        return true;
    for (guint n = 1; n < SAMPLED_KEYS; n++) {
        void *dropped = sample->keys->pdata[n];
        sample->keys->pdata[n] = sample->keys->pdata[2 * n];
        sample->keys->pdata[2 * n] = dropped;
    }
    g_ptr_array_set_size(sample->keys, SAMPLED_KEYS);
    sample->stride *= 2;
    return true;
}

static int compare_keys(const void *a, const void *b, void *type)
{
    cell first = {0}, second = {0};

    cell_read(type, *(const partread_field *const *)a, &first);
    cell_read(type, *(const partread_field *const *)b, &second);
    return cell_compare(&first, &second);
}

static char *literal_of(const planner *p, const scan *found, const partread_field *value)
{
    return value->form == PARTREAD_FIELD_NULL ? g_strdup("NULL")
                                              : database_literal(p->db, &found->first, value, false);
}

static partread_status add_literal(const planner *p, char *literal, GPtrArray *list, partread_error *err)
{
    g_ptr_array_add(list, literal);
    return literal != NULL ? PARTREAD_OK
                           : error_input(err, "%s has a value at which no slice can start; use --split hash",
                                         (const char *)p->plan->key->pdata[0]);
}

static partread_status sample_cuts(planner *p, const scan *found, GPtrArray *cuts, partread_error *err)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    key_sample sample = {.receiver.row = sample_key, .keys = keys, .stride = 1};
    value_type type = type_of_column(&found->first, true);
    const size_t count = fixed_slice_count(p);

    TRY(p->db.driver->read(
        p->db.conn, keep(p, "SELECT %s FROM %s", (const char *)found->names->pdata[0], found->rows->source),
        &sample.receiver, err));
    g_ptr_array_sort_with_data(keys, compare_keys, &type);
    for (size_t n = 1; n < count; n++)
        TRY(add_literal(p,
                        database_literal(
                            p->db, &found->first,
                            keys->len > 0 ? keys->pdata[n * keys->len / count] : &(partread_field){0}, false),
                        cuts, err));
    return PARTREAD_OK;
}

static partread_status space_cuts(planner *p, const scan *found, GPtrArray *cuts, bool *are_text,
                                  partread_error *err)
{
    const read_spec *spec = p->spec;
    const size_t count = fixed_slice_count(p);
    const bool are_numbers = text_is_number(spec->split.lower) && text_is_number(spec->split.upper);
    g_auto(GStrv) values = g_new0(char *, count);

    if (!interpolate(is_text(&found->first) ? PARTREAD_KIND_ANY : found->first.kind, spec->split.lower,
                     spec->split.upper, count, values))
        return error_input(err,
                           "--lower %s and --upper %s are not two ascending values; write plain numbers, or "
                           "dates as 2024-01-31",
                           spec->split.lower, spec->split.upper);
    for (size_t n = 0; n + 1 < count; n++)
        TRY(add_literal(p, are_numbers ? g_strdup(values[n]) : database_quote(p->db, values[n]), cuts, err));
    *are_text = !are_numbers && !g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d", spec->split.lower, 0, 0);
    return PARTREAD_OK;
}

static partread_status cut_ranges(planner *p, const scan *found, partread_error *err)
{
    g_autoptr(GPtrArray) cuts = g_ptr_array_new_with_free_func(g_free);
    bool are_text = true;

    if (p->spec->split.bounds_table != NULL)
        return error_input(err, "this source cannot look up --bounds-table; give --lower and --upper");
    if (type_of_column(&found->first, true).class == CLASS_OPAQUE)
        return error_input(err, "%s is %s, which has no order to cut ranges in; use --split hash",
                           found->first.name, found->first.type);
    TRY(p->spec->split.lower != NULL ? space_cuts(p, found, cuts, &are_text, err)
                                     : sample_cuts(p, found, cuts, err));
    const char *key = keep(p, are_text && is_text(&found->first) ? "CAST(%s AS text)" : "%s",
                           (const char *)found->names->pdata[0]);
    for (guint n = 0; n <= cuts->len; n++) {
        const char *low = n > 0 ? keep(p, "%s >= %s", key, (const char *)cuts->pdata[n - 1]) : "TRUE";
        const char *high = n < cuts->len ? keep(p, "%s < %s", key, (const char *)cuts->pdata[n]) : "TRUE";
        add_where(p, found, n == 0 ? keep(p, "(%s) IS NOT FALSE", high) : keep(p, "%s AND %s", low, high));
    }
    return PARTREAD_OK;
}

/* Each is a condition. */
static partread_status list_values(planner *p, const scan *found, GPtrArray *tests, partread_error *err)
{
    const char *key = found->names->pdata[0];
    row_collector all = collector_new(LIMIT_SLICES);
    g_autoptr(GPtrArray) values = all.rows;

    for (guint n = 0; p->spec->split.values != NULL && n < p->spec->split.values->len; n++) {
        const char *text = p->spec->split.values->pdata[n];
        g_ptr_array_add(values,
                        text != NULL ? user_value(&found->first, text) : row_copy(&(partread_field){0}, 1));
    }
    if (p->spec->split.values == NULL &&
        p->db.driver->read(p->db.conn, keep(p, "SELECT DISTINCT %s FROM %s", key, found->rows->source),
                           &all.receiver, err) != PARTREAD_OK)
        return !all.has_stopped
                   ? err->status
                   : error_input(err, "%s has more values than the limit of %d slices; use --split hash", key,
                                 LIMIT_SLICES);

    const value_type type = type_of_column(&found->first, true);
    g_autoptr(GArray) seen = g_array_new(FALSE, FALSE, sizeof(cell));
    for (guint n = 0; n < values->len; n++) {
        const partread_field *value = values->pdata[n];
        cell read = {0};
        const char *why = cell_read(&type, value, &read);
        bool is_repeat = false;
        if (why != NULL)
            return error_input(err, "--values has %.60s, which %s", value->data, why);
        for (guint k = 0; p->spec->split.values != NULL && k < seen->len; k++) {
            const cell *other = &g_array_index(seen, cell, k);
            is_repeat = is_repeat || (other->form == read.form &&
                                      (read.form == CELL_NULL || cell_compare(other, &read) == 0));
        }
        g_array_append_val(seen, read);
        g_autofree char *literal = literal_of(p, found, value);
        if (!is_repeat)
            TRY(add_literal(p,
                            literal == NULL
                                ? NULL
                                : g_strconcat(key, read.form == CELL_NULL ? " IS " : " = ", literal, NULL),
                            tests, err));
    }
    return PARTREAD_OK;
}

static partread_status cut_by_values(planner *p, const scan *found, partread_error *err)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func(g_free);

    TRY(list_values(p, found, tests, err));
    const guint count = p->spec->split.slices > 0 ? p->spec->split.slices : MAX(tests->len, 1);
    TRY(check_plan_size(p, count, err));
    for (guint n = 0; n < count; n++) {
        g_autoptr(GString) condition = g_string_new(n < tests->len ? "" : "FALSE");
        for (guint k = n; k < tests->len; k += count)
            g_string_append_printf(condition, "%s%s", k > n ? " OR " : "", (const char *)tests->pdata[k]);
        add_where(p, found, condition->str);
    }
    return PARTREAD_OK;
}

static partread_status find_keys(planner *p, const char *given, scan *found, partread_error *err)
{
    column_list all;

    TRY(database_describe(p->db, keep(p, "SELECT * FROM %s", found->rows->source), &all, err));
    g_autoptr(GPtrArray) names = name_parse_list(p->dialect, given);
    if (names->len > (p->method == METHOD_HASH ? LIMIT_KEY_COLUMNS : 1))
        return error_input(err, "--split %s takes at most %d of this source's columns as its key",
                           method_names[p->method], p->method == METHOD_HASH ? LIMIT_KEY_COLUMNS : 1);
    for (guint n = 0; n < names->len; n++) {
        g_autofree char *name = g_strjoinv(".", names->pdata[n]);
        size_t index = 0;
        TRY(columns_find(&all, "--key", name, &index, err));
        found->first = n == 0 ? all.at[index] : found->first;
        g_autofree char *sql = dialect_quote_name(p->dialect, all.at[index].name);
        /* A file can spell a UUID in either case, and its cuts must be found as they are compared. */
        const bool folds = p->method != METHOD_HASH && all.at[index].value_type.id == PARTREAD_TYPE_UUID &&
                           !all.at[index].value_type.is_array;
        g_ptr_array_add(found->names, g_strdup_printf(folds ? "lower(%s)" : "%s", sql));
        g_ptr_array_add(p->plan->key, g_strdup(all.at[index].name));
    }
    g_ptr_array_add(found->names, NULL);
    if (p->method == METHOD_MODULUS && !is_text(&found->first) && found->first.kind != PARTREAD_KIND_INTEGER)
        return error_input(err, "--split modulus needs whole numbers, and %s is %s; use --split hash",
                           found->first.name, found->first.type);
    return PARTREAD_OK;
}

partread_status cut_scans(planner *p, const scanned_rows *rows, const char *key, partread_error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    scan found = {rows, .names = names};

    TRY(find_keys(p, key, &found, err));
    if (span_is_empty(rows->place))
        return PARTREAD_OK;
    p->plan->method = p->method;
    p->plan->reason = g_strdup_printf("--split %s", method_names[p->method]);
    if (p->method != METHOD_HASH && p->method != METHOD_MODULUS)
        return p->method == METHOD_RANGE ? cut_ranges(p, &found, err) : cut_by_values(p, &found, err);
    cut_remainders(p, &found);
    return PARTREAD_OK;
}

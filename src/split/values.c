/* values.c - the value method: a slice for each value of the key, or for a run of them. */
#include "base/limits.h"
#include "split/cuts.h"
#include "split/planning.h"

#include <string.h>

enum { MOST_DEALT_VALUES = 10 * LIMIT_SLICES, LONGEST_VALUE_BYTES = 64 * 1024 };

typedef struct {
    GPtrArray *literals; /* NULL stands for SQL's NULL */
    GArray *rows;
    bool may_overlap; /* the user's 'a' and 'A' can be one value to the server */
    bool has_rest;    /* the NULL entry also takes the values that have no literal */
} value_list;

static void add_value(value_list *values, char *literal, double rows)
{
    g_ptr_array_add(values->literals, literal);
    g_array_append_val(values->rows, rows);
}

static partread_status given_values(const planner *p, value_list *values, partread_error *err)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    const GPtrArray *given = p->request->values;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < given->len; i++) {
        const char *text = given->pdata[i];
        g_autofree char *literal = text != NULL ? database_user_literal(p->db, &key->column, text) : NULL;
        if (text != NULL && (literal == NULL || (kind_is_numeric(key->column.kind) && !text_is_number(text) &&
                                                 !dialect_has(p->dialect, TRAIT_LOOSE_TYPES))))
            return error_input(err, "--values has '%s', which is not a value for %s (%s)", text, key->name,
                               key->column.type);
        if (!g_hash_table_add(seen, literal != NULL ? (void *)keep(p, "%s", literal) : ""))
            continue;
        const bool is_plain_integer =
            text == NULL || (key->column.kind == PARTREAD_KIND_INTEGER &&
                             g_regex_match_simple("^(0|-?[1-9]\\d*)\\z", text, G_REGEX_RAW, 0));
        values->may_overlap = values->may_overlap || (!is_plain_integer && !p->select->has_bare_value);
        add_value(values, g_steal_pointer(&literal), 1);
    }
    return PARTREAD_OK;
}

static partread_status found_values(planner *p, database db, value_list *values, partread_error *err)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    const guint most = p->request->slices > 0 ? MOST_DEALT_VALUES : LIMIT_SLICES;
    g_autofree char *grouped =
        g_strdup_printf("SELECT k1, count(*) FROM (%s)%sr GROUP BY k1 ORDER BY k1%s", p->shape->key_rows,
                        dialect_before_alias(p->dialect), key->is_descending ? " DESC" : "");
    g_autoptr(GPtrArray) rows = NULL;
    double null_rows = 0;

    TRY(database_first_rows(db, p->dialect, grouped, most + 1, &rows, err));
    if (rows->len > most)
        return error_input(err, "%s has more than the limit of %u values; use --split range or hash%s",
                           key->name, most, p->request->slices > 0 ? "" : ", or deal them out with --slices");
    for (guint i = 0; i < rows->len; i++) {
        const partread_field *row = rows->pdata[i];
        char *literal =
            row->size <= LONGEST_VALUE_BYTES ? database_literal(db, &key->column, row, false) : NULL;
        values->has_rest = values->has_rest || (literal == NULL && row->form != PARTREAD_FIELD_NULL);
        if (literal != NULL)
            add_value(values, literal, field_number(&row[1]));
        else
            null_rows += field_number(&row[1]);
    }
    if (values->has_rest && (p->plan->is_ordered || p->select->has_bare_value))
        obstruct(p, keep(p, "%s has a value that cannot be written in SQL", key->name));
    if (null_rows > 0) {
        const guint at = key->nulls_last ? values->literals->len : 0;
        g_ptr_array_insert(values->literals, (gint)at, NULL);
        g_array_insert_val(values->rows, at, null_rows);
    }
    return PARTREAD_OK;
}

/* The literals from begin to end, or NULL if there are none. SQLite's untyped 5 may be '5'. */
static char *literal_list(const planner *p, const value_list *values, size_t begin, size_t end)
{
    const bool is_untyped =
        p->request->values != NULL && KEY_AT(p->shape->keys, 0)->column.kind == PARTREAD_KIND_ANY;
    GString *list = g_string_new(NULL);

    for (size_t i = begin; i < end; i++) {
        const char *literal = values->literals->pdata[i];
        if (literal != NULL)
            g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", literal);
        if (literal != NULL && is_untyped && text_is_number(literal))
            g_string_append_printf(list, ", '%s'", literal);
    }
    return g_string_free(list, list->len == 0);
}

static char *predicate(const planner *p, const value_list *values, const char *column, size_t begin,
                       size_t end)
{
    const partread_kind kind = KEY_AT(p->shape->keys, 0)->column.kind;
    g_autofree char *own = literal_list(p, values, begin, end);
    g_autofree char *earlier = values->may_overlap ? literal_list(p, values, 0, begin) : NULL;
    GString *sql = g_string_new(NULL);

    if (own != NULL)
        g_string_printf(sql,
                        end == begin + 1 && g_strcmp0(own, values->literals->pdata[begin]) == 0
                            ? "%s = %s"
                            : "%s IN (%s)",
                        column, own);
    if (own != NULL && earlier != NULL)
        g_string_append_printf(sql, " AND %s NOT IN (%s)", column, earlier);
    for (size_t i = begin; i < end; i++) {
        if (values->literals->pdata[i] != NULL)
            continue;
        g_autofree char *is_null =
            template_fill(dialect_template_for(p->dialect, "is_null", kind), "key", column, NULL);
        g_autofree char *all = values->has_rest ? literal_list(p, values, 0, values->literals->len) : NULL;
        g_string_append_printf(sql, "%s%s", sql->len > 0 ? " OR " : "",
                               values->has_rest && all == NULL ? "1=1" : is_null);
        if (all != NULL)
            g_string_append_printf(sql, " OR %s NOT IN (%s)", column, all);
    }
    return g_string_free(sql->len > 0 ? sql : g_string_append(sql, "1=0"), FALSE);
}

static char *one_statement(const planner *p, const value_list *values, size_t begin, size_t end, size_t index,
                           size_t count)
{
    const split_shape *shape = p->shape;
    g_autoptr(GPtrArray) predicates = g_ptr_array_new_with_free_func(g_free);
    const char *value = begin < end ? values->literals->pdata[begin] : NULL;

    for (guint i = 0; i < MAX(shape->hole_columns->len, 1U); i++)
        g_ptr_array_add(predicates, predicate(p, values,
                                              shape->hole_columns->len > 0 ? shape->hole_columns->pdata[i]
                                                                           : KEY_AT(shape->keys, 0)->sql,
                                              begin, end));
    return shape_render(shape, &(shape_filling){.predicates = (const char *const *)predicates->pdata,
                                                .value = value != NULL ? value : "NULL",
                                                .index = (uint32_t)index,
                                                .count = (uint32_t)count});
}

/* A bare placeholder takes one value, so a slice of several runs the query once for each. */
static char *slice_sql(const planner *p, const value_list *values, size_t begin, size_t end, size_t index,
                       size_t count)
{
    if (!p->select->has_bare_value || end == begin + 1)
        return one_statement(p, values, begin, end, index, count);

    GString *sql = g_string_new(NULL);
    for (size_t i = begin; i < MAX(end, begin + 1); i++) {
        g_autofree char *part = one_statement(p, values, i, MIN(i + 1, end), index, count);
        g_string_append_printf(sql, "%sSELECT * FROM (%s) AS v%zu%s", i > begin ? " UNION ALL " : "", part,
                               i + 1, begin == end ? " WHERE 1=0" : "");
    }
    return g_string_free(sql, FALSE);
}

/* Where values may overlap, each slice lists all earlier ones, so the SQL grows by their square. */
static partread_status check_overlap_size(const planner *p, const value_list *values, const size_t *starts,
                                          size_t runs, partread_error *err)
{
    uint64_t earlier = 0, total = 0;

    for (size_t i = 0, run = 0; values->may_overlap && run < runs; run++) {
        for (; i < starts[run]; i++)
            if (values->literals->pdata[i] != NULL)
                earlier += strlen(values->literals->pdata[i]) + strlen(", ");
        total += earlier * MAX(p->select->slots->len, 1U);
    }
    if (total <= LIMIT_PLAN_BYTES)
        return PARTREAD_OK;
    return error_input(
        err, "%zu slices of these values would pass the limit of %d MiB of SQL; ask for fewer with --slices",
        runs, LIMIT_PLAN_BYTES >> 20);
}

partread_status cut_values(planner *p, database db, bool is_in_snapshot, partread_error *err)
{
    g_autoptr(GPtrArray) literals = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(double));
    value_list values = {.literals = literals, .rows = rows};
    const bool is_given = p->request->values != NULL;

    TRY(is_given ? given_values(p, &values, err) : found_values(p, db, &values, err));
    if (is_given && !p->plan->user_decides) {
        g_free(p->plan->whole_sql);
        p->plan->whole_sql = one_statement(p, &values, 0, literals->len, 0, 1);
    }

    const size_t count = p->request->slices > 0 ? p->request->slices : MAX(literals->len, 1U);
    TRY(check_plan_size(p, p->select->has_bare_value ? MAX(count, literals->len) : count, err));
    g_autofree size_t *starts = g_new(size_t, count);
    const size_t runs = cuts_deal((const void *)rows->data, rows->len, NULL, count, starts);
    TRY(check_overlap_size(p, &values, starts, runs, err));
    for (size_t i = 0; i < count; i++) {
        const size_t begin = i < runs ? starts[i] : literals->len,
                     end = i + 1 < runs ? starts[i + 1] : literals->len;
        plan_slice *slice = plan_slice_new(slice_sql(p, &values, begin, end, i, count), is_given ? -1 : 0);
        for (size_t n = begin; n < end && !is_given; n++)
            slice->rows += g_array_index(rows, double, n);
        slice->is_counted = is_in_snapshot && !is_given && p->shape->key_rows_match_result;
        g_ptr_array_add(p->plan->slices, slice);
    }
    if (p->obstacle == NULL && key_index(p, KEY_AT(p->shape->keys, 0)) == NULL)
        warn_of_scans(p, keep(p, "no index leads to %s", KEY_AT(p->shape->keys, 0)->name));
    return PARTREAD_OK;
}

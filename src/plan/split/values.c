/* values.c - the value method: a slice for each value of the key, or for a run of them. */
#include "base/limits.h"
#include "plan/split/cuts.h"
#include "plan/split/state.h"

#include <string.h>

enum { MOST_DEALT_VALUES = 10 * LIMIT_SLICES, LONGEST_VALUE_BYTES = 64 * 1024 };

typedef struct {
    GPtrArray *literals; /* NULL stands for SQL's NULL */
    GArray *rows;
    bool may_overlap; /* two literals can be one value to the server, as the user's 'a' and 'A' can */
    bool has_rest;    /* one entry also takes the rows that no literal matches */
    guint rest;
} value_list;

static void add_value(value_list *values, char *literal, double rows)
{
    g_ptr_array_add(values->literals, literal);
    g_array_append_val(values->rows, rows);
}

static partread_status given_values(const planner *p, value_list *values, partread_error *err)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    const GPtrArray *given = p->spec->split.values;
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

/* The test for the literals from begin to end, or NULL if there are none. SQLite's untyped 5 may be '5'. */
static char *list_test(const planner *p, const value_list *values, const char *column, size_t begin,
                       size_t end)
{
    const bool is_untyped =
        p->spec->split.values != NULL && KEY_AT(p->shape->keys, 0)->column.kind == PARTREAD_KIND_ANY;
    const double longest = dialect_number(p->dialect, "longest_list");
    g_autoptr(GString) list = g_string_new(NULL);
    size_t count = 0;

    for (size_t i = begin; i < end; i++) {
        const char *literal = values->literals->pdata[i];
        if (literal == NULL)
            continue;
        if (count > 0 && longest >= 1 && count % (size_t)longest == 0)
            g_string_append_printf(list, ") OR %s IN (%s", column, literal);
        else
            g_string_append_printf(list, "%s%s", count > 0 ? ", " : "", literal);
        count++;
        if (is_untyped && text_is_number(literal)) {
            g_string_append_printf(list, ", '%s'", literal);
            count++;
        }
    }
    if (count <= 1)
        return count == 0 ? NULL : g_strdup_printf("%s = %s", column, list->str);
    return g_strdup_printf(longest >= 1 && (double)count > longest ? "(%s IN (%s))" : "%s IN (%s)", column,
                           list->str);
}

/* A literal matches one value at most. So if they match as many as they are, no two match the same. */
static partread_status confirm_literals(const planner *p, database db, const value_list *values,
                                        bool *is_confirmed, partread_error *err)
{
    const char *as = dialect_before_alias(p->dialect);
    g_autoptr(GPtrArray) rows = NULL;

    *is_confirmed =
        values->literals->len == 0 || (KEY_AT(p->shape->keys, 0)->column.kind == PARTREAD_KIND_INTEGER &&
                                       !dialect_has(p->dialect, TRAIT_LOOSE_TYPES));
    if (*is_confirmed)
        return PARTREAD_OK;
    g_autofree char *all = list_test(p, values, "k1", 0, values->literals->len);
    g_autofree char *sql =
        g_strdup_printf("SELECT count(*) FROM (SELECT k1 FROM (%s)%sr WHERE %s GROUP BY k1)%ss",
                        p->shape->key_rows, as, all, as);
    const partread_status status = database_rows(db, sql, &rows, err);
    *is_confirmed =
        status == PARTREAD_OK && rows->len == 1 && field_number(rows->pdata[0]) == values->literals->len;
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}

/* Only inside the snapshot, and with every literal confirmed, is it certain that no row is left over. */
static partread_status cover_all_rows(planner *p, database db, bool is_in_snapshot, value_list *values,
                                      double null_rows, partread_error *err)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    bool is_confirmed = false;

    TRY(confirm_literals(p, db, values, &is_confirmed, err));
    if ((values->has_rest || !is_confirmed) && (p->plan->is_ordered || p->select->has_bare_value))
        obstruct(p, keep(p, "%s has a value that cannot be written in SQL", key->name));
    values->may_overlap = !is_confirmed;
    values->has_rest = values->has_rest || !is_confirmed || (!is_in_snapshot && !p->select->has_bare_value);
    if (null_rows > 0 || (values->has_rest && values->literals->len == 0)) {
        values->rest = key->nulls_last ? values->literals->len : 0;
        g_ptr_array_insert(values->literals, (gint)values->rest, NULL);
        g_array_insert_val(values->rows, values->rest, null_rows);
    } else {
        values->rest = values->literals->len - 1;
    }
    return PARTREAD_OK;
}

static partread_status found_values(planner *p, database db, bool is_in_snapshot, value_list *values,
                                    partread_error *err)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    const guint most = p->spec->split.slices > 0 ? MOST_DEALT_VALUES : LIMIT_SLICES;
    g_autofree char *grouped =
        g_strdup_printf("SELECT k1, count(*) FROM (%s)%sr GROUP BY k1 ORDER BY k1%s", p->shape->key_rows,
                        dialect_before_alias(p->dialect), key->is_descending ? " DESC" : "");
    g_autoptr(GPtrArray) rows = NULL;
    double null_rows = 0;
    size_t longest = SIZE_MAX;

    TRY(longest_sorted_value(p, db, &longest, err));
    TRY(database_first_rows(db, p->dialect, grouped, most + 1, &rows, err));
    if (rows->len > most)
        return error_input(err, "%s has more than the limit of %u values; use --split range or hash%s",
                           key->name, most,
                           p->spec->split.slices > 0 ? "" : ", or put several into each slice with --slices");
    for (guint i = 0; i < rows->len; i++) {
        const partread_field *row = rows->pdata[i];
        /* An ENUM's error value is spelled as its empty member, and an index finds only one of the two. */
        const bool is_ambiguous = row->size == 0 && !p->select->has_bare_value &&
                                  (key->column.kind == PARTREAD_KIND_ORDINAL || key_is_unordered(p, key));
        char *literal = row->size <= MIN(longest, (size_t)LONGEST_VALUE_BYTES) && !is_ambiguous
                            ? database_literal(db, &key->column, row, false)
                            : NULL;
        if (literal != NULL && !p->select->has_bare_value &&
            (literal_is_garbled(p, literal) || literal_changes_rule(p, key, literal)))
            g_clear_pointer(&literal, g_free);
        values->has_rest = values->has_rest || (literal == NULL && row->form != PARTREAD_FIELD_NULL);
        if (literal != NULL)
            add_value(values, literal, field_number(&row[1]));
        else
            null_rows += field_number(&row[1]);
    }
    return cover_all_rows(p, db, is_in_snapshot, values, null_rows, err);
}

/* NOT IN would hold for no row if the server took one of the literals for NULL. */
static void append_failed(GString *sql, const planner *p, const char *joint, const char *test)
{
    g_autofree char *bracketed = g_strconcat("(", test, ")", NULL);
    g_autofree char *failed = dialect_is_not_true(p->dialect, bracketed);

    g_string_append_printf(sql, "%s%s", sql->len > 0 ? joint : "", failed);
}

static char *predicate(const planner *p, const value_list *values, const char *column, size_t begin,
                       size_t end)
{
    const partread_kind kind = KEY_AT(p->shape->keys, 0)->column.kind;
    g_autofree char *own = list_test(p, values, column, begin, end);
    g_autofree char *earlier = values->may_overlap ? list_test(p, values, column, 0, begin) : NULL;
    GString *sql = g_string_new(own);

    if (own != NULL && earlier != NULL)
        append_failed(sql, p, " AND ", earlier);
    for (size_t i = begin; i < end; i++) {
        if (values->has_rest && i == values->rest) {
            g_autofree char *all = list_test(p, values, column, 0, values->literals->len);
            if (all != NULL)
                append_failed(sql, p, " OR ", all);
            else
                g_string_append(sql, "1=1");
        } else if (values->literals->pdata[i] == NULL) {
            g_autofree char *is_null =
                template_fill(dialect_template_for(p->dialect, "is_null", kind), "key", column, NULL);
            g_string_append_printf(sql, "%s%s", sql->len > 0 ? " OR " : "", is_null);
        }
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
    return shape_render(shape, &(hole_values){.predicates = (const char *const *)predicates->pdata,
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
    const bool is_given = p->spec->split.values != NULL;

    TRY(is_given ? given_values(p, &values, err) : found_values(p, db, is_in_snapshot, &values, err));
    if (is_given && !p->plan->user_decides) {
        g_free(p->plan->whole_sql);
        p->plan->whole_sql = one_statement(p, &values, 0, literals->len, 0, 1);
    }

    const size_t count = p->spec->split.slices > 0 ? p->spec->split.slices : MAX(literals->len, 1U);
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
        slice->is_counted =
            is_in_snapshot && !is_given && !values.may_overlap && p->shape->key_rows_match_result;
        g_ptr_array_add(p->plan->slices, slice);
    }
    if (p->obstacle == NULL && key_index(p, KEY_AT(p->shape->keys, 0)) == NULL)
        warn_of_scans(p, keep(p, "no index can be used for %s", KEY_AT(p->shape->keys, 0)->name));
    return PARTREAD_OK;
}

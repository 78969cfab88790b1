/* fences.c - how far down into the query a key's predicate may go, and whether the branches of a set
 * operation are alike enough to be filtered or wrapped. */
#include "plan/split/state.h"
#include "plan/sql/order.h"

#include <string.h>

static bool may_be_real(const sql_text *text, const sql_block *block, const column_list *columns, size_t i)
{
    const sql_item *item = block_item_at(block, (int32_t)i);

    return columns->at[i].kind == PARTREAD_KIND_FLOAT ||
           (item != NULL && token_spells(text, item->expr.end - 2, "real double float precision"));
}

static bool has_collation(const sql_text *text, const sql_item *item)
{
    bool is_collated = item == NULL;
    sql_ref ref;

    for (uint32_t i = item != NULL ? item->expr.begin : 0; item != NULL && i < item->expr.end; i++)
        is_collated = is_collated || token_is(text, i, "collate") ||
                      (i == item->expr.begin && (token_is(text, i, "cast") || token_is_symbol(text, i, "+")));
    return is_collated || expr_as_ref(text, item->expr, &ref);
}

/* SQLite sorts a set operation by the first branch that has a collation, but a subquery by the first. */
static bool may_lend_collation(const planner *p, const sql_block *block, const column_list *columns)
{
    const sql_text *text = p->select->text;
    const sql_block *first = query_first_block(tree_result(p->tree));

    for (guint i = 0; i < p->order->len; i++) {
        const int32_t at = g_array_index(p->order, sort_term, i).position;
        if (at >= 0 && !kind_is_numeric(columns->at[at].kind) &&
            !has_collation(text, block_item_at(first, at)) && has_collation(text, block_item_at(block, at)))
            return true;
    }
    return false;
}

/* SQLite gives a subquery's column the first branch's type, and so would print 0 as 0.0. */
partread_status check_loose_branches(planner *p, partread_error *err)
{
    const sql_query *result = tree_result(p->tree);
    const sql_text *text = p->select->text;
    g_autofree char *with = sql_render(text, result->with);
    column_list first = {NULL, 0};

    for (guint b = 0;
         dialect_has(p->dialect, TRAIT_LOOSE_TYPES) && result->blocks->len > 1 && b < result->blocks->len;
         b++) {
        const sql_block *block = result->blocks->pdata[b];
        g_autofree char *branch = sql_render(text, block->span);
        g_autofree char *sql = g_strconcat(with, " ", branch, NULL);
        column_list columns;
        TRY(database_try_describe(p->db, sql, &columns, err));
        if (b == 0)
            first = columns;
        bool is_same = columns.count == p->columns.count && first.count == columns.count;
        for (size_t i = 0; is_same && i < columns.count; i++)
            is_same = may_be_real(text, block, &columns, i) ==
                      may_be_real(text, result->blocks->pdata[0], &first, i);
        if (!is_same)
            obstruct(p, "a column is REAL in only some branches of the set operation, and splitting would "
                        "convert the rest");
        else if (b > 0 && may_lend_collation(p, block, &columns))
            obstruct(p, "a later branch of the set operation may give the ORDER BY its collation, which "
                        "splitting would lose");
    }
    return PARTREAD_OK;
}

/* The types and collations of a branch's columns, or of the one at position. NULL if unknown. */
static partread_status branch_types(const planner *p, const sql_text *text, const sql_block *block,
                                    int32_t position, char **out, partread_error *err)
{
    g_autofree char *with = sql_render(text, block->query->with);
    g_autofree char *branch = sql_render(text, block->span);
    g_autofree char *sql = g_strconcat(with, " ", branch, NULL);
    g_autoptr(GString) types = g_string_new(NULL);
    g_autoptr(GString) outputs = g_string_new(NULL);
    g_autoptr(GPtrArray) rows = NULL;
    size_t texts = 0;
    column_list columns;

    TRY(database_try_describe(p->db, sql, &columns, err));
    for (size_t i = 0; i < columns.count; i++) {
        if (position >= 0 && i != (size_t)position)
            continue;
        g_string_append_printf(types, "%d ", (int)columns.at[i].kind);
        if (columns.at[i].kind != PARTREAD_KIND_TEXT)
            continue;
        g_autofree char *output =
            template_fill(dialect_template(p->dialect, "collation"), "key", keep(p, "q.c%zu", i + 1), NULL);
        g_string_append_printf(outputs, "%s%s", texts++ > 0 ? ", " : "", output);
    }
    if (texts > 0) {
        g_autofree char *wrapped = dialect_wrap(p->dialect, sql, columns.at, columns.count, outputs->str);
        g_autofree char *probe = g_strconcat(wrapped, " WHERE 1=0", NULL);
        const partread_status status = database_rows(p->db, probe, &rows, err);
        if (status != PARTREAD_OK || rows->len != 1)
            return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
    }
    for (size_t i = 0; i < texts; i++)
        g_string_append_printf(types, "%s ", ((const partread_field *)rows->pdata[0])[i].data);
    *out = columns.at != NULL ? g_strdup(types->str) : NULL;
    return PARTREAD_OK;
}

static partread_status branches_differ(const planner *p, const sql_tree *tree, const sql_query *query,
                                       const split_key *key, bool *differ, partread_error *err)
{
    const int32_t position = query == tree_result(p->tree) ? key->position : -1;
    g_autofree char *first = NULL;

    /* Integers compare alike everywhere, and a placeholder in each branch is not pushed anywhere. */
    if (query->blocks->len == 1 || key->column.kind == PARTREAD_KIND_INTEGER ||
        (tree == p->tree && key->position < 0 && p->select->slots->len > 0 &&
         span_holds(query->span, SLOT_AT(p->select, 0)->span.begin) && !p->plan->is_ordered))
        return PARTREAD_OK;
    /* A hash sees the digits of a decimal or a time, which differ between two widths of one type. */
    *differ = p->method == METHOD_HASH && key->column.kind != PARTREAD_KIND_TEXT;
    for (guint b = 0; !*differ && b < query->blocks->len; b++) {
        g_autofree char *types = NULL;
        TRY(branch_types(p, tree->text, query->blocks->pdata[b], position, &types, err));
        *differ = types == NULL || (b > 0 && strcmp(types, first) != 0);
        if (b == 0)
            first = g_steal_pointer(&types);
    }
    return PARTREAD_OK;
}

static bool reads_fragile_table(const planner *p)
{
    const GPtrArray *relations = p->catalog->relations;

    for (guint i = 0; PARTREAD_DRIVER_HAS(p->db.driver, is_fragile) && i < relations->len; i++)
        if (p->db.driver->is_fragile(p->db.conn, relations->pdata[i]))
            return true;
    return false;
}

partread_status key_needs_fence(const planner *p, const split_key *key, bool *out, partread_error *err)
{
    const catalog *found = p->catalog;
    const partread_kind kind = key->column.kind;
    const bool breaks_groups =
        found->combines_rows && dialect_lists_kind(p->dialect, "fenced_kinds", kind) &&
        (p->method == METHOD_HASH || (key->table == NULL && !span_is_empty(key->expr)));
    /* Further down, an expression meets the rows that the query's own conditions keep from it, and
     * each spelling of a group's value. In MySQL it also has digits that its stored result lacks. */
    const bool meets_other_values =
        found->has_filter || found->has_join_or_having || found->combines_rows ||
        (found->has_set_operation && (kind == PARTREAD_KIND_FLOAT || kind == PARTREAD_KIND_DECIMAL));
    const bool is_unfenced = dialect_has(p->dialect, TRAIT_NO_FENCE);

    *out = false;
    if ((dialect_template(p->dialect, "fence") == NULL && !is_unfenced) || key->is_row_address)
        return PARTREAD_OK;
    const char *column = key->column.origin_column != NULL ? key->column.origin_column : key->name;
    *out = (key_index(p, key) == NULL &&
            words_contain(dialect_words(p->dialect, "fenced_columns"), column, strlen(column))) ||
           breaks_groups || reads_fragile_table(p) || (meets_other_values && key_is_delicate(p, key)) ||
           (is_unfenced && found->has_set_operation && kind != PARTREAD_KIND_INTEGER) ||
           (p->has_fragile_sets && catalog_has_words(found, "except intersect", NULL));
    /* MariaDB copies the predicate into each branch, which compares in its own type and collation. */
    for (guint d = 0; dialect_template(p->dialect, "collation") != NULL && d < found->documents->len; d++) {
        const sql_tree *tree =
            document_is_function(DOCUMENT_AT(found, d)) ? NULL : DOCUMENT_AT(found, d)->tree;
        for (guint q = 0; tree != NULL && !*out && q < tree->queries->len; q++)
            TRY(branches_differ(p, tree, tree->queries->pdata[q], key, out, err));
    }
    return PARTREAD_OK;
}

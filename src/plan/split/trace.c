/* trace.c - find the table column behind a key, for its index and its distribution.
 *
 * Servers name a column's origin only in plain cases. Through views and set operations it is
 * followed by name. A wrong guess costs balance but no row: see split_key.is_guessed. */
#include "plan/split/state.h"

#include <string.h>

enum { MAX_NAMES = 16, MAX_INPUT_NAMES = 64 };

static bool has_name(const planner *p, const GPtrArray *names, const char *name)
{
    for (guint i = 0; i < names->len; i++)
        if (dialect_same_name(p->dialect, names->pdata[i], name))
            return true;
    return false;
}

/* Adds the column that the item renames. False if it computes its value instead. */
static bool follow_item(const planner *p, const sql_text *text, const sql_item *item, GPtrArray *names)
{
    sql_ref ref;

    if (item == NULL)
        return true;
    if (!expr_as_ref(text, item->expr, &ref))
        return false;
    if (!has_name(p, names, ref.name) && names->len < MAX_NAMES)
        g_ptr_array_add(names, (void *)ref.name);
    return true;
}

static bool follow_list(const planner *p, const sql_text *text, sql_span list, const sql_query *query,
                        const char *name, GPtrArray *names)
{
    g_autoptr(GArray) entries = expr_list(text, list);

    for (guint i = 0; query != NULL && i < entries->len; i++)
        if (dialect_same_name(p->dialect, token_name(text, SPAN_AT(entries, i).begin), name))
            return follow_item(p, text, block_item_at(query_first_block(query), (int32_t)i), names);
    return true;
}

static bool follow_name(const planner *p, const sql_tree *tree, const char *name, GPtrArray *names)
{
    for (guint b = 0; b < tree->blocks->len; b++) {
        const sql_block *block = tree->blocks->pdata[b];
        if (!follow_item(p, tree->text, block_item_aliased(tree->text, block, name), names))
            return false;
        for (guint s = 0; s < block->sources->len; s++) {
            const sql_source *source = SOURCE_AT(block, s);
            const sql_span list = source->cte != NULL && span_is_empty(source->columns) ? source->cte->columns
                                                                                        : source->columns;
            if (!follow_list(p, tree->text, list, source->query, name, names))
                return false;
        }
    }
    return true;
}

static void trace_by_name(const planner *p, split_key *key)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    g_ptr_array_add(names,
                    (void *)(key->column.origin_column != NULL ? key->column.origin_column : key->name));
    for (guint n = 0; n < names->len; n++) {
        for (guint d = 0; d < p->catalog->documents->len; d++) {
            const document *doc = p->catalog->documents->pdata[d];
            if (doc->tree != NULL && doc->role != DOCUMENT_FUNCTION_VALUE &&
                !follow_name(p, doc->tree, names->pdata[n], names))
                return;
        }
    }
    /* The name that was reached last is nearest to the table. */
    for (guint n = names->len; n-- > 0 && key->table == NULL;) {
        for (guint r = 0; r < p->catalog->relations->len; r++) {
            const partread_relation *table = p->catalog->relations->pdata[r];
            for (size_t i = 0;
                 i < table->index_count && (key->table == NULL || table->rows > key->table->rows); i++) {
                if (dialect_same_name(p->dialect, table->indexes[i].columns[0], names->pdata[n])) {
                    key->table = table;
                    key->table_column = table->indexes[i].columns[0];
                    key->is_guessed = true;
                }
            }
        }
    }
}

void key_trace(const planner *p, split_key *key)
{
    const partread_column *column = &key->column;

    for (guint i = 0;
         column->origin_table != NULL && column->origin_column != NULL && i < p->catalog->relations->len;
         i++) {
        const partread_relation *table = p->catalog->relations->pdata[i];
        if (!table->is_view && strcmp(table->sql_name, column->origin_table) == 0) {
            key->table = table;
            key->table_column = column->origin_column;
            key->is_guessed = p->catalog->has_set_operation;
            return;
        }
    }
    if (key->ref.name != NULL)
        trace_by_name(p, key);
}

const partread_index *key_index(const planner *p, const split_key *key)
{
    const partread_index *best = NULL;

    for (size_t i = 0; key->table != NULL && i < key->table->index_count; i++) {
        const partread_index *index = &key->table->indexes[i];
        if (dialect_same_name(p->dialect, index->columns[0], key->table_column) &&
            (best == NULL || (index->is_unique && !best->is_unique)))
            best = index;
    }
    return best;
}

static bool expr_is_delicate(const sql_text *text, sql_span expr)
{
    for (uint32_t i = expr.begin; i < expr.end; i++) {
        const bool is_star = token_is_symbol(text, i, "*") && token_is_symbol(text, i - 1, "(");
        if ((token_is_call(text, i) && !token_spells(text, i, dialect_words(text->dialect, "harmless"))) ||
            (token_at(text, i)->type == TOKEN_SYMBOL && !is_star && !token_is_symbol(text, i, "(),.<>=!")) ||
            token_is(text, i, "div mod select case collate binary"))
            return true;
    }
    return false;
}

static void add_names(const planner *p, const sql_text *text, sql_span expr, GPtrArray *names)
{
    for (uint32_t i = expr.begin; i < expr.end; i++)
        if (token_is_name(text, i) && !token_is_symbol(text, i + 1, ".(") &&
            !has_name(p, names, token_name(text, i)))
            g_ptr_array_add(names, (void *)token_name(text, i));
}

static bool mentions(const planner *p, const sql_text *text, sql_span span, const GPtrArray *names)
{
    for (uint32_t i = span.begin; i < span.end; i++)
        if (token_is_name(text, i) && has_name(p, names, token_name(text, i)))
            return true;
    return false;
}

/* With no alias, PostgreSQL names a cast after its operand and a call after its function. */
static bool may_be_named(const planner *p, const sql_text *text, const sql_item *item, const GPtrArray *names)
{
    return item != NULL &&
           (item->alias != NULL ? has_name(p, names, item->alias) : mentions(p, text, item->expr, names));
}

/* Whether a list that renames the query's columns gives out one of the names. */
static bool is_renamed(const planner *p, const sql_tree *tree, const sql_query *query, const GPtrArray *names)
{
    for (guint b = 0; b < tree->blocks->len; b++) {
        const sql_block *reader = tree->blocks->pdata[b];
        for (guint s = 0; s < reader->sources->len; s++) {
            const sql_source *source = SOURCE_AT(reader, s);
            if (source->query == query &&
                (mentions(p, tree->text, source->columns, names) ||
                 (source->cte != NULL && mentions(p, tree->text, source->cte->columns, names))))
                return true;
        }
    }
    return false;
}

/* Adds the names that the items behind these names read. True if one of those items is delicate. */
static bool follow_inputs(const planner *p, const document *doc, const split_key *key, GPtrArray *names)
{
    const sql_tree *tree = doc->tree;
    const int32_t position = key->position;

    for (guint b = 0; b < tree->blocks->len; b++) {
        const sql_block *block = tree->blocks->pdata[b];
        const bool is_result = tree == p->tree && block->query == tree_result(tree);
        const bool has_list =
            doc->role == DOCUMENT_FUNCTION_ROWS || (!is_result && is_renamed(p, tree, block->query, names));
        for (guint i = 0; i < block->items->len; i++) {
            const sql_item *item = ITEM_AT(block, i);
            const sql_item *first = block_item_at(query_first_block(block->query), item->position);
            const bool is_behind = is_result && (position < 0 || item->position >= 0)
                                       ? position >= 0 && item->position == position
                                       : has_list ||
                                             (is_result && item->alias == NULL && key->table == NULL) ||
                                             may_be_named(p, tree->text, item, names) ||
                                             may_be_named(p, tree->text, first, names);
            if (item->is_star || !is_behind)
                continue;
            if (expr_is_delicate(tree->text, item->expr))
                return true;
            add_names(p, tree->text, item->expr, names);
        }
    }
    return false;
}

bool key_is_delicate(const planner *p, const split_key *key)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    if (key->is_row_address || (key->table != NULL && !key->is_guessed))
        return false;
    if (expr_is_delicate(p->tree->text, key->expr))
        return true;
    g_ptr_array_add(names, (void *)key->name);
    add_names(p, p->tree->text, key->expr, names);
    for (guint known = 0; known < names->len;) {
        known = names->len;
        for (guint d = 0; d < p->catalog->documents->len; d++) {
            const document *doc = p->catalog->documents->pdata[d];
            if (doc->tree != NULL && doc->role != DOCUMENT_FUNCTION_VALUE &&
                follow_inputs(p, doc, key, names))
                return true;
        }
        if (names->len > MAX_INPUT_NAMES)
            return true;
    }
    return false;
}

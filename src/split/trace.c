/* trace.c - find the table column behind a key, for its index and its distribution.
 *
 * Servers name a column's origin only in plain cases. Through views and set operations it is
 * followed by name. A wrong guess costs balance but no row: see split_key.is_guessed. */
#include "split/planning.h"

#include <string.h>

enum { MAX_NAMES = 16 };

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
            if (doc->tree != NULL && !follow_name(p, doc->tree, names->pdata[n], names))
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

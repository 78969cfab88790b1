#include "outputs.h"

output_finder *output_finder_new(const inquiry *server, const sql_text *text)
{
    output_finder *finder = g_new(output_finder, 1);

    *finder = (output_finder){
        .server = server,
        .text = text,
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        .outputs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .strings = g_string_chunk_new(1024)};
    return finder;
}

void output_finder_free(output_finder *finder)
{
    g_hash_table_unref(finder->names);
    g_hash_table_unref(finder->outputs);
    g_string_chunk_free(finder->strings);
    g_free(finder);
}

const GPtrArray *names_of_statement(output_finder *finder, const char *sql)
{
    GPtrArray *names = g_hash_table_lookup(finder->names, sql);
    partread_error err;

    if (names == NULL) {
        names = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(finder->names, g_strdup(sql), names);
        if (finder->failure.status == PARTREAD_OK &&
            finder->server->names(finder->server->conn, sql, names, &err) != PARTREAD_OK &&
            err.status != PARTREAD_ERR_INPUT)
            finder->failure = err;
    }
    return names->len > 0 ? names : NULL;
}

static const GPtrArray *names_of_list(output_finder *finder, const sql_block *block, const char *list)
{
    g_autofree char *sql = block_select(finder->text, block, list, false);

    return names_of_statement(finder, sql);
}

const GPtrArray *names_of_source(output_finder *finder, const sql_block *block, const sql_source *source)
{
    if (source->alias == NULL)
        return NULL;
    g_autofree char *alias = dialect_quote_name(finder->text->dialect, source->alias);
    g_autofree char *star = g_strconcat(alias, ".*", NULL);
    return names_of_list(finder, block, star);
}

const char *column_as_sql(output_finder *finder, sql_ref column)
{
    const sql_dialect *dialect = finder->text->dialect;
    g_autofree char *name = dialect_quote_name(dialect, column.name);
    g_autofree char *qualifier =
        column.qualifier != NULL ? dialect_quote_name(dialect, column.qualifier) : NULL;
    g_autofree char *sql = qualifier != NULL ? g_strconcat(qualifier, ".", name, NULL) : g_strdup(name);

    return g_string_chunk_insert(finder->strings, sql);
}

static bool add_columns(output_finder *finder, const sql_item *star, const char *qualifier,
                        const GPtrArray *names, GArray *outputs)
{
    for (guint i = 0; names != NULL && i < names->len; i++) {
        const sql_ref column = {qualifier, names->pdata[i]};
        const select_output output = {star, column_as_sql(finder, column), column};
        g_array_append_val(outputs, output);
    }
    return names != NULL;
}

static bool add_star(output_finder *finder, const sql_block *block, const sql_item *star, GArray *outputs)
{
    const uint32_t last = star->expr.end - 1;

    if (token_is_symbol(finder->text, last - 1, ".")) {
        const sql_source named = {.alias = token_name(finder->text, last - 2)};
        return add_columns(finder, star, named.alias, names_of_source(finder, block, &named), outputs);
    }
    if (block->joins_by_name)
        return add_columns(finder, star, NULL, names_of_list(finder, block, "*"), outputs);
    for (guint i = 0; i < block->sources->len; i++) {
        const sql_source *source = SOURCE_AT(block, i);
        if (!add_columns(finder, star, source->alias, names_of_source(finder, block, source), outputs))
            return false;
    }
    return true;
}

static bool add_item(output_finder *finder, const sql_block *block, const sql_item *item, GArray *outputs)
{
    if (item->is_star)
        return add_star(finder, block, item, outputs);

    g_autofree char *sql = sql_render(finder->text, item->expr);
    select_output output = {.item = item, .sql = g_string_chunk_insert(finder->strings, sql)};
    if (!expr_as_ref(finder->text, item->expr, &output.column))
        output.column = (sql_ref){NULL, NULL};
    g_array_append_val(outputs, output);
    return true;
}

const GArray *outputs_of_block(output_finder *finder, const sql_block *block)
{
    GArray *outputs = g_hash_table_lookup(finder->outputs, block);

    if (outputs == NULL) {
        bool is_known = true;
        outputs = g_array_new(FALSE, FALSE, sizeof(select_output));
        g_hash_table_insert(finder->outputs, (void *)block, outputs);
        for (guint i = 0; is_known && i < block->items->len; i++)
            is_known = add_item(finder, block, ITEM_AT(block, i), outputs);
        g_array_set_size(outputs, is_known ? outputs->len : 0);
    }
    return outputs->len > 0 ? outputs : NULL;
}

int32_t place_in_source(output_finder *finder, const sql_block *block, const sql_source *source,
                        const char *name)
{
    const GPtrArray *names = names_of_source(finder, block, source);

    for (guint i = 0; names != NULL && i < names->len; i++)
        if (dialect_same_name(finder->text->dialect, names->pdata[i], name))
            return (int32_t)i;
    return -1;
}

const sql_source *source_of_column(output_finder *finder, const sql_block *block, sql_ref column)
{
    const sql_source *found = NULL;

    for (guint i = 0; i < block->sources->len; i++) {
        const sql_source *source = SOURCE_AT(block, i);
        const bool has_it =
            column.qualifier != NULL
                ? source->alias != NULL && g_ascii_strcasecmp(source->alias, column.qualifier) == 0
                : block->sources->len == 1 || place_in_source(finder, block, source, column.name) >= 0;
        if (has_it && found != NULL)
            return NULL;
        found = has_it ? source : found;
    }
    return found;
}

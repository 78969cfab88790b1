/* sql.c - libFuzzer target for the SQL lexer, and for the analysis that follows it.
 *
 * sources: src/base/error.c src/base/name_index.c src/plan/sql/block.c src/plan/sql/dialect.c
 * sources: src/plan/sql/dialect_file.c src/plan/sql/expr.c src/plan/sql/flow.c src/plan/sql/from.c
 * sources: src/plan/sql/lexer.c src/plan/sql/names.c src/plan/sql/order.c src/plan/sql/parser.c
 * sources: src/plan/sql/routine.c src/plan/sql/text.c
 *
 * The first byte picks the dialect and its settings. Text that lexes must give the same tokens again
 * after it is rendered, and a name must stay a name when it is quoted. */
#include "plan/sql/flow.h"
#include "plan/sql/names.h"
#include "plan/sql/order.h"
#include "plan/sql/routine.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static const sql_dialect *dialect_for(uint8_t choice)
{
    static const char *const names[] = {"postgresql", "mysql", "sqlite"};
    static sql_dialect *loaded[3 * 4];
    const size_t index = choice % G_N_ELEMENTS(loaded);
    const server_info server = {.told = {.dialect = names[index % 3], .syntax = (uint32_t)(index / 3)},
                                .dialect_folder = SOURCE_DIR "/templates"};
    partread_error err;

    if (loaded[index] == NULL)
        require(dialect_of_server(&server, &loaded[index], &err) == PARTREAD_OK);
    return loaded[index];
}

static void check_name(const sql_dialect *dialect, const char *typed)
{
    g_auto(GStrv) parts = name_parse(dialect, typed);
    g_autofree char *sql = name_to_sql(dialect, (const char *const *)parts);
    g_auto(GStrv) again = name_parse(dialect, sql);

    require(g_strv_equal((const char *const *)parts, (const char *const *)again));
}

static void check_round_trip(const sql_text *text)
{
    g_autofree char *rendered = sql_render(text, (sql_span){0, text->count});
    g_autoptr(sql_text) again = NULL;
    partread_error err;

    /* A minus at the very end has lost what kept it from starting a comment, and follows no operand. */
    if (token_is_symbol(text, text->count - 1, "-"))
        return;
    require(sql_lex(text->dialect, rendered, &again, &err) == PARTREAD_OK && again->count == text->count);
    for (uint32_t i = 0; i < text->count; i++)
        require(token_at(again, i)->type == token_at(text, i)->type &&
                token_at(again, i)->last == token_at(text, i)->last);
}

static bool has_column(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const sql_text *text,
                       G_GNUC_UNUSED const sql_block *block, const char *name)
{
    return name[0] % 2 == 0;
}

static void analyse(sql_text *text, const sql_tree *tree)
{
    static const partread_column columns[] = {{.name = "a"}, {.name = "k"}, {.name = "k"}};
    G_GNUC_UNUSED g_autoptr(GArray) order = order_resolve(tree, columns, G_N_ELEMENTS(columns));
    const char *problem = NULL;

    for (uint32_t i = 0; i < text->count; i++)
        text->tokens[i].is_aggregate = token_is(text, i, "sum") && token_is_call(text, i);
    for (uint32_t i = 0; i < text->count; i++)
        if (token_at(text, i)->type >= TOKEN_RANGE_PLACEHOLDER)
            flow_filtered_block(tree, (sql_span){i, i + 1}, &problem);
    for (guint i = 0; i < MIN(tree->blocks->len, 8U); i++) {
        const flow_seed seed = {tree->blocks->pdata[i], {NULL, "k"}};
        g_autoptr(sql_flow) flow = flow_trace(tree, &seed, 1, &(flow_oracle){has_column, NULL});
        require(flow_problem(flow) != NULL || flow_outputs(flow) != NULL);
        g_free(block_select(text, seed.block, "1", true));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const sql_dialect *dialect = dialect_for(data[0]);
    g_autofree char *source = g_strndup((const char *)data + 1, size - 1);
    g_autoptr(sql_text) text = NULL;
    partread_error err;

    check_name(dialect, source);
    if (sql_lex(dialect, source, &text, &err) != PARTREAD_OK)
        return 0;
    check_round_trip(text);
    G_GNUC_UNUSED g_autoptr(GArray) queries = routine_queries(text);
    g_autoptr(sql_tree) tree = sql_parse(text, (sql_span){0, text->count});
    if (tree != NULL)
        analyse(text, tree);
    return 0;
}

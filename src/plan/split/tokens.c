/* tokens.c - ranges of the token of a table's partition key, for CQL.
 *
 * CQL has no subquery, no OR and no condition that is always true, so the range joins the query's own WHERE.
 * Tokens are spread evenly, which spares any measuring, and the outer two ranges are open. */
#include "plan/split/state.h"

#include <inttypes.h>

/* Short statements stay within the coordinator's time limits. */
enum { SLICES_PER_JOB = 16, MOST_SLICES = 1024 };

/* The query without its closing ALLOW FILTERING. */
static sql_span body_of(const statement *select)
{
    const bool filters = token_is(select->text, select->span.end - 2, "allow") &&
                         token_is(select->text, select->span.end - 1, "filtering");

    return (sql_span){select->span.begin, select->span.end - (filters ? 2 : 0)};
}

static const char *where_problem(const planner *p, sql_span where, const partread_index *key)
{
    const sql_text *text = p->select->text;

    for (uint32_t i = where.begin; i < where.end; i++) {
        if (token_is(text, i, "or"))
            return "its WHERE has an OR";
        for (size_t n = 0; token_is_name(text, i) && n < key->column_count; n++)
            if (dialect_same_name(p->dialect, token_name(text, i), key->columns[n]))
                return keep(p, "its WHERE picks partitions by %s", key->columns[n]);
    }
    return NULL;
}

static const char *find_key(const planner *p, const partread_index **key)
{
    const sql_block *block = query_first_block(p->tree->root);

    if (p->spec->split.key != NULL || p->method == METHOD_MODULUS || p->method == METHOD_VALUE ||
        p->uses_bounds)
        return "this database is split by the token of its partition key only; leave --key and --split out";
    if (p->tree->blocks->len != 1 || block->sources->len != 1 || p->catalog->combines_rows ||
        !span_is_empty(p->tree->root->order_by))
        return "token ranges suit only a query of one table that neither groups nor sorts";
    *key = table_primary_key(catalog_relation(p->catalog, SOURCE_AT(block, 0)));
    if (*key == NULL)
        return "the catalog does not show the table's partition key";
    return where_problem(p, block->where, *key);
}

static char *token_of(const planner *p, const partread_index *key)
{
    g_autoptr(GString) columns = g_string_new(NULL);

    for (size_t i = 0; i < key->column_count; i++) {
        g_autofree char *name = dialect_quote_name(p->dialect, key->columns[i]);
        g_string_append_printf(columns, "%s%s", i > 0 ? ", " : "", name);
        g_ptr_array_add(p->plan->key, g_strdup(key->columns[i]));
    }
    return template_fill(dialect_template(p->dialect, "token"), "columns", columns->str, NULL);
}

static int64_t cut_at(uint32_t index, uint32_t count)
{
    return (int64_t)((UINT64_MAX / count * index) ^ (UINT64_C(1) << 63));
}

static char *slice_sql(const planner *p, const char *token, uint32_t index, uint32_t count)
{
    const sql_span body = body_of(p->select);
    const char *joint = span_is_empty(query_first_block(p->tree->root)->where) ? "WHERE" : "AND";
    GString *sql = g_string_new(NULL);

    sql_append(sql, p->select->text, body);
    if (index > 0)
        g_string_append_printf(sql, " %s %s > %" PRId64, joint, token, cut_at(index, count));
    if (index + 1 < count)
        g_string_append_printf(sql, " %s %s <= %" PRId64, index > 0 ? "AND" : joint, token,
                               cut_at(index + 1, count));
    if (body.end < p->select->span.end)
        g_string_append(sql, " ALLOW FILTERING");
    return g_string_free(sql, FALSE);
}

partread_status split_by_tokens(planner *p, partread_error *err)
{
    const uint32_t jobs = fixed_slice_count(p);
    const uint32_t count =
        p->spec->split.slices > 0 ? jobs : MAX(jobs, MIN(jobs * SLICES_PER_JOB, MOST_SLICES));
    const partread_index *key = NULL;

    if (p->select->slots->len > 0 || p->plan->user_decides || p->spec->split.values != NULL)
        return error_input(err,
                           "this database is split by token ranges, which partread adds by itself; leave "
                           "the placeholders and --values out");
    if (p->obstacle == NULL)
        obstruct(p, find_key(p, &key));
    if (p->obstacle != NULL || key == NULL) {
        plan_fall_back(p->plan, p->obstacle);
        return PARTREAD_OK;
    }
    TRY(check_plan_size(p, count, err));
    g_autofree char *token = token_of(p, key);
    p->plan->method = METHOD_PHYSICAL;
    g_free(p->plan->reason);
    p->plan->reason = g_strdup("ranges of the partition key's token");
    for (uint32_t i = 0; i < count; i++)
        g_ptr_array_add(p->plan->slices, plan_slice_new(slice_sql(p, token, i, count), -1));
    return PARTREAD_OK;
}

/* measure.c - find a key's spread, in the query's own rows or in the table that it comes from. */
#include "plan/split/range.h"

#include <string.h>

enum { SAMPLED_PARTS = 16 };

static bool is_too_coarse(const key_spread *spread, size_t parts)
{
    return spread_heaviest(spread) > spread_rows(spread) / (double)parts / 2;
}

/* The first column alone gives the simplest SQL. More are used where one value holds too many rows. */
partread_status measure_deep_enough(spread_request *request, size_t most_depth, const char *key_rows,
                                    const char *filter, double rows, key_spread **out, partread_error *err)
{
    request->depth = 1;
    TRY(spread_measure(request, key_rows, filter, rows, out, err));
    if (most_depth == 1 || !is_too_coarse(*out, request->parts))
        return PARTREAD_OK;
    rows = spread_rows(*out);
    g_clear_pointer(out, spread_free);
    request->depth = most_depth;
    return spread_measure(request, key_rows, filter, rows, out, err);
}

static char *table_key_rows(const planner *p, size_t depth)
{
    const GArray *keys = p->shape->keys;
    GString *sql = g_string_new("SELECT ");

    for (guint i = 0; i < depth; i++) {
        g_autofree char *column = dialect_quote_name(p->dialect, KEY_AT(keys, i)->table_column);
        g_string_append_printf(sql, "%s%s AS k%u", i > 0 ? ", " : "", column, i + 1);
    }
    g_string_append_printf(sql, " FROM %s", KEY_AT(keys, 0)->table->sql_name);
    return g_string_free(sql, FALSE);
}

/* How many of the leading keys the first key's table can stand in for. */
static partread_status table_depth(const planner *p, size_t *depth, partread_error *err)
{
    const GArray *keys = p->shape->keys;
    column_list columns;
    guint traced = 0;

    while (traced < keys->len && KEY_AT(keys, traced)->table != NULL &&
           KEY_AT(keys, traced)->table == KEY_AT(keys, 0)->table)
        traced++;
    *depth = traced;
    if (traced == 0 || (p->select->has_own_slot && p->catalog->relations->len == 1))
        return PARTREAD_OK;
    g_autofree char *sql = table_key_rows(p, traced);
    TRY(database_try_describe(p->db, sql, &columns, err));
    for (*depth = 0; *depth < columns.count; ++*depth)
        if (columns.at[*depth].kind != KEY_AT(keys, *depth)->column.kind ||
            (columns.at[*depth].kind >= PARTREAD_KIND_ORDINAL &&
             strcmp(columns.at[*depth].type, KEY_AT(keys, *depth)->column.type) != 0))
            break;
    return PARTREAD_OK;
}

partread_status has_selective_filter(const range_search *r, bool *out, partread_error *err)
{
    const planner *p = r->p;
    partread_estimate table;

    *out = false;
    if (!p->catalog->has_filter || p->catalog->combines_rows || p->whole.cost < 0)
        return PARTREAD_OK;
    TRY(database_estimate(p->db, keep(p, "SELECT * FROM %s", KEY_AT(p->shape->keys, 0)->table->sql_name),
                          &table, err));
    *out = p->whole.cost < table.cost / 2;
    return PARTREAD_OK;
}

/* Its rows are then the table's, and finding them would work every window out. */
static bool only_adds_windows(const catalog *found)
{
    guint tables = 0;

    for (guint i = 0; i < found->relations->len; i++)
        tables += !((const partread_relation *)found->relations->pdata[i])->is_view;
    return found->combines_rows && !found->merges_rows && tables == 1 && !found->has_filter &&
           !found->has_join_or_having && !found->has_set_operation && !found->has_generated_rows;
}

/* The query's own rows give the true spread, but finding them may cost as much as reading them. */
static partread_status prefers_own_rows(const range_search *r, bool *own, partread_error *err)
{
    const catalog *found = r->p->catalog;

    *own = (!reads_whole_table(r->p) && !only_adds_windows(found) && r->p->spec->split.slices > 0) ||
           (found->has_set_operation && !found->combines_rows);
    return *own ? PARTREAD_OK : has_selective_filter(r, own, err);
}

static partread_status measure_table(range_search *r, size_t depth, key_spread **out, partread_error *err)
{
    const planner *p = r->p;
    const split_key *first = KEY_AT(p->shape->keys, 0);

    r->request.depth = 1;
    if (first->table->rows > SMALL_SOURCE_ROWS || r->request.is_rough)
        TRY(spread_sample(&r->request, out, err));
    /* A cheap sample is never as fine as many slices, and unless their count is fixed it need not be. */
    const size_t parts = p->spec->split.slices > 0 ? r->request.parts : MIN(r->request.parts, SAMPLED_PARTS);
    if (*out != NULL && depth > 1 && is_too_coarse(*out, parts)) {
        g_clear_pointer(out, spread_free);
        r->request.depth = depth;
        TRY(spread_sample(&r->request, out, err));
        if (*out != NULL && (*out)->depth == 1)
            g_clear_pointer(out, spread_free);
    }
    g_autofree char *key_rows = table_key_rows(p, depth);
    r->key_rows = keep(p, "%s", key_rows);
    if (*out == NULL && r->request.is_rough && !reaches_rows_directly(p))
        return PARTREAD_OK;
    if (*out == NULL)
        TRY(measure_deep_enough(&r->request, depth, key_rows, NULL, first->table->rows, out, err));
    for (guint i = 0; i < (*out)->depth; i++)
        r->order_is_uncertain |= KEY_AT(p->shape->keys, i)->is_guessed &&
                                 (!kind_is_numeric(KEY_AT(p->shape->keys, i)->column.kind) ||
                                  dialect_has(p->dialect, TRAIT_LOOSE_TYPES));
    return PARTREAD_OK;
}

partread_status measure_own_rows(range_search *r, key_spread **out, partread_error *err)
{
    planner *p = r->p;
    const partread_status status =
        measure_deep_enough(&r->request, p->shape->keys->len, p->shape->key_rows, NULL,
                            p->whole.rows >= 0 ? p->whole.rows : p->catalog->rows, out, err);

    r->key_rows = p->shape->key_rows;
    if (status == PARTREAD_ERR_INPUT)
        obstruct(p, keep(p, "the server refuses to sort the key (%s)", err->message));
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}

partread_status measure_key(range_search *r, key_spread **out, partread_error *err)
{
    size_t depth = 0;
    bool own = true;

    if (r->is_large || only_adds_windows(r->p->catalog))
        TRY(table_depth(r->p, &depth, err));
    if (depth > 0)
        TRY(prefers_own_rows(r, &own, err));
    const partread_status status = own ? PARTREAD_ERR_INPUT : measure_table(r, depth, out, err);
    return status != PARTREAD_ERR_INPUT ? status : measure_own_rows(r, out, err);
}

partread_status measure_key_cheaply(range_search *r, key_spread **out, partread_error *err)
{
    size_t depth = 0;

    r->request.is_rough = true;
    TRY(table_depth(r->p, &depth, err));
    const partread_status status = depth > 0 ? measure_table(r, depth, out, err) : PARTREAD_OK;
    if (*out == NULL)
        refuse_costly_split(r->p);
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}

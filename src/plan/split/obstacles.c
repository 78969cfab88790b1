/* obstacles.c - what keeps a query from being split, whatever its key. */
#include "plan/catalog/clock.h"
#include "plan/split/state.h"
#include "plan/sql/order.h"

/* Whether the set-up SQL does more than assign constants. */
static bool setup_may_vary(const planner *p)
{
    for (guint n = 0; n < p->spec->connection.source.setup->len; n++) {
        g_autoptr(sql_text) text = NULL;
        partread_error unused;
        if (sql_lex(p->dialect, p->spec->connection.source.setup->pdata[n], &text, &unused) != PARTREAD_OK ||
            clock_find(text, false) != UINT32_MAX)
            return true;
        for (uint32_t i = 0; i < text->count; i++)
            if (token_is(text, i, "from do call execute next") ||
                (token_is_symbol(text, i, "@") && !token_is_symbol(text, i - 1, ",@") &&
                 !token_is(text, i - 1, "set")) ||
                (token_is_call(text, i) && !token_spells(text, i, "set_config concat cast")))
                return true;
    }
    return false;
}

bool setup_matches(const planner *p, const char *pattern)
{
    for (guint n = 0; n < p->spec->connection.source.setup->len; n++)
        if (g_regex_match_simple(pattern, p->spec->connection.source.setup->pdata[n],
                                 G_REGEX_RAW | G_REGEX_CASELESS, 0))
            return true;
    return false;
}

static bool is_assigned(const planner *p, const char *variable)
{
    g_autofree char *escaped = g_regex_escape_string(variable, -1);
    g_autofree char *pattern = g_strdup_printf("@\\W?%s\\W?\\s*:?=", escaped);

    return setup_matches(p, pattern);
}

/* The server or an option file may have given it a value for each connection. */
static bool reads_unassigned_variable(const planner *p)
{
    const sql_text *text = p->select->text;

    for (uint32_t i = 0; dialect_has(p->dialect, TRAIT_AT_VARIABLES) && i + 1 < text->count; i++)
        if (token_is_symbol(text, i, "@") && !token_is_symbol(text, i - 1, "@") &&
            !token_is_symbol(text, i + 1, "@") && !is_assigned(p, token_name(text, i + 1)))
            return true;
    return false;
}

partread_status find_obstacles(planner *p, partread_error *err)
{
    const database db = p->db;
    bool is_volatile = false, is_fixed = true;
    size_t readings = 0;

    if (p->catalog->hazard != NULL)
        obstruct(p, p->catalog->hazard);
    else
        obstruct(p, hidden_ties_problem(p));
    if (p->catalog->reads_settings && (setup_may_vary(p) || reads_unassigned_variable(p)))
        obstruct(p, "the query reads a variable or setting that could differ between connections; give it a "
                    "constant in --setup, or use --param");
    const bool has_expressions = p->select->has_users_sql || p->catalog->documents->len > 1;
    if (p->obstacle == NULL && has_expressions && PARTREAD_DRIVER_HAS(db.driver, is_volatile)) {
        const partread_status status = db.driver->is_volatile(db.conn, p->unsplit_sql, &is_volatile, err);
        if (status != PARTREAD_OK && status != PARTREAD_ERR_INPUT)
            return status;
        if (is_volatile)
            obstruct(p, "the query uses a volatile function, which would answer each slice differently");
    }
    if (catalog_has_words(p->catalog, dialect_words(p->dialect, "fragile_joins"), "join outer"))
        obstruct(p, "this database can get a RIGHT or FULL JOIN wrong once it is filtered; write it as a "
                    "LEFT JOIN to split it");
    if (p->tree != NULL && dialect_has(p->dialect, TRAIT_OUTER_WITH) && !span_is_empty(p->tree->root->with))
        obstruct(p, "this database allows no WITH in a subquery; write its CTEs as subqueries to split it");
    if (p->catalog->has_recursion && planner_is_free(p))
        obstruct(p, "each slice would have to run the whole recursive CTE");
    /* SQL promises no such order, but servers keep it, and so users come to rely on it. */
    if (catalog_inherits_order(p->catalog))
        obstruct(p, "its rows come sorted from a view or subquery; put that ORDER BY on the query itself to "
                    "split it");
    if (p->tree != NULL && tree_sorts_by_groups(p->tree))
        obstruct(p, "its GROUP BY sorts the rows; say that with ORDER BY to split it");
    TRY(check_repeated_hours(p, err));
    /* The user's own split is obeyed, whatever it means. */
    if (p->plan->user_decides)
        p->obstacle = NULL;

    if (p->obstacle == NULL)
        TRY(clock_freeze(db, p->select->text, p->tree, &readings, &is_fixed, err));
    if (!is_fixed && !p->plan->user_decides)
        obstruct(p, "the query reads the clock where the slices cannot be given one time");
    else if (is_fixed && readings > 0)
        plan_note(p->plan, "the clock was read once, and every slice has that time");
    return PARTREAD_OK;
}

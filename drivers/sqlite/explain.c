/* explain.c - a statement's cost in rows visited. EXPLAIN QUERY PLAN gives no figures, so they come
 * from the tables' sizes and from how each loop finds its rows. */
#include "sqlite.h"

enum { PLAN_PARENT = 1, PLAN_DETAIL = 3 };

/* The share of a table that each bound of a range, or an equality, is taken to leave. */
static const double BOUND_SHARE = 1.0 / 16;
static const double EQUAL_SHARE = 1.0 / 100;

static bool starts_with_name(const char *text, const char *name)
{
    const size_t size = strlen(name);

    return g_ascii_strncasecmp(text, name, size) == 0 && (text[size] == '\0' || text[size] == ' ');
}

/* A subquery's own loops are counted where the plan shows them. */
static bool is_subquery(const rowset *plan, const char *source)
{
    for (size_t i = 0; i < plan->count; i++) {
        const char *detail = rowset_text(plan, i, PLAN_DETAIL);
        if ((g_str_has_prefix(detail, "CO-ROUTINE ") || g_str_has_prefix(detail, "MATERIALIZE ")) &&
            starts_with_name(source, strchr(detail, ' ') + 1))
            return true;
    }
    return source[0] == '(' || g_str_has_prefix(source, "CONSTANT ROW") || g_ascii_isdigit(source[0]);
}

/* The plan names a table by its alias, if it has one. That is taken to be the largest in use. */
static double rows_of(const partread_conn *conn, const char *source)
{
    GHashTableIter known;
    void *value = NULL;
    double largest = 0;

    g_hash_table_iter_init(&known, conn->base.relations);
    while (g_hash_table_iter_next(&known, NULL, &value)) {
        const partread_relation *table = value;
        if (!table->is_view &&
            (starts_with_name(source, table->name) || starts_with_name(source, table->sql_name)))
            return MAX(table->rows, 1);
        largest = MAX(largest, table->rows);
    }
    return MAX(largest, 1);
}

static double rows_searched(const char *detail, double rows, bool is_inner)
{
    const char *terms = strrchr(detail, '(');

    if (terms == NULL)
        return 1;
    if (strchr(terms, '=') != NULL)
        rows = is_inner ? 1 : rows * EQUAL_SHARE;
    if (strchr(terms, '<') != NULL)
        rows *= BOUND_SHARE;
    if (strchr(terms, '>') != NULL)
        rows *= BOUND_SHARE;
    return is_inner ? MAX(rows, 1) : rows;
}

partread_status lite_estimate(partread_conn *conn, const char *sql, partread_estimate *out,
                              partread_error *err)
{
    g_autoptr(rowset) plan = rowset_new();
    TRY(lite_query(conn, plan, err, "EXPLAIN QUERY PLAN %s", sql));

    /* Loops under one parent nest. passes[i] is the number of rows that leave loop i. */
    g_autofree double *passes = g_new0(double, plan->count + 1);
    *out = (partread_estimate){.rows = -1};
    for (size_t i = 0; i < plan->count; i++) {
        const char *detail = rowset_text(plan, i, PLAN_DETAIL);
        const bool is_search = g_str_has_prefix(detail, "SEARCH ");
        if ((!is_search && !g_str_has_prefix(detail, "SCAN ")) || is_subquery(plan, strchr(detail, ' ') + 1))
            continue;

        double outer = 0;
        for (size_t j = i; j-- > 0 && outer == 0;) {
            if (rowset_is(plan, j, PLAN_PARENT, rowset_text(plan, i, PLAN_PARENT)))
                outer = passes[j];
        }
        const double rows = rows_of(conn, strchr(detail, ' ') + 1);
        passes[i] = (outer > 0 ? outer : 1) * (is_search ? rows_searched(detail, rows, outer > 0) : rows);
        out->cost += passes[i] + (strstr(detail, " AUTOMATIC ") != NULL ? rows : 0);
    }
    return PARTREAD_OK;
}

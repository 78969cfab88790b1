/* explain.c - questions that the server's planner answers. */
#include "postgresql.h"

/* Parallel workers would hide work from the cost. The rollback undoes the settings. */
static partread_status explain(partread_conn *conn, const char *sql, rowset *plan, partread_error *err)
{
    g_autofree char *text = g_strdup_printf(
        "SET LOCAL max_parallel_workers_per_gather = 0;%s EXPLAIN %s\n; ROLLBACK TO " PG_SAVEPOINT,
        PQserverVersion(conn->pg) >= 110000 ? " SET LOCAL jit = off;" : "", sql);

    return pg_execute(conn, text, plan, err);
}

static const double LOOKUP_COST = 2000, LOOKUP_ROWS = 500;

static bool uses_only_index_conditions(const rowset *plan)
{
    size_t scans = 0, conditions = 0;

    for (size_t i = 0; i < plan->count; i++) {
        const char *line = rowset_text(plan, i, 0);
        scans += (strstr(line, " Scan on ") != NULL || strstr(line, " Scan using ") != NULL ||
                  strstr(line, " Scan Backward using ") != NULL) &&
                 strstr(line, "Bitmap Heap Scan") == NULL && strstr(line, "Subquery Scan") == NULL;
        conditions += strstr(line, " Index Cond: ") != NULL;
    }
    return scans > 0 && scans == conditions;
}

partread_status pg_estimate(partread_conn *conn, const char *sql, partread_estimate *out, partread_error *err)
{
    g_autoptr(rowset) plan = rowset_new();

    TRY(explain(conn, sql, plan, err));
    for (size_t i = 0; i < plan->count; i++) {
        const char *figures = g_strrstr(rowset_text(plan, i, 0), "  (cost=");
        const char *total = figures != NULL ? strstr(figures, "..") : NULL;
        const char *rows = total != NULL ? strstr(total, " rows=") : NULL;
        if (rows != NULL) {
            out->cost = g_ascii_strtod(total + strlen(".."), NULL);
            out->rows = g_ascii_strtod(rows + strlen(" rows="), NULL);
            out->is_lookup =
                out->cost < LOOKUP_COST && out->rows < LOOKUP_ROWS && uses_only_index_conditions(plan);
            return PARTREAD_OK;
        }
    }
    return error_input(err, "the server's plan for the query shows no cost");
}

/* The planner inlines a NOT MATERIALIZED query unless it calls a volatile function. */
partread_status pg_is_volatile(partread_conn *conn, const char *sql, bool *out, partread_error *err)
{
    g_autoptr(rowset) plan = rowset_new();
    g_autofree char *probe =
        g_strdup_printf("WITH partread_probe AS NOT MATERIALIZED (%s\n) SELECT * FROM partread_probe", sql);

    if (PQserverVersion(conn->pg) >= 120000)
        TRY(explain(conn, probe, plan, err));
    *out = plan->count > 0 && g_str_has_prefix(rowset_text(plan, 0, 0), "CTE Scan on partread_probe");
    return PARTREAD_OK;
}

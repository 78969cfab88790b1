/* explain.c - a statement's cost in rows examined. */
#include "mysql_driver.h"

/* Both servers' tables start with the same columns, and end with rows, filtered and Extra. */
enum { PLAN_ID, PLAN_SELECT_TYPE };
enum { PLAN_ROWS_FROM_END = 3, PLAN_FILTERED_FROM_END = 2 };

partread_status my_explain(partread_conn *conn, const char *sql, GArray *steps, partread_error *err)
{
    g_autoptr(rowset) plan = rowset_new();

    TRY(my_query(conn, plan, err, "EXPLAIN %s %s", conn->is_mariadb ? "EXTENDED" : "FORMAT=TRADITIONAL",
                 sql));
    for (size_t i = 0; i < plan->count; i++) {
        const size_t rows = plan->width - PLAN_ROWS_FROM_END;
        const size_t filtered = plan->width - PLAN_FILTERED_FROM_END;
        const my_plan_step step = {
            .id = rowset_number(plan, i, PLAN_ID),
            .gives_result = rowset_is(plan, i, PLAN_SELECT_TYPE, "SIMPLE") ||
                            rowset_is(plan, i, PLAN_SELECT_TYPE, "PRIMARY") ||
                            rowset_is(plan, i, PLAN_SELECT_TYPE, "UNION"),
            .rows = rowset_number(plan, i, rows),
            .kept_share = rowset_text(plan, i, filtered) != NULL ? rowset_number(plan, i, filtered) / 100 : 1,
        };
        if (rowset_text(plan, i, rows) != NULL)
            g_array_append_val(steps, step);
    }
    return PARTREAD_OK;
}

/* The tables of one SELECT are nested loops: each is searched once for every row that the ones
 * before it keep. */
partread_status my_estimate(partread_conn *conn, const char *sql, partread_estimate *out, partread_error *err)
{
    g_autoptr(GArray) plan = g_array_new(FALSE, FALSE, sizeof(my_plan_step));
    TRY(my_explain(conn, sql, plan, err));

    const my_plan_step *steps = (const my_plan_step *)plan->data;
    bool has_derived = false;
    double kept = 1;
    *out = (partread_estimate){0};
    for (guint i = 0; i < plan->len; i++) {
        out->cost += kept * steps[i].rows;
        kept *= steps[i].rows * steps[i].kept_share;
        if (i + 1 < plan->len && steps[i + 1].id == steps[i].id)
            continue;
        /* After a derived table, UNION marks that table's branches. */
        has_derived = has_derived || !steps[i].gives_result;
        if (!has_derived)
            out->rows += kept;
        kept = 1;
    }
    return PARTREAD_OK;
}

/* explain.c - a statement's cost in rows examined. */
#include "mysql_driver.h"

/* Both servers' tables start with the same three columns, and end with the same eight. */
enum { PLAN_ID, PLAN_SELECT_TYPE, PLAN_TABLE };
enum { FROM_END_EXTRA = 1, FROM_END_FILTERED, FROM_END_ROWS, FROM_END_KEY = 6, FROM_END_ACCESS = 8 };

/* Beside a row that is read in the table's own order: one that another index points to, and sorting one. */
static const double POINTED_ROW_COST = 3, SORTED_ROW_COST = 2;
/* Filling a derived table anew for one outer row. */
static const double LATERAL_COST = 20;
/* The server gives a derived table as many rows as go into its groups. */
static const double GROUPED_SHARE = 0.25;
static const double LOOKUP_COST = 2000, LOOKUP_ROWS = 500;

static partread_status explain(partread_conn *conn, const char *sql, rowset *plan, partread_error *err)
{
    return my_query(conn, plan, err, "EXPLAIN %s %s", conn->is_mariadb ? "EXTENDED" : "FORMAT=TRADITIONAL",
                    sql);
}

static bool read_step(const rowset *plan, size_t i, my_plan_step *step)
{
    const size_t rows = plan->width - FROM_END_ROWS, filtered = plan->width - FROM_END_FILTERED;

    *step = (my_plan_step){
        .id = rowset_number(plan, i, PLAN_ID),
        .gives_result = rowset_is(plan, i, PLAN_SELECT_TYPE, "SIMPLE") ||
                        rowset_is(plan, i, PLAN_SELECT_TYPE, "PRIMARY") ||
                        rowset_is(plan, i, PLAN_SELECT_TYPE, "UNION"),
        .rows = rowset_number(plan, i, rows),
        .kept_share = rowset_text(plan, i, filtered) != NULL ? rowset_number(plan, i, filtered) / 100 : 1,
    };
    return rowset_text(plan, i, rows) != NULL;
}

partread_status my_explain(partread_conn *conn, const char *sql, GArray *steps, partread_error *err)
{
    g_autoptr(rowset) plan = rowset_new();
    my_plan_step step;

    TRY(explain(conn, sql, plan, err));
    for (size_t i = 0; i < plan->count; i++)
        if (read_step(plan, i, &step))
            g_array_append_val(steps, step);
    return PARTREAD_OK;
}

static bool matches(const rowset *plan, size_t i, size_t column, const char *pattern)
{
    const char *text = rowset_text(plan, i, column);
    return text != NULL && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Without a primary key, InnoDB keeps the rows in a unique one. */
static bool holds_the_rows(const partread_conn *conn, const char *key)
{
    GHashTableIter each;
    void *value = NULL;

    g_hash_table_iter_init(&each, conn->base.relations);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        const my_relation *table = value;
        for (size_t i = 0; i < table->relation.index_count && !table->relation.indexes[0].is_primary; i++)
            if (table->relation.indexes[i].is_unique && strcmp(table->index_names[i], key) == 0)
                return true;
    }
    return strcmp(key, "PRIMARY") == 0;
}

static double row_cost(const partread_conn *conn, const rowset *plan, size_t i, double kept_share)
{
    const size_t extra = plan->width - FROM_END_EXTRA;
    const char *key = rowset_text(plan, i, plan->width - FROM_END_KEY);
    const bool is_pointed =
        key != NULL && !holds_the_rows(conn, key) && !matches(plan, i, extra, "Using index(;|$)");

    return (is_pointed ? POINTED_ROW_COST : 1) +
           (matches(plan, i, extra, "Using (filesort|temporary)") ? kept_share * SORTED_ROW_COST : 0);
}

/* The tables of one SELECT are nested loops: each is searched once for every row that the ones before it
 * keep, unless it is hashed. A dependent SELECT runs once for each row of the outermost. */
partread_status my_estimate(partread_conn *conn, const char *sql, partread_estimate *out, partread_error *err)
{
    g_autoptr(rowset) plan = rowset_new();
    bool has_derived = false, scans = false;
    double kept = 1, outermost = 1, id = -1;
    my_plan_step step;

    TRY(explain(conn, sql, plan, err));
    *out = (partread_estimate){0};
    for (size_t i = 0; i < plan->count; i++) {
        if (!read_step(plan, i, &step))
            continue;
        if (step.id != id)
            kept = matches(plan, i, PLAN_SELECT_TYPE, "^(DEPENDENT|LATERAL)") ? outermost : 1;
        else if (!has_derived)
            out->rows -= kept;
        id = step.id;
        /* The ten rows for each search of a derived table are a guess, and most have one. */
        if (matches(plan, i, PLAN_TABLE, "^<derived"))
            step.rows =
                matches(plan, i, plan->width - FROM_END_ACCESS, "^ref") ? 1 : step.rows * GROUPED_SHARE;
        if (matches(plan, i, PLAN_SELECT_TYPE, "^LATERAL"))
            out->cost += kept * LATERAL_COST;
        const bool is_hashed = matches(plan, i, plan->width - FROM_END_EXTRA, "hash join|BNLH");
        out->cost +=
            is_hashed ? kept + step.rows : kept * step.rows * row_cost(conn, plan, i, step.kept_share);
        kept = is_hashed ? MAX(kept, 1) : kept * step.rows * step.kept_share;
        outermost = id == rowset_number(plan, 0, PLAN_ID) ? kept : outermost;
        scans = scans || (matches(plan, i, plan->width - FROM_END_ACCESS, "^(ALL|index)$") &&
                          !matches(plan, i, PLAN_TABLE, "^<"));
        /* After a derived table, UNION marks that table's branches. */
        has_derived = has_derived || !step.gives_result;
        out->rows += has_derived ? 0 : kept;
    }
    out->is_lookup = id >= 0 && !scans && out->cost < LOOKUP_COST && out->rows < LOOKUP_ROWS;
    return PARTREAD_OK;
}

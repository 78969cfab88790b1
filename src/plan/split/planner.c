/* planner.c - the order of the planner's steps, and the cases that need no choice. */
#include "base/limits.h"
#include "plan/split/state.h"
#include "plan/sql/order.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* Under this, opening the connections takes longer than the read. */
#define TINY_SOURCE_ROWS 500.0
#define SMALL_TABLE_ROWS 20000.0
/* Of the tables, in the statements that run at one time, where the client library holds their rows. */
#define BUFFERED_BYTES 32e6
enum { MOST_BUFFERED_SLICES = 1024 };

planner *planner_new(const read_spec *spec, database leader, bool explains,
                     bool (*is_stopping)(void *context), void *context)
{
    planner *p = g_new0(planner, 1);

    p->spec = spec;
    p->db = leader;
    p->explains = explains;
    p->program = (program_call){spec, is_stopping, context};
    p->strings = g_string_chunk_new(4096);
    p->plan = plan_new();
    p->whole = (partread_estimate){.rows = -1, .cost = -1};
    return p;
}

void planner_free(planner *p)
{
    if (p == NULL)
        return;
    shape_free(p->shape);
    g_clear_pointer(&p->order, g_array_unref);
    catalog_free(p->catalog);
    g_free(p->unsplit_sql);
    statement_free(p->select);
    dialect_free(p->dialect);
    plan_free(p->plan);
    g_string_chunk_free(p->strings);
    g_free(p);
}

const char *keep(const planner *p, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(p->strings, text);
}

void obstruct(planner *p, const char *reason)
{
    if (p->obstacle == NULL)
        p->obstacle = reason;
}

bool planner_is_free(const planner *p)
{
    const read_spec *spec = p->spec;
    return spec->split.method == METHOD_AUTO && p->select->implied == METHOD_AUTO &&
           spec->split.slices == 0 && spec->split.values == NULL && !p->uses_bounds && !p->plan->user_decides;
}

uint32_t fixed_slice_count(const planner *p)
{
    const uint32_t jobs = p->spec->resources.jobs;
    double bytes = 0;

    if (p->spec->split.slices > 0)
        return p->spec->split.slices;
    if (!p->buffers_results || p->catalog == NULL || p->catalog->combines_rows || p->plan->user_decides)
        return jobs;
    for (guint i = 0; i < p->catalog->relations->len; i++)
        bytes += ((const partread_relation *)p->catalog->relations->pdata[i])->bytes;
    return jobs * (uint32_t)CLAMP(ceil(bytes / BUFFERED_BYTES), 1, MAX(MOST_BUFFERED_SLICES / jobs, 1));
}

partread_status check_plan_size(const planner *p, size_t slices, partread_error *err)
{
    if (strlen(p->unsplit_sql) <= LIMIT_PLAN_BYTES / slices)
        return PARTREAD_OK;
    return error_input(
        err, "%zu slices of this query would pass the limit of %d MiB of SQL; ask for fewer with --slices",
        slices, LIMIT_PLAN_BYTES >> 20);
}

void warn_of_scans(planner *p, const char *because)
{
    if (p->plan->slices->len > 1 &&
        (p->explains || (p->method == METHOD_RANGE && p->catalog->rows > 2 * SMALL_SOURCE_ROWS)))
        plan_warn(p->plan, "each slice will scan the whole table, because %s", because);
}

read_plan *planner_plan(const planner *p)
{
    return p->plan;
}

column_list planner_columns(const planner *p)
{
    return p->columns;
}

partread_scope planner_scope(const planner *p)
{
    const GPtrArray *tables = p->catalog != NULL ? p->catalog->relations : NULL;

    return (partread_scope){.queries = (const char *const *)&p->unsplit_sql,
                            .query_count = 1,
                            .tables = tables != NULL ? (const partread_relation *const *)tables->pdata : NULL,
                            .table_count = tables != NULL ? tables->len : 0};
}

static size_t key_place(const planner *p, size_t n)
{
    size_t place = SIZE_MAX;

    if (p->plan->user_decides || p->plan->method == METHOD_PHYSICAL)
        return SIZE_MAX;
    if (p->select->slots->len == 0 && p->shape != NULL && n < p->shape->keys->len)
        return KEY_AT(p->shape->keys, n)->position >= 0 ? (size_t)KEY_AT(p->shape->keys, n)->position
                                                        : SIZE_MAX;
    for (size_t k = 0; p->select->has_own_slot && k < p->columns.count; k++) {
        if (strcmp(p->columns.at[k].name, p->plan->key->pdata[n]) == 0)
            place = k;
    }
    return place;
}

GArray *planner_key_places(const planner *p)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(size_t));

    for (guint n = 0; n < p->plan->key->len; n++) {
        const size_t place = key_place(p, n);
        if (place == SIZE_MAX)
            return NULL;
        g_array_append_val(places, place);
    }
    return places->len > 0 ? g_steal_pointer(&places) : NULL;
}

const sql_dialect *planner_dialect(const planner *p)
{
    return p->dialect;
}

const catalog *planner_catalog(const planner *p)
{
    return p->catalog;
}

/* The method that the flags and the placeholders ask for together. */
static partread_status settle_method(planner *p, partread_error *err)
{
    const read_spec *spec = p->spec;
    split_method flagged = spec->split.method;

    p->uses_bounds = spec->split.lower != NULL || spec->split.bounds_table != NULL;
    if (flagged == METHOD_AUTO)
        flagged = p->uses_bounds ? METHOD_RANGE : spec->split.values != NULL ? METHOD_VALUE : METHOD_AUTO;
    p->method = flagged == METHOD_AUTO ? p->select->implied : flagged;
    p->plan->user_decides = p->select->has_node_number || p->select->has_bare_value;

    if (p->method == METHOD_NONE && p->select->has_bare_value)
        return error_input(err, "[[part-value]] needs a value here, so it cannot run with --split none");
    if (p->select->implied != METHOD_AUTO && p->method != p->select->implied && p->method != METHOD_NONE)
        return error_input(
            err, "the query's placeholder splits by %s, but the flags ask for %s; change one of them",
            method_names[p->select->implied], method_names[p->method]);
    if (p->select->has_node_number && p->select->implied == METHOD_AUTO && p->method != METHOD_AUTO &&
        p->method != METHOD_NONE && p->method != METHOD_MODULUS)
        return error_input(
            err, "with [[node-number]] the query splits itself, so %s has no effect; drop one of them",
            method_names[p->method]);

    const bool follows_data = (p->method == METHOD_PHYSICAL && !PARTREAD_DRIVER_HAS(p->db.driver, pieces) &&
                               dialect_template(p->dialect, "token") == NULL) ||
                              (p->method == METHOD_RANGE && spec->split.lower == NULL) ||
                              (p->method == METHOD_VALUE && spec->split.values == NULL);
    if (spec->node.has_slice && follows_data)
        return error_input(
            err,
            "--slice needs cuts that every node finds alike, but those of %s follow the data; use "
            "--split hash or modulus, --lower with --upper, or --values",
            method_names[p->method]);
    return PARTREAD_OK;
}

/* The reason to read in one slice that is the user's own wish, or NULL. */
static const char *wish_for_one_slice(const planner *p)
{
    const read_spec *spec = p->spec;

    if (p->method == METHOD_NONE)
        return "--split none";
    if (p->method == METHOD_AUTO && spec->split.key == NULL && fixed_slice_count(p) == 1)
        return spec->split.slices == 1 ? "--slices 1" : "--jobs 1";
    return NULL;
}

static bool is_tiny(const planner *p)
{
    const catalog *found = p->catalog;
    /* Beside other tables, the jobs have work enough without it. */
    const double least = p->spec->is_one_of_several    ? SMALL_TABLE_ROWS
                         : p->spec->resources.has_jobs ? 0
                                                       : TINY_SOURCE_ROWS;

    return planner_is_free(p) && p->spec->split.key == NULL && found->hazard == NULL &&
           !found->has_generated_rows && !found->has_recursion && least > 0 && found->rows < least;
}

static void note_what_is_not_promised(const planner *p)
{
    const read_spec *spec = p->spec;

    if (spec->split.values != NULL)
        plan_note(p->plan, "--values is a filter: rows with other values are not read");
    if (p->plan->user_decides)
        plan_note(p->plan,
                  "the query's own SQL decides which rows each slice holds, so partread cannot promise "
                  "that they add up to the unsplit query");
    if (spec->connection.snapshot == SNAPSHOT_OFF || spec->node.has_slice)
        plan_note(p->plan,
                  "the slices share no snapshot, so a concurrent write can be seen by some of them only");
}

static partread_status read_statement(planner *p, const server_info *server, partread_error *err)
{
    p->dialect_name = server->told.dialect;
    p->has_fragile_sets = server_has(server, PARTREAD_SERVER_FRAGILE_SETS);
    p->has_snapshots =
        !server_has(server, PARTREAD_SERVER_NO_SNAPSHOTS) && p->spec->connection.snapshot != SNAPSHOT_OFF;
    p->has_torn_tables = server_has(server, PARTREAD_SERVER_TORN_TABLES);
    p->buffers_results = server_has(server, PARTREAD_SERVER_BUFFERS_RESULTS);
    p->has_slow_logins = server_has(server, PARTREAD_SERVER_SLOW_LOGINS);
    TRY(dialect_of_server(server, &p->dialect, err));
    TRY(statement_build(&p->spec->query, p->db, p->dialect, NULL, &p->select, err));
    TRY(settle_method(p, err));
    p->unsplit_sql = sql_render(p->select->text, p->select->span);
    TRY(check_plan_size(p, fixed_slice_count(p), err));
    p->plan->whole_sql = g_strconcat(p->unsplit_sql, p->select->closing, NULL);
    TRY(database_describe(p->db, p->unsplit_sql, &p->columns, err));
    TRY(check_styles(p, err));
    if (server->told.sql_warning != NULL && p->select->has_users_sql)
        plan_warn(p->plan, "%s", server->told.sql_warning);
    note_what_is_not_promised(p);
    return PARTREAD_OK;
}

/* The catalog is spared, unless a snapshot has to cover these tables together with others, or one statement
 * may not see one state of them. */
static partread_status read_whole(planner *p, const char *reason, partread_error *err)
{
    plan_use_one_slice(p->plan, reason);
    return p->spec->is_one_of_several || p->has_torn_tables
               ? catalog_load(p->db, p->select->text, p->select->span, &p->catalog, err)
               : PARTREAD_OK;
}

partread_status planner_prepare(planner *p, const server_info *server, partread_error *err)
{
    TRY(read_statement(p, server, err));
    if (p->method == METHOD_CUSTOM && (PARTREAD_DRIVER_HAS(p->db.driver, pieces) ||
                                       (dialect_template(p->dialect, "token") != NULL &&
                                        !PARTREAD_CAPABLE(p->db.driver, PARTREAD_DRIVER_NO_SUBQUERIES))))
        return error_input(err, "this source cannot look up a program's keys; choose another --split");
    if (PARTREAD_DRIVER_HAS(p->db.driver, pieces))
        return split_by_pieces(p, server_has(server, PARTREAD_SERVER_READ_ONCE), err);
    if (wish_for_one_slice(p) != NULL)
        return read_whole(p, wish_for_one_slice(p), err);

    bool is_lookup = false;
    TRY(check_for_lookup(p, &is_lookup, err));
    if (is_lookup)
        return read_whole(p, "the query finds its few rows by an index", err);
    TRY(catalog_load(p->db, p->select->text, p->select->span, &p->catalog, err));
    p->tree = DOCUMENT_AT(p->catalog, 0)->tree;
    p->has_snapshots = p->has_snapshots && p->catalog->torn == NULL;
    if (is_tiny(p)) {
        plan_use_one_slice(p->plan, "there are too few rows to gain from more connections");
        return PARTREAD_OK;
    }
    TRY(find_obstacles(p, err));
    if (dialect_template(p->dialect, "token") != NULL)
        return split_by_tokens(p, err);
    TRY(estimate_whole(p, err));
    bool is_light = false;
    TRY(is_too_light_to_split(p, &is_light, err));
    if (is_light) {
        plan_use_one_slice(p->plan, "the query is too little work to gain from more connections");
        return PARTREAD_OK;
    }
    if (p->tree != NULL)
        p->order = order_resolve(p->tree, p->columns.at, p->columns.count);
    return choose_split(p, err);
}

bool planner_cuts_in_snapshot(const planner *p)
{
    return p->plan->slices->len == 0;
}

#include "engine/snapshot.h"

typedef struct {
    session *from;
    partread_conn *conn;
    partread_error err;
} connect_job;

static snapshot_mode mode_of(const session *s)
{
    return s->run->request->connection.snapshot;
}

/* The planner of a session's only transfer. */
static planner *planner_of(const session *s)
{
    return TRANSFER_AT(s, 0)->now.planner;
}

/* Among several tables, such a one must not cost the others their snapshot. */
static const char *why_torn(const session *s)
{
    const catalog *reads =
        s->transfers->len == 1 && planner_of(s) != NULL ? planner_catalog(planner_of(s)) : NULL;

    return reads != NULL && reads->torn != NULL ? reads->torn : s->server.told.no_snapshot;
}

bool snapshot_is_impossible(const session *s)
{
    return server_has(&s->server, PARTREAD_SERVER_NO_SNAPSHOTS) || why_torn(s) != NULL;
}

static bool wants_snapshot(const session *s)
{
    return mode_of(s) != SNAPSHOT_OFF && !s->run->request->node.has_slice && !snapshot_is_impossible(s);
}

static bool has_several_slices(const session *s)
{
    return planner_cuts_in_snapshot(planner_of(s)) || planner_plan(planner_of(s))->slices->len > 1;
}

/* With a cause other than PARTREAD_CAUSE_OTHER, the obstacle may be gone at a later try. */
static partread_status do_without(const session *s, const char *why, partread_cause cause,
                                  partread_error *err)
{
    read_plan *plan = planner_plan(planner_of(s));
    g_autofree char *reason =
        g_strdup_printf("the connections cannot share a snapshot, because %s; --snapshot off "
                        "reads in parallel without one",
                        why);

    if (mode_of(s) == SNAPSHOT_REQUIRE) {
        if (cause == PARTREAD_CAUSE_OTHER)
            error_input(err, "%s", reason);
        else
            error_system(err, cause, "%s", reason);
        return error_hint(err, "--snapshot auto reads with one statement");
    }
    if (plan->user_decides)
        plan_warn(plan, "the slices share no snapshot, because %s", why);
    else
        plan_fall_back(plan, reason);
    return PARTREAD_OK;
}

/* Why there can be no snapshot, or NULL. */
static const char *obstacle(const session *s)
{
    if (s->is_holding && !PARTREAD_DRIVER_HAS(s->driver, export_snapshot))
        return "this database lets no connection join one later";
    return planner_catalog(planner_of(s)) != NULL ? planner_catalog(planner_of(s))->no_snapshot : NULL;
}

static partread_status check_requirement(const session *s, partread_error *err)
{
    const char *why = why_torn(s);

    if (snapshot_is_impossible(s) && mode_of(s) == SNAPSHOT_REQUIRE)
        return error_input(
            err, "this source has no snapshots%s%s, so --snapshot require cannot be met; leave it out",
            why != NULL ? ", because " : "", why != NULL ? why : "");
    if (why != NULL && mode_of(s) == SNAPSHOT_AUTO)
        session_warn(
            s,
            "not even one statement sees one state of the source, because %s; a concurrent write can "
            "be seen in part, and --snapshot off accepts that",
            why);
    return PARTREAD_OK;
}

partread_status snapshot_check_tables(const session *s, partread_error *err)
{
    TRY(check_requirement(s, err));
    const char *why = s->transfers->len == 1 ? obstacle(s) : NULL;
    return why != NULL && wants_snapshot(s) && has_several_slices(s)
               ? do_without(s, why, PARTREAD_CAUSE_OTHER, err)
               : PARTREAD_OK;
}

static void *connect_one(void *data)
{
    connect_job *call = data;

    if (session_connect(call->from, &call->conn, &call->err) == PARTREAD_OK &&
        call->from->snapshot != OBTAINED_SHARED &&
        call->from->driver->begin(call->conn, &call->err) != PARTREAD_OK)
        session_disconnect(call->from, g_steal_pointer(&call->conn));
    return NULL;
}

/* Connections that the server has no room for are left out, with the first refusal in *limit. */
static partread_status connect_jobs(session *s, size_t count, partread_error *limit, partread_error *err)
{
    g_autofree connect_job *calls = g_new0(connect_job, count);
    partread_status status = PARTREAD_OK;

    for (size_t i = 0; i < count; i++)
        calls[i].from = s;
    count = run_in_parallel(connect_one, calls, sizeof *calls, count);
    /* Connections that start together can all count each other against a limit, and all be refused. */
    for (size_t i = 0, refused = 0; i < count; i++) {
        if (calls[i].conn == NULL && calls[i].err.cause == PARTREAD_CAUSE_CONNECTION_LIMIT && refused == 0 &&
            session_back_off(s, 0)) {
            connect_one(&calls[i]);
            refused += calls[i].conn == NULL;
        }
        if (calls[i].conn != NULL)
            g_ptr_array_add(s->jobs, calls[i].conn);
        else if (calls[i].err.cause == PARTREAD_CAUSE_CONNECTION_LIMIT)
            *limit = calls[i].err;
        else if (status == PARTREAD_OK)
            status = (*err = calls[i].err).status;
    }
    return status;
}

/* MySQL and SQLite hold no lock from planning to the snapshot, so a table could change in between. */
static partread_status check_columns(const session *s, partread_error *err)
{
    for (guint n = 0; n < s->transfers->len; n++) {
        const transfer *t = TRANSFER_AT(s, n);
        column_list columns;
        if (t->now.planner == NULL)
            continue;
        TRY(transfer_blame(t, database_describe(session_reader(s), t->now.scope.queries[0], &columns, err),
                           err));
        if (!columns_have_same_names(columns, t->now.columns))
            return transfer_blame(t,
                                  error_system(err, PARTREAD_CAUSE_CONFLICT,
                                               "the table was altered while the read was starting"),
                                  err);
    }
    return PARTREAD_OK;
}

static partread_status find_position(session *s, partread_error *err)
{
    if (PARTREAD_DRIVER_HAS(s->driver, position))
        TRY(s->driver->position(s->leader, s->jobs->pdata[0], &s->position, err));
    if (s->position.text != NULL)
        session_detail(s, "the snapshot stands at %s in the server's log", s->position.text);
    return PARTREAD_OK;
}

static partread_status share(session *s, const char **refusal, partread_error *limit, partread_error *err)
{
    GPtrArray *connections = s->jobs;
    g_autofree bool *joined = g_new0(bool, connections->len);

    *err = (partread_error){0};
    TRY(s->driver->share(s->leader, (partread_conn *const *)connections->pdata, connections->len, &s->scope,
                         joined, refusal, err));
    const bool says_why =
        err->cause == PARTREAD_CAUSE_CONNECTION_LIMIT || err->cause == PARTREAD_CAUSE_CONNECTION_LOST;
    for (guint i = connections->len; *refusal == NULL && i-- > 0;) {
        if (!joined[i]) {
            session_disconnect(s, g_ptr_array_remove_index(connections, i));
            error_system(limit, PARTREAD_CAUSE_CONNECTION_LIMIT, "%s",
                         says_why ? err->message : "a connection pooler kept the other connections waiting");
        }
    }
    if (*refusal != NULL || connections->len == 0)
        return PARTREAD_OK;
    if (!server_has(&s->server, PARTREAD_SERVER_LOCKS_COLUMNS))
        TRY(check_columns(s, err));
    return find_position(s, err);
}

static partread_status gather(session *s, size_t wanted, partread_error *err)
{

    read_plan *plan = planner_plan(planner_of(s));
    partread_error limit = {.message = "the system has no more threads"};
    const char *refusal = NULL;

    TRY(connect_jobs(s, wanted, &limit, err));
    if (s->snapshot == OBTAINED_SHARED && s->jobs->len > 0)
        TRY(share(s, &refusal, &limit, err));
    if (refusal != NULL) {
        session_close_jobs(s);
        if (!plan->user_decides || wanted == 1 || mode_of(s) == SNAPSHOT_REQUIRE)
            return do_without(s, refusal, err->cause, err);
        /* Only the user's own slices give the user's result, and one transaction can read them all. */
        plan_warn(plan,
                  "reading the slices on one connection, because %s; --snapshot off reads them in parallel",
                  refusal);
        return gather(s, 1, err);
    }
    if (s->jobs->len == 0 && s->snapshot == OBTAINED_SHARED) {
        g_autofree char *why = g_strdup_printf("the server refuses a second connection (%s)", limit.message);
        if (plan->user_decides || mode_of(s) == SNAPSHOT_REQUIRE)
            return do_without(s, why, PARTREAD_CAUSE_CONNECTION_LIMIT, err);
        plan_fall_back(plan, why);
    } else if (s->jobs->len < wanted) {
        plan_warn(plan, "reading with %u of %zu jobs, because the server has no room for more (%s)",
                  MAX(s->jobs->len, 1), wanted, limit.message);
    }
    return PARTREAD_OK;
}

/* One job is enough to cut in the snapshot, and to name it. */
static partread_status gather_to_hold(session *s, partread_error *err)
{
    partread_error failure;

    TRY(gather(s, 1, err));
    if (s->jobs->len == 0 ||
        s->driver->export_snapshot(s->leader, s->jobs->pdata[0], &s->snapshot_name, &failure) == PARTREAD_OK)
        return PARTREAD_OK;
    if (failure.status != PARTREAD_ERR_INPUT)
        return (*err = failure).status;
    session_close_jobs(s);
    return has_several_slices(s) ? do_without(s, failure.message, PARTREAD_CAUSE_OTHER, err) : PARTREAD_OK;
}

/* Only the user's own slices need a job to be read in one snapshot. */
static partread_status gather_few(session *s, partread_error *err)
{
    read_plan *plan = planner_plan(planner_of(s));

    if (s->snapshot != OBTAINED_SHARED)
        return PARTREAD_OK;
    if (plan->user_decides || mode_of(s) == SNAPSHOT_REQUIRE)
        return gather(s, 1, err);
    plan_fall_back(plan, "the server had no room for the jobs");
    return PARTREAD_OK;
}

void snapshot_cover(session *s)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    g_ptr_array_set_size(s->queries, 0);
    g_ptr_array_set_size(s->tables, 0);
    for (guint n = 0; n < s->transfers->len; n++) {
        const partread_scope *own = &TRANSFER_AT(s, n)->now.scope;
        if (own->query_count > 0)
            g_ptr_array_add(s->queries, (void *)own->queries[0]);
        for (size_t k = 0; k < own->table_count; k++) {
            if (g_hash_table_add(seen, (void *)own->tables[k]->sql_name))
                g_ptr_array_add(s->tables, (void *)own->tables[k]);
        }
    }
    s->scope = (partread_scope){.queries = (const char *const *)s->queries->pdata,
                                .query_count = s->queries->len,
                                .tables = (const partread_relation *const *)s->tables->pdata,
                                .table_count = s->tables->len,
                                .needs_position = s->follower != NULL,
                                .follower = s->follower};
}

partread_status snapshot_enter(session *s, size_t wanted, partread_error *err)
{
    const char *refusal = NULL;
    partread_error limit = {0};

    snapshot_cover(s);
    s->snapshot = wants_snapshot(s) ? OBTAINED_SHARED : OBTAINED_NONE;
    for (size_t i = 0; i < s->scope.table_count && s->snapshot == OBTAINED_SHARED; i++) {
        const partread_relation *table = s->scope.tables[i];
        if (table->no_snapshot == NULL)
            continue;
        if (mode_of(s) == SNAPSHOT_REQUIRE)
            return error_input(err, "no snapshot covers %s, which %s; leave --snapshot require out",
                               table->name, table->no_snapshot);
        session_warn(s, "no snapshot covers %s, which %s", table->name, table->no_snapshot);
        s->snapshot = OBTAINED_NONE;
    }
    TRY(connect_jobs(s, wanted, &limit, err));
    if (s->snapshot == OBTAINED_SHARED && s->jobs->len > 0)
        TRY(share(s, &refusal, &limit, err));
    if (refusal == NULL && s->jobs->len > 0)
        return PARTREAD_OK;
    if (refusal == NULL || wanted == 1)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT, "no connection can enter a snapshot: %s",
                            refusal != NULL ? refusal : limit.message);
    session_warn(s, "reading on one connection, because %s; --snapshot off reads in parallel", refusal);
    session_close_jobs(s);
    return snapshot_enter(s, 1, err);
}

/* A statement for each table would see each at another time, so there is no such way out here. */
static partread_status gather_for_tables(session *s, partread_error *err)
{
    const size_t asked = s->run->request->resources.jobs;
    size_t jobs = s->is_crowded ? 1 : asked, slices = 0;

    for (guint n = 0; n < s->transfers->len; n++) {
        const transfer *t = TRANSFER_AT(s, n);
        const catalog *reads = t->now.planner != NULL ? planner_catalog(t->now.planner) : NULL;
        const char *why = reads != NULL ? reads->no_snapshot : NULL,
                   *hazard = reads != NULL ? reads->hazard : NULL;
        if (why == NULL && dialect_has(s->server.loaded, TRAIT_MIXED_ENGINES))
            why = hazard;
        if (why != NULL && wants_snapshot(s))
            return error_input(err,
                               "%s: it may read a table that the snapshot does not cover (%s); take it in a "
                               "run of its own, or give --snapshot off",
                               t->spec.is_one_of_several ? t->label : "the source", why);
        /* A hazard ends the search for tables, and the jobs could differ on one that is not locked. */
        jobs = hazard != NULL && wants_snapshot(s) ? 1 : jobs;
        slices += t->now.planner != NULL && planner_cuts_in_snapshot(t->now.planner)
                      ? asked
                      : t->now.plan->slices->len;
    }
    TRY(check_requirement(s, err));
    s->snapshot = OBTAINED_NONE;
    if (slices == 0)
        return PARTREAD_OK;
    TRY(wants_snapshot(s) ? snapshot_enter(s, MIN(jobs, slices), err)
                          : connect_jobs(s, MIN(jobs, slices), &(partread_error){0}, err));
    for (guint n = 0; s->jobs->len < MIN(asked, 2) && n < s->transfers->len; n++) {
        const planner *own = TRANSFER_AT(s, n)->now.planner;
        read_plan *plan = own != NULL ? planner_plan(own) : NULL;
        if (plan != NULL && !plan->user_decides && plan->slices->len > 1)
            plan_use_one_slice(plan, "one connection reads all the tables");
    }
    return PARTREAD_OK;
}

partread_status snapshot_assemble(session *s, partread_error *err)
{
    const transfer *t = TRANSFER_AT(s, 0);
    const read_spec *spec = &t->now.narrowed;

    snapshot_cover(s);
    if (s->transfers->len > 1 || t->now.planner == NULL || s->follower != NULL)
        return gather_for_tables(s, err);
    TRY(snapshot_check_tables(s, err));
    s->snapshot = wants_snapshot(s) && obstacle(s) == NULL ? OBTAINED_SHARED : OBTAINED_NONE;
    if (s->is_holding) {
        if (s->snapshot == OBTAINED_SHARED)
            TRY(gather_to_hold(s, err));
    } else if (has_several_slices(s) && !spec->node.has_slice) {
        const size_t slices = t->now.plan->slices->len > 0 ? t->now.plan->slices->len
                              : spec->split.slices > 0     ? spec->split.slices
                                                           : SIZE_MAX;
        TRY(s->is_crowded ? gather_few(s, err) : gather(s, MIN(spec->resources.jobs, slices), err));
    }
    if (s->jobs->len == 0)
        s->snapshot = OBTAINED_NONE;
    return PARTREAD_OK;
}

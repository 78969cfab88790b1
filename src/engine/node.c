#include "engine/node.h"

#include "base/local_source.h"
#include "base/options/query_file.h"
#include "source/csv/driver.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define SETTLED_OPTIONS                                                                                      \
    "table query query-file param columns where exclude split slices split-with lower upper bounds-table "   \
    "bounds-column values watermark match in-types in-delimiter in-encoding in-no-header in-skip "           \
    "in-date-order in-decimal in-null in-empty-rows in-quote in-escape"

/* Of the values, since other nodes may have the text with other line ends. */
static uint64_t digest(const json_t *plan)
{
    g_autofree char *compact = json_dumps(plan, JSON_COMPACT | JSON_SORT_KEYS);

    return XXH64(compact, strlen(compact), 0);
}

static json_t *checksum_of(json_t *plan)
{
    json_auto_t *rest = json_copy(plan);

    json_object_del(rest, "checksum");
    return json_sprintf("xxh64:%016" PRIx64, digest(rest));
}

/* Null unless the source is one CSV file. Its time would not do, since a node may have a copy. */
static json_t *source_bytes(const partread_run *run)
{
    g_autofree char *path =
        PARTREAD_CAPABLE(run->driver, PARTREAD_DRIVER_READS_FILES) ? local_source_path(run->source) : NULL;
    struct stat status;

    return path != NULL && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? json_integer(status.st_size)
                                                                               : json_null();
}

void node_seal_plan(const partread_run *run, json_t *plan)
{
    g_autofree char *id = g_uuid_string_random();

    json_object_set_new(plan, "id", json_string(id));
    json_object_set_new(plan, "source_bytes", source_bytes(run));
    json_object_set_new(plan, "checksum", checksum_of(plan));
}

/* A changed bound or count is still a well-formed plan, of other rows. */
static partread_status check_seal(const saved_slice *saved, partread_error *err)
{
    const json_t *sealed = json_object_get(saved->json, "checksum");
    const bool is_excerpt =
        saved->slice_count > 1 && json_array_size(json_object_get(saved->json, "slices")) == 1;
    json_auto_t *own = checksum_of(saved->json);

    if (sealed == NULL || is_excerpt || json_equal(sealed, own))
        return PARTREAD_OK;
    return error_input(err, "the saved plan is damaged (it does not match its checksum); plan again");
}

/* A file's slices are runs of its bytes. */
static partread_status check_source(const partread_run *run, partread_error *err)
{
    const json_t *planned = json_object_get(run->saved->json, "source_bytes");
    json_auto_t *own = source_bytes(run);

    if (!json_is_integer(planned) || !json_is_integer(own) || json_equal(planned, own))
        return PARTREAD_OK;
    return error_input(err,
                       "the file has %" JSON_INTEGER_FORMAT " bytes, and had %" JSON_INTEGER_FORMAT
                       " when it was planned; plan again",
                       json_integer_value(own), json_integer_value(planned));
}

/* The plan's steps come before the reader's own. */
static partread_status set_options(partread_request *request, const json_t *options, partread_error *err)
{
    g_autoptr(GPtrArray) own_steps = request->steps;

    request->steps = g_ptr_array_new_with_free_func(g_free);
    for (size_t n = 0; n < json_array_size(options); n++) {
        const json_t *pair = json_array_get(options, n);
        TRY(partread_request_set(request, json_string_value(json_array_get(pair, 0)),
                                 json_string_value(json_array_get(pair, 1)), err));
    }
    for (guint n = 0; n < own_steps->len; n++)
        TRY(partread_request_set(request, "then", own_steps->pdata[n], err));
    return PARTREAD_OK;
}

partread_status node_use_slice(partread_run *run, const char *text, size_t size, size_t index,
                               partread_error *err)
{
    partread_request *request = run->request;
    g_autoptr(saved_slice) saved = NULL;

    if (run->saved != NULL)
        return error_input(err, "this run has a saved plan already; make a new one");
    TRY(saved_slice_load(text, size, index, &saved, err));
    const plan_context *setting = &saved->setting;
    if (setting->setup_count != request->setup->len)
        return error_input(
            err,
            "the plan was made with %" PRIu32
            " --setup and is read with %u; give the same ones, since a plan does not keep them",
            setting->setup_count, request->setup->len);
    if (request->snapshot == SNAPSHOT_REQUIRE && setting->snapshot == NULL && saved->slice_count > 1)
        return error_input(err,
                           "the plan was made with --snapshot off; plan again, or drop --snapshot require");
    TRY(set_options(request, saved->options, err));

    /* The plan has settled the rows and their types. */
    request_replace(&request->query, g_strdup(((const plan_slice *)saved->plan->slices->pdata[0])->sql));
    request_replace(&request->table, NULL);
    request_replace(&request->columns, NULL);
    request_replace(&request->where, NULL);
    request_replace(&request->exclude, NULL);
    if (setting->types != NULL)
        request_replace(&request->types, g_strdup(setting->types));
    request->zero_dates_are_null |= setting->zero_dates_are_null;
    request->snapshot = SNAPSHOT_AUTO;
    request->slices = saved->node_count;
    request->slice = (uint32_t)index;
    request->has_slice = true;
    request->plan_digest = digest(saved->json) | 1;
    run->saved = g_steal_pointer(&saved);
    return PARTREAD_OK;
}

partread_status node_open_plan(partread_run *run, request_purpose purpose, partread_error *err)
{
    const partread_request *request = run->request;
    const char *settled = request->key != NULL && g_strcmp0(request->format, "buckets") != 0
                              ? "key"
                              : request_first_given(request, SETTLED_OPTIONS);
    g_autofree char *own_types = g_strdup(request->types);
    g_autoptr(GString) text = g_string_new(NULL);

    if (purpose != PURPOSE_READ && purpose != PURPOSE_COPY)
        return error_input(err, "a saved plan can only be read or copied; leave --plan out");
    if (settled != NULL)
        return error_input(
            err, "--%s cannot go with --plan, which has settled the rows and their slices; leave it out",
            settled);
    if (!request->has_slice)
        return error_input(err, "--plan needs this node's share; add --slice I, counted from 0");
    TRY(plan_file_read(request->plan, text, err));
    TRY(node_use_slice(run, text->str, text->len, request->slice, err));
    TRY(check_seal(run->saved, err));
    if (own_types != NULL && strcmp(own_types, request->types) != 0)
        return error_input(err,
                           "the plan has --types of its own; give them to hold or to the nodes, not to both");
    return PARTREAD_OK;
}

static partread_status open_session(partread_run *run, partread_conn *conn, server_info *server,
                                    partread_error *err)
{
    const plan_context *setting = &run->saved->setting;

    if (setting->snapshot == NULL)
        TRY(run_lead(run, conn, server, err));
    else if (PARTREAD_DRIVER_HAS(run->driver, import_snapshot))
        TRY(run_import(run, conn, setting->snapshot, server, err));
    else
        return error_input(err,
                           "this source cannot join the plan's snapshot; give the source that was planned");
    if (strcmp(server->told.dialect, setting->dialect) != 0)
        return error_input(err, "the plan is for %s, and the source is %s; give the source that was planned",
                           setting->dialect, server->told.dialect);
    return PARTREAD_OK;
}

static partread_status refuse_columns(partread_error *err)
{
    return error_input(err, "the slice does not have the columns of its plan; plan again");
}

/* The holder's locks keep the columns as they were planned, so the catalog is spared. */
static partread_status count_columns(const saved_slice *saved, result_shape *shape, partread_error *err)
{
    size_t count = 0;

    TRY(shape->db.driver->count_columns(shape->db.conn, shape->sql, &count, err));
    return count == saved->setting.columns.count ? PARTREAD_OK : refuse_columns(err);
}

/* Without a snapshot, nothing has kept the table as it was planned. A split may rename columns. */
static partread_status describe(const saved_slice *saved, result_shape *shape, partread_error *err)
{
    const column_list planned = saved->setting.columns;

    TRY(database_describe(shape->db, shape->sql, &shape->columns, err));
    for (size_t n = 0; saved->plan->method == METHOD_NONE && n < MIN(planned.count, shape->columns.count);
         n++) {
        g_autofree char *name = g_utf8_make_valid(shape->columns.at[n].name, -1);
        if (strcmp(name, planned.at[n].name) != 0)
            return refuse_columns(err);
    }
    return result_take_names(shape, planned, err);
}

/* A filter that the sink offers would only spare it rows that it drops. */
static partread_status prepare_sink(row_sink *sink, crew *team, partread_error *err)
{
    g_autofree char *filter = NULL;

    if (sink->type->prepare == NULL)
        return PARTREAD_OK;
    team->columns = team->shape.columns;
    return sink->type->prepare(sink, team->steps != NULL ? &team->steps->shape : &team->shape, &filter, err);
}

partread_status node_enter(partread_run *run, crew *team, partread_error *err)
{
    const saved_slice *saved = run->saved;
    plan_slice *slice = saved->plan->slices->pdata[0];
    result_shape *shape = &team->shape;
    server_info server = {0};

    TRY(check_source(run, err));
    TRY(run_connect(run, &team->leader, err));
    TRY(open_session(run, team->leader, &server, err));
    /* The SQL is input, so none of it is sent before it has passed the checks of any query. */
    TRY(result_build(run->request, (database){run->driver, team->leader}, &server, shape, err));
    request_replace(&slice->sql, g_strdup(shape->sql));
    team->plan = saved->plan;
    team->columns = saved->setting.columns;
    team->scope = (partread_scope){.queries = (const char *const *)&slice->sql, .query_count = 1};

    run->snapshot = saved->setting.snapshot != NULL ? OBTAINED_SHARED
                    : saved->slice_count == 1       ? OBTAINED_SINGLE
                                                    : OBTAINED_NONE;
    if (run->snapshot == OBTAINED_SHARED)
        TRY(run->driver->join(team->leader, team->leader, &team->scope, err));
    const bool needs_types = run->request->steps->len > 0 || run->sink->type->prepare != NULL;
    const bool only_counts =
        run->snapshot == OBTAINED_SHARED && !needs_types && PARTREAD_DRIVER_HAS(run->driver, count_columns);
    TRY((only_counts ? count_columns : describe)(saved, shape, err));
    if (run->request->steps->len > 0)
        TRY(step_plan_open_slice(run->request, shape->db, &server, saved->setting.columns, &team->steps,
                                 err));
    TRY(crew_fit_steps(run, team, err));
    return prepare_sink(run->sink, team, err);
}

/* side.c - one side's request, run and sink. */
#include "command/verify/comparison.h"
#include "engine/snapshot.h"
#include "plan/sql/names.h"
#include "rows/route/routes.h"
#include "source/csv/driver.h"
#include "source/drivers.h"

static void replace(char **member, const char *text)
{
    char *copy = g_strdup(text);

    g_free(*member);
    *member = copy;
}

static void forget_file_options(partread_request *request)
{
    replace(&request->match, NULL);
    replace(&request->in_encoding, NULL);
    replace(&request->in_types, NULL);
    replace(&request->in_null, NULL);
    request->in_style = (writing_style){0};
    request->in_delimiter = '\0';
    request->in_escape = ESCAPES_UNSTATED;
    request->has_in_quote = request->has_in_skip = request->in_no_header = request->has_empty_rows = false;
}

/* The target's keys and bounds may be unlike the source's. --values is a filter, though. */
static void turn_to_target(partread_request *request)
{
    GPtrArray *setup = request->setup;

    replace(&request->source, request->target);
    replace(&request->dialect, request->target_dialect);
    replace(&request->query, request->target_query);
    replace(&request->query_file, NULL);
    replace(&request->table, request->target_table);
    request->setup = request->target_setup;
    request->target_setup = setup;
    if (request->target_where != NULL)
        replace(&request->where, request->target_where);
    if (request->values != NULL)
        return;
    request->method = request->method == METHOD_NONE ? METHOD_NONE : METHOD_AUTO;
    char **const unused[] = {&request->key,          &request->lower,         &request->upper,
                             &request->bounds_table, &request->bounds_column, &request->split_with};
    for (size_t n = 0; n < G_N_ELEMENTS(unused); n++)
        replace(unused[n], NULL);
}

static bool is_file(const char *given)
{
    const partread_driver *driver = NULL;
    g_autofree char *source = NULL;

    return drivers_find(given, &source, &driver, &(partread_error){0}) == PARTREAD_OK &&
           PARTREAD_CAPABLE(driver, PARTREAD_DRIVER_READS_FILES);
}

static void pass_message(void *context, partread_log_level level, const char *message)
{
    const side *self = context;

    (level == PARTREAD_LOG_WARNING ? run_warn : run_detail)(
        self->all->run, "the %s: %s", self->name == SIDE_SOURCE ? "source" : "target", message);
}

static row_encoder *new_encoder(row_sink *base, chunk_fn deliver, void *context)
{
    return recorder_new(&((side *)base)->rules, deliver, context);
}

static partread_status write_chunk(row_sink *base, uint32_t slice, const chunk *rows, partread_error *err)
{
    const side *self = (side *)base;
    partread_run *run = self->all->run;

    pthread_mutex_lock(&run->lock);
    run->rows += self->name == SIDE_SOURCE ? rows->rows : 0;
    run->bytes += rows->size;
    pthread_mutex_unlock(&run->lock);
    return row_store_write(self->book, slice, rows, err);
}

static partread_status finish_slice(row_sink *base, uint32_t slice, G_GNUC_UNUSED partread_error *err)
{
    row_store_finish_slice(((side *)base)->book, slice);
    return PARTREAD_OK;
}

static bool can_retract(G_GNUC_UNUSED row_sink *base, G_GNUC_UNUSED uint32_t slice)
{
    return true;
}

static partread_status retract(row_sink *base, uint32_t slice, G_GNUC_UNUSED partread_error *err)
{
    row_store_retract(((side *)base)->book, slice);
    return PARTREAD_OK;
}

/* No call to a row store waits. */
static void interrupt(G_GNUC_UNUSED row_sink *base, G_GNUC_UNUSED bool is_final)
{
}

/* A table takes its conditions as read does. Those on a query go round it once it is known. */
static partread_status load_driver(side *self, partread_error *err)
{
    partread_request *request = self->run->request;
    const partread_request *given = self->all->request;
    g_autofree char *where = g_steal_pointer(&request->where);
    g_autofree char *exclude = g_steal_pointer(&request->exclude);

    replace(&request->columns, NULL);
    if (self->name == SIDE_TARGET && request->table == NULL && request->query == NULL &&
        !is_file(request->source)) {
        if (given->table == NULL && given->into_field == NULL && !is_file(given->source))
            return error_input(err, "its rows were not named; give --target-table or --target-query");
        request->table = g_strdup("rows"); /* until the source's table is known */
    }
    if (!is_file(request->source) && (is_file(given->source) || is_file(given->target)))
        forget_file_options(request);
    TRY(run_load_driver(self->run, PURPOSE_VERIFY, err));
    request->where = g_steal_pointer(&where);
    request->exclude = g_steal_pointer(&exclude);
    return PARTREAD_OK;
}

partread_status side_start(comparison *all, side_name name, partread_error *err)
{
    static const sink_type type = {.can_restart = sink_always_restarts,
                                   .keeps_slices_apart = sink_always_keeps_apart,
                                   .new_encoder = new_encoder,
                                   .write = write_chunk,
                                   .finish_slice = finish_slice,
                                   .can_retract = can_retract,
                                   .retract = retract,
                                   .interrupt = interrupt};
    side *self = &all->sides[name];
    partread_run *run = run_new(all->request);

    self->base.type = &type;
    self->all = all;
    self->name = name;
    self->team.connections = g_ptr_array_new();
    self->cells = g_array_new(FALSE, FALSE, sizeof(cell_source));
    self->selected = g_string_new(NULL);
    if (name == SIDE_TARGET)
        turn_to_target(run->request);
    run->sink = &self->base;
    partread_run_set_log(run, pass_message, self);

    pthread_mutex_lock(&all->run->lock);
    self->run = run;
    run->is_cancelled = run->is_stopping = all->is_stopping;
    pthread_mutex_unlock(&all->run->lock);
    TRY(load_driver(self, err));
    return row_store_new(all->request, &self->book, err);
}

void side_clear(side *self)
{
    if (self->run == NULL)
        return;
    crew_disband(self->run, &self->team);
    g_clear_pointer(&self->own_plan, plan_free);
    router_free(self->rules.routes);
    row_store_free(self->book);
    g_array_unref(self->cells);
    g_string_free(self->selected, TRUE);
    g_free(self->digests);
    g_free(self->filter);
    run_release(self->run);
}

void sides_stop(comparison *all)
{
    all->is_stopping = true;
    for (size_t n = 0; n < SIDE_COUNT; n++) {
        if (all->sides[n].run != NULL)
            partread_run_cancel(all->sides[n].run);
    }
}

database side_leader(const side *self)
{
    return (database){self->run->driver, self->team.leader};
}

static void filter_query(side *self)
{
    const partread_request *request = self->run->request;

    if (request->where != NULL)
        narrow_filter(&self->filter, "%s\n", request->where);
    if (request->exclude == NULL)
        return;
    g_autofree char *condition = g_strdup_printf("(%s\n)", request->exclude);
    g_autofree char *negated = dialect_is_not_true(self->team.shape.dialect, condition);
    narrow_filter(&self->filter, "%s", negated);
}

static bool takes_sources_name(const side *self)
{
    const partread_request *given = self->all->request;

    return self->name == SIDE_TARGET && given->target_table == NULL && given->target_query == NULL &&
           self->all->sides[SIDE_SOURCE].team.shape.select->table != NULL &&
           !PARTREAD_CAPABLE(self->run->driver, PARTREAD_DRIVER_READS_FILES);
}

/* It takes the name of the source's table, without its schema, unless the user gave one. */
static partread_status name_target(side *self, partread_error *err)
{
    const partread_relation *table = self->all->sides[SIDE_SOURCE].team.shape.select->table;
    g_autoptr(sql_dialect) dialect = NULL;
    const partread_relation *found = NULL;

    if (!takes_sources_name(self))
        return PARTREAD_OK;
    TRY(dialect_of_server(&self->server, &dialect, err));
    g_autofree char *exact = dialect_quote_name(dialect, table->name);
    TRY(self->run->driver->relation(self->team.leader, exact, &found, err));
    replace(&self->run->request->table,
            found != NULL || strchr(table->name, '.') != NULL ? exact : table->name);
    return PARTREAD_OK;
}

/* The usual advice on a missing table is for a name that the user typed. */
static partread_status explain_name(const side *self, partread_error *err)
{
    const partread_relation *found = NULL;

    if (!takes_sources_name(self) || err->status != PARTREAD_ERR_INPUT)
        return err->status;
    g_autoptr(sql_dialect) dialect = NULL;
    partread_error ignored;
    if (dialect_of_server(&self->server, &dialect, &ignored) != PARTREAD_OK)
        return err->status;
    g_auto(GStrv) parts = name_parse(dialect, self->run->request->table);
    g_autofree char *name = name_to_sql(dialect, (const char *const *)parts);
    if (self->run->driver->relation(self->team.leader, name, &found, &ignored) != PARTREAD_OK ||
        found != NULL)
        return err->status;
    return error_input(err,
                       "its default schema has no table %s, which is the source's name; give "
                       "--target-table [SCHEMA.]NAME, or --by for a table for each period or value",
                       self->all->sides[SIDE_SOURCE].team.shape.select->table->name);
}

static void warn_if_same(const side *self)
{
    const side *source = &self->all->sides[SIDE_SOURCE];
    const partread_relation *ours = self->team.shape.select->table,
                            *theirs = source->team.shape.select->table;

    if (self != source && ours != NULL && theirs != NULL && self->all->request->target_where == NULL &&
        strcmp(self->run->source, source->run->source) == 0 && strcmp(ours->sql_name, theirs->sql_name) == 0)
        run_warn(self->all->run, "both sides are the same table; see --target-table");
}

partread_status side_open(side *self, partread_error *err)
{
    const partread_request *request = self->run->request;

    TRY(run_connect(self->run, &self->team.leader, err));
    TRY(run_lead(self->run, self->team.leader, &self->server, err));
    self->team.dialect = self->server.told.dialect;
    self->team.has_no_snapshots = server_has(&self->server, PARTREAD_SERVER_NO_SNAPSHOTS);
    self->run->is_source_spent = server_has(&self->server, PARTREAD_SERVER_READ_ONCE);
    if (self->name == SIDE_TARGET) {
        TRY(name_target(self, err));
        TRY(routed_find(self->all, err));
    }
    if (self->all->tables.names != NULL)
        return PARTREAD_OK;
    if (result_describe(request, side_leader(self), &self->server, &self->team.shape, err) != PARTREAD_OK)
        return explain_name(self, err);
    warn_if_same(self);
    if (request->query != NULL)
        filter_query(self);
    return PARTREAD_OK;
}

partread_status side_plan(side *self, partread_error *err)
{
    crew *team = &self->team;
    partread_run *run = self->run;

    if (self->name == SIDE_TARGET && self->all->tables.names != NULL)
        return routed_plan(self, err);
    narrow_request(run->request, &team->shape, self->filter, &team->narrowed);
    run->settings.is_planning = true;
    TRY(crew_plan(run, team, &self->server, false, err));
    TRY(snapshot_assemble(run, team, err));
    run->settings.is_planning = false;
    team->plan = planner_plan(team->planner);
    team->columns = planner_columns(team->planner);
    team->scope = planner_scope(team->planner);
    self->is_planned = true;
    run_announce(run, team->plan);
    if (team->columns.count != self->form.width)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "the columns changed while they were planned");
    return PARTREAD_OK;
}

partread_status side_read(side *self, partread_error *err)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(output_slice));

    return jobs_read(self->run, &self->team, order, err);
}

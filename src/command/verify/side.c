/* side.c - one side's session, transfer and sink. */
#include "command/verify/comparison.h"
#include "plan/catalog/narrow.h"
#include "plan/sql/names.h"

/* The target's keys and bounds may be unlike the source's. --values is a filter, though. */
static read_spec turn_to_target(read_spec spec, const compare_spec *target)
{
    const endpoint source = spec.connection.source;

    spec.connection.source = spec.connection.target;
    spec.connection.target = source;
    spec.query.table = target->table;
    spec.query.sql = target->sql;
    spec.query.where = target->where != NULL ? target->where : spec.query.where;
    if (spec.split.values == NULL)
        spec.split = (split_spec){spec.split.method == METHOD_NONE ? METHOD_NONE : METHOD_AUTO,
                                  .slices = spec.split.slices};
    return spec;
}

partread_status sides_open(partread_run *run, partread_error *err)
{
    const partread_request *request = run->request;
    read_spec spec = request_read_spec(request);
    session *source = NULL, *target = NULL;

    TRY(session_new(run, &request->connection.source, "the source", &source, err));
    if (request->connection.target.url != NULL &&
        session_new(run, &request->connection.target, "the target", &target, err) != PARTREAD_OK)
        return error_prefix(err, "the target");
    TRY(request_check(request, COMMAND_VERIFY, source->own_table != NULL,
                      PARTREAD_CAPABLE(source->driver, PARTREAD_DRIVER_PARSES_TEXT) ||
                          (target != NULL && PARTREAD_CAPABLE(target->driver, PARTREAD_DRIVER_PARSES_TEXT)),
                      err));
    spec.query.columns = NULL;
    transfer_new(source, &spec);
    spec = turn_to_target(spec, &request->compare);
    query_spec *query = &transfer_new(target, &spec)->spec.query;
    if (query->table != NULL || query->sql != NULL)
        return PARTREAD_OK;
    if (request->query.table == NULL && request->route.into_field == NULL && source->own_table == NULL)
        return error_input(err, "the target: its rows were not named; give --target-table or --target-query");
    query->table = "rows"; /* until the source's table is known */
    return PARTREAD_OK;
}

static row_encoder *new_encoder(row_sink *base, chunk_fn deliver, void *context)
{
    return recorder_new(&((side *)base)->rules, deliver, context);
}

static partread_status write_chunk(row_sink *base, uint32_t slice, const chunk *rows, partread_error *err)
{
    return row_store_write(((side *)base)->stored, slice, rows, err);
}

static partread_status end_slice(row_sink *base, uint32_t slice, bool keeps,
                                 G_GNUC_UNUSED partread_error *err)
{
    row_store_end_slice(((side *)base)->stored, slice, keeps);
    return PARTREAD_OK;
}

/* No call to a row store waits, but the matching that follows has to end too. */
static void interrupt(row_sink *base, bool is_final)
{
    if (is_final)
        ((side *)base)->all->is_stopping = true;
}

partread_status side_start(comparison *all, side_name name, partread_error *err)
{
    static const sink_type type = {
        .new_encoder = new_encoder, .write = write_chunk, .end_slice = end_slice, .interrupt = interrupt};
    side *self = &all->sides[name];
    session *from = all->run->sessions->pdata[name];

    *self = (side){.base = {.type = &type, .keeps_slices_apart = true},
                   .all = all,
                   .name = name,
                   .from = from,
                   .rows = TRANSFER_AT(from, 0),
                   .spec = TRANSFER_AT(from, 0)->spec,
                   .items = g_array_new(FALSE, FALSE, sizeof(compared_field)),
                   .selected = g_string_new(NULL)};
    transfer_set_sink(self->rows, &self->base);
    return row_store_new(&all->request->resources, &self->stored, err);
}

void side_clear(side *self)
{
    if (self->from == NULL)
        return;
    session_end(self->from);
    session_drop_sinks(self->from);
    g_clear_pointer(&self->own_plan, plan_free);
    router_free(self->rules.routes);
    row_store_free(self->stored);
    g_array_unref(self->items);
    g_string_free(self->selected, TRUE);
    g_free(self->digests);
    g_free(self->filter);
    g_free(self->table);
}

static void filter_query(side *self)
{
    const read_spec *spec = &self->spec;

    if (spec->query.where != NULL)
        narrow_filter(&self->filter, "%s\n", spec->query.where);
    if (spec->query.exclude == NULL)
        return;
    g_autofree char *condition = g_strdup_printf("(%s\n)", spec->query.exclude);
    g_autofree char *negated = dialect_is_not_true(self->rows->now.shape.dialect, condition);
    narrow_filter(&self->filter, "%s", negated);
}

static bool takes_sources_name(const side *self)
{
    const partread_request *given = self->all->request;

    return self->name == SIDE_TARGET && given->compare.table == NULL && given->compare.sql == NULL &&
           self->all->sides[SIDE_SOURCE].rows->now.shape.select->table != NULL &&
           !PARTREAD_CAPABLE(self->from->driver, PARTREAD_DRIVER_READS_FILES);
}

/* It takes the name of the source's table, without its schema, unless the user gave one. */
static partread_status name_target(side *self, partread_error *err)
{
    const partread_relation *table = self->all->sides[SIDE_SOURCE].rows->now.shape.select->table;
    g_autoptr(sql_dialect) dialect = NULL;
    const partread_relation *found = NULL;

    if (!takes_sources_name(self))
        return PARTREAD_OK;
    TRY(dialect_of_server(&self->from->server, &dialect, err));
    g_autofree char *exact = dialect_quote_name(dialect, table->name);
    TRY(self->from->driver->relation(self->from->leader, exact, &found, err));
    self->spec.query.table = self->table =
        g_strdup(found != NULL || strchr(table->name, '.') != NULL ? exact : table->name);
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
    if (dialect_of_server(&self->from->server, &dialect, &ignored) != PARTREAD_OK)
        return err->status;
    g_auto(GStrv) parts = name_parse(dialect, self->spec.query.table);
    g_autofree char *name = name_to_sql(dialect, (const char *const *)parts);
    if (self->from->driver->relation(self->from->leader, name, &found, &ignored) != PARTREAD_OK ||
        found != NULL)
        return err->status;
    return error_input(err,
                       "its default schema has no table %s, which is the source's name; give "
                       "--target-table [SCHEMA.]NAME, or --by for a table for each period or value",
                       self->all->sides[SIDE_SOURCE].rows->now.shape.select->table->name);
}

static void warn_if_same(const side *self)
{
    const side *source = &self->all->sides[SIDE_SOURCE];
    const partread_relation *ours = self->rows->now.shape.select->table,
                            *theirs = source->rows->now.shape.select->table;

    if (self != source && ours != NULL && theirs != NULL && self->all->request->compare.where == NULL &&
        strcmp(self->from->url, source->from->url) == 0 && strcmp(ours->sql_name, theirs->sql_name) == 0)
        run_warn(self->all->run, "both sides are the same table; see --target-table");
}

partread_status side_open(side *self, partread_error *err)
{
    TRY(session_lead(self->from, err));
    if (self->name == SIDE_TARGET) {
        TRY(name_target(self, err));
        TRY(routed_find(self->all, err));
    }
    if (self->all->tables.names != NULL)
        return PARTREAD_OK;
    if (result_describe(&self->spec.query, session_leader(self->from), &self->from->server,
                        &self->rows->now.shape, err) != PARTREAD_OK)
        return explain_name(self, err);
    warn_if_same(self);
    if (self->spec.query.sql != NULL)
        filter_query(self);
    return PARTREAD_OK;
}

partread_status side_plan(side *self, partread_error *err)
{
    if (self->name == SIDE_TARGET && self->all->tables.names != NULL)
        return routed_plan(self, err);
    TRY(transfer_plan_rows(self->rows, &self->spec, &self->rows->now.shape, self->filter, false, err));
    TRY(session_enter(self->from, err));
    if (self->rows->now.columns.count != self->form.width)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "the columns changed while they were planned");
    return PARTREAD_OK;
}

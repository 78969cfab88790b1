/* side.c - one side's session, transfer and sink. */
#include "command/verify/comparison.h"
#include "plan/catalog/narrow.h"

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

static partread_status add_target(const transfer *source, session *target, partread_error *err)
{
    const partread_request *request = source->request;
    const read_spec spec = turn_to_target(source->spec, &request->compare);
    transfer *added = transfer_new(target, request, &spec);

    added->label = spec.is_one_of_several ? source->label : added->label;
    if (added->spec.query.table != NULL || spec.query.sql != NULL)
        return PARTREAD_OK;
    if (source->spec.query.table == NULL && request->route.into_field == NULL)
        return error_input(err, "the target: its rows were not named; give --target-table or --target-query");
    added->spec.query.table = "rows"; /* until the source's table is known */
    return PARTREAD_OK;
}

partread_status sides_open(partread_run *run, partread_error *err)
{
    session *source = NULL, *target = NULL;

    TRY(run_configure(run, COMMAND_VERIFY, err));
    const connection_spec *places = &run->request->connection;
    TRY(session_new(run, &places->source, "the source", &source, err));
    if (places->target.url == NULL)
        return error_input(err, "no target was given; write partread verify SOURCE TARGET");
    if (session_new(run, &places->target, "the target", &target, err) != PARTREAD_OK)
        return error_prefix(err, "the target");
    if (target->own_table != NULL && request_has_several(run->request))
        return error_input(err, "the target is a file, and so one table; give --table once");
    TRY(session_add_tables(source, COMMAND_VERIFY,
                           PARTREAD_CAPABLE(source->driver, PARTREAD_DRIVER_PARSES_TEXT) ||
                               PARTREAD_CAPABLE(target->driver, PARTREAD_DRIVER_PARSES_TEXT),
                           err));
    for (guint n = 0; n < source->transfers->len; n++) {
        TRANSFER_AT(source, n)->spec.query.columns = NULL;
        TRY(add_target(TRANSFER_AT(source, n), target, err));
    }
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
        ((side *)base)->all->whole->is_stopping = true;
}

partread_status side_start(comparison *all, side_name name, guint place, partread_error *err)
{
    static const sink_type type = {
        .new_encoder = new_encoder, .write = write_chunk, .end_slice = end_slice, .interrupt = interrupt};
    side *self = &all->sides[name];
    session *from = all->whole->sessions[name];

    *self = (side){.base = {.type = &type, .keeps_slices_apart = true},
                   .all = all,
                   .name = name,
                   .from = from,
                   .rows = TRANSFER_AT(from, place),
                   .spec = TRANSFER_AT(from, place)->spec,
                   .items = g_array_new(FALSE, FALSE, sizeof(compared_field)),
                   .selected = g_string_new(NULL)};
    transfer_set_sink(self->rows, &self->base);
    return row_store_new(&self->spec.resources, &self->stored, err);
}

void side_clear(side *self)
{
    if (self->from == NULL)
        return;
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

partread_status side_open(side *self, partread_error *err)
{
    comparison *all = self->all;
    result_shape *shape = &self->rows->now.shape;

    if (self->name == SIDE_TARGET) {
        TRY(naming_choose(self, err));
        TRY(routed_find(all, err));
        if (all->tables.names != NULL)
            return PARTREAD_OK;
        TRY(naming_check(self, err));
    }
    if (all->lacks_table) {
        shape->columns = all->spelled;
        return dialect_of_server(&self->from->server, &shape->dialect, err);
    }
    TRY(result_describe(&self->spec.query, session_leader(self->from), &self->from->server, shape, err));
    if (self->spec.query.sql != NULL)
        filter_query(self);
    return self->name == SIDE_SOURCE
               ? columns_spell(shape->columns, all->request->load.names, all->owned, &all->spelled, err)
               : PARTREAD_OK;
}

partread_status side_plan(side *self, partread_error *err)
{
    if (self->name == SIDE_TARGET && (self->all->tables.names != NULL || self->all->lacks_table))
        return routed_plan(self, err);
    TRY(transfer_plan_rows(self->rows, &self->spec, &self->rows->now.shape, self->filter, false, err));
    if (self->rows->now.columns.count != self->form.width)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "the columns changed while they were planned");
    return PARTREAD_OK;
}

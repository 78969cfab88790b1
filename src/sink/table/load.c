#include "sink/table/load.h"

#include "rows/route/routes.h"
#include "sink/table/audit.h"

typedef struct {
    row_sink base;
    const partread_request *request;
    char *url;
    GPtrArray *setup;
    target_db place;
    watermark *mark;
    const result_shape *shape;
    load_attempt *load; /* the present attempt */
} target_tables;

static load_attempt *load_of(const row_sink *self)
{
    return ((const target_tables *)self)->load;
}

static void end_attempt(target_tables *self)
{
    g_autofree load_attempt *load = g_steal_pointer(&self->load);

    if (load == NULL)
        return;
    direct_free(load->stream);
    target_close(load->committer);
    staging_finish(load);
    spill_free(load->waiting);
    audit_free(load->audit);
    checkpoint_clear(load);
    g_free(load->routing_name);
    g_clear_pointer(&load->source_keys, g_ptr_array_unref);
    g_free(load->rules.types);
    router_free(load->rules.routes);
    g_ptr_array_unref(load->placements);
    g_clear_pointer(&load->known, g_hash_table_unref);
    g_hash_table_unref(load->forms);
    g_hash_table_unref(load->sources);
    g_hash_table_unref(load->claimed);
    layout_clear(&load->layout);
    home_clear(&self->place.home);
    target_clear(&self->place.target);
    self->place.target = (ddl_target){0};
}

static load_attempt *start_attempt(target_tables *self)
{
    load_attempt *load = g_new(load_attempt, 1);

    end_attempt(self);
    pthread_mutex_lock(&self->place.lock);
    self->place.is_interrupted = self->place.is_cancelled;
    pthread_mutex_unlock(&self->place.lock);
    *load = (load_attempt){
        .request = self->request,
        .owner = &self->base,
        .place = &self->place,
        .mark = self->mark,
        .forms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)form_free),
        .sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .claimed = target_names_new(),
        .placements = g_ptr_array_new_with_free_func((GDestroyNotify)placement_free)};
    return self->load = load;
}

static partread_status read_rules(load_attempt *load, partread_error *err)
{
    static const char *const required[] = {"tables", "signatures", "probe", "commit", "clear", NULL};
    const char *creates = target_db_entry(load->place, "creates", NULL);

    for (const char *const *key = required; *key != NULL; key++) {
        if (target_db_entry(load->place, *key, NULL) == NULL)
            return error_input(err, "the templates of %s lack %s under [load]", load->place->dialect, *key);
    }
    load->creates = g_strcmp0(creates, "staged") == 0   ? CREATES_STAGED
                    : g_strcmp0(creates, "before") == 0 ? CREATES_BEFORE
                                                        : CREATES_INSIDE;
    load->traits = traits_of(load->place, load->request);
    return PARTREAD_OK;
}

static partread_status prepare(row_sink *base, const result_shape *shape, char **filter, partread_error *err)
{
    target_tables *self = (target_tables *)base;
    load_attempt *load = start_attempt(self);
    const partread_request *request = load->request;

    self->shape = shape;
    TRY(target_open(load->place, &load->committer, err));
    TRY(survey_home(load, shape, err));
    TRY(read_rules(load, err));
    load->traits.written = shape->has_written_values ? &request->in_style : NULL;
    TRY(survey_sources(load, shape, err));
    TRY(placement_prepare(load, shape, err));
    TRY(key_survey(load, shape, err));
    TRY(staging_start(load, err));
    routes_narrow(load->rules.routes, shape, load->rules.column, filter);
    TRY(checkpoint_start(load, shape, filter, err));
    /* An overlap reads each row's text. */
    if (base->overlap != NULL)
        load->rules.packer = NULL;
    TRY(audit_start(load, shape, err));

    /* A database with one writer is kept locked no longer than the writing takes. */
    const bool keeps_rows = !request->is_dry_run && !load->is_repeated;
    load->rules.is_for_heap =
        load->rules.column != NOT_ROUTED || load->creates == CREATES_INSIDE || !keeps_rows;
    return load->rules.is_for_heap ? spill_new(request, keeps_rows, &load->waiting, err) : PARTREAD_OK;
}

static partread_status begin(row_sink *base, column_list columns, partread_error *err)
{
    const target_tables *self = (target_tables *)base;

    TRY(result_check_columns(self->shape, columns, err));
    return self->load->waiting == NULL ? direct_begin(self->load, err) : PARTREAD_OK;
}

static row_encoder *new_encoder(row_sink *self, chunk_fn deliver, void *context)
{
    return audit_encoder(load_of(self)->audit, gather_new(&load_of(self)->rules, deliver, context));
}

static partread_status write_chunk(row_sink *self, uint32_t slice, const chunk *rows, partread_error *err)
{
    load_attempt *load = load_of(self);

    return load->waiting != NULL ? spill_add(load->waiting, slice, rows, err)
                                 : direct_write(load, slice, rows, err);
}

static partread_status finish_slice(row_sink *self, uint32_t slice, partread_error *err)
{
    audit_end_slice(load_of(self)->audit, slice, true);
    return load_of(self)->waiting != NULL ? PARTREAD_OK : direct_end_slice(load_of(self), slice, true, err);
}

static bool can_retract(row_sink *self, uint32_t slice)
{
    return load_of(self)->waiting != NULL || direct_can_retract(load_of(self), slice);
}

static partread_status retract(row_sink *self, uint32_t slice, partread_error *err)
{
    audit_end_slice(load_of(self)->audit, slice, false);
    if (load_of(self)->waiting == NULL)
        return direct_end_slice(load_of(self), slice, false, err);
    spill_retract(load_of(self)->waiting, slice);
    return PARTREAD_OK;
}

static void interrupt(row_sink *self, bool is_final)
{
    target_db_interrupt(&((target_tables *)self)->place, is_final);
}

static partread_status publish(row_sink *self, const output_slice *slices, size_t count, json_t *outputs,
                               partread_error *err)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    load_attempt *load = load_of(self);

    if (load->is_repeated)
        return PARTREAD_OK;
    if (load->waiting != NULL)
        spill_seal(load->waiting, slices, count);
    TRY(load->waiting != NULL ? spooled_publish(load, list, err) : direct_publish(load, list, err));
    for (guint i = 0; i < list->len; i++) {
        const placement *p = list->pdata[i];
        output_report(outputs, p->name, p->rows,
                      p->is_missing ? "create" : load_mode_name(MAX(load->request->mode, MODE_APPEND)));
        if (load->request->mode == MODE_REPLACE)
            output_report_deleted(outputs, p->deleted);
    }
    if (load->mark != NULL)
        watermark_save(load->mark, self);
    return PARTREAD_OK;
}

static void free_tables(row_sink *base)
{
    target_tables *self = (target_tables *)base;

    end_attempt(self);
    watermark_free(self->mark);
    g_ptr_array_unref(self->place.connections);
    pthread_cond_destroy(&self->place.changed);
    pthread_mutex_destroy(&self->place.lock);
    g_ptr_array_unref(self->setup);
    g_free(self->url);
    g_free(self);
}

partread_status load_open(const partread_request *request, const partread_driver *driver, const char *url,
                          row_sink **out, partread_error *err)
{
    static const sink_type type = {.prepare = prepare,
                                   .begin = begin,
                                   .can_restart = sink_always_restarts,
                                   .keeps_slices_apart = sink_always_keeps_apart,
                                   .new_encoder = new_encoder,
                                   .write = write_chunk,
                                   .finish_slice = finish_slice,
                                   .can_retract = can_retract,
                                   .retract = retract,
                                   .interrupt = interrupt,
                                   .publish = publish,
                                   .free = free_tables};
    watermark *mark = NULL;

    if (!PARTREAD_DRIVER_HAS(driver, loader))
        return error_input(err, "the target's driver only reads; give a PostgreSQL, MySQL or SQLite target, "
                                "by its URL or through ODBC");
    TRY(watermark_open(request, &mark, err));

    target_tables *self = g_new(target_tables, 1);
    *self = (target_tables){.base.type = &type,
                            .request = request,
                            .url = g_strdup(url),
                            .setup = g_ptr_array_new(),
                            .mark = mark};
    g_ptr_array_extend(self->setup, request->target_setup, NULL, NULL);
    g_ptr_array_add(self->setup, NULL);
    self->place = (target_db){.driver = driver,
                              .settings = {.source = self->url,
                                           .setup = (const char *const *)self->setup->pdata,
                                           .timeout = request->timeout,
                                           .option = database_option,
                                           .context = request,
                                           .is_target = true,
                                           .makes_target = !request->is_dry_run},
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .connections = g_ptr_array_new()};
    *out = &self->base;
    return PARTREAD_OK;
}

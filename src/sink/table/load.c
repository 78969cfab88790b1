#include "sink/table/load.h"

#include "base/row/encode_binary.h"
#include "plan/catalog/keys.h"
#include "rows/route/routes.h"
#include "sink/table/attempt/checkpoint.h"
#include "sink/table/attempt/survey.h"
#include "sink/table/audit.h"
#include "sink/table/change/change.h"
#include "sink/table/evolve/evolve.h"
#include "sink/table/make/make.h"
#include "sink/table/phases.h"

typedef struct {
    row_sink base;
    target_spec spec;
    load_set *set;
    watermark *mark;
    key_pass *pass; /* or NULL */
    const result_shape *shape;
    load_attempt *load; /* the present attempt */
} table_sink;

load_attempt *load_of(const row_sink *self)
{
    return ((const table_sink *)self)->load;
}

static void free_load(load_attempt *load)
{
    direct_free(load->direct);
    target_close(load->committer);
    spill_free(load->waiting);
    audit_free(load->audit);
    checkpoint_clear(load);
    g_free(load->routing_name);
    g_clear_pointer(&load->source_keys, g_ptr_array_unref);
    g_clear_pointer(&load->source_key, g_array_unref);
    g_clear_pointer(&load->model, placement_free);
    g_clear_pointer(&load->wanted_types, g_ptr_array_unref);
    g_free(load->rules.types);
    batch_schema_free(load->packed_schema);
    router_free(load->rules.routes);
    g_ptr_array_unref(load->placements);
    g_clear_pointer(&load->known, g_hash_table_unref);
    g_hash_table_unref(load->forms);
    g_ptr_array_unref(load->changed);
    layout_clear(&load->layout);
    home_clear(&load->home);
    g_free(load);
}

static void end_attempt(load_set *set)
{
    g_ptr_array_set_size(set->idle, 0);
    g_ptr_array_set_size(set->fillers, 0);
    g_clear_pointer(&set->committer, target_close);
    staging_finish(set);
    for (guint n = 0; n < set->loads->len; n++)
        free_load(set->loads->pdata[n]);
    g_ptr_array_set_size(set->loads, 0);
    g_ptr_array_set_size(set->renames, 0);
    g_hash_table_remove_all(set->schemas);
    g_hash_table_remove_all(set->answers);
    g_clear_pointer(&set->links, references_free);
    g_clear_pointer(&set->works, work_free);
    set->has_cascaded = set->has_triggered = false;
    g_clear_pointer(&set->evolving, evolve_free);
    g_hash_table_remove_all(set->sources);
    set->is_full = set->has_room = set->is_locked = set->starts_over = false;
    target_clear(&set->db.target);
    set->db.target = (ddl_target){0};
}

static partread_status start_attempt(load_set *set, partread_error *err)
{
    end_attempt(set);
    pthread_mutex_lock(&set->db.lock);
    set->db.is_interrupted = set->db.is_cancelled;
    pthread_mutex_unlock(&set->db.lock);
    return target_open(&set->db, NULL, &set->committer, err);
}

static load_attempt *new_load(table_sink *self)
{
    load_attempt *load = self->load = g_new(load_attempt, 1);

    *load = (load_attempt){
        .spec = &self->spec,
        .owner = &self->base,
        .set = self->set,
        .db = &self->set->db,
        .mark = self->mark,
        .committer = target_share(self->set->committer),
        .forms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)form_free),
        .placements = g_ptr_array_new_with_free_func((GDestroyNotify)placement_free),
        .changed = g_ptr_array_new()};
    g_ptr_array_add(self->set->loads, load);
    return load;
}

static partread_status read_rules(load_attempt *load, partread_error *err)
{
    static const char *const required[] = {"tables", "signatures", "probe", "commit", "clear", NULL};
    const struct {
        bool is_used;
        const char *flag, *entry;
    } features[] = {{load->spec->load.mode == MODE_MIRROR, "--mode mirror", "mirror.gone"},
                    {load->spec->route.keep > 0, "--keep", "keep.drop"},
                    {load->spec->load.evolves, "--evolve", "evolve"}};
    const char *creates = target_db_entry(load->db, "creates", NULL);

    for (const char *const *key = required; *key != NULL; key++) {
        if (target_db_entry(load->db, *key, NULL) == NULL)
            return error_input(err, "the templates of %s lack %s under [load]", load->db->dialect, *key);
    }
    for (size_t n = 0; n < G_N_ELEMENTS(features); n++) {
        if (features[n].is_used && target_db_entry(load->db, features[n].entry, NULL) == NULL)
            return error_input(err, "the templates of %s lack %s under [load], which %s needs",
                               load->db->dialect, features[n].entry, features[n].flag);
    }
    load->creates = g_strcmp0(creates, "staged") == 0   ? CREATES_STAGED
                    : g_strcmp0(creates, "before") == 0 ? CREATES_BEFORE
                                                        : CREATES_INSIDE;
    load->traits = traits_of(load->db, load->spec);
    return PARTREAD_OK;
}

/* A row that has moved into an expired period must leave its old one, so its key is read. */
static partread_status follow_expired(load_attempt *load, partread_error *err)
{
    if (load->spec->route.keep == 0 || !load_merges(load) || load->spec->load.mode == MODE_MIRROR ||
        load->spec->route.from != NULL)
        return PARTREAD_OK;
    TRY(key_find_model(load, err));
    if (load->model == NULL || key_has(load->model->key, load->rules.column))
        return PARTREAD_OK;
    load->model->from = router_add_expired(load->rules.routes, load->model);
    load->rules.packer = NULL;
    return PARTREAD_OK;
}

/* A mirror can leave rows unread only if a pass over the keys finds those that were deleted. */
static partread_status start_watermark(table_sink *self, const result_shape *shape, char **filter,
                                       partread_error *err)
{
    load_attempt *load = self->load;
    const bool is_mirrored = self->spec.load.mode == MODE_MIRROR && self->mark != NULL;

    if (is_mirrored && self->pass != NULL && !g_hash_table_contains(self->set->unsure, self))
        TRY(key_find_model(load, err));
    const bool fills = state_may_repeat(&self->spec) && alter_is_due(load, true);
    TRY(checkpoint_start(load, shape, fills || (is_mirrored && load->model == NULL), filter, err));
    return pass_start(self->pass, is_mirrored && !watermark_reads_all(self->mark) ? load : NULL, shape, err);
}

static partread_status inspect(row_sink *base, const result_shape *shape, char **filter, partread_error *err)
{
    table_sink *self = (table_sink *)base;

    if (self == self->set->sinks->pdata[0])
        TRY(start_attempt(self->set, err));
    load_attempt *load = new_load(self);
    self->shape = shape;
    TRY(survey_home(load, shape, err));
    TRY(read_rules(load, err));
    load->traits.written = shape->has_written_values ? &self->spec.types.style : NULL;
    TRY(survey_sources(load, shape, err));
    TRY(placement_prepare(load, shape, err));
    TRY(key_survey(load, shape, err));
    TRY(staging_start(load, err));
    TRY(follow_expired(load, err));
    routes_narrow(load->rules.routes, shape, load->rules.column, filter);
    TRY(start_watermark(self, shape, filter, err));
    /* An overlap reads each row's text, and so does a sieve. */
    if (base->overlap != NULL || self->spec.resources.rejects != NULL)
        load->rules.packer = NULL;
    return audit_start(load, shape, err);
}

static partread_status begin(row_sink *base, column_list columns, partread_error *err)
{
    const table_sink *self = (table_sink *)base;
    load_attempt *load = self->load;
    const bool is_mirrored = self->spec.load.mode == MODE_MIRROR;
    const bool keeps_rows = (!self->spec.load.is_dry_run || is_mirrored) && !load->is_repeated;

    TRY(result_check_columns(self->shape, columns, err));
    /* Only now is it known which tables are other loads'. */
    TRY(survey_tables(load, err));
    TRY(survey_check_beside(load, err));
    if (load->rules.packer != NULL && form_packs_batches(self->shape))
        TRY(batch_schema_new(&(type_spec){0}, columns.at, columns.count, &load->packed_schema, err));
    load->is_evolving = alter_is_due(load, false);
    load->is_staged = commit_can_rename(load, load->placements);
    /* A database with one writer is kept locked no longer than the writing takes. */
    load->rules.is_for_spill = load->rules.column != NOT_ROUTED || load->creates == CREATES_INSIDE ||
                               self->spec.load.is_dry_run || load->is_repeated || load->is_evolving ||
                               ((self->spec.is_one_of_several || is_mirrored) && !load->is_staged);
    return load->rules.is_for_spill ? spill_new(&self->spec.resources, keeps_rows, &load->waiting, err)
                                    : direct_begin(load, err);
}

static row_encoder *new_encoder(row_sink *self, chunk_fn deliver, void *context)
{
    const load_attempt *load = load_of(self);
    row_encoder *rows = gather_new(&load->rules, deliver, context);

    return load->packed_schema != NULL ? encode_binary_new(load->packed_schema, rows)
                                       : audit_encoder(load->audit, rows);
}

static partread_status write_chunk(row_sink *self, uint32_t slice, const chunk *rows, partread_error *err)
{
    load_attempt *load = load_of(self);

    return load->waiting != NULL ? spill_add(load->waiting, slice, rows, err)
                                 : direct_write(load, slice, rows, err);
}

static partread_status end_slice(row_sink *self, uint32_t slice, bool keeps, partread_error *err)
{
    load_attempt *load = load_of(self);

    audit_end_slice(load->audit, slice, keeps);
    if (load->waiting == NULL)
        return direct_end_slice(load, slice, keeps, err);
    if (!keeps)
        spill_retract(load->waiting, slice);
    return PARTREAD_OK;
}

static bool can_retract(row_sink *self, uint32_t slice)
{
    return load_of(self)->waiting != NULL || direct_can_retract(load_of(self), slice);
}

static void interrupt(row_sink *self, bool is_final)
{
    target_db_interrupt(&((table_sink *)self)->set->db, is_final);
}

partread_status load_list(load_attempt *load, partread_error *err)
{
    TRY(spooled_list(load, err));
    return checkpoint_finish(load, load->changed, err);
}

static partread_status prepare(row_sink *self, const output_slice *slices, size_t count, partread_error *err)
{
    load_attempt *load = load_of(self);

    if (load->is_repeated)
        return PARTREAD_OK;
    if (load->waiting != NULL) {
        spill_seal(load->waiting, slices, count);
        return load->all_keys == NULL ? load_list(load, err) : PARTREAD_OK;
    }
    g_ptr_array_add(load->changed, load->placements->pdata[0]);
    TRY(replace_check_empty(load, err));
    TRY(checkpoint_finish(load, load->changed, err));
    return load->is_staged ? PARTREAD_OK : write_close(load, load->changed->pdata[0], err);
}

partread_status load_set_add(load_set *set, const target_spec *spec, row_sink **out, partread_error *err)
{
    static const sink_type type = {.inspect = inspect,
                                   .begin = begin,
                                   .new_encoder = new_encoder,
                                   .write = write_chunk,
                                   .end_slice = end_slice,
                                   .can_retract = can_retract,
                                   .interrupt = interrupt,
                                   .prepare = prepare};
    table_sink *self = g_new(table_sink, 1);

    *self = (table_sink){.base = {.type = &type, .keeps_slices_apart = true}, .spec = *spec, .set = set};
    g_ptr_array_add(set->sinks, self);
    *out = &self->base;
    if (spec->watermark.state != NULL &&
        !g_hash_table_add(set->states, g_canonicalize_filename(spec->watermark.state, NULL)))
        return error_input(err, "two tables have the state file %s; give each its own",
                           spec->watermark.state);
    return watermark_open(&self->spec, &self->mark, err);
}

row_sink *load_add_pass(row_sink *load, query_spec *query, bool is_narrowed)
{
    row_sink *keys = NULL;

    ((table_sink *)load)->pass = pass_new(query, is_narrowed, &keys);
    return keys;
}

bool load_set_starts_over(load_set *set)
{
    const bool starts_over = set->starts_over;

    set->starts_over = false;
    return starts_over;
}

static void free_sink(void *sink)
{
    pass_free(((table_sink *)sink)->pass);
    watermark_free(((table_sink *)sink)->mark);
    g_free(sink);
}

load_set *load_set_new(const partread_driver *driver, const partread_settings *settings)
{
    load_set *set = g_new(load_set, 1);

    *set = (load_set){.db = {.driver = driver,
                             .settings = *settings,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER,
                             .connections = g_ptr_array_new()},
                      .sinks = g_ptr_array_new_with_free_func(free_sink),
                      .loads = g_ptr_array_new(),
                      .states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .unsure = g_hash_table_new(NULL, NULL),
                      .schemas =
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)schema_free),
                      .answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                      .naming = PTHREAD_MUTEX_INITIALIZER,
                      .sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .fillers = g_ptr_array_new_with_free_func((GDestroyNotify)target_close),
                      .idle = g_ptr_array_new(),
                      .renames = g_ptr_array_new_with_free_func(g_free)};
    return set;
}

target_db *load_set_target(load_set *set)
{
    return &set->db;
}

void load_set_free(load_set *set)
{
    end_attempt(set);
    GPtrArray *const lists[] = {set->sinks, set->loads,   set->fillers,
                                set->idle,  set->renames, set->db.connections};
    for (size_t n = 0; n < G_N_ELEMENTS(lists); n++)
        g_ptr_array_unref(lists[n]);
    GHashTable *const tables[] = {set->states, set->unsure, set->schemas, set->answers, set->sources};
    for (size_t n = 0; n < G_N_ELEMENTS(tables); n++)
        g_hash_table_unref(tables[n]);
    pthread_mutex_destroy(&set->naming);
    pthread_cond_destroy(&set->db.changed);
    pthread_mutex_destroy(&set->db.lock);
    g_free(set);
}

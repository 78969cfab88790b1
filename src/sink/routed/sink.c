#include "sink/routed/sink.h"

#include "base/row/row_text.h"
#include "base/store/disk.h"
#include "rows/route/routes.h"
#include "sink/routed/folder.h"
#include "sink/watermark/overtake.h"

static partread_status admit(void *context, nested_route *made, partread_error *err)
{
    const routed_folder *routed = context;
    subfolder *added = made->base.destination = g_new0(subfolder, 1);
    const partread_status status = naming_subfolder(routed, made, added, err);

    added->id = made->base.id;
    g_ptr_array_insert(routed->subfolders, (gint)made->base.id, added);
    g_ptr_array_add(routed->owned, added);
    g_ptr_array_add(routed->owned, added->name);
    return status;
}

static partread_status put_row(void *context, G_GNUC_UNUSED const route *to, const partread_field *fields,
                               size_t count, GString *text, G_GNUC_UNUSED partread_error *err)
{
    row_text_append(text, fields, count, ((const routed_folder *)context)->omits);
    return PARTREAD_OK;
}

static void end_attempt(routed_folder *routed)
{
    if (routed->type->clear != NULL)
        routed->type->clear(routed);
    routed->is_sealed = routed->is_evolving = routed->has_listed = false;
    routed->level_place = SIZE_MAX;
    g_clear_pointer(&routed->last_level, g_free);
    g_clear_pointer(&routed->lock, store_unlock);
    g_ptr_array_set_size(routed->changed, 0);
    g_ptr_array_set_size(routed->subfolders, 0);
    g_array_set_size(routed->written, 0);
    g_clear_pointer(&routed->waiting, spill_free);
    g_clear_pointer(&routed->rules.nest, nest_free);
    g_clear_pointer(&routed->others, json_decref);
    g_clear_pointer(&routed->omits, g_free);
    g_hash_table_remove_all(routed->made);
    g_ptr_array_set_size(routed->owned, 0);
}

static partread_status narrow_to_new_rows(routed_folder *routed, const json_t *manifest, char **filter,
                                          partread_error *err)
{
    routed->had_lost_rows = json_object_get(earlier_checkpoint(routed), LOST_ROWS) != NULL;
    const target_record record = {.name = routed->place.path,
                                  .checkpoint = earlier_checkpoint(routed),
                                  .has_lost_rows = routed->had_lost_rows,
                                  .is_empty = json_array_size(json_object_get(manifest, "files")) == 0,
                                  .reads_all = routed->is_evolving};
    size_t place = 0;

    /* The rows are written anew, once it is known that the source still has them all. */
    if (routed->is_evolving) {
        TRY(result_find_column(routed->shape, "--watermark", routed->spec->watermark.column, &place, err));
        routed->level_place = routed->omits[place] ? SIZE_MAX : place;
        for (size_t n = 0; n < place && !routed->omits[place]; n++)
            routed->level_place -= routed->omits[n];
        routed->last_level = g_strdup(member_text(record.checkpoint, "value"));
    }
    routed->seen_runs = state_runs(record.checkpoint);
    return watermark_narrow(routed->mark, &record, routed->shape, &routed->base, filter, err);
}

static partread_status note_watermarks(routed_folder *routed, const json_t *manifest, partread_error *err)
{
    const nest_level *dated = routed->rules.nest->dated;
    const char *id = NULL;
    json_t *state = NULL;

    routed->others = json_deep_copy(json_object_get(manifest, "watermarks"));
    json_object_foreach(routed->others, id, state)
    {
        TRY(overtake_note(state, routed->shape, dated->routes, dated->column, err));
    }
    return PARTREAD_OK;
}

/* Beginning the files now finds a wrong option before the read. */
static partread_status stage(routed_folder *routed, partread_error *err)
{
    output *files = &routed->files.base;

    TRY(staged_folder_stage(
        &routed->place, manifest_new(&(output_spec){.recorded = files->spec.recorded}, &files->format), err));
    TRY(routed->type->look(routed, err));
    g_clear_pointer(&routed->lock, store_unlock);
    files->sink.say = routed->base.say;
    files->sink.context = routed->base.context;
    return files->type.begin(&files->sink, routed->columns, err);
}

static partread_status choose_routes(routed_folder *routed, const result_shape *shape, partread_error *err)
{
    const target_spec *spec = routed->spec;

    routed->rules = (gather_rules){.column = NOT_ROUTED,
                                   .put = put_row,
                                   .context = routed,
                                   .is_for_spill = true,
                                   .jobs = spec->resources.jobs};
    TRY(nest_new(&spec->route, shape, admit, routed, &routed->rules.nest, err));
    TRY(naming_start(routed, err));
    const route_nest *nest = routed->rules.nest;
    routed->omits = g_new0(bool, shape->columns.count);
    for (const nest_level *level = nest->levels; level < nest->levels + nest->count; level++)
        routed->omits[level->column] = spec->route.drops_by || level->spec.per == PERIOD_NONE;
    routed->columns = columns_copy(shape->columns, routed->omits, routed->owned);
    if (routed->columns.count == 0 && nest->count > 0)
        return error_input(
            err, "the files would have no columns, since %s goes into the folders' names; select some more",
            nest->count > 1 ? "each one" : shape->columns.at[0].name);
    return PARTREAD_OK;
}

static partread_status inspect(row_sink *base, const result_shape *shape, char **filter, partread_error *err)
{
    routed_folder *routed = (routed_folder *)base;

    end_attempt(routed);
    routed->shape = shape;
    TRY(choose_routes(routed, shape, err));
    TRY(stage(routed, err));
    const json_t *manifest = routed->place.earlier_manifest;
    if (routed->mark != NULL)
        TRY(narrow_to_new_rows(routed, manifest, filter, err));
    const nest_level *dated = routed->rules.nest->dated;
    const bool has_levels = routed->rules.nest->count > 0;
    if (has_levels)
        routes_narrow(dated->routes, shape, dated->column, filter);
    if (routed->spec->load.mode == MODE_REPLACE)
        TRY(note_watermarks(routed, manifest, err));
    if (!has_levels && !routed->is_evolving && !routed->spec->load.is_dry_run)
        return admit(routed, &(nested_route){0}, err);
    return spill_new(&routed->spec->resources, !routed->spec->load.is_dry_run, &routed->waiting, err);
}

static partread_status begin(row_sink *self, column_list columns, partread_error *err)
{
    return result_check_columns(((routed_folder *)self)->shape, columns, err);
}

/* NULL if rows wait in the spill file. */
static row_sink *direct_files(row_sink *self)
{
    routed_folder *routed = (routed_folder *)self;

    return routed->waiting == NULL ? &routed->files.base.sink : NULL;
}

static row_encoder *new_encoder(row_sink *self, chunk_fn deliver, void *context)
{
    row_sink *files = direct_files(self);

    return files != NULL ? files->type->new_encoder(files, deliver, context)
                         : gather_new(&((routed_folder *)self)->rules, deliver, context);
}

static partread_status write_chunk(row_sink *self, uint32_t slice, const chunk *rows, partread_error *err)
{
    row_sink *files = direct_files(self);

    return files != NULL ? files->type->write(files, slice, rows, err)
                         : spill_add(((routed_folder *)self)->waiting, slice, rows, err);
}

/* A slice without rows gets no file. */
static partread_status end_slice(row_sink *self, uint32_t slice, bool keeps, partread_error *err)
{
    row_sink *files = direct_files(self);

    if (files != NULL)
        return files->type->end_slice(files, slice,
                                      keeps && output_slice_of((output *)files, slice)->rows > 0, err);
    if (!keeps)
        spill_retract(((routed_folder *)self)->waiting, slice);
    return PARTREAD_OK;
}

static bool can_retract(row_sink *self, uint32_t slice)
{
    row_sink *files = direct_files(self);

    return files == NULL || sink_can_retract(files, slice);
}

static void interrupt(row_sink *self, bool is_final)
{
    row_sink *files = &((routed_folder *)self)->files.base.sink;

    files->type->interrupt(files, is_final);
}

static char *remote_path(const void *owner, uint32_t slice)
{
    const routed_folder *routed = owner;

    return routed->type->path_of(
        routed, &(new_file){routed->subfolders->pdata[routed->waiting != NULL ? slice : 0], slice});
}

static partread_status list_slices(routed_folder *routed, const output_slice *slices, size_t count,
                                   partread_error *err)
{
    subfolder *only = routed->subfolders->pdata[0];

    for (const output_slice *each = slices; each < slices + count; each++) {
        const uint64_t rows = output_slice_of(&routed->files.base, each->id)->rows;
        only->rows += rows;
        TRY(end_slice(&routed->base, each->id, true, err));
        if (rows > 0)
            g_array_append_vals(routed->written, &(new_file){only, each->id}, 1);
    }
    return PARTREAD_OK;
}

static partread_status list_routes(routed_folder *routed, const output_slice *slices, size_t count,
                                   partread_error *err)
{
    g_autoptr(GPtrArray) routes = nest_list(routed->rules.nest);

    spill_seal(routed->waiting, slices, count);
    for (guint i = 0; i < routes->len; i++) {
        subfolder *each = ((const route *)routes->pdata[i])->destination;
        TRY(spill_count(routed->waiting, each->id, &each->rows, err));
        if (each->rows > 0)
            g_array_append_vals(routed->written, &(new_file){each, each->id}, 1);
    }
    return PARTREAD_OK;
}

/* Most databases have some empty tables. */
static bool is_still_empty(const routed_folder *routed)
{
    return routed->spec->is_one_of_several &&
           json_array_size(json_object_get(routed->place.earlier_manifest, "files")) == 0;
}

static partread_status prepare(row_sink *self, const output_slice *slices, size_t count, partread_error *err)
{
    routed_folder *routed = (routed_folder *)self;
    const target_spec *spec = routed->spec;
    const GArray *list = routed->written;

    TRY((routed->waiting != NULL ? list_routes : list_slices)(routed, slices, count, err));
    if (list->len == 0 && !spec->load.allows_empty && !is_still_empty(routed) &&
        (spec->load.mode == MODE_REPLACE || spec->load.mode == MODE_OVERWRITE))
        return error_input(
            err,
            "the result has no rows to replace the folder's with; check the query, or add --allow-empty");
    if (routed->mark != NULL)
        TRY(watermark_finish(routed->mark, list->len > 0, &routed->checkpoint, err));
    if (!spec->load.is_dry_run && routed->waiting != NULL)
        TRY(files_write(routed, err));
    return merge_prepare(routed, err);
}

static partread_status commit(row_sink *self, json_t *outputs, partread_error *err)
{
    routed_folder *routed = (routed_folder *)self;

    for (bool is_late = true; is_late && routed->is_sealed;) {
        is_late = false;
        TRY(routed->type->publish(routed, &is_late, err));
        if (is_late)
            TRY(merge_prepare(routed, err));
    }
    g_clear_pointer(&routed->lock, store_unlock);
    merge_report(routed, outputs);
    if (routed->mark != NULL)
        watermark_save(routed->mark, self);
    return PARTREAD_OK;
}

static void free_folder(row_sink *self)
{
    routed_folder *routed = (routed_folder *)self;

    end_attempt(routed);
    g_ptr_array_unref(routed->owned);
    g_ptr_array_unref(routed->subfolders);
    g_ptr_array_unref(routed->changed);
    g_array_unref(routed->written);
    g_hash_table_unref(routed->made);
    watermark_free(routed->mark);
    output_clear(&routed->files.base);
    staged_folder_clear(&routed->place);
    g_free(routed);
}

static partread_status open_place(routed_folder *routed, const output_spec *files, partread_error *err)
{
    const target_spec *spec = routed->spec;

    TRY(parts_init(&routed->files, &routed->place, &(sink_type){0}, files, err));
    routed->files.path_of = remote_path;
    routed->files.owner = routed;
    TRY(staged_folder_locate(&routed->place, &files->file, err));
    if (spec->watermark.state != NULL) {
        g_autofree char *state = g_canonicalize_filename(spec->watermark.state, NULL);
        g_autofree char *folder = g_canonicalize_filename(files->file.path, NULL);
        if (g_str_has_prefix(state, folder) && state[strlen(folder)] == '/')
            return error_input(
                err, "--state is inside the output folder, which holds nothing else; put it beside it");
    }
    return watermark_open(spec, &routed->mark, err);
}

partread_status folder_open_as(const folder_type *type, const target_spec *spec, const output_spec *files,
                               row_sink **out, partread_error *err)
{
    static const sink_type sink = {.inspect = inspect,
                                   .begin = begin,
                                   .new_encoder = new_encoder,
                                   .write = write_chunk,
                                   .end_slice = end_slice,
                                   .interrupt = interrupt,
                                   .can_retract = can_retract,
                                   .prepare = prepare,
                                   .commit = commit,
                                   .free = free_folder};

    routed_folder *routed = g_malloc0(type->size);

    *routed = (routed_folder){.base = {.type = &sink, .keeps_slices_apart = true},
                              .type = type,
                              .subfolders = g_ptr_array_new(),
                              .changed = g_ptr_array_new(),
                              .written = g_array_new(FALSE, FALSE, sizeof(new_file)),
                              .spec = &routed->own_spec,
                              .own_spec = *spec,
                              .made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              .owned = g_ptr_array_new_with_free_func(g_free)};
    if (open_place(routed, files, err) != PARTREAD_OK) {
        free_folder(&routed->base);
        return err->status;
    }
    *out = &routed->base;
    return PARTREAD_OK;
}

partread_status routed_folder_open(const target_spec *spec, const output_spec *files, row_sink **out,
                                   partread_error *err)
{
    return disk_names_folder(files->file.path)
               ? folder_open_as(&swapped_folder, spec, files, out, err)
               : error_input(err,
                             "--by writes a folder for each period or value; add -o DIR/, with the slash");
}

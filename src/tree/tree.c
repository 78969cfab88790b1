#include "tree/tree.h"

#include "base/row_text.h"
#include "format/disk.h"
#include "increment/overtake.h"
#include "route/routes.h"
#include "tree/growing.h"

static partread_status admit(void *context, route *made, partread_error *err)
{
    const growing *tree = context;
    branch *added = made->place = g_new0(branch, 1);
    const partread_status status = naming_subfolder(tree, made->text, &added->name, err);

    added->from = made;
    g_ptr_array_add(tree->owned, added);
    g_ptr_array_add(tree->owned, added->name);
    return status;
}

static partread_status put_row(void *context, G_GNUC_UNUSED const route *to, const partread_field *fields,
                               size_t count, GString *text, G_GNUC_UNUSED partread_error *err)
{
    row_text_append(text, fields, count, ((const growing *)context)->omitted);
    return PARTREAD_OK;
}

static void end_attempt(growing *tree)
{
    g_clear_pointer(&tree->waiting, heap_free);
    g_clear_pointer(&tree->rules.routes, router_free);
    g_clear_pointer(&tree->layout, json_decref);
    g_clear_pointer(&tree->others, json_decref);
    g_clear_pointer(&tree->prefix, g_free);
    g_ptr_array_set_size(tree->owned, 0);
}

static partread_status narrow_to_new_rows(growing *tree, const json_t *manifest, char **filter,
                                          partread_error *err)
{
    const target_record record = {.name = tree->place.path,
                                  .ticket = earlier_ticket(tree, manifest),
                                  .is_empty = json_array_size(json_object_get(manifest, "files")) == 0};

    tree->seen_runs = state_runs(record.ticket);
    return watermark_narrow(tree->mark, &record, tree->shape, &tree->base, filter, err);
}

static partread_status note_watermarks(growing *tree, const json_t *manifest, partread_error *err)
{
    const char *id = NULL;
    json_t *state = NULL;

    tree->others = json_deep_copy(json_object_get(manifest, "watermarks"));
    json_object_foreach(tree->others, id, state)
    {
        TRY(overtake_note(state, tree->shape, tree->rules.routes, tree->rules.column, err));
    }
    return PARTREAD_OK;
}

static partread_status look_at_earlier(const growing *tree, json_t **manifest, partread_error *err)
{
    g_auto(folder_lock) lock = {0};

    TRY(earlier_lock(tree, &lock, err));
    return earlier_load(tree, manifest, err);
}

static partread_status choose_routes(growing *tree, const result_shape *shape, partread_error *err)
{
    const partread_request *request = tree->request;
    gather_rules *rules = &tree->rules;

    *rules =
        (gather_rules){.put = put_row, .context = tree, .is_for_heap = true, .jobs = request_jobs(request)};
    TRY(router_column(request, shape, &rules->column, err));
    const partread_column *column = &shape->columns.at[rules->column];
    tree->prefix = naming_prefix(request, column->name);
    tree->omitted = request->drops_by || request->per == PERIOD_NONE ? rules->column : NOT_ROUTED;
    tree->columns = columns_copy(shape->columns, tree->omitted, tree->owned);
    if (tree->columns.count == 0)
        return error_input(
            err, "the files would have no columns, since %s goes into the folders' names; select some more",
            column->name);
    tree->layout = earlier_layout(tree, column->name);
    TRY(earlier_add_types(tree, err));

    const router_options options = {
        .admit = admit, .context = tree, .reads_instants = column->value_type.id == PARTREAD_TYPE_INSTANT};
    return router_new(request, column, options, &rules->routes, err);
}

static partread_status prepare(destination *base, const result_shape *shape, char **filter,
                               partread_error *err)
{
    growing *tree = (growing *)base;
    g_autoptr(json_t) manifest = NULL;

    end_attempt(tree);
    tree->shape = shape;
    TRY(choose_routes(tree, shape, err));
    TRY(look_at_earlier(tree, &manifest, err));
    TRY(berth_stage(&tree->place, err));
    TRY(files_try(tree, err));
    if (tree->mark != NULL)
        TRY(narrow_to_new_rows(tree, manifest, filter, err));
    routes_narrow(tree->rules.routes, shape, tree->rules.column, filter);
    if (tree->request->mode == MODE_REPLACE)
        TRY(note_watermarks(tree, manifest, err));
    return heap_new(tree->request, !tree->request->is_dry_run, &tree->waiting, err);
}

static partread_status begin(destination *self, column_list columns, partread_error *err)
{
    return result_check_columns(((growing *)self)->shape, columns, err);
}

static intake *new_intake(destination *self, chunk_fn deliver, void *context)
{
    return gather_new(&((growing *)self)->rules, deliver, context);
}

static partread_status write_chunk(destination *self, uint32_t slice, const chunk *rows, partread_error *err)
{
    return heap_add(((growing *)self)->waiting, slice, rows, err);
}

static partread_status finish_slice(G_GNUC_UNUSED destination *self, G_GNUC_UNUSED uint32_t slice,
                                    G_GNUC_UNUSED partread_error *err)
{
    return PARTREAD_OK;
}

static bool can_retract(G_GNUC_UNUSED destination *self, G_GNUC_UNUSED uint32_t slice)
{
    return true;
}

static partread_status retract(destination *self, uint32_t slice, G_GNUC_UNUSED partread_error *err)
{
    heap_retract(((growing *)self)->waiting, slice);
    return PARTREAD_OK;
}

static void interrupt(destination *self, bool is_final)
{
    if (is_final)
        atomic_store(&((growing *)self)->is_cancelled, true);
}

static partread_status publish(destination *self, const output_slice *slices, size_t count, json_t *outputs,
                               partread_error *err)
{
    growing *tree = (growing *)self;
    const partread_request *request = tree->request;
    g_autoptr(GPtrArray) routes = router_list(tree->rules.routes);
    g_autoptr(GPtrArray) list = g_ptr_array_new();

    heap_seal(tree->waiting, slices, count);
    for (guint i = 0; i < routes->len; i++) {
        branch *each = ((const route *)routes->pdata[i])->place;
        TRY(heap_count(tree->waiting, each->from->id, &each->rows, err));
        if (each->rows > 0)
            g_ptr_array_add(list, each);
    }
    if (list->len == 0 && !request->allows_empty &&
        (request->mode == MODE_REPLACE || request->mode == MODE_OVERWRITE))
        return error_input(
            err,
            "the result has no rows to replace the folder's with; check the query, or add --allow-empty");
    if (tree->mark != NULL)
        TRY(watermark_finish(tree->mark, list->len > 0, &tree->ticket, err));
    if (!request->is_dry_run)
        TRY(files_write(tree, list, err));
    TRY(publish_tree(tree, list, outputs, err));
    if (tree->mark != NULL)
        watermark_save(tree->mark, self);
    return PARTREAD_OK;
}

static void free_tree(destination *self)
{
    growing *tree = (growing *)self;

    end_attempt(tree);
    g_ptr_array_unref(tree->owned);
    watermark_free(tree->mark);
    berth_clear(&tree->place);
    g_free(tree);
}

static partread_status open_parts(growing *tree, partread_error *err)
{
    const partread_request *request = tree->request;

    TRY(berth_locate(request, &tree->place, err));
    TRY(format_choose(request, NULL, &tree->format, err));
    if (request->state != NULL) {
        g_autofree char *state = g_canonicalize_filename(request->state, NULL);
        g_autofree char *folder = g_canonicalize_filename(request->output, NULL);
        if (g_str_has_prefix(state, folder) && state[strlen(folder)] == '/')
            return error_input(
                err, "--state is inside the output folder, which holds nothing else; put it beside it");
    }
    return watermark_open(request, &tree->mark, err);
}

partread_status tree_open(const partread_request *request, destination **out, partread_error *err)
{
    static const destination_type type = {.prepare = prepare,
                                          .begin = begin,
                                          .can_restart = destination_always_restarts,
                                          .keeps_slices_apart = destination_always_keeps_apart,
                                          .new_intake = new_intake,
                                          .write = write_chunk,
                                          .finish_slice = finish_slice,
                                          .can_retract = can_retract,
                                          .retract = retract,
                                          .interrupt = interrupt,
                                          .publish = publish,
                                          .free = free_tree};

    if (!disk_names_folder(request->output))
        return error_input(err, "--by writes a folder for each period or value; add -o DIR/, with the slash");
    growing *tree = g_new(growing, 1);
    *tree =
        (growing){.base.type = &type, .request = request, .owned = g_ptr_array_new_with_free_func(g_free)};
    if (open_parts(tree, err) != PARTREAD_OK) {
        free_tree(&tree->base);
        return err->status;
    }
    *out = &tree->base;
    return PARTREAD_OK;
}

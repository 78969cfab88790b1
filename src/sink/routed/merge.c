/* merge.c - join the new files with the earlier ones that stay. */
#include "sink/routed/folder.h"

#include <inttypes.h>

static bool is_expired(const routed_folder *routed, const char *name)
{
    int32_t period = 0;

    return naming_read_period(routed, name, &period) &&
           period < router_first_kept(routed->rules.nest->dated->routes);
}

/* Whether a subfolder goes although it gets no row. */
static bool is_emptied(const routed_folder *routed, const char *name)
{
    int32_t first = 0, last = 0, period = 0;

    if (routed->spec->load.mode == MODE_OVERWRITE || is_expired(routed, name))
        return true;
    if (routed->rules.nest->count == 0)
        return routed->spec->load.mode == MODE_REPLACE;
    return routed->spec->load.mode == MODE_REPLACE &&
           router_limits(routed->rules.nest->dated->routes, &first, &last) &&
           naming_read_period(routed, name, &period) && period >= first && period <= last;
}

/* Whether the new file of a subfolder takes the place of its earlier ones. */
static bool replaces(const routed_folder *routed)
{
    return routed->spec->load.mode != MODE_APPEND || (routed->is_evolving && routed->mark != NULL);
}

/* by_name has the subfolders that change. */
static partread_status take_earlier_file(routed_folder *routed, GHashTable *by_name, json_t *file,
                                         partread_error *err)
{
    g_autofree char *folder = routed->type->subfolder_of(routed, file);
    subfolder *each = g_hash_table_lookup(by_name, folder);

    if (each == NULL && is_emptied(routed, folder)) {
        each = g_new0(subfolder, 1);
        each->name = g_strdup(folder);
        each->is_expired = is_expired(routed, folder);
        g_ptr_array_add(routed->owned, each);
        g_ptr_array_add(routed->owned, each->name);
        g_ptr_array_add(routed->changed, each);
        g_hash_table_insert(by_name, each->name, each);
    }
    if (each != NULL)
        each->exists = true;
    const bool stays = each == NULL || !(each->is_expired || replaces(routed));
    if (!stays)
        each->deleted += (uint64_t)json_integer_value(json_object_get(file, "rows"));
    else if (routed->is_evolving)
        return earlier_refuse_evolving(routed, folder, err);
    return routed->type->take_earlier(routed, file, each, stays, err);
}

static partread_status seal(routed_folder *routed, partread_error *err)
{
    for (guint i = 0; i < routed->written->len && !routed->has_listed; i++) {
        const new_file *file = &g_array_index(routed->written, new_file, i);
        g_autofree char *path = routed->type->path_of(routed, file);
        TRY(staged_folder_error(&routed->place,
                                parts_add(&routed->files, file->slice, path, routed->place.manifest), err));
    }
    routed->has_listed = routed->is_sealed = true;
    return routed->type->seal(routed, err);
}

/* Forgets what an earlier merge has found. */
static void start_merge(routed_folder *routed)
{
    routed->is_sealed = false;
    json_object_del(routed->place.manifest, "watermarks");
    json_object_del(routed->place.manifest, "plans");
    g_ptr_array_set_size(routed->changed, 0);
    for (guint i = 0; i < routed->written->len; i++) {
        subfolder *each = g_array_index(routed->written, new_file, i).in;
        each->deleted = 0;
        each->exists = false;
        if (i == 0 || each != g_array_index(routed->written, new_file, i - 1).in)
            g_ptr_array_add(routed->changed, each);
    }
}

static void carry_checkpoints(const routed_folder *routed, const json_t *earlier)
{
    const json_t *before =
        routed->spec->load.mode != MODE_OVERWRITE ? json_object_get(earlier, "watermarks") : NULL;
    g_autoptr(json_t) checkpoints = json_is_object(before) ? json_deep_copy(before) : json_object();

    const char *id = NULL;
    json_t *state = NULL;

    json_object_foreach(checkpoints, id, state)
    {
        json_t *mark = json_object_get(json_object_get(routed->others, id), "is_overtaken");
        if (mark != NULL)
            json_object_set(state, "is_overtaken", mark);
    }
    if (routed->checkpoint != NULL)
        json_object_set(checkpoints, watermark_id(routed->mark), routed->checkpoint);
    if (json_object_size(checkpoints) > 0)
        json_object_set(routed->place.manifest, "watermarks", checkpoints);
}

/* Adds this node's slice to those of its plan that the folder has. False if it is among them already. */
static bool note_node(const target_spec *spec, const json_t *earlier, json_t *manifest)
{
    const json_t *before = spec->load.mode != MODE_OVERWRITE ? json_object_get(earlier, "plans") : NULL;
    g_autoptr(json_t) plans = json_is_object(before) ? json_deep_copy(before) : json_object();
    g_autofree char *digest = g_strdup_printf("%016" PRIx64, spec->node.plan_digest);

    if (spec->node.plan_digest != 0) {
        if (json_object_get(plans, digest) == NULL)
            json_object_set_new(plans, digest,
                                json_pack("{sI s[]}", "slices", (json_int_t)spec->node.count, "done"));
        json_t *done = json_object_get(json_object_get(plans, digest), "done");
        for (size_t n = 0; n < json_array_size(done); n++) {
            if (json_integer_value(json_array_get(done, n)) == spec->node.slice)
                return false;
        }
        json_array_append_new(done, json_integer(spec->node.slice));
    }
    if (json_object_size(plans) > 0)
        json_object_set(manifest, "plans", plans);
    return true;
}

/* Otherwise rows that were never loaded could make up for those that are lost. */
static bool counts_own_rows(const routed_folder *routed)
{
    const json_t *own = earlier_checkpoint(routed);
    g_autofree char *filter = start_filter(routed->spec);

    return json_object_size(json_object_get(routed->place.earlier_manifest, "watermarks")) <= (own != NULL) &&
           member_text(own, "given") == NULL &&
           (member_text(own, "filter") == NULL || strcmp(member_text(own, "filter"), filter) == 0);
}

partread_status merge_prepare(routed_folder *routed, partread_error *err)
{
    const target_spec *spec = routed->spec;
    GPtrArray *list = routed->changed;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    start_merge(routed);
    TRY(routed->type->look(routed, err));
    const json_t *earlier = routed->place.earlier_manifest, *files = json_object_get(earlier, "files");
    if (routed->mark != NULL && state_runs(earlier_checkpoint(routed)) != routed->seen_runs)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "another run with this --state has changed %s meanwhile", routed->place.path);
    if (routed->mark != NULL && !routed->had_lost_rows &&
        json_object_get(earlier_checkpoint(routed), LOST_ROWS) != NULL)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "%s was restored or emptied meanwhile",
                            routed->place.path);
    if (!note_node(spec, earlier, routed->place.manifest)) {
        sink_say(&routed->base, PARTREAD_LOG_WARNING,
                 "%s has slice %" PRIu32 " of this plan already, so nothing is added", routed->place.path,
                 spec->node.slice);
        g_ptr_array_set_size(list, 0);
        return PARTREAD_OK;
    }
    carry_checkpoints(routed, earlier);
    for (guint i = 0; i < list->len; i++)
        g_hash_table_insert(by_name, ((subfolder *)list->pdata[i])->name, list->pdata[i]);
    for (size_t n = 0; n < json_array_size(files); n++)
        TRY(take_earlier_file(routed, by_name, json_array_get(files, n), err));
    for (guint i = 0; i < list->len; i++) {
        const subfolder *each = list->pdata[i];
        if (each->deleted == 0 || each->is_expired)
            continue;
        TRY(target_check_filter(spec, each->name, each->deleted, err));
        /* An append keeps the rows that the source has deleted or changed since. */
        if (spec->load.mode == MODE_APPEND && !spec->load.is_dry_run &&
            (each->reread < each->deleted || !counts_own_rows(routed)))
            return earlier_refuse_evolving(routed, each->name, err);
    }
    const bool changes = list->len > 0 || earlier == NULL || spec->load.mode == MODE_OVERWRITE ||
                         spec->node.plan_digest != 0 || routed->checkpoint != NULL;
    return changes && !spec->load.is_dry_run ? seal(routed, err) : PARTREAD_OK;
}

void merge_report(routed_folder *routed, json_t *outputs)
{
    const load_mode mode = routed->spec->load.mode;

    routed->base.counts_changes = true;
    for (guint i = 0; i < routed->changed->len; i++) {
        subfolder *each = routed->changed->pdata[i];
        g_autofree char *inside = each->rows > 0 && routed->rules.nest->count > 0
                                      ? routed->type->path_of(routed, &(new_file){each, each->id})
                                      : g_strdup(each->name);
        g_autofree char *path = g_build_filename(routed->place.path, inside, NULL);
        output_report(outputs, path, each->rows,
                      each->is_expired   ? "drop"
                      : !each->exists    ? "create"
                      : replaces(routed) ? "replace"
                                         : "append");
        if (mode == MODE_REPLACE || mode == MODE_OVERWRITE || each->deleted > 0)
            output_report_deleted(outputs, each->deleted);
        routed->base.changes.inserted += each->rows;
        routed->base.changes.deleted += each->deleted;
    }
}

/* publish.c - join the new files with the earlier ones that stay, and put the folder in its place. */
#include "base/store/disk.h"
#include "sink/routed/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    routed_folder *routed;
    GHashTable *by_name; /* of the branches that change */
    GPtrArray *list;
    json_t *manifest;
    int target;
} folder_merge;

/* Whether a subfolder goes although it gets no row. */
static bool is_emptied(const routed_folder *routed, const char *name)
{
    const calendar *cal = router_calendar(routed->rules.routes);
    int32_t first = 0, last = 0, period = 0;

    if (routed->spec->load.mode == MODE_OVERWRITE)
        return true;
    return routed->spec->load.mode == MODE_REPLACE && router_limits(routed->rules.routes, &first, &last) &&
           g_str_has_prefix(name, routed->prefix) &&
           calendar_read_limit(cal, name + strlen(routed->prefix), false, &period) && period >= first &&
           period <= last;
}

static int link_file(const folder_merge *join, const char *folder, const char *earlier, const char *path)
{
    const int built = join->routed->place.built;

    if (mkdirat(built, folder, 0777) != 0 && errno != EEXIST)
        return errno;
    return linkat(join->target, earlier, built, path, 0) == 0 ? 0 : errno;
}

static partread_status take_earlier_file(const folder_merge *join, json_t *file, partread_error *err)
{
    routed_folder *routed = join->routed;
    g_autofree char *earlier = g_strdup(manifest_file_name(file)), *path = naming_respell(routed, earlier);
    g_autofree char *folder = g_path_get_dirname(path);
    subfolder *each = g_hash_table_lookup(join->by_name, folder);

    if (each == NULL && is_emptied(routed, folder)) {
        each = g_new0(subfolder, 1);
        each->name = g_strdup(folder);
        g_ptr_array_add(routed->owned, each);
        g_ptr_array_add(routed->owned, each->name);
        g_ptr_array_add(join->list, each);
        g_hash_table_insert(join->by_name, each->name, each);
    }
    if (each != NULL)
        each->exists = true;
    if (each != NULL && routed->spec->load.mode != MODE_APPEND) {
        each->deleted += (uint64_t)json_integer_value(json_object_get(file, "rows"));
        return PARTREAD_OK;
    }
    if (each != NULL)
        each->number =
            MAX(each->number,
                (uint32_t)strtoul(path + strcspn(path + strlen(folder), G_CSET_DIGITS) + strlen(folder), NULL,
                                  10) +
                    1);
    json_object_set_new(file, "name", json_string(path));
    json_array_append(json_object_get(join->manifest, "files"), file);

    const int code = routed->spec->load.is_dry_run ? 0 : link_file(join, folder, earlier, path);
    return code == 0
               ? PARTREAD_OK
               : disk_error(err, code, "keep, by a hard link, the earlier files of", routed->place.path);
}

/* Whoever could read a subfolder can read the one that takes its place. */
static int inherit_modes(const folder_merge *join)
{
    const int built = join->routed->place.built;
    g_auto(GStrv) names = disk_list(built);
    int code = names == NULL ? errno : 0;

    for (char **name = names; code == 0 && join->target >= 0 && *name != NULL; name++) {
        int folder = openat(built, *name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        code = folder < 0 ? errno : disk_inherit(folder, join->target, *name);
        disk_close(&folder);
    }
    return code;
}

static int put_in_place(const folder_merge *join)
{
    const staged_folder *place = &join->routed->place;
    int code = 0;

    for (guint i = 0; code == 0 && i < join->list->len; i++) {
        const subfolder *each = join->list->pdata[i];
        g_autofree char *part = manifest_part_name(each->number, join->routed->format.ending);
        g_autofree char *from = g_build_filename(each->name, NEW_FILE, NULL);
        g_autofree char *to = g_build_filename(each->name, part, NULL);
        if (each->rows == 0)
            continue;
        code = disk_move(place->built, from, place->built, to);
        manifest_add(join->manifest, to, each->rows, each->bytes, each->checksum);
    }
    if (code == 0)
        code = inherit_modes(join);
    if (code == 0)
        code = manifest_save(join->manifest, place->built);
    if (code == 0)
        code = staged_folder_seal(place);
    if (code == 0)
        code = atomic_load(&join->routed->is_cancelled) ? ECANCELED : staged_folder_move_in(place);
    return code == EEXIST ? staged_folder_swap(place) : code;
}

static void carry_checkpoints(const folder_merge *join, const json_t *earlier)
{
    const routed_folder *routed = join->routed;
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
        json_object_set(join->manifest, "watermarks", checkpoints);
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

static partread_status join_files(folder_merge *join, const json_t *earlier, partread_error *err)
{
    const routed_folder *routed = join->routed;
    const json_t *files = json_object_get(earlier, "files");

    json_object_del(join->manifest, "slices");
    json_object_del(join->manifest, "read");
    json_object_set(join->manifest, "routing", routed->layout);
    carry_checkpoints(join, earlier);
    for (guint i = 0; i < join->list->len; i++)
        g_hash_table_insert(join->by_name, ((subfolder *)join->list->pdata[i])->name, join->list->pdata[i]);
    for (size_t n = 0; n < json_array_size(files); n++)
        TRY(take_earlier_file(join, json_array_get(files, n), err));
    for (guint i = 0; i < join->list->len; i++) {
        const subfolder *each = join->list->pdata[i];
        if (each->deleted > 0)
            TRY(target_check_filter(routed->spec, each->name, each->deleted, err));
    }
    if (routed->spec->load.is_dry_run || (join->list->len == 0 && earlier != NULL &&
                                          routed->spec->node.plan_digest == 0 && routed->checkpoint == NULL))
        return PARTREAD_OK;
    return staged_folder_error(&routed->place, put_in_place(join), err);
}

partread_status routed_publish(routed_folder *routed, GPtrArray *list, json_t *outputs, partread_error *err)
{
    g_auto(folder_lock) lock = {0};
    g_autoptr(json_t) earlier = NULL;
    g_autoptr(json_t) manifest = manifest_new(&routed->output, &routed->format);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    TRY(earlier_lock(routed, &lock, err));
    TRY(earlier_load(routed, &earlier, err));
    if (routed->mark != NULL && state_runs(earlier_checkpoint(routed, earlier)) != routed->seen_runs)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "another run with this --state has changed %s meanwhile", routed->place.path);
    if (!note_node(routed->spec, earlier, manifest)) {
        sink_say(&routed->base, PARTREAD_LOG_WARNING,
                 "%s has slice %" PRIu32 " of this plan already, so nothing is added", routed->place.path,
                 routed->spec->node.slice);
        return PARTREAD_OK;
    }

    folder_merge join = {routed, by_name, list, manifest, staged_folder_open_target(&routed->place)};
    const partread_status status = join_files(&join, earlier, err);
    disk_close(&join.target);
    for (guint i = 0; status == PARTREAD_OK && i < list->len; i++) {
        const subfolder *each = list->pdata[i];
        g_autofree char *part =
            each->rows > 0 ? manifest_part_name(each->number, routed->format.ending) : NULL;
        g_autofree char *path = g_build_filename(routed->place.path, each->name, part, NULL);
        output_report(outputs, path, each->rows,
                      !each->exists                            ? "create"
                      : routed->spec->load.mode == MODE_APPEND ? "append"
                                                               : "replace");
        if (routed->spec->load.mode == MODE_REPLACE || routed->spec->load.mode == MODE_OVERWRITE)
            output_report_deleted(outputs, each->deleted);
    }
    return status;
}

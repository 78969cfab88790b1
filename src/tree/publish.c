/* publish.c - join the new files with the earlier ones that stay, and put the folder in its place. */
#include "format/disk.h"
#include "tree/growing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    growing *tree;
    GHashTable *by_name; /* of the branches that change */
    GPtrArray *list;
    json_t *manifest;
    int target;
} joining;

/* Whether a subfolder goes although it gets no row. */
static bool is_emptied(const growing *tree, const char *name)
{
    const calendar *cal = router_calendar(tree->rules.routes);
    int32_t first = 0, last = 0, period = 0;

    if (tree->request->mode == MODE_OVERWRITE)
        return true;
    return tree->request->mode == MODE_REPLACE && router_limits(tree->rules.routes, &first, &last) &&
           g_str_has_prefix(name, tree->prefix) &&
           calendar_read_limit(cal, name + strlen(tree->prefix), false, &period) && period >= first &&
           period <= last;
}

static int link_file(const joining *join, const char *folder, const char *earlier, const char *path)
{
    const int built = join->tree->place.built;

    if (mkdirat(built, folder, 0777) != 0 && errno != EEXIST)
        return errno;
    return linkat(join->target, earlier, built, path, 0) == 0 ? 0 : errno;
}

static partread_status take_earlier_file(const joining *join, json_t *file, partread_error *err)
{
    growing *tree = join->tree;
    g_autofree char *earlier = g_strdup(manifest_file_name(file)), *path = naming_respell(tree, earlier);
    g_autofree char *folder = g_path_get_dirname(path);
    branch *each = g_hash_table_lookup(join->by_name, folder);

    if (each == NULL && is_emptied(tree, folder)) {
        each = g_new0(branch, 1);
        each->name = g_strdup(folder);
        g_ptr_array_add(tree->owned, each);
        g_ptr_array_add(tree->owned, each->name);
        g_ptr_array_add(join->list, each);
        g_hash_table_insert(join->by_name, each->name, each);
    }
    if (each != NULL)
        each->exists = true;
    if (each != NULL && tree->request->mode != MODE_APPEND) {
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

    const int code = tree->request->is_dry_run ? 0 : link_file(join, folder, earlier, path);
    return code == 0 ? PARTREAD_OK
                     : disk_error(err, code, "keep, by a hard link, the earlier files of", tree->place.path);
}

/* Whoever could read a subfolder can read the one that takes its place. */
static int inherit_modes(const joining *join)
{
    const int built = join->tree->place.built;
    g_auto(GStrv) names = disk_list(built);
    int code = names == NULL ? errno : 0;

    for (char **name = names; code == 0 && join->target >= 0 && *name != NULL; name++) {
        int folder = openat(built, *name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        code = folder < 0 ? errno : disk_inherit(folder, join->target, *name);
        disk_close(&folder);
    }
    return code;
}

static int put_in_place(const joining *join)
{
    const berth *place = &join->tree->place;
    int code = 0;

    for (guint i = 0; code == 0 && i < join->list->len; i++) {
        const branch *each = join->list->pdata[i];
        g_autofree char *part = manifest_part_name(each->number, join->tree->format.ending);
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
        code = berth_seal(place);
    if (code == 0)
        code = atomic_load(&join->tree->is_cancelled) ? ECANCELED : berth_move_in(place);
    return code == EEXIST ? berth_swap(place) : code;
}

static void carry_tickets(const joining *join, const json_t *earlier)
{
    const growing *tree = join->tree;
    const json_t *before =
        tree->request->mode != MODE_OVERWRITE ? json_object_get(earlier, "watermarks") : NULL;
    g_autoptr(json_t) tickets = json_is_object(before) ? json_deep_copy(before) : json_object();

    const char *id = NULL;
    json_t *state = NULL;

    json_object_foreach(tickets, id, state)
    {
        json_t *mark = json_object_get(json_object_get(tree->others, id), "is_overtaken");
        if (mark != NULL)
            json_object_set(state, "is_overtaken", mark);
    }
    if (tree->ticket != NULL)
        json_object_set(tickets, watermark_id(tree->mark), tree->ticket);
    if (json_object_size(tickets) > 0)
        json_object_set(join->manifest, "watermarks", tickets);
}

/* Adds this node's slice to those of its plan that the folder has. False if it is among them already. */
static bool note_node(const partread_request *request, const json_t *earlier, json_t *manifest)
{
    const json_t *before = request->mode != MODE_OVERWRITE ? json_object_get(earlier, "plans") : NULL;
    g_autoptr(json_t) plans = json_is_object(before) ? json_deep_copy(before) : json_object();
    g_autofree char *digest = g_strdup_printf("%016" PRIx64, request->plan_digest);

    if (request->plan_digest != 0) {
        if (json_object_get(plans, digest) == NULL)
            json_object_set_new(plans, digest,
                                json_pack("{sI s[]}", "slices", (json_int_t)request->slices, "done"));
        json_t *done = json_object_get(json_object_get(plans, digest), "done");
        for (size_t n = 0; n < json_array_size(done); n++) {
            if (json_integer_value(json_array_get(done, n)) == request->slice)
                return false;
        }
        json_array_append_new(done, json_integer(request->slice));
    }
    if (json_object_size(plans) > 0)
        json_object_set(manifest, "plans", plans);
    return true;
}

static partread_status join_files(joining *join, const json_t *earlier, partread_error *err)
{
    const growing *tree = join->tree;
    const json_t *files = json_object_get(earlier, "files");

    json_object_del(join->manifest, "slices");
    json_object_del(join->manifest, "read");
    json_object_set(join->manifest, "routing", tree->layout);
    carry_tickets(join, earlier);
    for (guint i = 0; i < join->list->len; i++)
        g_hash_table_insert(join->by_name, ((branch *)join->list->pdata[i])->name, join->list->pdata[i]);
    for (size_t n = 0; n < json_array_size(files); n++)
        TRY(take_earlier_file(join, json_array_get(files, n), err));
    for (guint i = 0; i < join->list->len; i++) {
        const branch *each = join->list->pdata[i];
        if (each->deleted > 0)
            TRY(request_check_filter(tree->request, each->name, each->deleted, err));
    }
    if (tree->request->is_dry_run ||
        (join->list->len == 0 && earlier != NULL && tree->request->plan_digest == 0 && tree->ticket == NULL))
        return PARTREAD_OK;
    return berth_error(&tree->place, put_in_place(join), err);
}

partread_status publish_tree(growing *tree, GPtrArray *list, json_t *outputs, partread_error *err)
{
    g_auto(folder_lock) lock = {0};
    g_autoptr(json_t) earlier = NULL;
    g_autoptr(json_t) manifest = manifest_new(tree->request, &tree->format);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    TRY(earlier_lock(tree, &lock, err));
    TRY(earlier_load(tree, &earlier, err));
    if (tree->mark != NULL && state_runs(earlier_ticket(tree, earlier)) != tree->seen_runs)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "another run with this --state has changed %s meanwhile", tree->place.path);
    if (!note_node(tree->request, earlier, manifest)) {
        destination_say(&tree->base, PARTREAD_LOG_WARNING,
                        "%s has slice %" PRIu32 " of this plan already, so nothing is added",
                        tree->place.path, tree->request->slice);
        return PARTREAD_OK;
    }

    joining join = {tree, by_name, list, manifest, berth_open_target(&tree->place)};
    const partread_status status = join_files(&join, earlier, err);
    disk_close(&join.target);
    for (guint i = 0; status == PARTREAD_OK && i < list->len; i++) {
        const branch *each = list->pdata[i];
        g_autofree char *part = each->rows > 0 ? manifest_part_name(each->number, tree->format.ending) : NULL;
        g_autofree char *path = g_build_filename(tree->place.path, each->name, part, NULL);
        output_report(outputs, path, each->rows,
                      !each->exists                        ? "create"
                      : tree->request->mode == MODE_APPEND ? "append"
                                                           : "replace");
        if (tree->request->mode == MODE_REPLACE || tree->request->mode == MODE_OVERWRITE)
            output_report_deleted(outputs, each->deleted);
    }
    return status;
}

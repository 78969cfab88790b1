#include "sink/watermark/state.h"

#include "base/error.h"
#include "base/json_text.h"
#include "base/store/disk.h"
#include "base/value/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <xxhash.h>

enum { STATE_VERSION = 1, LARGEST_STATE = 1024 * 1024 };

/* What a state file belongs to. With any other, its value would skip rows. */
static const char *const identity[] = {"column", "table", "into", "slice"};

static json_t *optional_text(const char *text)
{
    return text != NULL ? text_to_json(text) : json_null();
}

static json_t *first_state(const target_spec *spec)
{
    g_autofree char *slice = g_strdup_printf("%" PRIu32 " of %" PRIu32, spec->node.slice, spec->node.count);
    g_autofree char *path = g_canonicalize_filename(spec->watermark.state, NULL);
    json_t *state = json_pack("{si so so so so}", "version", STATE_VERSION, "column",
                              text_to_json(spec->watermark.column), "table", optional_text(spec->query.table),
                              "into", optional_text(spec->load.into), "slice",
                              optional_text(spec->node.has_slice ? slice : NULL));
    g_autofree char *text = json_dumps(state, JSON_COMPACT);
    const uint64_t id = XXH64(text, strlen(text), XXH64(path, strlen(path), 0));

    json_object_update_new(
        state, json_pack("{so si sn}", "id", json_sprintf("%016" PRIx64, id), "runs", 0, "value"));
    return state;
}

bool state_may_repeat(const target_spec *spec)
{
    return spec->load.mode == MODE_UPSERT || spec->load.mode == MODE_MIRROR;
}

json_t *state_first(const state_file *file)
{
    json_t *state = first_state(file->spec);

    json_object_set(state, "id", json_object_get(file->state, "id"));
    return state;
}

uint32_t state_runs(const json_t *state)
{
    return (uint32_t)json_integer_value(json_object_get(state, "runs"));
}

partread_status state_check(const state_file *file, const json_t *state, const char *origin,
                            partread_error *err)
{
    const json_t *value = json_object_get(state, "value"), *runs = json_object_get(state, "runs");
    const char *id = member_text(state, "id");

    if (json_integer_value(json_object_get(state, "version")) != STATE_VERSION || id == NULL ||
        strlen(id) > 32 || !json_is_integer(runs) || json_integer_value(runs) < 0 ||
        json_integer_value(runs) >= INT32_MAX || !(json_is_null(value) || json_is_string(value)))
        return error_input(err,
                           "%s is not a version %d state file, with its value as a string; restore it, or "
                           "give another --state",
                           origin, STATE_VERSION);
    for (size_t i = 0; i < G_N_ELEMENTS(identity); i++) {
        const json_t *theirs = json_object_get(state, identity[i]);
        if (!json_equal(theirs, json_object_get(file->state, identity[i])))
            return error_input(
                err, "%s belongs to a load with another %s (%s); give each load its own --state", origin,
                identity[i], json_is_string(theirs) ? json_string_value(theirs) : "none");
    }
    return PARTREAD_OK;
}

static partread_status take_text(state_file *file, const char *text, partread_error *err)
{
    json_error_t failure;
    json_auto_t *state = json_loads(
        text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0), 0, &failure);

    if (state == NULL)
        return error_input(err, "%s is not JSON, at line %d; restore it, or give another --state", file->path,
                           failure.line);
    TRY(state_check(file, state, file->path, err));
    json_decref(file->state);
    file->state = g_steal_pointer(&state);
    return PARTREAD_OK;
}

static partread_status read_file(state_file *file, partread_error *err)
{
    g_autofree char *text = NULL;
    struct stat status;

    if (stat(file->path, &status) != 0)
        return errno == ENOENT ? PARTREAD_OK : disk_error(err, errno, "read", file->path);
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_STATE)
        return error_input(err, "%s is not a state file; give another --state", file->path);
    if (!g_file_get_contents(file->path, &text, NULL, NULL))
        return disk_error(err, errno, "read", file->path);
    return take_text(file, text, err);
}

partread_status state_open(const target_spec *spec, state_file *out, partread_error *err)
{
    *out = (state_file){.spec = spec, .path = spec->watermark.state, .state = first_state(spec)};

    int code = store_locate(out->path, !spec->never_syncs, &out->folder, &out->name);
    g_autofree char *lock = g_strconcat(".", out->name, ".lock", NULL);
    if (code == 0)
        code = store_take_lock(out->folder, lock, NULL, &out->lock);
    if (code == EWOULDBLOCK)
        return error_system(err, PARTREAD_CAUSE_OTHER,
                            "another run is using %s; run it again when that has ended", out->path);
    return code != 0 ? disk_error(err, code, "write to", out->path) : read_file(out, err);
}

void state_clear(state_file *file)
{
    store_unlock(file->lock);
    store_free(file->folder);
    g_free(file->name);
    json_decref(file->state);
}

int state_save(const state_file *file, const json_t *state)
{
    g_autofree char *name = g_strconcat(".", file->name, ".new", NULL);
    g_autofree char *json = json_dumps(state, JSON_INDENT(2));
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    store_file *content = NULL;
    int code = store_create(file->folder, name, &content);

    if (code == 0)
        code = store_inherit(content, file->folder, file->name);
    if (code == 0)
        code = store_write(content, text, strlen(text), 0);
    if (code == 0)
        code = store_sync_file(content);
    if (code == 0)
        code = store_move(file->folder, name, file->folder, file->name);
    if (code != 0)
        store_remove(file->folder, name);
    store_close(&content);
    return code != 0 ? code : store_sync(file->folder, ".");
}

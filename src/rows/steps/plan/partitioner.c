/* partitioner.c - the partitioner that a step names, which may be a plug-in. */
#include "base/plugins.h"
#include "rows/steps/plan/step.h"

#include <dlfcn.h>
#include <string.h>

static partread_status load(const char *path, const partread_partitioner **out, partread_error *err)
{
    const partread_partitioner *(*entry)(void) = NULL;
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);

    if (module != NULL)
        *(void **)&entry = dlsym(module, "partread_partitioner_entry");
    if (entry == NULL)
        return error_input(err, "cannot load the partitioner: %s", dlerror());
    *out = entry();
    if (*out != NULL && (*out)->abi_version != PARTREAD_PARTITIONER_ABI)
        return error_input(err,
                           "%s is for version %u of the partitioner interface, and this partread has version "
                           "%d; build it again with this partread's headers",
                           path, (*out)->abi_version, PARTREAD_PARTITIONER_ABI);
    if (*out == NULL || (*out)->size < offsetof(partread_partitioner, close) + sizeof((*out)->close) ||
        (*out)->partition == NULL)
        return error_input(err, "%s gives no partition function; see partread_partitioner.h", path);
    return PARTREAD_OK;
}

static void describe_keys(step *s, arena *memory)
{
    partread_column *keys = arena_alloc(memory, s->keys->len * sizeof *keys);

    for (guint n = 0; n < s->keys->len; n++) {
        const expression *key = STEP_ITEM(s->keys, n)->value;
        g_autoptr(GString) name = g_string_new(key->name);
        if (key->kind != NODE_COLUMN)
            expression_print(name, key);
        keys[n] = (partread_column){.name = arena_text(memory, name->str, name->len),
                                    .type = "",
                                    .kind = type_kind(&key->type),
                                    .value_type = key->type.exact};
    }
    s->partitioning = (partread_partitioning){keys, s->keys->len, s->count,
                                              s->names->len > 0 ? (const char *const *)s->names->pdata : NULL,
                                              s->partitioning.argument};
}

partread_status step_open_plugin(const step *s, void **state, partread_error *err)
{
    partread_error refusal = {0};
    const partread_status status =
        s->plugin->open != NULL ? s->plugin->open(&s->partitioning, state, &refusal) : PARTREAD_OK;

    return status == PARTREAD_OK ? PARTREAD_OK : step_blame_plugin(s, status, &refusal, err);
}

partread_status step_blame_plugin(const step *s, partread_status status, const partread_error *refusal,
                                  partread_error *err)
{
    error_input(err, "the partitioner %s failed: %.*s", s->partitioner, (int)sizeof refusal->message,
                refusal->message);
    return err->status = status == PARTREAD_ERR_SYSTEM ? status : PARTREAD_ERR_INPUT;
}

static partread_status use_plugin(step *s, arena *memory, partread_error *err)
{
    g_autofree char *name = g_strconcat("partitioners/", s->partitioner, NULL);
    g_autofree char *path =
        s->partitioner[plugins_scheme_length(s->partitioner)] == '\0' ? plugins_find(name) : NULL;
    void *state = NULL;

    if (path == NULL)
        return error_input(err,
                           "there is no partitioner %.60s; use spark or remainder, or put a plug-in into "
                           "partitioners/ under PARTREAD_PLUGIN_PATH",
                           s->partitioner);
    TRY(load(path, &s->plugin, err));
    describe_keys(s, memory);
    TRY(step_open_plugin(s, &state, err));
    if (s->plugin->close != NULL)
        s->plugin->close(state);
    return PARTREAD_OK;
}

partread_status step_find_partitioner(step *s, arena *memory, partread_error *err)
{
    partread_error why = {0};

    s->how = g_ascii_strcasecmp(s->partitioner, "spark") == 0       ? DISTRIBUTE_SPARK
             : g_ascii_strcasecmp(s->partitioner, "remainder") == 0 ? DISTRIBUTE_REMAINDER
                                                                    : DISTRIBUTE_PLUGIN;
    if (s->how == DISTRIBUTE_PLUGIN)
        use_plugin(s, memory, &why);
    else if (s->partitioning.argument != NULL)
        error_input(&why, "%s takes no argument", s->partitioner);
    else if (s->how == DISTRIBUTE_REMAINDER && s->keys->len > 1)
        error_input(&why, "the partitioner remainder takes one key; use the partitioner spark for several");
    if (why.status != PARTREAD_OK) {
        expression_error(s->source, s->partitioner_at, err, "%s", why.message);
        err->status = why.status;
    }
    return why.status;
}

#include "run/drivers.h"

#include "base/error.h"
#include "split/plan.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *package;
    const char *forms[5]; /* a prefix, or * and an ending */
} known_driver;

static const known_driver known[] = {
    {"postgresql", "libpq-dev", {"postgresql://", "postgres://"}},
    {"mysql", "libmariadb-dev", {"mysql://", "mariadb://"}},
    {"sqlite", "libsqlite3-dev", {"sqlite:", "*.db", "*.sqlite", "*.sqlite3"}},
};

static partread_status load(const known_driver *wanted, const partread_driver **out, partread_error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%s.so", PARTREAD_DRIVER_DIR, wanted->name);
    const partread_driver *(*entry)(void) = NULL;

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_input(err, "the %s driver is not installed; install %s and build partread again",
                           wanted->name, wanted->package);
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (module != NULL)
        *(void **)&entry = dlsym(module, "partread_driver_entry");
    if (entry == NULL)
        return error_input(err, "cannot load the %s driver: %s", wanted->name, dlerror());
    *out = entry();
    if ((*out)->abi_version != PARTREAD_DRIVER_ABI || !PARTREAD_DRIVER_HAS(*out, function))
        return error_input(err, "%s is from another version of partread; install it again", path);
    return PARTREAD_OK;
}

static bool takes(const char *form, const char *source)
{
    if (form[0] != '*')
        return g_str_has_prefix(source, form);
    const size_t length = strlen(source), ending = strlen(form + 1);
    return strstr(source, "://") == NULL && length > ending &&
           g_ascii_strcasecmp(source + length - ending, form + 1) == 0;
}

partread_status drivers_find(const char *given, char **source, const partread_driver **driver,
                             partread_error *err)
{
    if (g_str_has_prefix(given, "env:")) {
        const char *name = given + strlen("env:");
        given = g_getenv(name);
        /* env:$URL, with the dollar left in, must not print the URL. */
        if ((given == NULL || given[0] == '\0') && !g_regex_match_simple("^\\w+\\z", name, G_REGEX_RAW, 0))
            return error_input(err, "env: must be followed by the name of a variable, as in env:SHOP");
        if (given == NULL || given[0] == '\0')
            return error_input(err, "the environment variable %s is not set; export it with the source's URL",
                               name);
    }
    for (size_t d = 0; d < G_N_ELEMENTS(known); d++) {
        for (const char *const *form = known[d].forms; *form != NULL; form++) {
            if (takes(*form, given)) {
                *source = g_strdup(given);
                return load(&known[d], driver, err);
            }
        }
    }
    const int scheme =
        strstr(given, "://") != NULL ? (int)strspn(given, "abcdefghijklmnopqrstuvwxyz0123456789+") : 0;
    return error_input(
        err,
        "no driver reads this source%s%.*s%s; give postgresql://..., mysql://..., sqlite:PATH or env:NAME",
        scheme > 0 ? " (" : "", scheme, given, scheme > 0 ? ":)" : "");
}

json_t *drivers_to_json(void)
{
    json_t *list = json_array();

    for (size_t d = 0; d < G_N_ELEMENTS(known); d++) {
        const partread_driver *driver = NULL;
        partread_error err;
        const bool is_available = load(&known[d], &driver, &err) == PARTREAD_OK && driver != NULL;
        json_t *forms = json_array();
        for (const char *const *form = known[d].forms; *form != NULL; form++)
            json_array_append_new(forms, json_string(*form));
        json_array_append_new(list,
                              json_pack("{ss sb so so}", "name", known[d].name, "available", is_available,
                                        "sources", forms, is_available ? "client" : "error",
                                        text_to_json(is_available ? driver->client() : err.message)));
    }
    return list;
}

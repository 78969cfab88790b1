#include "source/drivers.h"

#include "base/error.h"
#include "base/installed.h"
#include "base/json_text.h"
#include "base/plugins.h"
#include "source/arrow/driver.h"
#include "source/csv/driver.h"
#include "source/delta/driver.h"
#include "source/files/listing.h"
#include "source/jsonl/driver.h"
#include "source/outer.h"
#include "source/parquet/driver.h"

#include <dlfcn.h>
#include <inttypes.h>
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
    {"hive", "libssl-dev and libkrb5-dev", {"hive://"}},
    {"cassandra", "libssl-dev", {"cassandra://"}},
    {"odbc", "unixodbc-dev", {"odbc:"}},
};

static const struct {
    const char *name;
    const partread_driver *driver;
    const char *forms[5];
} built_in[] = {
    [SOURCE_CSV] = {"csv", &csv_driver, {"csv:", "*.csv", "*.tsv", "-"}},
    [SOURCE_PARQUET] = {"parquet", &parquet_driver, {"*.parquet"}},
    [SOURCE_ARROW] = {"arrow", &arrow_driver, {"*.arrow", "*.arrows"}},
    [SOURCE_JSONL] = {"jsonl", &jsonl_driver, {"*.jsonl", "*.ndjson"}},
    [SOURCE_DELTA] = {"delta", &delta_driver, {"DIR/"}},
};

static const char *missing_function(const partread_driver *driver)
{
#define MEMBER(name)                                                                                         \
    {                                                                                                        \
#name, PARTREAD_DRIVER_HAS(driver, name)                                                             \
    }
    const struct {
        const char *name;
        bool is_there;
    } required[] = {MEMBER(client),  MEMBER(open),     MEMBER(connect), MEMBER(close),    MEMBER(cancel),
                    MEMBER(lead),    MEMBER(share),    MEMBER(begin),   MEMBER(describe), MEMBER(read),
                    MEMBER(literal), MEMBER(relation), MEMBER(function)};
#undef MEMBER

    for (size_t n = 0; n < G_N_ELEMENTS(required); n++) {
        if (!required[n].is_there)
            return required[n].name;
    }
    return PARTREAD_DRIVER_HAS(driver, import_snapshot) && driver->join == NULL ? "join" : NULL;
}

static partread_status load(const char *name, const char *path, const partread_driver **out,
                            partread_error *err)
{
    const partread_driver *(*entry)(void) = NULL;
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);

    if (module != NULL)
        *(void **)&entry = dlsym(module, "partread_driver_entry");
    if (entry == NULL)
        return error_input(err, "cannot load the %s driver: %s", name, dlerror());
    const partread_driver *driver = entry();
    if (driver == NULL)
        return error_input(err, "%s gives no driver", path);
    if (driver->abi_version != PARTREAD_DRIVER_ABI)
        return error_input(
            err,
            "%s is for version %" PRIu32 " of the driver interface, and this partread has "
            "version %d; build it again with this partread's headers, as its CHANGELOG.md says",
            path, driver->abi_version, PARTREAD_DRIVER_ABI);
    const char *missing = missing_function(driver);
    if (missing != NULL)
        return error_input(err, "%s lacks the driver function %s; see partread_driver.h", path, missing);
    *out = PARTREAD_CAPABLE(driver, PARTREAD_DRIVER_NO_SUBQUERIES) ? outer_driver(driver) : driver;
    return PARTREAD_OK;
}

static partread_status load_known(const known_driver *wanted, const partread_driver **out,
                                  partread_error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%s.so", INSTALLED_DRIVERS, wanted->name);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_input(err, "the %s driver is not installed; install %s and build partread again",
                           wanted->name, wanted->package);
    return load(wanted->name, path, out, err);
}

/* The module for a scheme, unless partread has a use of its own for that. */
static char *plugin_for(const char *scheme)
{
    g_autofree char *prefix = g_strconcat(scheme, ":", NULL);

    for (size_t d = 0; d < G_N_ELEMENTS(known); d++) {
        for (const char *const *form = known[d].forms; *form != NULL; form++) {
            if (g_str_has_prefix(*form, prefix))
                return NULL;
        }
    }
    return strcmp(scheme, "env") != 0 && strcmp(scheme, "csv") != 0 && strcmp(scheme, "s3") != 0
               ? plugins_find(scheme)
               : NULL;
}

static bool takes(const char *form, const char *source)
{
    if (form[0] != '*')
        return g_str_has_prefix(source, form);
    const size_t length = strlen(source), ending = strlen(form + 1);
    return strstr(source, "://") == NULL && !g_str_has_prefix(source, "odbc:") && length > ending &&
           g_ascii_strcasecmp(source + length - ending, form + 1) == 0;
}

partread_status drivers_find(const char *given, char **source, const partread_driver **driver,
                             partread_error *err)
{
    return drivers_find_as(given, &(csv_spec){0}, source, driver, err);
}

partread_status drivers_find_as(const char *given, const csv_spec *files, char **source,
                                const partread_driver **driver, partread_error *err)
{
    source_format format = SOURCE_NONE;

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
    const size_t length = plugins_scheme_length(given);
    g_autofree char *name = g_strndup(given, length);
    g_autofree char *plugin = length > 0 && given[length] == ':' ? plugin_for(name) : NULL;
    if (plugin != NULL) {
        *source = g_strdup(given);
        return load(name, plugin, driver, err);
    }
    for (size_t d = 0; d < G_N_ELEMENTS(known) && !g_str_has_prefix(given, "csv:"); d++) {
        for (const char *const *form = known[d].forms; *form != NULL; form++) {
            /* The hive driver says how to write a JDBC URL. */
            if (takes(*form, g_str_has_prefix(given, "jdbc:hive2://") ? "hive://" : given)) {
                *source = g_strdup(given);
                return load_known(&known[d], driver, err);
            }
        }
    }
    TRY(source_find_format(given, files, &format, err));
    if (format != SOURCE_NONE) {
        *source = g_strdup(given);
        *driver = built_in[format].driver;
        return PARTREAD_OK;
    }
    if (g_str_has_suffix(given, "/") && (strpbrk(given, ":=@") == NULL || store_is_remote(given)))
        return error_input(err, "there is no folder %s; check the path", given);
    if (store_is_remote(given))
        return error_input(err, "the ending of %s names no format; give one with --in-format", given);
    if (takes("*.json", given))
        return error_input(
            err, "a .json file is read only if it has one object on each line; then give --in-format jsonl");
    const int scheme =
        strstr(given, "://") != NULL ? (int)strspn(given, "abcdefghijklmnopqrstuvwxyz0123456789+") : 0;
    return error_input(err,
                       "no driver reads this source%s%.*s%s; give postgresql://..., mysql://..., "
                       "sqlite:PATH, hive://..., cassandra://..., odbc:..., csv:PATH or env:NAME",
                       scheme > 0 ? " (" : "", scheme, given, scheme > 0 ? ":)" : "");
}

char *drivers_folder(const partread_driver *driver)
{
    Dl_info module, own;

    /* One that is built in has none. */
    if (dladdr(*(void *const *)&driver->connect, &module) == 0 || dladdr(known, &own) == 0 ||
        module.dli_fbase == own.dli_fbase)
        return NULL;
    return g_path_get_dirname(module.dli_fname);
}

/* driver is NULL if it could not be loaded, and then err says why. */
static json_t *entry_to_json(const char *name, const char *const *forms, const partread_driver *driver,
                             const partread_error *err)
{
    json_t *sources = json_array();

    for (; *forms != NULL; forms++)
        json_array_append_new(sources, json_string(*forms));
    return json_pack("{ss sb so so}", "name", name, "available", driver != NULL, "sources", sources,
                     driver != NULL ? "client" : "error",
                     text_to_json(driver != NULL ? driver->client() : err->message));
}

json_t *drivers_to_json(void)
{
    g_autoptr(GPtrArray) schemes = plugins_list();
    json_t *list = json_array();
    partread_error err;

    for (size_t d = 0; d < G_N_ELEMENTS(known); d++) {
        const partread_driver *driver = NULL;
        load_known(&known[d], &driver, &err);
        json_array_append_new(list, entry_to_json(known[d].name, known[d].forms, driver, &err));
    }
    for (source_format f = SOURCE_CSV; f < G_N_ELEMENTS(built_in); f++)
        json_array_append_new(list,
                              entry_to_json(built_in[f].name, built_in[f].forms, built_in[f].driver, &err));
    for (guint i = 0; i < schemes->len; i++) {
        const char *name = schemes->pdata[i];
        const partread_driver *driver = NULL;
        g_autofree char *path = plugin_for(name);
        g_autofree char *form = g_strconcat(name, ":", NULL);
        if (path == NULL)
            continue;
        load(name, path, &driver, &err);
        json_array_append_new(list, entry_to_json(name, (const char *const[]){form, NULL}, driver, &err));
    }
    return list;
}

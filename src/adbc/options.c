/* options.c - keep a handle's options, and make a request of them. */
#include "adbc/adbc.h"

#include <inttypes.h>
#include <string.h>

#define PREFIX "partread."
#define AUTOCOMMIT "adbc.connection.autocommit"
#define READ_ONLY "adbc.connection.readonly"

static AdbcStatusCode check_value(const char *name, const char *value, AdbcError *error)
{
    g_autoptr(partread_request) trial = partread_request_new();
    partread_error failure;

    return adbc_report(partread_request_set(trial, name, value, &failure), &failure, error);
}

static bool adds_up(const char *name)
{
    return g_strv_contains((const char *const[]){"param", "setup", "then", "in-null", NULL}, name);
}

static AdbcStatusCode set_own(object *self, const char *name, const char *value, AdbcError *error)
{
    const bool unsets = value[0] == '\0';

    if (strcmp(name, "source") == 0)
        return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT, "the source is the database's option uri");
    if (!unsets)
        ADBC_TRY(check_value(name, value, error));
    for (guint i = self->options->len; (unsets || !adds_up(name)) && i > 0; i -= 2) {
        if (strcmp(self->options->pdata[i - 2], name) == 0)
            g_ptr_array_remove_range(self->options, i - 2, 2);
    }
    if (!unsets) {
        g_ptr_array_add(self->options, g_strdup(name));
        g_ptr_array_add(self->options, g_strdup(value));
    }
    return ADBC_STATUS_OK;
}

AdbcStatusCode option_set(AdbcHandle *handle, const char *key, const char *value, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    if (key == NULL)
        return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT, "the option's name is a null pointer");
    value = value != NULL ? value : "";
    if (g_str_has_prefix(key, PREFIX))
        return set_own(self, key + strlen(PREFIX), value, error);
    if (self->level == LEVEL_DATABASE && strcmp(key, "uri") == 0) {
        ADBC_TRY(check_value("source", value, error));
        g_free(self->uri);
        self->uri = g_strdup(value);
        return ADBC_STATUS_OK;
    }
    if (self->level == LEVEL_CONNECTION && (strcmp(key, AUTOCOMMIT) == 0 || strcmp(key, READ_ONLY) == 0)) {
        const bool is_true = strcmp(value, "true") == 0;
        if (!is_true && strcmp(value, "false") != 0)
            return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT, "%s is true or false", key);
        if (strcmp(key, READ_ONLY) == 0) {
            self->transaction->is_read_only = is_true;
            return ADBC_STATUS_OK;
        }
        self->transaction->autocommits = is_true;
        return is_true ? transaction_end(self, true, error) : ADBC_STATUS_OK;
    }
    if (self->level == LEVEL_STATEMENT && g_str_has_prefix(key, INGEST_PREFIX))
        return ingest_set_option(self, key, value, error);
    if (strcmp(key, "username") == 0 || strcmp(key, "password") == 0)
        return adbc_fail(error, ADBC_STATUS_NOT_IMPLEMENTED,
                         "%s is not an option here; put it in uri, or make uri env:NAME", key);
    /* A source given as a name by mistake must not be repeated. */
    const bool is_name = key[strspn(key, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")] == '\0';
    return adbc_fail(error, ADBC_STATUS_NOT_IMPLEMENTED,
                     "%s cannot be set here; this driver takes uri and " PREFIX "FLAG",
                     is_name ? key : "that option");
}

AdbcStatusCode option_set_int(AdbcHandle *handle, const char *key, int64_t value, AdbcError *error)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, value);

    return option_set(handle, key, text, error);
}

/* Not uri, which may hold a password. */
static char *find(const object *self, const char *key)
{
    if (self->level == LEVEL_CONNECTION && strcmp(key, AUTOCOMMIT) == 0)
        return g_strdup(self->transaction->autocommits ? "true" : "false");
    if (self->level == LEVEL_CONNECTION && strcmp(key, READ_ONLY) == 0)
        return g_strdup(self->transaction->is_read_only ? "true" : "false");
    if (strcmp(key, PREFIX "warnings") == 0)
        return calls_warnings(self);
    for (guint i = self->options->len; g_str_has_prefix(key, PREFIX) && i > 0; i -= 2) {
        if (strcmp(self->options->pdata[i - 2], key + strlen(PREFIX)) == 0)
            return g_strdup(self->options->pdata[i - 1]);
    }
    return g_strdup(g_hash_table_lookup(self->ingestion, key));
}

AdbcStatusCode option_get(AdbcHandle *handle, const char *key, char *value, size_t *size, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    g_autofree char *found = key != NULL ? find(self, key) : NULL;
    if (found == NULL)
        return adbc_fail(error, ADBC_STATUS_NOT_FOUND, "that option has no value to give");
    const size_t needed = strlen(found) + 1;
    if (needed <= *size)
        memcpy(value, found, needed);
    *size = needed;
    return ADBC_STATUS_OK;
}

/* name_for, unless it is NULL, gives an option's name in the request, or NULL to leave it out. */
static AdbcStatusCode fill(const object *self, const char *place, const char *const *presets,
                           const char *(*name_for)(const char *option), partread_request **out,
                           AdbcError *error)
{
    partread_error failure;

    *out = partread_request_new();
    if (self->uri == NULL)
        return adbc_fail(error, ADBC_STATUS_INVALID_STATE, "the connection has not been initialized");
    if (self->transaction->ingestion != NULL)
        return adbc_fail(
            error, ADBC_STATUS_INVALID_STATE,
            "an ingestion must be the last thing in its transaction; commit, or turn autocommit on");
    partread_status status = partread_request_set(*out, place, self->uri, &failure);
    for (; status == PARTREAD_OK && presets[0] != NULL && presets[1] != NULL; presets += 2)
        status = partread_request_set(*out, presets[0], presets[1], &failure);
    for (guint i = 0; status == PARTREAD_OK && i < self->options->len; i += 2) {
        const char *name = name_for != NULL ? name_for(self->options->pdata[i]) : self->options->pdata[i];
        if (name != NULL)
            status = partread_request_set(*out, name, self->options->pdata[i + 1], &failure);
    }
    return adbc_report(status, &failure, error);
}

AdbcStatusCode options_to_request(const object *self, partread_request **out, AdbcError *error)
{
    return fill(self, "source", (const char *const[]){"query", self->sql, NULL}, NULL, out, error);
}

static const char *name_for_catalog(const char *option)
{
    return g_strv_contains((const char *const[]){"setup", "dialect", "templates", "timeout", NULL}, option)
               ? option
               : NULL;
}

AdbcStatusCode options_to_catalog(const object *self, partread_request **out, AdbcError *error)
{
    return fill(self, "source", (const char *const[]){NULL}, name_for_catalog, out, error);
}

static const char *name_for_target(const char *option)
{
    return strcmp(option, "setup") == 0     ? "target-setup"
           : strcmp(option, "dialect") == 0 ? "target-dialect"
                                            : option;
}

AdbcStatusCode options_to_target(const object *self, const char *const *presets, partread_request **out,
                                 AdbcError *error)
{
    return fill(self, "target", presets, name_for_target, out, error);
}

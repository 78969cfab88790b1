/* ingest.c - load bound rows into a table of the database, as a copy does.
 *
 * A copy is its own transaction. So with autocommit off, the rows only wait in their run until the commit,
 * and a transaction can have nothing else after them. */
#include "adbc/adbc.h"

#include <string.h>

#define MODE(name) "adbc.ingest.mode." name

static const char *option_of(const object *self, const char *name)
{
    g_autofree char *key = g_strconcat(INGEST_PREFIX, name, NULL);

    return g_hash_table_lookup(self->ingestion, key);
}

bool ingest_is_wanted(const object *self)
{
    return option_of(self, "target_table") != NULL;
}

AdbcStatusCode ingest_set_option(object *self, const char *key, const char *value, AdbcError *error)
{
    static const char *const modes[] = {MODE("create"), MODE("append"), MODE("replace"),
                                        MODE("create_append"), NULL};
    const char *name = key + strlen(INGEST_PREFIX);

    if (strcmp(name, "temporary") == 0 && strcmp(value, "false") == 0)
        return ADBC_STATUS_OK;
    if (!g_strv_contains(
            (const char *const[]){"mode", "target_table", "target_db_schema", "target_catalog", NULL}, name))
        return adbc_fail(
            error, ADBC_STATUS_NOT_IMPLEMENTED,
            "an ingestion takes only its mode and the name of its table, which cannot be temporary");
    if (strcmp(name, "mode") == 0 && !g_strv_contains(modes, value))
        return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT, "that is no mode of an ingestion");
    if (strcmp(name, "target_table") == 0)
        g_clear_pointer(&self->sql, g_free);
    self->has_new_table |= strcmp(name, "target_table") == 0;
    self->has_old_schema &= strcmp(name, "target_db_schema") != 0;
    self->has_old_catalog &= strcmp(name, "target_catalog") != 0;
    g_hash_table_insert(self->ingestion, g_strdup(key), value[0] != '\0' ? g_strdup(value) : NULL);
    return ADBC_STATUS_OK;
}

void ingest_unbind(object *self)
{
    if (self->bound.release != NULL)
        self->bound.release(&self->bound);
}

AdbcStatusCode statement_bind_stream(AdbcHandle *handle, struct ArrowArrayStream *stream, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    ingest_unbind(self);
    if (stream != NULL) {
        self->bound = *stream;
        stream->release = NULL;
    }
    return ADBC_STATUS_OK;
}

AdbcStatusCode statement_bind(AdbcHandle *handle, struct ArrowArray *values, struct ArrowSchema *schema,
                              AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    ingest_unbind(self);
    if (values != NULL && schema != NULL)
        canned_batch(schema, values, &self->bound);
    return ADBC_STATUS_OK;
}

/* Where it is to be made, the copy reports whatever else is wrong. */
static AdbcStatusCode check_table(object *self, bool must_exist, AdbcError *error)
{
    const char *name = option_of(self, "target_table");
    struct ArrowSchema schema;
    const AdbcStatusCode status =
        table_describe(self, option_of(self, "target_catalog"), option_of(self, "target_db_schema"), name,
                       true, &schema, error);

    if (status != ADBC_STATUS_OK)
        return must_exist || status == ADBC_STATUS_CANCELLED ? status : adbc_forgive(error);
    schema.release(&schema);
    return must_exist
               ? ADBC_STATUS_OK
               : adbc_fail(error, ADBC_STATUS_ALREADY_EXISTS,
                           "the table %s exists; give the mode append, create_append or replace", name);
}

/* An option lasts until it is set again. But Python's cursor sets no schema to mean the default one, and so
 * would have its rows replace those of a table in the schema before. */
static AdbcStatusCode check_place(object *self, AdbcError *error)
{
    if (self->has_new_table && ((self->has_old_schema && option_of(self, "target_db_schema") != NULL) ||
                                (self->has_old_catalog && option_of(self, "target_catalog") != NULL)))
        return adbc_fail(error, ADBC_STATUS_INVALID_STATE,
                         "the statement still has the schema or catalog of an earlier ingestion; name that "
                         "again, or use a new statement or cursor");
    self->has_old_schema = self->has_old_catalog = true;
    self->has_new_table = false;
    return ADBC_STATUS_OK;
}

static AdbcStatusCode load(call *ready, AdbcError *error)
{
    partread_error failure;

    return adbc_report(partread_run_copy(call_run(ready), &failure), &failure, error);
}

/* A filter or a file of rejects may have kept some of the bound rows out. */
static uint64_t rows_loaded(call *done)
{
    char *text = partread_run_summary_json(call_run(done));
    json_auto_t *summary = json_loads(text, 0, NULL);

    partread_free(text);
    return (uint64_t)json_integer_value(json_object_get(summary, "rows"));
}

AdbcStatusCode ingest_execute(object *self, int64_t *rows, AdbcError *error)
{
    const char *mode = option_of(self, "mode") != NULL ? option_of(self, "mode") : MODE("create");
    const bool replaces = strcmp(mode, MODE("replace")) == 0, appends = strcmp(mode, MODE("append")) == 0;
    g_autofree char *name =
        table_name_of(option_of(self, "target_catalog"), option_of(self, "target_db_schema"),
                      option_of(self, "target_table"));
    const char *const presets[] = {
        "into", name, "mode", replaces ? "replace" : "append", "allow-empty", replaces ? "true" : "false",
        NULL};
    g_autoptr(partread_request) request = NULL;
    partread_error failure;
    uint64_t count = 0;

    if (self->transaction->is_read_only)
        return adbc_fail(error, ADBC_STATUS_INVALID_STATE, "the connection has been set to read only");
    if (self->bound.release == NULL)
        return adbc_fail(error, ADBC_STATUS_INVALID_STATE,
                         "no rows are bound; bind them before the ingestion");
    ADBC_TRY(check_place(self, error));
    ADBC_TRY(options_to_target(self, presets, &request, error));
    if (appends || strcmp(mode, MODE("create")) == 0)
        ADBC_TRY(check_table(self, appends, error));

    g_autoptr(call) started = call_start(self, request);
    ADBC_TRY(adbc_report(partread_run_use_stream(call_run(started), &self->bound, &count, &failure), &failure,
                         error));
    if (self->transaction->autocommits) {
        ADBC_TRY(load(started, error));
        count = rows_loaded(started);
    } else {
        self->transaction->ingestion = g_steal_pointer(&started);
    }
    if (rows != NULL)
        *rows = (int64_t)count;
    return ADBC_STATUS_OK;
}

AdbcStatusCode transaction_end(object *self, bool commits, AdbcError *error)
{
    g_autoptr(call) waiting = g_steal_pointer(&self->transaction->ingestion);

    return commits && waiting != NULL ? load(waiting, error) : ADBC_STATUS_OK;
}

static AdbcStatusCode end(AdbcHandle *handle, bool commits, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    return self->transaction->autocommits ? adbc_fail(error, ADBC_STATUS_INVALID_STATE, "autocommit is on")
                                          : transaction_end(self, commits, error);
}

AdbcStatusCode connection_commit(AdbcHandle *handle, AdbcError *error)
{
    return end(handle, true, error);
}

AdbcStatusCode connection_rollback(AdbcHandle *handle, AdbcError *error)
{
    return end(handle, false, error);
}

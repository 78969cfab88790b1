/* execute.c - run a statement for its rows or its schema. */
#include "adbc/adbc.h"

#include <errno.h>

AdbcStatusCode statement_set_sql(AdbcHandle *handle, const char *sql, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    g_free(self->sql);
    if (ingest_is_wanted(self))
        ingest_unbind(self);
    g_hash_table_remove_all(self->ingestion);
    self->has_query = true;
    /* A DB-API cursor cannot execute without SQL, even where partread.table says what to read. */
    self->sql = sql != NULL && sql[0] != '\0' ? g_strdup(sql) : NULL;
    return ADBC_STATUS_OK;
}

static AdbcStatusCode check_statement(object *self, AdbcError *error)
{
    if (self->level == LEVEL_STATEMENT && !self->has_query && self->options->len == 0)
        return adbc_fail(error, ADBC_STATUS_INVALID_STATE,
                         "the statement has no query; set one, or partread.table");
    if (self->bound.release == NULL)
        return ADBC_STATUS_OK;
    ingest_unbind(self);
    return adbc_fail(
        error, ADBC_STATUS_NOT_IMPLEMENTED,
        "parameters cannot be bound; write [[param:NAME]] in the SQL, and set partread.param to NAME=VALUE");
}

/* A plan follows the data, so each execution makes its own. */
AdbcStatusCode statement_prepare(AdbcHandle *handle, AdbcError *error)
{
    g_autoptr(partread_request) request = NULL;
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    ADBC_TRY(check_statement(self, error));
    return options_to_request(self, &request, error);
}

AdbcStatusCode execute_start(AdbcHandle *handle, call **out, AdbcError *error)
{
    g_autoptr(partread_request) request = NULL;
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    ADBC_TRY(check_statement(self, error));
    ADBC_TRY(options_to_request(self, &request, error));
    *out = call_start(self, request);
    return ADBC_STATUS_OK;
}

AdbcStatusCode execute_stream(call **started, struct ArrowArrayStream *out, AdbcError *error)
{
    partread_error failure;

    ADBC_TRY(adbc_report(partread_run_stream(call_run(*started), out, &failure), &failure, error));
    call_end_with_stream(g_steal_pointer(started), out);
    return ADBC_STATUS_OK;
}

/* For a caller who wants the query run, but not its rows. Releases the stream. */
static AdbcStatusCode count_rows(struct ArrowArrayStream *stream, int64_t *rows, AdbcError *error)
{
    AdbcStatusCode status = ADBC_STATUS_OK;
    struct ArrowArray batch;
    int code;

    for (*rows = 0; (code = stream->get_next(stream, &batch)) == 0 && batch.release != NULL;
         batch.release(&batch))
        *rows += batch.length;
    if (code != 0)
        status = adbc_fail(error,
                           code == EINVAL      ? ADBC_STATUS_INVALID_ARGUMENT
                           : code == ECANCELED ? ADBC_STATUS_CANCELLED
                                               : ADBC_STATUS_IO,
                           "%s", stream->get_last_error(stream));
    stream->release(stream);
    return status;
}

AdbcStatusCode execute_query(AdbcHandle *handle, struct ArrowArrayStream *out, int64_t *rows,
                             AdbcError *error)
{
    g_autoptr(call) started = NULL;
    struct ArrowArrayStream own;
    int64_t count = -1;
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    if (ingest_is_wanted(self))
        return out == NULL
                   ? ingest_execute(self, rows, error)
                   : adbc_fail(error, ADBC_STATUS_INVALID_STATE, "an ingestion gives no rows to read");
    ADBC_TRY(execute_start(handle, &started, error));
    ADBC_TRY(execute_stream(&started, out != NULL ? out : &own, error));
    if (out == NULL)
        ADBC_TRY(count_rows(&own, &count, error));
    if (rows != NULL)
        *rows = count;
    return ADBC_STATUS_OK;
}

AdbcStatusCode execute_schema(AdbcHandle *handle, struct ArrowSchema *out, AdbcError *error)
{
    g_autoptr(call) started = NULL;
    partread_error failure;

    ADBC_TRY(execute_start(handle, &started, error));
    return adbc_report(partread_run_schema(call_run(started), out, &failure), &failure, error);
}

/* The option table takes double quotes on every database. */
static void append_name(GString *name, const char *part)
{
    if (part == NULL || part[0] == '\0')
        return;
    g_autoptr(GString) escaped = g_string_new(part);
    g_string_replace(escaped, "\"", "\"\"", 0);
    g_string_append_printf(name, "%s\"%s\"", name->len > 0 ? "." : "", escaped->str);
}

char *table_name_of(const char *catalog, const char *schema, const char *table)
{
    GString *name = g_string_new(NULL);

    append_name(name, catalog);
    append_name(name, schema);
    append_name(name, table);
    return g_string_free(name, FALSE);
}

AdbcStatusCode table_describe(object *self, const char *catalog, const char *schema, const char *table,
                              bool is_brief, struct ArrowSchema *out, AdbcError *error)
{
    g_autofree char *name = table_name_of(catalog, schema, table);
    g_autoptr(partread_request) request = NULL;
    partread_error failure;

    if (table == NULL || table[0] == '\0')
        return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT, "no table was named");
    ADBC_TRY((is_brief ? options_to_catalog : options_to_request)(self, &request, error));
    ADBC_TRY(adbc_report(partread_request_set(request, "table", name, &failure), &failure, error));
    if (is_brief)
        ADBC_TRY(adbc_report(partread_request_set(request, "where", "1=0", &failure), &failure, error));

    g_autoptr(call) started = call_start(self, request);
    return adbc_report(partread_run_schema(call_run(started), out, &failure), &failure, error);
}

AdbcStatusCode execute_table_schema(AdbcHandle *handle, const char *catalog, const char *schema,
                                    const char *table, struct ArrowSchema *out, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    return table_describe(self, catalog, schema, table, false, out, error);
}

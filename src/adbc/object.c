/* object.c - make and release databases, connections and statements. */
#include "adbc/adbc.h"

static object *make(AdbcHandle *handle, handle_level level)
{
    object *self = g_new(object, 1);

    *self =
        (object){.level = level,
                 .options = g_ptr_array_new_with_free_func(g_free),
                 .transaction = g_atomic_rc_box_dup(sizeof(transaction), &(transaction){.autocommits = true}),
                 .ingestion = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                 .warnings = g_string_new(NULL)};
    return handle->private_data = self;
}

/* A connection can be given options before its parent, and those must still come last. */
static AdbcStatusCode inherit(object *self, const object *parent, AdbcError *error)
{
    if (parent->uri == NULL)
        return adbc_fail(error, ADBC_STATUS_INVALID_STATE,
                         "the database or connection has not been initialized");
    g_free(self->uri);
    self->uri = g_strdup(parent->uri);
    for (guint i = 0; i < parent->options->len; i++)
        g_ptr_array_insert(self->options, (gint)i, g_strdup(parent->options->pdata[i]));
    return ADBC_STATUS_OK;
}

AdbcStatusCode object_of(const AdbcHandle *handle, object **out, AdbcError *error)
{
    *out = handle != NULL ? handle->private_data : NULL;
    if (*out != NULL)
        return ADBC_STATUS_OK;
    adbc_fail(error, ADBC_STATUS_INVALID_STATE, "the handle was never made, or has been released");
    return ADBC_STATUS_INVALID_STATE;
}

AdbcStatusCode database_new(AdbcHandle *handle, G_GNUC_UNUSED AdbcError *error)
{
    make(handle, LEVEL_DATABASE);
    return ADBC_STATUS_OK;
}

AdbcStatusCode database_init(AdbcHandle *handle, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    return self->uri != NULL
               ? ADBC_STATUS_OK
               : adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT,
                           "no source was given; set the option uri, such as postgresql://host/db");
}

AdbcStatusCode connection_new(AdbcHandle *handle, G_GNUC_UNUSED AdbcError *error)
{
    make(handle, LEVEL_CONNECTION);
    return ADBC_STATUS_OK;
}

AdbcStatusCode connection_init(AdbcHandle *handle, AdbcHandle *database, AdbcError *error)
{
    object *self, *parent;

    ADBC_TRY(object_of(handle, &self, error));
    ADBC_TRY(object_of(database, &parent, error));
    return inherit(self, parent, error);
}

AdbcStatusCode statement_new(AdbcHandle *connection, AdbcHandle *handle, AdbcError *error)
{
    object *parent;

    ADBC_TRY(object_of(connection, &parent, error));
    object *self = make(handle, LEVEL_STATEMENT);
    self->connection = parent;
    g_atomic_rc_box_release(self->transaction);
    self->transaction = g_atomic_rc_box_acquire(parent->transaction);
    const AdbcStatusCode status = inherit(self, parent, error);
    if (status != ADBC_STATUS_OK)
        object_release(handle, NULL);
    return status;
}

/* A statement can outlive its connection. */
static void clear_transaction(void *data)
{
    g_clear_pointer(&((transaction *)data)->ingestion, call_end);
}

AdbcStatusCode object_release(AdbcHandle *handle, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    if (self->level == LEVEL_CONNECTION)
        transaction_end(self, false, NULL);
    calls_leave(self);
    ingest_unbind(self);
    g_hash_table_unref(self->ingestion);
    g_atomic_rc_box_release_full(self->transaction, clear_transaction);
    g_free(self->uri);
    g_ptr_array_unref(self->options);
    g_free(self->sql);
    g_string_free(self->warnings, TRUE);
    g_clear_pointer(&handle->private_data, g_free);
    return ADBC_STATUS_OK;
}

/* object.c - make and release databases, connections and statements. */
#include "adbc/adbc.h"

static object *make(AdbcHandle *handle, handle_level level)
{
    object *self = g_new(object, 1);

    *self = (object){.level = level,
                     .options = g_ptr_array_new_with_free_func(g_free),
                     .autocommits = true,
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

/* Nothing is ever written, so there is nothing to commit or to take back. */
AdbcStatusCode connection_end_transaction(AdbcHandle *handle, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    return self->autocommits ? adbc_fail(error, ADBC_STATUS_INVALID_STATE, "autocommit is on")
                             : ADBC_STATUS_OK;
}

AdbcStatusCode statement_new(AdbcHandle *connection, AdbcHandle *handle, AdbcError *error)
{
    object *parent;

    ADBC_TRY(object_of(connection, &parent, error));
    object *self = make(handle, LEVEL_STATEMENT);
    self->connection = parent;
    const AdbcStatusCode status = inherit(self, parent, error);
    if (status != ADBC_STATUS_OK)
        object_release(handle, NULL);
    return status;
}

AdbcStatusCode object_release(AdbcHandle *handle, AdbcError *error)
{
    object *self;

    ADBC_TRY(object_of(handle, &self, error));
    calls_leave(self);
    g_free(self->uri);
    g_ptr_array_unref(self->options);
    g_free(self->sql);
    g_string_free(self->warnings, TRUE);
    g_clear_pointer(&handle->private_data, g_free);
    return ADBC_STATUS_OK;
}

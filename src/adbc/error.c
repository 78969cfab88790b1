/* error.c - failures in ADBC's terms. */
#include "adbc/adbc.h"

#include <string.h>

static void release_error(AdbcError *error)
{
    g_clear_pointer(&error->message, g_free);
    error->release = NULL;
}

AdbcStatusCode adbc_fail(AdbcError *error, AdbcStatusCode status, const char *format, ...)
{
    va_list arguments;

    if (error == NULL)
        return status;
    if (error->release != NULL)
        error->release(error);
    va_start(arguments, format);
    error->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* The caller's mark there would claim that the error has details. */
    error->vendor_code = 0;
    memset(error->sqlstate, 0, sizeof error->sqlstate);
    error->release = release_error;
    return status;
}

static AdbcStatusCode status_of(const partread_error *failure)
{
    if (failure->status == PARTREAD_ERR_CANCELLED)
        return ADBC_STATUS_CANCELLED;
    if (failure->status != PARTREAD_ERR_INPUT)
        return failure->cause == PARTREAD_CAUSE_TIMEOUT ? ADBC_STATUS_TIMEOUT : ADBC_STATUS_IO;
    return g_str_has_prefix(failure->sqlstate, "28") ? ADBC_STATUS_UNAUTHENTICATED
                                                     : ADBC_STATUS_INVALID_ARGUMENT;
}

AdbcStatusCode adbc_report(partread_status status, const partread_error *failure, AdbcError *error)
{
    if (status == PARTREAD_OK)
        return ADBC_STATUS_OK;
    const AdbcStatusCode code = adbc_fail(error, status_of(failure), "%s", failure->message);
    if (error != NULL)
        memcpy(error->sqlstate, failure->sqlstate, strnlen(failure->sqlstate, sizeof error->sqlstate));
    return code;
}

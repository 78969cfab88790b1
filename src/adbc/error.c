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

AdbcStatusCode adbc_forgive(AdbcError *error)
{
    if (error != NULL && error->release != NULL)
        error->release(error);
    return ADBC_STATUS_OK;
}

static AdbcStatusCode status_of(const partread_error *failure)
{
    /* By a SQLSTATE or its class. */
    static const struct {
        const char *sqlstate;
        AdbcStatusCode status;
    } states[] = {{"0A", ADBC_STATUS_NOT_IMPLEMENTED},   {"HY092", ADBC_STATUS_NOT_IMPLEMENTED},
                  {"22", ADBC_STATUS_INVALID_DATA},      {"23", ADBC_STATUS_INTEGRITY},
                  {"28", ADBC_STATUS_UNAUTHENTICATED},   {"42501", ADBC_STATUS_UNAUTHORIZED},
                  {"3D", ADBC_STATUS_NOT_FOUND},         {"3F", ADBC_STATUS_NOT_FOUND},
                  {"42P01", ADBC_STATUS_NOT_FOUND},      {"42S02", ADBC_STATUS_NOT_FOUND},
                  {"42P07", ADBC_STATUS_ALREADY_EXISTS}, {"42S01", ADBC_STATUS_ALREADY_EXISTS}};

    if (failure->status == PARTREAD_ERR_CANCELLED)
        return ADBC_STATUS_CANCELLED;
    if (failure->status == PARTREAD_ERR_IN_DOUBT)
        return ADBC_STATUS_UNKNOWN;
    if (failure->status != PARTREAD_ERR_INPUT)
        return failure->cause == PARTREAD_CAUSE_TIMEOUT ? ADBC_STATUS_TIMEOUT : ADBC_STATUS_IO;
    for (size_t n = 0; n < G_N_ELEMENTS(states); n++) {
        if (g_str_has_prefix(failure->sqlstate, states[n].sqlstate))
            return states[n].status;
    }
    return ADBC_STATUS_INVALID_ARGUMENT;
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

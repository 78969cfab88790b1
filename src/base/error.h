/* error.h - fill a partread_error. Each function returns the status, to be returned in turn. */
#ifndef PARTREAD_BASE_ERROR_H
#define PARTREAD_BASE_ERROR_H
#include "include/partread.h"

#include <glib.h>

partread_status error_input(partread_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);
partread_status error_system(partread_error *err, partread_cause cause, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
partread_status error_cancelled(partread_error *err);
/* "prefix: message" and "message; hint". The status stays as it is. */
partread_status error_prefix(partread_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);
partread_status error_hint(partread_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline partread_status error_code(partread_error *err, const char *sqlstate)
{
    g_strlcpy(err->sqlstate, sqlstate, sizeof err->sqlstate);
    return err->status;
}

/* Returns from the calling function unless the call succeeds. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const partread_status try_status = (call);                                                           \
        if (try_status != PARTREAD_OK)                                                                       \
            return try_status;                                                                               \
    } while (0)

#endif

#include "base/error.h"

#include <stdarg.h>

/* Keeps the message to one line of whole characters. */
static void store(partread_error *err, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    size_t size = 0;

    for (const char *c = valid; *c != '\0' && size + 1 < sizeof err->message; c++) {
        if (!g_ascii_iscntrl(*c) && *c != ' ')
            err->message[size++] = *c;
        else if (size > 0 && err->message[size - 1] != ' ')
            err->message[size++] = ' ';
    }
    const char *end = NULL;
    g_utf8_validate_len(err->message, size, &end);
    err->message[end - err->message] = '\0';
    g_strchomp(err->message);
}

#define FORMAT_INTO_GIVEN()                                                                                  \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    g_autofree char *given = g_strdup_vprintf(format, arguments);                                            \
    va_end(arguments)

static partread_status set(partread_error *err, partread_status status, partread_cause cause,
                           const char *text)
{
    err->status = status;
    err->cause = cause;
    err->sqlstate[0] = '\0';
    store(err, text);
    return status;
}

partread_status error_input(partread_error *err, const char *format, ...)
{
    FORMAT_INTO_GIVEN();
    return set(err, PARTREAD_ERR_INPUT, PARTREAD_CAUSE_OTHER, given);
}

partread_status error_system(partread_error *err, partread_cause cause, const char *format, ...)
{
    FORMAT_INTO_GIVEN();
    return set(err, PARTREAD_ERR_SYSTEM, cause, given);
}

partread_status error_cancelled(partread_error *err)
{
    return set(err, PARTREAD_ERR_CANCELLED, PARTREAD_CAUSE_OTHER, "cancelled");
}

partread_status error_prefix(partread_error *err, const char *format, ...)
{
    FORMAT_INTO_GIVEN();
    g_autofree char *text = g_strconcat(given, ": ", err->message, NULL);
    store(err, text);
    return err->status;
}

partread_status error_hint(partread_error *err, const char *format, ...)
{
    FORMAT_INTO_GIVEN();
    g_autofree char *text = g_strconcat(err->message, "; ", given, NULL);
    store(err, text);
    return err->status;
}

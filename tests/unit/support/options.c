#include "options.h"

#include "base/error.h"

#include <check.h>

partread_status options_set(partread_request *request, const char *options, partread_error *err)
{
    g_auto(GStrv) items = g_strsplit(options, " ", -1);

    for (char **item = items; *item != NULL; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        TRY(partread_request_set(request, pair[0], pair[1], err));
    }
    return PARTREAD_OK;
}

partread_request *options_request(const char *options)
{
    partread_request *request = partread_request_new();
    partread_error err = {0};

    ck_assert_msg(options_set(request, options, &err) == PARTREAD_OK, "%s: %s", options, err.message);
    return request;
}

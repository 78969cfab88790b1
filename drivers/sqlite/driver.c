/* driver.c - the SQLite module's entry point. */
#include "sqlite.h"

#include <pthread.h>

static char client_name[32];

static void name_client(void)
{
    g_snprintf(client_name, sizeof client_name, "SQLite %s", sqlite3_libversion());
}

static const char *client(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, name_client);
    return client_name;
}

const partread_driver *partread_driver_entry(void)
{
    static const partread_driver driver = {
        .abi_version = PARTREAD_DRIVER_ABI,
        .size = sizeof driver,
        .client = client,
        .open = lite_open,
        .connect = lite_connect,
        .close = lite_close,
        .cancel = lite_cancel,
        .lead = lite_lead,
        .share = lite_share,
        .begin = lite_begin,
        .describe = lite_describe,
        .read = lite_read,
        .literal = lite_literal,
        .relation = lite_relation_named,
        .function = lite_function,
        .estimate = lite_estimate,
        .sample = lite_sample,
        .loader = &lite_loader,
        .tables = lite_tables,
    };
    return &driver;
}

/* driver.c - the PostgreSQL module's entry point. */
#include "postgresql.h"

#include <pthread.h>

static char client_name[32];

static void name_client(void)
{
    const int version = PQlibVersion();

    g_snprintf(client_name, sizeof client_name, "libpq %d.%d", version / 10000, version % 10000);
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
        .open = pg_open,
        .connect = pg_connect,
        .close = pg_close,
        .cancel = pg_cancel,
        .lead = pg_lead,
        .share = pg_share,
        .begin = pg_begin,
        .describe = pg_describe,
        .read = pg_read,
        .literal = pg_literal,
        .relation = pg_relation_named,
        .function = pg_function,
        .join = pg_join,
        .export_snapshot = pg_export,
        .import_snapshot = pg_import,
        .count_columns = pg_count_columns,
        .check = pg_check,
        .estimate = pg_estimate,
        .is_volatile = pg_is_volatile,
        .sample = pg_sample,
        .partitions = pg_partitions,
        .loader = &pg_loader,
        .binary_edition = pg_binary_edition,
        .position = pg_position,
        .tables = pg_tables,
        .follower = &pg_follower,
        .find_blocker = pg_find_blocker,
    };
    return &driver;
}

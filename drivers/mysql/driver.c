/* driver.c - the MySQL and MariaDB module's entry point. */
#include "mysql_driver.h"

static char client_name[64];

static void name_client(void)
{
#ifdef MARIADB_PACKAGE_VERSION_ID
    const char *library = "MariaDB Connector/C";
#else
    const char *library = "libmysqlclient";
#endif
    g_snprintf(client_name, sizeof client_name, "%s %s", library, mysql_get_client_info());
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
        .open = my_open,
        .connect = my_connect,
        .close = my_close,
        .cancel = my_cancel,
        .lead = my_lead,
        .share = my_share,
        .begin = my_begin,
        .describe = my_describe,
        .read = my_read,
        .literal = my_literal,
        .relation = my_relation_named,
        .function = my_function,
        .estimate = my_estimate,
        .sample = my_sample,
        .partitions = my_partitions,
        .loader = &my_loader,
        .zone = my_zone,
        .position = my_position,
        .tables = my_tables,
        .follower = &my_follower,
        .find_blocker = my_find_blocker,
    };
    return &driver;
}

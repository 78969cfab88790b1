/* driver.c - the ODBC module's entry point. */
#include "odbc.h"

static const char *client(void)
{
    return "unixODBC";
}

const partread_driver *partread_driver_entry(void)
{
    static const partread_driver driver = {
        .abi_version = PARTREAD_DRIVER_ABI,
        .size = sizeof driver,
        .client = client,
        .open = odbc_open,
        .connect = odbc_connect,
        .close = odbc_close,
        .cancel = odbc_cancel,
        .lead = odbc_lead,
        .share = odbc_share,
        .begin = odbc_begin,
        .describe = odbc_describe,
        .read = odbc_read,
        .literal = odbc_literal,
        .relation = odbc_relation_named,
        .function = odbc_function,
        .join = odbc_join,
        .check = odbc_check_snapshot,
        .estimate = odbc_estimate,
        .is_volatile = odbc_is_volatile,
        .sample = odbc_sample,
        .partitions = odbc_partitions,
        .loader = &odbc_loader,
        .zone = odbc_zone,
        .tables = odbc_tables,
    };
    return &driver;
}

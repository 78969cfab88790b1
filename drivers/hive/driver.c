/* driver.c - the HiveServer2 module's entry point, and the calls that need no statement. */
#include "hive.h"

static const char *client(void)
{
    return "built in, with " OPENSSL_VERSION_TEXT;
}

static partread_status lead(partread_conn *conn, partread_server *server, partread_error *err)
{
    *server =
        (partread_server){.dialect = "hive",
                          .syntax = PARTREAD_SYNTAX_BACKSLASH_ESCAPES | PARTREAD_SYNTAX_DOUBLE_QUOTED_STRINGS,
                          .capabilities = PARTREAD_SERVER_NO_SNAPSHOTS};
    return base_is_cancelled(&conn->base) ? error_cancelled(err) : PARTREAD_OK;
}

static partread_status begin(partread_conn *conn, partread_error *err)
{
    return base_is_cancelled(&conn->base) ? error_cancelled(err) : PARTREAD_OK;
}

static partread_status share(partread_conn *leader, partread_conn *const *jobs G_GNUC_UNUSED, size_t count,
                             const partread_scope *scope G_GNUC_UNUSED, bool *joined, const char **refusal,
                             partread_error *err)
{
    memset(joined, 0, count * sizeof *joined);
    *refusal = "Hive has none";
    err->cause = PARTREAD_CAUSE_OTHER;
    return begin(leader, err);
}

static partread_status partitions(partread_conn *conn, const partread_relation *table,
                                  const partread_partition **out, size_t *count, partread_error *err)
{
    *out = ((const hive_table *)table)->partitions;
    *count = ((const hive_table *)table)->partition_count;
    return begin(conn, err);
}

/* Spark prunes by such a key as NULL, and then shows it to the rest of the query as text. */
static bool is_fragile(partread_conn *conn G_GNUC_UNUSED, const partread_relation *table)
{
    return ((const hive_table *)table)->shows_null_as_text && ((const hive_table *)table)->has_null_text;
}

const partread_driver *partread_driver_entry(void)
{
    static const partread_driver driver = {
        .abi_version = PARTREAD_DRIVER_ABI,
        .size = sizeof driver,
        .client = client,
        .open = hive_open,
        .connect = hive_connect,
        .close = hive_close,
        .cancel = hive_cancel,
        .lead = lead,
        .share = share,
        .begin = begin,
        .describe = hive_describe,
        .read = hive_read,
        .literal = hive_literal,
        .relation = hive_relation,
        .function = hive_function,
        .partitions = partitions,
        .is_fragile = is_fragile,
        .tables = hive_tables,
    };
    return &driver;
}

/* entry.c - the driver's table of functions. */
#include "adbc/adbc.h"

#include <string.h>

static AdbcStatusCode release_driver(AdbcDriver *driver, G_GNUC_UNUSED AdbcError *error)
{
    driver->release = NULL;
    return ADBC_STATUS_OK;
}

AdbcStatusCode AdbcDriverInit(int version, void *driver, AdbcError *error)
{
    static const AdbcDriver table = {
        .release = release_driver,
        .DatabaseNew = database_new,
        .DatabaseInit = database_init,
        .DatabaseSetOption = option_set,
        .DatabaseSetOptionInt = option_set_int,
        .DatabaseGetOption = option_get,
        .DatabaseRelease = object_release,

        .ConnectionNew = connection_new,
        .ConnectionInit = connection_init,
        .ConnectionSetOption = option_set,
        .ConnectionSetOptionInt = option_set_int,
        .ConnectionGetOption = option_get,
        .ConnectionCommit = connection_commit,
        .ConnectionRollback = connection_rollback,
        .ConnectionGetInfo = info_get,
        .ConnectionGetObjects = objects_get,
        .ConnectionGetTableTypes = info_table_types,
        .ConnectionGetTableSchema = execute_table_schema,
        .ConnectionReadPartition = partitions_read,
        .ConnectionCancel = calls_cancel,
        .ConnectionRelease = object_release,

        .StatementNew = statement_new,
        .StatementSetOption = option_set,
        .StatementSetOptionInt = option_set_int,
        .StatementGetOption = option_get,
        .StatementSetSqlQuery = statement_set_sql,
        .StatementPrepare = statement_prepare,
        .StatementBind = statement_bind,
        .StatementBindStream = statement_bind_stream,
        .StatementExecuteQuery = execute_query,
        .StatementExecuteSchema = execute_schema,
        .StatementExecutePartitions = partitions_plan,
        .StatementCancel = calls_cancel,
        .StatementRelease = object_release,
    };

    if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0)
        return adbc_fail(error, ADBC_STATUS_NOT_IMPLEMENTED, "this driver has ADBC 1.0.0 and 1.1.0 only");
    if (driver == NULL)
        return adbc_fail(error, ADBC_STATUS_INVALID_ARGUMENT, "the driver's table is a null pointer");
    memcpy(driver, &table,
           version == ADBC_VERSION_1_0_0 ? offsetof(AdbcDriver, ErrorGetDetailCount) : sizeof table);
    return ADBC_STATUS_OK;
}

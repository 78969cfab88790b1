/* blocker.c - whose lock a connection waits for, as far as this server and this user's privileges tell. */
#include "mysql_driver.h"

#define HOLDER                                                                                               \
    "SELECT CONCAT('a lock of connection ', p.ID, ' (user ', p.USER, ')') FROM "                             \
    "information_schema.PROCESSLIST p "

/* Each ends where the list of the waiting connections goes. */
static const char *const questions[] = {
    HOLDER
    "JOIN information_schema.INNODB_TRX b ON b.trx_mysql_thread_id = p.ID"
    " JOIN information_schema.INNODB_LOCK_WAITS ON blocking_trx_id = b.trx_id"
    " JOIN information_schema.INNODB_TRX w ON w.trx_id = requesting_trx_id WHERE w.trx_mysql_thread_id",
    HOLDER "JOIN sys.innodb_lock_waits ON blocking_pid = p.ID WHERE waiting_pid",
    HOLDER "JOIN sys.schema_table_lock_waits ON blocking_pid = p.ID WHERE blocking_pid <> waiting_pid AND "
           "waiting_pid",
    "SELECT 'another connection''s lock on a table or a name' FROM information_schema.PROCESSLIST"
    " WHERE STATE REGEXP '^Waiting for .*lock|^User lock' AND ID"};

partread_status my_find_blocker(partread_conn *conn, const uint64_t *sessions, size_t count,
                                const char **holder, partread_error *err)
{
    g_autofree char *list = base_list_sessions(sessions, count);

    for (size_t n = 0; n < G_N_ELEMENTS(questions); n++) {
        g_autofree char *sql = g_strdup_printf("%s IN (%s) LIMIT 1", questions[n], list);
        g_autoptr(rowset) rows = rowset_new();
        TRY(my_try_query(conn, rows, err, sql));
        if (rows->count > 0) {
            *holder = base_copy(&conn->base, rowset_text(rows, 0, 0));
            break;
        }
    }
    return PARTREAD_OK;
}

/* identity.c - tell whether two connections have reached the same server.
 *
 * Clones can agree in every setting, so each connection holds a lock with a random name, which only its own
 * server knows of. What the server says of itself serves where it gives no locks, and once the lock has gone
 * with its connection. */
#include "mysql_driver.h"

#include <inttypes.h>

/* The end of a UUID is drawn when the server starts. */
#define SERVER "SELECT HEX(CONCAT_WS(' ', RIGHT(UUID(), 17), @@server_id, @@port, CRC32(@@hostname)))"

enum { SAID, LOCK };

static char *question_about(const my_identity *other)
{
    return other->lock[0] != '\0'
               ? g_strdup_printf(SERVER ", IS_USED_LOCK('%s') IS NOT NULL LIMIT 1", other->lock)
               : g_strdup(SERVER ", 0 LIMIT 1");
}

partread_status my_learn_identity(partread_conn *conn, partread_error *err)
{
    g_autofree char *random = g_uuid_string_random();
    g_autofree char *lock = g_strconcat("partread ", random, NULL);
    g_autofree char *sql = g_strdup_printf(SERVER ", GET_LOCK('%s', 0) LIMIT 1", lock);
    g_autoptr(rowset) rows = rowset_new();

    TRY(my_try_query(conn, rows, err, sql));
    if (rows->count == 0)
        TRY(my_try_query(conn, rows, err, SERVER " LIMIT 1"));
    if (rowset_text(rows, 0, SAID) != NULL)
        g_strlcpy(conn->identity.server, rowset_text(rows, 0, SAID), sizeof conn->identity.server);
    if (rowset_flag(rows, 0, LOCK))
        g_strlcpy(conn->identity.lock, lock, sizeof conn->identity.lock);
    return PARTREAD_OK;
}

/* Asks all before it waits for any. One whose server refuses the question counts as elsewhere. */
partread_status my_are_on_server_of(partread_conn *const *conns, size_t count, const my_identity *other,
                                    bool *out, partread_error *err)
{
    g_autofree char *sql = question_about(other);

    *out = true;
    for (size_t i = 0; i < count; i++)
        TRY(my_send(conns[i], sql, err));
    for (size_t i = 0; i < count; i++) {
        g_autoptr(rowset) rows = rowset_new();
        partread_error failure;
        if (my_collect(conns[i], rows, &failure) != PARTREAD_OK && failure.status != PARTREAD_ERR_INPUT)
            return (*err = failure).status;
        *out = *out && (other->lock[0] != '\0' ? rowset_flag(rows, 0, LOCK)
                                               : rowset_is(rows, 0, SAID, other->server));
    }
    return PARTREAD_OK;
}

bool my_kill_here(MYSQL *mysql, const my_identity *victim, uint64_t thread_id)
{
    g_autofree char *question = question_about(victim);
    g_autoptr(MYSQL_RES) answer = mysql_query(mysql, question) == 0 ? mysql_store_result(mysql) : NULL;
    MYSQL_ROW row = answer != NULL ? mysql_fetch_row(answer) : NULL;

    if (row == NULL)
        return false;
    const bool looks_same = g_strcmp0(row[SAID], victim->server) == 0;
    if (victim->lock[0] != '\0' ? g_strcmp0(row[LOCK], "1") != 0 : !looks_same)
        return looks_same;

    g_autofree char *kill = g_strdup_printf("KILL QUERY %" PRIu64, thread_id);
    mysql_query(mysql, kill);
    return true;
}

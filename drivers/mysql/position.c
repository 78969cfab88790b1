/* position.c - where the jobs' snapshot stands in the binary log.
 *
 * MariaDB tells that of any open snapshot. MySQL does not, so its position is noted while the jobs start, at
 * a time when nothing is known to commit to their tables. */
#include "mysql_driver.h"

enum { FIRST_WITHOUT_MASTER = 80200 };

static void set_file(driver_base *base, const char *file, const char *offset, partread_position *position)
{
    if (file == NULL || file[0] == '\0' || offset == NULL)
        return;
    position->log_file = base_copy(base, file);
    position->offset = g_ascii_strtoull(offset, NULL, 10);
    position->text = base_keep(base, g_strconcat(file, ":", offset, NULL));
    position->is_exact = true;
}

partread_status my_log_status(partread_conn *conn, rowset *rows, partread_error *err)
{
    const bool is_new = !conn->is_mariadb && mysql_get_server_version(conn->mysql) >= FIRST_WITHOUT_MASTER;

    return my_try_query(conn, rows, err, is_new ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
}

partread_status my_note_log_file(partread_conn *leader, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(my_log_status(leader, rows, err));
    set_file(&leader->base, rowset_text(rows, 0, 0), rowset_text(rows, 0, 1), &leader->position);
    return PARTREAD_OK;
}

void my_note_gtids(partread_conn *leader, const char *gtids)
{
    partread_position *position = &leader->position;

    if (gtids == NULL)
        return;
    GString *line = g_string_new(gtids);
    g_string_replace(line, "\n", "", 0);
    position->transactions = base_keep(&leader->base, g_string_free(line, FALSE));
    position->text = position->text != NULL ? position->text : position->transactions;
    position->is_exact = true;
}

partread_status my_position(partread_conn *leader, partread_conn *job, partread_position *out,
                            partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    *out = leader->position;
    if (!leader->is_mariadb)
        return PARTREAD_OK;
    TRY(my_try_query(job, rows, err, "SHOW STATUS LIKE 'binlog_snapshot_%'"));
    set_file(&leader->base, rowset_text(rows, 0, 1), rowset_text(rows, 1, 1), out);
    if (out->log_file == NULL || !leader->needs_position || leader->is_followed)
        return PARTREAD_OK;

    /* The server reads the file up to the offset for this, and gives NULL if it cannot. */
    g_autofree char *file = my_quote(job, out->log_file);
    g_autofree char *sql =
        g_strdup_printf("SELECT BINLOG_GTID_POS(%s, %" G_GUINT64_FORMAT ")", file, out->offset);
    TRY(my_try_query(job, rows, err, sql));
    out->transactions = base_copy(&leader->base, rowset_text(rows, 0, 0));
    return PARTREAD_OK;
}

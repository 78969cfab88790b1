/* dump.c - raw events from either client library.
 *
 * The libraries block, and read ahead of the socket, so it is the server's heartbeats that end a wait. */
#include "follow.h"

#ifdef MARIADB_PACKAGE_VERSION_ID
#include <mariadb_rpl.h>
#endif

#define HEARTBEAT_NANOSECONDS "100000000"

enum { LOG_IS_UNREADABLE = 1236, ID_IS_TAKEN = 4052, END_MARK = 254 };

#ifdef MARIADB_PACKAGE_VERSION_ID
static bool request_dump(MYSQL *mysql, const char *file, uint32_t offset, unsigned int id)
{
    MARIADB_RPL *dump = mariadb_rpl_init(mysql);

    if (dump == NULL)
        return false;
    mariadb_rpl_optionsv(dump, MARIADB_RPL_FILENAME, file, strlen(file));
    mariadb_rpl_optionsv(dump, MARIADB_RPL_START, (unsigned long)offset);
    mariadb_rpl_optionsv(dump, MARIADB_RPL_SERVER_ID, id);
    const bool is_sent = mariadb_rpl_open(dump) == 0;
    mariadb_rpl_close(dump);
    return is_sent;
}

/* This library's own fetch decodes each event, and fails on some of MySQL's. */
static bool read_packet(MYSQL *mysql, const uint8_t **packet, size_t *size)
{
    *size = mysql_net_read_packet(mysql);
    *packet = mysql->net.read_pos;
    return (unsigned int)*size != packet_error;
}
#else
static bool request_dump(MYSQL *mysql, const char *file, uint32_t offset, unsigned int id)
{
    MYSQL_RPL dump = {
        .file_name_length = strlen(file), .file_name = file, .start_position = offset, .server_id = id};

    return mysql_binlog_open(mysql, &dump) == 0;
}

static bool read_packet(MYSQL *mysql, const uint8_t **packet, size_t *size)
{
    MYSQL_RPL dump = {0};
    const bool is_read = mysql_binlog_fetch(mysql, &dump) == 0;

    *packet = dump.buffer;
    *size = dump.size;
    return is_read;
}
#endif

static partread_status dump_error(partread_conn *conn, partread_error *err)
{
    if (my_error(conn, NULL, err) != PARTREAD_ERR_INPUT ||
        (conn->last_error != LOG_IS_UNREADABLE && conn->last_error != ID_IS_TAKEN))
        return err->status;
    err->status = PARTREAD_ERR_SYSTEM;
    err->cause = conn->last_error == ID_IS_TAKEN ? PARTREAD_CAUSE_CONNECTION_LOST : PARTREAD_CAUSE_CONFLICT;
    return err->status;
}

static partread_status open_dump(void *context, const char *file, uint32_t offset, partread_error *err)
{
    partread_conn *conn = context;
    /* A reader with a replica's id would throw that replica off. */
    const unsigned int id = (unsigned int)g_random_int_range(1 << 30, G_MAXINT32);

    if (conn->is_dumping)
        TRY(my_reconnect(conn, err));
    conn->is_dumping = true;
    TRY(follow_ask(conn, NULL, err, "dump", "heartbeat", HEARTBEAT_NANOSECONDS, NULL));
    return request_dump(conn->mysql, file, offset, id) ? PARTREAD_OK : dump_error(conn, err);
}

static partread_status fetch_event(void *context, const uint8_t **event, size_t *size, partread_error *err)
{
    partread_conn *conn = context;

    if (conn->base.settings->timeout > 0)
        conn->heard_at = clock_now();
    if (base_is_cancelled(&conn->base) || !read_packet(conn->mysql, event, size))
        return dump_error(conn, err);
    if (*size == 0 || **event == END_MARK)
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST,
                            "the server has stopped sending its binary log");
    ++*event;
    --*size;
    return PARTREAD_OK;
}

binlog_source dump_source(partread_conn *conn)
{
    return (binlog_source){open_dump, fetch_event, conn};
}

static partread_status probe(partread_conn *side, const partread_conn *other, binlog_place *place,
                             partread_error *err)
{
    const binlog_source source = dump_source(side);
    bool is_same = false;

    TRY(my_connect(side, err));
    TRY(my_are_on_server_of(&side, 1, &other->identity, &is_same, err));
    if (!is_same)
        return error_input(err, "the address leads to more than one server; give the address of the one "
                                "whose log is to be followed");
    return binlog_read_birth(&source, place, err);
}

partread_status dump_read_birth(partread_conn *conn, const partread_conn *other, binlog_place *place,
                                partread_error *err)
{
    const partread_status status = probe(my_open_side(conn), other, place, err);

    my_close_side(conn);
    return status;
}

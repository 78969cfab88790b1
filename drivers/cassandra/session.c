/* session.c - the URL, the login, and frames to and from one node at a time. */
#include "cassandra.h"

enum {
    DEFAULT_PORT = 9042,
    READ_BYTES = 1024 * 1024,
    KEPT_INBOX_BYTES = 4 * 1024 * 1024,
    LOGIN_BYTES = 1024 * 1024
};

partread_conn *cassandra_open(const partread_settings *settings)
{
    partread_conn *conn = g_new0(partread_conn, 1);

    base_init(&conn->base, settings);
    conn->wire = (wire_stream){.base = &conn->base, .fd = -1};
    conn->nodes = g_array_new(FALSE, FALSE, sizeof(cql_node));
    return conn;
}

void cassandra_close(partread_conn *conn)
{
    if (conn == NULL)
        return;
    wire_close(&conn->wire);
    buffer_clear(&conn->inbox);
    g_clear_pointer(&conn->source, url_free);
    g_clear_pointer(&conn->ring, g_array_unref);
    g_array_unref(conn->nodes);
    base_clear(&conn->base);
    g_free(conn);
}

void session_leave(partread_conn *conn)
{
    wire_close(&conn->wire);
    conn->node = (conn->node + 1) % conn->nodes->len;
}

static partread_status leave_unless_ok(partread_conn *conn, partread_status status)
{
    if (status != PARTREAD_OK)
        session_leave(conn);
    return status;
}

partread_status session_send(partread_conn *conn, GBytes *request, partread_error *err)
{
    g_autoptr(GBytes) owned = request;

    return leave_unless_ok(
        conn, wire_write(&conn->wire, g_bytes_get_data(owned, NULL), g_bytes_get_size(owned), err));
}

/* Memory is taken as the bytes come, and not as the length says. */
static partread_status receive(partread_conn *conn, size_t most, cql_frame *out, partread_error *err)
{
    byte_buffer *inbox = &conn->inbox;
    uint8_t head[FRAME_HEAD_BYTES] = {0};

    buffer_empty(inbox, KEPT_INBOX_BYTES);
    TRY(wire_read(&conn->wire, head, sizeof head, err));
    TRY(frame_read_head(head, out, err));
    if (out->size > most) {
        wire_close(&conn->wire);
        return PARTREAD_OK;
    }
    for (size_t size = 0; inbox->size < out->size; inbox->size += size) {
        size = MIN(out->size - inbox->size, (size_t)READ_BYTES);
        uint8_t *room = buffer_room(inbox, size);
        TRY(room != NULL ? wire_read_some(&conn->wire, room, &size, err) : buffer_error(err));
    }
    return frame_read_body(out, inbox->data, err);
}

partread_status session_receive(partread_conn *conn, size_t most, cql_frame *out, partread_error *err)
{
    return leave_unless_ok(conn, receive(conn, most, out, err));
}

static partread_status call(partread_conn *conn, GBytes *request, cql_frame *reply, partread_error *err)
{
    TRY(session_send(conn, request, err));
    TRY(session_receive(conn, LOGIN_BYTES, reply, err));
    if (reply->size > LOGIN_BYTES)
        return frame_malformed(err);
    if (reply->opcode != OP_ERROR)
        return PARTREAD_OK;
    reply_error(reply->body, err);
    return err->status;
}

static partread_status log_in(partread_conn *conn, partread_error *err)
{
    const wire_endpoint *server = &conn->server;
    cql_frame reply = {0};

    TRY(call(conn, frame_startup(), &reply, err));
    if (reply.opcode != OP_AUTHENTICATE)
        return reply.opcode == OP_READY ? PARTREAD_OK : frame_malformed(err);
    if (server->user == NULL || server->password == NULL)
        return error_input(err, "the server wants a login; write cassandra://USER:PASSWORD@HOST/KEYSPACE");
    TRY(call(conn, frame_login(server->user, server->password), &reply, err));
    return reply.opcode == OP_AUTH_SUCCESS
               ? PARTREAD_OK
               : error_input(err, "the server wants a kind of login other than a password, and the driver "
                                  "supports only passwords");
}

/* Through a tunnel, a node's own address may lead to another cluster. */
static partread_status check_identity(partread_conn *conn, const char *id, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    g_auto(cql_page) page = {0};
    cql_frame reply = {0};

    TRY(call(conn, frame_query("SELECT host_id FROM system.local", CONSISTENCY_ONE, 0, NULL), &reply, err));
    TRY(page_read(reply.body, &page, err));
    TRY(page_send(&page, &rows->receiver, err));
    return rowset_is(rows, 0, 0, id)
               ? PARTREAD_OK
               : error_system(err, PARTREAD_CAUSE_OTHER, "it is a node of another cluster");
}

static partread_status use_keyspace(partread_conn *conn, partread_error *err)
{
    g_autofree char *name = sql_quote('"', conn->source->database);
    g_autofree char *sql = g_strconcat("USE ", name, NULL);
    cql_frame reply = {0};

    if (call(conn, frame_query(sql, CONSISTENCY_ONE, 0, NULL), &reply, err) == PARTREAD_OK)
        return PARTREAD_OK;
    return err->status == PARTREAD_ERR_INPUT ? error_hint(err, "check the keyspace's name in the URL")
                                             : err->status;
}

static partread_status enter_node(partread_conn *conn, const cql_node *node, partread_error *err)
{
    conn->server.host = node->host;
    conn->server.port = node->port;
    conn->wire.peer_size = 0;
    conn->wire.deadline = clock_now() + base_connect_seconds(&conn->base);
    TRY(wire_open(&conn->wire, &conn->server, err));
    TRY(log_in(conn, err));
    if (node->id != NULL)
        TRY(check_identity(conn, node->id, err));
    if (conn->source->database != NULL)
        TRY(use_keyspace(conn, err));
    conn->wire.deadline = NO_DEADLINE;
    return PARTREAD_OK;
}

partread_status session_ensure(partread_conn *conn, partread_error *err)
{
    const guint first = conn->node, count = conn->nodes->len;
    partread_error failure = {0};

    if (base_is_cancelled(&conn->base))
        return error_cancelled(err);
    for (guint n = 0; conn->wire.fd < 0 && n < count; n++) {
        const guint place = (first + n) % count;
        const cql_node *node = &g_array_index(conn->nodes, cql_node, place);
        const partread_status status = enter_node(conn, node, &failure);
        conn->node = place;
        if (status == PARTREAD_OK)
            break;
        session_leave(conn);
        if (status == PARTREAD_ERR_CANCELLED)
            return error_cancelled(err);
        /* The user hears of a node that the URL names. */
        if (node->id != NULL)
            continue;
        *err = failure;
        if (err->cause == PARTREAD_CAUSE_CONNECTION_LOST)
            error_system(err, PARTREAD_CAUSE_OTHER, "the server hung up; check whether it needs %s",
                         conn->server.tls == TLS_DISABLED ? "TLS with ssl-mode" : "ssl-cert");
        error_prefix(err, "could not connect to %s port %u", node->host, node->port);
        if (status == PARTREAD_ERR_INPUT)
            break;
    }
    return conn->wire.fd >= 0 ? PARTREAD_OK : err->status;
}

static partread_status parse_consistency(const url *source, uint16_t *out, partread_error *err)
{
    static const char *const names[] = {[1] = "one", "two",          "three",           "quorum",
                                        "all",       "local_quorum", [10] = "local_one"};
    const char *given = url_parameter(source, "consistency");

    for (*out = 0; *out < G_N_ELEMENTS(names); ++*out)
        if (names[*out] != NULL &&
            g_ascii_strcasecmp(names[*out], given != NULL ? given : "local_quorum") == 0)
            return PARTREAD_OK;
    return error_input(err,
                       "the source URL has an unknown consistency; use local_quorum, quorum, all, local_one, "
                       "one, two or three");
}

partread_status cassandra_connect(partread_conn *conn, partread_error *err)
{
    static const char *const own[] = {"consistency", NULL};

    if (base_has_setup(&conn->base))
        return error_input(err, "Cassandra's sessions have no settings; leave %s out",
                           base_setup_flag(&conn->base));
    TRY(url_parse(conn->base.settings->source, &conn->source, err));
    TRY(endpoint_parse(conn->source, DEFAULT_PORT, own, &conn->server, err));
    TRY(parse_consistency(conn->source, &conn->consistency, err));
    g_array_append_val(conn->nodes, ((cql_node){conn->server.host, conn->server.port, NULL}));
    for (guint n = 0; n < conn->source->further_hosts->len; n++) {
        const url_host *other = &g_array_index(conn->source->further_hosts, url_host, n);
        const cql_node node = {other->name != NULL ? other->name : "localhost",
                               other->port != 0 ? other->port : DEFAULT_PORT, NULL};
        g_array_append_val(conn->nodes, node);
    }
    TRY(session_ensure(conn, err));
    return ring_add_peers(conn, err);
}

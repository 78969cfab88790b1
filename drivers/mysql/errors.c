/* errors.c - turn an error number into a status, a cause and one line. Numbers are spelled out,
 * since each library's header lacks the other server's. */
#include "mysql_driver.h"

#include <sys/socket.h>

typedef struct {
    unsigned int codes[12]; /* ends with 0 */
    partread_status status;
    partread_cause cause;
    const char *hint;
} rule;

#define INPUT PARTREAD_ERR_INPUT, PARTREAD_CAUSE_OTHER
#define SYSTEM(cause) PARTREAD_ERR_SYSTEM, PARTREAD_CAUSE_##cause

static const rule rules[] = {
    {{1045, 1698, 1130, 2061}, INPUT, "check the user and the password"},
    {{1044}, INPUT, "check the database's name, and the user's privileges on it"},
    {{1049, 1046}, INPUT, "check the database's name in the URL"},
    {{1142, 1143, 1227, 1370}, INPUT, "check the name, ask for the privilege, or connect as another user"},
    {{1146}, INPUT, "check the table's name"},
    {{1054}, INPUT, "check the column's name"},
    {{1792}, INPUT, "partread only reads, so give it a SELECT that writes and locks nothing"},
    {{2026}, INPUT, "check ssl-mode and ssl-ca"},
    {{2059, 2068}, INPUT, NULL},
    {{1040, 1203, 1226, 1135}, SYSTEM(CONNECTION_LIMIT), "close other connections, or raise the limit"},
    /* A lock that was waited for, a deadlock, or a table that has changed. */
    {{1205, 1213, 1412, 1615, 3572},
     SYSTEM(CONFLICT),
     "another session is changing the table, so run it again"},
    /* A shutdown, a kill, or the network. */
    {{1053, 1927, 4031, 1152, 1158, 1159, 1160, 1161, 3169}, SYSTEM(CONNECTION_LOST), NULL},
    /* A killed statement, or a time limit. */
    {{1317, 1028, 1969, 3024}, SYSTEM(OTHER), NULL},
    /* Disk, memory and the storage engine. */
    {{3, 5, 1021, 1030, 1037, 1038, 1041, 1114, 1026, 1004, 2008}, SYSTEM(OTHER), NULL},
    {{1, 2, 14, 23, 1016, 1024, 1047, 1129, 1180, 1296, 1297}, SYSTEM(OTHER), NULL},
};

static bool is_client_error(unsigned int code)
{
    return (code >= 2000 && code < 3000) || (code >= 5000 && code < 6000);
}

static rule find_rule(unsigned int code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        for (const unsigned int *listed = rules[i].codes; *listed != 0; listed++) {
            if (*listed == code)
                return rules[i];
        }
    }
    return code == 0 || is_client_error(code) ? (rule){{0}, SYSTEM(CONNECTION_LOST), NULL}
                                              : (rule){{0}, INPUT, NULL};
}

partread_status my_report(unsigned int code, const char *sqlstate, const char *message, partread_error *err)
{
    const rule match = find_rule(code);

    error_system(err, match.cause, "%s", message[0] != '\0' ? message : "lost the connection to the server");
    err->status = match.status;
    /* The server gives an unknown database the SQLSTATE of a syntax error. */
    if (code != 0 && !is_client_error(code))
        error_code(err, code == ER_BAD_DB_ERROR ? "3D000" : sqlstate);
    return match.hint != NULL ? error_hint(err, "%s", match.hint) : err->status;
}

partread_status my_error(partread_conn *conn, MYSQL_STMT *statement, partread_error *err)
{
    const double timeout = conn->base.settings->timeout;

    if (statement != NULL && mysql_stmt_errno(statement) != 0) {
        conn->last_error = mysql_stmt_errno(statement);
        my_report(conn->last_error, mysql_stmt_sqlstate(statement), mysql_stmt_error(statement), err);
    } else {
        conn->last_error = mysql_errno(conn->mysql);
        my_report(conn->last_error, mysql_sqlstate(conn->mysql), mysql_error(conn->mysql), err);
    }

    /* A broken TLS stream has the number of a failed handshake. */
    if (conn->last_error == CR_SSL_CONNECTION_ERROR)
        error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection to the server");
    if (!base_is_cancelled(&conn->base) && err->cause != PARTREAD_CAUSE_CONNECTION_LOST &&
        !is_client_error(conn->last_error)) {
        conn->is_busy = false;
        return err->status;
    }

    conn->is_lost = true;
    shutdown(conn->fd, SHUT_RDWR);
    if (base_is_cancelled(&conn->base))
        error_cancelled(err);
    else if (timeout > 0 && clock_now() - conn->heard_at >= timeout && is_client_error(conn->last_error))
        base_timed_out(&conn->base, err);
    else if (err->cause == PARTREAD_CAUSE_CONNECTION_LOST)
        conn->is_busy = false; /* after a restart of the server, the id may be someone else's */
    if (conn->is_busy)
        my_start_kill(conn);
    return err->status;
}

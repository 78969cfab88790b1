/* errors.c - turn what the server or libpq says into a status, a cause and one line. */
#include "postgresql.h"

typedef struct {
    const char *sqlstate; /* a code or a class */
    partread_status status;
    partread_cause cause;
    const char *hint;
} rule;

#define INPUT PARTREAD_ERR_INPUT, PARTREAD_CAUSE_OTHER
#define SYSTEM(cause) PARTREAD_ERR_SYSTEM, PARTREAD_CAUSE_##cause

/* The first match counts. */
static const rule rules[] = {
    {"08", SYSTEM(CONNECTION_LOST), NULL},
    {"25006", INPUT, "partread only reads, so give it a SELECT that writes and locks nothing"},
    {"25P03", SYSTEM(CONNECTION_LOST), NULL},
    {"25P04", SYSTEM(CONNECTION_LOST), NULL},
    {"28", INPUT, "check the user and the password"},
    {"3D000", INPUT, "check the database's name in the URL"},
    {"3F000", INPUT, "check the schema's name"},
    {"40", SYSTEM(CONFLICT), "run it again"},
    {"42501", INPUT, "ask for the privilege, or connect as another user"},
    {"42601", INPUT, "check the SQL"},
    {"42703", INPUT, "check the column's name, and quote it if it has capitals"},
    {"42P01", INPUT, "check the table's name and schema, and quote a name that has capitals"},
    {"53300", SYSTEM(CONNECTION_LIMIT), "close other connections, or raise the limit"},
    {"53", SYSTEM(OTHER), NULL},
    {"55P03", SYSTEM(CONFLICT), "another session is changing the table, so run it again"},
    {"57P01", SYSTEM(CONNECTION_LOST), NULL},
    {"57P02", SYSTEM(CONNECTION_LOST), NULL},
    {"57P05", SYSTEM(CONNECTION_LOST), NULL},
    {"57", SYSTEM(OTHER), NULL},
    {"58", SYSTEM(OTHER), NULL},
    {"72", SYSTEM(CONFLICT), NULL},
    {"F0", SYSTEM(OTHER), NULL},
    {"XX", SYSTEM(OTHER), NULL},
    {"", INPUT, NULL},
};

/* libpq's own failures have no code, and PgBouncer gives 08P01 to all of its. */
static const struct {
    const char *words;
    const char *sqlstate;
} phrases[] = {
    {"no more connections allowed", "53300"},
    {"query_wait_timeout", "53300"},
    {"authentication failed", "28000"},
    {"no password supplied", "28000"},
    {"no such user", "28000"},
    {"no such database", "3D000"},
    {"unsupported startup parameter", "22023"},
    {"invalid integer value", "22023"},
    {"invalid port number", "22023"},
    {" value: \"", "22023"},
    {"could not match", "22023"},
    {"SSL was required", "22023"},
    {"certificate", "22023"},
    {"definition of service", "22023"},
    {"out of memory", "53200"},
};

static const char *guess_sqlstate(const char *message)
{
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        if (strstr(message, phrases[i].words) != NULL)
            return phrases[i].sqlstate;
    }
    return NULL;
}

static partread_status report(partread_error *err, const char *sqlstate, const char *message,
                              const char *server_hint)
{
    const char *guess = sqlstate == NULL || strcmp(sqlstate, "08P01") == 0 ? guess_sqlstate(message) : NULL;
    const char *code = guess != NULL ? guess : sqlstate != NULL ? sqlstate : "08006";
    const rule *match = rules;

    while (!g_str_has_prefix(code, match->sqlstate))
        match++;
    error_system(err, match->cause, "%s", message);
    err->status = match->status;
    /* The lock table is full, which fewer connections may mend. The setting's name is in every language. */
    if (server_hint != NULL && strcmp(code, "53200") == 0 &&
        strstr(server_hint, "locks_per_transaction") != NULL)
        err->cause = PARTREAD_CAUSE_CONNECTION_LIMIT;
    if (sqlstate != NULL)
        g_strlcpy(err->sqlstate, sqlstate, sizeof err->sqlstate);
    if (server_hint != NULL || match->hint != NULL)
        error_hint(err, "%s", server_hint != NULL ? server_hint : match->hint);
    return err->status;
}

partread_status pg_connection_lost(const partread_conn *conn, partread_error *err)
{
    const char *message = PQerrorMessage(conn->pg);
    g_autofree char *line = g_strndup(message, strcspn(message, "\n"));

    if (strstr(line, "memory") != NULL)
        return error_system(err, PARTREAD_CAUSE_OTHER, "%s", line);
    return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection to the server%s%s",
                        line[0] != '\0' ? ": " : "", line);
}

partread_status pg_result_error(const partread_conn *conn, const PGresult *result, partread_error *err)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if (sqlstate == NULL || message == NULL)
        return pg_connection_lost(conn, err);
    if (!conn->base.settings->is_target)
        return report(err, sqlstate, message, PQresultErrorField(result, PG_DIAG_MESSAGE_HINT));

    /* The detail names the key that broke a constraint. */
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    g_autofree char *both = g_strdup_printf("%s: %.200s", message, detail != NULL ? detail : "");
    return report(err, sqlstate, detail != NULL ? both : message,
                  strcmp(sqlstate, "25006") == 0 ? "give a target that can be written to"
                                                 : PQresultErrorField(result, PG_DIAG_MESSAGE_HINT));
}

/* Finds "SEVERITY:  CODE: " in a verbose message, and returns the place of the code. */
static char *find_last_sqlstate(char *message)
{
    char *found = NULL;

    for (char *at = strstr(message, ":  "); at != NULL; at = strstr(at + 1, ":  ")) {
        char *code = at + 3;
        if (strspn(code, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 5 && g_str_has_prefix(code + 5, ": "))
            found = code;
    }
    return found;
}

partread_status pg_connect_error(const PGconn *pg, partread_error *err)
{
    g_autofree char *message = g_strdup(PQerrorMessage(pg));
    char *code = find_last_sqlstate(message);
    char *line = code != NULL ? code + 7 : message;

    line[strcspn(line, "\n")] = '\0';
    if (code != NULL)
        code[5] = '\0';
    report(err, code, line, NULL);
    if (code != NULL)
        error_prefix(err, "could not connect to %s, port %s", PQhost(pg), PQport(pg));
    if (err->cause == PARTREAD_CAUSE_CONNECTION_LOST) {
        err->cause = PARTREAD_CAUSE_OTHER;
        error_hint(err, "check the host and port, and that the server is running");
    }
    return err->status;
}

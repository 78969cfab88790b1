/* errors.c - whose fault a failure is, and whether trying again can help. */
#include "odbc.h"

/* Before there is a connection there is no dialect, and drivers give one state for many causes. */
#define TOO_MANY "too many|connection limit|connection slots|max_(user_)?connections|maximum number of"
#define BAD_LOGIN                                                                                            \
    "password|authenticat|denied|login failed|does not exist|unknown database|not a database|connect failed"

static bool says(const char *pattern, const char *message)
{
    return g_regex_match_simple(pattern, message, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Each layer has put its name in front, and some put a remark of their own on a last line. */
static char *plain_message(const partread_conn *conn)
{
    const char *at = conn->link->message;

    for (const char *end; at[0] == '[' && (end = strchr(at, ']')) != NULL && end[1] != '\0';)
        at = end + 1;
    char *message =
        login_hide_secrets(&conn->login, g_str_has_prefix(at, "ERROR: ") ? at + strlen("ERROR: ") : at);
    char *remark = strstr(message, ";\n");
    if (remark != NULL)
        *remark = '\0';
    return g_strchug(message);
}

static partread_status refuse_connection(const odbc_link *link, const char *message, partread_error *err)
{
    if (g_str_has_prefix(link->state, "IM") || g_str_has_prefix(link->state, "01"))
        return error_input(
            err, "%s; see the drivers with odbcinst -q -d, and the data sources with odbcinst -q -s",
            message);
    if (says(TOO_MANY, link->message))
        return error_system(err, PARTREAD_CAUSE_CONNECTION_LIMIT, "%s", message);
    if (g_str_has_prefix(link->state, "28") || says(BAD_LOGIN, link->message))
        return error_input(err, "cannot connect: %s; check the connection string or the DSN", message);
    return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "cannot connect: %s", message);
}

/* The list holds the server's own numbers, states, and classes of states such as 08xxx. */
static bool is_among(partread_conn *conn, const char *key, const char *standard)
{
    const odbc_link *link = conn->link;
    g_autofree char *code = g_strdup_printf("%d", link->code);
    g_autofree char *class = g_strdup_printf("%.2sxxx", link->state);

    return words_contain(standard, link->state, strlen(link->state)) ||
           words_contain(standard, class, strlen(class)) || profile_lists(conn, key, link->state) ||
           profile_lists(conn, key, class) || profile_lists(conn, key, code);
}

partread_status odbc_error(partread_conn *conn, partread_error *err)
{
    const odbc_link *link = conn->link;
    g_autofree char *message = plain_message(conn);

    if (!link->is_connected)
        return refuse_connection(link, message, err);
    conn->is_lost = is_among(conn, "errors.lost", "08xxx");
    if (conn->is_lost)
        error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection to the server: %s", message);
    else if (is_among(conn, "errors.conflict", "40xxx"))
        error_system(err, PARTREAD_CAUSE_CONFLICT, "%s; another session is in the way, so run it again",
                     message);
    else if (is_among(conn, "errors.system", "HY001 HY008 HY013 HYT00 HYT01 53xxx 57xxx 58xxx"))
        error_system(err, PARTREAD_CAUSE_OTHER, "%s", message);
    else
        error_input(err, "%s", message);
    g_strlcpy(err->sqlstate, link->state, sizeof err->sqlstate);
    return err->status;
}

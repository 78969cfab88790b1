/* identity.c - tell whether two connections have reached the same server, and cancel only there.
 *
 * Each connection leaves a mark with a random name on its server, such as a lock. What the server says of
 * itself serves where it takes no mark, and once the mark has gone with its connection. */
#include "odbc.h"

enum { SAID, HAS_MARK, ID };
enum { MOST_CANCEL_LOGINS = 32 };

partread_status odbc_learn_identity(partread_conn *conn, partread_error *err)
{
    g_autofree char *random = g_uuid_string_random();
    const char *mark = base_keep(&conn->base, g_strconcat("'partread ", random, "'", NULL));
    g_autoptr(rowset) rows = rowset_new();

    conn->identity = (odbc_identity){.mark = mark};
    const partread_status status = odbc_run(conn, "server.mark", FIELDS("mark", mark), NULL, err);
    if (status != PARTREAD_ERR_INPUT)
        TRY(status);
    TRY(odbc_run(conn, "server", FIELDS("mark", mark), rows, err));
    conn->identity.server = base_copy(&conn->base, rowset_text(rows, 0, SAID));
    conn->identity.is_marked = rowset_flag(rows, 0, HAS_MARK);
    conn->identity.id = (uint64_t)rowset_number(rows, 0, ID);
    return PARTREAD_OK;
}

partread_status odbc_is_on_server_of(partread_conn *conn, const odbc_identity *other, bool *out,
                                     partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(odbc_run(conn, "server", FIELDS("mark", other->mark), rows, err));
    *out = other->is_marked ? rowset_flag(rows, 0, HAS_MARK) : rowset_is(rows, 0, SAID, other->server);
    return PARTREAD_OK;
}

/* Owns all that it has, since nobody may wait for its end. */
typedef struct {
    char *login, *question, *server, *statement;
    bool is_marked, is_wide;
} cancellation;

static void release_cancellation(void *data)
{
    cancellation *order = data;

    g_free(order->login);
    g_free(order->question);
    g_free(order->server);
    g_free(order->statement);
    g_free(order);
}

static bool take_step(odbc_link *link, odbc_step step, const char *text)
{
    g_free(link->text);
    link->text = g_strdup(text);
    return step(link);
}

static bool answer_is(const odbc_link *link, size_t column, const char *text)
{
    const partread_field *field = &g_array_index(link->fields, partread_field, column);

    return field->size == strlen(text) && memcmp(field->data, text, field->size) == 0;
}

/* False if the login has reached another server. */
static bool cancel_on(odbc_link *link, const cancellation *order)
{
    if (!take_step(link, step_connect, order->login))
        return true;
    link->is_wide = order->is_wide;
    link->get_data = 0;
    if (!take_step(link, step_execute_directly, order->question) || !step_fetch(link) ||
        link->fields->len <= HAS_MARK)
        return false;

    const bool looks_same = answer_is(link, SAID, order->server);
    if (order->is_marked ? !answer_is(link, HAS_MARK, "1") : !looks_same)
        return looks_same;
    take_step(link, step_execute_directly, order->statement);
    return true;
}

static void run_cancellation(void *data)
{
    const double deadline = clock_now() + CANCEL_PATIENCE;
    bool is_done = false;

    for (uint32_t logins = 0; !is_done && logins < MOST_CANCEL_LOGINS && clock_now() < deadline; logins++) {
        odbc_link *link = link_new();
        is_done = cancel_on(link, data);
        link_release(link);
    }
}

task *odbc_start_cancel(partread_conn *conn)
{
    const char *statement = profile_entry(conn, "server", "cancel");
    const odbc_identity *victim = &conn->identity;

    if (statement == NULL)
        return task_start(link_cancel, link_release, link_share(conn->link));
    if (victim->server == NULL)
        return NULL;

    g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, victim->id);
    cancellation *order = g_new(cancellation, 1);
    *order = (cancellation){
        .login = login_with(&conn->login, conn->options),
        .question = profile_fill(profile_entry(conn, "server", NULL), FIELDS("mark", victim->mark)),
        .server = g_strdup(victim->server),
        .statement = profile_fill(statement, FIELDS("id", id)),
        .is_marked = victim->is_marked,
        .is_wide = conn->link->is_wide};
    return task_start(run_cancellation, release_cancellation, order);
}

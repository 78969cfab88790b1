/* stream.c - run statements, and hand their rows on. */
#include "../kit/instants.h"
#include "../kit/warnings.h"
#include "odbc.h"
#include "plan/sql/text.h"

/* After a fetch has failed, psqlODBC crashes on a rollback to a savepoint. So the whole transaction ends
 * then, which a snapshot does not survive. */
static partread_status recover(partread_conn *conn, bool was_fetching, partread_error *err)
{
    if (!was_fetching || !conn->commits_by_hand)
        return odbc_run(conn, "recover", NULL, NULL, err);
    if (conn->is_in_snapshot)
        return error_system(err, PARTREAD_CAUSE_OTHER, "the snapshot has ended");
    TRY(odbc_execute(conn, "ROLLBACK", NULL, err));
    return odbc_run(conn, "begin", NULL, NULL, err);
}

/* Leaves the connection fit for the next statement, if the failure allows that. */
static partread_status settle(partread_conn *conn, partread_status status)
{
    partread_error ignored;

    if (status == PARTREAD_OK || odbc_call(conn, step_close, NULL, &ignored) != PARTREAD_OK ||
        status == PARTREAD_ERR_CANCELLED || !conn->can_recover)
        return status;
    conn->can_recover = false;
    conn->is_lost = recover(conn, conn->link->cursor != NULL, &ignored) != PARTREAD_OK;
    conn->can_recover = true;
    return status;
}

static partread_status send_rows(partread_conn *conn, partread_receiver *receiver, partread_error *err)
{
    odbc_link *link = conn->link;
    const size_t width = link->columns->len;

    for (size_t i = 0; i < width; i++)
        LINK_COLUMN(link, i)->fetch = odbc_fetch_mode(conn, LINK_COLUMN(link, i));
    while (!link->is_at_end) {
        TRY(odbc_call(conn, step_fetch, NULL, err));
        for (size_t i = 0; receiver != NULL && i < link->fields->len; i += width)
            if (!receiver->row(receiver, &g_array_index(link->fields, partread_field, i), width))
                return error_cancelled(err);
    }
    return PARTREAD_OK;
}

static partread_status execute(partread_conn *conn, const char *sql, partread_receiver *receiver,
                               partread_error *err)
{
    TRY(odbc_check(conn, err));
    conn->link->commits = strcmp(sql, "COMMIT") == 0;
    /* A driver that starts transactions by itself has to know of their end. */
    if (conn->commits_by_hand && (conn->link->commits || strcmp(sql, "ROLLBACK") == 0))
        return odbc_call(conn, step_end_transaction, NULL, err);
    TRY(odbc_call(conn, step_execute_directly, sql, err));
    return send_rows(conn, receiver, err);
}

partread_status odbc_execute(partread_conn *conn, const char *sql, partread_receiver *receiver,
                             partread_error *err)
{
    return settle(conn, execute(conn, sql, receiver, err));
}

/* The entry is cut before its fields are filled, since they may hold anything. */
partread_status odbc_run(partread_conn *conn, const char *key, const char *const *fields, rowset *rows,
                         partread_error *err)
{
    const char *template = profile_entry(conn, key, NULL);
    g_auto(GStrv) statements = g_strsplit(template != NULL ? template : "", ";\n", -1);

    if (rows != NULL)
        rowset_clear(rows);
    for (char **each = statements; *each != NULL; each++) {
        g_autofree char *sql = profile_fill(*each, fields);
        TRY(odbc_execute(conn, sql, rows != NULL && each[1] == NULL ? &rows->receiver : NULL, err));
    }
    return PARTREAD_OK;
}

partread_status odbc_list(partread_conn *conn, odbc_listing listing, const char *const names[3], rowset *rows,
                          partread_error *err)
{
    odbc_link *link = conn->link;

    TRY(odbc_check(conn, err));
    link->listing = listing;
    for (size_t i = 0; i < G_N_ELEMENTS(link->names); i++) {
        g_free(link->names[i]);
        link->names[i] = g_strdup(names[i]);
    }
    const partread_status status = odbc_call(conn, step_list, NULL, err);
    return settle(conn, status == PARTREAD_OK ? send_rows(conn, &rows->receiver, err) : status);
}

partread_status odbc_prepare(partread_conn *conn, const char *sql, partread_error *err)
{
    TRY(settle(conn, odbc_call(conn, step_prepare, sql, err)));
    if (conn->link->parameter_count > 0)
        return error_input(
            err, "the query has a ?, which to ODBC is a parameter; write [[param:NAME]] and give --param");
    if (conn->link->columns->len == 0)
        return error_input(err, "the statement is not a SELECT, or the ODBC driver cannot describe it");
    return PARTREAD_OK;
}

char *odbc_numbered(const char *item, size_t count)
{
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("c%zu", i + 1);
        g_autofree char *filled = profile_fill(item, FIELDS("value", name));
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", filled);
    }
    return g_string_free(list, FALSE);
}

static char *with_first_branch(partread_conn *conn, const char *sql)
{
    const char *entry = profile_entry(conn, "read", "first_branch");
    g_autoptr(sql_text) text = NULL;
    partread_error unused;
    uint32_t first = UINT32_MAX;

    if (entry == NULL || sql_lex(conn->dialect, sql, &text, &unused) != PARTREAD_OK)
        return g_strdup(sql);
    for (uint32_t i = 0; i < text->count; i = token_skip(text, i)) {
        if (first == UINT32_MAX && token_is(text, i, "select values"))
            first = token_at(text, i)->start;
        if (first == UINT32_MAX || !token_is(text, i, "union intersect except"))
            continue;
        g_autofree char *nulls = odbc_numbered("NULL", conn->link->columns->len);
        g_autofree char *branch = profile_fill(entry, FIELDS("nulls", nulls));
        return g_strdup_printf("%.*s%s %s", (int)first, sql, branch, sql + first);
    }
    return g_strdup(sql);
}

/* Where the driver would change values on their way, the server is asked for them in another form. */
static char *safe_form(partread_conn *conn, const char *sql)
{
    const char *wrapper = profile_entry(conn, "read", NULL), *json = profile_entry(conn, "read", "json");

    if (wrapper == NULL)
        return NULL;
    g_autofree char *query = with_first_branch(conn, sql);
    g_autofree char *columns = odbc_numbered("{value}", conn->link->columns->len);
    const char *item = profile_entry(conn, "read", "item");
    g_autofree char *items = odbc_numbered(item != NULL ? item : "{value}", conn->link->columns->len);
    g_autofree char *outputs =
        json != NULL ? json_rows_outputs(json, conn->link->columns->len) : g_strdup(columns);

    return profile_fill(wrapper,
                        FIELDS("query", query, "columns", columns, "items", items, "outputs", outputs));
}

static partread_status read_records(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                    partread_error *err)
{
    g_auto(record_reader) reader = {0};

    record_reader_init(&reader, conn, receiver);
    const partread_status status = execute(conn, sql, &reader.receiver, err);
    return reader.is_damaged ? error_system(err, PARTREAD_CAUSE_CONFLICT,
                                            "a row does not have the query's columns; run it again")
                             : status;
}

static partread_status check_header(const partread_conn *conn, const char *sql, partread_error *err)
{
    const size_t width = conn->link->columns->len;
    g_autofree partread_column *columns = g_new0(partread_column, width);

    for (size_t i = 0; i < width; i++)
        columns[i].name = LINK_COLUMN(conn->link, i)->name;
    return base_check_header(&conn->base, sql, columns, width, err);
}

static partread_status read_prepared(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                     partread_error *err)
{
    const size_t width = conn->link->columns->len;
    g_autofree char *safe = safe_form(conn, sql);

    if (safe != NULL && (conn->tags_values || profile_flag(conn, "read.record")))
        return read_records(conn, safe, receiver, err);
    TRY(odbc_call(conn, safe != NULL ? step_execute_directly : step_execute, safe, err));
    if (conn->link->columns->len != width)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "the columns changed while the read was starting; run it again");
    return send_rows(conn, receiver, err);
}

static partread_status read_whole(partread_conn *conn, const char *sql, partread_receiver *receiver,
                                  partread_error *err)
{
    const inquiry server = odbc_inquiry(conn);

    TRY(settle(conn, read_prepared(conn, sql, receiver, err)));
    return warnings_judge(&server, sql, err);
}

/* For the columns that the link has now. NULL if they need none. */
static instant_reader *find_instants(partread_conn *conn, partread_receiver *receiver)
{
    const size_t width = conn->link->columns->len;
    instant_reader *instants = NULL;

    for (size_t i = 0; !zone_is_utc(&conn->zone) && i < width; i++) {
        if (!odbc_is_instant(conn, LINK_COLUMN(conn->link, i)))
            continue;
        if (instants == NULL)
            instants = instant_reader_new(&conn->zone, width, receiver);
        instant_reader_add(instants, i, LINK_COLUMN(conn->link, i)->name);
    }
    return instants;
}

partread_status odbc_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                          partread_error *err)
{
    const inquiry server = odbc_inquiry(conn);

    TRY(odbc_prepare(conn, sql, err));
    TRY(settle(conn, check_header(conn, sql, err)));

    g_autoptr(instant_reader) instants = find_instants(conn, receiver);
    if (instants == NULL)
        return read_whole(conn, sql, receiver, err);
    TRY(instant_reader_start(instants, &server, sql, err));
    TRY(odbc_prepare(conn, instants->sql, err));
    return instant_reader_end(instants, read_whole(conn, instants->sql, &instants->receiver, err), err);
}

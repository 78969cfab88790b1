/* feed.c - a follower's connection, its name, and how far behind it is. */
#include "follow.h"

#include <inttypes.h>

#define CLAIM_SECONDS "3"

partread_status follow_ask(partread_conn *conn, rowset *rows, partread_error *err, const char *name, ...)
{
    g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = g_strconcat("binlog.", name, NULL);
    inquiry server;
    va_list pairs;

    va_start(pairs, name);
    for (char *field; (field = va_arg(pairs, char *)) != NULL;)
        g_hash_table_insert(fields, field, va_arg(pairs, char *));
    va_end(pairs);
    if (rows != NULL)
        rowset_clear(rows);
    conn->last_error = 0;
    TRY(my_inquiry(conn, &server, err));
    if (dialect_template(server.dialect, key) == NULL)
        return error_input(err, "the dialect lacks %s under [sql]", key);
    g_autofree char *sql = template_expand(dialect_template(server.dialect, key), fields);
    return my_query(conn, rows, err, "%s", sql);
}

partread_status follow_tolerate(partread_conn *conn, partread_status status)
{
    return status == PARTREAD_ERR_INPUT && conn->last_error != 0 ? PARTREAD_OK : status;
}

const char *follow_setting(const my_feed *state, const char *name)
{
    for (size_t i = 0; i < state->settings->count; i++)
        if (rowset_is(state->settings, i, 0, name) && rowset_text(state->settings, i, 1) != NULL)
            return rowset_text(state->settings, i, 1);
    return "";
}

static char *account_of(const partread_conn *conn, const char *user)
{
    const char *at = strrchr(user, '@');
    g_autofree char *name = g_strndup(user, at != NULL ? (size_t)(at - user) : strlen(user));
    g_autofree char *left = my_quote(conn, name), *right = my_quote(conn, at != NULL ? at + 1 : "%");

    return g_strconcat(left, "@", right, NULL);
}

static partread_status attach(partread_conn *conn, const partread_feed *feed, partread_error *err)
{
    my_feed *state = conn->feed = g_new(my_feed, 1);
    g_autoptr(rowset) session = rowset_new();

    *state = (my_feed){.feed = feed,
                       .table_count = feed->table_count,
                       .settings = rowset_new(),
                       .facts = g_new0(table_facts, feed->table_count),
                       .obstacles = g_ptr_array_new_with_free_func(g_free),
                       .surveys = BASE_NEW(&conn->base, partread_table_survey, feed->table_count),
                       .seen_marks = g_ptr_array_new_with_free_func(g_free),
                       .marks = BASE_NEW(&conn->base, partread_table_mark, feed->table_count),
                       .anchor_marks = BASE_NEW(&conn->base, partread_table_mark, feed->table_count),
                       .anchor = g_string_new(NULL),
                       .end = g_string_new(NULL)};
    if (conn->is_tidb || conn->is_vitess)
        return error_input(err, "%s has no binary log that can be followed; use copy with --watermark",
                           conn->is_tidb ? "TiDB" : "Vitess");
    TRY(follow_ask(conn, state->settings, err, "settings", NULL));
    TRY(follow_ask(conn, session, err, "session", NULL));
    g_strlcpy(state->server, follow_setting(state, conn->is_mariadb ? "server_id" : "server_uuid"),
              sizeof state->server);
    state->account = account_of(conn, session->count > 0 ? rowset_text(session, 0, SESSION_USER) : "");
    state->pads_chars = rowset_flag(session, 0, SESSION_PADS_CHARS);
    state->breaks_lines = rowset_flag(session, 0, SESSION_BREAKS_LINES);
    state->logs_cascades = strcmp(follow_setting(state, "innodb_native_foreign_keys"), "OFF") == 0;
    return PARTREAD_OK;
}

const partread_feed *my_feed_of(const partread_conn *conn)
{
    return conn->feed->feed;
}

void my_feed_free(my_feed *state)
{
    if (state == NULL)
        return;
    binlog_decoder_free(state->decoder);
    for (size_t i = 0; i < state->table_count; i++)
        facts_clear(&state->facts[i]);
    rowset_free(state->settings);
    g_ptr_array_unref(state->obstacles);
    g_ptr_array_unref(state->seen_marks);
    g_string_free(state->anchor, TRUE);
    g_string_free(state->end, TRUE);
    g_free(state->facts);
    g_free(state->account);
    g_free(state);
}

/* As SQL. A lock's name is short, and belongs to the whole server. */
static char *lock_name(const partread_conn *conn)
{
    g_autofree char *whole = g_strconcat(conn->feed->feed->name, " ", conn->database, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);

    return g_strdup_printf("'partread follow %.40s'", digest);
}

static partread_status claim(partread_conn *conn, partread_error *err)
{
    g_autofree char *lock = lock_name(conn);
    g_autoptr(rowset) rows = rowset_new();

    TRY(follow_ask(conn, rows, err, "claim", "lock", lock, "seconds", CLAIM_SECONDS, NULL));
    return rowset_flag(rows, 0, 0)
               ? PARTREAD_OK
               : error_system(err, PARTREAD_CAUSE_CONFLICT,
                              "another follower named %s is running; stop it, or give another --name",
                              conn->feed->feed->name);
}

static partread_status confirm(partread_conn *conn, const char *position G_GNUC_UNUSED, partread_error *err)
{
    return my_begin(conn, err);
}

static partread_status drop(partread_conn *conn, bool *has_dropped, partread_error *err)
{
    *has_dropped = false;
    return my_begin(conn, err);
}

static partread_status find_end(partread_conn *conn, binlog_place *out, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(my_log_status(conn, rows, err));
    if (rows->count == 0)
        return error_input(err, "the server has no binary log, or %s may not see where it ends",
                           conn->feed->account);
    *out = (binlog_place){.offset = (uint64_t)rowset_number(rows, 0, 1)};
    g_strlcpy(out->server, conn->feed->server, sizeof out->server);
    g_strlcpy(out->file, rowset_text(rows, 0, 0), sizeof out->file);
    return PARTREAD_OK;
}

static partread_status end(partread_conn *conn, const char **position, partread_error *err)
{
    binlog_place place;

    TRY(find_end(conn, &place, err));
    binlog_place_write(&place, conn->feed->end);
    *position = conn->feed->end->str;
    return PARTREAD_OK;
}

static const char *for_people(const binlog_place *place, GString *room)
{
    g_string_printf(room, "%s:%" PRIu64, place->file, place->offset);
    return room->str;
}

static partread_status status(partread_conn *conn, const char *position, partread_feed_status *out,
                              partread_error *err)
{
    g_autofree char *lock = lock_name(conn);
    g_autoptr(rowset) rows = rowset_new();
    binlog_place place = {0}, last = {0};

    TRY(follow_ask(conn, rows, err, "is_claimed", "lock", lock, NULL));
    TRY(find_end(conn, &last, err));
    *out = (partread_feed_status){
        .end = for_people(&last, conn->feed->end), .lag_bytes = -1, .is_running = rowset_flag(rows, 0, 0)};
    if (position == NULL)
        return PARTREAD_OK;
    TRY(follow_ask(conn, rows, err, "files", NULL));
    TRY(follow_find_loss(conn, position, rows, &out->lost, err));
    if (binlog_place_read(position, &place))
        out->position = for_people(&place, conn->feed->anchor);
    if (out->lost != NULL)
        return PARTREAD_OK;
    out->lag_bytes = -(int64_t)place.offset;
    for (size_t i = 0; i < rows->count; i++)
        if (binlog_file_number(rowset_text(rows, i, 0)) >= binlog_file_number(place.file))
            out->lag_bytes += (int64_t)rowset_number(rows, i, 1);
    return PARTREAD_OK;
}

const partread_follower my_follower = {
    .attach = attach,
    .claim = claim,
    .survey = follow_survey,
    .publish = my_begin,
    .anchor = follow_anchor,
    .keep = my_begin,
    .compare = follow_compare,
    .end = end,
    .start = follow_start,
    .next = follow_next,
    .confirm = confirm,
    .status = status,
    .drop = drop,
};

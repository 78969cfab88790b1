/* stream.c - the changes after a position. */
#include "follow.h"

enum { HELD_BYTES = 16 * 1024 * 1024 };

partread_status follow_start(partread_conn *conn, const char *from, const char *until, const bool *is_skipped,
                             partread_error *err)
{
    my_feed *state = conn->feed;
    binlog_table *tables = BASE_NEW(&conn->base, binlog_table, state->table_count);
    g_autoptr(GHashTable) maps = g_hash_table_new(g_str_hash, g_str_equal);
    const binlog_source source = dump_source(conn);
    binlog_place first, last;

    if (!binlog_place_read(from, &first) || strcmp(first.server, state->server) != 0 ||
        (until != NULL && (!binlog_place_read(until, &last) || strcmp(last.server, state->server) != 0)))
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "the position is not in this server's binary log");
    for (size_t i = 0; i < state->table_count; i++) {
        const table_facts *facts = &state->facts[i];
        if (facts->mark == NULL || facts->obstacles->len > 0)
            return error_system(err, PARTREAD_CAUSE_CONFLICT, "%s has changed while the stream was starting",
                                state->feed->tables[i].sql_name);
        TRY(spelling_of(conn, facts, state->feed->tables[i].width, maps, &tables[i], err));
    }
    g_clear_pointer(&state->decoder, binlog_decoder_free);
    state->decoded = (binlog_feed){tables,           state->table_count, conn->zone,
                                   conn->is_mariadb, conn->folds_names,  state->logs_cascades,
                                   HELD_BYTES};
    state->decoder =
        binlog_decoder_new(&state->decoded, &source, &first, until != NULL ? &last : NULL, is_skipped);
    return PARTREAD_OK;
}

partread_status follow_next(partread_conn *conn, double seconds, partread_change *out, partread_error *err)
{
    /* Most calls give a row at once, and are spared the clock. */
    for (double deadline = 0;;) {
        TRY(binlog_decoder_next(conn->feed->decoder, out, err));
        if (out->kind != PARTREAD_CHANGE_NONE)
            return PARTREAD_OK;
        const double now = clock_now();
        deadline = deadline > 0 ? deadline : now + seconds;
        if (now >= deadline)
            return PARTREAD_OK;
    }
}

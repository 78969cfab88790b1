/* decoder.c - follow the log's transactions, and give their changes one at a time.
 *
 * The events of an XA transaction are held as they come, and replayed where it commits. */
#include "../../kit/sqltext.h"
#include "prepared.h"
#include "tables.h"

struct binlog_decoder {
    const binlog_feed *feed;
    event_reader log;
    binlog_place until;
    bool has_until, has_reached;
    GString *position; /* after the last transaction */

    logged_tables tables;
    row_reader rows;
    byte_buffer sql;
    GArray *queue; /* changes that wait for their turn */
    guint given;
    partread_error refusal;
    char *refusal_gap;

    bool is_in_group;       /* since a GTID */
    bool is_in_transaction; /* a statement does not end the group */
    bool has_changes;
    GHashTable *savepoints; /* a name -> its number */
    uint64_t savepoint_count;

    prepared_set xa;
    prepared *holding, *replaying;
    binlog_place resume; /* after the commit of the one that is replayed */
    uint32_t commit_time;
};

static void note_place(binlog_decoder *self)
{
    binlog_place_write(&self->log.place, self->position);
    self->has_reached = self->has_until && !binlog_place_is_before(&self->log.place, &self->until);
}

binlog_decoder *binlog_decoder_new(const binlog_feed *feed, const binlog_source *source,
                                   const binlog_place *from, const binlog_place *until,
                                   const bool *is_skipped)
{
    binlog_decoder *self = g_new(binlog_decoder, 1);

    *self = (binlog_decoder){.feed = feed,
                             .log = {.source = *source, .place = *from},
                             .until = until != NULL ? *until : *from,
                             .has_until = until != NULL,
                             .position = g_string_new(NULL),
                             .rows.zone = &feed->zone,
                             .queue = g_array_new(FALSE, FALSE, sizeof(partread_change)),
                             .savepoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    logged_tables_init(&self->tables, feed, is_skipped);
    prepared_set_init(&self->xa, from, feed->held_bytes);
    note_place(self);
    return self;
}

void binlog_decoder_free(binlog_decoder *self)
{
    if (self == NULL)
        return;
    logged_tables_clear(&self->tables);
    prepared_free(self->holding);
    prepared_free(self->replaying);
    prepared_set_clear(&self->xa);
    events_clear(&self->log);
    rows_clear(&self->rows);
    buffer_clear(&self->sql);
    g_string_free(self->position, TRUE);
    g_hash_table_unref(self->savepoints);
    g_array_unref(self->queue);
    g_free(self->refusal_gap);
    g_free(self);
}

static void give(binlog_decoder *self, partread_change change)
{
    g_array_append_val(self->queue, change);
}

static void note_effect(void *context, size_t table, const char *why)
{
    binlog_decoder *self = context;

    if (self->tables.layouts[table].is_skipped)
        return;
    self->tables.layouts[table].is_skipped = why != NULL;
    self->has_changes = true;
    give(self, (partread_change){.kind = why != NULL ? PARTREAD_CHANGE_GAP : PARTREAD_CHANGE_TRUNCATE,
                                 .table = table,
                                 .text = why});
}

static void lose_all(binlog_decoder *self, const char *why)
{
    for (size_t i = 0; i < self->feed->table_count; i++)
        note_effect(self, i, why);
}

static void leave_group(binlog_decoder *self, bool is_undone)
{
    if (is_undone && self->has_changes)
        give(self, (partread_change){.kind = PARTREAD_CHANGE_UNDO});
    self->is_in_group = self->is_in_transaction = self->has_changes = false;
    self->savepoint_count = 0;
    g_hash_table_remove_all(self->savepoints);
    g_array_set_size(self->tables.mapped, 0);
    g_clear_pointer(&self->holding, prepared_free);
}

static void end_group(binlog_decoder *self, uint32_t time, bool is_undone)
{
    if (self->replaying != NULL) {
        if (self->replaying->allowance == NULL)
            events_seek(&self->log, &self->resume);
        g_clear_pointer(&self->replaying, prepared_free);
        time = self->commit_time;
    }
    leave_group(self, is_undone);
    note_place(self);
    give(self, (partread_change){.kind = PARTREAD_CHANGE_COMMIT, .text = self->position->str, .time = time});
}

static void replay(binlog_decoder *self, prepared *transaction, uint32_t time)
{
    self->replaying = transaction;
    self->resume = self->log.place;
    self->commit_time = time;
    self->is_in_group = self->is_in_transaction = true;
    if (transaction->allowance == NULL)
        events_seek(&self->log, &transaction->start);
}

static void begin(binlog_decoder *self, bool is_xa)
{
    self->is_in_group = self->is_in_transaction = true;
    if (is_xa && self->replaying == NULL)
        self->holding = prepared_new(&self->log, &self->xa.allowance);
}

static void hold(binlog_decoder *self, const binlog_event *event, query_kind kind)
{
    prepared_hold(self->holding, event);
    if (event->kind == EVENT_PREPARE && !prepared_commits(event)) {
        prepared_add(&self->xa, event, g_steal_pointer(&self->holding));
        end_group(self, event->time, false);
    } else if (event->kind == EVENT_PREPARE || event->kind == EVENT_COMMIT || kind == QUERY_COMMIT) {
        replay(self, g_steal_pointer(&self->holding), event->time);
    } else if (kind == QUERY_ROLLBACK || kind == QUERY_XA_ROLLBACK) {
        end_group(self, event->time, true);
    }
}

static partread_status commit_prepared(binlog_decoder *self, cursor xid, uint32_t time, partread_error *err)
{
    prepared *transaction = NULL;

    if (self->replaying != NULL)
        return events_malformed(&self->log, err);
    TRY(prepared_take(&self->xa, &self->log, xid, &transaction, err));
    if (transaction != NULL) {
        replay(self, transaction, time);
        return PARTREAD_OK;
    }
    lose_all(self, "may have been changed by an XA transaction whose rows are no longer in the log");
    end_group(self, time, false);
    return PARTREAD_OK;
}

static void take_savepoint(binlog_decoder *self, const logged_query *query)
{
    word_reader words = words_start(query, self->feed->is_mariadb);
    g_autofree char *given = words_take_name(&words);
    g_autofree char *name = g_utf8_validate(given, -1, NULL) ? sql_lower_case(given) : g_strdup(given);
    void *number = NULL;

    if (query->kind == QUERY_SAVEPOINT) {
        if (self->has_changes)
            give(self,
                 (partread_change){.kind = PARTREAD_CHANGE_SAVEPOINT, .savepoint = ++self->savepoint_count});
        g_hash_table_insert(self->savepoints, g_steal_pointer(&name),
                            GSIZE_TO_POINTER(self->savepoint_count));
    } else if (self->has_changes && g_hash_table_lookup_extended(self->savepoints, name, NULL, &number)) {
        give(self, (partread_change){.kind = PARTREAD_CHANGE_UNDO, .savepoint = GPOINTER_TO_SIZE(number)});
    } else if (self->has_changes) {
        lose_all(self, "may have been changed by a rollback to a savepoint that is not in the log");
    }
}

static partread_status take_query(binlog_decoder *self, const logged_query *query, uint32_t time,
                                  partread_error *err)
{
    switch (query->kind) {
    case QUERY_BEGIN:
    case QUERY_XA_START:
        begin(self, query->kind == QUERY_XA_START);
        break;
    case QUERY_SAVEPOINT:
    case QUERY_ROLLBACK_TO:
        take_savepoint(self, query);
        break;
    case QUERY_XA_COMMIT:
        return commit_prepared(self, query->sql, time, err);
    case QUERY_XA_ROLLBACK:
        prepared_forget(&self->xa, query->sql);
        end_group(self, time, true);
        break;
    case QUERY_COMMIT:
    case QUERY_ROLLBACK:
        end_group(self, time, query->kind == QUERY_ROLLBACK);
        break;
    case QUERY_OTHER:
        query_find_effects(query, self->feed, note_effect, self);
        if (!self->is_in_transaction)
            end_group(self, time, false);
        break;
    case QUERY_XA_END:
        break;
    }
    return PARTREAD_OK;
}

/* A table map, or rows. */
static bool take_table_event(binlog_decoder *self, const binlog_event *event)
{
    const bool is_map = event->kind == EVENT_TABLE_MAP;
    cursor body = event->body;
    table_layout *layout = (is_map ? logged_tables_map : logged_tables_find)(&self->tables, &body);
    const char *gap = NULL;

    if (layout == NULL || body.is_bad)
        return !body.is_bad;
    if (is_map)
        gap = table_map_take(layout, body);
    else if (!rows_start(&self->rows, layout, event, body, &gap))
        return false;
    if (gap != NULL)
        note_effect(self, (size_t)(layout - self->tables.layouts), gap);
    self->has_changes = self->has_changes || !is_map;
    return true;
}

static partread_status take_event(binlog_decoder *self, const binlog_event *event, partread_error *err)
{
    logged_query query = {0};

    if (event->kind == EVENT_QUERY && !query_read(event, &self->sql, &query))
        return events_malformed(&self->log, err);
    /* A crash can leave a file that ends within a transaction. */
    if (self->replaying == NULL && self->is_in_group && (event->kind == EVENT_GTID || !self->log.has_format))
        leave_group(self, true);
    if (self->holding != NULL && event->kind != EVENT_NOTHING) {
        hold(self, event, query.kind);
        return PARTREAD_OK;
    }

    switch (event->kind) {
    case EVENT_GTID:
        self->is_in_group = true;
        if (event->opens)
            begin(self, event->opens_xa);
        return PARTREAD_OK;
    case EVENT_QUERY:
        return take_query(self, &query, event->time, err);
    case EVENT_TABLE_MAP:
    case EVENT_INSERT:
    case EVENT_UPDATE:
    case EVENT_PARTIAL_UPDATE:
    case EVENT_DELETE:
        return take_table_event(self, event) ? PARTREAD_OK : events_malformed(&self->log, err);
    case EVENT_COMMIT:
    case EVENT_PREPARE:
        end_group(self, event->time, false);
        return PARTREAD_OK;
    case EVENT_LOAD:
    case EVENT_UNKNOWN:
        lose_all(self, event->kind == EVENT_LOAD ? LOGGED_AS_SQL
                                                 : "may have changes that the log does not give as rows");
        if (!self->is_in_transaction)
            end_group(self, event->time, false);
        return PARTREAD_OK;
    case EVENT_ASIDE:
        if (!self->is_in_group)
            end_group(self, 0, false);
        return PARTREAD_OK;
    default:
        return PARTREAD_OK;
    }
}

/* A server may have a file and yet refuse an event in it, as MySQL does after gtid_mode has changed. No
 * survey can see that, and only fresh copies get past it. */
static partread_status read_event(binlog_decoder *self, binlog_event *out, partread_error *err)
{
    if (self->refusal.status != PARTREAD_OK)
        return (*err = self->refusal).status;
    if (self->replaying != NULL && self->replaying->allowance != NULL) {
        *out = prepared_replay(self->replaying);
        return PARTREAD_OK;
    }
    if (events_next(&self->log, out, err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (err->cause != PARTREAD_CAUSE_CONFLICT || !self->log.has_format)
        return err->status;
    self->refusal = *err;
    self->refusal_gap = g_strdup_printf("may have changes that the server will not send (%s)", err->message);
    lose_all(self, self->refusal_gap);
    return PARTREAD_OK;
}

partread_status binlog_decoder_next(binlog_decoder *self, partread_change *out, partread_error *err)
{
    *out = (partread_change){0};
    if (self->rows.rows.left == 0 && self->given == self->queue->len) {
        binlog_event event;

        if (self->has_reached) {
            *out = (partread_change){.kind = PARTREAD_CHANGE_END, .text = self->position->str};
            return PARTREAD_OK;
        }
        g_array_set_size(self->queue, 0);
        self->given = 0;
        TRY(read_event(self, &event, err));
        TRY(take_event(self, &event, err));
    }
    if (self->given < self->queue->len) {
        *out = g_array_index(self->queue, partread_change, self->given++);
    } else if (self->rows.rows.left > 0) {
        out->table = (size_t)(self->rows.layout - self->tables.layouts);
        if (!rows_next(&self->rows, out))
            return self->rows.room.has_failed ? buffer_error(err) : events_malformed(&self->log, err);
    }
    return PARTREAD_OK;
}

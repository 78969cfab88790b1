/* decoder.c - follow the log's transactions, and give their changes one at a time.
 *
 * The events of an XA transaction are held as they come, and replayed where it commits. */
#include "../../kit/sqltext.h"
#include "prepared.h"
#include "rows.h"

enum { TABLE_ID_BYTES = 6, ENDS_STATEMENT = 1 };

typedef struct {
    uint64_t id;
    table_layout *layout; /* NULL for a table that is not followed */
} mapped_table;

struct binlog_decoder {
    const binlog_feed *feed;
    event_reader log;
    binlog_place until;
    bool has_until, has_reached;
    GString *position; /* after the last transaction */

    table_layout *layouts;
    GHashTable *by_name;
    GString *name;
    GArray *mapped; /* mapped_table, of the present statement */
    row_reader rows;
    byte_buffer sql;
    GArray *queue; /* changes that wait for their turn */
    guint given;
    partread_error refusal;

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

static const char *name_key(binlog_decoder *self, cursor schema, cursor table)
{
    GString *key = g_string_truncate(self->name, 0);

    g_string_append_len(key, (const char *)schema.at, (gssize)schema.left);
    g_string_append_c(key, '\1');
    g_string_append_len(key, (const char *)table.at, (gssize)table.left);
    if (self->feed->folds_names && g_utf8_validate(key->str, -1, NULL)) {
        g_autofree char *lower = sql_lower_case(key->str);
        g_string_assign(key, lower);
    }
    return key->str;
}

static cursor cursor_of(const char *text)
{
    return (cursor){(const uint8_t *)text, strlen(text), false};
}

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
                             .layouts = g_new(table_layout, feed->table_count),
                             .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .name = g_string_new(NULL),
                             .mapped = g_array_new(FALSE, FALSE, sizeof(mapped_table)),
                             .rows.zone = &feed->zone,
                             .queue = g_array_new(FALSE, FALSE, sizeof(partread_change)),
                             .savepoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < feed->table_count; i++) {
        const binlog_table *table = &feed->tables[i];
        table_map_init(&self->layouts[i], table, is_skipped != NULL && is_skipped[i]);
        g_hash_table_insert(self->by_name,
                            g_strdup(name_key(self, cursor_of(table->schema), cursor_of(table->name))),
                            &self->layouts[i]);
    }
    prepared_set_init(&self->xa, from, feed->held_bytes);
    note_place(self);
    return self;
}

void binlog_decoder_free(binlog_decoder *self)
{
    if (self == NULL)
        return;
    for (size_t i = 0; i < self->feed->table_count; i++)
        table_map_clear(&self->layouts[i]);
    prepared_free(self->holding);
    prepared_free(self->replaying);
    prepared_set_clear(&self->xa);
    events_clear(&self->log);
    rows_clear(&self->rows);
    buffer_clear(&self->sql);
    g_string_free(self->position, TRUE);
    g_string_free(self->name, TRUE);
    g_hash_table_unref(self->by_name);
    g_hash_table_unref(self->savepoints);
    g_array_unref(self->mapped);
    g_array_unref(self->queue);
    g_free(self->layouts);
    g_free(self);
}

static void give(binlog_decoder *self, partread_change change)
{
    g_array_append_val(self->queue, change);
}

static void note_effect(void *context, size_t table, const char *why)
{
    binlog_decoder *self = context;

    if (self->layouts[table].is_skipped)
        return;
    self->layouts[table].is_skipped = why != NULL;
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
    g_array_set_size(self->mapped, 0);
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

static bool take_table_map(binlog_decoder *self, cursor body)
{
    mapped_table table = {.id = take_le(&body, TABLE_ID_BYTES)};
    cursor names[2];

    take(&body, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        names[i] = take(&body, take_le(&body, 1));
        take(&body, 1);
    }
    table.layout = g_hash_table_lookup(self->by_name, name_key(self, names[0], names[1]));
    g_array_append_val(self->mapped, table);

    const char *gap =
        table.layout != NULL && !table.layout->is_skipped ? table_map_take(table.layout, body) : NULL;
    if (gap != NULL)
        note_effect(self, (size_t)(table.layout - self->layouts), gap);
    return !body.is_bad;
}

static bool take_rows(binlog_decoder *self, const binlog_event *event)
{
    cursor body = event->body;
    const uint64_t id = take_le(&body, TABLE_ID_BYTES), flags = take_le(&body, 2);
    const char *gap = NULL;
    guint i = self->mapped->len;

    while (i > 0 && g_array_index(self->mapped, mapped_table, i - 1).id != id)
        i--;
    table_layout *layout = i > 0 ? g_array_index(self->mapped, mapped_table, i - 1).layout : NULL;
    if ((flags & ENDS_STATEMENT) != 0)
        g_array_set_size(self->mapped, 0);
    /* An event of no table can end a statement. */
    if (layout == NULL || layout->is_skipped)
        return i > 0 || (id & 0xFFFFFF) == 0xFFFFFF;
    if (!rows_start(&self->rows, layout, event, body, &gap))
        return false;
    if (gap != NULL)
        note_effect(self, (size_t)(layout - self->layouts), gap);
    self->has_changes = true;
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
        return take_table_map(self, event->body) ? PARTREAD_OK : events_malformed(&self->log, err);
    case EVENT_INSERT:
    case EVENT_UPDATE:
    case EVENT_PARTIAL_UPDATE:
    case EVENT_DELETE:
        return take_rows(self, event) ? PARTREAD_OK : events_malformed(&self->log, err);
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
    g_string_printf(self->name, "may have changes that the server will not send (%s)", err->message);
    lose_all(self, self->name->str);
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
        out->table = (size_t)(self->rows.layout - self->layouts);
        if (!rows_next(&self->rows, out))
            return self->rows.room.has_failed ? buffer_error(err) : events_malformed(&self->log, err);
    }
    return PARTREAD_OK;
}

#include "prepared.h"

static void free_entry(void *transaction)
{
    prepared_free(transaction);
}

void prepared_set_init(prepared_set *set, const binlog_place *from, size_t allowance)
{
    *set =
        (prepared_set){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry), allowance, *from};
}

void prepared_set_clear(prepared_set *set)
{
    g_hash_table_unref(set->waiting);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(prepared_set, prepared_set_clear)

prepared *prepared_new(const event_reader *log, size_t *allowance)
{
    prepared *transaction = g_new0(prepared, 1);

    transaction->start = log->place;
    transaction->start.offset = log->group_offset;
    transaction->allowance = allowance;
    return transaction;
}

static void let_go(prepared *transaction)
{
    if (transaction->allowance != NULL)
        *transaction->allowance += transaction->events.size;
    transaction->allowance = NULL;
    buffer_clear(&transaction->events);
}

void prepared_free(prepared *transaction)
{
    if (transaction != NULL)
        let_go(transaction);
    g_free(transaction);
}

void prepared_hold(prepared *transaction, const binlog_event *event)
{
    const size_t size = sizeof *event + event->body.left;

    if (transaction->allowance == NULL || size > *transaction->allowance ||
        buffer_room(&transaction->events, size) == NULL) {
        let_go(transaction);
        return;
    }
    *transaction->allowance -= size;
    buffer_append(&transaction->events, event, sizeof *event);
    buffer_append(&transaction->events, event->body.at, event->body.left);
}

binlog_event prepared_replay(prepared *transaction)
{
    const uint8_t *at = transaction->events.data + transaction->replayed;
    binlog_event event;

    memcpy(&event, at, sizeof event);
    event.body.at = at + sizeof event;
    transaction->replayed += sizeof event + event.body.left;
    return event;
}

bool prepared_commits(const binlog_event *event)
{
    return event->body.left > 0 && event->body.at[0] != 0;
}

/* An XID is kept as SQL spells it, in lower case. */
static char *key_of(cursor xid)
{
    return g_ascii_strdown((const char *)xid.at, (gssize)xid.left);
}

void prepared_add(prepared_set *set, const binlog_event *event, prepared *transaction)
{
    cursor body = event->body;
    GString *key = g_string_new(NULL);

    take(&body, 1);
    const uint64_t format = take_le(&body, 4), global = take_le(&body, 4), branch = take_le(&body, 4);
    for (size_t part = 0; part < 2; part++) {
        const cursor bytes = take(&body, part == 0 ? global : branch);
        g_string_append(key, "x'");
        for (size_t i = 0; i < bytes.left; i++)
            g_string_append_printf(key, "%02x", bytes.at[i]);
        g_string_append(key, "',");
    }
    g_string_append_printf(key, "%" G_GUINT64_FORMAT, format);
    g_hash_table_insert(set->waiting, g_string_free(key, FALSE), transaction);
}

void prepared_forget(prepared_set *set, cursor xid)
{
    g_autofree char *key = key_of(xid);

    g_hash_table_remove(set->waiting, key);
}

/* Finds those that are still waiting at the end of a part of one file. */
static partread_status scan(prepared_set *found, event_reader *log, const binlog_place *end,
                            partread_error *err)
{
    g_auto(byte_buffer) room = {0};

    events_seek(log, &found->known_from);
    while (log->is_unpacking || binlog_place_is_before(&log->place, end)) {
        binlog_event event;
        logged_query query;

        TRY(events_next(log, &event, err));
        if (event.kind == EVENT_PREPARE && !prepared_commits(&event))
            prepared_add(found, &event, prepared_new(log, NULL));
        if (event.kind == EVENT_QUERY && query_read(&event, &room, &query) && query.kind >= QUERY_XA_COMMIT)
            prepared_forget(found, query.sql);
    }
    return PARTREAD_OK;
}

/* An XID can be used again, so what is known of later times stays. */
static gboolean hand_over(void *key, void *transaction, void *waiting)
{
    return !g_hash_table_contains(waiting, key) && g_hash_table_insert(waiting, key, transaction);
}

static partread_status search(prepared_set *set, event_reader *log, const char *key, partread_error *err)
{
    while (!g_hash_table_contains(set->waiting, key)) {
        binlog_place start = set->known_from;
        g_auto(prepared_set) found;

        start.offset = BINLOG_FIRST_OFFSET;
        const bool has_more = set->known_from.offset > BINLOG_FIRST_OFFSET || binlog_place_step_back(&start);
        prepared_set_init(&found, &start, 0);
        if (!has_more)
            break;
        if (scan(&found, log, &set->known_from, err) != PARTREAD_OK)
            return err->cause == PARTREAD_CAUSE_CONFLICT ? PARTREAD_OK : err->status;
        g_hash_table_foreach_steal(found.waiting, hand_over, set->waiting);
        set->known_from = start;
    }
    return PARTREAD_OK;
}

partread_status prepared_take(prepared_set *set, event_reader *log, cursor xid, prepared **out,
                              partread_error *err)
{
    g_autofree char *key = key_of(xid);
    g_autofree void *own_key = NULL;
    void *found = NULL;

    if (!g_hash_table_contains(set->waiting, key)) {
        const binlog_place here = log->place;
        TRY(search(set, log, key, err));
        events_seek(log, &here);
    }
    g_hash_table_steal_extended(set->waiting, key, &own_key, &found);
    *out = found;
    return PARTREAD_OK;
}

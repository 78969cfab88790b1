/* The rows come sorted by all of their items, so equal rows are neighbours and cancel at once. The others
 * wait until their key's last row, and are then paired in their order. */
#include "rows/compare/match.h"

#include "base/row/field_bytes.h"

#include <stdlib.h>

enum { MOST_WAITING_BYTES = 32 * 1024 * 1024, MOST_TOLERATED_ROWS = 2000 };

/* One side's rows of the present key that have no equal. Only those that may be needed are kept. */
typedef struct {
    byte_buffer records;
    uint64_t kept, count;
} unmatched_rows;

typedef struct {
    const match_rules *rules;
    uint64_t *counts;
    uint64_t listed;
    byte_buffer key;
    byte_buffer latest[SIDE_COUNT]; /* the present row, as each side that has it shows it */
    uint64_t copies[SIDE_COUNT];
    unmatched_rows left[SIDE_COUNT];
    partread_error *err;
} matcher;

static const sort_record *record_at(const byte_buffer *records, size_t place)
{
    return (const sort_record *)(records->data + place);
}

static bool report(matcher *m, difference_kind kind, const sort_record *source, const sort_record *target)
{
    const match_rules *rules = m->rules;

    if (kind == ROW_EXTRA && rules->ignores_extra)
        return true;
    m->counts[kind]++;
    if (m->listed == rules->most_listed)
        return true;
    m->listed++;
    char *line = difference_to_json(rules, (const sort_record *const[]){source, target});
    const bool goes_on = line != NULL ? rules->list(rules->context, line) == 0 || error_cancelled(m->err) == 0
                                      : buffer_error(m->err) == PARTREAD_OK;
    free(line);
    return goes_on;
}

static bool is_near(const match_rules *rules, const sort_record *source, const sort_record *target)
{
    const uint8_t *a = record_key(source), *b = record_key(target);

    for (size_t n = 0; n < rules->count; n++) {
        const partread_field first = field_next(&a), second = field_next(&b);
        if (difference_in_item(rules, n, &first, &second))
            return false;
    }
    return true;
}

static void remove_record(unmatched_rows *from, size_t place)
{
    uint8_t *const at = from->records.data + place;
    const size_t size = record_size((const sort_record *)at);

    from->records.size -= size;
    memmove(at, at + size, from->records.size - place);
    from->kept--;
    from->count--;
}

static void cancel_near_rows(matcher *m)
{
    byte_buffer *sources = &m->left[SIDE_SOURCE].records, *targets = &m->left[SIDE_TARGET].records;

    for (size_t s = 0; s < sources->size;) {
        size_t t = 0;
        while (t < targets->size && !is_near(m->rules, record_at(sources, s), record_at(targets, t)))
            t += record_size(record_at(targets, t));
        if (t == targets->size) {
            s += record_size(record_at(sources, s));
            continue;
        }
        remove_record(&m->left[SIDE_SOURCE], s);
        remove_record(&m->left[SIDE_TARGET], t);
    }
}

static bool end_key(matcher *m)
{
    size_t places[SIDE_COUNT] = {0};

    if (m->rules->tolerance != NULL)
        cancel_near_rows(m);
    const uint64_t sources = m->left[SIDE_SOURCE].count, targets = m->left[SIDE_TARGET].count;
    for (uint64_t n = 0; n < MAX(sources, targets); n++) {
        const sort_record *rows[SIDE_COUNT] = {NULL};
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            rows[side] = n < m->left[side].kept ? record_at(&m->left[side].records, places[side]) : NULL;
            places[side] += rows[side] != NULL ? record_size(rows[side]) : 0;
        }
        const difference_kind kind = n >= targets ? ROW_MISSING : n >= sources ? ROW_EXTRA : ROW_CHANGED;
        if (!report(m, kind, rows[SIDE_SOURCE], rows[SIDE_TARGET]))
            return false;
    }
    for (size_t side = 0; side < SIDE_COUNT; side++)
        m->left[side].records.size = m->left[side].kept = m->left[side].count = 0;
    return true;
}

static bool end_row(matcher *m)
{
    const size_t side = m->copies[SIDE_SOURCE] > m->copies[SIDE_TARGET] ? SIDE_SOURCE : SIDE_TARGET;
    const uint64_t surplus = m->copies[side] - m->copies[SIDE_TARGET - side];
    const bool tolerates = m->rules->tolerance != NULL;
    unmatched_rows *left = &m->left[side];

    m->copies[SIDE_SOURCE] = m->copies[SIDE_TARGET] = 0;
    left->count += surplus;
    while (left->kept < left->count && (tolerates || left->kept < m->rules->most_listed - m->listed)) {
        if ((left->kept > 0 && left->records.size > MOST_WAITING_BYTES) ||
            (tolerates && left->kept == MOST_TOLERATED_ROWS))
            return error_input(
                       m->err,
                       "too many differing rows have the same key, so they cannot be paired; add columns to "
                       "--match-key") == PARTREAD_OK;
        buffer_append(&left->records, m->latest[side].data, m->latest[side].size);
        left->kept++;
    }
    return !left->records.has_failed || buffer_error(m->err) == PARTREAD_OK;
}

static void keep(byte_buffer *into, const void *data, size_t size)
{
    into->size = 0;
    buffer_append(into, data, size);
}

static bool is_present_row(const matcher *m, const sort_record *record)
{
    const size_t side = m->copies[SIDE_SOURCE] > 0 ? SIDE_SOURCE : SIDE_TARGET;

    return m->copies[side] > 0 && record_at(&m->latest[side], 0)->key_size == record->key_size &&
           memcmp(record_key(record_at(&m->latest[side], 0)), record_key(record), record->key_size) == 0;
}

static bool take(void *context, const sort_record *record)
{
    matcher *m = context;
    const uint8_t *items = record_key(record);
    const size_t side = items[record->key_size];

    if (*m->rules->is_stopping)
        return error_cancelled(m->err) == PARTREAD_OK;
    if (!is_present_row(m, record)) {
        const uint8_t *end = items;
        for (size_t n = 0; n < m->rules->key_count; n++)
            field_next(&end);
        const size_t size = (size_t)(end - items);
        const bool is_new_key = size != m->key.size || memcmp(items, m->key.data, size) != 0;
        if (!end_row(m) || (is_new_key && !end_key(m)))
            return false;
        keep(&m->key, items, size);
    }
    if (m->copies[side]++ == 0)
        keep(&m->latest[side], record, record_size(record));
    return (!m->key.has_failed && !m->latest[side].has_failed) || buffer_error(m->err) == PARTREAD_OK;
}

partread_status pair_rows(const match_rules *rules, row_store *const stores[SIDE_COUNT],
                          uint64_t counts[DIFFERENCE_KINDS], partread_error *err)
{
    matcher m = {.rules = rules, .counts = counts, .err = err};

    memset(counts, 0, DIFFERENCE_KINDS * sizeof *counts);
    const bool is_done = row_store_unsettled(stores, take, &m, rules->is_stopping, err) == PARTREAD_OK &&
                         end_row(&m) && end_key(&m);
    buffer_clear(&m.key);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        buffer_clear(&m.latest[side]);
        buffer_clear(&m.left[side].records);
    }
    return is_done ? PARTREAD_OK : err->status;
}

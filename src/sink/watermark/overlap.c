#include "sink/watermark/overlap.h"

#include "base/json_text.h"
#include "sink/watermark/loaded.h"

#include <pthread.h>
#include <xxhash.h>

typedef struct {
    print_set prints;
    loaded_matches matches;
    uint64_t assumed; /* rows that were taken for loaded with no fingerprint to show it */
} slice_notes;

struct overlap {
    const watermark_source *source;
    level low, high, last, floor;
    bool is_first, may_repeat, must_repeat, is_judged;
    GArray *key; /* empty where the whole row counts */
    json_t *key_names;
    loaded_rows *loaded; /* NULL if the last run has kept no prints that this one can use */
    uint64_t rows_at_last;
    GArray *loaded_key; /* as key, for those */

    pthread_mutex_t lock;
    GHashTable *slices; /* lock: id to slice_notes, until the slice ends */
    print_set prints;   /* lock */
    uint64_t assumed;   /* lock */
};

static uint64_t group_of(const level *value)
{
    return level_hash(value) | UINT64_C(1) << 63;
}

static row_print print_of(const overlap *self, const GArray *key, const level *value,
                          const partread_field *fields)
{
    const column_list columns = self->source->shape->columns;
    const uint64_t group = group_of(value);
    uint64_t hash = group;

    for (size_t k = 0; k < (key->len > 0 ? key->len : columns.count); k++) {
        const size_t n = key->len > 0 ? g_array_index(key, size_t, k) : k;
        /* An instant's text follows the session's zone. */
        const level instant =
            columns.at[n].value_type.id == PARTREAD_TYPE_INSTANT ? level_of_field(&fields[n]) : (level){0};
        if (instant.kind != LEVEL_NONE)
            hash = XXH64("", 0, hash + level_hash(&instant));
        else if (fields[n].form == PARTREAD_FIELD_NULL)
            hash = XXH64("", 0, ~hash);
        else
            hash = XXH64(fields[n].data, fields[n].size, hash + fields[n].form);
    }
    return (row_print){key->len == 0 ? group : 0, hash};
}

static bool passes(const overlap *self, const partread_field *fields, slice_notes *notes)
{
    const level value = level_of_field(&fields[self->source->index]);
    const bool has_level = value.kind != LEVEL_NONE;

    if (has_level && (level_compare(&value, &self->high) > 0 || level_compare(&value, &self->low) < 0))
        return false;
    const bool may_be_loaded = has_level ? level_compare(&value, &self->last) <= 0 : !self->is_first;
    if (!has_level || level_compare(&value, &self->floor) >= 0)
        prints_add(&notes->prints, print_of(self, self->key, &value, fields));
    if (!may_be_loaded || self->must_repeat)
        return true;
    if (self->loaded == NULL) {
        notes->assumed += has_level && !self->may_repeat;
        return self->may_repeat;
    }
    return !loaded_match(self->loaded, print_of(self, self->loaded_key, &value, fields), &notes->matches);
}

typedef struct {
    row_encoder base;
    overlap *owner;
    slice_notes *notes;
    uint64_t rows;
} overlap_filter;

static bool take_row(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    overlap_filter *self = (overlap_filter *)receiver;
    partread_receiver *inner = &self->base.inner->receiver;

    self->rows++;
    return !passes(self->owner, fields, self->notes) || inner->row(inner, fields, count);
}

static bool take_rows(partread_receiver *receiver, const partread_field *fields, const uint64_t *origins,
                      size_t count, size_t width)
{
    overlap_filter *self = (overlap_filter *)receiver;
    partread_receiver *inner = &self->base.inner->receiver;

    self->rows += count;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && passes(self->owner, fields + end * width, self->notes))
            end++;
        if (end > first && !inner->rows(inner, fields + first * width,
                                        origins != NULL ? origins + first : NULL, end - first, width)) {
            receiver->culprit = inner->culprit;
            return false;
        }
    }
    return true;
}

static void reset_filter(row_encoder *base)
{
    overlap_filter *self = (overlap_filter *)base;

    overlap_end_slice(self->owner, base->slice, false);
    self->notes = g_new0(slice_notes, 1);
    pthread_mutex_lock(&self->owner->lock);
    g_hash_table_insert(self->owner->slices, GUINT_TO_POINTER(base->slice), self->notes);
    pthread_mutex_unlock(&self->owner->lock);
    self->rows = 0;
}

row_encoder *overlap_encoder(overlap *self, row_encoder *inner)
{
    static const row_encoder_type type = {.reset = reset_filter};

    if (self == NULL)
        return inner;
    overlap_filter *made = g_new(overlap_filter, 1);
    *made = (overlap_filter){
        .base = {.receiver = {.row = take_row, .rows = inner->receiver.rows != NULL ? take_rows : NULL},
                 .type = &type,
                 .inner = inner,
                 .rows_taken = &made->rows},
        .owner = self};
    return &made->base;
}

static void end_notes(overlap *self, slice_notes *notes, bool keeps)
{
    if (keeps) {
        prints_merge(&self->prints, &notes->prints);
        self->assumed += notes->assumed;
    }
    if (self->loaded != NULL)
        loaded_settle(self->loaded, &notes->matches, keeps);
    prints_clear(&notes->prints);
    g_free(notes);
}

void overlap_end_slice(overlap *self, uint32_t slice, bool keeps)
{
    void *notes = NULL;

    if (self == NULL)
        return;
    pthread_mutex_lock(&self->lock);
    if (g_hash_table_steal_extended(self->slices, GUINT_TO_POINTER(slice), NULL, &notes))
        end_notes(self, notes, keeps);
    pthread_mutex_unlock(&self->lock);
}

typedef struct {
    partread_receiver receiver;
    const overlap *owner;
} counter;

static bool count_row(partread_receiver *receiver, const partread_field *fields, G_GNUC_UNUSED size_t count)
{
    const overlap *self = ((const counter *)receiver)->owner;
    const level value = level_of_field(fields);

    loaded_count(self->loaded, group_of(&value));
    return true;
}

static partread_status count_groups(const overlap *self, const overlap_rules *rules, partread_error *err)
{
    const watermark_source *source = self->source;
    const database db = source->shape->db;
    counter rows = {{.row = count_row}, self};
    g_autofree char *condition = NULL;

    TRY(source_filter(source, source->inner, rules->low, rules->last, rules->has_no_levels, &condition, err));
    g_autofree char *sql = source_select(source, "{column}", condition);
    return db.driver->read(db.conn, sql, &rows.receiver, err);
}

static partread_status take_kept(overlap *self, const overlap_rules *rules, partread_error *err)
{
    const json_t *names = json_object_get(rules->kept, "key");

    for (size_t k = 0; k < json_array_size(names); k++) {
        const char *name = json_string_value(json_array_get(names, k));
        size_t place = 0;
        if (name == NULL || columns_match(self->source->shape->columns, name, &place) == 0)
            return error_input(err, "the last run told its rows apart by %s; select that column once more",
                               name != NULL ? name : "a column");
        g_array_append_val(self->loaded_key, place);
    }
    self->loaded = loaded_new(rules->kept);
    if (self->loaded == NULL)
        return error_input(err, "the watermark's state in the target is damaged; restore it, or start again");
    if (self->may_repeat && !loaded_has_prints(self->loaded))
        g_clear_pointer(&self->loaded, loaded_free);
    if (self->may_repeat)
        return PARTREAD_OK;
    const bool has_groups = self->loaded_key->len == 0 && loaded_has_prints(self->loaded);
    self->is_judged = !has_groups || rules->counts_groups;
    return has_groups && rules->counts_groups ? count_groups(self, rules, err) : PARTREAD_OK;
}

partread_status overlap_new(const overlap_rules *rules, overlap **out, partread_error *err)
{
    const column_list columns = rules->source->shape->columns;
    overlap *self = *out = g_new(overlap, 1);

    *self = (overlap){.source = rules->source,
                      .low = level_of_text(rules->low),
                      .high = level_of_text(rules->high),
                      .last = level_of_text(rules->last),
                      .floor = level_of_text(rules->floor),
                      .is_first = rules->is_first,
                      .may_repeat = rules->may_repeat,
                      .must_repeat = rules->must_repeat,
                      .key = g_array_new(FALSE, FALSE, sizeof(size_t)),
                      .key_names = json_array(),
                      .rows_at_last = rules->rows_at_last,
                      .loaded_key = g_array_new(FALSE, FALSE, sizeof(size_t)),
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .slices = g_hash_table_new(NULL, NULL)};
    /* A row that may be repeated has to be, if any of its values has changed. */
    if (!self->may_repeat)
        g_array_append_vals(self->key, rules->key->data, rules->key->len);
    for (guint k = 0; k < self->key->len; k++)
        json_array_append_new(self->key_names,
                              text_to_json(columns.at[g_array_index(self->key, size_t, k)].name));
    const bool is_by_key = json_array_size(json_object_get(rules->kept, "key")) > 0;
    return rules->kept == NULL || (self->may_repeat && is_by_key) ? PARTREAD_OK : take_kept(self, rules, err);
}

void overlap_free(overlap *self)
{
    GHashTableIter slices;

    if (self == NULL)
        return;
    g_hash_table_iter_init(&slices, self->slices);
    for (void *notes; g_hash_table_iter_next(&slices, NULL, &notes);)
        end_notes(self, notes, false);
    g_hash_table_unref(self->slices);
    loaded_free(self->loaded);
    prints_clear(&self->prints);
    g_array_unref(self->key);
    g_array_unref(self->loaded_key);
    json_decref(self->key_names);
    pthread_mutex_destroy(&self->lock);
    g_free(self);
}

partread_status overlap_finish(overlap *self, json_t **kept, bool *is_sure, partread_error *err)
{
    const loaded_verdict verdict = self->is_judged ? loaded_judge(self->loaded) : LOADED_SURE;

    if (verdict == LOADED_OUTDATED)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "rows at the last run's watermark were written while this run started");
    *is_sure = verdict == LOADED_SURE && (self->rows_at_last == 0 || self->assumed <= self->rows_at_last);
    *kept = prints_to_json(&self->prints);
    json_object_set(*kept, "key", self->key_names);
    return PARTREAD_OK;
}

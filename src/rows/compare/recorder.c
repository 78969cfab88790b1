#include "rows/compare/recorder.h"

#include "base/row/field_bytes.h"
#include "base/spill/spill_file.h"

enum { CHUNK_BYTES = 256 * 1024, KEPT_CAPACITY = 8 * CHUNK_BYTES, DATE_SIZE = 10, SHOWN_BYTES = 60 };

typedef struct {
    row_encoder base;
    const recorder_rules *rules;
    route_finder *finder;
    byte_buffer records;
    uint32_t held;
    uint64_t taken;
    canonical_room room;
} recorder;

/* As text, so that equal values are equal bytes. */
INLINE void append_text(byte_buffer *to, partread_field value)
{
    value.form = value.form != PARTREAD_FIELD_NULL ? PARTREAD_FIELD_TEXT : PARTREAD_FIELD_NULL;
    field_append(to, &value);
}

static void drop_rows(recorder *self)
{
    buffer_empty(&self->records, KEPT_CAPACITY);
    self->held = 0;
}

static bool flush(row_encoder *base)
{
    recorder *self = (recorder *)base;
    const recorder_rules *rules = self->rules;
    const size_t size = self->records.size;

    if (self->held == 0)
        return true;
    spill_end_chunk(&self->records, 0, self->held);
    if (self->records.has_failed || self->room.text.has_failed)
        return buffer_error(&base->error) == PARTREAD_OK;

    const chunk made = {self->records.data, self->records.size, self->held};
    const bool goes_on = rules->stored != NULL
                             ? row_store_write(rules->stored, rules->first_slice + base->slice, &made,
                                               &base->error) == PARTREAD_OK
                             : base->deliver(base->context, &made, size);
    drop_rows(self);
    return goes_on;
}

/* The usual values of the usual types, with no call. */
INLINE bool settle_quickly(const canonical_form *rule, partread_field *value)
{
    if (value->form == PARTREAD_FIELD_NULL || rule->kind == MEANS_TEXT)
        return true;
    if (rule->style != NULL)
        return false;
    if (rule->kind == MEANS_NUMBER)
        return rule->floats == PARTREAD_TYPE_OTHER && canonical_trim_number(value);
    if (rule->kind == MEANS_MOMENT)
        return value->size == DATE_SIZE && !rule->drops_zero_dates;
    return rule->kind == MEANS_PADDED_TEXT && (value->size == 0 || value->data[value->size - 1] != ' ');
}

static bool refuse_value(recorder *self, const compared_field *item, const partread_field *value,
                         const char *why)
{
    g_autofree char *shown = g_utf8_make_valid(value->data, (gssize)MIN(value->size, SHOWN_BYTES));

    error_input(&self->base.error, "%s has '%s', which %s", item->name, shown, why);
    return false;
}

static const partread_field no_value = {"", 0, PARTREAD_FIELD_NULL};

static bool put_row(recorder *self, const row_form *form, const partread_field *fields,
                    const partread_field *first)
{
    byte_buffer *const to = &self->records;
    const size_t start = to->size;
    sort_record header = {0};

    buffer_append(to, &header, sizeof header);
    for (size_t n = 0; n < form->count; n++) {
        const compared_field *item = &form->items[n];
        partread_field value = item->field != NO_FIELD ? fields[item->field] : n == 0 ? *first : no_value;
        const char *why =
            settle_quickly(&item->rule, &value) ? NULL : canonical_apply(&item->rule, &value, &self->room);
        if (G_UNLIKELY(why != NULL))
            return refuse_value(self, item, &fields[item->field], why);
        append_text(to, value);
    }
    const size_t items_end = to->size;
    buffer_append_byte(to, (uint8_t)form->side);
    for (size_t n = 0; form->keeps_values && n < form->count; n++)
        append_text(to, form->items[n].field != NO_FIELD ? fields[form->items[n].field] : no_value);

    if (G_UNLIKELY(to->has_failed))
        return buffer_error(&self->base.error) == PARTREAD_OK;
    if (G_UNLIKELY(to->size - start > UINT32_MAX))
        return error_input(&self->base.error, "a row is over the limit of 4 GB; see --ignore-columns") ==
               PARTREAD_OK;
    header = (sort_record){(uint32_t)(items_end - start - sizeof header), (uint32_t)(to->size - items_end)};
    memcpy(to->data + start, &header, sizeof header);
    self->held++;
    return to->size < CHUNK_BYTES || flush(&self->base);
}

static bool take_row(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    recorder *self = (recorder *)receiver;
    const recorder_rules *rules = self->rules;
    const row_form *form = rules->form;
    row_encoder *inner = self->base.inner;
    partread_field first = no_value;

    self->taken++;
    if (inner != NULL && !inner->receiver.row(&inner->receiver, fields, count))
        return false;
    if (G_UNLIKELY(count != form->width)) {
        error_system(&self->base.error, PARTREAD_CAUSE_CONFLICT, "the columns changed while they were read");
        return false;
    }
    if (rules->routes != NULL) {
        route *to = NULL;
        if (finder_find(self->finder, rules->routing != NOT_ROUTED ? &fields[rules->routing] : &no_value, &to,
                        &self->base.error) != PARTREAD_OK)
            return false;
        if (to == NULL)
            return true;
        if (rules->route_form != NULL)
            form = rules->route_form(rules->context, to, &first);
    }
    return put_row(self, form, fields, &first);
}

static void reset(row_encoder *base)
{
    recorder *self = (recorder *)base;

    drop_rows(self);
    self->taken = 0;
}

static void clear(row_encoder *base)
{
    recorder *self = (recorder *)base;

    buffer_clear(&self->records);
    buffer_clear(&self->room.text);
    g_free(self->finder);
}

row_encoder *recorder_new(const recorder_rules *rules, chunk_fn deliver, void *context)
{
    static const row_encoder_type type = {flush, reset, clear};
    recorder *self = g_new(recorder, 1);

    *self = (recorder){.base = {{.row = take_row}, &type, deliver, context, .rows_taken = &self->taken},
                       .rules = rules,
                       .finder = rules->routes != NULL ? finder_new(rules->routes) : NULL};
    return &self->base;
}

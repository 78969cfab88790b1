#include "rows.h"

static const size_t NOT_IN_ROOM = SIZE_MAX;

/* False if the image lacks a column that is needed of it. */
static bool take_image(const table_layout *layout, cursor *body, bool needs_all, row_image *out)
{
    bool is_enough = true;

    *out = (row_image){take(body, (layout->columns->len + 7) / 8), 0};
    for (guint i = 0; i < layout->columns->len; i++) {
        const stored_column *column = &g_array_index(layout->columns, stored_column, i);
        if (bit_is_set(out->present, i))
            out->count++;
        else if (needs_all ? column->wanted != NULL : column->is_key)
            is_enough = false;
    }
    return is_enough;
}

bool rows_start(row_reader *reader, table_layout *layout, const binlog_event *event, cursor body,
                const char **gap)
{
    if (event->has_extra)
        take(&body, take_le(&body, 2) - 2);
    if (take_packed(&body) != layout->columns->len)
        return false;
    const bool has_key = event->kind == EVENT_INSERT || take_image(layout, &body, false, &reader->before);
    const bool has_row = event->kind == EVENT_DELETE || take_image(layout, &body, true, &reader->after);
    if (body.is_bad)
        return false;
    *gap = event->kind == EVENT_PARTIAL_UPDATE ? "was changed while binlog_row_value_options was PARTIAL_JSON"
           : has_key && has_row                ? NULL
                                               : "was changed while binlog_row_image was not FULL";
    if (*gap != NULL)
        return true;

    buffer_empty(&reader->inflated, KEPT_BYTES);
    if (event->is_compressed && !events_inflate(body, &reader->inflated))
        return false;
    reader->rows =
        event->is_compressed ? (cursor){reader->inflated.data, reader->inflated.size, false} : body;
    reader->layout = layout;
    reader->kind = event->kind;
    return true;
}

static bool write_labels(row_reader *reader, const stored_column *column, uint64_t number)
{
    const size_t start = reader->room.size;

    if (column->type == STORED_ENUM)
        return number == 0 ||
               (number <= column->label_count &&
                write_string(&reader->room,
                             g_array_index(reader->layout->labels, cursor, column->first_label + number - 1),
                             column->wanted));
    for (uint32_t i = 0; number != 0; i++, number >>= 1) {
        if (number % 2 == 0)
            continue;
        buffer_append(&reader->room, ",", reader->room.size > start);
        if (i >= column->label_count ||
            !write_string(&reader->room,
                          g_array_index(reader->layout->labels, cursor, column->first_label + i),
                          column->wanted))
            return false;
    }
    return true;
}

/* A value that did not shrink has a zero before it. */
static bool write_compressed(row_reader *reader, const binlog_column *wanted, cursor value)
{
    if (value.left == 0 || value.at[0] == 0) {
        take(&value, MIN(value.left, 1));
        return write_string(&reader->room, value, wanted);
    }
    buffer_empty(&reader->value, KEPT_BYTES);
    return events_inflate(value, &reader->value) &&
           write_string(&reader->room, (cursor){reader->value.data, reader->value.size, false}, wanted);
}

static void write_bits(byte_buffer *to, uint64_t bits, uint32_t count)
{
    while (count-- > 0)
        buffer_append_byte(to, (uint8_t)('0' + (bits >> count & 1)));
}

static bool write_value(row_reader *reader, const stored_column *column, cursor value,
                        partread_field_form *form)
{
    const binlog_column *wanted = column->wanted;
    byte_buffer *to = &reader->room;
    const size_t start = to->size;

    *form = PARTREAD_FIELD_NUMBER;
    switch (column->type) {
    case STORED_TINY:
    case STORED_SHORT:
    case STORED_INT24:
    case STORED_LONG:
    case STORED_LONGLONG:
        if (wanted->is_unsigned)
            write_digits(to, take_le(&value, value.left), wanted->width);
        else
            write_signed(to, take_signed(&value, value.left));
        return true;
    case STORED_YEAR: {
        const uint64_t since = take_le(&value, 1), year = since == 0 ? 0 : 1900 + since;
        write_digits(to, wanted->width == 2 ? year % 100 : year, wanted->width == 2 ? 2 : 4);
        return true;
    }
    case STORED_BIT:
        write_bits(to, take_be(&value, value.left), column->precision);
        return true;
    case STORED_FLOAT:
    case STORED_DOUBLE:
        return write_real(to, value, wanted);
    case STORED_DECIMAL: {
        const bool is_written = write_decimal(to, value, column->precision, column->scale);
        fill_with_zeros(to, start, wanted->width > 0 ? column->precision + (column->scale > 0) : 0);
        return is_written;
    }
    default:
        break;
    }

    *form = wanted->encoding == BINLOG_BYTES ? PARTREAD_FIELD_BINARY : PARTREAD_FIELD_TEXT;
    if (column->type == STORED_ENUM || column->type == STORED_SET)
        return write_labels(reader, column, take_le(&value, value.left));
    if (column->type == STORED_CHAR)
        return write_padded(to, value, wanted, column->size);
    if (column->type == STORED_COMPRESSED_BLOB || column->type == STORED_COMPRESSED_VARCHAR)
        return write_compressed(reader, wanted, value);
    if (column->prefix > 0 && column->type != STORED_JSON)
        return write_string(to, value, wanted);

    *form = PARTREAD_FIELD_TEXT;
    if (column->type == STORED_JSON)
        return write_json(to, value, wanted);
    write_temporal(to, column->type, value, column->precision, reader->zone);
    return true;
}

static bool needs_no_copy(const stored_column *column)
{
    return (column->type == STORED_VARCHAR || column->type == STORED_BLOB) &&
           column->wanted->encoding <= BINLOG_UTF8;
}

static bool read_image(row_reader *reader, const row_image *image, bool is_old)
{
    const table_layout *layout = reader->layout;
    const cursor nulls = take(&reader->rows, (image->count + 7) / 8);
    size_t seen = 0;

    for (guint i = 0; i < layout->columns->len; i++) {
        const stored_column *column = &g_array_index(layout->columns, stored_column, i);
        if (!bit_is_set(image->present, i))
            continue;
        const bool is_null = bit_is_set(nulls, seen++);
        const cursor value = take(&reader->rows, is_null              ? 0
                                                 : column->prefix > 0 ? take_le(&reader->rows, column->prefix)
                                                                      : column->size);
        if (reader->rows.is_bad)
            return false;
        if (is_old ? !column->is_key : column->wanted == NULL)
            continue;

        const size_t place = column->place + (is_old ? layout->table->width : 0);
        partread_field *field = &layout->row[place];
        layout->starts[place] = NOT_IN_ROOM;
        if (is_null) {
            *field = (partread_field){"", 0, PARTREAD_FIELD_NULL};
        } else if (needs_no_copy(column)) {
            *field = (partread_field){(const char *)value.at, value.left,
                                      column->wanted->encoding == BINLOG_UTF8 ? PARTREAD_FIELD_TEXT
                                                                              : PARTREAD_FIELD_BINARY};
        } else {
            layout->starts[place] = reader->room.size;
            if (!write_value(reader, column, value, &field->form))
                return false;
            field->size = reader->room.size - layout->starts[place];
        }
    }
    return image->count > 0;
}

/* The room can move until the last value is in it. */
static void settle(const row_reader *reader, size_t place)
{
    const table_layout *layout = reader->layout;

    if (layout->starts[place] != NOT_IN_ROOM)
        layout->row[place].data =
            layout->row[place].size > 0 ? (const char *)reader->room.data + layout->starts[place] : "";
}

bool rows_next(row_reader *reader, partread_change *out)
{
    const table_layout *layout = reader->layout;
    const binlog_table *table = layout->table;
    const bool has_old = reader->kind != EVENT_INSERT, has_new = reader->kind != EVENT_DELETE;
    bool needs_old = !has_new;

    buffer_empty(&reader->room, KEPT_BYTES);
    if ((has_old && !read_image(reader, &reader->before, true)) ||
        (has_new && !read_image(reader, &reader->after, false)) || reader->room.has_failed)
        return false;
    for (size_t i = 0; has_new && i < table->width; i++)
        settle(reader, i);
    for (size_t i = 0; has_old && i < table->key_count; i++) {
        const partread_field *old = &layout->old_row[table->key[i]], *new = &layout->row[table->key[i]];
        settle(reader, table->width + table->key[i]);
        needs_old = needs_old || old->size != new->size || memcmp(old->data, new->data, old->size) != 0;
    }
    out->kind = !has_old ? PARTREAD_CHANGE_INSERT : has_new ? PARTREAD_CHANGE_UPDATE : PARTREAD_CHANGE_DELETE;
    out->row = has_new ? layout->row : NULL;
    out->old_row = needs_old ? layout->old_row : NULL;
    return true;
}

void rows_clear(row_reader *reader)
{
    buffer_clear(&reader->inflated);
    buffer_clear(&reader->room);
    buffer_clear(&reader->value);
}

/* page.c - a result's columns, and one page of its rows. */
#include "reply.h"

enum { RESULT_ROWS = 2, RESULT_PREPARED = 4 };
enum { ONE_TABLE = 0x01, HAS_MORE_PAGES = 0x02, NO_METADATA = 0x04, MOST_COLUMNS = 100000 };

static void take_columns(cql_reader *from, uint32_t flags, uint32_t count, GPtrArray *types)
{
    from->is_malformed |= count > MOST_COLUMNS;
    for (uint32_t n = 0; n < MAX(count, (flags & ONE_TABLE) != 0) && !from->is_malformed; n++) {
        if (n == 0 || (flags & ONE_TABLE) == 0) {
            take_string(from); /* the keyspace and the table */
            take_string(from);
        }
        if (n < count)
            type_take(from, bytes_text(take_string(from)), types);
    }
}

static partread_status pass_parameters(cql_reader *from, partread_error *err)
{
    g_autoptr(GPtrArray) parameters = types_new();

    take_string(from); /* the statement's id */
    const uint32_t flags = (uint32_t)take_int(from);
    const uint32_t count = (uint32_t)take_int(from);
    take_raw(from, (uint32_t)take_int(from) * sizeof(uint16_t)); /* those that are the partition key */
    take_columns(from, flags, count, parameters);
    return count == 0 || from->is_malformed
               ? PARTREAD_OK
               : error_input(
                     err, "the query has a bind marker; write [[param:NAME]] in its place, and give --param");
}

partread_status page_read(cql_reader body, cql_page *out, partread_error *err)
{
    const int32_t kind = take_int(&body);

    *out = (cql_page){.types = types_new()};
    if (kind == RESULT_PREPARED)
        TRY(pass_parameters(&body, err));
    const uint32_t flags = (uint32_t)take_int(&body);
    const uint32_t count = (uint32_t)take_int(&body);
    if ((flags & HAS_MORE_PAGES) != 0)
        out->paging_state = take_bytes(&body);
    const uint8_t *const start = body.at;
    take_columns(&body, flags, count, out->types);
    if (body.is_malformed || count == 0 || (flags & NO_METADATA) != 0 ||
        (kind != RESULT_ROWS && kind != RESULT_PREPARED) ||
        ((flags & HAS_MORE_PAGES) != 0 && out->paging_state.size == 0))
        return frame_malformed(err);
    out->shape = (cql_bytes){start, (size_t)(body.at - start)};
    out->rows = kind == RESULT_ROWS ? (uint32_t)take_int(&body) : 0;
    out->values = body;
    return body.is_malformed ? frame_malformed(err) : PARTREAD_OK;
}

void page_clear(cql_page *page)
{
    g_clear_pointer(&page->types, g_ptr_array_unref);
}

static partread_status refuse_value(const cql_type *type, value_outcome outcome, partread_error *err)
{
    if (outcome == VALUE_MALFORMED)
        return error_input(
            err, "column %s has bytes that are not a valid %s; leave it out, or select it as a blob",
            type->name, type_column(type).type);
    return error_input(
        err,
        "column %s has a number of more than %d KiB, or a value whose text is over %d MiB or does "
        "not fit in memory; leave it out, or select it as a blob",
        type->name, MOST_VARINT_BYTES >> 10, FRAME_MOST_BYTES >> 20);
}

static partread_status send_rows(cql_page *page, byte_buffer *rooms, partread_receiver *receiver,
                                 partread_error *err)
{
    const size_t width = page->types->len;
    g_autofree partread_field *fields = g_new(partread_field, width);

    for (uint32_t row = 0; row < page->rows; row++) {
        for (size_t n = 0; n < width; n++) {
            const cql_type *type = page->types->pdata[n];
            const cql_bytes value = take_bytes(&page->values);
            fields[n] = (partread_field){"", 0, PARTREAD_FIELD_NULL};
            const value_outcome outcome = value.data == NULL ? VALUE_WRITTEN
                                          : type->parts == NULL
                                              ? scalar_text(type->id, value, &rooms[2 * n], &fields[n])
                                              : nested_text(type, value, &rooms[2 * n], &fields[n]);
            if (outcome != VALUE_WRITTEN)
                return refuse_value(type, outcome, err);
        }
        if (page->values.is_malformed)
            break;
        if (!receiver->row(receiver, fields, width))
            return error_cancelled(err);
    }
    return reader_is_done(&page->values) ? PARTREAD_OK : frame_malformed(err);
}

partread_status page_send(cql_page *page, partread_receiver *receiver, partread_error *err)
{
    const size_t count = 2 * (size_t)page->types->len;
    g_autofree byte_buffer *rooms = g_new0(byte_buffer, count);
    const partread_status status = send_rows(page, rooms, receiver, err);

    for (size_t n = 0; n < count; n++)
        buffer_clear(&rooms[n]);
    return status;
}

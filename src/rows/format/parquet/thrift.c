#include "rows/format/parquet/thrift.h"

enum { LONG_LIST = 15 };

void varint_append(byte_buffer *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_append_byte(to, (uint8_t)(value | 0x80));
    buffer_append_byte(to, (uint8_t)value);
}

static void put_field(thrift *out, uint8_t id, thrift_type type)
{
    if (id == THRIFT_ELEMENT)
        return;
    buffer_append_byte(out->to, (uint8_t)((unsigned)(id - out->last_ids[out->depth]) << 4 | type));
    out->last_ids[out->depth] = id;
}

void thrift_bool(thrift *out, uint8_t id, bool value)
{
    put_field(out, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_i8(thrift *out, uint8_t id, uint8_t value)
{
    put_field(out, id, THRIFT_I8);
    buffer_append_byte(out->to, value);
}

/* The lowest bit is the sign. */
void thrift_i32(thrift *out, uint8_t id, uint64_t value)
{
    put_field(out, id, THRIFT_I32);
    varint_append(out->to, value << 1);
}

void thrift_i64(thrift *out, uint8_t id, uint64_t value)
{
    put_field(out, id, THRIFT_I64);
    varint_append(out->to, value << 1);
}

void thrift_binary(thrift *out, uint8_t id, const void *data, size_t size)
{
    put_field(out, id, THRIFT_BINARY);
    varint_append(out->to, size);
    buffer_append(out->to, data, size);
}

void thrift_string(thrift *out, uint8_t id, const char *text)
{
    thrift_binary(out, id, text, strlen(text));
}

void thrift_list(thrift *out, uint8_t id, thrift_type element, size_t count)
{
    put_field(out, id, THRIFT_LIST);
    buffer_append_byte(out->to, (uint8_t)(MIN(count, LONG_LIST) << 4 | element));
    if (count >= LONG_LIST)
        varint_append(out->to, count);
}

void thrift_struct(thrift *out, uint8_t id)
{
    put_field(out, id, THRIFT_STRUCT);
    out->last_ids[++out->depth] = 0;
}

void thrift_end(thrift *out)
{
    buffer_append_byte(out->to, 0);
    out->depth -= out->depth > 0;
}

void thrift_choice(thrift *out, uint8_t id, uint8_t member)
{
    thrift_struct(out, id);
    thrift_struct(out, member);
    thrift_end(out);
    thrift_end(out);
}

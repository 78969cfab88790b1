#include "rows/format/flatbuffer.h"

enum { LARGEST_SCALAR = 8 };

size_t flat_start(byte_buffer *to)
{
    return buffer_fill(to, 0, sizeof(uint32_t));
}

static void link_here(byte_buffer *to, size_t link)
{
    buffer_patch(to, link, to->size - link, sizeof(uint32_t));
}

/* The table follows its vtable, which holds the two sizes and then the place of each field. */
void flat_table(byte_buffer *to, size_t link, flat_field *fields, size_t count)
{
    const size_t vtable_size = (2 + count) * sizeof(uint16_t);

    buffer_align(to, sizeof(uint16_t));
    const size_t vtable = buffer_fill(to, 0, vtable_size);
    buffer_align(to, sizeof(uint32_t));
    const size_t table = to->size;
    link_here(to, link);
    buffer_append_number(to, table - vtable, sizeof(int32_t));
    for (size_t n = 0; n < count; n++) {
        if (fields[n].size == 0)
            continue;
        buffer_align(to, fields[n].size);
        fields[n].link = to->size;
        buffer_patch(to, vtable + (2 + n) * sizeof(uint16_t), to->size - table, sizeof(uint16_t));
        buffer_append_number(to, fields[n].value, fields[n].size);
    }
    buffer_patch(to, vtable, vtable_size, sizeof(uint16_t));
    buffer_patch(to, vtable + sizeof(uint16_t), to->size - table, sizeof(uint16_t));
}

void flat_struct_vector(byte_buffer *to, size_t link, size_t count)
{
    buffer_align(to, sizeof(uint32_t));
    if (to->size % LARGEST_SCALAR == 0)
        buffer_fill(to, 0, sizeof(uint32_t));
    link_here(to, link);
    buffer_append_number(to, count, sizeof(uint32_t));
}

void flat_string(byte_buffer *to, size_t link, const char *text)
{
    flat_struct_vector(to, link, strlen(text));
    buffer_append(to, text, strlen(text) + 1);
}

size_t flat_table_vector(byte_buffer *to, size_t link, size_t count)
{
    flat_struct_vector(to, link, count);
    return buffer_fill(to, 0, count * sizeof(uint32_t));
}

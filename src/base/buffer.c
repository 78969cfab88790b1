#include "base/buffer.h"

#include "base/error.h"

enum { LEAST_CAPACITY = 64 };

uint8_t *buffer_grow(byte_buffer *buffer, size_t extra)
{
    const size_t capacity =
        MAX(buffer->size + extra, buffer->capacity + buffer->capacity / 2) + LEAST_CAPACITY;
    uint8_t *data = extra < G_MAXSSIZE - buffer->size ? g_try_realloc(buffer->data, capacity) : NULL;

    if (data == NULL) {
        buffer->has_failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void buffer_clear(byte_buffer *buffer)
{
    g_free(buffer->data);
    *buffer = (byte_buffer){0};
}

void buffer_empty(byte_buffer *buffer, size_t kept_capacity)
{
    if (buffer->capacity > kept_capacity)
        buffer_clear(buffer);
    buffer->size = 0;
    buffer->has_failed = false;
}

partread_status buffer_error(partread_error *err)
{
    return error_system(err, PARTREAD_CAUSE_OTHER,
                        "out of memory for the rows being encoded; free some, or use fewer --jobs");
}

void buffer_append_number(byte_buffer *buffer, uint64_t number, size_t size)
{
    number = GUINT64_TO_LE(number);
    buffer_append(buffer, &number, size);
}

void buffer_patch(byte_buffer *buffer, size_t place, uint64_t number, size_t size)
{
    number = GUINT64_TO_LE(number);
    if (!buffer->has_failed)
        memcpy(buffer->data + place, &number, size);
}

size_t buffer_fill(byte_buffer *buffer, uint8_t byte, size_t size)
{
    const size_t start = buffer->size;
    uint8_t *to = buffer_room(buffer, size);

    if (to != NULL) {
        memset(to, byte, size);
        buffer->size += size;
    }
    return start;
}

void buffer_align(byte_buffer *buffer, size_t alignment)
{
    buffer_fill(buffer, 0, (alignment - buffer->size % alignment) % alignment);
}

/* buffer.h - bytes that grow with the data, and so may run out of memory without ending the process.
 *
 * All zeros is an empty buffer. A failure is remembered, so that many appends need one check. */
#ifndef PARTREAD_BASE_BUFFER_H
#define PARTREAD_BASE_BUFFER_H
#include "include/partread.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool has_failed;
} byte_buffer;

uint8_t *buffer_grow(byte_buffer *buffer, size_t extra);
void buffer_clear(byte_buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(byte_buffer, buffer_clear)
/* Drops the contents and any failure. Memory past kept_capacity is given back. */
void buffer_empty(byte_buffer *buffer, size_t kept_capacity);
partread_status buffer_error(partread_error *err);

/* Where extra more bytes can go, or NULL. The caller adds to size what it has written. */
static inline uint8_t *buffer_room(byte_buffer *buffer, size_t extra)
{
    return G_LIKELY(extra < buffer->capacity - buffer->size) ? buffer->data + buffer->size
                                                             : buffer_grow(buffer, extra);
}

static inline void buffer_append(byte_buffer *buffer, const void *data, size_t size)
{
    uint8_t *to = size > 0 ? buffer_room(buffer, size) : NULL;

    if (to != NULL) {
        memcpy(to, data, size);
        buffer->size += size;
    }
}

static inline void buffer_append_byte(byte_buffer *buffer, uint8_t byte)
{
    buffer_append(buffer, &byte, 1);
}

/* The lowest size bytes of the number, the lowest first: at the end, or over bytes that are there. */
void buffer_append_number(byte_buffer *buffer, uint64_t number, size_t size);
void buffer_patch(byte_buffer *buffer, size_t place, uint64_t number, size_t size);
/* Appends size bytes of one value, and returns their place in the buffer. */
size_t buffer_fill(byte_buffer *buffer, uint8_t byte, size_t size);
/* Appends zeros up to a multiple of alignment. */
void buffer_align(byte_buffer *buffer, size_t alignment);

#endif

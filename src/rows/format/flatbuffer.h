/* flatbuffer.h - write FlatBuffers from front to back.
 *
 * An object comes after whatever refers to it. Each call takes the link, which is the place of that
 * reference, and fills it in. The FlatBuffer must start at a multiple of 8 in its buffer. */
#ifndef PARTREAD_ROWS_FORMAT_FLATBUFFER_H
#define PARTREAD_ROWS_FORMAT_FLATBUFFER_H
#include "base/buffer.h"

typedef struct {
    size_t size; /* 0 leaves the field out */
    uint64_t value;
    size_t link; /* set by flat_table */
} flat_field;

#define FLAT_SCALAR(type, number) ((flat_field){.size = sizeof(type), .value = (number)})
#define FLAT_REFERENCE FLAT_SCALAR(uint32_t, 0)

/* Returns the link of the root table. */
size_t flat_start(byte_buffer *to);
/* The fields are in the order of their ids. */
void flat_table(byte_buffer *to, size_t link, flat_field *fields, size_t count);
void flat_string(byte_buffer *to, size_t link, const char *text);
/* The caller appends the structs. */
void flat_struct_vector(byte_buffer *to, size_t link, size_t count);
/* Returns the link of the first table. Each next one is 4 bytes on. */
size_t flat_table_vector(byte_buffer *to, size_t link, size_t count);

#endif

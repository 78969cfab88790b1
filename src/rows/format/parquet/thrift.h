/* thrift.h - write Thrift's compact protocol, in which Parquet's metadata is. */
#ifndef PARTREAD_ROWS_FORMAT_PARQUET_THRIFT_H
#define PARTREAD_ROWS_FORMAT_PARQUET_THRIFT_H
#include "base/buffer.h"

enum { THRIFT_DEPTH = 8, THRIFT_ELEMENT = 0 };

typedef enum {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_I8 = 3,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12
} thrift_type;

/* Starts inside the outermost struct, which thrift_end closes. */
typedef struct {
    byte_buffer *to;
    size_t depth;
    uint8_t last_ids[THRIFT_DEPTH];
} thrift;

/* Ids ascend within a struct, by at most 15 at a time. For a list's elements, give THRIFT_ELEMENT. */
void thrift_bool(thrift *out, uint8_t id, bool value);
void thrift_i8(thrift *out, uint8_t id, uint8_t value);
/* Parquet's numbers are never negative. */
void thrift_i32(thrift *out, uint8_t id, uint64_t value);
void thrift_i64(thrift *out, uint8_t id, uint64_t value);
void thrift_binary(thrift *out, uint8_t id, const void *data, size_t size);
void thrift_string(thrift *out, uint8_t id, const char *text);
void thrift_list(thrift *out, uint8_t id, thrift_type element, size_t count);
void thrift_struct(thrift *out, uint8_t id);
void thrift_end(thrift *out);
/* A union whose chosen member is a struct with no fields. */
void thrift_choice(thrift *out, uint8_t id, uint8_t member);

/* Seven bits in each byte, the lowest first. */
void varint_append(byte_buffer *to, uint64_t value);

#endif

/* arrow_message.h - the messages of Arrow's IPC format, for those who write it. */
#ifndef PARTREAD_ROWS_FORMAT_ARROW_MESSAGE_H
#define PARTREAD_ROWS_FORMAT_ARROW_MESSAGE_H
#include "rows/format/flatbuffer.h"

enum { HEADER_SCHEMA = 1, HEADER_RECORD_BATCH = 3 };

typedef enum {
    TYPE_NULL = 1,
    TYPE_INT = 2,
    TYPE_FLOATING_POINT = 3,
    TYPE_BINARY = 4,
    TYPE_UTF8 = 5,
    TYPE_BOOL = 6,
    TYPE_DECIMAL = 7,
    TYPE_DATE = 8,
    TYPE_TIME = 9,
    TYPE_TIMESTAMP = 10,
    TYPE_INTERVAL = 11,
    TYPE_LIST = 12,
    TYPE_STRUCT = 13,
    TYPE_FIXED_SIZE_BINARY = 15,
    TYPE_MAP = 17,
    TYPE_DURATION = 18
} type_tag;

/* A timestamp's second field is left out, or is the reference to its zone. */
typedef struct {
    type_tag tag;
    flat_field fields[3];
} type_table;

/* Returns the link of the message's header. */
size_t arrow_start_message(byte_buffer *to, uint8_t kind, size_t body_size);
void arrow_end_message(byte_buffer *to, size_t start);
void arrow_end_stream(byte_buffer *to);
/* Returns the link of its first field. */
size_t arrow_put_schema(byte_buffer *to, size_t link, size_t count);
/* extension may be NULL. Returns the link of its first child. */
size_t arrow_put_field(byte_buffer *to, size_t link, const char *name, type_table type, bool is_nullable,
                       const char *extension, size_t children);

#endif

/* values.h - a stored value as the text that a read gives. Each function appends to a buffer, and one that
 * returns false has met a malformed value. */
#ifndef PARTREAD_MYSQL_BINLOG_VALUES_H
#define PARTREAD_MYSQL_BINLOG_VALUES_H
#include "events.h"

typedef enum {
    STORED_TINY = 1,
    STORED_SHORT,
    STORED_LONG,
    STORED_FLOAT,
    STORED_DOUBLE,
    STORED_OLD_TIMESTAMP = 7,
    STORED_LONGLONG,
    STORED_INT24,
    STORED_DATE,
    STORED_OLD_TIME,
    STORED_OLD_DATETIME,
    STORED_YEAR,
    STORED_VARCHAR = 15,
    STORED_BIT,
    STORED_TIMESTAMP,
    STORED_DATETIME,
    STORED_TIME,
    STORED_COMPRESSED_BLOB = 140,
    STORED_COMPRESSED_VARCHAR,
    STORED_VECTOR = 242,
    STORED_JSON = 245,
    STORED_DECIMAL,
    STORED_ENUM,
    STORED_SET,
    STORED_BLOB = 252,
    STORED_CHAR = 254,
    STORED_GEOMETRY
} stored_type;

static inline void write_text(byte_buffer *to, const char *text)
{
    buffer_append(to, text, strlen(text));
}

/* numbers.c */
/* With zeros before it, up to that width. */
void write_digits(byte_buffer *to, uint64_t number, size_t width);
void write_signed(byte_buffer *to, int64_t number);
/* Puts zeros before what has been written since start, until it has that width. */
void fill_with_zeros(byte_buffer *to, size_t start, size_t width);
/* 0 for a type that cannot be. */
size_t decimal_bytes(uint32_t precision, uint32_t scale);
bool write_decimal(byte_buffer *to, cursor value, uint32_t precision, uint32_t scale);
bool write_double(byte_buffer *to, double number);
/* A FLOAT or a DOUBLE, by its size. */
bool write_real(byte_buffer *to, cursor value, const binlog_column *column);

/* times.c */
void write_temporal(byte_buffer *to, stored_type type, cursor value, uint32_t digits,
                    const session_zone *zone);
/* From the 64 bits that JSON keeps of a DATE, an OLD_TIME, or else a date and time. */
void write_packed_temporal(byte_buffer *to, stored_type type, int64_t packed);

/* strings.c */
bool write_string(byte_buffer *to, cursor value, const binlog_column *column);
/* CHAR, BINARY and the types that are stored as BINARY is, in that many bytes. */
bool write_padded(byte_buffer *to, cursor value, const binlog_column *column, size_t size);

/* json.c */
bool write_json(byte_buffer *to, cursor value, const binlog_column *column);

#endif

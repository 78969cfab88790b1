/* spelling.h - the text of values that a source holds in binary. Times are spelled as PostgreSQL does. */
#ifndef PARTREAD_BASE_VALUE_SPELLING_H
#define PARTREAD_BASE_VALUE_SPELLING_H
#include "base/buffer.h"
#include "base/value/number_text.h"
#include "include/partread_driver.h"

/* Each function takes this much room, and its result lies there or is constant. */
enum { SPELLING_BYTES = 96 };

static inline partread_field spell_integer(bool is_negative, uint64_t magnitude, char *room)
{
    char *const end = room + SPELLING_BYTES, *start = number_write_unsigned(magnitude, end);

    if (is_negative)
        *--start = '-';
    return (partread_field){start, (size_t)(end - start), PARTREAD_FIELD_NUMBER};
}

static inline partread_field spell_signed(int64_t number, char *room)
{
    return spell_integer(number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number, room);
}

partread_field spell_truth(bool truth);
partread_field spell_float(double number, bool is_single, char *room);
partread_field spell_date(int64_t days, char *room);
/* The same in MOMENT_ROOM bytes. Returns its end. */
char *spell_day(int64_t days, char *to);
/* nanos are within one day. */
partread_field spell_time(int64_t nanos, char *room);
partread_field spell_timestamp(int64_t days, int64_t nanos, bool is_utc, char *room);
partread_field spell_interval(int64_t months, int64_t days, int64_t nanos, char *room);
partread_field spell_uuid(const uint8_t *bytes, char *room);

/* Appends a value that is not NULL as an element of an array's text, or as JSON. */
void spell_element(byte_buffer *to, const partread_field *value, bool is_json);
/* The same in quotes, whatever it is. */
void spell_quoted(byte_buffer *to, const partread_field *value, bool is_json);

#endif

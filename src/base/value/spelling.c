#include "base/value/spelling.h"

#include "base/bytes.h"
#include "base/value/moment.h"

#include <inttypes.h>
#include <math.h>

#define SECOND_NANOS (SECOND_MICROS * 1000)
#define HOUR_NANOS (HOUR_MICROS * 1000)

static partread_field text_between(const char *start, const char *end)
{
    return (partread_field){start, (size_t)(end - start), PARTREAD_FIELD_TEXT};
}

static partread_field word(const char *text)
{
    return (partread_field){text, strlen(text), PARTREAD_FIELD_NUMBER};
}

partread_field spell_truth(bool truth)
{
    return word(truth ? "true" : "false");
}

partread_field spell_float(double number, bool is_single, char *room)
{
    char *const end = room + SPELLING_BYTES;

    if (!isfinite(number))
        return word(isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
    const char *start = decimal_write_short(
        is_single ? decimal_of_float((float)number) : decimal_of_double(number), signbit(number), false, end);
    return (partread_field){start, (size_t)(end - start), PARTREAD_FIELD_NUMBER};
}

static char *put_clock(char *to, int64_t nanos)
{
    char *end = moment_write_clock(&(moment){.micros = nanos / 1000, .nanos = (int32_t)(nanos % 1000)}, to);

    while (nanos % SECOND_NANOS != 0 && end[-1] == '0')
        end--;
    return end;
}

static char *put_day(char *to, int64_t days)
{
    int64_t year = 0;
    int32_t month = 0, day = 0;

    if (days >= FIRST_COMMON_DAY && days <= LAST_COMMON_DAY)
        return moment_write_date(days, to);
    moment_date(days, &year, &month, &day);
    return to +
           g_snprintf(to, MOMENT_ROOM, "%04" PRId64 "-%02d-%02d", year > 0 ? year : 1 - year, month, day);
}

static char *put_era(char *to, int64_t days)
{
    return days < FIRST_COMMON_DAY ? stpcpy(to, " BC") : to;
}

char *spell_day(int64_t days, char *to)
{
    return put_era(put_day(to, days), days);
}

partread_field spell_date(int64_t days, char *room)
{
    return text_between(room, spell_day(days, room));
}

partread_field spell_time(int64_t nanos, char *room)
{
    return text_between(room, put_clock(room, nanos));
}

partread_field spell_timestamp(int64_t days, int64_t nanos, bool is_utc, char *room)
{
    char *end = put_clock(stpcpy(put_day(room, days), " "), nanos);

    return text_between(room, put_era(is_utc ? stpcpy(end, "+00") : end, days));
}

static char *put_count(char *to, int64_t count, const char *unit)
{
    return count == 0
               ? to
               : to + g_snprintf(to, MOMENT_ROOM, "%" PRId64 " %s%s ", count, unit, count != 1 ? "s" : "");
}

partread_field spell_interval(int64_t months, int64_t days, int64_t nanos, char *room)
{
    char *to = put_count(put_count(put_count(room, months / 12, "year"), months % 12, "mon"), days, "day");
    char clock[MOMENT_ROOM];

    if (nanos == 0 && to > room)
        return text_between(room, to - 1);
    *put_clock(clock, ABS(nanos % HOUR_NANOS)) = '\0';
    to += g_snprintf(to, MOMENT_ROOM, "%s%02" PRId64 "%s", nanos < 0 ? "-" : "", ABS(nanos / HOUR_NANOS),
                     clock + 2);
    return text_between(room, to);
}

partread_field spell_uuid(const uint8_t *bytes, char *room)
{
    static const uint8_t groups[] = {4, 2, 2, 2, 6};
    char *to = room;

    for (size_t n = 0; n < sizeof groups; bytes += groups[n++]) {
        to = hex_digits(to, bytes, groups[n]);
        *to++ = '-';
    }
    return text_between(room, to - 1);
}

void spell_quoted(byte_buffer *text, const partread_field *value, bool is_json)
{
    char *const start = (char *)buffer_room(text, strlen("\\u0000") * value->size + strlen("\"\\\\x\""));
    char *to = start;

    if (to == NULL)
        return;
    *to++ = '"';
    if (value->form == PARTREAD_FIELD_BINARY)
        to = hex_encode(stpcpy(to, "\\"), value->data, value->size);
    for (size_t i = 0; value->form != PARTREAD_FIELD_BINARY && i < value->size; i++) {
        const char c = value->data[i];
        if (c == '"' || c == '\\')
            *to++ = '\\';
        if ((uint8_t)c < ' ' && is_json)
            to = hex_digits(stpcpy(to, "\\u00"), &c, 1);
        else
            *to++ = c;
    }
    *to++ = '"';
    text->size += (size_t)(to - start);
}

void spell_element(byte_buffer *to, const partread_field *value, bool is_json)
{
    /* JSON has no NaN and no infinity. */
    if (value->form == PARTREAD_FIELD_NUMBER &&
        (!is_json || strchr("Ny", value->data[value->size - 1]) == NULL))
        buffer_append(to, value->data, value->size);
    else
        spell_quoted(to, value, is_json);
}

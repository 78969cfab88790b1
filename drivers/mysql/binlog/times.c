/* times.c - dates and times, in the formats of before and after MySQL 5.6. */
#include "base/value/moment.h"
#include "values.h"

enum { DAY_SECONDS = 86400, CLOCK_BITS = 17, PACKED_FRACTION_BITS = 24 };

static void write_three(byte_buffer *to, uint64_t first, size_t width, uint64_t second, uint64_t third,
                        char mark)
{
    const char rest[] = {mark, (char)('0' + second / 10 % 10), (char)('0' + second % 10),
                         mark, (char)('0' + third / 10 % 10),  (char)('0' + third % 10)};

    write_digits(to, first, width);
    buffer_append(to, rest, sizeof rest);
}

static void write_fraction(byte_buffer *to, uint64_t micros, uint32_t digits)
{
    if (digits == 0)
        return;
    for (uint32_t i = digits; i < MICRO_DIGITS; i++)
        micros /= 10;
    buffer_append_byte(to, '.');
    write_digits(to, micros, digits);
}

static void write_clock(byte_buffer *to, uint64_t bits)
{
    write_three(to, bits >> 12, 2, bits >> 6 & 63, bits & 63, ':');
}

static void write_day(byte_buffer *to, uint64_t bits)
{
    write_three(to, (bits >> 5) / 13, 4, (bits >> 5) % 13, bits & 31, '-');
}

static void write_day_and_clock(byte_buffer *to, uint64_t bits)
{
    write_day(to, bits >> CLOCK_BITS);
    buffer_append_byte(to, ' ');
    write_clock(to, bits & ((1 << CLOCK_BITS) - 1));
}

/* From the digits of a decimal number. */
static void write_old(byte_buffer *to, uint64_t number, size_t width, char mark)
{
    write_three(to, number / 10000, width, number / 100 % 100, number % 100, mark);
}

static void write_instant(byte_buffer *to, int64_t seconds, uint64_t micros, uint32_t digits,
                          const session_zone *zone)
{
    char room[2 * MOMENT_ROOM];

    if (seconds == 0 && micros == 0) {
        write_day_and_clock(to, 0);
        write_fraction(to, 0, digits);
        return;
    }
    /* West of Greenwich, the first hours lie in 1969. */
    const int64_t offset = zone_offset_at(zone, seconds), local = seconds + offset + DAY_SECONDS;
    char *end = moment_write_date(local / DAY_SECONDS - 1, room);
    *end++ = ' ';
    end = moment_write_time(local % DAY_SECONDS * SECOND_MICROS, end);
    buffer_append(to, room, (size_t)(end - room));
    write_fraction(to, micros, digits);
    if (!zone_is_utc(zone))
        buffer_append(to, room, (size_t)(zone_write_offset(offset, room) - room));
}

static uint64_t write_sign(byte_buffer *to, int64_t number)
{
    buffer_append(to, "-", number < 0);
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* A TIME is one signed number with its fraction, which has a byte for each two digits. */
static void write_fractional(byte_buffer *to, stored_type type, cursor value, uint32_t digits,
                             const session_zone *zone)
{
    static const uint32_t units[] = {0, 10000, 100, 1};
    const size_t size = value.left, fraction_bytes = (digits + 1) / 2;
    const uint64_t bias = type == STORED_TIMESTAMP ? 0 : UINT64_C(1) << (size * 8 - 1);
    const uint64_t bits = write_sign(to, (int64_t)(take_be(&value, size) - bias));
    const uint64_t whole = bits >> fraction_bytes * 8;
    const uint64_t micros = (bits - (whole << fraction_bytes * 8)) * units[fraction_bytes];

    if (type == STORED_TIMESTAMP) {
        write_instant(to, (int64_t)whole, micros, digits, zone);
        return;
    }
    (type == STORED_TIME ? write_clock : write_day_and_clock)(to, whole);
    write_fraction(to, micros, digits);
}

void write_temporal(byte_buffer *to, stored_type type, cursor value, uint32_t digits,
                    const session_zone *zone)
{
    if (type >= STORED_TIMESTAMP) {
        write_fractional(to, type, value, digits, zone);
        return;
    }
    const uint64_t bits =
        type == STORED_OLD_TIME ? write_sign(to, take_signed(&value, 3)) : take_le(&value, value.left);
    if (type == STORED_DATE) {
        write_three(to, bits >> 9, 4, bits >> 5 & 15, bits & 31, '-');
    } else if (type == STORED_OLD_TIMESTAMP) {
        write_instant(to, (int64_t)bits, 0, 0, zone);
    } else if (type == STORED_OLD_TIME) {
        write_old(to, bits, 2, ':');
    } else {
        write_old(to, bits / 1000000, 4, '-');
        buffer_append_byte(to, ' ');
        write_old(to, bits % 1000000, 2, ':');
    }
}

void write_packed_temporal(byte_buffer *to, stored_type type, int64_t packed)
{
    const uint64_t bits = write_sign(to, packed), whole = bits >> PACKED_FRACTION_BITS;

    if (type == STORED_DATE) {
        write_day(to, whole >> CLOCK_BITS);
        return;
    }
    (type == STORED_OLD_TIME ? write_clock : write_day_and_clock)(to, whole);
    write_fraction(to, bits - (whole << PACKED_FRACTION_BITS), MICRO_DIGITS);
}

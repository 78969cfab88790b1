/* numbers.c - integers, decimals and floating point, as the server prints them. */
#include "base/value/number_text.h"
#include "values.h"

#include <float.h>

enum { GROUP_DIGITS = 9, MOST_DIGITS = 81, MOST_DECIMALS = 38, PLAIN_PLACES = 15, FIXED_ROOM = 400 };

static const uint8_t group_bytes[GROUP_DIGITS + 1] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

void write_digits(byte_buffer *to, uint64_t number, size_t width)
{
    char room[NUMBER_ROOM];
    const char *start = number_write_unsigned(number, room + sizeof room);
    const size_t size = (size_t)(room + sizeof room - start);

    if (size < width)
        buffer_fill(to, '0', width - size);
    buffer_append(to, start, size);
}

void write_signed(byte_buffer *to, int64_t number)
{
    if (number < 0)
        buffer_append_byte(to, '-');
    write_digits(to, number < 0 ? -(uint64_t)number : (uint64_t)number, 0);
}

void fill_with_zeros(byte_buffer *to, size_t start, size_t width)
{
    const size_t size = to->size - start;

    if (size >= width || buffer_room(to, width - size) == NULL)
        return;
    memmove(to->data + start + width - size, to->data + start, size);
    memset(to->data + start, '0', width - size);
    to->size = start + width;
}

static size_t part_bytes(uint32_t digits)
{
    return (size_t)digits / GROUP_DIGITS * 4 + group_bytes[digits % GROUP_DIGITS];
}

size_t decimal_bytes(uint32_t precision, uint32_t scale)
{
    return scale <= precision && precision <= MOST_DIGITS ? part_bytes(precision - scale) + part_bytes(scale)
                                                          : 0;
}

/* Groups of nine digits run outwards from the point. A negative number has all its bits turned over. */
bool write_decimal(byte_buffer *to, cursor value, uint32_t precision, uint32_t scale)
{
    uint8_t bytes[MOST_DIGITS];
    char digits[MOST_DIGITS];
    const uint32_t whole = precision - scale;
    uint32_t first = 0;

    if (value.left == 0 || value.left != decimal_bytes(precision, scale))
        return false;
    const uint8_t mask = (value.at[0] & 0x80) != 0 ? 0 : 0xFF;
    for (size_t i = 0; i < value.left; i++)
        bytes[i] = (uint8_t)(value.at[i] ^ mask ^ (i == 0 ? 0x80 : 0));
    value.at = bytes;
    memset(digits, '0', sizeof digits);
    for (uint32_t at = 0, count; at < precision; at += count) {
        count = at < whole ? (whole - at - 1) % GROUP_DIGITS + 1 : MIN(precision - at, GROUP_DIGITS);
        uint64_t group = take_be(&value, group_bytes[count]);
        for (uint32_t i = count; i > 0; i--, group /= 10)
            digits[at + i - 1] = (char)('0' + group % 10);
    }

    while (first < precision && digits[first] == '0')
        first++;
    if (mask != 0 && first < precision)
        buffer_append_byte(to, '-');
    buffer_append(to, first < whole ? digits + first : "0", first < whole ? whole - first : 1);
    buffer_append(to, ".", scale > 0);
    buffer_append(to, digits + whole, scale);
    return true;
}

static bool reads_back(decimal number, double value)
{
    char text[NUMBER_ROOM];

    g_snprintf(text, sizeof text, "%" G_GUINT64_FORMAT "e%d", number.digits, number.exponent);
    return g_ascii_strtod(text, NULL) == fabs(value);
}

/* Fewer digits than the nearest ones can do only where the gaps between doubles are uneven or wide. */
static decimal shortest(double value)
{
    decimal best = decimal_of_double(value);
    int power = 0;

    if (best.digits < UINT64_C(10000000000000) ||
        (fabs(value) >= DBL_MIN && fabs(frexp(value, &power)) != 0.5))
        return best;
    const decimal all = best;
    int exponent = all.exponent + 1;
    for (uint64_t unit = 10; unit <= all.digits * 10; unit *= 10, exponent++) {
        const bool is_high = all.digits % unit >= unit / 2;
        const decimal near = {all.digits / unit + is_high, exponent},
                      far = {all.digits / unit + !is_high, exponent};
        if (!reads_back(near, value) && !reads_back(far, value))
            break;
        best = reads_back(near, value) ? near : far;
    }
    return best;
}

static void write_plain(byte_buffer *to, decimal number, size_t decimals)
{
    const size_t start = to->size, places = (size_t)MAX(-number.exponent, 0), all = MAX(places, decimals);

    write_digits(to, number.digits, places + 1);
    buffer_fill(to, '0', (size_t)MAX(number.exponent, 0) + all - places + (all > 0));
    if (all == 0 || to->has_failed || to->size - start <= all)
        return;
    uint8_t *point = to->data + to->size - all - 1;
    memmove(point + 1, point, all);
    *point = '.';
}

bool write_double(byte_buffer *to, double number)
{
    char room[NUMBER_ROOM];

    if (!isfinite(number))
        return false;
    const decimal digits = shortest(number);
    const int magnitude = decimal_magnitude(digits);
    buffer_append(to, "-", signbit(number) != 0);
    if (magnitude >= -PLAIN_PLACES && (magnitude < PLAIN_PLACES || digits.exponent < 0)) {
        write_plain(to, digits, 0);
    } else {
        const char *start = decimal_write_short(digits, false, true, room + sizeof room);
        buffer_append(to, start, (size_t)(room + sizeof room - start));
    }
    return true;
}

static void write_fixed(byte_buffer *to, double number, uint32_t decimals)
{
    const decimal digits = shortest(number);
    char format[NUMBER_ROOM], room[FIXED_ROOM];

    buffer_append(to, "-", signbit(number) != 0);
    if (-digits.exponent <= (int)decimals) {
        write_plain(to, digits, decimals);
        return;
    }
    g_snprintf(format, sizeof format, "%%.%uf", decimals);
    write_text(to, g_ascii_formatd(room, sizeof room, format, fabs(number)));
}

bool write_real(byte_buffer *to, cursor value, const binlog_column *column)
{
    const bool is_float = value.left == sizeof(float);
    const uint64_t bits = take_le(&value, value.left);
    const size_t start = to->size;
    char room[NUMBER_ROOM];
    double number = 0;
    float single = 0;

    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&number, &bits, sizeof number);
    number = is_float ? single : number;
    number = number == 0 && !column->signs_zero ? 0 : number;
    if (!isfinite(number))
        return false;
    if (is_float && !column->has_decimals) {
        const char *text =
            decimal_write_short(decimal_of_float(single), signbit(number), false, room + sizeof room);
        buffer_append(to, text, (size_t)(room + sizeof room - text));
        return true;
    }
    if (column->has_decimals)
        write_fixed(to, number, MIN(column->decimals, MOST_DECIMALS));
    else
        write_double(to, number);
    fill_with_zeros(to, start, column->width);
    return true;
}

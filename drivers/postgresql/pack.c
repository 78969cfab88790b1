#include "pack.h"

#include "base/bytes.h"
#include "base/row/row_text.h"
#include "base/value/moment.h"

enum {
    EPOCH_DAY = 10957, /* 2000-01-01 */
    MOST_DIGITS = 18,  /* of a whole number that cannot overflow */
    MOST_NUMERIC_DIGITS = 100,
    GROUP_DIGITS = 4,
    NEGATIVE = 0x4000,
    DATE_SIZE = 10,
    VALUE_ROOM = 24 /* for its size, and for what a value can grow by */
};

/* Each returns the end of what it wrote, or NULL. */
typedef uint8_t *(*packer)(uint8_t *to, const char *text, size_t size);

static inline uint8_t *put(uint8_t *to, int64_t value, size_t size)
{
    store_be64(to, (uint64_t)value << (64 - 8 * size));
    return to + size;
}

static inline bool read_digits(const char *text, size_t size, int64_t *out)
{
    *out = 0;
    for (size_t n = 0; n < size; n++) {
        if ((uint8_t)(text[n] - '0') > 9)
            return false;
        *out = *out * 10 + (text[n] - '0');
    }
    return true;
}

static inline uint8_t *pack_whole(uint8_t *to, const char *text, size_t size, size_t width)
{
    const bool is_negative = size > 0 && text[0] == '-';
    int64_t value = 0;

    if (size == is_negative || size > MOST_DIGITS ||
        !read_digits(text + is_negative, size - is_negative, &value) || value >> (8 * width - 1) != 0)
        return NULL;
    return put(to, is_negative ? -value : value, width);
}

static uint8_t *pack_int16(uint8_t *to, const char *text, size_t size)
{
    return pack_whole(to, text, size, sizeof(int16_t));
}

static uint8_t *pack_int32(uint8_t *to, const char *text, size_t size)
{
    return pack_whole(to, text, size, sizeof(int32_t));
}

static uint8_t *pack_int64(uint8_t *to, const char *text, size_t size)
{
    return pack_whole(to, text, size, sizeof(int64_t));
}

/* The digits go in fours from the point. The server drops the groups of zeros at either end. */
static uint8_t *pack_numeric(uint8_t *to, const char *text, size_t size)
{
    const bool is_negative = size > 0 && text[0] == '-';
    const char *point = memchr(text, '.', size), *const end = text + size;
    const size_t whole = (size_t)((point != NULL ? point : end) - text) - is_negative;
    const size_t scale = point != NULL ? (size_t)(end - point - 1) : 0;
    const size_t before = (whole + GROUP_DIGITS - 1) / GROUP_DIGITS;
    uint32_t group = 0, filled = (uint32_t)(before * GROUP_DIGITS - whole);

    if (whole == 0 || size > MOST_NUMERIC_DIGITS)
        return NULL;
    to = put(to, (int64_t)(before + (scale + GROUP_DIGITS - 1) / GROUP_DIGITS), sizeof(int16_t));
    to = put(to, (int64_t)before - 1, sizeof(int16_t));
    to = put(to, is_negative ? NEGATIVE : 0, sizeof(int16_t));
    to = put(to, (int64_t)scale, sizeof(int16_t));
    for (const char *at = text + is_negative; at < end || filled > 0; at += at < end) {
        if (at == point)
            continue;
        const uint8_t digit = at < end ? (uint8_t)(*at - '0') : 0;
        if (digit > 9)
            return NULL;
        group = group * 10 + digit;
        if (++filled == GROUP_DIGITS) {
            to = put(to, group, sizeof(int16_t));
            group = filled = 0;
        }
    }
    return to;
}

static inline bool read_day(const char *text, size_t size, int64_t *out)
{
    int64_t year = 0, month = 0, day = 0;

    if (size < DATE_SIZE || text[4] != '-' || text[7] != '-' || !read_digits(text, 4, &year) ||
        !read_digits(text + 5, 2, &month) || !read_digits(text + 8, 2, &day) || year == 0 || month < 1 ||
        month > 12 || day < 1 ||
        (day > 28 && day > g_date_get_days_in_month((GDateMonth)month, (GDateYear)year)))
        return false;
    *out = moment_days(year, (int32_t)month, (int32_t)day) - EPOCH_DAY;
    return true;
}

static uint8_t *pack_date(uint8_t *to, const char *text, size_t size)
{
    int64_t day = 0;

    return size == DATE_SIZE && read_day(text, size, &day) ? put(to, day, sizeof(int32_t)) : NULL;
}

static uint8_t *pack_timestamp(uint8_t *to, const char *text, size_t size)
{
    enum { WHOLE_SIZE = 19 };
    const size_t digits = size > WHOLE_SIZE ? size - WHOLE_SIZE - 1 : 0;
    int64_t day = 0, hour = 0, minute = 0, second = 0, micros = 0;

    if (size < WHOLE_SIZE || digits > MICRO_DIGITS || !read_day(text, size, &day) || text[10] != ' ' ||
        text[13] != ':' || text[16] != ':' ||
        (size > WHOLE_SIZE && (digits == 0 || text[WHOLE_SIZE] != '.')) ||
        !read_digits(text + 11, 2, &hour) || !read_digits(text + 14, 2, &minute) ||
        !read_digits(text + 17, 2, &second) || !read_digits(text + size - digits, digits, &micros) ||
        hour > 23 || minute > 59 || second > 59)
        return NULL;
    for (size_t n = digits; n < MICRO_DIGITS; n++)
        micros *= 10;
    return put(to, day * DAY_MICROS + ((hour * 60 + minute) * 60 + second) * SECOND_MICROS + micros,
               sizeof(int64_t));
}

static uint8_t *pack_instant(uint8_t *to, const char *text, size_t size)
{
    return size > 3 && memcmp(text + size - 3, "+00", 3) == 0 ? pack_timestamp(to, text, size - 3) : NULL;
}

static uint8_t *pack_boolean(uint8_t *to, const char *text, size_t size)
{
    const bool is_true = size == 1 && (*text == 't' || *text == '1');

    return is_true || (size == 1 && (*text == 'f' || *text == '0')) ? put(to, is_true, 1) : NULL;
}

static uint8_t *pack_text(uint8_t *to, const char *text, size_t size)
{
    return mempcpy(to, text, size);
}

/* By the server's name, since other types share a value type with these, and not their binary form. */
static packer packer_for(const partread_column *column)
{
    static const struct {
        const char *type;
        packer pack;
    } packers[] = {{"smallint", pack_int16},
                   {"integer", pack_int32},
                   {"bigint", pack_int64},
                   {"numeric", pack_numeric},
                   {"date", pack_date},
                   {"timestamp without time zone", pack_timestamp},
                   {"timestamp with time zone", pack_instant},
                   {"boolean", pack_boolean},
                   {"text", pack_text},
                   {"character varying", pack_text},
                   {"bpchar", pack_text},
                   {"json", pack_text}};

    for (size_t n = 0; n < G_N_ELEMENTS(packers); n++) {
        if (g_strcmp0(column->type, packers[n].type) == 0)
            return packers[n].pack;
    }
    return NULL;
}

static bool pack_row(const packer *packers, const partread_field *fields, size_t width, size_t size,
                     byte_buffer *out)
{
    uint8_t *const start = buffer_room(out, size + (width + 1) * VALUE_ROOM), *to = start;

    if (start == NULL)
        return false;
    to = put(to, (int64_t)width, sizeof(int16_t));
    for (size_t n = 0; n < width; n++) {
        const bool is_null = fields[n].form == PARTREAD_FIELD_NULL;
        uint8_t *const value = to + sizeof(int32_t);
        uint8_t *const end = is_null ? value : packers[n](value, fields[n].data, fields[n].size);
        if (end == NULL)
            return false;
        const uint32_t length = GUINT32_TO_BE(is_null ? UINT32_MAX : (uint32_t)(end - value));
        memcpy(to, &length, sizeof length);
        to = end;
    }
    out->size += (size_t)(to - start);
    return true;
}

bool pg_pack(const partread_load *rows, byte_buffer *out)
{
    g_autofree packer *packers = g_new(packer, rows->width);
    g_autofree partread_field *fields = g_new(partread_field, rows->width);
    g_autoptr(GString) scratch = g_string_new(NULL);

    for (size_t n = 0; n < rows->width; n++) {
        packers[n] = packer_for(&rows->columns[n]);
        if (packers[n] == NULL)
            return false;
    }
    for (const char *at = rows->data, *const end = at + rows->size; at < end;) {
        const char *const start = at;
        row_text_read(&at, end, false, fields, rows->width, scratch);
        if (!pack_row(packers, fields, rows->width, (size_t)(at - start), out))
            return false;
    }
    return true;
}

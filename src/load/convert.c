#include "load/convert.h"

#include "base/row_text.h"
#include "value/moment.h"
#include "value/numeral.h"

#include <float.h>
#include <math.h>

enum {
    LONGEST_DECIMAL = 2100, /* 1,000 digits, and a scale as large */
    MOST_TIME_HOURS = 839,
    FIRST_YEAR = 1901, /* of MySQL's YEAR */
    LAST_YEAR = 2155
};

/* A value on its way. A rule leaves it as it is, or points it at other text, which may be in room. */
typedef struct {
    const target_traits *traits;
    const pairing *pair;
    const partread_type *to;
    partread_field value;
    char *room;
} passage;

target_traits traits_of(const site *place, const partread_request *request)
{
    const char *holds = site_entry(place, "holds", NULL), *rounds = site_entry(place, "rounds", NULL);
    const char *suffix = site_entry(place, "utc_suffix", NULL);

#define LISTS(list, word) ((list) != NULL && words_contain(list, word, strlen(word)))
    return (target_traits){.holds_nan = LISTS(holds, "nan"),
                           .holds_infinity = LISTS(holds, "infinity"),
                           .holds_nul = LISTS(holds, "nul"),
                           .holds_zero_dates = LISTS(holds, "zero_dates"),
                           .holds_far_dates = LISTS(holds, "far_dates"),
                           .holds_long_times = LISTS(holds, "long_times"),
                           .rounds_json = LISTS(rounds, "json"),
                           .rounds_numerics = LISTS(rounds, "numeric"),
                           .is_tagged = place->driver->loader->tags_values,
                           .zero_dates_are_null = request->zero_dates_are_null,
                           .utc_suffix = suffix != NULL && strlen(suffix) < MOMENT_ROOM ? suffix : ""};
#undef LISTS
}

static const char *become(passage *p, const char *text)
{
    p->value.data = text;
    p->value.size = strlen(text);
    return NULL;
}

static const char *become_room(passage *p, const char *end)
{
    p->value.data = p->room;
    p->value.size = (size_t)(end - p->room);
    return NULL;
}

/* 1 or 0, or -1 for anything else. */
static int truth_of(const partread_field *value)
{
    static const char *const words[] = {"0", "1", "f", "t", "false", "true"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (value->size == strlen(words[i]) && g_ascii_strncasecmp(value->data, words[i], value->size) == 0)
            return (int)(i % 2);
    }
    return -1;
}

static const char *to_boolean(passage *p)
{
    const int truth = truth_of(&p->value);

    p->value.form = PARTREAD_FIELD_NUMBER;
    return truth < 0 ? "is neither true nor false" : become(p, truth == 1 ? "1" : "0");
}

static const char *bits_to_number(passage *p)
{
    uint64_t number = 0;

    for (size_t i = 0; i < p->value.size; i++) {
        if (number >> 63 != 0)
            return "has more than 64 bits";
        number = number << 1 | (p->value.data[i] == '1');
    }
    return become_room(p, p->room + g_snprintf(p->room, MOMENT_ROOM, "%" G_GUINT64_FORMAT, number));
}

static bool is_within(const numeral *number, partread_type_id id, uint64_t *magnitude)
{
    const bool is_signed = id <= PARTREAD_TYPE_INT64;
    const uint32_t bits = 8U << (id - (is_signed ? PARTREAD_TYPE_INT8 : PARTREAD_TYPE_UINT8));

    if (!numeral_magnitude(number, magnitude))
        return false;
    if (number->is_negative)
        return *magnitude <= (is_signed ? UINT64_C(1) << (bits - 1) : 0);
    return *magnitude <= UINT64_MAX >> (64 - bits + is_signed);
}

/* The text may lie in room itself, so it is written after it. */
static const char *respell(passage *p, const numeral *number)
{
    p->room += 2 * MOMENT_ROOM;
    return become_room(p, numeral_write(number, p->room));
}

static const char *to_integer(passage *p, const numeral *number)
{
    uint64_t magnitude = 0;

    if (number->exponent < 0)
        return "has a fraction";
    if (!is_within(number, p->to->id, &magnitude))
        return "is out of range";
    /* A YEAR takes 5 for 2005. */
    if (p->pair->to->kind == PARTREAD_KIND_ORDINAL && (magnitude < FIRST_YEAR || magnitude > LAST_YEAR))
        return magnitude == 0 ? become(p, "0000") : "is out of range";
    return respell(p, number);
}

static const char *check_digits(const partread_type *to, const numeral *number)
{
    if (numeral_fraction_digits(number) > to->scale)
        return "has more digits after the point than fit";
    return numeral_whole_digits(number) > (int64_t)to->precision - to->scale ? "is out of range" : NULL;
}

static const char *to_float(passage *p, const numeral *number, bool is_single)
{
    const partread_type_id from = p->pair->from.id;
    const char *why = p->to->precision > 0 ? check_digits(p->to, number) : NULL;

    if (why != NULL)
        return why;
    if (from != PARTREAD_TYPE_FLOAT32 &&
        !numeral_survives_float(p->value.data, p->value.size, number, is_single))
        return "has more digits than a float keeps";
    /* The largest float prints as a little more than itself, which MySQL finds out of range. */
    if (is_single && numeral_whole_digits(number) > FLT_MAX_10_EXP &&
        fabs(numeral_double(p->value.data, p->value.size)) > FLT_MAX)
        return become(p, &"-3.4028234e38"[!number->is_negative]);
    return NULL;
}

static const char *to_number(passage *p)
{
    const partread_type_id id = p->to->id;
    const bool is_integer = id <= PARTREAD_TYPE_UINT64;
    const char *why = p->pair->from.id == PARTREAD_TYPE_BITS ? bits_to_number(p) : NULL;
    uint64_t magnitude = 0;
    numeral number;

    if (why != NULL)
        return why;
    if (p->pair->from.id == PARTREAD_TYPE_BOOLEAN && truth_of(&p->value) >= 0)
        to_boolean(p);
    p->value.form = PARTREAD_FIELD_NUMBER;
    switch (numeral_read(p->value.data, p->value.size, &number)) {
    case NUMERAL_MALFORMED:
        return "is not a number";
    case NUMERAL_NAN:
        return p->traits->holds_nan && !is_integer ? become(p, "NaN") : "is not a number";
    case NUMERAL_INFINITE:
        return p->traits->holds_infinity && !is_integer && id != PARTREAD_TYPE_DECIMAL
                   ? become(p, &"-Infinity"[!number.is_negative])
                   : "is infinite";
    default:
        break;
    }
    if (is_integer)
        return to_integer(p, &number);
    if (id == PARTREAD_TYPE_DECIMAL) {
        why = check_digits(p->to, &number);
        return why != NULL ? why : respell(p, &number);
    }
    if (id == PARTREAD_TYPE_NUMERIC && !p->traits->rounds_numerics)
        return NULL;
    if (id == PARTREAD_TYPE_NUMERIC && is_within(&number, PARTREAD_TYPE_INT64, &magnitude))
        return respell(p, &number);
    return to_float(p, &number, id == PARTREAD_TYPE_FLOAT32);
}

static const char *to_moment(passage *p)
{
    moment read;
    const moment_form form = moment_read(p->value.data, p->value.size, &read);

    p->value.form = PARTREAD_FIELD_TEXT;
    if (form == MOMENT_MALFORMED)
        return "is not a date such as 2024-01-31 or 2024-01-31 10:00:00";
    if (form == MOMENT_ZERO)
        return p->traits->holds_zero_dates ? NULL : "is a zero date; --zero-dates null loads those as NULL";
    if (form == MOMENT_INFINITE)
        return p->traits->holds_far_dates ? NULL : "is infinite";
    if (p->to->id == PARTREAD_TYPE_DATE && (read.micros != 0 || read.digits > 0))
        return "has a time of day";
    if (read.digits > p->to->precision)
        return "has more digits of a second than fit";
    if (read.days < FIRST_COMMON_DAY || read.days > LAST_COMMON_DAY) {
        /* As it stands, it is right only where its offset is wanted, or it has none and none is. */
        const bool is_plain = read.has_offset == (p->to->id == PARTREAD_TYPE_INSTANT) || p->traits->is_tagged;
        return p->traits->holds_far_dates && is_plain ? NULL : "is outside the years 1 to 9999";
    }
    if (p->to->id == PARTREAD_TYPE_DATE)
        return p->value.size == strlen("2024-01-31") ? NULL
                                                     : become_room(p, moment_write_date(read.days, p->room));

    char *end = moment_write_date(read.days, p->room);
    *end++ = ' ';
    end = moment_write_time(read.micros, end);
    return become_room(p, p->to->id == PARTREAD_TYPE_INSTANT ? stpcpy(end, p->traits->utc_suffix) : end);
}

static const char *to_time(passage *p)
{
    moment read;

    p->value.form = PARTREAD_FIELD_TEXT;
    if (!moment_read_time(p->value.data, p->value.size, &read))
        return "is not a time such as 10:00:00";
    if (read.digits > p->to->precision)
        return "has more digits of a second than fit";
    if (p->traits->holds_long_times ? ABS(read.micros) >= MOST_TIME_HOURS * (DAY_MICROS / 24)
                                    : read.micros < 0 || read.micros > DAY_MICROS)
        return "is not a time of day";
    return become_room(p, moment_write_time(read.micros, p->room));
}

static size_t count_characters(const partread_field *value)
{
    size_t count = 0;

    for (size_t i = 0; i < value->size; i++)
        count += (value->data[i] & 0xC0) != 0x80;
    return count;
}

/* An amount of money is rounded to its scale. ENUM and SET take a number that is no label for a label's
 * place. */
static const char *check_odd_number(const passage *p)
{
    static const char scale[] = "scale ";
    numeral number;

    if (numeral_read(p->value.data, p->value.size, &number) != NUMERAL_FINITE)
        return NULL;
    if (g_str_has_prefix(p->pair->oddity, scale))
        return numeral_fraction_digits(&number) > strtol(p->pair->oddity + strlen(scale), NULL, 10)
                   ? "has more digits after the point than fit"
                   : NULL;
    g_autofree char *quoted = g_strdup_printf("'%.*s'", (int)p->value.size, p->value.data);
    return strstr(p->pair->oddity, quoted) == NULL ? "is not one of its labels" : NULL;
}

static const char *to_text(passage *p)
{
    const uint32_t most = p->to->id == PARTREAD_TYPE_TEXT && !p->to->is_array ? p->to->length : 0;

    p->value.form = PARTREAD_FIELD_TEXT;
    if (p->pair->from.id == PARTREAD_TYPE_BOOLEAN && p->value.size == 1 &&
        g_ascii_isalpha(p->value.data[0]) && truth_of(&p->value) >= 0)
        become(p, truth_of(&p->value) == 1 ? "true" : "false");
    const char *why = p->pair->oddity != NULL ? check_odd_number(p) : NULL;
    if (why != NULL)
        return why;
    if (!p->traits->holds_nul && memchr(p->value.data, '\0', p->value.size) != NULL)
        return "has a NUL character";
    if (most == 0 || p->value.size <= most)
        return NULL;
    size_t count = count_characters(&p->value);
    for (; count > most && p->pair->from.is_padded && p->value.data[p->value.size - 1] == ' '; count--)
        p->value.size--;
    return count <= most ? NULL : "is too long";
}

/* Whether each number in it is a 64-bit integer or a double. */
static bool has_only_short_numbers(const partread_field *json)
{
    const char *at = json->data, *const end = at + json->size;
    uint64_t magnitude = 0;
    numeral number;

    while (at < end) {
        const char *start = at++;
        if (*start == '"') {
            for (; at < end && *at++ != '"';)
                at += at[-1] == '\\';
        } else if (*start == '-' || g_ascii_isdigit(*start)) {
            bool is_whole = true;
            for (; at < end && (g_ascii_isdigit(*at) || (*at != '\0' && strchr("+-.eE", *at) != NULL)); at++)
                is_whole = is_whole && g_ascii_isdigit(*at);
            if (numeral_read(start, (size_t)(at - start), &number) == NUMERAL_FINITE &&
                !(is_whole &&
                  is_within(&number, number.is_negative ? PARTREAD_TYPE_INT64 : PARTREAD_TYPE_UINT64,
                            &magnitude)) &&
                !numeral_survives_float(start, (size_t)(at - start), &number, false))
                return false;
        }
    }
    return true;
}

static const char *to_binary(passage *p)
{
    p->value.form = PARTREAD_FIELD_BINARY;
    if (p->to->length > 0 && p->value.size > p->to->length)
        return "is too long";
    return p->to->is_padded && p->value.size < p->to->length ? "is too short, and would be padded" : NULL;
}

static const char *to_bits(passage *p)
{
    const partread_type_id from = p->pair->from.id;

    if (from == PARTREAD_TYPE_BOOLEAN)
        return to_boolean(p);
    for (size_t i = 0; i < p->value.size; i++) {
        if ((p->value.data[i] != '0' && p->value.data[i] != '1') ||
            (i > 0 && from >= PARTREAD_TYPE_INT8 && from <= PARTREAD_TYPE_NUMERIC))
            return "is not a string of bits";
    }
    return p->to->length > 0 && p->value.size > p->to->length ? "is too long" : NULL;
}

/* In SQLite, a column of an unknown type turns text that looks like a number into one. */
static const char *to_unknown(passage *p)
{
    numeral number;

    if (numeral_read(p->value.data, p->value.size, &number) != NUMERAL_FINITE || p->pair->to->type[0] == '\0')
        return NULL;
    if (p->value.form == PARTREAD_FIELD_NUMBER)
        return numeral_survives_float(p->value.data, p->value.size, &number, false) || number.exponent >= 0
                   ? NULL
                   : "has more digits than a float keeps";
    const bool is_plain = number.exponent >= 0 && p->value.size < 19 &&
                          p->value.size == (size_t)MAX(numeral_whole_digits(&number), 1) + number.is_negative;
    return is_plain ? NULL : "would turn into a number";
}

static const char *apply_rule(passage *p)
{
    const partread_type_id id = p->to->is_array ? PARTREAD_TYPE_OTHER : p->to->id;

    if (p->traits->is_tagged && (id == PARTREAD_TYPE_BINARY || id == PARTREAD_TYPE_OTHER))
        return id == PARTREAD_TYPE_OTHER && p->value.form != PARTREAD_FIELD_BINARY ? to_unknown(p) : NULL;
    if (id == PARTREAD_TYPE_BINARY)
        return to_binary(p);
    if (p->value.form == PARTREAD_FIELD_BINARY)
        return "is binary";
    if (id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_NUMERIC)
        return to_number(p);
    switch (id) {
    case PARTREAD_TYPE_BOOLEAN:
        return to_boolean(p);
    case PARTREAD_TYPE_DATE:
    case PARTREAD_TYPE_TIMESTAMP:
    case PARTREAD_TYPE_INSTANT:
        return to_moment(p);
    case PARTREAD_TYPE_TIME:
        return to_time(p);
    case PARTREAD_TYPE_BITS:
        return to_bits(p);
    case PARTREAD_TYPE_JSON:
        return p->traits->rounds_json && !has_only_short_numbers(&p->value)
                   ? "has a number that the server would round"
                   : to_text(p);
    default:
        return to_text(p);
    }
}

static bool is_zero_date(const partread_type *type, const partread_field *value)
{
    moment ignored;

    return (type->id == PARTREAD_TYPE_DATE || type->id == PARTREAD_TYPE_TIMESTAMP ||
            type->id == PARTREAD_TYPE_INSTANT) &&
           value->form == PARTREAD_FIELD_TEXT &&
           moment_read(value->data, value->size, &ignored) == MOMENT_ZERO;
}

const char *convert_value(const target_traits *traits, const pairing *pair, partread_field value,
                          GString *text)
{
    char room[2 * MOMENT_ROOM + LONGEST_DECIMAL];
    passage p = {traits, pair, &pair->to->value_type, value, room};
    const char *why = NULL;

    if (traits->zero_dates_are_null && (is_zero_date(&pair->from, &value) || is_zero_date(p.to, &value)))
        p.value.form = PARTREAD_FIELD_NULL;
    /* Left to itself, a server may put a key or the time in its place. */
    if (p.value.form == PARTREAD_FIELD_NULL)
        why = p.to->is_not_null ? "is NULL" : NULL;
    else if (!pair->is_verbatim)
        why = apply_rule(&p);
    if (why != NULL)
        return why;

    char *end =
        row_text_put(row_text_room(text, 2 * p.value.size + ROW_TEXT_SLACK), &p.value, traits->is_tagged);
    *end++ = '\t';
    text->len = (size_t)(end - text->str);
    return NULL;
}

/* number.c - the rules for columns of numbers and truth values. */
#include "base/value/numeral.h"
#include "base/value/plain.h"
#include "sink/table/convert/rules.h"

#include <float.h>
#include <math.h>

#define WOULD_BE_NUMBER                                                                                      \
    "would turn into a number; load it into a column of text (in a new table, with --types)"

enum { FIRST_YEAR = 1901, LAST_YEAR = 2155 }; /* of MySQL's YEAR */

int truth_of(const partread_field *value)
{
    bool truth = false;

    return plain_read_boolean(value, &truth) ? truth : -1;
}

const char *to_boolean(value_check *p)
{
    const int truth = truth_of(&p->value);

    p->value.form = PARTREAD_FIELD_NUMBER;
    return truth < 0 ? "is neither true nor false" : become(p, truth == 1 ? "1" : "0");
}

static const char *bits_to_number(value_check *p)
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
static const char *respell(value_check *p, const numeral *number)
{
    p->room += 2 * MOMENT_ROOM;
    return become_room(p, numeral_write(number, p->room));
}

/* A YEAR takes 5 for 2005 and 00 for 2000. A short one shows 2005 as 05, and has no year 0000. */
static const char *to_year(value_check *p, const numeral *number, uint64_t year)
{
    const bool is_short = p->pair->column_limits != NULL && p->pair->column_limits->kind == LIMITS_SHORT_YEAR;

    if (is_short && (year > 99 || (year == 0 && p->value.size == strlen("0000"))))
        return "would lose its century; make the column a YEAR of four digits";
    if (!is_short && year == 0 && p->value.size == strlen("00"))
        return "has no century";
    if (is_short || (year >= FIRST_YEAR && year <= LAST_YEAR))
        return respell(p, number);
    return year == 0 ? become(p, "0000") : "is out of range";
}

static const char *to_integer(value_check *p, const numeral *number)
{
    uint64_t magnitude = 0;

    if (number->exponent < 0)
        return "has a fraction";
    if (!is_within(number, p->to->id, &magnitude))
        return "is out of range";
    if (p->pair->to->kind == PARTREAD_KIND_ORDINAL)
        return number->is_negative && magnitude > 0 ? "is out of range" : to_year(p, number, magnitude);
    return respell(p, number);
}

static const char *check_digits(const partread_type *to, const numeral *number)
{
    if (numeral_fraction_digits(number) > to->scale)
        return "has more digits after the point than fit";
    return numeral_whole_digits(number) > (int64_t)to->precision - to->scale ? "is out of range" : NULL;
}

static const char *to_float(value_check *p, const numeral *number, bool is_single)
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

/* Whether it is written as 12 or -1.50, with so few digits that the column surely holds it. Most are. */
static bool plainly_fits(const partread_field *value, const partread_type *to)
{
    static const size_t safe_digits[] = {2, 4, 9, 18};
    const bool is_decimal = to->id == PARTREAD_TYPE_DECIMAL && to->precision >= to->scale;
    const char *const end = value->data + value->size;
    const char *const first = value->data + (value->size > 0 && value->data[0] == '-');
    const char *at = first;

    /* A server may keep the sign of -0. */
    if ((!is_decimal && to->id > PARTREAD_TYPE_INT64) ||
        (first > value->data && first < end && *first == '0'))
        return false;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    const size_t whole = (size_t)(at - first);
    if (whole == 0 ||
        whole > (is_decimal ? to->precision - to->scale : safe_digits[to->id - PARTREAD_TYPE_INT8]))
        return false;
    if (at == end)
        return true;
    if (!is_decimal || *at++ != '.' || at == end || (size_t)(end - at) > to->scale)
        return false;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at == end;
}

/* Whether the text is what its number prints as. */
static bool is_plain_integer(const partread_field *text, const numeral *number)
{
    for (size_t i = number->is_negative; i < text->size; i++) {
        if (!g_ascii_isdigit(text->data[i]))
            return false;
    }
    return text->size <= SHORT_DIGITS &&
           text->size ==
               (number->digits == 0 ? 1 : (size_t)numeral_whole_digits(number) + number->is_negative);
}

/* Text such as 007, where the source has declared a number. */
static bool is_stray_text(const value_check *p)
{
    numeral number;

    return type_id_is_number(p->pair->from.id) &&
           numeral_read(p->value.data, p->value.size, &number) == NUMERAL_FINITE &&
           !is_plain_integer(&p->value, &number);
}

const char *to_number(value_check *p)
{
    const partread_type_id id = p->to->id;
    const bool is_integer = id <= PARTREAD_TYPE_UINT64;
    const char *why = p->pair->from.id == PARTREAD_TYPE_BITS ? bits_to_number(p) : NULL;
    uint64_t magnitude = 0;
    numeral number;

    if (why != NULL)
        return why;
    if (p->pair->is_loose && p->value.form == PARTREAD_FIELD_TEXT && is_stray_text(p))
        return WOULD_BE_NUMBER;
    if (p->pair->from.id == PARTREAD_TYPE_BOOLEAN && truth_of(&p->value) >= 0)
        to_boolean(p);
    p->value.form = PARTREAD_FIELD_NUMBER;
    if (!p->traits->is_tagged && p->pair->to->kind != PARTREAD_KIND_ORDINAL && plainly_fits(&p->value, p->to))
        return NULL;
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

bool has_only_short_numbers(const partread_field *json)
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

/* In SQLite, a column of an unknown type turns text that looks like a number into one. */
const char *to_unknown(value_check *p)
{
    const partread_field bare = plain_without_spaces(p->value);
    numeral number;

    if (numeral_read(bare.data, bare.size, &number) != NUMERAL_FINITE || p->pair->to->type[0] == '\0')
        return NULL;
    if (p->value.form == PARTREAD_FIELD_NUMBER)
        return numeral_survives_float(p->value.data, p->value.size, &number, false) || number.exponent >= 0
                   ? NULL
                   : "has more digits than a float keeps";
    return is_plain_integer(&p->value, &number) ? NULL : WOULD_BE_NUMBER;
}

/* A query's column has the declaration of its first branch, and a view's may have any. */
const char *to_same_affinity(value_check *p)
{
    const bool is_text = p->value.form == PARTREAD_FIELD_TEXT;
    numeral number;

    if (p->value.form == PARTREAD_FIELD_BINARY || p->to->id == PARTREAD_TYPE_BINARY)
        return NULL;
    if (p->to->id == PARTREAD_TYPE_TEXT) {
        /* The target would write a float with 15 digits. */
        p->value.form = PARTREAD_FIELD_TEXT;
        return NULL;
    }
    if (p->to->id == PARTREAD_TYPE_FLOAT64 && p->value.size > DBL_DIG &&
        memchr(p->value.data, '.', p->value.size) == NULL &&
        numeral_read(p->value.data, p->value.size, &number) == NUMERAL_FINITE &&
        !numeral_survives_float(p->value.data, p->value.size, &number, false))
        return "has more digits than a float keeps";
    return is_text ? to_unknown(p) : NULL;
}

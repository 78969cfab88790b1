/* odd.c - the rules for types with column_limits, whose values a server would round or respell. */
#include "base/value/interval.h"
#include "base/value/moment.h"
#include "base/value/numeral.h"
#include "sink/table/convert/rules.h"

#define OTHER_SPELLING "might be rounded; write it like 1 year 2 mons 3 days 04:05:06"
#define UNSEEN_LABELS                                                                                        \
    "is not among the labels as the catalog shows them; let the user make temporary tables, which show all"

#define WOULD_BE_INFINITE "would turn into infinity"

/* The digits of 178956 millennia, the shortest count that fills a part of an interval. */
enum { LONG_COUNT = 6 };

/* The most digits after any point in the text, without closing zeros. */
static int64_t fraction_digits(const partread_field *value)
{
    int64_t most = 0, count = -1;

    for (const char *c = value->data; c < value->data + value->size; c++) {
        count = *c == '.' ? 0 : count >= 0 && g_ascii_isdigit(*c) ? count + 1 : -1;
        most = *c != '0' ? MAX(most, count) : most;
    }
    return most;
}

static const char *to_scaled(const value_check *p, int32_t scale)
{
    numeral number;

    if (numeral_read(p->value.data, p->value.size, &number) == NUMERAL_FINITE && number.digits > 0 &&
        number.exponent < -scale)
        return "would be rounded";
    return NULL;
}

/* The server skips any comma, so 1,5 would be 15. */
static bool has_decimal_comma(const partread_field *value)
{
    size_t digits = 0;

    for (size_t i = value->size; i-- > 0;) {
        if (value->data[i] == ',')
            return digits != 3;
        digits = g_ascii_isdigit(value->data[i]) ? digits + 1 : 0;
    }
    return false;
}

/* With a scale of 0, a point in what is no plain number may part its thousands. */
static const char *to_money(const value_check *p, int32_t scale)
{
    numeral number;
    const bool is_plain = numeral_read(p->value.data, p->value.size, &number) == NUMERAL_FINITE;

    if (p->pair->from.id == PARTREAD_TYPE_BITS)
        return "is a string of bits";
    if (scale > 0 && has_decimal_comma(&p->value))
        return "has a comma that does not separate thousands";
    return (is_plain ? numeral_fraction_digits(&number) > scale
                     : scale > 0 && fraction_digits(&p->value) > scale)
               ? "has more digits after the point than fit"
               : NULL;
}

/* The server would take a date too, and drop it. */
static const char *to_zoned_time(const value_check *p, int32_t digits)
{
    moment unused;

    if (moment_read(p->value.data, p->value.size, &unused) == MOMENT_FINITE)
        return "has a date";
    return fraction_digits(&p->value) > digits ? TOO_FINE : NULL;
}

/* A byte that is not ASCII is written as a backslash and three digits. */
static bool is_escaped_byte(const partread_field *value)
{
    const char *c = value->data;

    return value->size == 4 && c[0] == '\\' && c[1] >= '0' && c[1] <= '3' && c[2] >= '0' && c[2] <= '7' &&
           c[3] >= '0' && c[3] <= '7';
}

/* The server rounds years to whole months, and all else to microseconds. */
static bool has_inexact_fraction(const partread_field *value)
{
    static const char pattern[] = "\\.(?!(0|25|5|75)0*(?!\\d))\\d++\\s*y"
                                  "|\\.(?!0*+(?!\\d))\\d++\\s*(dec|c|mil(?!lis)|mic|u)"
                                  "|\\.\\d{3}0*+\\d++\\s*(ms|millis)";
    static GRegex *inexact;

    if (memchr(value->data, '.', value->size) == NULL)
        return false;
    if (g_once_init_enter(&inexact))
        g_once_init_leave(&inexact, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    return g_regex_match_full(inexact, value->data, (gssize)value->size, 0, 0, NULL, NULL);
}

static bool fits_unit(const interval *span, const char *unit)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {{"minute", 60}, {"hour", 3600}};

    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (strcmp(unit, units[i].name) == 0)
            return span->nanos % (units[i].seconds * SECOND_MICROS * 1000) == 0;
    }
    return span->nanos == 0 && (strcmp(unit, "day") == 0 ||
                                (span->days == 0 && (strcmp(unit, "month") == 0 || span->months % 12 == 0)));
}

static bool contains(const partread_field *value, const char *text)
{
    return value->size >= strlen(text) && g_strstr_len(value->data, (gssize)value->size, text) != NULL;
}

const char *check_ends(const partread_field *value)
{
    return contains(value, "178956970 years 7 mons 2147483647 days 2562047788:00:54.775807") ||
                   contains(value, "-178956970 years -8 mons -2147483648 days -2562047788:00:54.775808")
               ? WOULD_BE_INFINITE
               : NULL;
}

/* Infinity has the months, the days and the time all at their limit, which takes a long count for each. */
static bool may_be_end(const partread_field *value)
{
    size_t counts = 0, digits = 0;

    for (size_t i = 0; i < value->size; i++) {
        digits = g_ascii_isdigit(value->data[i]) ? digits + 1 : 0;
        counts += digits == LONG_COUNT;
    }
    return counts >= 3;
}

/* So long a time is too much for interval_read, but its microseconds tell. */
static const char *check_near_end(const partread_field *value)
{
    const char *space = g_strrstr_len(value->data, (gssize)value->size, " ");
    const size_t size = space != NULL ? (size_t)(space - value->data) : 0;
    const partread_field clock = {value->data + size, value->size - size, PARTREAD_FIELD_TEXT};
    interval span;

    if (!contains(&clock, ":") || !interval_read(value->data, size, &span))
        return "might turn into infinity; write it like 1 year 2 mons 3 days 04:05:06";
    return (span.months == INT32_MAX && span.days == INT32_MAX && contains(&clock, "54.775807")) ||
                   (span.months == INT32_MIN && span.days == INT32_MIN && contains(&clock, "54.775808"))
               ? WOULD_BE_INFINITE
               : NULL;
}

/* In another spelling, such as 1.5 minutes or 20 ms, only a column that keeps microseconds is safe. */
static const char *to_interval(const value_check *p, const column_limits *m)
{
    const bool has_seconds = m->unit == NULL || g_str_has_prefix(m->unit, "second");
    interval span;
    moment unused;

    if (fraction_digits(&p->value) > m->size)
        return TOO_FINE;
    if (has_inexact_fraction(&p->value))
        return OTHER_SPELLING;
    const char *why = m->is_endless && may_be_end(&p->value) ? check_near_end(&p->value) : NULL;
    if (why != NULL)
        return why;
    if ((has_seconds && m->size >= MICRO_DIGITS) ||
        moment_read(p->value.data, p->value.size, &unused) == MOMENT_INFINITE)
        return NULL;
    if (!interval_read(p->value.data, p->value.size, &span))
        return OTHER_SPELLING;
    return has_seconds || fits_unit(&span, m->unit) ? NULL : "would be rounded";
}

static const char *check_float(const partread_field *word)
{
    numeral number;

    if (numeral_read(word->data, word->size, &number) == NUMERAL_FINITE)
        return numeral_survives_float(word->data, word->size, &number, false)
                   ? NULL
                   : "has more digits than a float keeps";
    return contains(word, "0x") || contains(word, "0X") ? "has a number that is not decimal" : NULL;
}

static const char *to_floats(const partread_field *value)
{
    const char *at = value->data, *const end = at + value->size;
    const char *why = NULL;

    while (why == NULL && at < end) {
        const char *const start = at;
        while (at < end && (g_ascii_isalnum(*at) || *at == '.' || *at == '-' || *at == '+'))
            at++;
        if (at > start)
            why = check_float(&(partread_field){start, (size_t)(at - start), PARTREAD_FIELD_TEXT});
        else
            at++;
    }
    return why;
}

/* From 1, or 0. */
static guint place_of_label(const column_limits *m, const char *text, size_t size)
{
    g_autoptr(GBytes) label = g_bytes_new_static(text, size);

    return GPOINTER_TO_UINT(g_hash_table_lookup(m->labels, label));
}

/* A set comes back with each label once, in the order of its declaration. */
static const char *to_set(const value_check *p, const column_limits *m)
{
    const char *at = p->value.data, *const end = at + p->value.size;

    for (guint last = 0; p->value.size > 0 && at <= end;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        const size_t size = (size_t)((comma != NULL ? comma : end) - at);
        const guint place = place_of_label(m, at, size);
        if (place == 0)
            return m->has_doubtful_labels ? UNSEEN_LABELS : "has a member that is not one of its labels";
        if (place <= last)
            return "does not have its labels once each, in their declared order";
        if (comma == NULL)
            break;
        last = place;
        at = comma + 1;
    }
    return NULL;
}

const char *check_odd(const value_check *p, const column_limits *m)
{
    switch (m->kind) {
    case LIMITS_SCALED:
        return to_scaled(p, m->size);
    case LIMITS_MONEY:
        return to_money(p, m->size);
    case LIMITS_ZONED_TIME:
        return to_zoned_time(p, m->size);
    case LIMITS_INTERVAL:
        return to_interval(p, m);
    case LIMITS_SHORT_TEXT:
        return p->value.size > (size_t)m->size && !is_escaped_byte(&p->value) ? "is too long" : NULL;
    case LIMITS_FLOATS:
        return to_floats(&p->value);
    case LIMITS_LINE:
        return contains(&p->value, "{") ? to_floats(&p->value) : "might be rounded; write it like {1,-1,0}";
    case LIMITS_BITS:
        return p->value.size > 1 ? "is not a string of bits" : NULL;
    case LIMITS_ENUM:
        if (place_of_label(m, p->value.data, p->value.size) > 0)
            return NULL;
        return m->has_doubtful_labels ? UNSEEN_LABELS : "is not one of its labels";
    case LIMITS_SET:
        return to_set(p, m);
    default:
        return NULL;
    }
}

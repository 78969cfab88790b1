/* convert_odd.c - the rules for the types that a mould describes, which a server would round or respell. */
#include "load/passage.h"
#include "value/interval.h"
#include "value/moment.h"
#include "value/numeral.h"

#define TOO_FINE "has more digits of a second than fit"

enum { MICROSECOND_DIGITS = 6 };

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

static const char *to_scaled(const passage *p, int32_t scale)
{
    numeral number;

    if (numeral_read(p->value.data, p->value.size, &number) == NUMERAL_FINITE && number.digits > 0 &&
        number.exponent < -scale)
        return "would be rounded";
    return NULL;
}

/* With a scale of 0, a point in what is no plain number may part its thousands. */
static const char *to_money(const passage *p, int32_t scale)
{
    numeral number;
    const bool is_plain = numeral_read(p->value.data, p->value.size, &number) == NUMERAL_FINITE;

    return (is_plain ? numeral_fraction_digits(&number) > scale
                     : scale > 0 && fraction_digits(&p->value) > scale)
               ? "has more digits after the point than fit"
               : NULL;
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

/* In another spelling, such as 1.5 minutes or 20 ms, only a column that keeps microseconds is safe. */
static const char *to_interval(const passage *p, const mould *m)
{
    const bool has_seconds = m->unit == NULL || g_str_has_prefix(m->unit, "second");
    interval span;
    moment unused;

    if (fraction_digits(&p->value) > m->size)
        return TOO_FINE;
    if ((has_seconds && m->size >= MICROSECOND_DIGITS) ||
        moment_read(p->value.data, p->value.size, &unused) == MOMENT_INFINITE)
        return NULL;
    if (!interval_read(p->value.data, p->value.size, &span))
        return "might be rounded; write it like 1 year 2 mons 3 days 04:05:06";
    return has_seconds || fits_unit(&span, m->unit) ? NULL : "would be rounded";
}

/* From 1, or 0. A catalog may show a character of four bytes as a question mark. */
static guint place_of_label(const mould *m, const char *text, size_t size)
{
    g_autofree char *label = g_strndup(text, size);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(m->labels, label));
    char *to = label;

    if (place > 0 || !g_utf8_validate_len(text, size, NULL))
        return place;
    for (size_t i = 0; i < size; i += (uint8_t)text[i] >= 0xF0 ? 4 : 1)
        *to++ = (char)((uint8_t)text[i] >= 0xF0 ? '?' : text[i]);
    *to = '\0';
    return GPOINTER_TO_UINT(g_hash_table_lookup(m->labels, label));
}

/* A set comes back with each label once, in the order of its declaration. */
static const char *to_set(const passage *p, const mould *m)
{
    const char *at = p->value.data, *const end = at + p->value.size;

    for (guint last = 0; p->value.size > 0 && at <= end;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        const size_t size = (size_t)((comma != NULL ? comma : end) - at);
        const guint place = place_of_label(m, at, size);
        if (place == 0)
            return "has a member that is not one of its labels";
        if (place <= last)
            return "does not have its labels once each, in their declared order";
        if (comma == NULL)
            break;
        last = place;
        at = comma + 1;
    }
    return NULL;
}

const char *check_odd(const passage *p, const mould *m)
{
    switch (m->kind) {
    case MOULD_SCALED:
        return to_scaled(p, m->size);
    case MOULD_MONEY:
        return to_money(p, m->size);
    case MOULD_ZONED_TIME:
        return fraction_digits(&p->value) > m->size ? TOO_FINE : NULL;
    case MOULD_INTERVAL:
        return to_interval(p, m);
    case MOULD_SHORT_TEXT:
        /* A byte that is not ASCII is written as a backslash and three digits. */
        return p->value.size > (size_t)m->size && !(p->value.size == 4 && p->value.data[0] == '\\')
                   ? "is too long"
                   : NULL;
    case MOULD_ENUM:
        return place_of_label(m, p->value.data, p->value.size) == 0 ? "is not one of its labels" : NULL;
    case MOULD_SET:
        return to_set(p, m);
    default:
        return NULL;
    }
}

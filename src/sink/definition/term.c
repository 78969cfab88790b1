#include "sink/definition/term.h"

#include "base/value/plain.h"
#include "plan/catalog/instant.h"

#include <string.h>

enum { FLOAT_DIGITS = 15, WHOLE_DIGITS = 18 };

#define DAY "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
#define CLOCK "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\\.[0-9]{1,6})?"

term term_fail(translation *t)
{
    t->has_failed = true;
    return (term){.sql = ""};
}

const char *term_keep(translation *t, char *text)
{
    g_ptr_array_add(t->texts, text);
    return text;
}

term term_format(translation *t, term_class class, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const term made = {.class = class, .sql = term_keep(t, g_strdup_vprintf(format, arguments))};
    va_end(arguments);
    return made;
}

term term_call(translation *t, term_class class, const char *name, const char *value)
{
    const char *template = target_entry(t->scope->target, "carry", "function", name);

    return template != NULL
               ? (term){.class = class, .sql = term_keep(t, template_fill(template, "value", value, NULL))}
               : term_fail(t);
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Whether the source or the target has only floats for decimals, and only text for times. */
static bool is_loose(const translation *t, bool asks_target)
{
    return definition_has_habit(t->scope->table, "rowids") ||
           (asks_target && target_lists(t->scope->target, "definition", "habits", "rowids"));
}

static term_class class_of(partread_type type)
{
    switch (type.is_array ? PARTREAD_TYPE_OTHER : type.id) {
    case PARTREAD_TYPE_BOOLEAN:
        return CLASS_TRUTH;
    case PARTREAD_TYPE_FLOAT32:
        return CLASS_SHORT_FLOAT;
    case PARTREAD_TYPE_FLOAT64:
        return CLASS_FLOAT;
    case PARTREAD_TYPE_DECIMAL:
    case PARTREAD_TYPE_NUMERIC:
        return CLASS_DECIMAL;
    case PARTREAD_TYPE_TEXT:
        return type.is_padded ? CLASS_OTHER : CLASS_TEXT;
    case PARTREAD_TYPE_DATE:
        return CLASS_DATE;
    case PARTREAD_TYPE_TIME:
        return CLASS_TIME;
    case PARTREAD_TYPE_TIMESTAMP:
        return CLASS_TIMESTAMP;
    case PARTREAD_TYPE_INSTANT:
        return CLASS_INSTANT;
    default:
        return !type.is_array && type_id_is_number(type.id) ? CLASS_WHOLE : CLASS_OTHER;
    }
}

term term_of_column(const column_fate *column)
{
    const source_column *from = column->from;
    const term_class class = from->labels != NULL
                                 ? (from->is_set || from->is_array ? CLASS_OTHER : CLASS_LABEL)
                             : column->is_kept_as_text ? CLASS_OTHER
                                                       : class_of(column->type);

    return (term){class, column->name, NULL, from->labels, !column->compares_exactly, false};
}

term term_of_number(translation *t, const char *digits)
{
    const term_class class = matches("^-?[0-9]+\\z", digits)            ? CLASS_WHOLE
                             : matches("^-?[0-9]+\\.[0-9]+\\z", digits) ? CLASS_DECIMAL
                                                                        : CLASS_FLOAT;

    if (!matches("^-?[0-9]+(\\.[0-9]+)?([eE][-+]?[0-9]{1,2})?\\z", digits))
        return term_fail(t);
    return (term){.class = class, .sql = digits, .literal = digits};
}

term term_of_text(translation *t, const char *text)
{
    char *sql = text != NULL ? expression_string(t->scope->target, text) : NULL;

    return sql != NULL ? (term){.class = CLASS_TEXT, .sql = term_keep(t, sql), .literal = text}
                       : term_fail(t);
}

static bool is_number(term_class class)
{
    return class >= CLASS_WHOLE && class <= CLASS_SHORT_FLOAT;
}

static bool has_label(const GPtrArray *labels, const char *text)
{
    for (guint i = 0; i < labels->len; i++) {
        if (g_strcmp0(labels->pdata[i], text) == 0)
            return true;
    }
    return false;
}

term term_adapt(translation *t, term value, term other)
{
    const char *text = value.literal;
    bool fits = false;

    if (text == NULL || value.class == other.class)
        return value;
    if (other.class == CLASS_TRUTH && matches("^[01]\\z", text))
        return (term){.class = CLASS_TRUTH, .sql = text[0] == '1' ? "TRUE" : "FALSE", .literal = text};
    if (value.class == CLASS_TRUTH && is_number(other.class))
        return term_of_number(t, text);
    if (value.class != CLASS_TEXT)
        return value;
    if (other.class == CLASS_LABEL)
        fits = has_label(other.labels, text);
    else if (!g_str_has_prefix(text, "0000"))
        fits = (other.class == CLASS_DATE && matches("^" DAY "\\z", text)) ||
               (other.class == CLASS_TIME && matches("^" CLOCK "\\z", text)) ||
               (other.class == CLASS_TIMESTAMP && matches("^" DAY " " CLOCK "\\z", text));
    value.class = fits ? other.class : value.class;
    return value;
}

static term assign_instant(translation *t, const char *text)
{
    const char *template = target_entry(t->scope->target, "sql", "literal", "instant");
    int64_t instant = 0;

    if (!instant_read(text, strlen(text), &instant))
        return term_fail(t);
    const char *utc = term_keep(t, instant_write(instant));
    return template != NULL ? (term){.sql = term_keep(t, template_fill(template, "text", utc, NULL))}
                            : term_of_text(t, utc);
}

static term assign_literal(translation *t, term value, const column_fate *column)
{
    const partread_type_id id = column->type.is_array ? PARTREAD_TYPE_OTHER : column->type.id;
    const term_class class = class_of(column->type);
    const size_t length = strlen(value.literal);

    if (id == PARTREAD_TYPE_BINARY &&
        (value.class == CLASS_BYTES || matches("^\\\\x[0-9a-f]*\\z", value.literal)))
        return term_call(t, CLASS_BYTES, "bytes", value.literal + (value.class == CLASS_BYTES ? 0 : 2));
    if (id == PARTREAD_TYPE_BITS && length <= column->type.length && matches("^[01]+\\z", value.literal) &&
        !is_number(value.class)) {
        g_autofree char *zeros = g_strnfill(column->type.length - length, '0');
        const char *digits = term_keep(t, g_strconcat(zeros, value.literal, NULL));
        return column->is_kept_as_text ? term_of_text(t, digits) : term_call(t, CLASS_BITS, "bits", digits);
    }
    if (id == PARTREAD_TYPE_INSTANT && value.class == CLASS_TEXT)
        return assign_instant(t, value.literal);
    if (id == PARTREAD_TYPE_TEXT || id == PARTREAD_TYPE_UUID || id == PARTREAD_TYPE_JSON ||
        column->from->labels != NULL || (id == PARTREAD_TYPE_OTHER && is_loose(t, false)))
        return value.class == CLASS_TEXT ||
                       (value.class == CLASS_WHOLE && matches("^(0|-?[1-9][0-9]{0,17})\\z", value.literal))
                   ? term_of_text(t, value.literal)
                   : term_fail(t);
    value = is_number(class) && value.class == CLASS_TEXT ? term_of_number(t, value.literal)
                                                          : term_adapt(t, value, (term){.class = class});
    if (is_number(class) && is_number(value.class) && (class != CLASS_WHOLE || value.class == CLASS_WHOLE))
        return column->is_kept_as_text ? term_of_text(t, value.literal) : value;
    return class != CLASS_OTHER && value.class == class ? value : term_fail(t);
}

term term_assign(translation *t, term value, const column_fate *column)
{
    const term_class class = term_of_column(column).class;

    if (value.literal != NULL)
        return assign_literal(t, value, column);
    if (value.class == CLASS_NULL || (class == CLASS_DECIMAL && value.class == CLASS_WHOLE) ||
        (class == value.class && class != CLASS_OTHER && class != CLASS_LABEL && class < CLASS_TIME))
        return value;
    return term_fail(t);
}

term term_as_condition(translation *t, term value)
{
    if (value.class == CLASS_WHOLE)
        return term_format(t, CLASS_TRUTH, "(%s <> 0)", value.sql);
    return value.class == CLASS_TRUTH || value.class == CLASS_NULL ? value : term_fail(t);
}

static bool are_like_numbers(const translation *t, term a, term b)
{
    const size_t digits = a.class == CLASS_WHOLE ? WHOLE_DIGITS : FLOAT_DIGITS;

    /* Each server widens a short float in its own way. */
    if (a.class == CLASS_SHORT_FLOAT)
        return b.class == CLASS_WHOLE && b.literal != NULL && strlen(b.literal) < 8;
    return a.literal == NULL || !is_loose(t, true) || strlen(a.literal) <= digits;
}

void term_pair(translation *t, term *a, term *b, bool orders)
{
    *a = term_adapt(t, *a, *b);
    *b = term_adapt(t, *b, *a);
    bool is_certain = a->class == b->class && (a->literal == NULL || b->literal == NULL);

    if (is_number(a->class) && is_number(b->class))
        is_certain = are_like_numbers(t, *a, *b) && are_like_numbers(t, *b, *a);
    else if (a->class == CLASS_TEXT)
        is_certain = is_certain && !orders && !a->compares_loosely && !b->compares_loosely;
    else if (a->class == CLASS_LABEL)
        is_certain = is_certain && !orders && (a->literal != NULL || b->literal != NULL);
    else if (a->class >= CLASS_DATE && a->class <= CLASS_INSTANT)
        is_certain = is_certain && !is_loose(t, a->class != CLASS_DATE);
    else
        is_certain = is_certain && a->class == CLASS_TRUTH && !orders;
    t->has_failed = t->has_failed || !is_certain;
}

term term_unite(translation *t, term a, term b)
{
    const term_class low = MIN(a.class, b.class), high = MAX(a.class, b.class);

    if (low == CLASS_OTHER || high == CLASS_LABEL || high > CLASS_DATE ||
        (low != high && low != CLASS_NULL && (low != CLASS_WHOLE || high != CLASS_DECIMAL)))
        return term_fail(t);
    return (term){.class = high,
                  .sql = "",
                  .compares_loosely = a.compares_loosely || b.compares_loosely,
                  .is_widened = a.is_widened || b.is_widened};
}

/* Where truth is a number, it is 0 or 1. */
static term as_number(translation *t, term value)
{
    return value.class == CLASS_TRUTH
               ? term_format(t, CLASS_WHOLE, "(CASE %s WHEN TRUE THEN 1 WHEN FALSE THEN 0 END)", value.sql)
               : value;
}

term term_compute(translation *t, term a, char sign, term b)
{
    a = as_number(t, a);
    b = as_number(t, b);
    const term_class class = MAX(a.class, b.class);

    if (!is_number(a.class) || !is_number(b.class) || class == CLASS_SHORT_FLOAT ||
        (class == CLASS_WHOLE && (a.is_widened || b.is_widened)) ||
        (class == CLASS_DECIMAL && is_loose(t, true)))
        return term_fail(t);
    /* Only a divisor of 0 would part the servers. */
    if (sign == '%' && (class != CLASS_WHOLE || b.literal == NULL || !matches("^[1-9]", b.literal)))
        return term_fail(t);
    if (class == CLASS_WHOLE && sign != '%')
        a = term_call(t, class, "widen", a.sql);
    return term_format(t, class, "(%s %c %s)", a.sql, sign, b.sql);
}

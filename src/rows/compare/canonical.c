#include "rows/compare/canonical.h"

#include "base/bytes.h"
#include "base/value/array_text.h"
#include "base/value/interval.h"
#include "base/value/moment.h"
#include "base/value/numeral.h"
#include "base/value/plain.h"
#include "base/value/spelling.h"

#include <inttypes.h>

enum { SPELLING_ROOM = 128, DATE_SIZE = 10, TIMESTAMP_SIZE = 19, LONGEST_TIME_DAYS = 41 };

static partread_type_id id_of(compared_column side)
{
    return side.column->value_type.is_array ? PARTREAD_TYPE_TEXT : side.column->value_type.id;
}

/* Some servers take a CHAR's padding off as they send it, so that its type does not say that it has any. */
static bool is_padded(compared_column side)
{
    const partread_type *type = &side.column->value_type;

    return type->id == PARTREAD_TYPE_TEXT && !type->is_array &&
           (type->is_padded || (!side.has_loose_types && strcmp(side.column->type, "char") == 0));
}

/* A column of more bits fills up with zeros on the left. */
static canonical_kind kind_of_bits(compared_column own, compared_column other)
{
    const partread_type_id a = id_of(own), b = id_of(other);

    if (a == b)
        return own.column->value_type.length != other.column->value_type.length ? MEANS_BITS : MEANS_TEXT;
    if (type_id_is_number(a) || type_id_is_number(b))
        return a == PARTREAD_TYPE_BITS ? MEANS_BITS_AS_NUMBER : MEANS_NUMBER;
    return MEANS_BITS;
}

static canonical_kind kind_of(compared_column own, compared_column other)
{
    static const struct {
        partread_type_id id;
        canonical_kind kind;
    } telling[] = {{PARTREAD_TYPE_JSON, MEANS_JSON},     {PARTREAD_TYPE_UUID, MEANS_UUID},
                   {PARTREAD_TYPE_BOOLEAN, MEANS_TRUTH}, {PARTREAD_TYPE_INTERVAL, MEANS_INTERVAL},
                   {PARTREAD_TYPE_TIME, MEANS_TIME},     {PARTREAD_TYPE_BINARY, MEANS_BYTES}};
    const partread_type_id a = id_of(own), b = id_of(other);

    for (size_t n = 0; n < G_N_ELEMENTS(telling); n++) {
        if (a == telling[n].id || b == telling[n].id)
            return telling[n].kind;
    }
    if (a == PARTREAD_TYPE_BITS || b == PARTREAD_TYPE_BITS)
        return kind_of_bits(own, other);
    if (type_id_has_date(a) || type_id_has_date(b))
        return MEANS_MOMENT;
    if (type_id_is_number(a) || type_id_is_number(b))
        return MEANS_NUMBER;
    if (is_padded(own) || is_padded(other))
        return MEANS_PADDED_TEXT;
    return a == PARTREAD_TYPE_OTHER && b == PARTREAD_TYPE_OTHER ? MEANS_UNTYPED : MEANS_TEXT;
}

static canonical_form choose_scalar(compared_column own, compared_column other, bool drops_zero_dates)
{
    const partread_type_id a = id_of(own), b = id_of(other);
    const partread_type_id floats =
        a == PARTREAD_TYPE_FLOAT32 || b == PARTREAD_TYPE_FLOAT32   ? PARTREAD_TYPE_FLOAT32
        : a == PARTREAD_TYPE_FLOAT64 || b == PARTREAD_TYPE_FLOAT64 ? PARTREAD_TYPE_FLOAT64
                                                                   : PARTREAD_TYPE_OTHER;
    const bool is_cast = a == PARTREAD_TYPE_TEXT && b != PARTREAD_TYPE_TEXT && b != PARTREAD_TYPE_OTHER;

    return (canonical_form){.kind = kind_of(own, other),
                            .floats = floats,
                            .is_that_float = a == floats,
                            .minds_forms = own.has_loose_types && other.has_loose_types,
                            .drops_zero_dates = drops_zero_dates,
                            .style = is_cast ? own.style : NULL,
                            .written_as = b};
}

canonical_form canonical_choose(compared_column own, compared_column other, bool drops_zero_dates)
{
    partread_column elements[] = {*own.column, *other.column};

    if (!elements[0].value_type.is_array || !elements[1].value_type.is_array)
        return choose_scalar(own, other, drops_zero_dates);
    elements[0].value_type.is_array = elements[1].value_type.is_array = false;
    canonical_form rule = choose_scalar((compared_column){.column = &elements[0]},
                                        (compared_column){.column = &elements[1]}, false);
    rule.element_kind = rule.kind;
    rule.kind = MEANS_ARRAY;
    return rule;
}

static bool put_truth(const canonical_form *rule, const partread_field *value, byte_buffer *to)
{
    bool is_true = false;

    if (!plain_read_boolean(value, &is_true))
        return canonical_put_number(rule, value->data, value->size, to);
    buffer_append_byte(to, is_true ? '1' : '0');
    return true;
}

static char *put_bits_as_number(const partread_field *value, char *to)
{
    uint64_t number = 0;

    for (size_t n = 0; n < value->size; n++) {
        if (number >> 63 != 0 || (value->data[n] != '0' && value->data[n] != '1'))
            return NULL;
        number = number << 1 | (value->data[n] == '1');
    }
    return value->size > 0 ? to + g_snprintf(to, SPELLING_ROOM, "%" PRIu64, number) : NULL;
}

/* With every digit of the second, of which a moment keeps only six. */
static char *put_clock(const partread_field *value, const moment *read, char *to)
{
    const char *point = memchr(value->data, '.', value->size);

    if (read->digits <= MICRO_DIGITS)
        return moment_write_time(read->micros, to);
    if (point == NULL || read->digits > MOMENT_ROOM)
        return NULL;
    if (value->data[0] == '-' && read->micros <= 0 && read->micros > -SECOND_MICROS)
        *to++ = '-';
    to = moment_write_time(read->micros / SECOND_MICROS * SECOND_MICROS, to);
    return mempcpy(to, point, read->digits + 1);
}

static void trim_zero_date(partread_field *value)
{
    size_t size = value->size;

    while (size > DATE_SIZE && value->data[size - 1] != '\0' && strchr("0:. ", value->data[size - 1]) != NULL)
        size--;
    if (size > DATE_SIZE && size < TIMESTAMP_SIZE)
        size = MIN(value->size, TIMESTAMP_SIZE);
    value->size = size;
}

/* Most are spelled already as they would come out. */
static bool is_plain_timestamp(const partread_field *value)
{
    const char *text = value->data;

    return value->size == TIMESTAMP_SIZE && text[DATE_SIZE] == ' ' && text[13] == ':' && text[16] == ':' &&
           memcmp(text + 11, "00:00:00", 8) != 0 && memcmp(text + 11, "24", 2) != 0;
}

/* In UTC. Midnight is the date alone. */
static char *put_moment(const canonical_form *rule, partread_field *value, char *to)
{
    moment read;

    if (!rule->drops_zero_dates && is_plain_timestamp(value))
        return NULL;
    const moment_form form = moment_read(value->data, value->size, &read);
    if (form == MOMENT_ZERO && rule->drops_zero_dates)
        value->form = PARTREAD_FIELD_NULL;
    else if (form == MOMENT_ZERO)
        trim_zero_date(value);
    if (form == MOMENT_INFINITE)
        return stpcpy(to, &"-infinity"[value->data[0] != '-']);
    if (form != MOMENT_FINITE)
        return NULL;
    to = spell_day(read.days, to);
    if (read.micros == 0 && read.digits == 0)
        return to;
    *to = ' ';
    return put_clock(value, &read, to + 1);
}

static char *put_time(const partread_field *value, char *to)
{
    moment read;

    return moment_read_time(value->data, value->size, &read) &&
                   ABS(read.micros) < LONGEST_TIME_DAYS * DAY_MICROS
               ? put_clock(value, &read, to)
               : NULL;
}

static char *put_interval(const partread_field *value, char *to)
{
    const int64_t second = SECOND_MICROS * 1000;
    interval read;

    if (!interval_read(value->data, value->size, &read))
        return NULL;
    return to + g_snprintf(to, SPELLING_ROOM, "%d mons %d days %s%" PRId64 ".%09" PRId64 " secs", read.months,
                           read.days, read.nanos < 0 ? "-" : "", ABS(read.nanos / second),
                           ABS(read.nanos % second));
}

static char *put_uuid(const partread_field *value, char *to)
{
    uint8_t bytes[UUID_BYTES];

    return plain_read_uuid(value, bytes) ? plain_write_uuid(bytes, to) : NULL;
}

/* A file has bytes as partread writes them. */
static bool put_unhexed(const partread_field *value, byte_buffer *to)
{
    if (value->size < 2 || value->size % 2 != 0 || memcmp(value->data, "\\x", 2) != 0)
        return false;
    for (size_t n = 2; n < value->size; n++) {
        if (!g_ascii_isxdigit(value->data[n]))
            return false;
    }
    for (size_t n = 2; n < value->size; n += 2)
        buffer_append_byte(to, hex_byte(value->data + n));
    return true;
}

/* Bytes, and text that could pass for a number or for one of these, are spelled as their literals. */
static bool put_untyped(const canonical_form *rule, const partread_field *value, byte_buffer *to)
{
    const bool is_bytes = value->form == PARTREAD_FIELD_BINARY;

    if (value->form == PARTREAD_FIELD_NUMBER)
        return canonical_put_number(rule, value->data, value->size, to);
    if (!rule->minds_forms || (!is_bytes && (value->size == 0 || value->data[value->size - 1] != '\'') &&
                               numeral_read(value->data, value->size, &(numeral){0}) == NUMERAL_MALFORMED))
        return false;
    buffer_append(to, &"x'"[!is_bytes], 1U + is_bytes);
    buffer_append(to, value->data, is_bytes ? 0 : value->size);
    char *digits = is_bytes ? (char *)buffer_room(to, 2 * value->size) : NULL;
    if (digits != NULL)
        to->size += (size_t)(hex_digits(digits, value->data, value->size) - digits);
    buffer_append_byte(to, '\'');
    return true;
}

/* The spellings that have a bounded size. */
static bool put_short(const canonical_form *rule, partread_field *value, byte_buffer *to)
{
    char *const start = (char *)buffer_room(to, SPELLING_ROOM);
    const char *end = start == NULL                  ? NULL
                      : rule->kind == MEANS_MOMENT   ? put_moment(rule, value, start)
                      : rule->kind == MEANS_TIME     ? put_time(value, start)
                      : rule->kind == MEANS_INTERVAL ? put_interval(value, start)
                      : rule->kind == MEANS_UUID     ? put_uuid(value, start)
                                                     : put_bits_as_number(value, start);

    to->size = end != NULL ? (size_t)(end - start) : 0;
    return end != NULL;
}

static bool respell(const canonical_form *rule, partread_field *value, byte_buffer *to);

/* Sources differ in which elements they quote, as well as in how they spell them. */
static bool put_array(const canonical_form *rule, const partread_field *value, byte_buffer *to)
{
    g_autofree char *scratch = g_malloc(value->size + 1);
    array_text array = array_text_start(value, false, scratch);
    canonical_form each = *rule;
    g_auto(byte_buffer) text = {0};

    each.kind = rule->element_kind;
    buffer_append_byte(to, '{');
    for (partread_field element; array_text_next(&array, &element); text.size = 0) {
        buffer_append(to, ",", to->size > 1);
        if (element.form == PARTREAD_FIELD_NULL) {
            buffer_append(to, "NULL", strlen("NULL"));
            continue;
        }
        if (respell(&each, &element, &text))
            element = (partread_field){(const char *)text.data, text.size, PARTREAD_FIELD_TEXT};
        spell_quoted(to, &element, false);
    }
    buffer_append_byte(to, '}');
    to->has_failed |= text.has_failed;
    return !array.is_malformed;
}

/* False where the value stays in its own memory. */
static bool respell(const canonical_form *rule, partread_field *value, byte_buffer *to)
{
    switch (rule->kind) {
    case MEANS_TEXT:
        return false;
    case MEANS_PADDED_TEXT:
        while (value->size > 0 && value->data[value->size - 1] == ' ')
            value->size--;
        return false;
    case MEANS_BITS:
        for (; value->size > 1 && value->data[0] == '0'; value->size--)
            value->data++;
        return false;
    case MEANS_BYTES:
        return rule->style != NULL && put_unhexed(value, to);
    case MEANS_UNTYPED:
        return put_untyped(rule, value, to);
    case MEANS_NUMBER:
        return canonical_put_number(rule, value->data, value->size, to);
    case MEANS_TRUTH:
        return put_truth(rule, value, to);
    case MEANS_ARRAY:
        return put_array(rule, value, to);
    case MEANS_JSON:
        return canonical_put_json(value->data, value->size, to);
    default:
        return put_short(rule, value, to);
    }
}

const char *canonical_apply(const canonical_form *rule, partread_field *value, canonical_room *room)
{
    const char *why =
        rule->style != NULL ? written_respell(*rule->style, rule->written_as, value, room->written) : NULL;

    room->text.size = 0;
    if (why == NULL && value->form != PARTREAD_FIELD_NULL && respell(rule, value, &room->text)) {
        value->data = (const char *)room->text.data;
        value->size = room->text.size;
    }
    return why;
}

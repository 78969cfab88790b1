#include "source/delta/types.h"

#include "base/value/numeral.h"
#include "base/value/plain.h"
#include "base/value/type_name.h"
#include "source/delta/log.h"

#include <inttypes.h>

static const char *const names[] = {
    [PARTREAD_TYPE_BOOLEAN] = "boolean",
    [PARTREAD_TYPE_INT8] = "byte",
    [PARTREAD_TYPE_INT16] = "short",
    [PARTREAD_TYPE_INT32] = "integer",
    [PARTREAD_TYPE_INT64] = "long",
    [PARTREAD_TYPE_FLOAT32] = "float",
    [PARTREAD_TYPE_FLOAT64] = "double",
    [PARTREAD_TYPE_TEXT] = "string",
    [PARTREAD_TYPE_BINARY] = "binary",
    [PARTREAD_TYPE_DATE] = "date",
    [PARTREAD_TYPE_TIMESTAMP] = "timestamp_ntz",
    [PARTREAD_TYPE_INSTANT] = "timestamp",
};

static bool read_scalar(const char *name, partread_type *out)
{
    for (size_t id = 0; id < G_N_ELEMENTS(names); id++) {
        *out = (partread_type){.id = (partread_type_id)id};
        out->precision = id == PARTREAD_TYPE_TIMESTAMP || id == PARTREAD_TYPE_INSTANT ? MICRO_DIGITS : 0;
        if (g_strcmp0(names[id], name) == 0)
            return true;
    }
    return g_str_has_prefix(name, "decimal(") && type_name_parse(name, out) && !out->is_array &&
           out->precision <= DECIMAL128_DIGITS;
}

bool delta_type_read(const json_t *type, partread_type *out)
{
    const json_t *element = json_object_get(type, "elementType");

    if (json_is_string(type))
        return read_scalar(json_string_value(type), out);
    *out = (partread_type){.id = PARTREAD_TYPE_JSON};
    if (json_is_string(element) && !read_scalar(json_string_value(element), out))
        return false;
    out->is_array = json_is_string(element);
    return member_text(type, "type") != NULL &&
           g_strv_contains((const char *const[]){"array", "map", "struct", NULL}, member_text(type, "type"));
}

json_t *delta_type_write(const partread_type *type)
{
    json_t *scalar =
        type->id == PARTREAD_TYPE_DECIMAL
            ? json_sprintf("decimal(%" PRIu32 ",%" PRIu32 ")", type->precision, type->scale)
            : json_string(type->id < G_N_ELEMENTS(names) && names[type->id] != NULL ? names[type->id]
                                                                                    : "string");

    return type->is_array
               ? json_pack("{ss so sb}", "type", "array", "elementType", scalar, "containsNull", true)
               : scalar;
}

json_t *delta_field_find(const json_t *schema, const char *name)
{
    const json_t *fields = json_object_get(schema, "fields");
    json_t *found = NULL;

    for (size_t n = 0; n < json_array_size(fields); n++) {
        const char *own = member_text(json_array_get(fields, n), "name");
        if (strcmp(own, name) == 0)
            return json_array_get(fields, n);
        found = g_ascii_strcasecmp(own, name) == 0 ? json_array_get(fields, n) : found;
    }
    return found;
}

static bool fits_integer(const numeral *number, partread_type_id id)
{
    const uint64_t limit = UINT64_C(1) << ((8U << (id - PARTREAD_TYPE_INT8)) - 1);
    uint64_t magnitude = 0;

    return numeral_magnitude(number, &magnitude) && magnitude < limit + number->is_negative;
}

static char *spell_number(const partread_type *type, const char *text)
{
    const bool is_decimal = type->id == PARTREAD_TYPE_DECIMAL;
    char digits[2 * DECIMAL128_DIGITS];
    numeral number;

    if (numeral_read(text, strlen(text), &number) != NUMERAL_FINITE ||
        (is_decimal ? numeral_fraction_digits(&number) > type->scale ||
                          numeral_whole_digits(&number) > type->precision - type->scale
                    : !fits_integer(&number, type->id)))
        return NULL;
    number.is_negative &= number.digits > 0;
    GString *spelled = g_string_new_len(digits, numeral_write(&number, digits) - digits);
    for (int64_t n = numeral_fraction_digits(&number); is_decimal && n < type->scale; n++)
        g_string_append(spelled, n == 0 ? ".0" : "0");
    return g_string_free(spelled, FALSE);
}

/* An instant with no offset is in UTC. */
static char *spell_moment(const partread_type *type, const char *text)
{
    char spelled[2 * MOMENT_ROOM], *end = spelled;
    moment when;

    if (moment_read(text, strlen(text), &when) != MOMENT_FINITE || when.days < FIRST_COMMON_DAY ||
        when.days > LAST_COMMON_DAY || when.digits > MICRO_DIGITS ||
        (type->id == PARTREAD_TYPE_DATE && (when.micros != 0 || when.has_offset)))
        return NULL;
    end = moment_write_date(when.days, end);
    if (type->id != PARTREAD_TYPE_DATE) {
        *end++ = ' ';
        end = moment_write_time(when.micros, end);
    }
    return g_strndup(spelled, (gsize)(end - spelled));
}

char *delta_value_spell(const partread_type *type, const char *text)
{
    const partread_field field = {text, strlen(text), PARTREAD_FIELD_TEXT};
    bool is_true = false;

    if (type->is_array)
        return NULL;
    if (type->id == PARTREAD_TYPE_BOOLEAN)
        return plain_read_boolean(&field, &is_true) ? g_strdup(is_true ? "true" : "false") : NULL;
    if (type->id == PARTREAD_TYPE_FLOAT32 || type->id == PARTREAD_TYPE_FLOAT64)
        return numeral_read(text, field.size, &(numeral){0}) != NUMERAL_MALFORMED ? g_strdup(text) : NULL;
    if (type_id_is_number(type->id))
        return spell_number(type, text);
    if (type_id_has_date(type->id))
        return spell_moment(type, text);
    return (type->id == PARTREAD_TYPE_TEXT || type->id == PARTREAD_TYPE_OTHER) &&
                   g_utf8_validate(text, -1, NULL)
               ? g_strdup(text)
               : NULL;
}

const char *delta_value_of(const json_t *file, const char *column)
{
    json_t *values = json_object_get(file, "partitionValues");
    const json_t *found = json_object_get(values, column), *value = NULL;
    const char *name = NULL;

    json_object_foreach(values, name, value)
    {
        found = found == NULL && g_ascii_strcasecmp(name, column) == 0 ? value : found;
    }
    return json_string_length(found) > 0 ? json_string_value(found) : NULL;
}

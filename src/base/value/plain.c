#include "base/value/plain.h"

#include "base/bytes.h"
#include "base/value/moment.h"

#include <glib.h>
#include <jansson.h>

bool plain_is_zero_date(const partread_field *field)
{
    return field->form == PARTREAD_FIELD_TEXT &&
           moment_read(field->data, field->size, &(moment){0}) == MOMENT_ZERO;
}

partread_field plain_without_spaces(partread_field field)
{
    for (; field.size > 0 && g_ascii_isspace(field.data[0]); field.size--)
        field.data++;
    while (field.size > 0 && g_ascii_isspace(field.data[field.size - 1]))
        field.size--;
    return field;
}

bool plain_read_boolean(const partread_field *field, bool *out)
{
    const int first = field->size > 0 ? g_ascii_tolower(field->data[0]) : 0;

    *out = first == 't' || first == '1';
    if (field->size == 1)
        return *out || first == 'f' || first == '0';
    const char *word = *out ? "true" : "false";
    return field->size == strlen(word) && g_ascii_strncasecmp(field->data, word, field->size) == 0;
}

bool plain_read_uuid(const partread_field *field, uint8_t out[UUID_BYTES])
{
    const bool has_hyphens = field->size == 2 * UUID_BYTES + 4;
    const char *at = field->data;

    if (field->form == PARTREAD_FIELD_BINARY && field->size == UUID_BYTES) {
        memcpy(out, at, UUID_BYTES);
        return true;
    }
    if (!has_hyphens && field->size != 2 * UUID_BYTES)
        return false;
    for (size_t n = 0; n < UUID_BYTES; n++, at += 2) {
        if ((has_hyphens && n >= 4 && n <= 10 && n % 2 == 0 && *at++ != '-') || !g_ascii_isxdigit(at[0]) ||
            !g_ascii_isxdigit(at[1]))
            return false;
        out[n] = hex_byte(at);
    }
    return true;
}

char *plain_write_uuid(const void *bytes, char *to)
{
    for (size_t n = 0; n < UUID_BYTES; n++) {
        if (n >= 4 && n <= 10 && n % 2 == 0)
            *to++ = '-';
        to = hex_digits(to, (const uint8_t *)bytes + n, 1);
    }
    return to;
}

bool plain_is_json(const partread_field *field)
{
    json_t *parsed = json_loadb(field->data, field->size,
                                JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);

    json_decref(parsed);
    return parsed != NULL;
}

#include "base/value/array_text.h"

#include "base/bytes.h"

array_text array_text_start(const partread_field *field, bool has_bytes, char *scratch)
{
    if (field->size < 2 || field->data[0] != '{' || field->data[field->size - 1] != '}')
        return (array_text){.is_malformed = true};
    return (array_text){field->data + 1, field->data + field->size - 1, scratch, has_bytes, false};
}

static bool take_quoted(array_text *array, partread_field *element)
{
    char *to = array->scratch;

    for (array->at++; array->at < array->end && *array->at != '"'; array->at++) {
        array->at += *array->at == '\\' && array->at + 1 < array->end;
        *to++ = *array->at;
    }
    *element = (partread_field){array->scratch, (size_t)(to - array->scratch), PARTREAD_FIELD_TEXT};
    if (array->has_bytes)
        *element = (partread_field){array->scratch, hex_decode(array->scratch, element->size),
                                    PARTREAD_FIELD_BINARY};
    return array->at++ < array->end;
}

static bool take_bare(array_text *array, partread_field *element)
{
    const char *start = array->at;

    while (array->at < array->end && *array->at != ',' && *array->at != '{' && *array->at != '"')
        array->at++;
    const size_t size = (size_t)(array->at - start);
    const bool is_null = size == strlen("NULL") && memcmp(start, "NULL", size) == 0;
    *element = (partread_field){start, size, is_null ? PARTREAD_FIELD_NULL : PARTREAD_FIELD_TEXT};
    return size > 0;
}

bool array_text_next(array_text *array, partread_field *element)
{
    if (array->is_malformed || array->at == array->end)
        return false;
    array->is_malformed = !(*array->at == '"' ? take_quoted(array, element) : take_bare(array, element)) ||
                          (array->at < array->end && (*array->at++ != ',' || array->at == array->end));
    return !array->is_malformed;
}

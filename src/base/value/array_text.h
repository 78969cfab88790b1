/* array_text.h - the elements of an array of one dimension, from text such as {1,NULL,"a b"}. */
#ifndef PARTREAD_BASE_VALUE_ARRAY_TEXT_H
#define PARTREAD_BASE_VALUE_ARRAY_TEXT_H
#include "include/partread_driver.h"

typedef struct {
    const char *at;
    const char *end; /* the closing brace */
    char *scratch;
    bool has_bytes;
    bool is_malformed;
} array_text;

/* scratch has room for the field's size. With has_bytes, each element is \x and hex digits. */
array_text array_text_start(const partread_field *field, bool has_bytes, char *scratch);
/* False after the last element. is_malformed then says if the text is no such array: one with more
 * dimensions or with bounds of its own is not. *element is valid until the next call. */
bool array_text_next(array_text *array, partread_field *element);

#endif

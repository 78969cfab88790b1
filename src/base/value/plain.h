/* plain.h - read the values whose text needs no more than a look. */
#ifndef PARTREAD_BASE_VALUE_PLAIN_H
#define PARTREAD_BASE_VALUE_PLAIN_H
#include "include/partread_driver.h"

enum { UUID_BYTES = 16 };

static inline bool type_id_is_number(partread_type_id id)
{
    return id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_NUMERIC;
}

static inline bool type_id_has_date(partread_type_id id)
{
    return id == PARTREAD_TYPE_DATE || id == PARTREAD_TYPE_TIMESTAMP || id == PARTREAD_TYPE_INSTANT;
}

bool plain_is_zero_date(const partread_field *field);
partread_field plain_without_spaces(partread_field field);
/* t, true or 1; f, false or 0; in any letter case. */
bool plain_read_boolean(const partread_field *field, bool *out);
/* 32 hex digits with or without the usual hyphens, or 16 raw bytes. */
bool plain_read_uuid(const partread_field *field, uint8_t out[UUID_BYTES]);
/* With hyphens. Returns the end. */
char *plain_write_uuid(const void *bytes, char *to);
/* Slow, so only for text that no server has vouched for. */
bool plain_is_json(const partread_field *field);

#endif

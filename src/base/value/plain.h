/* plain.h - read the values whose text needs no more than a look. */
#ifndef PARTREAD_BASE_VALUE_PLAIN_H
#define PARTREAD_BASE_VALUE_PLAIN_H
#include "include/partread_driver.h"

enum { UUID_BYTES = 16 };

/* t, true or 1; f, false or 0; in any letter case. */
bool plain_read_boolean(const partread_field *field, bool *out);
/* 32 hex digits with or without the usual hyphens, or 16 raw bytes. */
bool plain_read_uuid(const partread_field *field, uint8_t out[UUID_BYTES]);
/* Slow, so only for text that no server has vouched for. */
bool plain_is_json(const partread_field *field);

#endif

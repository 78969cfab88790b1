/* kinds.h - the kind that follows from a type, unless its server sorts it in another way. */
#ifndef PARTREAD_KIT_KINDS_H
#define PARTREAD_KIT_KINDS_H
#include "include/partread_driver.h"

static inline partread_kind kind_of_type(partread_type_id id)
{
    static const partread_kind kinds[PARTREAD_TYPE_BITS + 1] = {
        [PARTREAD_TYPE_BOOLEAN] = PARTREAD_KIND_ORDERED,
        [PARTREAD_TYPE_FLOAT32] = PARTREAD_KIND_FLOAT,
        [PARTREAD_TYPE_FLOAT64] = PARTREAD_KIND_FLOAT,
        [PARTREAD_TYPE_DECIMAL] = PARTREAD_KIND_DECIMAL,
        [PARTREAD_TYPE_NUMERIC] = PARTREAD_KIND_DECIMAL,
        [PARTREAD_TYPE_TEXT] = PARTREAD_KIND_TEXT,
        [PARTREAD_TYPE_BINARY] = PARTREAD_KIND_BINARY,
        [PARTREAD_TYPE_DATE] = PARTREAD_KIND_DATE,
        [PARTREAD_TYPE_TIME] = PARTREAD_KIND_TIME,
        [PARTREAD_TYPE_TIMESTAMP] = PARTREAD_KIND_TIMESTAMP,
        [PARTREAD_TYPE_INSTANT] = PARTREAD_KIND_TIMESTAMP,
        [PARTREAD_TYPE_UUID] = PARTREAD_KIND_UUID,
    };

    return id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_UINT64 ? PARTREAD_KIND_INTEGER : kinds[id];
}

#endif

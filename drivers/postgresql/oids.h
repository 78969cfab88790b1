/* oids.h - the OIDs of built-in types, which never change, and the forms of their values. */
#ifndef PARTREAD_DRIVERS_POSTGRESQL_OIDS_H
#define PARTREAD_DRIVERS_POSTGRESQL_OIDS_H
#include "include/partread_driver.h"

enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_NAME = 19,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_OID = 26,
    OID_TID = 27,
    OID_JSON = 114,
    OID_CIDR = 650,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIME = 1083,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_INTERVAL = 1186,
    OID_BIT = 1560,
    OID_NUMERIC = 1700,
    OID_UUID = 2950,
    OID_JSONB = 3802
};

#define OID_FIRST_NOT_BUILT_IN 10000

static inline partread_field_form pg_form_of(partread_kind kind)
{
    switch (kind) {
    case PARTREAD_KIND_INTEGER:
    case PARTREAD_KIND_DECIMAL:
    case PARTREAD_KIND_FLOAT:
        return PARTREAD_FIELD_NUMBER;
    case PARTREAD_KIND_BINARY:
        return PARTREAD_FIELD_BINARY;
    default:
        return PARTREAD_FIELD_TEXT;
    }
}

#endif

/* value_type.c - from a type's OID and modifier to partread's type. */
#include "oids.h"
#include "postgresql.h"

enum { MODIFIER_HEADER = 4, MICROSECOND_DIGITS = 6 };

static const struct {
    Oid oid;
    partread_type_id id;
} ids[] = {
    {OID_BOOL, PARTREAD_TYPE_BOOLEAN},        {OID_INT2, PARTREAD_TYPE_INT16},
    {OID_INT4, PARTREAD_TYPE_INT32},          {OID_INT8, PARTREAD_TYPE_INT64},
    {OID_OID, PARTREAD_TYPE_UINT32},          {OID_FLOAT4, PARTREAD_TYPE_FLOAT32},
    {OID_FLOAT8, PARTREAD_TYPE_FLOAT64},      {OID_NUMERIC, PARTREAD_TYPE_NUMERIC},
    {OID_TEXT, PARTREAD_TYPE_TEXT},           {OID_VARCHAR, PARTREAD_TYPE_TEXT},
    {OID_BPCHAR, PARTREAD_TYPE_TEXT},         {OID_NAME, PARTREAD_TYPE_TEXT},
    {OID_BYTEA, PARTREAD_TYPE_BINARY},        {OID_DATE, PARTREAD_TYPE_DATE},
    {OID_TIME, PARTREAD_TYPE_TIME},           {OID_TIMESTAMP, PARTREAD_TYPE_TIMESTAMP},
    {OID_TIMESTAMPTZ, PARTREAD_TYPE_INSTANT}, {OID_INTERVAL, PARTREAD_TYPE_INTERVAL},
    {OID_UUID, PARTREAD_TYPE_UUID},           {OID_JSON, PARTREAD_TYPE_JSON},
    {OID_JSONB, PARTREAD_TYPE_JSON},          {OID_BIT, PARTREAD_TYPE_BITS},
};

/* The scale is 11 bits with a sign, and may exceed the precision. */
static partread_type decimal_of(int32_t modifier)
{
    const int32_t precision = modifier >> 16, scale = ((modifier & 0x7ff) ^ 0x400) - 0x400;

    return (partread_type){.id = PARTREAD_TYPE_DECIMAL,
                           .precision = (uint32_t)(scale < 0 ? precision - scale : MAX(precision, scale)),
                           .scale = (uint32_t)MAX(scale, 0)};
}

partread_type pg_value_type(Oid oid, int32_t modifier)
{
    partread_type type = {.is_padded = oid == OID_BPCHAR};

    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        if (ids[i].oid == oid)
            type.id = ids[i].id;
    }
    if (type.id == PARTREAD_TYPE_NUMERIC && modifier >= MODIFIER_HEADER)
        return decimal_of(modifier - MODIFIER_HEADER);
    if (type.id == PARTREAD_TYPE_TEXT && modifier >= MODIFIER_HEADER)
        type.length = (uint32_t)(modifier - MODIFIER_HEADER);
    if (type.id == PARTREAD_TYPE_BITS)
        type.length = (uint32_t)MAX(modifier, 0);
    if (type.id >= PARTREAD_TYPE_TIME && type.id <= PARTREAD_TYPE_INSTANT)
        type.precision = modifier >= 0 ? (uint32_t)modifier : MICROSECOND_DIGITS;
    return type;
}

/* value_type.c - from a result's field to partread's type. */
#include "mysql_driver.h"

enum { UTF8MB4_BYTES = 4, MICROSECOND_DIGITS = 6 };

static partread_type_id id_of(const MYSQL_FIELD *field, const partread_column *column)
{
    const bool is_unsigned = (field->flags & UNSIGNED_FLAG) != 0;

    switch (field->type) {
    case MYSQL_TYPE_TINY:
        return is_unsigned ? PARTREAD_TYPE_UINT8 : PARTREAD_TYPE_INT8;
    case MYSQL_TYPE_SHORT:
        return is_unsigned ? PARTREAD_TYPE_UINT16 : PARTREAD_TYPE_INT16;
    case MYSQL_TYPE_YEAR:
        return PARTREAD_TYPE_INT16;
    case MYSQL_TYPE_INT24:
        return PARTREAD_TYPE_INT32;
    case MYSQL_TYPE_LONG:
        return is_unsigned ? PARTREAD_TYPE_UINT32 : PARTREAD_TYPE_INT32;
    case MYSQL_TYPE_LONGLONG:
        return is_unsigned ? PARTREAD_TYPE_UINT64 : PARTREAD_TYPE_INT64;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        return PARTREAD_TYPE_DECIMAL;
    case MYSQL_TYPE_FLOAT:
        return PARTREAD_TYPE_FLOAT32;
    case MYSQL_TYPE_DOUBLE:
        return PARTREAD_TYPE_FLOAT64;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
        return PARTREAD_TYPE_DATE;
    case MYSQL_TYPE_TIME:
        return PARTREAD_TYPE_TIME;
    case MYSQL_TYPE_DATETIME:
        return PARTREAD_TYPE_TIMESTAMP;
    case MYSQL_TYPE_TIMESTAMP:
        return PARTREAD_TYPE_INSTANT;
    case MYSQL_TYPE_BIT:
        return PARTREAD_TYPE_BITS;
    case MYSQL_TYPE_JSON:
        return PARTREAD_TYPE_JSON;
    default:
        return strcmp(column->type, "uuid") == 0         ? PARTREAD_TYPE_UUID
               : my_form(field) == PARTREAD_FIELD_BINARY ? PARTREAD_TYPE_BINARY
                                                         : PARTREAD_TYPE_TEXT;
    }
}

partread_type my_value_type(partread_conn *conn, const MYSQL_FIELD *field, const partread_column *column)
{
    partread_type type = {.id = id_of(field, column), .is_not_null = (field->flags & NOT_NULL_FLAG) != 0};
    const uint32_t length = (uint32_t)field->length;
    const bool is_bounded = field->type == MYSQL_TYPE_STRING || field->type == MYSQL_TYPE_VAR_STRING ||
                            field->type == MYSQL_TYPE_BIT;

    if (type.id == PARTREAD_TYPE_DECIMAL) {
        /* The length counts the point and the sign. */
        const uint32_t marks = (uint32_t)(field->decimals > 0) + ((field->flags & UNSIGNED_FLAG) == 0);
        type.scale = field->decimals;
        type.precision = MAX(length - MIN(marks, length), MAX(type.scale, 1));
    }
    /* FLOAT(M,D) rounds what it is given. */
    if ((type.id == PARTREAD_TYPE_FLOAT32 || type.id == PARTREAD_TYPE_FLOAT64) &&
        field->decimals < MY_UNFIXED_DECIMALS) {
        type.precision = MAX(length, field->decimals);
        type.scale = field->decimals;
    }
    type.is_padded = type.id == PARTREAD_TYPE_BINARY && field->type == MYSQL_TYPE_STRING;
    if (is_bounded)
        type.length = type.id == PARTREAD_TYPE_TEXT ? length / UTF8MB4_BYTES : length;
    if (type.id >= PARTREAD_TYPE_TIME && type.id <= PARTREAD_TYPE_INSTANT)
        type.precision = MIN(field->decimals, MICROSECOND_DIGITS);
    if (type.id == PARTREAD_TYPE_INSTANT)
        type.declaration = base_keep(&conn->base, g_strdup_printf("timestamp(%u)", type.precision));
    return type;
}

/* values.c - values as exact text, and as SQL. */
#include "../kit/sqltext.h"
#include "base/value/number_text.h"
#include "mysql_driver.h"

partread_field_form my_form(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_BIT:
        return PARTREAD_FIELD_NUMBER;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_JSON:
        return PARTREAD_FIELD_TEXT;
    default:
        return field->charsetnr == MY_BINARY_CHARSET ? PARTREAD_FIELD_BINARY : PARTREAD_FIELD_TEXT;
    }
}

/* A column sends its bits as bytes. Some expressions of type BIT send decimal digits: MariaDB flags
 * those, and in MySQL they show by not fitting the width. */
static uint64_t read_bits(const MYSQL_FIELD *field, const partread_field *value, size_t width)
{
    uint64_t bytes = 0;
    uint64_t digits = 0;
    bool is_decimal = true;

    for (size_t i = 0; i < value->size; i++) {
        bytes = bytes << 8 | (uint8_t)value->data[i];
        digits = digits * 10 + (uint64_t)(value->data[i] - '0');
        is_decimal = is_decimal && g_ascii_isdigit(value->data[i]);
    }
    const bool fits = value->size == (width + 7) / 8 && (width == 64 || bytes >> width == 0);
    const bool is_flagged = (field->flags & BINARY_FLAG) != 0 && field->org_name_length == 0;
    return is_decimal && (is_flagged || !fits) ? digits : bytes;
}

void my_write_bits(const MYSQL_FIELD *field, char room[MY_VALUE_ROOM], partread_field *value)
{
    const size_t width = CLAMP(field->length, 1, 64);
    uint64_t bits = read_bits(field, value, width);
    size_t size = 0;

    for (; size < width || bits != 0; bits >>= 1)
        room[MY_VALUE_ROOM - ++size] = (char)('0' + (bits & 1));
    *value = (partread_field){room + MY_VALUE_ROOM - size, size, PARTREAD_FIELD_NUMBER};
}

void my_write_float(float number, char room[MY_VALUE_ROOM], partread_field *value)
{
    char *const end = room + MY_VALUE_ROOM;
    /* The server stores nothing that is not finite. */
    const char *start =
        decimal_write_short(decimal_of_float(isfinite(number) ? number : 0), signbit(number), false, end);

    *value = (partread_field){start, (size_t)(end - start), PARTREAD_FIELD_NUMBER};
}

static char *quote_string(const partread_conn *conn, const char *data, size_t size)
{
    return sql_quote_string(data, size, (conn->syntax & PARTREAD_SYNTAX_BACKSLASH_ESCAPES) != 0);
}

char *my_quote(const partread_conn *conn, const char *text)
{
    return quote_string(conn, text, strlen(text));
}

/* A FLOAT is compared as a double, so 0.1 must be written as the double that the stored 0.1 is. */
static char *float_literal(const partread_column *column, const partread_field *value, bool typed)
{
    g_autofree char *given = g_strndup(value->data, value->size);
    double number = g_ascii_strtod(given, NULL);
    char room[MY_VALUE_ROOM];
    char *const end = room + sizeof room;

    if (g_strcmp0(column->type, "float") == 0)
        number = (float)number;
    if (!isfinite(number))
        return NULL;
    const char *start = decimal_write_short(decimal_of_double(number), number < 0, true, end);
    return sql_number(&(partread_field){start, (size_t)(end - start), PARTREAD_FIELD_NUMBER}, typed);
}

/* Zero dates, and days such as 30 February, can be stored but not always compared with. */
static bool is_real_date(const char *text)
{
    char *at = NULL;
    const guint64 year = g_ascii_strtoull(text, &at, 10);
    const guint64 month = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : 0;
    const guint64 day = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : 0;

    return year <= 9999 && month <= 12 && day <= 31 &&
           g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year);
}

static char *text_literal(const partread_conn *conn, const partread_column *column,
                          const partread_field *value, bool typed)
{
    if (value->size > 0 && !g_utf8_validate_len(value->data, value->size, NULL))
        return memchr(value->data, '\0', value->size) != NULL ? sql_hex("_utf8mb4 X'", value) : NULL;

    g_autofree char *quoted = quote_string(conn, value->data, value->size);
    const bool is_date = column->kind == PARTREAD_KIND_DATE || column->kind == PARTREAD_KIND_TIMESTAMP;
    const bool has_time = strchr(quoted, ':') != NULL;
    if (is_date && !is_real_date(quoted + 1))
        return NULL;
    if (is_date && typed)
        return g_strconcat(has_time ? "TIMESTAMP" : "DATE", quoted, NULL);
    /* As a plain string, a time of over 99 hours could be compared as text. */
    if (column->kind == PARTREAD_KIND_TIME && has_time)
        return g_strconcat("TIME", quoted, NULL);
    return g_steal_pointer(&quoted);
}

static char *timestamp_literal(const partread_conn *conn, const partread_column *column,
                               const partread_field *value, bool typed)
{
    g_autofree char *local = zone_local_text(&conn->zone, column, value);

    return local != NULL ? text_literal(conn, column,
                                        &(partread_field){local, strlen(local), PARTREAD_FIELD_TEXT}, typed)
                         : NULL;
}

char *my_literal(partread_conn *conn, const partread_column *column, const partread_field *value, bool typed)
{
    if (value->form == PARTREAD_FIELD_NULL)
        return g_strdup("NULL");
    if (value->form == PARTREAD_FIELD_BINARY)
        return sql_hex("X'", value);
    if (column->kind == PARTREAD_KIND_TIMESTAMP && value->form == PARTREAD_FIELD_TEXT)
        return timestamp_literal(conn, column, value, typed);

    const bool is_numeric = column->kind == PARTREAD_KIND_INTEGER || column->kind == PARTREAD_KIND_DECIMAL ||
                            column->kind == PARTREAD_KIND_FLOAT;
    if (!sql_is_number(value) || (!is_numeric && value->form != PARTREAD_FIELD_NUMBER) ||
        column->kind == PARTREAD_KIND_TEXT)
        return text_literal(conn, column, value, typed);
    if (column->kind == PARTREAD_KIND_FLOAT)
        return float_literal(column, value, typed);
    if (column->kind == PARTREAD_KIND_ORDINAL && g_strcmp0(column->type, "bit") == 0)
        return g_strdup_printf("b'%.*s'", (int)value->size, value->data);
    return sql_number(value, typed);
}

uint32_t my_zone(partread_conn *conn)
{
    return zone_traits(&conn->zone);
}

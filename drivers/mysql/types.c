/* types.c - describe a result's columns. */
#include "../kit/kinds.h"
#include "../kit/sqltext.h"
#include "mysql_driver.h"

enum { UTF8MB4_BYTES = 4, MICROSECOND_DIGITS = 6 };

typedef struct {
    enum enum_field_types code;
    partread_type_id id; /* if it is signed; TEXT is BINARY in the binary character set */
    const char *name;
    const char *binary_name; /* for a string type, in the binary character set */
} type_info;

static const type_info types[] = {
    {MYSQL_TYPE_TINY, PARTREAD_TYPE_INT8, "tinyint", NULL},
    {MYSQL_TYPE_SHORT, PARTREAD_TYPE_INT16, "smallint", NULL},
    {MYSQL_TYPE_INT24, PARTREAD_TYPE_INT32, "mediumint", NULL},
    {MYSQL_TYPE_LONG, PARTREAD_TYPE_INT32, "int", NULL},
    {MYSQL_TYPE_LONGLONG, PARTREAD_TYPE_INT64, "bigint", NULL},
    {MYSQL_TYPE_DECIMAL, PARTREAD_TYPE_DECIMAL, "decimal", NULL},
    {MYSQL_TYPE_NEWDECIMAL, PARTREAD_TYPE_DECIMAL, "decimal", NULL},
    {MYSQL_TYPE_FLOAT, PARTREAD_TYPE_FLOAT32, "float", NULL},
    {MYSQL_TYPE_DOUBLE, PARTREAD_TYPE_FLOAT64, "double", NULL},
    {MYSQL_TYPE_DATE, PARTREAD_TYPE_DATE, "date", NULL},
    {MYSQL_TYPE_NEWDATE, PARTREAD_TYPE_DATE, "date", NULL},
    {MYSQL_TYPE_TIME, PARTREAD_TYPE_TIME, "time", NULL},
    {MYSQL_TYPE_DATETIME, PARTREAD_TYPE_TIMESTAMP, "datetime", NULL},
    {MYSQL_TYPE_TIMESTAMP, PARTREAD_TYPE_INSTANT, "timestamp", NULL},
    {MYSQL_TYPE_YEAR, PARTREAD_TYPE_INT16, "year", NULL},
    {MYSQL_TYPE_BIT, PARTREAD_TYPE_BITS, "bit", NULL},
    {MYSQL_TYPE_ENUM, PARTREAD_TYPE_TEXT, "enum", NULL},
    {MYSQL_TYPE_SET, PARTREAD_TYPE_TEXT, "set", NULL},
    {MYSQL_TYPE_STRING, PARTREAD_TYPE_TEXT, "char", "binary"},
    {MYSQL_TYPE_VAR_STRING, PARTREAD_TYPE_TEXT, "varchar", "varbinary"},
    {MYSQL_TYPE_VARCHAR, PARTREAD_TYPE_TEXT, "varchar", "varbinary"},
    {MYSQL_TYPE_TINY_BLOB, PARTREAD_TYPE_TEXT, "text", "blob"},
    {MYSQL_TYPE_BLOB, PARTREAD_TYPE_TEXT, "text", "blob"},
    {MYSQL_TYPE_MEDIUM_BLOB, PARTREAD_TYPE_TEXT, "text", "blob"},
    {MYSQL_TYPE_LONG_BLOB, PARTREAD_TYPE_TEXT, "text", "blob"},
    {MYSQL_TYPE_JSON, PARTREAD_TYPE_JSON, "json", NULL},
    {MYSQL_TYPE_GEOMETRY, PARTREAD_TYPE_TEXT, "geometry", NULL},
};

static const type_info *type_with_code(enum enum_field_types code)
{
    static const type_info unknown = {MYSQL_TYPE_NULL, PARTREAD_TYPE_TEXT, "", NULL};

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (types[i].code == code)
            return &types[i];
    }
    return &unknown;
}

/* MariaDB sends UUID, INET4 and INET6 as strings, although they neither sort nor parse as text. */
static const char *plugin_type(partread_conn *conn, const MYSQL_FIELD *field)
{
    if (field->type != MYSQL_TYPE_STRING || !conn->is_mariadb)
        return NULL;
#if defined(MARIADB_PACKAGE_VERSION_ID) && MARIADB_PACKAGE_VERSION_ID >= 30200
    MARIADB_CONST_STRING name = {0};
    if (mariadb_field_attr(&name, field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME) == 0 && name.length > 0)
        return base_keep(&conn->base, g_strndup(name.str, name.length));
#endif
    return (field->flags & UNSIGNED_FLAG) != 0 ? "" : NULL;
}

static partread_type_id id_of(const MYSQL_FIELD *field, const char *plugin)
{
    const partread_type_id id = type_with_code(field->type)->id;
    const bool needs_sign_bit = (field->flags & UNSIGNED_FLAG) != 0 && field->type != MYSQL_TYPE_INT24 &&
                                field->type != MYSQL_TYPE_YEAR;

    if (id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_INT64 && needs_sign_bit)
        return (partread_type_id)(id - PARTREAD_TYPE_INT8 + PARTREAD_TYPE_UINT8);
    if (g_strcmp0(plugin, "uuid") == 0)
        return PARTREAD_TYPE_UUID;
    return id == PARTREAD_TYPE_TEXT && field->charsetnr == MY_BINARY_CHARSET ? PARTREAD_TYPE_BINARY : id;
}

static partread_kind kind_of(enum enum_field_types code, partread_type_id id)
{
    if (code == MYSQL_TYPE_YEAR || code == MYSQL_TYPE_BIT || code == MYSQL_TYPE_ENUM ||
        code == MYSQL_TYPE_SET)
        return PARTREAD_KIND_ORDINAL;
    return code == MYSQL_TYPE_GEOMETRY || code == MYSQL_TYPE_NULL ? PARTREAD_KIND_OTHER : kind_of_type(id);
}

static partread_type value_type(partread_conn *conn, const MYSQL_FIELD *field, partread_type_id id)
{
    partread_type type = {.id = id, .is_not_null = (field->flags & NOT_NULL_FLAG) != 0};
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

static void set_type(partread_conn *conn, const MYSQL_FIELD *field, partread_column *column)
{
    const type_info *info = type_with_code((field->flags & ENUM_FLAG) != 0  ? MYSQL_TYPE_ENUM
                                           : (field->flags & SET_FLAG) != 0 ? MYSQL_TYPE_SET
                                                                            : field->type);
    const char *plugin = plugin_type(conn, field);
    const bool is_binary = info->binary_name != NULL && field->charsetnr == MY_BINARY_CHARSET;

    column->type = plugin != NULL ? plugin : is_binary ? info->binary_name : info->name;
    column->value_type = value_type(conn, field, id_of(field, plugin));
    column->kind = plugin != NULL ? PARTREAD_KIND_ORDERED : kind_of(info->code, column->value_type.id);
}

const char *my_sql_name(partread_conn *conn, const char *schema, const char *table)
{
    g_autofree char *left = sql_quote('`', schema);
    g_autofree char *right = sql_quote('`', table);
    g_autofree char *name = g_strconcat(left, ".", right, NULL);

    return base_keep(&conn->base, conn->folds_names ? sql_lower_case(name) : g_steal_pointer(&name));
}

partread_status my_describe(partread_conn *conn, const char *sql, const partread_column **columns,
                            size_t *count, partread_error *err)
{
    g_autoptr(MYSQL_STMT) statement = NULL;
    g_autoptr(MYSQL_RES) shape = NULL;

    TRY(my_prepare(conn, sql, &statement, &shape, err));

    const MYSQL_FIELD *fields = mysql_fetch_fields(shape);
    const size_t width = mysql_num_fields(shape);
    partread_column *described = BASE_NEW(&conn->base, partread_column, width);
    for (size_t i = 0; i < width; i++) {
        const MYSQL_FIELD *field = &fields[i];
        described[i].name = base_copy(&conn->base, field->name);
        set_type(conn, field, &described[i]);
        if (field->db[0] != '\0' && field->org_table[0] != '\0' && field->org_name[0] != '\0') {
            described[i].origin_table = my_sql_name(conn, field->db, field->org_table);
            described[i].origin_column = base_copy(&conn->base, field->org_name);
        }
    }
    base_remember_header(&conn->base, sql, described, width);
    *columns = described;
    *count = width;
    return PARTREAD_OK;
}

partread_status my_check_header(const partread_conn *conn, const char *sql, MYSQL_RES *shape,
                                partread_error *err)
{
    const size_t width = mysql_num_fields(shape);
    g_autofree partread_column *columns = g_new0(partread_column, width);

    for (size_t i = 0; i < width; i++)
        columns[i].name = mysql_fetch_fields(shape)[i].name;
    return base_check_header(&conn->base, sql, columns, width, err);
}

/* types.c - describe a result's columns. */
#include "../kit/sqltext.h"
#include "mysql_driver.h"

typedef struct {
    enum enum_field_types code;
    partread_kind kind;
    const char *name;
    const char *binary_name; /* for a string type, in the binary character set */
} type_info;

static const type_info types[] = {
    {MYSQL_TYPE_TINY, PARTREAD_KIND_INTEGER, "tinyint", NULL},
    {MYSQL_TYPE_SHORT, PARTREAD_KIND_INTEGER, "smallint", NULL},
    {MYSQL_TYPE_INT24, PARTREAD_KIND_INTEGER, "mediumint", NULL},
    {MYSQL_TYPE_LONG, PARTREAD_KIND_INTEGER, "int", NULL},
    {MYSQL_TYPE_LONGLONG, PARTREAD_KIND_INTEGER, "bigint", NULL},
    {MYSQL_TYPE_DECIMAL, PARTREAD_KIND_DECIMAL, "decimal", NULL},
    {MYSQL_TYPE_NEWDECIMAL, PARTREAD_KIND_DECIMAL, "decimal", NULL},
    {MYSQL_TYPE_FLOAT, PARTREAD_KIND_FLOAT, "float", NULL},
    {MYSQL_TYPE_DOUBLE, PARTREAD_KIND_FLOAT, "double", NULL},
    {MYSQL_TYPE_DATE, PARTREAD_KIND_DATE, "date", NULL},
    {MYSQL_TYPE_NEWDATE, PARTREAD_KIND_DATE, "date", NULL},
    {MYSQL_TYPE_TIME, PARTREAD_KIND_TIME, "time", NULL},
    {MYSQL_TYPE_DATETIME, PARTREAD_KIND_TIMESTAMP, "datetime", NULL},
    {MYSQL_TYPE_TIMESTAMP, PARTREAD_KIND_TIMESTAMP, "timestamp", NULL},
    {MYSQL_TYPE_YEAR, PARTREAD_KIND_ORDINAL, "year", NULL},
    {MYSQL_TYPE_BIT, PARTREAD_KIND_ORDINAL, "bit", NULL},
    {MYSQL_TYPE_ENUM, PARTREAD_KIND_ORDINAL, "enum", NULL},
    {MYSQL_TYPE_SET, PARTREAD_KIND_ORDINAL, "set", NULL},
    {MYSQL_TYPE_STRING, PARTREAD_KIND_TEXT, "char", "binary"},
    {MYSQL_TYPE_VAR_STRING, PARTREAD_KIND_TEXT, "varchar", "varbinary"},
    {MYSQL_TYPE_VARCHAR, PARTREAD_KIND_TEXT, "varchar", "varbinary"},
    {MYSQL_TYPE_TINY_BLOB, PARTREAD_KIND_TEXT, "text", "blob"},
    {MYSQL_TYPE_BLOB, PARTREAD_KIND_TEXT, "text", "blob"},
    {MYSQL_TYPE_MEDIUM_BLOB, PARTREAD_KIND_TEXT, "text", "blob"},
    {MYSQL_TYPE_LONG_BLOB, PARTREAD_KIND_TEXT, "text", "blob"},
    {MYSQL_TYPE_JSON, PARTREAD_KIND_OTHER, "json", NULL},
    {MYSQL_TYPE_GEOMETRY, PARTREAD_KIND_OTHER, "geometry", NULL},
};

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

static void set_type(partread_conn *conn, const MYSQL_FIELD *field, partread_column *column)
{
    const enum enum_field_types code = (field->flags & ENUM_FLAG) != 0  ? MYSQL_TYPE_ENUM
                                       : (field->flags & SET_FLAG) != 0 ? MYSQL_TYPE_SET
                                                                        : field->type;

    column->type = plugin_type(conn, field);
    column->kind = PARTREAD_KIND_ORDERED;
    if (column->type != NULL)
        return;
    column->type = "";
    column->kind = PARTREAD_KIND_OTHER;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const bool is_binary = types[i].binary_name != NULL && field->charsetnr == MY_BINARY_CHARSET;
        if (types[i].code == code) {
            column->type = is_binary ? types[i].binary_name : types[i].name;
            column->kind = is_binary ? PARTREAD_KIND_BINARY : types[i].kind;
        }
    }
}

/* g_utf8_strdown would follow the process's locale, and a Turkish I is not an i. */
static char *lower_case(const char *name)
{
    GString *lower = g_string_new(NULL);

    for (const char *c = name; *c != '\0'; c = g_utf8_next_char(c))
        g_string_append_unichar(lower, g_unichar_tolower(g_utf8_get_char(c)));
    return g_string_free(lower, FALSE);
}

const char *my_sql_name(partread_conn *conn, const char *schema, const char *table)
{
    g_autofree char *left = sql_quote('`', schema);
    g_autofree char *right = sql_quote('`', table);
    g_autofree char *name = g_strconcat(left, ".", right, NULL);

    return base_keep(&conn->base, conn->folds_names ? lower_case(name) : g_steal_pointer(&name));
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
        described[i].value_type = my_value_type(conn, field, &described[i]);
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

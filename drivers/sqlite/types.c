/* types.c - describe a result's columns, and write their values back as SQL. */
#include "../kit/kinds.h"
#include "../kit/sqltext.h"
#include "sqlite.h"

enum { MICROSECOND_DIGITS = 6 };

/* Only these affinities convert what is stored in a column. */
static partread_kind kind_of(partread_type_id id)
{
    return id == PARTREAD_TYPE_INT64 || id == PARTREAD_TYPE_FLOAT64 || id == PARTREAD_TYPE_TEXT
               ? kind_of_type(id)
               : PARTREAD_KIND_ANY;
}

/* SQLite's own rules of affinity come first, in its order. */
static partread_type_id id_of(const char *declared)
{
    static const struct {
        const char *part;
        partread_type_id id;
    } rules[] = {{"INT", PARTREAD_TYPE_INT64},           {"CHAR", PARTREAD_TYPE_TEXT},
                 {"CLOB", PARTREAD_TYPE_TEXT},           {"TEXT", PARTREAD_TYPE_TEXT},
                 {"BLOB", PARTREAD_TYPE_BINARY},         {"REAL", PARTREAD_TYPE_FLOAT64},
                 {"FLOA", PARTREAD_TYPE_FLOAT64},        {"DOUB", PARTREAD_TYPE_FLOAT64},
                 {"BOOL", PARTREAD_TYPE_BOOLEAN},        {"DATETIME", PARTREAD_TYPE_TIMESTAMP},
                 {"TIMESTAMP", PARTREAD_TYPE_TIMESTAMP}, {"DATE", PARTREAD_TYPE_DATE},
                 {"TIME", PARTREAD_TYPE_TIME},           {"DEC", PARTREAD_TYPE_NUMERIC},
                 {"NUM", PARTREAD_TYPE_NUMERIC}};

    for (size_t i = 0; declared != NULL && i < G_N_ELEMENTS(rules); i++) {
        if (strcasestr(declared, rules[i].part) != NULL)
            return rules[i].id;
    }
    return PARTREAD_TYPE_OTHER;
}

/* SQLite enforces no length or precision, so none is reported. */
static partread_type value_type_of(partread_conn *conn, sqlite3_stmt *statement, int column)
{
    const char *declared = sqlite3_column_decltype(statement, column);
    const char *table = sqlite3_column_table_name(statement, column);
    /* BLOB converts nothing, like no declaration at all. ANY does so only in a STRICT table. */
    const bool is_any = declared == NULL || g_ascii_strcasecmp(declared, "ANY") == 0;
    partread_type type = {.id = id_of(declared),
                          .declaration = base_copy(&conn->base, is_any ? "BLOB" : declared)};
    int is_not_null = 0;

    if (type.id == PARTREAD_TYPE_TIME || type.id == PARTREAD_TYPE_TIMESTAMP)
        type.precision = MICROSECOND_DIGITS;
    if (table != NULL)
        sqlite3_table_column_metadata(conn->db, sqlite3_column_database_name(statement, column), table,
                                      sqlite3_column_origin_name(statement, column), NULL, NULL, &is_not_null,
                                      NULL, NULL);
    type.is_not_null = is_not_null != 0;
    return type;
}

/* A name in backticks never turns into a string. */
static char *quote_if_needed(const char *name)
{
    bool is_plain =
        name[0] != '\0' && !g_ascii_isdigit(name[0]) && !sqlite3_keyword_check(name, (int)strlen(name));

    for (const char *c = name; *c != '\0'; c++)
        is_plain = is_plain && (g_ascii_isalnum(*c) || *c == '_');
    return is_plain ? g_strdup(name) : sql_quote('`', name);
}

const char *lite_sql_name(partread_conn *conn, const char *schema, const char *table)
{
    g_autofree char *left = quote_if_needed(schema);
    g_autofree char *right = quote_if_needed(table);

    return base_keep(&conn->base, g_strconcat(left, ".", right, NULL));
}

partread_status lite_describe(partread_conn *conn, const char *sql, const partread_column **columns,
                              size_t *count, partread_error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;

    TRY(lite_prepare(conn, sql, &statement, err));
    if (sqlite3_bind_parameter_count(statement) > 0)
        return error_input(err, "the query has a parameter such as ?; write [[param:NAME]] and give --param");

    const int width = sqlite3_column_count(statement);
    partread_column *described = BASE_NEW(&conn->base, partread_column, (size_t)width);
    for (int i = 0; i < width; i++) {
        const char *declared = sqlite3_column_decltype(statement, i);
        const char *table = sqlite3_column_table_name(statement, i);
        char *type = base_keep(&conn->base, g_strdup(declared != NULL ? declared : ""));

        described[i].name = base_copy(&conn->base, sqlite3_column_name(statement, i));
        described[i].value_type = value_type_of(conn, statement, i);
        described[i].kind = kind_of(described[i].value_type.id);
        type[strcspn(type, "(")] = '\0';
        described[i].type = g_strchomp(type);
        if (table != NULL) {
            described[i].origin_table =
                lite_sql_name(conn, sqlite3_column_database_name(statement, i), table);
            described[i].origin_column = base_copy(&conn->base, sqlite3_column_origin_name(statement, i));
        }
    }
    base_remember_header(&conn->base, sql, described, (size_t)width);
    *columns = described;
    *count = (size_t)width;
    return PARTREAD_OK;
}

partread_status lite_check_header(const partread_conn *conn, const char *sql, sqlite3_stmt *statement,
                                  partread_error *err)
{
    const int width = sqlite3_column_count(statement);
    g_autofree partread_column *columns = g_new0(partread_column, (size_t)width);

    for (int i = 0; i < width; i++)
        columns[i].name = sqlite3_column_name(statement, i);
    return base_check_header(&conn->base, sql, columns, (size_t)width, err);
}

/* Leaves the statement on its one row, or gives NULL. */
static sqlite3_stmt *evaluate(partread_conn *conn, const char *expression)
{
    g_autofree char *sql = g_strconcat("SELECT ", expression, NULL);
    g_autoptr(sqlite3_stmt) statement = NULL;
    partread_error ignored;
    bool has_row = false;

    if (lite_prepare(conn, sql, &statement, &ignored) == PARTREAD_OK)
        lite_step(conn, statement, &has_row, &ignored);
    return has_row ? g_steal_pointer(&statement) : NULL;
}

/* A whole number times powers of two, each step of which is exact. */
static char *real_by_arithmetic(double value)
{
    int exponent = 0;
    const int64_t mantissa = (int64_t)ldexp(frexp(value, &exponent), 53);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "(%" G_GINT64_FORMAT " * 1.0", mantissa);
    for (exponent -= 53; exponent != 0; exponent -= CLAMP(exponent, -62, 62))
        g_string_append_printf(text, " %c %" G_GINT64_FORMAT, exponent < 0 ? '/' : '*',
                               INT64_C(1) << MIN(ABS(exponent), 62));
    g_string_append_c(text, ')');
    return g_string_free(text, FALSE);
}

static char *number_literal(partread_conn *conn, const partread_field *value, bool typed)
{
    g_autofree char *given = g_strndup(value->data, value->size);

    if (strcmp(given, "Inf") == 0 || strcmp(given, "-Inf") == 0)
        return g_strdup(given[0] == '-' ? "(-9e999)" : "9e999");
    if (!sql_is_number(value))
        return NULL;

    const double real = g_ascii_strtod(given, NULL);
    if (strpbrk(given, ".eE") == NULL || !isfinite(real))
        return sql_number(value, typed);
    /* SQLite's own reading of a long fraction can be off by one place. */
    g_autoptr(sqlite3_stmt) read = evaluate(conn, given);
    return read != NULL && sqlite3_column_double(read, 0) == real ? sql_number(value, typed)
                                                                  : real_by_arithmetic(real);
}

/* Bytes that cannot be quoted. CAST would give them an affinity, which changes comparisons. */
static char *raw_text_literal(partread_conn *conn, const partread_field *value)
{
    g_autofree char *bytes = sql_hex("X'", value);
    g_autofree char *text = g_strdup_printf("('' || %s)", bytes);
    g_autoptr(sqlite3_stmt) read = evaluate(conn, text);
    const unsigned char *back = read != NULL ? sqlite3_column_text(read, 0) : NULL;

    /* They mean something else in a UTF-16 database. */
    if (back == NULL || (size_t)sqlite3_column_bytes(read, 0) != value->size ||
        memcmp(back, value->data, value->size) != 0)
        return NULL;
    return g_steal_pointer(&text);
}

char *lite_literal(partread_conn *conn, const partread_column *column, const partread_field *value,
                   bool typed)
{
    (void)column;
    switch (value->form) {
    case PARTREAD_FIELD_NUMBER:
        return number_literal(conn, value, typed);
    case PARTREAD_FIELD_TEXT:
        return value->size == 0 || g_utf8_validate_len(value->data, value->size, NULL)
                   ? sql_quote_string(value->data, value->size, false)
                   : raw_text_literal(conn, value);
    case PARTREAD_FIELD_BINARY:
        return sql_hex("X'", value);
    default:
        return g_strdup("NULL");
    }
}

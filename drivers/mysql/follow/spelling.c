/* spelling.c - how a read spells each column, and the server's own maps of its character sets. */
#include "../../kit/sqltext.h"
#include "base/bytes.h"
#include "follow.h"

enum { DOUBLE_WIDTH = 22 };

static const char known_types[] = "tinyint smallint mediumint int bigint decimal float double bit year date "
                                  "time datetime timestamp char varchar "
                                  "binary varbinary tinytext text mediumtext longtext tinyblob blob "
                                  "mediumblob longblob enum set json geometry "
                                  "point linestring polygon multipoint multilinestring multipolygon "
                                  "geometrycollection geomcollection vector "
                                  "uuid inet4 inet6";

/* By a character set or a type. */
static binlog_encoding encoding_of(const char *name, binlog_encoding otherwise)
{
    static const char *const names[] = {[BINLOG_BYTES] = "binary", [BINLOG_UTF8] = "utf8 utf8mb3 utf8mb4",
                                        [BINLOG_MAPPED] = "",      [BINLOG_UCS2] = "ucs2",
                                        [BINLOG_UTF16] = "utf16",  [BINLOG_UTF16LE] = "utf16le",
                                        [BINLOG_UTF32] = "utf32",  [BINLOG_UUID] = "uuid",
                                        [BINLOG_INET4] = "inet4",  [BINLOG_INET6] = "inet6"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (words_contain(names[i], name, strlen(name)))
            return (binlog_encoding)i;
    return otherwise;
}

/* The log has a virtual column as the writer's session worked it out, at that time and in that zone. */
static bool depends_on_session(const rowset *columns, size_t row)
{
    const char *expression = rowset_text(columns, row, FACT_VIRTUAL);

    for (size_t other = 0; expression != NULL && other < columns->count; other++) {
        g_autofree char *name = sql_quote('`', rowset_text(columns, other, FACT_NAME));
        if (strstr(expression, name) != NULL && (rowset_is(columns, other, FACT_DATA_TYPE, "timestamp") ||
                                                 (other < row && depends_on_session(columns, other))))
            return true;
    }
    return rowset_flag(columns, row, FACT_IS_VOLATILE);
}

const char *spelling_obstacle(const rowset *columns, size_t row, bool is_wanted)
{
    const char *type = rowset_text(columns, row, FACT_DATA_TYPE),
               *whole = rowset_text(columns, row, FACT_TYPE);

    if (g_pattern_match_simple("*time*(*) /* mariadb-5.3 */", whole))
        return "has a format of MariaDB 5.3 whose size the log does not give; set mysql56_temporal_format = "
               "ON, and "
               "run ALTER TABLE ... FORCE";
    if (!is_wanted)
        return NULL;
    if (!words_contain(known_types, type, strlen(type)))
        return "has a type that cannot be read from the log; leave it out with --columns";
    if (rowset_is(columns, row, FACT_CHARSET, "gb18030"))
        return "is in gb18030, which cannot be converted from the log; change it to utf8mb4, or leave it out "
               "with --columns";
    if (depends_on_session(columns, row))
        return "is computed for each read from the clock, the time zone or chance; make it STORED, or leave "
               "it out with --columns";
    return NULL;
}

/* Adds a row for each byte from first on, in hex after the prefix. */
static void list_bytes(GString *sql, const char *prefix, unsigned int first)
{
    for (unsigned int byte = first; byte <= UINT8_MAX; byte++)
        g_string_append_printf(sql, "%sSELECT '%s%02X' AS h", sql->len > 0 ? " UNION ALL " : "", prefix,
                               byte);
}

static partread_status load_map(partread_conn *conn, const char *charset, binlog_character *map,
                                partread_error *err)
{
    g_autoptr(GString) leads = g_string_new("SELECT NULL AS h"), bytes = g_string_new(NULL);
    g_autofree char *quoted = my_quote(conn, charset);
    g_autoptr(rowset) rows = rowset_new();

    TRY(follow_ask(conn, rows, err, "character_size", "charset.string", quoted, NULL));
    list_bytes(bytes, "", 0);
    if (rowset_number(rows, 0, 0) >= 2)
        list_bytes(leads, "", 0x80);
    if (rowset_number(rows, 0, 0) >= 3)
        list_bytes(leads, "8F", 0x80);
    TRY(follow_ask(conn, rows, err, "characters", "charset", quoted, "leads", leads->str, "bytes", bytes->str,
                   NULL));
    for (size_t row = 0; row < rows->count; row++) {
        const uint64_t code = g_ascii_strtoull(rowset_text(rows, row, 0), NULL, 16);
        const partread_field *utf8 = &rowset_row(rows, row)[1];
        binlog_character *entry = &map[code <= UINT16_MAX ? code : 0x10000 + (code & UINT16_MAX)];

        if (utf8->size > 2 * sizeof entry->bytes)
            return error_input(err, "text in %s cannot be converted from the log; change it to utf8mb4",
                               charset);
        for (; entry->size < utf8->size / 2; entry->size++)
            entry->bytes[entry->size] = hex_byte(utf8->data + (size_t)2 * entry->size);
    }
    return PARTREAD_OK;
}

static binlog_column column_of(const rowset *columns, size_t row, const partread_conn *conn)
{
    const char *type = rowset_text(columns, row, FACT_DATA_TYPE),
               *whole = rowset_text(columns, row, FACT_TYPE);
    const char *charset = rowset_text(columns, row, FACT_CHARSET), *bracket = strchr(whole, '(');
    binlog_column column = {
        .name = rowset_text(columns, row, FACT_NAME),
        .encoding = encoding_of(type, charset != NULL ? encoding_of(charset, BINLOG_MAPPED) : BINLOG_BYTES),
        .is_unsigned = strstr(whole, " unsigned") != NULL,
        .has_decimals = rowset_text(columns, row, FACT_SCALE) != NULL,
        .breaks_lines = conn->feed->breaks_lines,
        .signs_zero = !conn->is_mariadb,
        .decimals = (uint32_t)rowset_number(columns, row, FACT_SCALE)};

    if (strcmp(type, "char") == 0 && conn->feed->pads_chars)
        column.width = (uint32_t)rowset_number(columns, row, FACT_LENGTH);
    else if (g_str_has_suffix(whole, " zerofill") || g_str_has_prefix(whole, "year("))
        column.width = bracket != NULL ? (uint32_t)g_ascii_strtoull(bracket + 1, NULL, 10) : DOUBLE_WIDTH;
    return column;
}

partread_status spelling_of(partread_conn *conn, const table_facts *facts, size_t width, GHashTable *maps,
                            binlog_table *out, partread_error *err)
{
    binlog_column *columns = BASE_NEW(&conn->base, binlog_column, width);

    *out = (binlog_table){facts->schema,   facts->name,     columns, width, (const void *)facts->key->data,
                          facts->key->len, facts->key_index};
    for (size_t n = 0; n < width; n++) {
        const char *charset = rowset_text(facts->columns, facts->rows[n], FACT_CHARSET);
        columns[n] = column_of(facts->columns, facts->rows[n], conn);
        if (columns[n].encoding != BINLOG_MAPPED)
            continue;
        if (!g_hash_table_contains(maps, charset)) {
            binlog_character *map = BASE_NEW(&conn->base, binlog_character, BINLOG_MAP_SIZE);
            TRY(load_map(conn, charset, map, err));
            g_hash_table_insert(maps, (void *)charset, map);
        }
        columns[n].map = g_hash_table_lookup(maps, charset);
    }
    return PARTREAD_OK;
}

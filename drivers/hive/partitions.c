/* partitions.c - from SHOW PARTITIONS to a condition for each.
 *
 * A partition's name is text, but its condition compares values: n=1 and n=01 are two partitions of one
 * value, and n=x is NULL. So a column takes part only if all of its values are in their type's one
 * spelling. Partitions that differ only in the other columns share a condition. */
#include "base/value/moment.h"
#include "hive.h"

static const struct {
    const char *type;
    int64_t most;
} integers[] = {{"tinyint", INT8_MAX}, {"smallint", INT16_MAX}, {"int", INT32_MAX}, {"bigint", INT64_MAX}};

static bool is_text(const char *type)
{
    return strcmp(type, "string") == 0 || g_str_has_prefix(type, "varchar(") ||
           g_str_has_prefix(type, "char(");
}

static bool is_plain_integer(const char *text, int64_t most)
{
    gint64 number = 0;
    char again[24];

    return g_ascii_string_to_signed(text, 10, -most - 1, most, &number, NULL) &&
           g_snprintf(again, sizeof again, "%" G_GINT64_FORMAT, number) > 0 && strcmp(again, text) == 0;
}

/* With as many digits after the point as the scale, and neither a leading nor a negative zero. */
static bool is_plain_decimal(const char *text, const char *arguments)
{
    char *comma = NULL;
    const uint64_t precision = g_ascii_strtoull(arguments, &comma, 10);
    const uint64_t scale = *comma == ',' ? g_ascii_strtoull(comma + 1, NULL, 10) : 0;
    const char *digits = text + (text[0] == '-');
    const size_t whole = strspn(digits, "0123456789");
    const size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;

    return whole > 0 && (whole == 1 || digits[0] != '0') && fraction == scale &&
           digits[whole + fraction + (fraction > 0)] == '\0' &&
           whole - (digits[0] == '0') + scale <= precision &&
           (digits == text || strpbrk(digits, "123456789") != NULL);
}

static bool is_plain_date(const char *text)
{
    char again[MOMENT_ROOM] = "";
    moment read;

    if (moment_read(text, strlen(text), &read) != MOMENT_FINITE || read.days < FIRST_COMMON_DAY ||
        read.days > LAST_COMMON_DAY)
        return false;
    *moment_write_date(read.days, again) = '\0';
    return strcmp(again, text) == 0;
}

/* A bounded type cuts what is too long for it, and may ignore closing spaces. */
static bool is_plain_text(const char *text, const char *type)
{
    const char *length = strchr(type, '(');

    return text[0] != '\0' && g_utf8_validate(text, -1, NULL) &&
           (length == NULL || (!g_str_has_suffix(text, " ") &&
                               g_utf8_strlen(text, -1) <= g_ascii_strtoll(length + 1, NULL, 10)));
}

/* PARTREAD_KIND_OTHER unless the text is the one spelling of a value of the type. */
static partread_kind kind_if_plain(const char *text, const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        if (strcmp(type, integers[i].type) == 0 && is_plain_integer(text, integers[i].most))
            return PARTREAD_KIND_INTEGER;
    if (is_text(type) && strstr(type, "collate") == NULL && is_plain_text(text, type))
        return PARTREAD_KIND_TEXT;
    if (strcmp(type, "date") == 0 && is_plain_date(text))
        return PARTREAD_KIND_DATE;
    if (g_str_has_prefix(type, "decimal(") && is_plain_decimal(text, type + strlen("decimal(")))
        return PARTREAD_KIND_DECIMAL;
    return strcmp(type, "boolean") == 0 ? PARTREAD_KIND_ORDERED : PARTREAD_KIND_OTHER;
}

/* The condition for one name=value of a partition's name, or NULL. */
static char *condition(partread_conn *conn, hive_table *table, size_t key, const char *part)
{
    const char *type = table->key_types[key], *equals = strchr(part, '=');
    g_autofree char *name = equals != NULL ? g_uri_unescape_segment(part, equals, NULL) : NULL;
    g_autofree char *text = equals != NULL ? g_uri_unescape_string(equals + 1, NULL) : NULL;
    g_autofree char *column = sql_quote('`', table->key_names[key]);

    if (name == NULL || text == NULL || g_ascii_strcasecmp(name, table->key_names[key]) != 0)
        return NULL;
    if (strcmp(text, HIVE_NULL_PARTITION) == 0 && !is_text(type))
        return g_strconcat(column, " IS NULL", NULL);
    if (strcmp(text, HIVE_NULL_PARTITION) == 0) {
        table->has_null_text = true;
        return g_strdup_printf("(%s IS NULL OR %s = '" HIVE_NULL_PARTITION "')", column, column);
    }
    const partread_column typed = {.name = name, .type = type, .kind = kind_if_plain(text, type)};
    g_autofree char *literal =
        hive_literal(conn, &typed, &(partread_field){text, strlen(text), PARTREAD_FIELD_TEXT}, false);
    return literal != NULL ? g_strconcat(column, " = ", literal, NULL) : NULL;
}

partread_status hive_list_partitions(partread_conn *conn, hive_table *table, partread_error *err)
{
    const size_t keys = table->key_count;
    g_autofree char *sql = g_strconcat("SHOW PARTITIONS ", table->relation.sql_name, NULL);
    g_autoptr(rowset) names = rowset_new();
    g_autoptr(GPtrArray) conditions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree bool *is_left_out = g_new0(bool, keys);

    TRY(hive_try_query(conn, sql, names, err));
    for (size_t row = 0; row < names->count; row++) {
        g_auto(GStrv) parts =
            g_strsplit(rowset_text(names, row, 0) != NULL ? rowset_text(names, row, 0) : "", "/", -1);
        if (g_strv_length(parts) != keys)
            return PARTREAD_OK;
        for (size_t key = 0; key < keys; key++) {
            char *own = condition(conn, table, key, parts[key]);
            is_left_out[key] = is_left_out[key] || own == NULL;
            g_ptr_array_add(conditions, own);
        }
    }

    partread_partition *partitions = BASE_NEW(&conn->base, partread_partition, names->count);
    for (size_t row = 0; row < names->count; row++) {
        g_autoptr(GString) selector = g_string_new(NULL);
        for (size_t key = 0; key < keys; key++)
            if (!is_left_out[key])
                g_string_append_printf(selector, "%s%s", selector->len > 0 ? " AND " : "",
                                       (const char *)conditions->pdata[row * keys + key]);
        const char *text = selector->len > 0 ? selector->str : "1=1";
        if (g_hash_table_contains(seen, text))
            continue;
        partread_partition *partition = &partitions[table->partition_count++];
        *partition = (partread_partition){.name = base_copy(&conn->base, rowset_text(names, row, 0)),
                                          .selector = base_copy(&conn->base, text)};
        g_hash_table_add(seen, (void *)partition->selector);
    }
    table->partitions = partitions;
    return PARTREAD_OK;
}

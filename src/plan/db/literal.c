/* literal.c - a value from a row or from the user, as the server's SQL has it. */
#include "base/bytes.h"
#include "base/value/moment.h"
#include "plan/db/database.h"

#include <stdlib.h>
#include <string.h>

char *database_literal(database db, const partread_column *column, const partread_field *value, bool typed)
{
    char *made =
        value->form == PARTREAD_FIELD_NULL ? NULL : db.driver->literal(db.conn, column, value, typed);
    char *literal = g_strdup(made);

    free(made);
    return literal;
}

char *database_quote(database db, const char *text)
{
    const partread_column column = {.name = "", .type = "", .kind = PARTREAD_KIND_TEXT};
    const partread_field value = {text, strlen(text), PARTREAD_FIELD_TEXT};

    return database_literal(db, &column, &value, false);
}

uint32_t database_zone(database db)
{
    return PARTREAD_DRIVER_HAS(db.driver, zone) ? db.driver->zone(db.conn) : 0;
}

static bool is_iso_time(const char *text)
{
    moment when;

    return moment_read(text, strlen(text), &when) == MOMENT_FINITE;
}

/* MySQL also takes 24/10/27 2:10 and 20241027021000. NULL if the text is no time. */
static char *as_iso_time(const char *text)
{
    static const char pattern[] =
        "^\\s*(\\d{4}|\\d\\d)(?|(\\d\\d)(\\d\\d)T?(\\d\\d)(\\d\\d)(\\d\\d)|"
        "\\W+(\\d\\d?)\\W+(\\d\\d?)(?:T|\\W+)(\\d\\d?)(?:\\W+(\\d\\d?)(?:\\W+(\\d\\d?))?)?)(?!\\d)";
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, PARTS };
    uint32_t parts[PARTS];

    if (is_iso_time(text))
        return g_strdup(text);
    if (strlen(text) < strlen("24-1-1 2") || !g_ascii_isdigit(text[strspn(text, " \t\n")]))
        return NULL;
    g_autoptr(GRegex) loose = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(loose, text, 0, &match))
        return NULL;
    for (int32_t i = 0; i < PARTS; i++) {
        g_autofree char *digits = g_match_info_fetch(match, i + 1);
        parts[i] = digits != NULL ? (uint32_t)strtoul(digits, NULL, 10) : 0;
    }
    parts[YEAR] += parts[YEAR] < 70 ? 2000 : parts[YEAR] < 100 ? 1900 : 0;
    g_autofree char *iso = g_strdup_printf("%04u-%02u-%02u %02u:%02u:%02u", parts[YEAR], parts[MONTH],
                                           parts[DAY], parts[HOUR], parts[MINUTE], parts[SECOND]);
    return is_iso_time(iso) ? g_steal_pointer(&iso) : NULL;
}

static char *time_literal(database db, const char *text, bool is_instant)
{
    partread_column column = {.name = "", .type = "", .kind = PARTREAD_KIND_TIMESTAMP};

    if (is_instant)
        column.value_type.id = PARTREAD_TYPE_INSTANT;
    return database_literal(db, &column, &(partread_field){text, strlen(text), PARTREAD_FIELD_TEXT}, false);
}

bool database_time_is_doubtful(database db, const char *text)
{
    g_autofree char *iso = (database_zone(db) & PARTREAD_ZONE_LOCAL) != 0 ? as_iso_time(text) : NULL;
    g_autofree char *on_the_wall = iso != NULL ? time_literal(db, iso, false) : NULL;
    g_autofree char *instant = on_the_wall != NULL ? time_literal(db, iso, true) : NULL;

    return on_the_wall != NULL && instant == NULL;
}

/* A BIT(n) that the server compares as a number is written as its n binary digits. */
static bool is_bit_string(const partread_column *column, const char *text)
{
    return column->value_type.id == PARTREAD_TYPE_BITS && column->kind == PARTREAD_KIND_ORDINAL &&
           strlen(text) == column->value_type.length && text[strspn(text, "01")] == '\0';
}

partread_field *user_value(const partread_column *column, const char *text)
{
    g_autofree char *own = g_strdup(text);
    partread_field value = {own, strlen(own), PARTREAD_FIELD_TEXT};

    if ((column->kind == PARTREAD_KIND_BINARY || column->value_type.id == PARTREAD_TYPE_BINARY) &&
        hex_is_encoded(own, value.size))
        value = (partread_field){own, hex_decode(own, value.size), PARTREAD_FIELD_BINARY};
    for (size_t n = 0; column->value_type.id == PARTREAD_TYPE_UUID && n < value.size; n++)
        own[n] = g_ascii_tolower(own[n]);
    return row_copy(&value, 1);
}

char *database_user_literal(database db, const partread_column *column, const char *text)
{
    if (column->value_type.id == PARTREAD_TYPE_INSTANT && (database_zone(db) & PARTREAD_ZONE_LOCAL) != 0) {
        if (database_time_is_doubtful(db, text))
            return NULL;
        if (is_iso_time(text))
            return time_literal(db, text, true);
    }
    if (is_bit_string(column, text))
        return database_literal(db, column, &(partread_field){text, strlen(text), PARTREAD_FIELD_NUMBER},
                                false);
    if (text_is_number(text) && (kind_is_numeric(column->kind) || column->kind == PARTREAD_KIND_ANY))
        return column->kind != PARTREAD_KIND_FLOAT
                   ? g_strdup(text)
                   : database_literal(db, column,
                                      &(partread_field){text, strlen(text), PARTREAD_FIELD_NUMBER}, false);

    g_autofree partread_field *value = user_value(column, text);
    return value->form == PARTREAD_FIELD_BINARY ? database_literal(db, column, value, false)
                                                : database_quote(db, text);
}

bool text_is_number(const char *text)
{
    return g_regex_match_simple("^[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?\\z", text, G_REGEX_RAW, 0);
}

bool kind_is_numeric(partread_kind kind)
{
    return kind == PARTREAD_KIND_INTEGER || kind == PARTREAD_KIND_DECIMAL || kind == PARTREAD_KIND_FLOAT;
}

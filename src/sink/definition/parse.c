/* parse.c - read CREATE TABLE as MySQL prints it and as SQLite keeps it, and a column's options. */
#include "sink/definition/definition.h"

#define COLUMN_OPTIONS                                                                                       \
    "constraint primary not null unique check default collate references generated as auto_increment "       \
    "comment on invisible"

static bool starts_option(const table_definition *table, const sql_text *text, uint32_t i)
{
    if (token_at(text, i)->type == TOKEN_CODE_MARK ||
        (token_is(text, i, "character") && token_is(text, i + 1, "set")))
        return true;
    /* A type may be named anything that is no keyword. */
    return token_is(text, i, COLUMN_OPTIONS) && (definition_has_habit(table, "quotes_columns") ||
                                                 !token_is(text, i, "auto_increment comment invisible"));
}

static source_sql take_until_option(const table_definition *table, source_sql sql, uint32_t begin,
                                    uint32_t *at)
{
    while (*at < sql.span.end && !starts_option(table, sql.text, *at))
        *at = token_skip(sql.text, *at);
    return (source_sql){sql.text, {begin, *at}, sql.uses};
}

/* The value after the word at *at. */
static source_sql take_value(const table_definition *table, source_sql sql, uint32_t *at)
{
    const uint32_t begin = *at + 1;

    *at = token_skip(sql.text, begin);
    return take_until_option(table, sql, begin, at);
}

static source_sql one_token(const sql_text *text, uint32_t i)
{
    return (source_sql){text, {i, token_skip(text, i)}, NULL};
}

static const char *comment_at(table_definition *table, const sql_text *text, uint32_t i)
{
    g_autoptr(GString) bytes = token_at(text, i)->type == TOKEN_STRING ? definition_bytes(text, i) : NULL;

    return bytes != NULL ? definition_keep(table, bytes->str) : NULL;
}

static void parse_option(table_definition *table, source_column *column, source_sql sql, uint32_t *at)
{
    const sql_text *text = sql.text;
    const uint32_t i = *at;

    if (token_is(text, i, "default")) {
        column->initial = source_sql_bare(take_value(table, sql, at));
        if (column->initial.span.end == column->initial.span.begin + 1 &&
            token_is(text, column->initial.span.begin, "null"))
            column->initial = (source_sql){0};
        return;
    }
    if (token_is(text, i, "on") && token_is(text, i + 1, "update")) {
        ++*at;
        column->on_update = take_value(table, sql, at);
        return;
    }
    *at = token_skip(text, i);
    if (token_is(text, i, "as") && token_is_symbol(text, i + 1, "("))
        column->formula = source_sql_bare((source_sql){text, one_token(text, i + 1).span, sql.uses});
    else if (token_is(text, i, "as") && token_spells(text, i + 1, "identity"))
        column->numbered = token_is(text, i - 1, "always") ? NUMBERED_ALWAYS : NUMBERED_BY_DEFAULT;
    else if (token_is(text, i, "auto_increment autoincrement"))
        column->numbered = NUMBERED_BY_DEFAULT;
    else if (token_is(text, i, "by") && token_is(text, i + 1, "default"))
        ++*at;
    else if (token_is(text, i, "collate"))
        column->collation = one_token(text, (*at)++);
    else if (token_is(text, i, "set") && token_is(text, i - 1, "character"))
        column->character_set = one_token(text, (*at)++);
    else if (token_is(text, i, "comment"))
        column->comment = comment_at(table, text, i + 1);
    else if (token_is(text, i, "conflict"))
        definition_leave(table, "option", column->name, "ON CONFLICT is not carried");
    column->is_stored = column->is_stored || token_is(text, i, "stored persistent");
    column->is_hidden = column->is_hidden || token_is(text, i, "invisible");
}

void parse_column_options(table_definition *table, source_column *column, source_sql options)
{
    for (uint32_t at = options.span.begin; at < options.span.end;) {
        if (parse_part(table, column, options, &at) == NULL)
            parse_option(table, column, options, &at);
    }
}

GPtrArray *parse_labels(table_definition *table, const sql_text *text, uint32_t bracket)
{
    const sql_span inside = token_inside(text, bracket);
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(table->lists, labels);
    for (uint32_t i = inside.begin; i < inside.end; i++) {
        if (!token_is_symbol(text, i, ","))
            g_ptr_array_add(
                labels, token_at(text, i)->type == TOKEN_STRING ? definition_string(table, text, i) : NULL);
    }
    return labels;
}

static void parse_element(table_definition *table, source_sql element)
{
    const sql_text *text = element.text;
    const bool quotes_columns = definition_has_habit(table, "quotes_columns");
    uint32_t at = element.span.begin;

    if (token_is(text, at, "constraint primary unique check foreign") ||
        (quotes_columns && token_is(text, at, "key fulltext spatial vector"))) {
        /* SQLite needs no comma between them. */
        while (at < element.span.end) {
            if (parse_part(table, NULL, element, &at) == NULL)
                at = token_skip(text, at);
        }
        return;
    }
    if (quotes_columns && token_is(text, at, "period") && token_is(text, at + 1, "for")) {
        definition_leave(table, "option", NULL, "a period is not carried");
        return;
    }
    source_column *column = definition_add_column(table, token_name(text, at++));
    column->type = take_until_option(table, element, at, &at);
    const uint32_t type = column->type.span.begin;
    if (quotes_columns && token_is(text, type, "enum set")) {
        column->labels = parse_labels(table, text, type + 1);
        column->is_set = token_is(text, type, "set");
    }
    parse_column_options(table, column, (source_sql){text, {at, element.span.end}, NULL});
}

static const char *number_before(table_definition *table, const char *next)
{
    g_autofree char *last =
        g_strdup_printf("%" G_GUINT64_FORMAT, MAX(g_ascii_strtoull(next, NULL, 10), 1) - 1);

    return definition_keep(table, last);
}

static void parse_table_options(table_definition *table, const sql_text *text, uint32_t at)
{
    for (; at < text->count; at = token_skip(text, at)) {
        if (token_is(text, at, "partition")) {
            definition_leave(table, "partitioning", NULL, "the new table is not partitioned");
            return;
        }
        if (token_is(text, at, "versioning"))
            definition_leave(table, "option", NULL, "system versioning is not carried");
        else if (token_is(text, at, "auto_increment"))
            table->last = number_before(table, token_name(text, at + 2));
        else if (token_is(text, at, "charset"))
            table->character_set = one_token(text, at + 2);
        else if (token_is(text, at, "collate"))
            table->collation = one_token(text, at + 2);
        else if (token_is(text, at, "comment"))
            table->comment = comment_at(table, text, at + 2);
        table->has_no_rowid = table->has_no_rowid || token_is(text, at, "rowid");
        table->is_strict = table->is_strict || token_is(text, at, "strict");
    }
}

/* A key of one INTEGER is SQLite's rowid, which gets a number where none is given. */
static void find_rowid(const table_definition *table)
{
    for (guint i = 0; !table->has_no_rowid && i < table->parts->len; i++) {
        const source_part *part = PART_OF(table, i);
        const char *name =
            part->kind == PART_PRIMARY && part->items->len == 1 ? ITEM_OF(part->items, 0)->column : NULL;
        if (name == NULL || definition_find(table, name) == SIZE_MAX)
            continue;
        source_column *column = COLUMN_OF(table, definition_find(table, name));
        const sql_span type = column->type.span;
        if (column->numbered == NUMBERED_NOT && type.end == type.begin + 1 &&
            g_ascii_strcasecmp(token_name(column->type.text, type.begin), "integer") == 0)
            column->numbered = NUMBERED_ROWID;
    }
}

void parse_table(table_definition *table, const sql_text *text)
{
    uint32_t open = 0;

    while (open < text->count && !token_is_symbol(text, open, "("))
        open++;
    if (open == text->count || token_is(text, 1, "virtual")) {
        definition_leave(table, "definition", NULL, "it is no ordinary table");
        return;
    }
    const sql_span inside = token_inside(text, open);
    for (uint32_t begin = inside.begin, end = begin; begin < inside.end; begin = ++end) {
        while (end < inside.end && !token_is_symbol(text, end, ","))
            end = token_skip(text, end);
        parse_element(table, (source_sql){text, {begin, end}, NULL});
    }
    parse_table_options(table, text, token_skip(text, open));
    if (definition_has_habit(table, "rowids"))
        find_rowid(table);
}

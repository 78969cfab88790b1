/* parse_part.c - read a constraint or an index. */
#include "sink/definition/definition.h"

static bool is_name(const sql_text *text, uint32_t i)
{
    const token_type type = token_at(text, i)->type;

    return type == TOKEN_WORD || type == TOKEN_NAME || type == TOKEN_QUOTED || type == TOKEN_STRING;
}

static part_item parse_item(table_definition *table, source_part *part, const sql_text *text, sql_span span)
{
    part_item item = {.value = {text, span, NULL}};
    uint32_t at = span.begin;

    while (at < span.end && (at == span.begin || !token_is(text, at, "asc desc collate nulls autoincrement")))
        at = token_skip(text, at);
    item.value.span.end = at;
    const bool has_prefix =
        definition_has_habit(table, "quotes_columns") && at == span.begin + 4 && is_name(text, span.begin);
    if (has_prefix)
        item.prefix = (uint32_t)g_ascii_strtoull(token_name(text, span.begin + 2), NULL, 10);
    if (has_prefix || (at == span.begin + 1 && is_name(text, span.begin)))
        item.column = token_name(text, span.begin);
    for (; at < span.end; at++) {
        item.is_descending = item.is_descending || token_is(text, at, "desc");
        if (token_is(text, at, "collate"))
            item.collation = token_name(text, ++at);
        else if (token_is(text, at, "autoincrement") && item.column != NULL &&
                 definition_find(table, item.column) != SIZE_MAX)
            COLUMN_OF(table, definition_find(table, item.column))->numbered = NUMBERED_BY_DEFAULT;
        else if (!token_is(text, at, "asc desc nulls first last"))
            part->oddity = "an operator class";
    }
    /* Its operator class changes which searches it serves, but not which rows it has. */
    if (item.column == NULL && item.value.span.end == span.begin + 2 && is_name(text, span.begin) &&
        is_name(text, span.begin + 1))
        item.column = token_name(text, span.begin);
    return item;
}

static void parse_items(table_definition *table, source_part *part, GArray *items, const sql_text *text,
                        uint32_t bracket)
{
    const sql_span inside = token_inside(text, bracket);

    for (uint32_t begin = inside.begin, end = begin; begin < inside.end; begin = ++end) {
        while (end < inside.end && !token_is_symbol(text, end, ","))
            end = token_skip(text, end);
        const part_item item = parse_item(table, part, text, (sql_span){begin, end});
        g_array_append_val(items, item);
    }
}

static const char *take_action(source_part *part, const sql_text *text, uint32_t *at)
{
    const uint32_t i = *at;

    *at += token_is(text, i, "set no") ? 2 : 1;
    if (token_is_symbol(text, *at, "(")) {
        part->oddity = "an action on some of its columns";
        *at = token_skip(text, *at);
    }
    return token_is(text, i, "cascade")    ? "CASCADE"
           : token_is(text, i, "restrict") ? "RESTRICT"
           : token_is(text, i, "no")       ? NULL
           : token_is(text, i + 1, "null") ? "SET NULL"
                                           : "SET DEFAULT";
}

/* One clause of those that follow any constraint. False if there is none. */
static bool take_clause(table_definition *table, source_part *part, const sql_text *text, uint32_t *at)
{
    const uint32_t i = *at;

    *at += 2;
    if (token_is(text, i, "on") && token_is(text, i + 1, "delete update") && part->kind == PART_FOREIGN_KEY) {
        *(token_is(text, i + 1, "delete") ? &part->on_delete : &part->on_update) =
            take_action(part, text, at);
    } else if (token_is(text, i, "on") && token_is(text, i + 1, "conflict")) {
        definition_leave(table, "option", part->name, "ON CONFLICT is not carried");
        ++*at;
    } else if (token_is(text, i, "match")) {
        /* SQLite reads it, and does nothing with it. */
        part->matches_fully = token_is(text, i + 1, "full") && !definition_has_habit(table, "rowids");
    } else if (token_is(text, i, "initially")) {
        part->is_deferred = part->is_deferrable && token_is(text, i + 1, "deferred");
    } else if (token_is(text, i, "not") && token_is(text, i + 1, "valid enforced deferrable")) {
        part->is_not_valid = part->is_not_valid || token_is(text, i + 1, "valid");
        part->is_not_enforced = part->is_not_enforced || token_is(text, i + 1, "enforced");
    } else if (token_is(text, i, "deferrable") || token_at(text, i)->type == TOKEN_CODE_MARK) {
        part->is_deferrable = part->is_deferrable || token_is(text, i, "deferrable");
        --*at;
    } else if (!token_is(text, i, "no") || !token_is(text, i + 1, "inherit")) {
        *at = i;
    }
    return *at > i;
}

static void parse_reference(table_definition *table, source_part *part, const sql_text *text, uint32_t *at)
{
    part->parent = token_name(text, ++*at);
    if (token_is_symbol(text, ++*at, ".")) {
        part->parent_schema = part->parent;
        part->parent = token_name(text, *at + 1);
        *at += 2;
    }
    if (token_is_symbol(text, *at, "(")) {
        parse_items(table, part, part->referred, text, *at);
        *at = token_skip(text, *at);
    }
}

/* From the method or columns of an index or key, up to its timing. */
static void parse_body(table_definition *table, source_part *part, source_sql sql, uint32_t *at)
{
    const sql_text *text = sql.text;
    const uint32_t begin = *at;

    for (; *at < sql.span.end &&
           !token_is(text, *at, "deferrable on constraint primary unique check foreign references");
         *at = token_skip(text, *at)) {
        const uint32_t i = *at;
        if (token_is_symbol(text, i, "(") && part->items->len == 0) {
            parse_items(table, part, part->items, text, i);
        } else if (token_is(text, i, "using") && !token_is(text, i + 1, "btree hash")) {
            part->method = token_name(text, i + 1);
        } else if (token_is(text, i, "where")) {
            part->condition = source_sql_bare((source_sql){text, {i + 1, sql.span.end}, NULL});
        } else if (token_is(text, i, "comment") && token_at(text, i + 1)->type == TOKEN_STRING) {
            g_autoptr(GString) comment = definition_bytes(text, i + 1);
            part->comment = definition_keep(table, comment->str);
        }
        part->has_equal_nulls =
            part->has_equal_nulls || (token_is(text, i, "nulls") && token_is(text, i + 1, "not"));
    }
    part->body = (source_sql){text, {begin, *at}, sql.uses};
}

static bool find_kind(const sql_text *text, uint32_t i, bool follows_column, part_kind *kind)
{
    static const struct {
        const char *words;
        part_kind kind;
    } kinds[] = {{"primary", PART_PRIMARY},   {"unique", PART_UNIQUE},
                 {"check", PART_CHECK},       {"foreign references", PART_FOREIGN_KEY},
                 {"exclude", PART_EXCLUSION}, {"key fulltext spatial vector", PART_INDEX}};

    for (size_t n = 0; n < G_N_ELEMENTS(kinds); n++) {
        *kind = kinds[n].kind;
        if (token_is(text, i, kinds[n].words))
            return !follows_column || (*kind != PART_INDEX && *kind != PART_EXCLUSION);
    }
    return false;
}

source_part *parse_part(table_definition *table, const source_column *column, source_sql sql, uint32_t *at)
{
    const sql_text *text = sql.text;
    const bool is_named = token_is(text, *at, "constraint");
    const uint32_t first = *at + (is_named ? 2 : 0);
    part_kind kind = PART_INDEX;

    if (!find_kind(text, first, column != NULL, &kind)) {
        /* A named NOT NULL or default: its name must not be read as an option. */
        *at = first;
        return NULL;
    }
    source_part *part = definition_add_part(table, kind, is_named ? token_name(text, *at + 1) : NULL);
    if (token_is(text, first, "fulltext spatial vector"))
        part->method = token_name(text, first);
    *at = token_is(text, first, "references") ? first : first + 1 + token_is(text, first + 1, "key");
    if (kind == PART_CHECK) {
        part->condition = source_sql_bare((source_sql){text, {*at, token_skip(text, *at)}, sql.uses});
        *at = token_skip(text, *at);
    } else if (column != NULL) {
        g_array_append_vals(part->items, &(part_item){.column = column->name}, 1);
    } else {
        if (token_is(text, *at - 1, "key") && is_name(text, *at) && !token_is(text, *at, "using"))
            part->name = token_name(text, (*at)++);
        parse_body(table, part, sql, at);
    }
    if (kind == PART_FOREIGN_KEY)
        parse_reference(table, part, text, at);
    while (*at < sql.span.end && take_clause(table, part, text, at))
        continue;
    return part;
}

source_part *parse_index(table_definition *table, source_sql sql)
{
    const sql_text *text = sql.text;
    uint32_t at = 0;

    while (at < text->count && !token_is(text, at, "on"))
        at++;
    source_part *part = definition_add_part(
        table, token_is(text, 1, "unique") ? PART_UNIQUE_INDEX : PART_INDEX, token_name(text, at - 1));
    while (at < text->count && !token_is(text, at, "using") && !token_is_symbol(text, at, "("))
        at++;
    parse_body(table, part, sql, &at);
    return part;
}

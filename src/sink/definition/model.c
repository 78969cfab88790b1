/* model.c - a definition's memory, and the strings in its SQL. */
#include "sink/definition/definition.h"

#include <string.h>

table_definition *definition_new(const ddl_target *source)
{
    table_definition *table = g_new(table_definition, 1);

    *table = (table_definition){.columns = g_ptr_array_new_with_free_func(g_free),
                                .parts = g_ptr_array_new_with_free_func(g_free),
                                .objects = g_ptr_array_new_with_free_func(g_free),
                                .left = g_array_new(FALSE, FALSE, sizeof(leftover)),
                                .source = source,
                                .places = name_index_new(),
                                .texts = g_ptr_array_new_with_free_func((GDestroyNotify)sql_text_free),
                                .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                                .arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    return table;
}

void definition_free(table_definition *table)
{
    if (table == NULL)
        return;
    GPtrArray *const lists[] = {table->columns, table->parts, table->objects,
                                table->texts,   table->lists, table->arrays};
    for (size_t n = 0; n < G_N_ELEMENTS(lists); n++)
        g_ptr_array_unref(lists[n]);
    g_array_unref(table->left);
    name_index_free(table->places);
    arena_clear(&table->memory);
    g_free(table);
}

const char *definition_keep(table_definition *table, const char *text)
{
    return text != NULL ? arena_text(&table->memory, text, strlen(text)) : NULL;
}

source_column *definition_add_column(table_definition *table, const char *name)
{
    source_column *column = g_new0(source_column, 1);

    column->name = definition_keep(table, name);
    name_index_add(table->places, column->name, table->columns->len);
    g_ptr_array_add(table->columns, column);
    return column;
}

source_part *definition_add_part(table_definition *table, part_kind kind, const char *name)
{
    source_part *part = g_new(source_part, 1);

    *part = (source_part){.kind = kind,
                          .name = name,
                          .items = g_array_new(FALSE, FALSE, sizeof(part_item)),
                          .referred = g_array_new(FALSE, FALSE, sizeof(part_item))};
    g_ptr_array_add(table->arrays, part->items);
    g_ptr_array_add(table->arrays, part->referred);
    g_ptr_array_add(table->parts, part);
    return part;
}

void definition_leave(table_definition *table, const char *kind, const char *name, const char *reason)
{
    const leftover item = {definition_keep(table, kind), definition_keep(table, name),
                           definition_keep(table, reason)};

    g_array_append_val(table->left, item);
}

size_t definition_find(const table_definition *table, const char *name)
{
    size_t place = 0;

    return name_index_find(table->places, name, dialect_minds_case(table->source->dialect), &place) > 0
               ? place
               : SIZE_MAX;
}

bool definition_has_habit(const table_definition *table, const char *habit)
{
    return target_lists(table->source, "definition", "habits", habit);
}

GString *definition_bytes(const sql_text *text, uint32_t i)
{
    static const char letters[] = "0nrtbZ", meanings[] = "\0\n\r\t\b\x1a";
    const char *start = text->source + token_at(text, i)->start,
               *end = text->source + token_at(text, i)->end - 1;
    const bool is_marked = g_ascii_isalpha(*start);
    const bool escapes = is_marked || dialect_has(text->dialect, TRAIT_BACKSLASH_ESCAPES);
    GString *bytes = g_string_new(NULL);

    for (const char *c = start + 1 + is_marked; c < end; c++) {
        const bool is_escape = escapes && *c == '\\';
        c += is_escape || *c == *end;
        const char *letter = is_escape ? strchr(letters, *c) : NULL;
        g_string_append_c(bytes, letter != NULL ? meanings[letter - letters] : *c);
    }
    return bytes;
}

char *definition_string(const table_definition *table, const sql_text *text, uint32_t i)
{
    g_autoptr(GString) bytes = definition_bytes(text, i);

    if (!g_utf8_validate_len(bytes->str, bytes->len, NULL) ||
        (strchr(bytes->str, '?') != NULL && definition_has_habit(table, "loses_characters")))
        return NULL;
    return g_strdup(bytes->str);
}

source_sql source_sql_bare(source_sql sql)
{
    while (sql.text != NULL && token_is_symbol(sql.text, sql.span.begin, "(") &&
           token_skip(sql.text, sql.span.begin) == sql.span.end)
        sql.span = token_inside(sql.text, sql.span.begin);
    return sql;
}

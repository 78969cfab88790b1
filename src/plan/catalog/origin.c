#include "plan/catalog/origin.h"

#include "base/json_text.h"

table_origin *origin_read(const partread_relation *table, const server_info *reader)
{
    json_auto_t *json = table != NULL && table->origin != NULL ? json_loads(table->origin, 0, NULL) : NULL;
    table_origin origin = {.dialect_name = member_text(json, "dialect"),
                           .schema = member_text(json, "schema"),
                           .answers = json_object_get(json, "answers")};
    const server_info server = {.told = {origin.dialect_name, .syntax = (uint32_t)json_integer_value(
                                                                  json_object_get(json, "syntax"))},
                                .templates = reader->templates};

    if (origin.dialect_name == NULL || origin.schema == NULL ||
        !g_regex_match_simple("^[\\w-]+\\z", origin.dialect_name, 0, 0) ||
        dialect_of_server(&server, &origin.dialect, &(partread_error){0}) != PARTREAD_OK)
        return NULL;
    origin.json = g_steal_pointer(&json);
    return g_memdup2(&origin, sizeof origin);
}

void origin_free(table_origin *origin)
{
    if (origin == NULL)
        return;
    dialect_free(origin->dialect);
    json_decref(origin->json);
    g_free(origin);
}

/* An answer that JSON cannot hold counts as a refusal. */
void origin_note(const table_origin *origin, const char *question, const GPtrArray *rows, size_t width)
{
    json_auto_t *list = json_array();

    for (guint n = 0; rows != NULL && n < rows->len; n++) {
        json_t *row = json_array();
        json_array_append_new(list, row);
        for (size_t k = 0; k < width; k++) {
            const char *text = answer_text(rows, n, k);
            if (json_array_append_new(row, text != NULL ? json_string(text) : json_null()) != 0)
                return;
        }
    }
    if (rows != NULL)
        json_object_set(origin->answers, question, list);
}

GPtrArray *origin_recall(const table_origin *origin, const char *question, size_t width)
{
    const json_t *list = json_object_get(origin->answers, question);
    GPtrArray *rows = list != NULL ? g_ptr_array_new_with_free_func(g_free) : NULL;
    g_autofree partread_field *fields = g_new(partread_field, width);

    for (size_t n = 0; n < json_array_size(list); n++) {
        for (size_t k = 0; k < width; k++) {
            const json_t *value = json_array_get(json_array_get(list, n), k);
            fields[k] = (partread_field){json_string_value(value), json_string_length(value),
                                         json_is_string(value) ? PARTREAD_FIELD_TEXT : PARTREAD_FIELD_NULL};
        }
        g_ptr_array_add(rows, row_copy(fields, width));
    }
    return rows;
}

#include "sink/table/convert/collation.h"

/* A union compares in the type and collation of its column, which no catalog gives for a query. */
static partread_status are_equal(database db, const char *column_sql, const char *a, const char *b, bool *out,
                                 partread_error *err)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT * FROM (%s) a WHERE 1 = 0 UNION SELECT '%s' UNION SELECT '%s'", column_sql, a, b);
    g_autoptr(GPtrArray) rows = NULL;
    column_list described;

    TRY(database_try_describe(db, sql, &described, err));
    if (described.at != NULL)
        TRY(database_rows(db, sql, &rows, err));
    *out = rows != NULL && rows->len == 1;
    return PARTREAD_OK;
}

partread_status collation_ask(const result_shape *shape, size_t column, collation *out, partread_error *err)
{
    const partread_type_id id = shape->columns.at[column].value_type.id;
    const result_shape *query = shape->before_steps != NULL ? shape->before_steps : shape;
    const size_t place = shape->before_steps != NULL ? shape->places_before[column] : column;

    /* The source has only one way to spell a UUID or a number. */
    if (id != PARTREAD_TYPE_TEXT && id != PARTREAD_TYPE_OTHER && id != PARTREAD_TYPE_BINARY &&
        id != PARTREAD_TYPE_JSON && !dialect_has(query->dialect, TRAIT_LOOSE_TYPES)) {
        *out = (collation){true, true, true, true};
        return PARTREAD_OK;
    }
    *out = (collation){0};
    if (place == SIZE_MAX || query->has_written_values)
        return PARTREAD_OK;
    g_autofree char *sql = result_select_column(query, place, false);
    TRY(are_equal(query->db, sql, "a", "A", &out->ascii_case, err));
    TRY(are_equal(query->db, sql, "\u00e9", "\u00c9", &out->any_case, err));
    TRY(are_equal(query->db, sql, "e", "\u00e9", &out->accents, err));
    return are_equal(query->db, sql, "a", "a ", &out->closing_spaces, err);
}

static size_t trim(partread_field *text)
{
    const size_t size = text->size;

    while (text->size > 0 && text->data[text->size - 1] == ' ')
        text->size--;
    return size - text->size;
}

static GString *fold(collation ignored, partread_field text)
{
    GString *folded = g_string_new_len(text.data, (gssize)text.size);

    if (!ignored.any_case || !g_utf8_validate_len(text.data, text.size, NULL))
        return ignored.ascii_case ? g_string_ascii_down(folded) : folded;
    g_string_truncate(folded, 0);
    for (const char *c = text.data; c < text.data + text.size; c = g_utf8_next_char(c))
        g_string_append_unichar(folded, g_unichar_tolower(g_utf8_get_char(c)));
    return folded;
}

bool collation_holds(collation ignored, partread_field a, partread_field b)
{
    if (trim(&a) != trim(&b) && !ignored.closing_spaces)
        return false;
    /* Such a collation goes by base letters alone, so it is as loose as the target's can be. */
    if (ignored.any_case && ignored.accents)
        return true;
    g_autoptr(GString) first = fold(ignored, a);
    g_autoptr(GString) second = fold(ignored, b);
    return g_string_equal(first, second);
}

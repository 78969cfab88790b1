/* park.c - let unique values change places. No order of updates can swap two, so each row first gives its old
 * value up for one that no row has or gets. */
#include "base/value/plain.h"
#include "sink/table/change/change.h"

enum { MOST_CHARACTERS = 32 };

partread_status park_find_columns(const placement *p, GPtrArray **names, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    *names = g_ptr_array_new_with_free_func(g_free);
    fields_set_name(&p->load->committer->fields, "table", p->name);
    TRY(target_ask(p->load->committer, "park", "columns", &rows, err));
    for (guint i = 0; i < rows->len; i++) {
        const char *column = answer_text(rows, i, 0);
        g_autofree char *name =
            column != NULL ? target_quote_name(&p->load->db->target, column) : g_strdup("");
        if (!g_ptr_array_find_with_equal_func(p->key_names, name, g_str_equal, NULL))
            g_ptr_array_add(*names, g_steal_pointer(&name));
    }
    return PARTREAD_OK;
}

static bool is_in_link(const GPtrArray *links, bool is_referred, const char *name)
{
    for (guint i = 0; i < links->len; i++) {
        const table_link *link = links->pdata[i];
        if ((!is_referred || link->acts_on_update) &&
            g_ptr_array_find_with_equal_func(is_referred ? link->referred : link->columns, name, g_str_equal,
                                             NULL))
            return true;
    }
    return false;
}

static const char *variant_for(const partread_column *column)
{
    const partread_type_id id = column->value_type.is_array ? PARTREAD_TYPE_OTHER : column->value_type.id;

    return !column->value_type.is_not_null ? "null"
           : type_id_is_number(id)         ? "number"
           : type_id_has_date(id)          ? "date"
           : id == PARTREAD_TYPE_UUID      ? "uuid"
           : id == PARTREAD_TYPE_BINARY    ? "binary"
           : id == PARTREAD_TYPE_TEXT      ? "text"
                                           : "other";
}

/* *value stays NULL for a type that has no such value. Numbers are all moved past the highest, by one amount.
 */
static partread_status spell_value(target_conn *conn, const partread_column *column, const char *name,
                                   char **value, partread_error *err)
{
    const char *variant = variant_for(column), *template = target_db_entry(conn->db, "park", variant);
    const uint32_t most = column->value_type.length;
    g_autofree char *length = g_strdup_printf("%u", most > 0 ? MIN(most, MOST_CHARACTERS) : MOST_CHARACTERS);
    g_autofree char *span = NULL;

    fields_set(&conn->fields, "column", g_strdup(name));
    if (strcmp(variant, "number") == 0)
        TRY(target_ask_text(conn, "park", "span", &span, err));
    if (template != NULL)
        *value = template_fill(template, "name", name, "length", length, "span",
                               span != NULL && text_is_number(span) ? span : "0", NULL);
    return PARTREAD_OK;
}

partread_status park_aim(const placement *p, bool is_gone, bool is_unchecked, bool *parks,
                         partread_error *err)
{
    target_conn *conn = p->load->committer;
    g_autoptr(GString) assignments = g_string_new(NULL);
    g_autoptr(GPtrArray) unique = NULL;

    TRY(park_find_columns(p, &unique, err));
    write_aim(p, p->work);
    for (guint i = 0; i < p->form->names->len; i++) {
        const char *name = p->form->names->pdata[i];
        const partread_column *column = &g_array_index(p->form->columns, partread_column, i);
        g_autofree char *value = NULL;
        /* A key would pass the value on, or refuse it in a row that keeps it until its table's turn to
         * delete. */
        const bool is_bound =
            is_in_link(references_to(p), true, name) ||
            (is_gone && column->value_type.is_not_null && is_in_link(references_from(p), false, name));
        if (!g_ptr_array_find_with_equal_func(unique, name, g_str_equal, NULL) ||
            !g_ptr_array_find(p->assigned, name, NULL) || (is_bound && !is_unchecked))
            continue;
        TRY(spell_value(conn, column, name, &value, err));
        if (value == NULL)
            continue;
        g_autofree char *assignment =
            template_fill(target_db_entry(conn->db, "park", is_gone ? "gone" : "changed"), "name", name,
                          "parked", value, NULL);
        g_string_append_printf(assignments, "%s%s", assignments->len > 0 ? ", " : "", assignment);
    }
    write_aim(p, is_gone ? p->gone : p->work);
    fields_set(&conn->fields, "assignments", g_strdup(assignments->str));
    *parks = assignments->len > 0;
    return PARTREAD_OK;
}

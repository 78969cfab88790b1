/* form_rows.c - write rows in a form, send them, and name the one that is refused. */
#include "base/row/row_text.h"
#include "sink/table/form/form.h"

enum { SHOWN_BYTES = 60 };

void form_show_value(GString *text, const partread_field *value)
{
    if (value->form == PARTREAD_FIELD_NULL) {
        g_string_append(text, "NULL");
        return;
    }
    char room[2 * SHOWN_BYTES + ROW_TEXT_SLACK];
    const partread_field start = {value->data, MIN(value->size, SHOWN_BYTES), value->form};
    const size_t skipped = value->form == PARTREAD_FIELD_BINARY;
    g_autofree char *valid =
        g_utf8_make_valid(room + skipped, row_text_put(room, &start, false) - room - (gssize)skipped);
    const char *quote = value->form == PARTREAD_FIELD_TEXT ? "'" : "";
    g_string_append_printf(text, "%s%s%s%s", quote, valid, value->size > SHOWN_BYTES ? "..." : "", quote);
}

/* The fields are the result's, or else one for each pair. */
static partread_status blame_row(const table_form *form, const char *name, const partread_field *fields,
                                 bool are_paired, partread_error *err)
{
    g_autoptr(GString) key = g_string_new(NULL);

    for (guint k = 0; fields != NULL && k < form->key->len; k++) {
        const guint i = g_array_index(form->key, guint, k);
        g_string_append_printf(key, "%s %s = ", k > 0 ? " and" : ", in the row with",
                               PAIR_AT(form, i)->to->name);
        partread_field value = fields[are_paired ? i : PAIR_AT(form, i)->source];
        if (value.form == PARTREAD_FIELD_TEXT && kind_is_numeric(PAIR_AT(form, i)->to->kind))
            value.form = PARTREAD_FIELD_NUMBER;
        form_show_value(key, &value);
    }
    return error_prefix(err, "cannot load %s%s", name, key->str);
}

partread_status form_put(const table_form *form, const target_traits *traits, const char *name,
                         const partread_field *fields, GString *text, partread_error *err)
{
    for (guint i = 0; i < form->pairs->len; i++) {
        const conversion *pair = PAIR_AT(form, i);
        const char *why = convert_value(traits, pair, fields[pair->source], text);
        if (G_LIKELY(why == NULL))
            continue;
        if (fields[pair->source].form == PARTREAD_FIELD_NULL || strcmp(why, "is NULL") == 0) {
            error_input(err, "the column %s cannot be NULL", pair->to->name);
            return blame_row(form, name, fields, false, err);
        }
        g_autoptr(GString) shown = g_string_new(NULL);
        form_show_value(shown, &fields[pair->source]);
        error_input(err, "the column %s (%s) cannot hold %s, which %s", pair->to->name,
                    pair->to->value_type.declaration != NULL ? pair->to->value_type.declaration
                                                             : pair->to->type,
                    shown->str, why);
        if (strchr(why, ';') == NULL)
            error_hint(err,
                       "change the value in a query, or the column's type (for a new table, with --types)");
        return blame_row(form, name, fields, false, err);
    }
    text->str[text->len - 1] = '\n';
    return PARTREAD_OK;
}

const char *form_misfit(const table_form *form, const target_traits *traits, const partread_field *fields)
{
    g_autoptr(GString) ignored = g_string_new(NULL);

    for (guint i = 0; i < form->pairs->len; i++) {
        const conversion *pair = PAIR_AT(form, i);
        if (convert_value(traits, pair, fields[pair->source], ignored) != NULL)
            return pair->to->name;
    }
    return NULL;
}

partread_status form_load(const table_form *form, target_conn *conn, const char *name, partread_load rows,
                          partread_error *err)
{
    const partread_loader *loader = conn->db->driver->loader;
    uint64_t culprit = 0;

    rows.names = (const char *const *)form->names->pdata;
    rows.columns = (const void *)form->columns->data;
    rows.width = form->pairs->len;
    if (rows.size == 0 || loader->load(conn->handle, &rows, &culprit, err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (target_db_advise(conn->db, err) == PARTREAD_ERR_CANCELLED)
        return err->status;
    if (err->status != PARTREAD_ERR_INPUT || rows.is_packed || culprit == 0 || culprit > rows.rows)
        return blame_row(form, name, NULL, true, err);

    g_autofree partread_field *fields = g_new(partread_field, rows.width);
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (const char *at = rows.data; culprit > 0; culprit--)
        row_text_read(&at, rows.data + rows.size, conn->db->tags_values, fields, rows.width, scratch);
    return blame_row(form, name, fields, true, err);
}

GString *form_show_key(const GPtrArray *key, const partread_field *values)
{
    GString *shown = g_string_new(NULL);

    for (guint i = 0; i < key->len; i++) {
        g_string_append_printf(shown, "%s%s = ", i > 0 ? " and " : "", (const char *)key->pdata[i]);
        form_show_value(shown, &values[i]);
    }
    return shown;
}

/* matches.c - help an upsert find the rows that it updates, and refuse a match that would lose a value. */
#include "load/loading.h"

/* The first value of each row is a column's name. Returns the row for a name that is written as SQL, or -1.
 */
static int64_t find_column(const hand *h, const GPtrArray *rows, const char *name)
{
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *quoted = target_quote_name(&h->place->target, answer_text(rows, i, 0));
        if (strcmp(quoted, name) == 0)
            return i;
    }
    return -1;
}

partread_status matches_set_index(hand *h, const GPtrArray *key, partread_error *err)
{
    enum { MOST_PARTS = 15 };
    g_autoptr(GPtrArray) prefixes = NULL;
    g_autoptr(GString) parts = g_string_new(NULL);

    fields_set(&h->fields, "key.count", g_strdup_printf("%u", MIN(key->len, MOST_PARTS)));
    TRY(hand_ask(h, "merge", "prefixes", &prefixes, err));
    for (guint i = 0; i < MIN(key->len, MOST_PARTS); i++) {
        const int64_t row = find_column(h, prefixes, key->pdata[i]);
        if (row >= 0)
            g_string_append_printf(parts, "%s%s, ", (const char *)key->pdata[i],
                                   answer_text(prefixes, (guint)row, 1));
    }
    fields_set(&h->fields, "key.indexed", g_strdup(parts->str));
    return PARTREAD_OK;
}

partread_status matches_index_work(hand *h, partread_error *err)
{
    g_autofree char *is_unindexed = NULL;

    fields_set(&h->fields, "key.string",
               target_quote_string(&h->place->target, fields_get(&h->fields, "key")));
    TRY(hand_ask_text(h, "merge", "unindexed", &is_unindexed, err));
    return is_unindexed != NULL ? hand_run(h, "merge", "index", err) : PARTREAD_OK;
}

GString *matches_show_key(const GPtrArray *key, const partread_field *values)
{
    GString *shown = g_string_new(NULL);

    for (guint i = 0; i < key->len; i++) {
        g_string_append_printf(shown, "%s%s = ", i > 0 ? " and " : "", (const char *)key->pdata[i]);
        form_show_value(shown, &values[i]);
    }
    return shown;
}

/* *shown is the key of a matched row for which the condition holds in one of the columns, or else NULL. */
static partread_status find_match(hand *h, const GPtrArray *key, const GPtrArray *columns,
                                  const char *condition, GString **shown, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    if (columns->len == 0 || condition == NULL)
        return PARTREAD_OK;
    fields_set_list(&h->fields, "condition", columns, condition, " OR ");
    TRY(hand_ask(h, "merge", "matched", &rows, err));
    *shown = rows->len > 0 ? matches_show_key(key, rows->pdata[0]) : NULL;
    return PARTREAD_OK;
}

partread_status matches_check_spaces(hand *h, const placement *p, const GPtrArray *key, partread_error *err)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(GPtrArray) padding = NULL;
    g_autoptr(GString) shown = NULL;
    const char *collation = NULL;

    TRY(hand_ask(h, "merge", "padding", &padding, err));
    for (guint i = 0; i < p->form->pairs->len; i++) {
        char *name = p->form->names->pdata[i];
        const int64_t row =
            g_ptr_array_find((GPtrArray *)key, name, NULL) ? find_column(h, padding, name) : -1;
        if (row < 0 || g_array_index(p->form->pairs, pairing, i).from.is_padded)
            continue;
        g_ptr_array_add(texts, name);
        collation = answer_text(padding, (guint)row, 1);
    }
    TRY(find_match(h, key, texts, site_entry(h->place, "merge", "spaces_differ"), &shown, err));
    if (shown == NULL)
        return PARTREAD_OK;
    return error_input(
        err,
        "cannot update %s: its collation ignores closing spaces, so the row with %s would "
        "overwrite one with another key; convert the table to the collation %s, or trim the key "
        "in a query",
        p->name, shown->str, collation);
}

partread_status matches_hint_spaces(hand *h, const GPtrArray *key, partread_error *err)
{
    g_autoptr(GPtrArray) padding = NULL;
    partread_error ignored;

    hand_ask(h, "merge", "padding", &padding, &ignored);
    for (guint i = 0; i < key->len; i++) {
        const int64_t row = find_column(h, padding, key->pdata[i]);
        if (row >= 0)
            return error_hint(err,
                              "where keys differ by closing spaces, convert the table to the collation %s",
                              answer_text(padding, (guint)row, 1));
    }
    return err->status;
}

partread_status matches_drop_fixed(hand *h, const placement *p, const GPtrArray *key, GPtrArray *others,
                                   partread_error *err)
{
    g_autoptr(GPtrArray) fixed = NULL;

    TRY(hand_ask(h, "merge", "fixed", &fixed, err));
    for (guint i = others->len; i-- > 0;) {
        if (find_column(h, fixed, others->pdata[i]) < 0)
            continue;
        g_autoptr(GPtrArray) column = g_ptr_array_new();
        g_autoptr(GString) shown = NULL;
        g_ptr_array_add(column, g_ptr_array_remove_index(others, i));
        TRY(find_match(h, key, column, "t.{name} <> w.{name}", &shown, err));
        if (shown != NULL)
            return error_input(
                err,
                "cannot update %s: the row with %s has another %s there, which is GENERATED "
                "ALWAYS; leave that column out with --columns or a query, or make it GENERATED "
                "BY DEFAULT",
                p->name, shown->str, (const char *)column->pdata[0]);
    }
    return PARTREAD_OK;
}

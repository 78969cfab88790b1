/* matches.c - help an upsert find the rows that it updates, and refuse a match that would lose a value. */
#include "sink/table/attempt/attempt.h"
#include "sink/table/change/change.h"

/* The first value of each row is a column's name. Returns the row for a name that is written as SQL, or -1.
 */
static int64_t find_column(const target_conn *conn, const GPtrArray *rows, const char *name)
{
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *quoted = target_quote_name(&conn->db->target, answer_text(rows, i, 0));
        if (strcmp(quoted, name) == 0)
            return i;
    }
    return -1;
}

partread_status matches_set_index(target_conn *conn, const GPtrArray *key, partread_error *err)
{
    enum { MOST_PARTS = 15 };
    g_autoptr(GPtrArray) prefixes = NULL;
    g_autoptr(GString) parts = g_string_new(NULL);

    fields_set(&conn->fields, "key.count", g_strdup_printf("%u", MIN(key->len, MOST_PARTS)));
    TRY(target_ask(conn, "merge", "prefixes", &prefixes, err));
    for (guint i = 0; i < MIN(key->len, MOST_PARTS); i++) {
        const int64_t row = find_column(conn, prefixes, key->pdata[i]);
        if (row >= 0)
            g_string_append_printf(parts, "%s%s, ", (const char *)key->pdata[i],
                                   answer_text(prefixes, (guint)row, 1));
    }
    fields_set(&conn->fields, "key.indexed", g_strdup(parts->str));
    fields_set(&conn->fields, "key.indexed_alone",
               g_strndup(parts->str, parts->len - MIN(parts->len, strlen(", "))));
    return PARTREAD_OK;
}

/* If both ways are refused, the first refusal says more. */
partread_status matches_make_work(target_conn *conn, partread_error *err)
{
    partread_error second;

    if (target_run(conn, "merge", "begin", err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (err->status != PARTREAD_ERR_INPUT || target_db_entry(conn->db, "merge", "begin_plain") == NULL)
        return err->status;
    if (target_run(conn, "merge", "begin_plain", &second) == PARTREAD_OK)
        return PARTREAD_OK;
    if (second.status != PARTREAD_ERR_INPUT)
        *err = second;
    return err->status;
}

partread_status matches_index_work(target_conn *conn, partread_error *err)
{
    g_autofree char *is_unindexed = NULL;

    fields_set(&conn->fields, "key.string",
               target_quote_string(&conn->db->target, fields_get(&conn->fields, "key")));
    TRY(target_ask_text(conn, "merge", "unindexed", &is_unindexed, err));
    return is_unindexed != NULL ? target_run(conn, "merge", "index", err) : PARTREAD_OK;
}

/* *shown is the key of a matched row for which the condition holds in one of the columns, or else NULL. */
static partread_status find_match(target_conn *conn, const GPtrArray *key, const GPtrArray *columns,
                                  const char *condition, GString **shown, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    if (columns->len == 0 || condition == NULL)
        return PARTREAD_OK;
    fields_set_list(&conn->fields, "condition", columns, condition, " OR ");
    TRY(target_ask(conn, "merge", "matched", &rows, err));
    *shown = rows->len > 0 ? form_show_key(key, rows->pdata[0]) : NULL;
    return PARTREAD_OK;
}

/* Each row has a stored spelling in the column, and the new one that matches it. */
static partread_status ask_spellings(target_conn *conn, const char *column, GPtrArray **rows,
                                     partread_error *err)
{
    fields_set(&conn->fields, "spelled", g_strdup(column));
    return target_ask(conn, "merge", "spellings", rows, err);
}

static partread_status refuse_spellings(const target_conn *conn, const char *column,
                                        const partread_field *both, const char *why, partread_error *err)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    form_show_value(shown, &both[1]);
    g_string_append(shown, " for ");
    form_show_value(shown, &both[0]);
    return error_input(err, "cannot update %s: its key %s takes %s, %s",
                       fields_get(&conn->fields, "table.bare"), column, shown->str, why);
}

partread_status matches_check_spellings(target_conn *conn, const placement *p, GPtrArray *respelled,
                                        partread_error *err)
{
    g_autoptr(GPtrArray) loose = NULL;

    TRY(target_ask(conn, "merge", "loose", &loose, err));
    for (guint i = 0; i < p->form->pairs->len; i++) {
        char *name = p->form->names->pdata[i];
        const int64_t row = g_ptr_array_find(p->key_names, name, NULL) ? find_column(conn, loose, name) : -1;
        g_autoptr(GPtrArray) found = NULL;
        if (row < 0)
            continue;
        TRY(ask_spellings(conn, name, &found, err));
        for (guint k = 0; k < found->len; k++) {
            const partread_field *both = found->pdata[k];
            if (collation_holds(g_array_index(p->form->pairs, conversion, i).ignored, both[0], both[1]))
                continue;
            refuse_spellings(conn, name, both, "which the source keeps apart, so a row would be lost", err);
            return error_hint(err,
                              "%s, or if they are one row, spell its key alike in a query or in the table",
                              answer_text(loose, (guint)row, 1));
        }
        if (found->len > 0)
            g_ptr_array_add(respelled, name);
    }
    return PARTREAD_OK;
}

/* A work table need not have the table's collation, so two of its rows may have matched one. */
partread_status matches_confirm_spellings(target_conn *conn, const GPtrArray *respelled, partread_error *err)
{
    for (guint i = 0; i < respelled->len; i++) {
        g_autoptr(GPtrArray) found = NULL;
        TRY(ask_spellings(conn, respelled->pdata[i], &found, err));
        if (found->len > 0)
            return refuse_spellings(conn, respelled->pdata[i], found->pdata[0],
                                    "and the result has both; match by a key that is unique", err);
    }
    return PARTREAD_OK;
}

partread_status matches_hint_spellings(target_conn *conn, const GPtrArray *key, partread_error *err)
{
    g_autoptr(GPtrArray) loose = NULL;
    partread_error ignored;

    target_ask(conn, "merge", "loose", &loose, &ignored);
    for (guint i = 0; i < key->len; i++) {
        const int64_t row = find_column(conn, loose, key->pdata[i]);
        if (row >= 0)
            return error_hint(err, "where keys differ by letter case or closing spaces, %s",
                              answer_text(loose, (guint)row, 1));
    }
    return err->status;
}

partread_status matches_drop_fixed(target_conn *conn, const placement *p, const GPtrArray *key,
                                   GPtrArray *others, partread_error *err)
{
    g_autoptr(GPtrArray) fixed = NULL;

    TRY(target_ask(conn, "merge", "fixed", &fixed, err));
    for (guint i = others->len; i-- > 0;) {
        if (find_column(conn, fixed, others->pdata[i]) < 0)
            continue;
        g_autoptr(GPtrArray) column = g_ptr_array_new();
        g_autoptr(GString) shown = NULL;
        g_ptr_array_add(column, g_ptr_array_remove_index(others, i));
        TRY(find_match(conn, key, column, "t.{name} <> w.{name}", &shown, err));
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

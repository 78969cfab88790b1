/* circular.c - a table with a foreign key to itself, whose rows may come before those that they refer to.
 *
 * A server that checks keys at the end of a statement gets all rows in one, from the work table. One that
 * checks each row gets the rows as they come until it refuses one. From then on its checks are off while rows
 * are added, and each foreign key of the table is checked at the end. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"

enum { KEY_NAME, KEY_COLUMN, KEY_PARENT, KEY_PARENT_COLUMN, KEY_CHILD };

/* One question serves all the tables of a form. */
static partread_status ask_tables(const load_attempt *load, table_form *form, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    form->circular_tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TRY(survey_ask_loaded(load, "circular", &rows, err));
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(form->circular_tables, survey_fold(load, answer_text(rows, i, 0)));
    return PARTREAD_OK;
}

partread_status circular_find(const load_attempt *load, placement *p, partread_error *err)
{
    g_autofree char *name = survey_fold(load, p->name);

    if (load->set->links != NULL && target_db_entry(load->db, "links", NULL) != NULL &&
        !references_refer_to_itself(p))
        return PARTREAD_OK;
    if (!p->is_missing && p->form->circular_tables == NULL)
        TRY(ask_tables(load, p->form, err));
    p->circularity = p->is_missing || !g_hash_table_contains(p->form->circular_tables, name) ? CIRCULAR_NOT
                     : target_db_entry(load->db, "circular", "loosen") != NULL ? CIRCULAR_CHECKED
                                                                               : CIRCULAR_AT_ONCE;
    return PARTREAD_OK;
}

partread_status circular_tighten(target_conn *conn, partread_error *err)
{
    return conn->db->ignores_links ? PARTREAD_OK : target_run(conn, "circular", "tighten", err);
}

partread_status circular_run_unchecked(const load_attempt *load, const char *key, const char *variant,
                                       partread_error *err)
{
    TRY(target_run(load->committer, "circular", "loosen", err));
    TRY(target_run(load->committer, key, variant, err));
    return circular_tighten(load->committer, err);
}

static partread_status send_unchecked(const load_attempt *load, placement *p, partread_load rows,
                                      partread_error *err)
{
    p->circularity = CIRCULAR_UNCHECKED;
    TRY(target_run(load->committer, "circular", "loosen", err));
    TRY(form_load(p->form, load->committer, p->name, rows, err));
    return circular_tighten(load->committer, err);
}

/* A refusal for any other cause comes again at the second try. */
partread_status circular_send(const load_attempt *load, placement *p, partread_load rows, partread_error *err)
{
    if (p->circularity == CIRCULAR_UNCHECKED)
        return send_unchecked(load, p, rows, err);
    TRY(target_run(load->committer, "savepoint", NULL, err));
    if (form_load(p->form, load->committer, p->name, rows, err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (err->status != PARTREAD_ERR_INPUT)
        return err->status;
    TRY(target_run(load->committer, "savepoint", "undo", err));
    return send_unchecked(load, p, rows, err);
}

partread_status circular_append(const load_attempt *load, const placement *p, partread_error *err)
{
    g_autofree char *lost = NULL;

    fields_set_list(&load->committer->fields, "names", p->form->names, "{name}", ", ");
    if (target_ask_text(load->committer, "circular", "append", &lost, err) != PARTREAD_OK)
        return error_prefix(err, "cannot load %s", p->name);
    if (lost != NULL)
        return error_input(err, "cannot load %s: %s rows were not taken; look for a trigger that drops some",
                           p->name, lost);
    return PARTREAD_OK;
}

/* An update keeps its checks, since other tables may refer to what it changes. */
partread_status circular_merge(const load_attempt *load, placement *p, bool updates, partread_error *err)
{
    target_conn *committer = load->committer;

    if (p->circularity == CIRCULAR_AT_ONCE)
        return updates ? target_run(committer, "circular", "merge", err)
                       : target_run(committer, "merge", "insert", err);
    const bool is_updated = !updates || target_run(committer, "merge", "update", err) == PARTREAD_OK;
    if (!is_updated && err->status != PARTREAD_ERR_INPUT)
        return err->status;
    if (is_updated && target_run(committer, "merge", "insert", err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (err->status != PARTREAD_ERR_INPUT)
        return err->status;
    p->circularity = CIRCULAR_UNCHECKED;
    TRY(circular_run_unchecked(load, "circular", "insert", err));
    return is_updated ? PARTREAD_OK : target_run(committer, "merge", "update", err);
}

/* The key's columns are in the rows from *row on, which is left on the next key. */
static partread_status check_key(target_conn *conn, const GPtrArray *keys, guint *row, partread_error *err)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) referred = g_ptr_array_new_with_free_func(g_free);
    const table_link link = {(char *)answer_text(keys, *row, KEY_NAME),
                             (char *)answer_text(keys, *row, KEY_CHILD),
                             (char *)answer_text(keys, *row, KEY_PARENT), columns, .referred = referred};

    for (; *row < keys->len && strcmp(answer_text(keys, *row, KEY_NAME), link.name) == 0 &&
           strcmp(answer_text(keys, *row, KEY_CHILD), link.child) == 0;
         ++*row) {
        g_ptr_array_add(columns, target_quote_name(&conn->db->target, answer_text(keys, *row, KEY_COLUMN)));
        g_ptr_array_add(referred,
                        target_quote_name(&conn->db->target, answer_text(keys, *row, KEY_PARENT_COLUMN)));
    }
    return references_check_one(conn, &link, err);
}

partread_status circular_check(const load_attempt *load, const placement *p, partread_error *err)
{
    g_autoptr(GPtrArray) keys = NULL;

    if (p->circularity != CIRCULAR_UNCHECKED)
        return PARTREAD_OK;
    fields_set(&load->committer->fields, "has_lost_keys", g_strdup(p->has_lost_keys ? "1" : "0"));
    TRY(target_ask(load->committer, "circular", "keys", &keys, err));
    for (guint row = 0; row < keys->len;) {
        if (check_key(load->committer, keys, &row, err) != PARTREAD_OK)
            return error_prefix(err, "cannot load %s", p->name);
    }
    return PARTREAD_OK;
}

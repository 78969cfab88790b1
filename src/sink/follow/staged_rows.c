/* staged_rows.c - the applier's temporary tables, and the way of rows and keys into any table. */
#include "sink/follow/writer.h"

enum { CHUNK_BYTES = 2 * 1024 * 1024, MOST_WORK_TABLES = 2000 };

static partread_status make_work(target_conn *conn, const work_wish *wish, partread_error *err)
{
    TRY(matches_set_index(conn, wish->key, err));
    if (target_db_entry(conn->db, "follow", "work") == NULL)
        return matches_make_work(conn, err);
    const partread_status status = target_run(conn, "follow", "work", err);
    return status == PARTREAD_ERR_INPUT && target_db_entry(conn->db, "merge", "begin_plain") != NULL
               ? matches_make_work(conn, err)
               : status;
}

partread_status staged_take(const change_writer *w, const work_wish *wish, partread_error *err)
{
    target_conn *conn = w->load->committer;
    GHashTable *works = w->owner->works;

    fields_set_name(&conn->fields, "table", wish->like->name);
    fields_set_list(&conn->fields, "names", wish->columns, "{name}", ", ");
    g_autofree char *recipe = g_strdup_printf("%s %p %s", wish->purpose, (void *)wish->like->form,
                                              fields_get(&conn->fields, "names"));
    char *name = g_hash_table_lookup(works, recipe);
    const bool is_there = name != NULL;
    if (!is_there) {
        name = g_strdup_printf("partread_change_%u", g_hash_table_size(works));
        g_hash_table_insert(works, g_steal_pointer(&recipe), name);
        w->owner->is_crowded = g_hash_table_size(works) > MOST_WORK_TABLES;
    }
    target_name_work(conn, name);
    if (is_there && target_db_entry(conn->db, "follow", "empty") != NULL)
        return target_run(conn, "follow", "empty", err);
    if (is_there)
        TRY(target_run(conn, "follow", "drop", err));
    const partread_status status = make_work(conn, wish, err);
    return status == PARTREAD_ERR_INPUT
               ? error_prefix(err, "cannot make the temporary table that changes of %s need",
                              wish->like->name)
               : status;
}

partread_status staged_join(const change_writer *w, const GPtrArray *key, const char *entry, uint64_t *count,
                            partread_error *err)
{
    target_conn *conn = w->load->committer;
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);

    for (guint k = 0; k < key->len; k++)
        g_ptr_array_add(strings, target_quote_string(&conn->db->target, key->pdata[k]));
    fields_set_list(&conn->fields, "key.strings", strings, "{name}", ", ");
    fields_set(&conn->fields, "key.count", g_strdup_printf("%u", key->len));
    TRY(target_run(conn, "follow", "join", err));
    TRY(target_count(conn, entry, NULL, count, err));
    return target_run(conn, "follow.join", "end", err);
}

static void unpack(const change_writer *w, const key_state *state, bool wants_rows)
{
    const row_outline *outline = &w->table->outline;
    const key_state *keyed = wants_rows ? state->origin : state;

    if (wants_rows)
        key_state_fields(state, w->fields, outline->width);
    if (keyed != NULL)
        fields_unpack(keyed->key.data, w->fields + (wants_rows ? outline->width : 0), outline->key_count);
}

partread_status staged_blame(const change_writer *w, partread_error *err)
{
    const bool is_about_rows = err->sqlstate[0] == '\0' || g_str_has_prefix(err->sqlstate, "22") ||
                               g_str_has_prefix(err->sqlstate, "23");

    return err->status == PARTREAD_ERR_INPUT && is_about_rows
               ? writer_give_up(w, g_strdup_printf("has a change that the target refuses (%s)", err->message),
                                err)
               : err->status;
}

partread_status staged_load(const change_writer *w, const placement *p, const table_form *form,
                            const char *field, const GPtrArray *states, bool wants_rows, partread_error *err)
{
    target_conn *conn = w->load->committer;
    GString *text = w->owner->text;

    fields_set_name(&conn->fields, "table", p->name);
    if (wants_rows)
        g_hash_table_add(w->touched, (void *)p);
    for (guint done = 0, count = 0; done < states->len; done += count) {
        g_string_truncate(text, 0);
        for (count = 0; done + count < states->len && text->len < CHUNK_BYTES; count++) {
            unpack(w, states->pdata[done + count], wants_rows);
            if (form_put(form, &w->load->traits, p->name, w->fields, text, err) != PARTREAD_OK)
                return staged_blame(w, err);
        }
        const partread_load rows = {.table = fields_get(&conn->fields, field),
                                    .data = text->str,
                                    .size = text->len,
                                    .rows = count,
                                    .has_exact_types = true};
        if (form_load(form, conn, p->name, rows, err) != PARTREAD_OK)
            return staged_blame(w, err);
    }
    return PARTREAD_OK;
}

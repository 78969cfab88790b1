/* write.c - add to, replace or update one table's rows. An upsert's rows pass through a temporary table. */
#include "sink/table/make.h"

static void set_table(const load_attempt *load, const placement *p)
{
    g_autofree char *work = g_strdup_printf("partread_work_%p", (void *)p->form);

    fields_set_name(&load->committer->fields, "table", p->name);
    target_name_work(load->committer, work);
}

static bool uses_work(const load_attempt *load, const placement *p)
{
    return load_merges(load) || p->circularity == CIRCULAR_AT_ONCE;
}

static partread_status make_work(const load_attempt *load, const placement *p, partread_error *err)
{
    target_conn *committer = load->committer;

    if (!uses_work(load, p) || p->form->has_work)
        return PARTREAD_OK;
    p->form->has_work = true;
    fields_set_list(&committer->fields, "names", p->form->names, "{name}", ", ");
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    TRY(matches_set_index(committer, p->key_names != NULL ? p->key_names : none, err));
    if (matches_make_work(committer, err) != PARTREAD_OK)
        return error_prefix(err, "cannot make the temporary table that this load into %s needs", p->name);
    return PARTREAD_OK;
}

partread_status write_begin(const load_attempt *load, partread_error *err)
{
    TRY(target_begin(load->committer, err));
    return target_run(load->committer, "write", "begin", err);
}

partread_status write_open(const load_attempt *load, placement *p, partread_error *err)
{
    const load_mode mode = load->spec->load.mode;

    set_table(load, p);
    if (mode == MODE_REPLACE || mode == MODE_UPSERT)
        TRY(target_run(load->committer, "lock", "table", err));
    TRY(circular_find(load, p, err));
    if (mode == MODE_REPLACE && p != load->parent && !p->is_missing)
        TRY(replace_clear(load, p, err));
    if (load_merges(load))
        TRY(key_find(load, p, err));
    return make_work(load, p, err);
}

static partread_load batch_for(const load_attempt *load, const target_conn *conn, const char *field,
                               const chunk *rows)
{
    return (partread_load){.table = fields_get(&conn->fields, field),
                           .data = rows->data,
                           .size = rows->size,
                           .rows = rows->rows,
                           .is_packed = load->rules.packer != NULL,
                           .is_fresh = conn != load->committer && load->waiting != NULL};
}

partread_status write_rows(const load_attempt *load, placement *p, const chunk *rows, partread_error *err)
{
    const partread_load batch = batch_for(load, load->committer, uses_work(load, p) ? "work" : "table", rows);

    return uses_work(load, p) || p->circularity == CIRCULAR_NOT
               ? form_load(p->form, load->committer, p->name, batch, err)
               : circular_send(load, p, batch, err);
}

partread_status write_staged(const load_attempt *load, const placement *p, target_conn *conn,
                             const chunk *rows, partread_error *err)
{
    staging_set_names(p, conn);
    return form_load(p->form, conn, p->name, batch_for(load, conn, "staging", rows), err);
}

/* With two rows for one key the winner would be chance, and a NULL key would be added again on every run. */
static partread_status check_key(const load_attempt *load, const placement *p, const GPtrArray *key,
                                 partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    bool has_null = false;

    TRY(target_ask(load->committer, "merge", "unfit", &rows, err));
    if (rows->len == 0)
        return PARTREAD_OK;
    g_autoptr(GString) shown = matches_show_key(key, rows->pdata[0]);
    for (guint i = 0; i < key->len; i++)
        has_null = has_null || answer_text(rows, 0, i) == NULL;
    error_input(
        err,
        "cannot update %s, because the result has %s with %s; match by a key that is unique and never NULL",
        p->name, has_null ? "a row" : "several rows", shown->str);
    return has_null ? err->status : matches_hint_spellings(load->committer, key, err);
}

static partread_status check_arrival(const load_attempt *load, const placement *p, const GPtrArray *key,
                                     partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(target_ask(load->committer, "merge", "lost", &rows, err));
    if (rows->len == 0)
        return PARTREAD_OK;
    g_autoptr(GString) shown = matches_show_key(key, rows->pdata[0]);
    return error_input(
        err, "cannot load %s: the row with %s did not arrive; look for a trigger or rule that drops it",
        p->name, shown->str);
}

static void set_match(target_conn *committer, const placement *p, const GPtrArray *key)
{
    const ddl_fields *fields = &committer->fields;
    g_autofree char *unaliased = g_strconcat("t.{name} = ", fields_get(fields, "work.bare"), ".{name}", NULL);

    fields_set_list(fields, "names", p->form->names, "{name}", ", ");
    fields_set_list(fields, "values", p->form->names, "w.{name}", ", ");
    fields_set_list(fields, "key", key, "{name}", ", ");
    fields_set_list(fields, "key.values", key, "w.{name}", ", ");
    fields_set_list(fields, "key.has_null", key, "{name} IS NULL", " OR ");
    fields_set_list(fields, "match", key, "t.{name} = w.{name}", " AND ");
    fields_set_list(fields, "match.work", key, unaliased, " AND ");
    fields_set_list(fields, "unmatched", key, "t.{name} IS NULL", " AND ");
}

static partread_status update_and_insert(const load_attempt *load, placement *p, const GPtrArray *others,
                                         partread_error *err)
{
    const char *assignment = target_db_entry(load->db, "merge", "assignment");
    target_conn *committer = load->committer;

    fields_set_list(&committer->fields, "assignments", others,
                    assignment != NULL ? assignment : "{name} = w.{name}", ", ");
    if (p->circularity != CIRCULAR_NOT)
        return circular_merge(load, p, others->len > 0, err);
    if (others->len > 0)
        TRY(target_run(committer, "merge", "update", err));
    return target_run(committer, "merge", "insert", err);
}

/* The rows go, and the new one takes their place. An UPDATE would leave two, or break a partitioned table's
 * key. */
static partread_status drop_twins(const load_attempt *load, placement *p, partread_error *err)
{
    g_autoptr(GPtrArray) twins = NULL;

    if (p->has_unique_key || p->is_missing)
        return PARTREAD_OK;
    TRY(target_ask(load->committer, "merge", "twins", &twins, err));
    if (twins->len == 0)
        return PARTREAD_OK;
    if (removal_check_some(load, survey_find(load, p->name), "delete all but one of them yourself", err) ==
            PARTREAD_OK &&
        removal_run(load, p, "merge", "drop_twins", err) == PARTREAD_OK)
        return PARTREAD_OK;
    g_autoptr(GString) shown = matches_show_key(p->key_names, twins->pdata[0]);
    return error_prefix(err, "%s has several rows with %s", p->name, shown->str);
}

static partread_status merge(load_attempt *load, placement *p, partread_error *err)
{
    GPtrArray *key = p->key_names;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GPtrArray) respelled = g_ptr_array_new();
    target_conn *committer = load->committer;

    TRY(moves_note(load, p, err));
    set_table(load, p);
    for (guint i = 0; i < p->form->names->len; i++) {
        if (!g_ptr_array_find(key, p->form->names->pdata[i], NULL))
            g_ptr_array_add(others, p->form->names->pdata[i]);
    }
    set_match(committer, p, key);
    TRY(target_run(committer, "merge", "prepare", err));
    TRY(matches_index_work(committer, err));
    TRY(check_key(load, p, key, err));
    TRY(matches_check_spellings(committer, p, respelled, err));
    g_ptr_array_extend(others, respelled, NULL, NULL);
    TRY(drop_twins(load, p, err));
    TRY(matches_drop_fixed(committer, p, key, others, err));
    if (update_and_insert(load, p, others, err) != PARTREAD_OK)
        return error_prefix(err, "cannot load %s", p->name);
    TRY(matches_confirm_spellings(committer, respelled, err));
    TRY(check_arrival(load, p, key, err));
    return target_run(committer, "merge", "end", err);
}

partread_status write_close(load_attempt *load, placement *p, partread_error *err)
{
    if (load_merges(load))
        TRY(merge(load, p, err));
    else if (uses_work(load, p))
        TRY(circular_append(load, p, err));
    return circular_check(load, p, err);
}

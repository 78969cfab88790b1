/* merging.c - check the rows in a work table that take the place of those with their key, and count them. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"

/* With two rows for one key the winner would be chance, and a NULL key would be added again on every run. */
static partread_status check_key(const load_attempt *load, const placement *p, const GPtrArray *key,
                                 partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    bool has_null = false;

    TRY(target_ask(load->committer, "merge", "unfit", &rows, err));
    if (rows->len == 0)
        return PARTREAD_OK;
    g_autoptr(GString) shown = form_show_key(key, rows->pdata[0]);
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
    g_autoptr(GString) shown = form_show_key(key, rows->pdata[0]);
    return error_input(
        err, "cannot load %s: the row with %s did not arrive; look for a trigger or rule that drops it",
        p->name, shown->str);
}

/* The rows go, and the new one takes their place. An UPDATE would leave two, or break a partitioned table's
 * key. */
static partread_status drop_twins(const load_attempt *load, placement *p, partread_error *err)
{
    g_autoptr(GPtrArray) twins = NULL;

    if (p->has_unique_key || p->is_missing || load->spec->load.is_dry_run)
        return PARTREAD_OK;
    TRY(target_ask(load->committer, "merge", "twins", &twins, err));
    if (twins->len == 0)
        return PARTREAD_OK;
    if (removal_check_some(load, survey_find(load, p->name), "delete all but one of them yourself", err) ==
            PARTREAD_OK &&
        removal_count(load, p, "merge", "drop_twins", &p->changes.deleted, err) == PARTREAD_OK)
        return PARTREAD_OK;
    g_autoptr(GString) shown = form_show_key(p->key_names, twins->pdata[0]);
    return error_prefix(err, "%s has several rows with %s", p->name, shown->str);
}

/* A mirror leaves no row that the source lacks, so any spelling of a key may take the place of another. */
static partread_status find_respelled(placement *p, partread_error *err)
{
    if (p->mode != MODE_MIRROR)
        return matches_check_spellings(p->load->committer, p, p->respelled, err);
    for (guint k = 0; p->changes.updated > 0 && k < p->key_names->len; k++) {
        const GPtrArray column = {&p->key_names->pdata[k], 1};
        g_autoptr(GString) differs = NULL;
        TRY(mirror_find_differing(p, &column, &differs, err));
        if (differs != NULL)
            g_ptr_array_add(p->respelled, column.pdata[0]);
    }
    return PARTREAD_OK;
}

static partread_status match_rows(placement *p, partread_error *err)
{
    target_conn *committer = p->load->committer;

    if (p->mode == MODE_MIRROR) {
        TRY(drop_twins(p->load, p, err));
        TRY(mirror_compare(p, err));
        if (p->changes.inserted + p->changes.updated == 0)
            return PARTREAD_OK;
    }
    TRY(check_key(p->load, p, p->key_names, err));
    TRY(find_respelled(p, err));
    if (p->mode != MODE_MIRROR)
        TRY(drop_twins(p->load, p, err));
    if (p->mode != MODE_MIRROR && !p->is_missing)
        TRY(survey_count(committer, "merge", "count", &p->changes.updated, err));
    for (guint i = 0; i < p->form->names->len; i++) {
        if (!g_ptr_array_find(p->key_names, p->form->names->pdata[i], NULL))
            g_ptr_array_add(p->assigned, p->form->names->pdata[i]);
    }
    g_ptr_array_extend(p->assigned, p->respelled, NULL, NULL);
    return matches_drop_fixed(committer, p, p->key_names, p->assigned, err);
}

partread_status merging_prepare(placement *p, partread_error *err)
{
    load_attempt *load = p->load;

    if (!write_merges(p))
        return PARTREAD_OK;
    p->assigned = g_ptr_array_new();
    p->respelled = g_ptr_array_new();
    if (load_merges(load) && !load->spec->load.is_dry_run)
        TRY(moves_note(load, p, err));
    write_aim(p, p->work);
    TRY(work_analyze(p, p->rows, err));
    TRY(matches_index_work(load->committer, err));
    TRY(match_rows(p, err));
    return p->mode == MODE_MIRROR && p->changes.inserted + p->changes.updated == 0
               ? work_give(p, &p->work, err)
               : PARTREAD_OK;
}

partread_status merging_confirm(placement *p, partread_error *err)
{
    if (p->work != NULL && write_merges(p)) {
        write_aim(p, p->work);
        TRY(p->mode == MODE_MIRROR ? mirror_confirm_rows(p, err)
                                   : matches_confirm_spellings(p->load->committer, p->respelled, err));
        TRY(check_arrival(p->load, p, p->key_names, err));
    }
    return work_give(p, &p->work, err);
}

#include "sink/table/attempt/attempt.h"

bool load_writes(const load_attempt *load)
{
    /* With no rows, a mirror still empties a parent, and keys still leave their tables. */
    const bool deletes =
        (load->spec->load.mode == MODE_MIRROR && load->parent != NULL && !load->parent->is_missing) ||
        (load->model != NULL && load->model->rows > 0);

    return !load->is_repeated && !load->spec->load.is_dry_run &&
           (load->changed->len > 0 || load->checkpoint != NULL || load->is_evolving || deletes);
}

bool load_has_routed_tables(const load_attempt *load)
{
    return load->rules.column != NOT_ROUTED && load->parent == NULL;
}

bool load_merges(const load_attempt *load)
{
    return load->spec->load.mode == MODE_UPSERT ||
           (load->spec->load.mode == MODE_REPLACE && load->spec->load.match_key != NULL) ||
           (load->spec->load.mode == MODE_MIRROR && load->spec->route.from != NULL);
}

partread_status load_read_all_again(const load_attempt *load, bool is_all, partread_error *err)
{
    load_set *set = load->set;

    /* Once is enough, or a run could start as often as it has tables. */
    for (guint n = 0, again = g_hash_table_size(set->unsure); (is_all || again > 0) && n < set->sinks->len;
         n++)
        g_hash_table_add(set->unsure, set->sinks->pdata[n]);
    g_hash_table_add(set->unsure, load->owner);
    set->starts_over = true;
    if (is_all)
        sink_say(load->owner, PARTREAD_LOG_WARNING,
                 "all rows are read, since the changed ones did not load: %s", err->message);
    else
        sink_say(load->owner, PARTREAD_LOG_WARNING,
                 "%s lacks rows that the watermark does not bring, so all are read again", load->home.stem);
    return error_system(err, PARTREAD_CAUSE_CONFLICT, "a watermark has missed rows");
}

partread_status load_conflict(partread_error *err)
{
    err->cause = PARTREAD_CAUSE_CONFLICT;
    return err->status = PARTREAD_ERR_SYSTEM;
}

partread_status load_conflict_if_made(partread_status status, partread_error *err)
{
    return status == PARTREAD_ERR_INPUT &&
                   g_strv_contains((const char *const[]){"42P06", "42P07", "42S01", "23505", NULL},
                                   err->sqlstate)
               ? load_conflict(err)
               : status;
}

void placement_free(placement *p)
{
    g_free(p->name);
    g_free(p->signature);
    g_free(p->staging);
    g_clear_pointer(&p->key, g_array_unref);
    g_clear_pointer(&p->key_names, g_ptr_array_unref);
    g_clear_pointer(&p->assigned, g_ptr_array_unref);
    g_clear_pointer(&p->respelled, g_ptr_array_unref);
    g_free(p->work);
    g_free(p->gone);
    g_free(p);
}

/* create.c - make the tables that a load in place lacks, in the way that the target can take back. */
#include "sink/table/make.h"

static const char *table_template(const load_attempt *load, target_conn *conn)
{
    return load->parent != NULL ? partitions_parent(load, conn)
                                : target_entry(&load->db->target, "sql", "table", NULL);
}

static partread_status create_directly(const load_attempt *load, const GPtrArray *tables, partread_error *err)
{
    target_conn *committer = load->committer;

    for (guint i = 0; i < tables->len; i++) {
        fields_set_name(&committer->fields, "table", PLACEMENT_AT(tables, i)->name);
        fields_set(&committer->fields, "columns", layout_definitions(&load->layout, true));
        if (target_run_template(committer, table_template(load, committer), err) != PARTREAD_OK)
            return error_prefix(err, "cannot make %s", PLACEMENT_AT(tables, i)->name);
    }
    return PARTREAD_OK;
}

/* One transaction has locks for only so many new tables, but a rename takes just one. */
static partread_status create_staged(load_attempt *load, const GPtrArray *tables, const GPtrArray *list,
                                     partread_error *err)
{
    g_autoptr(target_conn) maker = NULL;

    TRY(target_open(load->db, load->home.schema, &maker, err));
    for (guint i = 0; i < tables->len; i++) {
        placement *p = tables->pdata[i];
        staging_name(load, p);
        TRY(staging_create(load, p, table_template(load, maker), maker, err));
        TRY(staging_add_key(load, p, maker, err));
        TRY(target_run(maker, "commit", NULL, err));
    }
    if (load->parent != NULL)
        TRY(partitions_stage(load, list, maker, err));
    for (guint i = 0; i < tables->len; i++) {
        staging_set_names(tables->pdata[i], load->committer);
        TRY(staging_explain(target_run(load->committer, "rename", NULL, err), err));
    }
    return load->parent != NULL ? partitions_attach(load, list, err) : PARTREAD_OK;
}

partread_status create_missing(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    bool lacks_any = false;

    for (guint i = 0; i < list->len; i++) {
        lacks_any = lacks_any || PLACEMENT_AT(list, i)->is_missing;
        if (PLACEMENT_AT(list, i)->is_missing && load->parent == NULL)
            g_ptr_array_add(tables, list->pdata[i]);
    }
    if (load->parent != NULL && load->parent->is_missing && list->len > 0)
        g_ptr_array_add(tables, load->parent);
    lacks_any = lacks_any || tables->len > 0;

    if (load->creates != CREATES_BEFORE)
        TRY(target_begin(load->committer, err));
    if (lacks_any && load->creates == CREATES_STAGED)
        TRY(create_staged(load, tables, list, err));
    else if (lacks_any)
        TRY(load->parent != NULL ? partitions_add(load, list, err) : create_directly(load, tables, err));
    return checkpoint_make_table(load, err);
}

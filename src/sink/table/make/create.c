/* create.c - make the tables that a load in place lacks, in the way that the target can take back. */
#include "sink/table/attempt/checkpoint.h"
#include "sink/table/make/maker.h"

static const char *table_template(const load_attempt *load, target_conn *conn)
{
    return load->parent != NULL ? partitions_parent(load, conn)
                                : target_entry(&load->db->target, "sql", "table", NULL);
}

partread_status create_table(const load_attempt *load, const placement *p, const char *name,
                             const char *template, bool has_key, target_conn *conn, partread_error *err)
{
    new_table *table = NULL;

    /* Where nothing that has a name is made with the table, the names can wait until they are needed. */
    TRY(maker_table(load, p, has_key ? conn : NULL, &table, err));
    if (load->creates == CREATES_INSIDE)
        TRY(links_find(table, err));
    g_auto(ddl_fields) parts = fields_new(&load->db->target, load->home.schema);
    fields_set(&conn->fields, "columns",
               has_key ? statements_definitions(&parts, table->plan, &load->layout, table->steps)
                       : g_strdup(table->plan->columns));
    if (has_key && load->layout.key != NULL)
        NAMED_AT(table->steps, 0)->is_done = true;
    fields_set_name(&conn->fields, "table", name);
    return target_run_template(conn, template, err) == PARTREAD_OK
               ? PARTREAD_OK
               : error_prefix(err, "cannot make %s", p->name);
}

static partread_status create_directly(const load_attempt *load, const GPtrArray *tables, partread_error *err)
{
    target_conn *committer = load->committer;
    const char *early = target_entry(&load->db->target, "carry", "early", NULL);

    for (guint i = 0; i < tables->len; i++) {
        const placement *p = tables->pdata[i];
        new_table *table = NULL;
        TRY(create_table(load, p, p->name, table_template(load, committer), true, committer, err));
        TRY(maker_table(load, p, committer, &table, err));
        table->is_in_place = true;
        TRY(steps_run(table, early != NULL ? early : "", committer, err));
    }
    return PARTREAD_OK;
}

static partread_status stage_empty(load_attempt *load, const GPtrArray *tables, target_conn **maker,
                                   partread_error *err)
{
    TRY(groundwork_lay(load, err));
    TRY(maker_connection(load->set, load->home.schema, maker, err));
    for (guint i = 0; i < tables->len; i++) {
        placement *p = tables->pdata[i];
        new_table *table = NULL;
        staging_name(load, p);
        TRY(staging_create(load, p, table_template(load, *maker), *maker, err));
        TRY(staging_add_key(load, p, *maker, err));
        TRY(staging_commit(*maker, err));
        TRY(maker_table(load, p, *maker, &table, err));
        table->is_early = load->creates == CREATES_BEFORE;
        table->is_in_place = !table->is_early;
    }
    return PARTREAD_OK;
}

/* One transaction has locks for only so many new tables, but a rename takes just one. */
static partread_status create_staged(load_attempt *load, const GPtrArray *tables, const GPtrArray *list,
                                     partread_error *err)
{
    target_conn *maker = NULL;

    TRY(stage_empty(load, tables, &maker, err));
    if (load->parent != NULL)
        TRY(partitions_stage(load, list, maker, err));
    TRY(target_begin(maker, err));
    for (guint i = 0; i < tables->len; i++) {
        staging_set_names(tables->pdata[i], load->committer);
        TRY(load_conflict_if_made(target_run(load->committer, "rename", NULL, err), err));
    }
    return load->parent != NULL ? partitions_attach(load, list, err) : PARTREAD_OK;
}

/* Where making a table commits, one that takes several statements is made unseen, so that none is left half
 * made. */
static bool takes_several_statements(const load_attempt *load)
{
    const carry_plan *plan = g_hash_table_lookup(load->set->maker->plans, load);

    return load->creates == CREATES_BEFORE &&
           (load->spec->is_one_of_several || plan->steps->len > (load->layout.key != NULL));
}

partread_status create_missing(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    target_conn *maker = NULL;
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
    else if (lacks_any && load->parent != NULL)
        TRY(partitions_add(load, list, err));
    else if (lacks_any)
        TRY(takes_several_statements(load) ? stage_empty(load, tables, &maker, err)
                                           : create_directly(load, tables, err));
    /* With no row, there may be no table, but there is a checkpoint. */
    if (checkpoint_is_needed(load))
        TRY(groundwork_lay(load, err));
    return checkpoint_make_table(load, err);
}

partread_status create_publish(load_set *set, partread_error *err)
{
    g_autoptr(GPtrArray) renames = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) early = g_ptr_array_new();

    TRY(build_staged(set, err));
    maker_close_connections(set);
    for (guint n = 0; n < set->maker->tables->len; n++) {
        new_table *table = TABLE_AT(set->maker, n);
        if (!table->is_early || table->is_in_place)
            continue;
        staging_set_names(table->p, table->load->committer);
        g_ptr_array_add(renames, template_expand(target_db_entry(&set->db, "rename", NULL),
                                                 table->load->committer->fields.values));
        g_ptr_array_add(early, table);
    }
    if (early->len == 0)
        return PARTREAD_OK;
    g_autofree char *sql = staging_join_renames(&set->db, renames);
    TRY(load_conflict_if_made(set->db.driver->loader->execute(set->committer->handle, sql, NULL, err), err));
    for (guint n = 0; n < early->len; n++)
        ((new_table *)early->pdata[n])->is_in_place = true;
    return PARTREAD_OK;
}

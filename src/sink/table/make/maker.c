#include "sink/table/make/maker.h"

#include <inttypes.h>
#include <string.h>

static void free_table(void *data)
{
    new_table *table = data;

    g_clear_pointer(&table->steps, g_array_unref);
    g_free(table);
}

static void free_schema(void *data)
{
    target_schema *schema = data;

    g_free(schema->name);
    g_hash_table_unref(schema->names);
    g_free(schema);
}

static void free_object(void *data)
{
    g_free(((staged_object *)data)->staging);
    g_free(data);
}

table_maker *maker_of(load_set *set)
{
    if (set->maker != NULL)
        return set->maker;
    g_autofree char *random = g_uuid_string_random();
    table_maker *maker = set->maker = g_new(table_maker, 1);

    *maker = (table_maker){
        .run = {.target = &set->db.target,
                .settle = groundwork_settle,
                .try_table = probe_try,
                .context = set},
        .plans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)carry_plan_free),
        .sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        .objects = g_hash_table_new_full(NULL, NULL, NULL, free_object),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .schemas = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_schema),
        .tables = g_ptr_array_new_with_free_func(free_table),
        .by_place = g_hash_table_new(NULL, NULL),
        .touched = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
    g_snprintf(maker->id, sizeof maker->id, "%.8s%.8s", random, strrchr(random, '-') + 1);
    return maker;
}

void maker_free(table_maker *maker)
{
    GHashTable *const tables[] = {maker->plans,   maker->sources,  maker->parents, maker->objects,
                                  maker->schemas, maker->by_place, maker->touched};

    g_ptr_array_unref(maker->tables);
    for (size_t n = 0; n < G_N_ELEMENTS(tables); n++)
        g_hash_table_unref(tables[n]);
    carry_run_clear(&maker->run);
    pthread_mutex_destroy(&maker->lock);
    g_free(maker);
}

target_schema *maker_schema(table_maker *maker, const char *name)
{
    target_schema *schema = g_hash_table_lookup(maker->schemas, name);

    if (schema == NULL) {
        schema =
            g_memdup2(&(target_schema){.name = g_strdup(name), .names = target_names_new()}, sizeof *schema);
        g_hash_table_insert(maker->schemas, schema->name, schema);
    }
    return schema;
}

char *maker_staging_name(table_maker *maker)
{
    return g_strdup_printf(STAGING_PREFIX "%s_%" PRIu32, maker->id, ++maker->staged);
}

partread_status maker_connection(load_set *set, const char *schema, target_conn **out, partread_error *err)
{
    if (set->fillers->len == 0) {
        TRY(target_open(&set->db, NULL, out, err));
        g_ptr_array_add(set->fillers, *out);
        g_ptr_array_add(set->idle, *out);
    }
    *out = set->fillers->pdata[0];
    target_refresh(*out, schema);
    return target_begin(*out, err);
}

void maker_close_connections(load_set *set)
{
    g_ptr_array_set_size(set->idle, 0);
    g_ptr_array_set_size(set->fillers, 0);
}

/* Those of the run's own tables, which may not be there yet, and those that the target has. */
static partread_status learn_names(load_set *set, target_schema *schema, const target_conn *conn,
                                   partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    for (guint n = 0; !set->maker->has_noted_tables && n < set->loads->len; n++) {
        const load_attempt *load = set->loads->pdata[n];
        for (guint i = 0; i < load->placements->len; i++)
            target_note_name(&set->db.target, maker_schema(set->maker, load->home.schema)->names,
                             PLACEMENT_AT(load->placements, i)->name);
    }
    set->maker->has_noted_tables = true;
    if (schema->has_asked_names)
        return PARTREAD_OK;
    g_autoptr(target_conn) asker = target_share(conn);
    target_refresh(asker, schema->name);
    TRY(target_ask(asker, "names", NULL, &rows, err));
    for (guint i = 0; i < rows->len; i++)
        target_note_name(&set->db.target, schema->names, answer_text(rows, i, 0));
    schema->has_asked_names = true;
    return PARTREAD_OK;
}

static partread_status name_steps(new_table *table, const target_conn *conn, partread_error *err)
{
    load_set *set = table->load->set;
    target_schema *schema = maker_schema(set->maker, table->load->home.schema);

    for (guint i = 0; i < table->plan->steps->len; i++) {
        if (target_lists(&set->db.target, "carry", "shared_names", STEP_AT(table->plan, i)->kind))
            TRY(learn_names(set, schema, conn, err));
    }
    table->steps = names_for_steps(&set->db.target, table->plan, table->p->name, schema->names, false);
    return PARTREAD_OK;
}

partread_status maker_table(const load_attempt *load, const placement *p, target_conn *conn, new_table **out,
                            partread_error *err)
{
    table_maker *maker = load->set->maker;

    pthread_mutex_lock(&maker->lock);
    new_table *table = *out = g_hash_table_lookup(maker->by_place, p);
    if (table == NULL) {
        table = *out = g_new(new_table, 1);
        *table = (new_table){.load = (load_attempt *)load,
                             .p = (placement *)p,
                             .plan = g_hash_table_lookup(maker->plans, load)};
        g_ptr_array_add(maker->tables, table);
        g_hash_table_insert(maker->by_place, (void *)p, table);
    }
    const partread_status status =
        table->steps == NULL && conn != NULL ? name_steps(table, conn, err) : PARTREAD_OK;
    pthread_mutex_unlock(&maker->lock);
    return status;
}

partread_status maker_claim(load_set *set, const char *schema, const char *wanted, char **out,
                            partread_error *err)
{
    target_schema *home = maker_schema(set->maker, schema);

    TRY(learn_names(set, home, set->committer, err));
    *out = names_claim(&set->db.target, home->names, NULL, NULL, wanted);
    return PARTREAD_OK;
}

const char *maker_name(const new_table *table)
{
    return table->p->staging != NULL && !table->is_in_place ? table->p->staging : table->p->name;
}

/* The first, since a routed load's tables are alike. */
static const placement *first_missing(const load_attempt *load)
{
    if (load->parent != NULL)
        return load->parent->is_missing && load->changed->len > 0 ? load->parent : NULL;
    for (guint i = 0; i < load->changed->len; i++) {
        if (PLACEMENT_AT(load->changed, i)->is_missing)
            return load->changed->pdata[i];
    }
    return NULL;
}

void maker_report(const load_set *set)
{
    json_t *list = NULL;

    for (guint n = 0; n < set->loads->len; n++) {
        const load_attempt *load = set->loads->pdata[n];
        const placement *p = first_missing(load);
        const new_table *table = g_hash_table_lookup(set->maker->by_place, p);
        if (p == NULL)
            continue;
        list = load->owner->not_carried;
        carry_report(g_hash_table_lookup(set->maker->plans, load), list);
        if (table != NULL && table->steps != NULL)
            statements_report(table->steps, list);
    }
    if (list != NULL)
        carry_report_others(&set->maker->run, list);
}

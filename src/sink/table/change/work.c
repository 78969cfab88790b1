/* work.c - the committer's temporary tables.
 *
 * A transaction keeps its lock on each that it has made, even if that is dropped, and a server has room for
 * only so many locks. So tables of one shape take turns with the same ones. Past the first few, those that
 * have shown a table to be unchanged are rolled back, which does free their locks. */
#include "sink/table/change/change.h"

enum { MOST_IDLE = 16, FEWEST_ANALYZED_ROWS = 2000 };

struct work_pool {
    GHashTable *shapes; /* each one's name, to what it was made for */
    GPtrArray *idle;    /* of those names */
    guint made;
    guint made_before_try; /* or 0 */
};

static work_pool *pool_of(const placement *p)
{
    load_set *set = p->load->set;

    if (set->works == NULL) {
        set->works = g_new(work_pool, 1);
        *set->works = (work_pool){.shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                  .idle = g_ptr_array_new_with_free_func(g_free)};
    }
    return set->works;
}

void work_free(work_pool *works)
{
    if (works == NULL)
        return;
    g_hash_table_unref(works->shapes);
    g_ptr_array_unref(works->idle);
    g_free(works);
}

/* A table that is new or has evolved has no signature to go by. */
static char *shape_of(const placement *p, const char *names)
{
    const bool is_as_found = p->signature != NULL && !p->load->spec->load.evolves;
    g_autofree char *form = g_strdup_printf("%p", (void *)p->form);

    return g_strjoin("\n", p->load->home.schema, is_as_found ? p->signature : form, names,
                     fields_get(&p->load->committer->fields, "key"), NULL);
}

static partread_status make(const placement *p, const char *name, partread_error *err)
{
    target_conn *committer = p->load->committer;
    g_autoptr(GPtrArray) none = g_ptr_array_new();

    target_name_work(committer, name);
    TRY(matches_set_index(committer, p->key_names != NULL ? p->key_names : none, err));
    if (matches_make_work(committer, err) != PARTREAD_OK)
        return error_prefix(err, "cannot make the temporary table that this load into %s needs", p->name);
    return PARTREAD_OK;
}

partread_status work_take(const placement *p, const GPtrArray *names, char **name, partread_error *err)
{
    work_pool *pool = pool_of(p);
    const ddl_fields *fields = &p->load->committer->fields;

    write_aim(p, NULL);
    fields_set_list(fields, "names", names, "{name}", ", ");
    g_autofree char *shape = shape_of(p, fields_get(fields, "names"));
    for (guint i = 0; *name == NULL && i < pool->idle->len; i++) {
        if (strcmp(g_hash_table_lookup(pool->shapes, pool->idle->pdata[i]), shape) == 0)
            *name = g_ptr_array_steal_index(pool->idle, i);
    }
    if (*name == NULL) {
        *name = g_strdup_printf("partread_work_%u", ++pool->made);
        g_hash_table_insert(pool->shapes, g_strdup(*name), g_steal_pointer(&shape));
        TRY(make(p, *name, err));
    }
    write_aim(p, *name);
    return PARTREAD_OK;
}

/* Each time leaves a dead row of statistics, which every later plan in the transaction has to step over. */
partread_status work_analyze(const placement *p, uint64_t rows, partread_error *err)
{
    return rows >= FEWEST_ANALYZED_ROWS || !p->load->spec->is_one_of_several
               ? target_run(p->load->committer, "merge", "prepare", err)
               : PARTREAD_OK;
}

static bool is_on_trial(const work_pool *pool, const char *name)
{
    return g_ascii_strtoull(strrchr(name, '_') + 1, NULL, 10) > pool->made_before_try;
}

partread_status work_give(const placement *p, char **name, partread_error *err)
{
    g_autofree char *given = g_steal_pointer(name);

    if (given == NULL)
        return PARTREAD_OK;
    work_pool *pool = pool_of(p);
    target_name_work(p->load->committer, given);
    if (target_db_entry(p->load->db, "work", "drop") != NULL &&
        (pool->made_before_try > 0 ? is_on_trial(pool, given) : pool->idle->len >= MOST_IDLE)) {
        g_hash_table_remove(pool->shapes, given);
        return target_run(p->load->committer, "work", "drop", err);
    }
    g_ptr_array_add(pool->idle, g_steal_pointer(&given));
    return target_run(p->load->committer, "merge", "end", err);
}

partread_status work_try(const placement *p, partread_error *err)
{
    work_pool *pool = pool_of(p);

    if (pool->made < MOST_IDLE || target_db_entry(p->load->db, "work", "try") == NULL)
        return PARTREAD_OK;
    pool->made_before_try = pool->made;
    return target_run(p->load->committer, "work", "try", err);
}

partread_status work_end_try(placement *p, bool keeps, partread_error *err)
{
    work_pool *pool = pool_of(p);

    if (!keeps) {
        TRY(work_give(p, &p->work, err));
        TRY(work_give(p, &p->gone, err));
    }
    if (pool->made_before_try == 0)
        return PARTREAD_OK;
    pool->made_before_try = 0;
    return target_run(p->load->committer, "work", keeps ? "keep" : "undo", err);
}

/* spooled.c - a load whose rows have waited in a spill file, written one table at a time. */
#include "base/parallel.h"
#include "sink/table/attempt/survey.h"
#include "sink/table/audit.h"
#include "sink/table/change/change.h"
#include "sink/table/evolve/evolve.h"
#include "sink/table/make/make.h"
#include "sink/table/phases.h"

#include <stdatomic.h>

typedef struct {
    load_attempt *load;
    target_conn *first; /* for the first thread */
    atomic_uint next;   /* of the changed placements */
} fill_queue;

typedef struct {
    const placement *into;
    target_conn *conn;
} table_filler;

/* Those of --from and --to that get no row are emptied. */
static partread_status add_periods(const load_attempt *load, partread_error *err)
{
    router *routes = load->rules.routes;
    int32_t first = 0, last = 0;

    router_limits(routes, &first, &last);
    for (int32_t period = first; period <= last; period++) {
        g_autofree char *suffix = calendar_name(router_calendar(routes), period, "");
        g_autofree char *name = g_strconcat(load->home.stem, "_", suffix, NULL);
        route *ignored = NULL;
        if (load->parent != NULL ? !load->parent->is_missing : survey_find(load, name) != NULL)
            TRY(router_period(routes, period, &ignored, err));
    }
    return PARTREAD_OK;
}

static partread_status add_changed(load_attempt *load, placement *p, bool empties, partread_error *err)
{
    const bool is_missing = (load->parent != NULL ? load->parent : p)->is_missing;

    TRY(spill_count(load->waiting, p->from->id, &p->rows, err));
    if (load->all_keys != NULL)
        TRY(spill_count(load->all_keys, p->from->id, &p->keys, err));
    if (load->all_keys != NULL && is_missing && p->keys != p->rows)
        return load_read_all_again(load, false, err);
    if (p->rows > 0 || load->rules.column == NOT_ROUTED || (empties && !p->is_missing))
        g_ptr_array_add(load->changed, p);
    return PARTREAD_OK;
}

partread_status spooled_list(load_attempt *load, partread_error *err)
{
    const bool is_mirrored = load->spec->load.mode == MODE_MIRROR;
    const bool is_limited = load->spec->load.mode == MODE_REPLACE && load->spec->route.from != NULL;

    if (is_limited)
        TRY(add_periods(load, err));
    if (is_mirrored && load_has_routed_tables(load))
        TRY(own_add_routes(load, err));
    TRY(keep_list(load, err));
    g_autoptr(GPtrArray) all = router_list(load->rules.routes);
    for (guint i = 0; i < all->len; i++)
        TRY(add_changed(load, ((const route *)all->pdata[i])->destination, is_limited || is_mirrored, err));
    return router_has_expired(load->rules.routes)
               ? spill_count(load->waiting, load->model->from->id, &load->model->rows, err)
               : PARTREAD_OK;
}

/* Each table takes at least one lock. */
static partread_status check_locks(const load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) most = NULL;
    guint tables = 0;

    for (guint n = 0; n < load->set->loads->len; n++)
        tables += ((const load_attempt *)load->set->loads->pdata[n])->changed->len;
    TRY(target_ask(load->committer, "most_tables", NULL, &most, err));
    if (most->len > 0 && tables > field_number(most->pdata[0]))
        return error_input(err, "one transaction cannot lock %u tables, since the target has room for %s; %s",
                           tables, answer_text(most, 0, 0), answer_text(most, 0, 1));
    return PARTREAD_OK;
}

static partread_status stage_rows(void *context, const chunk *rows, partread_error *err)
{
    const table_filler *filler = context;

    return write_staged(filler->into->load, filler->into, filler->conn, rows, err);
}

static partread_status fill_tables(void *context, size_t thread, partread_error *err)
{
    fill_queue *all = context;
    const load_attempt *load = all->load;
    g_autoptr(target_conn) conn = thread == 0 ? all->first : NULL;
    const char *template = target_entry(&load->db->target, "sql", "table", NULL);

    if (conn == NULL && target_open(load->db, load->home.schema, &conn, err) != PARTREAD_OK) {
        if (err->cause != PARTREAD_CAUSE_CONNECTION_LIMIT)
            return err->status;
        sink_say(load->owner, PARTREAD_LOG_WARNING, "writing on fewer connections: %s", err->message);
        return PARTREAD_OK;
    }
    for (guint i; (i = atomic_fetch_add(&all->next, 1)) < load->changed->len;) {
        placement *p = load->changed->pdata[i];
        TRY(staging_create(load, p, template, conn, err));
        TRY(spill_read(load->waiting, p->from->id, stage_rows, &(table_filler){p, conn}, err));
        TRY(staging_add_key(load, p, conn, err));
        TRY(target_run(conn, "commit", NULL, err));
    }
    return PARTREAD_OK;
}

static void stop_filling(void *all)
{
    target_db_interrupt(((fill_queue *)all)->load->db, false);
}

partread_status spooled_stage(load_attempt *load, partread_error *err)
{
    fill_queue all = {.load = load};

    for (guint i = 0; i < load->changed->len; i++)
        staging_name(load, load->changed->pdata[i]);
    /* It must not lose the server's last connection to one of those that the load can do without. */
    TRY(target_open(load->db, load->home.schema, &all.first, err));
    return try_in_parallel(fill_tables, stop_filling, &all,
                           MIN(load->spec->resources.jobs, load->changed->len), err);
}

partread_status spooled_confirm(load_attempt *load, partread_error *err)
{
    if (!load->set->has_room)
        TRY(check_locks(load, err));
    load->set->has_room = true;
    TRY(placement_confirm(load, load->changed, err));
    TRY(survey_check_beside(load, err));
    TRY(replace_check_empty(load, err));
    load->is_staged = commit_can_rename(load, load->changed);
    TRY(replace_count(load, load->changed, err));
    return alter_check(load, err);
}

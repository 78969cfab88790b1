/* spooled.c - a load whose rows have waited in a spill file, written one table at a time. */
#include "base/parallel.h"
#include "sink/table/audit.h"
#include "sink/table/make.h"

#include <stdatomic.h>

typedef struct {
    load_attempt *load;
    target_conn *first; /* for the first thread */
    atomic_uint next;   /* of the changed placements */
} fill_queue;

typedef struct {
    const load_attempt *load;
    placement *into;
    target_conn *conn; /* that fills its staging table; NULL in place */
} table_writer;

partread_status spooled_list(const load_attempt *load, partread_error *err)
{
    const bool empties = load->spec->load.mode == MODE_REPLACE && load->spec->route.from != NULL;
    router *routes = load->rules.routes;
    int32_t first = 0, last = 0;

    if (empties && router_limits(routes, &first, &last)) {
        for (int32_t period = first; period <= last; period++) {
            g_autofree char *suffix = calendar_name(router_calendar(routes), period, "");
            g_autofree char *name = g_strconcat(load->home.stem, "_", suffix, NULL);
            route *ignored = NULL;
            if (load->parent != NULL ? !load->parent->is_missing : survey_find(load, name) != NULL)
                TRY(router_period(routes, period, &ignored, err));
        }
    }
    g_autoptr(GPtrArray) all = router_list(routes);
    for (guint i = 0; i < all->len; i++) {
        placement *p = ((const route *)all->pdata[i])->destination;
        TRY(spill_count(load->waiting, p->from->id, &p->rows, err));
        if (p->rows > 0 || load->rules.column == NOT_ROUTED || (empties && !p->is_missing))
            g_ptr_array_add(load->changed, p);
    }
    return PARTREAD_OK;
}

static partread_status check_locks(const load_attempt *load, const GPtrArray *list, partread_error *err)
{
    g_autoptr(GPtrArray) most = NULL;

    TRY(target_ask(load->committer, "most_tables", NULL, &most, err));
    if (most->len > 0 && list->len > field_number(most->pdata[0]))
        return error_input(err, "one transaction cannot lock %u tables, since the target has room for %s; %s",
                           list->len, answer_text(most, 0, 0), answer_text(most, 0, 1));
    return PARTREAD_OK;
}

static partread_status take_rows(void *context, const chunk *rows, partread_error *err)
{
    const table_writer *w = context;

    return w->conn != NULL ? write_staged(w->load, w->into, w->conn, rows, err)
                           : write_rows(w->load, w->into, rows, err);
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
        TRY(spill_read(load->waiting, p->from->id, take_rows, &(table_writer){load, p, conn}, err));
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

/* All are emptied first, since a row's key may have moved to an earlier period. */
static partread_status write_parent(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    TRY(write_open(load, load->parent, err));
    for (guint i = 0; load->spec->load.mode == MODE_REPLACE && !load->parent->is_missing && i < list->len;
         i++)
        TRY(replace_clear(load, list->pdata[i], err));
    TRY(audit_note_kept(load, load->parent, err));
    for (guint i = 0; i < list->len; i++)
        TRY(spill_read(load->waiting, PLACEMENT_AT(list, i)->from->id, take_rows,
                       &(table_writer){load, load->parent, NULL}, err));
    return write_close(load, load->parent, err);
}

partread_status spooled_write(load_attempt *load, partread_error *err)
{
    const GPtrArray *list = load->changed;

    if (list->len == 0)
        return PARTREAD_OK;
    if (load->parent != NULL)
        TRY(write_parent(load, list, err));
    for (guint i = 0; load->parent == NULL && i < list->len; i++) {
        placement *p = list->pdata[i];
        if (load->rules.column != NOT_ROUTED) {
            TRY(write_open(load, p, err));
            TRY(audit_note_kept(load, p, err));
        }
        TRY(spill_read(load->waiting, p->from->id, take_rows, &(table_writer){load, p, NULL}, err));
        TRY(write_close(load, p, err));
    }
    return moves_finish(load, list, err);
}

partread_status spooled_confirm(load_attempt *load, partread_error *err)
{
    TRY(check_locks(load, load->changed, err));
    TRY(placement_confirm(load, load->changed, err));
    TRY(survey_check_beside(load, err));
    load->is_staged = commit_can_rename(load, load->changed);
    return replace_count(load, load->changed, err);
}

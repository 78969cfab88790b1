/* direct.c - an unrouted load, whose rows go to the target as they are read.
 *
 * In place, the jobs take turns on the committer, and no slice can be taken back. Into a staging table, each
 * slice borrows a connection and has a savepoint. The connections commit together at the end, so that hardly
 * a snapshot can fall between them, unless they have too many tables. The target's lock guards the
 * connections' lists. */
#include "base/parallel.h"
#include "sink/table/audit.h"
#include "sink/table/change/change.h"
#include "sink/table/make/maker.h"
#include "sink/table/phases.h"

/* A transaction keeps a lock on each of its tables, and a server has room for only so many. */
enum { TABLES_IN_TRANSACTION = 32 };

struct direct_load {
    placement *only;
    pthread_mutex_t turn;
    partread_error failure; /* turn */
    GHashTable *slices;     /* id to direct_slice, from its first rows to its end */
};

typedef struct {
    target_conn *borrowed;
    uint64_t rows;
} direct_slice;

/* The tables that the first filler has made, which the others must see. */
static partread_status commit_tables(load_set *set, guint least, partread_error *err)
{
    table_maker *maker = set->maker;

    pthread_mutex_lock(&maker->lock);
    const partread_status status =
        maker->uncommitted >= least ? staging_commit(set->fillers->pdata[0], err) : PARTREAD_OK;
    if (maker->uncommitted >= least && status == PARTREAD_OK)
        maker->uncommitted = 0;
    pthread_mutex_unlock(&maker->lock);
    return status;
}

static partread_status begin_staged(load_attempt *load, placement *only, partread_error *err)
{
    target_conn *first = NULL;

    TRY(groundwork_lay(load, err));
    TRY(maker_connection(load->set, load->home.schema, &first, err));
    staging_name(load, only);
    TRY(staging_create(load, only, target_entry(&load->db->target, "sql", "table", NULL), first, err));
    load->set->maker->uncommitted++;
    return commit_tables(load->set, load->spec->is_one_of_several ? TABLES_IN_TRANSACTION : 1, err);
}

partread_status direct_begin(load_attempt *load, partread_error *err)
{
    const GPtrArray *list = load->placements;
    const load_mode mode = load->spec->load.mode;
    direct_load *direct = load->direct = g_new(direct_load, 1);

    *direct = (direct_load){.only = list->pdata[0],
                            .turn = PTHREAD_MUTEX_INITIALIZER,
                            .slices = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    /* An index grows fastest, and stays smallest, when its keys come in order. */
    load->owner->wants_turns = !load->is_staged;
    if (load->is_staged)
        return begin_staged(load, direct->only, err);
    /* Loads that only add to one table need not wait for each other. */
    if (direct->only->is_missing || mode == MODE_REPLACE || mode == MODE_UPSERT)
        TRY(placement_confirm(load, list, err));
    TRY(replace_count(load, list, err));
    TRY(create_missing(load, list, err));
    TRY(create_publish(load->set, err));
    TRY(write_begin(load, err));
    TRY(write_open(load, direct->only, err));
    return audit_note_kept(load, direct->only, err);
}

static target_conn *take_idle(load_set *set)
{
    target_db *db = &set->db;

    pthread_mutex_lock(&db->lock);
    while (set->is_full && set->idle->len == 0 && !db->is_interrupted)
        pthread_cond_wait(&db->changed, &db->lock);
    target_conn *conn = set->idle->len > 0 ? g_ptr_array_steal_index(set->idle, set->idle->len - 1) : NULL;
    pthread_mutex_unlock(&db->lock);
    return conn;
}

static partread_status borrow(load_attempt *load, target_conn **out, partread_error *err)
{
    load_set *set = load->set;

    TRY(commit_tables(set, 1, err));
    while ((*out = take_idle(set)) == NULL) {
        if (target_open(load->db, load->home.schema, out, err) != PARTREAD_OK &&
            err->cause != PARTREAD_CAUSE_CONNECTION_LIMIT)
            return err->status;
        pthread_mutex_lock(&load->db->lock);
        set->is_full = set->is_full || *out == NULL;
        if (*out != NULL)
            g_ptr_array_add(set->fillers, *out);
        pthread_mutex_unlock(&load->db->lock);
        if (*out != NULL)
            break;
        sink_say(load->owner, PARTREAD_LOG_WARNING, "writing on fewer connections: %s", err->message);
    }
    target_refresh(*out, load->home.schema);
    TRY(target_begin(*out, err));
    return target_run(*out, "savepoint", NULL, err);
}

static direct_slice *find_slice(const load_attempt *load, uint32_t id, bool makes)
{
    pthread_mutex_lock(&load->db->lock);
    direct_slice *slice = g_hash_table_lookup(load->direct->slices, GUINT_TO_POINTER(id));
    if (slice == NULL && makes)
        g_hash_table_insert(load->direct->slices, GUINT_TO_POINTER(id), slice = g_new0(direct_slice, 1));
    pthread_mutex_unlock(&load->db->lock);
    return slice;
}

partread_status direct_write(load_attempt *load, uint32_t slice, const chunk *rows, partread_error *err)
{
    direct_load *direct = load->direct;
    direct_slice *entry = find_slice(load, slice, true);

    entry->rows += rows->rows;
    if (load->is_staged) {
        if (entry->borrowed == NULL)
            TRY(borrow(load, &entry->borrowed, err));
        return steps_explain(load->set, write_staged(load, direct->only, entry->borrowed, rows, err), err);
    }
    pthread_mutex_lock(&direct->turn);
    /* The next job would find only an aborted transaction, and might be the first to report. */
    if (direct->failure.status == PARTREAD_OK &&
        steps_explain(load->set, write_rows(load, direct->only, rows, err), err) != PARTREAD_OK)
        direct->failure = *err;
    const partread_status status = direct->failure.status;
    if (status != PARTREAD_OK)
        *err = direct->failure;
    pthread_mutex_unlock(&direct->turn);
    return status;
}

bool direct_can_retract(load_attempt *load, uint32_t slice)
{
    return load->is_staged || find_slice(load, slice, false) == NULL;
}

static partread_status release(const load_attempt *load, target_conn *filler, partread_error *err)
{
    GHashTable *touched = load->set->maker->touched;

    TRY(target_run(filler, "savepoint", "keep", err));
    pthread_mutex_lock(&load->db->lock);
    GHashTable *tables = g_hash_table_lookup(touched, filler);
    if (tables == NULL)
        g_hash_table_insert(touched, filler, tables = g_hash_table_new(NULL, NULL));
    pthread_mutex_unlock(&load->db->lock);
    g_hash_table_add(tables, (void *)load);
    if (g_hash_table_size(tables) < TABLES_IN_TRANSACTION)
        return PARTREAD_OK;
    g_hash_table_remove_all(tables);
    TRY(staging_begin(filler, err));
    return staging_commit(filler, err);
}

partread_status direct_end_slice(load_attempt *load, uint32_t slice, bool keeps, partread_error *err)
{
    direct_load *direct = load->direct;
    const direct_slice *entry = find_slice(load, slice, false);

    if (entry == NULL)
        return PARTREAD_OK;
    if (!keeps && !load->is_staged)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "a slice's rows cannot be taken back from the target");
    if (!keeps)
        TRY(target_run(entry->borrowed, "savepoint", "undo", err));
    if (load->is_staged)
        TRY(release(load, entry->borrowed, err));

    pthread_mutex_lock(&load->db->lock);
    direct->only->rows += keeps ? entry->rows : 0;
    if (load->is_staged)
        g_ptr_array_add(load->set->idle, entry->borrowed);
    g_hash_table_remove(direct->slices, GUINT_TO_POINTER(slice));
    pthread_cond_broadcast(&load->db->changed);
    pthread_mutex_unlock(&load->db->lock);
    return PARTREAD_OK;
}

static partread_status commit_filler(void *fillers, size_t n, partread_error *err)
{
    TRY(staging_begin(((GPtrArray *)fillers)->pdata[n], err));
    return staging_commit(((GPtrArray *)fillers)->pdata[n], err);
}

partread_status direct_commit_fillers(const load_set *set, partread_error *err)
{
    return try_in_parallel(commit_filler, NULL, set->fillers, set->fillers->len, err);
}

void direct_free(direct_load *direct)
{
    if (direct == NULL)
        return;
    g_hash_table_unref(direct->slices);
    pthread_mutex_destroy(&direct->turn);
    g_free(direct);
}

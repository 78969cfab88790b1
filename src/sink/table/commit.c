/* commit.c - the last steps of all of a run's loads, the one statement that publishes them, and how to learn
 * its outcome if the answer is lost.
 *
 * Each step is taken for every load before the next, because making a table commits on some servers. */
#include "sink/table/attempt/checkpoint.h"
#include "sink/table/audit.h"
#include "sink/table/load.h"
#include "sink/table/make/maker.h"
#include "sink/table/phases.h"

#include <string.h>

enum { OUTCOME_TRIES = 40, OUTCOME_PAUSE_MICROSECONDS = 250 * 1000, MOST_NAME_LOCKS = 100 };

static bool are_all_new(const load_attempt *load, const GPtrArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        if (!PLACEMENT_AT(list, i)->is_missing)
            return false;
    }
    /* A checkpoint must be in the transaction that publishes. */
    return list->len > 0 && load->creates != CREATES_INSIDE && load->parent == NULL && !load_merges(load) &&
           (load->creates == CREATES_STAGED || (!checkpoint_is_needed(load) && load->set->beside == NULL));
}

/* Where a rename commits by itself, it is the one step only if no other load writes in place. */
bool commit_can_rename(const load_attempt *load, const GPtrArray *list)
{
    const GPtrArray *loads = load->set->loads;
    guint *count = &load->set->maker->in_place_loads;

    if (*count == 0) {
        *count = 1;
        for (guint n = 0; n < loads->len; n++)
            *count += !are_all_new(loads->pdata[n], ((const load_attempt *)loads->pdata[n])->placements);
    }
    return are_all_new(load, list) &&
           (load->creates == CREATES_STAGED || *count - 1 == !are_all_new(load, load->placements));
}

/* Under the lock that loads into these tables share. One that writes as it reads has had it from the start.
 */
static partread_status confirm(load_attempt *load, partread_error *err)
{
    if (load->waiting != NULL)
        return spooled_confirm(load, err);
    if (load->is_followed)
        return load->changed->len > 0 ? placement_confirm(load, load->changed, err) : PARTREAD_OK;
    /* Many tables do without, since locks are scarce, and a rename onto a name that is taken is a conflict
     * too. */
    return load->is_staged && load->set->loads->len <= MOST_NAME_LOCKS
               ? placement_confirm(load, load->changed, err)
               : PARTREAD_OK;
}

static partread_status make_tables(load_attempt *load, partread_error *err)
{
    if (load->waiting == NULL || !load->is_staged)
        return load->waiting != NULL || load->is_followed ? create_missing(load, load->changed, err)
                                                          : PARTREAD_OK;
    TRY(groundwork_lay(load, err));
    maker_close_connections(load->set);
    return steps_explain(load->set, spooled_stage(load, err), err);
}

static partread_status check_rows(load_attempt *load, partread_error *err)
{
    return audit_check(load, load->changed, load->is_staged, err);
}

static partread_status finish(load_attempt *load, partread_error *err)
{
    const bool renames_at_once = load->is_staged && target_db_entry(load->db, "rename", "all") != NULL;

    for (guint i = 0; load->is_staged && i < load->changed->len; i++) {
        staging_set_names(load->changed->pdata[i], load->committer);
        if (renames_at_once)
            g_ptr_array_add(load->set->renames, template_expand(target_db_entry(load->db, "rename", NULL),
                                                                load->committer->fields.values));
        else
            TRY(load_conflict_if_made(target_run(load->committer, "rename", NULL, err), err));
    }
    if (renames_at_once)
        return PARTREAD_OK;
    if (load->is_staged)
        TRY(checkpoint_make_table(load, err));
    TRY(sequences_advance(load, load->changed, err));
    return checkpoint_write(load, load->changed, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(load_attempt *const *)a)->home.stem, (*(load_attempt *const *)b)->home.stem);
}

static partread_status
for_each(const load_set *set, partread_status (*step)(load_attempt *, partread_error *), partread_error *err)
{
    for (guint n = 0; n < set->loads->len; n++) {
        if (load_writes(set->loads->pdata[n]))
            TRY(step(set->loads->pdata[n], err));
    }
    return PARTREAD_OK;
}

partread_status load_set_prepare(load_set *set, partread_error *err)
{
    /* Two runs that lock their tables in one order cannot wait for each other. */
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(set->loads, NULL, NULL);

    g_ptr_array_sort(sorted, compare_names);
    set->maker->in_place_loads = 0;
    TRY(direct_commit_fillers(set, err));
    for (guint n = 0; n < sorted->len; n++) {
        if (!((load_attempt *)sorted->pdata[n])->is_repeated)
            TRY(confirm(sorted->pdata[n], err));
    }
    TRY(for_each(set, make_tables, err));
    TRY(create_publish(set, err));
    TRY(steps_explain(set, in_place_write(set, err), err));
    if (set->beside != NULL)
        TRY(set->beside(set->beside_context, err));
    TRY(build_in_place(set, err));
    maker_report(set);
    TRY(for_each(set, check_rows, err));
    TRY(groundwork_publish(set, err));
    return for_each(set, finish, err);
}

/* "committed", "aborted", or else nothing yet. */
static char *ask_outcome(const load_attempt *load, const char *transaction)
{
    g_autoptr(target_conn) last = NULL;
    char *outcome = NULL;
    partread_error ignored;

    if (target_open_last(load->db, load->home.schema, &last, &ignored) != PARTREAD_OK)
        return NULL;
    fields_set(&last->fields, "transaction", target_quote_string(&load->db->target, transaction));
    target_ask_text(last, "outcome", NULL, &outcome, &ignored);
    return outcome;
}

static partread_status resolve(const load_attempt *load, const char *transaction, partread_error *err)
{
    const gint64 until = g_get_monotonic_time() + (gint64)OUTCOME_TRIES * OUTCOME_PAUSE_MICROSECONDS;
    const placement *witness = load->changed->pdata[load->changed->len - 1];
    const partread_error lost = *err;

    g_clear_pointer(&load->set->committer, target_close);
    while (transaction != NULL && target_db_entry(load->db, "outcome", NULL) != NULL &&
           g_get_monotonic_time() < until) {
        g_autofree char *outcome = ask_outcome(load, transaction);
        if (g_strcmp0(outcome, "aborted") == 0)
            return err->status;
        if (g_strcmp0(outcome, "committed") == 0) {
            sink_say(load->owner, PARTREAD_LOG_WARNING,
                     "the commit went through, although its answer was lost: %s", lost.message);
            return PARTREAD_OK;
        }
        g_usleep(OUTCOME_PAUSE_MICROSECONDS);
    }
    load->set->is_in_doubt = true;
    error_system(
        err, lost.cause,
        "the commit was sent, but no answer came (%s); the target has all of the load or none of it, so look "
        "whether %s has this run's %" G_GUINT64_FORMAT " rows before you run it again",
        lost.message, load->parent != NULL ? load->parent->name : witness->name, witness->rows);
    return err->status = PARTREAD_ERR_IN_DOUBT;
}

/* witness is the load by whose rows the user can tell the outcome. */
static partread_status send_commit(const load_attempt *witness, const char *sql, partread_error *err)
{
    g_autofree char *transaction = NULL;

    /* It also shows that the connection is alive, so that one lost earlier leaves no doubt. */
    TRY(target_ask_text(witness->committer, "transaction", NULL, &transaction, err));
    const partread_status status = target_publish(witness->committer, sql, err);
    if (status == PARTREAD_OK || status == PARTREAD_ERR_CANCELLED)
        return status;
    if (err->status == PARTREAD_ERR_SYSTEM && witness->changed->len > 0 &&
        (err->cause == PARTREAD_CAUSE_CONNECTION_LOST || err->cause == PARTREAD_CAUSE_TIMEOUT))
        return resolve(witness, transaction, err);
    return error_prefix(err, "cannot commit the load");
}

static partread_status send_renames(const load_attempt *witness, partread_error *err)
{
    g_autofree char *sql = staging_join_renames(witness->db, witness->set->renames);

    return load_conflict_if_made(send_commit(witness, sql, err), err);
}

partread_status load_set_commit(load_set *set, json_t *outputs, partread_error *err)
{
    const load_attempt *witness = NULL;

    for (guint n = 0; n < set->loads->len; n++) {
        const load_attempt *load = set->loads->pdata[n];
        if (load_writes(load) &&
            (witness == NULL || (load->changed->len > 0 && PLACEMENT_AT(load->changed, 0)->rows > 0)))
            witness = load;
    }
    if (witness != NULL)
        TRY(set->renames->len > 0 ? send_renames(witness, err)
                                  : send_commit(witness, target_db_entry(&set->db, "commit", NULL), err));
    set->maker->is_published = true;
    for (guint n = 0; n < set->loads->len; n++)
        load_report(set->loads->pdata[n], outputs);
    return PARTREAD_OK;
}

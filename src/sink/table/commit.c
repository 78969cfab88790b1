/* commit.c - the one step that publishes a load, and how to learn its outcome if the answer is lost. */
#include "sink/table/audit.h"

enum { OUTCOME_TRIES = 40, OUTCOME_PAUSE_MICROSECONDS = 250 * 1000 };

bool commit_can_rename(const load_attempt *load, const GPtrArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        if (!PLACEMENT_AT(list, i)->is_missing)
            return false;
    }
    /* A checkpoint must be in the transaction that publishes. */
    return load->creates != CREATES_INSIDE && load->parent == NULL && !load_merges(load) &&
           (load->creates == CREATES_STAGED || !checkpoint_is_needed(load));
}

partread_status commit_check_rows(const load_attempt *load, const GPtrArray *list, partread_error *err)
{
    for (guint i = 0; i < list->len; i++) {
        if (PLACEMENT_AT(list, i)->rows > 0)
            return PARTREAD_OK;
    }
    if (load->request->mode != MODE_REPLACE || load->request->allows_empty)
        return PARTREAD_OK;
    return error_input(
        err, "the result has no rows to replace the target's with; check the query, or add --allow-empty");
}

/* "committed", "aborted", or else nothing yet. */
static char *ask_outcome(target_db *place, const char *transaction)
{
    g_autoptr(target_conn) last = NULL;
    char *outcome = NULL;
    partread_error ignored;

    if (target_open_last(place, &last, &ignored) != PARTREAD_OK)
        return NULL;
    fields_set(&last->fields, "transaction", target_quote_string(&place->target, transaction));
    target_ask_text(last, "outcome", NULL, &outcome, &ignored);
    return outcome;
}

static partread_status resolve(load_attempt *load, const char *transaction, const placement *witness,
                               partread_error *err)
{
    const gint64 until = g_get_monotonic_time() + (gint64)OUTCOME_TRIES * OUTCOME_PAUSE_MICROSECONDS;
    const partread_error lost = *err;

    g_clear_pointer(&load->committer, target_close);
    while (transaction != NULL && target_db_entry(load->place, "outcome", NULL) != NULL &&
           g_get_monotonic_time() < until) {
        g_autofree char *outcome = ask_outcome(load->place, transaction);
        if (g_strcmp0(outcome, "aborted") == 0)
            return err->status;
        if (g_strcmp0(outcome, "committed") == 0) {
            sink_say(load->owner, PARTREAD_LOG_WARNING,
                     "the commit went through, although its answer was lost: %s", lost.message);
            return PARTREAD_OK;
        }
        g_usleep(OUTCOME_PAUSE_MICROSECONDS);
    }
    load->is_in_doubt = true;
    error_system(
        err, lost.cause,
        "the commit was sent, but no answer came (%s); the target has all of the load or none of it, so look "
        "whether %s has this run's %" G_GUINT64_FORMAT " rows before you run it again",
        lost.message, load->parent != NULL ? load->parent->name : witness->name, witness->rows);
    return err->status = PARTREAD_ERR_IN_DOUBT;
}

static partread_status commit_with(load_attempt *load, const char *sql, const GPtrArray *list,
                                   partread_error *err)
{
    g_autofree char *transaction = NULL;

    /* It also shows that the connection is alive, so that one lost earlier leaves no doubt. */
    TRY(target_ask_text(load->committer, "transaction", NULL, &transaction, err));
    const partread_status status = target_publish(load->committer, sql, err);
    if (status == PARTREAD_OK || status == PARTREAD_ERR_CANCELLED)
        return status;
    if (err->status == PARTREAD_ERR_SYSTEM && list->len > 0 &&
        (err->cause == PARTREAD_CAUSE_CONNECTION_LOST || err->cause == PARTREAD_CAUSE_TIMEOUT))
        return resolve(load, transaction, list->pdata[list->len - 1], err);
    return error_prefix(err, "cannot commit the load");
}

partread_status commit_in_place(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    TRY(audit_check(load, list, false, err));
    TRY(sequences_advance(load, list, err));
    TRY(checkpoint_write(load, list, err));
    TRY(commit_with(load, target_db_entry(load->place, "commit", NULL), list, err));

    /* Only a partition that was not attached is still under its staging name. */
    load->has_staging = false;
    for (guint i = 0; i < list->len; i++)
        load->has_staging = load->has_staging ||
                            (PLACEMENT_AT(list, i)->staging != NULL && !PLACEMENT_AT(list, i)->is_missing);
    return PARTREAD_OK;
}

partread_status commit_staged(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    const char *all_at_once = target_db_entry(load->place, "rename", "all");
    g_autoptr(GString) renames = g_string_new(NULL);

    TRY(audit_check(load, list, true, err));
    for (guint i = 0; i < list->len; i++) {
        staging_set_names(list->pdata[i], load->committer);
        if (all_at_once == NULL) {
            TRY(staging_explain(target_run(load->committer, "rename", NULL, err), err));
            continue;
        }
        g_autofree char *item =
            template_expand(target_db_entry(load->place, "rename", NULL), load->committer->fields.values);
        g_string_append_printf(renames, "%s%s", i > 0 ? ", " : "", item);
    }
    if (all_at_once == NULL) {
        TRY(checkpoint_make_table(load, err));
        return commit_in_place(load, list, err);
    }
    g_autofree char *sql = template_fill(all_at_once, "renames", renames->str, NULL);
    TRY(staging_explain(commit_with(load, sql, list, err), err));
    load->has_staging = false;
    return PARTREAD_OK;
}

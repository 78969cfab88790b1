#include "sink/follow/writer.h"
#include "sink/table/attempt/survey.h"
#include "sink/table/make/make.h"
#include "sink/table/phases.h"

enum { SEQUENCE_SECONDS = 10 };

static partread_status write_part(void *context, backlog_part part, partread_error *err)
{
    applier *self = context;
    const GPtrArray *changed = reducer_run(self->reduce, part);

    for (guint n = 0; n < changed->len; n++) {
        const table_state *state = changed->pdata[n];
        change_writer *w = &self->writers[state->table];
        if (rewrite_table(w, state, err) != PARTREAD_OK)
            return w->table->gap != NULL || err->status == PARTREAD_ERR_CANCELLED
                       ? err->status
                       : error_prefix(err, "cannot apply the changes of %s", w->table->label);
        row_changes_add(&w->table->applied, state->counts);
    }
    return PARTREAD_OK;
}

static partread_status move_sequences(change_writer *w, partread_error *err)
{
    g_autoptr(GPtrArray) places = places_list(w);

    for (guint i = 0; i < places->len; i++)
        PLACEMENT_AT(places, i)->rows = MAX(PLACEMENT_AT(places, i)->rows, 1);
    w->has_new_rows = false;
    return sequences_advance(w->load, places, err);
}

/* The position comes first, so that the commit of a run that was killed is waited for, and then noticed. */
static partread_status write_changes(void *context, partread_error *err)
{
    applier *self = context;
    target_conn *committer = self->writers[0].load->committer;
    const gint64 now = g_get_monotonic_time();
    const bool moves = now - self->sequences_moved > (gint64)SEQUENCE_SECONDS * G_USEC_PER_SEC;

    TRY(progress_write(self->progress, committer, err));
    TRY(target_run(committer, "mirror", "begin", err));
    TRY(fitness_rest_links(self, err));
    for (size_t n = 0; n < self->count; n++) {
        if (!self->writers[n].table->is_copied)
            TRY(keep_expire(self->writers[n].load, err));
    }
    TRY(backlog_read(self->changes, write_part, self, err));
    for (size_t n = 0; n < self->count; n++) {
        change_writer *w = &self->writers[n];
        if (!w->table->is_copied && (self->is_last || (w->has_new_rows && (moves || self->is_spent))))
            TRY(move_sequences(w, err));
    }
    self->sequences_moved = moves ? now : self->sequences_moved;
    return PARTREAD_OK;
}

static partread_status open_writer(change_writer *w, partread_error *err)
{
    load_attempt *load = w->load;

    /* What was set before the other loads were inspected may take in their tables. */
    TRY(survey_tables(load, err));
    if (load_has_routed_tables(load))
        TRY(own_add_routes(load, err));
    g_autoptr(GPtrArray) places = places_list(w);
    const bool has_tables =
        load_has_routed_tables(load) ? g_hash_table_size(load->known) > 0 : places->len > 0;
    if (!has_tables &&
        (load->rules.column == NOT_ROUTED || (w->table->had_tables && load->spec->route.keep == 0)))
        return writer_give_up(w, g_strdup("is no longer in the target"), err);
    w->table->had_tables = has_tables;
    load->is_followed = true;
    places_list_outside(w);
    return keep_list(load, err);
}

/* Finds out whether links may rest, and ends the transaction. A slot on the same server would wait for that.
 */
static partread_status settle(const applier *self, partread_error *err)
{
    const load_attempt *load = self->writers[0].load;
    const bool rests_now = self->set->db.ignores_links;

    if (rests_now || target_db_entry(load->db, "follow", "rests_always") == NULL)
        TRY(fitness_rest_links(self, err));
    if (load->creates == CREATES_INSIDE)
        return PARTREAD_OK;
    TRY(target_run(load->committer, "commit", NULL, err));
    if (!self->has_copies)
        return PARTREAD_OK;
    TRY(staging_lock(load, err));
    return rests_now ? fitness_rest_links(self, err) : PARTREAD_OK;
}

partread_status applier_new(load_set *set, applied_table *const *tables, size_t count, applier **out,
                            partread_error *err)
{
    applier *self = *out = g_new(applier, 1);
    bool has_followers = false;

    *self = (applier){.set = set,
                      .writers = g_new(change_writer, count),
                      .outlines = g_new(row_outline, count),
                      .count = count,
                      .works = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                      .text = g_string_new(NULL),
                      .sequences_moved = g_get_monotonic_time()};
    for (size_t n = 0; n < count; n++) {
        const row_outline *outline = &tables[n]->outline;
        self->outlines[n] = *outline;
        self->writers[n] =
            (change_writer){.owner = self,
                            .table = tables[n],
                            .load = load_of(tables[n]->sink),
                            .facts = g_hash_table_new_full(NULL, NULL, NULL, fitness_free_facts),
                            .shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            .touched = g_hash_table_new(NULL, NULL),
                            .outside = g_ptr_array_new_with_free_func((GDestroyNotify)placement_free),
                            .fields = g_new(partread_field, outline->width + outline->key_count)};
        self->has_copies |= tables[n]->is_copied;
        has_followers |= !tables[n]->is_copied;
    }
    self->reduce = reducer_new(self->outlines, count);
    self->rests_links = target_db_entry(&set->db, "follow", "rests_always") != NULL;
    for (size_t n = 0; n < count; n++) {
        if (!tables[n]->is_copied)
            TRY(open_writer(&self->writers[n], err));
        TRY(fitness_check(&self->writers[n], &self->rests_links, err));
    }
    if (has_followers) {
        set->beside = write_changes;
        set->beside_context = self;
        set->db.ignores_links = self->rests_links;
    }
    return settle(self, err);
}

void applier_free(applier *self)
{
    if (self == NULL)
        return;
    for (size_t n = 0; n < self->count; n++) {
        g_hash_table_unref(self->writers[n].facts);
        g_hash_table_unref(self->writers[n].shapes);
        g_hash_table_unref(self->writers[n].touched);
        g_ptr_array_unref(self->writers[n].outside);
        g_free(self->writers[n].finder);
        g_free(self->writers[n].fields);
    }
    reducer_free(self->reduce);
    g_hash_table_unref(self->works);
    g_string_free(self->text, TRUE);
    g_free(self->outlines);
    g_free(self->writers);
    g_free(self);
}

bool applier_is_spent(const applier *self)
{
    return self->is_spent || self->is_crowded;
}

bool applier_has_chores(const applier *self)
{
    for (size_t n = 0; n < self->count; n++) {
        if (self->writers[n].load->expired_count > 0 || self->writers[n].has_new_rows)
            return true;
    }
    return false;
}

partread_status applier_prepare(applier *self, const backlog *changes, follow_progress *progress,
                                bool is_last, partread_error *err)
{
    target_conn *committer = self->writers[0].load->committer;

    self->changes = changes;
    self->progress = progress;
    self->is_last = is_last;
    self->is_spent = self->has_copies;
    for (size_t n = 0; n < self->count; n++)
        self->writers[n].table->applied = (row_changes){0};
    if (changes != NULL)
        TRY(places_survey(self, err));
    if (!self->is_spent)
        return write_changes(self, err);
    /* It shows that the staging is alive, and has ended with the last transaction. */
    if (!self->has_copies && self->writers[0].load->creates == CREATES_STAGED)
        TRY(staging_lock(self->writers[0].load, err));
    TRY(load_set_prepare(self->set, err));
    return changes == NULL && self->set->renames->len == 0 ? progress_write(progress, committer, err)
                                                           : PARTREAD_OK;
}

/* Where a rename publishes, the position follows it. A run that is killed in between has noted beforehand
 * that the tables are its own, so the next one copies them again. */
partread_status applier_commit(applier *self, json_t *outputs, partread_error *err)
{
    target_conn *committer = self->writers[0].load->committer;
    const bool renames = self->set->renames->len > 0;

    if (self->is_spent)
        TRY(load_set_commit(self->set, outputs, err));
    if (self->set->committer == NULL)
        return PARTREAD_OK;
    TRY(renames ? progress_write(self->progress, committer, err) : target_begin(committer, err));
    return target_run(committer, "commit", NULL, err);
}

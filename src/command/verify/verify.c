/* verify.c - the order of a verification's steps, and what it reports. */
#include "command/verify/verify.h"

#include "command/verify/comparison.h"

#include <inttypes.h>

static partread_status blame(side_name name, partread_error *err)
{
    return err->status == PARTREAD_ERR_CANCELLED
               ? err->status
               : error_prefix(err, "the %s", name == SIDE_SOURCE ? "source" : "target");
}

static partread_status take_step(void *context, size_t name, partread_error *err)
{
    comparison *all = context;

    return all->step(&all->sides[name], err) == PARTREAD_OK ? PARTREAD_OK : blame((side_name)name, err);
}

static void stop_sides(void *context)
{
    comparison *all = context;

    pthread_mutex_lock(&all->run->lock);
    all->is_stopping = true;
    for (size_t n = 0; n < SIDE_COUNT; n++)
        session_stop(all->sides[n].from);
    pthread_mutex_unlock(&all->run->lock);
}

static partread_status on_both(comparison *all, partread_status (*work)(side *, partread_error *),
                               partread_error *err)
{
    all->step = work;
    return try_in_parallel(take_step, stop_sides, all, SIDE_COUNT, err);
}

static partread_status side_read(side *self, partread_error *err)
{
    return session_read(self->from, err);
}

static partread_status read_both(comparison *all, partread_error *err)
{
    TRY(side_start(all, SIDE_SOURCE, err));
    TRY(side_start(all, SIDE_TARGET, err));
    if (side_open(&all->sides[SIDE_SOURCE], err) != PARTREAD_OK)
        return blame(SIDE_SOURCE, err);
    TRY(router_column(&all->request->route, &all->sides[SIDE_SOURCE].rows->now.shape, &all->routing, err));
    if (side_open(&all->sides[SIDE_TARGET], err) != PARTREAD_OK)
        return blame(SIDE_TARGET, err);
    TRY(columns_pair(all, err));
    TRY(on_both(all, side_plan, err));
    TRY(digest_choose(all, err));
    if (all->bucket_count > 0) {
        TRY(on_both(all, digest_take, err));
        digest_narrow(all);
    }
    return on_both(all, side_read, err);
}

static uint64_t rows_of(const side *self)
{
    uint64_t rows = 0;

    for (uint32_t n = 0; n < self->all->bucket_count; n++)
        rows += self->digests[n].rows;
    return self->all->bucket_count > 0 ? rows : row_store_rows(self->stored);
}

/* The usual members of the summary are the source's. */
static void sum_up(const comparison *all, const uint64_t counts[DIFFERENCE_KINDS])
{
    const side *source = &all->sides[SIDE_SOURCE], *target = &all->sides[SIDE_TARGET];
    partread_run *run = all->run;
    json_t *theirs = session_summary(target->from);

    pthread_mutex_lock(&run->lock);
    source->from->rows = rows_of(source);
    pthread_mutex_unlock(&run->lock);
    run->findings = json_object();
    for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
        json_object_set_new(run->findings, difference_names[kind], json_integer((json_int_t)counts[kind]));
    json_object_update_new(
        run->findings,
        json_pack("{sO sO sO s{sI sO sO sO} s{sI sI}}", "match_key", all->key, "source_only_columns",
                  all->alone[SIDE_SOURCE], "target_only_columns", all->alone[SIDE_TARGET], "target", "rows",
                  (json_int_t)rows_of(target), "split", json_object_get(theirs, "split"), "jobs",
                  json_object_get(theirs, "jobs"), "snapshot", json_object_get(theirs, "snapshot"), "digests",
                  "buckets", (json_int_t)all->bucket_count, "fetched", (json_int_t)all->fetched_buckets));
    json_decref(theirs);
}

static partread_status compare(comparison *all, partread_difference_fn list, void *context,
                               partread_error *err)
{
    const side *source = &all->sides[SIDE_SOURCE];
    const match_rules rules = {.items = source->form.items,
                               .count = source->form.count,
                               .key_count = all->key_count,
                               .names_table = all->tables.names != NULL,
                               .shows_values = all->request->compare.shows_values,
                               .tolerance = all->request->compare.tolerance,
                               .most_listed = list != NULL ? all->request->compare.max_differences : 0,
                               .list = list,
                               .context = context,
                               .is_stopping = &all->is_stopping};
    const size_t lacked = json_array_size(all->alone[SIDE_SOURCE]);
    uint64_t counts[DIFFERENCE_KINDS];

    TRY(pair_rows(&rules, (row_store *const[]){source->stored, all->sides[SIDE_TARGET].stored}, counts, err));
    sum_up(all, counts);
    if (counts[ROW_MISSING] + counts[ROW_EXTRA] + counts[ROW_CHANGED] + lacked == 0)
        return PARTREAD_OK;
    error_input(err,
                "the target differs: %" PRIu64 " missing, %" PRIu64 " extra and %" PRIu64 " changed rows",
                counts[ROW_MISSING], counts[ROW_EXTRA], counts[ROW_CHANGED]);
    if (lacked > 0)
        error_hint(err, "it lacks %zu of the columns", lacked);
    return err->status = PARTREAD_DIFFERENT;
}

static partread_status attempt(partread_run *run, void *context, partread_error *err)
{
    const match_rules *listing = context;
    comparison all = {
        .run = run, .request = run->request, .key = json_array(), .alone = {json_array(), json_array()}};
    partread_status status = read_both(&all, err);

    if (status == PARTREAD_OK)
        status = compare(&all, listing->list, listing->context, err);
    for (size_t n = SIDE_COUNT; n-- > 0;) {
        side_clear(&all.sides[n]);
        json_decref(all.alone[n]);
    }
    routed_clear(&all.tables);
    json_decref(all.key);
    return status;
}

partread_status command_verify(partread_run *run, partread_difference_fn list, void *context,
                               partread_error *err)
{
    TRY(sides_open(run, err));
    return run_attempts(run, attempt, &(match_rules){.list = list, .context = context}, err);
}

/* verify.c - the order of a verification's steps, and what it reports. */
#include "command/verify/verify.h"

#include "command/verify/comparison.h"
#include "rows/route/routes.h"

#include <inttypes.h>

typedef partread_status (*side_step)(side *self, partread_error *err);

/* Stands in the run as its sink, so that cancelling the run reaches both sides. */
typedef struct {
    row_sink base;
    comparison *all;
} relay;

static void interrupt(row_sink *base, G_GNUC_UNUSED bool is_final)
{
    sides_stop(((relay *)base)->all);
}

static partread_status blame(side_name name, partread_error *err)
{
    return err->status == PARTREAD_ERR_CANCELLED
               ? err->status
               : error_prefix(err, "the %s", name == SIDE_SOURCE ? "source" : "target");
}

typedef struct {
    side *on;
    side_step work;
} side_job;

static void *take_step(void *data)
{
    const side_job *call = data;
    comparison *all = call->on->all;
    partread_error err;

    if (call->work(call->on, &err) == PARTREAD_OK)
        return NULL;
    blame(call->on->name, &err);
    pthread_mutex_lock(&all->run->lock);
    if (all->failure.status == PARTREAD_OK)
        all->failure = err;
    sides_stop(all);
    pthread_mutex_unlock(&all->run->lock);
    return NULL;
}

static partread_status on_both(comparison *all, side_step work, partread_error *err)
{
    side_job calls[] = {{&all->sides[SIDE_SOURCE], work}, {&all->sides[SIDE_TARGET], work}};

    for (size_t n = run_in_parallel(take_step, calls, sizeof *calls, SIDE_COUNT); n < SIDE_COUNT; n++)
        take_step(&calls[n]);
    return all->failure.status == PARTREAD_OK ? PARTREAD_OK : (*err = all->failure).status;
}

static partread_status read_both(comparison *all, partread_error *err)
{
    for (side_name name = SIDE_SOURCE; name < SIDE_COUNT; name++) {
        if (side_start(all, name, err) != PARTREAD_OK)
            return name == SIDE_TARGET ? blame(name, err) : err->status;
    }
    if (side_open(&all->sides[SIDE_SOURCE], err) != PARTREAD_OK)
        return blame(SIDE_SOURCE, err);
    TRY(router_column(all->request, &all->sides[SIDE_SOURCE].team.shape, &all->routing, err));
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
    return self->all->bucket_count > 0 ? rows : row_store_rows(self->book);
}

/* The usual members of the summary are the source's. */
static void sum_up(const comparison *all, const uint64_t counts[DIFFERENCE_KINDS])
{
    const side *source = &all->sides[SIDE_SOURCE], *target = &all->sides[SIDE_TARGET];
    partread_run *run = all->run;
    json_t *theirs = run_summary(target->run);

    pthread_mutex_lock(&run->lock);
    run->rows = rows_of(source);
    run->retries += source->run->retries + target->run->retries;
    pthread_mutex_unlock(&run->lock);
    run->method = source->run->method;
    run->jobs = source->run->jobs;
    run->snapshot = source->run->snapshot;
    g_ptr_array_unref(run->key);
    run->key = g_ptr_array_ref(source->run->key);
    g_array_append_vals(run->slices, source->run->slices->data, source->run->slices->len);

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
    const match_rules rules = {.cells = source->form.cells,
                               .count = source->form.count,
                               .key_count = all->key_count,
                               .names_table = all->tables.names != NULL,
                               .shows_values = all->request->shows_values,
                               .tolerance = all->request->tolerance,
                               .most_listed = list != NULL ? all->request->max_differences : 0,
                               .list = list,
                               .context = context,
                               .is_stopping = &all->is_stopping};
    const size_t lacked = json_array_size(all->alone[SIDE_SOURCE]);
    uint64_t counts[DIFFERENCE_KINDS];

    TRY(pair_rows(&rules, (row_store *const[]){source->book, all->sides[SIDE_TARGET].book}, counts, err));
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

static partread_status attempt(partread_run *run, partread_difference_fn list, void *context,
                               partread_error *err)
{
    static const sink_type type = {.interrupt = interrupt};
    comparison all = {
        .run = run, .request = run->request, .key = json_array(), .alone = {json_array(), json_array()}};
    relay sink = {.base.type = &type, .all = &all};

    run_set_sink(run, &sink.base);
    partread_status status = read_both(&all, err);
    if (status == PARTREAD_OK)
        status = compare(&all, list, context, err);
    run_set_sink(run, NULL);

    for (size_t n = SIDE_COUNT; n-- > 0;) {
        run->is_source_spent |= all.sides[n].run != NULL && all.sides[n].run->is_source_spent;
        side_clear(&all.sides[n]);
        json_decref(all.alone[n]);
    }
    routed_clear(&all.tables);
    json_decref(all.key);
    return status;
}

partread_status run_verify(partread_run *run, partread_difference_fn list, void *context, partread_error *err)
{
    partread_status status = PARTREAD_OK;
    uint32_t attempts = 0;

    run->source = g_strdup(""); /* marks it as used, though only the sides' runs connect */
    TRY(request_check_routing(run->request, PURPOSE_VERIFY, err));
    do {
        status = attempt(run, list, context, err);
    } while (status != PARTREAD_OK && run_restarts(run, ++attempts, err));
    return status == PARTREAD_OK ? PARTREAD_OK : err->status;
}

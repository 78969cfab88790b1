/* trial.c - digests spare the network and cost the servers more, so only a trial shows which way is quicker.
 *
 * Every connection takes the first rows of a slice at once, as in the real thing. */
#include "command/verify/comparison.h"

/* Below so many rows in all, either way takes less time than the trial is worth. */
static const double FEWEST_ROWS = 100000;
#define SAMPLE_ROWS "15000"
enum { SAMPLE_BUCKETS = 7 };

/* The first brings the pages into the server's cache. */
typedef enum { WAY_COUNT, WAY_ROWS, WAY_DIGEST, WAY_END } way;

typedef struct {
    comparison *all;
    way now;
    size_t jobs[SIDE_COUNT];
} trial;

static bool drop_row(G_GNUC_UNUSED partread_receiver *self, G_GNUC_UNUSED const partread_field *fields,
                     G_GNUC_UNUSED size_t count)
{
    return true;
}

static partread_status take_sample(void *context, size_t n, partread_error *err)
{
    const trial *call = context;
    const bool is_source = n < call->jobs[SIDE_SOURCE];
    const side *self = &call->all->sides[is_source ? SIDE_SOURCE : SIDE_TARGET];
    const size_t job = is_source ? n : n - call->jobs[SIDE_SOURCE];
    const plan_slice *slice = self->rows->now.plan->slices->pdata[job];
    g_autofree char *all = g_strdup_printf("SELECT * FROM (%s\n) a", slice->sql);
    g_autofree char *first = template_fill(dialect_template(self->rows->now.shape.dialect, "first_rows"),
                                           "query", all, "count", SAMPLE_ROWS, NULL);
    g_autofree char *rows =
        g_strdup_printf("SELECT %s FROM (%s) s", call->now == WAY_COUNT ? "count(*)" : "*", first);
    g_autofree char *sql =
        call->now == WAY_DIGEST ? digest_over(self, rows) : g_strdup(call->now == WAY_ROWS ? first : rows);

    return self->from->driver->read(self->from->jobs->pdata[job], sql, &(partread_receiver){.row = drop_row},
                                    err);
}

/* A query may do all of its work for its first row, so only a table is tried. */
static comparison *find_largest(const verification *whole)
{
    comparison *largest = NULL;
    double rows = 0;

    for (guint n = 0; n < whole->comparisons->len; n++) {
        comparison *each = whole->comparisons->pdata[n];
        bool is_table = each->bucket_count > 0 && !each->request->compare.always_digests;
        for (size_t k = 0; is_table && k < SIDE_COUNT; k++) {
            const partread_relation *table = each->sides[k].rows->now.shape.select->table;
            is_table = table != NULL && !table->is_view;
        }
        rows += is_table ? each->expected_rows : 0;
        largest =
            is_table && (largest == NULL || each->expected_rows > largest->expected_rows) ? each : largest;
    }
    return rows >= FEWEST_ROWS ? largest : NULL;
}

static void drop_digests(verification *whole)
{
    for (guint n = 0; n < whole->comparisons->len; n++) {
        comparison *each = whole->comparisons->pdata[n];
        each->bucket_count = each->request->compare.always_digests ? each->bucket_count : 0;
    }
}

partread_status trial_run(verification *whole, partread_error *err)
{
    trial call = {.all = find_largest(whole)};
    double seconds[WAY_END];

    /* Neither a sample nor a digest can be held to a rate. */
    if (whole->run->request->connection.max_rate > 0) {
        drop_digests(whole);
        return PARTREAD_OK;
    }
    if (call.all == NULL)
        return PARTREAD_OK;
    for (size_t n = 0; n < SIDE_COUNT; n++)
        call.jobs[n] = MIN(whole->sessions[n]->jobs->len, call.all->sides[n].rows->now.plan->slices->len);
    const uint32_t buckets = call.all->bucket_count;
    call.all->bucket_count = SAMPLE_BUCKETS;
    for (; call.now < WAY_END; call.now++) {
        const double started = seconds_now();
        TRY(try_in_parallel(take_sample, NULL, &call, call.jobs[SIDE_SOURCE] + call.jobs[SIDE_TARGET], err));
        seconds[call.now] = seconds_now() - started;
    }
    call.all->bucket_count = buckets;
    run_detail(whole->run, "a sample took %.0f ms to fetch, and %.0f ms to sum up", 1000 * seconds[WAY_ROWS],
               1000 * seconds[WAY_DIGEST]);
    if (seconds[WAY_ROWS] < seconds[WAY_DIGEST])
        drop_digests(whole);
    return PARTREAD_OK;
}

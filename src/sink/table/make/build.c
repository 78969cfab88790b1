/* build.c - the indexes and constraints of a run's new tables, after their rows.
 *
 * Staging tables are built side by side, the largest first. Foreign keys are added one after another, since
 * each locks two tables, and those of large tables are then checked side by side. The committer does whatever
 * needs rows that only it can see. */
#include "base/parallel.h"
#include "sink/table/make/maker.h"

#include <stdatomic.h>

enum { LARGE_ROWS = 20000, TABLES_IN_TRANSACTION = 16 };

/* One step, or all that are left of a table. */
typedef struct {
    new_table *table;
    named_step *step;
    bool is_crowded; /* every other connection has such an index to build too */
} build_task;

typedef struct {
    load_set *set;
    GArray *tasks;
    partread_status (*work)(const build_task *, target_conn *, partread_error *);
    target_conn **connections; /* one for each thread; NULL until it is needed */
    size_t threads;
    atomic_uint next;
} build_queue;

static void announce(const new_table *table, const char *phase)
{
    table->load->owner->enter_phase(table->load->owner->context, phase);
}

static bool is_large(const new_table *table)
{
    return table->p->rows >= LARGE_ROWS;
}

static partread_status work_on_tasks(void *context, size_t thread, partread_error *err)
{
    build_queue *queue = context;
    target_conn **conn = &queue->connections[thread];
    guint held = 0;

    if (*conn == NULL && target_open(&queue->set->db, NULL, conn, err) != PARTREAD_OK)
        return thread > 0 && err->cause == PARTREAD_CAUSE_CONNECTION_LIMIT ? PARTREAD_OK : err->status;
    for (guint i; (i = atomic_fetch_add(&queue->next, 1)) < queue->tasks->len;) {
        const build_task *task = &g_array_index(queue->tasks, build_task, i);
        target_refresh(*conn, task->table->load->home.schema);
        if (held++ == 0)
            TRY(staging_begin(*conn, err));
        TRY(queue->work(task, *conn, err));
        if (held < TABLES_IN_TRANSACTION && !is_large(task->table))
            continue;
        TRY(staging_commit(*conn, err));
        held = 0;
    }
    return held > 0 ? staging_commit(*conn, err) : PARTREAD_OK;
}

static void stop_working(void *queue)
{
    target_db_interrupt(&((build_queue *)queue)->set->db, false);
}

/* Empties the tasks. */
static partread_status run_tasks(build_queue *queue,
                                 partread_status (*work)(const build_task *, target_conn *, partread_error *),
                                 size_t threads, partread_error *err)
{
    queue->work = work;
    queue->next = 0;
    const partread_status status =
        queue->tasks->len > 0
            ? try_in_parallel(work_on_tasks, stop_working, queue, MIN(threads, queue->tasks->len), err)
            : PARTREAD_OK;
    g_array_set_size(queue->tasks, 0);
    return status;
}

static void add_task(const build_queue *queue, new_table *table, named_step *step)
{
    g_array_append_vals(queue->tasks, &(build_task){.table = table, .step = step}, 1);
}

static partread_status build(const build_task *task, target_conn *conn, partread_error *err)
{
    if (task->is_crowded)
        TRY(target_run(conn, "stage", "alone", err));
    return task->step != NULL ? steps_begin(task->table, task->step, conn, err)
                              : steps_run(task->table, NULL, conn, err);
}

static bool is_link(const named_step *step)
{
    return (step->step->parent != NULL || step->step->is_shared) && step->refusal == NULL && !step->is_done;
}

/* Its parent's rows may be the committer's, which no other connection sees or can wait for. */
static bool needs_committer(const new_table *table, const named_step *step)
{
    const new_table *parent = step->step->parent != NULL ? links_parent(table, step) : table;

    return table->load->creates != CREATES_BEFORE &&
           (table->is_in_place || parent == NULL || parent->is_in_place);
}

static partread_status link_step(const build_task *task, target_conn *conn, partread_error *err)
{
    return steps_link(task->table, task->step, !is_large(task->table), conn, err);
}

static partread_status check_links(const build_task *task, target_conn *conn, partread_error *err)
{
    for (guint i = 0; i < task->table->steps->len; i++) {
        if (NAMED_AT(task->table->steps, i)->is_done)
            TRY(steps_check(task->table, NAMED_AT(task->table->steps, i), conn, err));
    }
    return PARTREAD_OK;
}

static bool has_work(const new_table *table)
{
    for (guint i = 0; i < table->steps->len; i++) {
        if (!NAMED_AT(table->steps, i)->is_done && !NAMED_AT(table->steps, i)->step->is_inline)
            return true;
    }
    return false;
}

/* Indexes of about one size keep all connections busy, and the server's own workers would only add work. */
static void note_crowds(const build_queue *queue)
{
    build_task *tasks = (build_task *)(void *)queue->tasks->data;

    for (size_t first = 0, last = queue->threads - 1; last > first && last < queue->tasks->len;
         first++, last++) {
        const bool is_even =
            tasks[last].step != NULL && 2 * tasks[last].table->p->rows >= tasks[first].table->p->rows;
        for (size_t n = first; is_even && n <= last; n++)
            tasks[n].is_crowded = tasks[n].step != NULL;
    }
}

static partread_status build_indexes(build_queue *queue, const GPtrArray *tables, partread_error *err)
{
    g_autoptr(GPtrArray) later = g_ptr_array_new();

    for (guint n = 0; n < tables->len; n++) {
        new_table *table = tables->pdata[n];
        const guint earlier = queue->tasks->len;
        for (guint i = 0; is_large(table) && i < table->steps->len; i++) {
            if (steps_can_begin(table, NAMED_AT(table->steps, i)))
                add_task(queue, table, NAMED_AT(table->steps, i));
        }
        if (queue->tasks->len > earlier)
            g_ptr_array_add(later, table);
        else if (has_work(table))
            add_task(queue, table, NULL);
    }
    note_crowds(queue);
    TRY(run_tasks(queue, build, queue->threads, err));
    for (guint n = 0; n < later->len; n++)
        add_task(queue, later->pdata[n], NULL);
    return run_tasks(queue, build, queue->threads, err);
}

static partread_status build_links(build_queue *queue, const GPtrArray *tables, partread_error *err)
{
    g_autoptr(GPtrArray) later = g_ptr_array_new();

    for (guint n = 0; n < tables->len; n++) {
        new_table *table = tables->pdata[n];
        const guint earlier = queue->tasks->len;
        for (guint i = 0; i < table->steps->len; i++) {
            if (is_link(NAMED_AT(table->steps, i)) && !needs_committer(table, NAMED_AT(table->steps, i)))
                add_task(queue, table, NAMED_AT(table->steps, i));
        }
        if (queue->tasks->len > earlier && is_large(table))
            g_ptr_array_add(later, table);
    }
    if (queue->tasks->len > 0)
        announce(tables->pdata[0], "adding foreign keys");
    TRY(run_tasks(queue, link_step, 1, err));
    for (guint n = 0; n < later->len; n++)
        add_task(queue, later->pdata[n], NULL);
    return run_tasks(queue, check_links, queue->threads, err);
}

static int compare_sizes(const void *a, const void *b)
{
    const uint64_t first = (*(new_table *const *)a)->p->rows, second = (*(new_table *const *)b)->p->rows;

    return (first < second) - (first > second);
}

partread_status build_staged(load_set *set, partread_error *err)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(build_task));
    bool has_any_work = false;

    for (guint n = 0; n < set->maker->tables->len; n++) {
        new_table *table = TABLE_AT(set->maker, n);
        if (table->is_in_place || table->is_built)
            continue;
        TRY(maker_table(table->load, table->p, set->committer, &table, err));
        TRY(links_find(table, err));
        table->is_built = true;
        has_any_work = has_any_work || has_work(table);
        g_ptr_array_add(tables, table);
    }
    if (!has_any_work)
        return PARTREAD_OK;
    g_ptr_array_sort(tables, compare_sizes);
    announce(tables->pdata[0], "building indexes");

    const size_t threads = MAX(((new_table *)tables->pdata[0])->load->spec->resources.jobs, 1);
    g_autofree target_conn **connections = g_new0(target_conn *, threads);
    build_queue queue = {.set = set, .tasks = tasks, .connections = connections, .threads = threads};
    for (size_t n = 0; n < threads && set->fillers->len > 0; n++)
        connections[n] = g_ptr_array_steal_index(set->fillers, 0);
    maker_close_connections(set);
    const partread_status status =
        build_indexes(&queue, tables, err) == PARTREAD_OK ? build_links(&queue, tables, err) : err->status;
    for (size_t n = 0; n < threads; n++)
        target_close(connections[n]);
    return status;
}

partread_status build_in_place(load_set *set, partread_error *err)
{
    const table_maker *maker = set->maker;

    for (guint n = 0; n < maker->tables->len; n++) {
        new_table *table = TABLE_AT(maker, n);
        if (!table->is_in_place || table->is_built || !has_work(table))
            continue;
        announce(table, "building indexes");
        TRY(steps_run(table, NULL, table->load->committer, err));
    }
    for (guint n = 0; n < maker->tables->len; n++) {
        new_table *table = TABLE_AT(maker, n);
        TRY(links_find(table, err));
        for (guint i = 0; i < table->steps->len; i++) {
            if (is_link(NAMED_AT(table->steps, i)))
                TRY(steps_link(table, NAMED_AT(table->steps, i), true, table->load->committer, err));
        }
    }
    return PARTREAD_OK;
}

/* cycle.c - the connections, tables and loads of one cycle. */
#include "command/follow/follower.h"

static void *keep(const cycle *c, void *memory)
{
    g_ptr_array_add(c->memory, memory);
    return memory;
}

static void interrupt_loads(void *loads)
{
    target_db_interrupt(load_set_target(loads), true);
}

static void free_loads(cycle *c)
{
    g_clear_pointer(&c->applier, applier_free);
    run_watch_cancel(c->self->run, NULL, NULL);
    for (guint n = 0; c->tables != NULL && n < c->tables->len; n++)
        transfer_set_sink(FOLLOWED_AT(c, n)->transfer, NULL);
    g_clear_pointer(&c->loads, load_set_free);
}

void cycle_reset_loads(cycle *c)
{
    free_loads(c);
    c->loads = load_set_new(c->target.driver, &c->target.settings);
    run_watch_cancel(c->self->run, interrupt_loads, c->loads);
}

/* The loads use them long after the leader has gone, which must not keep the source's tables locked. */
static column_list keep_columns(const cycle *c, column_list described)
{
    const column_list kept = columns_copy(described, NULL, c->memory);

    for (size_t n = 0; n < kept.count; n++) {
        partread_column *column = (partread_column *)&kept.at[n];
        column->origin_table = keep(c, g_strdup(described.at[n].origin_table));
        column->origin_column = keep(c, g_strdup(described.at[n].origin_column));
    }
    return kept;
}

static partread_status describe(const cycle *c, const followed_table *table, result_shape *shape,
                                partread_error *err)
{
    const transfer *t = table->transfer;

    c->source->settings.is_planning = true;
    TRY(session_lead(c->source, err));
    return transfer_blame(
        t, result_describe(&t->spec.query, session_leader(c->source), &c->source->server, shape, err), err);
}

static partread_status describe_tables(cycle *c, partread_error *err)
{
    partread_feed_table *feed = keep(c, g_new0(partread_feed_table, c->tables->len));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint n = 0; n < c->tables->len; n++) {
        followed_table *table = FOLLOWED_AT(c, n);
        g_auto(result_shape) shape = {0};
        TRY(describe(c, table, &shape, err));
        table->sql_name = keep(c, g_strdup(shape.select->table->sql_name));
        if (!g_hash_table_add(seen, (void *)table->sql_name))
            return error_input(err, "%s is named twice; name it once", table->applied.label);
        table->applied.columns = keep_columns(c, shape.columns);
        feed[n] = (partread_feed_table){table->sql_name, table->applied.columns.at, shape.columns.count, {0}};
    }
    c->feed.tables = feed;
    c->feed.table_count = c->tables->len;
    return PARTREAD_OK;
}

/* The session keeps only the transfers that it is to read. */
static partread_status take_tables(cycle *c, partread_error *err)
{
    GPtrArray *transfers = c->source->transfers;
    gsize count = 0;

    pthread_mutex_lock(&c->self->run->lock);
    g_autofree transfer **all = (transfer **)g_ptr_array_steal(transfers, &count);
    pthread_mutex_unlock(&c->self->run->lock);
    for (gsize n = 0; n < count; n++) {
        const followed_table table = {
            .applied = {.label = all[n]->label != NULL ? all[n]->label : all[n]->spec.query.table,
                        .partitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)},
            .transfer = all[n]};
        g_array_append_val(c->tables, table);
    }
    return describe_tables(c, err);
}

partread_status cycle_attach(cycle *c, partread_conn **conn, partread_error *err)
{
    TRY(session_connect_lasting(c->source, conn, err));
    return c->log->attach(*conn, &c->feed, err);
}

static partread_status open_source(cycle *c, bool has_tables, partread_error *err)
{
    partread_run *run = c->self->run;

    TRY(session_new(run, &run->request->connection.source, NULL, &c->source, err));
    if (!PARTREAD_DRIVER_HAS(c->source->driver, follower))
        return error_input(err,
                           "only the logs of PostgreSQL, MariaDB and MySQL can be followed, by their URLs; "
                           "use partread copy --mode mirror for this source");
    c->log = c->source->driver->follower;
    if (!has_tables)
        return PARTREAD_OK;
    TRY(session_add_tables(c->source, COMMAND_FOLLOW, false, err));
    return take_tables(c, err);
}

static partread_status find_home(const cycle *c, followed_table *table, partread_error *err)
{
    const transfer *t = table->transfer;
    const target_spec spec = request_target_spec(t->request, &t->spec.query);
    g_auto(result_shape) shape = {0};

    TRY(describe(c, table, &shape, err));
    TRY(home_read(&spec, &shape, &load_set_target(c->loads)->target, &table->home, err));
    if (table->home.schema == NULL)
        table->home.schema = g_strdup(c->self->progress.schema);
    return PARTREAD_OK;
}

partread_status cycle_open(cycle *c, bool has_tables, bool claims, partread_error *err)
{
    partread_run *run = c->self->run;
    follow_progress *progress = &c->self->progress;

    c->memory = g_ptr_array_new_with_free_func(g_free);
    c->tables = g_array_new(FALSE, FALSE, sizeof(followed_table));
    c->feed =
        (partread_feed){.name = run->request->follow.name, .temp_dir = run->request->resources.temp_dir};
    run_enter_phase(run, "connecting");
    TRY(target_address_find(run, has_tables, &c->target, err));
    TRY(open_source(c, has_tables, err));
    TRY(cycle_attach(c, &c->control, err));
    if (claims)
        TRY(c->log->claim(c->control, err));
    c->self->has_claimed = true;
    cycle_reset_loads(c);
    g_autoptr(target_conn) conn = NULL;
    TRY(progress_open(progress, load_set_target(c->loads), false, &conn, err));
    if (progress->owner != NULL) {
        g_free(c->self->owner);
        c->self->owner = g_strdup(progress->owner);
    } else if (has_tables) {
        progress->owner = g_strdup(c->self->owner);
    }
    c->feed.owner = keep(c, g_strdup(progress->owner));
    for (guint n = 0; n < c->tables->len; n++)
        TRY(find_home(c, FOLLOWED_AT(c, n), err));
    return PARTREAD_OK;
}

void cycle_close(cycle *c)
{
    partread_run *run = c->self->run;

    free_loads(c);
    if (c->source != NULL) {
        session_end(c->source);
        session_disconnect(c->source, c->control);
    }
    for (guint n = 0; c->source != NULL && n < c->tables->len; n++) {
        followed_table *table = FOLLOWED_AT(c, n);
        pthread_mutex_lock(&run->lock);
        if (!g_ptr_array_find(c->source->transfers, table->transfer, NULL))
            transfer_free(table->transfer);
        pthread_mutex_unlock(&run->lock);
        g_hash_table_unref(table->applied.partitions);
        g_free(table->applied.gap);
        home_clear(&table->home);
    }
    g_array_unref(c->tables);
    g_ptr_array_unref(c->memory);
    target_address_clear(&c->target);
    g_free(c->anchor);
}

static partread_status add_load(const cycle *c, followed_table *table, partread_error *err)
{
    transfer *t = table->transfer;
    target_spec spec = request_target_spec(t->request, &t->spec.query);
    const bool replaces = table->is_own || spec.load.mode == MODE_MIRROR || spec.load.mode == MODE_REPLACE;

    spec.load.mode = table->applied.is_copied && replaces ? MODE_MIRROR : MODE_DEFAULT;
    spec.load.evolves &= table->applied.is_copied;
    spec.load.allows_empty = spec.is_one_of_several = spec.is_followed = true;
    TRY(load_set_add(c->loads, &spec, &table->applied.sink, err));
    transfer_set_sink(t, table->applied.sink);
    return PARTREAD_OK;
}

static partread_status inspect(const cycle *c, const followed_table *table, partread_error *err)
{
    row_sink *sink = table->applied.sink;
    g_auto(result_shape) shape = {0};
    g_autofree char *filter = NULL;

    TRY(describe(c, table, &shape, err));
    TRY(result_check_columns(&shape, table->applied.columns, err));
    shape.columns = table->applied.columns;
    return transfer_blame(table->transfer, sink->type->inspect(sink, &shape, &filter, err), err);
}

/* The loads are inspected in their order, so those that are copied come last. */
partread_status cycle_add_loads(cycle *c, partread_error *err)
{
    for (int pass = 0; pass < 2; pass++) {
        for (guint n = 0; n < c->tables->len; n++) {
            if (FOLLOWED_AT(c, n)->applied.is_copied == (pass == 1))
                TRY(add_load(c, FOLLOWED_AT(c, n), err));
        }
    }
    for (guint n = 0; n < c->tables->len; n++) {
        if (!FOLLOWED_AT(c, n)->applied.is_copied)
            TRY(inspect(c, FOLLOWED_AT(c, n), err));
    }
    return PARTREAD_OK;
}

partread_status cycle_make_applier(cycle *c, partread_error *err)
{
    g_autofree applied_table **tables = g_new(applied_table *, c->tables->len);

    for (guint n = 0; n < c->tables->len; n++)
        tables[n] = &FOLLOWED_AT(c, n)->applied;
    return applier_new(c->loads, tables, c->tables->len, &c->applier, err) == PARTREAD_OK
               ? PARTREAD_OK
               : stale_explain(c, err);
}

#include "rows/steps/plan/step_plan.h"

#include "plan/catalog/narrow.h"
#include "rows/steps/plan/pushdown.h"

static partread_status take_hints(step_plan *steps, const server_info *server, partread_error *err)
{
    g_autoptr(sql_dialect) dialect = NULL;

    TRY(dialect_of_server(server, &dialect, err));
    TRY(hints_take(dialect, steps->spec.query.sql, &steps->hints, err));
    if (steps->hints.steps->len > 0 || steps->hints.drops_hints)
        steps->spec.query.sql = steps->hints.query;
    return PARTREAD_OK;
}

/* *count is that of the query's own columns, which the ones that only hints name follow. */
static partread_status describe_source(step_plan *steps, database db, const server_info *server,
                                       size_t *count, partread_error *err)
{
    bool is_changed = false;

    TRY(result_describe(&steps->spec.query, db, server, &steps->source, err));
    *count = steps->source.columns.count;
    if (steps->hints.steps != NULL && steps->hints.steps->len > 0)
        TRY(hints_add_columns(steps->source.dialect, &steps->hints, steps->source.columns, &is_changed, err));
    if (!is_changed)
        return PARTREAD_OK;
    steps->spec.query.sql = steps->hints.query;
    result_clear(&steps->source);
    if (result_describe(&steps->spec.query, db, server, &steps->source, err) != PARTREAD_OK)
        return error_prefix(err, "a hint or a closing clause names a column that the query does not select");
    return PARTREAD_OK;
}

static void describe_outputs(step_plan *steps)
{
    step_chain *chain = steps->chain;
    const size_t count = chain->outputs->len;
    partread_column *columns = arena_alloc(&chain->memory, count * sizeof *columns);
    size_t *places = arena_alloc(&chain->memory, count * sizeof *places);

    for (guint n = 0; n < count; n++) {
        const uint32_t id = OUTPUT_AT(chain, n)->id;
        columns[n] = g_array_index(chain->columns, partread_column, id);
        columns[n].name = OUTPUT_AT(chain, n)->name;
        places[n] = id < chain->source_count ? id : SIZE_MAX;
    }
    steps->shape = steps->source;
    steps->shape.columns = (column_list){columns, count};
    steps->shape.before_steps = &steps->source;
    steps->shape.places_before = places;
}

static partread_status bind_steps(step_plan *steps, size_t own_count, partread_error *err)
{
    const GPtrArray *texts = steps->spec.steps.texts;
    step_chain *chain = steps->chain =
        chain_new(&steps->spec.types, steps->source.columns, steps->source.has_written_values);

    while (steps->hints.steps != NULL && steps->hints.steps->len > 0)
        TRY(chain_add(chain, g_ptr_array_steal_index(steps->hints.steps, 0), err));
    if (own_count < chain->source_count)
        chain_keep_outputs(chain, own_count);
    for (guint n = 0; n < texts->len; n++) {
        word_reader reader = reader_start((quoted_text){"--then", texts->pdata[n]}, &chain->memory);
        g_autoptr(step) s = step_read(&reader);
        TRY(reader_finish(&reader, err));
        TRY(chain_add(chain, g_steal_pointer(&s), err));
    }
    steps->parsed = chain_describe(chain);
    describe_outputs(steps);
    steps->read = chain_needs(chain, false);
    return PARTREAD_OK;
}

/* NULL if a name would not tell one column from another. */
static char *list_columns(const result_shape *source, const GArray *ids)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(name_index) names = columns_index(source->columns);
    size_t ignored = 0;

    for (guint n = 0; n < ids->len; n++) {
        g_autofree char *name = narrow_column(source, ID_AT(ids, n));
        if (name_index_match(names, source->columns.at[ID_AT(ids, n)].name, &ignored) != 1 ||
            !g_utf8_validate(name, -1, NULL))
            return NULL;
        g_string_append_printf(list, "%s%s", n > 0 ? ", " : "", name);
    }
    return g_strdup(list->str);
}

static partread_status narrow_table(step_plan *steps, partread_error *err)
{
    g_auto(pushed_filter) pushed = {0};

    TRY(pushdown_find(steps->chain, &steps->source, false, &pushed, err));
    pushdown_apply(steps->chain, &pushed);
    steps->where = narrow_query(&steps->spec.query, &steps->source, pushed.sql);

    g_autoptr(GArray) needed = chain_needs(steps->chain, true);
    steps->columns = needed->len < steps->read->len ? list_columns(&steps->source, needed) : NULL;
    if (steps->columns != NULL) {
        steps->spec.query.columns = steps->columns;
        g_array_append_vals(g_array_set_size(steps->read, 0), needed->data, needed->len);
    }
    steps->is_narrowed = true;
    return PARTREAD_OK;
}

partread_status step_plan_open_slice(const read_spec *spec, database db, const server_info *server,
                                     column_list planned, step_plan **out, partread_error *err)
{
    step_plan *steps = *out = g_new0(step_plan, 1);

    steps->spec = *spec;
    /* Narrowing the slice would take a look at the catalog. */
    steps->spec.steps.never_optimizes = true;
    TRY(result_describe(&spec->query, db, server, &steps->source, err));
    TRY(result_take_names(&steps->source, planned, err));
    return bind_steps(steps, planned.count, err);
}

partread_status step_plan_open(const read_spec *spec, database db, const server_info *server, step_plan **out,
                               partread_error *err)
{
    size_t own_count = 0;

    *out = NULL;
    if (spec->steps.texts->len == 0 && !hints_may_be_in(spec->query.sql))
        return PARTREAD_OK;
    step_plan *steps = *out = g_new0(step_plan, 1);
    steps->spec = *spec;
    if (hints_may_be_in(spec->query.sql))
        TRY(take_hints(steps, server, err));
    if (spec->steps.texts->len == 0 && steps->spec.query.sql == spec->query.sql) {
        g_clear_pointer(out, step_plan_free);
        return PARTREAD_OK;
    }
    TRY(describe_source(steps, db, server, &own_count, err));
    TRY(bind_steps(steps, own_count, err));
    if (steps->spec.steps.never_optimizes)
        return PARTREAD_OK;

    chain_optimize(steps->chain);
    const statement *select = steps->source.select;
    /* This spares the planner its look at the rows. */
    if (steps->chain->is_empty && !select->has_bare_value)
        steps->spec.split.method = METHOD_NONE;
    return select->table != NULL && !select->table->is_view ? narrow_table(steps, err) : PARTREAD_OK;
}

void step_plan_free(step_plan *steps)
{
    if (steps == NULL)
        return;
    physical_clear(&steps->physical);
    g_clear_pointer(&steps->read, g_array_unref);
    g_clear_pointer(&steps->parsed, g_ptr_array_unref);
    chain_free(steps->chain);
    hints_clear(&steps->hints);
    result_clear(&steps->source);
    g_free(steps->columns);
    g_free(steps->where);
    g_free(steps);
}

/* fit.c - fit a step plan to the slices that were planned, and show the result. */
#include "base/json_text.h"
#include "base/whole_number.h"
#include "plan/catalog/catalog.h"
#include "rows/steps/plan/pushdown.h"
#include "rows/steps/plan/step_plan.h"

#include <string.h>

static partread_status check_columns(const step_plan *steps, column_list planned, partread_error *err)
{
    g_autofree partread_column *expected = g_new(partread_column, steps->read->len + 1);

    for (guint n = 0; n < steps->read->len; n++)
        expected[n] = steps->source.columns.at[ID_AT(steps->read, n)];
    return result_check_columns(&(result_shape){.columns = {expected, steps->read->len}}, planned, err);
}

/* Equal values must be equal to the server too, or it could have put them into different slices. */
static bool is_cut_by_value(const step_plan *steps, uint32_t id, split_method method)
{
    const partread_column *column = &steps->source.columns.at[id];
    const value_type type = type_of_column(column, steps->source.has_written_values);

    if (type_is_plain(&type))
        return true;
    return column->kind == type_kind(&type) && type.class != CLASS_ANY &&
           !steps->spec.types.zero_dates_are_null && (type.class == CLASS_DATE || method == METHOD_RANGE);
}

static GArray *find_key_ids(const step_plan *steps, const planned_slices *slices)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (guint n = 0; slices->key_places != NULL && n < slices->key_places->len; n++) {
        const uint32_t id = ID_AT(steps->read, g_array_index(slices->key_places, size_t, n));
        if (!is_cut_by_value(steps, id, slices->plan->method))
            return NULL;
        g_array_append_val(ids, id);
    }
    return ids->len > 0 ? g_steal_pointer(&ids) : NULL;
}

/* Around a query that sorts or combines sets, a server may change the order or the types. */
static partread_status can_wrap(const step_plan *steps, const read_plan *plan, bool *out, partread_error *err)
{
    const result_shape *source = &steps->source;
    g_autoptr(catalog) found = NULL;

    *out = !plan->is_ordered && plan->slices->len > 0 &&
           !((const plan_slice *)plan->slices->pdata[0])->is_counted;
    if (!*out || source->has_written_values)
        return PARTREAD_OK;
    TRY(catalog_load(source->db, source->select->text, source->select->span, &found, err));
    *out = !catalog_has_words(found, "order group union except intersect minus", NULL) &&
           dialect_can_wrap(source->dialect, source->columns.at, source->columns.count);
    return PARTREAD_OK;
}

static bool has_types(column_list columns, const step_plan *steps, const GArray *ids)
{
    bool is_so = columns.at != NULL && columns.count == ids->len;

    for (guint n = 0; is_so && n < ids->len; n++)
        is_so = strcmp(columns.at[n].type, steps->source.columns.at[ID_AT(ids, n)].type) == 0;
    return is_so;
}

static void wrap_slices(const step_plan *steps, read_plan *plan, const GArray *ids, const char *condition)
{
    g_autoptr(GString) outputs = g_string_new(NULL);

    for (guint n = 0; n < ids->len; n++)
        g_string_append_printf(outputs, "%sq.c%u", n > 0 ? ", " : "", ID_AT(ids, n) + 1);
    g_autofree char *wrapped = dialect_wrap(steps->source.dialect, "\1", steps->source.columns.at,
                                            steps->source.columns.count, outputs->str);
    const char *hole = strchr(wrapped, '\1');
    plan_set_wrapper(plan, g_strndup(wrapped, (gsize)(hole - wrapped)),
                     g_strconcat(hole + 1, condition != NULL ? " WHERE " : NULL, condition, NULL));
}

/* The server is asked about the widest form, so that a refusal leaves the chain as it was. */
static partread_status narrow_slices(step_plan *steps, read_plan *plan, database db, partread_error *err)
{
    g_auto(pushed_filter) pushed = {0};
    g_autoptr(GArray) widest = chain_needs(steps->chain, true);
    column_list columns;
    bool is_possible = false;

    TRY(pushdown_find(steps->chain, &steps->source, true, &pushed, err));
    if (pushed.sql != NULL || widest->len < steps->read->len)
        TRY(can_wrap(steps, plan, &is_possible, err));
    if (!is_possible)
        return PARTREAD_OK;
    wrap_slices(steps, plan, widest, pushed.sql);
    g_autofree char *sql = plan_slice_statement(plan, plan->slices->pdata[0], 0);
    TRY(database_try_describe(db, sql, &columns, err));
    if (!has_types(columns, steps, widest)) {
        plan_set_wrapper(plan, NULL, NULL);
        return PARTREAD_OK;
    }
    pushdown_apply(steps->chain, &pushed);
    g_array_unref(steps->read);
    steps->read = chain_needs(steps->chain, true);
    wrap_slices(steps, plan, steps->read, pushed.sql);
    return PARTREAD_OK;
}

static partread_status check_node(const step_plan *steps, partread_error *err)
{
    for (guint n = 0; n < steps->physical.work->len; n++) {
        const work_item *work = WORK_AT(&steps->physical, n);
        if (work_ends_stage(work) || (work->kind == WORK_JOIN_LANES && work->to < work->from))
            return expression_error(
                work->step->source, 0, err,
                "this needs rows from the other slices, which --slice leaves to other nodes; read all slices "
                "in one run, or group by the key that they are split on");
    }
    return PARTREAD_OK;
}

partread_status step_plan_fit(step_plan *steps, const planned_slices *slices, database db,
                              partread_error *err)
{
    const read_spec *spec = &steps->spec;
    read_plan *plan = slices->plan;

    TRY(check_columns(steps, slices->columns, err));
    g_autoptr(GArray) key_ids = find_key_ids(steps, slices);
    if (steps->chain->is_empty) {
        plan_use_one_slice(plan, "a filter is never true, so nothing is read");
        g_ptr_array_set_size(plan->slices, 0);
    } else if (!steps->is_narrowed && !spec->steps.never_optimizes) {
        TRY(narrow_slices(steps, plan, db, err));
    }
    for (guint n = 0; n < steps->chain->warnings->len; n++)
        plan_warn(plan, "%s", (const char *)steps->chain->warnings->pdata[n]);
    if (steps->hints.drops_hints)
        plan_warn(plan, "a hint to repartition has no effect under ORDER BY; use SORT BY, or --then");

    steps->slice_count = steps->chain->is_empty ? 0 : slices->slice_count;
    chain_lay_out(steps->chain, steps->read, !spec->steps.never_optimizes);
    steps->physical = physical_make(steps->chain, &(lane_facts){steps->slice_count, spec->split.slices > 0,
                                                                key_ids, plan->method == METHOD_MODULUS,
                                                                spec->resources.jobs, slices->writes_files});
    return slices->is_for_nodes ? check_node(steps, err) : PARTREAD_OK;
}

static json_t *most_rows(const step_plan *steps)
{
    const statement *select = steps->source.select;
    const sql_token *last = token_at(select->text, select->span.end - 1);
    g_autofree char *digits = g_strndup(select->text->source + last->start, last->end - last->start);
    uint32_t limit = 0;
    json_int_t most = token_is(select->text, select->span.end - 2, "limit") && !select->has_node_number &&
                              !select->has_bare_value && whole_number(digits, 0, UINT32_MAX, &limit)
                          ? (json_int_t)limit
                          : -1;

    for (guint i = 0; i < steps->chain->steps->len; i++) {
        const step *s = STEP_AT(steps->chain, i);
        if (s->kind == STEP_AGGREGATE && s->keys->len == 0)
            most = 1;
        else if (s->kind == STEP_FILTER && steps->chain->is_empty)
            most = expression_is_never_true(s->condition) ? 0 : most;
    }
    return most >= 0 ? json_integer(most) : json_null();
}

json_t *step_plan_to_json(const step_plan *steps)
{
    g_autoptr(GPtrArray) optimized = chain_describe(steps->chain);
    json_t *physical = json_array(), *exchanges = json_array();

    for (guint n = 0; n < steps->physical.work->len; n++) {
        const work_item *work = WORK_AT(&steps->physical, n);
        g_autoptr(GString) line = g_string_new(NULL);
        if (!work_describe(line, work))
            continue;
        if (work_ends_stage(work))
            json_array_append_new(exchanges,
                                  json_pack("{sI sI sI sI}", "line", (json_int_t)json_array_size(physical),
                                            "from", (json_int_t)work->from, "to", (json_int_t)work->to,
                                            "buffers", (json_int_t)work->from * work->to));
        json_array_append_new(physical, text_to_json(line->str));
    }
    return json_pack("{so so so so so}", "parsed", strings_to_json(steps->parsed), "optimized",
                     strings_to_json(optimized), "physical", physical, "exchanges", exchanges, "max_rows",
                     most_rows(steps));
}

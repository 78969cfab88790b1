/* chain.c - make a chain, and bind each step to the columns that reach it. */
#include "base/limits.h"
#include "rows/steps/plan/step.h"

const char *const total_names[TOTAL_KINDS] = {"", "count", "sum", "avg", "min", "max"};

step *step_new(step_kind kind, quoted_text source)
{
    step *s = g_new(step, 1);

    *s = (step){.kind = kind,
                .source = source,
                .keys = g_array_new(FALSE, FALSE, sizeof(step_item)),
                .items = g_array_new(FALSE, FALSE, sizeof(step_item)),
                .count = DEFAULT_PARTITIONS,
                .names = g_ptr_array_new(),
                .kept = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return s;
}

void step_free(step *s)
{
    if (s == NULL)
        return;
    g_array_unref(s->keys);
    g_array_unref(s->items);
    g_ptr_array_unref(s->names);
    g_array_unref(s->kept);
    g_free(s);
}

void step_expressions(step *s, void (*visit)(expression **tree, void *context), void *context)
{
    if (s->condition != NULL)
        visit(&s->condition, context);
    for (guint n = 0; n < s->keys->len; n++)
        visit(&STEP_ITEM(s->keys, n)->value, context);
    for (guint n = 0; n < s->items->len; n++) {
        if (STEP_ITEM(s->items, n)->value != NULL)
            visit(&STEP_ITEM(s->items, n)->value, context);
    }
}

step_chain *chain_new(const type_spec *spec, column_list source, bool is_written)
{
    step_chain *chain = g_new(step_chain, 1);

    *chain = (step_chain){.steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free),
                          .columns = g_array_new(FALSE, FALSE, sizeof(partread_column)),
                          .source_count = source.count,
                          .outputs = g_array_new(FALSE, FALSE, sizeof(bound_column)),
                          .warnings = g_ptr_array_new_with_free_func(g_free),
                          .rules = {spec->style, spec->zero_dates_are_null}};
    g_array_append_vals(chain->columns, source.at, (guint)source.count);
    for (uint32_t n = 0; n < source.count; n++) {
        const bound_column column = {source.at[n].name, n, type_of_column(&source.at[n], is_written)};
        g_array_append_val(chain->outputs, column);
    }
    return chain;
}

void chain_free(step_chain *chain)
{
    if (chain == NULL)
        return;
    g_ptr_array_unref(chain->steps);
    g_array_unref(chain->columns);
    g_array_unref(chain->outputs);
    g_ptr_array_unref(chain->warnings);
    arena_clear(&chain->memory);
    g_free(chain);
}

/* A file's driver gives the kind ANY to text that starts out as numbers. */
static void note_text_order(void *context, const expression *text)
{
    const step_chain *chain = context;

    if (text->kind == NODE_COLUMN &&
        g_array_index(chain->columns, partread_column, text->id).kind == PARTREAD_KIND_ANY)
        g_ptr_array_add(chain->warnings,
                        g_strdup_printf("%s is ordered as text, so 9 comes after 10; to order numbers, use "
                                        "CAST(... AS numeric) or --in-types",
                                        text->name));
}

static step_item item_of_output(step_chain *chain, const bound_column *output)
{
    expression *column = expression_new(&chain->memory, NODE_COLUMN, 0, NULL, 0);

    column->name = output->name;
    column->id = output->id;
    column->type = output->type;
    return (step_item){.value = column, .name = output->name, .id = output->id, .type = output->type};
}

static partread_status bind_total(const binder *scope, step_item *item, partread_error *err)
{
    if (item->total == TOTAL_MIN || item->total == TOTAL_MAX) {
        item->type.exact.is_not_null = false;
        return bind_as_ordered(scope, item->value, err);
    }
    if (item->total == TOTAL_COUNT) {
        item->type = type_of_id(PARTREAD_TYPE_INT64);
        return PARTREAD_OK;
    }
    TRY(bind_as_number(scope, &item->value, total_names[item->total], err));
    const value_type *added = &item->value->type;
    if (item->total == TOTAL_AVG || added->class == CLASS_FLOAT)
        item->type = type_of_id(PARTREAD_TYPE_FLOAT64);
    else if (added->exact.id == PARTREAD_TYPE_DECIMAL || added->exact.id == PARTREAD_TYPE_UINT64)
        item->type = type_of_exact((partread_type){.id = PARTREAD_TYPE_DECIMAL,
                                                   .precision = EXACT_DIGITS,
                                                   .scale = MIN(added->exact.scale, EXACT_DIGITS)});
    else
        item->type = type_of_id(added->class == CLASS_INTEGER ? PARTREAD_TYPE_INT64 : PARTREAD_TYPE_NUMERIC);
    return PARTREAD_OK;
}

static partread_status bind_output(step_chain *chain, const binder *scope, step_item *item, GArray *outputs,
                                   partread_error *err)
{
    if (item->value != NULL) {
        TRY(bind_expression(scope, &item->value, err));
        item->type = item->value->type;
    }
    if (item->total != TOTAL_NONE)
        TRY(bind_total(scope, item, err));
    const bool is_column = item->value != NULL && item->value->kind == NODE_COLUMN;
    if (is_column && item->total == TOTAL_NONE) {
        item->id = item->value->id;
        item->name = item->has_alias ? item->name : item->value->name;
    } else {
        partread_column made = {.name = item->name,
                                .type = type_words(&item->type),
                                .kind = type_kind(&item->type),
                                .value_type = item->type.exact};
        if (is_column && item->total >= TOTAL_MIN)
            made.type = g_array_index(chain->columns, partread_column, item->value->id).type;
        else if (item->type.class == CLASS_ANY)
            made.type = "";
        item->id = chain->columns->len;
        g_array_append_val(chain->columns, made);
    }
    g_array_append_vals(outputs, &(bound_column){item->name, item->id, item->type}, 1);
    return PARTREAD_OK;
}

static partread_status bind_outputs(step_chain *chain, const binder *scope, step *s, partread_error *err)
{
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(bound_column));
    g_autoptr(GArray) written = s->items;

    s->items = g_array_new(FALSE, FALSE, sizeof(step_item));
    for (guint n = 0; n < s->keys->len; n++)
        TRY(bind_output(chain, scope, STEP_ITEM(s->keys, n), outputs, err));
    for (guint n = 0; n < written->len && outputs->len <= LIMIT_COLUMNS; n++) {
        step_item item = *STEP_ITEM(written, n);
        if (item.value != NULL || item.total != TOTAL_NONE) {
            TRY(bind_output(chain, scope, &item, outputs, err));
            g_array_append_val(s->items, item);
            continue;
        }
        for (guint k = 0; k < chain->outputs->len; k++)
            g_array_append_vals(s->items, (step_item[]){item_of_output(chain, OUTPUT_AT(chain, k))}, 1);
        g_array_append_vals(outputs, chain->outputs->data, chain->outputs->len);
    }
    if (outputs->len > LIMIT_COLUMNS)
        return expression_error(s->source, 0, err, "it makes more columns than the limit of %d",
                                LIMIT_COLUMNS);
    g_array_unref(chain->outputs);
    chain->outputs = g_steal_pointer(&outputs);
    return PARTREAD_OK;
}

static bool is_ordered(const step *s)
{
    return s->kind == STEP_SORT || (s->kind == STEP_REPARTITION && s->how == DISTRIBUTE_RANGE);
}

/* Of a key that is not bound yet, so that nothing is folded. */
static bool is_position(const expression *key)
{
    return key->kind == NODE_CONSTANT && key->type.class == CLASS_INTEGER;
}

partread_status step_check_positions(const step *s, size_t count, partread_error *err)
{
    for (guint n = 0; is_ordered(s) && n < s->keys->len; n++) {
        const expression *key = STEP_ITEM(s->keys, n)->value;
        if (is_position(key) && (key->constant.digits < 1 || key->constant.digits > (wide)count))
            return expression_error(s->source, key->at, err,
                                    "a number here is a column's position, from 1 to %zu", count);
    }
    return PARTREAD_OK;
}

/* As in Spark, a number is a position in an order, and a constant to a hash. */
static partread_status bind_key(step_chain *chain, const binder *scope, const step *s, expression **key,
                                partread_error *err)
{
    const uint32_t at = (*key)->at;

    if (!is_position(*key))
        return bind_expression(scope, key, err);
    if (is_ordered(s)) {
        *key = item_of_output(chain, OUTPUT_AT(chain, (guint)(*key)->constant.digits - 1)).value;
        (*key)->at = at;
    } else {
        g_ptr_array_add(chain->warnings,
                        g_strdup("a number among the keys of a repartition is a constant, not a column's "
                                 "position; name the column"));
    }
    return PARTREAD_OK;
}

partread_status chain_add(step_chain *chain, step *s, partread_error *err)
{
    g_autoptr(name_index) names = name_index_new();
    const binder scope = {s->source, &chain->memory, chain->outputs, names, note_text_order, chain};

    for (guint n = 0; n < chain->outputs->len; n++)
        name_index_add(names, OUTPUT_AT(chain, n)->name, n);
    g_ptr_array_add(chain->steps, s);
    for (guint n = 0; s->kind == STEP_AGGREGATE && n < s->keys->len; n++) {
        const step_item *key = STEP_ITEM(s->keys, n);
        if (is_position(key->value) && !key->has_alias)
            return expression_error(s->source, key->value->at, err,
                                    "an aggregate does not group by position; name the column");
    }
    if (s->kind == STEP_SELECT || s->kind == STEP_AGGREGATE)
        return bind_outputs(chain, &scope, s, err);
    if (s->kind == STEP_FILTER) {
        TRY(bind_expression(&scope, &s->condition, err));
        return bind_as_condition(&scope, &s->condition, "filter", err);
    }
    TRY(step_check_positions(s, chain->outputs->len, err));
    for (guint n = 0; n < s->keys->len; n++) {
        TRY(bind_key(chain, &scope, s, &STEP_ITEM(s->keys, n)->value, err));
        if (is_ordered(s))
            TRY(bind_as_ordered(&scope, STEP_ITEM(s->keys, n)->value, err));
    }
    return s->partitioner != NULL ? step_find_partitioner(s, &chain->memory, err) : PARTREAD_OK;
}

void chain_keep_outputs(step_chain *chain, size_t count)
{
    step *s = step_new(STEP_SELECT, (quoted_text){"", ""});

    s->is_hidden = true;
    g_array_set_size(chain->outputs, (guint)count);
    for (guint n = 0; n < count; n++)
        g_array_append_vals(s->items, (step_item[]){item_of_output(chain, OUTPUT_AT(chain, n))}, 1);
    g_ptr_array_add(chain->steps, s);
}

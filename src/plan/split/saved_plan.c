#include "plan/split/saved_plan.h"

#include "base/json_text.h"
#include "base/options/table.h"

#include <inttypes.h>
#include <string.h>

static const char *snapshot_word(const char *snapshot, size_t slices)
{
    return snapshot != NULL ? "shared" : slices == 1 ? "single" : "none";
}

static json_t *columns_to_json(column_list columns)
{
    json_t *list = json_array();

    for (size_t n = 0; n < columns.count; n++) {
        const partread_column *column = &columns.at[n];
        const partread_type *type = &column->value_type;
        json_array_append_new(list, json_pack("{so so si sI sI sI sb sb}", "name", text_to_json(column->name),
                                              "type", text_to_json(column->type), "type_id", (int)type->id,
                                              "precision", (json_int_t)type->precision, "scale",
                                              (json_int_t)type->scale, "length", (json_int_t)type->length,
                                              "padded", type->is_padded, "array", type->is_array));
    }
    return list;
}

static json_t *places_to_json(const GArray *places)
{
    json_t *list = json_array();

    for (guint n = 0; places != NULL && n < places->len; n++)
        json_array_append_new(list, json_integer((json_int_t)g_array_index(places, size_t, n)));
    return list;
}

partread_status plan_save(const read_plan *plan, const read_spec *spec, const plan_context *context,
                          json_t **out, partread_error *err)
{
    json_auto_t *json = plan_to_json(plan, spec);

    for (guint i = 0; i < plan->slices->len; i++) {
        const plan_slice *slice = plan->slices->pdata[i];
        if (!g_utf8_validate(slice->sql, -1, NULL))
            return error_input(err,
                               "a slice's SQL is not UTF-8, so it cannot be saved; choose another --key");
        if (slice->is_counted)
            json_object_set_new(json_array_get(json_object_get(json, "slices"), i), "rows",
                                json_integer((json_int_t)slice->rows));
    }
    json_object_update_new(json,
                           json_pack("{sI ss ss ss? so ss? sb sI}", "slice_count",
                                     (json_int_t)plan->slices->len, "dialect", context->dialect, "snapshot",
                                     snapshot_word(context->snapshot, plan->slices->len), "snapshot_name",
                                     context->snapshot, "columns", columns_to_json(context->columns), "types",
                                     context->types, "zero_dates_null", context->zero_dates_are_null,
                                     "setup_count", (json_int_t)context->setup_count));
    json_object_update_new(json, json_pack("{sI so so}", "node_count",
                                           (json_int_t)MAX(spec->split.slices, plan->slices->len),
                                           "key_columns", places_to_json(context->key_places), "options",
                                           json_incref(context->options)));
    *out = g_steal_pointer(&json);
    return PARTREAD_OK;
}

static partread_status refuse(partread_error *err, const char *fault)
{
    return error_input(err, "the saved plan is damaged (%s); plan again", fault);
}

static bool is_within(json_int_t number, json_int_t most)
{
    return number >= 0 && number <= most;
}

static partread_status load_column(json_t *json, partread_column *column, partread_error *err)
{
    json_int_t id = 0, precision = 0, scale = 0, length = 0;
    int is_padded = 0, is_array = 0;
    json_error_t fault;

    if (json_unpack_ex(json, &fault, 0, "{ss ss sI sI sI sI sb sb}", "name", &column->name, "type",
                       &column->type, "type_id", &id, "precision", &precision, "scale", &scale, "length",
                       &length, "padded", &is_padded, "array", &is_array) != 0)
        return refuse(err, fault.text);
    if (!is_within(id, PARTREAD_TYPE_BITS) || !is_within(precision, UINT32_MAX) ||
        !is_within(scale, UINT32_MAX) || !is_within(length, UINT32_MAX) ||
        (id == PARTREAD_TYPE_DECIMAL && (precision == 0 || scale > precision)))
        return refuse(err, "a column has a type that does not exist");
    column->value_type = (partread_type){.id = (partread_type_id)id,
                                         .precision = (uint32_t)precision,
                                         .scale = (uint32_t)scale,
                                         .length = (uint32_t)length,
                                         .is_padded = is_padded,
                                         .is_array = is_array};
    return PARTREAD_OK;
}

static partread_status load_columns(const json_t *list, column_list *out, partread_error *err)
{
    partread_column *columns = g_new0(partread_column, json_array_size(list) + 1);

    *out = (column_list){columns, json_array_size(list)};
    for (size_t n = 0; n < out->count; n++)
        TRY(load_column(json_array_get(list, n), &columns[n], err));
    return json_is_array(list) ? PARTREAD_OK : refuse(err, "its columns are not a list");
}

static partread_status load_slice(const json_t *list, size_t index, saved_slice *saved, partread_error *err)
{
    for (size_t n = 0; n < json_array_size(list); n++) {
        json_int_t number = 0, rows = -1;
        const char *sql = NULL;
        json_error_t fault;

        if (json_unpack_ex(json_array_get(list, n), &fault, 0, "{sI ss s?I}", "index", &number, "sql", &sql,
                           "rows", &rows) != 0)
            return refuse(err, fault.text);
        if (number == (json_int_t)index) {
            plan_slice *slice = plan_slice_new(g_strdup(sql), (double)rows);
            slice->is_counted = rows >= 0;
            saved->sql = sql;
            g_ptr_array_add(saved->plan->slices, slice);
        }
    }
    return saved->plan->slices->len == 1 ? PARTREAD_OK : refuse(err, "it does not hold that slice once");
}

static partread_status load_split(const char *name, const json_t *key, read_plan *plan, partread_error *err)
{
    for (size_t n = 0; n < json_array_size(key); n++) {
        if (!json_is_string(json_array_get(key, n)))
            return refuse(err, "a key has no name");
        g_ptr_array_add(plan->key, g_strdup(json_string_value(json_array_get(key, n))));
    }
    plan->reason = g_strdup("a saved plan");
    return split_method_find(name, &plan->method) ? PARTREAD_OK : refuse(err, "its split is not a method");
}

static partread_status load_key_places(const json_t *list, plan_context *context, partread_error *err)
{
    for (size_t n = 0; n < json_array_size(list); n++) {
        const json_t *item = json_array_get(list, n);
        const size_t place = (size_t)json_integer_value(item);
        if (!json_is_integer(item) || place >= context->columns.count)
            return refuse(err, "a key is not among its columns");
        if (n == 0)
            context->key_places = g_array_new(FALSE, FALSE, sizeof(size_t));
        g_array_append_val(context->key_places, place);
    }
    return PARTREAD_OK;
}

static partread_status check_options(const json_t *list, partread_error *err)
{
    for (size_t n = 0; n < json_array_size(list); n++) {
        const char *name = NULL, *value = NULL;
        if (json_unpack(json_array_get(list, n), "[ss!]", &name, &value) != 0 || option_find(name) == NULL ||
            (option_find(name)->traits & OPTION_CARRIED) == 0)
            return refuse(err, "it has an option that no plan has");
    }
    return list == NULL || json_is_array(list) ? PARTREAD_OK : refuse(err, "its options are not a list");
}

static partread_status load(saved_slice *saved, size_t index, partread_error *err)
{
    plan_context *context = &saved->context;
    json_t *key = NULL, *slices = NULL, *columns = NULL, *name = NULL, *types = NULL;
    const char *split = NULL, *snapshot = NULL;
    json_int_t slice_count = 0, node_count = 0, setup_count = 0;
    int zero_dates_are_null = 0;
    json_error_t fault;

    if (json_unpack_ex(saved->json, &fault, 0, "{ss so so sI ss ss so so so sb sI s?I}", "split", &split,
                       "key", &key, "slices", &slices, "slice_count", &slice_count, "dialect",
                       &context->dialect, "snapshot", &snapshot, "snapshot_name", &name, "columns", &columns,
                       "types", &types, "zero_dates_null", &zero_dates_are_null, "setup_count", &setup_count,
                       "node_count", &node_count) != 0)
        return refuse(err, fault.text);
    if (slice_count < 1 || slice_count > UINT32_MAX || !is_within(setup_count, UINT32_MAX) ||
        !is_within(node_count, UINT32_MAX))
        return refuse(err, "a count is out of range");
    saved->slice_count = (uint32_t)slice_count;
    saved->node_count = (uint32_t)MAX(node_count, slice_count);
    saved->is_idle = index >= saved->slice_count;
    context->options = json_object_get(saved->json, "options");
    context->snapshot = json_string_value(name);
    context->types = json_string_value(types);
    context->zero_dates_are_null = zero_dates_are_null;
    context->setup_count = (uint32_t)setup_count;
    if (context->types == NULL && !json_is_null(types))
        return refuse(err, "its types are not text");
    if (strcmp(snapshot, snapshot_word(context->snapshot, saved->slice_count)) != 0)
        return refuse(err, "its snapshot does not match its snapshot_name");
    if (index >= saved->node_count)
        return error_input(err, "the saved plan has no slice %zu; give one from 0 to %" PRIu32, index,
                           saved->node_count - 1);
    TRY(load_split(split, key, saved->plan, err));
    TRY(load_columns(columns, &context->columns, err));
    TRY(load_key_places(json_object_get(saved->json, "key_columns"), context, err));
    TRY(check_options(context->options, err));
    return load_slice(slices, saved->is_idle ? 0 : index, saved, err);
}

partread_status saved_slice_load(const char *text, size_t size, size_t index, saved_slice **out,
                                 partread_error *err)
{
    g_autoptr(saved_slice) saved = g_new0(saved_slice, 1);

    saved->plan = plan_new();
    /* The parser's own message would quote the text, which may be a source given by mistake. */
    saved->json = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
    if (saved->json == NULL)
        return refuse(err, "it is not JSON");
    const json_t *version = json_object_get(saved->json, "version");
    if (!json_is_integer(version))
        return refuse(err, "it has no version");
    if (json_is_array(json_object_get(saved->json, "slices")) &&
        json_object_get(saved->json, "columns") == NULL &&
        json_object_get(saved->json, "slice_count") == NULL)
        return error_input(err, "this is the output of partread plan, which only explains a read; save a "
                                "plan with partread hold");
    if (json_integer_value(version) != PLAN_FORMAT_VERSION)
        return error_input(err,
                           "the saved plan has format version %" JSON_INTEGER_FORMAT
                           ", and this partread reads version %d; plan and read with the same release",
                           json_integer_value(version), PLAN_FORMAT_VERSION);
    TRY(load(saved, index, err));
    *out = g_steal_pointer(&saved);
    return PARTREAD_OK;
}

void saved_slice_free(saved_slice *saved)
{
    if (saved == NULL)
        return;
    g_free((void *)saved->context.columns.at);
    g_clear_pointer(&saved->context.key_places, g_array_unref);
    plan_free(saved->plan);
    json_decref(saved->json);
    g_free(saved);
}

#include "plan/split/plan.h"

#include "base/json_text.h"

#include <stdarg.h>

static void free_slice(void *data)
{
    plan_slice *slice = data;
    g_free(slice->sql);
    g_clear_pointer(&slice->further, g_ptr_array_unref);
    g_free(slice->predicate);
    g_free(slice->key_filter);
    g_free(slice);
}

plan_slice *plan_slice_new(char *sql, double rows)
{
    plan_slice *slice = g_new0(plan_slice, 1);
    slice->sql = sql;
    slice->rows = rows;
    return slice;
}

GPtrArray *plan_slices_new(void)
{
    return g_ptr_array_new_with_free_func(free_slice);
}

read_plan *plan_new(void)
{
    read_plan *plan = g_new0(read_plan, 1);

    plan->key = g_ptr_array_new_with_free_func(g_free);
    plan->slices = plan_slices_new();
    plan->notes = g_ptr_array_new_with_free_func(g_free);
    plan->warnings = g_ptr_array_new_with_free_func(g_free);
    return plan;
}

void plan_free(read_plan *plan)
{
    if (plan == NULL)
        return;
    g_ptr_array_unref(plan->key);
    g_ptr_array_unref(plan->slices);
    g_ptr_array_unref(plan->notes);
    g_ptr_array_unref(plan->warnings);
    g_free(plan->reason);
    g_free(plan->whole_sql);
    plan_set_wrapper(plan, NULL, NULL);
    g_free(plan);
}

void plan_set_wrapper(read_plan *plan, char *before, char *after)
{
    g_free(plan->before);
    g_free(plan->after);
    plan->before = before;
    plan->after = after;
}

char *plan_slice_statement(const read_plan *plan, const plan_slice *slice, guint n)
{
    if (n > (slice->further != NULL ? slice->further->len : 0))
        return NULL;
    return g_strconcat(plan->before != NULL ? plan->before : "",
                       n > 0 ? slice->further->pdata[n - 1] : slice->sql, plan->after, NULL);
}

static char *join_statements(const read_plan *plan, const plan_slice *slice)
{
    GString *all = g_string_new(NULL);
    char *sql = NULL;

    for (guint n = 0; (sql = plan_slice_statement(plan, slice, n)) != NULL; g_free(sql))
        g_string_append_printf(all, "%s%s", n++ > 0 ? ";\n" : "", sql);
    return g_string_free(all, FALSE);
}

void plan_note(read_plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(plan->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void plan_warn(read_plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(plan->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void plan_replace_slices(read_plan *plan, split_method method, GPtrArray *key, GPtrArray *slices,
                         const char *reason)
{
    plan->method = method;
    g_free(plan->reason);
    plan->reason = g_strdup(reason);
    g_ptr_array_unref(plan->key);
    plan->key = key;
    g_ptr_array_unref(plan->slices);
    plan->slices = slices;
}

void plan_use_one_slice(read_plan *plan, const char *reason)
{
    plan->method = METHOD_NONE;
    plan->is_ordered = false;
    g_free(plan->reason);
    plan->reason = g_strdup(reason);
    g_ptr_array_set_size(plan->key, 0);
    g_ptr_array_set_size(plan->slices, 0);
    g_ptr_array_add(plan->slices, plan_slice_new(g_strdup(plan->whole_sql), -1));
}

void plan_fall_back(read_plan *plan, const char *reason)
{
    plan_use_one_slice(plan, reason);
    plan_warn(plan, "reading in one slice: %s", reason);
}

json_t *plan_to_json(const read_plan *plan, const read_spec *spec)
{
    json_t *slices = json_array();

    for (guint i = 0; i < plan->slices->len; i++) {
        g_autofree char *sql = join_statements(plan, plan->slices->pdata[i]);
        if (!spec->node.has_slice || spec->node.slice == i)
            json_array_append_new(slices,
                                  json_pack("{sIso}", "index", (json_int_t)i, "sql", text_to_json(sql)));
    }
    const json_int_t jobs = MIN((json_int_t)spec->resources.jobs, (json_int_t)json_array_size(slices));
    return json_pack("{si ss so so sI sb so s{s[]s[]s[]s[]sn} so so}", "version", PLAN_FORMAT_VERSION,
                     "split", method_names[plan->method], "key", strings_to_json(plan->key), "reason",
                     text_to_json(plan->reason), "jobs", jobs, "ordered", plan->is_ordered, "slices", slices,
                     "steps", "parsed", "optimized", "physical", "exchanges", "max_rows", "notes",
                     strings_to_json(plan->notes), "warnings", strings_to_json(plan->warnings));
}

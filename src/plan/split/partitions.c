/* partitions.c - the value method with no key: a slice for each native partition, or a run of them. */
#include "base/limits.h"
#include "plan/split/cuts.h"
#include "plan/split/state.h"

static char *slice_sql(const planner *p, const partread_partition *partitions, size_t begin, size_t end)
{
    const char *clause = dialect_template(p->dialect, "partition_clause");
    g_autoptr(GString) selectors = g_string_new(NULL);
    g_autofree char *after_table = NULL;
    const char *predicate = begin < end ? "1=1" : "1=0";

    for (size_t i = begin; i < end; i++) {
        if (clause != NULL)
            g_string_append_printf(selectors, "%s%s", i > begin ? ", " : "", partitions[i].selector);
        else
            g_string_append_printf(selectors, "%s(%s)", i > begin ? " OR " : "", partitions[i].selector);
    }
    if (begin < end && clause != NULL) {
        g_autofree char *filled = template_fill(clause, "selector", selectors->str, NULL);
        after_table = g_strconcat(filled, " ", NULL);
    } else if (begin < end) {
        predicate = selectors->str;
    }
    return shape_render(p->shape, &(hole_values){.predicates = &predicate,
                                                 .partitions = after_table != NULL ? after_table : ""});
}

partread_status cut_partitions(planner *p, database db, partread_error *err)
{
    const partread_relation *table = p->catalog->relations->pdata[0];
    const partread_partition *partitions = NULL;
    size_t found = 0;

    if (PARTREAD_DRIVER_HAS(db.driver, partitions))
        TRY(db.driver->partitions(db.conn, table, &partitions, &found, err));
    if (found == 0)
        return error_input(err,
                           "splitting by value needs a column, since %s has no partitions to read apart; "
                           "name one with --key",
                           table->name);

    const size_t count = p->spec->split.slices > 0 ? p->spec->split.slices : MIN(found, (size_t)LIMIT_SLICES);
    g_autofree double *bytes = g_new(double, found);
    g_autofree size_t *starts = g_new(size_t, count);
    for (size_t i = 0; i < found; i++)
        bytes[i] = MAX(partitions[i].bytes, 1);
    const size_t runs = cuts_deal(bytes, found, NULL, count, starts);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(p->plan->slices, plan_slice_new(slice_sql(p, partitions, i < runs ? starts[i] : found,
                                                                  i + 1 < runs ? starts[i + 1] : found),
                                                        -1));
    return PARTREAD_OK;
}

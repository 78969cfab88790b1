/* findings.c - what a verification reports. docs/verify.md describes it. */
#include "base/json_text.h"
#include "command/verify/comparison.h"

#include <inttypes.h>

typedef struct {
    uint64_t counts[DIFFERENCE_KINDS], rows[SIDE_COUNT];
    uint64_t buckets, fetched_buckets;
    json_t *alone[SIDE_COUNT], *lacked_tables, *tables;
} totals;

static uint64_t rows_of(const side *self)
{
    uint64_t rows = 0;

    for (uint32_t n = 0; n < self->all->bucket_count; n++)
        rows += self->digests[n].rows;
    return self->all->bucket_count > 0 ? rows : row_store_rows(self->stored);
}

static uint64_t sum_of(const uint64_t counts[DIFFERENCE_KINDS])
{
    return counts[ROW_MISSING] + counts[ROW_EXTRA] + counts[ROW_CHANGED];
}

static json_t *differences_to_json(const uint64_t counts[DIFFERENCE_KINDS], json_t *key,
                                   json_t *const alone[SIDE_COUNT])
{
    json_t *members = json_object();

    for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
        json_object_set_new(members, difference_names[kind], json_integer((json_int_t)counts[kind]));
    json_object_update_new(members, json_pack("{sO sO sO}", "match_key", key, "source_only_columns",
                                              alone[SIDE_SOURCE], "target_only_columns", alone[SIDE_TARGET]));
    return members;
}

static void add_lone_columns(const comparison *all, const char *table, const totals *sum)
{
    for (size_t name = 0; name < SIDE_COUNT; name++) {
        for (size_t n = 0; n < json_array_size(all->alone[name]); n++) {
            const char *column = json_string_value(json_array_get(all->alone[name], n));
            g_autofree char *full = table != NULL ? g_strconcat(table, ".", column, NULL) : g_strdup(column);
            json_array_append_new(sum->alone[name], text_to_json(full));
        }
    }
}

static partread_status compare(comparison *all, match_rules rules, totals *sum, partread_error *err)
{
    const side *source = &all->sides[SIDE_SOURCE], *target = &all->sides[SIDE_TARGET];
    const uint64_t rows[SIDE_COUNT] = {rows_of(source), rows_of(target)};
    uint64_t counts[DIFFERENCE_KINDS];

    rules.items = source->form.items;
    rules.count = source->form.count;
    rules.key_count = all->key_count;
    rules.names_table = all->tables.names != NULL;
    rules.table = source->spec.is_one_of_several ? source->rows->label : NULL;
    rules.tolerance = all->request->compare.tolerance;
    rules.most_listed -= MIN(rules.most_listed, sum_of(sum->counts));
    TRY(pair_rows(&rules, (row_store *const[]){source->stored, target->stored}, counts, err));
    for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
        sum->counts[kind] += counts[kind];
    for (size_t name = 0; name < SIDE_COUNT; name++) {
        sum->rows[name] += rows[name];
        g_clear_pointer(&all->sides[name].stored, row_store_free);
    }
    sum->buckets += all->bucket_count;
    sum->fetched_buckets += all->fetched_buckets;
    add_lone_columns(all, rules.table, sum);
    if (rules.table == NULL)
        return PARTREAD_OK;
    if (all->lacks_table)
        json_array_append_new(sum->lacked_tables, text_to_json(rules.table));
    json_t *entry = json_pack("{so sI sI}", "name", text_to_json(rules.table), "rows",
                              (json_int_t)rows[SIDE_SOURCE], "target_rows", (json_int_t)rows[SIDE_TARGET]);
    json_object_update_new(entry, differences_to_json(counts, all->key, all->alone));
    json_array_append_new(sum->tables, entry);
    return PARTREAD_OK;
}

/* The usual members of the summary are the source's. */
static void add_to_summary(const verification *whole, const totals *sum)
{
    partread_run *run = whole->run;
    json_auto_t *theirs = session_summary(whole->sessions[SIDE_TARGET]), *no_key = json_array();
    const bool has_several = json_array_size(sum->tables) > 0;

    pthread_mutex_lock(&run->lock);
    whole->sessions[SIDE_SOURCE]->rows = sum->rows[SIDE_SOURCE];
    pthread_mutex_unlock(&run->lock);
    run->findings = differences_to_json(
        sum->counts, has_several ? no_key : ((const comparison *)whole->comparisons->pdata[0])->key,
        sum->alone);
    json_object_update_new(
        run->findings,
        json_pack("{s{sI sO sO sO} s{sI sI} sO* sO*}", "target", "rows", (json_int_t)sum->rows[SIDE_TARGET],
                  "split", json_object_get(theirs, "split"), "jobs", json_object_get(theirs, "jobs"),
                  "snapshot", json_object_get(theirs, "snapshot"), "digests", "buckets",
                  (json_int_t)sum->buckets, "fetched", (json_int_t)sum->fetched_buckets, "tables",
                  has_several ? sum->tables : NULL, "source_only_tables",
                  has_several ? sum->lacked_tables : NULL));
}

static partread_status judge(const totals *sum, partread_error *err)
{
    const size_t columns = json_array_size(sum->alone[SIDE_SOURCE]),
                 tables = json_array_size(sum->lacked_tables);

    if (sum_of(sum->counts) + columns + tables == 0)
        return PARTREAD_OK;
    error_input(err,
                "the target differs: %" PRIu64 " missing, %" PRIu64 " extra and %" PRIu64 " changed rows",
                sum->counts[ROW_MISSING], sum->counts[ROW_EXTRA], sum->counts[ROW_CHANGED]);
    if (tables > 0)
        error_hint(err, "it lacks %zu of the tables", tables);
    if (columns > 0)
        error_hint(err, "it lacks %zu of the columns", columns);
    return err->status = PARTREAD_DIFFERENT;
}

partread_status findings_report(verification *whole, partread_difference_fn list, void *context,
                                partread_error *err)
{
    const compare_spec *spec = &whole->run->request->compare;
    const match_rules rules = {.shows_values = spec->shows_values,
                               .most_listed = list != NULL ? spec->max_differences : 0,
                               .list = list,
                               .context = context,
                               .is_stopping = &whole->is_stopping};
    json_auto_t *ours = json_array(), *theirs = json_array(), *lacked = json_array(), *tables = json_array();
    totals sum = {.alone = {ours, theirs}, .lacked_tables = lacked, .tables = tables};

    run_enter_phase(whole->run, "comparing");
    for (guint n = 0; n < whole->comparisons->len; n++)
        TRY(compare(whole->comparisons->pdata[n], rules, &sum, err));
    add_to_summary(whole, &sum);
    return judge(&sum, err);
}

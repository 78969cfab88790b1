/* range.c - the range and physical methods: measure the key, then decide on how many slices. */
#include "split/cuts.h"
#include "split/planning.h"
#include "split/spread.h"

#include <math.h>
#include <string.h>

/* Small enough that no job ends long after the others, and large enough to hide a round trip.
 * Ordered slices are smaller, because they wait for their turn in memory. */
#define SLICE_BYTES 4e6
#define ORDERED_SLICE_BYTES 2e6
/* Many slices may cost the server this many unsplit queries before few are better. */
#define MOST_WORK 4.0
enum {
    MOST_PER_JOB = 32,
    MOST_ORDERED_PER_JOB = 128,
    MOST_SLICES = 1024,
    MANY_LEAVES = 100,
    SAMPLED_PARTS = 16,
    LONG_SQL_BYTES = 64 * 1024, /* parsing it for each of many slices would outweigh the balance */
    SORTED_PREFIX_BYTES = 200
};

typedef struct {
    planner *p;
    spread_request measuring;
    partread_estimate whole;
    bool is_large;
    bool order_is_uncertain;
} ranging;

/* MySQL sorts by the first kilobyte of a value's weights only. */
static bool is_long_cut(char *const *cut)
{
    for (; *cut != NULL; cut++)
        if (strlen(*cut) > SORTED_PREFIX_BYTES)
            return true;
    return false;
}

static bool has_long_cut(const GPtrArray *cuts)
{
    for (guint i = 0; i < cuts->len; i++)
        if (is_long_cut(cuts->pdata[i]))
            return true;
    return false;
}

static bool has_unordered_key(const planner *p)
{
    for (guint i = 0; i < p->shape->keys->len; i++)
        if (key_is_unordered(p, KEY_AT(p->shape->keys, i)))
            return true;
    return false;
}

/* Such a cut could part values that the ORDER BY takes as equal, and leaves to its next key. */
static void drop_long_cuts(const planner *p, GPtrArray *cuts, GArray *rows)
{
    if (!p->plan->is_ordered || !dialect_has(p->dialect, TRAIT_SORTS_BY_PREFIX))
        return;
    for (guint i = cuts->len; i-- > 0;) {
        if (!is_long_cut(cuts->pdata[i]))
            continue;
        g_ptr_array_remove_index(cuts, i);
        g_array_index(rows, double, i) += g_array_index(rows, double, i + 1);
        g_array_remove_index(rows, i + 1);
    }
}

/* One slice for each range, within parent if there is one. */
static void add_slices(const planner *p, const GPtrArray *cuts, const GArray *rows, bool order_is_uncertain,
                       const plan_slice *parent, GPtrArray *slices)
{
    const split_shape *shape = p->shape;
    g_autoptr(GArray) aliased = g_array_copy(shape->keys);
    g_autoptr(GPtrArray) aliases = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < aliased->len; i++) {
        g_ptr_array_add(aliases, g_strdup_printf("k%u", i + 1));
        KEY_AT(aliased, i)->sql = aliases->pdata[i];
    }
    const range_set in_query = {p->dialect, KEY_AT(shape->keys, 0), cuts,
                                order_is_uncertain || has_long_cut(cuts) || has_unordered_key(p)};
    const range_set in_key_rows = {p->dialect, KEY_AT(aliased, 0), cuts, false};
    const size_t count = p->request->slices > 0 ? p->request->slices : cuts->len + 1;
    const bool may_be_recut = p->request->slices == 0 && !p->plan->user_decides;

    for (size_t i = 0; i < count; i++) {
        g_autofree char *own = i <= cuts->len ? range_predicate(&in_query, i) : g_strdup("1=0");
        g_autofree char *predicate =
            parent != NULL ? g_strdup_printf("%s AND %s", own, parent->predicate) : g_strdup(own);
        plan_slice *slice = plan_slice_new(shape_render_predicate(shape, predicate, i, count),
                                           i < rows->len ? g_array_index(rows, double, i) : 0);
        if (may_be_recut) {
            g_autofree char *filter = range_predicate(&in_key_rows, i);
            slice->key_filter =
                g_strdup_printf("%s AND %s", filter, parent != NULL ? parent->key_filter : "1=1");
            slice->predicate = g_steal_pointer(&predicate);
        }
        g_ptr_array_add(slices, slice);
    }
}

static bool is_too_coarse(const key_spread *spread, size_t parts)
{
    return spread_heaviest(spread) > spread_rows(spread) / (double)parts / 2;
}

/* The first column alone gives the simplest SQL. More are used where one value holds too many rows. */
static partread_status measure_deep_enough(spread_request *request, size_t most_depth, const char *key_rows,
                                           const char *filter, double rows, key_spread **out,
                                           partread_error *err)
{
    request->depth = 1;
    TRY(spread_measure(request, key_rows, filter, rows, out, err));
    if (most_depth == 1 || !is_too_coarse(*out, request->parts))
        return PARTREAD_OK;
    rows = spread_rows(*out);
    g_clear_pointer(out, spread_free);
    request->depth = most_depth;
    return spread_measure(request, key_rows, filter, rows, out, err);
}

static char *table_key_rows(const planner *p, size_t depth)
{
    const GArray *keys = p->shape->keys;
    GString *sql = g_string_new("SELECT ");

    for (guint i = 0; i < depth; i++) {
        g_autofree char *column = dialect_quote_name(p->dialect, KEY_AT(keys, i)->table_column);
        g_string_append_printf(sql, "%s%s AS k%u", i > 0 ? ", " : "", column, i + 1);
    }
    g_string_append_printf(sql, " FROM %s", KEY_AT(keys, 0)->table->sql_name);
    return g_string_free(sql, FALSE);
}

/* How many of the leading keys the first key's table can stand in for. */
static partread_status table_depth(const planner *p, size_t *depth, partread_error *err)
{
    const GArray *keys = p->shape->keys;
    column_list columns;
    guint traced = 0;

    while (traced < keys->len && KEY_AT(keys, traced)->table != NULL &&
           KEY_AT(keys, traced)->table == KEY_AT(keys, 0)->table)
        traced++;
    *depth = traced;
    if (traced == 0 || (p->select->has_own_slot && p->catalog->relations->len == 1))
        return PARTREAD_OK;
    g_autofree char *sql = table_key_rows(p, traced);
    TRY(database_try_describe(p->db, sql, &columns, err));
    for (*depth = 0; *depth < columns.count; ++*depth)
        if (columns.at[*depth].kind != KEY_AT(keys, *depth)->column.kind ||
            (columns.at[*depth].kind >= PARTREAD_KIND_ORDINAL &&
             strcmp(columns.at[*depth].type, KEY_AT(keys, *depth)->column.type) != 0))
            break;
    return PARTREAD_OK;
}

/* The query's own rows give the true spread, but finding them may cost as much as reading them. */
static partread_status prefers_own_rows(const ranging *r, bool *own, partread_error *err)
{
    const planner *p = r->p;
    const catalog *found = p->catalog;
    const bool is_whole_table = found->relations->len == 1 && !found->has_filter && !found->combines_rows &&
                                !found->has_set_operation;

    *own = !r->is_large || (!is_whole_table && p->request->slices > 0) ||
           (found->has_set_operation && !found->combines_rows);
    if (*own || !found->has_filter || found->combines_rows || r->whole.cost < 0)
        return PARTREAD_OK;

    g_autofree char *scan = g_strconcat("SELECT * FROM ", KEY_AT(p->shape->keys, 0)->table->sql_name, NULL);
    partread_estimate table;
    TRY(database_estimate(p->db, scan, &table, err));
    *own = r->whole.cost < table.cost / 2;
    return PARTREAD_OK;
}

static partread_status measure_table(ranging *r, size_t depth, key_spread **out, partread_error *err)
{
    const planner *p = r->p;
    const split_key *first = KEY_AT(p->shape->keys, 0);

    r->measuring.depth = 1;
    if (first->table->rows > SMALL_SOURCE_ROWS)
        TRY(spread_sample(&r->measuring, out, err));
    /* A cheap sample is never as fine as many slices, and unless their count is fixed it need not be. */
    const size_t parts = p->request->slices > 0 ? r->measuring.parts : MIN(r->measuring.parts, SAMPLED_PARTS);
    if (*out != NULL && depth > 1 && is_too_coarse(*out, parts)) {
        g_clear_pointer(out, spread_free);
        r->measuring.depth = depth;
        TRY(spread_sample(&r->measuring, out, err));
        if (*out != NULL && (*out)->depth == 1)
            g_clear_pointer(out, spread_free);
    }
    g_autofree char *key_rows = table_key_rows(p, depth);
    if (*out == NULL)
        TRY(measure_deep_enough(&r->measuring, depth, key_rows, NULL, first->table->rows, out, err));
    for (guint i = 0; i < (*out)->depth; i++)
        r->order_is_uncertain |= KEY_AT(p->shape->keys, i)->is_guessed &&
                                 (!kind_is_numeric(KEY_AT(p->shape->keys, i)->column.kind) ||
                                  dialect_has(p->dialect, TRAIT_LOOSE_TYPES));
    return PARTREAD_OK;
}

static partread_status measure(ranging *r, key_spread **out, partread_error *err)
{
    planner *p = r->p;
    size_t depth = 0;
    bool own = true;

    if (r->is_large)
        TRY(table_depth(p, &depth, err));
    if (depth > 0)
        TRY(prefers_own_rows(r, &own, err));
    if (!own) {
        const partread_status status = measure_table(r, depth, out, err);
        if (status != PARTREAD_ERR_INPUT)
            return status;
    }
    if (depth == 0 && r->is_large && p->catalog->combines_rows && !p->catalog->has_set_operation &&
        planner_is_free(p) && p->request->key == NULL) {
        obstruct(p, keep(p, "%s is computed from many rows, so each slice would do all of the query's work",
                         KEY_AT(p->shape->keys, 0)->name));
        return PARTREAD_OK;
    }
    const partread_status status =
        measure_deep_enough(&r->measuring, p->shape->keys->len, p->shape->key_rows, NULL,
                            r->whole.rows >= 0 ? r->whole.rows : p->catalog->rows, out, err);
    if (status == PARTREAD_ERR_INPUT)
        obstruct(p, keep(p, "the server refuses to sort the key (%s)", err->message));
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}

static bool reaches_rows_directly(const planner *p)
{
    const split_key *first = KEY_AT(p->shape->keys, 0);
    return first->is_row_address || key_index(p, first) != NULL;
}

/* More slices than jobs let a job that is done early take more of the work. */
static size_t slice_count(const planner *p, double rows)
{
    const partread_relation *table = KEY_AT(p->shape->keys, 0)->table;
    const size_t jobs = fixed_slice_count(p);

    if (p->request->slices > 0 || p->plan->user_decides || !reaches_rows_directly(p) ||
        strlen(p->unsplit_sql) > LONG_SQL_BYTES)
        return jobs;
    const double bytes = rows * table->bytes / MAX(table->rows, 1);
    const double per_job =
        ceil(bytes / (double)jobs / (p->plan->is_ordered ? ORDERED_SLICE_BYTES : SLICE_BYTES));
    /* Each slice's plan visits every partition. */
    const double most = table->leaf_count > MANY_LEAVES ? 3
                        : p->plan->is_ordered           ? MOST_ORDERED_PER_JOB
                                                        : MOST_PER_JOB;
    return jobs * MIN((size_t)CLAMP(per_job, 1, most), MAX(MOST_SLICES / jobs, 1));
}

static partread_status make_slices(ranging *r, const key_spread *spread, size_t parts, partread_error *err)
{
    planner *p = r->p;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GPtrArray) cuts = NULL;

    if (spread != NULL) {
        g_autofree double *shares = g_new(double, parts);
        cuts_taper(shares, parts, fixed_slice_count(p));
        cuts = spread_cut(spread, &r->measuring, shares, parts, rows);
        drop_long_cuts(p, cuts, rows);
    } else {
        const double each = MAX(r->whole.rows >= 0 ? r->whole.rows : p->catalog->rows, 0) / (double)parts;
        TRY(cut_bounds(p, parts, &cuts, err));
        while (cuts != NULL && rows->len < parts)
            g_array_append_val(rows, each);
    }
    g_ptr_array_set_size(p->plan->slices, 0);
    if (cuts != NULL)
        add_slices(p, cuts, rows, r->order_is_uncertain, NULL, p->plan->slices);
    return PARTREAD_OK;
}

/* What a middle slice costs the server, as a share of the whole query; 0 if that is unknown. */
static partread_status relative_cost(const ranging *r, double *cost, partread_error *err)
{
    const GPtrArray *slices = r->p->plan->slices;
    partread_estimate slice = {.rows = -1, .cost = -1};

    if (r->is_large && r->whole.cost > 0 && slices->len > 1)
        TRY(database_estimate(r->p->db, ((const plan_slice *)slices->pdata[slices->len / 2])->sql, &slice,
                              err));
    *cost = slice.cost > 0 ? slice.cost / r->whole.cost : 0;
    return PARTREAD_OK;
}

static partread_status weigh_slices(ranging *r, const key_spread *spread, bool *rescans, partread_error *err)
{
    planner *p = r->p;
    const size_t few = fixed_slice_count(p);
    const char *name = KEY_AT(p->shape->keys, 0)->name;
    double cost = 0;

    TRY(relative_cost(r, &cost, err));
    if (p->plan->slices->len > few && cost * p->plan->slices->len > MOST_WORK) {
        TRY(make_slices(r, spread, few, err));
        TRY(relative_cost(r, &cost, err));
        *rescans = cost > 0.8;
    }
    if (cost > 0.95 && p->catalog->combines_rows && !reaches_rows_directly(p) && planner_is_free(p) &&
        p->request->key == NULL)
        obstruct(p, keep(p, "the server would do all of the query's work for each range of %s", name));
    else if (!reaches_rows_directly(p) && (cost == 0 || cost > 0.6))
        warn_of_scans(p, keep(p, "no index leads to %s", name));
    else if (*rescans && p->explains)
        warn_of_scans(p, keep(p, "the server finds that cheaper than the index on %s", name));
    return PARTREAD_OK;
}

partread_status cut_range(planner *p, bool *rescans, partread_error *err)
{
    GArray *keys = p->shape->keys;
    ranging r = {.p = p, .whole = {.rows = -1, .cost = -1}, .is_large = p->catalog->rows > SMALL_SOURCE_ROWS};
    g_autoptr(key_spread) spread = NULL;

    if (r.is_large && !p->request->has_slice)
        TRY(database_estimate(p->db, p->unsplit_sql, &r.whole, err));
    const size_t most = slice_count(p, KEY_AT(keys, 0)->table != NULL ? KEY_AT(keys, 0)->table->rows : 0);
    r.measuring = (spread_request){p->db, p->dialect, KEY_AT(keys, 0), 1, most};

    if (p->uses_bounds) {
        r.order_is_uncertain = (!kind_is_numeric(KEY_AT(keys, 0)->column.kind) &&
                                KEY_AT(keys, 0)->column.kind != PARTREAD_KIND_DATE) ||
                               (dialect_has(p->dialect, TRAIT_LOOSE_TYPES) && !p->select->has_own_slot);
        TRY(make_slices(&r, NULL, most, err));
    }
    if (p->plan->slices->len == 0) {
        r.order_is_uncertain = false;
        TRY(measure(&r, &spread, err));
        if (spread == NULL)
            return PARTREAD_OK;
        TRY(make_slices(&r, spread, MIN(slice_count(p, spread_rows(spread)), most), err));
    }
    TRY(weigh_slices(&r, spread, rescans, err));
    if (p->request->key == NULL)
        g_array_set_size(keys, spread != NULL ? (guint)spread->depth : 1);
    return PARTREAD_OK;
}

partread_status planner_recut(const planner *p, database db, const plan_slice *slice, double rows_seen,
                              size_t jobs, GPtrArray **out, partread_error *err)
{
    const size_t parts = reaches_rows_directly(p) ? 4 * jobs : jobs;
    spread_request measuring = {db, p->dialect, KEY_AT(p->shape->keys, 0), 1, parts};
    g_autofree double *shares = g_new(double, parts);
    g_autoptr(key_spread) spread = NULL;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(double));

    TRY(measure_deep_enough(&measuring, p->shape->keys->len, p->shape->key_rows, slice->key_filter,
                            MAX(rows_seen, p->catalog->rows / 2), &spread, err));
    cuts_taper(shares, parts, jobs);
    g_autoptr(GPtrArray) cuts = spread_cut(spread, &measuring, shares, parts, rows);
    drop_long_cuts(p, cuts, rows);
    *out = plan_slices_new();
    add_slices(p, cuts, rows, false, slice, *out);
    return PARTREAD_OK;
}

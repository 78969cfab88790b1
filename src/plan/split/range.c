/* range.c - the range and physical methods: measure the key, then decide on how many slices. */
#include "plan/split/range.h"
#include "plan/split/cuts.h"

#include <math.h>
#include <string.h>

/* Small enough that no job ends long after the others, and large enough to hide a round trip.
 * Ordered slices are smaller, because they wait for their turn in memory. */
#define SLICE_BYTES 4e6
#define ORDERED_SLICE_BYTES 2e6
/* MariaDB stands idle for milliseconds between two key ranges, so they grow before they multiply. */
#define GROWN_SLICE_BYTES 32e6
/* Many slices may cost the server this many unsplit queries before few are better. */
#define MOST_WORK 4.0
/* From this many rows on, a pass over a filter's own keys pays for itself in balance. */
#define REMEASURED_ROWS 100000.0
enum {
    MOST_SMALL_PER_JOB = 8,
    MOST_PER_JOB = 32,
    MOST_ORDERED_PER_JOB = 128,
    MOST_SLICES = 1024,
    MANY_LEAVES = 100,
    MOST_SCANS = 2,            /* that auto allows where no index leads to a slice's rows */
    LONG_SQL_BYTES = 64 * 1024 /* parsing it for each of many slices would outweigh the balance */
};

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
                                order_is_uncertain || cuts_may_be_misread(p, cuts)};
    const range_set in_key_rows = {p->dialect, KEY_AT(aliased, 0), cuts, false};
    const size_t count = p->spec->split.slices > 0 ? p->spec->split.slices : cuts->len + 1;
    const bool may_be_recut = p->spec->split.slices == 0 && !p->plan->user_decides;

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

static double slices_for_job(const planner *p, double bytes)
{
    if (p->plan->is_ordered)
        return ceil(bytes / ORDERED_SLICE_BYTES);
    const double small = ceil(bytes / SLICE_BYTES);
    if (KEY_AT(p->shape->keys, 0)->is_row_address)
        return small;
    return MAX(MIN(small, MOST_SMALL_PER_JOB), ceil(bytes / GROWN_SLICE_BYTES));
}

/* More slices than jobs let a job that is done early take more of the work. */
static size_t slice_count(const planner *p, double rows)
{
    const partread_relation *table = KEY_AT(p->shape->keys, 0)->table;
    const size_t jobs = fixed_slice_count(p);

    if (p->spec->split.slices > 0 || p->plan->user_decides || !reaches_rows_directly(p) ||
        strlen(p->unsplit_sql) > LONG_SQL_BYTES)
        return jobs;
    const double bytes = rows * table->bytes / MAX(table->rows, 1);
    const double per_job = slices_for_job(p, bytes / (double)jobs);
    /* Each slice's plan visits every partition. */
    const double most = table->leaf_count > MANY_LEAVES ? 3
                        : p->plan->is_ordered           ? MOST_ORDERED_PER_JOB
                                                        : MOST_PER_JOB;
    return jobs * MIN((size_t)CLAMP(per_job, 1, most), MAX(MOST_SLICES / jobs, 1));
}

static partread_status make_slices(range_search *r, const key_spread *spread, size_t parts,
                                   partread_error *err)
{
    planner *p = r->p;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GPtrArray) cuts = NULL;

    if (spread != NULL) {
        g_autofree double *shares = g_new(double, parts);
        cuts_taper(shares, parts, fixed_slice_count(p));
        cuts = spread_cut(spread, &r->request, shares, parts, rows);
    } else {
        const double each = MAX(p->whole.rows >= 0 ? p->whole.rows : p->catalog->rows, 0) / (double)parts;
        TRY(cut_bounds(p, parts, &cuts, err));
        while (cuts != NULL && rows->len < parts)
            g_array_append_val(rows, each);
    }
    g_ptr_array_set_size(p->plan->slices, 0);
    if (cuts == NULL)
        return PARTREAD_OK;
    const partread_status status = drop_unsound_cuts(p, p->db, r->key_rows, cuts, rows, err);
    if (status == PARTREAD_ERR_INPUT)
        obstruct(p, keep(p, "the server cannot compare the key with its cuts (%s)", err->message));
    add_slices(p, cuts, rows, r->order_is_uncertain, NULL, p->plan->slices);
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}

/* What a middle slice costs the server, as a share of the whole query; 0 if that is unknown. */
static partread_status relative_cost(const range_search *r, double *cost, partread_error *err)
{
    const planner *p = r->p;
    const GPtrArray *slices = p->plan->slices;
    partread_estimate slice = {.rows = -1, .cost = -1};

    if (r->is_large && p->whole.cost > 0 && slices->len > 1)
        TRY(database_estimate(p->db, ((const plan_slice *)slices->pdata[slices->len / 2])->sql, &slice, err));
    *cost = slice.cost > 0 ? slice.cost / p->whole.cost : 0;
    return PARTREAD_OK;
}

static partread_status check_for_scans(range_search *r, const key_spread *spread, bool *rescans,
                                       partread_error *err)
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
    if (!reaches_rows_directly(p) && (cost == 0 || cost > 0.6))
        warn_of_scans(p, keep(p, "no index can be used for %s", name));
    else if (*rescans && p->explains)
        warn_of_scans(p, keep(p, "the server finds that cheaper than the index on %s", name));
    return PARTREAD_OK;
}

/* As many slices as the server can read without repeating much of its work. */
static partread_status make_affordable_slices(range_search *r, const key_spread *spread, size_t *parts,
                                              partread_error *err)
{
    planner *p = r->p;
    const size_t few = fixed_slice_count(p);

    for (*parts = reaches_rows_directly(p) ? *parts : MOST_SCANS; *parts > 1 && p->obstacle == NULL;
         *parts = *parts > 4 * few ? 3 * few
                  : *parts > few   ? few
                                   : (*parts + 1) / 2) {
        bool is_affordable = false;
        TRY(make_slices(r, spread, *parts, err));
        if (p->plan->slices->len > 1)
            TRY(slices_are_affordable(p, r->key_rows, &is_affordable, err));
        if (is_affordable)
            return PARTREAD_OK;
    }
    refuse_costly_split(p);
    return PARTREAD_OK;
}

static partread_status cut_if_affordable(range_search *r, key_spread **spread, partread_error *err)
{
    planner *p = r->p;
    size_t parts = r->request.parts;
    bool is_selective = false;
    const bool is_address = KEY_AT(p->shape->keys, 0)->is_row_address;

    if ((p->whole.cost < 0 && !looks_affordable(p, 2)) || !(is_address || may_weigh_another_key(p))) {
        refuse_costly_split(p);
        return PARTREAD_OK;
    }
    p->keys_weighed += !is_address;
    TRY(measure_key_cheaply(r, spread, err));
    if (p->obstacle == NULL)
        TRY(make_affordable_slices(r, *spread, &parts, err));
    if (p->obstacle == NULL && (p->whole.rows >= 0 ? p->whole.rows : p->whole.cost) >= REMEASURED_ROWS)
        TRY(has_selective_filter(r, &is_selective, err));
    if (!is_selective)
        return PARTREAD_OK;
    g_clear_pointer(spread, spread_free);
    TRY(measure_own_rows(r, spread, err));
    return *spread != NULL ? make_slices(r, *spread, MIN(slice_count(p, spread_rows(*spread)), parts), err)
                           : PARTREAD_OK;
}

static partread_status cut_as_asked(range_search *r, key_spread **spread, bool *rescans, partread_error *err)
{
    planner *p = r->p;
    const partread_kind kind = KEY_AT(p->shape->keys, 0)->column.kind;

    if (p->uses_bounds) {
        r->order_is_uncertain = (!kind_is_numeric(kind) && kind != PARTREAD_KIND_DATE) ||
                                (dialect_has(p->dialect, TRAIT_LOOSE_TYPES) && !p->select->has_own_slot);
        TRY(make_slices(r, NULL, r->request.parts, err));
    }
    if (p->plan->slices->len == 0) {
        r->order_is_uncertain = false;
        TRY(measure_key(r, spread, err));
        if (*spread == NULL)
            return PARTREAD_OK;
        TRY(make_slices(r, *spread, MIN(slice_count(p, spread_rows(*spread)), r->request.parts), err));
    }
    return check_for_scans(r, *spread, rescans, err);
}

partread_status cut_range(planner *p, bool *rescans, partread_error *err)
{
    GArray *keys = p->shape->keys;
    const partread_relation *table = KEY_AT(keys, 0)->table;
    range_search r = {.p = p,
                      .request = {p->db, p->dialect, KEY_AT(keys, 0), 1,
                                  slice_count(p, table != NULL ? table->rows : 0), false},
                      .is_large = p->catalog->rows > SMALL_SOURCE_ROWS,
                      .key_rows = p->shape->key_rows};
    g_autoptr(key_spread) spread = NULL;

    TRY(p->weighs && !reads_each_row_once(p) ? cut_if_affordable(&r, &spread, err)
                                             : cut_as_asked(&r, &spread, rescans, err));
    if (p->obstacle == NULL && p->spec->split.key == NULL)
        g_array_set_size(keys, spread != NULL ? (guint)spread->depth : 1);
    return PARTREAD_OK;
}

partread_status planner_recut(const planner *p, database db, const plan_slice *slice, double rows_seen,
                              size_t jobs, GPtrArray **out, partread_error *err)
{
    const size_t parts = reaches_rows_directly(p) ? 4 * jobs : jobs;
    spread_request request = {db, p->dialect, KEY_AT(p->shape->keys, 0), 1, parts, false};
    g_autofree double *shares = g_new(double, parts);
    g_autoptr(key_spread) spread = NULL;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(double));

    TRY(measure_deep_enough(&request, p->shape->keys->len, p->shape->key_rows, slice->key_filter,
                            MAX(rows_seen, p->catalog->rows / 2), &spread, err));
    cuts_taper(shares, parts, jobs);
    g_autoptr(GPtrArray) cuts = spread_cut(spread, &request, shares, parts, rows);
    TRY(drop_unsound_cuts(p, db, p->shape->key_rows, cuts, rows, err));
    *out = plan_slices_new();
    add_slices(p, cuts, rows, false, slice, *out);
    return PARTREAD_OK;
}

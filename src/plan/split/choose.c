/* choose.c - pick the keys and the method, and make sure that the server accepts the result.
 *
 * What the user named is the only candidate. Otherwise the catalog gives several, and the first one
 * that is safe wins; if none is, the first one's obstacle is the reason for reading in one slice. */
#include "plan/split/state.h"
#include "plan/sql/order.h"

#include <string.h>

enum { MAX_CANDIDATES = 12, MAX_SORT_KEYS = 4 };

static bool has_users_slots(const planner *p)
{
    return p->select->slots->len > 0 && !p->select->has_own_slot;
}

static bool is_sorted(const planner *p)
{
    return p->tree != NULL && !span_is_empty(tree_result(p->tree)->order_by);
}

static void adopt(planner *p, const candidate *choice)
{
    read_plan *plan = p->plan;

    p->method = plan->method = choice->method;
    g_clear_pointer(&p->shape, shape_free);
    g_ptr_array_set_size(plan->slices, 0);
    g_free(plan->reason);
    plan->reason = g_strdup(choice->reason);
}

static void name_keys(const planner *p)
{
    g_ptr_array_set_size(p->plan->key, 0);
    for (guint i = 0; i < p->shape->keys->len; i++)
        if (!KEY_AT(p->shape->keys, i)->is_row_address)
            g_ptr_array_add(p->plan->key, g_strdup(KEY_AT(p->shape->keys, i)->name));
}

/* A hash that is not exact must not reach below a GROUP BY or DISTINCT, not even in a view. */
static bool needs_wrapper(const planner *p)
{
    return p->select->has_own_slot ? p->method == METHOD_HASH && p->catalog->combines_rows
                                   : p->select->slots->len == 0 && !p->plan->user_decides;
}

static partread_status build_shape(planner *p, GArray *keys, partread_error *err)
{
    return needs_wrapper(p) ? shape_wrapped(p, keys, err) : shape_in_place(p, keys, err);
}

/* The analysis is light, so the server has the last word on whether the rewrite means the same. */
static partread_status check_with_server(planner *p, database db, partread_error *err)
{
    const plan_slice *slice = p->plan->slices->pdata[0];
    column_list columns;

    if (p->plan->user_decides)
        return database_describe(db, slice->sql, &columns, err);
    TRY(database_try_describe(db, slice->sql, &columns, err));
    if (columns.at == NULL && p->columns.count > 0) {
        obstruct(p, keep(p, "the server refuses the split form of the query (%s)", err->message));
        return PARTREAD_OK;
    }
    bool is_same = columns.count == p->columns.count;
    for (size_t i = 0; is_same && !dialect_has(p->dialect, TRAIT_LOOSE_TYPES) && i < columns.count; i++)
        is_same = columns.at[i].kind == p->columns.at[i].kind;
    if (!is_same)
        obstruct(p, "splitting the query would change the type of a column");
    return PARTREAD_OK;
}

/* Makes the slices, except where those must wait for the snapshot. */
static partread_status cut_now(planner *p, bool *rescans, partread_error *err)
{
    *rescans = false;
    if (p->shape == NULL)
        return PARTREAD_OK;
    /* Even one slice has to apply the filter of --values. */
    if (p->spec->split.values != NULL)
        TRY(cut_values(p, p->db, false, err));
    else if (p->obstacle != NULL || p->method == METHOD_VALUE || p->method == METHOD_CUSTOM)
        return PARTREAD_OK;
    else if (p->method == METHOD_RANGE || p->method == METHOD_PHYSICAL)
        TRY(cut_range(p, rescans, err));
    else if (p->weighs)
        refuse_costly_split(p);
    else
        cut_buckets(p);
    return p->obstacle == NULL ? check_with_server(p, p->db, err) : PARTREAD_OK;
}

static partread_status try_candidate(planner *p, const candidate *choice, bool *rescans, partread_error *err)
{
    adopt(p, choice);
    TRY(build_shape(p, choice->keys, err));
    return cut_now(p, rescans, err);
}

static partread_status try_found_keys(planner *p, partread_error *err)
{
    g_autoptr(GArray) candidates = NULL;
    const guint warnings = p->plan->warnings->len;
    const char *first_obstacle = NULL;

    TRY(keys_found(p, &candidates, err));
    guint by_address = 0;
    for (guint i = 0; i < candidates->len; i++)
        if (g_array_index(candidates, candidate, i).method == METHOD_PHYSICAL && by_address == 0)
            by_address = i;

    for (guint i = 0; i < MIN(candidates->len, (guint)MAX_CANDIDATES) || (i > 0 && i == by_address); i++) {
        bool rescans = false;
        p->obstacle = NULL;
        g_ptr_array_set_size(p->plan->warnings, (gint)warnings);
        TRY(try_candidate(p, &g_array_index(candidates, candidate, i), &rescans, err));
        if (p->obstacle == NULL && !(rescans && by_address > i))
            return PARTREAD_OK;
        if (p->obstacle == NULL)
            i = by_address - 1;
        else if (first_obstacle == NULL)
            first_obstacle = p->obstacle;
    }
    g_ptr_array_set_size(p->plan->warnings, (gint)warnings);
    p->obstacle = first_obstacle != NULL ? first_obstacle
                                         : "no column that suits the method was found; name one with --key";
    return PARTREAD_OK;
}

static GArray *sort_keys(const planner *p)
{
    const sql_text *text = p->select->text;
    GArray *keys = keys_new();

    for (guint i = 0; i < MIN(p->order->len, (guint)MAX_SORT_KEYS); i++) {
        const sort_term *term = &g_array_index(p->order, sort_term, i);
        g_autofree char *sql = sql_render(text, term->expr);
        split_key key = {.name = keep(p, "%s", sql), .position = -1, .expr = term->expr};
        key.in_from = key.name;
        if (term->position >= 0)
            key = key_from_position(p, (size_t)term->position);
        else if (expr_as_ref(text, term->expr, &key.ref))
            key.name = key.ref.name;
        key.is_descending = term->is_descending;
        key.nulls_last = term->nulls_last;
        g_array_append_val(keys, key);
    }
    return keys;
}

/* Where the dialect cannot know at which end NULL sorts, the server shows it, once for each direction. */
static partread_status ask_null_order(const planner *p, GArray *keys, partread_error *err)
{
    const char *question = dialect_template(p->dialect, "null_order");
    bool is_known[2] = {false}, is_last[2] = {false};

    for (guint i = 0; question != NULL && i < keys->len; i++) {
        const bool descends = KEY_AT(keys, i)->is_descending;
        if (g_array_index(p->order, sort_term, i).places_nulls)
            continue;
        if (!is_known[descends]) {
            g_autofree char *sql = template_fill(question, "direction", descends ? "DESC" : "ASC", NULL);
            g_autoptr(GPtrArray) rows = NULL;
            TRY(database_rows(p->db, sql, &rows, err));
            is_known[descends] = true;
            is_last[descends] = rows->len > 0 && answer_text(rows, 0, 0) != NULL;
        }
        KEY_AT(keys, i)->nulls_last = is_last[descends];
    }
    return PARTREAD_OK;
}

static bool is_same_key(const planner *p, const split_key *given, const split_key *sorted)
{
    const sql_item *item = block_item_at(query_first_block(tree_result(p->tree)), sorted->position);
    sql_ref ref;

    return dialect_same_name(p->dialect, given->name, sorted->name) ||
           (item != NULL && expr_as_ref(p->select->text, item->expr, &ref) &&
            dialect_same_name(p->dialect, given->name, ref.name));
}

/* Slices that follow the first sort key can come out in turn, and the server does every comparison. */
static partread_status split_in_order(planner *p, const GArray *given, partread_error *err)
{
    if (p->order == NULL) {
        obstruct(p, "its ORDER BY cannot be repeated outside the query; sort by result columns");
        return PARTREAD_OK;
    }
    g_autoptr(GArray) keys = sort_keys(p);
    const bool is_same = given == NULL || is_same_key(p, KEY_AT(given, 0), KEY_AT(keys, 0));
    /* With no snapshot a new value can turn up, and only a range has a place for it in the order. */
    const bool keeps_values = is_same && given != NULL && p->method == METHOD_VALUE && p->has_snapshots;
    const bool is_obeyed = is_same && (keeps_values || p->method == METHOD_AUTO || p->method == METHOD_RANGE);
    bool rescans = false;

    p->uses_bounds = p->uses_bounds && is_same;
    if (p->spec->node.has_slice && !p->uses_bounds) {
        obstruct(p, "nodes can keep an ORDER BY only with --lower and --upper on its first key");
        return PARTREAD_OK;
    }
    if (keeps_values)
        g_array_set_size(keys, 1);
    TRY(ask_null_order(p, keys, err));
    const split_method asked = p->method;
    adopt(p, &(candidate){keys, keeps_values ? METHOD_VALUE : METHOD_RANGE,
                          "the first key of ORDER BY, so that the slices come out in order"});
    p->plan->is_ordered = true;
    TRY(shape_wrapped(p, keys, err));
    TRY(cut_now(p, &rescans, err));
    if (p->obstacle == NULL && !is_obeyed)
        plan_warn(p->plan, "splitting by range on %s instead of %s%s%s, because only that keeps the ORDER BY",
                  KEY_AT(keys, 0)->name, asked == METHOD_AUTO ? "" : method_names[asked],
                  given == NULL          ? ""
                  : asked == METHOD_AUTO ? "on "
                                         : " on ",
                  given == NULL ? "" : KEY_AT(given, 0)->name);
    return PARTREAD_OK;
}

static split_method method_for_given_keys(const planner *p)
{
    if (p->method != METHOD_AUTO)
        return p->method;
    return p->spec->node.has_slice ? METHOD_HASH : METHOD_RANGE;
}

static partread_status split_on_given(planner *p, GArray *given, partread_error *err)
{
    const candidate choice = {given, method_for_given_keys(p),
                              p->spec->split.key != NULL   ? "named by --key"
                              : p->method == METHOD_CUSTOM ? "the primary key"
                              : p->uses_bounds             ? "named by --bounds-column"
                                                           : "named by the placeholder"};
    bool rescans = false;

    if (!is_sorted(p) || p->plan->user_decides)
        return try_candidate(p, &choice, &rescans, err);
    if (p->spec->split.values != NULL) {
        obstruct(p, "--values cannot be split and still keep the ORDER BY");
        return try_candidate(p, &choice, &rescans, err);
    }
    /* The key has to exist, and a placeholder has to be safe, although the order decides the cuts. */
    const split_method asked = p->method;
    const char *obstacle = p->obstacle;
    adopt(p, &choice);
    TRY(build_shape(p, given, err));
    p->method = asked;
    if (!has_users_slots(p))
        p->obstacle = obstacle;
    return p->obstacle == NULL ? split_in_order(p, given, err) : PARTREAD_OK;
}

static partread_status split_without_keys(planner *p, split_method method, const char *reason,
                                          partread_error *err)
{
    g_autoptr(GArray) none = keys_new();
    bool rescans = false;

    return try_candidate(p, &(candidate){none, method, reason}, &rescans, err);
}

static partread_status split_somehow(planner *p, partread_error *err)
{
    const statement *select = p->select;
    g_autoptr(GArray) given = NULL;

    if (select->has_node_number && select->implied == METHOD_AUTO)
        return split_without_keys(p, METHOD_MODULUS, "the query's own [[node-number]]", err);
    if (p->tree == NULL && (p->spec->split.values != NULL || p->plan->user_decides))
        return error_input(err, "the key cannot be found, because %s; put the filter in the query",
                           p->catalog->hazard);
    if (p->tree == NULL)
        return PARTREAD_OK;

    if (p->method != METHOD_PHYSICAL)
        TRY(keys_given(p, &given, err));
    if (given != NULL)
        return split_on_given(p, given, err);
    if (p->method == METHOD_CUSTOM)
        return error_input(err, "--split custom needs a key, and these rows have no primary key; add --key");
    if (p->method == METHOD_VALUE && select->has_own_slot && p->spec->split.values == NULL)
        return split_without_keys(p, METHOD_VALUE, "the table's own partitions", err);
    if (p->method == METHOD_VALUE)
        return error_input(err,
                           "splitting by value needs a column, or a partitioned table; name one with --key");
    if (p->obstacle != NULL)
        return PARTREAD_OK;
    return is_sorted(p) && !p->plan->user_decides ? split_in_order(p, NULL, err) : try_found_keys(p, err);
}

static partread_status conclude(planner *p, partread_error *err)
{
    if (p->obstacle != NULL && p->plan->user_decides)
        return error_input(err, "the query's placeholders cannot be filled: %s", p->obstacle);
    if (p->obstacle != NULL) {
        plan_fall_back(p->plan, p->obstacle);
        return PARTREAD_OK;
    }
    name_keys(p);
    p->plan->is_ordered = is_sorted(p);
    return PARTREAD_OK;
}

partread_status choose_split(planner *p, partread_error *err)
{
    const split_method asked = p->method;

    TRY(split_somehow(p, err));
    if (asked == METHOD_PHYSICAL && p->method != asked && p->obstacle == NULL && !is_sorted(p))
        plan_warn(p->plan,
                  "splitting by %s instead of physical, because these rows have no page number or row id",
                  method_names[p->method]);
    return conclude(p, err);
}

partread_status planner_cut(planner *p, database db, bool is_in_snapshot, partread_error *err)
{
    if (!planner_cuts_in_snapshot(p))
        return PARTREAD_OK;
    TRY(p->method == METHOD_CUSTOM ? cut_custom(p, db, err)
        : p->shape->keys->len == 0 ? cut_partitions(p, db, err)
                                   : cut_values(p, db, is_in_snapshot, err));
    if (p->obstacle == NULL)
        TRY(check_with_server(p, db, err));
    return conclude(p, err);
}

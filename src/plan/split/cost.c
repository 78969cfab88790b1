/* cost.c - let auto split a query only where the server's work stays about the same.
 *
 * A slice should cost its share of the whole. What it costs beyond that, every slice repeats: a scan that no
 * index narrows, a sort below a window, the other side of a join, a connection. */
#include "plan/split/state.h"

/* Below this many rows, repeating all of the work is quicker than weighing it. */
#define WEIGHED_ROWS 10000.0
/* The work that a split may add, as a share of the unsplit query's. Estimates are rough, so this is well
 * under the double that would be too much. */
#define MOST_ADDED_WORK 0.4
/* A cost below this share of the rows means that an index leads to them. */
#define INDEXED_SHARE 0.1
/* What a slow login costs, in usual ones. */
#define SLOW_LOGIN 30
enum { FEW_JUDGED = 3, MOST_JUDGED = 8, LEAST_KEYS_WEIGHED = 2 };

static bool is_left_to_auto(const planner *p)
{
    return planner_is_free(p) && p->spec->split.key == NULL;
}

partread_status check_for_lookup(planner *p, bool *is_lookup, partread_error *err)
{
    if (is_left_to_auto(p) && (p->select->has_users_sql || p->select->table->is_view))
        TRY(database_estimate(p->db, p->unsplit_sql, &p->whole, err));
    *is_lookup = p->whole.is_lookup;
    return PARTREAD_OK;
}

bool reads_whole_table(const planner *p)
{
    const catalog *found = p->catalog;
    return found->relations->len == 1 && !found->has_filter && !found->combines_rows &&
           !found->has_set_operation;
}

bool reaches_rows_directly(const planner *p)
{
    const split_key *first = KEY_AT(p->shape->keys, 0);
    return first->is_row_address || key_index(p, first) != NULL;
}

/* The work that may be repeated, once the connections for so many slices are paid for. */
static double spare_work(const planner *p, size_t slices)
{
    const double sent = p->catalog->combines_rows ? 0 : p->whole.rows >= 0 ? p->whole.rows : p->whole.cost;
    /* Connections alone never keep a small source, or a large result, from being split in two. */
    const bool gets_two =
        p->catalog->rows <= SMALL_SOURCE_ROWS || (p->whole.rows >= 0 && sent > SMALL_SOURCE_ROWS);
    const size_t connections = slices <= 2 && gets_two ? 0 : MIN(slices, p->spec->resources.jobs);
    /* Two logins run side by side on any client. */
    const size_t logins =
        connections + (p->has_slow_logins && connections > 2 ? connections * SLOW_LOGIN : 0);

    return MOST_ADDED_WORK * (p->whole.cost + sent * dialect_number(p->dialect, "row_cost")) -
           (double)logins * dialect_number(p->dialect, "connection_cost");
}

/* A driver that knows no rows cannot tell a lookup from a wide range of an index, so the rows are counted. */
static partread_status has_few_rows(const planner *p, bool *out, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    *out = p->catalog->combines_rows;
    if (*out)
        return PARTREAD_OK;
    g_autofree char *sql = dialect_wrap(p->dialect, p->unsplit_sql, p->columns.at, p->columns.count, "1");
    const partread_status status =
        database_first_rows(p->db, p->dialect, sql, (uint32_t)WEIGHED_ROWS, &rows, err);
    *out = status == PARTREAD_OK && rows->len < (guint)WEIGHED_ROWS;
    return status == PARTREAD_ERR_INPUT ? PARTREAD_OK : status;
}

partread_status is_too_light_to_split(const planner *p, bool *out, partread_error *err)
{
    *out = false;
    if (!p->weighs || p->obstacle != NULL || p->whole.cost < 0 || p->catalog->rows <= SMALL_SOURCE_ROWS ||
        (p->select->has_own_slot && reads_whole_table(p)))
        return PARTREAD_OK;
    if (p->whole.rows < 0 && p->catalog->has_filter && p->whole.cost < p->catalog->rows * INDEXED_SHARE)
        return has_few_rows(p, out, err);
    *out = spare_work(p, 2) <= 0;
    return PARTREAD_OK;
}

partread_status estimate_whole(planner *p, partread_error *err)
{
    const catalog *found = p->catalog;
    /* Where the client library holds a statement's rows, slices are what bounds the memory. */
    const bool needs_slices = p->buffers_results || dialect_has(p->dialect, TRAIT_GAINS_FROM_SCANS);

    /* A driver that knows no rows has its costs from the tables, which it has only now been asked for. */
    if (p->whole.rows < 0 && found->rows > WEIGHED_ROWS && !p->spec->node.has_slice)
        TRY(database_estimate(p->db, p->unsplit_sql, &p->whole, err));
    p->weighs = is_left_to_auto(p) && (needs_slices ? found->combines_rows && found->rows > SMALL_SOURCE_ROWS
                                                    : MAX(found->rows, p->whole.rows) > WEIGHED_ROWS);
    return PARTREAD_OK;
}

void refuse_costly_split(planner *p)
{
    obstruct(p, "each slice would repeat much of the server's work; -n or --split splits it all the same");
}

bool reads_each_row_once(const planner *p)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    const partread_index *index = key_index(p, key);

    return p->select->has_own_slot && reads_whole_table(p) &&
           (key->is_row_address || (index != NULL && index->is_unique));
}

/* The rows of each table, as often as a FROM names it. */
static double rows_in_sources(const catalog *found)
{
    GHashTableIter each;
    void *relation = NULL;
    double rows = 0;

    g_hash_table_iter_init(&each, found->by_source);
    while (g_hash_table_iter_next(&each, NULL, &relation))
        rows += relation != NULL ? ((const partread_relation *)relation)->rows : 0;
    return rows;
}

/* With no estimate, every other table counts as read in full by each slice. */
bool looks_affordable(const planner *p, size_t slices)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);

    return reaches_rows_directly(p) && !p->catalog->combines_rows &&
           (rows_in_sources(p->catalog) - key->table->rows) * (double)(slices - 1) <=
               MOST_ADDED_WORK * key->table->rows;
}

/* The share is the server's own estimate too, so that an error in both cancels out. */
static partread_status repeated_cost(const planner *p, const plan_slice *slice, const char *key_rows,
                                     double *out, partread_error *err)
{
    const double table_rows = MAX(KEY_AT(p->shape->keys, 0)->table->rows, 1);
    partread_estimate own, keys;

    TRY(database_estimate(p->db, slice->sql, &own, err));
    TRY(database_estimate(p->db,
                          keep(p, "SELECT * FROM (%s)%sr WHERE %s", key_rows,
                               dialect_before_alias(p->dialect), slice->key_filter),
                          &keys, err));
    const double share = reaches_rows_directly(p) && keys.cost >= 0
                             ? (keys.rows >= 0 ? keys.rows : keys.cost) / table_rows
                             : slice->rows / table_rows;
    *out = own.cost >= 0 ? own.cost - MIN(share, 1) * p->whole.cost : p->whole.cost;
    return PARTREAD_OK;
}

static bool is_filtered_on_key(const planner *p)
{
    const sql_block *block = query_first_block(p->tree->root);
    const char *column = KEY_AT(p->shape->keys, 0)->table_column;

    for (uint32_t i = block->where.begin; p->tree->blocks->len == 1 && i < block->where.end; i++)
        if (token_is_name(p->tree->text, i) &&
            dialect_same_name(p->dialect, token_name(p->tree->text, i), column))
            return true;
    return false;
}

bool may_weigh_another_key(const planner *p)
{
    return p->keys_weighed < LEAST_KEYS_WEIGHED || (reaches_rows_directly(p) && is_filtered_on_key(p)) ||
           p->keys_weighed * dialect_number(p->dialect, "connection_cost") <= spare_work(p, 2) / 2;
}

/* Where the query itself takes a range of the key, estimates cannot tell a slice from the whole: SQLite gives
 * every range one cost, and InnoDB none more than half of the table. */
static partread_status has_wide_range(const planner *p, bool *out, partread_error *err)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    const partread_index *index = key_index(p, key);
    const guint slices = p->plan->slices->len;
    bool is_few = true;

    *out = false;
    if (!is_filtered_on_key(p) || !looks_affordable(p, slices))
        return PARTREAD_OK;
    if (p->whole.rows >= 0)
        is_few = index == NULL || !index->is_primary || spare_work(p, slices) <= 0;
    else if (p->whole.cost <= key->table->rows / 2)
        TRY(has_few_rows(p, &is_few, err));
    *out = !is_few;
    return PARTREAD_OK;
}

/* What the slices would repeat in all, judged by so many of them at even steps. */
static partread_status judge_slices(const planner *p, const char *key_rows, guint count, double allowed,
                                    guint *within, double *total, partread_error *err)
{
    const GPtrArray *slices = p->plan->slices;

    count = MIN(count, slices->len);
    *within = 0;
    *total = 0;
    for (guint i = 0; i < count; i++) {
        double repeated = 0;
        TRY(repeated_cost(p, slices->pdata[(2 * i + 1) * slices->len / (2 * count)], key_rows, &repeated,
                          err));
        *within += repeated * slices->len <= allowed;
        *total += repeated * slices->len / count;
    }
    return PARTREAD_OK;
}

partread_status slices_are_affordable(const planner *p, const char *key_rows, bool *out, partread_error *err)
{
    const guint slices = p->plan->slices->len;
    const double allowed = spare_work(p, slices);
    guint within = 0;
    double total = 0;

    *out = p->whole.cost < 0 && looks_affordable(p, slices);
    if (p->whole.cost >= 0 && allowed > 0)
        TRY(judge_slices(p, key_rows, FEW_JUDGED, allowed, &within, &total, err));
    /* Slices differ where a filter puts its rows into some of them, or the server scans for the larger. */
    if (within > 0 && within < FEW_JUDGED && slices > FEW_JUDGED)
        TRY(judge_slices(p, key_rows, MOST_JUDGED, allowed, &within, &total, err));
    *out = *out || (within > 0 && total <= allowed);
    return *out || p->whole.cost < 0 ? PARTREAD_OK : has_wide_range(p, out, err);
}

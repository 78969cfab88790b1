/* found_keys.c - what could be split on when the user names no key, the cheapest first.
 *
 * Nodes that read one slice each must choose alike without talking, so for them nothing here may
 * depend on an estimate. */
#include "plan/split/state.h"
#include "plan/sql/order.h"

enum { MAX_HASHED_COLUMNS = 4, MAX_INDEX_COLUMNS = 4 };

/* A result column beats one that has to be added, among tables of about one size. */
typedef enum {
    RANK_PRIMARY,
    RANK_UNIQUE,
    RANK_INDEXED,
    RANK_ADDRESS,
    RANK_HIDDEN_INDEX,
    RANK_UNINDEXED
} key_rank;

typedef struct {
    candidate choice;
    key_rank rank;
    int size_class;
    guint found_as;
} ranked;

typedef struct {
    planner *p;
    const sql_block *block; /* whose FROM a key can be taken from, or NULL */
    GArray *visible;        /* of split_key: the columns at hand, traced */
    GArray *found;          /* of ranked */
} search;

static void clear_candidate(void *data)
{
    g_array_unref(((candidate *)data)->keys);
}

static split_method method_for_keys(const planner *p)
{
    if (p->method != METHOD_AUTO && p->method != METHOD_PHYSICAL)
        return p->method;
    return p->spec->node.has_slice ? METHOD_HASH : METHOD_RANGE;
}

/* Takes keys. */
static void offer(search *s, GArray *keys, split_method method, key_rank rank, const char *reason)
{
    const partread_relation *table = keys->len > 0 ? KEY_AT(keys, 0)->table : NULL;
    ranked entry = {{keys, method, reason}, rank, 0, s->found->len};

    if (table != NULL && rank != RANK_UNINDEXED && !s->p->spec->node.has_slice)
        entry.size_class = (int)g_bit_storage((gulong)(table->rows / SMALL_SOURCE_ROWS)) / 2;
    /* An index that only points to the rows reads them out of their order, at several times the cost. */
    if (s->p->weighs && rank == RANK_INDEXED && entry.size_class > 0)
        entry.size_class--;
    g_array_append_val(s->found, entry);
}

static bool suits(const planner *p, const split_key *key)
{
    if (p->method == METHOD_MODULUS)
        return key->column.kind == PARTREAD_KIND_INTEGER;
    return key->column.kind != PARTREAD_KIND_OTHER;
}

static const split_key *visible_column(const search *s, const partread_relation *table, const char *name)
{
    for (guint i = 0; i < s->visible->len; i++)
        if (KEY_AT(s->visible, i)->table == table &&
            dialect_same_name(s->p->dialect, KEY_AT(s->visible, i)->table_column, name))
            return KEY_AT(s->visible, i);
    return NULL;
}

static const char *index_reason(const planner *p, const partread_relation *table, const partread_index *index)
{
    const char *kind = index->is_primary ? "primary key" : index->is_unique ? "unique index" : "index";
    return p->select->table != NULL && p->catalog->relations->len == 1
               ? kind
               : keep(p, "%s of %s", kind, table->name);
}

static GArray *only(const split_key *key)
{
    return g_array_append_vals(keys_new(), key, 1);
}

static void offer_indexed_column(search *s, const split_key *first, const partread_index *index)
{
    const planner *p = s->p;
    const key_rank rank = index->is_primary ? RANK_PRIMARY : index->is_unique ? RANK_UNIQUE : RANK_INDEXED;
    const char *reason = index_reason(p, first->table, index);
    GArray *keys = only(first);

    for (size_t i = 1; p->method != METHOD_MODULUS && i < MIN(index->column_count, (size_t)MAX_INDEX_COLUMNS);
         i++) {
        const split_key *next = visible_column(s, first->table, index->columns[i]);
        if (next == NULL || !suits(p, next))
            break;
        g_array_append_vals(keys, next, 1);
    }
    offer(s, keys, method_for_keys(p), rank, reason);
    if (keys->len > 1)
        offer(s, only(first), method_for_keys(p), rank, reason);
}

static void offer_visible_columns(search *s)
{
    const planner *p = s->p;
    g_autoptr(GArray) hashed = keys_new();

    for (guint i = 0; i < s->visible->len; i++) {
        const split_key *key = KEY_AT(s->visible, i);
        if (suits(p, key) && key_index(p, key) != NULL)
            offer_indexed_column(s, key, key_index(p, key));
        if (suits(p, key) && hashed->len < MAX_HASHED_COLUMNS)
            g_array_append_vals(hashed, key, 1);
    }
    /* Hashing needs no measuring, and several columns spread the rows where one might not. */
    const bool may_hash =
        p->method == METHOD_AUTO || p->method == METHOD_PHYSICAL || p->method == METHOD_HASH;
    const bool is_cheap_to_repeat = !p->catalog->combines_rows && p->catalog->relations->len > 0;
    if (hashed->len > 0 && may_hash && (is_cheap_to_repeat || method_for_keys(p) == METHOD_HASH))
        offer(s, g_array_ref(hashed), METHOD_HASH, RANK_UNINDEXED,
              "no index can find a part of these rows, so their first columns are hashed");
    for (guint i = 0; i < s->visible->len; i++) {
        const split_key *key = KEY_AT(s->visible, i);
        if (suits(p, key) && key_index(p, key) == NULL &&
            (key->table != NULL || !planner_is_free(p) || p->catalog->documents->len > 1 ||
             p->catalog->has_set_operation))
            offer(s, only(key), method_for_keys(p), RANK_UNINDEXED,
                  "the first column that can be split; none has an index");
    }
}

static split_key source_key(const search *s, const sql_source *source, const partread_relation *table,
                            const char *name)
{
    split_key key = key_from_name(s->p, s->block->sources->len > 1 ? source->alias : NULL, name);

    key.table = table;
    key.table_column = name;
    return key;
}

static void offer_source(search *s, const sql_source *source, const partread_relation *table)
{
    const planner *p = s->p;
    const bool is_free = p->method == METHOD_AUTO || p->method == METHOD_PHYSICAL;
    /* A key's ranges still hold after rows have moved. */
    const bool prefers_key = (p->spec->resumes || p->spec->connection.snapshot == SNAPSHOT_OFF) &&
                             p->method == METHOD_AUTO && table_primary_key(table) != NULL;

    if (table->row_address != NULL && is_free && !p->spec->node.has_slice && !prefers_key) {
        split_key key = source_key(s, source, table, table->row_address);
        key.is_row_address = true;
        offer(s, only(&key), METHOD_PHYSICAL, RANK_ADDRESS,
              keep(p, "ranges of %s by %s, which read each row once and need no index", table->name,
                   table->row_address));
    }
    /* Only a result column's type is known this early. */
    for (size_t i = 0; i < table->index_count && p->method != METHOD_MODULUS; i++) {
        const partread_index *index = &table->indexes[i];
        const split_key key = source_key(s, source, table, index->columns[0]);
        if (index->is_unique && visible_column(s, table, key.name) == NULL)
            offer(s, only(&key), method_for_keys(p), RANK_HIDDEN_INDEX, index_reason(p, table, index));
    }
    if (!p->select->has_own_slot || table->leaf_count <= 1)
        return;
    if (dialect_has(p->dialect, TRAIT_PARTITIONS_FIRST) && p->method == METHOD_AUTO &&
        !p->spec->node.has_slice)
        offer(s, keys_new(), METHOD_VALUE, RANK_ADDRESS, "the table's own partitions");
    else if (table->index_count == 0 && planner_is_free(p))
        offer(s, keys_new(), METHOD_VALUE, RANK_HIDDEN_INDEX, "the table's own partitions");
}

static partread_status find_visible(search *s, partread_error *err)
{
    planner *p = s->p;
    const bool is_beside_placeholder = p->select->slots->len > 0 && !p->select->has_own_slot;
    column_list columns = p->columns;

    if (is_beside_placeholder) {
        g_autofree char *sql = block_select(p->select->text, s->block, "*", false);
        TRY(database_try_describe(p->db, sql, &columns, err));
    }
    for (size_t i = 0; i < columns.count; i++) {
        split_key key =
            is_beside_placeholder ? key_from_name(p, NULL, columns.at[i].name) : key_from_position(p, i);
        key.column = columns.at[i];
        key_trace(p, &key);
        for (guint n = 0; is_beside_placeholder && s->block->sources->len > 1 && n < s->block->sources->len;
             n++) {
            const sql_source *source = SOURCE_AT(s->block, n);
            if (key.table != NULL && catalog_relation(p->catalog, source) == key.table) {
                key = source_key(s, source, key.table, key.table_column);
                key.column = columns.at[i];
                break;
            }
        }
        g_array_append_val(s->visible, key);
    }
    return PARTREAD_OK;
}

static int compare_ranked(const void *left, const void *right, void *data)
{
    const ranked *a = left, *b = right;
    const planner *p = data;
    /* A table is read fastest in the order in which it is stored. */
    const bool address_first = p->method == METHOD_PHYSICAL || p->select->has_own_slot;

    if (address_first && (a->rank == RANK_ADDRESS) != (b->rank == RANK_ADDRESS))
        return a->rank == RANK_ADDRESS ? -1 : 1;
    if (a->size_class != b->size_class)
        return b->size_class - a->size_class;
    return a->rank != b->rank ? (int)a->rank - (int)b->rank : (int)a->found_as - (int)b->found_as;
}

partread_status keys_found(planner *p, GArray **out, partread_error *err)
{
    g_autoptr(GArray) visible = keys_new();
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(ranked));
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    search s = {p, p->select->slots->len > 0 ? first_slot_block(p) : tree_extensible_block(p->tree), visible,
                found};

    g_array_set_clear_func(candidates, clear_candidate);
    if (p->select->slots->len == 0 || s.block != NULL)
        TRY(find_visible(&s, err));
    offer_visible_columns(&s);
    for (guint i = 0; s.block != NULL && !block_combines_rows(p->tree, s.block) && i < s.block->sources->len;
         i++) {
        const sql_source *source = SOURCE_AT(s.block, i);
        const partread_relation *table = catalog_relation(p->catalog, source);
        if (table != NULL && !table->is_view && !source->is_nullable && span_is_empty(source->columns))
            offer_source(&s, source, table);
    }
    g_array_sort_with_data(found, compare_ranked, p);
    for (guint i = 0; i < found->len; i++)
        g_array_append_val(candidates, g_array_index(found, ranked, i).choice);
    *out = g_steal_pointer(&candidates);
    return PARTREAD_OK;
}

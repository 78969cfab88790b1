/* given_keys.c - the keys that --key, --bounds-column or COL = [[part-value]] name. */
#include "base/limits.h"
#include "plan/split/state.h"
#include "plan/sql/names.h"

GArray *keys_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(split_key));
}

split_key key_from_name(const planner *p, const char *qualifier, const char *name)
{
    const char *const parts[] = {qualifier, name, NULL};
    g_autofree char *sql = name_to_sql(p->dialect, qualifier != NULL ? parts : parts + 1);
    split_key key = {.name = keep(p, "%s", name), .position = -1, .in_from = keep(p, "%s", sql)};

    key.ref = (sql_ref){qualifier != NULL ? keep(p, "%s", qualifier) : NULL, key.name};
    return key;
}

split_key key_from_position(const planner *p, size_t position)
{
    split_key key = key_from_name(p, NULL, p->columns.at[position].name);

    key.position = (int32_t)position;
    key.column = p->columns.at[position];
    return key;
}

bool server_accepts(const planner *p, const sql_text *text, const sql_block *block, const char *list,
                    bool with_where)
{
    g_autofree char *select = block_select(text, block, list, with_where);
    column_list columns;
    partread_error err;

    /* Any other failure comes up again at the next statement. */
    return database_describe(p->db, select, &columns, &err) != PARTREAD_ERR_INPUT;
}

static bool oracle_has_column(void *context, const sql_text *text, const sql_block *block, const char *name)
{
    const planner *p = context;
    g_autofree char *sql = dialect_quote_name(p->dialect, name);

    return server_accepts(p, text, block, sql, false);
}

flow_oracle planner_oracle(const planner *p)
{
    return (flow_oracle){oracle_has_column, (void *)p};
}

static int32_t result_position(const planner *p, sql_ref ref)
{
    const sql_block *block = query_first_block(tree_result(p->tree));
    sql_ref other;

    for (size_t i = 0; ref.qualifier == NULL && i < p->columns.count; i++)
        if (dialect_same_name(p->dialect, p->columns.at[i].name, ref.name))
            return (int32_t)i;
    for (guint i = 0; i < block->items->len; i++)
        if (expr_as_ref(p->select->text, ITEM_AT(block, i)->expr, &other) &&
            block_same_column(p->select->text, block, ref, other))
            return ITEM_AT(block, i)->position;
    return -1;
}

static partread_status unknown_key(const planner *p, const split_key *key, partread_error *err)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < p->columns.count && names->len < 200; i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", p->columns.at[i].name);
    return error_input(err,
                       "the key %s is not a column here, or is in several tables; give --key one such as %s",
                       key->in_from, names->str);
}

/* Beside a placeholder the key is a column of FROM, though users also give its name in the result. */
static partread_status place_in_from(planner *p, const sql_block *block, split_key *key, partread_error *err)
{
    const sql_text *text = p->select->text;
    sql_ref ref;

    if (server_accepts(p, text, block, key->in_from, false))
        return PARTREAD_OK;
    for (guint i = 0; key->ref.qualifier == NULL && i < block->items->len; i++) {
        const sql_item *item = ITEM_AT(block, i);
        if (dialect_same_name(p->dialect, item_name(text, item), key->name) &&
            expr_as_ref(text, item->expr, &ref)) {
            *key = key_from_name(p, ref.qualifier, ref.name);
            return PARTREAD_OK;
        }
    }
    /* A subquery that leans on the query around it cannot be asked alone, and will not be split. */
    return server_accepts(p, text, block, "1", false) && block->query == p->tree->root &&
                   p->select->slots->len <= 1
               ? unknown_key(p, key, err)
               : PARTREAD_OK;
}

static partread_status place_key(planner *p, split_key *key, partread_error *err)
{
    if (p->select->slots->len > 0 || p->select->has_bare_value)
        return first_slot_block(p) != NULL ? place_in_from(p, first_slot_block(p), key, err) : PARTREAD_OK;

    const int32_t position = result_position(p, key->ref);
    if (position >= 0) {
        *key = key_from_position(p, (size_t)position);
        return PARTREAD_OK;
    }
    if (!server_accepts(p, p->select->text, query_first_block(tree_result(p->tree)), key->in_from, false))
        return unknown_key(p, key, err);
    return PARTREAD_OK;
}

static partread_status compared_key(planner *p, const GArray *named, GArray *keys, partread_error *err)
{
    sql_ref ref = {NULL, NULL};

    expr_as_ref(p->select->text, SLOT_AT(p->select, 0)->column, &ref);
    const split_key key = key_from_name(p, ref.qualifier, ref.name);
    if (named->len > 1 ||
        (named->len == 1 && !dialect_same_name(p->dialect, KEY_AT(named, 0)->name, key.name)))
        return error_input(
            err, "[[part-value]] is compared with %s, but --key names something else; drop --key", key.name);
    g_array_append_val(keys, key);
    return PARTREAD_OK;
}

partread_status keys_given(planner *p, GArray **out, partread_error *err)
{
    const char *text = p->spec->split.key != NULL ? p->spec->split.key : p->spec->split.bounds_column;
    g_autoptr(GPtrArray) names = text != NULL ? name_parse_list(p->dialect, text) : g_ptr_array_new();
    g_autoptr(GArray) keys = keys_new();

    if (names->len > LIMIT_KEY_COLUMNS)
        return error_input(err, "--key has more than the limit of %d columns; name fewer", LIMIT_KEY_COLUMNS);
    for (guint i = 0; i < names->len; i++) {
        char **parts = names->pdata[i];
        const guint count = g_strv_length(parts);
        const split_key key = key_from_name(p, count > 1 ? parts[count - 2] : NULL, parts[count - 1]);
        g_array_append_val(keys, key);
    }
    const partread_index *primary = table_primary_key(p->select->table);
    for (size_t i = 0;
         text == NULL && p->method == METHOD_CUSTOM && primary != NULL && i < primary->column_count; i++) {
        const split_key key = key_from_name(p, NULL, primary->columns[i]);
        g_array_append_val(keys, key);
    }
    if (p->select->slots->len > 0 && !span_is_empty(SLOT_AT(p->select, 0)->column)) {
        g_autoptr(GArray) named = g_steal_pointer(&keys);
        keys = keys_new();
        TRY(compared_key(p, named, keys, err));
    }
    if (keys->len > 1 && (p->method == METHOD_MODULUS || p->method == METHOD_VALUE))
        return error_input(err, "%s splits on one column, and --key names %u; name one, or use --split hash",
                           method_names[p->method], keys->len);
    for (guint i = 0; i < keys->len; i++)
        TRY(place_key(p, KEY_AT(keys, i), err));
    *out = keys->len > 0 ? g_steal_pointer(&keys) : NULL;
    return PARTREAD_OK;
}

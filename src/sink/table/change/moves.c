/* moves.c - keep each key in one of the tables for periods or values.
 *
 * The keys of all rows gather in a temporary table, each with its route. At the end, every table that was
 * there before loses the rows whose key has gone into another. */
#include "plan/catalog/keys.h"
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"

#define ROUTE_COLUMN "partread_route"

static bool may_move(const load_attempt *load, const placement *p)
{
    return load->rules.column != NOT_ROUTED && load->parent == NULL && !key_has(p->key, load->rules.column);
}

static void name_keys(const load_attempt *load)
{
    g_autofree char *name = g_strdup_printf("partread_keys_%p", (const void *)load);

    target_name_work(load->committer, name);
}

partread_status moves_note(load_attempt *load, const placement *p, partread_error *err)
{
    target_conn *committer = load->committer;
    g_autofree char *rows = g_strdup(fields_get(&committer->fields, "work"));

    if (!may_move(load, p))
        return PARTREAD_OK;
    if (load->keyed != NULL &&
        !(key_includes(p->key, load->keyed->key) && p->key->len == load->keyed->key->len))
        return error_input(err, "%s and %s have different primary keys; add --match-key", load->keyed->name,
                           p->name);
    name_keys(load);
    if (load->keyed == NULL) {
        load->keyed = p;
        fields_set_list(&committer->fields, "key", p->key_names, "{name}", ", ");
        fields_set(&committer->fields, "names",
                   g_strconcat(fields_get(&committer->fields, "key"), ", 0 AS " ROUTE_COLUMN, NULL));
        TRY(matches_set_index(committer, p->key_names, err));
        TRY(target_run(committer, "merge", "begin", err));
    }
    fields_set_list(&committer->fields, "key", load->keyed->key_names, "{name}", ", ");
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint k = 0; k < p->key->len; k++)
        g_ptr_array_add(own, (char *)form_name(p->form, g_array_index(load->keyed->key, size_t, k)));
    fields_set_list(&committer->fields, "names", own, "{name}", ", ");
    fields_set(&committer->fields, "rows", g_steal_pointer(&rows));
    fields_set(&committer->fields, "route", g_strdup_printf("%u", p->from->id + 1));
    return target_run(committer, "moves", "note", err);
}

static partread_status refuse_twins(const load_attempt *load, const partread_field *key, const char *where,
                                    partread_error *err)
{
    g_autoptr(GString) shown = form_show_key(load->keyed->key_names, key);

    return error_input(
        err,
        "the key %s %s; add %s to --match-key to keep both rows, or move the row with --native, or with "
        "-t and a key of that table",
        shown->str, where, load->routing_name);
}

/* How one shape of table spells the key and the routing column. */
typedef struct {
    GPtrArray *key; /* NULL if it lacks a part */
    char *routing;  /* or NULL */
    bool has_all;   /* of the columns that are loaded */
    bool has_others;
} table_columns;

static void table_columns_free(void *data)
{
    table_columns *names = data;

    g_clear_pointer(&names->key, g_ptr_array_unref);
    g_free(names->routing);
    g_free(names);
}

static char *spell(const load_attempt *load, column_list columns, const char *name)
{
    size_t place = 0;

    return columns_match(columns, name, &place) == 1
               ? target_quote_name(&load->db->target, columns.at[place].name)
               : NULL;
}

static partread_status describe(const load_attempt *load, table_columns *out, partread_error *err)
{
    const placement *keyed = load->keyed;
    column_list columns;

    TRY(form_describe(load->committer, &columns, err));
    if (columns.at == NULL)
        return PARTREAD_OK;
    size_t shared = 0;
    for (size_t n = 0, place = 0; n < columns.count; n++)
        shared += form_find(keyed->form, columns.at[n].name, &place) > 0;
    out->has_all = shared >= keyed->form->pairs->len;
    out->has_others = shared < columns.count;
    out->routing = spell(load, columns, load->routing_name);
    out->key = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; out->key != NULL && k < keyed->key->len; k++) {
        char *name =
            spell(load, columns, form_pair(keyed->form, g_array_index(keyed->key, size_t, k))->to->name);
        if (name != NULL)
            g_ptr_array_add(out->key, name);
        else
            g_clear_pointer(&out->key, g_ptr_array_unref);
    }
    return PARTREAD_OK;
}

static void set_join(const load_attempt *load, const table_columns *names, const placement *own)
{
    const ddl_fields *fields = &load->committer->fields;
    GString *match = g_string_new(NULL);

    for (guint k = 0; k < names->key->len; k++)
        g_string_append_printf(match, "%st.%s = w.%s", k > 0 ? " AND " : "",
                               (const char *)names->key->pdata[k],
                               (const char *)load->keyed->key_names->pdata[k]);
    fields_set(fields, "match", g_string_free(match, FALSE));
    fields_set_list(fields, "key", names->key, "{name}", ", ");
    fields_set_list(fields, "key.stored", names->key, "t.{name}", ", ");
    fields_set_list(fields, "key.values", load->keyed->key_names, "w.{name}", ", ");
    fields_set(fields, "column", g_strdup(names->routing));
    fields_set(fields, "own", g_strdup("1 = 1"));
    fields_set(fields, "route", g_strdup_printf("%u", own != NULL ? own->from->id + 1 : 0));
}

/* A value can be any word, so only its rows tell orders_open from orders_backup. Narrows {own} to those
 * that have the table's own value. */
static partread_status choose_own_rows(const load_attempt *load, const known_table *table,
                                       const table_columns *names, bool *has_any, partread_error *err)
{
    g_autoptr(GPtrArray) values = NULL;

    TRY(target_ask(load->committer, "moves", "values", &values, err));
    *has_any = false;
    for (guint i = 0; !*has_any && i < values->len; i++) {
        const char *value = answer_text(values, i, 0);
        g_autofree char *literal = value != NULL ? target_quote_string(&load->db->target, value) : NULL;
        *has_any = own_is_for(load, table->name, value);
        fields_set(&load->committer->fields, "own",
                   g_strconcat(names->routing, literal != NULL ? " = " : " IS NULL", literal, NULL));
    }
    return PARTREAD_OK;
}

static partread_status take_out(load_attempt *load, const known_table *table, const table_columns *names,
                                partread_error *err)
{
    const bool is_by_value = load->spec->route.per == PERIOD_NONE;
    g_autoptr(GPtrArray) found = NULL;
    bool has_any = true;

    if (is_by_value && names->routing != NULL)
        TRY(choose_own_rows(load, table, names, &has_any, err));
    if (has_any)
        TRY(target_ask(load->committer, "moves", "find", &found, err));
    if (found == NULL || found->len == 0)
        return PARTREAD_OK;
    /* With no routing column, only a name and the very same columns speak for a table. */
    const bool is_doubtful = is_by_value && names->routing == NULL &&
                             (load->spec->route.into_field != NULL || !names->has_all || names->has_others);
    if (is_doubtful || !key_is_sources(load, load->keyed->key)) {
        g_autofree char *where = g_strdup_printf("is in %s already, %s", table->name,
                                                 is_doubtful ? "which may not be one of this load's tables"
                                                             : "and is not known to be unique in the source");
        return refuse_twins(load, found->pdata[0], where, err);
    }
    /* A row that the table only takes for the same must not go. */
    g_autoptr(GPtrArray) respelled = g_ptr_array_new();
    TRY(matches_check_spellings(load->committer, load->keyed, respelled, err));
    TRY(removal_check_some(load, table, "change that key, or load into one table", err));
    g_clear_pointer(&found, g_ptr_array_unref);
    if (removal_count(load, NULL, "moves", "delete", &load->removed, err) != PARTREAD_OK)
        return error_prefix(err, "cannot move rows out of %s", table->name);
    TRY(target_ask(load->committer, "moves", "find", &found, err));
    return found->len == 0
               ? PARTREAD_OK
               : error_input(err, "cannot move rows out of %s; look for a trigger or rule that keeps them",
                             table->name);
}

static partread_status search_table(load_attempt *load, const known_table *table, const placement *own,
                                    GHashTable *spellings, partread_error *err)
{
    table_columns *names = g_hash_table_lookup(spellings, table->signature);

    fields_set_name(&load->committer->fields, "table", table->name);
    if (names == NULL) {
        g_hash_table_insert(spellings, table->signature, names = g_new0(table_columns, 1));
        TRY(describe(load, names, err));
    }
    /* An older table may lack a column, or a user may have added one; one with both differences is another's.
     */
    const bool is_like =
        (names->has_all || !names->has_others) && (names->routing == NULL) == load->spec->route.drops_by;
    if (names->key == NULL || (load->spec->route.per == PERIOD_NONE && !is_like))
        return PARTREAD_OK;
    set_join(load, names, own);
    return take_out(load, table, names, err);
}

partread_status moves_finish(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    g_autoptr(GHashTable) spellings =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, table_columns_free);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) twins = NULL;
    target_conn *committer = load->committer;

    if (load->keyed == NULL)
        return PARTREAD_OK;
    name_keys(load);
    fields_set_list(&committer->fields, "key", load->keyed->key_names, "{name}", ", ");
    fields_set_list(&committer->fields, "key.has_null", load->keyed->key_names, "{name} IS NULL", " OR ");
    TRY(target_ask(committer, "merge", "unfit", &twins, err));
    if (twins->len > 0)
        return refuse_twins(load, twins->pdata[0], "would go into two tables, as the target compares keys",
                            err);
    if (g_hash_table_size(load->known) > 0)
        TRY(target_run(committer, "moves", "prepare", err));

    for (guint i = 0; i < list->len; i++)
        g_hash_table_insert(placed, (void *)survey_find(load, PLACEMENT_AT(list, i)->name), list->pdata[i]);
    g_autoptr(GPtrArray) tables = own_tables(load);
    for (guint i = 0; i < tables->len; i++)
        TRY(search_table(load, tables->pdata[i], g_hash_table_lookup(placed, tables->pdata[i]), spellings,
                         err));
    return target_run(committer, "work", "drop", err);
}

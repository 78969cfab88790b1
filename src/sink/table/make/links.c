/* links.c - find the table that a new table's foreign key refers to: one that the run makes, or the target's
 * own. */
#include "sink/table/make/maker.h"

#include <string.h>

enum { KEY_TABLE, KEY_NAME, KEY_IS_PRIMARY, KEY_COLUMN };

/* The load that makes the parent, or would if it had to; or NULL. */
static const load_attempt *load_of_parent(const new_table *table, const carry_step *step)
{
    g_autofree char *key = names_source_key(table->plan, step->parent_schema, step->parent);

    return g_hash_table_lookup(table->load->set->maker->sources, key);
}

/* A row for each column of each of its unique keys, the primary one first. The maker owns them. */
static partread_status ask_keys(const load_attempt *load, const char *schema, const char *name,
                                const GPtrArray **out, partread_error *err)
{
    GHashTable *parents = load->set->maker->parents;
    g_autofree char *key = g_strjoin("\n", schema, name, NULL);
    g_autoptr(GPtrArray) rows = NULL;

    if ((*out = g_hash_table_lookup(parents, key)) != NULL)
        return PARTREAD_OK;
    g_autoptr(target_conn) asker = target_share(load->committer);
    target_refresh(asker, schema);
    fields_set_name(&asker->fields, "table", name);
    TRY(target_ask(asker, "unique_keys", NULL, &rows, err));
    *out = rows;
    g_hash_table_insert(parents, g_steal_pointer(&key), g_steal_pointer(&rows));
    return PARTREAD_OK;
}

static partread_status link_existing(const new_table *table, named_step *link, partread_error *err)
{
    const load_attempt *load = table->load;
    const char *home = load->home.schema, *own = table->plan->source_schema,
               *theirs = link->step->parent_schema;
    /* Another schema's table is the same one only where the schemas are kept. */
    const char *schema = strcmp(theirs, own) == 0 ? home : strcmp(home, own) == 0 ? theirs : NULL;
    g_autofree char *name = name_spell(load->db->target.names, link->step->parent);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const GPtrArray *rows = NULL;

    /* A copy beside its source must not hold back, or follow, the changes to the source's own rows. */
    if (g_hash_table_size(load->set->sources) > 0 && g_strcmp0(schema, theirs) == 0) {
        link->refusal = g_strdup_printf("it would refer to the source's own table %s", link->step->parent);
        return PARTREAD_OK;
    }
    /* Tables that are replaced one at a time could not be replaced again. */
    if (load->spec->load.mode == MODE_REPLACE && load->set->loads->len == 1 &&
        load->spec->load.carry != CARRY_ALL) {
        link->refusal =
            g_strdup_printf("it would keep %s from being replaced on its own; --carry all carries it", name);
        return PARTREAD_OK;
    }
    if (schema != NULL)
        TRY(ask_keys(load, schema, name, &rows, err));
    if (rows == NULL || rows->len == 0) {
        link->refusal = g_strdup_printf("the target has no table %s with a key to refer to", name);
        return PARTREAD_OK;
    }
    for (guint i = 0; i < rows->len; i++) {
        if (i == 0 || strcmp(answer_text(rows, i, KEY_NAME), answer_text(rows, i - 1, KEY_NAME)) != 0)
            g_ptr_array_add(keys, g_ptr_array_new());
        const char *column = answer_text(rows, i, KEY_COLUMN);
        g_ptr_array_add(keys->pdata[keys->len - 1], (char *)(column != NULL ? column : ""));
    }
    statements_link(&load->db->target, link,
                    &(parent_table){schema, answer_text(rows, 0, KEY_TABLE), keys,
                                    strcmp(answer_text(rows, 0, KEY_IS_PRIMARY), "1") == 0});
    return PARTREAD_OK;
}

partread_status links_find(new_table *table, partread_error *err)
{
    for (guint i = 0; i < table->steps->len; i++) {
        named_step *link = NAMED_AT(table->steps, i);
        if (link->step->parent == NULL || link->parent != NULL || link->refusal != NULL)
            continue;
        const load_attempt *parent = load_of_parent(table, link->step);
        if (parent != NULL)
            statements_link_planned(&parent->db->target, link,
                                    g_hash_table_lookup(parent->set->maker->plans, parent), &parent->home);
        else
            TRY(link_existing(table, link, err));
    }
    return PARTREAD_OK;
}

const new_table *links_parent(const new_table *table, const named_step *link)
{
    const load_attempt *parent = load_of_parent(table, link->step);

    return parent != NULL ? g_hash_table_lookup(parent->set->maker->by_place, parent->placements->pdata[0])
                          : NULL;
}

const char *links_adding(const new_table *table, const named_step *link, const target_conn *conn)
{
    const new_table *parent = link->parent != NULL ? links_parent(table, link) : NULL;
    named_step now = *link;

    now.parent = parent != NULL ? maker_name(parent) : link->parent;
    fields_set_name(&conn->fields, "table", maker_name(table));
    fields_set(&conn->fields, "unless_there", g_strdup(""));
    return statements_adding(&conn->fields, &now);
}

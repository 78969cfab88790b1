/* groundwork.c - the schemas, types and sequences that new tables need.
 *
 * The connections that fill the tables must see them, so they are committed first: a type or sequence under a
 * staging name, and a schema under its own. */
#include "sink/table/make/maker.h"

static const char *entry_for(const load_set *set, const char *key, const carried_object *object)
{
    return target_entry(&set->db.target, "carry", key, object->kind);
}

partread_status groundwork_settle(void *context, carried_object *object, partread_error *err)
{
    load_set *set = context;
    target_conn *committer = set->maker->probing->committer;
    const ddl_fields *fields = &committer->fields;
    g_autoptr(GPtrArray) found = NULL;
    g_autofree char *name = target_column_name(&set->db.target, object->name);

    statements_set_object(fields, object, name);
    fields_set(fields, "signature", target_quote_string(&set->db.target, object->signature));
    fields_set(fields, "domain", g_strdup(target_entry(&set->db.target, "definition", "domain", NULL)));
    fields_set(fields, "part.schema", target_quote_string(&set->db.target, object->schema));
    TRY(target_ask_template(committer, entry_for(set, "find", object), &found, err));
    if (found->len == 0) {
        staged_object *staged =
            g_memdup2(&(staged_object){object, maker_staging_name(set->maker), false}, sizeof *staged);
        g_hash_table_insert(set->maker->objects, object, staged);
        statements_set_object(fields, object, staged->staging);
    }
    object->sql = g_strdup(fields_get(fields, "part"));
    return PARTREAD_OK;
}

static partread_status make_schema(load_set *set, const char *name, partread_error *err)
{
    target_schema *schema = maker_schema(set->maker, name);
    g_autoptr(target_conn) asker = target_share(set->committer);
    g_autofree char *answer = NULL;
    target_conn *conn = NULL;

    if (schema->is_there || target_db_entry(&set->db, "schema", "make") == NULL)
        return PARTREAD_OK;
    target_refresh(asker, schema->name);
    TRY(target_ask_text(asker, "schema", "exists", &answer, err));
    schema->is_there = true;
    if (answer != NULL)
        return PARTREAD_OK;
    TRY(maker_connection(set, schema->name, &conn, err));
    if (load_conflict_if_made(target_run(conn, "schema", "make", err), err) != PARTREAD_OK)
        return error_prefix(err, "cannot make the schema %s", name);
    schema->was_made = set->maker->has_staging = true;
    return staging_commit(conn, err);
}

static partread_status make_object(load_set *set, staged_object *staged, partread_error *err)
{
    const carried_object *object = staged->object;
    target_conn *conn = NULL;

    TRY(make_schema(set, object->schema, err));
    TRY(maker_connection(set, object->schema, &conn, err));
    statements_set_object(&conn->fields, object, staged->staging);
    staged->is_made = set->maker->has_staging = true;
    TRY(target_run(conn, "stage", "begin", err));
    if (target_run_template(conn, entry_for(set, "make", object), err) == PARTREAD_OK)
        return staging_commit(conn, err);
    error_prefix(err, "cannot make the %s %s", object->kind, object->name);
    return err->status == PARTREAD_ERR_INPUT ? error_hint(err, "--carry keys does without it") : err->status;
}

partread_status groundwork_lay(const load_attempt *load, partread_error *err)
{
    const carry_plan *plan = g_hash_table_lookup(load->set->maker->plans, load);

    TRY(make_schema(load->set, load->home.schema, err));
    for (guint i = 0; plan != NULL && i < plan->objects->len; i++) {
        staged_object *staged = g_hash_table_lookup(load->set->maker->objects, plan->objects->pdata[i]);
        if (staged != NULL && !staged->is_made)
            TRY(make_object(load->set, staged, err));
    }
    return PARTREAD_OK;
}

static partread_status publish(load_set *set, staged_object *staged, partread_error *err)
{
    g_autoptr(target_conn) committer = target_share(set->committer);
    g_autofree char *name = NULL;

    TRY(maker_claim(set, staged->object->schema, staged->object->name, &name, err));
    target_refresh(committer, staged->object->schema);
    fields_set_name(&committer->fields, "staging", staged->staging);
    fields_set_name(&committer->fields, "part", name);
    staged->is_made = false;
    return load_conflict_if_made(
        target_run_template(committer, entry_for(set, "rename", staged->object), err), err);
}

partread_status groundwork_publish(load_set *set, partread_error *err)
{
    for (guint n = 0; n < set->maker->tables->len; n++) {
        const GPtrArray *objects = TABLE_AT(set->maker, n)->plan->objects;
        for (guint i = 0; i < objects->len; i++) {
            staged_object *staged = g_hash_table_lookup(set->maker->objects, objects->pdata[i]);
            if (staged != NULL && staged->is_made)
                TRY(publish(set, staged, err));
        }
    }
    return PARTREAD_OK;
}

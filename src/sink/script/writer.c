/* writer.c - one table of a script, with its types, indexes and foreign keys. */
#include "sink/script/writer.h"

#include "base/limits.h"

#include <string.h>

GHashTable *writer_names(const script *all, const char *schema)
{
    GHashTable *names = g_hash_table_lookup(all->schemas, schema != NULL ? schema : "");

    if (names == NULL)
        g_hash_table_insert(all->schemas, g_strdup(schema != NULL ? schema : ""), names = target_names_new());
    return names;
}

partread_status writer_settle(void *context, carried_object *object, G_GNUC_UNUSED partread_error *err)
{
    const script *all = context;
    g_auto(ddl_fields) fields = fields_new(all->run.target, NULL);
    g_autofree char *wanted = object->name;

    object->name = names_claim(all->run.target, writer_names(all, object->schema), NULL, NULL, wanted);
    statements_set_object(&fields, object, object->name);
    object->sql = g_strdup(fields_get(&fields, "part"));
    return PARTREAD_OK;
}

/* Dollar quotes that the SQL cannot end. */
static char *tag_for(const char *sql)
{
    GString *tag = g_string_new("$partread");

    while (strstr(sql, tag->str) != NULL)
        g_string_append_c(tag, '_');
    return g_string_free(g_string_append_c(tag, '$'), FALSE);
}

partread_status writer_put(const writer *w, GString *to, const char *template, const char *guard_name,
                           partread_error *err)
{
    g_autofree char *sql = template_expand(template, w->fields.values);
    const char *guard = target_entry(w->target, "sql", "guard", guard_name);

    if (guard != NULL) {
        fields_set(&w->fields, "statement", target_quote_string(w->target, sql));
        fields_set(&w->fields, "tag", tag_for(sql));
        fields_set(&w->fields, "statement.sql", sql);
        sql = template_expand(guard, w->fields.values);
    }
    g_string_append_printf(to, "%s\n", sql);
    if (to->len > LIMIT_SCRIPT_BYTES)
        return error_input(err, "the script is over the limit of %d MB; ask for fewer tables at a time",
                           LIMIT_SCRIPT_BYTES >> 20);
    return PARTREAD_OK;
}

/* The entries under [carry] have no semicolon at their end, which a guard has of its own. */
static partread_status put_carried(const writer *w, GString *to, const char *template, const char *guard,
                                   partread_error *err)
{
    g_autofree char *ended =
        g_strconcat(template, target_entry(w->target, "sql", "guard", guard) != NULL ? "" : ";", NULL);

    return template != NULL ? writer_put(w, to, ended, guard, err) : PARTREAD_OK;
}

/* One that --into names has always had to be there. */
static partread_status put_schema(const writer *w, const char *schema, partread_error *err)
{
    if (schema == NULL || w->spec->load.into != NULL ||
        !g_hash_table_add(w->all->made_schemas, g_strdup(schema)))
        return PARTREAD_OK;
    fields_set_name(&(ddl_fields){w->target, NULL, w->fields.values}, "part", schema);
    return put_carried(w, w->all->sql, target_entry(w->target, "sql", "schema", NULL), "object", err);
}

static partread_status put_groundwork(const writer *w, partread_error *err)
{
    TRY(put_schema(w, w->home.schema, err));
    for (guint i = 0; i < w->plan->objects->len; i++) {
        carried_object *object = w->plan->objects->pdata[i];
        if (!g_hash_table_add(w->all->written, object))
            continue;
        TRY(put_schema(w, object->schema, err));
        statements_set_object(&w->fields, object, object->name);
        TRY(put_carried(w, w->all->sql, target_entry(w->target, "carry", "make", object->kind), "object",
                        err));
    }
    return PARTREAD_OK;
}

static void find_parent(const writer *w, named_step *link)
{
    g_autofree char *key = names_source_key(w->plan, link->step->parent_schema, link->step->parent);
    const writer *parent = g_hash_table_lookup(w->all->sources, key);

    if (parent != NULL)
        statements_link_planned(w->target, link, parent->plan, &parent->home);
    else
        link->refusal = g_strdup_printf("the script does not make %s", link->step->parent);
}

static partread_status put_step(const writer *w, const named_step *named, partread_error *err)
{
    const carry_step *step = named->step;
    const char *template = statements_adding(&w->fields, named);
    GString *to = step->parent != NULL ? w->all->links : w->all->sql;

    fields_set(&w->fields, "validity", g_strdup(step->is_not_valid ? " NOT VALID" : ""));
    if (step->parent != NULL && !step->is_inline)
        TRY(put_carried(w, to, target_entry(w->target, "carry", "add", NULL), "foreign_key", err));
    else if (!step->is_inline && strcmp(step->kind, "primary") != 0)
        TRY(put_carried(w, to, template, "step", err));
    return step->comment != NULL
               ? put_carried(w, to, target_entry(w->target, "carry", "comment", step->kind), "step", err)
               : PARTREAD_OK;
}

partread_status writer_put_table(writer *w, const char *name, const char *template, partread_error *err)
{
    g_autoptr(GArray) steps =
        names_for_steps(w->target, w->plan, name, writer_names(w->all, w->home.schema), true);
    g_auto(ddl_fields) parts = fields_new(w->target, w->home.schema);

    for (guint i = 0; i < steps->len; i++) {
        if (NAMED_AT(steps, i)->step->parent != NULL)
            find_parent(w, NAMED_AT(steps, i));
    }
    TRY(put_groundwork(w, err));
    fields_set_name(&w->fields, "table", name);
    fields_set(&w->fields, "columns", statements_definitions(&parts, w->plan, &w->layout, steps));
    TRY(writer_put(w, w->all->sql, template, "table", err));

    /* A step's fields are not those of the partitions that follow. */
    const writer own = {.all = w->all, .target = w->target, .fields = parts};
    fields_set_name(&parts, "table", name);
    fields_set(&parts, "unless_there", g_strdup("IF NOT EXISTS "));
    for (guint i = 0; i < steps->len; i++) {
        if (NAMED_AT(steps, i)->refusal == NULL)
            TRY(put_step(&own, NAMED_AT(steps, i), err));
    }
    if (!w->has_reported) {
        carry_report(w->plan, w->all->left);
        statements_report(steps, w->all->left);
    }
    w->has_reported = true;
    return PARTREAD_OK;
}

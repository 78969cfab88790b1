/* objects.c - the enums, domains and sequences that a table needs before it can be made. */
#include "sink/carry/draft.h"

#include <string.h>

void objects_free(carried_object *object)
{
    g_free(object->schema);
    g_free(object->name);
    g_free(object->body);
    g_free(object->signature);
    g_free(object->sql);
    g_free(object);
}

char *objects_labels(const carry_draft *draft, const GPtrArray *labels)
{
    const uint32_t longest = target_limit(draft->target, "carry", "label_bytes", NULL);
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < labels->len; i++) {
        const char *label = labels->pdata[i];
        g_autofree char *sql = label != NULL && strlen(label) <= longest &&
                                       !target_matches(draft->target, "carry", "refused", "label", label)
                                   ? expression_string(draft->target, label)
                                   : NULL;
        if (sql == NULL)
            return NULL;
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", sql);
    }
    return g_strdup(list->str);
}

/* from is NULL for the enum of a source whose columns have no named types. */
static partread_status add(const carry_draft *draft, const source_object *from, const char *name,
                           const char *body, const char **sql, partread_error *err)
{
    const char *home = draft->request->home->schema, *kind = from != NULL ? from->kind : "enum";
    const char *schema =
        from != NULL && g_strcmp0(home, draft->plan->source_schema) == 0 ? from->schema : home;
    g_autofree char *key = g_strjoin("\n", kind, name, body, from != NULL ? from->schema : "", schema, NULL);
    carried_object *object = g_hash_table_lookup(draft->run->objects, key);

    if (object == NULL) {
        object = g_new(carried_object, 1);
        *object =
            (carried_object){kind,
                             g_strdup(schema),
                             g_strdup(name),
                             g_strdup(body),
                             from != NULL ? sql_render(from->body.text, from->body.span) : g_strdup(body),
                             NULL};
        g_hash_table_insert(draft->run->objects, g_steal_pointer(&key), object);
        TRY(draft->run->settle(draft->run->context, object, err));
    }
    g_ptr_array_add(draft->plan->objects, object);
    *sql = object->sql;
    return PARTREAD_OK;
}

/* The source has a copy of it for each column that has it. */
static partread_status add_named(const carry_draft *draft, const source_object *from, const char *body,
                                 const char **sql, partread_error *err)
{
    g_autofree char *name = name_spell(draft->target->names, from->name);

    TRY(add(draft, from, name, body, sql, err));
    for (guint i = 0; i < draft->table->objects->len; i++) {
        const source_object *other = draft->table->objects->pdata[i];
        if (other->kind == from->kind && g_strcmp0(other->spelled, from->spelled) == 0)
            g_hash_table_insert(draft->scope.objects, (void *)other, (void *)*sql);
    }
    return PARTREAD_OK;
}

static partread_status add_type(const carry_draft *draft, guint i, const char **sql, partread_error *err)
{
    const source_column *column = COLUMN_OF(draft->table, i);
    const source_object *type = column->user_type;
    g_autofree char *body = NULL;
    char *why = NULL;

    if (draft->wishes[i].has_only_labels && draft_entry(draft, "make", "enum") != NULL)
        body = objects_labels(draft, column->labels);
    else if (type != NULL && strcmp(type->kind, "domain") == 0 && draft->is_same_kind &&
             draft->wishes[i].place != draft->request->routing)
        body = verbatim_sql(&(sql_scope){.table = draft->table,
                                         .target = draft->target,
                                         .objects = draft->scope.objects,
                                         .fates = NULL},
                            type->body, NULL, &why);
    else if (type != NULL && strcmp(type->kind, "type") == 0)
        why = g_strdup_printf("the type %s is not built in, so the column is text", type->name);
    if (why != NULL)
        draft_leave(draft, "type", column->name, why);
    if (body == NULL)
        return PARTREAD_OK;
    TRY(type != NULL ? add_named(draft, type, body, sql, err)
                     : add(draft, NULL,
                           draft_name(draft, NULL, NULL,
                                      draft_keep(draft, name_spell(draft->target->names, column->name))),
                           body, sql, err));
    *sql = column->is_array ? draft_keep(draft, g_strconcat(*sql, "[]", NULL)) : *sql;
    return PARTREAD_OK;
}

/* Those in the column's default, unless it is the column's own counter. */
static partread_status add_sequences(const carry_draft *draft, const source_column *column,
                                     partread_error *err)
{
    const source_object *own = expression_sequence(draft->table, column);
    const source_sql initial = column->initial;

    if (initial.text == NULL || initial.uses != NULL ||
        (own != NULL && g_strcmp0(own->owner, column->name) == 0))
        return PARTREAD_OK;
    for (uint32_t i = initial.span.begin; i < initial.span.end; i++) {
        const source_object *sequence = verbatim_object(draft->table, initial.text, &(uint32_t){i});
        const char *sql = NULL;
        if (sequence == NULL || strcmp(sequence->kind, "sequence") != 0)
            continue;
        g_autofree char *body = sql_render(sequence->body.text, sequence->body.span);
        TRY(add_named(draft, sequence, body, &sql, err));
    }
    return PARTREAD_OK;
}

partread_status objects_add(const carry_draft *draft, const char **types, partread_error *err)
{
    for (guint i = 0; i < draft->table->columns->len; i++) {
        if (draft->fates[i].lost != NULL)
            continue;
        TRY(add_type(draft, i, &types[i], err));
        if (draft->is_same_kind && draft_entry(draft, "make", "sequence") != NULL)
            TRY(add_sequences(draft, COLUMN_OF(draft->table, i), err));
    }
    return PARTREAD_OK;
}

#include "sink/carry/statements.h"

#include "base/row/sink.h"

#include <string.h>

/* The key's own spelling of a column, or NULL. */
static const char *find_in_key(const GPtrArray *key, const char *name)
{
    const char *found = NULL;

    for (guint k = 0; k < key->len; k++) {
        if (strcmp(key->pdata[k], name) == 0 ||
            (found == NULL && g_ascii_strcasecmp(key->pdata[k], name) == 0))
            found = key->pdata[k];
    }
    return found;
}

/* The parent's columns in the foreign key's order, or NULL if they are no key of it. */
static GPtrArray *match_key(const carry_step *step, const parent_table *parent)
{
    for (guint i = 0; i < parent->keys->len; i++) {
        const GPtrArray *key = parent->keys->pdata[i];
        const GPtrArray *wanted = step->referred->len > 0 ? step->referred : key;
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        if (key->len != step->columns->len ||
            (step->referred->len == 0 && (i > 0 || !parent->has_primary_key)))
            continue;
        for (guint k = 0; k < wanted->len && find_in_key(key, wanted->pdata[k]) != NULL; k++)
            g_ptr_array_add(found, (char *)find_in_key(key, wanted->pdata[k]));
        if (found->len == key->len)
            return g_steal_pointer(&found);
    }
    return NULL;
}

void statements_link(const ddl_target *target, named_step *link, const parent_table *parent)
{
    g_autoptr(GPtrArray) key = match_key(link->step, parent);

    if (key == NULL) {
        link->refusal = g_strdup_printf(
            "the target's %s has no unique key over the columns that it refers to", parent->name);
        return;
    }
    GString *columns = g_string_new(NULL), *match = g_string_new(NULL), *filter = g_string_new(NULL);
    for (guint k = 0; k < key->len; k++) {
        g_autofree char *own = target_quote_name(target, link->step->columns->pdata[k]),
                        *other = target_quote_name(target, key->pdata[k]);
        g_string_append_printf(columns, "%s%s%s", k > 0 ? ", " : "(", other, k + 1 == key->len ? ")" : "");
        g_string_append_printf(match, "%sp.%s = t.%s", k > 0 ? " AND " : "", other, own);
        g_string_append_printf(filter, "%st.%s IS NOT NULL", k > 0 ? " AND " : "", own);
    }
    link->parent_schema = parent->schema;
    link->parent = parent->name;
    link->parent_columns = g_string_free(columns, FALSE);
    link->orphan_match = g_string_free(match, FALSE);
    link->orphan_filter = g_string_free(filter, FALSE);
}

void statements_link_planned(const ddl_target *target, named_step *link, const carry_plan *parent,
                             const table_home *home)
{
    if (parent->has_all_rows)
        statements_link(target, link,
                        &(parent_table){home->schema, home->stem, parent->keys, parent->has_primary_key});
    else
        link->refusal = g_strdup_printf("%s does not get all of the rows that it may refer to", home->stem);
}

void statements_set_object(const ddl_fields *fields, const carried_object *object, const char *name)
{
    fields_set_name(&(ddl_fields){fields->target, object->schema, fields->values}, "part", name);
    fields_set(fields, "body", g_strdup(object->body));
}

void statements_set_fields(const ddl_fields *fields, const named_step *named)
{
    const ddl_target *target = fields->target;
    const carry_step *step = named->step;
    const char *comment = target_entry(target, "carry", "comment", NULL);
    const uint64_t last =
        step->last != NULL && step->last[0] != '-' ? g_ascii_strtoull(step->last, NULL, 10) : 0;

    if (named->name != NULL)
        fields_set_name(fields, "part", named->name);
    fields_set(fields, "body", g_strdup(step->body));
    fields_set(fields, "timing", g_strdup(step->timing));
    fields_set(fields, "comment", g_strdup(step->comment));
    g_autofree char *clause = comment != NULL && step->comment != NULL
                                  ? template_fill(comment, "value", step->comment, NULL)
                                  : NULL;
    fields_set(fields, "comment.clause", clause != NULL ? g_strconcat(" ", clause, NULL) : g_strdup(""));
    fields_set(fields, "column",
               step->column != NULL ? target_quote_name(target, step->column) : g_strdup("NULL"));
    fields_set(fields, "column.string",
               step->column != NULL ? target_quote_string(target, step->column) : g_strdup("NULL"));
    fields_set(fields, "counted",
               g_strdup(step->column != NULL ? fields_get(fields, "column") : "CAST(NULL AS bigint)"));
    fields_set(fields, "sequence", g_strdup(step->sequence != NULL ? step->sequence : "NULL"));
    fields_set(fields, "last", g_strdup(step->last));
    fields_set(fields, "next", g_strdup_printf("%" G_GUINT64_FORMAT, last + (last < UINT64_MAX)));
    if (named->parent == NULL)
        return;
    fields_set_name(&(ddl_fields){target, named->parent_schema, fields->values}, "parent", named->parent);
    fields_set(fields, "parent.columns", g_strdup(named->parent_columns));
    fields_set(fields, "match", g_strdup(named->orphan_match));
    fields_set(fields, "condition", g_strdup(named->orphan_filter));
    fields_set(fields, "columns", g_strndup(step->body + 1, strlen(step->body) - 2));
}

const char *statements_adding(const ddl_fields *fields, const named_step *named)
{
    const char *clause = target_entry(fields->target, "carry", "clause", named->step->kind);
    const char *own = target_entry(fields->target, "carry", "add", named->step->kind);

    statements_set_fields(fields, named);
    fields_set(fields, "clause", clause != NULL ? template_expand(clause, fields->values) : NULL);
    return own != NULL ? own : target_entry(fields->target, "carry", "add", NULL);
}

char *statements_definitions(const ddl_fields *fields, const carry_plan *plan, const table_layout *layout,
                             const GArray *steps)
{
    GString *sql = g_string_new(plan->columns);

    for (guint i = 0; i < steps->len; i++) {
        const named_step *named = NAMED_AT(steps, i);
        const bool is_key = strcmp(named->step->kind, "primary") == 0;
        if (named->refusal != NULL || (!is_key && !named->step->is_inline))
            continue;
        statements_adding(fields, named);
        const char *clause = fields_get(fields, "clause");
        g_string_append_printf(sql, LAYOUT_SEPARATOR "%s",
                               clause == NULL ||
                                       (named->has_default_name && is_key && named->step->timing[0] == '\0')
                                   ? layout->key
                                   : clause);
    }
    return g_string_free(sql, FALSE);
}

char *statements_stand_in(const ddl_target *target, const carry_plan *plan, const table_layout *layout,
                          bool has_key)
{
    g_auto(ddl_fields) fields = fields_new(target, NULL);
    GString *sql = g_string_new(plan->stand_in);

    if (layout->key != NULL && has_key)
        g_string_append_printf(sql, LAYOUT_SEPARATOR "%s", layout->key);
    for (guint i = 0; i < plan->steps->len; i++) {
        const carry_step *step = STEP_AT(plan, i);
        if (!step->is_inline || step->parent != NULL || strcmp(step->kind, "primary") == 0)
            continue;
        g_autofree char *name = g_strdup_printf("partread_probe_%u", i);
        statements_adding(&fields, &(named_step){.step = step, .name = name});
        g_string_append_printf(sql, LAYOUT_SEPARATOR "%s", fields_get(&fields, "clause"));
    }
    return g_string_free(sql, FALSE);
}

char *statements_refusal(const partread_error *err)
{
    return g_strndup(err->message, strcspn(err->message, ";"));
}

void statements_report(const GArray *steps, json_t *list)
{
    for (guint i = 0; i < steps->len; i++) {
        const named_step *named = NAMED_AT(steps, i);
        if (named->refusal != NULL)
            not_carried_add(list, named->step->title, named->step->label, named->refusal);
        if (named->comment_refusal != NULL)
            not_carried_add(list, "comment", named->step->label, named->comment_refusal);
    }
}

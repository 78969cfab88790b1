/* steps.c - add one of its indexes, constraints or sequences to a new table. */
#include "sink/table/make/maker.h"

#include <string.h>

static const char *entry_of(const new_table *table, const char *key, const char *variant)
{
    return target_entry(&table->load->db->target, "carry", key, variant);
}

static bool is_refusal(const load_attempt *load, const char *kind, const partread_error *err)
{
    g_autofree char *text = g_strconcat(err->sqlstate, " ", err->message, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return err->status == PARTREAD_ERR_INPUT &&
           target_matches(&load->db->target, "carry", "refusal", kind, valid);
}

static partread_status advise(const load_attempt *load, partread_error *err)
{
    pthread_mutex_lock(&load->set->maker->lock);
    load->set->maker->has_broken_rows = true;
    pthread_mutex_unlock(&load->set->maker->lock);
    return error_hint(err, "mend the source's rows, or leave such constraints behind with --carry keys");
}

/* The user knows the tables by their own names. */
static void unmask(const new_table *table, partread_error *err)
{
    g_autoptr(GString) message = g_string_new(err->message);
    g_autofree char *quoted =
        table->p->staging != NULL ? g_strconcat("\"", table->p->staging, "\"", NULL) : NULL;

    if (quoted != NULL)
        g_string_replace(message, quoted, table->p->name, 0);
    g_strlcpy(err->message, message->str, sizeof err->message);
}

static partread_status blame_rows(const new_table *table, const named_step *step, partread_error *err)
{
    const carry_step *planned = step->step;

    if (strcmp(planned->kind, "primary") == 0)
        return error_prefix(err, "cannot load %s", table->p->name);
    error_prefix(err, "cannot load %s, whose rows break the %s %s", table->p->name, planned->title,
                 planned->label);
    return advise(table->load, err);
}

/* *refusal is set if the server will not have it, whatever the rows. */
static partread_status attempt(const new_table *table, const named_step *step, const char *template,
                               target_conn *conn, char **refusal, partread_error *err)
{
    const bool is_needed = strcmp(step->step->kind, "primary") == 0 && refusal == &step->refusal;
    const char *guarded = is_needed ? NULL : entry_of(table, "attempt", NULL);

    if (guarded != NULL)
        fields_set(&conn->fields, "statement", template_expand(template, conn->fields.values));
    if (target_run_template(conn, guarded != NULL ? guarded : template, err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (is_refusal(table->load, "taken", err))
        return load_conflict(err);
    unmask(table, err);
    if (err->status != PARTREAD_ERR_INPUT)
        return error_prefix(err, "cannot build %s", table->p->name);
    if (is_needed ||
        (is_refusal(table->load, "rows", err) && step->step->name != NULL && step->step->column == NULL))
        return blame_rows(table, step, err);
    g_autofree char *reason = statements_refusal(err);
    *refusal = g_strconcat("the target refuses it: ", reason, NULL);
    return target_run_template(conn, entry_of(table, "attempt", "undo"), err);
}

static partread_status add(const new_table *table, named_step *step, const char *template, target_conn *conn,
                           partread_error *err)
{
    const char *comment = step->step->comment != NULL ? entry_of(table, "comment", step->step->kind) : NULL;

    step->is_done = true;
    TRY(attempt(table, step, template, conn, &step->refusal, err));
    return comment != NULL && step->refusal == NULL
               ? attempt(table, step, comment, conn, &step->comment_refusal, err)
               : PARTREAD_OK;
}

static bool is_due(const named_step *step)
{
    return !step->is_done && !step->step->is_inline && step->refusal == NULL;
}

bool steps_can_begin(const new_table *table, const named_step *step)
{
    return is_due(step) && table->load->parent == NULL &&
           entry_of(table, "begin", step->step->kind) != NULL &&
           (step->step->is_plain || entry_of(table, "end", step->step->kind) == NULL);
}

partread_status steps_begin(const new_table *table, named_step *step, target_conn *conn, partread_error *err)
{
    const char *template = entry_of(table, "begin", step->step->kind);

    links_adding(table, step, conn);
    step->is_begun = true;
    return entry_of(table, "end", step->step->kind) != NULL
               ? attempt(table, step, template, conn, &step->refusal, err)
               : add(table, step, template, conn, err);
}

/* One pass over the table builds them all. If that fails, each is tried by itself. */
static partread_status run_together(const new_table *table, target_conn *conn, partread_error *err)
{
    g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();

    for (guint i = 0; i < table->steps->len; i++) {
        named_step *step = NAMED_AT(table->steps, i);
        if (!is_due(step) || !target_lists(&conn->db->target, "carry", "together.kinds", step->step->kind))
            continue;
        links_adding(table, step, conn);
        g_ptr_array_add(clauses, g_strdup(fields_get(&conn->fields, "clause")));
        g_ptr_array_add(steps, step);
    }
    if (steps->len < 2)
        return PARTREAD_OK;
    fields_set_list(&conn->fields, "clauses", clauses, entry_of(table, "together", "item"), ", ");
    if (target_run_template(conn, entry_of(table, "together", NULL), err) != PARTREAD_OK)
        return err->status == PARTREAD_ERR_INPUT ? PARTREAD_OK : err->status;
    for (guint i = 0; i < steps->len; i++)
        ((named_step *)steps->pdata[i])->is_done = true;
    return PARTREAD_OK;
}

partread_status steps_run(const new_table *table, const char *kinds, target_conn *conn, partread_error *err)
{
    if (kinds == NULL)
        TRY(run_together(table, conn, err));
    for (guint i = 0; i < table->steps->len; i++) {
        named_step *step = NAMED_AT(table->steps, i);
        const char *kind = step->step->kind;
        if (!is_due(step) || step->step->parent != NULL || step->step->is_shared ||
            (kinds != NULL && !words_contain(kinds, kind, strlen(kind))))
            continue;
        const char *template = links_adding(table, step, conn);
        TRY(add(table, step, step->is_begun ? entry_of(table, "end", kind) : template, conn, err));
    }
    return PARTREAD_OK;
}

partread_status steps_link(const new_table *table, named_step *step, bool checks, target_conn *conn,
                           partread_error *err)
{
    const bool has_own_check = entry_of(table, "orphan", NULL) != NULL;

    if (is_due(step)) {
        const char *template = links_adding(table, step, conn);
        const char *validity =
            step->step->is_not_valid || !checks ? entry_of(table, "unchecked", NULL) : NULL;
        fields_set(&conn->fields, "validity", g_strconcat(validity != NULL ? " " : "", validity, NULL));
        TRY(add(table, step, template, conn, err));
    }
    return checks && has_own_check ? steps_check(table, step, conn, err) : PARTREAD_OK;
}

partread_status steps_check(const new_table *table, named_step *step, target_conn *conn, partread_error *err)
{
    const char *orphan = entry_of(table, "orphan", NULL);
    g_autoptr(GPtrArray) rows = NULL;

    /* Where it is enforced only on request, the source's own kind is no stricter than the source. */
    if (step->parent == NULL || step->refusal != NULL || step->step->is_not_valid ||
        (step->step->is_inline && table->plan->is_from_own_kind))
        return PARTREAD_OK;
    links_adding(table, step, conn);
    if (target_ask_template(conn, orphan != NULL ? orphan : entry_of(table, "validate", NULL), &rows, err) !=
        PARTREAD_OK) {
        unmask(table, err);
        return is_refusal(table->load, "rows", err) ? blame_rows(table, step, err) : err->status;
    }
    if (rows->len == 0)
        return PARTREAD_OK;
    g_autoptr(GString) shown = form_show_key(step->step->columns, rows->pdata[0]);
    error_input(err, "%s has no row for %s", step->parent, shown->str);
    return blame_rows(table, step, err);
}

partread_status steps_explain(const load_set *set, partread_status status, partread_error *err)
{
    for (guint n = 0; status == PARTREAD_ERR_INPUT && n < set->maker->tables->len; n++) {
        const new_table *table = TABLE_AT(set->maker, n);
        g_autofree char *start = g_strconcat("cannot load ", table->p->name, NULL);
        const char *found = strstr(err->message, start);
        if (found != NULL && strchr(",:", found[strlen(start)]) != NULL &&
            table->plan->steps->len > (table->load->layout.key != NULL) &&
            is_refusal(table->load, "loaded_rows", err))
            return advise(table->load, err);
    }
    return status;
}

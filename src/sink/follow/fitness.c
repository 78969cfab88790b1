/* fitness.c - what a target's table must be like to take changes, and what is then known of it. */
#include "sink/follow/writer.h"
#include "sink/table/attempt/survey.h"
#include "sink/table/make/maker.h"

partread_status writer_give_up(const change_writer *w, char *why, partread_error *err)
{
    g_free(w->table->gap);
    w->table->gap = why;
    return error_input(err, "%s %s", w->table->label, why);
}

static partread_status check_form(const change_writer *w, const table_form *form, partread_error *err)
{
    const applied_table *table = w->table;

    for (size_t k = 0; k < table->outline.key_count; k++) {
        if (form_pair(form, table->outline.key[k]) == NULL)
            return error_input(err, "its key's column %s is not loaded, so its rows cannot be found; %s",
                               table->columns.at[table->outline.key[k]].name,
                               w->load->spec->route.drops_by ? "leave --drop-by out"
                                                             : "give the target a plain column for it");
    }
    for (size_t n = 0; table->is_unlogged != NULL && n < table->outline.width; n++) {
        if (table->is_unlogged[n] && (form_pair(form, n) != NULL || n == w->load->rules.column))
            return error_input(err,
                               "the log leaves out the generated column %s, and the target does not generate "
                               "it; make the target's table so that it does, or leave it out with --columns",
                               table->columns.at[n].name);
    }
    return PARTREAD_OK;
}

static bool gets_links(const load_attempt *load)
{
    const carry_plan *plan = g_hash_table_lookup(load->set->maker->plans, load);

    for (guint i = 0; plan != NULL && i < plan->steps->len; i++) {
        if (STEP_AT(plan, i)->parent != NULL)
            return true;
    }
    return false;
}

static partread_status check_table(const load_attempt *load, const char *name, bool *is_linked,
                                   partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    fields_set_name(&load->committer->fields, "table", name);
    TRY(target_ask(load->committer, "follow", "fitness", &rows, err));
    for (guint i = 0; i < rows->len; i++) {
        if (answer_text(rows, i, 0) != NULL)
            return error_input(err, "the target's table %s %s", name, answer_text(rows, i, 0));
        *is_linked = true;
    }
    return PARTREAD_OK;
}

static partread_status ask_shape(const load_attempt *load, const char *name, char **shape,
                                 partread_error *err)
{
    fields_set_name(&load->committer->fields, "table", name);
    return target_ask_text(load->committer, "follow", "shape", shape, err);
}

/* Rows may also come to a value's table that is empty now, or leave one of another period. Such a table is
 * refused only then. */
static partread_status note_shapes(const change_writer *w, const GPtrArray *places, bool *is_linked,
                                   partread_error *err)
{
    g_autoptr(GPtrArray) tables = own_tables(w->load);

    for (guint i = 0; i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        char *shape = NULL;
        if (survey_form(w->load, table) == NULL)
            continue;
        TRY(ask_shape(w->load, table->name, &shape, err));
        g_hash_table_insert(w->shapes, survey_fold(w->load, table->name), shape);
        if (!*is_linked && tables->len > places->len &&
            check_table(w->load, table->name, is_linked, err) != PARTREAD_OK &&
            err->status != PARTREAD_ERR_INPUT)
            return err->status;
    }
    return PARTREAD_OK;
}

static partread_status refuse_altered(const placement *p, partread_error *err)
{
    return error_system(err, PARTREAD_CAUSE_CONFLICT, "the target's table %s has been altered", p->name);
}

partread_status fitness_explain(const change_writer *w, partread_error *err)
{
    g_autoptr(GPtrArray) places = places_list(w);
    partread_error ignored;

    /* The failure may have left the transaction unable to answer. */
    if (err->status != PARTREAD_ERR_INPUT ||
        target_run(w->load->committer, "rollback", NULL, &ignored) != PARTREAD_OK)
        return err->status;
    g_ptr_array_extend(places, w->outside, NULL, NULL);
    for (guint i = 0; i < places->len; i++) {
        const placement *p = places->pdata[i];
        g_autofree char *folded = survey_fold(w->load, p->name), *shape = NULL;
        const char *noted = g_hash_table_lookup(w->shapes, folded);
        if (noted != NULL && ask_shape(w->load, p->name, &shape, &ignored) == PARTREAD_OK &&
            g_strcmp0(shape, noted) != 0) {
            g_clear_pointer(&w->table->gap, g_free);
            return refuse_altered(p, err);
        }
    }
    return err->status;
}

partread_status fitness_confirm(const change_writer *w, partread_error *err)
{
    GHashTableIter each;

    g_hash_table_iter_init(&each, w->touched);
    for (void *place; g_hash_table_iter_next(&each, &place, NULL); g_hash_table_iter_remove(&each)) {
        const placement *p = place;
        g_autofree char *folded = survey_fold(w->load, p->name), *shape = NULL;
        const char *noted = g_hash_table_lookup(w->shapes, folded);
        bool is_linked = false;
        if (noted == NULL)
            continue;
        TRY(ask_shape(w->load, p->name, &shape, err));
        TRY(check_table(w->load, p->name, &is_linked, err));
        if (g_strcmp0(shape, noted) != 0 || (is_linked && !w->owner->rests_links))
            return refuse_altered(p, err);
    }
    return PARTREAD_OK;
}

static partread_status check_load(const change_writer *w, bool *is_linked, partread_error *err)
{
    const load_attempt *load = w->load;
    g_autoptr(GPtrArray) places = places_list(w);
    GHashTableIter forms;

    if (load->spec->route.drops_by && load->spec->route.per == PERIOD_NONE)
        return error_input(err, "without the routing column, its tables cannot be told from others with like "
                                "names; leave --drop-by out");
    g_hash_table_iter_init(&forms, load->forms);
    for (void *form; g_hash_table_iter_next(&forms, NULL, &form);) {
        if (((const table_form *)form)->refusal.status == PARTREAD_OK)
            TRY(check_form(w, form, err));
    }
    *is_linked = *is_linked || gets_links(load);
    for (guint i = 0; i < places->len; i++)
        TRY(check_table(load, PLACEMENT_AT(places, i)->name, is_linked, err));
    return w->table->is_copied ? PARTREAD_OK : note_shapes(w, places, is_linked, err);
}

partread_status fitness_check(const change_writer *w, bool *is_linked, partread_error *err)
{
    const partread_status status = check_load(w, is_linked, err);

    return status == PARTREAD_ERR_INPUT ? error_prefix(err, "cannot follow %s", w->table->label) : status;
}

partread_status fitness_rest_links(const applier *self, partread_error *err)
{
    target_conn *committer = self->writers[0].load->committer;

    if (!self->rests_links || target_run(committer, "follow", "rest", err) == PARTREAD_OK)
        return PARTREAD_OK;
    return err->status == PARTREAD_ERR_INPUT
               ? error_prefix(err,
                              "the target's foreign keys and triggers must be off while changes are applied")
               : err->status;
}

void fitness_free_facts(void *facts)
{
    form_free(((form_facts *)facts)->key);
    g_ptr_array_unref(((form_facts *)facts)->extras);
    g_free(facts);
}

static partread_status find_extras(target_conn *conn, form_facts *facts, partread_error *err)
{
    column_list all;

    if (facts->form->is_whole)
        return PARTREAD_OK;
    TRY(form_describe(conn, &all, err));
    if (all.at == NULL)
        return err->status;
    for (size_t n = 0; n < all.count; n++) {
        g_autofree char *name = target_quote_name(&conn->db->target, all.at[n].name);
        if (!g_ptr_array_find_with_equal_func(facts->form->names, name, g_str_equal, NULL) &&
            !form_generates(facts->form, all.at[n].name))
            g_ptr_array_add(facts->extras, g_steal_pointer(&name));
    }
    return PARTREAD_OK;
}

static partread_status find_updatable(const placement *p, form_facts *facts, partread_error *err)
{
    placement keyed = {.load = p->load, .name = p->name, .key_names = facts->key->names};
    g_autoptr(GPtrArray) unique = NULL;
    g_autoptr(GPtrArray) fixed = NULL;

    if (p->load->rules.column != NOT_ROUTED)
        return PARTREAD_OK;
    TRY(park_find_columns(&keyed, &unique, err));
    TRY(target_ask(p->load->committer, "merge", "fixed", &fixed, err));
    facts->prefers_updates = target_db_entry(p->load->db, "follow", "prefers_updates") != NULL;
    facts->can_update = unique->len == 0;
    for (guint i = 0; i < fixed->len; i++)
        facts->can_update &= form_find(facts->key, answer_text(fixed, i, 0), &(size_t){0}) == 1;
    return PARTREAD_OK;
}

partread_status fitness_facts(const change_writer *w, const placement *p, const form_facts **out,
                              partread_error *err)
{
    const row_outline *outline = &w->table->outline;

    *out = g_hash_table_lookup(w->facts, p->form);
    if (*out != NULL)
        return PARTREAD_OK;
    g_autoptr(GArray) key = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(size_t)), outline->key,
                                                (guint)outline->key_count);
    form_facts *facts = g_new(form_facts, 1);
    *facts =
        (form_facts){p->form, form_narrow(p->form, key), .extras = g_ptr_array_new_with_free_func(g_free)};
    for (guint k = 0; k < key->len; k++)
        PAIR_AT(facts->key, k)->source = k;
    g_hash_table_insert(w->facts, p->form, facts);
    *out = facts;
    fields_set_name(&w->load->committer->fields, "table", p->name);
    TRY(find_extras(w->load->committer, facts, err));
    return find_updatable(p, facts, err);
}

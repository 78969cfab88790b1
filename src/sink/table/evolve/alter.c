/* alter.c - make the changes of --evolve in a load's tables. */
#include "sink/table/attempt/survey.h"
#include "sink/table/evolve/evolve.h"

#define CHANGE_AT(form, i) (&g_array_index((form)->changes, column_change, i))

guint alter_count_new(const table_form *form)
{
    guint count = 0;

    for (guint i = 0; form->changes != NULL && i < form->changes->len; i++)
        count += CHANGE_AT(form, i)->is_new;
    return count;
}

/* NULL unless the table is to change. */
static const table_form *changing_form(const load_attempt *load, const known_table *table)
{
    const table_form *form = survey_form(load, table);
    int32_t period = 0;

    return form == NULL || form->changes == NULL ||
                   (own_period(load, table->name, &period) && period < router_first_kept(load->rules.routes))
               ? NULL
               : form;
}

bool alter_is_due(const load_attempt *load, bool adds)
{
    g_autoptr(GPtrArray) tables = load->spec->load.evolves ? own_tables(load) : g_ptr_array_new();

    for (guint i = 0; i < tables->len; i++) {
        const table_form *form = changing_form(load, tables->pdata[i]);
        if (form != NULL && (!adds || alter_count_new(form) > 0))
            return true;
    }
    return false;
}

/* Gives an array of the known tables that change. A table for a value must get rows, or have only that
 * value's, or have none and the very columns of one that gets rows. */
static partread_status list_tables(const load_attempt *load, GPtrArray **out, partread_error *err)
{
    g_autoptr(GPtrArray) tables = load->spec->load.evolves ? own_tables(load) : g_ptr_array_new();
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL), forms = g_hash_table_new(NULL, NULL);

    *out = g_ptr_array_new();
    for (guint i = 0; i < load->changed->len; i++) {
        g_hash_table_add(placed, (void *)survey_find(load, PLACEMENT_AT(load->changed, i)->name));
        g_hash_table_add(forms, PLACEMENT_AT(load->changed, i)->form);
    }
    for (guint i = 0; i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        const table_form *form = changing_form(load, table);
        bool is_own = !load_has_routed_tables(load) || load->spec->route.per != PERIOD_NONE ||
                      g_hash_table_contains(placed, table);
        bool has_rows = true;
        if (form == NULL)
            continue;
        if (!is_own && g_hash_table_contains(forms, form))
            TRY(survey_has_rows(load, table, &has_rows, err));
        if (!is_own && has_rows)
            TRY(own_has_rows(load, table, &is_own, err));
        if (is_own || !has_rows)
            g_ptr_array_add(*out, (void *)table);
    }
    return PARTREAD_OK;
}

partread_status alter_check(const load_attempt *load, partread_error *err)
{
    const target_spec *spec = load->spec;
    g_autoptr(GPtrArray) tables = NULL;
    uint64_t stored = 0, replaced = 0;

    if (state_may_repeat(spec) && spec->route.from == NULL && !spec->node.has_slice)
        return PARTREAD_OK;
    TRY(list_tables(load, &tables, err));
    for (guint i = 0; i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        uint64_t rows = 0;
        fields_set_name(&load->committer->fields, "table", table->name);
        if (alter_count_new(survey_form(load, table)) > 0)
            TRY(survey_count(load->committer, "count", NULL, &rows, err));
        stored += rows;
    }
    for (guint i = 0; stored > 0 && i < load->changed->len; i++) {
        const placement *p = load->changed->pdata[i];
        if (alter_count_new(p->form) > 0 && (!p->is_expired || load->parent != NULL))
            replaced += p->deleted;
    }
    return stored <= replaced
               ? PARTREAD_OK
               : error_input(
                     err,
                     "%s needs a new column, which this load would leave unfilled in some rows; run it once "
                     "for all rows with --mode upsert or mirror and --evolve, or add the column yourself",
                     load->home.stem);
}

/* The transaction that adds a label cannot use it, so another does. */
static partread_status add_labels(const load_attempt *load, const column_change *change, partread_error *err)
{
    g_autoptr(target_conn) conn = NULL;
    g_autoptr(GPtrArray) rows = NULL;
    g_autoptr(GHashTable) there = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    TRY(target_open(load->db, load->home.schema, &conn, err));
    fields_set(&conn->fields, "type", g_strdup(change->own_type));
    fields_set(&conn->fields, "type.string", target_quote_string(&load->db->target, change->own_type));
    TRY(target_ask(conn, "evolve", "labels", &rows, err));
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(there, target_quote_string(&load->db->target, answer_text(rows, i, 0)));
    for (guint i = 0; rows->len > 0 && i < change->labels->len; i++) {
        if (g_hash_table_contains(there, change->labels->pdata[i]))
            continue;
        fields_set(&conn->fields, "label", g_strdup(change->labels->pdata[i]));
        fields_set(&conn->fields, "neighbour",
                   i > 0 ? g_strdup(change->labels->pdata[i - 1])
                         : target_quote_string(&load->db->target, answer_text(rows, 0, 0)));
        TRY(target_run(conn, "evolve", i > 0 ? "label" : "first_label", err));
    }
    return target_run(conn, "commit", NULL, err);
}

static void add_clause(const target_conn *conn, const char *variant, GString *clauses)
{
    g_autofree char *clause =
        template_expand(target_db_entry(conn->db, "evolve", variant), conn->fields.values);

    g_string_append_printf(clauses, "%s%s", clauses->len > 0 ? ", " : "", clause);
}

static partread_status redefine(target_conn *conn, const column_change *change, GString *clauses,
                                partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    char *column = NULL;
    g_autofree char *table = NULL;

    TRY(target_ask(conn, "evolve", "definition", &rows, err));
    TRY(redefine_column(conn->db->target.dialect, rows->len > 0 ? answer_text(rows, 0, 1) : "", change,
                        &column, &table, err));
    fields_set(&conn->fields, "definition", column);
    if (target_db_entry(conn->db, "evolve", "redefine") != NULL) {
        add_clause(conn, "redefine", clauses);
        return PARTREAD_OK;
    }
    fields_set(&conn->fields, "definition.string", target_quote_string(&conn->db->target, table));
    fields_set(&conn->fields, "version", g_strdup(answer_text(rows, 0, 0)));
    return target_run(conn, "evolve", "rewrite", err);
}

static partread_status run_clauses(target_conn *conn, GString *clauses, partread_error *err)
{
    fields_set(&conn->fields, "clauses", g_strdup(clauses->str));
    const bool has_any = clauses->len > 0;
    g_string_truncate(clauses, 0);
    return has_any ? target_run(conn, "evolve", NULL, err) : PARTREAD_OK;
}

static partread_status add_change(const load_attempt *load, const column_change *change, GString *clauses,
                                  partread_error *err)
{
    target_conn *conn = load->committer;

    fields_set(&conn->fields, "name", target_quote_name(&load->db->target, change->name));
    fields_set(&conn->fields, "type", g_strdup(change->type));
    if (change->is_new) {
        add_clause(conn, "add", clauses);
    } else if (target_db_entry(conn->db, "evolve", "definition") != NULL) {
        TRY(redefine(conn, change, clauses, err));
    } else {
        if (change->type != NULL)
            add_clause(conn, "widen", clauses);
        if (change->takes_null)
            add_clause(conn, "loosen", clauses);
    }
    fields_set(&conn->fields, "name", NULL);
    return target_db_entry(conn->db, "evolve", "singly") != NULL ? run_clauses(conn, clauses, err)
                                                                 : PARTREAD_OK;
}

/* One statement makes all of a table's changes, so that it is rewritten at most once. */
static partread_status alter(const load_attempt *load, const known_table *table, GHashTable *labelled,
                             partread_error *err)
{
    const table_form *form = survey_form(load, table);
    g_autoptr(GString) clauses = g_string_new(NULL);

    fields_set_name(&load->committer->fields, "table", table->name);
    for (guint i = 0; i < form->changes->len; i++) {
        const column_change *change = CHANGE_AT(form, i);
        sink_say(load->owner, load->spec->load.is_dry_run ? PARTREAD_LOG_WARNING : PARTREAD_LOG_DETAIL,
                 "--evolve %s the column %s of %s", change->is_new ? "adds" : "widens", change->name,
                 table->name);
        if (load->spec->load.is_dry_run)
            continue;
        if (change->labels != NULL && g_hash_table_add(labelled, (void *)change))
            TRY(add_labels(load, change, err));
        TRY(add_change(load, change, clauses, err));
    }
    return run_clauses(load->committer, clauses, err);
}

partread_status alter_tables(load_attempt *load, partread_error *err)
{
    g_autoptr(GHashTable) labelled = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) tables = NULL;

    if (load->is_repeated)
        return PARTREAD_OK;
    TRY(list_tables(load, &tables, err));
    for (guint i = 0; i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        if (alter(load, table, labelled, err) != PARTREAD_OK)
            return error_prefix(err, "cannot evolve %s", table->name);
    }
    return PARTREAD_OK;
}

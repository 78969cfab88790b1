/* sequences.c - move each sequence past the numbers that a load has put into its column.
 *
 * It is done before the commit, so that a user who may not move one changes nothing. No rollback takes the
 * move back, which leaves only a gap. */
#include "sink/table/attempt/survey.h"
#include "sink/table/make/formula.h"
#include "sink/table/make/make.h"

enum {
    FOUND_TABLE,
    FOUND_COLUMN,
    FOUND_SEQUENCE,
    FOUND_KIND,
    FOUND_VALUE,
    FOUND_BOUNDS,
    FOUND_NEXT,
    FOUND_FORMULA,
    FOUND_DRAW
};

static bool is_loaded(const placement *p, const char *column)
{
    for (guint i = 0; i < p->form->columns->len; i++) {
        if (strcmp(g_array_index(p->form->columns, partread_column, i).name, column) == 0)
            return true;
    }
    return false;
}

static partread_status move(target_conn *conn, partread_error *err)
{
    g_autoptr(GPtrArray) behind = NULL;

    TRY(target_ask(conn, "sequence", "behind", &behind, err));
    if (behind->len == 0)
        return PARTREAD_OK;
    fields_set(&conn->fields, "last", g_strdup(answer_text(behind, 0, 0)));
    fields_set(&conn->fields, "steps", g_strdup(answer_text(behind, 0, 1)));
    return target_run(conn, "sequence", "move", err);
}

/* *number is SQL for the sequence's number in a row, or NULL if the default hides it. */
static partread_status find_number(target_conn *conn, const GPtrArray *found, guint row, char **number,
                                   partread_error *err)
{
    const char *kind = answer_text(found, row, FOUND_KIND), *value = answer_text(found, row, FOUND_VALUE);

    *number = strcmp(kind, "plain") == 0 ? g_strdup(value) : NULL;
    if (*number != NULL || strcmp(kind, "hidden") == 0 ||
        target_db_entry(conn->db, "formula", "samples") == NULL)
        return PARTREAD_OK;
    return formula_invert(conn, answer_text(found, row, FOUND_FORMULA), value, strcmp(kind, "text") == 0,
                          number, err);
}

/* *taken is set if the default hides its number, and the next value that it gives is in the table. */
static partread_status follow(const load_attempt *load, const GPtrArray *found, guint row, char **taken,
                              partread_error *err)
{
    const ddl_fields *fields = &load->committer->fields;
    g_autofree char *number = NULL;

    TRY(find_number(load->committer, found, row, &number, err));
    if (number != NULL) {
        fields_set(fields, "number", g_steal_pointer(&number));
        fields_set(fields, "bounds", g_strdup(answer_text(found, row, FOUND_BOUNDS)));
        fields_set(fields, "next", g_strdup(answer_text(found, row, FOUND_NEXT)));
        return move(load->committer, err);
    }
    fields_set(fields, "value", g_strdup(answer_text(found, row, FOUND_VALUE)));
    fields_set(fields, "draw", g_strdup(answer_text(found, row, FOUND_DRAW)));
    if (answer_text(found, row, FOUND_DRAW) != NULL)
        TRY(target_ask_text(load->committer, "sequence", "taken", taken, err));
    if (*taken == NULL)
        sink_say(load->owner, PARTREAD_LOG_WARNING,
                 "the default of %s is computed from the sequence %s, which is not moved; see that it "
                 "gives no value that was loaded",
                 answer_text(found, row, FOUND_COLUMN), answer_text(found, row, FOUND_SEQUENCE));
    return PARTREAD_OK;
}

static partread_status advance(const load_attempt *load, const placement *p, const GPtrArray *found,
                               guint row, partread_error *err)
{
    const char *sequence = answer_text(found, row, FOUND_SEQUENCE);
    const char *column = answer_text(found, row, FOUND_COLUMN);
    const char *privileges = target_db_entry(load->db, "sequence", "privileges");
    const ddl_fields *fields = &load->committer->fields;
    g_autofree char *taken = NULL;

    fields_set_name(fields, "table", p->name);
    fields_set(fields, "sequence", g_strdup(sequence));
    fields_set(fields, "sequence.string", target_quote_string(&load->db->target, sequence));
    if (follow(load, found, row, &taken, err) == PARTREAD_OK)
        return taken == NULL
                   ? PARTREAD_OK
                   : error_input(err,
                                 "cannot load %s: the default of %s would next give %s, which is taken; "
                                 "set the sequence %s past the source's values yourself, or leave %s "
                                 "out with --columns or a query",
                                 p->name, column, taken, sequence, column);
    if (err->status != PARTREAD_ERR_INPUT)
        return err->status;
    /* The driver's own advice would be about a table. */
    err->message[strcspn(err->message, ";")] = '\0';
    error_prefix(err, "cannot move the sequence %s past the values loaded into %s", sequence, p->name);
    return error_hint(err, "grant the user %s on it, or leave %s out with --columns or a query",
                      privileges != NULL ? privileges : "privileges", column);
}

static GHashTable *tables_with_rows(const load_attempt *load, const GPtrArray *list)
{
    GHashTable *tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < list->len; i++) {
        placement *p = load->parent != NULL ? load->parent : list->pdata[i];
        /* A new table has had its own moved, unless a type from --types has brought one. */
        if (PLACEMENT_AT(list, i)->rows > 0 && (!p->is_missing || load->spec->types.overrides != NULL))
            g_hash_table_insert(tables, survey_fold(load, p->name), p);
    }
    return tables;
}

partread_status sequences_advance(const load_attempt *load, const GPtrArray *list, partread_error *err)
{
    g_autoptr(GHashTable) tables = tables_with_rows(load, list);
    g_autoptr(GPtrArray) found = NULL;

    if (g_hash_table_size(tables) == 0)
        return PARTREAD_OK;
    fields_set(&load->committer->fields, "mentions",
               g_strdup(target_db_entry(load->db, "sequences", "mentions")));
    TRY(survey_ask_loaded(load, "sequences", &found, err));
    for (guint row = 0; row < found->len; row++) {
        g_autofree char *name = survey_fold(load, answer_text(found, row, FOUND_TABLE));
        const placement *p = g_hash_table_lookup(tables, name);
        if (p != NULL && is_loaded(p, answer_text(found, row, FOUND_COLUMN)))
            TRY(advance(load, p, found, row, err));
    }
    return PARTREAD_OK;
}

/* sequences.c - move each sequence past the numbers that a load has put into its column.
 *
 * It is done before the commit, so that a user who may not move one changes nothing. No rollback takes the
 * move back, which leaves only a gap. */
#include "load/loading.h"

enum { FOUND_TABLE, FOUND_COLUMN, FOUND_SEQUENCE, FOUND_NUMBER, FOUND_BOUNDS, FOUND_NEXT };

static bool is_loaded(const placement *p, const char *column)
{
    for (guint i = 0; i < p->form->columns->len; i++) {
        if (strcmp(g_array_index(p->form->columns, partread_column, i).name, column) == 0)
            return true;
    }
    return false;
}

static partread_status move(hand *h, partread_error *err)
{
    g_autoptr(GPtrArray) behind = NULL;

    TRY(hand_ask(h, "sequence", "behind", &behind, err));
    if (behind->len == 0)
        return PARTREAD_OK;
    fields_set(&h->fields, "last", g_strdup(answer_text(behind, 0, 0)));
    fields_set(&h->fields, "steps", g_strdup(answer_text(behind, 0, 1)));
    return hand_run(h, "sequence", "move", err);
}

static partread_status advance(const loading *load, const placement *p, const GPtrArray *found, guint row,
                               partread_error *err)
{
    const char *sequence = answer_text(found, row, FOUND_SEQUENCE);
    const char *column = answer_text(found, row, FOUND_COLUMN);
    const char *privileges = site_entry(load->place, "sequence", "privileges");
    const ddl_fields *fields = &load->chief->fields;

    if (answer_text(found, row, FOUND_NUMBER) == NULL) {
        destination_say(load->owner, PARTREAD_LOG_WARNING,
                        "the default of %s is computed from the sequence %s, which is not moved; see that it "
                        "gives no value that was loaded",
                        column, sequence);
        return PARTREAD_OK;
    }
    fields_set_name(fields, "table", p->name);
    fields_set(fields, "sequence", g_strdup(sequence));
    fields_set(fields, "sequence.string", target_quote_string(&load->place->target, sequence));
    fields_set(fields, "number", g_strdup(answer_text(found, row, FOUND_NUMBER)));
    fields_set(fields, "bounds", g_strdup(answer_text(found, row, FOUND_BOUNDS)));
    fields_set(fields, "next", g_strdup(answer_text(found, row, FOUND_NEXT)));
    if (move(load->chief, err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (err->status != PARTREAD_ERR_INPUT)
        return err->status;
    /* The driver's own advice would be about a table. */
    err->message[strcspn(err->message, ";")] = '\0';
    error_prefix(err, "cannot move the sequence %s past the values loaded into %s", sequence, p->name);
    return error_hint(err, "grant the user %s on it, or leave %s out with --columns or a query",
                      privileges != NULL ? privileges : "privileges", column);
}

static GHashTable *tables_with_rows(const loading *load, const GPtrArray *list)
{
    GHashTable *tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < list->len; i++) {
        placement *p = load->parent != NULL ? load->parent : list->pdata[i];
        if (PLACEMENT_AT(list, i)->rows > 0)
            g_hash_table_insert(tables, survey_fold(load, p->name), p);
    }
    return tables;
}

partread_status sequences_advance(const loading *load, const GPtrArray *list, partread_error *err)
{
    g_autoptr(GHashTable) tables = tables_with_rows(load, list);
    g_autoptr(GPtrArray) found = NULL;

    if (g_hash_table_size(tables) == 0)
        return PARTREAD_OK;
    TRY(survey_ask_loaded(load, "sequences", &found, err));
    for (guint row = 0; row < found->len; row++) {
        g_autofree char *name = survey_fold(load, answer_text(found, row, FOUND_TABLE));
        const placement *p = g_hash_table_lookup(tables, name);
        if (p != NULL && is_loaded(p, answer_text(found, row, FOUND_COLUMN)))
            TRY(advance(load, p, found, row, err));
    }
    return PARTREAD_OK;
}

/* replace.c - the rows that a replace takes away: how many they are, whether it may, and their DELETE. */
#include "sink/table/attempt.h"

/* Sets the fields for p's rows, and gives the variant of the templates that chooses them. */
static const char *choose_rows(const load_attempt *load, const placement *p)
{
    if (load->parent != NULL)
        return partitions_choose_rows(load, p);
    fields_set_name(&load->committer->fields, "table", p->name);
    return NULL;
}

static partread_status count_rows(target_conn *conn, const char *variant, uint64_t *count,
                                  partread_error *err)
{
    g_autofree char *text = NULL;

    TRY(target_ask_text(conn, "count", variant, &text, err));
    *count = text != NULL ? g_ascii_strtoull(text, NULL, 10) : 0;
    return PARTREAD_OK;
}

/* NULL and the word default share a table's name, and so do values in two cases where names have only one. */
static partread_status check_own_rows(const load_attempt *load, const placement *p, partread_error *err)
{
    const conversion *routing = form_pair(p->form, load->rules.column);
    const bool may_share = placement_is_for_null(load, p->name) || load->name_case == 1;
    target_conn *committer = load->committer;
    uint64_t own = 0;

    if (load->parent != NULL || load->spec->route.per != PERIOD_NONE || routing == NULL || !may_share ||
        routing->to->value_type.id == PARTREAD_TYPE_DATE)
        return PARTREAD_OK;
    fields_set(&committer->fields, "column", target_quote_name(&load->db->target, routing->to->name));
    fields_set_route(&committer->fields, p->from, routing->to->value_type.id);
    TRY(count_rows(committer, p->from->text != NULL ? "list" : "null", &own, err));
    if (own == p->deleted)
        return PARTREAD_OK;
    return error_input(
        err,
        "%s is the table for %.60s, but has rows with another %s, which a replace would remove; "
        "change the routing values in a query",
        p->name, p->from->text != NULL ? p->from->text : "NULL", routing->to->name);
}

partread_status replace_count(const load_attempt *load, const GPtrArray *list, partread_error *err)
{
    for (guint i = 0; load->spec->load.mode == MODE_REPLACE && i < list->len; i++) {
        placement *p = list->pdata[i];
        if ((load->parent != NULL ? load->parent : p)->is_missing)
            continue;
        if (count_rows(load->committer, choose_rows(load, p), &p->deleted, err) != PARTREAD_OK)
            return error_prefix(err, "cannot replace the rows of %s", p->name);
        if (p->deleted == 0)
            continue;
        TRY(target_check_filter(load->spec, p->name, p->deleted, err));
        TRY(check_own_rows(load, p, err));
    }
    return PARTREAD_OK;
}

partread_status replace_clear(const load_attempt *load, placement *p, partread_error *err)
{
    const char *variant = choose_rows(load, p);
    uint64_t left = 0;

    if (removal_run(load, load->parent != NULL ? load->parent : p, "clear", variant, err) == PARTREAD_OK &&
        count_rows(load->committer, variant, &left, err) == PARTREAD_OK) {
        if (left == 0)
            return PARTREAD_OK;
        error_input(err, "some are still there after the DELETE; look for a trigger or rule that keeps them");
    }
    return error_prefix(err, "cannot replace the rows of %s", p->name);
}

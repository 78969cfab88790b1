/* replace.c - the rows that a replace takes away: how many they are, whether it may, and their DELETE. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"
#include "sink/table/make/make.h"

/* Sets the fields for p's rows, and gives the variant of the templates that chooses them. */
static const char *choose_rows(const load_attempt *load, const placement *p)
{
    if (load->parent != NULL)
        return partitions_choose_rows(load, p);
    fields_set_name(&load->committer->fields, "table", p->name);
    return NULL;
}

/* NULL and the word default share a table's name, and so do values in two cases where names have only one. */
static partread_status check_own_rows(const load_attempt *load, const placement *p, partread_error *err)
{
    const conversion *routing = form_pair(p->form, load->rules.column);
    const bool may_share = own_is_for_null(load, p->name) || load->name_case == 1;
    target_conn *committer = load->committer;
    uint64_t own = 0;

    if (load->parent != NULL || load->spec->route.per != PERIOD_NONE || routing == NULL || !may_share ||
        routing->to->value_type.id == PARTREAD_TYPE_DATE)
        return PARTREAD_OK;
    fields_set(&committer->fields, "column", target_quote_name(&load->db->target, routing->to->name));
    fields_set_route(&committer->fields, p->from, routing->to->value_type.id);
    TRY(survey_count(committer, "count", p->from->text != NULL ? "list" : "null", &own, err));
    if (own == p->deleted)
        return PARTREAD_OK;
    return error_input(
        err,
        "%s is the table for %.60s, but has rows with another %s, which a replace would remove; "
        "change the routing values in a query",
        p->name, p->from->text != NULL ? p->from->text : "NULL", routing->to->name);
}

/* A key may cascade into a table whose rows the run replaces or mirrors too. */
static partread_status check_dependants(const placement *p, partread_error *err)
{
    const known_table *table = survey_find(p->load, p->name);
    bool is_explained = false;

    if (table == NULL || table->dependant == NULL)
        return PARTREAD_OK;
    TRY(references_read(p->load->set, err));
    const GPtrArray *links = references_to(p);
    for (guint i = 0; i < links->len; i++) {
        const table_link *link = links->pdata[i];
        const load_mode mode = link->child_load != NULL ? link->child_load->spec->load.mode : MODE_DEFAULT;
        if (link->acts_on_delete && mode != MODE_REPLACE && mode != MODE_MIRROR)
            return removal_check(&(known_table){.name = table->name, .dependant = link->child},
                                 REPLACE_WAY_OUT, err);
        is_explained = is_explained || link->acts_on_delete;
    }
    return is_explained ? PARTREAD_OK : removal_check(table, REPLACE_WAY_OUT, err);
}

static partread_status check_filter(const load_attempt *load, const placement *p, partread_error *err)
{
    uint64_t rows = 0;

    if (p->is_missing || p->is_expired || load->spec->filter == NULL)
        return PARTREAD_OK;
    fields_set_name(&load->committer->fields, "table", p->name);
    TRY(survey_count(load->committer, "count", NULL, &rows, err));
    return rows > 0 ? target_check_filter(load->spec, p->name, rows, err) : PARTREAD_OK;
}

partread_status replace_count(const load_attempt *load, const GPtrArray *list, partread_error *err)
{
    const load_mode mode = load->spec->load.mode;

    if (mode == MODE_MIRROR && load->parent != NULL)
        return check_filter(load, load->parent, err);
    for (guint i = 0; mode == MODE_MIRROR && i < list->len; i++)
        TRY(check_filter(load, list->pdata[i], err));
    for (guint i = 0; mode == MODE_REPLACE && i < list->len; i++) {
        placement *p = list->pdata[i];
        const placement *table = load->parent != NULL ? load->parent : p;
        if (table->is_missing || p->is_expired)
            continue;
        TRY(check_dependants(table, err));
        if (survey_count(load->committer, "count", choose_rows(load, p), &p->deleted, err) != PARTREAD_OK)
            return error_prefix(err, "cannot replace the rows of %s", p->name);
        if (p->deleted == 0)
            continue;
        TRY(target_check_filter(load->spec, p->name, p->deleted, err));
        TRY(check_own_rows(load, p, err));
    }
    return PARTREAD_OK;
}

partread_status replace_check_empty(const load_attempt *load, partread_error *err)
{
    const load_spec *options = &load->spec->load;
    /* Most databases have some empty tables. */
    bool is_refused = !load->spec->is_one_of_several;

    if ((options->mode != MODE_REPLACE && options->mode != MODE_MIRROR) || options->allows_empty)
        return PARTREAD_OK;
    for (guint i = 0; i < load->changed->len; i++) {
        if (PLACEMENT_AT(load->changed, i)->rows > 0 || PLACEMENT_AT(load->changed, i)->keys > 0)
            return PARTREAD_OK;
    }
    g_autoptr(GPtrArray) tables = own_tables(load);
    for (guint i = 0; !is_refused && i < tables->len; i++)
        TRY(survey_has_rows(load, tables->pdata[i], &is_refused, err));
    return is_refused
               ? error_input(
                     err,
                     "%s has no rows to replace the target's with; check the query, or add --allow-empty",
                     load->spec->is_one_of_several ? load->spec->query.table : "the result")
               : PARTREAD_OK;
}

partread_status replace_confirm(const placement *p, const char *variant, partread_error *err)
{
    uint64_t left = 0;

    if (survey_count(p->load->committer, "count", variant, &left, err) == PARTREAD_OK) {
        if (left == 0)
            return PARTREAD_OK;
        error_input(err, "some are still there after the DELETE; look for a trigger or rule that keeps them");
    }
    return error_prefix(err, "cannot replace the rows of %s", p->name);
}

static partread_status clear(placement *table, const placement *p, const char *variant, partread_error *err)
{
    if (removal_run(p->load, table, "clear", variant, err) == PARTREAD_OK)
        return replace_confirm(p, variant, err);
    return p->load->spec->load.mode == MODE_MIRROR
               ? error_prefix(err, "cannot replace the rows of %s, which has no key (give --match-key)",
                              p->name)
               : error_prefix(err, "cannot replace the rows of %s", p->name);
}

partread_status replace_clear(const load_attempt *load, placement *p, partread_error *err)
{
    if (p != load->parent || load->spec->load.mode == MODE_MIRROR)
        return clear(p, p, mirror_scope(p), err);
    for (guint i = 0; i < load->changed->len; i++) {
        const placement *each = load->changed->pdata[i];
        if (!each->is_expired)
            TRY(clear(p, each, choose_rows(load, each), err));
    }
    return PARTREAD_OK;
}

/* keep.c - drop the periods that --keep no longer keeps.
 *
 * Where a DROP would commit by itself, their rows are deleted with the load, and the empty tables or
 * partitions are dropped after it. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"
#include "sink/table/evolve/evolve.h"

static bool drops_inside(const load_attempt *load)
{
    return load->creates != CREATES_BEFORE;
}

static placement *add_expired(load_attempt *load, const char *name)
{
    const known_table *table = survey_find(load, name);
    placement *p = g_new(placement, 1);

    *p = (placement){.load = load,
                     .name = g_strdup(name),
                     .signature = table != NULL ? g_strdup(table->signature) : NULL,
                     .form =
                         load->parent != NULL ? load->parent->form : (table_form *)survey_form(load, table),
                     .is_expired = true};
    g_ptr_array_add(load->placements, p);
    g_ptr_array_insert(load->changed, (gint)load->expired_count++, p);
    return p;
}

static bool is_expired(const load_attempt *load, const char *name)
{
    int32_t period = 0;

    return own_period(load, name, &period) && period < router_first_kept(load->rules.routes);
}

static bool is_in_period(const load_attempt *load, const char *date, int32_t period)
{
    const router *routes = load->rules.routes;
    int32_t own = 0;

    return date == NULL || (calendar_read(router_calendar(routes), date, strlen(date),
                                          router_reads_instants(routes), &own) == DATE_READ &&
                            own == period);
}

/* *why is NULL if nothing speaks against its being the load's table for an expired period. It may lack only
 * as many columns as all the others do. */
static partread_status doubt_table(const load_attempt *load, const known_table *table, guint most_lacking,
                                   const char **why, partread_error *err)
{
    const table_form *form = survey_form(load, table);
    const bool fits = form != NULL && alter_count_new(form) <= most_lacking;
    const char *routing = fits ? form_name(form, load->rules.column) : NULL;
    g_autoptr(GPtrArray) span = NULL;
    int32_t period = 0;

    *why = fits ? NULL : "has other columns";
    fields_set_name(&load->committer->fields, "table", table->name);
    if (routing == NULL)
        return PARTREAD_OK;
    fields_set(&load->committer->fields, "column", g_strdup(routing));
    TRY(target_ask(load->committer, "keep", "span", &span, err));
    own_period(load, table->name, &period);
    if (span->len == 0 || !is_in_period(load, answer_text(span, 0, 0), period) ||
        !is_in_period(load, answer_text(span, 0, 1), period) || g_strcmp0(answer_text(span, 0, 2), "0") != 0)
        *why = "has rows of another period";
    return PARTREAD_OK;
}

static partread_status list_tables(load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) tables = own_tables(load);
    guint lacking = G_MAXUINT;

    for (guint i = 0; i < tables->len; i++) {
        const table_form *form = survey_form(load, tables->pdata[i]);
        lacking = form != NULL ? MIN(lacking, alter_count_new(form)) : lacking;
    }
    for (guint i = 0; i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        const char *why = NULL;
        if (!is_expired(load, table->name))
            continue;
        TRY(doubt_table(load, table, lacking, &why, err));
        if (why != NULL)
            sink_say(load->owner, PARTREAD_LOG_WARNING,
                     "--keep leaves %s, which %s; drop it yourself if it is this load's", table->name, why);
        else
            TRY(survey_count(load->committer, "count", NULL, &add_expired(load, table->name)->deleted, err));
    }
    return PARTREAD_OK;
}

/* Sets the fields for the parent, with {low} as the start of the first kept period. */
static void aim_at_parent(const load_attempt *load)
{
    const ddl_fields *fields = &load->committer->fields;
    const int32_t first = router_first_kept(load->rules.routes);
    route span = router_span(load->rules.routes, first, first);

    fields_set_name(fields, "table", load->parent->name);
    fields_set(fields, "column", target_quote_name(&load->db->target, load->routing->to->name));
    fields_set_route(fields, &span, load->routing->to->value_type.id);
    route_clear(&span);
}

/* Rows of those periods in any other partition count for the parent itself. */
static partread_status list_partitions(load_attempt *load, partread_error *err)
{
    target_conn *committer = load->committer;
    g_autoptr(GPtrArray) rows = NULL;
    uint64_t left = 0;

    aim_at_parent(load);
    TRY(survey_count(committer, "keep", "count", &left, err));
    if (load->adds_partitions || load->spec->load.never_creates)
        TRY(target_ask(committer, "keep", "partitions", &rows, err));
    for (guint i = 0; rows != NULL && i < rows->len; i++) {
        g_autofree char *stays = NULL;
        if (!is_expired(load, answer_text(rows, i, 0)))
            continue;
        fields_set_name(&committer->fields, "partition", answer_text(rows, i, 0));
        TRY(target_ask_text(committer, "keep", "partition_stays", &stays, err));
        if (stays != NULL)
            continue;
        placement *p = add_expired(load, answer_text(rows, i, 0));
        TRY(survey_count(committer, "keep", "partition_count", &p->deleted, err));
        left -= MIN(left, p->deleted);
    }
    if (left > 0)
        add_expired(load, load->parent->name)->deleted = left;
    return PARTREAD_OK;
}

partread_status keep_list(load_attempt *load, partread_error *err)
{
    if (load->spec->route.keep == 0 || (load->parent != NULL && load->parent->is_missing))
        return PARTREAD_OK;
    return load->parent != NULL ? list_partitions(load, err) : list_tables(load, err);
}

static bool is_parent(const load_attempt *load, const placement *p)
{
    return load->parent != NULL && strcmp(p->name, load->parent->name) == 0;
}

static partread_status expire(load_attempt *load, const placement *p, partread_error *err)
{
    g_autofree char *folded = survey_fold(load, p->name);

    TRY(removal_check(survey_find(load, (load->parent != NULL ? load->parent : p)->name),
                      "change that key, or leave --keep out", err));
    if (load->parent != NULL) {
        aim_at_parent(load);
        fields_set_name(&load->committer->fields, "partition", p->name);
        if (drops_inside(load) && !is_parent(load, p))
            return target_run(load->committer, "keep", "drop_partition", err);
        /* One DELETE serves them all. */
        return p == load->changed->pdata[load->expired_count - 1]
                   ? removal_run(load, NULL, "keep", "delete", err)
                   : PARTREAD_OK;
    }
    fields_set_name(&load->committer->fields, "table", p->name);
    g_hash_table_remove(load->known, folded);
    return drops_inside(load) ? target_run(load->committer, "keep", "drop", err)
                              : removal_run(load, NULL, "clear", NULL, err);
}

partread_status keep_expire(load_attempt *load, partread_error *err)
{
    for (guint i = 0; i < load->expired_count; i++) {
        if (expire(load, load->changed->pdata[i], err) != PARTREAD_OK)
            return error_prefix(err, "cannot drop the expired rows of %s",
                                PLACEMENT_AT(load->changed, i)->name);
    }
    return PARTREAD_OK;
}

partread_status keep_follow_moves(load_attempt *load, partread_error *err)
{
    placement *model = load->model;

    if (model == NULL || model->rows == 0)
        return PARTREAD_OK;
    /* It is the latest, so no earlier table is left if it has been dropped. */
    if (survey_find(load, model->name) == NULL)
        return PARTREAD_OK;
    TRY(work_take(model, model->key_names, &model->work, err));
    TRY(write_keys(model, load->waiting, err));
    if (load->parent == NULL) {
        TRY(moves_note(load, model, err));
        return work_give(model, &model->work, err);
    }
    g_autofree char *found = NULL;
    TRY(target_run(load->committer, "merge", "prepare", err));
    TRY(target_ask_text(load->committer, "merge", "count", &found, err));
    if (g_strcmp0(found, "0") != 0) {
        TRY(removal_check_some(load, survey_find(load, model->name), "change that key, or leave --keep out",
                               err));
        TRY(removal_count(load, NULL, "mirror", "delete", &load->removed, err));
    }
    return work_give(model, &model->work, err);
}

/* Another session may have added a row since the commit. */
static partread_status drop_if_empty(const load_attempt *load, const placement *p, partread_error *err)
{
    target_conn *committer = load->committer;
    uint64_t rows = 0;

    fields_set_name(&committer->fields, "table", (load->parent != NULL ? load->parent : p)->name);
    fields_set_name(&committer->fields, "partition", p->name);
    TRY(load->parent != NULL ? survey_count(committer, "keep", "partition_count", &rows, err)
                             : survey_count(committer, "count", NULL, &rows, err));
    return rows > 0 ? PARTREAD_OK
                    : target_run(committer, "keep", load->parent != NULL ? "drop_partition" : "drop", err);
}

void keep_tidy(const load_attempt *load)
{
    partread_error err;

    for (guint i = 0;
         !drops_inside(load) && load_writes(load) && load->set->committer != NULL && i < load->expired_count;
         i++) {
        const placement *p = load->changed->pdata[i];
        if (!is_parent(load, p) && drop_if_empty(load, p, &err) != PARTREAD_OK)
            sink_say(load->owner, PARTREAD_LOG_WARNING,
                     "%s is empty, and is left for the next run to drop: %s", p->name, err.message);
    }
}

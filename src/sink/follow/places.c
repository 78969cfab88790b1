/* places.c - which of the target's tables a changed row goes to, and which of them have yet to be made. */
#include "sink/follow/writer.h"
#include "sink/table/attempt/survey.h"

bool places_leave_rows_out(const change_writer *w)
{
    return w->load->spec->route.from != NULL || w->load->spec->route.keep > 0;
}

/* One that was missing is made before any change is written, if it gets rows. */
static bool exists(const placement *p)
{
    return !p->is_expired &&
           (!p->is_missing || (p == p->load->parent ? p->load->changed->len > 0 : p->rows > 0));
}

GPtrArray *places_list(const change_writer *w)
{
    const load_attempt *load = w->load;
    GPtrArray *list = g_ptr_array_new();

    for (guint i = 0; i < load->placements->len; i++) {
        placement *p = load->placements->pdata[i];
        if ((load->parent == NULL || p == load->parent) && exists(p))
            g_ptr_array_add(list, p);
    }
    return list;
}

void places_list_outside(const change_writer *w)
{
    load_attempt *load = w->load;
    int32_t first = 0, last = 0, period = 0;

    if (!load_has_routed_tables(load) || !router_limits(load->rules.routes, &first, &last))
        return;
    g_autoptr(GPtrArray) tables = own_tables(load);
    for (guint i = 0; i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        const placement p = {
            .load = load, .name = table->name, .form = (table_form *)survey_form(load, table)};
        if (p.form == NULL ||
            (own_period(load, p.name, &period) &&
             ((period >= first && period <= last) || period < router_first_kept(load->rules.routes))))
            continue;
        placement *kept = g_memdup2(&p, sizeof p);
        kept->name = g_strdup(p.name);
        g_ptr_array_add(w->outside, kept);
    }
}

static partread_status find_route(change_writer *w, const partread_field *fields, placement **out,
                                  partread_error *err)
{
    const partread_field *value = &fields[w->load->rules.column];
    route *found = NULL;

    if (value->form == FIELD_UNCHANGED)
        return writer_give_up(w,
                              g_strdup("has a routing value that the log leaves out as unchanged, which "
                                       "REPLICA IDENTITY FULL prevents"),
                              err);
    if (w->finder == NULL)
        w->finder = finder_new(w->load->rules.routes);
    if (finder_find(w->finder, value, &found, err) != PARTREAD_OK)
        return writer_give_up(w, g_strconcat("has a row that cannot be routed: ", err->message, NULL), err);
    *out = found != NULL ? found->destination : NULL;
    return PARTREAD_OK;
}

partread_status places_find(change_writer *w, const partread_field *fields, placement **out,
                            partread_error *err)
{
    const load_attempt *load = w->load;

    *out = load->placements->len > 0 ? load->placements->pdata[0] : NULL;
    if (load->rules.column != NOT_ROUTED)
        TRY(find_route(w, fields, out, err));
    *out = *out != NULL && load->parent != NULL ? load->parent : *out;
    return PARTREAD_OK;
}

/* The load finds out whether a partition is missing. */
static partread_status note_row(change_writer *w, const logged_change *change, partread_error *err)
{
    load_attempt *load = w->load;
    placement *p = NULL;

    fields_unpack(change->row.data, w->fields, load->rules.column + 1);
    /* An earlier change of the part may have it. */
    if (w->fields[load->rules.column].form == FIELD_UNCHANGED)
        return PARTREAD_OK;
    TRY(find_route(w, w->fields, &p, err));
    if (p == NULL || p->rows++ > 0)
        return PARTREAD_OK;
    if (load->parent != NULL ? g_hash_table_add(w->table->partitions, g_strdup(p->name)) : p->is_missing)
        g_ptr_array_add(load->changed, p);
    return PARTREAD_OK;
}

static partread_status note_part(void *context, backlog_part part, partread_error *err)
{
    const applier *self = context;

    for (logged_change change; backlog_next(&part, &change);) {
        change_writer *w = &self->writers[change.table];
        if (change.row.size > 0 && w->load->rules.column != NOT_ROUTED)
            TRY(note_row(w, &change, err));
    }
    return PARTREAD_OK;
}

static int compare_places(const void *a, const void *b)
{
    const placement *first = *(placement *const *)a, *second = *(placement *const *)b;

    return first->is_expired || second->is_expired ? second->is_expired - first->is_expired
                                                   : route_compare(&first->from, &second->from);
}

partread_status places_survey(applier *self, partread_error *err)
{
    bool has_routes = false;

    for (size_t n = 0; n < self->count; n++)
        has_routes |= self->writers[n].load->rules.column != NOT_ROUTED;
    if (has_routes)
        TRY(backlog_read(self->changes, note_part, self, err));
    for (size_t n = 0; n < self->count; n++) {
        GPtrArray *changed = self->writers[n].load->changed;
        if (self->writers[n].table->is_copied || changed->len == 0)
            continue;
        /* Some servers take a table's partitions only in their order. */
        g_ptr_array_sort(changed, compare_places);
        self->is_spent = true;
    }
    return PARTREAD_OK;
}

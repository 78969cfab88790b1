/* vacate.c - delete the rows that changes replace, from whichever of the target's tables have them. */
#include "sink/follow/writer.h"

#include <inttypes.h>

GPtrArray *vacate_missing_names(const table_form *form, const bool *is_missing)
{
    GPtrArray *names = g_ptr_array_new();

    for (guint i = 0; i < form->pairs->len; i++) {
        if (is_missing[PAIR_AT(form, i)->source])
            g_ptr_array_add(names, form->names->pdata[i]);
    }
    return names;
}

/* Most rows stay in their table, and most changes are to the latest periods. */
static GPtrArray *likeliest_first(const change_writer *w, const GPtrArray *groups)
{
    g_autoptr(GPtrArray) all = places_list(w);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *sorted = g_ptr_array_new();

    for (guint n = 0; n < groups->len; n++) {
        const row_group *group = groups->pdata[n];
        if (g_hash_table_add(seen, (void *)group->place))
            g_ptr_array_add(sorted, (void *)group->place);
    }
    for (guint n = all->len; n-- > 0;) {
        if (!g_hash_table_contains(seen, all->pdata[n]))
            g_ptr_array_add(sorted, all->pdata[n]);
    }
    return sorted;
}

/* The key, each column that some group lacks, and the target's own. */
static GPtrArray *held_names(const change_writer *w, const form_facts *facts, const GPtrArray *groups)
{
    g_autofree bool *is_missing = g_new0(bool, w->table->outline.width);

    for (guint n = 0; n < groups->len; n++) {
        const row_group *group = groups->pdata[n];
        for (size_t i = 0; group->is_missing != NULL && i < w->table->outline.width; i++)
            is_missing[i] |= group->is_missing[i];
    }
    GPtrArray *names = vacate_missing_names(facts->form, is_missing);
    g_ptr_array_extend(names, facts->key->names, NULL, NULL);
    g_ptr_array_extend(names, facts->extras, NULL, NULL);
    return names;
}

static partread_status make_hold(const change_writer *w, const placement *p, const form_facts *facts,
                                 const GPtrArray *groups, GHashTable *holds, partread_error *err)
{
    const ddl_fields *fields = &w->load->committer->fields;
    g_autoptr(GPtrArray) names = held_names(w, facts, groups);

    TRY(staged_take(w, &(work_wish){"held", p, names, facts->key->names}, err));
    fields_set(fields, "held", g_strdup(fields_get(fields, "work")));
    fields_set_list(fields, "held.names", names, "{name}", ", ");
    fields_set_list(fields, "held.values", names, "t.{name}", ", ");
    g_hash_table_insert(holds, (void *)facts, g_strdup(fields_get(fields, "held")));
    return PARTREAD_OK;
}

typedef struct {
    const GPtrArray *keys, *groups;
    GHashTable *holds;
    GPtrArray *places; /* those that are left, with NULL for the others */
    uint64_t found;
    bool is_scoped; /* to a parent's periods from --from to --to */
} vacancy;

/* Takes all the tables that have the form of this one. */
static partread_status vacate_form(const change_writer *w, vacancy *call, guint first, partread_error *err)
{
    target_conn *conn = w->load->committer;
    const placement *like = call->places->pdata[first];
    const form_facts *facts = NULL;

    TRY(fitness_facts(w, like, &facts, err));
    if (call->holds != NULL)
        TRY(make_hold(w, like, facts, call->groups, call->holds, err));
    TRY(staged_take(w, &(work_wish){"keys", like, facts->key->names, facts->key->names}, err));
    TRY(staged_load(w, like, facts->key, "work", call->keys, false, err));
    write_aim_at_key(&conn->fields, facts->key->names);
    for (guint n = first; n < call->places->len && call->found < call->keys->len; n++) {
        const placement *p = call->places->pdata[n];
        uint64_t count = 0;
        if (p == NULL || p->form != like->form)
            continue;
        call->places->pdata[n] = NULL;
        g_hash_table_add(w->touched, (void *)p);
        const bool in_range = mirror_scope(p) != NULL && call->is_scoped;
        if (call->holds != NULL)
            TRY(staged_join(w, facts->key->names, in_range ? "follow.hold.range" : "follow.hold", &count,
                            err));
        TRY(staged_join(w, facts->key->names, in_range ? "follow.delete.range" : "follow.delete", &count,
                        err));
        call->found += count;
    }
    return PARTREAD_OK;
}

static partread_status vacate_places(const change_writer *w, vacancy *call, partread_error *err)
{
    for (guint n = 0; n < call->places->len && call->found < call->keys->len; n++) {
        if (call->places->pdata[n] != NULL)
            TRY(vacate_form(w, call, n, err));
    }
    return PARTREAD_OK;
}

partread_status vacate(change_writer *w, const GPtrArray *keys, const GPtrArray *groups, GHashTable *holds,
                       partread_error *err)
{
    g_autoptr(GPtrArray) places = keys->len > 0 ? likeliest_first(w, groups) : g_ptr_array_new();
    vacancy call = {keys, groups, holds, places, 0, true};

    TRY(vacate_places(w, &call, err));
    w->has_missed |= call.found < keys->len;
    return call.found < keys->len && places_leave_rows_out(w) ? PARTREAD_OK
                                                              : vacate_check(w, call.found, keys->len, err);
}

partread_status vacate_outside(change_writer *w, const GPtrArray *groups, partread_error *err)
{
    if (!w->has_missed || w->load->spec->route.from == NULL)
        return PARTREAD_OK;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) places = w->load->parent != NULL ? places_list(w) : g_ptr_array_new();

    w->has_missed = false;
    g_ptr_array_extend(places, w->outside, NULL, NULL);
    for (guint n = 0; n < groups->len; n++)
        g_ptr_array_extend(keys, ((const row_group *)groups->pdata[n])->states, NULL, NULL);
    return vacate_places(w, &(vacancy){keys, groups, NULL, places, 0, false}, err);
}

partread_status vacate_check(const change_writer *w, uint64_t found, uint64_t wanted, partread_error *err)
{
    return found == wanted
               ? PARTREAD_OK
               : writer_give_up(w,
                                g_strdup_printf("differs from its copy, which has %" PRIu64
                                                " row%s for %" PRIu64 " that the source has changed",
                                                found, found == 1 ? "" : "s", wanted),
                                err);
}

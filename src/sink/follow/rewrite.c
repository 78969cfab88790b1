/* rewrite.c - bring one followed table's rows to the last states of their keys. */
#include "sink/follow/writer.h"
#include "sink/table/attempt/survey.h"

/* The rows of a part, by the way that they take. */
typedef struct {
    GPtrArray *groups;  /* of row_group: those that are loaded after the deletes */
    GPtrArray *updates; /* likewise: those that need old values, and can stay where they are */
    GHashTable *named;  /* both, by their place and what they lack */
    GPtrArray *origins; /* of the groups' rows that need old values */
    GString *name;
    row_group *last_whole;
} sorted_rows;

static void group_free(void *data)
{
    row_group *group = data;

    g_ptr_array_unref(group->states);
    g_free(group->is_missing);
    g_free(group);
}

static void sorted_clear(sorted_rows *rows)
{
    g_ptr_array_unref(rows->groups);
    g_ptr_array_unref(rows->updates);
    g_ptr_array_unref(rows->origins);
    g_hash_table_unref(rows->named);
    g_string_free(rows->name, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sorted_rows, sorted_clear)

/* fields is NULL for whole rows. */
static row_group *group_for(sorted_rows *rows, GPtrArray *list, const placement *p,
                            const partread_field *fields, size_t width)
{
    g_string_append_c(g_string_assign(rows->name, p->name), list == rows->updates ? '\1' : '\2');
    for (size_t n = 0; fields != NULL && n < width; n++)
        g_string_append_c(rows->name, fields[n].form == FIELD_UNCHANGED ? '?' : '.');
    row_group *group = g_hash_table_lookup(rows->named, rows->name->str);
    if (group != NULL)
        return group;
    group = g_memdup2(&(row_group){p, fields != NULL ? g_new(bool, width) : NULL, g_ptr_array_new()},
                      sizeof *group);
    for (size_t n = 0; fields != NULL && n < width; n++)
        group->is_missing[n] = fields[n].form == FIELD_UNCHANGED;
    g_hash_table_insert(rows->named, g_strdup(rows->name->str), group);
    g_ptr_array_add(list, group);
    return group;
}

static bool lacks_values(const table_form *form, const partread_field *fields)
{
    for (guint i = 0; i < form->pairs->len; i++) {
        if (fields[PAIR_AT(form, i)->source].form == FIELD_UNCHANGED)
            return true;
    }
    return false;
}

static partread_status refuse_lacking(const change_writer *w, partread_error *err)
{
    return writer_give_up(w,
                          g_strdup("has a changed row with a value that neither the log nor the target has, "
                                   "which REPLICA IDENTITY FULL prevents"),
                          err);
}

static partread_status sort_row(change_writer *w, sorted_rows *rows, key_state *state, partread_error *err)
{
    const size_t width = w->table->outline.width;
    const form_facts *facts = NULL;
    placement *p = NULL;

    key_state_fields(state, w->fields, width);
    TRY(places_find(w, w->fields, &p, err));
    if (p == NULL)
        return PARTREAD_OK;
    const bool is_lacking = lacks_values(p->form, w->fields);
    if (is_lacking && state->origin == NULL)
        return refuse_lacking(w, err);
    if (state->origin != NULL)
        TRY(fitness_facts(w, p, &facts, err));
    const bool stays = facts != NULL && facts->can_update && state->origin == state;
    if (!is_lacking && (p->form->is_whole || state->origin == NULL) && !(stays && facts->prefers_updates)) {
        if (rows->last_whole == NULL || rows->last_whole->place != p)
            rows->last_whole = group_for(rows, rows->groups, p, NULL, 0);
        g_ptr_array_add(rows->last_whole->states, state);
        return PARTREAD_OK;
    }
    g_ptr_array_add(group_for(rows, stays ? rows->updates : rows->groups, p, w->fields, width)->states,
                    state);
    state->origin->is_taken = true;
    if (!stays)
        g_ptr_array_add(rows->origins, state->origin);
    return PARTREAD_OK;
}

/* Fills the committer's {work} with the values that the group has, and each row's old key as partread_N.
 * *given has the names of the first. */
static partread_status stage_group(const change_writer *w, const row_group *group, const form_facts *facts,
                                   GPtrArray **given, partread_error *err)
{
    const table_form *whole = group->place->form;
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(size_t));

    for (guint i = 0; i < whole->pairs->len; i++) {
        if (!group->is_missing[PAIR_AT(whole, i)->source])
            g_array_append_val(sources, PAIR_AT(whole, i)->source);
    }
    g_autoptr(table_form) form = form_narrow(whole, sources);
    g_array_set_size(form->key, 1);
    *given = g_ptr_array_copy(form->names, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    g_autoptr(GPtrArray) columns = g_ptr_array_copy(*given, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    for (guint k = 0; k < facts->key->pairs->len; k++) {
        conversion pair = *PAIR_AT(facts->key, k);
        pair.source = w->table->outline.width + k;
        g_array_append_val(form->pairs, pair);
        g_array_append_vals(form->columns, pair.to, 1);
        g_ptr_array_add(form->names, g_strdup_printf("partread_%u", k));
        g_ptr_array_add(columns,
                        g_strdup_printf("%s AS partread_%u", (const char *)facts->key->names->pdata[k], k));
    }
    TRY(staged_take(w, &(work_wish){"rows", group->place, columns, facts->key->names}, err));
    TRY(staged_load(w, group->place, form, "work", group->states, true, err));
    write_aim_at_key(&w->load->committer->fields, facts->key->names);
    return PARTREAD_OK;
}

static partread_status update_group(const change_writer *w, const row_group *group, partread_error *err)
{
    target_conn *conn = w->load->committer;
    const char *assignment = target_db_entry(conn->db, "merge", "assignment");
    const form_facts *facts = NULL;
    g_autoptr(GPtrArray) given = NULL;
    uint64_t found = 0;

    TRY(fitness_facts(w, group->place, &facts, err));
    TRY(stage_group(w, group, facts, &given, err));
    for (guint i = given->len; i-- > 0;) {
        if (g_ptr_array_find_with_equal_func(facts->key->names, given->pdata[i], g_str_equal, NULL))
            g_ptr_array_remove_index(given, i);
    }
    if (given->len == 0)
        return PARTREAD_OK;
    fields_set_list(&conn->fields, "assignments", given,
                    assignment != NULL ? assignment : "{name} = w.{name}", ", ");
    if (staged_join(w, facts->key->names, "merge.update", &found, err) != PARTREAD_OK)
        return staged_blame(w, err);
    /* Some servers do not count a row that had those values already. */
    if (found < group->states->len)
        TRY(survey_count(conn, "merge", "count", &found, err));
    return vacate_check(w, found, group->states->len, err);
}

static void add_names(const GPtrArray *list, const char *alias, GString *names, GString *values)
{
    for (guint i = 0; i < list->len; i++) {
        g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", (const char *)list->pdata[i]);
        g_string_append_printf(values, "%s%s.%s", values->len > 0 ? ", " : "", alias,
                               (const char *)list->pdata[i]);
    }
}

/* Sets the fields that join the staged rows with the values that are held of one form's tables. */
static void aim_at_hold(const change_writer *w, const row_group *group, const GPtrArray *given,
                        const form_facts *into, const form_facts *from)
{
    const ddl_fields *fields = &w->load->committer->fields;
    g_autoptr(GPtrArray) kept = vacate_missing_names(into->form, group->is_missing);
    GString *names = g_string_new(NULL), *values = g_string_new(NULL), *match = g_string_new(NULL);

    for (guint i = 0; i < into->extras->len; i++) {
        if (g_ptr_array_find_with_equal_func(from->extras, into->extras->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(kept, into->extras->pdata[i]);
    }
    add_names(given, "w", names, values);
    add_names(kept, "h", names, values);
    for (guint k = 0; k < from->key->names->len; k++)
        g_string_append_printf(match, "%sh.%s = w.partread_%u", k > 0 ? " AND " : "",
                               (const char *)from->key->names->pdata[k], k);
    fields_set(fields, "names", g_string_free(names, FALSE));
    fields_set(fields, "values", g_string_free(values, FALSE));
    fields_set(fields, "held.match", g_string_free(match, FALSE));
}

static partread_status refill_group(const change_writer *w, const row_group *group, GHashTable *holds,
                                    partread_error *err)
{
    target_conn *conn = w->load->committer;
    const form_facts *facts = NULL;
    g_autoptr(GPtrArray) given = NULL;
    GHashTableIter each;
    uint64_t added = 0;

    TRY(fitness_facts(w, group->place, &facts, err));
    TRY(stage_group(w, group, facts, &given, err));
    g_hash_table_iter_init(&each, holds);
    for (void *from, *name; g_hash_table_iter_next(&each, &from, &name);) {
        uint64_t count = 0;
        aim_at_hold(w, group, given, facts, from);
        fields_set(&conn->fields, "held", g_strdup(name));
        if (target_count(conn, "follow", "refill", &count, err) != PARTREAD_OK)
            return staged_blame(w, err);
        added += count;
    }
    if (added == group->states->len)
        return PARTREAD_OK;
    /* The others come from outside the periods that are kept. */
    g_autoptr(GPtrArray) missing = vacate_missing_names(facts->form, group->is_missing);
    if (missing->len > 0)
        return refuse_lacking(w, err);
    fields_set_list(&conn->fields, "names", given, "{name}", ", ");
    fields_set_list(&conn->fields, "values", given, "w.{name}", ", ");
    return target_run(conn, "merge", "insert", err) == PARTREAD_OK ? PARTREAD_OK : staged_blame(w, err);
}

static partread_status empty_tables(const change_writer *w, partread_error *err)
{
    g_autoptr(GPtrArray) places = places_list(w);

    for (guint i = 0; i < places->len; i++) {
        g_hash_table_add(w->touched, places->pdata[i]);
        TRY(target_run(w->load->committer, "clear", mirror_scope(places->pdata[i]), err));
    }
    return PARTREAD_OK;
}

static partread_status write_rows_of(change_writer *w, const table_state *state, const sorted_rows *rows,
                                     partread_error *err)
{
    g_autoptr(GHashTable) holds = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) gone = g_ptr_array_new();

    for (guint n = 0; n < state->keys->len; n++) {
        key_state *each = state->keys->pdata[n];
        if (each->is_stored && !each->is_taken)
            g_ptr_array_add(gone, each);
    }
    TRY(vacate(w, rows->origins, rows->groups, holds, err));
    TRY(vacate(w, gone, rows->groups, NULL, err));
    TRY(vacate_outside(w, rows->groups, err));
    for (guint n = 0; n < rows->updates->len; n++)
        TRY(update_group(w, rows->updates->pdata[n], err));
    for (guint n = 0; n < rows->groups->len; n++) {
        const row_group *group = rows->groups->pdata[n];
        TRY(group->is_missing != NULL
                ? refill_group(w, group, holds, err)
                : staged_load(w, group->place, group->place->form, "table", group->states, true, err));
    }
    return PARTREAD_OK;
}

partread_status rewrite_table(change_writer *w, const table_state *state, partread_error *err)
{
    g_auto(sorted_rows) rows = {.groups = g_ptr_array_new_with_free_func(group_free),
                                .updates = g_ptr_array_new_with_free_func(group_free),
                                .named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                .origins = g_ptr_array_new(),
                                .name = g_string_new(NULL)};

    if (state->is_broken)
        return writer_give_up(w, g_strdup("has been changed in ways that the log leaves out"), err);
    if (state->is_emptied)
        TRY(empty_tables(w, err));
    for (guint n = 0; n < state->keys->len; n++) {
        key_state *each = state->keys->pdata[n];
        if (each->row != NULL)
            TRY(sort_row(w, &rows, each, err));
    }
    w->has_new_rows |= rows.groups->len + rows.updates->len > 0;
    return write_rows_of(w, state, &rows, err) == PARTREAD_OK ? fitness_confirm(w, err)
                                                              : fitness_explain(w, err);
}

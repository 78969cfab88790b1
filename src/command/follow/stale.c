/* stale.c - find the tables whose copies no longer follow from the log, and record those that do. */
#include "base/json_text.h"
#include "command/follow/follower.h"

/* A name may not be UTF-8, and a key of JSON must be. */
static json_t *entry_of(const cycle *c, const followed_table *table)
{
    g_autofree char *key = g_utf8_make_valid(table->sql_name, -1);

    return json_object_get(c->self->progress.tables, key);
}

/* What names a table's tables in the target, or else what chooses their rows and columns. */
static json_t *rules_of(const followed_table *table, bool of_place)
{
    const partread_request *request = table->transfer->request;
    const route_spec *routing = &request->route;

    if (of_place)
        return json_pack("[o o b s? s? s]", text_to_json(table->home.schema),
                         text_to_json(routing->into_field != NULL ? "" : table->home.stem),
                         (int)routing->is_native, routing->by, routing->into_field,
                         period_names[routing->per]);
    return json_pack("[s? s? s? s? i b i]", request->query.columns, routing->from, routing->to, routing->zone,
                     (int)routing->keep, (int)routing->drops_by, (int)request->load.names);
}

static bool has_rules(const json_t *entry, const followed_table *table, bool of_place)
{
    g_autoptr(json_t) now = rules_of(table, of_place);

    return json_equal(json_object_get(entry, of_place ? "place" : "rows"), now);
}

void stale_record(cycle *c, const followed_table *table, const char *mark)
{
    follow_progress *progress = &c->self->progress;
    g_autofree char *key = g_utf8_make_valid(table->sql_name, -1);

    json_object_set_new(progress->tables, key,
                        json_pack("{so so ss?}", "place", rules_of(table, true), "rows",
                                  rules_of(table, false), "mark", mark));
    progress->has_new_tables = true;
}

static const char *mark_of(const json_t *entry)
{
    return member_text(entry, "mark");
}

static partread_status check_evolves(const followed_table *table, const char *why, partread_error *err)
{
    return table->transfer->request->load.evolves
               ? PARTREAD_OK
               : error_input(err, "%s %s; run it with --evolve, which copies the table afresh",
                             table->applied.label, why);
}

partread_status stale_note(cycle *c, size_t table, const char *why, partread_error *err)
{
    TRY(check_evolves(FOLLOWED_AT(c, table), why, err));
    g_hash_table_insert(c->self->gaps, g_strdup(FOLLOWED_AT(c, table)->sql_name), g_strdup(why));
    c->self->has_new_gap = true;
    return error_system(err, PARTREAD_CAUSE_CONFLICT, "%s %s", FOLLOWED_AT(c, table)->applied.label, why);
}

partread_status stale_explain(cycle *c, partread_error *err)
{
    for (guint n = 0; n < c->tables->len; n++) {
        if (FOLLOWED_AT(c, n)->applied.gap != NULL)
            return stale_note(c, n, FOLLOWED_AT(c, n)->applied.gap, err);
    }
    return err->status;
}

static partread_status compare(cycle *c, const partread_table_mark **marks, partread_error *err)
{
    g_autofree const char **earlier = g_new(const char *, c->tables->len);

    for (guint n = 0; n < c->tables->len; n++)
        earlier[n] = FOLLOWED_AT(c, n)->applied.is_copied ? NULL : mark_of(entry_of(c, FOLLOWED_AT(c, n)));
    return c->log->compare(c->control, earlier, marks, err);
}

static void update(cycle *c, json_t *entry, const char *key, json_t *value)
{
    c->self->progress.has_new_tables |= !json_equal(json_object_get(entry, key), value);
    json_object_set_new(entry, key, value);
}

partread_status stale_check(cycle *c, partread_error *err)
{
    const partread_table_mark *marks = NULL;

    TRY(compare(c, &marks, err));
    for (guint n = 0; n < c->tables->len; n++) {
        const followed_table *table = FOLLOWED_AT(c, n);
        if (table->applied.is_copied)
            continue;
        if (marks[n].changed != NULL)
            return stale_note(c, n, marks[n].changed, err);
        update(c, entry_of(c, table), "mark", json_string(marks[n].mark));
        update(c, entry_of(c, table), "made", json_boolean(table->applied.had_tables));
    }
    return PARTREAD_OK;
}

static partread_status refuse_obstacles(const cycle *c, const char *const *obstacles, partread_error *err)
{
    g_autofree char *all = g_strjoinv(". ", (char **)obstacles);
    const guint count = g_strv_length((char **)obstacles);

    if (strlen(all) < sizeof err->message - sizeof "the source cannot be followed yet: ")
        return error_input(err, "the source cannot be followed yet: %s", all);
    for (guint n = 0; n < count; n++)
        run_warn(c->self->run, "%s", obstacles[n]);
    return error_input(err,
                       "the source cannot be followed yet, for %u reasons that are listed as warnings; the "
                       "first is: %s",
                       count, obstacles[0]);
}

static void take_survey(cycle *c, followed_table *table, const partread_table_survey *found)
{
    const size_t width = table->applied.columns.count;
    size_t *key = g_memdup2(found->key, found->key_count * sizeof *key);
    bool *is_unlogged = found->is_unlogged != NULL ? g_memdup2(found->is_unlogged, width) : NULL;
    const json_t *entry = entry_of(c, table);

    g_ptr_array_add(c->memory, key);
    g_ptr_array_add(c->memory, is_unlogged);
    table->applied.outline = (row_outline){width, key, found->key_count};
    table->applied.is_unlogged = is_unlogged;
    table->applied.had_tables = json_is_true(json_object_get(entry, "made"));
    table->is_own = has_rules(entry, table, true);
}

/* Its rows in the target would fall behind without a word. */
static partread_status check_left_out(cycle *c, partread_error *err)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    const char *name = NULL;
    json_t *entry = NULL;

    for (guint n = 0; n < c->tables->len; n++)
        g_hash_table_add(chosen, entry_of(c, FOLLOWED_AT(c, n)));
    json_object_foreach(c->self->progress.tables, name, entry)
    {
        if (mark_of(entry) == NULL || g_hash_table_contains(chosen, entry))
            continue;
        if (!c->self->run->request->load.evolves)
            return error_input(
                err,
                "%s has been followed, and is now gone or left out; name it again, or run it with "
                "--evolve, which leaves its copy as it is",
                name);
        run_warn(c->self->run, "%s is no longer followed, and its copy is left as it is", name);
        update(c, entry, "mark", json_null());
        c->has_left_out = true;
    }
    return PARTREAD_OK;
}

/* Whether both have one table or parent of one name, or both have routed tables with one stem. */
static bool is_same_place(const json_t *a, const json_t *b)
{
    enum { SCHEMA, STEM, IS_NATIVE, BY };
    const bool a_is_one = json_is_true(json_array_get(a, IS_NATIVE)) || json_is_null(json_array_get(a, BY));
    const bool b_is_one = json_is_true(json_array_get(b, IS_NATIVE)) || json_is_null(json_array_get(b, BY));

    return a_is_one == b_is_one && json_equal(json_array_get(a, SCHEMA), json_array_get(b, SCHEMA)) &&
           json_equal(json_array_get(a, STEM), json_array_get(b, STEM));
}

/* Each would add the same rows, or empty the other's with its own. */
static partread_status check_alone(const cycle *c, const followed_table *table, partread_error *err)
{
    g_autoptr(json_t) place = rules_of(table, true);
    const char *other = NULL, *name = NULL;
    json_t *tables = NULL, *entry = NULL;

    json_object_foreach(c->self->progress.others, other, tables)
    {
        json_object_foreach(tables, name, entry)
        {
            if (mark_of(entry) != NULL && is_same_place(place, json_object_get(entry, "place")))
                return error_input(err,
                                   "%s would go to the same table as %s of the follower %s; choose another "
                                   "with --into-schema, or end that follower with --drop",
                                   table->applied.label, name, other);
        }
    }
    return PARTREAD_OK;
}

static partread_status judge(cycle *c, followed_table *table, const char *changed, partread_error *err)
{
    const json_t *entry = entry_of(c, table);
    const char *why = changed != NULL ? changed : g_hash_table_lookup(c->self->gaps, table->sql_name);

    if (mark_of(entry) != NULL && (!table->is_own || !has_rules(entry, table, false)))
        why = "has been followed with other columns, routing or names";
    if (mark_of(entry) != NULL && why == NULL)
        return PARTREAD_OK;
    if (mark_of(entry) != NULL) {
        TRY(check_evolves(table, why, err));
        run_warn(c->self->run, "%s %s, so it is copied afresh", table->applied.label, why);
    }
    table->applied.is_copied = true;
    c->stale++;
    return PARTREAD_OK;
}

static partread_status start_anew(cycle *c, const char *lost, partread_error *err)
{
    if (lost != NULL && !c->self->run->request->load.evolves)
        return error_input(
            err,
            "the changes since the target's position are lost, because %s; run it with --evolve, "
            "which copies every table afresh",
            lost);
    if (lost != NULL)
        run_warn(c->self->run, "every table is copied afresh, because %s", lost);
    for (guint n = 0; n < c->tables->len; n++)
        FOLLOWED_AT(c, n)->applied.is_copied = true;
    c->stale = c->tables->len;
    return PARTREAD_OK;
}

partread_status stale_survey(cycle *c, partread_error *err)
{
    const char *position = c->self->progress.position;
    const partread_table_mark *marks = NULL;
    partread_survey found = {0};

    TRY(c->log->survey(c->control, position, &found, err));
    if (found.obstacles[0] != NULL)
        return refuse_obstacles(c, found.obstacles, err);
    for (guint n = 0; n < c->tables->len; n++) {
        take_survey(c, FOLLOWED_AT(c, n), &found.tables[n]);
        TRY(check_alone(c, FOLLOWED_AT(c, n), err));
    }
    TRY(check_left_out(c, err));
    if (position == NULL || found.lost != NULL)
        return start_anew(c, position != NULL ? found.lost : NULL, err);
    TRY(compare(c, &marks, err));
    for (guint n = 0; n < c->tables->len; n++)
        TRY(judge(c, FOLLOWED_AT(c, n), marks[n].changed, err));
    return PARTREAD_OK;
}

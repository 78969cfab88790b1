/* staging.c - tables that are filled under a hidden name.
 *
 * Their names hold the id of their attempt, whose committer holds a lock of that name. So a staging table
 * whose lock is free was left by a load that has died. The same goes for types and sequences. */
#include "sink/table/attempt/survey.h"
#include "sink/table/make/maker.h"

#include <string.h>

enum { ID_DIGITS = 16 };
enum { FOUND_NAME, FOUND_KIND, FOUND_SCHEMA };

partread_status staging_begin(target_conn *conn, partread_error *err)
{
    TRY(target_begin(conn, err));
    return target_run(conn, "stage", "begin", err);
}

partread_status staging_commit(target_conn *conn, partread_error *err)
{
    TRY(target_run(conn, "commit", NULL, err));
    return target_begin(conn, err);
}

/* Tables come before what they use. */
static partread_status list_staging(target_conn *conn, const char *prefix, GPtrArray **rows,
                                    partread_error *err)
{
    return survey_ask(conn, target_db_entry(conn->db, "stage", "list") != NULL ? "stage.list" : "tables",
                      prefix, "%", rows, err);
}

static partread_status drop(target_conn *conn, const GPtrArray *found, guint i, partread_error *err)
{
    const char *own = target_db_entry(conn->db, "stage.drop", answer_text(found, i, FOUND_KIND));
    ddl_fields fields = conn->fields;

    if (target_db_entry(conn->db, "stage", "list") != NULL)
        fields.schema = answer_text(found, i, FOUND_SCHEMA);
    fields_set_name(&fields, "staging", answer_text(found, i, FOUND_NAME));
    TRY(staging_begin(conn, err));
    TRY(target_run_template(conn, own != NULL ? own : target_db_entry(conn->db, "stage", "drop"), err));
    return target_run(conn, "commit", NULL, err);
}

static bool is_staging(const char *name)
{
    return g_regex_match_simple("^" STAGING_PREFIX "[0-9a-f]{16}_[0-9]+\\z", name, G_REGEX_RAW, 0);
}

static partread_status sweep(load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) found = NULL;
    g_autoptr(target_conn) sweeper = NULL;
    char id[ID_DIGITS + 1] = "";
    bool is_dead = false;
    guint dropped = 0;

    TRY(list_staging(load->committer, STAGING_PREFIX, &found, err));
    for (guint i = 0; i < found->len; i++) {
        const char *name = answer_text(found, i, FOUND_NAME);
        if (!is_staging(name))
            continue;
        if (strncmp(id, name + strlen(STAGING_PREFIX), ID_DIGITS) != 0) {
            g_autofree char *answer = NULL;
            g_strlcpy(id, name + strlen(STAGING_PREFIX), sizeof id);
            target_name_lock(load->committer, id);
            TRY(target_ask_text(load->committer, "lock", "is_free", &answer, err));
            is_dead = answer != NULL;
        }
        if (is_dead && sweeper == NULL)
            TRY(target_open(load->db, load->home.schema, &sweeper, err));
        if (!is_dead)
            continue;
        /* It may be another user's. */
        if (drop(sweeper, found, i, err) == PARTREAD_OK)
            dropped++;
        else if (err->status != PARTREAD_ERR_INPUT ||
                 target_run(sweeper, "rollback", NULL, err) != PARTREAD_OK)
            return err->status;
    }
    if (dropped > 0)
        sink_say(load->owner, PARTREAD_LOG_DETAIL, "dropped %u staging tables that earlier loads had left",
                 dropped);
    return PARTREAD_OK;
}

/* The commit needs a lock for each table that it renames, and one more for each index that it builds itself.
 */
static partread_status check_room(const load_attempt *last, partread_error *err)
{
    const load_set *set = last->set;
    g_autoptr(GPtrArray) most = NULL;
    guint locks = g_hash_table_size(set->maker->objects);

    for (guint n = 0; n < set->loads->len; n++) {
        const carry_plan *plan = g_hash_table_lookup(set->maker->plans, set->loads->pdata[n]);
        locks += plan == NULL ? 0 : load_merges(set->loads->pdata[n]) ? 1 + plan->steps->len : 1;
    }
    TRY(target_ask(last->committer, "most_tables", NULL, &most, err));
    if (most->len > 0 && locks > field_number(most->pdata[0]))
        return error_input(
            err, "one transaction needs %u locks to make these tables, and the target has room for %s; %s",
            locks, answer_text(most, 0, 0), answer_text(most, 0, 1));
    return PARTREAD_OK;
}

partread_status staging_lock(const load_attempt *load, partread_error *err)
{
    if (load->creates == CREATES_STAGED)
        TRY(target_begin(load->committer, err));
    target_name_lock(load->committer, load->set->maker->id);
    load->set->maker->is_locked = true;
    return target_run(load->committer, "lock", NULL, err);
}

partread_status staging_start(load_attempt *load, partread_error *err)
{
    table_maker *maker = maker_of(load->set);
    target_schema *schema = maker_schema(maker, load->home.schema);

    if (load->creates == CREATES_INSIDE || load->spec->load.is_dry_run)
        return PARTREAD_OK;
    if (!maker->is_locked)
        TRY(staging_lock(load, err));
    if (!schema->is_swept)
        TRY(sweep(load, err));
    schema->is_swept = true;
    return load->spec->is_one_of_several && load->set->loads->len == load->set->sinks->len
               ? check_room(load, err)
               : PARTREAD_OK;
}

void staging_name(load_attempt *load, placement *p)
{
    p->staging = maker_staging_name(load->set->maker);
    load->set->maker->has_staging = true;
}

void staging_set_names(const placement *p, target_conn *conn)
{
    fields_set_name(&conn->fields, "table", p->name);
    fields_set_name(&conn->fields, "staging", p->staging);
}

/* An index is built faster at the end than row by row. */
static bool adds_key_later(const load_attempt *load)
{
    return target_entry(&load->db->target, "carry", "clause", "primary") != NULL;
}

partread_status staging_create(const load_attempt *load, const placement *p, const char *template,
                               target_conn *conn, partread_error *err)
{
    TRY(staging_begin(conn, err));
    TRY(create_table(load, p, p->staging, template, !adds_key_later(load), conn, err));
    return target_begin(conn, err);
}

partread_status staging_add_key(const load_attempt *load, const placement *p, target_conn *conn,
                                partread_error *err)
{
    new_table *table = NULL;

    TRY(maker_table(load, p, conn, &table, err));
    staging_set_names(p, conn);
    return steps_run(table, "primary", conn, err);
}

/* Its constraints would stop the next run too, whatever that carries. Another session may have filled it. */
static partread_status drop_early(target_conn *conn, const new_table *table, partread_error *err)
{
    g_autofree char *row = NULL;

    target_refresh(conn, table->load->home.schema);
    fields_set_name(&conn->fields, "table", table->p->name);
    fields_set_name(&conn->fields, "staging", table->p->name);
    TRY(target_run(conn, "stage", "hold", err));
    TRY(target_ask_text(conn, "ticket", "any_row", &row, err));
    if (row == NULL)
        TRY(target_run(conn, "stage", "drop", err));
    return target_run(conn, "stage", "release", err);
}

static partread_status tidy(const table_maker *maker, target_conn *last, const char *prefix,
                            partread_error *err)
{
    g_autoptr(GList) schemas = g_hash_table_get_values(maker->schemas);

    for (guint n = 0; maker->has_broken_rows && n < maker->tables->len; n++) {
        if (TABLE_AT(maker, n)->is_early && TABLE_AT(maker, n)->is_in_place)
            TRY(drop_early(last, TABLE_AT(maker, n), err));
    }
    for (const GList *each = schemas; each != NULL; each = each->next) {
        g_autoptr(GPtrArray) found = NULL;
        target_refresh(last, ((const target_schema *)each->data)->name);
        TRY(list_staging(last, prefix, &found, err));
        for (guint i = 0; i < found->len; i++)
            TRY(drop(last, found, i, err));
    }
    for (const GList *each = schemas; !maker->is_published && each != NULL; each = each->next) {
        const target_schema *schema = each->data;
        if (!schema->was_made)
            continue;
        target_refresh(last, schema->name);
        TRY(target_begin(last, err));
        /* Another session may have put something there. */
        TRY(target_run(last, target_run(last, "schema", "drop", err) == PARTREAD_OK ? "commit" : "rollback",
                       NULL, err));
    }
    return PARTREAD_OK;
}

/* After a commit, that is only a partition that was not attached, or an object that no table has needed. */
static bool has_leftovers(const load_set *set, const table_maker *maker)
{
    g_autoptr(GList) objects = g_hash_table_get_values(maker->objects);
    bool has_any = !maker->is_published;

    for (guint n = 0; n < set->loads->len; n++)
        has_any = has_any || ((const load_attempt *)set->loads->pdata[n])->has_staging;
    for (const GList *each = objects; each != NULL; each = each->next)
        has_any = has_any || ((const staged_object *)each->data)->is_made;
    return has_any && maker->has_staging;
}

void staging_finish(load_set *set)
{
    table_maker *maker = g_steal_pointer(&set->maker);
    g_autoptr(target_conn) last = NULL;
    partread_error err;

    if (maker == NULL)
        return;
    g_autofree char *prefix = g_strconcat(STAGING_PREFIX, maker->id, NULL);
    if (has_leftovers(set, maker) && !set->is_in_doubt &&
        (target_open_last(&set->db, NULL, &last, &err) != PARTREAD_OK ||
         tidy(maker, last, prefix, &err) != PARTREAD_OK))
        sink_say(((const load_attempt *)set->loads->pdata[0])->owner, PARTREAD_LOG_WARNING,
                 "the staging tables %s_* are left for the next load to drop: %s", prefix, err.message);
    maker_free(maker);
}

char *staging_join_renames(const target_db *db, GPtrArray *renames)
{
    g_ptr_array_add(renames, NULL);
    g_autofree char *all = g_strjoinv(", ", (char **)renames->pdata);

    return template_fill(target_db_entry(db, "rename", "all"), "renames", all, NULL);
}

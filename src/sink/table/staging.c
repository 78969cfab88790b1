/* staging.c - tables that are filled under a hidden name.
 *
 * Their names hold the id of their load, whose committer holds a lock of that name. So a staging table whose
 * lock is free was left by a load that has died. */
#include "sink/table/make.h"

#include <inttypes.h>

#define PREFIX "partread_stage_"

enum { ID_DIGITS = 16 };

static partread_status drop(target_conn *conn, const char *name, partread_error *err)
{
    fields_set_name(&conn->fields, "staging", name);
    TRY(target_begin(conn, err));
    TRY(target_run(conn, "stage", "begin", err));
    TRY(target_run(conn, "stage", "drop", err));
    return target_run(conn, "commit", NULL, err);
}

static bool is_staging(const char *name)
{
    return g_regex_match_simple("^" PREFIX "[0-9a-f]{16}_[0-9]+\\z", name, G_REGEX_RAW, 0);
}

static partread_status sweep(load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) tables = NULL;
    g_autoptr(target_conn) sweeper = NULL;
    char id[ID_DIGITS + 1] = "";
    bool is_dead = false;
    guint dropped = 0;

    TRY(survey_ask(load->committer, "tables", PREFIX, "%", &tables, err));
    for (guint i = 0; i < tables->len; i++) {
        const char *name = answer_text(tables, i, 0);
        if (!is_staging(name))
            continue;
        if (strncmp(id, name + strlen(PREFIX), ID_DIGITS) != 0) {
            g_autofree char *answer = NULL;
            g_strlcpy(id, name + strlen(PREFIX), sizeof id);
            target_name_lock(load->committer, id);
            TRY(target_ask_text(load->committer, "lock", "is_free", &answer, err));
            is_dead = answer != NULL;
        }
        if (is_dead && sweeper == NULL)
            TRY(target_open(load->db, load->home.schema, &sweeper, err));
        if (!is_dead)
            continue;
        /* It may be another user's. */
        if (drop(sweeper, name, err) == PARTREAD_OK)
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

partread_status staging_start(load_attempt *load, partread_error *err)
{
    g_autofree char *random = g_uuid_string_random();

    if (load->creates == CREATES_INSIDE || load->spec->load.is_dry_run)
        return PARTREAD_OK;
    g_snprintf(load->id, sizeof load->id, "%.8s%.8s", random, strrchr(random, '-') + 1);
    target_name_lock(load->committer, load->id);
    TRY(target_run(load->committer, "lock", NULL, err));
    return sweep(load, err);
}

void staging_name(load_attempt *load, placement *p)
{
    p->staging = g_strdup_printf(PREFIX "%s_%" PRIu32, load->id, p->from != NULL ? p->from->id + 1 : 0);
    load->has_staging = true;
}

void staging_set_names(const placement *p, target_conn *conn)
{
    fields_set_name(&conn->fields, "table", p->name);
    fields_set_name(&conn->fields, "staging", p->staging);
}

partread_status staging_explain(partread_status status, partread_error *err)
{
    if (status == PARTREAD_ERR_INPUT &&
        g_strv_contains((const char *const[]){"42P07", "42S01", "23505", NULL}, err->sqlstate)) {
        err->status = PARTREAD_ERR_SYSTEM;
        err->cause = PARTREAD_CAUSE_CONFLICT;
        return err->status;
    }
    return status;
}

partread_status staging_create(const load_attempt *load, const placement *p, const char *template,
                               target_conn *conn, partread_error *err)
{
    fields_set_name(&conn->fields, "table", p->staging);
    fields_set(&conn->fields, "columns",
               layout_definitions(&load->layout, target_db_entry(load->db, "stage", "key") == NULL));
    TRY(target_begin(conn, err));
    TRY(target_run(conn, "stage", "begin", err));
    if (target_run_template(conn, template, err) != PARTREAD_OK)
        return error_prefix(err, "cannot make %s", p->name);
    return target_begin(conn, err);
}

/* An index is built faster at the end than row by row. */
partread_status staging_add_key(const load_attempt *load, const placement *p, target_conn *conn,
                                partread_error *err)
{
    if (load->layout.key == NULL)
        return PARTREAD_OK;
    staging_set_names(p, conn);
    fields_set(&conn->fields, "key", g_strdup(load->layout.key));
    if (target_run(conn, "stage", "key", err) == PARTREAD_OK)
        return PARTREAD_OK;
    error_prefix(err, "cannot load %s", p->name);
    return strcmp(err->sqlstate, "23505") == 0 ? err->status : staging_explain(err->status, err);
}

static void finish_load(const load_attempt *load)
{
    g_autofree char *prefix = g_strconcat(PREFIX, load->id, NULL);
    g_autoptr(GPtrArray) tables = NULL;
    g_autoptr(target_conn) last = NULL;
    partread_error err;

    if (!load->has_staging || load->set->is_in_doubt)
        return;
    bool goes_on = target_open_last(load->db, load->home.schema, &last, &err) == PARTREAD_OK &&
                   survey_ask(last, "tables", prefix, "%", &tables, &err) == PARTREAD_OK;
    for (guint i = 0; goes_on && i < tables->len; i++)
        goes_on = drop(last, answer_text(tables, i, 0), &err) == PARTREAD_OK;
    if (!goes_on)
        sink_say(load->owner, PARTREAD_LOG_WARNING,
                 "the staging tables %s_* are left for the next load to drop: %s", prefix, err.message);
}

void staging_finish(load_set *set)
{
    for (guint n = 0; n < set->loads->len; n++)
        finish_load(set->loads->pdata[n]);
}

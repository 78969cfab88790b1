/* removal.c - delete rows of the committer's {table}, and none of any other.
 *
 * A foreign key that would cascade is refused. Where the catalog may hide one from the user, the server's
 * count of the tables that a DELETE opens can give it away. Where it does not, the DELETE runs with no key at
 * work. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"

partread_status removal_check(const known_table *table, const char *way_out, partread_error *err)
{
    if (table == NULL || table->dependant == NULL)
        return PARTREAD_OK;
    return error_input(
        err, "deleting rows of %s would change those of %s through a foreign key or inheritance; %s",
        table->name, table->dependant, way_out);
}

partread_status removal_check_some(const load_attempt *load, const known_table *table, const char *way_out,
                                   partread_error *err)
{
    g_autofree char *cascades = NULL;

    if (load->db->ignores_links)
        return PARTREAD_OK;
    TRY(removal_check(table, way_out, err));
    TRY(target_ask_text(load->committer, "dependants", "own", &cascades, err));
    return cascades == NULL
               ? PARTREAD_OK
               : error_input(err,
                             "deleting rows of %s would change others of its own through its foreign key; %s",
                             table->name, way_out);
}

static partread_status count_opened(target_conn *conn, double *total, partread_error *err)
{
    g_autoptr(GPtrArray) counters = NULL;

    TRY(target_ask(conn, "cascades", "opened", &counters, err));
    *total = 0;
    for (guint i = 0; i < counters->len; i++)
        *total += field_number((const partread_field *)counters->pdata[i] + 1);
    return PARTREAD_OK;
}

/* *verdict is none or unknown, or NULL where the catalog hides nothing. */
static partread_status ask_cascades(target_conn *conn, char **verdict, partread_error *err)
{
    double before = 0, after = 0;

    if (target_db_entry(conn->db, "cascades", NULL) == NULL || conn->db->ignores_links)
        return PARTREAD_OK;
    /* The first also opens the server's statistics. */
    TRY(target_run(conn, "cascades", "probe", err));
    TRY(count_opened(conn, &before, err));
    TRY(target_run(conn, "cascades", "probe", err));
    TRY(count_opened(conn, &after, err));
    fields_set(&conn->fields, "opened", g_strdup_printf("%.0f", after - before));
    TRY(target_ask_text(conn, "cascades", NULL, verdict, err));
    return g_strcmp0(*verdict, "hidden") != 0
               ? PARTREAD_OK
               : error_input(
                     err, "a DELETE would reach another table, through a foreign key or a trigger that this "
                          "user cannot see; load as a user who has privileges on that table");
}

partread_status removal_check_hidden(target_conn *conn, partread_error *err)
{
    g_autofree char *verdict = NULL;

    return ask_cascades(conn, &verdict, err);
}

partread_status removal_run(const load_attempt *load, placement *p, const char *key, const char *variant,
                            partread_error *err)
{
    g_autofree char *verdict = NULL;
    target_conn *committer = load->committer;

    TRY(ask_cascades(committer, &verdict, err));
    if (p != NULL && (p->circularity == CIRCULAR_CHECKED || p->circularity == CIRCULAR_UNCHECKED)) {
        p->circularity = CIRCULAR_UNCHECKED;
        p->has_lost_keys = true;
        return circular_run_unchecked(load, key, variant, err);
    }
    if (g_strcmp0(verdict, "unknown") != 0)
        return target_run(committer, key, variant, err);
    /* The trial finds a key that forbids the DELETE. */
    TRY(target_run(committer, "savepoint", NULL, err));
    TRY(target_run(committer, key, variant, err));
    TRY(target_run(committer, "savepoint", "undo", err));
    return circular_run_unchecked(load, key, variant, err);
}

partread_status removal_count(const load_attempt *load, placement *p, const char *key, const char *variant,
                              uint64_t *count, partread_error *err)
{
    uint64_t before = 0, after = 0;

    TRY(survey_count(load->committer, "count", NULL, &before, err));
    TRY(removal_run(load, p, key, variant, err));
    TRY(survey_count(load->committer, "count", NULL, &after, err));
    *count += before - MIN(after, before);
    return PARTREAD_OK;
}

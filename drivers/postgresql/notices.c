/* notices.c - pass the server's warnings on, and drop its lesser notices, which libpq would print. */
#include "postgresql.h"

enum { MOST_EARLY_WARNINGS = 8 };

/* NULL unless it is a warning for the user. Those about a transaction's state are partread's own doing. */
static char *warning_of(const PGresult *notice)
{
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *sqlstate = PQresultErrorField(notice, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

    if (g_strcmp0(severity, "WARNING") != 0 || message == NULL || g_strcmp0(sqlstate, "25P01") == 0 ||
        g_strcmp0(sqlstate, "25001") == 0)
        return NULL;
    return g_strconcat("the server warns: ", message, NULL);
}

static void keep(void *warnings, const PGresult *notice)
{
    char *warning = ((const GPtrArray *)warnings)->len < MOST_EARLY_WARNINGS ? warning_of(notice) : NULL;

    if (warning != NULL)
        g_ptr_array_add(warnings, warning);
}

static void warn(const partread_conn *conn, const char *warning)
{
    const partread_settings *settings = conn->base.settings;

    if (warning != NULL && settings->warn != NULL)
        settings->warn(settings, warning);
}

static void pass_on(void *conn, const PGresult *notice)
{
    g_autofree char *warning = warning_of(notice);

    warn(conn, warning);
}

void pg_keep_warnings(PGconn *pg, GPtrArray *warnings)
{
    PQsetNoticeReceiver(pg, keep, warnings);
}

void pg_pass_warnings_on(partread_conn *conn, const GPtrArray *kept)
{
    for (guint i = 0; i < kept->len; i++)
        warn(conn, kept->pdata[i]);
    PQsetNoticeReceiver(conn->pg, pass_on, conn);
}

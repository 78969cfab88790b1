/* ddl.c - the SQL that makes tables for a result. */
#include "command/command.h"
#include "sink/ddl/script.h"

partread_status command_ddl(partread_run *run, GString *sql, partread_error *err)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    session *source = NULL;

    TRY(session_open(run, COMMAND_DDL, &source, err));
    transfer *t = TRANSFER_AT(source, 0);
    const target_spec spec = request_target_spec(run->request, &t->spec.query);
    TRY(session_lead(source, err));
    TRY(result_describe(&spec.query, session_leader(source), &source->server, &t->now.shape, err));
    TRY(ddl_script(&spec, &t->now.shape, sql, warnings, err));
    for (guint n = 0; n < warnings->len; n++)
        session_warn(source, "%s", (const char *)warnings->pdata[n]);
    return PARTREAD_OK;
}

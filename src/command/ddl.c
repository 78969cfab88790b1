/* ddl.c - the SQL that makes tables for a result, or for several. */
#include "command/command.h"
#include "sink/script/script.h"

partread_status command_ddl(partread_run *run, GString *sql, partread_error *err)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    session *source = NULL;

    TRY(session_open(run, COMMAND_DDL, &source, err));
    TRY(session_lead(source, err));
    g_autofree script_source *tables = g_new(script_source, source->transfers->len);
    for (guint n = 0; n < source->transfers->len; n++) {
        transfer *t = TRANSFER_AT(source, n);
        tables[n] = (script_source){request_target_spec(t->request, &t->spec.query), &t->now.shape};
        TRY(transfer_blame(
            t, result_describe(&t->spec.query, session_leader(source), &source->server, &t->now.shape, err),
            err));
    }
    TRY(ddl_script(tables, source->transfers->len, sql, warnings, err));
    for (guint n = 0; n < warnings->len; n++)
        session_warn(source, "%s", (const char *)warnings->pdata[n]);
    return PARTREAD_OK;
}

#include "engine/target_address.h"

#include "engine/watchdog.h"
#include "plan/db/database.h"
#include "source/drivers.h"

static const double LEAST_LOCK_SECONDS = 0.001;

partread_status target_address_find(partread_run *run, bool makes_target, target_address *out,
                                    partread_error *err)
{
    const connection_spec *connection = &run->request->connection;

    if (drivers_find(connection->target.url, &out->url, &out->driver, err) != PARTREAD_OK)
        return error_prefix(err, "the target");
    if (PARTREAD_CAPABLE(out->driver, PARTREAD_DRIVER_READS_FILES))
        return error_input(err, "a file cannot be the target of copy; write it with partread read -o");
    if (!PARTREAD_DRIVER_HAS(out->driver, loader))
        return error_input(err, "the target's driver only reads; give a PostgreSQL, MySQL or SQLite target, "
                                "by its URL or through ODBC");
    out->context = request_driver_spec(run->request, &connection->target);
    out->context.run = run;
    out->context.driver = out->driver;
    out->setup = g_ptr_array_copy(connection->target.setup, NULL, NULL);
    g_ptr_array_add(out->setup, NULL);
    out->settings = (partread_settings){
        .source = out->url,
        .setup = (const char *const *)out->setup->pdata,
        .timeout = connection->timeout,
        .lock_timeout = connection->has_lock_timeout ? MAX(connection->lock_timeout, LEAST_LOCK_SECONDS) : 0,
        .note_session = watchdog_note_session,
        .is_target = true,
        .makes_target = makes_target,
        .option = database_option,
        .context = &out->context};
    return PARTREAD_OK;
}

void target_address_clear(target_address *address)
{
    g_free(address->url);
    g_clear_pointer(&address->setup, g_ptr_array_unref);
}

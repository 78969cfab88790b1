#include "result/destination.h"

#include "base/json_text.h"
#include "split/plan.h"

bool destination_always_restarts(G_GNUC_UNUSED destination *self)
{
    return true;
}

bool destination_always_keeps_apart(G_GNUC_UNUSED const destination *self)
{
    return true;
}

void destination_say(const destination *self, partread_log_level level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    self->say(self->context, level, message);
}

void output_report(json_t *outputs, const char *name, uint64_t rows, const char *action)
{
    json_array_append_new(outputs, json_pack("{so sI ss*}", "name", text_to_json(name), "rows",
                                             (json_int_t)rows, "action", action));
}

void output_report_deleted(json_t *outputs, uint64_t rows)
{
    json_object_set_new(json_array_get(outputs, json_array_size(outputs) - 1), "deleted",
                        json_integer((json_int_t)rows));
}

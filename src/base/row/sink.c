#include "base/row/sink.h"

#include "base/json_text.h"

bool sink_can_restart(row_sink *self)
{
    return self->type->can_restart == NULL || self->type->can_restart(self);
}

bool sink_can_retract(row_sink *self, uint32_t slice)
{
    return self->type->can_retract == NULL || self->type->can_retract(self, slice);
}

void sink_say(const row_sink *self, partread_log_level level, const char *format, ...)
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

void not_carried_add(json_t *list, const char *kind, const char *name, const char *reason)
{
    json_array_append_new(list, json_pack("{ss so so}", "kind", kind, "name", text_to_json(name), "reason",
                                          text_to_json(reason)));
}

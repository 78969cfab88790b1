#include "plan/catalog/narrow.h"

void narrow_request(const partread_request *request, const result_shape *shape, const char *filter,
                    narrowed_request *out)
{
    *out = (narrowed_request){.request = *request};
    if (filter == NULL)
        return;
    if (request->table != NULL) {
        out->text = request->where != NULL ? g_strdup_printf("(%s\n) AND %s", request->where, filter)
                                           : g_strdup(filter);
        out->request.where = out->text;
        return;
    }
    /* The text as it was lexed still has its placeholders. */
    const sql_text *text = shape->select->text;
    out->text = g_strdup_printf("SELECT * FROM (%.*s\n) partread_rows WHERE %s",
                                (int)token_at(text, shape->select->span.end - 1)->end, text->source, filter);
    out->request.query = out->text;
}

char *narrow_column(const result_shape *shape, size_t index)
{
    return dialect_quote_name(shape->dialect, shape->columns.at[index].name);
}

void narrow_filter(char **filter, const char *format, ...)
{
    g_autofree char *earlier = *filter;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *condition = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *filter = g_strdup_printf("%s%s(%s)", earlier != NULL ? earlier : "", earlier != NULL ? " AND " : "",
                              condition);
}

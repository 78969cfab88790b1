#include "result/result.h"

#include "sql/names.h"

#include <string.h>

partread_status result_build(const partread_request *request, database db, const partread_server *server,
                             result_shape *out, partread_error *err)
{
    *out = (result_shape){.db = db,
                          .dialect_name = server->dialect,
                          .has_written_values = server->has_written_values,
                          .has_local_instants = server->has_local_instants,
                          .loses_instants = server->loses_instants};
    TRY(dialect_of_server(server, &out->dialect, err));
    TRY(statement_build(request, db, out->dialect, &out->select, err));
    out->sql = sql_render(out->select->text, out->select->span);
    return PARTREAD_OK;
}

partread_status result_describe(const partread_request *request, database db, const partread_server *server,
                                result_shape *out, partread_error *err)
{
    TRY(result_build(request, db, server, out, err));
    return database_describe(db, out->sql, &out->columns, err);
}

partread_status result_take_names(result_shape *shape, column_list planned, partread_error *err)
{
    if (shape->columns.count != planned.count)
        return error_input(err, "the slice does not have the columns of its plan; plan again");
    shape->renamed = g_memdup2(shape->columns.at, planned.count * sizeof *planned.at);
    for (size_t n = 0; n < planned.count; n++)
        shape->renamed[n].name = planned.at[n].name;
    shape->columns.at = shape->renamed;
    return PARTREAD_OK;
}

void result_clear(result_shape *shape)
{
    g_free(shape->renamed);
    g_free(shape->sql);
    statement_free(shape->select);
    dialect_free(shape->dialect);
}

static size_t count_matches(const column_list *columns, const char *name,
                            int (*compare)(const char *, const char *), size_t *index)
{
    size_t count = 0;

    for (size_t n = 0; n < columns->count; n++) {
        if (compare(columns->at[n].name, name) == 0 && count++ == 0)
            *index = n;
    }
    return count;
}

partread_status result_find_name(const column_list *columns, const char *flag, const char *wanted,
                                 size_t *index, partread_error *err)
{
    const size_t count = columns_match(*columns, wanted, index);

    if (count == 1)
        return PARTREAD_OK;
    if (count > 1)
        return error_input(err, "%s %s could mean %zu of the result's columns; give them different names",
                           flag, wanted, count);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t n = 0; n < columns->count; n++)
        g_string_append_printf(names, "%s%s", n > 0 ? ", " : "", columns->at[n].name);
    return error_input(err, "%s %s is not a column of the result; its columns are %s", flag, wanted,
                       names->str);
}

static const char *keep_text(GPtrArray *owner, const char *text)
{
    g_ptr_array_add(owner, g_strdup(text));
    return owner->pdata[owner->len - 1];
}

column_list columns_copy(column_list columns, size_t omitted, GPtrArray *owner)
{
    partread_column *copies = g_new(partread_column, columns.count + 1);
    size_t count = 0;

    g_ptr_array_add(owner, copies);
    for (size_t n = 0; n < columns.count; n++) {
        const partread_column *column = &columns.at[n];
        copies[count] = (partread_column){.name = keep_text(owner, column->name),
                                          .type = keep_text(owner, column->type),
                                          .kind = column->kind,
                                          .value_type = column->value_type};
        copies[count].value_type.declaration = keep_text(owner, column->value_type.declaration);
        count += n != omitted;
    }
    return (column_list){copies, count};
}

size_t columns_match(column_list columns, const char *name, size_t *index)
{
    const size_t count = count_matches(&columns, name, strcmp, index);

    return count > 0 ? count : count_matches(&columns, name, g_ascii_strcasecmp, index);
}

name_index *columns_index(column_list columns)
{
    name_index *names = name_index_new();

    for (size_t n = 0; n < columns.count; n++)
        name_index_add(names, columns.at[n].name, n);
    return names;
}

bool columns_have_same_names(column_list a, column_list b)
{
    bool is_same = a.count == b.count;

    for (size_t n = 0; is_same && n < a.count; n++)
        is_same = g_strcmp0(a.at[n].name, b.at[n].name) == 0;
    return is_same;
}

partread_status result_check_columns(const result_shape *shape, column_list columns, partread_error *err)
{
    return columns_have_same_names(columns, shape->columns)
               ? PARTREAD_OK
               : error_system(err, PARTREAD_CAUSE_CONFLICT,
                              "the result's columns changed while it was planned; run it again");
}

partread_status result_find_column(const result_shape *shape, const char *flag, const char *name,
                                   size_t *index, partread_error *err)
{
    g_auto(GStrv) parts = name_parse(shape->dialect, name);

    return result_find_name(&shape->columns, flag, parts[1] == NULL ? parts[0] : name, index, err);
}

char *result_select_column(const result_shape *shape, size_t index, bool is_distinct)
{
    g_autofree char *output = g_strdup_printf("%sq.c%zu", is_distinct ? "DISTINCT " : "", index + 1);

    return dialect_wrap(shape->dialect, shape->sql, shape->columns.at, shape->columns.count, output);
}

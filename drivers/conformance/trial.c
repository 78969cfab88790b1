#include "trial.h"

bool trial_fail(trial *t, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_string_vprintf(t->detail, format, arguments);
    va_end(arguments);
    return false;
}

bool trial_skip(trial *t, const char *why)
{
    t->is_skipped = true;
    g_string_assign(t->detail, why);
    return true;
}

void *trial_alloc(trial *t, size_t size)
{
    void *memory = g_malloc0(size + 1);

    g_ptr_array_add(t->memory, memory);
    return memory;
}

const char *trial_print(trial *t, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(t->memory, text);
    return text;
}

bool trial_connect(trial *t, const partread_settings *settings, partread_conn **out)
{
    *out = t->driver->open(settings);
    EXPECT(t, *out != NULL, "open gives no connection");
    g_ptr_array_add(t->connections, *out);
    SUCCEED(t, t->driver->connect(*out, &t->err));
    return true;
}

static const char *fault_of(const partread_field *field)
{
    static const char number_characters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.";

    if (field->form > PARTREAD_FIELD_BINARY)
        return "a field has an unknown form";
    if (field->form == PARTREAD_FIELD_NUMBER && strspn(field->data, number_characters) != field->size)
        return "a number has a character that would need quotes";
    return NULL;
}

static bool keep_row(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    result_rows *rows = (result_rows *)receiver;
    partread_field *copy = trial_alloc(rows->owner, count * sizeof *copy);

    if (rows->count > 0 && count != rows->width)
        rows->fault = "the rows differ in width";
    for (size_t i = 0; i < count; i++) {
        const size_t size = fields[i].form != PARTREAD_FIELD_NULL ? fields[i].size : 0;
        char *data = trial_alloc(rows->owner, size);
        copy[i] =
            (partread_field){size > 0 ? memcpy(data, fields[i].data, size) : data, size, fields[i].form};
        rows->fault = rows->fault != NULL ? rows->fault : fault_of(&copy[i]);
    }
    if (rows->count == rows->room) {
        rows->room = 2 * rows->room + 16;
        partread_field **more = trial_alloc(rows->owner, rows->room * sizeof(partread_field *));
        rows->at = rows->count > 0 ? memcpy(more, rows->at, rows->count * sizeof(partread_field *)) : more;
    }
    rows->width = count;
    rows->at[rows->count++] = copy;
    return rows->count != rows->limit;
}

result_rows *trial_new_rows(trial *t)
{
    result_rows *rows = trial_alloc(t, sizeof *rows);

    *rows = (result_rows){.receiver.row = keep_row, .owner = t};
    return rows;
}

bool trial_read(trial *t, partread_conn *conn, const char *sql, result_rows **out)
{
    result_rows *rows = *out = trial_new_rows(t);

    EXPECT(t, t->driver->read(conn, sql, &rows->receiver, &t->err) == PARTREAD_OK, "%s: %s", sql,
           t->err.message);
    EXPECT(t, rows->fault == NULL, "%s: %s", sql, rows->fault);
    return true;
}

bool trial_count(trial *t, partread_conn *conn, const char *table, size_t *count)
{
    result_rows *rows = NULL;

    REQUIRE(trial_read(t, conn, trial_print(t, "SELECT count(*) FROM %s", table), &rows));
    EXPECT(t, rows->count == 1 && rows->width == 1, "a count is not one value");
    *count = g_ascii_strtoull(rows->at[0][0].data, NULL, 10);
    return true;
}

bool trial_stop_read(trial *t, partread_conn *conn)
{
    result_rows *rows = trial_new_rows(t);

    rows->limit = 1;
    EXPECT(t, t->driver->read(conn, t->select, &rows->receiver, &t->err) == PARTREAD_ERR_CANCELLED,
           "a read that is stopped does not return PARTREAD_ERR_CANCELLED");
    EXPECT(t, rows->count == 1, "%zu rows came, although the first asked for a stop", rows->count);
    return true;
}

bool fields_are_equal(const partread_field *one, const partread_field *other, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (one[i].form != other[i].form || one[i].size != other[i].size ||
            memcmp(one[i].data, other[i].data, one[i].size) != 0)
            return false;
    }
    return true;
}

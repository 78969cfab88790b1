#include "rowset.h"

static bool append_row(partread_receiver *self, const partread_field *fields, size_t count)
{
    rowset *rows = (rowset *)self;

    for (size_t i = 0; i < count; i++) {
        partread_field copy = {.form = fields[i].form};
        if (copy.form != PARTREAD_FIELD_NULL) {
            copy.size = fields[i].size;
            copy.data =
                g_string_chunk_insert_len(rows->text, copy.size > 0 ? fields[i].data : "", (gssize)copy.size);
        }
        g_array_append_val(rows->fields, copy);
    }
    rows->width = count;
    rows->count++;
    return true;
}

rowset *rowset_new(void)
{
    rowset *rows = g_new0(rowset, 1);

    rows->receiver.row = append_row;
    rows->fields = g_array_new(FALSE, FALSE, sizeof(partread_field));
    rows->text = g_string_chunk_new(4096);
    return rows;
}

void rowset_clear(rowset *rows)
{
    g_array_set_size(rows->fields, 0);
    g_string_chunk_clear(rows->text);
    rows->count = 0;
    rows->width = 0;
}

void rowset_free(rowset *rows)
{
    g_array_unref(rows->fields);
    g_string_chunk_free(rows->text);
    g_free(rows);
}

const partread_field *rowset_row(const rowset *rows, size_t row)
{
    return &g_array_index(rows->fields, partread_field, row * rows->width);
}

const char *rowset_text(const rowset *rows, size_t row, size_t column)
{
    return row < rows->count && column < rows->width ? rowset_row(rows, row)[column].data : NULL;
}

double rowset_number(const rowset *rows, size_t row, size_t column)
{
    const char *text = rowset_text(rows, row, column);

    return text == NULL ? 0 : g_ascii_strtod(text, NULL);
}

bool rowset_flag(const rowset *rows, size_t row, size_t column)
{
    return rowset_is(rows, row, column, "t") || rowset_is(rows, row, column, "1");
}

bool rowset_is(const rowset *rows, size_t row, size_t column, const char *text)
{
    return g_strcmp0(rowset_text(rows, row, column), text) == 0;
}

void rowset_send(const rowset *rows, partread_receiver *receiver)
{
    for (size_t row = 0; receiver != NULL && row < rows->count; row++)
        receiver->row(receiver, rowset_row(rows, row), rows->width);
}

partread_table *rowset_tables(const rowset *rows, driver_base *base)
{
    enum { SCHEMA, NAME, ROWS, BYTES, SQL_NAME };
    partread_table *tables = BASE_NEW(base, partread_table, rows->count);

    for (size_t i = 0; i < rows->count; i++)
        tables[i] = (partread_table){
            .schema = base_copy(base, rowset_text(rows, i, SCHEMA)),
            .name = base_copy(base, rowset_text(rows, i, NAME)),
            .sql_name = base_copy(base, rowset_text(rows, i, SQL_NAME)),
            .rows = rowset_text(rows, i, ROWS) != NULL ? rowset_number(rows, i, ROWS) : -1,
            .bytes = rowset_text(rows, i, BYTES) != NULL ? rowset_number(rows, i, BYTES) : -1};
    return tables;
}

static int by_schema_and_name(const void *left, const void *right)
{
    const partread_table *one = left, *other = right;
    const int order = g_strcmp0(one->schema, other->schema);

    return order != 0 ? order : strcmp(one->name, other->name);
}

void tables_sort(partread_table *tables, size_t count)
{
    if (count > 1)
        qsort(tables, count, sizeof *tables, by_schema_and_name);
}

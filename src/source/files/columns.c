/* columns.c - a table's columns, from those of its files and from their names. */
#include "base/limits.h"
#include "base/row/type_items.h"
#include "base/value/type_name.h"
#include "base/value/widen.h"
#include "source/files/table.h"

guint stored_find(const file_table *table, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table->places, name)) - 1;
}

void stored_add(file_table *table, stored_column column)
{
    column.column.name = arena_text(&table->memory, column.column.name, strlen(column.column.name));
    g_array_append_val(table->stored, column);
    g_hash_table_insert(table->places, (char *)column.column.name, GUINT_TO_POINTER(table->stored->len));
}

/* Pandas gives no type to a column, or to the elements of its lists, where a file has only NULLs. */
static partread_status merge_type(stored_column *merged, const stored_column *added, partread_error *err)
{
    const partread_type *own = &added->column.value_type;
    partread_type *type = &merged->column.value_type, both = *own;
    const bool is_open = merged->is_untyped && (own->is_array || !type->is_array);

    merged->is_untyped &= added->is_untyped;
    if (added->is_untyped && (type->is_array || !own->is_array)) {
        both = *type;
    } else if (!is_open &&
               (type->id != own->id || type->precision != own->precision || type->scale != own->scale ||
                type->is_array != own->is_array) &&
               (!type_widen(type, own, &both) || both.id == PARTREAD_TYPE_FLOAT64 ||
                type->id == PARTREAD_TYPE_DATE || own->id == PARTREAD_TYPE_DATE)) {
        g_autofree char *here = type_name_of(own), *before = type_name_of(type);
        return error_input(
            err, "its column %s is %s, but in the files before it that column is %s; read them one at a time",
            merged->column.name, here, before);
    }
    both.is_not_null = type->is_not_null && own->is_not_null;
    *type = both;
    return PARTREAD_OK;
}

/* A column that a file lacks is NULL there, as after the table has gained it. */
partread_status stored_merge(file_table *table, const stored_column *columns, size_t count,
                             partread_error *err)
{
    g_autofree bool *is_here = g_new0(bool, table->stored->len + count + 1);
    const bool is_first = table->stored->len == 0;
    bool shares_any = is_first || table->listing.stated->len > 0;

    for (size_t n = 0; n < count; n++) {
        const guint place = MIN(stored_find(table, columns[n].column.name), table->stored->len);
        if (is_here[place])
            return error_input(err, "two of its columns are named %s; write it with a name for each",
                               columns[n].column.name);
        is_here[place] = true;
        shares_any |= place < table->stored->len;
        if (place < table->stored->len)
            TRY(merge_type(STORED_AT(table, place), &columns[n], err));
        else
            stored_add(table,
                       (stored_column){columns[n].column, columns[n].is_untyped, .is_partial = !is_first});
    }
    for (guint n = 0; n < table->stored->len; n++) {
        STORED_AT(table, n)->is_partial |= !is_here[n];
        STORED_AT(table, n)->column.value_type.is_not_null &= !STORED_AT(table, n)->is_partial;
    }
    if (table->stored->len > LIMIT_COLUMNS)
        return error_input(err, "the files have more columns than the limit of %d", LIMIT_COLUMNS);
    return shares_any
               ? PARTREAD_OK
               : error_input(
                     err, "it has none of the columns of the files before it; name the folder of one table");
}

static void name_type(file_table *table, partread_column *column)
{
    const value_type type = type_of_exact(column->value_type);
    const partread_type_id id = type.exact.id;
    g_autofree char *name = id == PARTREAD_TYPE_NUMERIC ? g_strdup("numeric")
                            : id == PARTREAD_TYPE_BITS  ? g_strdup("bits")
                                                        : type_name_of(&type.exact);

    if (column->type == NULL)
        column->type = arena_text(&table->memory, name, strlen(name));
    if (column->kind == PARTREAD_KIND_OTHER)
        column->kind =
            id == PARTREAD_TYPE_UUID && !type.exact.is_array ? PARTREAD_KIND_UUID : type_kind(&type);
}

static column_source source_of(const file_table *table, const char *name)
{
    guint place = stored_find(table, name);
    const bool is_stored = place != G_MAXUINT;

    if ((!is_stored || STORED_AT(table, place)->is_partial) &&
        g_ptr_array_find_with_equal_func(table->listing.keys, name, g_str_equal, &place))
        return (column_source){FROM_KEY, place};
    return (column_source){is_stored ? FROM_FILE : FROM_NOWHERE, place};
}

static partread_status gather(const file_table *table, partread_column *columns, size_t *count,
                              partread_error *err)
{
    const file_listing *listing = &table->listing;

    for (guint n = 0; n < listing->stated->len; n++)
        columns[(*count)++] = g_array_index(listing->stated, partread_column, n);
    if (*count > 0)
        return PARTREAD_OK;
    for (guint n = 0; n < table->stored->len; n++)
        columns[(*count)++] = STORED_AT(table, n)->column;
    for (guint n = 0; n < listing->keys->len; n++) {
        const char *name = listing->keys->pdata[n];
        const guint place = stored_find(table, name);
        if (place == G_MAXUINT)
            columns[(*count)++] = (partread_column){name, .value_type.id = subfolders_type(listing, n)};
        else if (STORED_AT(table, place)->is_partial)
            return error_input(err,
                               "the subfolders of %s name the column %s, which only some of its files hold; "
                               "read the subfolders one at a time",
                               listing->path, name);
    }
    return PARTREAD_OK;
}

/* Its text must be UTF-8, as that of any column is. */
static partread_status check_text(const file_table *table, uint32_t id, partread_error *err)
{
    for (guint n = 0; n < table->listing.files->len; n++) {
        const listed_file *file = LISTED_AT(&table->listing, n);
        const partread_field value = file_table_constant(table, file, id);
        if (value.form == PARTREAD_FIELD_TEXT && !g_utf8_validate_len(value.data, value.size, NULL))
            return error_input(err, "%s: its name gives the column %s a value that is not UTF-8; rename it",
                               file->label, table->columns.at[id].name);
    }
    return PARTREAD_OK;
}

partread_status file_table_settle(file_table *table, partread_error *err)
{
    const file_listing *listing = &table->listing;
    const char *named = listing->spec->csv.in_file_column;
    const size_t most = listing->stated->len + table->stored->len + listing->keys->len + 1;
    partread_column *columns = arena_alloc(&table->memory, most * sizeof *columns);
    column_source *sources = arena_alloc(&table->memory, most * sizeof *sources);
    size_t count = 0;

    TRY(gather(table, columns, &count, err));
    for (size_t n = 0; n < count; n++) {
        sources[n] = source_of(table, columns[n].name);
        if (named != NULL && g_ascii_strcasecmp(named, columns[n].name) == 0)
            return error_input(err, "%s has a column %s already; give --in-file-column another name",
                               listing->path, named);
    }
    if (named != NULL) {
        sources[count] = (column_source){.from = FROM_NAME};
        columns[count++] = (partread_column){named, .value_type.id = PARTREAD_TYPE_TEXT};
    }
    table->columns = (column_list){columns, count};
    table->sources = sources;
    for (uint32_t n = 0; n < count; n++) {
        name_type(table, &columns[n]);
        if (sources[n].from != FROM_FILE)
            TRY(check_text(table, n, err));
    }
    return PARTREAD_OK;
}

partread_field file_table_constant(const file_table *table, const listed_file *file, uint32_t id)
{
    const column_source source = table->sources[id];
    const partread_kind kind = table->columns.at[id].kind;
    partread_field value = source.from == FROM_KEY ? file->values[source.place]
                           : source.from == FROM_NAME
                               ? (partread_field){file->name, strlen(file->name), PARTREAD_FIELD_TEXT}
                               : (partread_field){"", 0, PARTREAD_FIELD_NULL};

    if (value.form == PARTREAD_FIELD_TEXT && kind >= PARTREAD_KIND_INTEGER && kind <= PARTREAD_KIND_FLOAT)
        value.form = PARTREAD_FIELD_NUMBER;
    return value;
}

partread_status in_types_take(const char **items, column_list columns, const bool *is_typed, size_t *index,
                              value_type *type, partread_error *err)
{
    g_autofree char *name = NULL;
    const char *text = NULL;

    TRY(type_item_take("--in-types", items, &name, &text, err));
    TRY(columns_find(&columns, "--in-types", type_item_unquote(name), index, err));
    if (is_typed[*index])
        return type_item_refuse_repeat("--in-types", name, err);
    return type_parse(text, type) ? PARTREAD_OK
                                  : error_input(err,
                                                "--in-types gives %s an unknown type; choose from text, "
                                                "boolean, int8 to int64, uint8 to "
                                                "uint64, float32, float64, numeric, "
                                                "decimal(P,S) with P up to 38, binary, date, time, "
                                                "timestamp, timestamptz, uuid and json",
                                                name);
}

/* table_map.c - learn how a table's values are stored, and find the wanted columns by their names. */
#include "base/limits.h"
#include "base/value/moment.h"
#include "rows.h"

enum { NAMES_FIELD = 4, SET_FIELD, ENUM_FIELD };

void table_map_init(table_layout *layout, const binlog_table *table, bool is_skipped)
{
    *layout = (table_layout){.table = table,
                             .is_skipped = is_skipped,
                             .columns = g_array_new(FALSE, TRUE, sizeof(stored_column)),
                             .labels = g_array_new(FALSE, FALSE, sizeof(cursor)),
                             .row = g_new0(partread_field, 2 * table->width),
                             .starts = g_new0(size_t, 2 * table->width)};
    layout->old_row = layout->row + table->width;
}

void table_map_clear(table_layout *layout)
{
    buffer_clear(&layout->map);
    g_array_unref(layout->columns);
    g_array_unref(layout->labels);
    g_free(layout->row);
    g_free(layout->starts);
}

/* The first byte is the real type, and two of its bits belong to the size. */
static bool take_string_type(stored_column *column, cursor *details)
{
    const uint32_t first = (uint32_t)take_le(details, 1);

    column->type = (stored_type)(first | 0x30);
    column->size = (uint32_t)take_le(details, 1) | (~first & 0x30) << 4;
    column->prefix = column->type != STORED_CHAR ? 0 : column->size > UINT8_MAX ? 2 : 1;
    return column->type == STORED_CHAR ||
           ((column->type == STORED_ENUM || column->type == STORED_SET) && column->size <= sizeof(uint64_t));
}

static bool take_type(stored_column *column, uint8_t type, cursor *details)
{
    static const uint8_t sizes[UINT8_MAX + 1] = {
        [STORED_TINY] = 1,     [STORED_SHORT] = 2,     [STORED_INT24] = 3,         [STORED_LONG] = 4,
        [STORED_LONGLONG] = 8, [STORED_FLOAT] = 4,     [STORED_DOUBLE] = 8,        [STORED_YEAR] = 1,
        [STORED_DATE] = 3,     [STORED_OLD_TIME] = 3,  [STORED_OLD_TIMESTAMP] = 4, [STORED_OLD_DATETIME] = 8,
        [STORED_TIME] = 3,     [STORED_TIMESTAMP] = 4, [STORED_DATETIME] = 5};

    *column = (stored_column){.type = (stored_type)type, .size = sizes[type]};
    switch (type) {
    case STORED_FLOAT:
    case STORED_DOUBLE:
        return take_le(details, 1) == column->size;
    case STORED_TIMESTAMP:
    case STORED_DATETIME:
    case STORED_TIME:
        column->precision = (uint32_t)take_le(details, 1);
        column->size += (column->precision + 1) / 2;
        return column->precision <= MICRO_DIGITS;
    case STORED_BIT:
        column->precision = (uint32_t)take_le(details, 1);
        column->precision += 8 * (uint32_t)take_le(details, 1);
        column->size = (column->precision + 7) / 8;
        return column->size > 0 && column->size <= sizeof(uint64_t);
    case STORED_DECIMAL:
        column->precision = (uint32_t)take_le(details, 1);
        column->scale = (uint32_t)take_le(details, 1);
        column->size = (uint32_t)decimal_bytes(column->precision, column->scale);
        return column->size > 0;
    case STORED_VARCHAR:
    case STORED_COMPRESSED_VARCHAR:
        column->prefix = take_le(details, 2) > UINT8_MAX ? 2 : 1;
        return true;
    case STORED_BLOB:
    case STORED_COMPRESSED_BLOB:
    case STORED_GEOMETRY:
    case STORED_JSON:
    case STORED_VECTOR:
        column->prefix = (uint32_t)take_le(details, 1);
        return column->prefix > 0 && column->prefix <= sizeof(uint32_t);
    case STORED_CHAR:
        return take_string_type(column, details);
    default:
        return column->size > 0;
    }
}

static bool take_labels(table_layout *layout, stored_type type, cursor field)
{
    for (guint i = 0; i < layout->columns->len; i++) {
        stored_column *column = &g_array_index(layout->columns, stored_column, i);
        if (column->type != type)
            continue;
        column->first_label = layout->labels->len;
        column->label_count = (uint32_t)take_packed(&field);
        for (uint32_t n = 0; n < column->label_count && !field.is_bad; n++) {
            const cursor label = take(&field, take_packed(&field));
            g_array_append_val(layout->labels, label);
        }
    }
    return !field.is_bad;
}

/* The wanted columns are mostly in the table's order, so each search starts where the last one ended. */
static bool find_columns(table_layout *layout, cursor names)
{
    const binlog_table *table = layout->table;
    g_autofree bool *is_found = g_new0(bool, table->width);
    size_t found = 0, next = 0;

    for (guint i = 0; i < layout->columns->len; i++) {
        stored_column *column = &g_array_index(layout->columns, stored_column, i);
        const cursor name = take(&names, take_packed(&names));
        for (size_t n = 0; n < table->width && column->wanted == NULL;
             n++, next = (next + 1) % table->width) {
            if (is_found[next] || !cursor_is(name, table->columns[next].name))
                continue;
            column->wanted = &table->columns[next];
            column->place = next;
            is_found[next] = true;
            found++;
        }
        for (size_t n = 0; column->wanted != NULL && n < table->key_count; n++)
            column->is_key = column->is_key || table->key[n] == column->place;
    }
    return found == table->width;
}

static const char *read_map(table_layout *layout, cursor map)
{
    static const char unreadable[] = "has a column whose type in the log is not known";
    const cursor types = take(&map, take_packed(&map));
    cursor details = take(&map, take_packed(&map)), names = {0};

    take(&map, (types.left + 7) / 8);
    if (types.left > LIMIT_COLUMNS)
        return unreadable;
    g_array_set_size(layout->columns, (guint)types.left);
    g_array_set_size(layout->labels, 0);
    for (guint i = 0; i < types.left; i++)
        if (!take_type(&g_array_index(layout->columns, stored_column, i), types.at[i], &details))
            return unreadable;
    while (map.left > 0) {
        const uint64_t kind = take_le(&map, 1);
        const cursor field = take(&map, take_packed(&map));
        if (kind == NAMES_FIELD)
            names = field;
        if ((kind == SET_FIELD || kind == ENUM_FIELD) &&
            !take_labels(layout, kind == SET_FIELD ? STORED_SET : STORED_ENUM, field))
            return unreadable;
    }
    if (map.is_bad || details.is_bad)
        return unreadable;
    if (names.left == 0)
        return "was changed while binlog_row_metadata was not FULL";
    return find_columns(layout, names) ? NULL : "has other columns in the log than it has now";
}

const char *table_map_take(table_layout *layout, cursor map)
{
    byte_buffer *last = &layout->map;

    /* Each statement repeats it. */
    if (map.left > 0 && last->size == map.left && memcmp(last->data, map.at, map.left) == 0)
        return NULL;
    buffer_empty(last, KEPT_BYTES);
    buffer_append(last, map.at, map.left);
    return read_map(layout, (cursor){last->size > 0 ? last->data : map.at, last->size, false});
}

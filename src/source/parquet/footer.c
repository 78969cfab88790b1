/* footer.c - row groups and column chunks. The numbers in the switches are the fields of parquet.thrift. */
#include "source/parquet/metadata.h"

partread_status parquet_damaged(partread_error *err, const char *what)
{
    return error_input(err, "the file is damaged: %s", what);
}

static bool is_text(byte_cursor bytes, const char *text)
{
    return !bytes.has_failed && cursor_left(&bytes) == strlen(text) &&
           memcmp(bytes.at, text, strlen(text)) == 0;
}

static bool names_spark(const compact_item *pairs)
{
    bool is_found = false;

    EACH_ELEMENT (pair, pairs) {
        EACH_FIELD (field, compact_struct(&pair)) {
            if (field.id == 1)
                is_found |= is_text(compact_binary(&field), "org.apache.spark.version");
            else
                compact_skip(&field);
        }
    }
    return is_found;
}

static bool has_plain_orders(const compact_item *orders)
{
    bool are_plain = true;

    EACH_ELEMENT (order, orders) {
        EACH_FIELD (choice, compact_struct(&order)) {
            are_plain &= choice.id == 1;
            compact_skip(&choice);
        }
    }
    return are_plain;
}

static void read_groups(const compact_item *list, GArray *groups)
{
    EACH_ELEMENT (element, list) {
        row_group group = {.rows = UINT64_MAX, .chunks.has_failed = true};
        EACH_FIELD (field, compact_struct(&element)) {
            if (field.id == 1 && field.type == THRIFT_LIST)
                group.chunks = *field.from;
            if (field.id == 3)
                group.rows = (uint64_t)compact_integer(&field);
            else
                compact_skip(&field);
        }
        if (group.rows > INT64_MAX || group.chunks.has_failed)
            cursor_fail(list->from);
        else if (group.rows > 0)
            g_array_append_val(groups, group);
    }
}

partread_status metadata_read(uint8_t *bytes, size_t size, file_metadata *out, partread_error *err)
{
    byte_cursor from = cursor_over(bytes, size), schema = {.has_failed = true};
    bool is_sparks = false;

    *out = (file_metadata){bytes, .leaves = g_ptr_array_new(),
                           .groups = g_array_new(FALSE, FALSE, sizeof(row_group))};
    EACH_FIELD (field, compact_begin(&from)) {
        if (field.id == 2 && field.type == THRIFT_LIST)
            schema = from;
        if (field.id == 3)
            out->rows = (uint64_t)compact_integer(&field);
        else if (field.id == 4)
            read_groups(&field, out->groups);
        else if (field.id == 5)
            is_sparks = names_spark(&field);
        else if (field.id == 7)
            out->has_orders = has_plain_orders(&field);
        else if (field.id == 8)
            return error_input(
                err, "the file is encrypted; write it out unencrypted with the tool that has its key");
        else
            compact_skip(&field);
    }
    if (from.has_failed || schema.has_failed)
        return parquet_damaged(err, "its footer cannot be read");
    uint64_t left = out->rows;
    for (guint n = 0; n < out->groups->len; n++)
        left = left <= INT64_MAX ? left - GROUP_AT(out, n)->rows : left;
    if (left != 0)
        return parquet_damaged(err, "its row groups do not add up to its count of rows");
    return schema_read(&(compact_item){&schema, .type = THRIFT_LIST}, is_sparks, out, err);
}

void metadata_clear(file_metadata *metadata)
{
    g_free(metadata->bytes);
    arena_clear(&metadata->memory);
    g_clear_pointer(&metadata->leaves, g_ptr_array_unref);
    g_clear_pointer(&metadata->groups, g_array_unref);
    *metadata = (file_metadata){0};
}

static void read_statistics(const compact_item *item, column_chunk *out)
{
    EACH_FIELD (field, compact_struct(item)) {
        if (field.id == 3)
            out->nulls = compact_integer(&field);
        else if (field.id == 5 || field.id == 6)
            *(field.id == 5 ? &out->most : &out->least) = compact_binary(&field);
        else
            compact_skip(&field);
    }
}

static void read_chunk(const compact_item *item, const schema_node *leaf, column_chunk *out)
{
    int64_t numbers[12] = {[1] = -1};

    EACH_FIELD (field, compact_struct(item)) {
        if (field.id == 1 || field.id == 4 || field.id == 5 || field.id == 7 || field.id == 9 ||
            field.id == 11)
            numbers[field.id] = compact_integer(&field);
        else if (field.id == 12)
            read_statistics(&field, out);
        else
            compact_skip(&field);
    }
    out->codec = numbers[4];
    out->values = (uint64_t)numbers[5];
    out->size = (uint64_t)numbers[7];
    /* Some writers give 0 for a dictionary that they do not have. */
    out->start = (uint64_t)(numbers[11] > 0 && numbers[11] < numbers[9] ? numbers[11] : numbers[9]);
    if (numbers[1] != leaf->stored || numbers[5] <= 0 || numbers[7] <= 0 || numbers[9] <= 0)
        cursor_fail(item->from);
}

partread_status metadata_chunks(const file_metadata *metadata, const row_group *group, column_chunk *out,
                                partread_error *err)
{
    byte_cursor from = group->chunks;
    compact_item element = compact_list(&(compact_item){&from, .type = THRIFT_LIST});

    if (element.left != metadata->leaves->len)
        return parquet_damaged(err, "a row group does not have the schema's columns");
    for (guint n = 0; compact_next_element(&element); n++) {
        out[n] = (column_chunk){.nulls = -1, .least.has_failed = true, .most.has_failed = true};
        EACH_FIELD (field, compact_struct(&element)) {
            if (field.id == 3)
                read_chunk(&field, metadata->leaves->pdata[n], &out[n]);
            else if (field.id != 1)
                compact_skip(&field);
            else if (!is_text(compact_binary(&field), "") && !from.has_failed)
                return error_input(
                    err, "the file only lists the rows of other files; name those files, or their folder");
        }
        if (out[n].values < group->rows)
            cursor_fail(&from);
    }
    return from.has_failed ? parquet_damaged(err, "a column chunk's description cannot be read")
                           : PARTREAD_OK;
}

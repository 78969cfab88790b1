/* grammar.c - a step from its text. */
#include "base/limits.h"
#include "base/whole_number.h"
#include "rows/steps/plan/step.h"

#include <string.h>

enum { LONGEST_PARTITION_NAME = 200 };

static total_kind total_in_view(const word_reader *reader)
{
    for (total_kind kind = TOTAL_COUNT; kind < TOTAL_KINDS; kind++) {
        if (reader_sees_call(reader, total_names[kind]))
            return kind;
    }
    return TOTAL_NONE;
}

bool reader_sees_total(const word_reader *reader)
{
    return total_in_view(reader) != TOTAL_NONE;
}

static void read_total(word_reader *reader, step_item *item)
{
    item->total = total_in_view(reader);
    if (item->total == TOTAL_NONE)
        reader_fail(reader, reader->start,
                    "count, sum, min, max or avg was expected; the columns to group by go after 'by'");
    reader_advance(reader);
    reader_expect(reader, "(");
    if (reader_sees(reader, "distinct"))
        reader_fail(reader, reader->start,
                    "an aggregate cannot take DISTINCT; first aggregate by that column too");
    if (item->total != TOTAL_COUNT || !reader_take(reader, "*"))
        item->value = reader_expression(reader);
    reader_expect(reader, ")");
}

static void read_name(word_reader *reader, uint32_t start, step_item *item)
{
    item->name = arena_text(reader->memory, reader->source.text + start, MAX(reader->taken, start) - start);
    item->has_alias = reader_take(reader, "as");
    if (item->has_alias)
        item->name = reader_expect_name(reader, "a name");
}

void step_read_items(word_reader *reader, GArray *items, bool has_totals)
{
    do {
        const uint32_t start = reader->start;
        step_item item = {0};
        if (has_totals)
            read_total(reader, &item);
        else if (!reader_take(reader, "*"))
            item.value = reader_expression(reader);
        if (has_totals || item.value != NULL)
            read_name(reader, start, &item);
        g_array_append_val(items, item);
    } while (reader_take(reader, ","));
}

static void read_order(word_reader *reader, step_item *key)
{
    key->is_descending = !reader_take(reader, "asc") && reader_take(reader, "desc");
    key->nulls_last = key->is_descending;
    if (!reader_take(reader, "nulls"))
        return;
    key->nulls_last = !reader_take(reader, "first");
    if (key->nulls_last)
        reader_expect(reader, "last");
}

void step_read_keys(word_reader *reader, GArray *keys, bool are_ordered)
{
    do {
        if (keys->len == LIMIT_KEY_COLUMNS)
            reader_fail(reader, reader->start, "there are more keys than the limit of %d", LIMIT_KEY_COLUMNS);
        step_item key = {.value = reader_expression(reader)};
        if (are_ordered)
            read_order(reader, &key);
        g_array_append_val(keys, key);
    } while (reader_take(reader, ","));
}

uint32_t step_read_count(word_reader *reader)
{
    const uint32_t at = reader->start;
    uint32_t count = 1;

    if (reader->kind != LEXEME_NUMBER || !whole_number(reader_take_text(reader), 1, LIMIT_PARTITIONS, &count))
        reader_fail(reader, at, "the number of partitions must be a whole number from 1 to %d",
                    LIMIT_PARTITIONS);
    return count;
}

/* Each becomes the name of a file. Readers of folders skip those that start with _ or a dot. */
static void read_partition_names(word_reader *reader, step *s)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    do {
        const uint32_t at = reader->start;
        const char *name = reader->kind == LEXEME_STRING || reader->kind == LEXEME_NUMBER
                               ? reader_take_text(reader)
                               : reader_expect_name(reader, "a partition's name");
        if (strlen(name) > LONGEST_PARTITION_NAME ||
            !g_regex_match_simple("^[^_./\\\\\\pC][^/\\\\\\pC]*\\z", name, 0, 0))
            reader_fail(reader, at,
                        "a partition's name must be usable as a file's name: up to %d bytes, no slash, and "
                        "no _ or dot at its start",
                        LONGEST_PARTITION_NAME);
        else if (!g_hash_table_add(seen, g_utf8_casefold(name, -1)))
            reader_fail(reader, at, "two partitions have this name");
        else if (s->names->len == LIMIT_PARTITIONS)
            reader_fail(reader, at, "there are more partitions than the limit of %d", LIMIT_PARTITIONS);
        g_ptr_array_add(s->names, (char *)name);
    } while (reader_take(reader, ","));
    reader_expect(reader, ")");
    s->count = s->names->len;
}

/* A column may be called range too. */
static bool take_range(word_reader *reader)
{
    word_reader ahead = *reader;

    if (!reader_take(&ahead, "range") || ahead.kind == LEXEME_END || reader_sees(&ahead, ",") ||
        reader_sees(&ahead, "using"))
        return false;
    *reader = ahead;
    return true;
}

static void read_repartition(word_reader *reader, step *s)
{
    s->has_count = !reader_sees(reader, "by");
    if (reader_take(reader, "("))
        read_partition_names(reader, s);
    else if (s->has_count)
        s->count = step_read_count(reader);
    if (!reader_take(reader, "by"))
        return;
    s->how = take_range(reader) ? DISTRIBUTE_RANGE : DISTRIBUTE_SPARK;
    step_read_keys(reader, s->keys, s->how == DISTRIBUTE_RANGE);
    if (s->how == DISTRIBUTE_RANGE || !reader_take(reader, "using"))
        return;
    s->partitioner_at = reader->start;
    s->partitioner = reader_expect_name(reader, "a partitioner's name");
    if (!reader_take(reader, "("))
        return;
    if (reader->kind != LEXEME_STRING)
        reader_fail(reader, reader->start, "text in single quotes was expected");
    s->partitioning.argument = reader_take_text(reader);
    reader_expect(reader, ")");
}

static void read_aggregate(word_reader *reader, step *s)
{
    if (!reader_sees(reader, "by"))
        step_read_items(reader, s->items, true);
    if (!reader_take(reader, "by"))
        return;
    do {
        const uint32_t start = reader->start;
        step_item key = {.value = reader_expression(reader)};
        read_name(reader, start, &key);
        g_array_append_val(s->keys, key);
    } while (reader_take(reader, ","));
}

step *step_read(word_reader *reader)
{
    step *s = step_new(STEP_FILTER, reader->source);

    if (reader_take(reader, "filter")) {
        s->condition = reader_expression(reader);
    } else if (reader_take(reader, "select")) {
        s->kind = STEP_SELECT;
        step_read_items(reader, s->items, false);
    } else if (reader_take(reader, "aggregate")) {
        s->kind = STEP_AGGREGATE;
        read_aggregate(reader, s);
    } else if (reader_take(reader, "sort")) {
        s->kind = STEP_SORT;
        reader_expect(reader, "by");
        step_read_keys(reader, s->keys, true);
    } else if (reader_take(reader, "repartition")) {
        s->kind = STEP_REPARTITION;
        read_repartition(reader, s);
    } else if (reader_take(reader, "coalesce")) {
        s->kind = STEP_COALESCE;
        s->count = step_read_count(reader);
        s->has_count = true;
    } else {
        reader_fail(reader, reader->start,
                    "a step starts with filter, select, aggregate, sort, repartition or coalesce");
    }
    return s;
}

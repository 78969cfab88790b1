#include "rows/format/parquet/column.h"

#include "rows/format/parquet/rle.h"
#include "rows/format/parquet/thrift.h"

enum { PAGE_DATA = 0, PAGE_DICTIONARY = 2 };
/* Definition levels. Every column may be NULL, and so may a list's elements. */
enum { VALUE_PRESENT = 1, LIST_NULL = 0, LIST_EMPTY = 1, ELEMENT_NULL = 2, ELEMENT_PRESENT = 3 };

void page_tools_empty(page_tools *tools, size_t kept_bytes)
{
    buffer_empty(&tools->plain, kept_bytes);
    buffer_empty(&tools->numbers, kept_bytes);
    buffer_empty(&tools->page, kept_bytes);
    buffer_empty(&tools->packed, kept_bytes);
}

static uint32_t *room_for_numbers(page_tools *tools, size_t count)
{
    return (uint32_t *)(void *)buffer_room(&tools->numbers, count * sizeof(uint32_t));
}

/* Levels follow their size. Without an array, each is VALUE_PRESENT. */
static void put_levels(byte_buffer *page, const uint32_t *levels, size_t count, unsigned bits)
{
    const size_t start = buffer_fill(page, 0, sizeof(uint32_t));

    if (levels != NULL)
        rle_append(page, levels, count, bits);
    else
        rle_append_run(page, VALUE_PRESENT, count, bits);
    buffer_patch(page, start, page->size - start - sizeof(uint32_t), sizeof(uint32_t));
}

static size_t put_value_levels(const batch_vector *vector, page_tools *tools)
{
    uint32_t *levels = vector->null_count > 0 ? room_for_numbers(tools, vector->length) : NULL;

    for (size_t n = 0; levels != NULL && n < vector->length; n++)
        levels[n] = bit_is_set(vector->validity, n);
    put_levels(&tools->page, levels, vector->length, 1);
    return vector->length;
}

/* A repetition level of 1 says that the element goes on with the list before it. */
static size_t put_list_levels(const batch_vector *list, page_tools *tools)
{
    const batch_vector *elements = list + 1;
    const int32_t *offsets = vector_offsets(list);
    const size_t most = list->length + elements->length;
    uint32_t *repetitions = room_for_numbers(tools, 2 * most);
    size_t count = 0;

    if (repetitions == NULL)
        return 0;
    uint32_t *definitions = repetitions + most;
    for (size_t n = 0; n < list->length; n++) {
        if (offsets[n] == offsets[n + 1]) {
            repetitions[count] = 0;
            definitions[count++] = bit_is_set(list->validity, n) ? LIST_EMPTY : LIST_NULL;
        }
        for (int32_t at = offsets[n]; at < offsets[n + 1]; at++) {
            repetitions[count] = at > offsets[n];
            definitions[count++] =
                bit_is_set(elements->validity, (size_t)at) ? ELEMENT_PRESENT : ELEMENT_NULL;
        }
    }
    put_levels(&tools->page, repetitions, count, 1);
    put_levels(&tools->page, definitions, count, 2);
    return count;
}

static void put_booleans(byte_buffer *page, const plain_values *values)
{
    const size_t start = buffer_fill(page, 0, (values->count + 7) / 8);

    for (size_t n = 0; n < values->count && !page->has_failed; n++)
        bit_put(page->data + start, n, values->data[n] != 0);
}

/* Returns the encoding. The bounds of indexed values are later taken from the dictionary. */
static uint8_t put_values(column_writer *column, const plain_values *values, page_tools *tools)
{
    const bool is_boolean = column->type.kind == PHYSICAL_BOOLEAN;
    uint32_t *indexes = column->is_plain || is_boolean ? NULL : room_for_numbers(tools, values->count);

    column->is_plain =
        indexes == NULL || !dictionary_index(&column->known, column->type.width, values, indexes);
    if (!column->is_plain) {
        const unsigned bits = dictionary_index_bits(&column->known);
        buffer_append_byte(&tools->page, (uint8_t)bits);
        rle_append(&tools->page, indexes, values->count, bits);
        column->has_indexed = true;
        return ENCODING_RLE_DICTIONARY;
    }
    bounds_widen(&column->summary.bounds, &column->type, values);
    if (is_boolean)
        put_booleans(&tools->page, values);
    else
        buffer_append(&tools->page, values->data, values->size);
    return ENCODING_PLAIN;
}

static void put_page_header(byte_buffer *to, uint8_t kind, uint8_t encoding, size_t count, size_t plain_size,
                            size_t size)
{
    enum { TYPE = 1, UNCOMPRESSED_SIZE, COMPRESSED_SIZE, DATA_HEADER = 5, DICTIONARY_HEADER = 7 };
    enum { NUM_VALUES = 1, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING };
    thrift out = {.to = to};

    thrift_i32(&out, TYPE, kind);
    thrift_i32(&out, UNCOMPRESSED_SIZE, plain_size);
    thrift_i32(&out, COMPRESSED_SIZE, size);
    thrift_struct(&out, kind == PAGE_DATA ? DATA_HEADER : DICTIONARY_HEADER);
    thrift_i32(&out, NUM_VALUES, count);
    thrift_i32(&out, ENCODING, encoding);
    if (kind == PAGE_DATA) {
        thrift_i32(&out, DEFINITION_ENCODING, ENCODING_RLE);
        thrift_i32(&out, REPETITION_ENCODING, ENCODING_RLE);
    }
    thrift_end(&out);
    thrift_end(&out);
}

/* Compresses the page that the tools hold. */
static bool put_page(column_writer *column, page_tools *tools, uint8_t kind, uint8_t encoding, size_t count,
                     byte_buffer *to)
{
    const size_t start = to->size, plain_size = tools->page.size;
    const byte_buffer *body = tools->compressor != NULL ? &tools->packed : &tools->page;

    if (tools->compressor != NULL)
        codec_compress(tools->compressor, tools->page.data, plain_size, &tools->packed);
    put_page_header(to, kind, encoding, count, plain_size, body->size);
    column->summary.plain_size += to->size - start + plain_size;
    buffer_append(to, body->data, body->size);
    column->summary.size += to->size - start;

    const bool is_whole = MAX(plain_size, body->size) <= INT32_MAX && !to->has_failed &&
                          !tools->plain.has_failed && !tools->numbers.has_failed && !tools->page.has_failed &&
                          !tools->packed.has_failed;
    page_tools_empty(tools, SIZE_MAX);
    return is_whole;
}

bool column_add_page(column_writer *column, const batch_vector *vector, page_tools *tools)
{
    const bool is_list = vector->layout == LAYOUT_LIST;
    const size_t levels = is_list ? put_list_levels(vector, tools) : put_value_levels(vector, tools);
    const plain_values values = plain_encode(&column->type, vector + is_list, &tools->plain);

    column->summary.level_count += levels;
    column->summary.value_count += values.count;
    return put_page(column, tools, PAGE_DATA, put_values(column, &values, tools), levels, &column->pages);
}

bool column_finish(column_writer *column, page_tools *tools, byte_buffer *to)
{
    const plain_values known = {column->known.values.data, column->known.values.size, column->known.count};
    const size_t start = to->size;

    if (column->has_indexed) {
        bounds_widen(&column->summary.bounds, &column->type, &known);
        buffer_append(&tools->page, known.data, known.size);
        if (!put_page(column, tools, PAGE_DICTIONARY, ENCODING_PLAIN, known.count, to))
            return false;
        column->summary.dictionary_size = to->size - start;
    }
    buffer_append(to, column->pages.data, column->pages.size);
    return !to->has_failed;
}

size_t column_memory(const column_writer *column)
{
    return column->pages.size + dictionary_memory(&column->known);
}

void column_clear(column_writer *column)
{
    dictionary_clear(&column->known);
    buffer_clear(&column->pages);
    *column = (column_writer){.type = column->type};
}

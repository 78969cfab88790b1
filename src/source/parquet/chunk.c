#include "source/parquet/chunk.h"

#include "base/limits.h"

#include <zlib.h>

enum { DATA_PAGE = 0, DICTIONARY_PAGE = 2, DATA_PAGE_V2 = 3 };
enum {
    READ_BYTES = 64 * 1024,
    HEADER_BYTES = 1024,
    MOST_HEADER_BYTES = 64 * 1024 * 1024,
    KEPT_BYTES = 4 * 1024 * 1024
};

/* The fields of parquet.thrift, by their numbers. */
enum { KIND = 1, PLAIN_SIZE, STORED_SIZE, CHECKSUM };
enum { COUNT = 1, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING };
enum { V2_ENCODING = 4, V2_DEFINITION_BYTES, V2_REPETITION_BYTES, V2_IS_COMPRESSED };

typedef struct {
    int64_t page[CHECKSUM + 1], own[V2_IS_COMPRESSED + 1];
    bool has_checksum;
} page_header;

void chunk_start(chunk_reader *self, const parquet_input *input, const schema_node *leaf,
                 const column_chunk *chunk)
{
    self->input = input;
    self->leaf = leaf;
    self->chunk = *chunk;
    self->dictionary = NULL;
    self->dictionary_count = self->page_left = self->count = self->at = 0;
    buffer_empty(&self->window, KEPT_BYTES);
    buffer_empty(&self->page, KEPT_BYTES);
    arena_empty(&self->dictionary_texts);
}

void chunk_clear(chunk_reader *self)
{
    buffer_clear(&self->window);
    buffer_clear(&self->page);
    buffer_clear(&self->dictionary_page);
    buffer_clear(&self->values.previous);
    arena_clear(&self->texts);
    arena_clear(&self->dictionary_texts);
}

/* That many of the chunk's next bytes, or fewer at the file's end. Some writers understate a chunk's size. */
static partread_status peek(chunk_reader *self, size_t size, byte_cursor *out, partread_error *err)
{
    const uint64_t start = self->chunk.start, in_file = self->input->size - MIN(start, self->input->size);
    byte_buffer *window = &self->window;

    size = MIN(size, in_file);
    if (start < self->window_start || start + size > self->window_start + window->size) {
        const size_t wanted = MIN(MAX(size, MIN(self->chunk.size, size + READ_BYTES)), in_file);
        window->size = 0;
        uint8_t *to = buffer_room(window, wanted);
        TRY(to != NULL ? self->input->read(self->input, to, wanted, start, err) : buffer_error(err));
        window->size = wanted;
        self->window_start = start;
    }
    *out = size > 0 ? cursor_over(window->data + (start - self->window_start), size) : (byte_cursor){0};
    return PARTREAD_OK;
}

static void pass(chunk_reader *self, size_t size)
{
    self->chunk.start += size;
    self->chunk.size -= MIN(size, self->chunk.size);
}

static void parse_header(byte_cursor *from, page_header *out)
{
    *out = (page_header){.page[KIND] = -1, .own[V2_IS_COMPRESSED] = true};
    EACH_FIELD (field, compact_begin(from)) {
        out->has_checksum |= field.id == CHECKSUM;
        if (field.id >= KIND && field.id <= CHECKSUM) {
            out->page[field.id] = compact_integer(&field);
            continue;
        }
        EACH_FIELD (own, compact_struct(&field)) {
            if (own.id >= COUNT && own.id <= V2_IS_COMPRESSED && own.type != THRIFT_STRUCT)
                out->own[own.id] = compact_integer(&own);
            else
                compact_skip(&own);
        }
    }
}

/* A header's size is not known, and its statistics can be long. */
static partread_status read_header(chunk_reader *self, page_header *out, partread_error *err)
{
    for (size_t size = HEADER_BYTES;; size *= 16) {
        byte_cursor from = {0};
        TRY(peek(self, size, &from, err));
        const size_t given = cursor_left(&from);
        parse_header(&from, out);
        if (!from.has_failed) {
            pass(self, given - cursor_left(&from));
            break;
        }
        if (given < size || size >= MOST_HEADER_BYTES)
            return parquet_damaged(err, "a page's header cannot be read");
    }
    if (out->page[PLAIN_SIZE] > LIMIT_PAGE_BYTES || out->page[STORED_SIZE] > LIMIT_PAGE_BYTES)
        return error_input(err,
                           "a page is larger than the limit of %d MiB; write the file with smaller pages",
                           LIMIT_PAGE_BYTES >> 20);
    return out->page[KIND] >= 0 && out->page[PLAIN_SIZE] >= 0 && out->page[STORED_SIZE] >= 0 &&
                   out->own[COUNT] >= 0
               ? PARTREAD_OK
               : parquet_damaged(err, "a page's header cannot be read");
}

static partread_status unpack(const chunk_reader *self, byte_cursor *body, int64_t size, byte_buffer *to,
                              partread_error *err)
{
    if (body->has_failed || size < 0)
        return parquet_damaged(err, "a page is shorter than its levels");
    if (self->chunk.codec == 0)
        return PARTREAD_OK;
    TRY(page_decompress(self->chunk.codec, *body, (size_t)size, to, err));
    *body = cursor_over(to->data, to->size);
    return PARTREAD_OK;
}

static partread_status give(const chunk_reader *self, partread_field *values, size_t count, arena *memory,
                            partread_error *err)
{
    const char *why = self->gives == GIVES_TEXT ? values_spell(self->leaf, values, count, memory) : NULL;

    if (self->gives == GIVES_DIGITS)
        values_to_digits(self->leaf, values, count, memory);
    return why == NULL ? PARTREAD_OK
                       : error_input(err, "the file is damaged: %s has %s", self->leaf->name, why);
}

static partread_status read_dictionary(chunk_reader *self, const page_header *header, byte_cursor body,
                                       partread_error *err)
{
    const uint64_t count = (uint64_t)header->own[COUNT];
    byte_buffer *kept = &self->dictionary_page;

    if (self->chunk.codec == 0) {
        kept->size = 0;
        buffer_append(kept, body.at, cursor_left(&body));
        body = cursor_over(kept->data, kept->size);
    }
    TRY(kept->has_failed ? buffer_error(err) : unpack(self, &body, header->page[PLAIN_SIZE], kept, err));
    const size_t least = self->leaf->width > 0 ? self->leaf->width : sizeof(uint32_t);
    if (self->dictionary != NULL || count > cursor_left(&body) / least + 2)
        return parquet_damaged(err, "a dictionary cannot be read");
    if (count > LIMIT_DICTIONARY_VALUES)
        return error_input(
            err, "a dictionary has more values than the limit of %d; write the file with smaller ones",
            LIMIT_DICTIONARY_VALUES);
    partread_field *values = arena_alloc(&self->dictionary_texts, count * sizeof *values);
    values_start(&self->values, self->leaf, ENCODED_PLAIN, body);
    if (!values_take(&self->values, values, count, &self->dictionary_texts))
        return parquet_damaged(err, "a dictionary cannot be read");
    self->dictionary = values;
    self->dictionary_count = count;
    return give(self, values, count, &self->dictionary_texts, err);
}

static run_decoder first_version_levels(byte_cursor *body, uint32_t most, int64_t encoding, uint64_t count)
{
    const uint32_t bits = g_bit_storage(most);

    if (most == 0)
        return (run_decoder){0};
    if (encoding != ENCODED_BIT_PACKED)
        return runs_start(encoding == ENCODED_RLE ? cursor_take_sized(body) : cursor_take(body, UINT64_MAX),
                          bits);
    return (run_decoder){.packed = cursor_take(body, (count * bits + 7) / 8),
                         bits,
                         count,
                         .is_packed = true,
                         .is_high_first = true};
}

static partread_status start_data(chunk_reader *self, const page_header *header, byte_cursor body,
                                  partread_error *err)
{
    const schema_node *leaf = self->leaf;
    const int64_t *own = header->own,
                  encoding = own[header->page[KIND] == DATA_PAGE ? ENCODING : V2_ENCODING];

    self->page_left = (uint64_t)own[COUNT];
    if (self->page_left > MIN(self->chunk.values, INT32_MAX))
        return parquet_damaged(err, "a page has more values than its column");
    if (header->page[KIND] == DATA_PAGE) {
        TRY(unpack(self, &body, header->page[PLAIN_SIZE], &self->page, err));
        self->repetitions =
            first_version_levels(&body, leaf->repeats_at, own[REPETITION_ENCODING], self->page_left);
        self->definitions =
            first_version_levels(&body, leaf->defined_at, own[DEFINITION_ENCODING], self->page_left);
    } else {
        self->repetitions = runs_start(cursor_take(&body, (uint64_t)own[V2_REPETITION_BYTES]),
                                       g_bit_storage(leaf->repeats_at));
        self->definitions = runs_start(cursor_take(&body, (uint64_t)own[V2_DEFINITION_BYTES]),
                                       g_bit_storage(leaf->defined_at));
        if (own[V2_IS_COMPRESSED] != 0 && !body.has_failed)
            TRY(unpack(self, &body,
                       header->page[PLAIN_SIZE] - own[V2_REPETITION_BYTES] - own[V2_DEFINITION_BYTES],
                       &self->page, err));
    }
    if (body.has_failed)
        return parquet_damaged(err, "a page is shorter than its levels");
    self->uses_dictionary = encoding == ENCODED_PLAIN_DICTIONARY || encoding == ENCODED_RLE_DICTIONARY;
    if (!self->uses_dictionary)
        return values_start(&self->values, leaf, encoding, body)
                   ? PARTREAD_OK
                   : error_input(
                         err,
                         "%s has an encoding that is not known for its type; write the file with another",
                         leaf->name);
    const uint8_t bits = cursor_byte(&body);
    self->indexes = runs_start(body, bits);
    return PARTREAD_OK;
}

static partread_status read_page(chunk_reader *self, partread_error *err)
{
    page_header header = {0};
    byte_cursor body = {0};

    TRY(read_header(self, &header, err));
    const size_t size = (size_t)header.page[STORED_SIZE];
    TRY(peek(self, size, &body, err));
    pass(self, size);
    if (cursor_left(&body) < size)
        return parquet_damaged(err, "a page runs past the file's end");
    if (header.has_checksum && size > 0 && crc32(0, body.at, (uInt)size) != (uint32_t)header.page[CHECKSUM])
        return parquet_damaged(err, "a page does not match its checksum");
    if (header.page[KIND] == DICTIONARY_PAGE)
        return read_dictionary(self, &header, body, err);
    return header.page[KIND] == DATA_PAGE || header.page[KIND] == DATA_PAGE_V2
               ? start_data(self, &header, body, err)
               : PARTREAD_OK;
}

partread_status chunk_prepare(chunk_reader *self, size_t *count, partread_error *err)
{
    while (self->page_left == 0 && self->chunk.values > 0)
        TRY(self->chunk.size > 0 ? read_page(self, err)
                                 : parquet_damaged(err, "a column ends before its last value"));
    *count = MIN(MIN(*count, BLOCK_VALUES), self->page_left);
    return PARTREAD_OK;
}

static bool look_up(chunk_reader *self, size_t count)
{
    const partread_field *const dictionary = self->dictionary;
    const uint64_t size = self->dictionary_count;
    uint32_t indexes[BLOCK_VALUES];

    if (!runs_take(&self->indexes, indexes, count))
        return false;
    for (size_t n = 0; n < count; n++) {
        if (indexes[n] >= size)
            return false;
        self->fields[n] = dictionary[indexes[n]];
    }
    return true;
}

/* *highest gets how many of them are the most that they can be. */
static bool take_levels(run_decoder *from, uint32_t most, uint32_t *out, size_t count, size_t *highest)
{
    const bool is_one_run = !from->is_packed && from->left >= count && from->repeated == most;
    bool is_within = true;

    *highest = count;
    if (most == 0)
        return true;
    if (!runs_take(from, out, count))
        return false;
    for (size_t n = 0; !is_one_run && n < count; n++) {
        is_within &= out[n] <= most;
        *highest -= out[n] < most;
    }
    return is_within;
}

partread_status chunk_take(chunk_reader *self, size_t count, partread_error *err)
{
    const schema_node *leaf = self->leaf;
    size_t present = 0;

    arena_empty(&self->texts);
    if (!take_levels(&self->repetitions, leaf->repeats_at, self->repeated, count, &present) ||
        !take_levels(&self->definitions, leaf->defined_at, self->defined, count, &present))
        return parquet_damaged(err, "a page's levels cannot be read");
    if (self->uses_dictionary ? !look_up(self, present)
                              : !values_take(&self->values, self->fields, present, &self->texts))
        return parquet_damaged(err, "a page's values cannot be read");
    if (!self->uses_dictionary)
        TRY(give(self, self->fields, present, &self->texts, err));
    for (size_t n = count; present < n; n--)
        self->fields[n - 1] = self->defined[n - 1] == leaf->defined_at
                                  ? self->fields[--present]
                                  : (partread_field){"", 0, PARTREAD_FIELD_NULL};
    self->page_left -= count;
    self->chunk.values -= count;
    self->count = count;
    self->at = 0;
    return PARTREAD_OK;
}

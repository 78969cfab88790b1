/* messages.c - find the messages: by a file's footer, or one after another in a stream. */
#include "base/limits.h"
#include "source/arrow/file.h"

#define FILE_MARK "ARROW1"

enum { MARK_BYTES = 6, HEAD_BYTES = 8, TAIL_BYTES = 10, OLDEST_VERSION = 3, BLOCK_WORDS = 3 };

static partread_status cut_short(partread_error *err)
{
    return error_input(err,
                       "the file ends before its closing mark, so it is cut short or still being written");
}

static partread_status read_flat(const parquet_input *input, uint64_t start, uint64_t size,
                                 arrow_message *out, partread_error *err)
{
    if (size > LIMIT_FOOTER_BYTES)
        return error_input(err, "the head of a message is larger than the limit of %d MiB",
                           LIMIT_FOOTER_BYTES >> 20);
    out->bytes.size = 0;
    if (buffer_room(&out->bytes, size) == NULL)
        return buffer_error(err);
    out->flat = (flat_bytes){out->bytes.data, size, false};
    return input->read(input, out->bytes.data, size, start, err);
}

partread_status message_read(const parquet_input *input, uint64_t start, arrow_message *out,
                             partread_error *err)
{
    enum { EDITION, KIND, HEADER, BODY_SIZE };
    uint8_t head[HEAD_BYTES];

    if (start > input->size || input->size - start < sizeof head)
        return cut_short(err);
    TRY(input->read(input, head, sizeof head, start, err));
    if (load_le32(head) != UINT32_MAX)
        return start == 0 ? error_input(err, "the file is not Arrow, or is from before its version 0.15")
                          : parquet_damaged(err, "a message lacks its mark");
    const uint64_t size = load_le32(head + 4);
    if (size > input->size - start - sizeof head)
        return cut_short(err);
    *out = (arrow_message){out->bytes, .body = start + sizeof head + size};
    if (size == 0)
        return PARTREAD_OK;
    TRY(read_flat(input, start + sizeof head, size, out, err));
    const flat_item message = flat_follow(&out->flat, 0);
    const int64_t kind = flat_scalar(message, KIND, 1, 0);
    out->header = flat_child(message, HEADER);
    out->body_size = (uint64_t)flat_scalar(message, BODY_SIZE, 8, 0);
    if (flat_scalar(message, EDITION, 2, 0) < OLDEST_VERSION || out->flat.has_failed ||
        kind < MESSAGE_SCHEMA || kind > MESSAGE_BATCH || out->header.at == 0)
        return parquet_damaged(err, "a message is not a schema, a dictionary or a record batch");
    out->kind = (message_kind)kind;
    return out->body_size <= input->size - out->body ? PARTREAD_OK : cut_short(err);
}

void message_clear(arrow_message *message)
{
    buffer_clear(&message->bytes);
}

static partread_status add_message(arrow_index *index, uint64_t start, const arrow_message *message,
                                   partread_error *err)
{
    enum { ID, DATA, IS_DELTA };

    if (message->kind == MESSAGE_BATCH) {
        g_array_append_val(index->batches, start);
        index->rows += (double)(uint64_t)flat_scalar(message->header, 0, 8, 0);
        return index->batches->len < LIMIT_BATCHES
                   ? PARTREAD_OK
                   : error_input(err, "it has more record batches than the limit of %d", LIMIT_BATCHES);
    }
    const int64_t id = flat_scalar(message->header, ID, 8, 0);
    const bool is_delta = flat_scalar(message->header, IS_DELTA, 1, 0) != 0;
    GArray *parts = g_hash_table_lookup(index->dictionaries, &id);
    if (message->kind != MESSAGE_DICTIONARY || (is_delta && parts == NULL) ||
        (!is_delta && parts != NULL && index->footer > 0))
        return parquet_damaged(err, "a message is of the wrong kind or in the wrong place");
    if (parts == NULL)
        g_hash_table_insert(index->dictionaries, g_memdup2(&id, sizeof id),
                            parts = g_array_new(FALSE, FALSE, sizeof(dictionary_part)));
    const dictionary_part part = {start, index->batches->len,
                                  is_delta ? g_array_index(parts, dictionary_part, parts->len - 1).base
                                           : parts->len};
    g_array_append_val(parts, part);
    return PARTREAD_OK;
}

/* The format lets a stream end without its mark, but nothing would tell that from one that is cut short. */
static partread_status walk_stream(const parquet_input *input, const atomic_bool *is_cancelled,
                                   arrow_index *out, partread_error *err)
{
    g_auto(arrow_message) message = {0};

    TRY(index_schema(input, out, &message, err));
    while (!atomic_load(is_cancelled)) {
        const uint64_t start = message.body + message.body_size;
        TRY(message_read(input, start, &message, err));
        if (message.kind == MESSAGE_END)
            return message.body == input->size
                       ? PARTREAD_OK
                       : error_input(err, "the file goes on after the end of its stream; keep each stream in "
                                          "a file of its own");
        TRY(add_message(out, start, &message, err));
    }
    return error_cancelled(err);
}

static partread_status walk_footer(const parquet_input *input, bool counts, const atomic_bool *is_cancelled,
                                   arrow_index *out, partread_error *err)
{
    enum { DICTIONARIES = 2, BATCHES };
    g_auto(arrow_message) footer = {0}, message = {0};
    uint64_t data_end = 0;

    TRY(read_flat(input, out->footer, out->footer_size, &footer, err));
    for (uint32_t list = DICTIONARIES; list <= BATCHES; list++) {
        const flat_item blocks = flat_child(flat_follow(&footer.flat, 0), list);
        const uint32_t count = flat_count(blocks, BLOCK_WORDS * sizeof(uint64_t));
        for (uint64_t n = 0, latest = 0; n < count; n++) {
            const uint64_t start = flat_word(blocks, n * BLOCK_WORDS);
            if (atomic_load(is_cancelled))
                return error_cancelled(err);
            if (start <= latest)
                return parquet_damaged(err, "its footer lists a message twice, or out of order");
            const bool reads = list == DICTIONARIES || n == 0 || n + 1 == count || counts;
            const uint64_t body_size = flat_word(blocks, n * BLOCK_WORDS + 2);
            if (reads)
                TRY(message_read(input, start, &message, err));
            if (message.kind != (list == BATCHES ? MESSAGE_BATCH : MESSAGE_DICTIONARY) ||
                (reads && message.body_size != body_size))
                return parquet_damaged(err, "a message is not what the footer says");
            TRY(add_message(out, latest = start, &message, err));
            data_end = MAX(data_end, start + body_size);
        }
    }
    return footer.flat.has_failed ? parquet_damaged(err, "its footer cannot be read")
                                  : input_check_seam(input, FILE_MARK FILE_MARK, data_end, out->footer, err);
}

partread_status index_read(const parquet_input *input, bool counts, const atomic_bool *is_cancelled,
                           arrow_index *out, partread_error *err)
{
    uint8_t head[HEAD_BYTES] = {0}, tail[TAIL_BYTES] = {0};

    *out = (arrow_index){g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                         .dictionaries = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                                               (GDestroyNotify)g_array_unref)};
    if (input->size < HEAD_BYTES + TAIL_BYTES)
        return error_input(err, "the file is not Arrow, or is empty");
    TRY(input->read(input, head, sizeof head, 0, err));
    if (memcmp(head, FILE_MARK, MARK_BYTES) != 0)
        return walk_stream(input, is_cancelled, out, err);
    TRY(input->read(input, tail, sizeof tail, input->size - sizeof tail, err));
    out->footer_size = load_le32(tail);
    if (memcmp(tail + sizeof(uint32_t), FILE_MARK, MARK_BYTES) != 0 ||
        out->footer_size > input->size - HEAD_BYTES - TAIL_BYTES)
        return cut_short(err);
    out->footer = input->size - TAIL_BYTES - out->footer_size;
    return walk_footer(input, counts, is_cancelled, out, err);
}

void index_clear(arrow_index *index)
{
    g_clear_pointer(&index->batches, g_array_unref);
    g_clear_pointer(&index->dictionaries, g_hash_table_unref);
}

partread_status index_schema(const parquet_input *input, const arrow_index *index, arrow_message *out,
                             partread_error *err)
{
    if (index->footer == 0) {
        TRY(message_read(input, 0, out, err));
    } else {
        TRY(read_flat(input, index->footer, index->footer_size, out, err));
        out->header = flat_child(flat_follow(&out->flat, 0), 1);
        out->kind = MESSAGE_SCHEMA;
    }
    return out->kind == MESSAGE_SCHEMA ? PARTREAD_OK
                                       : parquet_damaged(err, "it does not start with a schema");
}

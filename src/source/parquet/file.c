#include "source/parquet/file.h"

#include "base/limits.h"

enum { MARK_BYTES = 4, TAIL_BYTES = 8, NESTED_BLOCK_BYTES = 16 * 1024 * 1024 };

/* Of the last row group. Its damage shows when it is read. */
static uint64_t data_end(const file_metadata *metadata)
{
    g_autofree column_chunk *chunks = g_new(column_chunk, metadata->leaves->len);
    uint64_t end = 0;

    if (metadata->groups->len == 0 || metadata_chunks(metadata, GROUP_AT(metadata, metadata->groups->len - 1),
                                                      chunks, &(partread_error){0}) != PARTREAD_OK)
        return 0;
    for (guint n = 0; n < metadata->leaves->len; n++)
        end = MAX(end, chunks[n].start + chunks[n].size);
    return end;
}

partread_status file_read_footer(const parquet_input *input, file_metadata *out, partread_error *err)
{
    uint8_t head[MARK_BYTES] = {0}, tail[TAIL_BYTES] = {0};

    if (input->size >= MARK_BYTES + TAIL_BYTES) {
        TRY(input->read(input, head, sizeof head, 0, err));
        TRY(input->read(input, tail, sizeof tail, input->size - sizeof tail, err));
    }
    const size_t size = load_le32(tail);
    if (memcmp(tail + sizeof(uint32_t), "PARE", MARK_BYTES) == 0)
        return error_input(err,
                           "the file is encrypted; write it out unencrypted with the tool that has its key");
    if (memcmp(head, "PAR1", MARK_BYTES) != 0)
        return error_input(err, "the file is not Parquet, or is empty");
    if (memcmp(tail + sizeof(uint32_t), "PAR1", MARK_BYTES) != 0 ||
        size > input->size - MARK_BYTES - TAIL_BYTES)
        return error_input(err, "the file has no footer, so it is cut short or still being written");
    if (size > LIMIT_FOOTER_BYTES)
        return error_input(
            err, "its footer is larger than the limit of %d MiB; write the file with fewer row groups",
            LIMIT_FOOTER_BYTES >> 20);
    g_autofree uint8_t *bytes = g_malloc(size + 1);
    TRY(input->read(input, bytes, size, input->size - TAIL_BYTES - size, err));
    TRY(metadata_read(g_steal_pointer(&bytes), size, out, err));
    return input_check_seam(input, "PAR1PAR1", data_end(out), input->size - TAIL_BYTES - size, err);
}

typedef struct {
    const wanted_column *columns;
    size_t width;
    chunk_reader *readers; /* those of each column in turn */
    size_t reader_count;
    partread_field *fields;
    field_run *runs;
    byte_buffer nested;
} group_reader;

static void group_reader_clear(group_reader *self)
{
    for (size_t n = 0; n < self->reader_count; n++)
        chunk_clear(&self->readers[n]);
    g_free(self->readers);
    g_free(self->fields);
    g_free(self->runs);
    buffer_clear(&self->nested);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(group_reader, group_reader_clear)

static size_t leaves_of(const wanted_column *column)
{
    return column->node != NULL ? column->node->leaf_count : 0;
}

static bool is_nested(const wanted_column *column)
{
    return column->node != NULL &&
           (column->node->children != NULL || column->node->repeats == FIELD_REPEATED);
}

/* Lowers *count where the values are long. */
static partread_status take_nested(group_reader *self, size_t *count, partread_error *err)
{
    const size_t width = self->width;

    self->nested.size = 0;
    for (size_t row = 0; row < *count; row++) {
        for (size_t n = 0, reader = 0; n < width; reader += leaves_of(&self->columns[n++])) {
            const size_t start = self->nested.size;
            bool is_null = false;
            if (!is_nested(&self->columns[n]))
                continue;
            TRY(nested_take(self->columns[n].node, &self->readers[reader], &self->nested, &is_null, err));
            self->fields[row * width + n] = (partread_field){
                "", self->nested.size - start, is_null ? PARTREAD_FIELD_NULL : PARTREAD_FIELD_TEXT};
        }
        if (self->nested.size > NESTED_BLOCK_BYTES)
            *count = row + 1;
    }
    /* Only now has the buffer stopped moving. */
    for (size_t place = 0, at = 0; at < self->nested.size; place++) {
        if (is_nested(&self->columns[place % width])) {
            self->fields[place].data = (const char *)self->nested.data + at;
            at += self->fields[place].size;
        }
    }
    return PARTREAD_OK;
}

/* A block ends where any column's page does, since its values lie in that. */
static partread_status take_block(group_reader *self, size_t *count, partread_error *err)
{
    const size_t width = self->width;
    bool has_nested = false;

    for (size_t n = 0, reader = 0; n < width; reader += leaves_of(&self->columns[n++])) {
        has_nested |= is_nested(&self->columns[n]);
        if (self->columns[n].node != NULL && !is_nested(&self->columns[n]))
            TRY(chunk_prepare(&self->readers[reader], count, err));
    }
    if (has_nested)
        TRY(take_nested(self, count, err));
    for (size_t n = 0, reader = 0; n < width; reader += leaves_of(&self->columns[n++])) {
        const wanted_column *column = &self->columns[n];
        self->runs[n] = is_nested(column)      ? (field_run){self->fields + n, width}
                        : column->node == NULL ? (field_run){&column->constant, 0}
                                               : (field_run){self->readers[reader].fields, 1};
        if (column->node == NULL || is_nested(column))
            continue;
        TRY(chunk_take(&self->readers[reader], *count, err));
        self->readers[reader].at = *count;
    }
    return *count > 0 ? PARTREAD_OK
                      : parquet_damaged(err, "a column has fewer values than its row group has rows");
}

partread_status file_read_runs(const parquet_input *input, const file_metadata *metadata,
                               const row_group *group, const column_chunk *chunks,
                               const wanted_column *columns, size_t width, runs_fn take, void *context,
                               partread_error *err)
{
    g_auto(group_reader) self = {columns, width, .fields = g_new(partread_field, BLOCK_VALUES * width),
                                 .runs = g_new(field_run, width)};

    for (size_t n = 0; n < width; n++)
        self.reader_count += leaves_of(&columns[n]);
    chunk_reader *reader = self.readers = g_new0(chunk_reader, self.reader_count + 1);
    for (size_t n = 0; n < width; n++) {
        for (size_t k = 0; k < leaves_of(&columns[n]); k++) {
            const size_t leaf = columns[n].node->first_leaf + k;
            reader->gives = columns[n].gives;
            chunk_start(reader++, input, metadata->leaves->pdata[leaf], &chunks[leaf]);
        }
    }
    for (uint64_t left = group->rows, count = 0; left > 0; left -= count) {
        count = MIN(left, BLOCK_VALUES);
        TRY(take_block(&self, &count, err));
        TRY(take(context, self.runs, self.fields, count, err));
    }
    for (size_t n = 0; n < self.reader_count; n++) {
        if (self.readers[n].chunk.values > 0 || self.readers[n].at < self.readers[n].count)
            return parquet_damaged(err, "a column has more values than its row group has rows");
    }
    return PARTREAD_OK;
}

typedef struct {
    rows_fn take;
    void *context;
    size_t width;
} row_taker;

static partread_status take_as_rows(void *context, const field_run *columns, partread_field *fields,
                                    size_t count, partread_error *err)
{
    const row_taker *self = context;

    runs_to_rows(columns, self->width, count, fields);
    return self->take(self->context, &(row_batch){fields, NULL, count, self->width}) ? PARTREAD_OK
                                                                                     : error_cancelled(err);
}

partread_status file_read_group(const parquet_input *input, const file_metadata *metadata,
                                const row_group *group, const column_chunk *chunks,
                                const wanted_column *columns, size_t width, rows_fn take, void *context,
                                partread_error *err)
{
    return file_read_runs(input, metadata, group, chunks, columns, width, take_as_rows,
                          &(row_taker){take, context, width}, err);
}

/* batch.c - hand rows over as Arrow's columns, so that a number is never written as text and read back.
 *
 * Any column can hold any value. A row with one that is not of its column's type is left to the text path,
 * which converts or refuses it. */
#include "base/buffer.h"
#include "sqlite.h"

enum { FULL_BYTES = 256 * 1024 };

typedef struct {
    int storage; /* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_BLOB */
    struct ArrowArray array;
    const void *buffers[3];
    uint8_t validity[PARTREAD_BLOCK_ROWS / 8];
    union {
        int64_t integers[PARTREAD_BLOCK_ROWS];
        double reals[PARTREAD_BLOCK_ROWS];
        int32_t offsets[PARTREAD_BLOCK_ROWS + 1];
    };
    byte_buffer bytes;
} column;

struct lite_batch {
    partread_receiver *receiver;
    column *columns;
    struct ArrowArray **children;
    size_t width, count;
    size_t bytes; /* of text and blobs */
};

static int storage_of(partread_type_id id)
{
    return id == PARTREAD_TYPE_INT64     ? SQLITE_INTEGER
           : id == PARTREAD_TYPE_FLOAT64 ? SQLITE_FLOAT
           : id == PARTREAD_TYPE_TEXT    ? SQLITE_TEXT
           : id == PARTREAD_TYPE_BINARY  ? SQLITE_BLOB
                                         : SQLITE_NULL;
}

static bool has_bytes(const column *own)
{
    return own->storage == SQLITE_TEXT || own->storage == SQLITE_BLOB;
}

lite_batch *lite_batch_new(sqlite3_stmt *statement, partread_receiver *receiver)
{
    const size_t width = (size_t)sqlite3_column_count(statement);

    if (receiver->batch == NULL || receiver->binary_count != width)
        return NULL;
    for (size_t i = 0; i < width; i++) {
        if (storage_of(receiver->binary_types[i].id) == SQLITE_NULL)
            return NULL;
    }

    lite_batch *rows = g_new(lite_batch, 1);
    *rows = (lite_batch){receiver, g_new0(column, width), g_new(struct ArrowArray *, width), width, 0, 0};
    for (size_t i = 0; i < width; i++) {
        rows->columns[i].storage = storage_of(receiver->binary_types[i].id);
        memset(rows->columns[i].validity, 0xFF, sizeof rows->columns[i].validity);
        rows->children[i] = &rows->columns[i].array;
    }
    return rows;
}

void lite_batch_free(lite_batch *rows)
{
    for (size_t i = 0; i < rows->width; i++)
        buffer_clear(&rows->columns[i].bytes);
    g_free(rows->columns);
    g_free(rows->children);
    g_free(rows);
}

static bool put_bytes(lite_batch *rows, column *own, sqlite3_value *value)
{
    const void *data = own->storage == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    const size_t size = (size_t)sqlite3_value_bytes(value);

    if (size > FULL_BYTES || (data == NULL && (size > 0 || own->storage == SQLITE_TEXT)))
        return false;
    if (size > 0)
        buffer_append(&own->bytes, data, size);
    own->offsets[rows->count + 1] = (int32_t)own->bytes.size;
    rows->bytes += size;
    return !own->bytes.has_failed;
}

static void put_null(column *own, size_t row)
{
    own->validity[row / 8] &= (uint8_t) ~(1U << row % 8);
    own->array.null_count = -1; /* not counted, since the row may yet be left out */
    if (has_bytes(own))
        own->offsets[row + 1] = own->offsets[row];
    else
        own->integers[row] = 0;
}

/* What a row that is left out has put here lies past the batch's end, and goes with the next send. */
bool lite_batch_add(lite_batch *rows, sqlite3_stmt *statement)
{
    for (size_t i = 0; i < rows->width; i++) {
        column *own = &rows->columns[i];
        sqlite3_value *value = sqlite3_column_value(statement, (int)i);
        const int storage = sqlite3_value_type(value);

        if (storage == SQLITE_NULL)
            put_null(own, rows->count);
        else if (storage == SQLITE_INTEGER && own->storage == storage)
            own->integers[rows->count] = sqlite3_value_int64(value);
        else if (storage == SQLITE_FLOAT && own->storage == storage)
            own->reals[rows->count] = sqlite3_value_double(value);
        else if (storage != own->storage || !put_bytes(rows, own, value))
            return false;
    }
    rows->count++;
    return true;
}

bool lite_batch_is_full(const lite_batch *rows)
{
    return rows->count == PARTREAD_BLOCK_ROWS || rows->bytes >= FULL_BYTES;
}

static bool hand_over(lite_batch *rows)
{
    const void *no_nulls = NULL;

    for (column *own = rows->columns; own < rows->columns + rows->width; own++) {
        own->buffers[0] = own->validity;
        own->buffers[1] = own->integers;
        own->buffers[2] = own->bytes.data;
        own->array = (struct ArrowArray){.length = (int64_t)rows->count,
                                         .null_count = own->array.null_count,
                                         .n_buffers = has_bytes(own) ? 3 : 2,
                                         .buffers = own->buffers};
    }
    return rows->receiver->batch(rows->receiver, &(struct ArrowArray){.length = (int64_t)rows->count,
                                                                      .n_buffers = 1,
                                                                      .buffers = &no_nulls,
                                                                      .n_children = (int64_t)rows->width,
                                                                      .children = rows->children});
}

bool lite_batch_send(lite_batch *rows)
{
    const bool goes_on = rows->count == 0 || hand_over(rows);

    for (column *own = rows->columns; own < rows->columns + rows->width; own++) {
        if (own->array.null_count != 0)
            memset(own->validity, 0xFF, sizeof own->validity);
        own->array.null_count = 0;
        if (own->bytes.size > 0 || own->bytes.has_failed)
            buffer_empty(&own->bytes, 4 * FULL_BYTES / rows->width + 4 * own->bytes.size);
    }
    rows->count = rows->bytes = 0;
    return goes_on;
}

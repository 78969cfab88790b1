#include "sink/arrow/queue.h"

#include "base/buffer.h"
#include "base/row/export.h"
#include "sink/arrow/numbers.h"

#include <pthread.h>
#include <string.h>

enum { QUEUE_BYTES = 4 * 1024 * 1024 };

typedef struct {
    struct ArrowArray rows;
    size_t size;
} entry;

struct batch_queue {
    row_sink base;
    const type_spec *spec;
    bool chooses_numbers;
    batch_schema *given; /* the caller's, where its first rows have chosen some types; else NULL */

    pthread_mutex_t lock; /* over all below; the run's lock may be held around it, but never inside */
    pthread_cond_t has_room, has_news;
    batch_schema *schema; /* constant once it is set */
    GQueue entries;       /* of entry */
    size_t bytes;
    GHashTable *started; /* the ids of the slices that have had a batch enter */
    bool is_interrupted, is_cancelled, has_ended;
    partread_error outcome;
};

static void free_entry(void *data)
{
    entry *self = data;

    if (self->rows.release != NULL)
        self->rows.release(&self->rows);
    g_free(self);
}

static bool is_same_type(const partread_type *a, const partread_type *b)
{
    return a->id == b->id && a->precision == b->precision && a->scale == b->scale &&
           a->is_array == b->is_array;
}

static bool is_same_schema(const batch_schema *a, const batch_schema *b)
{
    bool is_same = a->count == b->count;

    for (size_t n = 0; is_same && n < a->count; n++)
        is_same = strcmp(a->columns[n].name, b->columns[n].name) == 0 &&
                  is_same_type(&a->columns[n].source, &b->columns[n].source);
    return is_same;
}

static partread_status begin(row_sink *base, column_list columns, partread_error *err)
{
    batch_queue *self = (batch_queue *)base;
    g_autoptr(batch_schema) schema = NULL;

    TRY(batch_schema_new(self->spec, columns.at, columns.count, &schema, err));
    /* The caller has the first attempt's schema already. */
    if (self->schema != NULL && !is_same_schema(self->schema, schema))
        return error_system(err, PARTREAD_CAUSE_OTHER,
                            "the columns were altered during the read; run it again");
    if (self->chooses_numbers)
        numbers_watch(schema);
    pthread_mutex_lock(&self->lock);
    if (self->schema == NULL)
        self->schema = g_steal_pointer(&schema);
    self->is_interrupted = false;
    pthread_cond_signal(&self->has_news);
    pthread_mutex_unlock(&self->lock);
    return PARTREAD_OK;
}

static bool can_restart(row_sink *base)
{
    batch_queue *self = (batch_queue *)base;

    pthread_mutex_lock(&self->lock);
    const bool is_untouched = g_hash_table_size(self->started) == 0;
    pthread_mutex_unlock(&self->lock);
    return is_untouched;
}

static row_encoder *new_encoder(row_sink *base, chunk_fn deliver, void *context)
{
    const batch_schema *schema = ((batch_queue *)base)->schema;
    row_encoder *encoder = batch_encoder_new(schema, deliver, context);

    /* Only fields tell a number from its text. */
    if (schema->loses_forms)
        encoder->receiver.batch = NULL;
    return encoder;
}

static partread_status write_chunk(row_sink *base, uint32_t slice, const chunk *rows, partread_error *err)
{
    batch_queue *self = (batch_queue *)base;
    batch_copy *copy = batch_copy_new(rows);

    if (copy == NULL)
        return buffer_error(err);
    entry *made = g_new(entry, 1);
    made->size = rows->size;
    batch_export_array(self->schema, copy, &made->rows);
    pthread_mutex_lock(&self->lock);
    while (self->bytes >= QUEUE_BYTES && !self->is_interrupted && !self->is_cancelled)
        pthread_cond_wait(&self->has_room, &self->lock);
    const bool enters = !self->is_interrupted && !self->is_cancelled;
    if (enters) {
        g_queue_push_tail(&self->entries, made);
        self->bytes += rows->size;
        g_hash_table_add(self->started, GUINT_TO_POINTER(slice));
        pthread_cond_signal(&self->has_news);
    }
    pthread_mutex_unlock(&self->lock);
    if (!enters)
        free_entry(made);
    return enters ? PARTREAD_OK : error_cancelled(err);
}

static bool can_retract(row_sink *base, uint32_t slice)
{
    batch_queue *self = (batch_queue *)base;

    pthread_mutex_lock(&self->lock);
    const bool has_started = g_hash_table_contains(self->started, GUINT_TO_POINTER(slice));
    pthread_mutex_unlock(&self->lock);
    return !has_started;
}

static partread_status end_slice(row_sink *base, uint32_t slice, bool keeps, partread_error *err)
{
    return keeps || can_retract(base, slice)
               ? PARTREAD_OK
               : error_system(err, PARTREAD_CAUSE_OTHER,
                              "a stream cannot take its rows back, so run it again");
}

static void interrupt(row_sink *base, bool is_final)
{
    batch_queue *self = (batch_queue *)base;

    pthread_mutex_lock(&self->lock);
    self->is_interrupted = true;
    self->is_cancelled = self->is_cancelled || is_final;
    pthread_cond_broadcast(&self->has_room);
    pthread_mutex_unlock(&self->lock);
}

batch_queue *queue_new(const type_spec *spec, bool chooses_numbers)
{
    static const sink_type type = {.begin = begin,
                                   .can_restart = can_restart,
                                   .new_encoder = new_encoder,
                                   .write = write_chunk,
                                   .end_slice = end_slice,
                                   .can_retract = can_retract,
                                   .interrupt = interrupt};
    batch_queue *self = g_new(batch_queue, 1);

    *self = (batch_queue){.base.type = &type,
                          .spec = spec,
                          .chooses_numbers = chooses_numbers,
                          .started = g_hash_table_new(NULL, NULL)};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_room, NULL);
    pthread_cond_init(&self->has_news, NULL);
    return self;
}

void queue_free(batch_queue *queue)
{
    g_queue_clear_full(&queue->entries, free_entry);
    batch_schema_free(queue->given);
    g_hash_table_unref(queue->started);
    batch_schema_free(queue->schema);
    pthread_cond_destroy(&queue->has_news);
    pthread_cond_destroy(&queue->has_room);
    pthread_mutex_destroy(&queue->lock);
    g_free(queue);
}

row_sink *queue_sink(batch_queue *queue)
{
    return &queue->base;
}

void queue_end(batch_queue *queue, const partread_error *outcome)
{
    pthread_mutex_lock(&queue->lock);
    queue->has_ended = true;
    queue->outcome = *outcome;
    pthread_cond_signal(&queue->has_news);
    pthread_mutex_unlock(&queue->lock);
}

static partread_status read_outcome(const batch_queue *queue, partread_error *err)
{
    if (queue->outcome.status != PARTREAD_OK)
        *err = queue->outcome;
    return queue->outcome.status;
}

static bool has_schema(const batch_queue *queue)
{
    return queue->schema != NULL && (!queue->schema->loses_forms || queue->bytes >= QUEUE_BYTES);
}

static const batch_schema *callers_schema(const batch_queue *queue)
{
    return queue->given != NULL ? queue->given : queue->schema;
}

partread_status queue_await_schema(batch_queue *queue, char **warning, partread_error *err)
{
    pthread_mutex_lock(&queue->lock);
    while (!has_schema(queue) && !queue->has_ended)
        pthread_cond_wait(&queue->has_news, &queue->lock);
    const partread_status status = has_schema(queue) ? PARTREAD_OK : read_outcome(queue, err);
    if (status == PARTREAD_OK && queue->schema->loses_forms)
        queue->given = numbers_choose(queue->schema, queue->entries.head, queue->bytes < QUEUE_BYTES);
    pthread_mutex_unlock(&queue->lock);
    *warning = status == PARTREAD_OK ? batch_schema_warning(callers_schema(queue)) : NULL;
    return status;
}

void queue_schema(const batch_queue *queue, struct ArrowSchema *out)
{
    batch_export_schema(callers_schema(queue), out);
}

partread_status queue_take(batch_queue *queue, struct ArrowArray *out, partread_error *err)
{
    pthread_mutex_lock(&queue->lock);
    while ((queue->entries.length == 0 || queue->is_cancelled) && !queue->has_ended)
        pthread_cond_wait(&queue->has_news, &queue->lock);
    const partread_status status = read_outcome(queue, err);
    entry *first = status == PARTREAD_OK ? g_queue_pop_head(&queue->entries) : NULL;
    if (first != NULL) {
        queue->bytes -= first->size;
        pthread_cond_broadcast(&queue->has_room);
    }
    pthread_mutex_unlock(&queue->lock);
    *out = (struct ArrowArray){0};
    if (first == NULL)
        return status;
    if (queue->given != NULL &&
        numbers_convert(queue->schema, queue->given, &first->rows, err) != PARTREAD_OK) {
        free_entry(first);
        return err->status;
    }
    *out = first->rows;
    g_free(first);
    return PARTREAD_OK;
}

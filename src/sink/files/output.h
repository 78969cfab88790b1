/* output.h - where a read's bytes go: a stream, one file or a folder.
 *
 * Jobs write chunks of whole rows, each under the id of its slice. Chunks land in the order of the
 * calls. A file or a folder shows nothing until output_commit. Between output_begin and
 * output_commit any thread may call, though only one at a time for each slice. */
#ifndef PARTREAD_SINK_FILES_OUTPUT_H
#define PARTREAD_SINK_FILES_OUTPUT_H
#include "base/options/spec.h"
#include "base/row/sink.h"
#include "include/partread_driver.h"
#include "sink/files/journal.h"

typedef struct output output;
typedef row_encoder encoder;

typedef struct {
    const char *name;
    uint64_t rows;
} output_file;

/* Checks the path and the format before any server is asked. */
partread_status output_open(const output_spec *spec, output **out, partread_error *err);
/* Discards whatever was not published. */
void output_free(output *out);
/* For a file in a staged folder, which is synced as a whole: publishing the file then does not wait. */
void output_defer_sync(output *out);

/* Whether it writes only the rows' keys. output_choose_key then comes before output_begin. */
bool output_needs_key(const output *out);
partread_status output_choose_key(output *out, const result_shape *shape, partread_error *err);

/* Sets the columns. A second call starts the output again, and needs output_can_restart. A stream
 * gets its header with the first chunk, so that an early error leaves it empty. */
partread_status output_begin(output *out, const partread_column *columns, size_t count, partread_error *err);
bool output_can_restart(output *out);
/* What to tell the user about those columns, or NULL. Release it with g_free. */
char *output_warning(const output *out);
/* True for a folder, where slices cannot get in each other's way. */
bool output_keeps_slices_apart(const output *out);

partread_status output_write(output *out, uint32_t slice, const chunk *rows, partread_error *err);
partread_status output_finish_slice(output *out, uint32_t slice, partread_error *err);
/* Takes back what an unfinished slice has written, after which its id can be used again or left
 * out. A stream cannot, once it has had a chunk of that slice. */
bool output_can_retract(output *out, uint32_t slice);
partread_status output_retract(output *out, uint32_t slice, partread_error *err);

/* NULL unless finished slices can be kept for a later run. The other two are as in keeper_type. */
journal *output_journal(const output *out);
int output_keep(output *out, uint32_t slice, uint64_t key);
bool output_adopt(output *out, uint32_t slice, uint64_t key, uint64_t *rows);

/* From any thread: a write that waits for a slow reader, and every later one, fails as cancelled. */
void output_cancel(output *out);

/* Whether output_commit would put a node's one slice in the place of an existing file. */
bool output_would_displace(const output *out);
/* Takes every finished slice, in order. */
partread_status output_prepare(output *out, const output_slice *slices, size_t count, partread_error *err);
partread_status output_commit(output *out, partread_error *err);
/* What was published. The array belongs to the output. */
const output_file *output_files(const output *out, size_t *count);

/* One job's encoder, which turns a driver's rows into chunks. It is made after output_begin, and freed
 * before the next. Each of its chunks goes to output_write as it is, also one with no bytes or no rows. */
encoder *encoder_new(const output *out, chunk_fn deliver, void *context);

static inline partread_receiver *encoder_receiver(encoder *enc)
{
    return enc->receiver;
}

static inline bool encoder_flush(encoder *enc)
{
    return enc->type->flush(enc);
}

static inline const partread_error *encoder_error(const encoder *enc)
{
    return enc->type->error(enc);
}

static inline void encoder_reset(encoder *enc)
{
    enc->type->reset(enc);
}

static inline void encoder_free(encoder *enc)
{
    if (enc != NULL)
        enc->type->free(enc);
}

#endif

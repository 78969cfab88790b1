/* input.h - the bytes of a file or a pipe, decompressed and as UTF-8. */
#ifndef PARTREAD_SOURCE_FILES_INPUT_H
#define PARTREAD_SOURCE_FILES_INPUT_H
#include "base/buffer.h"

#include <stdatomic.h>

typedef enum { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } file_packing;

typedef struct {
    const char *label; /* for messages */
    file_packing packing;
    const char *encoding; /* NULL for UTF-8 */
    double timeout;
    const atomic_bool *is_cancelled;
} input_options;

typedef struct csv_input csv_input;

/* Takes the descriptor. A file is read from that offset, and a pipe (-1) from where it stands. */
partread_status input_open(int fd, int64_t offset, const input_options *options, csv_input **out,
                           partread_error *err);
void input_free(csv_input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(csv_input, input_free)
int input_descriptor(const csv_input *input);

/* Appends that many bytes, and fewer only at the end or at damage. */
partread_status input_read(csv_input *input, size_t size, byte_buffer *to, partread_error *err);
/* These bytes come first again. */
void input_unread(csv_input *input, const void *data, size_t size);
/* Why the bytes ended early, or NULL. */
const char *input_damage(const csv_input *input);

#endif

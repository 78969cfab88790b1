/* runs.h - sorted runs of records in a temporary file, and their merge. */
#ifndef PARTREAD_BASE_SPILL_RUNS_H
#define PARTREAD_BASE_SPILL_RUNS_H
#include "include/partread.h"

#include <stdbool.h>

/* Followed by its key, and then its row. It may lie at any address. */
typedef struct __attribute__((packed)) {
    uint32_t key_size, row_size;
} sort_record;

static inline const uint8_t *record_key(const sort_record *record)
{
    return (const uint8_t *)(record + 1);
}

static inline size_t record_size(const sort_record *record)
{
    return sizeof *record + record->key_size + record->row_size;
}

typedef struct run_file run_file;
/* False stops the merge. */
typedef bool (*record_fn)(void *context, const sort_record *record);

/* Each of these returns false after it has filled *err, which must outlive the file, or when take has. */
run_file *runs_open(const char *folder, partread_error *err);
void runs_free(run_file *runs);
/* A record_fn, whose context is the file. */
bool runs_append(void *file, const sort_record *record);
bool runs_end_run(run_file *runs);
/* Equal keys come in the order in which they were appended. */
bool runs_merge(run_file *runs, record_fn take, void *context);

#endif

/* match.h - from two row stores to the rows that are missing, extra or changed. */
#ifndef PARTREAD_ROWS_COMPARE_MATCH_H
#define PARTREAD_ROWS_COMPARE_MATCH_H
#include "rows/compare/recorder.h"

typedef enum { ROW_MISSING, ROW_EXTRA, ROW_CHANGED, DIFFERENCE_KINDS } difference_kind;

typedef struct {
    const compared_field *items; /* the source's, for their names and rules */
    size_t count;
    size_t key_count;  /* the first items pair the rows */
    bool names_table;  /* the very first is the name of the row's table */
    const char *table; /* for each line otherwise, or NULL */
    bool shows_values;
    bool ignores_extra;
    const char *tolerance; /* or NULL */
    uint64_t most_listed;
    partread_difference_fn list;
    void *context;
    const _Atomic bool *is_stopping;
} match_rules;

partread_status pair_rows(const match_rules *rules, row_store *const stores[SIDE_COUNT],
                          uint64_t counts[DIFFERENCE_KINDS], partread_error *err);

/* difference.c */
/* Whether the nth items differ by more than the tolerance. */
bool difference_in_item(const match_rules *rules, size_t n, const partread_field *a, const partread_field *b);
/* One line of JSON, to be released with free. A side that lacks the row is NULL. */
char *difference_to_json(const match_rules *rules, const sort_record *const rows[SIDE_COUNT]);
/* The kinds by their names in JSON. */
extern const char *const difference_names[DIFFERENCE_KINDS];

#endif

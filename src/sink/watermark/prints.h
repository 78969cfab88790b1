/* prints.h - the fingerprints of a set of rows, and their text in a state. docs/watermarks.md has the format.
 */
#ifndef PARTREAD_SINK_WATERMARK_PRINTS_H
#define PARTREAD_SINK_WATERMARK_PRINTS_H
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { PRINT_BUCKETS = 1 << 16 };

/* Rows with no key are in a group for each level, and the others all in group 0. */
typedef struct {
    uint64_t group, row;
} row_print;

/* Past a million rows or so, only how many each bucket has is kept. */
typedef struct {
    GArray *prints;   /* of row_print, or NULL */
    uint32_t *counts; /* else one for each bucket; NULL too while the set is empty */
} print_set;

int print_compare(const void *a, const void *b);

void prints_add(print_set *set, row_print print);
/* Keeps only the counts from now on. */
void prints_give_up(print_set *set);
void prints_merge(print_set *set, const print_set *other);
void prints_clear(print_set *set);

/* Sorts the set. */
json_t *prints_to_json(print_set *set);
/* The prints come sorted. False if the text is damaged. */
bool prints_from_json(const json_t *saved, print_set *out);
uint64_t prints_count(const json_t *saved);

#endif

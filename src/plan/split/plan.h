/* plan.h - a plan is a value: the slices and the reasons for them, and no connection. */
#ifndef PARTREAD_PLAN_SPLIT_PLAN_H
#define PARTREAD_PLAN_SPLIT_PLAN_H
#include "base/options/spec.h"

#include <jansson.h>

enum { PLAN_FORMAT_VERSION = 1 };

typedef struct {
    char *sql;
    GPtrArray *further; /* statements for the rest of its rows, or NULL */
    double rows;        /* expected; negative when unknown */
    bool is_counted;    /* rows was counted in the snapshot, so any other number is a fault */
    /* Set for a range that can be cut again: its condition in the query, and on the key rows. */
    char *predicate;
    char *key_filter;
} plan_slice;

typedef struct {
    split_method method;
    GPtrArray *key; /* names; this and the other lists own their elements */
    char *reason;
    GPtrArray *slices;
    char *whole_sql;      /* one statement for all of the result */
    bool is_ordered;      /* the slices must come out in turn */
    bool user_decides;    /* the user's SQL says what each slice holds, so whole_sql cannot replace them */
    char *before, *after; /* SQL around each slice's, or NULL */
    GPtrArray *notes;
    GPtrArray *warnings;
} read_plan;

read_plan *plan_new(void);
void plan_free(read_plan *plan);

/* Takes sql. */
plan_slice *plan_slice_new(char *sql, double rows);
GPtrArray *plan_slices_new(void);

/* Takes both. */
void plan_set_wrapper(read_plan *plan, char *before, char *after);
/* What is sent for a slice, first and then from 1 on; NULL after the last. Release these with g_free. */
char *plan_slice_statement(const read_plan *plan, const plan_slice *slice, guint n);

void plan_note(read_plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);
void plan_warn(read_plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes key and slices. */
void plan_replace_slices(read_plan *plan, split_method method, GPtrArray *key, GPtrArray *slices,
                         const char *reason);
void plan_use_one_slice(read_plan *plan, const char *reason);
/* The same, with a warning, for a read that was meant to be parallel. */
void plan_fall_back(read_plan *plan, const char *reason);

json_t *plan_to_json(const read_plan *plan, const read_spec *spec);

#endif

/* recorder.h - an intake that turns a driver's rows into a ledger's records. */
#ifndef PARTREAD_COMPARE_RECORDER_H
#define PARTREAD_COMPARE_RECORDER_H
#include "compare/ledger.h"
#include "compare/meaning.h"
#include "result/destination.h"
#include "route/router.h"

#define NO_FIELD SIZE_MAX

typedef struct {
    const char *name;
    size_t field; /* its place in a driver's row; with NO_FIELD the cell is NULL */
    meaning rule;
} cell_source;

/* How one side's rows become cells. */
typedef struct {
    side_name side;
    const cell_source *cells;
    size_t count;
    size_t width; /* of a driver's row */
    bool keeps_values;
} row_recipe;

typedef struct {
    const row_recipe *recipe;
    /* When set, rows outside --from and --to are dropped, by this field. */
    router *routes;
    size_t routing;
    /* When set, it gives a route's own recipe, and may fill in the value of the first cell. */
    const row_recipe *(*recipe_of)(void *context, const route *to, partread_field *first);
    void *context;
} recording;

/* The rules must outlive it. */
intake *recorder_new(const recording *rules, chunk_fn deliver, void *context);

#endif

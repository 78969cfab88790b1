/* recorder.h - an encoder that turns a driver's rows into a row store's records. */
#ifndef PARTREAD_ROWS_COMPARE_RECORDER_H
#define PARTREAD_ROWS_COMPARE_RECORDER_H
#include "base/row/sink.h"
#include "rows/compare/canonical.h"
#include "rows/compare/row_store.h"
#include "rows/route/router.h"

#define NO_FIELD SIZE_MAX

typedef struct {
    const char *name;
    size_t field; /* its place in a driver's row; with NO_FIELD the item is NULL */
    canonical_form rule;
} compared_field;

/* How one side's rows become items. */
typedef struct {
    side_name side;
    const compared_field *items;
    size_t count;
    size_t width; /* of a driver's row */
    bool keeps_values;
} row_form;

typedef struct {
    const row_form *form;
    /* When set, rows outside --from and --to are dropped, by this field. */
    router *routes;
    size_t routing;
    /* When set, it gives a route's own form, and may fill in the value of the first item. */
    const row_form *(*route_form)(void *context, const route *to, partread_field *first);
    void *context;
    /* When set, the records are not delivered but go straight into it, with this added to their slice. */
    row_store *stored;
    uint32_t first_slice;
} recorder_rules;

/* The rules must outlive it. If it is given an inner encoder, that gets each row first. */
row_encoder *recorder_new(const recorder_rules *rules, chunk_fn deliver, void *context);

#endif

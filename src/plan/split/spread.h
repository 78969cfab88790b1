/* spread.h - how a key's rows are spread: points in the server's order, each with the number of rows
 * from there up to the next. The server does all the comparing, so any type that it can sort works. */
#ifndef PARTREAD_PLAN_SPLIT_SPREAD_H
#define PARTREAD_PLAN_SPLIT_SPREAD_H
#include "plan/db/database.h"
#include "plan/split/key.h"

typedef struct {
    GPtrArray *points; /* rows from row_copy, of depth values each */
    GArray *weights;   /* of double */
    size_t depth;
    double null_rows; /* whose first key is NULL */
} key_spread;

void spread_free(key_spread *spread);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(key_spread, spread_free)
double spread_rows(const key_spread *spread);
double spread_heaviest(const key_spread *spread);

typedef struct {
    database db;
    const sql_dialect *dialect;
    const split_key *keys;
    size_t depth;  /* how many of the keys to look at */
    size_t parts;  /* the most slices that will be cut from it */
    bool is_rough; /* a sample must be cheap rather than exact */
} spread_request;

/* From a SELECT that gives the keys as k1, k2 and so on: all of its rows, or a random part where
 * there are many. filter may be NULL, and rows is a guess at their number. */
partread_status spread_measure(const spread_request *request, const char *key_rows, const char *filter,
                               double rows, key_spread **out, partread_error *err);
/* From the driver's sample of the keys' table. *out is NULL if the driver has none. */
partread_status spread_sample(const spread_request *request, key_spread **out, partread_error *err);

/* Cuts for at most parts ranges of these shares, as range_set takes them. Appends each range's
 * expected rows to rows, an array of double. */
GPtrArray *spread_cut(const key_spread *spread, const spread_request *request, const double *shares,
                      size_t parts, GArray *rows);

#endif

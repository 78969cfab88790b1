/* cuts.h - where to cut a run of weighted points, and each range as SQL. Nothing here has state. */
#ifndef PARTREAD_PLAN_SPLIT_CUTS_H
#define PARTREAD_PLAN_SPLIT_CUTS_H
#include "plan/split/key.h"

/* Deals the points, in their order, into at most parts runs whose weights are as near to the shares
 * as whole points allow. shares may be NULL for equal ones. Fills starts (room for parts) with each
 * run's first point, and returns the number of runs. */
size_t cuts_deal(const double *weights, size_t count, const double *shares, size_t parts, size_t *starts);

/* Shares whose last ones are smaller, so that the jobs finish together. */
void cuts_taper(double *shares, size_t parts, size_t jobs);

typedef struct {
    const sql_dialect *dialect;
    const split_key *keys;
    const GPtrArray *cuts; /* of GStrv: literals for the first few keys, as many in each */
    /* The server might not see the cuts in this order. Each range then also tests the cuts on its
     * path through a binary search, which sends every row to exactly one range all the same. */
    bool order_is_uncertain;
} range_set;

/* Range index of cuts->len + 1. The outer two are open, and one of them has the NULL keys. */
char *range_predicate(const range_set *ranges, size_t index);

#endif

/* range.h - what the files of the range and physical methods share. */
#ifndef PARTREAD_PLAN_SPLIT_RANGE_H
#define PARTREAD_PLAN_SPLIT_RANGE_H
#include "plan/split/spread.h"
#include "plan/split/state.h"

typedef struct {
    planner *p;
    spread_request request;
    bool is_large;
    bool order_is_uncertain;
    const char *key_rows; /* the SELECT of the keys that the cuts were taken from */
} range_search;

/* measure.c: *out stays NULL where these set an obstacle. */
partread_status measure_key(range_search *r, key_spread **out, partread_error *err);
/* Only from the key's table, and at a small part of the query's cost. */
partread_status measure_key_cheaply(range_search *r, key_spread **out, partread_error *err);
partread_status measure_own_rows(range_search *r, key_spread **out, partread_error *err);
/* Whether an index finds the query's rows, so that its table's spread says little of theirs. */
partread_status has_selective_filter(const range_search *r, bool *out, partread_error *err);
/* From as many of the keys as it takes. The rest is as for spread_measure. */
partread_status measure_deep_enough(spread_request *spec, size_t most_depth, const char *key_rows,
                                    const char *filter, double rows, key_spread **out, partread_error *err);

/* literals.c */
/* Whether the server could see the cuts in another order than the values that they were made from. */
bool cuts_may_be_misread(const planner *p, const GPtrArray *cuts);
/* Drops the cuts that would lose or misplace a row, and joins the expected rows on both sides of each. */
partread_status drop_unsound_cuts(const planner *p, database db, const char *key_rows, GPtrArray *cuts,
                                  GArray *rows, partread_error *err);

#endif

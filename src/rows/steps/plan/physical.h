/* physical.h - the work that a chain's steps become: what runs in each lane, and where rows change lanes. */
#ifndef PARTREAD_ROWS_STEPS_PLAN_PHYSICAL_H
#define PARTREAD_ROWS_STEPS_PLAN_PHYSICAL_H
#include "rows/steps/plan/step.h"

typedef enum {
    WORK_STEP,    /* a filter, select, sort or whole aggregate, in its lane */
    WORK_PARTIAL, /* an aggregate's two halves */
    WORK_FINAL,
    WORK_JOIN_LANES,
    WORK_STAY, /* a repartition whose rows are already where it would put them */
    /* These end a stage: its rows wait until each of its lanes is done. */
    WORK_EXCHANGE,
    WORK_GROUP_EXCHANGE, /* of partial aggregates */
    WORK_SAMPLE,         /* rows keep their lane, and a range's bounds are drawn from them */
    WORK_HOLD            /* rows keep their lane, until the number of slices is certain */
} work_kind;

typedef struct {
    work_kind kind;
    const step *step;
    uint32_t from, to; /* lanes, as planned; a take-over adds slices */
} work_item;

#define WORK_AT(plan, n) (&g_array_index((plan)->work, work_item, n))

typedef struct {
    GArray *work;
    const GPtrArray *names; /* of the last lanes, or NULL */
    bool sorts_slices;      /* in the first stage, which is also the last */
} physical_plan;

/* What is known of the first lanes, which are the source's slices. */
typedef struct {
    uint32_t count;
    bool is_count_fixed;
    const GArray *key_ids; /* rows that are equal in these columns share a slice; or NULL */
    bool is_modulus;
    uint32_t jobs;
    bool are_files; /* the last lanes each become a file */
} lane_facts;

/* The chain has been laid out, and must outlive the plan. */
physical_plan physical_make(const step_chain *chain, const lane_facts *slices);
void physical_clear(physical_plan *plan);

static inline bool work_ends_stage(const work_item *work)
{
    return work->kind >= WORK_EXCHANGE;
}

/* False for work that no plan shows. */
bool work_describe(GString *to, const work_item *work);

#endif

#include "rows/steps/exec/stage.h"

enum { LEAST_MEMORY = 256 * 1024 };

stage stage_at(const physical_plan *plan, size_t first, const lane *model, uint32_t threads, row_sink *sink)
{
    stage s = {WORK_AT(plan, first), 0, *model, NULL, sink};
    uint64_t holders = 0;

    while (first + s.count < plan->work->len && stage_end(&s) == NULL) {
        const work_item *work = &s.work[s.count++];
        holders +=
            work_ends_stage(work) || work->step->kind == STEP_SORT || work->step->kind == STEP_AGGREGATE;
    }
    s.model.memory = MAX(model->resources->memory / MAX(threads, 1) / MAX(holders, 1), LEAST_MEMORY);
    return s;
}

const work_item *stage_end(const stage *s)
{
    return s->count > 0 && work_ends_stage(&s->work[s->count - 1]) ? &s->work[s->count - 1] : NULL;
}

worker *stage_workers(const stage *s, lane *home, size_t first, size_t end, worker *next)
{
    while (end-- > first)
        next = work_ends_stage(&s->work[end]) ? next : worker_new(home, &s->work[end], next);
    return next;
}

worker *stage_outlet(const stage *s, lane *home, uint32_t number, chunk_outlet to, row_encoder *out)
{
    const work_item *end = stage_end(s);

    if (end == NULL)
        return outlet_new(home, &out->receiver);
    if (end->kind == WORK_EXCHANGE)
        return exchange_new(home, partitioner_of_step(home, end->step, number, s->bounds), 0, end->step->kept,
                            to);
    if (end->kind == WORK_GROUP_EXCHANGE)
        return exchange_new(home, partitioner_of_groups(end->to, 1), 0, NULL, to);
    worker *holder = exchange_new(home, NULL, FIRST_HELD_ROUTE + number, NULL, to);
    return end->kind == WORK_SAMPLE ? sampler_new(home, end, number, to, holder) : holder;
}

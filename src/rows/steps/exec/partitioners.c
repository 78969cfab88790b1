/* partitioners.c - choose each row's partition: in turn, by a hash or a range, or by a plug-in. */
#include "rows/steps/exec/checksums.h"
#include "rows/steps/exec/exchange.h"
#include "rows/steps/exec/keys.h"

#include <inttypes.h>
#include <xxhash.h>

typedef struct {
    partitioner base;
    lane *home;
    const step *step;
    key_reader keys;
    uint32_t turn;
    const GPtrArray *bounds;
    byte_buffer key;
    partread_field *texts; /* the keys of each row */
    void *state;           /* the plug-in's */
    bool is_open;
} step_partitioner;

static bool deal_in_turn(partitioner *base, const row_batch *rows, uint32_t *answers)
{
    step_partitioner *self = (step_partitioner *)base;

    for (size_t row = 0; row < rows->count; row++)
        answers[row] = self->turn = self->turn + 1 < base->count ? self->turn + 1 : 0;
    return true;
}

/* Spark and Hop get a CHAR(n) from the server with its padding. */
static cell as_received(const step_partitioner *self, const row_batch *rows, guint key, size_t row)
{
    const expression *source = STEP_ITEM(self->step->keys, key)->value;
    cell value = *keys_at(&self->keys, key, row);

    if (source->kind == NODE_COLUMN && source->type.exact.length > 0 && source->type.exact.is_padded &&
        value.form == CELL_TEXT)
        value.size = rows->fields[row * rows->width + source->place].size;
    return value;
}

static bool deal_by_checksum(partitioner *base, const row_batch *rows, uint32_t *answers)
{
    step_partitioner *self = (step_partitioner *)base;
    const GArray *keys = self->step->keys;

    if (!keys_read(&self->keys, rows))
        return false;
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t hash = SPARK_SEED;
        for (guint n = 0; n < keys->len; n++) {
            const value_type *type = &STEP_ITEM(keys, n)->value->type;
            const cell value = as_received(self, rows, n, row);
            hash = self->step->how == DISTRIBUTE_SPARK ? spark_hash(hash, type, &value)
                                                       : hop_partition(type, &value, base->count);
        }
        answers[row] = spark_partition(hash, base->count);
    }
    return true;
}

static bool deal_by_range(partitioner *base, const row_batch *rows, uint32_t *answers)
{
    step_partitioner *self = (step_partitioner *)base;

    if (!keys_read(&self->keys, rows))
        return false;
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t low = 0;
        self->key.size = 0;
        keys_append(&self->keys, row, &self->key);
        if (!lane_check(self->home, &self->key))
            return false;
        for (uint32_t high = self->bounds->len; low < high;) {
            const uint32_t middle = (low + high) / 2;
            const GByteArray *bound = self->bounds->pdata[middle];
            const bool is_below =
                sort_key_compare(bound->data, bound->len, self->key.data, self->key.size) < 0;
            low = is_below ? middle + 1 : low;
            high = is_below ? high : middle;
        }
        answers[row] = low;
    }
    return true;
}

static bool deal_by_plugin(partitioner *base, const row_batch *rows, uint32_t *answers)
{
    step_partitioner *self = (step_partitioner *)base;
    const step *s = self->step;
    row_fault *fault = &self->home->fault;
    partread_error refusal = {0};

    if (!self->is_open && step_open_plugin(s, &self->state, &fault->error) != PARTREAD_OK)
        return false;
    self->is_open = true;
    evaluator_start(&self->keys.values, rows);
    for (guint n = 0; n < s->keys->len; n++) {
        if (!evaluate_text(&self->keys.values, STEP_ITEM(s->keys, n)->value, self->texts + n, s->keys->len))
            return false;
    }
    for (size_t row = 0; row < rows->count; row++) {
        int64_t answer = -1;
        const partread_status status = s->plugin->partition(
            self->state, &s->partitioning, self->texts + row * s->keys->len, &answer, &refusal);
        if (status != PARTREAD_OK) {
            fault->origin = rows->origins != NULL ? rows->origins[row] : 0;
            return step_blame_plugin(s, status, &refusal, &fault->error) == PARTREAD_OK;
        }
        if (answer < 0 || answer >= base->count)
            return evaluator_fail(&self->keys.values, row,
                                  "the partitioner %s answered %" PRId64
                                  ", which is out of the range from 0 to %" PRIu32,
                                  s->partitioner, answer, base->count - 1);
        answers[row] = (uint32_t)answer;
    }
    return true;
}

static void clear_step_partitioner(partitioner *base)
{
    step_partitioner *self = (step_partitioner *)base;

    if (self->is_open && self->step->plugin->close != NULL)
        self->step->plugin->close(self->state);
    keys_clear(&self->keys);
    buffer_clear(&self->key);
    g_free(self->texts);
}

partitioner *partitioner_of_step(lane *home, const step *s, uint32_t number, const GPtrArray *bounds)
{
    static bool (*const ways[])(partitioner *, const row_batch *,
                                uint32_t *) = {[DISTRIBUTE_IN_TURN] = deal_in_turn,
                                               [DISTRIBUTE_SPARK] = deal_by_checksum,
                                               [DISTRIBUTE_REMAINDER] = deal_by_checksum,
                                               [DISTRIBUTE_RANGE] = deal_by_range,
                                               [DISTRIBUTE_PLUGIN] = deal_by_plugin};

    return g_memdup2(&(step_partitioner){{ways[s->how], clear_step_partitioner, s->count},
                                         home,
                                         s,
                                         keys_start(home, s->keys),
                                         spark_first_turn(number, s->count),
                                         bounds,
                                         .texts = g_new(partread_field, (size_t)s->keys->len * BATCH_ROWS)},
                     sizeof(step_partitioner));
}

typedef struct {
    partitioner base;
    uint64_t seed;
} group_partitioner;

static bool deal_groups(partitioner *base, const row_batch *rows, uint32_t *answers)
{
    for (size_t row = 0; row < rows->count; row++) {
        const partread_field *key = &rows->fields[row * rows->width];
        answers[row] =
            (uint32_t)((XXH3_64bits_withSeed(key->data, key->size, ((const group_partitioner *)base)->seed) >>
                        32) *
                           base->count >>
                       32);
    }
    return true;
}

partitioner *partitioner_of_groups(uint32_t count, uint64_t seed)
{
    return g_memdup2(&(group_partitioner){{deal_groups, NULL, count}, seed}, sizeof(group_partitioner));
}

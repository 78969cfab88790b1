#include "sink/watermark/loaded.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The saved rows with one print, or those of one group. */
typedef struct {
    row_print print;
    uint32_t saved;
    atomic_uint claimed;
} tally;

typedef struct {
    tally rows;
    guint first, end; /* of its prints */
    uint32_t counted;
    atomic_bool has_strangers, has_grown;
} level_group;

struct loaded_rows {
    GArray *prints;    /* of tally, sorted */
    GArray *groups;    /* of level_group, sorted */
    uint32_t *counts;  /* in place of those */
    print_set counted; /* against them */
    atomic_bool has_twins;
};

#define TALLY_AT(self, i) (&g_array_index((self)->prints, tally, i))
#define GROUP_AT(self, i) (&g_array_index((self)->groups, level_group, i))

static void add_print(loaded_rows *self, row_print print)
{
    if (self->prints->len == 0 || print_compare(TALLY_AT(self, self->prints->len - 1), &print) != 0)
        g_array_append_vals(self->prints, &(tally){.print = print}, 1);
    TALLY_AT(self, self->prints->len - 1)->saved++;
    if (print.group == 0)
        return;
    if (self->groups->len == 0 || GROUP_AT(self, self->groups->len - 1)->rows.print.group != print.group)
        g_array_append_vals(
            self->groups, &(level_group){.rows.print.group = print.group, .first = self->prints->len - 1}, 1);
    level_group *group = GROUP_AT(self, self->groups->len - 1);
    group->rows.saved++;
    group->end = self->prints->len;
}

loaded_rows *loaded_new(const json_t *saved)
{
    print_set set;
    loaded_rows *self = NULL;

    if (prints_from_json(saved, &set)) {
        self = g_new0(loaded_rows, 1);
        self->prints = g_array_new(FALSE, FALSE, sizeof(tally));
        self->groups = g_array_new(FALSE, FALSE, sizeof(level_group));
        self->counts = g_steal_pointer(&set.counts);
        for (guint i = 0; set.prints != NULL && i < set.prints->len; i++)
            add_print(self, g_array_index(set.prints, row_print, i));
    }
    prints_clear(&set);
    return self;
}

void loaded_free(loaded_rows *self)
{
    if (self == NULL)
        return;
    g_array_unref(self->prints);
    g_array_unref(self->groups);
    g_free(self->counts);
    prints_clear(&self->counted);
    g_free(self);
}

bool loaded_has_prints(const loaded_rows *self)
{
    return self->counts == NULL;
}

static void *find(GArray *sorted, row_print print)
{
    return sorted->len > 0
               ? bsearch(&print, sorted->data, sorted->len, g_array_get_element_size(sorted), print_compare)
               : NULL;
}

void loaded_count(loaded_rows *self, uint64_t group)
{
    level_group *found = find(self->groups, (row_print){.group = group});

    if (found != NULL)
        found->counted++;
}

static bool claim(tally *rows, loaded_matches *matches)
{
    for (unsigned int claimed = atomic_load(&rows->claimed); claimed < rows->saved;) {
        if (!atomic_compare_exchange_weak(&rows->claimed, &claimed, claimed + 1))
            continue;
        if (matches->claims == NULL)
            matches->claims = g_ptr_array_new();
        g_ptr_array_add(matches->claims, rows);
        return true;
    }
    return false;
}

bool loaded_match(loaded_rows *self, row_print print, loaded_matches *matches)
{
    if (self->counts != NULL) {
        prints_give_up(&matches->counted);
        prints_add(&matches->counted, print);
        return true;
    }
    tally *same = find(self->prints, print);
    const bool is_known = same != NULL && claim(same, matches);
    if (print.group == 0 && same != NULL && !is_known)
        atomic_store(&self->has_twins, true);

    level_group *group = find(self->groups, (row_print){.group = print.group});
    if (group != NULL && !is_known)
        atomic_store(&group->has_strangers, true);
    if (group == NULL || group->counted != group->rows.saved)
        return is_known;
    if (!claim(&group->rows, matches))
        atomic_store(&group->has_grown, true);
    return true;
}

void loaded_settle(loaded_rows *self, loaded_matches *matches, bool keeps)
{
    for (guint i = 0; !keeps && matches->claims != NULL && i < matches->claims->len; i++)
        atomic_fetch_sub(&((tally *)matches->claims->pdata[i])->claimed, 1);
    if (keeps)
        prints_merge(&self->counted, &matches->counted);
    g_clear_pointer(&matches->claims, g_ptr_array_unref);
    prints_clear(&matches->counted);
}

/* Where a row has gone and another has come, the second may be the first after an update. That is taken for
 * certain only if it holds for each row, as for a single one, or beside a column such as the time of the
 * read. */
static loaded_verdict judge_group(const loaded_rows *self, const level_group *group)
{
    const bool is_as_large = group->counted == group->rows.saved;
    uint32_t known = 0;

    if (!atomic_load(&group->has_strangers))
        return LOADED_SURE;
    if (is_as_large &&
        (atomic_load(&group->has_grown) || atomic_load(&group->rows.claimed) < group->rows.saved))
        return LOADED_OUTDATED;
    for (guint i = group->first; i < group->end; i++)
        known += atomic_load(&TALLY_AT(self, i)->claimed);
    return known == (is_as_large ? 0 : group->rows.saved) ? LOADED_SURE : LOADED_UNSURE;
}

loaded_verdict loaded_judge(const loaded_rows *self)
{
    loaded_verdict worst = atomic_load(&self->has_twins) ? LOADED_UNSURE : LOADED_SURE;

    for (size_t n = 0; self->counted.counts != NULL && n < PRINT_BUCKETS; n++) {
        if (self->counted.counts[n] > self->counts[n])
            return LOADED_UNSURE;
    }
    for (guint i = 0; i < self->groups->len; i++) {
        const loaded_verdict verdict = judge_group(self, GROUP_AT(self, i));
        worst = MAX(worst, verdict);
    }
    return worst;
}

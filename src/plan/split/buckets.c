/* buckets.c - the methods whose slices are numbered remainders: modulus, hash and [[node-number]]. */
#include "plan/split/state.h"

#include <inttypes.h>

/* NULL, with an obstacle, if a key's type has no hash. */
static char *hash_of(planner *p)
{
    const GArray *keys = p->shape->keys;
    g_autofree char *sql = NULL;

    for (guint i = 0; i < keys->len; i++) {
        const split_key *key = KEY_AT(keys, i);
        const char *template = dialect_template_for(p->dialect, "hash", key->column.kind);
        if (template == NULL) {
            obstruct(p, keep(p, "the dialect has no hash for %s, which is %s; use --split range", key->name,
                             key->column.type));
            return NULL;
        }
        g_autofree char *hash = template_fill(template, "key", key->sql, NULL);
        g_autofree char *earlier = g_steal_pointer(&sql);
        g_autofree char *sum = earlier != NULL ? g_strdup_printf("(%s * 1000003 + %s)", earlier, hash) : NULL;
        g_autofree char *mixed = sum != NULL ? dialect_remainder(p->dialect, sum, "2147483647") : NULL;
        sql = mixed != NULL ? g_strconcat("(", mixed, ")", NULL) : g_steal_pointer(&hash);
    }
    return g_steal_pointer(&sql);
}

void cut_buckets(planner *p)
{
    const uint32_t count = fixed_slice_count(p);
    const split_key *key = p->shape->keys->len > 0 ? KEY_AT(p->shape->keys, 0) : NULL;
    g_autofree char *divisor = g_strdup_printf("%" PRIu32, count);
    g_autofree char *remainder = NULL;
    g_autofree char *or_null = NULL;

    if (p->method == METHOD_HASH) {
        g_autofree char *hash = hash_of(p);
        if (hash == NULL)
            return;
        remainder = dialect_remainder(p->dialect, hash, divisor);
    } else if (key != NULL) {
        g_autofree char *is_null =
            template_fill(dialect_template(p->dialect, "is_null"), "key", key->sql, NULL);
        remainder =
            template_fill(dialect_template(p->dialect, "modulus"), "key", key->sql, "count", divisor, NULL);
        or_null = g_strconcat(" OR ", is_null, NULL);
    }
    for (uint32_t i = 0; i < count; i++) {
        g_autofree char *predicate = remainder == NULL
                                         ? NULL
                                         : g_strdup_printf("%s = %" PRIu32 "%s", remainder, i,
                                                           i == 0 && or_null != NULL ? or_null : "");
        g_ptr_array_add(p->plan->slices, plan_slice_new(shape_render_predicate(p->shape, predicate, i, count),
                                                        p->select->table != NULL && !p->catalog->has_filter
                                                            ? p->catalog->rows / count
                                                            : -1));
    }
    if (key != NULL)
        warn_of_scans(p, keep(p, "no index can find the rows of one %s slice", method_names[p->method]));
}

#include "plan/split/cuts.h"

#include <string.h>

/* Fills each run up to scale times its share. A point that is heavier than that stands alone. */
static size_t fill(const double *weights, size_t count, const double *shares, size_t parts, double scale,
                   size_t *starts)
{
    size_t runs = 1;
    double held = weights[0];

    starts[0] = 0;
    for (size_t i = 1; i < count; i++) {
        if (held + weights[i] > scale * (shares != NULL ? shares[runs - 1] : 1)) {
            if (runs == parts)
                return parts + 1;
            starts[runs++] = i;
            held = 0;
        }
        held += weights[i];
    }
    return runs;
}

size_t cuts_deal(const double *weights, size_t count, const double *shares, size_t parts, size_t *starts)
{
    double low = 0, high = 1;

    if (count <= parts) {
        for (size_t i = 0; i < count; i++)
            starts[i] = i;
        return count;
    }
    for (size_t i = 0; i < count; i++)
        high += weights[i] / (shares != NULL ? shares[0] : 1);
    for (int step = 0; step < 50; step++) {
        const double middle = (low + high) / 2;
        if (fill(weights, count, shares, parts, middle, starts) <= parts)
            high = middle;
        else
            low = middle;
    }
    return fill(weights, count, shares, parts, high, starts);
}

void cuts_taper(double *shares, size_t parts, size_t jobs)
{
    for (size_t i = 0; i < parts; i++) {
        const size_t rounds_left = (parts - 1 - i) / jobs;
        shares[i] = parts < 3 * jobs || rounds_left >= 2 ? 1 : rounds_left == 1 ? 0.5 : 0.25;
    }
}

typedef enum { BEFORE, FROM } side;

/* One column against one literal, in the direction of the sort. */
static void append_comparison(GString *sql, const range_set *ranges, size_t column, const char *literal,
                              side of, bool with_equal, bool nulls_can_match)
{
    const split_key *key = &ranges->keys[column];
    const bool takes_nulls = nulls_can_match && !key->is_row_address && key->nulls_last == (of == FROM);

    g_string_append_printf(sql, "%s%s %c%s %s", takes_nulls ? "(" : "", key->sql,
                           (of == BEFORE) != key->is_descending ? '<' : '>', with_equal ? "=" : "", literal);
    if (takes_nulls) {
        g_autofree char *is_null = template_fill(
            dialect_template_for(ranges->dialect, "is_null", key->column.kind), "key", key->sql, NULL);
        g_string_append_printf(sql, " OR %s)", is_null);
    }
}

/* Spelt column by column, with the first one's bound in front where an index can use it. */
static void append_bound(GString *sql, const range_set *ranges, char *const *cut, size_t column, side of,
                         bool nulls_can_match)
{
    if (cut[column + 1] == NULL) {
        append_comparison(sql, ranges, column, cut[column], of, of == FROM, nulls_can_match);
        return;
    }
    append_comparison(sql, ranges, column, cut[column], of, true, nulls_can_match);
    g_string_append(sql, " AND (");
    append_comparison(sql, ranges, column, cut[column], of, false, nulls_can_match);
    g_string_append(sql, " OR ");
    append_bound(sql, ranges, cut, column + 1, of, true);
    g_string_append_c(sql, ')');
}

static void append_search_path(GString *sql, const range_set *ranges, size_t index)
{
    const bool is_outer = index == 0 || index == ranges->cuts->len;

    for (size_t low = 0, high = ranges->cuts->len; low < high;) {
        const size_t cut = low + (high - low) / 2;
        if (cut != index && cut + 1 != index)
            append_bound(g_string_append(sql, " AND "), ranges, ranges->cuts->pdata[cut], 0,
                         index <= cut ? BEFORE : FROM, is_outer);
        if (index <= cut)
            high = cut;
        else
            low = cut + 1;
    }
}

char *range_predicate(const range_set *ranges, size_t index)
{
    char *const *lower = index > 0 ? ranges->cuts->pdata[index - 1] : NULL;
    char *const *upper = index < ranges->cuts->len ? ranges->cuts->pdata[index] : NULL;
    GString *sql = g_string_new(NULL);
    size_t column = 0;

    if (lower != NULL && upper != NULL) {
        /* Only an equality lets an index go on to the next column. */
        for (; lower[column + 1] != NULL && strcmp(lower[column], upper[column]) == 0; column++)
            g_string_append_printf(sql, "%s = %s AND ", ranges->keys[column].sql, lower[column]);
        append_bound(sql, ranges, lower, column, FROM, false);
        append_bound(g_string_append(sql, " AND "), ranges, upper, column, BEFORE, false);
    } else if (lower != NULL || upper != NULL) {
        append_bound(sql, ranges, lower != NULL ? lower : upper, 0, lower != NULL ? FROM : BEFORE, true);
    } else {
        g_string_append(sql, "1=1");
    }
    if (ranges->order_is_uncertain)
        append_search_path(sql, ranges, index);
    return g_string_free(sql, FALSE);
}

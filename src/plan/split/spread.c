#include "plan/split/spread.h"

#include "plan/split/cuts.h"

#include <string.h>

enum {
    SAMPLE_ROWS = 20000,      /* wanted from a large source */
    MOST_ROWS = 200000,       /* sorted by the server in one measurement */
    KEPT_POINTS = 4096,       /* at least; lighter neighbours are joined past that */
    LONGEST_CUT_BYTES = 2000, /* a longer value is not worth a place in every slice's SQL */
    MAX_ATTEMPTS = 5
};

typedef struct {
    partread_receiver receiver;
    key_spread *spread;
    size_t most_points;
    double grain; /* neighbours that are together lighter than this are one point */
} spread_reader;

#define WEIGHT_AT(spread, i) g_array_index((spread)->weights, double, i)

void spread_free(key_spread *spread)
{
    if (spread == NULL)
        return;
    g_ptr_array_unref(spread->points);
    g_array_unref(spread->weights);
    g_free(spread);
}

double spread_rows(const key_spread *spread)
{
    double rows = spread->null_rows;

    for (guint i = 0; i < spread->weights->len; i++)
        rows += WEIGHT_AT(spread, i);
    return rows;
}

double spread_heaviest(const key_spread *spread)
{
    double rows = 0;

    for (guint i = 0; i < spread->weights->len; i++)
        rows = MAX(rows, WEIGHT_AT(spread, i));
    return rows;
}

static void coarsen(spread_reader *reader)
{
    key_spread *spread = reader->spread;
    guint kept = 1;

    reader->grain = 4 * (spread_rows(spread) - spread->null_rows) / (double)reader->most_points;
    for (guint i = 1; i < spread->points->len; i++) {
        void *point = g_steal_pointer(&spread->points->pdata[i]);
        if (WEIGHT_AT(spread, kept - 1) + WEIGHT_AT(spread, i) <= reader->grain) {
            WEIGHT_AT(spread, kept - 1) += WEIGHT_AT(spread, i);
            g_free(point);
        } else {
            WEIGHT_AT(spread, kept) = WEIGHT_AT(spread, i);
            spread->points->pdata[kept++] = point;
        }
    }
    g_ptr_array_set_size(spread->points, (gint)kept);
    g_array_set_size(spread->weights, kept);
}

static bool take_point(partread_receiver *self, const partread_field *fields, size_t count)
{
    spread_reader *reader = (spread_reader *)self;
    key_spread *spread = reader->spread;
    double weight = field_number(&fields[count - 1]);
    bool can_cut = true;

    spread->depth = count - 1;
    for (size_t i = 0; i < spread->depth; i++)
        can_cut = can_cut && fields[i].form != PARTREAD_FIELD_NULL && fields[i].size <= LONGEST_CUT_BYTES;

    const guint kept = spread->points->len;
    if (fields[0].form == PARTREAD_FIELD_NULL) {
        spread->null_rows += weight;
    } else if (kept > 0 && (!can_cut || WEIGHT_AT(spread, kept - 1) + weight <= reader->grain)) {
        WEIGHT_AT(spread, kept - 1) += weight;
    } else {
        /* No range starts at the first point unless NULLs come before it, so any value will do. */
        const partread_field none = {NULL, 0, PARTREAD_FIELD_NULL};
        g_ptr_array_add(spread->points, can_cut ? row_copy(fields, spread->depth) : row_copy(&none, 1));
        g_array_append_val(spread->weights, weight);
    }
    if (spread->points->len >= 2 * reader->most_points)
        coarsen(reader);
    return true;
}

static spread_reader new_reader(const spread_request *request)
{
    key_spread *spread = g_new0(key_spread, 1);

    spread->points = g_ptr_array_new_with_free_func(g_free);
    spread->weights = g_array_new(FALSE, FALSE, sizeof(double));
    spread->depth = 1;
    return (spread_reader){.receiver.row = take_point,
                           .spread = spread,
                           .most_points = MAX((size_t)KEPT_POINTS, 8 * request->parts)};
}

static char *measuring_sql(const spread_request *request, const char *key_rows, const char *filter,
                           double share)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) order = g_string_new(NULL);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    for (size_t i = 0; i < request->depth; i++) {
        g_string_append_printf(columns, "%sk%zu", i > 0 ? ", " : "", i + 1);
        g_string_append_printf(order, "%sk%zu%s", i > 0 ? ", " : "", i + 1,
                               request->keys[i].is_descending ? " DESC" : "");
    }
    const char *as = dialect_before_alias(request->dialect);
    const char *drawing = dialect_template(request->dialect, "random");
    const char *limit = dialect_template(request->dialect, "any_rows");
    if (limit == NULL)
        limit = dialect_template(request->dialect, "first_rows");
    g_autofree char *random = template_fill(drawing != NULL && share < 1 ? drawing : "1=1", "share",
                                            g_ascii_formatd(number, sizeof number, "%.12f", share), NULL);
    g_autofree char *chosen = g_strdup_printf("SELECT %s FROM (%s)%sr WHERE (%s) AND %s", columns->str,
                                              key_rows, as, filter != NULL ? filter : "1=1", random);
    g_snprintf(number, sizeof number, "%d", MOST_ROWS);
    g_autofree char *limited =
        template_fill(drawing != NULL ? limit : "{query}", "query", chosen, "count", number, NULL);
    return g_strdup_printf("SELECT %s, count(*) FROM (%s)%ss GROUP BY %s ORDER BY %s", columns->str, limited,
                           as, columns->str, order->str);
}

partread_status spread_measure(const spread_request *request, const char *key_rows, const char *filter,
                               double rows, key_spread **out, partread_error *err)
{
    const double wanted = MIN(MAX(SAMPLE_ROWS, 50 * (double)request->parts), MOST_ROWS / 2.0);
    /* A dialect that cannot draw a sample has every key counted. */
    const bool can_draw = dialect_template(request->dialect, "random") != NULL;

    for (int attempt = 1;; attempt++) {
        const double share = can_draw && rows > 2.5 * SAMPLE_ROWS ? MIN(wanted / rows, 1) : 1;
        g_autofree char *sql = measuring_sql(request, key_rows, filter, share);
        spread_reader reader = new_reader(request);
        g_autoptr(key_spread) spread = reader.spread;
        TRY(request->db.driver->read(request->db.conn, sql, &reader.receiver, err));

        /* A wrong guess shows as a sample that was cut short, or that is too thin. */
        const double seen = spread_rows(spread);
        rows = seen >= MOST_ROWS ? 10 * seen / share : (seen + 3) / share;
        if (can_draw && attempt < MAX_ATTEMPTS && (seen >= MOST_ROWS || (share < 1 && seen < wanted / 10)))
            continue;
        spread->null_rows /= share;
        for (guint i = 0; i < spread->weights->len; i++)
            WEIGHT_AT(spread, i) /= share;
        *out = g_steal_pointer(&spread);
        return PARTREAD_OK;
    }
}

/* Each weight stays with its point, which is exact for heavy values and close for the rest. */
static void reverse(key_spread *spread)
{
    for (guint low = 0, high = spread->points->len - 1; low < high; low++, high--) {
        void *point = spread->points->pdata[low];
        const double weight = WEIGHT_AT(spread, low);
        spread->points->pdata[low] = spread->points->pdata[high];
        WEIGHT_AT(spread, low) = WEIGHT_AT(spread, high);
        spread->points->pdata[high] = point;
        WEIGHT_AT(spread, high) = weight;
    }
}

partread_status spread_sample(const spread_request *request, key_spread **out, partread_error *err)
{
    const database db = request->db;
    g_autofree partread_column *columns = g_new(partread_column, request->depth);
    spread_reader reader = new_reader(request);
    g_autoptr(key_spread) spread = reader.spread;
    size_t depth = 0;

    *out = NULL;
    if (!PARTREAD_DRIVER_HAS(db.driver, sample))
        return PARTREAD_OK;
    for (; depth < request->depth && request->keys[depth].is_descending == request->keys[0].is_descending;
         depth++) {
        columns[depth] = request->keys[depth].column;
        columns[depth].name = request->keys[depth].table_column;
    }
    TRY(db.driver->sample(db.conn, request->keys[0].table, columns, depth,
                          request->is_rough ? CLAMP(2 * request->parts, 16, 2000)
                                            : CLAMP(8 * request->parts, 128, 2000),
                          &reader.receiver, err));
    if (spread->points->len > 0 && request->keys[0].is_descending)
        reverse(spread);
    if (spread->points->len > 0)
        *out = g_steal_pointer(&spread);
    return PARTREAD_OK;
}

static GStrv point_literals(const key_spread *spread, const spread_request *request, size_t index)
{
    const partread_field *values = spread->points->pdata[index];
    g_auto(GStrv) literals = g_new0(char *, spread->depth + 1);

    for (size_t i = 0; i < spread->depth; i++)
        if ((literals[i] = database_literal(request->db, &request->keys[i].column, &values[i], false)) ==
            NULL)
            return NULL;
    return g_steal_pointer(&literals);
}

GPtrArray *spread_cut(const key_spread *spread, const spread_request *request, const double *shares,
                      size_t parts, GArray *rows)
{
    g_autoptr(GPtrArray) literals = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
    const bool nulls_last = request->keys[0].nulls_last;
    const double leading = nulls_last ? 0 : spread->null_rows;

    /* The first entry is what comes before any cut. A value with no literal joins its neighbour. */
    g_ptr_array_add(literals, NULL);
    g_array_append_val(weights, leading);
    for (guint i = 0; i < spread->points->len; i++) {
        GStrv cut = i > 0 || leading > 0 ? point_literals(spread, request, i) : NULL;
        if (cut != NULL) {
            g_ptr_array_add(literals, cut);
            g_array_append_val(weights, WEIGHT_AT(spread, i));
        } else {
            g_array_index(weights, double, weights->len - 1) += WEIGHT_AT(spread, i);
        }
    }
    g_array_index(weights, double, weights->len - 1) += nulls_last ? spread->null_rows : 0;

    g_autofree size_t *starts = g_new(size_t, parts);
    const size_t runs = cuts_deal(&g_array_index(weights, double, 0), weights->len, shares, parts, starts);
    GPtrArray *cuts = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (size_t run = 0; run < runs; run++) {
        double sum = 0;
        for (size_t i = starts[run]; i < (run + 1 < runs ? starts[run + 1] : weights->len); i++)
            sum += g_array_index(weights, double, i);
        g_array_append_val(rows, sum);
        if (run > 0)
            g_ptr_array_add(cuts, g_steal_pointer(&literals->pdata[starts[run]]));
    }
    return cuts;
}

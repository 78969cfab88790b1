/* sample.c - the distribution of a key, from a sample of pages. Statistics are not used, since they
 * leave out common values, go stale, and are hidden under row security. */
#include "../kit/histogram.h"
#include "../kit/sqltext.h"
#include "postgresql.h"

/* Rows on one page tend to be alike, so accuracy comes from the number of pages. With 1,600, an
 * eighth of the table is measured to about 7%. Sorting is the other cost, so few rows are kept. */
static const double LEAST_PAGES = 1600;
static const double MOST_PAGES = 20000;
static const double PAGE_SHARE = 1.0 / 40;
static const double KEPT_ROWS = 6000;
/* Fewer points than this take a smaller sample. */
static const double FULL_POINTS = 128;

static double rows_before(const pg_relation *table, double page)
{
    double rows = 0;

    for (size_t i = 0; i < table->relation.leaf_count; i++) {
        const pg_leaf *leaf = &table->leaves[i];
        rows += page >= leaf->pages ? leaf->rows : leaf->rows * page / leaf->pages;
    }
    return rows;
}

static uint32_t first_page_past(const pg_relation *table, double rows, uint32_t low, uint32_t high)
{
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (rows_before(table, middle) >= rows)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A range of addresses on a parent covers those pages of every leaf. */
static void sample_addresses(const pg_relation *table, size_t points, rowset *histogram)
{
    uint32_t end = 0;

    for (size_t i = 0; i < table->relation.leaf_count; i++)
        end = MAX(end, (uint32_t)table->leaves[i].pages);
    for (uint32_t page = 0; page < end;) {
        const double before = rows_before(table, page);
        const uint32_t next =
            first_page_past(table, before + table->relation.rows / (double)MAX(points, 1), page + 1, end);
        char text[24];
        const int size = g_snprintf(text, sizeof text, "(%u,0)", page);

        histogram_add(histogram, &(partread_field){text, (size_t)size, PARTREAD_FIELD_TEXT}, 1,
                      rows_before(table, next) - before);
        page = next;
    }
}

static char *sample_sql(const pg_relation *table, const partread_column *columns, size_t count, size_t points)
{
    const double detail = MIN((double)points / FULL_POINTS, 1);
    const double least = LEAST_PAGES * detail * (detail < 1 ? 0.5 : 1);
    const double pages = MIN(CLAMP(table->pages * PAGE_SHARE, least, MOST_PAGES), table->pages);
    const double page_share = pages / table->pages;
    const double row_share = MIN(MAX(KEPT_ROWS * detail, pages) / (table->relation.rows * page_share), 1);
    g_autoptr(GString) inner = g_string_new(NULL);
    g_autoptr(GString) outer = g_string_new("k0");
    g_autoptr(GString) filter = g_string_new("true");
    g_autoptr(GString) groups = g_string_new("1");
    g_autoptr(GString) order = g_string_new("1 NULLS FIRST");
    char percent[G_ASCII_DTOSTR_BUF_SIZE];
    char weight[G_ASCII_DTOSTR_BUF_SIZE];

    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = sql_quote('"', columns[i].name);
        g_string_append_printf(inner, "%s%s AS k%zu", i > 0 ? ", " : "", name, i);
        if (i == 0)
            continue;
        /* A NULL first column makes one group. A later NULL could not be a cut. */
        g_string_append_printf(outer, ", CASE WHEN k0 IS NOT NULL THEN k%zu END", i);
        g_string_append_printf(filter, " AND k%zu IS NOT NULL", i);
        g_string_append_printf(groups, ", %zu", i + 1);
        g_string_append_printf(order, ", %zu", i + 1);
    }

    /* Either is even over the 32-bit integers. The hash gives the same plan each time. */
    const char *lot = table->relation.row_address != NULL ? "pg_catalog.hashtid(ctid)"
                                                          : "(pg_catalog.random() - 0.5) * 4294967296";
    return g_strdup_printf("SELECT %s, pg_catalog.count(*) * %s FROM (SELECT %s FROM %s"
                           " TABLESAMPLE SYSTEM (%s) REPEATABLE (1) WHERE %s < %.0f) s"
                           " WHERE k0 IS NULL OR %s GROUP BY %s ORDER BY %s",
                           outer->str, g_ascii_dtostr(weight, sizeof weight, 1 / (page_share * row_share)),
                           inner->str, table->relation.sql_name,
                           g_ascii_dtostr(percent, sizeof percent, page_share * 100), lot,
                           (row_share - 0.5) * 4294967296.0, filter->str, groups->str, order->str);
}

static partread_status sample_columns(partread_conn *conn, const pg_relation *table,
                                      const partread_column *columns, size_t count, size_t points,
                                      rowset *histogram, partread_error *err)
{
    g_autofree char *sql = sample_sql(table, columns, count, points);

    rowset_clear(histogram);
    return pg_read(conn, sql, &histogram->receiver, err);
}

partread_status pg_sample(partread_conn *conn, const partread_relation *table, const partread_column *columns,
                          size_t count, size_t points, partread_receiver *receiver, partread_error *err)
{
    const pg_relation *stored = (const pg_relation *)table;
    g_autoptr(rowset) histogram = rowset_new();

    if (stored->pages == 0 || count == 0)
        return PARTREAD_OK;
    if (g_strcmp0(columns[0].name, table->row_address) == 0) {
        sample_addresses(stored, points, histogram);
    } else {
        TRY(sample_columns(conn, stored, columns, 1, points, histogram, err));
        if (count > 1 && histogram_has_heavy_value(histogram))
            TRY(sample_columns(conn, stored, columns, count, points, histogram, err));
    }
    return histogram_send(histogram, receiver, err);
}

/* estimates.c - what the server can tell cheaply of a query's cost and of a key's spread. */
#include "../kit/histogram.h"
#include "../kit/indexes.h"
#include "odbc.h"

#include <stdlib.h>

/* Integers that fill at least this share of their span are taken to be spread evenly. */
static const double DENSE_SHARE = 0.2;
static const double SAMPLE_ROWS = 30000;

/* Matches KEY.pattern against the first value that KEY gives. *out stays NULL without a match. */
static partread_status explain(partread_conn *conn, const char *key, const char *sql, GMatchInfo **out,
                               partread_error *err)
{
    const char *pattern = profile_entry(conn, key, "pattern");
    g_autoptr(GRegex) regex = pattern != NULL ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
    g_autoptr(rowset) plan = rowset_new();

    if (regex == NULL)
        return PARTREAD_OK;
    TRY(odbc_run(conn, key, FIELDS("query", sql), plan, err));
    const char *line = base_copy(&conn->base, rowset_text(plan, 0, 0));
    if (line != NULL && !g_regex_match(regex, line, 0, out))
        g_clear_pointer(out, g_match_info_unref);
    return PARTREAD_OK;
}

partread_status odbc_estimate(partread_conn *conn, const char *sql, partread_estimate *out,
                              partread_error *err)
{
    g_autoptr(GMatchInfo) match = NULL;

    TRY(explain(conn, "estimate", sql, &match, err));
    g_autofree char *rows = match != NULL ? g_match_info_fetch_named(match, "rows") : NULL;
    g_autofree char *cost = match != NULL ? g_match_info_fetch_named(match, "cost") : NULL;
    *out = (partread_estimate){.rows = rows != NULL ? g_ascii_strtod(rows, NULL) : -1,
                               .cost = cost != NULL ? g_ascii_strtod(cost, NULL) : -1};
    return PARTREAD_OK;
}

partread_status odbc_is_volatile(partread_conn *conn, const char *sql, bool *out, partread_error *err)
{
    g_autoptr(GMatchInfo) match = NULL;

    TRY(explain(conn, "volatility", sql, &match, err));
    *out = match != NULL;
    return PARTREAD_OK;
}

static partread_status sample_evenly(partread_conn *conn, const partread_relation *table, const char *column,
                                     size_t points, rowset *histogram, partread_error *err)
{
    g_autoptr(rowset) ends = rowset_new();
    g_autofree char **cuts = g_new0(char *, points);

    /* SQLite reads only the end of an index if a query asks for nothing else. */
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *sql =
            g_strdup_printf("SELECT %s(%s) FROM %s", i == 0 ? "MIN" : "MAX", column, table->sql_name);
        TRY(odbc_read(conn, sql, &ends->receiver, err));
    }
    if (ends->count != 2 || rowset_row(ends, 0)->form != PARTREAD_FIELD_NUMBER ||
        rowset_row(ends, 1)->form != PARTREAD_FIELD_NUMBER)
        return PARTREAD_OK;
    const double span = rowset_number(ends, 1, 0) - rowset_number(ends, 0, 0);
    if (table->rows < DENSE_SHARE * span || span < DENSE_SHARE * table->rows ||
        !conn->base.settings->interpolate(PARTREAD_KIND_INTEGER, rowset_text(ends, 0, 0),
                                          rowset_text(ends, 1, 0), points, cuts))
        return PARTREAD_OK;
    histogram_add(histogram, rowset_row(ends, 0), 1, table->rows / (double)points);
    for (size_t i = 0; i + 1 < points; i++) {
        histogram_add(histogram, &(partread_field){cuts[i], strlen(cuts[i]), PARTREAD_FIELD_NUMBER}, 1,
                      table->rows / (double)points);
        free(cuts[i]);
    }
    return PARTREAD_OK;
}

partread_status odbc_sample(partread_conn *conn, const partread_relation *table,
                            const partread_column *columns, size_t count, size_t points,
                            partread_receiver *receiver, partread_error *err)
{
    const bool is_address = g_strcmp0(table->row_address, columns[0].name) == 0;
    const char *template = profile_entry(conn, "sample", is_address ? "address" : NULL);
    g_autofree char *column = dialect_quote_name(conn->dialect, columns[0].name);
    g_autoptr(rowset) histogram = rowset_new();
    char percent[G_ASCII_DTOSTR_BUF_SIZE], number[G_ASCII_DTOSTR_BUF_SIZE], rows[G_ASCII_DTOSTR_BUF_SIZE];
    size_t index = 0;

    if (count > 1)
        return PARTREAD_OK;
    if (columns[0].kind == PARTREAD_KIND_INTEGER &&
        (is_address || (indexes_match(table, columns, 1, &index) > 0 && table->indexes[index].is_unique)))
        TRY(sample_evenly(conn, table, column, points, histogram, err));
    if (histogram->count > 0 || template == NULL)
        return histogram_send(histogram, receiver, err);

    g_ascii_formatd(percent, sizeof percent, "%.6f",
                    CLAMP(100 * SAMPLE_ROWS / MAX(table->rows, 1), 1e-6, 99));
    g_ascii_formatd(rows, sizeof rows, "%.0f", table->rows);
    g_snprintf(number, sizeof number, "%zu", points);
    g_autofree char *sql =
        profile_fill(template, FIELDS("table", table->sql_name, "name", odbc_string(conn, table->sql_name),
                                      "column", column, "percent", percent, "points", number, "rows", rows));
    return odbc_read(conn, sql, receiver, err);
}

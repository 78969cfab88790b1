/* sample.c - the distribution of an indexed key. Row ids that are spread evenly need only a few
 * probes. Anything else takes a walk along the index, which skips rows without decoding them. */
#include "../kit/histogram.h"
#include "../kit/indexes.h"
#include "../kit/sqltext.h"
#include "sqlite.h"

enum {
    OUTLIERS = 256, /* at each end */
    PROBES = 64,
    PROBE_ROWS = 200,
    LEAST_STEP = 32,
    MOST_COLUMNS = 4
};

/* The ratio between the densest and the sparsest probe that still counts as even. */
static const double EVEN_RATIO = 1.5;

static partread_status find_rowid(partread_conn *conn, sqlite3_stmt *seek, int64_t from, int64_t skip,
                                  int64_t *rowid, partread_error *err)
{
    bool has_row = false;

    sqlite3_bind_int64(seek, 1, from);
    sqlite3_bind_int64(seek, 2, skip);
    TRY(lite_step(conn, seek, &has_row, err));
    *rowid = has_row ? sqlite3_column_int64(seek, 0) : INT64_MAX;
    sqlite3_reset(seek);
    return PARTREAD_OK;
}

static uint64_t distance(int64_t low, int64_t high)
{
    return (uint64_t)high - (uint64_t)low;
}

static int64_t part_way(const lite_spread *spread, size_t part, size_t parts)
{
    const uint64_t span = distance(spread->low, spread->high);

    return (int64_t)((uint64_t)spread->low + span / parts * part + span % parts * part / parts);
}

partread_status lite_probe_rowids(partread_conn *conn, const partread_relation *table, lite_spread *out,
                                  partread_error *err)
{
    const char *rowid = table->row_address;
    g_autofree char *up = g_strdup_printf("SELECT %s FROM %s WHERE %s >= ? ORDER BY 1 LIMIT 1 OFFSET ?",
                                          rowid, table->sql_name, rowid);
    g_autofree char *down = g_strdup_printf(
        "SELECT %s FROM %s WHERE %s <= ? ORDER BY 1 DESC LIMIT 1 OFFSET ?", rowid, table->sql_name, rowid);
    g_autoptr(sqlite3_stmt) forward = NULL;
    g_autoptr(sqlite3_stmt) backward = NULL;

    *out = (lite_spread){0};
    TRY(lite_prepare(conn, up, &forward, err));
    TRY(lite_prepare(conn, down, &backward, err));
    TRY(find_rowid(conn, forward, INT64_MIN, OUTLIERS, &out->low, err));
    TRY(find_rowid(conn, backward, INT64_MAX, OUTLIERS, &out->high, err));
    if (out->low >= out->high || out->high == INT64_MAX)
        return PARTREAD_OK;

    double least = 1;
    double most = 0;
    double sum = 0;
    for (size_t i = 0; i < PROBES; i++) {
        const int64_t from = part_way(out, i, PROBES);
        int64_t to = 0;
        TRY(find_rowid(conn, forward, from, PROBE_ROWS, &to, err));

        const double density = PROBE_ROWS / (double)distance(from, to);
        least = MIN(least, density);
        most = MAX(most, density);
        sum += density;
        if (most > least * EVEN_RATIO)
            return PARTREAD_OK;
    }
    out->is_even = true;
    out->rows = sum / PROBES * (double)distance(out->low, out->high) + 2 * OUTLIERS;
    return PARTREAD_OK;
}

static void add_rowid(rowset *histogram, int64_t rowid, double rows)
{
    char text[NUMBER_ROOM];
    const int size = g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, rowid);

    histogram_add(histogram, &(partread_field){text, (size_t)size, PARTREAD_FIELD_NUMBER}, 1, rows);
}

static void spread_evenly(const lite_spread *spread, size_t points, rowset *histogram)
{
    const size_t parts = (size_t)MIN(MAX(points, 1), distance(spread->low, spread->high));

    for (size_t i = 0; i < parts; i++)
        add_rowid(histogram, part_way(spread, i, parts),
                  (spread->rows - 2 * OUTLIERS) / (double)parts + (i == 0 || i + 1 == parts ? OUTLIERS : 0));
}

/* The walk's statements. All but the first take the present key as ?1, ?2 ..., and then a step. */
typedef struct {
    size_t depth;
    sqlite3_stmt *first;
    sqlite3_stmt *ahead; /* the key a step of rows on, and whether it is a greater one */
    sqlite3_stmt *next;  /* the next greater key */
    sqlite3_stmt *equal; /* the number of rows with this key */
    sqlite3_stmt *rest;  /* the number of rows from this key on */
    sqlite3_value *key[MOST_COLUMNS];
} walker;

static void walker_clear(walker *walk)
{
    sqlite3_finalize(walk->first);
    sqlite3_finalize(walk->ahead);
    sqlite3_finalize(walk->next);
    sqlite3_finalize(walk->equal);
    sqlite3_finalize(walk->rest);
    for (size_t i = 0; i < walk->depth; i++)
        sqlite3_value_free(walk->key[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(walker, walker_clear)

G_GNUC_PRINTF(4, 5)
static partread_status prepare_format(partread_conn *conn, sqlite3_stmt **out, partread_error *err,
                                      const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return lite_prepare(conn, sql, out, err);
}

static partread_status walker_prepare(partread_conn *conn, const char *table, const partread_column *columns,
                                      walker *walk, partread_error *err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) source = g_string_new(NULL);
    g_autofree char *leading = sql_quote('`', columns[0].name);

    g_string_printf(source, "FROM %s WHERE", table);
    for (size_t i = 0; i < walk->depth; i++) {
        g_autofree char *name = sql_quote('`', columns[i].name);
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", name);
        g_string_append_printf(values, "%s?%zu", i > 0 ? ", " : "", i + 1);
        if (i > 0)
            g_string_append_printf(source, " %s IS NOT NULL AND", name);
    }

    const char *key = names->str;
    const char *from = source->str;
    const char *given = values->str;
    TRY(prepare_format(conn, &walk->first, err, "SELECT %s %s %s IS NOT NULL ORDER BY %s LIMIT 1", key, from,
                       leading, key));
    TRY(prepare_format(conn, &walk->ahead, err,
                       "SELECT %s, (%s) > (%s) %s (%s) >= (%s) ORDER BY %s LIMIT 1 OFFSET ?%zu", key, key,
                       given, from, key, given, key, walk->depth + 1));
    TRY(prepare_format(conn, &walk->next, err, "SELECT %s %s (%s) > (%s) ORDER BY %s LIMIT 1", key, from, key,
                       given, key));
    TRY(prepare_format(conn, &walk->equal, err, "SELECT count(*) %s (%s) = (%s)", from, key, given));
    return prepare_format(conn, &walk->rest, err, "SELECT count(*) %s (%s) >= (%s)", from, key, given);
}

static partread_status ask(partread_conn *conn, const walker *walk, sqlite3_stmt *statement, int64_t step,
                           bool *has_row, partread_error *err)
{
    sqlite3_reset(statement);
    for (size_t i = 0; i < walk->depth; i++)
        sqlite3_bind_value(statement, (int)i + 1, walk->key[i]);
    if (statement == walk->ahead)
        sqlite3_bind_int64(statement, (int)walk->depth + 1, step);
    return lite_step(conn, statement, has_row, err);
}

static partread_status count_rows(partread_conn *conn, const walker *walk, sqlite3_stmt *statement,
                                  double *rows, partread_error *err)
{
    bool has_row = false;

    TRY(ask(conn, walk, statement, 0, &has_row, err));
    *rows = sqlite3_column_double(statement, 0);
    return PARTREAD_OK;
}

static bool move_to(walker *walk, sqlite3_stmt *statement)
{
    for (size_t i = 0; i < walk->depth; i++) {
        sqlite3_value_free(walk->key[i]);
        walk->key[i] = sqlite3_value_dup(sqlite3_column_value(statement, (int)i));
        if (walk->key[i] == NULL)
            return false;
    }
    return true;
}

static bool record(const walker *walk, double rows, rowset *histogram)
{
    char room[MOST_COLUMNS][NUMBER_ROOM];
    partread_field fields[MOST_COLUMNS];

    for (size_t i = 0; i < walk->depth; i++) {
        if (!lite_field(walk->key[i], room[i], &fields[i]))
            return false;
    }
    histogram_add(histogram, fields, walk->depth, rows);
    return true;
}

/* The step grows with the rows seen, so that the table's size need not be known. */
static partread_status walk_index(partread_conn *conn, const partread_relation *table,
                                  const partread_column *columns, size_t depth, size_t points,
                                  rowset *histogram, partread_error *err)
{
    g_auto(walker) walk = {.depth = depth};
    g_autoptr(rowset) nulls = rowset_new();
    g_autofree char *leading = sql_quote('`', columns[0].name);
    bool has_key = false;

    rowset_clear(histogram);
    TRY(lite_query(conn, nulls, err, "SELECT count(*) FROM %s WHERE %s IS NULL", table->sql_name, leading));
    double seen = rowset_number(nulls, 0, 0);
    if (seen > 0)
        histogram_add(histogram, NULL, depth, seen);

    TRY(walker_prepare(conn, table->sql_name, columns, &walk, err));
    TRY(lite_step(conn, walk.first, &has_key, err));
    for (sqlite3_stmt *position = walk.first; has_key;) {
        double rows = floor(MAX(seen / (double)MAX(points / 2, 256), LEAST_STEP));

        if (!move_to(&walk, position))
            return error_system(err, PARTREAD_CAUSE_OTHER, "out of memory");
        position = walk.ahead;
        TRY(ask(conn, &walk, position, (int64_t)rows, &has_key, err));
        if (!has_key) {
            TRY(count_rows(conn, &walk, walk.rest, &rows, err));
        } else if (sqlite3_column_int(position, (int)depth) == 0) {
            TRY(count_rows(conn, &walk, walk.equal, &rows, err));
            position = walk.next;
            TRY(ask(conn, &walk, position, 0, &has_key, err));
        }
        if (!record(&walk, rows, histogram))
            return error_system(err, PARTREAD_CAUSE_OTHER, "out of memory");
        seen += rows;
    }
    return PARTREAD_OK;
}

static bool names_rowid(const lite_relation *table, const char *name)
{
    return (table->relation.row_address != NULL &&
            g_ascii_strcasecmp(name, table->relation.row_address) == 0) ||
           (table->rowid_alias != NULL && g_ascii_strcasecmp(name, table->rowid_alias) == 0);
}

partread_status lite_sample(partread_conn *conn, const partread_relation *table,
                            const partread_column *columns, size_t count, size_t points,
                            partread_receiver *receiver, partread_error *err)
{
    const bool is_rowid = count > 0 && names_rowid((const lite_relation *)table, columns[0].name);
    g_autoptr(rowset) histogram = rowset_new();
    lite_spread spread = {0};
    size_t index = 0;
    const size_t depth = is_rowid ? 1 : indexes_match(table, columns, MIN(count, MOST_COLUMNS), &index);

    if (is_rowid && table->row_address != NULL)
        TRY(lite_probe_rowids(conn, table, &spread, err));
    if (spread.is_even)
        spread_evenly(&spread, points, histogram);
    else if (depth > 0)
        TRY(walk_index(conn, table, columns, 1, points, histogram, err));
    if (depth > 1 && histogram_has_heavy_value(histogram))
        TRY(walk_index(conn, table, columns, depth, points, histogram, err));
    return histogram_send(histogram, receiver, err);
}

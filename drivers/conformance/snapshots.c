/* snapshots.c - the checks of the loader, and of snapshots, which must not see what it commits later. */
#include "trial.h"

#include <inttypes.h>

enum { JOBS = 3 };

/* As a loader gets it, and as it must come back. */
static const char escaped[] = "a\\tb\\nc\\\\d 'e' \"\xC3\xA9\"", plain[] = "a\tb\nc\\d 'e' \"\xC3\xA9\"";

typedef struct {
    partread_conn *conn;
    partread_server server;
    partread_load rows;
} writer;

typedef struct {
    partread_conn *jobs[JOBS];
    size_t count;
    partread_scope scope;
} snapshot;

static bool can_write(const trial *t)
{
    return t->spec->scratch != NULL && PARTREAD_DRIVER_HAS(t->driver, loader);
}

static bool open_writer(trial *t, writer *out)
{
    const char **names = trial_alloc(t, 2 * sizeof *names);
    partread_load *rows = &out->rows;

    *out = (writer){.rows = {.table = t->spec->scratch, .names = names, .rows = 2}};
    REQUIRE(trial_connect(t, t->spec->target, &out->conn));
    SUCCEED(t, t->driver->loader->become_target(out->conn, &out->server, &t->err));
    const char *select = trial_print(t, "SELECT * FROM %s", rows->table);
    SUCCEED(t, t->driver->describe(out->conn, select, &rows->columns, &rows->width, &t->err));
    EXPECT(t, rows->width == 2, "the scratch table needs two columns");
    names[0] = rows->columns[0].name;
    names[1] = rows->columns[1].name;
    return true;
}

/* Two rows: the text above under the first key, and NULL under the second. */
static partread_status load(trial *t, writer *to, size_t first, size_t second)
{
    const bool is_tagged = PARTREAD_CAPABLE(&to->server, PARTREAD_SERVER_TAGS_VALUES);
    const char *number = is_tagged ? "n" : "";
    uint64_t culprit = 0;

    to->rows.data = trial_print(t, "%s%zu\t%s%s\n%s%zu\t\\N\n", number, first, is_tagged ? "t" : "", escaped,
                                number, second);
    to->rows.size = strlen(to->rows.data);
    const partread_status status = t->driver->loader->begin(to->conn, &t->err);
    return status == PARTREAD_OK ? t->driver->loader->load(to->conn, &to->rows, &culprit, &t->err) : status;
}

static partread_status execute(trial *t, const writer *to, const char *sql)
{
    return t->driver->loader->execute(to->conn, sql, NULL, &t->err);
}

/* The scratch table's keys run from 0 with no gap. */
static bool commit_rows(trial *t, size_t *earlier)
{
    writer to;

    REQUIRE(trial_count(t, t->leader, t->spec->scratch, earlier));
    REQUIRE(open_writer(t, &to));
    SUCCEED(t, load(t, &to, *earlier, *earlier + 1));
    SUCCEED(t, execute(t, &to, "COMMIT"));
    return true;
}

bool check_loader(trial *t)
{
    result_rows *rows = NULL;
    size_t earlier = 0;
    writer to;

    if (!can_write(t))
        return trial_skip(t, "there is no loader, or no scratch table");
    REQUIRE(commit_rows(t, &earlier));
    REQUIRE(open_writer(t, &to));
    SUCCEED(t, load(t, &to, earlier + 2, earlier + 3));
    SUCCEED(t, execute(t, &to, "ROLLBACK"));
    EXPECT(t, load(t, &to, earlier + 2, earlier) == PARTREAD_ERR_INPUT, "a key that is there is not refused");
    SUCCEED(t, execute(t, &to, "ROLLBACK"));

    REQUIRE(trial_read(t, t->leader, trial_print(t, "SELECT * FROM %s ORDER BY 1", t->spec->scratch), &rows));
    EXPECT(t, rows->count == earlier + 2, "the table has %zu rows, and not %zu", rows->count, earlier + 2);
    EXPECT(t, strcmp(rows->at[earlier][1].data, plain) == 0, "a text has changed on its way");
    EXPECT(t, rows->at[earlier + 1][1].form == PARTREAD_FIELD_NULL, "NULL has changed on its way");
    return true;
}

/* Every table that is listed, and the two that were given, each with a query of its own. */
static bool make_scope(trial *t, partread_scope *out)
{
    const partread_table *listed = NULL;
    size_t count = 0;

    if (PARTREAD_DRIVER_HAS(t->driver, tables))
        SUCCEED(t, t->driver->tables(t->leader, NULL, &listed, &count, &t->err));
    const char **queries = trial_alloc(t, (count + 2) * sizeof *queries);
    const partread_relation **tables = trial_alloc(t, (count + 2) * sizeof(partread_relation *));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    *out = (partread_scope){.queries = queries, .tables = tables};
    for (size_t n = 0; n < count + 2; n++) {
        const char *name = n < count ? listed[n].sql_name : n == count ? t->spec->table : t->spec->scratch;
        const partread_relation *table = NULL;
        if (name != NULL)
            SUCCEED(t, t->driver->relation(t->leader, name, &table, &t->err));
        if (table == NULL || table->no_snapshot != NULL || !g_hash_table_add(seen, (void *)table->sql_name))
            continue;
        queries[out->query_count++] = trial_print(t, "SELECT * FROM %s", table->sql_name);
        tables[out->table_count++] = table;
    }
    return true;
}

/* If it is skipped, there is no snapshot. */
static bool take_snapshot(trial *t, size_t count, bool needs_position, snapshot *out)
{
    const char *refusal = NULL;
    bool joined[JOBS] = {false};

    *out = (snapshot){.count = count};
    if (!PARTREAD_CAPABLE(&t->server, PARTREAD_SERVER_NO_SNAPSHOTS))
        REQUIRE(make_scope(t, &out->scope));
    if (out->scope.table_count == 0)
        return trial_skip(t, "the source has no snapshots");
    out->scope.needs_position = needs_position;
    for (size_t i = 0; i < count; i++)
        REQUIRE(trial_connect(t, t->spec->source, &out->jobs[i]));
    SUCCEED(t, t->driver->share(t->leader, out->jobs, count, &out->scope, joined, &refusal, &t->err));
    EXPECT(t, refusal == NULL || count > 1, "one job is refused, because %s", refusal);
    if (refusal != NULL)
        return trial_skip(t, refusal);
    for (size_t i = 0; i < count; i++)
        EXPECT(t, joined[i], "job %zu was left out: %s", i + 1, t->err.message);
    return true;
}

static bool still_sees(trial *t, partread_conn *job, const char *table, size_t expected)
{
    size_t count = 0;

    REQUIRE(trial_count(t, job, table, &count));
    EXPECT(t, count == expected, "a job sees %zu rows, and its snapshot had %zu", count, expected);
    return true;
}

/* A driver may have these calls for only some of its servers, and refuse them on the others. */
static bool check_latecomers(trial *t, const snapshot *shared, const char *table, size_t expected)
{
    partread_server server = {0};
    partread_conn *late = NULL;
    const char *name = NULL;

    if (!PARTREAD_DRIVER_HAS(t->driver, join))
        return true;
    REQUIRE(trial_connect(t, t->spec->source, &late));
    if (t->driver->join(t->leader, late, &shared->scope, &t->err) != PARTREAD_OK)
        return true;
    REQUIRE(still_sees(t, late, table, expected));
    g_string_append(t->detail, "joined");
    if (!PARTREAD_DRIVER_HAS(t->driver, export_snapshot) ||
        t->driver->export_snapshot(t->leader, shared->jobs[0], &name, &t->err) != PARTREAD_OK)
        return true;
    REQUIRE(trial_connect(t, t->spec->source, &late));
    SUCCEED(t, t->driver->import_snapshot(late, name, &server, &t->err));
    SUCCEED(t, t->driver->join(late, late, &shared->scope, &t->err));
    g_string_append(t->detail, ", imported");
    return still_sees(t, late, table, expected);
}

static bool check_snapshot(trial *t, size_t count)
{
    const char *table = can_write(t) ? t->spec->scratch : t->spec->table;
    size_t expected = 0;
    snapshot shared;

    REQUIRE(take_snapshot(t, count, false, &shared));
    if (t->is_skipped)
        return true;
    REQUIRE(can_write(t) ? commit_rows(t, &expected) : trial_count(t, t->leader, table, &expected));
    REQUIRE(trial_stop_read(t, shared.jobs[0]));
    for (size_t i = 0; i < count; i++)
        REQUIRE(still_sees(t, shared.jobs[i], table, expected));
    REQUIRE(check_latecomers(t, &shared, table, expected));
    if (PARTREAD_DRIVER_HAS(t->driver, check))
        SUCCEED(t, t->driver->check(t->leader, shared.jobs[0], &shared.scope, &t->err));
    return true;
}

bool check_share(trial *t)
{
    return check_snapshot(t, JOBS);
}

bool check_share_alone(trial *t)
{
    return check_snapshot(t, 1);
}

static bool read_position(trial *t, size_t jobs, snapshot *shared, partread_position *out)
{
    *out = (partread_position){0};
    REQUIRE(take_snapshot(t, jobs, true, shared));
    if (!t->is_skipped)
        SUCCEED(t, t->driver->position(t->leader, shared->jobs[0], out, &t->err));
    return t->is_skipped || out->text != NULL || trial_skip(t, "the server has none");
}

/* The detail has the rows that the snapshot sees, so that whoever writes beside it can test the position. */
bool check_position(trial *t)
{
    partread_position first, second;
    snapshot shared;
    size_t rows = 0, earlier = 0;

    if (!PARTREAD_DRIVER_HAS(t->driver, position))
        return trial_skip(t, "the driver tells none");
    REQUIRE(read_position(t, 1, &shared, &first));
    if (t->is_skipped)
        return true;
    REQUIRE(trial_count(t, shared.jobs[0], t->spec->table, &rows));
    EXPECT(t, first.offset > 0 || first.transactions != NULL, "the position has only a text");
    g_string_printf(t->detail, "%zu rows %s %s, transactions %s", rows, first.is_exact ? "at" : "by",
                    first.text, first.transactions != NULL ? first.transactions : "unknown");
    if (!can_write(t))
        return true;

    REQUIRE(commit_rows(t, &earlier));
    SUCCEED(t, t->driver->position(t->leader, shared.jobs[0], &second, &t->err));
    EXPECT(t, !first.is_exact || g_strcmp0(first.text, second.text) == 0,
           "an open snapshot's position has moved");
    REQUIRE(trial_connect(t, t->spec->source, &t->leader));
    SUCCEED(t, t->driver->lead(t->leader, &t->server, &t->err));
    REQUIRE(read_position(t, JOBS, &shared, &second));
    EXPECT(t, t->is_skipped || strcmp(first.text, second.text) != 0, "a commit has not moved the position");
    EXPECT(t,
           t->is_skipped || g_strcmp0(first.log_file, second.log_file) != 0 || second.offset >= first.offset,
           "the offset went back from %" PRIu64 " to %" PRIu64, first.offset, second.offset);
    return true;
}

#include "sink/watermark/writers.h"

#include "base/bytes.h"
#include "include/partread_loader.h"

/* Most transactions end within the short wait, which spares the next run reading their time again. */
enum { WRITER_SECONDS = 55, OTHER_SECONDS = 1, FIRST_PAUSE = 10 * 1000, LONGEST_PAUSE = 500 * 1000 };

typedef struct {
    const watermark_source *source;
    const row_sink *sink;
    char *sql;
    bool is_counter;
    GHashTable *pending; /* the names that are waited for; NULL before the first look */
    char *writer;        /* one of them that has written, as a message names it; or NULL */
    open_transactions *left;
} writer_wait;

static void writer_wait_clear(writer_wait *wait)
{
    g_free(wait->sql);
    g_clear_pointer(&wait->pending, g_hash_table_unref);
    g_free(wait->writer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(writer_wait, writer_wait_clear)

static const char *text_at(const GPtrArray *rows, guint row, size_t column)
{
    return ((const partread_field *)rows->pdata[row])[column].data;
}

static bool is_pending(const writer_wait *wait, const char *name)
{
    return wait->pending == NULL || g_hash_table_contains(wait->pending, name);
}

static partread_status look_at_transactions(writer_wait *wait, GHashTable *still, partread_error *err)
{
    enum { NAME, ROLE, AGE, SHOWN };
    g_autoptr(GPtrArray) rows = NULL;

    if (database_rows(wait->source->shape->db, wait->sql, &rows, err) != PARTREAD_OK)
        return error_prefix(err, "cannot see the source's open transactions, which --watermark needs");
    for (guint i = 0; i < rows->len; i++) {
        const partread_field *age = (const partread_field *)rows->pdata[i] + AGE;
        const char *role = text_at(rows, i, ROLE);
        /* A transaction has another name once it is prepared. */
        const bool is_prepared = strcmp(role, "prepared") == 0;
        if (!(is_prepared || is_pending(wait, text_at(rows, i, NAME))) ||
            (wait->is_counter && strcmp(role, "other") == 0))
            continue;
        g_hash_table_add(still, g_strdup(text_at(rows, i, NAME)));
        json_array_append_new(wait->left->names, json_string(text_at(rows, i, NAME)));
        if (is_prepared || strcmp(role, "writer") == 0)
            text_replace(&wait->writer, g_strdup_printf(" (%s)", text_at(rows, i, SHOWN)));
        wait->left->oldest = age->form == PARTREAD_FIELD_NULL || wait->left->oldest < 0
                                 ? -1
                                 : MAX(wait->left->oldest, field_number(age));
    }
    return PARTREAD_OK;
}

static partread_status read_uncommitted(const writer_wait *wait, GPtrArray **rows, partread_error *err)
{
    const result_shape *shape = wait->source->shape;
    const database db = shape->db;

    TRY(db.driver->loader->execute(db.conn, dialect_template(shape->dialect, "uncommitted.begin"), NULL,
                                   err));
    TRY(database_rows(db, wait->sql, rows, err));
    return db.driver->loader->execute(db.conn, dialect_template(shape->dialect, "uncommitted.end"), NULL,
                                      err);
}

/* A bucket is done once its uncommitted rows have been seen committed. Rows that are updated leave it
 * meanwhile, so only one that has more rows before and after is known to have a writer. */
static partread_status look_at_rows(writer_wait *wait, GHashTable *still, partread_error *err)
{
    enum { BUCKET, COUNT, SUM };
    g_autoptr(GHashTable) by_bucket = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) before = NULL;
    g_autoptr(GPtrArray) committed = NULL;
    g_autoptr(GPtrArray) after = NULL;

    TRY(read_uncommitted(wait, &before, err));
    TRY(database_rows(wait->source->shape->db, wait->sql, &committed, err));
    for (guint i = 0; i < committed->len; i++)
        g_hash_table_insert(by_bucket, (char *)text_at(committed, i, BUCKET), committed->pdata[i]);
    for (guint i = 0; i < before->len; i++) {
        const char *bucket = text_at(before, i, BUCKET), *sum = text_at(before, i, SUM);
        const partread_field *seen = g_hash_table_lookup(by_bucket, bucket);
        if (!is_pending(wait, bucket) || (seen != NULL && strcmp(seen[SUM].data, sum) == 0))
            continue;
        g_hash_table_add(still, g_strdup(bucket));
        json_array_append_new(wait->left->names, json_string(sum));
        wait->left->oldest = -1;
    }
    if (g_hash_table_size(still) == 0)
        return PARTREAD_OK;
    TRY(read_uncommitted(wait, &after, err));
    for (guint i = 0; i < after->len; i++) {
        const partread_field *now = after->pdata[i], *seen = g_hash_table_lookup(by_bucket, now[BUCKET].data);
        if (g_hash_table_contains(still, now[BUCKET].data) &&
            (seen == NULL || field_number(&now[COUNT]) > field_number(&seen[COUNT])))
            text_replace(&wait->writer, g_strdup(""));
    }
    return PARTREAD_OK;
}

typedef partread_status look_fn(writer_wait *wait, GHashTable *still, partread_error *err);

static partread_status wait_with(writer_wait *wait, look_fn *look, partread_error *err)
{
    const gint64 start = g_get_monotonic_time();

    for (gulong pause = FIRST_PAUSE;; pause = MIN(pause * 2, LONGEST_PAUSE)) {
        g_autoptr(GHashTable) still = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        const gint64 waited = (g_get_monotonic_time() - start) / G_USEC_PER_SEC;

        g_clear_pointer(&wait->writer, g_free);
        json_array_clear(wait->left->names);
        wait->left->oldest = 0;
        TRY(look(wait, still, err));
        if (g_hash_table_size(still) == 0 || (wait->writer == NULL && waited >= OTHER_SECONDS))
            return PARTREAD_OK;
        if (wait->writer != NULL && waited >= WRITER_SECONDS)
            return error_system(
                err, PARTREAD_CAUSE_OTHER,
                "a transaction of the source%s is still open after %d seconds, and could commit "
                "rows below the highest %s; run this again when it has ended",
                wait->writer, WRITER_SECONDS, wait->source->column->name);
        if (wait->pending == NULL)
            sink_say(wait->sink, PARTREAD_LOG_DETAIL, "waiting for the source's open transactions");
        g_clear_pointer(&wait->pending, g_hash_table_unref);
        wait->pending = g_steal_pointer(&still);
        g_usleep(pause);
    }
}

static char *ask_for_transactions(const watermark_source *source, const char *template)
{
    const GPtrArray *relations = source->reads->relations;
    g_autoptr(GString) tables = g_string_new(NULL);

    for (guint i = 0; i < relations->len; i++) {
        g_autofree char *name =
            database_quote(source->shape->db, ((const partread_relation *)relations->pdata[i])->sql_name);
        g_string_append_printf(tables, "%s%s", i > 0 ? ", " : "", name);
    }
    return template_fill(template, "tables", tables->str, NULL);
}

partread_status writers_await(const watermark_source *source, const char *low, const char *high,
                              bool is_counter, const row_sink *sink, open_transactions *out,
                              partread_error *err)
{
    const result_shape *shape = source->shape;
    const char *transactions = dialect_template(shape->dialect, "open_transactions");
    const char *buckets = dialect_template(shape->dialect, "uncommitted");
    const char *unseen = dialect_template(shape->dialect, "unseen_seconds");
    g_auto(writer_wait) wait = {.source = source, .sink = sink, .is_counter = is_counter, .left = out};
    g_autoptr(GPtrArray) rows = NULL;

    *out = (open_transactions){.names = json_array()};
    if (unseen != NULL)
        TRY(database_rows(shape->db, unseen, &rows, err));
    if (rows != NULL && rows->len > 0) {
        out->unseen = field_number(rows->pdata[0]);
        out->is_replica = strcmp(text_at(rows, 0, 1), "1") == 0;
    }
    if (transactions != NULL) {
        wait.sql = ask_for_transactions(source, transactions);
        return wait_with(&wait, look_at_transactions, err);
    }
    if (buckets == NULL || !PARTREAD_DRIVER_HAS(shape->db.driver, loader))
        return PARTREAD_OK;
    g_autofree char *values = NULL;
    TRY(source_select_values(source, low, high, &values, err));
    wait.sql = template_fill(buckets, "rows", values, NULL);
    return wait_with(&wait, look_at_rows, err);
}

#include "source/files/driver.h"

#include "base/json_text.h"
#include "rows/format/digest.h"
#include "source/files/catalog.h"

struct partread_conn {
    const partread_settings *settings;
    const file_format *format;
    atomic_bool is_cancelled;
    file_catalog *catalog;
    const file_table *table; /* that was last named, or NULL */
    void *kept;
    arena memory;
};

const char *files_client(void)
{
    return "built in";
}

partread_conn *files_open(const partread_settings *settings, const file_format *format)
{
    return g_memdup2(&(partread_conn){settings, .format = format}, sizeof(partread_conn));
}

partread_status files_connect(partread_conn *conn, partread_error *err)
{
    if (conn->settings->setup[0] != NULL)
        return error_input(err, "a source of files runs no SQL; leave --setup out");
    TRY(file_catalog_join(conn->settings, conn->format, &conn->is_cancelled, &conn->catalog, err));
    conn->table = file_catalog_only_table(conn->catalog);
    return PARTREAD_OK;
}

void files_close(partread_conn *conn)
{
    if (conn->kept != NULL)
        conn->format->forget(conn->kept);
    file_catalog_leave(conn->catalog);
    arena_clear(&conn->memory);
    g_free(conn);
}

void files_cancel(partread_conn *conn)
{
    atomic_store(&conn->is_cancelled, true);
}

partread_status files_lead(partread_conn *conn, partread_server *server, G_GNUC_UNUSED partread_error *err)
{
    *server = (partread_server){
        .dialect = "csv",
        .capabilities =
            PARTREAD_SERVER_NO_SNAPSHOTS | (conn->format->is_written ? PARTREAD_SERVER_WRITTEN_VALUES : 0) |
            (conn->table != NULL && conn->table->listing.is_stream ? PARTREAD_SERVER_READ_ONCE : 0)};
    return PARTREAD_OK;
}

partread_status files_begin(G_GNUC_UNUSED partread_conn *conn, G_GNUC_UNUSED partread_error *err)
{
    return PARTREAD_OK;
}

typedef struct {
    local_table base;
    partread_conn *conn;
} file_query;

static partread_status push_rows(local_table *base, const GArray *ids, const expression *condition,
                                 worker *first, partread_error *err)
{
    partread_conn *conn = ((file_query *)base)->conn;

    return file_table_read(conn->table, base->from, base->to, ids, condition, first, &conn->kept, err);
}

static const char *file_name(const GPtrArray *files, uint32_t n)
{
    return ((const listed_file *)files->pdata[n])->name;
}

partread_status files_turn_to(partread_conn *conn, const char *sql, partread_error *err)
{
    bool is_file = false;

    if ((conn->table = file_catalog_only_table(conn->catalog)) != NULL)
        return PARTREAD_OK;
    g_autofree char *name = local_query_source(sql, conn->format->part, &is_file);
    if (name != NULL)
        TRY(file_catalog_find(conn->catalog, is_file ? NULL : (const char *[]){name, NULL}, name,
                              &conn->is_cancelled, &conn->table, err));
    if (conn->table != NULL)
        return PARTREAD_OK;
    error_input(err, "the query names none of the tables in %s; list them with partread tables",
                conn->settings->source);
    return PARTREAD_ERR_INPUT;
}

static file_query query_start(partread_conn *conn)
{
    const file_table *table = conn->table;

    return (file_query){{"a query of a file", conn->settings, table->columns, conn->format->is_written,
                         &conn->is_cancelled, push_rows, conn->format->part, table->listing.files, file_name,
                         .to = {UINT32_MAX, UINT64_MAX}},
                        conn};
}

partread_status files_describe(partread_conn *conn, const char *sql, const partread_column **out,
                               size_t *count, partread_error *err)
{
    TRY(files_turn_to(conn, sql, err));
    file_query query = query_start(conn);
    return local_query_describe(&query.base, sql, &conn->memory, out, count, err);
}

char *files_locate(partread_conn *conn, uint64_t origin)
{
    g_autofree char *place = conn->format->locate(conn->table, origin);

    return strdup(place);
}

partread_status files_read(partread_conn *conn, const char *sql, partread_receiver *receiver,
                           partread_error *err)
{
    TRY(files_turn_to(conn, sql, err));
    file_query query = query_start(conn);
    uint64_t culprit = 0;
    const partread_status status = local_query_read(&query.base, sql, receiver, &culprit, err);

    if (status != PARTREAD_ERR_INPUT || culprit == 0)
        return status;
    g_autofree char *place = conn->format->locate(conn->table, culprit);
    return error_prefix(err, "%s", place);
}

char *files_literal(G_GNUC_UNUSED partread_conn *conn, const partread_column *column,
                    const partread_field *value, G_GNUC_UNUSED bool typed)
{
    const bool is_bare = value->form == PARTREAD_FIELD_NUMBER && column != NULL &&
                         column->kind != PARTREAD_KIND_FLOAT && value->size > 0 &&
                         g_ascii_isdigit(value->data[value->size - 1]);
    g_autoptr(GString) sql =
        g_string_new_len(value->data, value->form != PARTREAD_FIELD_NULL ? (gssize)value->size : 0);

    if (value->form == PARTREAD_FIELD_NULL || value->form == PARTREAD_FIELD_BINARY ||
        !g_utf8_validate_len(sql->str, sql->len, NULL))
        return NULL;
    g_string_replace(sql, "'", "''", 0);
    return strdup(is_bare ? sql->str : g_string_append_c(g_string_prepend_c(sql, '\''), '\'')->str);
}

partread_status files_relation(partread_conn *conn, const char *name, const partread_relation **out,
                               partread_error *err)
{
    g_auto(GStrv) parts =
        file_catalog_only_table(conn->catalog) == NULL ? files_parse_name(conn->settings, name) : NULL;
    const file_table *table = NULL;

    TRY(file_catalog_find(conn->catalog, (const char *const *)parts, "", &conn->is_cancelled, &table, err));
    conn->table = table != NULL ? table : conn->table;
    *out = table != NULL ? &table->relation : NULL;
    return PARTREAD_OK;
}

partread_status files_tables(partread_conn *conn, const char *schema, const partread_table **out,
                             size_t *count, G_GNUC_UNUSED partread_error *err)
{
    *out = file_catalog_tables(conn->catalog, count);
    *count = schema == NULL ? *count : 0;
    return PARTREAD_OK;
}

const partread_relation *files_latest(const partread_conn *conn)
{
    return conn->table != NULL ? &conn->table->relation : NULL;
}

/* A manifest has the sums already, and an object's version follows its bytes. */
partread_status files_mark(const partread_conn *conn, bool sums, uint64_t *out, partread_error *err)
{
    const file_listing *listing = &conn->table->listing;

    for (guint n = 0; n < listing->files->len; n++) {
        listed_file *file = LISTED_AT(listing, n);
        const char *known = sums ? member_text(file->entry, "checksum") : NULL;
        uint64_t mark = known != NULL ? digest_text(0, known) : file->version;
        g_auto(opened_file) opened = {0};
        if (sums && known == NULL && !store_is_remote(listing->path)) {
            TRY(listed_blame(file, opened_open(listing, file, &opened, err), err));
            TRY(listed_blame(file, opened_sum(&opened, &conn->is_cancelled, &mark, err), err));
        }
        *out = XXH64(&mark, sizeof mark, digest_text(*out, listing->is_folder ? file->name : NULL));
    }
    return PARTREAD_OK;
}

static double bytes_before(const listed_file *file, uint64_t offset)
{
    return (double)file->size * (double)MIN(offset, file->units) / (double)MAX(file->units, 1);
}

partread_status files_pieces(partread_conn *conn, size_t wanted, bool is_exact,
                             const partread_partition **out, size_t *count, partread_error *err)
{
    const file_listing *listing = &conn->table->listing;
    const file_query query = query_start(conn);
    g_autoptr(GArray) cuts = NULL;

    *count = 0;
    if (listing->files->len == 0) {
        partread_partition *same = arena_alloc(&conn->memory, wanted * sizeof *same);
        while (*count < (is_exact ? wanted : 1))
            same[(*count)++] = (partread_partition){"", .selector = conn->table->relation.sql_name};
        *out = same;
        return PARTREAD_OK;
    }
    if (conn->format->cut != NULL)
        TRY(conn->format->cut(conn->table, wanted, is_exact, &conn->is_cancelled, &cuts, err));
    else
        cuts = file_table_cut(conn->table, wanted, is_exact);
    if (cuts == NULL)
        return PARTREAD_OK;
    partread_partition *runs = arena_alloc(&conn->memory, cuts->len * sizeof *runs);
    for (; *count + 1 < cuts->len; ++*count) {
        const file_place from = g_array_index(cuts, file_place, *count),
                         to = g_array_index(cuts, file_place, *count + 1);
        double bytes = bytes_before(LISTED_AT(listing, to.file), to.offset) -
                       bytes_before(LISTED_AT(listing, from.file), from.offset);
        for (uint32_t n = from.file; n < to.file; n++)
            bytes += (double)LISTED_AT(listing, n)->size;
        runs[*count] =
            (partread_partition){LISTED_AT(listing, from.file)->name,
                                 local_table_part(&query.base, from, to, &conn->memory), .bytes = bytes};
    }
    *out = runs;
    return PARTREAD_OK;
}

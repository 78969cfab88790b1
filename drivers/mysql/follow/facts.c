/* facts.c - a table's columns and key by the catalog, and what keeps it from being followed. */
#include "../../kit/sqltext.h"
#include "follow.h"

#define MARK_FORMAT "1 "

enum { KEY_INDEX, KEY_COLUMN };

static const size_t MISSING = SIZE_MAX;

#define OBSTACLE(facts, ...) g_ptr_array_add((facts)->obstacles, g_strdup_printf(__VA_ARGS__))

void facts_clear(table_facts *facts)
{
    g_free(facts->schema);
    g_free(facts->name);
    g_free(facts->rows);
    g_free(facts->key_index);
    g_free(facts->mark);
    g_clear_pointer(&facts->columns, rowset_free);
    g_clear_pointer(&facts->key, g_array_unref);
    g_clear_pointer(&facts->obstacles, g_ptr_array_unref);
    *facts = (table_facts){0};
}

static partread_status ask_about(partread_conn *conn, const table_facts *facts, const char *name,
                                 rowset *rows, partread_error *err)
{
    g_autofree char *schema = my_quote(conn, facts->schema), *table = my_quote(conn, facts->name);

    return follow_ask(conn, rows, err, name, "schema.string", schema, "table.bare_string", table, NULL);
}

static void find_columns(const partread_feed_table *table, table_facts *facts)
{
    for (size_t n = 0; n < table->width; n++)
        facts->rows[n] = MISSING;
    for (size_t row = 0; row < facts->columns->count; row++) {
        bool is_wanted = false;
        for (size_t n = 0; n < table->width && !is_wanted; n++) {
            const partread_column *column = &table->columns[n];
            is_wanted = facts->rows[n] == MISSING &&
                        rowset_is(facts->columns, row, FACT_NAME,
                                  column->origin_column != NULL ? column->origin_column : column->name);
            facts->rows[n] = is_wanted ? row : facts->rows[n];
        }
        const char *obstacle = spelling_obstacle(facts->columns, row, is_wanted);
        if (obstacle != NULL)
            OBSTACLE(facts, "the column %s of %s %s", rowset_text(facts->columns, row, FACT_NAME),
                     table->sql_name, obstacle);
    }
    for (size_t n = 0; n < table->width; n++)
        if (facts->rows[n] == MISSING)
            OBSTACLE(facts, "%s has no column %s of its own; name each column once, and no expression",
                     table->sql_name, table->columns[n].name);
}

/* MISSING unless the feed has that column, and it is never NULL. */
static size_t key_place(const partread_feed_table *table, const table_facts *facts, const char *name)
{
    for (size_t n = 0; name != NULL && n < table->width; n++)
        if (rowset_is(facts->columns, facts->rows[n], FACT_NAME, name))
            return rowset_flag(facts->columns, facts->rows[n], FACT_IS_NULLABLE) ? MISSING : n;
    return MISSING;
}

static void find_key(const partread_feed_table *table, const rowset *keys, table_facts *facts)
{
    for (size_t row = 0; row < keys->count;) {
        const char *index = rowset_text(keys, row, KEY_INDEX);
        bool is_usable = true;

        for (; rowset_is(keys, row, KEY_INDEX, index); row++) {
            const size_t place = key_place(table, facts, rowset_text(keys, row, KEY_COLUMN));
            is_usable = is_usable && place != MISSING;
            g_array_append_val(facts->key, place);
        }
        if (is_usable) {
            facts->key_index = g_strdup(index);
            return;
        }
        g_array_set_size(facts->key, 0);
    }
    OBSTACLE(facts,
             "%s has no primary key, and no unique index on NOT NULL columns, among the columns that are "
             "followed; "
             "run ALTER TABLE %s ADD PRIMARY KEY (...), or leave the table out",
             table->sql_name, table->sql_name);
}

static partread_status find_cascades(partread_conn *conn, const char *table, table_facts *facts,
                                     partread_error *err)
{
    static const char cascade[] =
        "\\)( ON DELETE [A-Z ]+)? ON (DELETE|UPDATE) (CASCADE|SET NULL|SET DEFAULT)[A-Z ]*,?$";
    g_autoptr(rowset) shown = rowset_new();

    TRY(follow_tolerate(conn, follow_ask(conn, shown, err, "definition", "table", table, NULL)));
    if (shown->count == 0)
        OBSTACLE(facts, "the definition of %s is hidden; run GRANT SELECT ON %s TO %s", table, table,
                 conn->feed->account);
    else if (!conn->feed->logs_cascades &&
             g_regex_match_simple(cascade, rowset_text(shown, 0, 1), G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        OBSTACLE(
            facts,
            "%s has a foreign key with CASCADE or SET NULL, whose changes this server does not log; make it "
            "RESTRICT, or keep that table with copy --mode mirror",
            table);
    return PARTREAD_OK;
}

static char *mark_of(const table_facts *facts)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

    for (size_t row = 0; row < facts->columns->count; row++) {
        for (size_t n = FACT_NAME; n <= FACT_IS_NULLABLE; n++) {
            const char *text = rowset_text(facts->columns, row, n);
            g_checksum_update(sum, (const guchar *)(text != NULL ? text : ""),
                              text != NULL ? (gssize)strlen(text) + 1 : 1);
        }
    }
    for (guint i = 0; i < facts->key->len; i++) {
        const uint64_t row = GUINT64_TO_LE(facts->rows[g_array_index(facts->key, size_t, i)]);
        g_checksum_update(sum, (const guchar *)&row, sizeof row);
    }
    return g_strdup_printf(MARK_FORMAT "%.32s%s", g_checksum_get_string(sum),
                           facts->obstacles->len > 0 ? UNFIT_MARK : "");
}

static partread_status inspect(partread_conn *conn, const partread_feed_table *table, table_facts *facts,
                               partread_error *err)
{
    enum { TYPE, ENGINE };
    g_autoptr(rowset) rows = rowset_new();
    const char *name = table->sql_name;

    if (sql_split_name(name, &facts->schema, &facts->name) && facts->schema != NULL)
        TRY(ask_about(conn, facts, "table", rows, err));
    if (!rowset_is(rows, 0, TYPE, "BASE TABLE")) {
        OBSTACLE(facts, "%s %s", name,
                 rows->count == 0 ? "does not exist; leave it out"
                 : rowset_is(rows, 0, TYPE, "VIEW")
                     ? "is a view, which has no rows in the log; follow its tables"
                 : rowset_is(rows, 0, TYPE, "SYSTEM VERSIONED")
                     ? "is system-versioned, so the log has its history among its rows; leave it out"
                     : "is not a plain table; leave it out");
        return PARTREAD_OK;
    }
    if (!rowset_is(rows, 0, ENGINE, "InnoDB"))
        OBSTACLE(facts,
                 "%s is not an InnoDB table, so no snapshot covers it; run ALTER TABLE %s ENGINE = InnoDB",
                 name, name);
    TRY(ask_about(conn, facts, "columns", facts->columns, err));
    find_columns(table, facts);
    TRY(ask_about(conn, facts, "keys", rows, err));
    find_key(table, rows, facts);
    return find_cascades(conn, name, facts, err);
}

partread_status facts_load(partread_conn *conn, const partread_feed_table *table, table_facts *out,
                           partread_error *err)
{
    facts_clear(out);
    *out = (table_facts){.columns = rowset_new(),
                         .rows = g_new0(size_t, table->width),
                         .key = g_array_new(FALSE, FALSE, sizeof(size_t)),
                         .obstacles = g_ptr_array_new_with_free_func(g_free)};
    TRY(inspect(conn, table, out, err));
    out->mark = mark_of(out);
    return PARTREAD_OK;
}

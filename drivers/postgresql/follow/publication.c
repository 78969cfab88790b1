/* publication.c - make the publication, watch its tables, and remove it.
 *
 * Rows are published under their partitions, since the TRUNCATE of one is not sent through its root. The
 * root's entry covers partitions that are yet to be made. Each also gets an entry of its own, for which the
 * server refuses to make it unlogged; nothing would tell afterwards that it had been. */
#include "follow.h"

static void append_entry(GString *sql, const char *publication, const char *verb, const char *table)
{
    g_string_append_printf(sql, "ALTER PUBLICATION %s %s TABLE ONLY %s;", publication, verb, table);
}

static bool lacks_entry(const pg_member *member, bool is_root)
{
    return member->entry == 0 && (is_root || (member->kind == 'r' && member->is_owned));
}

/* Its row is written only where it is wrong, since each position depends on that. */
static partread_status make_publication(partread_conn *conn, partread_error *err)
{
    const pg_follow *follow = conn->follow;
    const bool has_generated = PQserverVersion(conn->pg) >= 180000;
    g_autofree char *options =
        g_strconcat("(publish = 'insert, update, delete, truncate', publish_via_partition_root = false",
                    has_generated ? ", publish_generated_columns = stored)" : ")", NULL);
    g_autofree char *comment = g_strconcat(PG_OWNER_COMMENT, follow->feed->owner, NULL);
    g_autofree char *quoted = pg_quote(comment);
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(conn, rows, err,
                 "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot%s"
                 " FROM pg_publication WHERE pubname = '%s'",
                 has_generated ? " AND pubgencols = 's'" : "", follow->name));
    if (rows->count == 0)
        TRY(pg_query(conn, NULL, err, "CREATE PUBLICATION %s WITH %s", follow->name, options));
    else if (!rowset_flag(rows, 0, 0))
        TRY(pg_query(conn, NULL, err, "ALTER PUBLICATION %s SET %s", follow->name, options));
    return pg_query(conn, NULL, err, "COMMENT ON PUBLICATION %s IS %s", follow->name, quoted);
}

static partread_status change_entries(partread_conn *conn, const pg_catalog *catalog, partread_error *err)
{
    const pg_follow *follow = conn->follow;
    g_autoptr(GString) kept = g_string_new("0"), added = g_string_new(NULL), sql = g_string_new(NULL);
    g_autoptr(rowset) rows = rowset_new();

    for (size_t table = 0; table < follow->feed->table_count; table++) {
        for (size_t i = 0; i < catalog->trees[table].count; i++) {
            const pg_member *member = &catalog->trees[table].members[i];
            if (member->is_filtered || lacks_entry(member, i == 0))
                append_entry(added, follow->name, "ADD", member->name);
            else
                g_string_append_printf(kept, ",%u", member->oid);
        }
    }
    TRY(pg_query(conn, rows, err,
                 "SELECT prrelid::regclass FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid"
                 " WHERE pubname = '%s' AND prrelid <> ALL ('{%s}'::oid[])",
                 follow->name, kept->str));
    for (size_t i = 0; i < rows->count; i++)
        append_entry(sql, follow->name, "DROP", rowset_text(rows, i, 0));
    if (pg_execute(conn, g_string_append(sql, added->str)->str, NULL, err) == PARTREAD_OK)
        return PARTREAD_OK;
    return strcmp(err->sqlstate, "55P03") != 0
               ? err->status
               : error_system(err, PARTREAD_CAUSE_CONFLICT,
                              "could not publish the tables, since another session is altering, vacuuming or "
                              "indexing one; run it again, or raise --lock-timeout");
}

static partread_status publish(partread_conn *conn, partread_error *err)
{
    g_autoptr(GPtrArray) obstacles = g_ptr_array_new_with_free_func(g_free);
    g_auto(pg_catalog) catalog = {0};

    TRY(make_publication(conn, err));
    TRY(pg_catalog_read(conn, false, &catalog, err));
    TRY(change_entries(conn, &catalog, err));
    /* The new tables are locked now, so none can lose its key between this look and the commit. */
    TRY(pg_catalog_read(conn, true, &catalog, err));
    pg_find_table_obstacles(conn, &catalog, obstacles);
    return obstacles->len == 0 ? PARTREAD_OK : error_input(err, "%s", (const char *)obstacles->pdata[0]);
}

partread_status pg_publish(partread_conn *conn, partread_error *err)
{
    TRY(pg_execute(conn, "BEGIN READ WRITE", NULL, err));
    return pg_end_transaction(conn, publish(conn, err), err);
}

/* Gives new partitions their entries. It waits for no lock, and leaves what fails to the next time. */
static partread_status adopt(partread_conn *conn, const char *entries, partread_error *err)
{
    const partread_status status = pg_end_transaction(
        conn, pg_query(conn, NULL, err, "BEGIN READ WRITE; SET LOCAL lock_timeout = 1; %s", entries), err);

    return status == PARTREAD_OK || pg_check_usable(conn, &(partread_error){0}) == PARTREAD_OK ? PARTREAD_OK
                                                                                               : status;
}

partread_status pg_compare(partread_conn *conn, const char *const *earlier, const partread_table_mark **marks,
                           partread_error *err)
{
    pg_follow *follow = conn->follow;
    g_autoptr(GHashTable) missing = pg_streamed(follow);
    g_autoptr(GString) entries = g_string_new(NULL);
    g_auto(pg_catalog) catalog = {0};
    GHashTableIter each;
    void *place = NULL;

    TRY(pg_release_passed_slot(conn, err));
    TRY(pg_catalog_look(conn, false, NULL, &catalog, err));
    partread_table_mark *found = pg_mark_tables(follow->feed, &catalog, &follow->compared);
    for (size_t table = 0; table < follow->feed->table_count; table++) {
        const pg_tree *tree = &catalog.trees[table];
        if (earlier[table] != NULL)
            found[table].changed = pg_mark_change(earlier[table], found[table].mark, tree);
        for (size_t i = 0; i < tree->count; i++) {
            g_hash_table_remove(missing, GUINT_TO_POINTER(tree->members[i].oid));
            if (earlier[table] != NULL && found[table].changed == NULL &&
                lacks_entry(&tree->members[i], false))
                append_entry(entries, follow->name, "ADD", tree->members[i].name);
        }
    }
    for (g_hash_table_iter_init(&each, missing); g_hash_table_iter_next(&each, NULL, &place);) {
        if (found[GPOINTER_TO_SIZE(place)].changed == NULL)
            found[GPOINTER_TO_SIZE(place)].changed = PG_LOST_PARTITION;
    }
    *marks = found;
    return entries->len > 0 ? adopt(conn, entries->str, err) : PARTREAD_OK;
}

/* The slot goes first, so that there is never one whose owner is not known. */
partread_status pg_drop(partread_conn *conn, bool *has_dropped, partread_error *err)
{
    const char *name = conn->follow->name;
    pg_state state;

    *has_dropped = false;
    pg_release_slot(conn->follow);
    TRY(pg_await_slot(conn, &state, err));
    if (state.is_foreign)
        return error_input(err, "the publication %s serves another target; run --drop with that target",
                           name);
    if (state.has_slot)
        TRY(pg_query(conn, NULL, err, "SELECT pg_drop_replication_slot('%s')", name));
    if (state.end.publication != 0)
        TRY(pg_end_transaction(conn, pg_query(conn, NULL, err, "BEGIN READ WRITE; DROP PUBLICATION %s", name),
                               err));
    *has_dropped = state.has_slot || state.end.publication != 0;
    return PARTREAD_OK;
}

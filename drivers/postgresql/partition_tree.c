/* partition_tree.c - notice a partition that is attached or detached, which a reader's locks do not prevent.
 */
#include "postgresql.h"

partread_status pg_read_tree(partread_conn *conn, const char *roots, char **tree, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(
        conn, rows, err,
        "WITH RECURSIVE tree(place, id, version) AS (SELECT place, inhrelid, i.xmin::text"
        " FROM pg_catalog.unnest('{0%s}'::pg_catalog.oid[]) WITH ORDINALITY r(root, place)"
        " JOIN pg_catalog.pg_inherits i ON inhparent = root UNION"
        " SELECT place, inhrelid, i.xmin::text FROM pg_catalog.pg_inherits i JOIN tree ON inhparent = id)"
        " SELECT COALESCE(pg_catalog.string_agg(id::text || '/' || version || ' ', ''"
        " ORDER BY place, id, version), '') FROM tree",
        roots));
    g_free(*tree);
    *tree = g_strdup(rowset_text(rows, 0, 0));
    return PARTREAD_OK;
}

partread_status pg_expect_tree(partread_conn *conn, const char *roots, const char *expected,
                               partread_error *err)
{
    g_autofree char *tree = NULL;

    TRY(pg_read_tree(conn, roots, &tree, err));
    if (g_strcmp0(tree, expected) != 0)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "a partition was attached or detached during the read; run it again");
    return PARTREAD_OK;
}

partread_status pg_watch_partitions(partread_conn *leader, Oid table, partread_error *err)
{
    g_autofree char *root = g_strdup_printf(", %u", table);
    g_autofree char *tree = NULL;

    TRY(pg_read_tree(leader, root, &tree, err));
    g_string_append(leader->listed_roots, root);
    g_string_append(leader->listed_tree, tree);
    return PARTREAD_OK;
}

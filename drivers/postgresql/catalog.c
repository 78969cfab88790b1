/* catalog.c - what the system catalogs say about relations and partitions. */
#include "../kit/indexes.h"
#include "postgresql.h"

enum {
    RELATION_OID,
    RELATION_SQL_NAME,
    RELATION_NAME,
    RELATION_KIND,
    RELATION_IS_SYSTEM,
    RELATION_DEFINITION,
    RELATION_POLICY,
    RELATION_IS_GRANTED,
    RELATION_BLOCK_SIZE,
    RELATION_ROW_WIDTH
};

enum { LEAF_KIND, LEAF_IS_TEMPORARY, LEAF_IS_HEAP, LEAF_BYTES, LEAF_KNOWN_PAGES, LEAF_KNOWN_ROWS };

/* A view may read from a schema that its user cannot, where to_regclass would fail. A view or a function can
 * also read as its owner, under policies from which this user is exempt. */
static partread_status query_relation(partread_conn *conn, const char *name, rowset *rows,
                                      partread_error *err)
{
    return pg_ask(
        conn,
        "SELECT c.oid, pg_catalog.quote_ident(nspname) || '.' || pg_catalog.quote_ident(relname), relname,"
        " relkind, nspname IN ('pg_catalog', 'information_schema'),"
        " CASE relkind WHEN 'v' THEN pg_catalog.rtrim(pg_catalog.pg_get_viewdef(c.oid), ';') END,"
        " CASE WHEN relrowsecurity AND (pg_catalog.row_security_active(c.oid)"
        "  OR EXISTS (SELECT 1 FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_rewrite'::regclass"
        "   AND refclassid = 'pg_catalog.pg_class'::regclass AND refobjid = c.oid)"
        "  OR EXISTS (SELECT 1 FROM pg_catalog.pg_proc WHERE prosecdef)) THEN COALESCE((SELECT "
        "pg_catalog.string_agg("
        "  '(' || pg_catalog.pg_get_expr(polqual, polrelid) || ')', ' AND ') FROM pg_catalog.pg_policy"
        "  WHERE polrelid = c.oid AND polcmd IN ('r', '*')), 'false') END,"
        " pg_catalog.has_table_privilege(c.oid, 'SELECT'), pg_catalog.current_setting('block_size'),"
        " (SELECT 28 + pg_catalog.sum(CASE WHEN attlen > 0 THEN attlen ELSE 16 END)"
        "  FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)"
        " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
        " WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND c.oid = COALESCE("
        "  (SELECT r.oid FROM pg_catalog.pg_class r JOIN pg_catalog.pg_namespace s ON s.oid = r.relnamespace"
        "   WHERE s.nspname = (pg_catalog.parse_ident($1))[1]::name"
        "   AND r.relname = (pg_catalog.parse_ident($1))[2]::name),"
        "  (SELECT pg_catalog.to_regclass($1)::oid))",
        name, rows, err);
}

/* Sizes are the present ones. Statistics give only the rows on a page, which changes slowly. */
static partread_status add_leaves(partread_conn *conn, pg_relation *table, const rowset *found,
                                  partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    TRY(pg_ask(conn,
               "WITH RECURSIVE tree(id) AS (SELECT $1::oid UNION"
               " SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = id)"
               " SELECT relkind, relpersistence = 't', relam IN (0, 2), pg_catalog.pg_relation_size(c.oid),"
               " relpages, reltuples FROM pg_catalog.pg_class c"
               " WHERE c.oid = ANY (ARRAY(SELECT id FROM tree)) AND relkind <> 'p'",
               rowset_text(found, 0, RELATION_OID), rows, err));

    partread_relation *relation = &table->relation;
    const double block_size = rowset_number(found, 0, RELATION_BLOCK_SIZE);
    const double guessed_density = block_size / MAX(rowset_number(found, 0, RELATION_ROW_WIDTH), 28);
    pg_leaf *leaves = BASE_NEW(&conn->base, pg_leaf, rows->count);
    bool has_pages = PQserverVersion(conn->pg) >= 140000 && rowset_flag(found, 0, RELATION_IS_GRANTED);

    for (size_t i = 0; i < rows->count; i++) {
        const double known_pages = rowset_number(rows, i, LEAF_KNOWN_PAGES);
        const double known_rows = rowset_number(rows, i, LEAF_KNOWN_ROWS);
        const double pages = rowset_number(rows, i, LEAF_BYTES) / block_size;
        /* A table that had one page when it was analyzed says little about full pages. */
        const bool is_known = known_rows > 0 && known_pages > 0 && (known_pages >= 2 || pages <= known_pages);

        leaves[i] = (pg_leaf){pages, pages * (is_known ? known_rows / known_pages : MAX(guessed_density, 1))};
        table->pages += pages;
        relation->rows += leaves[i].rows;
        if (rowset_is(rows, i, LEAF_KIND, "f"))
            relation->no_snapshot = rowset_is(found, 0, RELATION_KIND, "f")
                                        ? "is a foreign table"
                                        : "has a foreign table as a partition";
        else if (rowset_is(rows, i, LEAF_KIND, "S"))
            relation->no_snapshot = "is a sequence";
        else if (rowset_flag(rows, i, LEAF_IS_TEMPORARY))
            relation->no_snapshot = "is a temporary table";
        has_pages = has_pages && rowset_flag(rows, i, LEAF_IS_HEAP) && !rowset_is(rows, i, LEAF_KIND, "f") &&
                    !rowset_is(rows, i, LEAF_KIND, "S");
    }
    table->leaves = leaves;
    relation->leaf_count = rows->count;
    relation->bytes = table->pages * block_size;
    relation->row_address = has_pages ? "ctid" : NULL;
    return PARTREAD_OK;
}

/* A column counts only where the index sorts it as a plain comparison does. */
#define INDEX_COLUMNS(count)                                                                                 \
    "SELECT c.relname, indisprimary, indisunique, (SELECT attname FROM pg_catalog.pg_attribute"              \
    "  WHERE attrelid = indrelid AND attnum = indkey[place] AND attcollation = indcollation[place]"          \
    "  AND (SELECT opcdefault FROM pg_catalog.pg_opclass o WHERE o.oid = indclass[place]))"                  \
    " FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid,"                            \
    " pg_catalog.generate_series(0, " count " - 1) place"                                                    \
    " WHERE indrelid = $1::oid AND indisvalid AND indpred IS NULL"                                           \
    " AND relam = (SELECT a.oid FROM pg_catalog.pg_am a WHERE amname = 'btree')"                             \
    " ORDER BY indisprimary DESC, c.relname, place"

static partread_status add_indexes(partread_conn *conn, pg_relation *table, const char *oid,
                                   partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_ask(conn,
               PQserverVersion(conn->pg) >= 110000 ? INDEX_COLUMNS("indnkeyatts") : INDEX_COLUMNS("indnatts"),
               oid, rows, err));
    indexes_build(&conn->base, rows, &table->relation);
    return PARTREAD_OK;
}

/* Citus keeps a table's rows on workers, which share no snapshot. A compressed chunk of TimescaleDB has no
 * ctid. */
static partread_status heed_extensions(partread_conn *conn, partread_relation *table, const char *oid,
                                       partread_error *err)
{
    g_autoptr(rowset) shards = rowset_new();
    g_autoptr(rowset) chunks = rowset_new();

    if (conn->has_citus)
        TRY(pg_ask(conn, "SELECT 1 FROM pg_catalog.pg_dist_partition WHERE logicalrelid = $1::oid", oid,
                   shards, err));
    if (conn->has_timescale)
        TRY(pg_ask(conn,
                   "SELECT 1 FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class c ON c.oid = inhrelid"
                   " WHERE $1::oid IN (inhparent, inhrelid) AND NOT relispartition LIMIT 1",
                   oid, chunks, err));
    if (shards->count > 0) {
        table->no_snapshot = "is a table of Citus, whose workers share no snapshot";
        table->traits |= PARTREAD_TABLE_TORN;
    }
    if (shards->count > 0 || chunks->count > 0)
        table->row_address = NULL;
    return PARTREAD_OK;
}

static partread_status load_relation(partread_conn *conn, const char *name, pg_relation **out,
                                     partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();
    driver_base *base = &conn->base;
    partread_error failure;

    /* Text that is no name is refused, and names nothing. */
    if (query_relation(conn, name, rows, &failure) != PARTREAD_OK && failure.status != PARTREAD_ERR_INPUT) {
        *err = failure;
        return err->status;
    }
    if (rows->count == 0)
        return PARTREAD_OK;

    pg_relation *table = BASE_NEW(base, pg_relation, 1);
    table->oid = (Oid)rowset_number(rows, 0, RELATION_OID);
    table->is_partitioned = rowset_is(rows, 0, RELATION_KIND, "p");
    table->relation = (partread_relation){
        .sql_name = base_copy(base, rowset_text(rows, 0, RELATION_SQL_NAME)),
        .name = base_copy(base, rowset_text(rows, 0, RELATION_NAME)),
        .is_view = rowset_is(rows, 0, RELATION_KIND, "v"),
        .definition = base_copy(base, rowset_text(rows, 0, RELATION_DEFINITION)),
        .row_policy = base_copy(base, rowset_text(rows, 0, RELATION_POLICY)),
        .no_snapshot = rowset_flag(rows, 0, RELATION_IS_SYSTEM) ? "is part of the system catalog" : NULL,
    };
    if (!table->relation.is_view) {
        TRY(add_leaves(conn, table, rows, err));
        TRY(add_indexes(conn, table, rowset_text(rows, 0, RELATION_OID), err));
        TRY(heed_extensions(conn, &table->relation, rowset_text(rows, 0, RELATION_OID), err));
    }
    *out = table;
    return PARTREAD_OK;
}

partread_status pg_relation_named(partread_conn *conn, const char *name, const partread_relation **out,
                                  partread_error *err)
{
    pg_relation *table = g_hash_table_lookup(conn->base.relations, name);

    if (table == NULL)
        TRY(load_relation(conn, name, &table, err));
    *out = base_keep_relation(&conn->base, name, table != NULL ? &table->relation : NULL);
    return PARTREAD_OK;
}

/* A constraint is printed without its key's collation and operator class. Where those are not the column's,
 * it holds for other rows than the partition has. */
static partread_status has_plain_keys(partread_conn *conn, Oid table, bool *out, partread_error *err)
{
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(conn, rows, err,
                 "WITH RECURSIVE tree(id) AS (SELECT %u::oid UNION"
                 " SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = id)"
                 " SELECT 1 FROM tree JOIN pg_catalog.pg_partitioned_table ON partrelid = id,"
                 " pg_catalog.generate_series(0, partnatts - 1) place"
                 " WHERE partcollation[place] <> COALESCE((SELECT attcollation FROM pg_catalog.pg_attribute"
                 "  WHERE attrelid = id AND attnum = partattrs[place]), 0)"
                 " OR NOT (SELECT opcdefault FROM pg_catalog.pg_opclass o WHERE o.oid = partclass[place])",
                 table));
    *out = rows->count == 0;
    return PARTREAD_OK;
}

/* A grant on the parent does not open a leaf, so each is selected by its constraint. */
partread_status pg_partitions(partread_conn *conn, const partread_relation *table,
                              const partread_partition **out, size_t *count, partread_error *err)
{
    const pg_relation *parent = (const pg_relation *)table;
    g_autoptr(rowset) rows = rowset_new();

    if (parent->is_partitioned) {
        bool is_plain = false;
        TRY(pg_watch_partitions(conn, parent->oid, err));
        TRY(has_plain_keys(conn, parent->oid, &is_plain, err));
        TRY(pg_query(
            conn, rows, err,
            "WITH RECURSIVE tree(id, path) AS (SELECT %u::oid, ARRAY[]::oid[] UNION ALL"
            " SELECT inhrelid, path || inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = id)"
            " SELECT relname, %s,"
            " pg_catalog.pg_relation_size(id) FROM tree JOIN pg_catalog.pg_class c ON c.oid = id"
            " WHERE relkind <> 'p' ORDER BY path",
            parent->oid,
            is_plain ? "COALESCE(pg_catalog.pg_get_partition_constraintdef(id), '1=1')"
                     : "'tableoid = ' || id"));
    }

    partread_partition *partitions = BASE_NEW(&conn->base, partread_partition, rows->count);
    for (size_t i = 0; i < rows->count; i++)
        partitions[i] = (partread_partition){.name = base_copy(&conn->base, rowset_text(rows, i, 0)),
                                             .selector = base_copy(&conn->base, rowset_text(rows, i, 1)),
                                             .bytes = rowset_number(rows, i, 2)};
    *out = partitions;
    *count = rows->count;
    return PARTREAD_OK;
}

/* Without statistics, a row is taken to have 100 bytes. A table that is dropped meanwhile has no size. */
partread_status pg_tables(partread_conn *conn, const char *schema, const partread_table **out, size_t *count,
                          partread_error *err)
{
    g_autofree char *quoted = schema != NULL ? pg_quote(schema) : NULL;
    g_autoptr(rowset) rows = rowset_new();

    TRY(pg_query(
        conn, rows, err,
        "WITH RECURSIVE tree(schema, name, id) AS (SELECT nspname, relname, c.oid"
        "  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
        "  WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname %s%s"
        " UNION ALL SELECT schema, name, inhrelid FROM tree JOIN pg_catalog.pg_inherits ON inhparent = id"
        "  JOIN pg_catalog.pg_class c ON c.oid = inhrelid AND relispartition)"
        " SELECT schema, name, pg_catalog.sum(bytes * CASE WHEN reltuples > 0 AND relpages > 0"
        "  THEN reltuples / relpages / pg_catalog.current_setting('block_size')::float8 ELSE 0.01 END),"
        " pg_catalog.sum(bytes), pg_catalog.quote_ident(schema) || '.' || pg_catalog.quote_ident(name)"
        " FROM tree JOIN pg_catalog.pg_class c ON c.oid = id, pg_catalog.pg_relation_size(id) bytes"
        " GROUP BY schema, name ORDER BY schema, name",
        schema != NULL ? "= " : "!~ ", schema != NULL ? quoted : "'^(pg_|information_schema$)'"));
    *out = rowset_tables(rows, &conn->base);
    *count = rows->count;
    return PARTREAD_OK;
}

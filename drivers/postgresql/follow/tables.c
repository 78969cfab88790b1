/* tables.c - read a feed's tables from the catalog. Nothing here locks a table. */
#include "follow.h"

enum {
    MEMBER_TABLE,
    MEMBER_OID,
    MEMBER_NAME,
    MEMBER_LETTERS,
    MEMBER_LINK,
    MEMBER_ENTRY,
    MEMBER_STORAGE,
    MEMBER_PRIMARY_KEY,
    MEMBER_IS_PARTITION,
    MEMBER_IS_BORN,
    MEMBER_IS_ORIGINAL,
    MEMBER_IS_FILTERED,
    MEMBER_IS_OWNED,
    MEMBER_HIDES_ROWS,
    MEMBER_IS_SHARDED,
    MEMBER_PUBLICATION
};

/* The parameter is an array of the publication's name and then those of the tables. */
static const char MEMBERS[] =
    "WITH RECURSIVE tree(place, id, link, step) AS ("
    " SELECT place - 1, to_regclass(name)::oid, '0', 0::int8"
    " FROM unnest(($1::text[])[2:]) WITH ORDINALITY n(name, place) UNION ALL"
    " SELECT place, inhrelid, i.xmin::text, i.cmin::text::int8 FROM tree JOIN pg_inherits i ON inhparent = "
    "id)"
    " SELECT place, c.oid, c.oid::regclass, concat(relkind, relpersistence, relreplident), link, r.oid,"
    /* VACUUM FULL and TRUNCATE keep a TOAST table, and ALTER TABLE makes a new one. */
    " COALESCE(NULLIF(reltoastrelid, 0), relfilenode),"
    " (SELECT min(k.oid) FROM pg_constraint k WHERE conrelid = c.oid AND contype = 'p'), relispartition,"
    /* ATTACH writes every column's row in the same command as the link. CREATE has written them before. */
    " EXISTS (SELECT FROM pg_attribute a WHERE attrelid = c.oid AND attnum > 0 AND attinhcount > 0"
    "  AND a.xmin::text = link AND a.cmin::text::int8 < step OFFSET 0),"
    " relfilenode = c.oid OR reltoastrelid < relfilenode AND (SELECT count(*) = 2 AND"
    "  min(a.xmin::text) = max(a.xmin::text) FROM pg_attribute a"
    "  WHERE attrelid IN (c.oid, reltoastrelid) AND attnum = -1),"
    " COALESCE(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL,"
    " pg_has_role(relowner, 'USAGE'), relrowsecurity AND row_security_active(c.oid),"
    /* Citus gives each of its tables such a trigger. */
    " relhastriggers AND EXISTS (SELECT FROM pg_trigger JOIN pg_proc f ON f.oid = tgfoid"
    "  WHERE tgrelid = c.oid AND proname = 'citus_truncate_trigger' OFFSET 0), " PG_PUBLICATION_NUMBER
    " FROM tree JOIN pg_class c ON c.oid = id LEFT JOIN pg_publication p ON pubname = ($1::text[])[1]"
    " LEFT JOIN pg_publication_rel r ON prrelid = c.oid AND prpubid = p.oid"
    " ORDER BY place, link <> '0', c.oid";

enum {
    ATTRIBUTE_MEMBER,
    ATTRIBUTE_NAME,
    ATTRIBUTE_NUMBER,
    ATTRIBUTE_TYPE,
    ATTRIBUTE_MODIFIER,
    ATTRIBUTE_VERSION,
    ATTRIBUTE_PARTS,
    ATTRIBUTE_IS_LOGGED,
    ATTRIBUTE_IS_PRIMARY,
    ATTRIBUTE_IS_IDENTITY
};

#define IN_INDEX(condition)                                                                                  \
    "EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate AND indisvalid AND " condition     \
    " AND a.attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) OFFSET 0)"

/* The parameter is an array of OIDs, with 0 for a member whose columns are not needed. */
static const char ATTRIBUTES[] =
    "SELECT place - 1, attname, attnum, atttypid, atttypmod, a.xmin, CASE WHEN atttypid >= 16384 THEN ("
    " WITH RECURSIVE part(id) AS (SELECT a.atttypid UNION SELECT inner_id FROM part"
    "  JOIN pg_type t ON t.oid = part.id, LATERAL (SELECT typbasetype UNION ALL SELECT typelem"
    "  UNION ALL SELECT f.atttypid FROM pg_attribute f WHERE f.attrelid = typrelid AND f.attnum > 0"
    "  UNION ALL SELECT rngsubtype FROM pg_range g WHERE typtype IN ('r', 'm')"
    "  AND t.oid IN (rngtypid, (to_jsonb(g) ->> 'rngmultitypid')::oid)) i(inner_id) WHERE inner_id >= "
    "16384)"
    " SELECT string_agg(item, ' ' ORDER BY item COLLATE \"C\") FROM part, LATERAL ("
    "  SELECT concat(e.oid, ':', e.xmin) FROM pg_enum e WHERE enumtypid = part.id UNION ALL"
    "  SELECT concat_ws(':', part.id, f.attnum, f.atttypid, f.atttypmod) FROM pg_type t"
    "  JOIN pg_attribute f ON f.attrelid = typrelid AND f.attnum > 0 WHERE t.oid = part.id) i(item)) END,"
    " attgenerated = '' OR attgenerated = 's' AND current_setting('server_version_num')::int >= 180000,"
    " " IN_INDEX("indisprimary") ", relreplident = 'f' OR " IN_INDEX(
        "CASE relreplident WHEN 'd' THEN "
        "indisprimary WHEN 'i' THEN indisreplident "
        "END") " FROM unnest($1::oid[]) WITH "
               "ORDINALITY n(id, place) JOIN "
               "pg_class c ON c.oid = n.id"
               " JOIN pg_attribute a ON attrelid = "
               "c.oid AND attnum > 0 AND NOT "
               "attisdropped ORDER BY place, attnum";

static uint32_t number_at(const rowset *rows, size_t row, size_t column)
{
    return (uint32_t)rowset_number(rows, row, column);
}

static pg_member member_at(const rowset *rows, size_t row)
{
    const char *letters = rowset_text(rows, row, MEMBER_LETTERS);

    return (pg_member){.oid = number_at(rows, row, MEMBER_OID),
                       .name = rowset_text(rows, row, MEMBER_NAME),
                       .kind = letters[0],
                       .persistence = letters[1],
                       .identity = letters[2],
                       .link = number_at(rows, row, MEMBER_LINK),
                       .entry = number_at(rows, row, MEMBER_ENTRY),
                       .storage = number_at(rows, row, MEMBER_STORAGE),
                       .primary_key = number_at(rows, row, MEMBER_PRIMARY_KEY),
                       .is_partition = rowset_flag(rows, row, MEMBER_IS_PARTITION),
                       .is_born = rowset_flag(rows, row, MEMBER_IS_BORN),
                       .is_original = rowset_flag(rows, row, MEMBER_IS_ORIGINAL),
                       .is_filtered = rowset_flag(rows, row, MEMBER_IS_FILTERED),
                       .is_owned = rowset_flag(rows, row, MEMBER_IS_OWNED),
                       .hides_rows = rowset_flag(rows, row, MEMBER_HIDES_ROWS),
                       .is_sharded = rowset_flag(rows, row, MEMBER_IS_SHARDED)};
}

static pg_attribute attribute_at(const rowset *rows, size_t row)
{
    return (pg_attribute){.name = rowset_text(rows, row, ATTRIBUTE_NAME),
                          .number = number_at(rows, row, ATTRIBUTE_NUMBER),
                          .type = number_at(rows, row, ATTRIBUTE_TYPE),
                          .modifier = (int32_t)rowset_number(rows, row, ATTRIBUTE_MODIFIER),
                          .version = number_at(rows, row, ATTRIBUTE_VERSION),
                          .parts = rowset_text(rows, row, ATTRIBUTE_PARTS),
                          .is_logged = rowset_flag(rows, row, ATTRIBUTE_IS_LOGGED),
                          .is_primary = rowset_flag(rows, row, ATTRIBUTE_IS_PRIMARY),
                          .is_identity = rowset_flag(rows, row, ATTRIBUTE_IS_IDENTITY)};
}

partread_status pg_catalog_read(partread_conn *conn, bool is_deep, pg_catalog *out, partread_error *err)
{
    g_autoptr(GString) oids = g_string_new("{");

    pg_catalog_clear(out);
    rowset *rows = out->member_rows = rowset_new();
    TRY(pg_ask(conn, MEMBERS, conn->follow->names, rows, err));
    out->member_count = rows->count;
    out->members = g_new(pg_member, rows->count + 1);
    out->trees = g_new0(pg_tree, conn->follow->feed->table_count + 1);
    out->publication = pg_hex(rowset_text(rows, 0, MEMBER_PUBLICATION));
    for (size_t i = 0; i < rows->count; i++) {
        pg_tree *tree = &out->trees[number_at(rows, i, MEMBER_TABLE)];
        out->members[i] = member_at(rows, i);
        if (tree->count++ == 0)
            tree->members = &out->members[i];
        g_string_append_printf(oids, "%s%u", i > 0 ? "," : "",
                               is_deep || tree->count == 1 ? out->members[i].oid : 0);
    }

    rows = out->attribute_rows = rowset_new();
    TRY(pg_ask(conn, ATTRIBUTES, g_string_append_c(oids, '}')->str, rows, err));
    out->attributes = g_new(pg_attribute, rows->count + 1);
    for (size_t i = 0; i < rows->count; i++) {
        pg_member *member = &out->members[number_at(rows, i, ATTRIBUTE_MEMBER)];
        out->attributes[i] = attribute_at(rows, i);
        if (member->width++ == 0)
            member->attributes = &out->attributes[i];
    }
    return PARTREAD_OK;
}

partread_status pg_catalog_look(partread_conn *conn, bool is_deep, const char *snapshot, pg_catalog *out,
                                partread_error *err)
{
    g_autofree char *quoted = snapshot != NULL ? pg_quote(snapshot) : g_strdup("");
    partread_status status = pg_query(conn, NULL, err, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY%s%s",
                                      snapshot != NULL ? "; SET TRANSACTION SNAPSHOT " : "", quoted);

    if (status == PARTREAD_OK)
        status = pg_catalog_read(conn, is_deep, out, err);
    return pg_end_transaction(conn, status, err);
}

void pg_catalog_clear(pg_catalog *catalog)
{
    g_clear_pointer(&catalog->member_rows, rowset_free);
    g_clear_pointer(&catalog->attribute_rows, rowset_free);
    g_free(catalog->members);
    g_free(catalog->attributes);
    g_free(catalog->trees);
    *catalog = (pg_catalog){0};
}

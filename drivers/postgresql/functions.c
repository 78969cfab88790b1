/* functions.c - what the system catalogs say about a function and its namesakes. */
#include "oids.h"
#include "postgresql.h"

/* What came with the server or an extension is taken at its word if that is IMMUTABLE, and so is compiled
 * code. An aggregate stands for the functions that it calls. To a SECURITY DEFINER, "$user" is another
 * schema. */
static partread_status query_functions(partread_conn *conn, const char *name, rowset *rows,
                                       partread_error *err)
{
    const int version = PQserverVersion(conn->pg);
    g_autofree char *quoted = pg_quote(name);

    return pg_query(
        conn, rows, err,
        "SELECT provolatile = 'v', a.aggfnoid IS NOT NULL, proretset, is_built_in,"
        " pg_catalog.array_to_string(proconfig, ' ') LIKE '%%search_path=%%' OR prosecdef AND EXISTS (SELECT "
        "1"
        "  FROM pg_catalog.pg_namespace WHERE nspname IN (pg_catalog.pg_get_userbyid(proowner), "
        "current_user)),"
        " CASE WHEN is_built_in THEN provolatile = 'i' WHEN a.aggfnoid IS NULL AND provolatile = 'i' THEN"
        "  lanname IN ('c', 'internal') OR EXISTS (SELECT 1 FROM pg_catalog.pg_depend"
        "  WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid = p.oid AND deptype = 'e') END,"
        " CASE WHEN is_built_in THEN NULL WHEN lanname IN ('sql', 'plpgsql') THEN %s"
        "  ELSE 'SELECT ' || (SELECT pg_catalog.string_agg(pg_catalog.quote_ident(s.proname) || '()', ', ')"
        "  FROM pg_catalog.pg_proc s WHERE s.oid = ANY (ARRAY[aggtransfn, aggfinalfn]::oid[])) END,"
        " CASE WHEN NOT is_built_in THEN pg_catalog.pg_get_expr(proargdefaults, 0) END"
        " FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang"
        " LEFT JOIN pg_catalog.pg_aggregate a ON aggfnoid = p.oid,"
        " LATERAL (SELECT p.oid < %d AS is_built_in) origin WHERE proname = %s",
        version >= 140000 ? "COALESCE(pg_catalog.pg_get_function_sqlbody(p.oid), prosrc)" : "prosrc",
        OID_FIRST_NOT_BUILT_IN, quoted);
}

partread_status pg_function(partread_conn *conn, const char *name, partread_function *out,
                            partread_error *err)
{
    enum { IS_VOLATILE, IS_AGGREGATE, RETURNS_ROWS, IS_BUILT_IN, HAS_PATH, IS_TRUSTED, BODY, DEFAULTS };
    g_autoptr(rowset) rows = rowset_new();
    g_autoptr(GString) bodies = g_string_new(NULL);
    bool has_built_in = false, has_unread = false;

    TRY(query_functions(conn, name, rows, err));
    *out = (partread_function){.returns_rows = true};
    for (size_t i = 0; i < rows->count; i++) {
        const bool is_built_in = rowset_flag(rows, i, IS_BUILT_IN);
        const bool is_trusted = rowset_flag(rows, i, IS_TRUSTED);
        const char *body = is_trusted ? NULL : rowset_text(rows, i, BODY);

        out->is_volatile = out->is_volatile || rowset_flag(rows, i, IS_VOLATILE);
        out->is_aggregate = out->is_aggregate || rowset_flag(rows, i, IS_AGGREGATE);
        out->is_opaque = out->is_opaque || (!is_trusted && body == NULL);
        has_built_in = has_built_in || is_built_in;
        has_unread = has_unread || (!is_trusted && body == NULL && !is_built_in);
        if (rowset_text(rows, i, DEFAULTS) != NULL)
            g_string_append_printf(bodies, "SELECT %s;", rowset_text(rows, i, DEFAULTS));
        if (body == NULL)
            continue;
        g_string_append_printf(bodies, "%s\n;", body);
        out->returns_rows = out->returns_rows && rowset_flag(rows, i, RETURNS_ROWS);
        out->schema = rowset_flag(rows, i, HAS_PATH) ? "" : out->schema;
    }
    /* The dialect's word for a built-in function does not cover a user's namesake. */
    out->is_volatile = out->is_volatile || (has_built_in && has_unread);
    if (!out->is_volatile && bodies->len > 0)
        out->body = base_copy(&conn->base, bodies->str);
    return PARTREAD_OK;
}

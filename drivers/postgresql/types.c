/* types.c - describe a result's columns, and write their values back as SQL. */
#include "../kit/kinds.h"
#include "../kit/sqltext.h"
#include "oids.h"
#include "postgresql.h"

#define FIRST_NOT_BUILT_IN G_STRINGIFY(OID_FIRST_NOT_BUILT_IN)

/* PARTREAD_KIND_OTHER where it takes the catalog to tell. */
static partread_kind builtin_kind(Oid type)
{
    if (type == OID_OID)
        return PARTREAD_KIND_OTHER;
    return type == OID_TID || type == OID_CIDR ? PARTREAD_KIND_ORDERED
                                               : kind_of_type(pg_value_type(type, -1).id);
}

partread_field_form pg_form(Oid type)
{
    return pg_form_of(builtin_kind(type));
}

static partread_status find_kind(partread_conn *conn, Oid type, partread_kind *kind, partread_error *err)
{
    enum { TYPE_CLASS, TYPE_CATEGORY, TYPE_INNER, TYPE_IS_COMPARABLE };
    void *known = NULL;

    *kind = builtin_kind(type);
    if (*kind != PARTREAD_KIND_OTHER)
        return PARTREAD_OK;
    if (g_hash_table_lookup_extended(conn->kinds, GUINT_TO_POINTER(type), NULL, &known)) {
        *kind = *(const partread_kind *)known;
        return PARTREAD_OK;
    }

    /* Operators outside the search path would be passed over for those of another type. */
    g_autoptr(rowset) rows = rowset_new();
    TRY(pg_query(
        conn, rows, err,
        "SELECT typtype, typcategory, CASE WHEN typtype = 'd' THEN typbasetype"
        "  WHEN typtype = 'r' THEN (SELECT rngsubtype FROM pg_catalog.pg_range WHERE rngtypid = t.oid)"
        "  WHEN typcategory = 'A' THEN typelem END,"
        " (SELECT pg_catalog.count(*) = 2 FROM pg_catalog.pg_opclass c"
        "  JOIN pg_catalog.pg_am a ON a.oid = opcmethod WHERE opcintype = t.oid AND opcdefault"
        "  AND amname IN ('btree', 'hash') AND pg_catalog.pg_opclass_is_visible(c.oid))"
        " FROM pg_catalog.pg_type t WHERE t.oid = %u",
        type));

    const Oid inner = (Oid)rowset_number(rows, 0, TYPE_INNER);
    if (inner != InvalidOid) {
        TRY(find_kind(conn, inner, kind, err));
        if (*kind != PARTREAD_KIND_OTHER && !rowset_is(rows, 0, TYPE_CLASS, "d"))
            *kind = PARTREAD_KIND_ORDERED;
    } else if (rowset_is(rows, 0, TYPE_CLASS, "e")) {
        *kind = PARTREAD_KIND_ORDERED;
    } else if (rowset_flag(rows, 0, TYPE_IS_COMPARABLE) && rowset_is(rows, 0, TYPE_CLASS, "b")) {
        *kind = rowset_is(rows, 0, TYPE_CATEGORY, "S") ? PARTREAD_KIND_TEXT : PARTREAD_KIND_ORDERED;
    }
    g_hash_table_insert(conn->kinds, GUINT_TO_POINTER(type),
                        base_keep(&conn->base, g_memdup2(kind, sizeof *kind)));
    return PARTREAD_OK;
}

enum {
    NAMED_TYPE,
    NAMED_TABLE,
    NAMED_COLUMN,
    NAMED_IS_NOT_NULL,
    NAMED_ELEMENT,
    NAMED_IS_ENUM,
    NAMED_DECLARATION
};

/* Gives the connection's description a row for each column, with the fields above. A reader keeps its tables
 * locked, so the last answer still holds for it. */
static partread_status name_columns(partread_conn *conn, const PGresult *shape, partread_error *err)
{
    g_autoptr(GString) values = g_string_new(NULL);

    for (int i = 0; i < PQnfields(shape); i++)
        g_string_append_printf(values, "%s%u %d %u %d", i > 0 ? "," : "", PQftype(shape, i), PQfmod(shape, i),
                               PQftable(shape, i), PQftablecol(shape, i));
    if (!conn->base.settings->is_target && g_strcmp0(values->str, conn->described) == 0)
        return pg_query(conn, NULL, err, "SELECT");
    g_clear_pointer(&conn->described, g_free);
    rowset_clear(conn->description);
    TRY(pg_ask(
        conn,
        "SELECT pg_catalog.format_type(type_id, -1),"
        " (SELECT pg_catalog.quote_ident(nspname) || '.' || pg_catalog.quote_ident(relname)"
        "  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
        "  WHERE c.oid = table_id),"
        " (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = table_id AND attnum = number),"
        /* From version 18 on, such a constraint may leave out old rows, or those of heirs. */
        " (SELECT attnotnull AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_constraint WHERE conrelid = table_id"
        "  AND contype = 'n' AND conkey[1] = number AND (connoinherit OR NOT convalidated))"
        "  FROM pg_catalog.pg_attribute WHERE attrelid = table_id AND attnum = number),"
        /* The text of int2vector, oidvector and box[] is not that of other arrays. */
        " (SELECT typelem FROM pg_catalog.pg_type WHERE oid = type_id AND typdelim = ','"
        "  AND typoutput = 'pg_catalog.array_out'::pg_catalog.regproc),"
        " (SELECT typtype = 'e' FROM pg_catalog.pg_type WHERE oid = type_id),"
        " (SELECT pg_catalog.format_type(oid, modifier) FROM pg_catalog.pg_type"
        "  WHERE oid = type_id AND oid < " FIRST_NOT_BUILT_IN " AND typtype <> 'p')"
        /* The inner SELECT hides the list's length, so that one plan serves all. */
        " FROM (SELECT place, pg_catalog.split_part(item, ' ', 1)::oid AS type_id,"
        "  pg_catalog.split_part(item, ' ', 2)::int AS modifier,"
        " pg_catalog.split_part(item, ' ', 3)::oid AS table_id,"
        "  pg_catalog.split_part(item, ' ', 4)::int AS number"
        "  FROM pg_catalog.unnest((SELECT pg_catalog.string_to_array($1, ',')))"
        "  WITH ORDINALITY u(item, place) OFFSET 0) v"
        " ORDER BY place",
        values->str, conn->description, err));
    conn->described = g_strdup(values->str);
    return PARTREAD_OK;
}

/* The server names a domain's base type for a column, but not for the elements of an array. */
static partread_status leave_domains(partread_conn *conn, Oid *type, int32_t *modifier, partread_error *err)
{
    while (*type >= OID_FIRST_NOT_BUILT_IN) {
        g_autoptr(rowset) rows = rowset_new();
        TRY(pg_query(conn, rows, err, "SELECT typbasetype, typtypmod FROM pg_catalog.pg_type WHERE oid = %u",
                     *type));
        *type = (Oid)rowset_number(rows, 0, 0);
        *modifier = (int32_t)rowset_number(rows, 0, 1);
    }
    return PARTREAD_OK;
}

static partread_status find_value_type(partread_conn *conn, const PGresult *shape, const rowset *names,
                                       size_t i, partread_type *type, partread_error *err)
{
    Oid element = (Oid)rowset_number(names, i, NAMED_ELEMENT);
    const bool is_array = element != InvalidOid;
    const Oid own = rowset_flag(names, i, NAMED_IS_ENUM) ? OID_TEXT : PQftype(shape, (int)i);
    int32_t modifier = PQfmod(shape, (int)i);

    TRY(leave_domains(conn, &element, &modifier, err));
    *type = pg_value_type(is_array ? element : own, modifier);
    type->is_array = is_array;
    type->is_not_null = rowset_flag(names, i, NAMED_IS_NOT_NULL);
    type->declaration = base_copy(&conn->base, rowset_text(names, i, NAMED_DECLARATION));
    return PARTREAD_OK;
}

partread_status pg_shape(partread_conn *conn, const char *sql, PGresult **shape, partread_error *err)
{
    TRY(pg_check_usable(conn, err));
    TRY(pg_flush(conn, PQsendPrepare(conn->pg, "", sql, 0, NULL), err));
    TRY(pg_finish(conn, NULL, err));
    TRY(pg_flush(conn, PQsendDescribePrepared(conn->pg, ""), err));
    return pg_finish(conn, shape, err);
}

partread_status pg_count_columns(partread_conn *conn, const char *sql, size_t *count, partread_error *err)
{
    g_autoptr(PGresult) shape = NULL;

    TRY(pg_shape(conn, sql, &shape, err));
    *count = (size_t)PQnfields(shape);
    return PARTREAD_OK;
}

partread_status pg_describe(partread_conn *conn, const char *sql, const partread_column **columns,
                            size_t *count, partread_error *err)
{
    g_autoptr(PGresult) shape = NULL;
    const rowset *names = conn->description;

    TRY(pg_shape(conn, sql, &shape, err));
    if (PQnparams(shape) > 0)
        return error_input(err,
                           "the query has a parameter such as $1; write [[param:NAME]] and give --param");
    TRY(name_columns(conn, shape, err));

    const size_t width = (size_t)PQnfields(shape);
    partread_column *described = BASE_NEW(&conn->base, partread_column, width + 1);
    for (size_t i = 0; i < width; i++) {
        described[i] =
            (partread_column){.name = base_copy(&conn->base, PQfname(shape, (int)i)),
                              .type = base_copy(&conn->base, rowset_text(names, i, NAMED_TYPE)),
                              .origin_column = base_copy(&conn->base, rowset_text(names, i, NAMED_COLUMN))};
        TRY(find_value_type(conn, shape, names, i, &described[i].value_type, err));
        if (described[i].origin_column != NULL)
            described[i].origin_table = base_copy(&conn->base, rowset_text(names, i, NAMED_TABLE));
        TRY(find_kind(conn, PQftype(shape, (int)i), &described[i].kind, err));
    }
    *columns = described;
    *count = width;
    return PARTREAD_OK;
}

char *pg_quote(const char *text)
{
    g_autofree char *quoted = sql_quote_string(text, strlen(text), true);

    return g_strconcat(strchr(text, '\\') != NULL ? "E" : "", quoted, NULL);
}

/* A quoted value takes the type of the column that it is compared with, so indexes apply. */
char *pg_literal(partread_conn *conn, const partread_column *column, const partread_field *value, bool typed)
{
    const bool has_cast = typed && column->type != NULL && column->type[0] != '\0';
    g_autofree char *text = NULL;

    (void)conn;
    if (value->form == PARTREAD_FIELD_NULL) {
        text = g_strdup("NULL");
    } else if (value->form == PARTREAD_FIELD_BINARY) {
        text = sql_hex("E'\\\\x", value);
    } else if (!has_cast && column->kind == PARTREAD_KIND_INTEGER && sql_is_number(value)) {
        text = sql_number(value, typed);
    } else if (value->size == 0 || g_utf8_validate_len(value->data, value->size, NULL)) {
        g_autofree char *terminated = g_strndup(value->size > 0 ? value->data : "", value->size);
        text = pg_quote(terminated);
    } else {
        return NULL;
    }
    return has_cast ? g_strdup_printf("CAST(%s AS %s)", text, column->type) : g_steal_pointer(&text);
}

#include "sink/table/convert/limits.h"

#include "base/value/moment.h"
#include "base/value/plain.h"
#include "sink/ddl/type_map.h"

enum { PART_COLUMN, PART_DEPTH, PART_KIND, PART_DECLARATION };

void limits_free(column_limits *m)
{
    if (m == NULL)
        return;
    g_clear_pointer(&m->parts, g_ptr_array_unref);
    g_clear_pointer(&m->labels, g_hash_table_unref);
    g_free(m);
}

static column_limits *limits_new(limits_kind kind, int32_t size)
{
    column_limits *m = g_new(column_limits, 1);

    *m = (column_limits){.kind = kind, .column.type = "", .size = size};
    return m;
}

/* Leaves *at on the closing quote. */
static GBytes *take_label(const char **at)
{
    GString *label = g_string_new(NULL);
    const char *c = *at + 1;

    for (; *c != '\0' && (*c != '\'' || c[1] == '\''); c++) {
        const bool is_escape = *c == '\\' && c[1] != '\0';
        c += is_escape || *c == '\'';
        g_string_append_c(label, !is_escape  ? *c
                                 : *c == 'n' ? '\n'
                                 : *c == 'r' ? '\r'
                                 : *c == '0' ? '\0'
                                             : *c);
    }
    *at = c - (*c == '\0');
    return g_string_free_to_bytes(label);
}

column_limits *limits_from_oddity(const char *oddity)
{
    if (oddity == NULL)
        return NULL;
    if (g_str_has_prefix(oddity, "scale "))
        return limits_new(LIMITS_MONEY, (int32_t)strtol(oddity + strlen("scale "), NULL, 10));
    if (strcmp(oddity, "any") == 0)
        return limits_new(LIMITS_ANY, 0);
    if (strcmp(oddity, "short_year") == 0)
        return limits_new(LIMITS_SHORT_YEAR, 0);
    if (strchr(oddity, '\'') == NULL)
        return NULL;

    column_limits *m = limits_new(g_str_has_prefix(oddity, "set") ? LIMITS_SET : LIMITS_ENUM, 0);
    m->labels = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    m->has_doubtful_labels = strchr(oddity, '?') != NULL;
    for (const char *at = strchr(oddity, '\''); at != NULL; at = strchr(at + 1, '\'')) {
        m->has_doubtful_labels = m->has_doubtful_labels || (at > oddity && at[-1] == 'x');
        g_hash_table_insert(m->labels, take_label(&at), GUINT_TO_POINTER(++m->label_count));
    }
    return m;
}

/* A row for each label: its place, and the number that stands for it. */
static char *list_places(const column_limits *m)
{
    GString *rows = g_string_new(NULL);

    for (guint i = 0; i < m->label_count; i++)
        g_string_append_printf(rows, "%s(%u, %" G_GUINT64_FORMAT ")", i > 0 ? ", " : "", i + 1,
                               m->kind == LIMITS_SET ? UINT64_C(1) << (i % 64) : i + 1);
    return g_string_free(rows, FALSE);
}

partread_status limits_confirm_labels(column_limits *m, target_conn *conn, const char *column,
                                      partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    if (m == NULL || !m->has_doubtful_labels || target_db_entry(conn->db, "labels", NULL) == NULL)
        return PARTREAD_OK;
    fields_set_name(&conn->fields, "labels", "partread_labels");
    fields_set(&conn->fields, "column", g_strdup(column));
    fields_set(&conn->fields, "places", list_places(m));
    if (target_run(conn, "labels", "begin", err) != PARTREAD_OK)
        return err->status == PARTREAD_ERR_INPUT ? PARTREAD_OK : err->status;
    TRY(target_ask(conn, "labels", NULL, &rows, err));
    m->has_doubtful_labels = false;
    g_hash_table_remove_all(m->labels);
    for (guint i = 0; i < rows->len; i++) {
        const partread_field *label = rows->pdata[i];
        g_hash_table_insert(m->labels, g_bytes_new(label->data, label->size), GUINT_TO_POINTER(i + 1));
    }
    return target_run(conn, "labels", "end", err);
}

/* The numbers in the brackets of a declaration. Without them, first is -1. */
static void read_sizes(const char *declaration, int32_t *first, int32_t *second)
{
    const char *open = strchr(declaration, '(');
    char *end = NULL;

    *first = open != NULL ? (int32_t)strtol(open + 1, &end, 10) : -1;
    *second = open != NULL && *end == ',' ? (int32_t)strtol(end + 1, NULL, 10) : 0;
}

static column_limits *plain_limits(partread_type_id id, int32_t first, int32_t second)
{
    const bool is_time = id >= PARTREAD_TYPE_TIME && id <= PARTREAD_TYPE_INSTANT;

    if (id == PARTREAD_TYPE_OTHER || ((id == PARTREAD_TYPE_TEXT || id == PARTREAD_TYPE_DECIMAL) && first < 0))
        return NULL;
    column_limits *m = limits_new(second < 0 ? LIMITS_SCALED : LIMITS_PLAIN, second);
    partread_type *type = &m->column.value_type;
    type->id = id;
    if (id == PARTREAD_TYPE_TEXT)
        type->length = (uint32_t)first;
    if (is_time)
        type->precision = first >= 0 ? (uint32_t)first : MICRO_DIGITS;
    if (id == PARTREAD_TYPE_DECIMAL) {
        type->precision = (uint32_t)(second < 0 ? first - second : MAX(first, second));
        type->scale = (uint32_t)MAX(second, 0);
    }
    return m;
}

/* The server itself keeps an integer, an unsized decimal and bits exact, unless it takes one for another. */
static column_limits *typed_limits(partread_type_id id, int32_t first, int32_t second, partread_type_id from)
{
    if (id == PARTREAD_TYPE_BITS)
        return type_id_is_number(from) ? limits_new(LIMITS_BITS, 0) : NULL;
    if (from == PARTREAD_TYPE_BITS)
        return plain_limits(id == PARTREAD_TYPE_DECIMAL && first < 0 ? PARTREAD_TYPE_NUMERIC : id, first,
                            second);
    return id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_UINT64 ? NULL : plain_limits(id, first, second);
}

static column_limits *leaf_limits(const char *kind, const char *declaration, partread_type_id from)
{
    const bool is_endless = strcmp(kind, "endless_interval") == 0;
    int32_t first = 0, second = 0;

    read_sizes(declaration, &first, &second);
    if (g_str_has_prefix(kind, "scale "))
        return limits_from_oddity(kind);
    if (g_str_has_prefix(kind, "bytes "))
        return limits_new(LIMITS_SHORT_TEXT, (int32_t)strtol(kind + strlen("bytes "), NULL, 10));
    if (strcmp(kind, "zoned_time") == 0)
        return limits_new(LIMITS_ZONED_TIME, first >= 0 ? first : MICRO_DIGITS);
    if (strcmp(kind, "floats") == 0)
        return limits_new(LIMITS_FLOATS, 0);
    if (strcmp(kind, "line") == 0)
        return limits_new(LIMITS_LINE, 0);
    if (strcmp(kind, "interval") != 0 && !is_endless)
        return typed_limits(type_of_entry(kind), first, second, from);
    column_limits *m = limits_new(LIMITS_INTERVAL, first >= 0 ? first : MICRO_DIGITS);
    m->is_endless = is_endless;
    m->unit = strrchr(declaration, ' ') != NULL ? strrchr(declaration, ' ') + 1 : NULL;
    return m;
}

static uint64_t depth_of(const GPtrArray *rows, guint row)
{
    return g_ascii_strtoull(answer_text(rows, row, PART_DEPTH), NULL, 10);
}

/* Each row is followed by those of its parts. Leaves *row after them. */
static column_limits *take_limits(const GPtrArray *rows, guint *row, partread_type_id from)
{
    const guint own = (*row)++;
    const char *kind = answer_text(rows, own, PART_KIND);
    const bool is_discrete = strcmp(kind, "discrete_range") == 0;
    const limits_kind nesting = strcmp(kind, "array") == 0                  ? LIMITS_ARRAY
                                : strcmp(kind, "range") == 0 || is_discrete ? LIMITS_RANGE
                                : strcmp(kind, "record") == 0               ? LIMITS_RECORD
                                                                            : LIMITS_PLAIN;
    bool is_needed = is_discrete;

    if (nesting == LIMITS_PLAIN)
        return leaf_limits(kind, answer_text(rows, own, PART_DECLARATION), from);
    column_limits *m = limits_new(nesting, 0);
    m->is_discrete = is_discrete;
    m->parts = g_ptr_array_new_with_free_func((GDestroyNotify)limits_free);
    while (*row < rows->len && depth_of(rows, *row) > depth_of(rows, own)) {
        column_limits *part = take_limits(rows, row, from);
        g_ptr_array_add(m->parts, part);
        is_needed = is_needed || part != NULL;
        m->is_endless = m->is_endless || (part != NULL && part->is_endless);
    }
    if (!is_needed)
        g_clear_pointer(&m, limits_free);
    return m;
}

column_limits *limits_from_parts(const GPtrArray *rows, const char *column, partread_type_id from)
{
    for (guint row = 0; row < rows->len; row++) {
        if (strcmp(answer_text(rows, row, PART_COLUMN), column) == 0)
            return take_limits(rows, &row, from);
    }
    return NULL;
}

/* nested.c - the rules for arrays, ranges and records: each value in one follows the rule of its
 * type.
 *
 * The text is written anew around its values. Where its brackets or commas are wrong, the server says so. */
#include "base/value/plain.h"
#include "sink/table/convert/rules.h"

typedef struct {
    const value_check *whole;
    const char *at, *end;
    GString *item; /* the present value, without its quotes */
    size_t quotes; /* how many it had */
    GString *out;
} nested_reader;

/* Reads up to one of the stops. Returns how much of the item ends with its last quoted or escaped byte, plus
 * one; 0 if it has none. */
static size_t take_item(nested_reader *n, const char *stops, bool doubles_quotes)
{
    size_t marked = 0;
    bool is_quoted = false;

    g_string_truncate(n->item, 0);
    n->quotes = 0;
    for (; n->at < n->end && (is_quoted || *n->at == '\0' || strchr(stops, *n->at) == NULL); n->at++) {
        const bool has_next = n->at + 1 < n->end;
        const bool is_escape =
            has_next &&
            (*n->at == '\\' || (doubles_quotes && is_quoted && n->at[0] == '"' && n->at[1] == '"'));
        const bool is_quote = !is_escape && *n->at == '"';
        n->at += is_escape;
        is_quoted = is_quoted != is_quote;
        n->quotes += is_quote;
        if (!is_quote)
            g_string_append_c(n->item, *n->at);
        marked = is_escape || is_quote ? n->item->len + 1 : marked;
    }
    return marked;
}

static void put_quoted(GString *out, const partread_field *value)
{
    g_string_append_c(out, '"');
    for (size_t i = 0; i < value->size; i++) {
        if (value->data[i] == '"' || value->data[i] == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, value->data[i]);
    }
    g_string_append_c(out, '"');
}

static const char *put_item(const nested_reader *n, const column_limits *part)
{
    const partread_type *from = &n->whole->pair->from;
    char room[VALUE_ROOM];
    g_autoptr(GString) built = NULL;
    const partread_field value = {n->item->str, n->item->len, PARTREAD_FIELD_TEXT};

    if (part == NULL) {
        put_quoted(n->out, &value);
        return NULL;
    }
    const conversion pair = {
        .from = {.id = from->is_array || from->id == PARTREAD_TYPE_OTHER ? from->id : PARTREAD_TYPE_TEXT,
                 .is_padded = from->is_array && from->is_padded},
        .to = &part->column,
        .column_limits = part};
    value_check p = {n->whole->traits, &pair, &part->column.value_type, value, room, &built};
    /* The server reads past the spaces around a number or a date. */
    if (part->kind == LIMITS_PLAIN && p.to->id != PARTREAD_TYPE_TEXT)
        p.value = plain_without_spaces(value);
    const char *why = apply_rule(&p);
    put_quoted(n->out, &p.value);
    return why;
}

static void copy_until(nested_reader *n, const char *stops)
{
    while (n->at < n->end && (*n->at == '\0' || strchr(stops, *n->at) == NULL))
        g_string_append_c(n->out, *n->at++);
}

static const char *put_array(nested_reader *n, const column_limits *element)
{
    const char *why = NULL;

    copy_until(n, "{");
    while (why == NULL && n->at < n->end) {
        if (*n->at == '{' || *n->at == '}' || *n->at == ',' || g_ascii_isspace(*n->at)) {
            g_string_append_c(n->out, *n->at++);
            continue;
        }
        const bool is_quoted = *n->at == '"';
        const size_t marked = take_item(n, "{},", false);
        while (n->item->len >= MAX(marked, 1) && g_ascii_isspace(n->item->str[n->item->len - 1]))
            g_string_truncate(n->item, n->item->len - 1);
        if (n->quotes != (is_quoted ? 2 : 0) || (is_quoted && n->item->len >= marked))
            return "has a quote out of place";
        if (marked == 0 && g_ascii_strcasecmp(n->item->str, "NULL") == 0)
            g_string_append(n->out, n->item->str);
        else
            why = put_item(n, element);
    }
    return why;
}

/* Plain text means a range of the column's own type. One that had another type, as a time of day also shows,
 * would gain or lose members with a bound that is moved. */
static const char *check_moved_bound(const nested_reader *n)
{
    moment unused;

    if (n->whole->pair->from.id != PARTREAD_TYPE_OTHER && strchr(n->item->str, ':') == NULL)
        return NULL;
    return moment_read(n->item->str, n->item->len, &unused) == MOMENT_INFINITE
               ? NULL
               : "would have a bound moved; write it as [a,b) in a query, or give the column the source's "
                 "type";
}

/* From an opening bracket to its closing one. A value with no text is NULL, or no bound. */
static const char *put_group(nested_reader *n, const column_limits *m)
{
    const char *why = NULL;

    for (guint i = 0; why == NULL && n->at < n->end && (i == 0 || *n->at == ','); i++) {
        const guint part = m->kind == LIMITS_RECORD ? i : 0;
        const char before = *n->at++;
        g_string_append_c(n->out, before);
        if (take_item(n, m->kind == LIMITS_RECORD ? ",)" : ",)]", true) == 0 && n->item->len == 0)
            continue;
        why = put_item(n, part < m->parts->len ? m->parts->pdata[part] : NULL);
        if (why == NULL && m->is_discrete && (before == '(' || (n->at < n->end && *n->at == ']')))
            why = check_moved_bound(n);
    }
    return why;
}

const char *to_nested(value_check *p, const column_limits *m)
{
    g_autoptr(GString) item = g_string_new(NULL);
    nested_reader n = {.whole = p,
                       .at = p->value.data,
                       .end = p->value.data + p->value.size,
                       .item = item,
                       .out = g_string_sized_new(2 * p->value.size)};
    const char *why = m->kind == LIMITS_ARRAY ? put_array(&n, m->parts->pdata[0]) : NULL;

    while (why == NULL && n.at < n.end) {
        copy_until(&n, "([");
        why = put_group(&n, m);
    }
    *p->built = n.out;
    p->value = (partread_field){n.out->str, n.out->len, PARTREAD_FIELD_TEXT};
    return why;
}

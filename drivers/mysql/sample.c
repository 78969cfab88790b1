/* sample.c - the distribution of an indexed key, from seeks into its index.
 *
 * The server has no way to sample rows, but it estimates a narrow range of an index well. So the key
 * is cut into segments, and in each round those that are still heavy are cut again, in three
 * statements: find each one's last key; snap values between its ends to real keys; estimate the new
 * segments. Only the server compares keys. A segment of one value goes on to the key's next column. */
#include "../kit/histogram.h"
#include "../kit/indexes.h"
#include "../kit/sqltext.h"
#include "mysql_driver.h"

enum { MOST_COLUMNS = 3, MOST_ROUNDS = 10, MOST_SEEKS = 1500, LEAST_SEGMENTS = 16, MOST_SEGMENTS = 128 };

/* A segment that cannot be cut and holds more than this makes the result useless. */
static const double USELESS_SHARE = 0.25;

/* The keys that match prefix, and whose column number level is from that of first up to below. */
typedef struct {
    partread_field first[MOST_COLUMNS];
    partread_field last[MOST_COLUMNS];
    size_t level;
    const char *prefix;
    const char *from;
    const char *below; /* or NULL */
    double rows;       /* negative until estimated */
    bool is_open;      /* in this round: is to be cut */
    bool is_final;
    bool is_one_value;
} segment;

typedef struct {
    partread_conn *conn;
    const partread_column *columns;
    size_t depth;
    char *names[MOST_COLUMNS];
    char *source;
    GArray *segments;
    GPtrArray *results; /* rowsets that segments point into */
    GStringChunk *text;
    double null_rows;
    size_t seeks;
} sampler;

static void free_result(void *rows)
{
    rowset_free(rows);
}

static void sampler_clear(sampler *s)
{
    for (size_t i = 0; i < s->depth; i++)
        g_free(s->names[i]);
    g_free(s->source);
    g_array_unref(s->segments);
    g_ptr_array_unref(s->results);
    g_string_chunk_free(s->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sampler, sampler_clear)

static segment *segment_at(const sampler *s, size_t i)
{
    return &g_array_index(s->segments, segment, i);
}

static const char *keep(sampler *s, char *text)
{
    g_autofree char *owned = text;

    return owned == NULL ? NULL : g_string_chunk_insert(s->text, owned);
}

static const char *literal_of(sampler *s, size_t level, const partread_field *value)
{
    return value->form == PARTREAD_FIELD_NULL
               ? NULL
               : keep(s, my_literal(s->conn, &s->columns[level], value, false));
}

static const char *condition(sampler *s, const segment *part, const char *from)
{
    const char *name = s->names[part->level];

    return keep(s, part->below == NULL ? g_strdup_printf("%s%s >= %s", part->prefix, name, from)
                                       : g_strdup_printf("%s%s >= %s AND %s < %s", part->prefix, name, from,
                                                         name, part->below));
}

/* Adds a branch that gives the tag, whether the key is the segment's first, and the key. */
static void add_seek(sampler *s, GString *sql, size_t tag, const segment *part, const char *where,
                     bool is_last)
{
    g_string_append_printf(sql, "%s(SELECT %zu AS tag, %s = %s AS is_first",
                           sql->len > 0 ? " UNION ALL " : "", tag, s->names[part->level], part->from);
    for (size_t i = 0; i < s->depth; i++)
        g_string_append_printf(sql, ", %s AS k%zu", s->names[i], i);
    g_string_append_printf(sql, " FROM %s WHERE %s ORDER BY ", s->source, where);
    for (size_t i = 0; i < s->depth; i++)
        g_string_append_printf(sql, "%s%s%s", i > 0 ? ", " : "", s->names[i], is_last ? " DESC" : "");
    g_string_append(sql, " LIMIT 1)");
    s->seeks++;
}

enum { SEEK_TAG, SEEK_IS_FIRST, SEEK_KEY };

static partread_status run_seeks(sampler *s, const GString *branches, const rowset **out, partread_error *err)
{
    rowset *rows = rowset_new();
    g_autoptr(GString) sql = g_string_new(NULL);

    g_ptr_array_add(s->results, rows);
    *out = rows;
    if (branches->len == 0)
        return PARTREAD_OK;
    g_string_printf(sql, "SELECT DISTINCT * FROM (%s) seeks ORDER BY tag", branches->str);
    for (size_t i = 0; i < s->depth; i++)
        g_string_append_printf(sql, ", k%zu", i);
    return my_read(s->conn, sql->str, &rows->receiver, err);
}

static void copy_key(const sampler *s, const rowset *found, size_t row, partread_field *key)
{
    memcpy(key, rowset_row(found, row) + SEEK_KEY, s->depth * sizeof *key);
}

static bool is_same(const partread_field *a, const partread_field *b)
{
    return a->form == b->form && a->size == b->size &&
           (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

/* Narrows a segment that has one value at its level to the first column in which its ends differ. */
static void descend(sampler *s, segment *part)
{
    do {
        const size_t next = part->level + 1;
        const char *from = next < s->depth ? literal_of(s, next, &part->first[next]) : NULL;
        if (from == NULL) {
            part->is_open = false;
            part->is_one_value = true;
            return;
        }
        part->prefix =
            keep(s, g_strdup_printf("%s%s = %s AND ", part->prefix, s->names[part->level], part->from));
        part->level = next;
        part->from = from;
        part->below = NULL;
    } while (is_same(&part->first[part->level], &part->last[part->level]));
}

static partread_status find_ends(sampler *s, double heavy, partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    const rowset *found = NULL;

    for (size_t i = 0; i < s->segments->len; i++) {
        segment *part = segment_at(s, i);
        part->is_open = false;
        if (!part->is_final && part->rows > heavy) {
            add_seek(s, sql, i, part, condition(s, part, part->from), true);
            part->is_final = true;
        }
    }
    TRY(run_seeks(s, sql, &found, err));
    for (size_t row = 0; row < found->count; row++) {
        segment *part = segment_at(s, (size_t)rowset_number(found, row, SEEK_TAG));
        copy_key(s, found, row, part->last);
        part->is_open = true;
        if (rowset_flag(found, row, SEEK_IS_FIRST))
            descend(s, part);
    }
    return PARTREAD_OK;
}

/* The form in which interpolate takes a value. */
static char *end_text(const partread_field *value, bool folds_case)
{
    if (value->form != PARTREAD_FIELD_BINARY)
        return folds_case ? g_ascii_strdown(value->data, -1) : g_strdup(value->data);

    char *hex = sql_hex("\\x", value);
    hex[strlen(hex) - 1] = '\0';
    return hex;
}

/* Literals between the segment's ends. The last key is among them, so that every round cuts. */
static GPtrArray *propose_cuts(sampler *s, const segment *part, size_t parts)
{
    const partread_settings *settings = s->conn->base.settings;
    const partread_field *low = &part->first[part->level];
    const partread_field *high = &part->last[part->level];
    const partread_kind kind = s->columns[part->level].kind;
    /* Most collations ignore case, where bytes put capitals first. */
    const bool folds_case = kind == PARTREAD_KIND_TEXT && strcmp(low->data, high->data) > 0;
    g_autofree char *from = end_text(low, folds_case);
    g_autofree char *to = end_text(high, folds_case);
    g_autofree char **values = g_new0(char *, parts);
    GPtrArray *cuts = g_ptr_array_new();

    g_ptr_array_add(cuts, (void *)literal_of(s, part->level, high));
    if (settings->interpolate == NULL || !settings->interpolate(kind, from, to, parts, values))
        return cuts;
    for (size_t i = 0; i + 1 < parts; i++) {
        const partread_field value = {values[i], strlen(values[i]), low->form};
        if (i > 0 && strcmp(values[i], values[i - 1]) == 0)
            continue;
        g_ptr_array_add(cuts, (void *)(value.form == PARTREAD_FIELD_BINARY
                                           ? keep(s, g_strdup_printf("X'%s'", value.data + strlen("\\x")))
                                           : literal_of(s, part->level, &value)));
    }
    for (size_t i = 0; i + 1 < parts; i++)
        free(values[i]);
    return cuts;
}

/* Replaces each open segment with those that start at the keys found in it. */
static void apply_cuts(sampler *s, const rowset *found)
{
    GArray *cut = g_array_new(FALSE, FALSE, sizeof(segment));

    for (size_t i = 0, row = 0; i < s->segments->len; i++) {
        segment part = *segment_at(s, i);
        const char *below = part.below;

        for (; row < found->count && (size_t)rowset_number(found, row, SEEK_TAG) == i; row++) {
            const char *from = literal_of(s, part.level, &rowset_row(found, row)[SEEK_KEY + part.level]);
            if (from == NULL || rowset_flag(found, row, SEEK_IS_FIRST))
                continue;
            part.below = from;
            part.rows = -1;
            part.is_final = false;
            g_array_append_val(cut, part);
            copy_key(s, found, row, part.first);
            part.from = from;
        }
        part.below = below;
        g_array_append_val(cut, part);
    }
    g_array_unref(s->segments);
    s->segments = cut;
}

static partread_status cut_segments(sampler *s, double heavy, partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    const rowset *found = NULL;

    for (size_t i = 0; i < s->segments->len; i++) {
        const segment *part = segment_at(s, i);
        if (!part->is_open || part->last[part->level].form == PARTREAD_FIELD_NULL)
            continue;
        g_autoptr(GPtrArray) cuts = propose_cuts(s, part, (size_t)ceil(2 * part->rows / heavy));
        for (guint n = 0; n < cuts->len; n++) {
            if (cuts->pdata[n] == NULL)
                continue;
            g_autofree char *where = g_strdup_printf("%s AND %s >= %s", condition(s, part, part->from),
                                                     s->names[part->level], (const char *)cuts->pdata[n]);
            add_seek(s, sql, i, part, where, false);
        }
    }
    TRY(run_seeks(s, sql, &found, err));
    apply_cuts(s, found);
    return PARTREAD_OK;
}

/* The first branch counts the NULL keys. A branch that the server finds empty has no step. */
static partread_status estimate_segments(sampler *s, partread_error *err)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(my_plan_step));

    g_string_printf(sql, "SELECT 1 FROM %s WHERE %s <=> NULL", s->source, s->names[0]);
    g_ptr_array_add(asked, &s->null_rows);
    for (size_t i = 0; i < s->segments->len; i++) {
        segment *part = segment_at(s, i);
        if (part->rows >= 0)
            continue;
        part->rows = 1;
        g_ptr_array_add(asked, &part->rows);
        g_string_append_printf(sql, " UNION ALL SELECT 1 FROM %s WHERE %s", s->source,
                               condition(s, part, part->from));
    }
    if (asked->len > 1)
        TRY(my_explain(s->conn, sql->str, steps, err));
    for (guint i = 0; i < steps->len; i++) {
        const my_plan_step *step = &g_array_index(steps, my_plan_step, i);
        if (step->id >= 1 && step->id <= asked->len)
            *(double *)asked->pdata[(guint)step->id - 1] = step->rows;
    }
    return PARTREAD_OK;
}

/* Zero dates come first and cannot be written, so the search starts past them. */
static partread_status start_segment(sampler *s, double rows, partread_error *err)
{
    const bool is_date =
        s->columns[0].kind == PARTREAD_KIND_DATE || s->columns[0].kind == PARTREAD_KIND_TIMESTAMP;
    g_autofree char *where = g_strconcat(s->names[0], is_date ? " >= '1000-01-01'" : " IS NOT NULL", NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    segment whole = {.prefix = "", .from = "NULL", .rows = rows};
    const rowset *found = NULL;

    add_seek(s, sql, 0, &whole, where, false);
    TRY(run_seeks(s, sql, &found, err));
    if (found->count == 0)
        return PARTREAD_OK;
    copy_key(s, found, 0, whole.first);
    whole.from = literal_of(s, 0, &whole.first[0]);
    if (whole.from != NULL)
        g_array_append_val(s->segments, whole);
    return PARTREAD_OK;
}

static double total_rows(const sampler *s)
{
    double total = s->null_rows;

    for (size_t i = 0; i < s->segments->len; i++)
        total += segment_at(s, i)->rows;
    return total;
}

/* The server's estimates err by much the same factor throughout, so they are scaled to the table. */
static void fill_histogram(const sampler *s, double table_rows, rowset *histogram)
{
    const double total = total_rows(s);
    const double scale = table_rows > 0 ? table_rows / total : 1;
    size_t depth = 1;

    for (size_t i = 0; i < s->segments->len; i++) {
        const segment *part = segment_at(s, i);
        if (!part->is_one_value && part->rows > total * USELESS_SHARE)
            return;
        if (i > 0 && part->level >= depth && strcmp(part->prefix, segment_at(s, i - 1)->prefix) == 0)
            depth = part->level + 1;
    }
    if (s->null_rows > 1)
        histogram_add(histogram, NULL, depth, s->null_rows * scale);
    for (size_t i = 0; i < s->segments->len; i++)
        histogram_add(histogram, segment_at(s, i)->first, depth, segment_at(s, i)->rows * scale);
}

/* Keys that sort by a hidden number cannot be sought by value. */
static size_t seekable_columns(const partread_column *columns, size_t count)
{
    size_t depth = 0;

    while (depth < MIN(count, MOST_COLUMNS) && columns[depth].kind != PARTREAD_KIND_ORDINAL &&
           columns[depth].kind != PARTREAD_KIND_OTHER)
        depth++;
    return depth;
}

partread_status my_sample(partread_conn *conn, const partread_relation *table, const partread_column *columns,
                          size_t count, size_t points, partread_receiver *receiver, partread_error *err)
{
    size_t index = 0;
    const size_t depth = indexes_match(table, columns, seekable_columns(columns, count), &index);
    if (depth == 0)
        return PARTREAD_OK;

    const double wanted = (double)CLAMP(points, LEAST_SEGMENTS, MOST_SEGMENTS);
    g_autofree char *index_name = sql_quote('`', ((const my_relation *)table)->index_names[index]);
    g_autoptr(rowset) histogram = rowset_new();
    g_auto(sampler) s = {
        .conn = conn,
        .columns = columns,
        .depth = depth,
        .source = g_strdup_printf("%s FORCE INDEX (%s)", table->sql_name, index_name),
        .segments = g_array_new(FALSE, FALSE, sizeof(segment)),
        .results = g_ptr_array_new_with_free_func(free_result),
        .text = g_string_chunk_new(4096),
    };
    for (size_t i = 0; i < depth; i++)
        s.names[i] = sql_quote('`', columns[i].name);

    TRY(start_segment(&s, MAX(table->rows, 1), err));
    for (size_t round = 0, before = 0; round < MOST_ROUNDS && before < s.seeks && s.seeks < MOST_SEEKS;
         round++) {
        /* A segment is cut into parts of half this, so that most need no second round. */
        const double heavy = 2 * total_rows(&s) / wanted;
        before = s.seeks;
        TRY(find_ends(&s, heavy, err));
        TRY(cut_segments(&s, heavy, err));
        TRY(estimate_segments(&s, err));
    }
    fill_histogram(&s, table->rows, histogram);
    return histogram_send(histogram, receiver, err);
}

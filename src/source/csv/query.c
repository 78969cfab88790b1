#include "source/csv/query.h"

#include "base/limits.h"

#include <inttypes.h>

typedef struct {
    const csv_table *table;
    word_reader words;
    csv_query *query;
} parser;

static void read_select(parser *self);

/* A name need not be UTF-8, so it is escaped as in a URL. */
static void print_place(GString *to, const csv_table *table, csv_place place)
{
    g_string_append_uri_escaped(g_string_append_c(to, '\''), FILE_AT(table, place.file)->name,
                                " ()+,=", FALSE);
    g_string_append_printf(to, "', %" PRIu64, place.offset);
}

void query_print_bytes(GString *to, const csv_table *table, csv_place from, csv_place end)
{
    print_place(g_string_append(to, "bytes("), table, from);
    print_place(g_string_append(to, ", "), table, end);
    g_string_append_c(to, ')');
}

static int compare_name(const void *name, const void *file)
{
    return strcmp(name, ((const csv_file *)file)->name);
}

static csv_place read_place(parser *self)
{
    const GArray *files = self->table->files;
    const uint32_t at = self->words.start;
    g_autofree char *name = g_uri_unescape_string(reader_take_text(&self->words), NULL);
    const csv_file *file =
        name != NULL ? bsearch(name, files->data, files->len, sizeof *file, compare_name) : NULL;

    reader_expect(&self->words, ",");
    if (file == NULL || self->words.kind != LEXEME_NUMBER) {
        reader_fail(&self->words, at, "one of the source's files and an offset in it were expected");
        return (csv_place){0};
    }
    return (csv_place){(uint32_t)(file - FILE_AT(self->table, 0)),
                       g_ascii_strtoull(reader_take_text(&self->words), NULL, 10)};
}

static void add_step(parser *self, step *s)
{
    if (self->words.error.status != PARTREAD_OK)
        step_free(s);
    else if (chain_add(self->query->chain, s, &self->words.error) != PARTREAD_OK)
        self->words.kind = LEXEME_END;
}

static void read_alias(parser *self)
{
    word_reader *words = &self->words;
    const step_chain *chain = self->query->chain;

    if (!reader_take(words, "as") &&
        (!reader_sees_name(words) || reader_sees(words, "order") || reader_sees(words, "group") ||
         reader_sees(words, "limit") || reader_sees(words, "join")))
        return;
    reader_expect_name(words, "a name");
    for (guint n = 0; reader_take(words, n == 0 ? "(" : ","); n++) {
        if (n == chain->outputs->len)
            reader_fail(words, words->start, "there are more names than columns");
        else
            OUTPUT_AT(chain, n)->name = reader_expect_name(words, "a name");
        if (reader_take(words, ")"))
            break;
    }
}

static void read_source(parser *self)
{
    word_reader *words = &self->words;

    if (reader_take(words, "(")) {
        read_select(self);
        reader_expect(words, ")");
    } else if (reader_sees_call(words, "bytes")) {
        reader_advance(words);
        reader_expect(words, "(");
        self->query->from = read_place(self);
        reader_expect(words, ",");
        self->query->to = read_place(self);
        reader_expect(words, ")");
    } else {
        reader_expect_name(words, "a name for the file");
    }
    read_alias(self);
}

static void add_distinct(parser *self)
{
    step_chain *chain = self->query->chain;
    step *s = step_new(STEP_AGGREGATE, self->words.source);

    for (guint n = 0; n < chain->outputs->len; n++) {
        step_item key = {.value = expression_new(&chain->memory, NODE_COLUMN, 0, NULL, 0)};
        key.value->name = OUTPUT_AT(chain, n)->name;
        g_array_append_val(s->keys, key);
    }
    add_step(self, s);
}

static void read_select(parser *self)
{
    word_reader *words = &self->words;

    if (++words->depth > LIMIT_SQL_NESTING / 2)
        reader_fail(words, words->start, "the query is nested deeper than the limit of %d",
                    LIMIT_SQL_NESTING / 2);
    reader_expect(words, "select");
    const bool is_distinct = reader_take(words, "distinct");
    step *select = step_new(reader_sees_total(words) ? STEP_AGGREGATE : STEP_SELECT, words->source);
    step_read_items(words, select->items, select->kind == STEP_AGGREGATE);
    reader_expect(words, "from");
    read_source(self);
    if (reader_take(words, "where")) {
        step *filter = step_new(STEP_FILTER, words->source);
        filter->condition = reader_expression(words);
        add_step(self, filter);
    }
    add_step(self, select);
    if (is_distinct)
        add_distinct(self);
    words->depth--;
}

/* Looked for first, since the list of such a query fails earlier, and for a misleading reason. */
static void refuse_groups(word_reader *words)
{
    for (word_reader ahead = *words; ahead.kind != LEXEME_END;) {
        const uint32_t at = ahead.start;
        if (!reader_take(&ahead, "group"))
            reader_advance(&ahead);
        else if (reader_sees(&ahead, "by"))
            reader_fail(words, at, "a query of a file has no GROUP BY; add --then 'aggregate ... by ...'");
    }
}

partread_status query_read(const csv_table *table, const char *sql, csv_query *out, partread_error *err)
{
    *out = (csv_query){chain_new(&table->spec->types, table->columns, true),
                       .to = {table->files->len - 1, UINT64_MAX}};
    parser self = {table, reader_start((quoted_text){"the query", sql}, &out->chain->memory), out};

    refuse_groups(&self.words);
    read_select(&self);
    if (self.words.kind != LEXEME_END)
        reader_fail(&self.words, self.words.start,
                    "a query of a file ends after its WHERE; sort and group with --then");
    return reader_finish(&self.words, err);
}

void query_clear(csv_query *query)
{
    chain_free(query->chain);
}

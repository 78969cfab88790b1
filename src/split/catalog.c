#include "split/catalog.h"

#include "split/clock.h"
#include "split/field_calls.h"

#include <stdarg.h>
#include <string.h>

enum { MAX_ORDER_VISITS = 1000 };

typedef struct {
    database db;
    const sql_dialect *dialect;
    catalog *found;
    GHashTable *relations; /* a name as written to its relation, or to NULL */
    GHashTable *functions; /* a name to its partread_function */
} walker;

static void note_hazard(catalog *found, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void note_hazard(catalog *found, const char *format, ...)
{
    va_list arguments;

    if (found->hazard != NULL)
        return;
    va_start(arguments, format);
    found->hazard = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

/* Takes label. */
static document *add_document(catalog *found, sql_text *text, char *label)
{
    document *doc = g_new0(document, 1);

    doc->text = text;
    doc->label = label;
    g_ptr_array_add(found->documents, doc);
    return doc;
}

static void parse_document(catalog *found, document *doc, sql_span span)
{
    for (uint32_t i = span.begin; i < span.end; i++) {
        if (token_at(doc->text, i)->type == TOKEN_CODE_MARK) {
            note_hazard(found, "%s has a /*! */ comment, which the server may or may not run", doc->label);
            return;
        }
    }
    doc->tree = sql_parse(doc->text, span);
    if (doc->tree == NULL)
        note_hazard(found, "%s has a form that partread cannot analyse", doc->label);
}

static void add_hidden_select(walker *walk, const char *sql, const partread_relation *view, char *label)
{
    sql_text *text = NULL;
    partread_error unused;

    if (sql_lex(walk->dialect, sql, &text, &unused) != PARTREAD_OK) {
        note_hazard(walk->found, "%s has a form that partread cannot analyse", label);
        g_free(label);
        return;
    }
    document *doc = add_document(walk->found, text, label);
    doc->view = view;
    parse_document(walk->found, doc,
                   (sql_span){0, text->count - token_is_symbol(text, text->count - 1, ";")});
}

static void add_relation(walker *walk, const partread_relation *relation)
{
    catalog *found = walk->found;
    const bool is_blind = dialect_has(walk->dialect, TRAIT_UNKNOWN_QUOTING);

    g_ptr_array_add(found->relations, (void *)relation);
    if (relation->no_snapshot != NULL && found->no_snapshot == NULL)
        found->no_snapshot = g_strdup_printf("%s %s", relation->name, relation->no_snapshot);
    if (!relation->is_view)
        found->rows += relation->rows;
    else if (relation->definition == NULL)
        note_hazard(found, "%s the definition of view %s; %s to split it",
                    is_blind ? "the dialect cannot read" : "this user may not see", relation->name,
                    is_blind ? "query its tables" : "grant SHOW VIEW");
    else
        add_hidden_select(walk, relation->definition, relation, g_strdup_printf("view %s", relation->name));
    if (relation->row_policy != NULL) {
        g_autofree char *sql = g_strconcat("SELECT ", relation->row_policy, NULL);
        add_hidden_select(walk, sql, NULL, g_strdup_printf("a row security policy of %s", relation->name));
    }
}

static gboolean same_relation(const void *a, const void *b)
{
    return strcmp(((const partread_relation *)a)->sql_name, ((const partread_relation *)b)->sql_name) == 0;
}

static partread_status look_up_source(walker *walk, const document *doc, const sql_source *source,
                                      partread_error *err)
{
    g_autofree char *name = sql_render(doc->text, source->table);
    const partread_relation *relation = g_hash_table_lookup(walk->relations, name);
    guint known = 0;

    if (words_contain(dialect_words(walk->dialect, "no_table"), name, strlen(name)))
        return PARTREAD_OK;
    if (!g_hash_table_contains(walk->relations, name)) {
        const partread_status status = walk->db.driver->relation(walk->db.conn, name, &relation, err);
        if (status == PARTREAD_ERR_INPUT)
            relation = NULL;
        else if (status != PARTREAD_OK)
            return status;
        if (relation == NULL)
            note_hazard(walk->found, "%s reads %s, which the catalog does not show to this user", doc->label,
                        name);
        else if (g_ptr_array_find_with_equal_func(walk->found->relations, relation, same_relation, &known))
            relation = walk->found->relations->pdata[known];
        else
            add_relation(walk, relation);
        g_hash_table_insert(walk->relations, g_steal_pointer(&name), (void *)relation);
    }
    g_hash_table_insert(walk->found->by_source, (void *)source, (void *)relation);
    return PARTREAD_OK;
}

static partread_status look_up_function(walker *walk, const char *name, bool is_qualified,
                                        partread_function *out, partread_error *err)
{
    const partread_function *known = g_hash_table_lookup(walk->functions, name);
    sql_text *body = NULL;
    partread_error unused;

    *out = (partread_function){
        .is_volatile = words_contain(dialect_words(walk->dialect, "volatile"), name, strlen(name)),
        .is_aggregate = words_contain(dialect_words(walk->dialect, "aggregates"), name, strlen(name))};
    if (out->is_volatile || (out->is_aggregate && !is_qualified))
        return PARTREAD_OK;
    if (known != NULL) {
        *out = *known;
        return PARTREAD_OK;
    }
    TRY(walk->db.driver->function(walk->db.conn, name, out, err));
    g_hash_table_insert(walk->functions, g_strdup(name), g_memdup2(out, sizeof *out));
    if (out->body != NULL && sql_lex(walk->dialect, out->body, &body, &unused) == PARTREAD_OK)
        add_document(walk->found, body, g_strdup_printf("function %s", name));
    return PARTREAD_OK;
}

static partread_status check_calls(walker *walk, const document *doc, partread_error *err)
{
    sql_text *text = doc->text;

    for (uint32_t i = 0; i < text->count; i++) {
        partread_function function;
        if (!token_is_call(text, i))
            continue;
        TRY(look_up_function(walk, token_name(text, i), token_is_symbol(text, i - 1, "."), &function, err));
        /* With more arguments, SQLite's min and max are plain functions. */
        text->tokens[i].is_aggregate =
            function.is_aggregate && !(token_spells(text, i, "min max") && call_argument_count(text, i) > 1);
        if (function.is_volatile)
            note_hazard(walk->found,
                        "%s calls the volatile function %s(), which would answer each slice differently",
                        doc->label, token_name(text, i));
    }
    return PARTREAD_OK;
}

/* The rest of the analysis takes these for columns, so one that is no plain function cannot be split. */
static partread_status check_field_calls(walker *walk, const document *doc, partread_error *err)
{
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    TRY(field_calls_find(walk->db, doc->text, doc->tree, tokens, err));
    for (guint i = 0; i < tokens->len; i++) {
        const char *name = token_name(doc->text, g_array_index(tokens, uint32_t, i));
        partread_function function;
        TRY(look_up_function(walk, name, true, &function, err));
        if (function.is_volatile)
            note_hazard(walk->found, "%s may call the volatile function %s() in the form of a column",
                        doc->label, name);
        else if (function.is_aggregate && doc->tree != NULL)
            note_hazard(walk->found, "%s may call the aggregate %s() in the form of a column", doc->label,
                        name);
    }
    return PARTREAD_OK;
}

/* What servers read in different ways, so that the tokens may not be the server's. */
static bool has_doubtful_quoting(const sql_text *text)
{
    return dialect_has(text->dialect, TRAIT_UNKNOWN_QUOTING) &&
           g_regex_match_simple("[\\\\#$]|--\\S|/\\*M?!|/\\*(?:(?!\\*/).)*?/\\*|\\bq'", text->source,
                                G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_CASELESS, 0);
}

static void check_words(walker *walk, const document *doc)
{
    const sql_text *text = doc->text;

    if (has_doubtful_quoting(text))
        note_hazard(walk->found,
                    "%s has a backslash, #, $ or comment that servers read in different ways; see --dialect",
                    doc->label);
    for (uint32_t i = 0; i < text->count; i++) {
        const bool limits = token_is(text, i, dialect_words(walk->dialect, "limits"));
        if (limits || token_is(text, i, dialect_words(walk->dialect, "sampling"))) {
            g_autofree char *word = g_ascii_strup(token_name(text, i), -1);
            note_hazard(walk->found, "%s has %s, which would %s different rows in each slice", doc->label,
                        word, limits ? "keep" : "draw");
        } else if (token_spells(text, i, dialect_words(walk->dialect, "volatile_words"))) {
            note_hazard(walk->found, "%s has %s, which would answer each slice differently", doc->label,
                        token_name(text, i));
        } else if (token_is(text, i, dialect_words(walk->dialect, "unknown_syntax"))) {
            g_autofree char *word = g_ascii_strup(token_name(text, i), -1);
            note_hazard(walk->found, "%s has %s, which partread cannot analyse", doc->label, word);
        } else if (token_is_symbol(text, i, ":") && token_is_symbol(text, i + 1, "=") &&
                   token_is_symbol(text, i - 2, "@")) {
            note_hazard(walk->found, "%s assigns to a variable, which would start anew in each slice",
                        doc->label);
        } else if (token_is(text, i, "next previous") && token_is(text, i + 1, "value") &&
                   token_is(text, i + 2, "for")) {
            note_hazard(walk->found, "%s reads a sequence, which is volatile", doc->label);
        }
    }
}

static partread_status check_structure(walker *walk, const document *doc, partread_error *err)
{
    catalog *found = walk->found;

    found->has_set_operation |= tree_has_set_operation(doc->tree);
    for (guint b = 0; b < doc->tree->blocks->len; b++) {
        const sql_block *block = doc->tree->blocks->pdata[b];
        const bool is_placeholder_only = block->where.end == block->where.begin + 1 &&
                                         token_at(doc->text, block->where.begin)->edit != NULL;
        found->combines_rows |= block_combines_rows(doc->tree, block);
        found->has_filter |= !span_is_empty(block->where) && !is_placeholder_only;
        found->has_join_or_having |= block->joins->len > 0 || !span_is_empty(block->having);
        found->has_recursion |= block->query->is_recursive;
        for (guint s = 0; s < block->sources->len; s++) {
            const sql_source *source = SOURCE_AT(block, s);
            if (!span_is_empty(source->table))
                TRY(look_up_source(walk, doc, source, err));
            else if (source->query == NULL)
                found->has_generated_rows = true;
        }
    }
    return PARTREAD_OK;
}

static partread_status check_document(walker *walk, const document *doc, bool is_users, partread_error *err)
{
    if (doc->tree != NULL || is_users)
        check_words(walk, doc);
    TRY(check_calls(walk, doc, err));
    /* The server writes the calls in a view or a policy with brackets. */
    if (is_users || doc->tree == NULL)
        TRY(check_field_calls(walk, doc, err));

    const uint32_t clock = clock_find(doc->text, is_users);
    if (clock != UINT32_MAX)
        note_hazard(walk->found, "%s reads the clock (%s) where it cannot be fixed for all slices%s",
                    doc->label, token_name(doc->text, clock),
                    is_users ? "; use now() or CURRENT_TIMESTAMP" : "");
    return doc->tree != NULL ? check_structure(walk, doc, err) : PARTREAD_OK;
}

partread_status catalog_load(database db, sql_text *text, sql_span span, catalog **out, partread_error *err)
{
    g_autoptr(catalog) found = g_new0(catalog, 1);
    g_autoptr(GHashTable) relations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    walker walk = {db, text->dialect, found, relations, functions};

    found->documents = g_ptr_array_new();
    found->relations = g_ptr_array_new();
    found->by_source = g_hash_table_new(NULL, NULL);
    parse_document(found, add_document(found, text, g_strdup("the query")), span);
    for (guint i = 0; i < found->documents->len; i++)
        TRY(check_document(&walk, found->documents->pdata[i], i == 0, err));
    *out = g_steal_pointer(&found);
    return PARTREAD_OK;
}

void catalog_free(catalog *found)
{
    if (found == NULL)
        return;
    for (guint i = 0; i < found->documents->len; i++) {
        document *doc = found->documents->pdata[i];
        sql_tree_free(doc->tree);
        if (i > 0)
            sql_text_free(doc->text);
        g_free(doc->label);
        g_free(doc);
    }
    g_ptr_array_unref(found->documents);
    g_ptr_array_unref(found->relations);
    g_hash_table_unref(found->by_source);
    g_free(found->hazard);
    g_free(found->no_snapshot);
    g_free(found);
}

const partread_relation *catalog_relation(const catalog *found, const sql_source *source)
{
    return g_hash_table_lookup(found->by_source, source);
}

const sql_tree *catalog_view_tree(const catalog *found, const partread_relation *view)
{
    for (guint i = 0; view != NULL && i < found->documents->len; i++) {
        const document *doc = found->documents->pdata[i];
        if (doc->view == view)
            return doc->tree;
    }
    return NULL;
}

bool catalog_has_words(const catalog *found, const char *words, const char *next)
{
    for (guint d = 0; d < found->documents->len; d++) {
        const sql_text *text = ((const document *)found->documents->pdata[d])->text;
        for (uint32_t i = 0; i < text->count; i++)
            if (token_is(text, i, words) && (next == NULL || token_is(text, i + 1, next)))
                return true;
    }
    return false;
}

/* A CTE or view can be reached in many ways, so the visits are counted and not the depth. */
static bool passes_on_order(const catalog *found, const sql_tree *tree, const sql_query *query,
                            size_t *visits)
{
    if (++*visits > MAX_ORDER_VISITS)
        return false;
    /* Beside DISTINCT ON, an ORDER BY is there to pick the rows. */
    if (!span_is_empty(query->order_by))
        return *visits > 1 && span_is_empty(query_first_block(query)->distinct_on);
    for (guint b = 0; b < query->blocks->len; b++) {
        const sql_block *block = query->blocks->pdata[b];
        if (block_combines_rows(tree, block) || (block->nested == NULL && block->sources->len != 1))
            continue;
        const sql_query *inner = block->nested != NULL ? block->nested : SOURCE_AT(block, 0)->query;
        const sql_tree *its =
            inner != NULL ? tree : catalog_view_tree(found, catalog_relation(found, SOURCE_AT(block, 0)));
        if (its != NULL && passes_on_order(found, its, inner != NULL ? inner : its->root, visits))
            return true;
    }
    return false;
}

bool catalog_inherits_order(const catalog *found)
{
    const sql_tree *tree = ((const document *)found->documents->pdata[0])->tree;
    size_t visits = 0;

    return tree != NULL && passes_on_order(found, tree, tree_result(tree), &visits);
}

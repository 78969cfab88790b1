/* parse.c - the grammar of expressions. */
#include "rows/steps/expr/parse.h"

#include "base/limits.h"
#include "base/value/exact.h"

#include <string.h>

static expression *parse_above(word_reader *reader, int32_t least_tightness);

static expression *nothing(word_reader *reader, uint32_t at)
{
    return expression_constant(reader->memory, at, (value_type){CLASS_NULL, {.id = PARTREAD_TYPE_TEXT}},
                               (cell){0});
}

static void refuse_depth(word_reader *reader, uint32_t at)
{
    reader_fail(reader, at, "the expression is nested deeper than the limit of %d", LIMIT_SQL_NESTING);
}

static expression *join(word_reader *reader, node_kind kind, uint32_t at, expression *const *operands,
                        size_t count)
{
    expression *node = expression_new(reader->memory, kind, at, operands, count);

    if (node->height > LIMIT_SQL_NESTING)
        refuse_depth(reader, at);
    return node;
}

static void count_nodes(word_reader *reader, const expression *tree)
{
    if (++reader->nodes > LIMIT_EXPRESSION_PARTS)
        reader_fail(reader, tree->at, "the text has more values than the limit of %d",
                    LIMIT_EXPRESSION_PARTS);
    for (uint32_t n = 0; n < tree->count; n++)
        count_nodes(reader, tree->operands[n]);
}

static expression *negated_if(word_reader *reader, bool is_negated, expression *node)
{
    return is_negated ? join(reader, NODE_NOT, node->at, &node, 1) : node;
}

static expression *parse_number(word_reader *reader, uint32_t at, bool is_negative)
{
    const char *text = reader_take_text(reader);
    const bool is_real = strpbrk(text, "eE") != NULL;
    value_type type = type_of_id(is_real ? PARTREAD_TYPE_FLOAT64 : PARTREAD_TYPE_DECIMAL);
    cell value = {0};
    const char *why = cell_read(&type, &(partread_field){text, strlen(text), PARTREAD_FIELD_NUMBER}, &value);

    if (why != NULL) {
        reader_fail(reader, at, "this number %s", why);
        return nothing(reader, at);
    }
    if (is_real)
        return expression_constant(reader->memory, at, type,
                                   cell_real(is_negative ? -value.real : value.real));
    value.digits = is_negative ? -value.digits : value.digits;
    type.exact.scale = (uint32_t)value.scale;
    type.exact.precision = MAX(type.exact.scale, 1);
    while (!exact_fits(value.digits, (int32_t)type.exact.precision))
        type.exact.precision++;
    if (strchr(text, '.') == NULL && exact_fits_integer(value.digits, PARTREAD_TYPE_INT64))
        type = type_of_id(exact_fits_integer(value.digits, PARTREAD_TYPE_INT32) ? PARTREAD_TYPE_INT32
                                                                                : PARTREAD_TYPE_INT64);
    return expression_constant(reader->memory, at, type, value);
}

static expression *cast_to(word_reader *reader, expression *value, uint32_t at, const char *name)
{
    expression *node = join(reader, NODE_CAST, at, &value, 1);

    if (!type_parse(name, &node->type) || node->type.class > CLASS_TEXT ||
        node->type.exact.id == PARTREAD_TYPE_UUID)
        reader_fail(reader, at,
                    "this is not a type to cast to; choose from text, boolean, integer, bigint, numeric, "
                    "decimal(P,S) with P up to 38, real, double, date, time, timestamp and timestamptz");
    return node;
}

static expression *parse_cast(word_reader *reader, bool is_tried)
{
    g_autoptr(GString) name = g_string_new(NULL);

    reader_expect(reader, "(");
    expression *value = reader_expression(reader);
    reader_expect(reader, "as");
    const uint32_t at = reader->start;
    for (int depth = 0; reader->kind != LEXEME_END && (depth > 0 || !reader_sees(reader, ")"));) {
        depth += reader_sees(reader, "(") - reader_sees(reader, ")");
        g_string_append(name, name->len > 0 && reader->kind == LEXEME_WORD ? " " : "");
        g_string_append(name, reader_take_text(reader));
    }
    reader_expect(reader, ")");
    expression *node = cast_to(reader, value, at, name->str);
    /* Any value can be text. */
    node->kind = is_tried && node->type.class != CLASS_TEXT ? NODE_TRY_CAST : NODE_CAST;
    return node;
}

static void parse_list(word_reader *reader, GPtrArray *list)
{
    reader_expect(reader, "(");
    do {
        g_ptr_array_add(list, reader_expression(reader));
    } while (reader_take(reader, ","));
    reader_expect(reader, ")");
}

static expression *parse_call(word_reader *reader, uint32_t at, const char *name)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    node_kind kind = NODE_REPLACE;

    if (g_ascii_strcasecmp(name, "cast") == 0 || g_ascii_strcasecmp(name, "try_cast") == 0)
        return parse_cast(reader, strchr(name, '_') != NULL);
    while (kind <= NODE_BUCKET && g_ascii_strcasecmp(name, node_forms[kind].spelling) != 0)
        kind++;
    if (kind > NODE_BUCKET) {
        reader_fail(
            reader, at,
            "there is no function %.40s here; expressions have abs, bucket, cast, coalesce, length, lower, "
            "replace, trim, try_cast and upper, and the step aggregate has count, sum, min, max and avg",
            name);
        return nothing(reader, at);
    }
    parse_list(reader, list);
    if (list->len < node_forms[kind].least || list->len > node_forms[kind].most)
        reader_fail(reader, at, "%s takes %u%s, not %u", name, node_forms[kind].least,
                    node_forms[kind].most > node_forms[kind].least ? " or more values"
                    : node_forms[kind].least > 1                   ? " values"
                                                                   : " value",
                    list->len);
    return join(reader, kind, at, (expression *const *)list->pdata, list->len);
}

static expression *parse_string(word_reader *reader)
{
    const uint32_t at = reader->start;
    const char *text = reader_take_text(reader);

    return expression_constant(reader->memory, at, type_of_id(PARTREAD_TYPE_TEXT),
                               cell_text(text, strlen(text)));
}

static expression *parse_named(word_reader *reader)
{
    const uint32_t at = reader->start;
    const bool is_word = reader->kind == LEXEME_WORD;
    const bool is_type = reader_sees(reader, "date") || reader_sees(reader, "time") ||
                         reader_sees(reader, "timestamp") || reader_sees(reader, "timestamptz");
    const char *name = reader_expect_name(reader, "a column or a value");

    if (is_word && reader_sees(reader, "("))
        return parse_call(reader, at, name);
    if (is_type && reader->kind == LEXEME_STRING)
        return cast_to(reader, parse_string(reader), at, name);
    /* Rows have one table, so its name tells nothing. */
    while (reader_take(reader, "."))
        name = reader_expect_name(reader, "a column");
    expression *column = expression_new(reader->memory, NODE_COLUMN, at, NULL, 0);
    column->name = name;
    return column;
}

/* A column may be called case too. It has no WHEN before the end of its item or its condition. */
static bool sees_case(const word_reader *reader)
{
    if (!reader_sees(reader, "case"))
        return false;
    word_reader ahead = *reader;
    reader_advance(&ahead);
    if (ahead.kind == LEXEME_SYMBOL
            ? !reader_sees(&ahead, "(") && !reader_sees(&ahead, "-")
            : !reader_sees_name(&ahead) && ahead.kind == LEXEME_WORD && !reader_sees(&ahead, "null") &&
                  !reader_sees(&ahead, "true") && !reader_sees(&ahead, "false"))
        return false;
    for (int depth = 0; ahead.kind != LEXEME_END && depth >= 0; reader_advance(&ahead)) {
        if (reader_sees(&ahead, "when"))
            return true;
        if (depth == 0 && (reader_sees(&ahead, ",") || reader_sees(&ahead, "and") ||
                           reader_sees(&ahead, "or") || reader_sees(&ahead, "then")))
            break;
        depth += reader_sees(&ahead, "(") - reader_sees(&ahead, ")");
    }
    return false;
}

/* CASE x WHEN a is CASE WHEN x = a. */
static expression *parse_case(word_reader *reader, uint32_t at)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();

    reader_advance(reader);
    const expression *value = reader_sees(reader, "when") ? NULL : reader_expression(reader);
    reader_expect(reader, "when");
    do {
        expression *test = reader_expression(reader);
        if (value != NULL)
            count_nodes(reader, value);
        if (value != NULL && reader->error.status == PARTREAD_OK)
            test = join(reader, NODE_EQUAL, test->at,
                        (expression *[]){expression_copy(reader->memory, value), test}, 2);
        g_ptr_array_add(list, test);
        reader_expect(reader, "then");
        g_ptr_array_add(list, reader_expression(reader));
    } while (reader_take(reader, "when"));
    g_ptr_array_add(list, reader_take(reader, "else") ? reader_expression(reader) : nothing(reader, at));
    reader_expect(reader, "end");
    return join(reader, NODE_CASE, at, (expression *const *)list->pdata, list->len);
}

static expression *parse_atom(word_reader *reader)
{
    const uint32_t at = reader->start;
    const bool is_true = reader_sees(reader, "true");

    count_nodes(reader, &(expression){.at = at});
    if (reader->kind == LEXEME_NUMBER)
        return parse_number(reader, at, false);
    if (reader->kind == LEXEME_STRING)
        return parse_string(reader);
    if (sees_case(reader))
        return parse_case(reader, at);
    if (reader_take(reader, "null"))
        return nothing(reader, at);
    if (reader_take(reader, "true") || reader_take(reader, "false"))
        return expression_constant(reader->memory, at, type_of_id(PARTREAD_TYPE_BOOLEAN),
                                   cell_exact(is_true, 0));
    if (reader_take(reader, "not"))
        return negated_if(reader, true, parse_above(reader, TIGHT_NOT));
    if (reader_take(reader, "+"))
        return parse_above(reader, TIGHT_SIGN);
    if (reader_take(reader, "-"))
        return reader->kind == LEXEME_NUMBER
                   ? parse_number(reader, at, true)
                   : join(reader, NODE_NEGATE, at, (expression *[]){parse_above(reader, TIGHT_SIGN)}, 1);
    if (!reader_take(reader, "("))
        return parse_named(reader);
    expression *inner = reader_expression(reader);
    reader_expect(reader, ")");
    return inner;
}

static expression *parse_test(word_reader *reader, uint32_t at, expression *value)
{
    const bool is_negated = reader_take(reader, "not");

    for (node_kind kind = NODE_IS_NULL; kind <= NODE_IS_FALSE; kind++) {
        if (reader_take(reader, node_forms[kind].spelling))
            return negated_if(reader, is_negated, join(reader, kind, at, &value, 1));
    }
    reader_fail(reader, reader->start, "NULL, TRUE or FALSE was expected");
    return value;
}

/* IN, LIKE or BETWEEN. */
static expression *parse_match(word_reader *reader, uint32_t at, expression *value)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();

    g_ptr_array_add(list, value);
    if (reader_take(reader, "in")) {
        parse_list(reader, list);
        return join(reader, NODE_IN, at, (expression *const *)list->pdata, list->len);
    }
    if (reader_take(reader, "like")) {
        g_ptr_array_add(list, parse_above(reader, TIGHT_COMPARISON + 1));
        if (reader_take(reader, "escape"))
            g_ptr_array_add(list, parse_atom(reader));
        return join(reader, NODE_LIKE, at, (expression *const *)list->pdata, list->len);
    }
    reader_expect(reader, "between");
    expression *low = join(reader, NODE_AT_LEAST, at,
                           (expression *[]){value, parse_above(reader, TIGHT_COMPARISON + 1)}, 2);
    reader_expect(reader, "and");
    count_nodes(reader, value);
    if (reader->error.status != PARTREAD_OK)
        return low;
    expression *high = join(
        reader, NODE_AT_MOST, at,
        (expression *[]){expression_copy(reader->memory, value), parse_above(reader, TIGHT_COMPARISON + 1)},
        2);
    return join(reader, NODE_AND, at, (expression *[]){low, high}, 2);
}

/* NODE_COLUMN where no symbol for two operands is in view. */
static node_kind operator_in_view(const word_reader *reader)
{
    for (node_kind kind = NODE_OR; kind <= NODE_REMAINDER; kind++) {
        if (kind != NODE_LIKE && reader_sees(reader, node_forms[kind].spelling))
            return kind;
    }
    return reader_sees(reader, "!=") ? NODE_UNEQUAL : reader_sees(reader, "==") ? NODE_EQUAL : NODE_COLUMN;
}

/* A run of AND or of OR is one node, so that its length is no depth. */
static expression *parse_operator(word_reader *reader, node_kind kind, expression *left)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    const uint32_t at = reader->start;

    g_ptr_array_add(list, left);
    do {
        reader_advance(reader);
        g_ptr_array_add(list, parse_above(reader, node_forms[kind].tightness + 1));
    } while (kind <= NODE_AND && operator_in_view(reader) == kind);
    return join(reader, kind, at, (expression *const *)list->pdata, list->len);
}

static expression *parse_above(word_reader *reader, int32_t least_tightness)
{
    if (++reader->depth > LIMIT_SQL_NESTING)
        refuse_depth(reader, reader->start);
    expression *node = parse_atom(reader);

    for (;;) {
        const uint32_t at = reader->start;
        const node_kind kind = operator_in_view(reader);
        if (kind != NODE_COLUMN && node_forms[kind].tightness >= least_tightness) {
            node = parse_operator(reader, kind, node);
        } else if (least_tightness <= TIGHT_TEST && reader_take(reader, "is")) {
            node = parse_test(reader, at, node);
        } else if (least_tightness <= TIGHT_COMPARISON &&
                   (reader_sees(reader, "not") || reader_sees(reader, "in") || reader_sees(reader, "like") ||
                    reader_sees(reader, "between"))) {
            const bool is_negated = reader_take(reader, "not");
            node = negated_if(reader, is_negated, parse_match(reader, at, node));
        } else {
            break;
        }
    }
    reader->depth--;
    return node;
}

expression *reader_expression(word_reader *reader)
{
    return parse_above(reader, 0);
}

/* styles.c - refuse SQL whose meaning would change with the settings that fix the output's text.
 *
 * The server has one setting for a date in the result and for a date that the query itself turns into text.
 * partread needs its own for the first, so where the user's differs, the second cannot be right. */
#include "plan/split/state.h"

#include <string.h>

enum { STYLE_NAME, STYLE_VALUE, STYLE_TYPES, STYLE_STRINGS };
enum { MOST_OPERANDS = 1000 };

static const char operand_ends[] =
    "select distinct all from join on where group having order by limit union intersect except and or not "
    "case "
    "when then else as is in like ilike similar between escape asc desc nulls return";

static bool ends_operand(const sql_text *text, uint32_t i)
{
    const bool is_arrow = token_is_symbol(text, i, ">") && token_is_symbol(text, i - 1, "->#");

    return i >= text->count || token_is(text, i, operand_ends) ||
           (token_is_symbol(text, i, ",|=<>!~;") && !is_arrow);
}

/* The bracket or CASE that this token closes; else the token itself. */
static uint32_t opener_of(const sql_text *text, uint32_t last)
{
    uint32_t i = last;

    if (token_is_symbol(text, last, ")]"))
        while (i > 0 && token_at(text, --i)->last != last)
            continue;
    for (uint32_t depth = token_is(text, last, "end"); depth > 0 && i > 0;) {
        i--;
        depth = depth + token_is(text, i, "end") - token_is(text, i, "case");
    }
    return i;
}

/* A cast binds tighter than any operator. */
static sql_span operand_before(const sql_text *text, uint32_t end, bool is_cast)
{
    uint32_t begin = end;

    while (begin > 0 && !ends_operand(text, begin - 1) && !token_is_symbol(text, begin - 1, "([") &&
           !(is_cast && token_is_symbol(text, begin - 1, "+-*/%^")))
        begin = opener_of(text, begin - 1);
    return (sql_span){begin, end};
}

static sql_span operand_after(const sql_text *text, uint32_t begin)
{
    uint32_t end = begin;

    for (uint32_t depth = 0; end < text->count && !token_is_symbol(text, end, ")]");
         end = token_skip(text, end)) {
        depth += token_is(text, end, "case");
        if (depth == 0 && ends_operand(text, end))
            break;
        depth -= depth > 0 && token_is(text, end, "end");
    }
    return (sql_span){begin, end};
}

/* Adds the expressions that become text at this token. */
static void find_operands(const sql_text *text, uint32_t i, GArray *operands)
{
    const char *types = dialect_words(text->dialect, "text_types");

    if (token_is_symbol(text, i, "|") && token_is_symbol(text, i + 1, "|")) {
        const sql_span sides[] = {operand_before(text, i, false), operand_after(text, i + 2)};
        g_array_append_vals(operands, sides, 2);
    } else if (token_is_symbol(text, i, ":") && token_is_symbol(text, i + 1, ":") &&
               token_spells(text, name_end(text, i + 2) - 1, types)) {
        const sql_span cast = operand_before(text, i, true);
        g_array_append_val(operands, cast);
    } else if (token_spells(text, i, "cast") && token_is_symbol(text, i + 1, "(")) {
        uint32_t as = i + 2;
        while (as < token_at(text, i + 1)->last && !token_is(text, as, "as"))
            as = token_skip(text, as);
        if (token_spells(text, name_end(text, as + 1) - 1, types))
            g_array_append_vals(operands, &(sql_span){i + 2, as}, 1);
    } else if (token_is_call(text, i) && dialect_lists(text->dialect, "text_makers", token_name(text, i))) {
        g_autoptr(GArray) arguments = expr_list(text, token_inside(text, i + 1));
        g_array_append_vals(operands, arguments->data, arguments->len);
    }
}

static bool matches(const partread_field *pattern, const char *text)
{
    return pattern->form != PARTREAD_FIELD_NULL && g_regex_match_simple(pattern->data, text, G_REGEX_RAW, 0);
}

/* What the server will not describe could be of any type, and a row can hold any. */
static partread_status may_be_styled(const planner *p, const document *doc, sql_span operand,
                                     const partread_field *style, bool *out, partread_error *err)
{
    const sql_block *block = doc->tree != NULL ? tree_block_at(doc->tree, operand.begin) : NULL;
    g_autofree char *expression = sql_render(doc->text, operand);
    g_autofree char *sql = block != NULL ? block_select(doc->text, block, expression, false) : NULL;
    column_list columns = {NULL, 0};

    if (sql != NULL)
        TRY(database_try_describe(p->db, sql, &columns, err));
    *out = columns.count != 1 || columns.at[0].value_type.id == PARTREAD_TYPE_OTHER ||
           matches(&style[STYLE_TYPES], columns.at[0].type);
    return PARTREAD_OK;
}

static partread_status check_document(const planner *p, const document *doc, const partread_field *style,
                                      partread_error *err)
{
    const sql_text *text = doc->text;
    g_autoptr(GArray) operands = g_array_new(FALSE, FALSE, sizeof(sql_span));
    bool is_styled = false;

    for (uint32_t i = 0; i < text->count && !is_styled; i++) {
        find_operands(text, i, operands);
        /* A view's constants were read when it was made. */
        is_styled = operands->len > MOST_OPERANDS ||
                    (doc->role != DOCUMENT_VIEW && token_at(text, i)->type == TOKEN_STRING &&
                     matches(&style[STYLE_STRINGS], token_name(text, i)));
    }
    for (guint i = 0; i < operands->len && !is_styled; i++)
        TRY(may_be_styled(p, doc, SPAN_AT(operands, i), style, &is_styled, err));
    if (!is_styled)
        return PARTREAD_OK;
    return error_input(err,
                       "%s may turn a value into text, or read one, by this user's %s, which partread must "
                       "change; spell the form out, as with to_char, or accept the change with --setup "
                       "'SET %s = %s'",
                       doc->label, style[STYLE_NAME].data, style[STYLE_NAME].data, style[STYLE_VALUE].data);
}

partread_status check_styles(const planner *p, partread_error *err)
{
    const char *listing = dialect_template(p->dialect, "changed_styles");
    g_autoptr(GPtrArray) styles = NULL;
    g_autoptr(catalog) found = NULL;

    if (listing == NULL || !(p->select->has_users_sql || p->select->table->is_view))
        return PARTREAD_OK;
    TRY(database_rows(p->db, listing, &styles, err));
    for (guint s = 0; s < styles->len; s++) {
        const partread_field *style = styles->pdata[s];
        if (setup_matches(p, style[STYLE_NAME].data))
            continue;
        if (found == NULL)
            TRY(catalog_load(p->db, p->select->text, p->select->span, &found, err));
        for (guint d = 0; d < found->documents->len; d++)
            TRY(check_document(p, DOCUMENT_AT(found, d), style, err));
    }
    return PARTREAD_OK;
}

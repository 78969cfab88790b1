/* repeated_hours.c - find a query whose answer depends on its plan, where clocks repeat an hour.
 *
 * An index orders instants, while the rest of the server may compare their local times. A slice's condition
 * changes the plan, and with it which of the two is done. */
#include "plan/split/state.h"

#include <string.h>

#define IN_UTC "run the SQL in UTC with --setup \"SET time_zone = '+00:00'\""

static bool is_doubtful_unix_time(const planner *p, const char *number)
{
    g_autoptr(GDateTime) when = g_date_time_new_from_unix_utc(g_ascii_strtoll(number, NULL, 10));
    g_autofree char *text = when != NULL ? g_date_time_format(when, "%F %T+00:00") : NULL;

    return text != NULL && database_time_is_doubtful(p->db, text);
}

/* The text is as it is sent, so with its parameters filled in. */
static void check_literals(planner *p, const char *sql, const char *label)
{
    g_autoptr(sql_text) text = NULL;
    partread_error unused;

    if (sql_lex(p->dialect, sql, &text, &unused) != PARTREAD_OK)
        return;
    for (uint32_t i = 0; p->obstacle == NULL && i < text->count; i++) {
        const sql_token *token = token_at(text, i);
        if (token->type != TOKEN_STRING && token->type != TOKEN_NUMBER)
            continue;
        g_autofree char *value = token->type == TOKEN_STRING ? g_strdup(token_name(text, i))
                                                             : sql_render(text, (sql_span){i, i + 1});
        if (token_spells(text, i - 2, "from_unixtime") ? is_doubtful_unix_time(p, value)
                                                       : database_time_is_doubtful(p->db, value))
            obstruct(p, keep(p,
                             "%s has the time %.40s, when the server's clocks change, so its rows depend on "
                             "the server's plan; to split it, " IN_UTC,
                             label, value));
    }
}

/* Sets *found if the list gives an instant: at that place, or at any if it is negative. */
static partread_status find_instant(const planner *p, const sql_text *text, const sql_block *block,
                                    const char *list, int32_t place, bool *found, partread_error *err)
{
    g_autofree char *sql = block_select(text, block, list, false);
    column_list columns;

    TRY(database_try_describe(p->db, sql, &columns, err));
    for (size_t i = 0; i < columns.count; i++)
        *found |= (place < 0 || i == (size_t)place) && columns.at[i].value_type.id == PARTREAD_TYPE_INSTANT;
    return PARTREAD_OK;
}

static partread_status groups_by_instant(const planner *p, const sql_text *text, const sql_block *block,
                                         bool *found, partread_error *err)
{
    g_autoptr(GArray) terms = expr_list(text, block->group_by);

    for (guint i = 0; !*found && !span_is_empty(block->group_by) && i < terms->len; i++) {
        sql_span term = SPAN_AT(terms, i);
        sql_ref ref;
        term.end -= token_is(text, term.end - 2, "with") ? 2 : 0;
        term.end -= token_is(text, term.end - 1, "asc desc");

        const int32_t place = expr_as_position(text, term);
        const sql_item *item = expr_as_ref(text, term, &ref) && ref.qualifier == NULL
                                   ? block_item_aliased(text, block, ref.name)
                                   : NULL;
        g_autofree char *list = sql_render(text, place >= 0     ? block->select_list
                                                 : item != NULL ? item->expr
                                                                : term);
        TRY(find_instant(p, text, block, list, place, found, err));
    }
    return PARTREAD_OK;
}

/* Looks for a comparison of two columns that may be of two tables. */
static partread_status joins_by_instant(const planner *p, const sql_text *text, const sql_block *block,
                                        sql_span clause, bool *found, partread_error *err)
{
    for (uint32_t i = clause.begin; !*found && i < clause.end; i++) {
        if (token_is(text, i, "using") && token_is_symbol(text, i + 1, "(")) {
            g_autofree char *names = sql_render(text, token_inside(text, i + 1));
            TRY(find_instant(p, text, block, names, -1, found, err));
        }
        if (!token_is_name(text, i) || token_is_symbol(text, i - 1, "."))
            continue;
        const sql_span left = {i, name_end(text, i)};
        uint32_t next = left.end;
        sql_ref a, b;
        while (token_is_symbol(text, next, "<=>!") || token_is(text, next, "between"))
            next++;
        if (next == left.end || !token_is_name(text, next) || token_is_call(text, next))
            continue;
        const sql_span right = {next, name_end(text, next)};
        if (!expr_as_ref(text, left, &a) || !expr_as_ref(text, right, &b) ||
            (g_strcmp0(a.qualifier, b.qualifier) == 0 && (a.qualifier != NULL || block->sources->len == 1)))
            continue;
        g_autofree char *first = sql_render(text, left), *second = sql_render(text, right);
        g_autofree char *list = g_strconcat(first, ", ", second, NULL);
        TRY(find_instant(p, text, block, list, -1, found, err));
    }
    return PARTREAD_OK;
}

static partread_status check_blocks(planner *p, const document *doc, partread_error *err)
{
    for (guint i = 0; p->obstacle == NULL && doc->tree != NULL && i < doc->tree->blocks->len; i++) {
        const sql_block *block = doc->tree->blocks->pdata[i];
        bool found = false;
        if (block->sources->len == 0)
            continue;
        TRY(groups_by_instant(p, doc->text, block, &found, err));
        TRY(joins_by_instant(p, doc->text, block, block->from, &found, err));
        TRY(joins_by_instant(p, doc->text, block, block->where, &found, err));
        if (found)
            obstruct(p,
                     keep(p,
                          "%s groups or joins by a TIMESTAMP, so in an hour that the server's clocks repeat "
                          "its rows depend on the server's plan; to split it, " IN_UTC,
                          doc->label));
    }
    return PARTREAD_OK;
}

/* Such a value has no literal, and would be refused later with no word of the way out. */
static partread_status check_values(const planner *p, partread_error *err)
{
    const GPtrArray *values = p->spec->split.values;
    bool has_instants = false;

    for (size_t i = 0; values != NULL && p->spec->split.key != NULL && i < p->columns.count; i++)
        has_instants |= p->columns.at[i].value_type.id == PARTREAD_TYPE_INSTANT &&
                        dialect_same_name(p->dialect, p->columns.at[i].name, p->spec->split.key);
    for (guint i = 0; has_instants && i < values->len; i++)
        if (values->pdata[i] != NULL && database_time_is_doubtful(p->db, values->pdata[i]))
            return error_input(err,
                               "--values has '%s', when the server's clocks change, and its zone cannot name "
                               "that instant; " IN_UTC,
                               (const char *)values->pdata[i]);
    return PARTREAD_OK;
}

partread_status check_repeated_hours(planner *p, partread_error *err)
{
    if ((database_zone(p->db) & PARTREAD_ZONE_REPEATS) == 0)
        return PARTREAD_OK;
    TRY(check_values(p, err));
    for (guint i = 0; p->obstacle == NULL && i < p->catalog->documents->len; i++) {
        const document *doc = DOCUMENT_AT(p->catalog, i);
        check_literals(p, i == 0 ? p->unsplit_sql : doc->text->source, doc->label);
        TRY(check_blocks(p, doc, err));
    }
    for (guint i = 0; i < p->spec->connection.source.setup->len; i++)
        if (p->catalog->reads_settings)
            check_literals(p, p->spec->connection.source.setup->pdata[i], "--setup");
    return PARTREAD_OK;
}

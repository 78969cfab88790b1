/* formulas.c - whether the target would compute what the source holds.
 *
 * A load leaves a generated column to the target, so its formula is carried only where that is so. */
#include "sink/carry/draft.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_SCALE = 1000 };

/* The next column that the SQL may name from *at on, or NULL. */
static const column_fate *next_column(const carry_draft *draft, source_sql sql, uint32_t *at)
{
    while (*at < sql.span.end) {
        const token_type type = token_at(sql.text, (*at)++)->type;
        const size_t i = type == TOKEN_WORD || type == TOKEN_NAME || type == TOKEN_QUOTED
                             ? definition_find(draft->table, token_name(sql.text, *at - 1))
                             : SIZE_MAX;
        if (i != SIZE_MAX)
            return &draft->fates[i];
    }
    return NULL;
}

static bool names_text(const carry_draft *draft, source_sql sql)
{
    uint32_t at = sql.span.begin;

    for (const column_fate *column; (column = next_column(draft, sql, &at)) != NULL;) {
        const partread_type_id id = column->type.id;
        if (id == PARTREAD_TYPE_TEXT || id == PARTREAD_TYPE_JSON || id == PARTREAD_TYPE_OTHER)
            return true;
    }
    return false;
}

/* A translation has none of these doubts. */
static bool depends_on(const carry_draft *draft, source_sql sql, const char *setting)
{
    g_autofree char *text = draft->is_same_kind && sql.text != NULL ? sql_render(sql.text, sql.span) : NULL;

    return text != NULL && target_matches(draft->table->source, "definition", "depends", setting, text);
}

const char *formulas_setting(const carry_draft *draft, source_sql sql)
{
    for (size_t n = SETTING_LOCALE; n <= SETTING_ENCODING; n++) {
        if (draft->run->differs_in[n] && names_text(draft, sql) && depends_on(draft, sql, carry_settings[n]))
            return carry_settings[n];
    }
    return NULL;
}

/* In the source's own names. A catalog's strings are written anew, as the session may read them otherwise. */
static char *source_formula(const carry_draft *draft, const source_column *column)
{
    const table_definition *table = draft->table;
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    g_autofree char *why = NULL;

    for (guint i = 0; i < table->objects->len; i++) {
        source_object *object = table->objects->pdata[i];
        g_hash_table_insert(objects, object, (char *)object->spelled);
    }
    return verbatim_sql(&(sql_scope){.table = table, .target = table->source, .objects = objects},
                        column->formula, NULL, &why);
}

char *formulas_doubt(const carry_draft *draft, guint i)
{
    const source_column *column = COLUMN_OF(draft->table, i);
    const partread_type type = draft->contents.types[draft->wishes[i].place];
    const bool is_decimal = type.id == PARTREAD_TYPE_DECIMAL || type.id == PARTREAD_TYPE_NUMERIC;
    const char *variant = is_decimal                                                         ? "stale.decimal"
                          : type.id == PARTREAD_TYPE_TEXT                                    ? "stale.text"
                          : type.id >= PARTREAD_TYPE_INT8 && type.id <= PARTREAD_TYPE_UINT64 ? "stale.whole"
                                                                                             : "stale";
    const char *template = target_entry(draft->table->source, "definition", "holds", variant);

    if (template == NULL || type.is_array || type.id == PARTREAD_TYPE_FLOAT32 ||
        (draft->is_same_kind && !definition_has_habit(draft->table, "loose_formulas")))
        return NULL;
    g_autofree char *formula = source_formula(draft, column);
    g_autofree char *name = target_quote_name(draft->table->source, column->name);
    g_autofree char *scale = g_strdup_printf(
        "%" PRIu32, type.id == PARTREAD_TYPE_DECIMAL
                        ? type.scale
                        : MIN(target_limit(draft->target, "types", "decimal", "most_scale"), MOST_SCALE));
    return formula != NULL ? template_fill(template, "column", name, "value", formula, "scale", scale, NULL)
                           : NULL;
}

/* Whether a formula would see, or give, another value there than in the source. */
static bool is_altered(const carry_draft *draft, const column_fate *column)
{
    if (column->lost != NULL)
        return false;
    const partread_column *read =
        &draft->request->shape->columns.at[draft->wishes[column - draft->fates].place];

    if (definition_has_habit(draft->table, "rowids"))
        return column->type.id == PARTREAD_TYPE_TEXT && read->value_type.id != PARTREAD_TYPE_TEXT;
    return types_match(draft, column->from, "altered") ||
           g_hash_table_contains(draft->refusals, &column->from->type) ||
           (draft->is_same_kind && column->type.id == PARTREAD_TYPE_INSTANT &&
            draft->scope.has_local_instants);
}

char *formulas_obstacle(const carry_draft *draft, const column_fate *column)
{
    const source_sql sql = column->from->formula;
    const char *setting = formulas_setting(draft, sql);
    uint32_t at = sql.span.begin;

    if (setting != NULL)
        return g_strdup_printf("it depends on the database's %s, and the target has another", setting);
    if (draft->run->differs_in[SETTING_PRODUCT] && depends_on(draft, sql, carry_settings[SETTING_PRODUCT]))
        return g_strdup("the target's server may compute it differently");
    if (!names_text(draft, sql) && depends_on(draft, sql, "table_collation"))
        return g_strdup("it compares text by the table's collation, and the new table has its own");
    for (const column_fate *each = column; each != NULL; each = next_column(draft, sql, &at)) {
        if (is_altered(draft, each))
            return g_strdup_printf("the target may round or write %s differently", each->from->name);
    }
    return draft->wishes[column - draft->fates].follows_formula
               ? NULL
               : g_strdup("the source has values that its expression does not give");
}

/* indexes.c - the columns and condition of an index or key, for a server of another kind. */
#include "sink/carry/draft.h"
#include "sink/ddl/fit.h"

#include <inttypes.h>

enum { SMALL_PART_CHARACTERS = 8 };

/* Where an index has a limit, the characters that each long column of it may have. */
static uint32_t prefix_for(const carry_draft *draft, const source_part *part, const column_fate *column)
{
    const partread_type_id id = column->type.id;
    const uint32_t count = part->items->len;
    const uint32_t share = (target_limit(draft->target, "types", "key_bytes", NULL) / CHARACTER_BYTES -
                            SMALL_PART_CHARACTERS * MIN(count - 1, 32)) /
                           count;

    if (!fit_sizes_keys(draft->target) || part->kind != PART_INDEX ||
        draft->contents.wishes[draft->wishes[column - draft->fates].place] != NULL ||
        (id != PARTREAD_TYPE_TEXT && id != PARTREAD_TYPE_BINARY && !column->is_kept_as_text))
        return 0;
    return column->type.length == 0 || column->type.length > share ? share : 0;
}

static char *translate_item(const carry_draft *draft, const source_part *part, const part_item *item,
                            char **why)
{
    if (item->column == NULL) {
        g_autofree char *value = expression_carry(
            &draft->scope, item->value, part->kind == PART_INDEX ? USE_SEARCH_KEY : USE_KEY, NULL, why);
        return value != NULL ? g_strconcat("(", value, ")", NULL) : NULL;
    }
    const column_fate *column = expression_column(&draft->scope, item->column, why);
    if (column == NULL)
        return NULL;
    const uint32_t prefix = item->prefix > 0 ? item->prefix : prefix_for(draft, part, column);
    g_autofree char *length = g_strdup_printf("%" PRIu32, prefix);
    /* Where it fits, the whole value serves every search that its start does. */
    const bool is_whole =
        prefix == 0 || (part->kind == PART_INDEX && item->prefix > 0 &&
                        (draft_entry(draft, "longest_key", NULL) == NULL ||
                         (column->type.length > 0 &&
                          column->type.length <= target_limit(draft->target, "carry", "longest_key", NULL))));
    return is_whole ? g_strdup(column->name)
                    : template_fill(draft_entry(draft, "prefix", NULL), "name", column->name, "length",
                                    length, NULL);
}

char *indexes_translate(const carry_draft *draft, const source_part *part, bool *is_plain, char **why)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    const bool is_unique = part->kind != PART_INDEX;
    const char *lack =
        part->kind == PART_EXCLUSION         ? "exclusion constraints"
        : part->has_equal_nulls && is_unique ? "keys that treat NULLs as equal"
        : part->condition.text != NULL && is_unique && !draft_target_has(draft, "partial_indexes")
            ? "partial indexes"
            : NULL;

    if (lack != NULL || part->method != NULL) {
        *why = lack != NULL ? g_strdup_printf("%s has no %s", draft->target->name, lack)
                            : g_strdup_printf("it is a %s index", part->method);
        return NULL;
    }
    for (guint k = 0; k < part->items->len; k++) {
        const part_item *item = ITEM_OF(part->items, k);
        g_autofree char *value = translate_item(draft, part, item, why);
        if (value == NULL)
            return NULL;
        *is_plain = *is_plain && item->column != NULL && item->prefix == 0 && !item->is_descending;
        g_string_append_printf(sql, "%s%s%s", k > 0 ? ", " : "(", value, item->is_descending ? " DESC" : "");
    }
    g_string_append_c(sql, ')');
    /* With all rows it serves the same searches. */
    if (part->condition.text == NULL || !draft_target_has(draft, "partial_indexes"))
        return g_strdup(sql->str);
    g_autofree char *condition = expression_carry(&draft->scope, part->condition, USE_CONDITION, NULL, why);
    return condition != NULL ? g_strconcat(sql->str, " WHERE ", condition, NULL) : NULL;
}

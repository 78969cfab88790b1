/* constraints.c - a table's keys, indexes, checks and foreign keys, as steps. */
#include "sink/carry/draft.h"

#include <string.h>

static const struct {
    const char *kind, *title, *ending;
} kinds[] = {[PART_PRIMARY] = {"primary", "primary key", "pkey"},
             [PART_UNIQUE] = {"unique", "unique constraint", "key"},
             [PART_UNIQUE_INDEX] = {"unique_index", "index", "key"},
             [PART_INDEX] = {"index", "index", "idx"},
             [PART_EXCLUSION] = {"exclusion", "exclusion constraint", "excl"},
             [PART_CHECK] = {"check", "check", "check"},
             [PART_FOREIGN_KEY] = {"foreign_key", "foreign key", "fkey"}};

static const char *first_column(const source_part *part)
{
    return part->domain_of != NULL                              ? part->domain_of->name
           : part->items->len > 0 && part->kind != PART_PRIMARY ? ITEM_OF(part->items, 0)->column
                                                                : NULL;
}

/* For people. */
static const char *label_of(const carry_draft *draft, const source_part *part)
{
    return part->name != NULL ? part->name
                              : draft_name(draft, NULL, first_column(part), kinds[part->kind].ending);
}

static void leave(const carry_draft *draft, const source_part *part, char *why)
{
    draft_leave(draft, kinds[part->kind].title, label_of(draft, part), why);
}

static const char *timing_of(const carry_draft *draft, const source_part *part)
{
    if (!part->is_deferrable)
        return "";
    if (draft_target_has(draft, part->kind == PART_FOREIGN_KEY ? "deferred_references" : "deferred_keys"))
        return part->is_deferred ? " DEFERRABLE INITIALLY DEFERRED" : " DEFERRABLE";
    draft_leave(draft, "deferral", label_of(draft, part),
                g_strdup_printf("%s cannot defer it, and checks it at once", draft->target->name));
    return "";
}

static carry_step *add_step(const carry_draft *draft, const source_part *part, part_kind kind, char *body)
{
    carry_step *step = draft_add_step(draft, kinds[kind].kind, kinds[kind].title, label_of(draft, part));

    step->name =
        draft_name(draft, part->kind == kind ? part->name : NULL, first_column(part), kinds[kind].ending);
    step->body = draft_keep(draft, body);
    step->timing = timing_of(draft, part);
    /* A server that keeps an index's comment in its definition has had it there. */
    if (!draft->is_same_kind || draft_entry(draft, "comment", NULL) == NULL)
        step->comment = draft_comment(draft, part->comment, label_of(draft, part));
    return step;
}

/* Their names in the target. NULL, with *why, unless all are plain columns that are carried. */
static const GPtrArray *list_columns(const carry_draft *draft, const GArray *items, bool are_own, char **why)
{
    GPtrArray *names = g_ptr_array_new();

    g_ptr_array_add(draft->plan->lists, names);
    for (guint k = 0; k < items->len; k++) {
        const part_item *item = ITEM_OF(items, k);
        const column_fate *own =
            are_own && item->column != NULL ? expression_column(&draft->scope, item->column, why) : NULL;
        if (item->column == NULL || item->prefix > 0 || (are_own && own == NULL))
            return NULL;
        g_ptr_array_add(
            names, (char *)draft_keep(draft, target_column_name(draft->target, own != NULL ? own->from->name
                                                                                           : item->column)));
    }
    return names;
}

/* The target compares text exactly, and so takes for two what the source takes for one. */
static void list_looseness(const carry_draft *draft, const source_part *part)
{
    for (guint k = 0; k < part->items->len; k++) {
        const part_item *item = ITEM_OF(part->items, k);
        const size_t i = item->column != NULL ? definition_find(draft->table, item->column) : SIZE_MAX;
        const column_fate *column = i != SIZE_MAX ? &draft->fates[i] : NULL;
        if (column == NULL || column->lost != NULL || column->type.id != PARTREAD_TYPE_TEXT ||
            column->from->labels != NULL || draft->is_same_kind)
            continue;
        if (item->collation != NULL ? !target_matches(draft->table->source, "definition", "exact_collations",
                                                      NULL, item->collation)
                                    : !column->compares_exactly)
            draft_leave(draft, "collation", label_of(draft, part),
                        g_strdup_printf("the key tells values of %s apart that differ only in letter case, "
                                        "accents or closing spaces",
                                        item->column));
    }
}

static void note_key(const carry_draft *draft, const source_part *part, bool is_primary)
{
    g_autofree char *ignored = NULL;
    const GPtrArray *names =
        part->condition.text == NULL ? list_columns(draft, part->items, true, &ignored) : NULL;

    if (names != NULL)
        g_ptr_array_add(draft->plan->keys, (void *)names);
    draft->plan->has_primary_key = draft->plan->has_primary_key || (names != NULL && is_primary);
    list_looseness(draft, part);
}

static char *quote_all(const carry_draft *draft, const GPtrArray *names)
{
    GString *sql = g_string_new(NULL);

    for (guint k = 0; k < names->len; k++) {
        g_autofree char *name = target_quote_name(draft->target, names->pdata[k]);
        g_string_append_printf(sql, "%s%s", k > 0 ? ", " : "(", name);
    }
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

void constraints_add_primary_key(const carry_draft *draft)
{
    const GArray *places = draft->layout->key_places;
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(part_item));
    const source_part unnamed = {.kind = PART_PRIMARY, .items = none}, *part = &unnamed;
    GPtrArray *names = g_ptr_array_new();

    g_ptr_array_add(draft->plan->lists, names);
    for (guint i = 0; i < draft->table->parts->len; i++)
        part = PART_OF(draft->table, i)->kind == PART_PRIMARY ? PART_OF(draft->table, i) : part;
    for (guint k = 0; k < places->len; k++)
        g_ptr_array_add(
            names, (char *)draft_keep(
                       draft, target_column_name(
                                  draft->target,
                                  draft->request->shape->columns.at[g_array_index(places, size_t, k)].name)));
    if (names->len == 0) {
        if (part != &unnamed || draft->contents.null_key != NULL)
            leave(draft, part,
                  g_strdup(draft->layout->warning != NULL ? draft->layout->warning
                                                          : "it covers only a part of a column"));
        return;
    }
    carry_step *step = add_step(draft, part, PART_PRIMARY, quote_all(draft, names));
    step->is_plain = true;
    if (part != &unnamed) {
        note_key(draft, part, true);
    } else {
        g_ptr_array_add(draft->plan->keys, names);
        draft->plan->has_primary_key = true;
    }
}

static void list_setting(const carry_draft *draft, const source_part *part, source_sql sql)
{
    const char *setting = formulas_setting(draft, sql);

    if (setting != NULL)
        draft_leave(draft, "collation", label_of(draft, part),
                    g_strdup_printf("it depends on the target's %s, which is not the source's", setting));
}

static void add_index(const carry_draft *draft, const source_part *part)
{
    const bool is_verbatim = draft->is_same_kind && part->body.text != NULL &&
                             (part->method == NULL || draft_target_has(draft, "methods"));
    bool is_plain = true;
    char *why = NULL;
    char *body = is_verbatim ? verbatim_sql(&draft->scope, part->body, NULL, &why)
                             : indexes_translate(draft, part, &is_plain, &why);

    if (body == NULL) {
        /* A primary key has been listed. */
        if (part->kind != PART_PRIMARY)
            leave(draft, part, g_steal_pointer(&why));
        g_free(why);
        return;
    }
    const bool is_constraint = part->kind == PART_UNIQUE || part->kind == PART_PRIMARY;
    const part_kind kind = !is_constraint ? part->kind : is_plain ? PART_UNIQUE : PART_UNIQUE_INDEX;
    carry_step *step = add_step(draft, part, kind, body);
    step->name = part->kind == PART_UNIQUE
                     ? draft_name(draft, part->name, first_column(part), kinds[kind].ending)
                     : step->name;
    step->is_plain =
        kind == PART_UNIQUE &&
        (!is_verbatim || token_skip(part->body.text, part->body.span.begin) == part->body.span.end);
    if (kind == PART_UNIQUE || kind == PART_UNIQUE_INDEX) {
        note_key(draft, part, false);
        list_setting(draft, part, part->body);
        if (draft_is_routed(draft) && draft->request->partitioning == NULL)
            leave(draft, part, g_strdup("it is enforced within each routed table, and not across them"));
    }
}

static void add_check(const carry_draft *draft, const source_part *part)
{
    const column_fate *column = NULL;
    char *why = NULL;

    if (part->domain_of != NULL &&
        (column = expression_column(&draft->scope, part->domain_of->name, &why)) == NULL) {
        leave(draft, part, why);
        return;
    }
    g_autofree char *condition = expression_carry(
        &draft->scope, part->condition, column != NULL ? USE_DOMAIN_CONDITION : USE_CONDITION, column, &why);
    if (condition == NULL) {
        leave(draft, part, why);
        return;
    }
    list_setting(draft, part, part->condition);
    if (draft->run->is_script || !target_lists(draft->target, "carry", "inline", "check") ||
        draft_risks(draft, part, "check", label_of(draft, part)))
        add_step(draft, part, PART_CHECK,
                 g_strconcat("(", condition, ")", part->is_not_valid ? " NOT VALID" : "", NULL));
}

static void add_foreign_key(const carry_draft *draft, const source_part *part)
{
    char *why = NULL;
    const GPtrArray *columns = list_columns(draft, part->items, true, &why),
                    *referred = list_columns(draft, part->referred, false, &why);
    const bool sets_default =
        g_strcmp0(part->on_delete, "SET DEFAULT") == 0 || g_strcmp0(part->on_update, "SET DEFAULT") == 0;
    const char *lack = part->oddity != NULL                                      ? part->oddity
                       : sets_default && !draft_target_has(draft, "set_default") ? "the action SET DEFAULT"
                                                                                 : NULL;

    if (columns == NULL || referred == NULL || lack != NULL) {
        leave(draft, part,
              why != NULL ? why : g_strconcat("it has ", lack != NULL ? lack : "more than columns", NULL));
        return;
    }
    const bool matches_fully = part->matches_fully && draft_target_has(draft, "full_matches");
    if (part->matches_fully && !matches_fully && columns->len > 1)
        draft_leave(draft, "option", label_of(draft, part),
                    g_strdup_printf("%s has no MATCH FULL", draft->target->name));
    carry_step *step = add_step(draft, part, PART_FOREIGN_KEY, quote_all(draft, columns));
    step->timing = draft_keep(
        draft, g_strconcat(matches_fully ? " MATCH FULL" : "", part->on_delete != NULL ? " ON DELETE " : "",
                           part->on_delete != NULL ? part->on_delete : "",
                           part->on_update != NULL ? " ON UPDATE " : "",
                           part->on_update != NULL ? part->on_update : "", step->timing, NULL));
    step->parent_schema = draft_keep(
        draft, g_strdup(part->parent_schema != NULL ? part->parent_schema : draft->plan->source_schema));
    step->parent = draft_keep(draft, g_strdup(part->parent));
    step->columns = columns;
    step->referred = referred;
    step->is_not_valid = part->is_not_valid;
}

/* For an enum or set that has become text. */
static void add_labels(const carry_draft *draft, guint i)
{
    const column_fate *column = &draft->fates[i];
    const source_column *from = column->from;
    g_autofree char *labels = draft->wishes[i].has_only_labels && !from->is_array && from->labels->len > 0
                                  ? objects_labels(draft, from->labels)
                                  : NULL;

    if (labels == NULL) {
        draft_leave(
            draft, "type", from->name,
            g_strdup(
                from->is_set
                    ? "the set is text, which takes any value"
                    : "the enum is text, since it has a label or value that the target's could not have"));
        return;
    }
    carry_step *step = draft_add_step(draft, "check", "enum", from->name);
    step->name = draft_name(draft, NULL, from->name, "check");
    step->body = draft_keep(draft, g_strdup_printf("(%s IN (%s))", column->name, labels));
}

static bool is_in_type(const carry_draft *draft, const source_part *part, const char *const *types)
{
    for (guint i = 0; part->kind == PART_CHECK && i < draft->table->columns->len; i++) {
        if (draft->wishes[i].json_check == part ||
            (part->domain_of == COLUMN_OF(draft->table, i) && types[i] != NULL))
            return true;
    }
    return false;
}

void constraints_add(const carry_draft *draft, const char *const *types)
{
    const table_definition *table = draft->table;
    const char *comment = draft_comment(draft, table->comment, NULL);

    for (guint i = 0; i < table->columns->len; i++) {
        if (COLUMN_OF(table, i)->labels != NULL && draft->fates[i].lost == NULL && types[i] == NULL &&
            draft->contents.wishes[draft->wishes[i].place] == NULL)
            add_labels(draft, i);
    }
    for (guint i = 0; i < table->parts->len; i++) {
        const source_part *part = PART_OF(table, i);
        if ((part->kind == PART_PRIMARY && (draft->layout->key != NULL || draft_is_routed(draft))) ||
            is_in_type(draft, part, types))
            continue;
        if (part->is_not_enforced || (part->is_not_valid && !draft->is_same_kind))
            leave(draft, part,
                  g_strdup(part->is_not_enforced ? "the source does not enforce it"
                                                 : "the source has not checked its rows against it"));
        else if (part->kind == PART_CHECK)
            add_check(draft, part);
        else if (part->kind == PART_FOREIGN_KEY)
            add_foreign_key(draft, part);
        else
            add_index(draft, part);
    }
    if (comment != NULL)
        draft_add_step(draft, "comment", "comment", NULL)->body = comment;
    if (table->is_strict && draft->is_same_kind)
        draft_leave(draft, "option", NULL, g_strdup("the new table is not STRICT"));
}

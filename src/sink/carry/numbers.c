/* numbers.c - columns that count, and the place where their counters stand. */
#include "base/value/plain.h"
#include "sink/carry/draft.h"

#include <string.h>

static size_t place_of(const carry_draft *draft, const column_fate *column)
{
    return draft->wishes[column - draft->fates].place;
}

static carry_step *add_step(const carry_draft *draft, const char *kind, const column_fate *column)
{
    carry_step *step = draft_add_step(draft, kind, "sequence", column->from->name);

    step->column = draft_keep(draft, target_column_name(draft->target, column->from->name));
    return step;
}

/* A script makes empty tables, whose counters the first load moves. */
static carry_step *add_position(const carry_draft *draft, const column_fate *column, const char *last)
{
    if (draft->run->is_script)
        return NULL;
    if (g_strcmp0(last, "?") == 0) {
        draft_leave(draft, "sequence", column->from->name,
                    g_strdup("the user may not read its last number, so it goes on after the highest value"));
        last = NULL;
    }
    /* A table's own counter starts at 1. */
    if ((last == NULL || last[0] == '-') && draft_entry(draft, "needs_last", NULL) != NULL)
        return NULL;
    carry_step *step = add_step(draft, "position", column);
    step->last = draft_keep(draft, g_strdup(last != NULL && text_is_number(last) ? last : "NULL"));
    return step;
}

static const source_object *identity_of(const table_definition *table, const source_column *column)
{
    for (guint i = 0; column->numbered != NUMBERED_NOT && i < table->objects->len; i++) {
        const source_object *object = table->objects->pdata[i];
        if (g_strcmp0(object->owner, column->name) == 0)
            return object;
    }
    return NULL;
}

/* Where the target has sequences. */
static void add_sequence(const carry_draft *draft, const column_fate *column, const source_object *own,
                         GString *clauses)
{
    const source_column *from = column->from;
    const bool is_identity = from->numbered != NUMBERED_NOT && column->type.id != PARTREAD_TYPE_UINT64;
    g_autofree char *options =
        own != NULL ? sql_render(own->body.text, own->body.span) : g_strdup("INCREMENT 1");
    const char *timing = from->numbered == NUMBERED_ALWAYS ? "ALWAYS" : "BY DEFAULT";

    /* The column gives an identity's type, and it is the last of the options. */
    if (is_identity && strstr(options, " AS ") != NULL)
        *strstr(options, " AS ") = '\0';
    if (is_identity && draft->run->is_script) {
        g_autofree char *clause =
            template_fill(draft_entry(draft, "clause", "identity"), "timing", timing, "body", options, NULL);
        g_string_append_printf(clauses, " %s", clause);
        return;
    }
    carry_step *step = add_step(draft, is_identity ? "identity" : "serial", column);
    step->name = draft_name(draft, own != NULL ? own->name : NULL, from->name, "seq");
    step->body = draft_keep(draft, g_steal_pointer(&options));
    step->timing = timing;
}

/* Where a table has one counter, for the first column of a key. False if it cannot be this one. */
static bool add_counter(const carry_draft *draft, const column_fate *column, GString *clauses)
{
    const GArray *key = draft->layout->key_places;
    const bool leads_key = key->len > 0 && g_array_index(key, size_t, 0) == place_of(draft, column);
    const char *numbered_key = draft_entry(draft, "numbered_key", NULL);

    if (numbered_key != NULL && (!leads_key || key->len > 1 || column->is_kept_as_text)) {
        draft_leave(
            draft, "sequence", column->from->name,
            g_strdup_printf("%s allows a counter only in a primary key of one integer", draft->target->name));
        return false;
    }
    if (!draft_risks(draft, &column->from->numbered, "sequence", column->from->name))
        return false;
    if (numbered_key != NULL) {
        g_free(draft->layout->key);
        draft->layout->key = template_fill(numbered_key, "columns", column->name, NULL);
        return true;
    }
    g_string_append_printf(clauses, " %s", draft_entry(draft, "numbered", NULL));
    if (!leads_key)
        add_step(draft, "counter_key", column)->is_inline = true;
    return true;
}

bool numbers_add(const carry_draft *draft, const column_fate *column, GString *clauses)
{
    const source_column *from = column->from;
    const source_object *drawn = expression_sequence(draft->table, from);
    const source_object *own = drawn != NULL ? drawn : identity_of(draft->table, from);
    const bool has_sequences = draft_entry(draft, "add", "identity") != NULL;
    const char *obstacle = NULL;

    if ((from->numbered == NUMBERED_NOT && drawn == NULL) ||
        (drawn != NULL && g_hash_table_contains(draft->scope.objects, drawn)))
        return false;
    if (from->numbered == NUMBERED_ROWID && draft->is_same_kind)
        return true;
    if (draft_is_routed(draft) && draft->request->partitioning == NULL)
        obstacle = "each routed table would have a counter of its own";
    else if (!(draft->is_same_kind && has_sequences) &&
             (column->type.id < PARTREAD_TYPE_INT8 || column->type.id > PARTREAD_TYPE_UINT64))
        obstacle = "the target allows a counter only in a column of integers";
    else if (!has_sequences &&
             !layout_is_not_null(draft->layout, draft->request->shape, place_of(draft, column)))
        obstacle = "the target allows a counter only in a column that cannot be NULL";
    else if (!has_sequences && own != NULL && !own->counts_by_one)
        obstacle = "the target's counters go up only by 1";
    if (obstacle != NULL) {
        draft_leave(draft, "sequence", from->name, g_strdup(obstacle));
        return true;
    }
    if (has_sequences)
        add_sequence(draft, column, own, clauses);
    else if (!add_counter(draft, column, clauses))
        return true;
    if (own != NULL && (own->owner == NULL || (!has_sequences && from->numbered == NUMBERED_ALWAYS)))
        draft_leave(draft, "sequence", from->name,
                    g_strdup(own->owner == NULL
                                 ? "the column has its own counter, and no longer shares a sequence"
                                 : "an INSERT may give a number of its own"));
    add_position(draft, column, own != NULL ? own->last : draft->table->last);
    return true;
}

void numbers_add_shared(const carry_draft *draft)
{
    for (guint i = 0; i < draft->table->columns->len; i++) {
        const column_fate *column = &draft->fates[i];
        const source_sql initial = column->from->initial;
        for (uint32_t at = initial.span.begin; column->lost == NULL && at < initial.span.end; at++) {
            const source_object *sequence = verbatim_object(draft->table, initial.text, &(uint32_t){at});
            const char *sql = sequence != NULL && strcmp(sequence->kind, "sequence") == 0
                                  ? g_hash_table_lookup(draft->scope.objects, sequence)
                                  : NULL;
            const bool holds_numbers = sequence == expression_sequence(draft->table, column->from) &&
                                       type_id_is_number(column->type.id);
            carry_step *step = sql != NULL ? add_position(draft, column, sequence->last) : NULL;
            if (step == NULL)
                continue;
            step->sequence = draft_keep(draft, target_quote_string(draft->target, sql));
            step->column = holds_numbers ? step->column : NULL;
            step->is_shared = true;
        }
    }
}

/* draft.h - one try at a plan, and what the files that fill it share. */
#ifndef PARTREAD_SINK_CARRY_DRAFT_H
#define PARTREAD_SINK_CARRY_DRAFT_H
#include "sink/carry/plan.h"
#include "sink/definition/expression.h"

enum { CHARACTER_BYTES = 4 };

/* What a column of the source is wanted as, by its declaration and its values. */
typedef struct {
    size_t place;                  /* in the result, or SIZE_MAX */
    const source_part *json_check; /* that makes it JSON, or NULL */
    bool has_only_labels;
    bool follows_formula;
    uint32_t key_length; /* that it needs for an index, or 0 */
} column_wish;

typedef struct {
    carry_run *run;
    const carry_request *request;
    const ddl_target *target;
    const table_definition *table; /* with no columns where only the keys are carried */
    result_contents contents;
    column_wish *wishes; /* for each of the table's columns */
    bool is_same_kind;

    /* A risk is anything in CREATE TABLE that the target may refuse, known by the address of its source. */
    GHashTable *refusals; /* from a risk to the reason */
    GPtrArray *risks;     /* that this try has taken */

    carry_plan *plan;
    table_layout *layout;
    sql_scope scope;
    column_fate *fates;
} carry_draft;

/* draft.c */
carry_plan *draft_new_plan(void);
/* Takes text, which may be NULL. The plan owns the result. */
const char *draft_keep(const carry_draft *draft, char *text);
const char *draft_entry(const carry_draft *draft, const char *key, const char *variant);
/* name is a column's or a constraint's, or NULL for the table itself. Takes reason. */
void draft_leave(const carry_draft *draft, const char *kind, const char *name, char *reason);
/* False if the target has refused it, which is then listed. */
bool draft_risks(const carry_draft *draft, const void *risk, const char *kind, const char *name);
carry_step *draft_add_step(const carry_draft *draft, const char *kind, const char *title, const char *label);
/* A name of the source's in the target's style, or else one made of the table's and the ending. */
const char *draft_name(const carry_draft *draft, const char *name, const char *middle, const char *ending);
/* As SQL. NULL if there is none, or if it is listed because the target cannot keep it. */
const char *draft_comment(const carry_draft *draft, const char *comment, const char *name);
bool draft_target_has(const carry_draft *draft, const char *feature);
bool draft_is_routed(const carry_draft *draft);

/* types.c */
/* Once: fills the wishes, and changes the contents' types. */
partread_status types_wish(carry_draft *draft, partread_error *err);
/* For each try, before the layout: sets the declarations that are kept. */
void types_keep(const carry_draft *draft);
/* After it: fills the fates. */
void types_settle(const carry_draft *draft);
/* Whether its declaration matches the source's entry type.VARIANT. */
bool types_match(const carry_draft *draft, const source_column *column, const char *variant);

/* formulas.c */
/* The source's condition for a row in which a generated column has not its formula's value, or NULL. */
char *formulas_doubt(const carry_draft *draft, guint i);
/* Why the target might compute other values for it, or NULL. */
char *formulas_obstacle(const carry_draft *draft, const column_fate *column);
/* "locale" or "encoding", if the SQL depends on that and the databases differ in it. Else NULL. */
const char *formulas_setting(const carry_draft *draft, source_sql sql);

/* objects.c */
/* Makes the enums, domains and sequences that the columns need. types[i] is set for a column that has one as
 * its type. */
partread_status objects_add(const carry_draft *draft, const char **types, partread_error *err);
/* The labels with commas between, or NULL if the target cannot have them all. */
char *objects_labels(const carry_draft *draft, const GPtrArray *labels);
void objects_free(carried_object *object);

/* numbers.c */
/* Adds the steps that let a column count, and its clauses. False if its default is still to be carried. */
bool numbers_add(const carry_draft *draft, const column_fate *column, GString *clauses);
/* Adds those that move the shared sequences. */
void numbers_add_shared(const carry_draft *draft);

/* columns.c */
void columns_write(const carry_draft *draft, const char *const *types);

/* indexes.c: NULL, with *why, if it is not carried. Clears *is_plain unless it is over whole columns,
 * ascending. */
char *indexes_translate(const carry_draft *draft, const source_part *part, bool *is_plain, char **why);

/* constraints.c */
void constraints_add_primary_key(const carry_draft *draft);
void constraints_add(const carry_draft *draft, const char *const *types);

#endif

/* bind.h - find an expression's columns, check its types, and put in the casts that it implies. */
#ifndef PARTREAD_ROWS_STEPS_EXPR_BIND_H
#define PARTREAD_ROWS_STEPS_EXPR_BIND_H
#include "base/name_index.h"
#include "rows/steps/expr/evaluate.h"

typedef struct {
    const char *name;
    uint32_t id;
    value_type type;
} bound_column;

typedef struct {
    quoted_text source;
    arena *memory;
    const GArray *columns;   /* of bound_column */
    const name_index *names; /* of those */
    /* Told of a file's text that is compared as text, where a user may have had numbers in mind. */
    void (*note_text_order)(void *context, const expression *text);
    void *context;
} binder;

/* These may put another tree in its place. */
partread_status bind_expression(const binder *scope, expression **tree, partread_error *err);
/* For a bound tree that has to be a condition, or a number. user is for the message: "filter", "sum". */
partread_status bind_as_condition(const binder *scope, expression **tree, const char *user,
                                  partread_error *err);
partread_status bind_as_number(const binder *scope, expression **tree, const char *user, partread_error *err);
/* For a bound tree whose values are to be put in order. */
partread_status bind_as_ordered(const binder *scope, const expression *tree, partread_error *err);

/* fold.c */
/* Computes a bound tree whose operands are constants. On failure it stays as it is. */
partread_status fold_node(arena *memory, expression **tree, partread_error *err);
/* The same wherever it can be done in a tree. A part that fails is left to fail if a row gets to it. */
void fold_constants(arena *memory, expression **tree);
/* Prepares an IN of constants for a binary search. */
void fold_list(expression *node);

#endif

/* fold.c - compute at once what depends on no row. */
#include "rows/steps/expr/bind.h"

#include <stdlib.h>

partread_status fold_node(arena *memory, expression **tree, partread_error *err)
{
    row_fault fault = {0};
    evaluator self = {.fault = &fault};
    cell value;

    evaluator_start(&self, &(row_batch){.count = 1});
    if (evaluate(&self, *tree, &value))
        *tree = expression_constant(memory, (*tree)->at, (*tree)->type, value);
    else
        *err = fault.error;
    evaluator_clear(&self);
    return fault.error.status;
}

static bool has_constants_from(const expression *node, uint32_t first)
{
    for (uint32_t n = first; n < node->count; n++) {
        if (node->operands[n]->kind != NODE_CONSTANT)
            return false;
    }
    return true;
}

static int compare_items(const void *a, const void *b)
{
    const cell *first = &(*(const expression *const *)a)->constant,
               *second = &(*(const expression *const *)b)->constant;

    return first->form == CELL_NULL || second->form == CELL_NULL
               ? (first->form != CELL_NULL) - (second->form != CELL_NULL)
               : cell_compare(first, second);
}

void fold_list(expression *node)
{
    node->is_sorted = has_constants_from(node, 1);
    if (node->is_sorted)
        qsort(node->operands + 1, node->count - 1, sizeof(expression *), compare_items);
}

static expression *simplify_logic(expression *node)
{
    uint32_t kept = 0;

    for (uint32_t n = 0; n < node->count; n++) {
        expression *operand = node->operands[n];
        const bool is_known = operand->kind == NODE_CONSTANT && operand->constant.form != CELL_NULL;
        if (is_known && operand->constant.digits == (node->kind == NODE_OR))
            return operand;
    }
    for (uint32_t n = 0; n < node->count; n++) {
        if (node->operands[n]->kind != NODE_CONSTANT || node->operands[n]->constant.form == CELL_NULL)
            node->operands[kept++] = node->operands[n];
    }
    node->count = kept;
    return kept == 1 ? node->operands[0] : node;
}

static bool meets_null(const expression *node)
{
    for (uint32_t n = 0; n < node->count && node->kind >= NODE_EQUAL && node->kind <= NODE_ABS; n++) {
        if (node->operands[n]->kind == NODE_CONSTANT && node->operands[n]->constant.form == CELL_NULL)
            return true;
    }
    return false;
}

void fold_constants(arena *memory, expression **tree)
{
    expression *node = *tree;
    partread_error ignored;

    for (uint32_t n = 0; n < node->count; n++)
        fold_constants(memory, &node->operands[n]);
    if (node->count == 0)
        return;
    if (has_constants_from(node, 0))
        fold_node(memory, tree, &ignored);
    else if (meets_null(node))
        *tree = expression_constant(memory, node->at, node->type, (cell){0});
    else if (node->kind == NODE_AND || node->kind == NODE_OR)
        *tree = simplify_logic(node);
    else if (node->kind == NODE_IN && !node->is_sorted)
        fold_list(node);
}

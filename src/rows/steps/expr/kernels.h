/* kernels.h - what each kind of node does with values. Only evaluation uses this. */
#ifndef PARTREAD_ROWS_STEPS_EXPR_KERNELS_H
#define PARTREAD_ROWS_STEPS_EXPR_KERNELS_H
#include "rows/steps/expr/evaluate.h"

/* Each takes operands that are not NULL, and puts its result in the first. Returns NULL, or the reason
 * that there is none. */
typedef const char *(*kernel)(evaluator *self, const expression *node, cell *a, const cell *b, const cell *c);

const char *kernel_arithmetic(evaluator *self, const expression *node, cell *a, const cell *b, const cell *c);
const char *kernel_text(evaluator *self, const expression *node, cell *a, const cell *b, const cell *c);
/* Its reason is about the operand: "is not a number". */
const char *kernel_cast(evaluator *self, const expression *node, cell *a, const cell *b, const cell *c);

#endif

/* kernel_number.c - arithmetic and casts. */
#include "base/bytes.h"
#include "base/value/exact.h"
#include "base/value/moment.h"
#include "base/value/type_name.h"
#include "rows/steps/expr/kernels.h"

#include <float.h>
#include <math.h>

#define TOO_MANY_DIGITS "overflows 38 digits; cast to double"
#define BY_ZERO "divides by zero"

static const char *real_arithmetic(node_kind kind, cell *a, const cell *b)
{
    const double x = cell_double(a), y = cell_double(b);

    if (y == 0 && (kind == NODE_DIVIDE || kind == NODE_REMAINDER))
        return BY_ZERO;
    *a = cell_real(kind == NODE_ADD         ? x + y
                   : kind == NODE_SUBTRACT  ? x - y
                   : kind == NODE_MULTIPLY  ? x * y
                   : kind == NODE_DIVIDE    ? x / y
                   : kind == NODE_REMAINDER ? fmod(x, y)
                   : kind == NODE_NEGATE    ? -x
                                            : fabs(x));
    return isinf(a->real) && isfinite(x) && isfinite(y) ? "overflows a double" : NULL;
}

static bool exact_arithmetic(const expression *node, cell *a, cell b)
{
    switch (node->kind) {
    case NODE_ADD:
        return exact_add(a, b);
    case NODE_SUBTRACT:
        return exact_add(a, cell_exact(-b.digits, b.scale));
    case NODE_MULTIPLY:
        return exact_multiply(a, b);
    case NODE_DIVIDE:
        if (node->type.class != CLASS_INTEGER)
            return exact_divide(a, b);
        a->digits /= b.digits;
        return true;
    case NODE_REMAINDER:
        return exact_remainder(a, b);
    default:
        a->digits = node->kind == NODE_NEGATE || a->digits < 0 ? -a->digits : a->digits;
        return true;
    }
}

const char *kernel_arithmetic(G_GNUC_UNUSED evaluator *self, const expression *node, cell *a, const cell *b,
                              G_GNUC_UNUSED const cell *c)
{
    if (a->form == CELL_REAL || b->form == CELL_REAL)
        return real_arithmetic(node->kind, a, b);
    if (b->digits == 0 && (node->kind == NODE_DIVIDE || node->kind == NODE_REMAINDER))
        return BY_ZERO;
    if (!exact_arithmetic(node, a, *b))
        return TOO_MANY_DIGITS;
    if (node->type.class != CLASS_INTEGER || exact_fits_integer(a->digits, node->type.exact.id))
        return NULL;
    return node->type.exact.id == PARTREAD_TYPE_INT32 ? "overflows a 32-bit integer; cast to bigint"
                                                      : "overflows a 64-bit integer; cast to numeric";
}

static const char *to_text(evaluator *self, const value_type *from, cell *value)
{
    if (value->form == CELL_BYTES) {
        char *hex = arena_bytes(&self->texts, 2 + 2 * value->size);
        *value = cell_text(hex, (size_t)(hex_encode(hex, value->data, value->size) - hex));
    } else if (from->class == CLASS_BOOLEAN) {
        *value = value->digits != 0 ? cell_text("true", strlen("true")) : cell_text("false", strlen("false"));
    } else {
        const partread_field text = cell_write(from, value, &self->texts);
        *value = cell_text(text.data, text.size);
    }
    return NULL;
}

static const char *from_text(const evaluator *self, const value_type *from, const value_type *to, cell *value)
{
    partread_field text = {value->data, value->size,
                           value->form == CELL_TEXT ? PARTREAD_FIELD_TEXT : PARTREAD_FIELD_BINARY};
    /* The flags describe the file, and not the user's own literals. */
    const writing_style style = from->class == CLASS_WRITTEN ? self->rules.style : (writing_style){0};
    char room[WRITTEN_ROOM];

    if (to->class == CLASS_DECIMAL && style.decimals != DECIMALS_COMMA && text.form == PARTREAD_FIELD_TEXT &&
        exact_read(text.data, text.size, value))
        return NULL;
    const char *why = written_respell(style, to->exact.id, &text, room);
    if (why != NULL)
        return from->class == CLASS_WRITTEN ? why
               : class_is_number(to->class) ? "is not a plain number"
                                            : "is not a date such as 2024-01-31";
    return cell_read(to, &text, value);
}

static const char *to_exact(evaluator *self, const value_type *from, const value_type *to, cell *value)
{
    if (value->form == CELL_REAL && !isfinite(value->real))
        return to->class == CLASS_DECIMAL ? NULL : "is not a whole number";
    if (value->form == CELL_REAL) {
        value->real = to->class == CLASS_INTEGER ? rint(value->real) : value->real;
        const partread_field text = cell_write(from, value, &self->texts);
        const cell real = *value;
        if (!exact_read(text.data, text.size, value)) {
            *value = to->exact.id == PARTREAD_TYPE_DECIMAL && fabs(real.real) < 1
                         ? cell_exact((wide)(real.real * 1e37), 37)
                         : real;
            if (value->form == CELL_REAL)
                return from->class == CLASS_ANY && to->exact.id == PARTREAD_TYPE_NUMERIC
                           ? NULL
                           : "does not fit the type";
        }
    }
    if (to->exact.id == PARTREAD_TYPE_NUMERIC)
        return NULL;
    return exact_rescale(value, (int32_t)to->exact.scale) &&
                   (to->class == CLASS_INTEGER ? exact_fits_integer(value->digits, to->exact.id)
                                               : exact_fits(value->digits, (int32_t)to->exact.precision))
               ? NULL
               : "does not fit the type";
}

static const char *to_real(const value_type *to, cell *value)
{
    *value = cell_real(cell_double(value));
    if (to->exact.id != PARTREAD_TYPE_FLOAT32 || !isfinite(value->real))
        return NULL;
    if (fabs(value->real) > FLT_MAX)
        return "does not fit the type";
    value->real = (float)value->real;
    return NULL;
}

const char *kernel_cast(evaluator *self, const expression *node, cell *a, G_GNUC_UNUSED const cell *b,
                        G_GNUC_UNUSED const cell *c)
{
    const value_type *from = &node->operands[0]->type, *to = &node->type;
    const bool is_text = a->form >= CELL_TEXT;

    if (to->class >= CLASS_TEXT)
        return to_text(self, from, a);
    const char *why = is_text ? from_text(self, from, to, a) : NULL;
    if (why != NULL || a->form == CELL_NULL)
        return why;
    if (to->class == CLASS_FLOAT)
        return to_real(to, a);
    if (class_is_number(to->class))
        return to_exact(self, from, to, a);
    if (to->class == CLASS_BOOLEAN) {
        *a = cell_exact(cell_double(a) != 0, 0);
        return NULL;
    }
    if (from->class == CLASS_ANY && !is_text)
        return "is a number, not a date or time";

    const wide micros = cell_micros(a), midnight = micros - (micros % DAY_MICROS + DAY_MICROS) % DAY_MICROS;
    if (to->class == CLASS_DATE && exact_fits(micros, 24))
        *a = cell_exact(midnight, 0);
    else if (to->class == CLASS_TIME && from->class == CLASS_TIMESTAMP)
        exact_add(a, cell_exact(-midnight, 0));
    return a->scale == 0 || type_has_nanos(&to->exact) ? NULL : CELL_TOO_FINE;
}

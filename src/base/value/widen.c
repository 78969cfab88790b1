#include "base/value/widen.h"

#include <glib.h>

static bool is_signed(partread_type_id id)
{
    return id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_INT64;
}

static bool is_unsigned(partread_type_id id)
{
    return id >= PARTREAD_TYPE_UINT8 && id <= PARTREAD_TYPE_UINT64;
}

static bool is_exact(partread_type_id id)
{
    return is_signed(id) || is_unsigned(id) || id == PARTREAD_TYPE_DECIMAL || id == PARTREAD_TYPE_NUMERIC;
}

/* From 0 for 8 bits to 3 for 64. */
static uint32_t rank_of(partread_type_id id)
{
    return (uint32_t)(id - (is_signed(id) ? PARTREAD_TYPE_INT8 : PARTREAD_TYPE_UINT8));
}

static uint32_t whole_digits(const partread_type *type)
{
    static const uint32_t digits[] = {3, 5, 10, 19};

    return type->id == PARTREAD_TYPE_DECIMAL
               ? type->precision - MIN(type->scale, type->precision)
               : digits[rank_of(type->id) % G_N_ELEMENTS(digits)] + (type->id == PARTREAD_TYPE_UINT64);
}

static partread_type widen_numbers(const partread_type *a, const partread_type *b)
{
    if (a->id == PARTREAD_TYPE_NUMERIC || b->id == PARTREAD_TYPE_NUMERIC)
        return (partread_type){.id = PARTREAD_TYPE_NUMERIC};
    if (is_unsigned(a->id) && is_unsigned(b->id))
        return (partread_type){.id = MAX(a->id, b->id)};
    if (a->id != PARTREAD_TYPE_DECIMAL && b->id != PARTREAD_TYPE_DECIMAL) {
        const uint32_t rank = MAX(rank_of(a->id) + is_unsigned(a->id), rank_of(b->id) + is_unsigned(b->id));
        if (rank <= rank_of(PARTREAD_TYPE_INT64))
            return (partread_type){.id = (partread_type_id)(PARTREAD_TYPE_INT8 + rank)};
    }
    const uint32_t scale = MAX(a->scale, b->scale);
    return (partread_type){.id = PARTREAD_TYPE_DECIMAL,
                           .precision = MAX(whole_digits(a), whole_digits(b)) + scale,
                           .scale = scale};
}

static bool are_both(const partread_type *a, const partread_type *b, partread_type_id low,
                     partread_type_id high)
{
    return (a->id == low || a->id == high) && (b->id == low || b->id == high);
}

bool type_widen(const partread_type *a, const partread_type *b, partread_type *out)
{
    const bool is_float = are_both(a, b, PARTREAD_TYPE_FLOAT32, PARTREAD_TYPE_FLOAT64);

    if (is_exact(a->id) && is_exact(b->id))
        *out = widen_numbers(a, b);
    else
        *out = (partread_type){.id = MAX(a->id, b->id),
                               .precision = is_float ? 0 : MAX(a->precision, b->precision),
                               .length = MIN(a->length, b->length) > 0 ? MAX(a->length, b->length) : 0};
    out->is_array = a->is_array;
    return a->is_array == b->is_array &&
           (a->id == b->id || (is_exact(a->id) && is_exact(b->id)) || is_float ||
            are_both(a, b, PARTREAD_TYPE_DATE, PARTREAD_TYPE_TIMESTAMP));
}

bool type_holds(const partread_type *wide, const partread_type *narrow)
{
    partread_type both, own;

    type_widen(wide, wide, &own);
    return type_widen(wide, narrow, &both) && both.id == own.id && both.precision == own.precision &&
           both.scale == own.scale && both.length == own.length;
}

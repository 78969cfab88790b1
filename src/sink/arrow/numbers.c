#include "sink/arrow/numbers.h"

#include "base/error.h"
#include "base/row/batch.h"
#include "base/row/number.h"

/* What is left to spare for the rows that have not been seen: the digits of an average vary by four. */
enum { LEAST_OPEN_SCALE = 9, SPARE_SCALE = 4, SPARE_DIGITS = 2 };

typedef struct {
    bool has_value, has_number;
    bool has_bytes;                  /* or text that is spelled like them */
    bool needs_float, needs_decimal; /* some number is no int64, or no float64 */
    int64_t digits, scale;           /* the most before the point, and after it */
} evidence;

static bool is_open(const batch_column *column)
{
    return column->is_untyped && !column->is_overridden && !column->type.is_array;
}

bool numbers_watch(batch_schema *read)
{
    for (batch_column *column = read->columns; column < read->columns + read->count; column++) {
        if (is_open(column)) {
            column->lost_forms = 1 << PARTREAD_FIELD_TEXT | 1 << PARTREAD_FIELD_BINARY;
            read->loses_forms = true;
        }
    }
    return read->loses_forms;
}

/* False for NULL. */
static bool text_at(const struct ArrowArray *column, int64_t row, partread_field *out)
{
    const int32_t *offsets = column->buffers[1];

    *out = (partread_field){(const char *)column->buffers[2] + offsets[row],
                            (size_t)(offsets[row + 1] - offsets[row]), PARTREAD_FIELD_NUMBER};
    return column->buffers[0] == NULL || bit_is_set(column->buffers[0], (size_t)row);
}

/* Past 2^53, an integer can have the shortest digits of a float whose value is another. */
static bool changes_as_float(int64_t integer)
{
    return (double)integer >= 0x1p63 || (int64_t)(double)integer != integer;
}

static bool has_point(const partread_field *text)
{
    return memchr(text->data, '.', text->size) != NULL;
}

static bool is_float(const partread_field *text)
{
    numeral number;
    int64_t integer;

    if (!has_point(text) && number_put_integer(text, true, &integer, sizeof integer))
        return !changes_as_float(integer);
    const numeral_form form = numeral_read(text->data, text->size, &number);
    return form == NUMERAL_FINITE ? numeral_survives_float(text->data, text->size, &number, false)
                                  : form != NUMERAL_MALFORMED;
}

static void weigh(const partread_field *text, evidence *seen)
{
    numeral number;
    int64_t integer;
    const numeral_form form = numeral_read(text->data, text->size, &number);
    const char *point = memchr(text->data, '.', text->size), *end = text->data + text->size, *at = point;

    seen->has_value = true;
    seen->has_bytes |= text->size >= 2 && memcmp(text->data, "\\x", 2) == 0;
    if (form == NUMERAL_MALFORMED)
        return;
    seen->has_number = true;
    seen->needs_float |= point != NULL || !number_put_integer(text, true, &integer, sizeof integer);
    seen->needs_decimal = seen->needs_decimal || !is_float(text);
    if (form != NUMERAL_FINITE)
        return;
    /* The zeros that end 12.50 belong to its scale. */
    while (at != NULL && at + 1 < end && g_ascii_isdigit(at[1]))
        at++;
    seen->digits = MAX(seen->digits, numeral_whole_digits(&number));
    seen->scale = MAX(seen->scale, MAX(numeral_fraction_digits(&number), point != NULL ? at - point : 0));
}

static partread_type decimal_for(const evidence *seen, bool is_whole)
{
    const int64_t precision =
        seen->digits + seen->scale <= DECIMAL128_DIGITS ? DECIMAL128_DIGITS : DECIMAL256_DIGITS;
    const int64_t roomy =
        MIN(MAX(LEAST_OPEN_SCALE, seen->scale + SPARE_SCALE), precision - seen->digits - SPARE_DIGITS);
    const int64_t scale = is_whole ? seen->scale : MAX(seen->scale, roomy);

    return (partread_type){PARTREAD_TYPE_DECIMAL, (uint32_t)precision,
                           .scale = (uint32_t)MIN(scale, precision)};
}

batch_schema *numbers_choose(const batch_schema *read, const GList *batches, bool is_whole)
{
    batch_schema *given = g_new(batch_schema, 1);

    *given = (batch_schema){g_new0(batch_column, read->count + 1), .count = read->count};
    for (size_t n = 0; n < read->count; n++) {
        const batch_column *from = &read->columns[n];
        const bool is_numeric = from->source.id == PARTREAD_TYPE_NUMERIC;
        batch_column *column = &given->columns[n];
        evidence seen = {0};
        partread_field text;

        *column = (batch_column){g_strdup(from->name), from->source, from->type, from->is_overridden,
                                 .is_untyped = from->is_untyped};
        if (!is_open(from))
            continue;
        for (const GList *each = batches; each != NULL; each = each->next) {
            const struct ArrowArray *values = ((const struct ArrowArray *)each->data)->children[n];
            for (int64_t row = 0; row < values->length; row++) {
                if (text_at(values, row, &text))
                    weigh(&text, &seen);
            }
        }
        column->is_untyped = false;
        if (atomic_load(&from->is_inexact) || (!seen.has_number && !is_numeric))
            column->is_untyped = seen.has_number || seen.has_bytes || (!seen.has_value && !is_whole);
        else if (is_numeric || (seen.needs_float && seen.needs_decimal))
            column->type = decimal_for(&seen, is_whole);
        else
            column->type.id = seen.needs_float ? PARTREAD_TYPE_FLOAT64 : PARTREAD_TYPE_INT64;
    }
    return given;
}

static bool put_integer(const partread_field *text, int64_t *slot)
{
    return number_put_integer(text, true, slot, sizeof *slot) &&
           !(changes_as_float(*slot) && has_point(text));
}

static bool put(const partread_field *text, const partread_type *type, void *slot, size_t width)
{
    return type->id == PARTREAD_TYPE_INT64     ? put_integer(text, slot)
           : type->id == PARTREAD_TYPE_FLOAT64 ? is_float(text) && number_put_float(text, slot, width)
                                               : number_put_decimal(text, type, slot, width);
}

static void release(struct ArrowArray *column)
{
    g_free((void *)column->buffers[0]);
    g_free((void *)column->buffers[1]);
    g_free(column->buffers);
    column->release = NULL;
}

static partread_status convert(const batch_column *column, struct ArrowArray *values, partread_error *err)
{
    const size_t width = batch_value_width(&column->type), length = (size_t)values->length;
    uint8_t *slots = g_try_malloc0(length * width + 1);
    partread_field text;

    if (slots == NULL)
        return buffer_error(err);
    for (int64_t row = 0; row < values->length; row++) {
        if (text_at(values, row, &text) && !put(&text, &column->type, slots + (size_t)row * width, width)) {
            g_free(slots);
            batch_refuse_value(column, &text, err);
            return error_hint(err, "or name a wider type there, since the first rows chose this one");
        }
    }
    const void *buffers[] = {g_memdup2(values->buffers[0], (length + 7) / 8), slots};
    const struct ArrowArray typed = {values->length, values->null_count, .n_buffers = G_N_ELEMENTS(buffers),
                                     .buffers = g_memdup2(buffers, sizeof buffers), .release = release};
    values->release(values);
    *values = typed;
    return PARTREAD_OK;
}

partread_status numbers_convert(const batch_schema *read, const batch_schema *given, struct ArrowArray *rows,
                                partread_error *err)
{
    for (size_t n = 0; n < read->count; n++) {
        if (read->columns[n].type.id == given->columns[n].type.id)
            continue;
        if (atomic_load(&read->columns[n].is_inexact))
            return batch_refuse_described(&given->columns[n], "text after its numbers", err);
        TRY(convert(&given->columns[n], rows->children[n], err));
    }
    return PARTREAD_OK;
}

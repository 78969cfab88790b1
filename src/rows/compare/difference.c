/* difference.c - one differing row as JSON. docs/verify.md describes the format. */
#include "base/json_text.h"
#include "base/row/field_bytes.h"
#include "base/value/utf8.h"
#include "rows/compare/match.h"

const char *const difference_names[DIFFERENCE_KINDS] = {
    [ROW_MISSING] = "missing", [ROW_EXTRA] = "extra", [ROW_CHANGED] = "changed"};

static const char *const side_names[SIDE_COUNT] = {[SIDE_SOURCE] = "source", [SIDE_TARGET] = "target"};

bool difference_in_item(const match_rules *rules, size_t n, const partread_field *a, const partread_field *b)
{
    if (a->form == b->form && a->size == b->size && memcmp(a->data, b->data, a->size) == 0)
        return false;
    return rules->tolerance == NULL || !canonical_takes_tolerance(&rules->items[n].rule) ||
           !canonical_is_near(a, b, rules->tolerance);
}

static void set_value(json_t *object, const compared_field *item, const partread_field *value)
{
    g_autofree char *name = g_utf8_make_valid(item->name, -1);
    json_t *shown = NULL;

    if (value->form == PARTREAD_FIELD_NULL) {
        shown = json_null();
    } else if (item->rule.kind != MEANS_BYTES && utf8_is_valid(value->data, value->size)) {
        shown = json_stringn(value->data, value->size);
    } else {
        g_autofree char *hex = g_malloc(2 * value->size + 2);
        shown = json_stringn(hex, (size_t)(hex_encode(hex, value->data, value->size) - hex));
    }
    json_object_set_new(object, name, shown);
}

/* The items that are compared, and the values as the side gave them. */
typedef struct {
    const uint8_t *items, *given;
    json_t *values;
} row_reader;

char *difference_to_json(const match_rules *rules, const sort_record *const rows[SIDE_COUNT])
{
    const difference_kind kind = rows[SIDE_TARGET] == NULL   ? ROW_MISSING
                                 : rows[SIDE_SOURCE] == NULL ? ROW_EXTRA
                                                             : ROW_CHANGED;
    json_t *key = json_object(), *columns = json_array();
    json_t *line = json_pack("{ss so so}", "kind", difference_names[kind], "key", key, "columns", columns);
    row_reader readers[SIDE_COUNT];

    if (rules->table != NULL)
        json_object_set_new(line, "table", text_to_json(rules->table));
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const sort_record *row = rows[side] != NULL ? rows[side] : rows[SIDE_TARGET - side];
        g_assert(row != NULL);
        readers[side] = (row_reader){record_key(row), record_key(row) + row->key_size + 1,
                                     rules->shows_values && rows[side] != NULL ? json_object() : NULL};
    }
    for (size_t n = 0; n < rules->count; n++) {
        const compared_field *item = &rules->items[n];
        const partread_field both[] = {field_next(&readers[0].items), field_next(&readers[1].items)};
        const bool differs = difference_in_item(rules, n, &both[0], &both[1]);

        if (n < rules->key_count)
            set_value(n == 0 && rules->names_table ? line : key, item, &both[0]);
        if (differs)
            json_array_append_new(columns, text_to_json(item->name));
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            if (readers[side].values == NULL)
                continue;
            const partread_field given = field_next(&readers[side].given);
            if (differs || (kind != ROW_CHANGED && n >= rules->key_count))
                set_value(readers[side].values, item, item->rule.kind == MEANS_BYTES ? &both[side] : &given);
        }
    }
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        if (readers[side].values != NULL)
            json_object_set_new(line, side_names[side], readers[side].values);
    }
    char *text = json_dumps(line, 0);
    json_decref(line);
    return text;
}

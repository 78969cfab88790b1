/* schema.c - the tree of a file's fields, and their types. The numbers are those of parquet.thrift. */
#include "base/limits.h"
#include "base/value/moment.h"
#include "source/parquet/metadata.h"

enum { MOST_DEPTH = 64, MOST_SCALE = 2000, UUID_SIZE = 16, MILLI_DIGITS = 3, LOGICAL_UNKNOWN = 11 };

static void read_converted(int64_t converted, schema_node *node)
{
    static const annotation meanings[] = {
        [0] = HOLDS_STRING,      [1] = HOLDS_MAP,       [2] = HOLDS_MAP,        [3] = HOLDS_LIST,
        [4] = HOLDS_STRING,      [5] = HOLDS_DECIMAL,   [6] = HOLDS_DATE,       [7] = HOLDS_TIME_OF_DAY,
        [8] = HOLDS_TIME_OF_DAY, [9] = HOLDS_TIMESTAMP, [10] = HOLDS_TIMESTAMP, [19] = HOLDS_JSON,
        [21] = HOLDS_INTERVAL};

    if (converted >= 11 && converted <= 18) {
        node->holds = HOLDS_INTEGER;
        node->precision = 8U << (converted - 11) % 4;
        node->is_unsigned = converted < 15;
    } else if (converted >= 0 && converted < (int64_t)G_N_ELEMENTS(meanings)) {
        node->holds = meanings[converted];
        node->is_utc = true;
        if (converted >= 7 && converted <= 10)
            node->precision = converted % 2 == 1 ? MILLI_DIGITS : MICRO_DIGITS;
    }
}

static uint32_t read_unit(const compact_item *unit)
{
    uint32_t digits = 0;

    EACH_FIELD (choice, compact_struct(unit)) {
        digits = (uint32_t)choice.id * MILLI_DIGITS;
        compact_skip(&choice);
    }
    return digits;
}

static void read_parameter(const compact_item *field, schema_node *node)
{
    const bool is_first = field->id == 1,
               is_time = node->holds == HOLDS_TIME_OF_DAY || node->holds == HOLDS_TIMESTAMP;

    if (field->id > 2 || (node->holds != HOLDS_DECIMAL && node->holds != HOLDS_INTEGER && !is_time))
        compact_skip(field);
    else if (node->holds == HOLDS_DECIMAL)
        *(is_first ? &node->scale : &node->precision) = (uint32_t)compact_integer(field);
    else if (is_time && is_first)
        node->is_utc = compact_integer(field) != 0;
    else if (is_time || is_first)
        node->precision = is_time ? read_unit(field) : (uint32_t)compact_integer(field);
    else
        node->is_unsigned = compact_integer(field) == 0;
}

/* One that is not known leaves the stored value as it is. */
static void read_logical(const compact_item *item, schema_node *node)
{
    static const annotation meanings[] = {
        [1] = HOLDS_STRING,   [2] = HOLDS_MAP,   [3] = HOLDS_LIST,        [4] = HOLDS_STRING,
        [5] = HOLDS_DECIMAL,  [6] = HOLDS_DATE,  [7] = HOLDS_TIME_OF_DAY, [8] = HOLDS_TIMESTAMP,
        [10] = HOLDS_INTEGER, [12] = HOLDS_JSON, [14] = HOLDS_UUID,       [15] = HOLDS_HALF_FLOAT};

    EACH_FIELD (choice, compact_struct(item)) {
        node->is_untyped = choice.id == LOGICAL_UNKNOWN;
        if (choice.id >= 0 && choice.id < (int64_t)G_N_ELEMENTS(meanings) &&
            meanings[choice.id] != HOLDS_PLAIN)
            node->holds = meanings[choice.id];
        EACH_FIELD (field, compact_struct(&choice))
            read_parameter(&field, node);
    }
}

static bool suits_storage(const schema_node *leaf)
{
    const physical_kind stored = leaf->stored;
    const bool is_integer = stored == PHYSICAL_INT32 || stored == PHYSICAL_INT64;
    const uint32_t fixed = stored == PHYSICAL_FIXED_LEN_BYTE_ARRAY ? leaf->width : 0;
    const bool has_unit =
        leaf->precision == MILLI_DIGITS || leaf->precision == MICRO_DIGITS || leaf->precision == NANO_DIGITS;

    switch (leaf->holds) {
    case HOLDS_PLAIN:
    case HOLDS_WRAPPED_MICROS:
        return true;
    case HOLDS_STRING:
    case HOLDS_JSON:
        return stored >= PHYSICAL_BYTE_ARRAY;
    case HOLDS_DECIMAL:
        return (is_integer || stored >= PHYSICAL_BYTE_ARRAY) && leaf->precision > 0 &&
               leaf->scale <= MIN(leaf->precision, MOST_SCALE);
    case HOLDS_DATE:
        return stored == PHYSICAL_INT32;
    case HOLDS_TIME_OF_DAY:
        return is_integer && has_unit;
    case HOLDS_TIMESTAMP:
        return stored == PHYSICAL_INT64 && has_unit;
    case HOLDS_INTEGER:
        return is_integer && leaf->precision >= 8 && leaf->precision <= 8 * leaf->width;
    default:
        return fixed == (leaf->holds == HOLDS_UUID       ? UUID_SIZE
                         : leaf->holds == HOLDS_INTERVAL ? INT96_BYTES
                                                         : 2) &&
               leaf->holds != HOLDS_MAP && leaf->holds != HOLDS_LIST;
    }
}

typedef struct {
    compact_item elements;
    file_metadata *metadata;
    bool is_sparks;
    uint32_t nodes;
} schema_reader;

/* Returns its physical type, which a group lacks. */
static int64_t read_element(schema_reader *self, schema_node *node, int64_t numbers[9])
{
    byte_cursor *from = self->elements.from, logical = {.has_failed = true}, name = {0};

    EACH_FIELD (field, compact_struct(&self->elements)) {
        if (field.id == 10 && field.type == THRIFT_STRUCT)
            logical = *from;
        if (field.id == 4)
            name = compact_binary(&field);
        else if (field.id >= 1 && field.id <= 8)
            numbers[field.id] = compact_integer(&field);
        else
            compact_skip(&field);
    }
    g_autofree char *text =
        g_utf8_make_valid(cursor_left(&name) > 0 ? (const char *)name.at : "", (gssize)cursor_left(&name));
    *node = (schema_node){arena_text(&self->metadata->memory, text, strlen(text)),
                          .scale = (uint32_t)numbers[7], .precision = (uint32_t)numbers[8]};
    read_converted(numbers[6], node);
    if (!logical.has_failed)
        read_logical(&(compact_item){&logical, .type = THRIFT_STRUCT}, node);
    return numbers[1];
}

static partread_status read_node(schema_reader *self, const schema_node *parent, uint32_t depth,
                                 schema_node *node, partread_error *err)
{
    static const uint8_t widths[] = {1, 4, 8, INT96_BYTES, 4, 8, 0};
    int64_t numbers[9] = {[1] = -1, [6] = -1};
    GPtrArray *leaves = self->metadata->leaves;

    if (depth > MOST_DEPTH)
        return error_input(err, "the file's types nest deeper than the limit of %d", MOST_DEPTH);
    if (!compact_next_element(&self->elements))
        return parquet_damaged(err, "its schema ends early");
    const int64_t stored = read_element(self, node, numbers), length = numbers[2], repeats = numbers[3],
                  children = numbers[5];
    if (children > 0 && (uint64_t)children > LIMIT_COLUMNS * UINT64_C(4) - self->nodes)
        return error_input(err, "the file has more columns than the limit of %d", LIMIT_COLUMNS);
    if (self->elements.from->has_failed || repeats < 0 || repeats > FIELD_REPEATED ||
        (children <= 0 && (parent == NULL || stored < 0 || stored > PHYSICAL_FIXED_LEN_BYTE_ARRAY ||
                           (stored == PHYSICAL_FIXED_LEN_BYTE_ARRAY && (length <= 0 || length > INT32_MAX)))))
        return parquet_damaged(err, "its schema cannot be read, or has a group with no fields");
    if (parent != NULL) {
        node->repeats = (repetition)repeats;
        node->defined_at = (uint8_t)(parent->defined_at + (repeats != FIELD_REQUIRED));
        node->repeats_at = (uint8_t)(parent->repeats_at + (repeats == FIELD_REPEATED));
    }
    node->first_leaf = leaves->len;
    if (children > 0) {
        self->nodes += node->child_count = (uint32_t)children;
        node->children = arena_alloc(&self->metadata->memory, node->child_count * sizeof *node);
        for (uint32_t n = 0; n < node->child_count; n++)
            TRY(read_node(self, node, depth + 1, &node->children[n], err));
    } else {
        node->stored = (physical_kind)stored;
        node->width = stored == PHYSICAL_FIXED_LEN_BYTE_ARRAY ? (uint32_t)length : widths[stored];
        if (stored == PHYSICAL_INT96)
            node->holds = self->is_sparks ? HOLDS_WRAPPED_MICROS : HOLDS_PLAIN;
        if (!suits_storage(node))
            return error_input(err,
                               "the file is damaged: the type of %s does not suit the way that it is stored",
                               node->name);
        g_ptr_array_add(leaves, node);
    }
    node->leaf_count = leaves->len - node->first_leaf;
    return PARTREAD_OK;
}

partread_status schema_read(const compact_item *list, bool is_sparks, file_metadata *out, partread_error *err)
{
    schema_reader self = {compact_list(list), out, .is_sparks = is_sparks};

    TRY(read_node(&self, NULL, 0, &out->root, err));
    if (out->leaves->len > LIMIT_COLUMNS)
        return error_input(err, "the file has more columns than the limit of %d", LIMIT_COLUMNS);
    return self.elements.left == 0 ? PARTREAD_OK
                                   : parquet_damaged(err, "its schema has fields that belong to no group");
}

const schema_node *schema_element(const schema_node *node)
{
    if ((node->holds != HOLDS_LIST && node->holds != HOLDS_MAP) || node->child_count != 1 ||
        node->children->repeats != FIELD_REPEATED)
        return NULL;
    const schema_node *middle = node->children;
    const bool is_named_old =
        strcmp(middle->name, "array") == 0 || (g_str_has_prefix(middle->name, node->name) &&
                                               strcmp(middle->name + strlen(node->name), "_tuple") == 0);
    return middle->child_count == 1 && middle->children->repeats != FIELD_REPEATED && !is_named_old
               ? middle->children
               : middle;
}

static partread_type_id id_of_leaf(const schema_node *leaf)
{
    static const partread_type_id stored[] = {
        PARTREAD_TYPE_BOOLEAN, PARTREAD_TYPE_INT32,   PARTREAD_TYPE_INT64,  PARTREAD_TYPE_TIMESTAMP,
        PARTREAD_TYPE_FLOAT32, PARTREAD_TYPE_FLOAT64, PARTREAD_TYPE_BINARY, PARTREAD_TYPE_BINARY};
    static const partread_type_id meant[] = {[HOLDS_STRING] = PARTREAD_TYPE_TEXT,
                                             [HOLDS_DECIMAL] = PARTREAD_TYPE_DECIMAL,
                                             [HOLDS_DATE] = PARTREAD_TYPE_DATE,
                                             [HOLDS_TIME_OF_DAY] = PARTREAD_TYPE_TIME,
                                             [HOLDS_JSON] = PARTREAD_TYPE_JSON,
                                             [HOLDS_UUID] = PARTREAD_TYPE_UUID,
                                             [HOLDS_HALF_FLOAT] = PARTREAD_TYPE_FLOAT32,
                                             [HOLDS_INTERVAL] = PARTREAD_TYPE_INTERVAL,
                                             [HOLDS_WRAPPED_MICROS] = PARTREAD_TYPE_INSTANT};

    if (leaf->holds == HOLDS_INTEGER)
        return (leaf->is_unsigned ? PARTREAD_TYPE_UINT8 : PARTREAD_TYPE_INT8) +
               g_bit_storage((leaf->precision - 1) / 8 << 1) - 1;
    if (leaf->holds == HOLDS_TIMESTAMP)
        return leaf->is_utc ? PARTREAD_TYPE_INSTANT : PARTREAD_TYPE_TIMESTAMP;
    return leaf->holds == HOLDS_PLAIN ? stored[leaf->stored] : meant[leaf->holds];
}

partread_type schema_type(const schema_node *node)
{
    const schema_node *element = node->repeats != FIELD_REPEATED ? schema_element(node) : NULL;
    const schema_node *leaf = element != NULL ? element : node;

    if (leaf->children != NULL)
        return (partread_type){.id = PARTREAD_TYPE_JSON};
    partread_type type = {id_of_leaf(leaf), .is_array = leaf->repeats_at > 0,
                          .is_not_null = node->defined_at == 0};
    if (leaf->stored == PHYSICAL_INT96)
        type.precision = leaf->holds == HOLDS_WRAPPED_MICROS ? MICRO_DIGITS : NANO_DIGITS;
    else if (leaf->holds == HOLDS_DECIMAL || leaf->holds == HOLDS_TIME_OF_DAY ||
             leaf->holds == HOLDS_TIMESTAMP)
        type.precision = leaf->precision;
    type.scale = leaf->holds == HOLDS_DECIMAL ? leaf->scale : 0;
    return type;
}

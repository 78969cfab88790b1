#include "rows/format/arrow_import_types.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/row/schema.h"

enum { MOST_NESTING = 64 };

/* The formats of the C data interface. One that ends in a colon has more after it. */
static const struct {
    const char *format;
    type_tag tag;
    lay layout;
    uint8_t width; /* of a value or an offset */
    uint8_t unit;  /* or whether an integer has a sign, or a float's precision */
} formats[] = {{"n", TYPE_NULL, AS_NOTHING, 0, 0},
               {"b", TYPE_BOOL, AS_BITS, 0, 0},
               {"c", TYPE_INT, AS_FIXED, 1, 1},
               {"C", TYPE_INT, AS_FIXED, 1, 0},
               {"s", TYPE_INT, AS_FIXED, 2, 1},
               {"S", TYPE_INT, AS_FIXED, 2, 0},
               {"i", TYPE_INT, AS_FIXED, 4, 1},
               {"I", TYPE_INT, AS_FIXED, 4, 0},
               {"l", TYPE_INT, AS_FIXED, 8, 1},
               {"L", TYPE_INT, AS_FIXED, 8, 0},
               {"e", TYPE_FLOATING_POINT, AS_FIXED, 2, 0},
               {"f", TYPE_FLOATING_POINT, AS_FIXED, 4, 1},
               {"g", TYPE_FLOATING_POINT, AS_FIXED, 8, 2},
               {"d:", TYPE_DECIMAL, AS_FIXED, 0, 0},
               {"z", TYPE_BINARY, AS_BYTES, 4, 0},
               {"Z", TYPE_BINARY, AS_BYTES, 8, 0},
               {"u", TYPE_UTF8, AS_BYTES, 4, 0},
               {"U", TYPE_UTF8, AS_BYTES, 8, 0},
               {"vz", TYPE_BINARY, AS_VIEWS, 0, 0},
               {"vu", TYPE_UTF8, AS_VIEWS, 0, 0},
               {"w:", TYPE_FIXED_SIZE_BINARY, AS_FIXED, 0, 0},
               {"tdD", TYPE_DATE, AS_FIXED, 4, 0},
               {"tdm", TYPE_DATE, AS_FIXED, 8, 1},
               {"tts", TYPE_TIME, AS_FIXED, 4, 0},
               {"ttm", TYPE_TIME, AS_FIXED, 4, 1},
               {"ttu", TYPE_TIME, AS_FIXED, 8, 2},
               {"ttn", TYPE_TIME, AS_FIXED, 8, 3},
               {"tss:", TYPE_TIMESTAMP, AS_FIXED, 8, 0},
               {"tsm:", TYPE_TIMESTAMP, AS_FIXED, 8, 1},
               {"tsu:", TYPE_TIMESTAMP, AS_FIXED, 8, 2},
               {"tsn:", TYPE_TIMESTAMP, AS_FIXED, 8, 3},
               {"tDs", TYPE_DURATION, AS_FIXED, 8, 0},
               {"tDm", TYPE_DURATION, AS_FIXED, 8, 1},
               {"tDu", TYPE_DURATION, AS_FIXED, 8, 2},
               {"tDn", TYPE_DURATION, AS_FIXED, 8, 3},
               {"tiM", TYPE_INTERVAL, AS_FIXED, 4, 0},
               {"tiD", TYPE_INTERVAL, AS_FIXED, 8, 1},
               {"tin", TYPE_INTERVAL, AS_FIXED, 16, 2},
               {"+l", TYPE_LIST, AS_LIST, 4, 0},
               {"+L", TYPE_LIST, AS_LIST, 8, 0},
               {"+vl", TYPE_LIST, AS_LIST_VIEWS, 4, 0},
               {"+vL", TYPE_LIST, AS_LIST_VIEWS, 8, 0},
               {"+w:", TYPE_LIST, AS_FIXED_LIST, 0, 0},
               {"+m", TYPE_MAP, AS_LIST, 4, 0},
               {"+s", TYPE_STRUCT, AS_STRUCT, 0, 0}};

known_type imported_type(const struct ArrowSchema *field)
{
    const char *colon = strchr(field->format, ':');
    const size_t size = colon != NULL ? (size_t)(colon + 1 - field->format) : strlen(field->format);
    size_t n = 0;

    while (n < G_N_ELEMENTS(formats) &&
           (strlen(formats[n].format) != size || memcmp(formats[n].format, field->format, size) != 0))
        n++;
    if (n == G_N_ELEMENTS(formats))
        return (known_type){0};

    const type_tag tag = formats[n].tag;
    known_type type = {{.tag = tag}, formats[n].layout, formats[n].width};
    flat_field *fields = type.table.fields;
    char *rest = (char *)field->format + size;
    if (tag == TYPE_INT) {
        fields[0] = FLAT_SCALAR(int32_t, 8 * type.width);
        fields[1] = FLAT_SCALAR(uint8_t, formats[n].unit);
    } else if (tag == TYPE_DECIMAL) {
        for (size_t i = 0; i < 3; i++, rest += *rest == ',')
            fields[i] =
                FLAT_SCALAR(int32_t, (uint32_t)(*rest != '\0' ? g_ascii_strtoll(rest, &rest, 10) : 128));
        type.width = fields[2].value / 8;
    } else if (tag == TYPE_FIXED_SIZE_BINARY || type.layout == AS_FIXED_LIST) {
        type.width = g_ascii_strtoull(rest, NULL, 10);
        fields[0] = tag != TYPE_LIST ? FLAT_SCALAR(int32_t, type.width) : fields[0];
    } else if (type.layout == AS_FIXED) {
        fields[0] = FLAT_SCALAR(int16_t, formats[n].unit);
        fields[1] = tag == TYPE_TIME ? FLAT_SCALAR(int32_t, 8 * type.width)
                    : *rest != '\0'  ? FLAT_REFERENCE
                                     : fields[1];
    }
    return type;
}

/* A count of pairs, and each key and value after its size. */
static char *extension_of(const char *metadata)
{
    const char *key = metadata;

    for (uint32_t left = metadata != NULL ? load_le32(metadata) : 0; left > 0; left--) {
        const size_t key_size = load_le32(key += 4);
        const char *value = key + 4 + key_size;
        if (key_size == strlen(EXTENSION_NAME_KEY) && memcmp(key + 4, EXTENSION_NAME_KEY, key_size) == 0)
            return g_strndup(value + 4, load_le32(value));
        key = value + load_le32(value);
    }
    return NULL;
}

partread_status imported_put_field(byte_buffer *to, size_t link, const struct ArrowSchema *field,
                                   const char *column, size_t depth, partread_error *err)
{
    const struct ArrowSchema *values = field;

    while (values->dictionary != NULL || imported_has_runs(values))
        values = values->dictionary != NULL ? values->dictionary : values->children[1];
    const known_type type = imported_type(values);
    if (type.table.tag == 0 || depth > MOST_NESTING)
        return error_input(err, "column %s has an Arrow type that partread does not take (%s); cast it",
                           column, type.table.tag == 0 ? values->format : "it is nested too deeply");

    g_autofree char *extension = extension_of(values->metadata);
    /* Its values count periods from 1970, and would pass for plain integers. */
    if (g_strcmp0(extension, "pandas.period") == 0)
        return error_input(
            err, "column %s holds periods of pandas; convert it with to_timestamp or astype(str)", column);
    link = arrow_put_field(to, link, field->name != NULL ? field->name : "", type.table,
                           depth > 0 || (field->flags & ARROW_FLAG_NULLABLE) != 0, extension,
                           (size_t)values->n_children);
    for (size_t n = 0; n < (size_t)values->n_children; n++)
        TRY(imported_put_field(to, link + n * sizeof(uint32_t), values->children[n], column, depth + 1, err));
    return PARTREAD_OK;
}

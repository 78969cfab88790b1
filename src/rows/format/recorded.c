#include "rows/format/recorded.h"

#include "base/json_text.h"
#include "rows/format/digest.h"

#include <inttypes.h>

enum { MOST_DIGITS = 2000 };

static const struct {
    const char *key;
    size_t offset;
    bool is_flag;
} members[] = {{"precision", offsetof(partread_type, precision), false},
               {"scale", offsetof(partread_type, scale), false},
               {"length", offsetof(partread_type, length), false},
               {"padded", offsetof(partread_type, is_padded), true},
               {"array", offsetof(partread_type, is_array), true},
               {"not_null", offsetof(partread_type, is_not_null), true}};

json_t *recorded_column_new(const partread_column *column, recorded_form form)
{
    const partread_type *type = &column->value_type;
    json_t *entry =
        json_pack("{so so si}", "name", text_to_json(column->name), "type",
                  column->type != NULL ? text_to_json(column->type) : json_null(), "id", (int)type->id);

    for (size_t n = 0; n < G_N_ELEMENTS(members); n++) {
        const char *member = (const char *)type + members[n].offset;
        const uint32_t value =
            members[n].is_flag ? *(const bool *)member : *(const uint32_t *)(const void *)member;
        if (value != 0)
            json_object_set_new(entry, members[n].key,
                                members[n].is_flag ? json_true() : json_integer(value));
    }
    if (type->declaration != NULL)
        json_object_set_new(entry, "declaration", text_to_json(type->declaration));
    if (column->kind == PARTREAD_KIND_ANY && type->id == PARTREAD_TYPE_OTHER)
        json_object_set_new(entry, "holds",
                            json_string(form == RECORDED_NUMBERS ? "numbers"
                                        : form == RECORDED_BYTES ? "bytes"
                                                                 : "text"));
    return entry;
}

bool recorded_column_read(const json_t *entry, partread_column *out, recorded_form *form)
{
    const json_int_t id = json_integer_value(json_object_get(entry, "id"));
    const char *holds = member_text(entry, "holds");
    partread_type *type = &out->value_type;

    *out = (partread_column){
        member_text(entry, "name"), member_text(entry, "type"),
        holds != NULL ? PARTREAD_KIND_ANY : PARTREAD_KIND_OTHER,
        .value_type = {id >= 0 && id <= PARTREAD_TYPE_BITS ? (partread_type_id)id : PARTREAD_TYPE_OTHER,
                       .declaration = member_text(entry, "declaration")}};
    for (size_t n = 0; n < G_N_ELEMENTS(members); n++) {
        const json_t *value = json_object_get(entry, members[n].key);
        char *member = (char *)type + members[n].offset;
        if (members[n].is_flag)
            *(bool *)member = json_is_true(value);
        else
            *(uint32_t *)(void *)member = (uint32_t)json_integer_value(value);
    }
    *form = g_strcmp0(holds, "numbers") == 0 ||
                    (type->id >= PARTREAD_TYPE_INT8 && type->id <= PARTREAD_TYPE_NUMERIC && !type->is_array)
                ? RECORDED_NUMBERS
            : g_strcmp0(holds, "bytes") == 0 || (type->id == PARTREAD_TYPE_BINARY && !type->is_array)
                ? RECORDED_BYTES
                : RECORDED_TEXT;
    return out->name != NULL && type->precision <= MOST_DIGITS && type->scale <= MOST_DIGITS;
}

bool recorded_is_untyped(const partread_column *column)
{
    return column->kind == PARTREAD_KIND_ANY && column->value_type.id == PARTREAD_TYPE_OTHER &&
           (column->type == NULL || column->type[0] == '\0' || g_ascii_strcasecmp(column->type, "any") == 0);
}

static json_t *checksum_of(json_t *source)
{
    json_auto_t *rest = json_copy(source);

    json_object_del(rest, "checksum");
    g_autofree char *text = json_dumps(rest, JSON_COMPACT | JSON_SORT_KEYS);
    return json_sprintf("xxh64:%016" PRIx64, digest_text(0, text));
}

void recorded_seal(json_t *source)
{
    json_object_set_new(source, "checksum", checksum_of(source));
}

bool recorded_is_sealed(json_t *source)
{
    json_auto_t *own = checksum_of(source);

    return json_equal(own, json_object_get(source, "checksum")) != 0;
}

/* json_text.h - names and SQL from a server need not be valid UTF-8, and JSON must be. */
#ifndef PARTREAD_BASE_JSON_TEXT_H
#define PARTREAD_BASE_JSON_TEXT_H
#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

json_t *text_to_json(const char *text);
/* The same for text that has no terminator. */
json_t *bytes_to_json(const char *text, size_t size);
/* NULL gives an empty array. */
json_t *strings_to_json(const GPtrArray *strings);

/* NULL unless the object has such a member, and that is a string. */
static inline const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

#endif

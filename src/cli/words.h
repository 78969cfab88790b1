/* words.h - numbers, sizes, times and lists as people read them, and the members of the library's JSON. */
#ifndef PARTREAD_CLI_WORDS_H
#define PARTREAD_CLI_WORDS_H
#include <glib.h>
#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* These two give "" or 0 for a member that is missing. */
const char *text_of(const json_t *object, const char *key);
uint64_t count_of(const json_t *object, const char *key);

void put_number(GString *text, uint64_t count);
void put_count(GString *text, uint64_t count, const char *noun);
void put_bytes(GString *text, double bytes);
void put_duration(GString *text, uint64_t seconds);
void put_list(GString *text, const json_t *items, const char *separator);

#endif

/* parse.h - an option's text as a value. option is its name, for the message. No locale applies. */
#ifndef PARTREAD_BASE_OPTIONS_PARSE_H
#define PARTREAD_BASE_OPTIONS_PARSE_H
#include "include/partread.h"

#include <glib.h>
#include <stdbool.h>

/* The text itself if it is a plain word, and so no URL or password; else a stand-in. */
const char *parse_shown(const char *text);

partread_status parse_count(const char *option, const char *text, uint32_t least, uint32_t most,
                            uint32_t *out, partread_error *err);
partread_status parse_seconds(const char *option, const char *text, double *out, partread_error *err);
/* Bytes, or K, M, G or T in powers of 1024. */
partread_status parse_size(const char *option, const char *text, uint64_t *out, partread_error *err);
/* words ends with NULL. */
partread_status parse_word(const char *option, const char *text, const char *const *words, size_t *index,
                           partread_error *err);
partread_status parse_delimiter(const char *option, const char *text, char *out, partread_error *err);
/* The word none gives 0. */
partread_status parse_quote(const char *option, const char *text, char *out, partread_error *err);
/* One CSV line, in which the bare word NULL gives a NULL element. It replaces *out. */
partread_status parse_values(const char *text, GPtrArray **out, partread_error *err);

#endif

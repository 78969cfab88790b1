/* digest.h - fold texts into the fingerprints that manifests and journals store, and so must not change. */
#ifndef PARTREAD_ROWS_FORMAT_DIGEST_H
#define PARTREAD_ROWS_FORMAT_DIGEST_H
#include <stdint.h>
#include <string.h>
#include <xxhash.h>

/* NULL differs from the empty text. */
static inline uint64_t digest_text(uint64_t hash, const char *text)
{
    return text != NULL ? XXH64(text, strlen(text) + 1, hash) : XXH64("", 0, hash);
}

#endif

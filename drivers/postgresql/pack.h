/* pack.h - rows of COPY's text as rows of its binary form, which the server takes with less work. */
#ifndef PARTREAD_DRIVERS_POSTGRESQL_PACK_H
#define PARTREAD_DRIVERS_POSTGRESQL_PACK_H
#include "base/buffer.h"
#include "include/partread_loader.h"

/* Appends them all, or returns false. It takes only the common types in their plainest spellings, and leaves
 * every other value, and so every refusal, to the server's own reading of the text. */
bool pg_pack(const partread_load *rows, byte_buffer *out);

#endif

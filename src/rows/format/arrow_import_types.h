/* arrow_import_types.h - the types of Arrow's C data interface, as those of its IPC format. */
#ifndef PARTREAD_ROWS_FORMAT_ARROW_IMPORT_TYPES_H
#define PARTREAD_ROWS_FORMAT_ARROW_IMPORT_TYPES_H
#include "rows/format/arrow_message.h"

typedef enum {
    AS_NOTHING,
    AS_BITS,
    AS_FIXED,
    AS_BYTES,
    AS_VIEWS,
    AS_LIST,
    AS_LIST_VIEWS,
    AS_FIXED_LIST,
    AS_STRUCT
} lay;

typedef struct {
    type_table table; /* its tag is 0 for a format that is not known */
    lay layout;
    size_t width; /* for a fixed list, its elements */
} known_type;

known_type imported_type(const struct ArrowSchema *field);

static inline bool imported_has_runs(const struct ArrowSchema *field)
{
    return strcmp(field->format, "+r") == 0;
}

/* Writes it as the plain type of its values. column is the name for a message, and depth starts at 0. */
partread_status imported_put_field(byte_buffer *to, size_t link, const struct ArrowSchema *field,
                                   const char *column, size_t depth, partread_error *err);

#endif

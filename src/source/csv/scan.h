/* scan.h - find the fields and rows in CSV text.
 *
 * A quote opens a field only at its start, and is plain text elsewhere in a bare one. Inside quotes, two
 * stand for one, and a single one must be followed by the field's end. With escapes, the character after a
 * backslash is plain text, inside quotes or not. */
#ifndef PARTREAD_SOURCE_CSV_SCAN_H
#define PARTREAD_SOURCE_CSV_SCAN_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char delimiter;
    char newline; /* a line feed, before which a return is dropped; or a return alone */
    char quote;   /* 0 for none */
    bool has_escapes;
} csv_form;

typedef enum {
    AT_START,
    IN_BARE,
    IN_QUOTES,
    AFTER_QUOTE,
    ESCAPED_IN_BARE,
    ESCAPED_IN_QUOTES,
    BROKEN
} quote_state;
typedef enum { SCAN_PORTABLE, SCAN_SSE2, SCAN_AVX2 } scan_method;

/* The caller gives each array room for as many entries as the text has bytes. */
typedef struct {
    uint32_t *ends;     /* the offset of the delimiter or line break after each field */
    uint32_t *row_ends; /* for each row, how many fields have ended with it */
    size_t fields, rows;
    quote_state state; /* at the end of the text; scanning stops at BROKEN */
} csv_scan;

/* The quickest that this processor has. Each gives the same result. */
scan_method scan_best_method(void);
/* The text starts with a row, and is under 4 GiB. */
void scan_rows(scan_method method, csv_form form, const char *text, size_t size, csv_scan *out);
/* Only the state after the text, which is much quicker where it has few quotes. */
quote_state scan_quotes(csv_form form, quote_state state, const char *text, size_t size);

uint64_t count_bytes(const char *text, size_t size, char wanted);

/* Takes the quotes off a field that has them and no escapes, in place. Returns its start, and changes *size.
 */
char *scan_unquote(char *field, size_t *size);

#endif

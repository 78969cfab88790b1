/* binlog.h - turn the raw events of MariaDB's and MySQL's binary log into changes. Nothing here does I/O, or
 * needs a client library. */
#ifndef PARTREAD_MYSQL_BINLOG_H
#define PARTREAD_MYSQL_BINLOG_H
#include "../../kit/zone.h"
#include "include/partread_follower.h"

enum { BINLOG_FIRST_OFFSET = 4, BINLOG_NAME_ROOM = 512, BINLOG_SERVER_ROOM = 48 };

typedef struct {
    char server[BINLOG_SERVER_ROOM]; /* one word */
    char file[BINLOG_NAME_ROOM];
    /* When the file was begun, which tells it from a namesake after a reset; 0 if that is not known. */
    uint32_t birth;
    uint64_t offset;
} binlog_place;

/* place.c */
/* As a position. The second is false for any text that the first cannot have written. */
void binlog_place_write(const binlog_place *place, GString *to);
bool binlog_place_read(const char *text, binlog_place *out);
uint64_t binlog_file_number(const char *file);
bool binlog_place_is_before(const binlog_place *place, const binlog_place *other);
/* Moves to the start of the file before. False if there can be none. */
bool binlog_place_step_back(binlog_place *place);

typedef enum {
    BINLOG_BYTES,
    BINLOG_UTF8,
    BINLOG_MAPPED,
    BINLOG_UCS2,
    BINLOG_UTF16,
    BINLOG_UTF16LE,
    BINLOG_UTF32,
    BINLOG_UUID,
    BINLOG_INET4,
    BINLOG_INET6
} binlog_encoding;

/* A character set's map is indexed by a character's one or two bytes, or by 0x10000 and the two that follow
 * EUC's 0x8F. An entry has the character's UTF-8, or a size of 0. */
enum { BINLOG_MAP_SIZE = 0x20000, BINLOG_EUC_SHIFT = 0x8F };
typedef struct {
    uint8_t bytes[3], size;
} binlog_character;

/* How a read spells a column, which the log does not tell. */
typedef struct {
    const char *name;
    binlog_encoding encoding; /* of a string */
    const binlog_character *map;
    bool is_unsigned;
    bool has_decimals; /* as FLOAT(M,D) has */
    bool breaks_lines; /* in the base64 within JSON, where newer servers escape them */
    bool signs_zero;   /* MySQL prints -0, and MariaDB does not */
    uint32_t decimals;
    uint32_t width; /* that zeros fill a number up to, or spaces a CHAR; or 0 */
} binlog_column;

typedef struct {
    const char *schema, *name;
    const binlog_column *columns;
    size_t width;
    const size_t *key;
    size_t key_count;
    const char *key_index;
} binlog_table;

/* Outlives a decoder. */
typedef struct {
    const binlog_table *tables;
    size_t table_count;
    session_zone zone;
    bool is_mariadb, folds_names, logs_cascades;
    size_t held_bytes; /* the most to keep of prepared XA transactions; others are read again */
} binlog_feed;

/* Either call fails with PARTREAD_CAUSE_CONFLICT if the server does not have that part of the log. */
typedef struct {
    partread_status (*open)(void *context, const char *file, uint32_t offset, partread_error *err);
    /* The next event, which lives until the next call. */
    partread_status (*fetch)(void *context, const uint8_t **event, size_t *size, partread_error *err);
    void *context;
} binlog_source;

/* events.c */
partread_status binlog_read_birth(const binlog_source *source, binlog_place *place, partread_error *err);

/* decoder.c */
typedef struct binlog_decoder binlog_decoder;
/* until and is_skipped may be NULL. */
binlog_decoder *binlog_decoder_new(const binlog_feed *feed, const binlog_source *source,
                                   const binlog_place *from, const binlog_place *until,
                                   const bool *is_skipped);
/* Reads one event at most, unless it must look for an XA transaction, so it often gives no change. */
partread_status binlog_decoder_next(binlog_decoder *decoder, partread_change *out, partread_error *err);
void binlog_decoder_free(binlog_decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(binlog_decoder, binlog_decoder_free)

#endif

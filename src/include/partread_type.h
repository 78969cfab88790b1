/* partread_type.h - a column's type in terms that no database owns. Part of the driver interface. */
#ifndef PARTREAD_TYPE_H
#define PARTREAD_TYPE_H
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PARTREAD_TYPE_OTHER = 0, /* no exact match, so the server's text */
    PARTREAD_TYPE_BOOLEAN = 1,
    PARTREAD_TYPE_INT8 = 2,
    PARTREAD_TYPE_INT16 = 3,
    PARTREAD_TYPE_INT32 = 4,
    PARTREAD_TYPE_INT64 = 5,
    PARTREAD_TYPE_UINT8 = 6,
    PARTREAD_TYPE_UINT16 = 7,
    PARTREAD_TYPE_UINT32 = 8,
    PARTREAD_TYPE_UINT64 = 9,
    PARTREAD_TYPE_FLOAT32 = 10,
    PARTREAD_TYPE_FLOAT64 = 11,
    PARTREAD_TYPE_DECIMAL = 12,
    PARTREAD_TYPE_NUMERIC = 13, /* a decimal with no declared precision */
    PARTREAD_TYPE_TEXT = 14,
    PARTREAD_TYPE_BINARY = 15,
    PARTREAD_TYPE_DATE = 16,
    PARTREAD_TYPE_TIME = 17,
    PARTREAD_TYPE_TIMESTAMP = 18, /* in no zone */
    PARTREAD_TYPE_INSTANT = 19,   /* its text is in UTC unless it has an offset */
    PARTREAD_TYPE_INTERVAL = 20,
    PARTREAD_TYPE_UUID = 21,
    PARTREAD_TYPE_JSON = 22,
    PARTREAD_TYPE_BITS = 23
} partread_type_id;

/* All zeros is a valid type. A domain has its base type. */
typedef struct {
    partread_type_id id;
    uint32_t precision;      /* DECIMAL, or a float that rounds: digits; times: digits of the second */
    uint32_t scale;          /* of those digits, how many follow the point */
    uint32_t length;         /* the most characters of TEXT or bytes of BINARY, the count of BITS; or 0 */
    bool is_padded;          /* TEXT whose closing spaces mean nothing; BINARY of one length */
    bool is_array;           /* of all the above */
    bool is_not_null;        /* its table says so; a query's outer join may still give NULL */
    const char *declaration; /* as any server of the same kind spells the type, or NULL */
    uint64_t reserved[1];    /* zero; see partread_driver.h */
} partread_type;

#endif

/* address.h - what a hive:// URL asks for. */
#ifndef PARTREAD_HIVE_ADDRESS_H
#define PARTREAD_HIVE_ADDRESS_H
#include "../kit/url.h"

#define HIVE_THROUGH_ODBC "read it through an ODBC driver for Hive, as odbc:DSN=NAME"

typedef enum { TLS_DISABLED, TLS_REQUIRED, TLS_VERIFY_CA, TLS_VERIFY_IDENTITY } tls_mode;

/* Its strings belong to parsed. */
typedef struct {
    url *parsed;
    const char *host, *user;
    const char *password; /* or NULL */
    uint16_t port;
    bool uses_sasl;
    tls_mode tls;
    bool needs_loopback; /* the password would go in clear, and the URL has not asked for that */
} hive_address;

/* The caller frees out->parsed if it is set, also after a failure. */
partread_status address_parse(const char *source, hive_address *out, partread_error *err);

#endif

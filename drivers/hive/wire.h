/* wire.h - a stream of bytes to the server: TCP, perhaps inside TLS. Every wait can be cancelled. */
#ifndef PARTREAD_HIVE_WIRE_H
#define PARTREAD_HIVE_WIRE_H
#include "../kit/base.h"
#include "address.h"

#include <openssl/ssl.h>
#include <sys/socket.h>

typedef struct {
    const driver_base *base; /* for its cancel flag and its --timeout */
    double deadline;         /* beyond which nothing is waited for, whatever the --timeout */
    int fd;                  /* negative when closed */
    SSL *tls;
    struct sockaddr_storage peer;
    socklen_t peer_size; /* if this is set before wire_open, the host's name is not looked up again */
} hive_wire;

partread_status wire_open(hive_wire *wire, const hive_address *address, partread_error *err);
void wire_close(hive_wire *wire);
partread_status wire_write(hive_wire *wire, const void *data, size_t size, partread_error *err);
/* At least one byte, and at most *size. */
partread_status wire_read_some(hive_wire *wire, void *data, size_t *size, partread_error *err);
partread_status wire_read(hive_wire *wire, void *data, size_t size, partread_error *err);

/* tls.c: a client that checks what the address asks for, and why its handshake failed. */
partread_status tls_new(const hive_address *address, SSL **out, partread_error *err);
partread_status tls_explain(const SSL *tls, partread_error *err);

#endif

#include "wire.h"

#include "../kit/task.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>
#include <unistd.h>

typedef struct {
    char *host;
    char port[8];
    int code;
    struct addrinfo *found;
} lookup;

static void run_lookup(void *data)
{
    lookup *name = data;

    name->code =
        getaddrinfo(name->host, name->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &name->found);
}

static void release_lookup(void *data)
{
    lookup *name = data;

    if (name->found != NULL)
        freeaddrinfo(name->found);
    g_free(name->host);
    g_free(name);
}

static partread_status after_wait(const wire_stream *wire, wait_result result, partread_error *err)
{
    if (result == WAIT_EXPIRED && clock_now() >= wire->deadline)
        return error_system(err, PARTREAD_CAUSE_TIMEOUT, "timed out");
    return result == WAIT_READY     ? PARTREAD_OK
           : result == WAIT_EXPIRED ? base_timed_out(wire->base, err)
                                    : error_cancelled(err);
}

static partread_status await(const wire_stream *wire, short events, partread_error *err)
{
    const double deadline = MIN(wire->deadline, base_silence_deadline(wire->base));

    return after_wait(wire, base_wait(wire->base, wire->fd, events, deadline), err);
}

static void tune(int fd)
{
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    socket_keep_alive(fd);
}

static partread_status dial_peer(wire_stream *wire, partread_error *err)
{
    int problem = 0;

    wire_close(wire);
    wire->fd = socket(wire->peer.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (wire->fd < 0)
        return error_system(
            err, errno == EMFILE || errno == ENFILE ? PARTREAD_CAUSE_CONNECTION_LIMIT : PARTREAD_CAUSE_OTHER,
            "%s", g_strerror(errno));
    tune(wire->fd);
    if (connect(wire->fd, (const struct sockaddr *)&wire->peer, wire->peer_size) != 0)
        problem = errno;
    if (problem == EINPROGRESS) {
        TRY(await(wire, POLLOUT, err));
        if (getsockopt(wire->fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem}) != 0)
            problem = errno;
    }
    return problem == 0 ? PARTREAD_OK
                        : error_system(err, PARTREAD_CAUSE_OTHER,
                                       "%s; check the host and port, and that the server is running",
                                       g_strerror(problem));
}

static partread_status dial_host(wire_stream *wire, const wire_endpoint *server, partread_error *err)
{
    lookup *name = g_new0(lookup, 1);

    name->host = g_strdup(server->host);
    g_snprintf(name->port, sizeof name->port, "%u", server->port);
    g_autoptr(task) work = task_start(run_lookup, release_lookup, name);
    TRY(after_wait(wire, task_wait(work, wire->base, wire->deadline), err));
    if (name->code != 0)
        return error_system(err, PARTREAD_CAUSE_OTHER, "%s; check the host", gai_strerror(name->code));

    const double deadline = wire->deadline;
    partread_status status = PARTREAD_ERR_SYSTEM;
    for (const struct addrinfo *one = name->found; one != NULL && status == PARTREAD_ERR_SYSTEM;
         one = one->ai_next) {
        /* An address that never answers must leave time for the next. */
        wire->deadline = one->ai_next != NULL ? (clock_now() + deadline) / 2 : deadline;
        wire->peer_size = one->ai_addrlen;
        memcpy(&wire->peer, one->ai_addr, one->ai_addrlen);
        status = dial_peer(wire, err);
    }
    wire->deadline = deadline;
    return status;
}

/* What a call that moved nothing has to wait for, or 0 if the connection is broken. */
static short awaited_by_tls(const wire_stream *wire, int result)
{
    const int reason = SSL_get_error(wire->tls, result);

    return (short)(reason == SSL_ERROR_WANT_READ ? POLLIN : reason == SSL_ERROR_WANT_WRITE ? POLLOUT : 0);
}

partread_status wire_open(wire_stream *wire, const wire_endpoint *server, partread_error *err)
{
    TRY(wire->peer_size > 0 ? dial_peer(wire, err) : dial_host(wire, server, err));
    if (server->needs_loopback && !peer_is_loopback(&wire->peer))
        return error_input(err, "the password would cross the network in clear; add ssl-mode=verify_identity "
                                "or another TLS mode to the URL, or ssl-mode=disabled to allow that");
    if (server->tls == TLS_DISABLED)
        return PARTREAD_OK;
    TRY(tls_new(server, &wire->tls, err));
    SSL_set_fd(wire->tls, wire->fd);
    for (;;) {
        ERR_clear_error();
        const int result = SSL_connect(wire->tls);
        if (result == 1)
            return PARTREAD_OK;
        const short events = awaited_by_tls(wire, result);
        TRY(events != 0 ? await(wire, events, err) : tls_explain(wire->tls, err));
    }
}

void wire_close(wire_stream *wire)
{
    g_clear_pointer(&wire->tls, SSL_free);
    if (wire->fd >= 0)
        close(wire->fd);
    wire->fd = -1;
}

/* Sends or receives at least one byte. */
static partread_status move(wire_stream *wire, bool sends, void *data, size_t *size, partread_error *err)
{
    const int most = (int)MIN(*size, (size_t)INT_MAX);

    while (!base_is_cancelled(wire->base)) {
        ssize_t moved = 0;
        short events = 0;
        if (wire->tls != NULL) {
            ERR_clear_error();
            moved = sends ? SSL_write(wire->tls, data, most) : SSL_read(wire->tls, data, most);
            if (moved <= 0)
                events = awaited_by_tls(wire, (int)moved);
        } else {
            moved = sends ? send(wire->fd, data, *size, MSG_NOSIGNAL) : recv(wire->fd, data, *size, 0);
            if (moved < 0 && (errno == EAGAIN || errno == EINTR))
                events = sends ? POLLOUT : POLLIN;
        }
        if (moved > 0) {
            *size = (size_t)moved;
            return PARTREAD_OK;
        }
        if (events == 0)
            return error_system(err, PARTREAD_CAUSE_CONNECTION_LOST, "lost the connection to the server");
        TRY(await(wire, events, err));
    }
    return error_cancelled(err);
}

static partread_status move_all(wire_stream *wire, bool sends, uint8_t *data, size_t size,
                                partread_error *err)
{
    for (size_t done = 0, part = 0; done < size; done += part) {
        part = size - done;
        TRY(move(wire, sends, data + done, &part, err));
    }
    return PARTREAD_OK;
}

partread_status wire_write(wire_stream *wire, const void *data, size_t size, partread_error *err)
{
    return move_all(wire, true, (void *)data, size, err);
}

partread_status wire_read_some(wire_stream *wire, void *data, size_t *size, partread_error *err)
{
    return move(wire, false, data, size, err);
}

partread_status wire_read(wire_stream *wire, void *data, size_t size, partread_error *err)
{
    return move_all(wire, false, data, size, err);
}

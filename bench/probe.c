/* probe.c - the limit of any reader: it has PostgreSQL send a table's CSV over several connections, and
 * throws the bytes away unread. libpq only logs in and asks.
 *
 *     probe URL TABLE PAGES CONNECTIONS    prints the number of bytes */
#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

enum { MOST_CONNECTIONS = 64, SLICES = 32, BUFFER_BYTES = 1 << 20, LOW_WATER = 256 * 1024 };

static const char ready[] = {'Z', 0, 0, 0, 5, 'I'};
static const char *url, *table;
static uint64_t pages;
static atomic_uint next_slice;
static atomic_uint_fast64_t received;

/* It wakes seldom, since each waking costs the server too. No CSV has the message's zero bytes. */
static void drain(int fd, char *buffer)
{
    char tail[sizeof ready] = {0};

    while (memcmp(tail, ready, sizeof ready) != 0) {
        ppoll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, &(struct timespec){.tv_nsec = 2000000}, NULL);
        memcpy(buffer, tail, sizeof tail);
        const ssize_t size = recv(fd, buffer + sizeof tail, BUFFER_BYTES, MSG_DONTWAIT);
        if (size == 0)
            abort();
        if (size > 0) {
            received += (uint64_t)size;
            memcpy(tail, buffer + size, sizeof tail);
        }
    }
}

static void *receive(void *buffer)
{
    PGconn *conn = PQconnectdb(url);
    char message[512] = {'Q'};

    if (PQstatus(conn) != CONNECTION_OK || PQsslInUse(conn))
        abort();
    setsockopt(PQsocket(conn), SOL_SOCKET, SO_RCVLOWAT, &(int){LOW_WATER}, sizeof(int));
    for (unsigned slice; (slice = next_slice++) < SLICES;) {
        const int size = 5 + snprintf(message + 5, sizeof message - 5,
                                      "COPY (SELECT * FROM %.99s WHERE ctid >= '(%" PRIu64
                                      ",0)' AND ctid < '(%" PRIu64 ",0)') TO STDOUT (FORMAT csv)",
                                      table, pages * slice / SLICES, pages * (slice + 1) / SLICES);
        message[4] = (char)size;
        if (send(PQsocket(conn), message, (size_t)size + 1, 0) != size + 1)
            abort();
        drain(PQsocket(conn), buffer);
    }
    PQfinish(conn);
    free(buffer);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_CONNECTIONS];
    const uint64_t count = argc == 5 ? strtoull(argv[4], NULL, 10) : 0;

    if (count == 0 || count > MOST_CONNECTIONS)
        return 2;
    url = argv[1];
    table = argv[2];
    pages = strtoull(argv[3], NULL, 10);
    for (uint64_t n = 0; n < count; n++)
        pthread_create(&threads[n], NULL, receive, malloc(BUFFER_BYTES + sizeof ready));
    for (uint64_t n = 0; n < count; n++)
        pthread_join(threads[n], NULL);
    printf("%" PRIu64 "\n", (uint64_t)received);
    return 0;
}

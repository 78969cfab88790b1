/* proxy.c - a loopback TCP proxy that limits each connection's rate, as a long network does.
 *
 *     proxy PORT BYTES_PER_SECOND
 *
 * Prints the port that it listens on, and forwards to PORT. Bytes move by splice, so it takes little
 * from the processors that it shares. An idle connection saves up no more than one quantum. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { QUANTUM = 64 * 1024 };

static const int64_t SECOND = 1000000000;

static uint16_t server_port;
static int64_t bytes_per_second;

typedef struct {
    int from;
    int to;
} flow;

static int64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static bool move_all(int from, int to, ssize_t size)
{
    while (size > 0) {
        const ssize_t moved = splice(from, NULL, to, NULL, (size_t)size, SPLICE_F_MOVE);
        if (moved <= 0)
            return false;
        size -= moved;
    }
    return true;
}

static void *pump(void *argument)
{
    const flow *way = argument;
    const int64_t allowance = QUANTUM * SECOND / bytes_per_second;
    int64_t due = 0;
    int through[2];

    if (pipe(through) == 0) {
        ssize_t size;
        while ((size = splice(way->from, NULL, through[1], NULL, QUANTUM, SPLICE_F_MOVE)) > 0) {
            const int64_t earliest = now() - allowance;
            due = (due > earliest ? due : earliest) + size * SECOND / bytes_per_second;
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due / SECOND, due % SECOND},
                            NULL);
            if (!move_all(through[0], way->to, size))
                break;
        }
        close(through[0]);
        close(through[1]);
    }
    shutdown(way->to, SHUT_RDWR);
    return NULL;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static void *serve(void *argument)
{
    const int client = *(int *)argument;
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    const struct sockaddr_in address = loopback(server_port);
    flow up = {client, server};
    flow down = {server, client};
    pthread_t other;

    free(argument);
    if (server >= 0 && connect(server, (const struct sockaddr *)&address, sizeof address) == 0) {
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        if (pthread_create(&other, NULL, pump, &up) == 0) {
            pump(&down);
            pthread_join(other, NULL);
        }
    }
    close(client);
    if (server >= 0)
        close(server);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        server_port = (uint16_t)strtoul(argv[1], NULL, 10);
        bytes_per_second = strtoll(argv[2], NULL, 10);
    }
    if (server_port == 0 || bytes_per_second <= 0) {
        (void)fputs("usage: proxy PORT BYTES_PER_SECOND\n", stderr);
        return 2;
    }

    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (const struct sockaddr *)&address, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 || getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        perror("proxy");
        return 1;
    }
    (void)signal(SIGPIPE, SIG_IGN);
    printf("%d\n", ntohs(address.sin_port));
    (void)fflush(stdout);

    for (;;) {
        int *client = malloc(sizeof *client);
        pthread_t thread;
        if (client == NULL || (*client = accept(listener, NULL, NULL)) < 0 ||
            pthread_create(&thread, NULL, serve, client) != 0) {
            perror("proxy");
            free(client);
            return 1;
        }
        pthread_detach(thread);
    }
}

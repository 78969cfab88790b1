#include "pacer.h"

#include "base.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <time.h>

enum {
    FIRST_CREDIT = 64 * 1024,
    LEAST_CREDIT = 12 * 1024,
    TCP_BATCH = 256 * 1024,
    LOCAL_BATCH = 64 * 1024, /* a local socket blocks its writer at about three times this */
    LONGEST_PAUSE_NS = 2000 * 1000,
    SHORTEST_NAP_NS = 20 * 1000,
    DAM_WINDOW = 64 * 1024,
    DAM_PAUSE_NS = 20 * 1000 * 1000
};

pacer pacer_start(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    const bool is_tcp =
        getsockname(fd, (struct sockaddr *)&address, &size) == 0 && address.ss_family != AF_UNIX;

    return (pacer){.fd = fd, .is_tcp = is_tcp, .credit = FIRST_CREDIT, .nap_ns = LONGEST_PAUSE_NS / 8};
}

static int waiting_bytes(int fd)
{
    int bytes = 0;

    return ioctl(fd, FIONREAD, &bytes) == 0 ? bytes : 0;
}

static void set_low_water(int fd, int bytes)
{
    (void)setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

static int pause_tcp(const pacer *pace)
{
    const struct timespec span = {.tv_nsec = LONGEST_PAUSE_NS};
    struct pollfd watched = {.fd = pace->fd, .events = POLLIN};

    set_low_water(pace->fd, TCP_BATCH);
    (void)ppoll(&watched, 1, &span, NULL);
    set_low_water(pace->fd, 1);
    return waiting_bytes(pace->fd);
}

/* poll ignores the low-water mark of a local socket, so sleep for about as long as a batch takes. */
static int pause_local(pacer *pace)
{
    int bytes = waiting_bytes(pace->fd);
    if (bytes >= LOCAL_BATCH)
        return bytes;

    const struct timespec span = {.tv_nsec = pace->nap_ns};
    (void)nanosleep(&span, NULL);
    bytes = waiting_bytes(pace->fd);
    if (bytes > 2 * LOCAL_BATCH && pace->nap_ns > SHORTEST_NAP_NS)
        pace->nap_ns /= 2;
    else if (bytes < LOCAL_BATCH && pace->nap_ns < LONGEST_PAUSE_NS / 2)
        pace->nap_ns += pace->nap_ns / 4;
    return bytes;
}

bool pacer_pause(pacer *pace)
{
    const int bytes = pace->is_tcp ? pause_tcp(pace) : pause_local(pace);

    pace->credit = bytes > LEAST_CREDIT ? bytes : LEAST_CREDIT;
    return bytes > 0;
}

bool pacer_dam(const pacer *pace)
{
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;

    return getpeername(pace->fd, (struct sockaddr *)&peer, &size) == 0 && peer_is_loopback(&peer) &&
           setsockopt(pace->fd, SOL_SOCKET, SO_RCVBUF, &(int){DAM_WINDOW}, sizeof(int)) == 0;
}

void pacer_wait_at_dam(pacer *pace)
{
    if (pace->credit < FIRST_CREDIT)
        (void)nanosleep(&(struct timespec){.tv_nsec = DAM_PAUSE_NS}, NULL);
    pace->credit = FIRST_CREDIT;
}

#include "base.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <time.h>

static const double CONNECT_SECONDS = 10;
static const double DDL_SECONDS = 2;
/* Waits look at the cancel flag this often, which spares each connection a descriptor. */
static const double TICK_SECONDS = 0.025;

double clock_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void base_init(driver_base *base, const partread_settings *settings)
{
    base->settings = settings;
    atomic_init(&base->cancelled, false);
    base->notes = memo_open(settings);
    base->owned = g_ptr_array_new_with_free_func(g_free);
    base->relations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    base->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void base_clear(driver_base *base)
{
    g_hash_table_unref(base->headers);
    g_hash_table_unref(base->relations);
    g_ptr_array_unref(base->owned);
    memo_close(base->notes);
}

void *base_keep(driver_base *base, void *memory)
{
    g_ptr_array_add(base->owned, memory);
    return memory;
}

const partread_relation *base_keep_relation(driver_base *base, const char *name, partread_relation *relation)
{
    g_hash_table_insert(base->relations, g_strdup(name), relation);
    if (relation != NULL)
        g_hash_table_insert(base->relations, g_strdup(relation->sql_name), relation);
    return relation;
}

const char *base_copy(driver_base *base, const char *text)
{
    return text == NULL ? NULL : base_keep(base, g_strdup(text));
}

void base_note_session(const driver_base *base, uint64_t id)
{
    if (base->settings->note_session != NULL)
        base->settings->note_session(base->settings, id);
}

char *base_list_sessions(const uint64_t *sessions, size_t count)
{
    GString *list = g_string_new("0");

    for (size_t n = 0; n < count; n++)
        g_string_append_printf(list, ", %" G_GUINT64_FORMAT, sessions[n]);
    return g_string_free(list, FALSE);
}

bool base_has_setup(const driver_base *base)
{
    return base->settings->setup != NULL && base->settings->setup[0] != NULL;
}

const char *base_setup_flag(const driver_base *base)
{
    return base->settings->is_target ? "--target-setup" : "--setup";
}

double base_connect_seconds(const driver_base *base)
{
    return base->settings->timeout > 0 ? base->settings->timeout : CONNECT_SECONDS;
}

double base_ddl_seconds(const driver_base *base)
{
    return base->settings->lock_timeout > 0 ? base->settings->lock_timeout : DDL_SECONDS;
}

double base_silence_deadline(const driver_base *base)
{
    return base->settings->timeout > 0 ? clock_now() + base->settings->timeout : NO_DEADLINE;
}

partread_status base_timed_out(const driver_base *base, partread_error *err)
{
    return error_system(err, PARTREAD_CAUSE_TIMEOUT,
                        "timed out: the database sent nothing for %g s; check it, or raise --timeout",
                        base->settings->timeout);
}

wait_result base_wait(const driver_base *base, int fd, short events, double deadline)
{
    while (!base_is_cancelled(base)) {
        const double left = CLAMP(deadline - clock_now(), 0, TICK_SECONDS);
        const struct timespec span = {.tv_nsec = (long)(MAX(left, 0) * 1e9)};
        struct pollfd watched = {.fd = fd, .events = events};
        const int ready = ppoll(&watched, 1, &span, NULL);

        /* The caller's next use of the socket reports a failure better than errno would. */
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return WAIT_READY;
        if (clock_now() >= deadline)
            return WAIT_EXPIRED;
    }
    return WAIT_CANCELLED;
}

static char *header_text(const partread_column *columns, size_t count)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s\n", columns[i].name);
    return g_string_free(text, FALSE);
}

void base_remember_header(driver_base *base, const char *sql, const partread_column *columns, size_t count)
{
    if (!g_hash_table_contains(base->headers, sql))
        g_hash_table_insert(base->headers, g_strdup(sql), header_text(columns, count));
}

partread_status base_check_header(const driver_base *base, const char *sql, const partread_column *columns,
                                  size_t count, partread_error *err)
{
    const char *planned = g_hash_table_lookup(base->headers, sql);
    if (planned == NULL)
        return PARTREAD_OK;

    g_autofree char *present = header_text(columns, count);
    if (strcmp(planned, present) != 0)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "the columns changed while the read was starting; run it again");
    return PARTREAD_OK;
}

bool peer_is_loopback(const struct sockaddr_storage *peer)
{
    const struct in6_addr *six = &((const struct sockaddr_in6 *)peer)->sin6_addr;

    if (peer->ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)peer)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
               IN_LOOPBACKNET;
    return peer->ss_family == AF_INET6 &&
           (IN6_IS_ADDR_LOOPBACK(six) || (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET));
}

void socket_keep_alive(int fd)
{
    (void)setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){3}, sizeof(int));
}

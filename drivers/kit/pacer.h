/* pacer.h - let a streaming socket fill up before reading it.
 *
 * A server writes 8 or 16 KB at a time. Waking the reader for each write costs both sides more than
 * the copy does. The reader spends its credit as it takes rows, and pauses when there is none left.
 * A pause is short, since the end of a statement looks like any other lull. */
#ifndef PARTREAD_KIT_PACER_H
#define PARTREAD_KIT_PACER_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int fd;
    bool is_tcp;
    int64_t credit; /* bytes that can be read without waiting, roughly */
    long nap_ns;
} pacer;

/* Starts with enough credit that a small result never pauses. */
pacer pacer_start(int fd);
/* Pauses, then renews the credit. False if nothing has arrived. */
bool pacer_pause(pacer *pace);

/* For a server that writes each small message by itself. Over loopback, each would cost it a packet's whole
 * way. Behind a narrow window they gather in its own buffer, while the reader waits. False for any other
 * socket. */
bool pacer_dam(const pacer *pace);
/* In place of a pause, once the socket has run dry. */
void pacer_wait_at_dam(pacer *pace);

static inline void pacer_spend(pacer *pace, size_t bytes)
{
    pace->credit -= (int64_t)bytes;
}

static inline bool pacer_is_spent(const pacer *pace)
{
    /* A row that has come only in part is never spent. */
    return pace->credit < 4096;
}

#endif

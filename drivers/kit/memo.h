/* memo.h - what the connections of one run know together. Any thread may use it. */
#ifndef PARTREAD_KIT_MEMO_H
#define PARTREAD_KIT_MEMO_H
#include "include/partread_driver.h"

#include <glib.h>

typedef struct memo memo;

/* The same one for the same settings, until each that has opened it has closed it. */
memo *memo_open(const partread_settings *settings);
void memo_close(memo *notes);

/* NULL if nothing is under the key. The memo owns the result. */
GBytes *memo_find(memo *notes, const char *key);
/* Takes the value. Returns the one that is under the key now, which is the first that was put there. */
GBytes *memo_keep(memo *notes, const char *key, GBytes *value);
/* True for the first caller with each key, until that many keys have been claimed. */
bool memo_claim(memo *notes, const char *key, size_t most);

#endif

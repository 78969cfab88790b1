#include "memo.h"

#include <pthread.h>

struct memo {
    const partread_settings *settings;
    size_t owners;
    GHashTable *values;
    GHashTable *claims;
    memo *next;
};

/* Guards the list and all that is in it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static memo *open_memos;

static memo **place_of(const partread_settings *settings)
{
    memo **place = &open_memos;

    while (*place != NULL && (*place)->settings != settings)
        place = &(*place)->next;
    return place;
}

memo *memo_open(const partread_settings *settings)
{
    pthread_mutex_lock(&lock);
    memo **place = place_of(settings);
    if (*place == NULL) {
        *place = g_new(memo, 1);
        **place = (memo){
            .settings = settings,
            .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
            .claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    }
    memo *notes = *place;
    notes->owners++;
    pthread_mutex_unlock(&lock);
    return notes;
}

void memo_close(memo *notes)
{
    pthread_mutex_lock(&lock);
    if (--notes->owners == 0) {
        *place_of(notes->settings) = notes->next;
        g_hash_table_unref(notes->values);
        g_hash_table_unref(notes->claims);
        g_free(notes);
    }
    pthread_mutex_unlock(&lock);
}

GBytes *memo_find(memo *notes, const char *key)
{
    pthread_mutex_lock(&lock);
    GBytes *value = g_hash_table_lookup(notes->values, key);
    pthread_mutex_unlock(&lock);
    return value;
}

GBytes *memo_keep(memo *notes, const char *key, GBytes *value)
{
    pthread_mutex_lock(&lock);
    GBytes *first = g_hash_table_lookup(notes->values, key);
    if (first == NULL)
        g_hash_table_insert(notes->values, g_strdup(key), value);
    else
        g_bytes_unref(value);
    pthread_mutex_unlock(&lock);
    return first != NULL ? first : value;
}

bool memo_claim(memo *notes, const char *key, size_t most)
{
    pthread_mutex_lock(&lock);
    const bool is_first =
        g_hash_table_size(notes->claims) < most && g_hash_table_add(notes->claims, g_strdup(key));
    pthread_mutex_unlock(&lock);
    return is_first;
}

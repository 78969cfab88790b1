/* pick.h - one of some strings, for tests with a seed. */
#ifndef PARTREAD_TESTS_PICK_H
#define PARTREAD_TESTS_PICK_H
#include <glib.h>

static inline const char *pick_from(GRand *random, const char *const *choices)
{
    return choices[g_rand_int_range(random, 0, (gint32)g_strv_length((char **)choices))];
}

#define PICK(random, ...) pick_from(random, (const char *const[]){__VA_ARGS__, NULL})

#endif

/* passage.h - the rules for each type of column. Each returns NULL, or why the column cannot hold the value.
 */
#ifndef PARTREAD_LOAD_PASSAGE_H
#define PARTREAD_LOAD_PASSAGE_H
#include "load/convert.h"
#include "value/moment.h"

/* A decimal can have 1,000 digits, and a scale as large. */
enum { PASSAGE_ROOM = 2 * MOMENT_ROOM + 2100 };

/* A value on its way. A rule leaves it as it is, or points it at other text, which may be in room. */
typedef struct {
    const target_traits *traits;
    const pairing *pair;
    const partread_type *to;
    partread_field value;
    char *room;
    GString **built; /* longer text that a rule has made, for the caller to free */
} passage;

static inline const char *become(passage *p, const char *text)
{
    p->value.data = text;
    p->value.size = strlen(text);
    return NULL;
}

static inline const char *become_room(passage *p, const char *end)
{
    p->value.data = p->room;
    p->value.size = (size_t)(end - p->room);
    return NULL;
}

/* convert.c */
const char *apply_rule(passage *p);

/* convert_nested.c */
const char *to_nested(passage *p, const mould *m);

/* convert_odd.c */
const char *check_odd(const passage *p, const mould *m);
/* For an interval, or an array of them, as a server writes it. */
const char *check_ends(const partread_field *value);

/* convert_number.c */
/* 1 or 0, or -1 for anything else. */
int truth_of(const partread_field *value);
partread_field without_spaces(partread_field value);
const char *to_boolean(passage *p);
const char *to_number(passage *p);
const char *to_unknown(passage *p);
/* For a target that converts by affinity, and a value that need not be of its column's declared type. */
const char *to_same_affinity(passage *p);
/* Whether each number in it is a 64-bit integer or a double. */
bool has_only_short_numbers(const partread_field *json);

/* convert_moment.c */
const char *to_moment(passage *p);
const char *to_time(passage *p);

#endif

#include "plan/catalog/instant.h"

#include "base/value/moment.h"

#define FIRST_INSTANT (FIRST_COMMON_DAY * DAY_MICROS)
#define LAST_INSTANT ((LAST_COMMON_DAY + 1) * DAY_MICROS - 1)

enum { MOST_HOURS = 48 };

bool instant_is_local(const result_shape *shape, size_t index)
{
    return shape->has_local_instants && shape->columns.at[index].value_type.id == PARTREAD_TYPE_INSTANT;
}

bool instant_read(const char *text, size_t size, int64_t *instant)
{
    moment when;

    if (moment_read(text, size, &when) != MOMENT_FINITE || when.days < FIRST_COMMON_DAY ||
        when.days > LAST_COMMON_DAY)
        return false;
    *instant = when.days * DAY_MICROS + when.micros;
    return true;
}

char *instant_write(int64_t instant)
{
    const int64_t since = CLAMP(instant, FIRST_INSTANT, LAST_INSTANT) - FIRST_INSTANT;
    char room[2 * MOMENT_ROOM];
    char *end = moment_write_date(FIRST_COMMON_DAY + since / DAY_MICROS, room);

    *end++ = ' ';
    end = moment_write_time(since % DAY_MICROS, end);
    return g_strndup(room, (size_t)(end - room));
}

/* NULL where its local time comes twice. */
static char *instant_literal(const result_shape *shape, size_t index, int64_t instant)
{
    g_autofree char *utc = instant_write(instant);
    g_autofree char *text = g_strconcat(utc, "+00:00", NULL);

    return database_literal(shape->db, &shape->columns.at[index],
                            &(partread_field){text, strlen(text), PARTREAD_FIELD_TEXT}, false);
}

static char *nearest_literal(const result_shape *shape, size_t index, int64_t instant, int64_t step)
{
    char *literal = NULL;

    for (int64_t hours = 0; literal == NULL && hours <= MOST_HOURS; hours++)
        literal = instant_literal(shape, index, instant + hours * step);
    return literal;
}

char *instant_literal_before(const result_shape *shape, size_t index, int64_t instant)
{
    return nearest_literal(shape, index, instant, -HOUR_MICROS);
}

char *instant_literal_after(const result_shape *shape, size_t index, int64_t instant)
{
    return nearest_literal(shape, index, instant, HOUR_MICROS);
}

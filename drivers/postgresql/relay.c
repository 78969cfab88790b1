/* relay.c - which values may go from one PostgreSQL to another in binary, and a look at one on its way. */
#include "base/bytes.h"
#include "base/value/moment.h"
#include "base/value/number_text.h"
#include "postgresql.h"

enum { EPOCH_DAY = 10957 }; /* 2000-01-01 */

/* Any other type may lack a binary form, or have one that holds this server's OIDs. */
bool pg_can_pack(const partread_column *from, const partread_column *to, bool is_watched)
{
    const partread_type *type = &from->value_type;

    if (type->declaration == NULL || g_strcmp0(type->declaration, to->value_type.declaration) != 0)
        return false;
    if (!is_watched)
        return type->id != PARTREAD_TYPE_OTHER ||
               g_strv_contains((const char *const[]){"inet", "cidr", "macaddr", "bit varying", NULL},
                               from->type);
    return !type->is_array && ((type->id >= PARTREAD_TYPE_BOOLEAN && type->id <= PARTREAD_TYPE_INT64) ||
                               type->id == PARTREAD_TYPE_TEXT || type->id == PARTREAD_TYPE_DATE ||
                               type->id == PARTREAD_TYPE_TIMESTAMP || type->id == PARTREAD_TYPE_INSTANT);
}

/* From version 17 on, the largest and the smallest interval stand for infinity. */
uint32_t pg_binary_edition(partread_conn *conn, const partread_type *type)
{
    return type->id == PARTREAD_TYPE_INTERVAL && PQserverVersion(conn->pg) >= 170000;
}

static partread_field plain(const char *text)
{
    return (partread_field){text, strlen(text), PARTREAD_FIELD_TEXT};
}

static partread_field moment_field(int64_t value, bool has_time, char *room)
{
    const int64_t day = EPOCH_DAY + (has_time ? value / DAY_MICROS - (value % DAY_MICROS < 0) : value);

    if (has_time ? value == INT64_MAX || value == INT64_MIN : value == INT32_MAX || value == INT32_MIN)
        return plain("infinity");
    if (day < FIRST_COMMON_DAY || day > LAST_COMMON_DAY)
        return plain(day < 0 ? "a date BC" : "a date after 9999");
    char *end = moment_write_date(day, room);
    if (has_time) {
        *end++ = ' ';
        end = moment_write_time(value - (day - EPOCH_DAY) * DAY_MICROS, end);
    }
    return (partread_field){room, (size_t)(end - room), PARTREAD_FIELD_TEXT};
}

partread_field pg_watch(const char *row, size_t column, const partread_type *type,
                        char room[PARTREAD_WATCH_ROOM])
{
    row += sizeof(int16_t);
    for (; column > 0; column--)
        row += sizeof(int32_t) + (size_t)MAX((int32_t)load_be32(row), 0);
    const int32_t size = (int32_t)load_be32(row);
    row += sizeof(int32_t);

    if (size < 0)
        return (partread_field){"", 0, PARTREAD_FIELD_NULL};
    if (type->id == PARTREAD_TYPE_TEXT)
        return (partread_field){row, (size_t)size, PARTREAD_FIELD_TEXT};
    if (type->id == PARTREAD_TYPE_BOOLEAN)
        return plain(row[0] != 0 ? "t" : "f");
    const int64_t value = size == 2   ? (int16_t)load_be16(row)
                          : size == 4 ? (int32_t)load_be32(row)
                                      : (int64_t)load_be64(row);
    if (type->id > PARTREAD_TYPE_INT64)
        return moment_field(value, type->id != PARTREAD_TYPE_DATE, room);

    char *start =
        number_write_unsigned(value < 0 ? -(uint64_t)value : (uint64_t)value, room + PARTREAD_WATCH_ROOM);
    if (value < 0)
        *--start = '-';
    return (partread_field){start, (size_t)(room + PARTREAD_WATCH_ROOM - start), PARTREAD_FIELD_NUMBER};
}

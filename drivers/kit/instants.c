#include "instants.h"

#include "base/value/moment.h"
#include "seconds.h"

enum { VALUE_ROOM = 64, LONGEST_LOCAL = 32, DAY_SECONDS = 86400 };

static int64_t whole_seconds(const partread_field *seconds)
{
    int64_t whole = 0;

    for (size_t i = 0; i < MIN(seconds->size, 18) && g_ascii_isdigit(seconds->data[i]); i++)
        whole = whole * 10 + (seconds->data[i] - '0');
    return whole;
}

/* seconds is the server's own count for the value, where it gives one. */
static bool find_offset(const session_zone *zone, const moment *when, const partread_field *seconds,
                        int64_t *offset)
{
    const int64_t local = when->days * DAY_SECONDS + when->micros / SECOND_MICROS;
    int64_t offsets[2];
    const size_t count = zone_offsets(zone, local, offsets);

    *offset = offsets[0];
    if (count != 2 || seconds == NULL || seconds->form == PARTREAD_FIELD_NULL)
        return count == 1;
    *offset = local - whole_seconds(seconds);
    return *offset == offsets[0] || *offset == offsets[1];
}

static bool add_offset(instant_reader *reader, size_t index, const partread_field *seconds)
{
    partread_field *value = &reader->fields[g_array_index(reader->places, size_t, index)];
    char *room = reader->room + index * VALUE_ROOM;
    int64_t offset = 0;
    moment when;

    if (value->form == PARTREAD_FIELD_NULL || value->size > LONGEST_LOCAL ||
        moment_read(value->data, value->size, &when) != MOMENT_FINITE)
        return true;
    if (!find_offset(reader->zone, &when, seconds, &offset)) {
        error_input(&reader->refusal,
                    "%s is %.*s, when the server's clocks change, and this query does not tell which instant "
                    "that is; select the column straight from its table, or run the SQL in UTC with --setup "
                    "\"SET time_zone = '+00:00'\"",
                    (const char *)reader->names->pdata[index], (int)value->size, value->data);
        return false;
    }
    memcpy(room, value->data, value->size);
    value->size = (size_t)(zone_write_offset(offset, room + value->size) - room);
    value->data = room;
    return true;
}

static bool take_row(partread_receiver *self, const partread_field *fields, size_t count)
{
    instant_reader *reader = (instant_reader *)self;
    const bool has_seconds = count == reader->width + reader->places->len;

    if (count != reader->width && !has_seconds) {
        error_system(&reader->refusal, PARTREAD_CAUSE_CONFLICT,
                     "the columns changed while the read was starting; run it again");
        return false;
    }
    memcpy(reader->fields, fields, reader->width * sizeof *fields);
    for (size_t i = 0; i < reader->places->len; i++)
        if (!add_offset(reader, i, has_seconds ? &fields[reader->width + i] : NULL))
            return false;
    return reader->next->row(reader->next, reader->fields, reader->width);
}

instant_reader *instant_reader_new(const session_zone *zone, size_t width, partread_receiver *next)
{
    instant_reader *reader = g_new(instant_reader, 1);

    *reader = (instant_reader){.receiver.row = take_row,
                               .next = next,
                               .zone = zone,
                               .width = width,
                               .places = g_array_new(FALSE, FALSE, sizeof(size_t)),
                               .names = g_ptr_array_new_with_free_func(g_free),
                               .fields = g_new(partread_field, width),
                               .room = g_malloc_n(width, VALUE_ROOM)};
    return reader;
}

void instant_reader_free(instant_reader *reader)
{
    g_array_unref(reader->places);
    g_ptr_array_unref(reader->names);
    g_free(reader->sql);
    g_free(reader->fields);
    g_free(reader->room);
    g_free(reader);
}

void instant_reader_add(instant_reader *reader, size_t place, const char *name)
{
    g_array_append_val(reader->places, place);
    g_ptr_array_add(reader->names, g_strdup(name));
}

partread_status instant_reader_start(instant_reader *reader, const inquiry *server, const char *sql,
                                     partread_error *err)
{
    const seconds_request request = {server, reader->width, reader->places, reader->zone->loses_instants};

    if (reader->zone->repeats)
        TRY(seconds_add(&request, sql, &reader->sql, err));
    if (reader->sql == NULL)
        reader->sql = g_strdup(sql);
    return PARTREAD_OK;
}

partread_status instant_reader_end(const instant_reader *reader, partread_status status, partread_error *err)
{
    return reader->refusal.status != PARTREAD_OK ? (*err = reader->refusal).status : status;
}

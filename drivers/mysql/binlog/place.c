/* place.c - a place in the log, and its text as a position. */
#include "binlog.h"

#include <inttypes.h>

#define FORMAT "binlog1"

void binlog_place_write(const binlog_place *place, GString *to)
{
    char text[sizeof *place + 64];

    g_snprintf(text, sizeof text, FORMAT " %s %" PRIu32 " %" PRIu64 " %s", place->server, place->birth,
               place->offset, place->file);
    g_string_assign(to, text);
}

bool binlog_place_read(const char *text, binlog_place *out)
{
    enum { EDITION, SERVER, BIRTH, OFFSET, NAME, PARTS };
    g_auto(GStrv) parts = g_strsplit(text, " ", PARTS);
    guint64 birth = 0, offset = 0;

    /* With no file's name, a server would start at its oldest. */
    if (g_strv_length(parts) != PARTS || strcmp(parts[EDITION], FORMAT) != 0 || parts[NAME][0] == '\0' ||
        !g_ascii_string_to_unsigned(parts[BIRTH], 10, 0, UINT32_MAX, &birth, NULL) ||
        !g_ascii_string_to_unsigned(parts[OFFSET], 10, BINLOG_FIRST_OFFSET, INT64_MAX, &offset, NULL))
        return false;
    *out = (binlog_place){.birth = (uint32_t)birth, .offset = offset};
    return g_strlcpy(out->server, parts[SERVER], sizeof out->server) < sizeof out->server &&
           g_strlcpy(out->file, parts[NAME], sizeof out->file) < sizeof out->file;
}

uint64_t binlog_file_number(const char *file)
{
    const char *dot = strrchr(file, '.');

    return dot != NULL ? g_ascii_strtoull(dot + 1, NULL, 10) : 0;
}

bool binlog_place_is_before(const binlog_place *place, const binlog_place *other)
{
    return strcmp(place->file, other->file) == 0
               ? place->offset < other->offset
               : binlog_file_number(place->file) < binlog_file_number(other->file);
}

bool binlog_place_step_back(binlog_place *place)
{
    const uint64_t number = binlog_file_number(place->file);
    char *dot = strrchr(place->file, '.');

    if (dot == NULL || number <= 1)
        return false;
    g_snprintf(dot, sizeof place->file - (size_t)(dot - place->file), ".%06" PRIu64, number - 1);
    place->birth = 0;
    place->offset = BINLOG_FIRST_OFFSET;
    return true;
}

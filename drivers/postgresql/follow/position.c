/* position.c - a position is a 1 for its format, and then the numbers of a pg_place in hex. */
#include "position.h"

#include "base/bytes.h"

enum { NUMBERS = 5, DIGITS = 16 };

/* Each commit has one, so this does without printf. */
const char *pg_place_text(const pg_place *place, char room[PG_PLACE_ROOM])
{
    const uint64_t numbers[NUMBERS] = {place->lsn, place->system, place->timeline, place->publication,
                                       place->newest};
    char *at = room;

    *at++ = '1';
    for (size_t i = 0; i < NUMBERS; i++) {
        const uint64_t bytes = htobe64(numbers[i]);
        *at++ = ' ';
        at = hex_digits(at, &bytes, sizeof bytes);
    }
    *at = '\0';
    return room;
}

partread_status pg_place_parse(const char *text, pg_place *place, partread_error *err)
{
    uint64_t numbers[NUMBERS];
    const char *at = text + 1;
    size_t count = 0;

    for (; text[0] == '1' && count < NUMBERS && *at == ' ' && strspn(at + 1, "0123456789abcdef") == DIGITS;
         at += 1 + DIGITS)
        numbers[count++] = g_ascii_strtoull(at + 1, NULL, 16);
    if (count < NUMBERS || *at != '\0')
        return error_input(err, "the position in the target is damaged, or is not PostgreSQL's; "
                                "give --drop, and start again");
    *place = (pg_place){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
    return PARTREAD_OK;
}

uint64_t pg_lsn(const char *text)
{
    char *end = NULL;
    const uint64_t high = text != NULL ? g_ascii_strtoull(text, &end, 16) : 0;

    return end != NULL && *end == '/' ? high << 32 | g_ascii_strtoull(end + 1, NULL, 16) : 0;
}

/* Each line has an ancestor, and the place where the next timeline left it. */
bool pg_history_has(const char *history, const pg_place *place)
{
    g_auto(GStrv) lines = g_strsplit(history, "\n", -1);

    for (char **line = lines; *line != NULL; line++) {
        char *rest = NULL;
        if (g_ascii_strtoull(*line, &rest, 10) == place->timeline)
            return pg_lsn(rest) >= place->lsn;
    }
    return false;
}

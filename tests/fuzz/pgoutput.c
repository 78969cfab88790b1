/* pgoutput.c - libFuzzer target for the messages of PostgreSQL's log, and for stored positions and marks.
 *
 * sources: drivers/postgresql/follow/marks.c drivers/postgresql/follow/pgoutput.c
 * sources: drivers/postgresql/follow/position.c src/base/error.c
 *
 * The input is messages, each after a byte with its size. The feed is one table with two partitions. */
#include "../../drivers/postgresql/follow/pgoutput.h"
#include "../../drivers/postgresql/follow/position.h"
#include "../unit/support/pg_feed.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_row(const partread_field *row, const bool *is_unchanged)
{
    if (row == NULL)
        return;
    require(row[0].form == PARTREAD_FIELD_NUMBER && (is_unchanged == NULL || !is_unchanged[0]));
    for (size_t i = 0; i < G_N_ELEMENTS(feed_columns); i++)
        g_free(row[i].form != PARTREAD_FIELD_NULL ? g_memdup2(row[i].data, row[i].size) : NULL);
}

static void take_text(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *mark = pg_mark(&feed_table, &feed_tree, 1);
    char room[PG_PLACE_ROOM];
    pg_place place = {.timeline = 1};

    pg_history_has(text, &place);
    pg_mark_change(text, mark, &feed_tree);
    if (pg_place_parse(text, &place, &(partread_error){0}) == PARTREAD_OK)
        require(strcmp(pg_place_text(&place, room), text) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pgoutput_progress progress = {0};
    g_autoptr(pgoutput) decoder = pgoutput_new(&feed_setup, &progress);

    take_text(data, size);
    for (size_t at = 0; at < size && data[at] > 0 && data[at] < size - at; at += 1 + (size_t)data[at]) {
        g_autofree char *message = g_memdup2(data + at + 1, data[at]);
        partread_change change;

        if (pgoutput_take(decoder, message, data[at], &change, &(partread_error){0}) != PARTREAD_OK)
            break;
        if (change.kind >= PARTREAD_CHANGE_INSERT && change.kind <= PARTREAD_CHANGE_DELETE) {
            require((change.row == NULL) == (change.kind == PARTREAD_CHANGE_DELETE));
            check_row(change.row, change.is_unchanged);
            check_row(change.old_row, NULL);
        }
        while (pgoutput_more(decoder, &change))
            require(change.table == 0);
    }
    return 0;
}

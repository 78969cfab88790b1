/* pg_feed.h - a feed for PostgreSQL's decoder: t (i integer PRIMARY KEY, v text, b bytea) has the OID 1, and
 * its partitions have 2 and 3. */
#ifndef PARTREAD_TESTS_SUPPORT_PG_FEED_H
#define PARTREAD_TESTS_SUPPORT_PG_FEED_H
#include "../../../drivers/postgresql/follow/pgoutput.h"

static const partread_column feed_columns[] = {{.name = "i", .kind = PARTREAD_KIND_INTEGER},
                                               {.name = "v", .kind = PARTREAD_KIND_TEXT},
                                               {.name = "b", .kind = PARTREAD_KIND_BINARY}};
static const partread_feed_table feed_table = {.sql_name = "t", .columns = feed_columns, .width = 3};

static const pg_attribute feed_attributes[] = {
    {.name = "i", .number = 1, .type = 23, .modifier = -1, .is_logged = true, .is_primary = true},
    {.name = "v", .number = 2, .type = 25, .modifier = -1, .is_logged = true},
    {.name = "b", .number = 3, .type = 17, .modifier = -1, .is_logged = true}};

#define FEED_MEMBER(number, letter)                                                                          \
    {                                                                                                        \
        .oid = (number), .kind = (letter), .persistence = 'p', .identity = 'd', .entry = 1,                  \
        .is_partition = true, .attributes = feed_attributes, .width = 3                                      \
    }
static const pg_member feed_members[] = {FEED_MEMBER(1, 'p'), FEED_MEMBER(2, 'r'), FEED_MEMBER(3, 'r')};
static const pg_tree feed_tree = {feed_members, 3};

static partread_status feed_renew(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint32_t transaction,
                                  const pg_tree **trees, G_GNUC_UNUSED partread_error *err)
{
    *trees = &feed_tree;
    return PARTREAD_OK;
}

static const size_t feed_key[] = {0};
static const partread_feed feed = {.name = "n", .tables = &feed_table, .table_count = 1};
static const partread_table_survey feed_survey = {.key = feed_key, .key_count = 1};
/* It starts without the last partition. */
static const pg_tree feed_first_tree = {feed_members, 2};
static const pgoutput_setup feed_setup = {&feed, &feed_survey, NULL, &feed_first_tree, feed_renew, NULL};

#endif

#include "../../drivers/postgresql/follow/position.h"
#include "base/bytes.h"
#include "suites.h"
#include "support/pg_feed.h"

#define BEGIN "'B' 0000000000000010 0000000000000000 00000007;"
#define COLUMN_I "01 'i' 00 00000017 ffffffff"
#define COLUMN_V "00 'v' 00 00000019 ffffffff"
#define COLUMN_B "00 'b' 00 00000011 ffffffff"
#define RELATION_OF(oid, columns) "'R' 000000" oid " 00 't' 00 'd' " columns ";"
#define RELATION(oid) RELATION_OF(oid, "0003" COLUMN_I COLUMN_V COLUMN_B)
#define START BEGIN RELATION("02")
#define ONE "'t' 00000001 '1'"
#define TWO "'t' 00000001 '2'"
#define INSERT(oid) "'I' 000000" oid " 'N' 0003" ONE "'nn';"

/* Messages are hex digits and text in quotes, with a semicolon after each. */
static const struct {
    const char *messages, *changes;
} streams[] = {
    {START "'I' 00000002 'N' 0003" ONE "'t' 00000000 't' 00000006 '\\x6869';", "insert(1,,hi)"},
    {START "'U' 00000002 'N' 0003" ONE "'un';", "update(1,?,null)"},
    {START "'U' 00000002 'K' 0003" ONE "'nn' 'N' 0003" TWO "'un';", "update(2,?,null)from(1)"},
    {START "'U' 00000002 'O' 0003" ONE TWO "'n' 'N' 0003" ONE "'un';", "update(1,2,null)"},
    {START "'U' 00000002 'K' 0003" ONE "'nn' 'N' 0003 'unn';", "update(1,null,null)"},
    {START "'U' 00000002 'N' 0003 'unn';" INSERT("02"), "gap"},
    {START "'D' 00000002 'K' 0003" TWO "'nn';", "deletefrom(2)"},
    {START "'C' 00 0000000000000010 0000000000000020 0000000000000000;" BEGIN, "commit"},
    /* A new partition, and a table that is none of the feed's. */
    {BEGIN RELATION("03") INSERT("03") RELATION("09") INSERT("09"), "insert(1,null,null)"},
    /* A column that the catalog no longer has. */
    {BEGIN RELATION_OF("02", "0004" COLUMN_I
                             "00 'x' 00 00000019 ffffffff" COLUMN_V COLUMN_B) "'I' 00000002 'N' 0004" ONE
                                                                              "'u'" TWO "'n';",
     "insert(1,2,null)"},
    {BEGIN RELATION_OF("02", "0002" COLUMN_I COLUMN_V) INSERT("02"), "gap"},
    {BEGIN RELATION_OF("02", "0003" COLUMN_I COLUMN_B COLUMN_V), "gap"},
    {BEGIN RELATION_OF("02", "0003" COLUMN_I "00 'v' 00 00000017 ffffffff" COLUMN_B), "gap"},
    {BEGIN RELATION_OF("02", "0003 00 'i' 00 00000017 ffffffff" COLUMN_V COLUMN_B), "gap"},
    /* A partition counts for TRUNCATE once it may have had a row. */
    {START RELATION("03") "'T' 00000001 00 00000002;", "truncate"},
    {START RELATION("03") INSERT("03") "'T' 00000001 00 00000002;", "insert(1,null,null)gap"},
    {START RELATION("03") INSERT("03") "'T' 00000002 00 00000003 00000002;", "insert(1,null,null)truncate"},
    {START "'T' 00000001 00 00000009;", ""},
    {RELATION("02"), "damaged"},
    {BEGIN BEGIN, "damaged"},
    {BEGIN INSERT("02"), "damaged"},
    {START "'I' 00000002 'N' 0002" ONE "'n';", "damaged"},
    {START "'I' 00000002 'N' 0003 't' ffffffff '1nn';", "damaged"},
    {START "'I' 00000002 'N' 0003" ONE "'bn';", "damaged"},
    {START "'D' 00000002 'N' 0003" ONE "'nn';", "damaged"},
    {START "'T' ffffffff 00 00000002;", "damaged"},
};

static GString *message_of(const char *spelled)
{
    GString *message = g_string_new(NULL);

    for (bool is_text = false; *spelled != '\0'; spelled++) {
        if (*spelled == '\'')
            is_text = !is_text;
        else if (is_text)
            g_string_append_c(message, *spelled);
        else if (*spelled != ' ')
            g_string_append_c(message, (char)hex_byte(spelled++));
    }
    return message;
}

static void spell_change(const partread_change *change, GString *to)
{
    static const char *const kinds[] = {"",       "insert", "update", "delete", "truncate",
                                        "commit", "",       "",       "gap"};

    g_string_append(to, kinds[change->kind]);
    if (change->kind == PARTREAD_CHANGE_NONE)
        return;
    for (size_t i = 0; change->row != NULL && i < feed_table.width; i++) {
        const partread_field *field = &change->row[i];
        g_string_append(to, i == 0 ? "(" : ",");
        if (field->form == PARTREAD_FIELD_NULL)
            g_string_append(to, change->is_unchanged != NULL && change->is_unchanged[i] ? "?" : "null");
        g_string_append_len(to, field->data, (gssize)field->size);
        g_string_append(to, i + 1 == feed_table.width ? ")" : "");
    }
    if (change->old_row != NULL)
        g_string_append_printf(to, "from(%.*s)", (int)change->old_row->size, change->old_row->data);
}

START_TEST(messages_become_changes)
{
    pgoutput_progress progress = {.newest = 2};
    g_autoptr(pgoutput) decoder = pgoutput_new(&feed_setup, &progress);
    g_auto(GStrv) spelled = g_strsplit(streams[_i].messages, ";", -1);
    g_autoptr(GString) changes = g_string_new(NULL);

    for (char **each = spelled; each[1] != NULL; each++) {
        g_autoptr(GString) message = message_of(*each);
        partread_change change;
        if (pgoutput_take(decoder, message->str, message->len, &change, &(partread_error){0}) == PARTREAD_OK)
            spell_change(&change, changes);
        else
            g_string_append(changes, "damaged");
    }
    ck_assert_str_eq(changes->str, streams[_i].changes);
}
END_TEST

/* The target has stored these. */
START_TEST(positions_and_marks_keep_their_format)
{
    static const char position[] =
        "1 00000001000000a0 ffffffffffffffff 0000000000000002 0000400100000005 0000000000004000";
    g_autofree char *mark = pg_mark(&feed_table, &feed_tree, 7);
    char room[PG_PLACE_ROOM];
    partread_error err;
    pg_place place;

    ck_assert_int_eq(pg_place_parse(position, &place, &err), PARTREAD_OK);
    ck_assert(place.lsn == pg_lsn("1/A0") && place.system == UINT64_MAX && place.timeline == 2);
    ck_assert_str_eq(pg_place_text(&place, room), position);
    ck_assert_str_eq(mark, "1 7 1 5caf7b41c0e052af e3b0c44298fc1c14 5cc3a6551605a0b4 1 c8fa1ab3c6cec209 1 0 "
                           "1 0 2 0 1 0 3 0 1 0");
    ck_assert_ptr_null(pg_mark_change(mark, mark, &feed_tree));
    for (size_t size = 0; size < strlen(position); size++) {
        g_autofree char *cut = g_strndup(position, size);
        ck_assert_int_eq(pg_place_parse(cut, &place, &err), PARTREAD_ERR_INPUT);
    }
    for (size_t size = 0; size < strlen(mark) - 1; size++) {
        g_autofree char *cut = g_strndup(mark, size);
        ck_assert_ptr_nonnull(pg_mark_change(cut, mark, &feed_tree));
    }
}
END_TEST

START_TEST(a_timeline_has_what_lies_before_its_fork)
{
    static const char history[] = "1\t0/3000\tno recovery target specified\n\n3\t1/10\tbefore 2020\n";

    ck_assert(pg_history_has(history, &(pg_place){.lsn = 0x3000, .timeline = 1}));
    ck_assert(!pg_history_has(history, &(pg_place){.lsn = 0x3001, .timeline = 1}));
    ck_assert(!pg_history_has(history, &(pg_place){.lsn = 1, .timeline = 2}));
    ck_assert(pg_history_has(history, &(pg_place){.lsn = 0x100000000, .timeline = 3}));
}
END_TEST

Suite *pgoutput_suite(void)
{
    Suite *suite = suite_create("pgoutput");
    TCase *tcase = suite_add_case(suite, "pgoutput");

    ADD_CASES(tcase, messages_become_changes, streams);
    tcase_add_test(tcase, positions_and_marks_keep_their_format);
    tcase_add_test(tcase, a_timeline_has_what_lies_before_its_fork);
    return suite;
}

#include "../../drivers/kit/instants.h"
#include "suites.h"

enum { SPRING = 1711846800, AUTUMN = 1729990800 };

/* Berlin in 2024. */
static const zone_period periods[] = {{0, 3600}, {SPRING, 7200}, {AUTUMN, 3600}};
static const session_zone berlin = {.periods = periods, .count = G_N_ELEMENTS(periods), .repeats = true};

static partread_field field_of(const char *text)
{
    return text != NULL ? (partread_field){text, strlen(text), PARTREAD_FIELD_TEXT}
                        : (partread_field){.form = PARTREAD_FIELD_NULL};
}

static const struct {
    const char *value;
    const char *local; /* NULL if no local time says it */
} literals[] = {
    {"2024-01-01 23:30:00.5+00:00", "2024-01-02 00:30:00.500000"},
    {"2024-03-31 00:59:59+00:00", "2024-03-31 01:59:59"},
    {"2024-03-31 01:00:00+00:00", "2024-03-31 03:00:00"},
    {"2024-03-31 02:30:00", NULL},
    {"2024-10-26 23:59:59+00:00", "2024-10-27 01:59:59"},
    {"2024-10-27 00:00:00+00:00", NULL},
    {"2024-10-27 02:59:59+01:00", NULL},
    {"2024-10-27 02:00:00+00:00", "2024-10-27 03:00:00"},
    {"2024-07-01 12:00:00", "2024-07-01 12:00:00"},
    {"0000-00-00 00:00:00", "0000-00-00 00:00:00"},
};

START_TEST(an_instant_has_a_literal_only_if_its_local_time_comes_once)
{
    const partread_column column = {.value_type.id = PARTREAD_TYPE_INSTANT};
    const partread_field value = field_of(literals[_i].value);
    g_autofree char *local = zone_local_text(&berlin, &column, &value);

    ck_assert_pstr_eq(local, literals[_i].local);
}
END_TEST

static const struct {
    const char *local, *seconds;
    const char *text; /* NULL if it is refused */
} readings[] = {
    {"2024-01-31 10:00:00.500", NULL, "2024-01-31 10:00:00.500+01:00"},
    {"2024-10-27 01:59:59", NULL, "2024-10-27 01:59:59+02:00"},
    {"2024-10-27 02:00:00", "1729987200", "2024-10-27 02:00:00+02:00"},
    {"2024-10-27 02:00:00.25", "1729990800.25", "2024-10-27 02:00:00.25+01:00"},
    {"2024-10-27 02:00:00", NULL, NULL},
    {"2024-10-27 02:00:00", "0", NULL},
    {"2024-10-27 03:00:00", NULL, "2024-10-27 03:00:00+01:00"},
    {"2024-03-31 02:30:00", NULL, NULL},
    {"0000-00-00 00:00:00", "0", "0000-00-00 00:00:00"},
};

START_TEST(a_local_time_gets_its_own_offset_or_is_refused)
{
    g_autoptr(rowset) rows = rowset_new();
    g_autoptr(instant_reader) reader = instant_reader_new(&berlin, 1, &rows->receiver);
    const partread_field row[] = {field_of(readings[_i].local), field_of(readings[_i].seconds)};
    partread_error err = {0};

    instant_reader_add(reader, 0, "at");
    reader->receiver.row(&reader->receiver, row, G_N_ELEMENTS(row));
    ck_assert_pstr_eq(rowset_text(rows, 0, 0), readings[_i].text);
    ck_assert_int_eq(instant_reader_end(reader, PARTREAD_OK, &err),
                     readings[_i].text != NULL ? PARTREAD_OK : PARTREAD_ERR_INPUT);
}
END_TEST

Suite *zone_suite(void)
{
    Suite *suite = suite_create("zone");
    TCase *tcase = suite_add_case(suite, "zone");

    ADD_CASES(tcase, an_instant_has_a_literal_only_if_its_local_time_comes_once, literals);
    ADD_CASES(tcase, a_local_time_gets_its_own_offset_or_is_refused, readings);
    return suite;
}

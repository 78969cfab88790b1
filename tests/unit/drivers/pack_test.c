#include "../../drivers/postgresql/pack.h"
#include "suites.h"

/* The bytes are what the server's own send functions give, but for the zero groups that it drops. */
static const struct {
    const char *type, *text, *hex;
} values[] = {{"smallint", "-32767", "8001"},
              {"smallint", "32768", NULL},
              {"integer", "2147483647", "7fffffff"},
              {"integer", "-", NULL},
              {"integer", "1e3", NULL},
              {"bigint", "9223372036854775807", NULL},
              {"numeric", "-12345.678", "0003000140000003000109291a7c"},
              {"numeric", "7", "00010000000000000007"},
              {"numeric", "NaN", NULL},
              {"numeric", "1.2.3", NULL},
              {"numeric", ".5", NULL},
              {"date", "1999-12-31", "ffffffff"},
              {"date", "2023-02-29", NULL},
              {"date", "0044-03-15 BC", NULL},
              {"timestamp without time zone", "2000-01-01 00:00:01.5", "000000000016e360"},
              {"timestamp without time zone", "2000-01-01 00:00:00.1234567", NULL},
              {"timestamp without time zone", "2000-01-01 00:00:00+01", NULL},
              {"timestamp with time zone", "2000-01-01 00:00:00+00", "0000000000000000"},
              {"timestamp with time zone", "2000-01-01 00:00:00", NULL},
              {"boolean", "t", "01"},
              {"text", "a\\tb", "610962"},
              {"jsonb", "1", NULL}};

START_TEST(only_a_plain_value_is_packed)
{
    enum { HEAD = 6 };
    g_autofree char *line = g_strconcat(values[_i].text, "\n", NULL);
    const partread_load rows = {.columns = &(partread_column){.type = values[_i].type},
                                .width = 1,
                                .data = line,
                                .size = strlen(line),
                                .rows = 1};
    g_auto(byte_buffer) out = {0};
    g_autoptr(GString) hex = g_string_new(NULL);

    ck_assert_int_eq(pg_pack(&rows, &out), values[_i].hex != NULL);
    for (size_t n = HEAD; n < out.size; n++)
        g_string_append_printf(hex, "%02x", out.data[n]);
    ck_assert_str_eq(hex->str, values[_i].hex != NULL ? values[_i].hex : "");
}
END_TEST

Suite *pack_suite(void)
{
    Suite *suite = suite_create("pack");
    TCase *tcase = tcase_create("pack");

    suite_add_tcase(suite, tcase);
    ADD_CASES(tcase, only_a_plain_value_is_packed, values);
    return suite;
}

#include "../../drivers/cassandra/reply.h"
#include "plan/sql/plain_select.h"
#include "suites.h"
#include "support/sql.h"

#ifdef WITH_CASSANDRA
#define CLASS "org.apache.cassandra.db.marshal."

static void append_hex(GString *to, const char *hex)
{
    for (; *hex != '\0'; hex += *hex == ' ' ? 1 : 2)
        if (*hex != ' ')
            g_string_append_c(to, (char)hex_byte(hex));
}

static void append_int(GString *to, size_t number)
{
    g_string_append_len(to, (const char *)&(uint32_t){htobe32((uint32_t)number)}, sizeof(uint32_t));
}

/* The body of a page with one column and one row. The type is in hex, or else it is a class. */
static GString *page_of(const char *type, const char *value)
{
    GString *body = g_string_new(NULL);
    g_autoptr(GString) bytes = g_string_new(NULL);

    append_hex(body, "00000002 00000001 00000001 0001 6b 0001 74 0001 63");
    if (strchr(type, '.') != NULL) {
        append_int(body, strlen(type));
        g_string_append(body, type);
    } else {
        append_hex(body, type);
    }
    append_hex(bytes, value);
    append_int(body, 1);
    append_int(body, bytes->len);
    return g_string_append_len(body, bytes->str, (gssize)bytes->len);
}

typedef struct {
    partread_receiver receiver;
    GString *text;
} keeper;

static bool keep_row(partread_receiver *self, const partread_field *fields, G_GNUC_UNUSED size_t count)
{
    return g_string_append_len(((keeper *)self)->text, fields->data, (gssize)fields->size) != NULL;
}

/* The value's text, or ! and a refusal. */
static char *decode(const char *data, size_t size)
{
    g_autofree uint8_t *exact = g_memdup2(data, size);
    keeper kept = {{.row = keep_row}, g_string_new(NULL)};
    g_auto(cql_page) page = {0};
    partread_error err;

    if (page_read(reader_of((cql_bytes){exact, size}), &page, &err) != PARTREAD_OK ||
        page_send(&page, &kept.receiver, &err) != PARTREAD_OK)
        g_string_printf(kept.text, "!%s", err.message);
    return g_string_free(kept.text, FALSE);
}

static const struct {
    const char *type, *value, *text; /* a text that starts with ! is the start of a refusal */
} values[] = {
    {"0009", "80000000", "-2147483648"},
    {"0009", "", ""},
    {"0009", "0001", "!column c has bytes that are not a valid int"},
    {"000e", "ff 0000000000000000", "-18446744073709551616"},
    {"0006", "00000002 ff6a", "-1.50"},
    {"0006", "00000006 01", "0.000001"},
    {"0006", "00000007 0f", "0.0000015"},
    {"0006", "00000008 0f", "1.5E-7"},
    {"0006", "80000000 01", "1E+2147483648"},
    {"0006", "00000002", "!column c has bytes that are not a valid decimal"},
    {"0008", "3dcccccd", "0.1"},
    {"000b", "ffffffffffffffff", "1969-12-31 23:59:59.999+00"},
    {"0011", "7ff506c5", "0001-12-31 BC"},
    {"0012", "00004e94914effff", "23:59:59.999999999"},
    {"0012", "00004e94914f0000", "!column c has bytes that are not a valid time"},
    {"0010", "c0000201", "192.0.2.1"},
    {CLASS "DurationType", "1a 02 02", "1 year 1 mon 1 day 00:00:00.000000001"},
    {CLASS "DurationType", "00 00 ff ffffffffffffffff", "-2562047:47:16.854775808"},
    {CLASS "DurationType", "00 00", "!column c has bytes that are not a valid duration"},
    {"0020 000d", "00000003 00000002 5c22 00000000 ffffffff", "{\"\\\\\\\"\",\"\",NULL}"},
    {"0020 0009", "7fffffff 00000004 00000001", "!column c has bytes that are not a valid list"},
    {"0021 0009 0008", "00000001 00000004 00000001 00000004 7fc00000", "{\"1\":\"NaN\"}"},
    {"0021 0020 0014 0003", "00000001 00000009 00000001 00000001 ff 00000001 0a", "[[[-1],\"\\\\x0a\"]]"},
    {"0030 0000 0000 0002 0001 61 000d 0001 62 0004", "00000001 0a", "{\"a\":\"\\u000a\",\"b\":null}"},
    {"0031 0001 0014", "00000001 01 00000001 02", "!column c has bytes that are not a valid tuple"},
    {CLASS "VectorType(" CLASS "FloatType , 2)", "3f800000 c0000000", "{1,-2}"},
    {CLASS "VectorType(" CLASS "ShortType , 2)", "02 0001 02 ffff", "{1,-1}"},
    {CLASS "VectorType(" CLASS "FloatType , 2)", "3f800000",
     "!column c has bytes that are not a valid vector"},
    {"com.example.PointType", "6162", "ab"},
    {"00ff", "00", "!the server's reply is not"},
};

START_TEST(a_value_has_its_exact_text)
{
    g_autoptr(GString) body = page_of(values[_i].type, values[_i].value);
    g_autofree char *text = decode(body->str, body->len);

    if (values[_i].text[0] == '!')
        ck_assert_msg(g_str_has_prefix(text, values[_i].text), "%s", text);
    else
        ck_assert_str_eq(text, values[_i].text);
}
END_TEST

START_TEST(a_page_that_is_cut_short_or_too_long_is_refused)
{
    g_autoptr(GString) body = g_string_append_c(page_of(values[_i].type, values[_i].value), 'x');

    for (size_t size = 0; size <= body->len; size += size + 2 == body->len ? 2 : 1) {
        g_autofree char *text = decode(body->str, size);
        ck_assert_msg(text[0] == '!', "%zu of %zu bytes gave %s", size, body->len - 1, text);
    }
}
END_TEST

START_TEST(types_nest_only_so_deep)
{
    g_autoptr(GString) type = g_string_new("0009");

    for (size_t n = 0; n < 10000; n++)
        g_string_prepend(type, "0020");
    g_autoptr(GString) body = page_of(type->str, "");
    g_autofree char *text = decode(body->str, body->len);
    ck_assert_msg(g_str_has_prefix(text, "!the server's reply is not"), "%s", text);
}
END_TEST
#endif

static const struct {
    const char *sql, *narrowed;
    bool has_more;
} selects[] = {
    {"SELECT * FROM t // note", "SELECT * FROM t WHERE c", false},
    {"SELECT a FROM k.t ALLOW FILTERING", "SELECT a FROM k.t WHERE c ALLOW FILTERING", false},
    {"SELECT 'from' FROM t WHERE group = 1 -- x\nALLOW FILTERING",
     "SELECT 'from' FROM t WHERE group = 1 AND c ALLOW FILTERING", false},
    {"SELECT a FROM (SELECT * FROM (SELECT * FROM t WHERE b IN (1)) q) r WHERE d",
     "SELECT a FROM (SELECT * FROM (SELECT * FROM t WHERE b IN (1) AND c) q) r WHERE d", false},
    {"SELECT * FROM t WHERE a = 1 PER PARTITION LIMIT 1",
     "SELECT * FROM t WHERE a = 1 AND c PER PARTITION LIMIT 1", true},
    {"SELECT * FROM t GROUP BY a", "SELECT * FROM t WHERE c GROUP BY a", true},
};

START_TEST(a_condition_joins_the_innermost_where)
{
    g_autoptr(sql_dialect) dialect = test_dialect("cassandra");
    g_autoptr(sql_text) text = test_lex(dialect, selects[_i].sql);
    const sql_span all = {0, text->count};
    const plain_select inner = plain_select_find(text, all);
    g_autofree char *narrowed = plain_select_narrow(text, all, &inner, "c");

    ck_assert_str_eq(narrowed, selects[_i].narrowed);
    ck_assert_int_eq(inner.has_more, selects[_i].has_more);
}
END_TEST

Suite *cql_suite(void)
{
    Suite *suite = suite_create("cql");
    TCase *tcase = suite_add_case(suite, "cql");

#ifdef WITH_CASSANDRA
    ADD_CASES(tcase, a_value_has_its_exact_text, values);
    ADD_CASES(tcase, a_page_that_is_cut_short_or_too_long_is_refused, values);
    tcase_add_test(tcase, types_nest_only_so_deep);
#endif
    ADD_CASES(tcase, a_condition_joins_the_innermost_where, selects);
    return suite;
}

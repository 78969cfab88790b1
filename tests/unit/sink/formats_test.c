/* formats_test.c - the bytes of each format, and the arrays of a stream.
 *
 * Whether other programs can read Arrow and Parquet files is for the system tests. */
#include "suites.h"
#include "support/arrow_rows.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/scratch.h"

#include <errno.h>

static const struct {
    const char *options, *wanted;
} texts[] = {
    {"--query SELECT 'a,b' AS x, NULL AS y --format tsv --null - --no-header", "a,b\t-\n"},
    {"--query SELECT '=1' AS \"@\", -1 AS n --for-spreadsheet", "\xEF\xBB\xBF\"'@\",n\n\"'=1\",-1\n"},
    {"--query SELECT 1 AS n, 9e999 AS f, 'é\"' || char(1, 10) AS s, x'00ff' AS b, NULL AS z --format jsonl",
     "{\"n\":1,\"f\":\"Inf\",\"s\":\"é\\\"\\u0001\\n\",\"b\":\"\\\\x00ff\",\"z\":null}\n"},
    {"--query SELECT '{\"a\":' || char(10) || '1}' AS j, 1 AS t, '{1,NULL}' AS a, '{\"x y\"}' AS s --format "
     "jsonl"
     " --types j:json,t:boolean,a:int32[],s:text[]",
     "{\"j\":{\"a\": 1},\"t\":true,\"a\":[1,null],\"s\":[\"x y\"]}\n"},
    {"--table lines --where order_id = 0 --format buckets --split none",
     "[\n{\"order_id|line\": \"0|1\"},\n{\"order_id|line\": \"0|2\"}\n]\n"},
};

START_TEST(text_is_written_as_the_manual_says)
{
    g_autoptr(outcome) read = command_run("read shop.db %s", texts[_i].options);

    assert_lines(read->line, read->text, texts[_i].wanted);
}
END_TEST

START_TEST(json_lines_hold_every_value)
{
    g_autoptr(outcome) read = command_run("read shop.db --table orders --slices 3 --format jsonl");
    g_autofree char *array = g_strdup_printf("[%s]", g_strdelimit(g_strchomp(read->text), "\n", ','));

    /* SQLite's own parser reads them back. */
    g_autofree char *sql = g_strdup_printf(
        "SELECT json_extract(value, '$.id'), json_extract(value, '$.total'), json_extract(value, '$.note')"
        " FROM json_each('%s')",
        array);
    g_autofree char *rows = oracle_rows("shop.db", sql);
    assert_rows_of("jsonl", rows, "shop.db", "SELECT id, total, note FROM orders");
}
END_TEST

static const struct {
    const char *type, *text, *format, *bytes; /* in hex, as Arrow's specification lays them out */
} typed[] = {
    {"int16", "-2", "s", "feff"},
    {"uint32", "4294967295", "I", "ffffffff"},
    {"float32", "1.5", "f", "0000c03f"},
    {"decimal(5,2)", "-0.02", "d:5,2", "feffffffffffffffffffffffffffffff"},
    {"date", "1970-01-03", "tdD", "02000000"},
    {"time", "00:00:01", "ttu", "40420f0000000000"},
    {"timestamp", "1969-12-31 23:59:59.999999", "tsu:", "ffffffffffffffff"},
    {"timestamptz", "1970-01-01 01:00:01+01", "tsu:UTC", "40420f0000000000"},
    {"time(9)", "00:00:00.000000001", "ttn", "0100000000000000"},
    {"timestamp(7)", "1969-12-31 23:59:59.9999999", "tsn:", "9cffffffffffffff"},
    {"timestamptz(9)", "1970-01-01 01:00:00.000000002+01", "tsn:UTC", "0200000000000000"},
    {"interval", "-00:00:00.000000001", "tin", "0000000000000000ffffffffffffffff"},
    {"interval", "1 year 3 days 00:00:00.000001", "tin", "0c00000003000000e803000000000000"},
    {"uuid", "123e4567-e89b-12d3-a456-426614174000", "w:16", "123e4567e89b12d3a456426614174000"},
};

START_TEST(a_stream_has_arrows_types_and_bytes)
{
    g_autoptr(partread_run) run =
        command_new_run("shop.db --query SELECT '%s' AS v --types v:%s", typed[_i].text, typed[_i].type);
    g_autoptr(GString) hex = g_string_new(NULL);
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    partread_error err = {0};

    ck_assert_msg(partread_run_stream(run, &stream, &err) == PARTREAD_OK, "%s", err.message);
    ck_assert_int_eq(stream.get_schema(&stream, &schema), 0);
    ck_assert_int_eq(stream.get_next(&stream, &batch), 0);
    stream.release(&stream);
    for (size_t n = 0; n < strlen(typed[_i].bytes) / 2; n++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)batch.children[0]->buffers[1])[n]);
    ck_assert_str_eq(schema.children[0]->format, typed[_i].format);
    ck_assert_str_eq(hex->str, typed[_i].bytes);
    schema.release(&schema);
    batch.release(&batch);
}
END_TEST

#define LATE(value)                                                                                          \
    "WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c WHERE n < 5000) "                      \
    "SELECT iif(n < 5000, n, " value "), printf('%2000d', n) FROM c"

/* The format of the first column, and words of a warning or of the error that ends the stream. */
static const struct {
    const char *sql, *format, *said;
} untyped[] = {
    {"SELECT count(*) FROM orders", "l", NULL},
    {"SELECT 1 + 1 UNION ALL SELECT 0.1 + 0.2 UNION ALL SELECT NULL", "g", NULL},
    {"SELECT 9007199254740993 + 0 UNION ALL SELECT 0.25", "d:38,2", NULL},
    {"SELECT upper('a')", "u", NULL},
    {"SELECT '0' || '12'", "u", "becomes text"},
    {LATE("-1"), "l", NULL},
    {LATE("0.5"), "l", "'0.5', which its type int64 cannot hold; keep it with --types"},
    {LATE("'7'"), "l", "text after its numbers"},
};

START_TEST(numbers_with_no_type_are_exact_or_an_error)
{
    g_autoptr(partread_run) run = command_new_run("shop.db --split none --query %s", untyped[_i].sql);
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    partread_error err = {0};

    ck_assert_msg(partread_run_stream(run, &stream, &err) == PARTREAD_OK, "%s", err.message);
    stream.get_schema(&stream, &schema);
    ck_assert_str_eq(schema.children[0]->format, untyped[_i].format);
    schema.release(&schema);
    while (stream.get_next(&stream, &batch) == 0 && batch.release != NULL)
        batch.release(&batch);
    stream.release(&stream);
    g_autofree char *summary = partread_run_summary_json(run);
    ck_assert_msg(untyped[_i].said != NULL ? strstr(summary, untyped[_i].said) != NULL
                                           : strstr(summary, "--types") == NULL,
                  "%s", summary);
}
END_TEST

START_TEST(a_stream_is_a_source)
{
    static const char sql[] = "SELECT id, note FROM orders ORDER BY id";
    g_autoptr(partread_run) from = command_new_run("shop.db --query %s", sql);
    partread_request *request = partread_request_new();
    struct ArrowArrayStream stream;
    partread_error err = {0};
    uint64_t rows = 0;

    partread_request_set(request, "templates", SOURCE_DIR "/templates", &err);
    partread_request_set(request, "output", "out.csv", &err);
    partread_request_set(request, "slices", "1", &err);
    g_autoptr(partread_run) to = partread_run_new(request);
    partread_request_free(request);
    ck_assert_msg(partread_run_stream(from, &stream, &err) == PARTREAD_OK &&
                      partread_run_use_stream(to, &stream, &rows, &err) == PARTREAD_OK &&
                      partread_run_read(to, &err) == PARTREAD_OK,
                  "%s", err.message);
    g_autoptr(outcome) expected = command_run("read shop.db --query %s", sql);
    g_autofree char *written = scratch_read("out.csv");
    ck_assert(stream.release == NULL && strcmp(written, expected->text) == 0);
    ck_assert_int_eq((int64_t)rows, outcome_number(expected, "rows"));
}
END_TEST

static const struct {
    const char *options, *sql;
} streamed[] = {
    {"--query SELECT id, note FROM orders ORDER BY id DESC --slices 6 --jobs 3",
     "SELECT id, note FROM orders ORDER BY id DESC"},
    {"--table lines --slices 3 --then aggregate sum(qty) as n by sku",
     "SELECT sku, sum(qty) FROM lines GROUP BY 1"},
    {"--table lines --where 0", "SELECT * FROM lines WHERE 0"},
};

START_TEST(a_stream_outlives_its_run_and_has_the_querys_rows)
{
    partread_run *run = command_new_run("shop.db %s", streamed[_i].options);
    struct ArrowArrayStream stream;
    partread_error err = {0};

    ck_assert_msg(partread_run_stream(run, &stream, &err) == PARTREAD_OK, "%s", err.message);
    partread_run_free(run);
    g_autofree char *rows = arrow_rows(&stream);
    assert_rows_of(streamed[_i].options, rows, "shop.db", streamed[_i].sql);
}
END_TEST

START_TEST(a_stream_that_fails_does_not_end)
{
    g_autoptr(partread_run) run = command_new_run("shop.db --table mixed --slices 3 --types k:int64");
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    partread_error err = {0};

    ck_assert_int_eq(partread_run_stream(run, &stream, &err), PARTREAD_OK);
    ck_assert_int_eq(stream.get_next(&stream, &batch), EINVAL);
    assert_contains("the error", stream.get_last_error(&stream), "column k");
    stream.release(&stream);
}
END_TEST

static const struct {
    const char *options, *words;
} refused[] = {
    {"--query SELECT 128 AS v --types v:int8 --format arrow", "128"},
    {"--query SELECT 1.005 AS v --types v:decimal(5,2) --format parquet", "1.005"},
    {"--query SELECT '24:00:00' AS v --types v:time --format parquet", "24:00:00"},
    {"--query SELECT '{{1}}' AS v --types v:int32[] --format arrow", "{{1}}"},
    {"--query SELECT CAST(x'ff' AS TEXT) AS v --types v:text --format arrow", "UTF-8"},
    {"--query SELECT 1 AS v, 2 AS v --format parquet", "v"},
    {"--query SELECT 1 AS v, 2 AS v --format jsonl", "v"},
    {"--query SELECT 1 AS v --format arrow --for-spark", "is for parquet"},
    {"--query SELECT '1582-10-05' AS v --types v:timestamp --format parquet --for-hive", "1582-10-14"},
    {"--query SELECT '{10000-01-01}' AS v --types v:date[] --format parquet --for-hive", "years 1 to 9999"},
    {"--query SELECT '2024-01-01 00:00:00.0000001' AS v --types v:timestamp(9) --format parquet --for-spark",
     "cannot hold"},
    {"--query SELECT 'a|b' AS k, 1 AS n --format buckets", "--key-delimiter"},
};

START_TEST(a_value_that_the_format_cannot_hold_is_refused)
{
    command_refused(refused[_i].words, "read shop.db %s", refused[_i].options);
}
END_TEST

Suite *formats_suite(void)
{
    Suite *suite = suite_create("formats");
    TCase *tcase = suite_add_scratch_case(suite, "formats");

    ADD_CASES(tcase, text_is_written_as_the_manual_says, texts);
    tcase_add_test(tcase, json_lines_hold_every_value);
    ADD_CASES(tcase, a_stream_has_arrows_types_and_bytes, typed);
    ADD_CASES(tcase, a_stream_outlives_its_run_and_has_the_querys_rows, streamed);
    ADD_CASES(tcase, numbers_with_no_type_are_exact_or_an_error, untyped);
    tcase_add_test(tcase, a_stream_is_a_source);
    tcase_add_test(tcase, a_stream_that_fails_does_not_end);
    ADD_CASES(tcase, a_value_that_the_format_cannot_hold_is_refused, refused);
    return suite;
}

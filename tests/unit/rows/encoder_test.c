#include "base/options/request.h"
#include "rows/format/writer.h"
#include "suites.h"
#include "support/options.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define FIELD(form, text)                                                                                    \
    {                                                                                                        \
        text, sizeof(text) - 1, PARTREAD_FIELD_##form                                                        \
    }
#define TEXT(text) FIELD(TEXT, text)
#define NUMBER(text) FIELD(NUMBER, text)
#define BINARY(text) FIELD(BINARY, text)
#define NONE                                                                                                 \
    {                                                                                                        \
        NULL, 0, PARTREAD_FIELD_NULL                                                                         \
    }

static partread_request *request;
static output_format format;
static batch_schema *schema;
static row_encoder *enc;
static partread_receiver *receiver;

static struct {
    GString *bytes;
    const void *last;
    size_t chunks, plain_size;
    uint64_t rows;
    bool refuses;
} got;

static bool collect(G_GNUC_UNUSED void *context, const chunk *rows, size_t plain_size)
{
    g_string_append_len(got.bytes, rows->data, (gssize)rows->size);
    got.last = rows->data;
    got.chunks++;
    got.plain_size += plain_size;
    got.rows += rows->rows;
    return !got.refuses;
}

static void start_with(const char *options, const partread_column *columns, size_t count)
{
    partread_error err = {0};

    memset(&got, 0, sizeof got);
    got.bytes = g_string_new(NULL);
    request = options_request(options);
    const output_spec spec = request_output_spec(request, &request->query);
    ck_assert_int_eq(format_choose(&spec, NULL, &format, &err), PARTREAD_OK);
    ck_assert_int_eq(batch_schema_new(&request->types, columns, count, &schema, &err), PARTREAD_OK);
    enc = format.writer->new_encoder(&format, schema, collect, NULL);
    receiver = &enc->receiver;
}

static void start(const char *options)
{
    start_with(options, &(partread_column){.name = "n"}, 1);
}

static void collect_header(void)
{
    g_auto(byte_buffer) header = {0};
    partread_error err = {0};

    ck_assert_int_eq(format.writer->begin(&format, schema, &header, &err), PARTREAD_OK);
    g_string_append_len(got.bytes, (const char *)header.data, (gssize)header.size);
}

static void stop(void)
{
    encoder_free(enc);
    batch_schema_free(schema);
    partread_request_free(request);
    g_string_free(got.bytes, TRUE);
}

static const struct {
    const char *options;
    size_t count;
    partread_field fields[4];
    const char *line;
} rows[] = {
    {"", 4, {NUMBER("-1.5"), NONE, TEXT(""), TEXT(" a ")}, "-1.5,,\"\", a \n"},
    {"", 3, {TEXT("a,b"), TEXT("\"x\""), TEXT("1\r\n2")}, "\"a,b\",\"\"\"x\"\"\",\"1\r\n2\"\n"},
    {"", 2, {BINARY(""), BINARY("\0\xff,")}, "\\x,\\x00ff2c\n"},
    {"", 1, {TEXT("\\.")}, "\"\\.\"\n"},
    {"", 2, {TEXT("\\."), TEXT("\\N")}, "\\.,\\N\n"},
    {"", 1, {NONE}, "\n"},
    {"", 1, {{NULL, 0, PARTREAD_FIELD_TEXT}}, "\"\"\n"},
    {"", 0, {NONE}, "\n"},
    {"null=NULL", 3, {NONE, TEXT("NULL"), TEXT("")}, "NULL,\"NULL\",\n"},
    {"null=0", 3, {NONE, NUMBER("0"), NUMBER("00")}, "0,\"0\",00\n"},
    {"null=\\x", 2, {NONE, BINARY("")}, "\\x,\"\\x\"\n"},
    {"format=tsv", 2, {TEXT("a,b"), TEXT("a\tb")}, "a,b\t\"a\tb\"\n"},
    {"delimiter=.", 2, {NUMBER("1.5"), NUMBER("2")}, "\"1.5\".2\n"},
    {"delimiter=f", 2, {BINARY("\x0f"), BINARY("\x01")}, "\"\\x0f\"f\\x01\n"},
    {"for-spreadsheet=true",
     4,
     {TEXT("=A1&\"x\""), NUMBER("-1"), TEXT("@a"), TEXT("a=b")},
     "\"'=A1&\"\"x\"\"\",-1,\"'@a\",a=b\n"},
};

START_TEST(rows_have_postgresqls_form)
{
    start(rows[_i].options);
    ck_assert(receiver->row(receiver, rows[_i].fields, rows[_i].count) && encoder_flush(enc));
    ck_assert_str_eq(got.bytes->str, rows[_i].line);
    ck_assert_uint_eq(got.rows, 1);
    ck_assert((receiver->csv == NULL) == format.for_spreadsheet);
}
END_TEST

START_TEST(a_special_byte_is_found_at_every_place_of_every_length)
{
    start("");
    for (size_t size = 1; size <= 50; size++) {
        for (size_t at = 0; at < size; at++) {
            for (const char *byte = ",\"\r\n\xAC"; *byte != '\0'; byte++) {
                /* Of the exact size, so that a sanitizer sees any read past it. */
                g_autofree char *text = g_malloc(size);
                for (size_t n = 0; n < size; n++)
                    text[n] = (char)('A' + n);
                text[at] = *byte;

                const char *quote = *byte != '\xAC' ? "\"" : "";
                g_autofree char *line =
                    g_strdup_printf("%s%.*s%s%.*s%s\n", quote, (int)at, text, *byte == '"' ? "\"" : "",
                                    (int)(size - at), text + at, quote);
                g_string_truncate(got.bytes, 0);
                receiver->row(receiver, &(partread_field){text, size, PARTREAD_FIELD_TEXT}, 1);
                encoder_flush(enc);
                ck_assert_str_eq(got.bytes->str, line);
            }
        }
    }
}
END_TEST

START_TEST(a_large_value_of_quotes_fits_between_small_rows)
{
    enum { SIZE = 5 << 20 };
    g_autofree char *quotes = g_strnfill(SIZE, '"');
    const partread_field small = TEXT("a"), large = {quotes, SIZE, PARTREAD_FIELD_TEXT};

    start("");
    ck_assert(receiver->row(receiver, &small, 1) && receiver->row(receiver, &large, 1) &&
              receiver->row(receiver, &small, 1) && encoder_flush(enc));
    ck_assert_uint_eq(strspn(got.bytes->str + 2, "\""), 2 * SIZE + 2);
    ck_assert_str_eq(got.bytes->str + 2 * SIZE + 4, "\na\n");
    ck_assert_uint_eq(got.rows, 3);
}
END_TEST

START_TEST(large_blocks_pass_through_in_order_without_a_copy)
{
    g_autofree char *block = g_strnfill(200000, '\n');

    start("");
    ck_assert(receiver->csv(receiver, "a\n", 2, 1) && receiver->csv(receiver, "b\n", 2, 1));
    ck_assert_uint_eq(got.chunks, 0);
    ck_assert(receiver->csv(receiver, block, 200000, 200000));
    ck_assert_ptr_eq(got.last, block);
    ck_assert(g_str_has_prefix(got.bytes->str, "a\nb\n\n"));
    ck_assert_uint_eq(got.rows, 200002);
}
END_TEST

START_TEST(a_refused_chunk_stops_the_rows_and_a_reset_drops_them)
{
    const partread_field field = TEXT("0123456789");
    size_t taken = 0;

    start("");
    got.refuses = true;
    while (taken < 1000000 && receiver->row(receiver, &field, 1))
        taken++;
    ck_assert_uint_eq(got.rows, taken + 1);
    ck_assert_ptr_null(encoder_error(enc));

    receiver->row(receiver, &field, 1);
    encoder_start(enc, 0);
    ck_assert(encoder_flush(enc));
    ck_assert_uint_eq(got.chunks, 1);
}
END_TEST

static size_t inflate_members(char *to, size_t room, GString *from)
{
    z_stream stream = {.next_in = (Bytef *)from->str, .avail_in = (uInt)from->len, .avail_out = (uInt)room};

    stream.next_out = (Bytef *)to;
    ck_assert_int_eq(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    while (stream.avail_in > 0) {
        ck_assert_int_eq(inflate(&stream, Z_FINISH), Z_STREAM_END);
        inflateReset(&stream);
    }
    inflateEnd(&stream);
    return room - stream.avail_out;
}

static const char *const compressed[] = {"format=csv.gz", "format=csv.zst", "format=csv.gz no-header=true",
                                         "format=csv.zst no-header=true"};

START_TEST(compressed_chunks_join_into_one_valid_file)
{
    start(compressed[_i]);
    collect_header();
    ck_assert_uint_gt(got.bytes->len, 0);

    g_autoptr(GString) expected = g_string_new(format.has_header ? "n\n" : "");
    for (uint32_t n = 0; n < 100000; n++) {
        char text[16];
        const int size = g_snprintf(text, sizeof text, "%x", n * 2654435761U);
        receiver->row(receiver, &(partread_field){text, (size_t)size, PARTREAD_FIELD_NUMBER}, 1);
        g_string_append_printf(expected, "%s\n", text);
    }
    ck_assert(encoder_flush(enc) && got.chunks > 1);
    ck_assert_uint_eq(got.plain_size, expected->len - (format.has_header ? 2 : 0));

    g_autofree char *plain = g_malloc(expected->len);
    ck_assert_uint_eq(format.codec == CODEC_GZIP
                          ? inflate_members(plain, expected->len, got.bytes)
                          : ZSTD_decompress(plain, expected->len, got.bytes->str, got.bytes->len),
                      expected->len);
    ck_assert(memcmp(plain, expected->str, expected->len) == 0);
}
END_TEST

START_TEST(the_header_is_quoted_like_a_row)
{
    const partread_column columns[] = {{.name = "a"}, {.name = "b,c"}, {.name = ""}, {.name = "=1+1"}};

    start_with("for-spreadsheet=true", columns, G_N_ELEMENTS(columns));
    collect_header();
    ck_assert_str_eq(got.bytes->str, "\xEF\xBB\xBF"
                                     "a,\"b,c\",\"\",\"'=1+1\"\n");
}
END_TEST

Suite *encoder_suite(void)
{
    Suite *suite = suite_create("encoder");
    TCase *tcase = suite_add_case(suite, "encoder");

    tcase_add_checked_fixture(tcase, NULL, stop);
    ADD_CASES(tcase, rows_have_postgresqls_form, rows);
    tcase_add_test(tcase, a_special_byte_is_found_at_every_place_of_every_length);
    tcase_add_test(tcase, a_large_value_of_quotes_fits_between_small_rows);
    tcase_add_test(tcase, large_blocks_pass_through_in_order_without_a_copy);
    tcase_add_test(tcase, a_refused_chunk_stops_the_rows_and_a_reset_drops_them);
    ADD_CASES(tcase, compressed_chunks_join_into_one_valid_file, compressed);
    tcase_add_test(tcase, the_header_is_quoted_like_a_row);
    return suite;
}

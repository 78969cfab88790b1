#include "base/limits.h"
#include "base/options/request.h"
#include "suites.h"
#include "support/options.h"

#include <string.h>
#include <unistd.h>

START_TEST(defaults_are_the_documented_ones)
{
    partread_request *request = options_request("");

    ck_assert_double_eq(request->connection.lock_timeout, 2);
    ck_assert_double_eq(request->connection.timeout, 0);
    ck_assert_uint_eq(request->connection.retries, 3);
    ck_assert_uint_eq(request->resources.memory, 256 << 20);
    ck_assert_int_eq(request->split.method, METHOD_AUTO);
    ck_assert(request->resources.jobs >= 2 && request->resources.jobs <= 8);
    partread_request_free(request);
}
END_TEST

START_TEST(values_are_parsed)
{
    partread_request *request =
        options_request("jobs=4 jobs=256 slices=10000 slice=0 split=HASH snapshot=off timeout=0.5 "
                        "lock-timeout=0 memory=1.5GiB delimiter=\\t no-header=true lower=-5 param=a=b=c "
                        "param=e= setup=one setup=two");

    ck_assert_uint_eq(request->resources.jobs, 256);
    ck_assert(request->node.has_slice && request->node.slice == 0 && request->split.slices == 10000);
    ck_assert_str_eq(method_names[request->split.method], "hash");
    ck_assert_int_eq(request->connection.snapshot, SNAPSHOT_OFF);
    ck_assert_double_eq(request->connection.timeout, 0.5);
    ck_assert_double_eq(request->connection.lock_timeout, 0);
    ck_assert_uint_eq(request->resources.memory, 1536U << 20);
    ck_assert(request->file.delimiter == '\t' && request->file.no_header);
    ck_assert_str_eq(request->split.lower, "-5");
    ck_assert_str_eq(g_hash_table_lookup(request->query.params, "a"), "b=c");
    ck_assert_str_eq(g_hash_table_lookup(request->query.params, "e"), "");
    ck_assert_uint_eq(request->connection.source.setup->len, 2);
    partread_request_free(request);
}
END_TEST

START_TEST(value_list_is_a_csv_line)
{
    static const char *const expected[] = {"a", NULL, "NULL", "", "b,\"c\"", "null"};
    partread_request *request = options_request("values=a,NULL,\"NULL\",\"\",\"b,\"\"c\"\"\",null");

    ck_assert_uint_eq(request->split.values->len, G_N_ELEMENTS(expected));
    for (size_t n = 0; n < G_N_ELEMENTS(expected); n++)
        ck_assert_pstr_eq(request->split.values->pdata[n], expected[n]);
    partread_request_free(request);
}
END_TEST

#define TABLE "source=a.db table=t "

/* A NULL message means that the request is good. */
static const struct {
    const char *options, *message;
} requests[] = {
    {TABLE "split=none slices=4", NULL},
    {TABLE "lower=1 upper=2 split=range slices=2 slice=1", NULL},
    {TABLE "values=1 split=value", NULL},
    {"source=a.db", "--table"},
    {"source=", "source is empty"},
    {"jobs=0", "from 1 to 256"},
    {"jobs=257", "from 1 to 256"},
    {"jobs=-1", "cannot be -1"},
    {"jobs=4x", "cannot be 4x"},
    {"slices=0", "from 1 to 10000"},
    {"slices=18446744073709551617", "from 1 to 10000"},
    {"retries=101", "from 0 to 100"},
    {"timeout=-1", "seconds"},
    {"timeout=nan", "seconds"},
    {"timeout=1e3", "seconds"},
    {"timeout=1,5", "seconds"},
    {"timeout=99999999999", "seconds"},
    {"memory=0", "256M"},
    {"memory=12Q", "256M"},
    {"memory=99999999999T", "256M"},
    {"split=random", "custom or none"},
    {"snapshot=on", "auto, require or off"},
    {"no-header=yes", "false or true"},
    {"delimiter=ab", "one ASCII character"},
    {"delimiter=\"", "one ASCII character"},
    {"delimiter=\xA7", "one ASCII character"},
    {"param=name", "NAME=VALUE"},
    {"param==1", "NAME=VALUE"},
    {"values=a,,b", "empty item"},
    {"values=a,\tb", "space"},
    {"values=a\t,b", "space"},
    {TABLE "values=a\tb,\"\tc\"", NULL},
    {"values=\"a", "double quote"},
    {"values=\"a\"b", "double quote"},
    {"table=", "is empty"},
    {"table=caf\xE9", "UTF-8"},
    {"colour=red", "colour is not an option"},
    {"query-file=/dev/zero", "over the limit"},
    {"query-file=/dev/null", "is empty"},
    {"query-file=/", "is a directory"},
    {"query=x query-file=/dev/null", "cannot go together"},
    {TABLE "query=x", "cannot go together"},
    {"source=a.db query=x columns=a", "--columns"},
    {"source=a.db query=x where=a", "--where"},
    {"source=a.db query=x exclude=a", "--exclude"},
    {TABLE "slice=0", "--slices"},
    {TABLE "slices=4 slice=4", "from 0 to 3"},
    {TABLE "slices=4 slice=1 snapshot=require", "share no snapshot"},
    {TABLE "lower=1", "--upper"},
    {TABLE "bounds-column=c", "--bounds-table"},
    {TABLE "lower=1 upper=2 bounds-table=t bounds-column=c", "both set the bounds"},
    {TABLE "lower=1 upper=2 split=hash", "--split range"},
    {TABLE "lower=1 upper=2 values=1", "--values"},
    {TABLE "values=1 split=none", "--split value"},
    {TABLE "temp-dir=/dev/null", "not a folder"},
    {"source=a.db query=SELECT'http://a'", NULL},
    {"table=mysql://u:secret@h", "URL"},
    {"table=odbc:PWD=secret", "URL"},
    {"setup=mysql://u:secret@h", "URL"},
    {"jobs=mysql://u:secret@h", "the value given"},
    {"output=mysql://u:secret@h", "URL"},
    {"query-file=mysql://u:secret@h", "URL"},
};

START_TEST(requests_are_checked)
{
    partread_request *request = partread_request_new();
    partread_error err = {0};

    if (options_set(request, requests[_i].options, &err) == PARTREAD_OK)
        request_check(request, COMMAND_READ, false, false, &err);
    ck_assert_msg(err.status == (requests[_i].message != NULL ? PARTREAD_ERR_INPUT : PARTREAD_OK) &&
                      strstr(err.message, requests[_i].message != NULL ? requests[_i].message : "") != NULL &&
                      strstr(err.message, "secret") == NULL,
                  "%s: %s", requests[_i].options, err.message);
    partread_request_free(request);
}
END_TEST

static partread_status set_query_file(partread_request *request, const char *text, size_t size,
                                      partread_error *err)
{
    g_autofree char *path = NULL;

    close(g_file_open_tmp(NULL, &path, NULL));
    ck_assert(g_file_set_contents_full(path, text, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    const partread_status status = partread_request_set(request, "query-file", path, err);
    unlink(path);
    return status;
}

START_TEST(query_file_is_utf8_within_the_limit)
{
    partread_request *request = partread_request_new();
    g_autofree char *large = g_strnfill(LIMIT_SQL_BYTES + 1, 'x');
    partread_error err = {0};

    ck_assert_int_eq(set_query_file(request, "\xEF\xBB\xBFSELECT 1\r\n", 13, &err), PARTREAD_OK);
    ck_assert_str_eq(request->query.sql, "SELECT 1\r\n");
    ck_assert_int_eq(partread_request_set(request, "query", "SELECT 2", &err), PARTREAD_ERR_INPUT);
    ck_assert_int_eq(set_query_file(request, "S\0E\0", 4, &err), PARTREAD_ERR_INPUT);
    ck_assert_ptr_nonnull(strstr(err.message, "UTF-16"));
    ck_assert_int_eq(set_query_file(request, large, LIMIT_SQL_BYTES, &err), PARTREAD_OK);
    ck_assert_int_eq(set_query_file(request, large, LIMIT_SQL_BYTES + 1, &err), PARTREAD_ERR_INPUT);
    ck_assert_int_eq(partread_request_set(request, "where", large, &err), PARTREAD_ERR_INPUT);
    partread_request_free(request);
}
END_TEST

Suite *request_suite(void)
{
    Suite *suite = suite_create("request");
    TCase *tcase = suite_add_case(suite, "request");

    tcase_add_test(tcase, defaults_are_the_documented_ones);
    tcase_add_test(tcase, values_are_parsed);
    tcase_add_test(tcase, value_list_is_a_csv_line);
    ADD_CASES(tcase, requests_are_checked, requests);
    tcase_add_test(tcase, query_file_is_utf8_within_the_limit);
    return suite;
}

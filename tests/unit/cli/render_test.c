#include "cli/render.h"
#include "suites.h"

static const struct {
    uint64_t rows, bytes;
    double share, seconds;
    const char *line;
} moments[] = {
    {0, 0, -1, 0, "0 rows  0:00 so far"},
    {1, 500, -1, 3700, "1 row  0 B/s  1:01:40 so far"},
    {1234567, 200000000, 0.25, 20, "[####............] 25%  1,234,567 rows  10 MB/s  1:01 left"},
    {10, 10000, 1e-300, 1, "[................]  0%  10 rows  10 kB/s  0:01 so far"},
    {100, 3000000000, 1.5, 2, "[################] 100%  100 rows  1.5 GB/s  0:01 left"},
};

START_TEST(progress_shows_rows_rate_and_time)
{
    g_autoptr(GString) line = g_string_new(NULL);

    progress_report now = {
        "reading", moments[_i].rows, moments[_i].bytes, moments[_i].share, moments[_i].seconds, 0, 1};

    render_progress(line, &now, true);
    ck_assert_str_eq(line->str + strlen("reading  "), moments[_i].line);
    now.phase = "building indexes";
    render_progress(g_string_truncate(line, 0), &now, true);
    ck_assert(g_regex_match_simple("^building indexes  [0-9,]+ rows?  [0-9:]+ so far$", line->str, 0, 0));
}
END_TEST

static const struct {
    const char *summary, *line;
} outcomes[] = {
    {"{\"rows\": 3000, \"bytes\": 439000, \"seconds\": 2.4, \"split\": \"range\", \"key\": [\"a\", \"b\"],"
     " \"jobs\": 2, \"snapshot\": \"shared\", \"slices\": [{}, {}]}",
     "read 3,000 rows (439 kB) in 2.40 s: 2 slices by range on a,b, 2 jobs, one snapshot"},
    {"{\"rows\": 0, \"bytes\": 0, \"seconds\": 12, \"split\": \"none\", \"key\": [], \"jobs\": 1,"
     " \"snapshot\": \"single\", \"slices\": [{}]}",
     "read 0 rows (0 B) in 12.0 s: 1 slice"},
};

START_TEST(the_closing_line_tells_how_it_was_read)
{
    g_autoptr(GString) line = g_string_new(NULL);

    render_outcome(line, outcomes[_i].summary, false);
    ck_assert_str_eq(line->str, outcomes[_i].line);
}
END_TEST

Suite *render_suite(void)
{
    Suite *suite = suite_create("render");
    TCase *tcase = suite_add_case(suite, "render");

    ADD_CASES(tcase, progress_shows_rows_rate_and_time, moments);
    ADD_CASES(tcase, the_closing_line_tells_how_it_was_read, outcomes);
    return suite;
}

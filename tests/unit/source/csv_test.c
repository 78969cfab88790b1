/* csv_test.c - files as people save them, and their slices. */
#include "suites.h"
#include "support/command.h"
#include "support/oracle.h"
#include "support/pick.h"
#include "support/scratch.h"

static const struct {
    const char *name, *file, *options, *wanted, *warning;
} readable[] = {
    {"quotes", "a,b\n\"x,\"\"y\"\"\n\",\"\"\n007,\n", "", "a,b\n\"x,\"\"y\"\"\n\",\"\"\n007,\n", NULL},
    {"only a header", "a,b", "", "a,b\n", NULL},
    {"BOM, CRLF and blank lines",
     "\xEF\xBB\xBF"
     "a,b\r\n\r\n1,2\r\n3,4",
     "", "a,b\n1,2\n3,4\n", NULL},
    {"CR", "a,b\r1,2\r", "", "a,b\n1,2\n", NULL},
    {"sep=", "sep=;\na;b\n1,5;2\n", "", "a,b\n\"1,5\",2\n", NULL},
    {"bars", "a|b\n1|x,y\n2|z\n", "", "a,b\n1,\"x,y\"\n2,z\n", NULL},
    {"a space after each comma", "a, b\n1, x\n", "", "a,b\n1,x\n", NULL},
    {"a bare quote", "a,b\n5\" disk,1\n", "", "a,b\n\"5\"\" disk\",1\n", NULL},
    {"other quotes", "a,b\n'x,''y',1\n", "--in-quote '", "a,b\n\"x,'y\",1\n", NULL},
    {"no quotes", "a,b\n\"x,y\"\n", "--in-quote none", "a,b\n\"\"\"x\",\"y\"\"\"\n", NULL},
    {"a title", "Sales report\n\nid,price\n1,2\n", "", "id,price\n1,2\n", "title"},
    {"skipped lines", "x,y,z\na,b\n1,2\n", "--in-skip 1", "a,b\n1,2\n", NULL},
    {"a repeated heading", "tel,Tel,tel\n1,2,3\n", "", "tel,Tel_2,tel_3\n1,2,3\n", "Tel_2"},
    {"a closing comma in the header", "a,b,\n1,2\n", "", "a,b\n1,2\n", NULL},
    {"a closing comma in the rows", "a,b\n1,2,\n3,4,\n", "", "a,b\n1,2\n3,4\n", NULL},
    {"empty last columns", "a,b,,\n1,2,,\n", "", "a,b\n1,2\n", NULL},
    {"an empty row", "a,b\n1,2\n,\n", "", "a,b\n1,2\n", "--in-empty-rows"},
    {"an empty row that is kept", "a,b\n1,2\n,\n", "--in-empty-rows keep", "a,b\n1,2\n,\n", NULL},
    {"no header", "1,2\n", "--in-no-header", "column1,column2\n1,2\n", NULL},
    {"a word for NULL", "a,b\nn/a,\"n/a\"\n", "--in-null n/a", "a,b\n,n/a\n", NULL},
    {"Latin-1",
     "a,b\ns\xFC"
     "d,1\n",
     "--in-encoding latin1", "a,b\nsüd,1\n", NULL},
    {"escapes", "a\tb\n\\N\t\n\\101\\x42\\n\tx\\\ty\n\\.\n", "--in-escape backslash",
     "a,b\n,\"\"\n\"AB\n\",x\ty\n", NULL},
    {"a backslash that is no escape", "a\tb\nC:\\Users\tC:\\new\n", "", "a,b\nC:\\Users,C:\\new\n", NULL},
    {"dates", "d,n\n2024/1/31,1\n20240131,2\n31 Jan 2024,3\n\"Jan 31, 2024\",4\n31.01.2024,5\n ,6\n",
     "--in-types d:date", "d,n\n2024-01-31,1\n2024-01-31,2\n2024-01-31,3\n2024-01-31,4\n2024-01-31,5\n,6\n",
     NULL},
    {"month first", "t,n\n01/02/2024 9:05 PM,1\n", "--in-types t:timestamp --in-date-order mdy",
     "t,n\n2024-01-02 21:05:00,1\n", NULL},
    {"day first", "d,n\n01/02/2024,1\n", "--in-types d:date --in-date-order dmy", "d,n\n2024-02-01,1\n",
     NULL},
    {"numbers", "n,m\n+007, 1e3 \n", "--in-types n:int32,m:int64", "n,m\n7,1000\n", NULL},
    {"a decimal comma", "n;m\n1.234,5;-0,25\n", "--in-types n:decimal(6,2),m:float64 --in-decimal comma",
     "n,m\n1234.50,-0.25\n", NULL},
    {"truths", "a,b\nYES,0\n", "--in-types a:boolean,b:boolean", "a,b\nt,f\n", NULL},
    {"a condition", "a,b\n9,x\n10,y\n11,\n", "--where a > 9 --exclude b = 'y' --columns a", "a\n11\n", NULL},
    {"totals", "a,b\n9,x\n10,y\n", "--query SELECT sum(a) AS s, count(*) AS n FROM t WHERE b <> ''",
     "s,n\n19,2\n", NULL},
    {"DISTINCT", "a,b\n1,x\n2,x\n", "--query SELECT DISTINCT upper(b) AS u FROM t", "u\nX\n", NULL},
};

START_TEST(a_file_is_read_as_it_was_meant)
{
    scratch_write("in.csv", readable[_i].file);
    g_autoptr(outcome) read = command_run("read in.csv %s", readable[_i].options);

    assert_lines(readable[_i].name, read->text, readable[_i].wanted);
    if (readable[_i].warning != NULL)
        assert_contains(readable[_i].name, read->warnings->str, readable[_i].warning);
    else
        assert_lines(readable[_i].name, read->warnings->str, "");
}
END_TEST

static const struct {
    const char *file, *options, *words;
} refused[] = {
    {"", "", "no header"},
    {"a,b\n1,2\n3\n", "", "line 3"},
    {"a,b\n1,2\n3,4,5\n", "", "line 3"},
    {"a,b\n1,2\n\"3,4\n", "", "quote"},
    {"a,b\n1,2\n\"3\"x,4\n", "", "quote"},
    {"a,b\ns\xFC"
     "d,1\n",
     "", "--in-encoding"},
    {"a;b|c\n1;2|3\n", "", "--in-delimiter"},
    {"a\tb\n1\t\\N\n", "", "--in-escape"},
    {"a\tb\n1\t\"x\n2\ty\"\n", "", "--in-quote"},
    {"name\nSmith, Ann\nJones, Bo\n", "", "--in-skip"},
    {"a\tb\n\\.\n1\t2\n", "--in-escape backslash", "line 2"},
    {"d,n\n01/02/2024,1\n", "--in-types d:date", "--in-date-order"},
    {"n,m\n1,1\n1.005,1\n", "--in-types n:decimal(5,2)", "line 3"},
    {"n,m\n128,1\n", "--in-types n:int8", "line 2"},
    {"n,m\n1,1\n", "--in-types z:int8", "z"},
    {"n,m\nx,1\n", "--key n --split modulus --slices 2", "line 2"},
    {"n,m\n1,1\n", "--query SELECT n FROM t ORDER BY n", "--then"},
};

START_TEST(a_file_in_doubt_is_refused)
{
    scratch_write("in.csv", refused[_i].file);
    command_refused(refused[_i].words, "read in.csv %s", refused[_i].options);
}
END_TEST

START_TEST(a_folders_files_match_by_their_columns_names)
{
    scratch_write("in/1.csv", "a,b\n1,x\n");
    scratch_write("in/2.tsv", "B\tA\ny\t2\n");
    scratch_write("in/3.csv", "");
    scratch_write("in/_notes.csv", "c\n3\n");
    g_autoptr(outcome) all = command_run("read in"), matched = command_run("read in --match ^2");

    ck_assert_str_eq(all->text, "a,b\n1,x\n2,y\n");
    ck_assert_str_eq(matched->text, "B,A\ny,2\n");
    scratch_write("in/4.csv", "a,c\n1,2\n");
    command_refused("4.csv", "read in");
}
END_TEST

static const struct {
    const char *file, *options;
} slicings[] = {
    {"o.csv", "--slices 7"},
    {"o.csv.gz", "--slices 2"},
    {"o.tsv.zst", "--in-escape none --in-quote \""},
    {"o/", "--slices 5"},
    {"o.csv", "--slices 3 --key note"},
    {"o.csv", "--slices 3 --key id --split modulus"},
    {"o.csv", "--slices 3 --key placed --split range"},
    {"o.csv", "--slices 3 --key id --in-types id:int64 --lower 0 --upper 900"},
    {"o.csv", "--key status --split value"},
};

START_TEST(what_partread_wrote_is_read_back_in_any_slices)
{
    command_do("read shop.db --table orders --slices 3 --output %s", slicings[_i].file);
    g_autoptr(outcome) read = command_run("read %s %s", slicings[_i].file, slicings[_i].options);

    assert_rows_of(read->line, read->rows, "shop.db", "SELECT * FROM orders");
}
END_TEST

/* The loop's index is the seed. The values look like rows, and some are longer than a slice. */
START_TEST(no_cut_falls_inside_quotes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(GString) file = g_string_new("n,text\n");

    for (int row = 0; row < 300; row++) {
        g_string_append_printf(file, "%d,\",", row);
        for (gint32 left = g_rand_int_range(random, 0, row % 100 == 50 ? 40000 : 9); left > 0; left--)
            g_string_append(file,
                            _i % 2 == 0 ? "\n1,x" : PICK(random, "\"\"", "\n", ",", "\n1,\"\"x\"\"", "é"));
        g_string_append(file, "\"\n");
    }
    scratch_write("in.csv", file->str);
    g_autoptr(outcome) read = command_run("read in.csv --slices %d", g_rand_int_range(random, 5, 30));

    assert_lines(read->line, read->text, file->str);
    ck_assert_str_eq(outcome_text(read, "split"), "physical");
}
END_TEST

Suite *csv_suite(void)
{
    Suite *suite = suite_create("csv");
    TCase *tcase = suite_add_scratch_case(suite, "csv");

    ADD_CASES(tcase, a_file_is_read_as_it_was_meant, readable);
    ADD_CASES(tcase, a_file_in_doubt_is_refused, refused);
    tcase_add_test(tcase, a_folders_files_match_by_their_columns_names);
    ADD_CASES(tcase, what_partread_wrote_is_read_back_in_any_slices, slicings);
    tcase_add_loop_test(tcase, no_cut_falls_inside_quotes, 0, 6);
    return suite;
}

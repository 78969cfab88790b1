#include "cli/arguments.h"
#include "suites.h"
#include "support/options.h"

#include <string.h>

static const struct {
    const char *line, *name, *value;
} accepted[] = {
    {"read a.db --lower -5", "lower", "-5"},
    {"read a.db --lower=-5", "lower", "-5"},
    {"read a.db -j8", "jobs", "8"},
    {"read a.db -o=x.csv", "output", "x.csv"},
    {"read a.db --null=-n", "null", "-n"},
    {"read a.db --delimiter -", "delimiter", "-"},
    {"read -j 2 a.db --jobs 3", "jobs", "3"},
    {"read a.db --null=", "null", ""},
    {"read a.db -q --comment", "query", "--comment"},
    {"read a.db -f -", "query-file", "-"},
    {"--quiet read -- a.db", "quiet", "true"},
    {"plan a.db -o x.csv --summary s --json", "json", "true"},
    {"help read a.db", "help", "true"},
};

START_TEST(flags_are_found)
{
    g_autofree char *line = g_strconcat("partread ", accepted[_i].line, NULL);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_auto(arguments) args = arguments_parse((int)g_strv_length(words), (const char *const *)words);

    ck_assert_pstr_eq(args.mistake, NULL);
    ck_assert_pstr_eq(args.source, "a.db");
    ck_assert_pstr_eq(arguments_value(&args, accepted[_i].name), accepted[_i].value);
}
END_TEST

static const struct {
    const char *line, *message;
} refused[] = {
    {"--quiet", "no command"},
    {"raed a.db", "unknown command raed"},
    {"mysql://u:secret@h", "command is missing"},
    {"read a.db mysql://u:secret@h", "more than one source"},
    {"read --tabel t", "did you mean --table?"},
    {"read --out x", "did you mean --output?"},
    {"read --no_header", "did you mean --no-header?"},
    {"read -where x", "did you mean --where?"},
    {"read --password=secret", "unknown flag --password;"},
    {"read -psecret", "unknown flag -p;"},
    {"read --mysql://u:secret@h", "unknown flag"},
    {"read --table", "needs a value"},
    {"read a.db -t -o x.csv", "--table needs a value"},
    {"read a.db -o --format=tsv", "--output needs a value"},
    {"read --quiet=secret", "takes no value"},
    {"read --where a --where b", "twice"},
    {"read --quiet -v", "cannot go together"},
    {"read --json", "read has no flag --json"},
    {"drivers a.db", "no source"},
};

START_TEST(mistakes_are_named_and_the_summary_is_still_found)
{
    g_autofree char *line = g_strconcat("partread ", refused[_i].line, " --summary s", NULL);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_auto(arguments) args = arguments_parse((int)g_strv_length(words), (const char *const *)words);

    ck_assert_msg(args.mistake != NULL && strstr(args.mistake, refused[_i].message) != NULL &&
                      strstr(args.mistake, "secret") == NULL,
                  "%s: %s", line, args.mistake);
    ck_assert_pstr_eq(arguments_value(&args, "summary"), "s");
}
END_TEST

START_TEST(the_library_knows_each_of_its_flags)
{
    for (const option *f = first_flag(); f->name != NULL; f++) {
        partread_request *request = partread_request_new();
        partread_error err = {0};

        partread_request_set(request, f->name, "", &err);
        ck_assert_msg((strstr(err.message, "not an option") == NULL) == (f->kind != AS_FLAG), "%s: %s",
                      f->name, err.message);
        partread_request_free(request);
    }
}
END_TEST

Suite *arguments_suite(void)
{
    Suite *suite = suite_create("arguments");
    TCase *tcase = suite_add_case(suite, "arguments");

    ADD_CASES(tcase, flags_are_found, accepted);
    ADD_CASES(tcase, mistakes_are_named_and_the_summary_is_still_found, refused);
    tcase_add_test(tcase, the_library_knows_each_of_its_flags);
    return suite;
}

/* suites.h - the list of suites. Each NAME_test.c gives one NAME_suite. */
#ifndef PARTREAD_TESTS_SUITES_H
#define PARTREAD_TESTS_SUITES_H
#include <check.h>
#include <glib.h>

#define SUITES(X)                                                                                            \
    X(account);                                                                                              \
    X(batch);                                                                                                \
    X(names);                                                                                                \
    X(request);                                                                                              \
    X(arguments);                                                                                            \
    X(render);                                                                                               \
    X(verify);                                                                                               \
    X(binlog);                                                                                               \
    X(cql);                                                                                                  \
    X(hive);                                                                                                 \
    X(pack);                                                                                                 \
    X(pgoutput);                                                                                             \
    X(warnings);                                                                                             \
    X(zone);                                                                                                 \
    X(faults);                                                                                               \
    X(nodes);                                                                                                \
    X(schedule);                                                                                             \
    X(selection);                                                                                            \
    X(cuts);                                                                                                 \
    X(flow);                                                                                                 \
    X(lexer);                                                                                                \
    X(planner);                                                                                              \
    X(routine);                                                                                              \
    X(calendar);                                                                                             \
    X(canonical);                                                                                            \
    X(encoder);                                                                                              \
    X(expression);                                                                                           \
    X(steps);                                                                                                \
    X(carry);                                                                                                \
    X(convert);                                                                                              \
    X(ddl);                                                                                                  \
    X(delta);                                                                                                \
    X(formats);                                                                                              \
    X(increment);                                                                                            \
    X(load);                                                                                                 \
    X(mirror);                                                                                               \
    X(output);                                                                                               \
    X(reduce);                                                                                               \
    X(routed);                                                                                               \
    X(tables);                                                                                               \
    X(watermark);                                                                                            \
    X(csv);                                                                                                  \
    X(files);                                                                                                \
    X(jsonl);                                                                                                \
    X(parquet);                                                                                              \
    X(scan)

typedef Suite *suite_maker(void);
#define DECLARE_SUITE(name) suite_maker name##_suite
SUITES(DECLARE_SUITE);

/* Runs a test once for each row of a table, which it finds at _i. */
#define ADD_CASES(tcase, test, cases) tcase_add_loop_test(tcase, test, 0, G_N_ELEMENTS(cases))

/* Adds a test case with a time limit that leaves room for sanitizers on a busy machine. */
TCase *suite_add_case(Suite *suite, const char *name);

#endif

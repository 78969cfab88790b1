/* schedule_test.c - every slice is written once and in turn, whatever the jobs' pace. */
#include "engine/schedule.h"
#include "suites.h"

enum { SLICES = 12, PARTS = 3, JOBS = 3, PLANNED_ROWS = 10000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(schedule, schedule_free)

static plan_slice slices[SLICES], parts[SLICES][PARTS];

static schedule *new_schedule(bool in_turn)
{
    const plan_slice *list[SLICES];

    for (size_t n = 0; n < SLICES; n++) {
        slices[n] = (plan_slice){.rows = PLANNED_ROWS, .key_filter = "k"};
        list[n] = &slices[n];
    }
    return schedule_new(list, SLICES, in_turn, JOBS);
}

static GPtrArray *cut_again(size_t slice, double rows_each)
{
    GPtrArray *list = g_ptr_array_new();

    for (size_t n = 0; n < PARTS; n++) {
        parts[slice][n] = (plan_slice){.rows = rows_each};
        g_ptr_array_add(list, &parts[slice][n]);
    }
    return list;
}

/* A job's task ends at random: it fails, is taken over, or is done. */
static void end_task(schedule *work, task *t, GRand *random, bool *was_cut, GPtrArray *written)
{
    const gint32 fate = g_rand_int_range(random, 0, 5);

    if (fate == 0 && t->slice->key_filter != NULL) {
        was_cut[t->slice - slices] = true;
        t->successors = cut_again((size_t)(t->slice - slices), 1);
    }
    if (fate < 2) {
        schedule_again(work, t);
        return;
    }
    schedule_finish(work, t, 1);
    for (t = schedule_may_write(work, t) ? t : NULL; t != NULL; t = schedule_written(work, t))
        g_ptr_array_add(written, (void *)t->slice);
}

static void assert_written(GPtrArray *written, const bool *was_cut, bool in_turn)
{
    guint count = 0;

    for (size_t n = 0; n < SLICES; n++) {
        for (size_t part = 0; part < (was_cut[n] ? PARTS : 1); part++, count++) {
            guint place = 0;
            ck_assert(g_ptr_array_find(written, was_cut[n] ? &parts[n][part] : &slices[n], &place));
            ck_assert(!in_turn || place == count);
        }
    }
    ck_assert_uint_eq(written->len, count);
}

START_TEST(slices_are_written_once_through_failures_and_take_overs)
{
    const bool in_turn = _i == 1;

    for (guint32 seed = 0; seed < 50; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(schedule) work = new_schedule(in_turn);
        g_autoptr(GPtrArray) written = g_ptr_array_new();
        task *running[JOBS] = {0};
        bool was_cut[SLICES] = {0};

        for (int turn = 0; work->unwritten > 0 && turn < 10000; turn++) {
            task **own = &running[g_rand_int_range(random, 0, JOBS)];
            if (*own != NULL)
                end_task(work, g_steal_pointer(own), random, was_cut, written);
            else
                *own = schedule_take(work, 0);
        }
        assert_written(written, was_cut, in_turn);
        ck_assert_double_eq(schedule_progress(work), 1);
    }
}
END_TEST

START_TEST(jobs_do_not_run_far_ahead_of_the_writer)
{
    g_autoptr(schedule) work = new_schedule(true);
    const task *head = schedule_take(work, 0);
    size_t ahead = 1;

    for (task *t; (t = schedule_take(work, 0)) != NULL; ahead++) {
        schedule_finish(work, t, 1);
        ck_assert(!schedule_may_write(work, t));
    }
    ck_assert(schedule_may_write(work, head));
    ck_assert_uint_eq(ahead, 2 * JOBS);
}
END_TEST

START_TEST(a_resumed_slice_is_not_read_again)
{
    g_autoptr(schedule) work = new_schedule(false);

    schedule_skip(work, work->first, PLANNED_ROWS);
    ck_assert_ptr_eq(schedule_take(work, 0)->slice, &slices[1]);
    ck_assert_double_eq_tol(schedule_progress(work), 1.0 / SLICES, 1e-9);
}
END_TEST

/* The first slice took a second. */
static const struct {
    const char *name;
    uint64_t first_rows, rows;
    double seconds;
    bool is_irrevocable, straggles;
} paces[] = {
    {"as planned", PLANNED_ROWS, PLANNED_ROWS, 1.5, false, false},
    {"far larger", PLANNED_ROWS, 5 * PLANNED_ROWS, 1, false, true},
    {"far larger, but just begun", PLANNED_ROWS, 5 * PLANNED_ROWS, 0.01, false, false},
    {"far larger, like the first", 5 * PLANNED_ROWS, 5 * PLANNED_ROWS, 1, false, false},
    {"far larger, but in a pipe", PLANNED_ROWS, 5 * PLANNED_ROWS, 1, true, false},
    {"far slower", PLANNED_ROWS, 100, 2, false, true},
    {"no row yet", PLANNED_ROWS, 0, 9, false, false},
};

START_TEST(only_a_clear_straggler_is_offered_and_only_once)
{
    g_autoptr(schedule) work = new_schedule(false);
    task *first = schedule_take(work, 0), *second = schedule_take(work, 1);

    first->rows = paces[_i].first_rows;
    schedule_finish(work, first, 1);
    second->rows = paces[_i].rows;
    second->is_irrevocable = paces[_i].is_irrevocable;
    ck_assert_msg(schedule_straggler(work, 1 + paces[_i].seconds) == (paces[_i].straggles ? second : NULL),
                  "%s", paces[_i].name);
    ck_assert_ptr_null(schedule_straggler(work, 1 + paces[_i].seconds));
}
END_TEST

START_TEST(a_take_over_must_beat_the_slices_own_job)
{
    g_autoptr(schedule) work = new_schedule(false);
    g_autoptr(GPtrArray) thirds = cut_again(0, PLANNED_ROWS);
    task *t = schedule_take(work, 0);

    t->rows = PLANNED_ROWS / 2;
    ck_assert(schedule_gains_from(work, t, thirds, JOBS, 1));
    ck_assert(!schedule_gains_from(work, t, thirds, 1, 1));
    t->rows = 2 * PLANNED_ROWS;
    ck_assert(!schedule_gains_from(work, t, thirds, JOBS, 1));
}
END_TEST

Suite *schedule_suite(void)
{
    Suite *suite = suite_create("schedule");
    TCase *tcase = suite_add_case(suite, "schedule");

    tcase_add_loop_test(tcase, slices_are_written_once_through_failures_and_take_overs, 0, 2);
    tcase_add_test(tcase, jobs_do_not_run_far_ahead_of_the_writer);
    tcase_add_test(tcase, a_resumed_slice_is_not_read_again);
    ADD_CASES(tcase, only_a_clear_straggler_is_offered_and_only_once, paces);
    tcase_add_test(tcase, a_take_over_must_beat_the_slices_own_job);
    return suite;
}

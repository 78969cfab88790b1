#include "../suites.h"
#include "sink/follow/reduce.h"

enum { KEYS = 12, TABLES = 2, WIDTH = 3, STEPS = 600 };

/* A row is its key and two values, and 0 stands for none. */
typedef struct {
    int32_t values[TABLES][KEYS][2];
} model;

static const size_t key_place[] = {0};
static const row_outline outlines[TABLES] = {{WIDTH, key_place, 1}, {WIDTH, key_place, 1}};

static partread_field number(char room[12], int32_t value)
{
    return (partread_field){room, (size_t)g_snprintf(room, 12, "%d", value), PARTREAD_FIELD_NUMBER};
}

static int32_t number_of(partread_field field)
{
    g_autofree char *text = g_strndup(field.data, field.size);

    return (int32_t)g_ascii_strtoll(text, NULL, 10);
}

static void change_at_random(GRand *random, model *source, backlog *changes)
{
    const size_t table = (size_t)g_rand_int_range(random, 0, TABLES);
    const int32_t old = g_rand_int_range(random, 0, KEYS), other = g_rand_int_range(random, 0, KEYS);
    const int32_t dice = g_rand_int_range(random, 0, 100);
    int32_t(*rows)[2] = source->values[table];
    const int32_t key = rows[old][0] != 0 && rows[other][0] == 0 && dice < 60 ? other : old;
    const bool is_unchanged[WIDTH] = {false, false, rows[old][0] != 0 && g_rand_boolean(random)};
    const int32_t small = g_rand_int_range(random, 1, 1000);
    const int32_t large = is_unchanged[2] ? rows[old][1] : g_rand_int_range(random, 1, 1000);
    char room[4][12];
    const partread_field row[WIDTH] = {number(room[0], key), number(room[1], small),
                                       number(room[2], is_unchanged[2] ? -1 : large)};
    const partread_field old_row[WIDTH] = {number(room[3], old)};
    const partread_change change = {.kind = dice == 99          ? PARTREAD_CHANGE_TRUNCATE
                                            : rows[old][0] == 0 ? PARTREAD_CHANGE_INSERT
                                            : dice > 80         ? PARTREAD_CHANGE_DELETE
                                                                : PARTREAD_CHANGE_UPDATE,
                                    .table = table,
                                    .row = row,
                                    .is_unchanged = is_unchanged,
                                    .old_row = key != old || dice > 70 ? old_row : NULL};

    ck_assert_int_eq(backlog_add(changes, &outlines[table], &change, &(partread_error){0}), PARTREAD_OK);
    rows[old][0] = rows[old][1] = 0;
    if (change.kind == PARTREAD_CHANGE_TRUNCATE)
        memset(rows, 0, sizeof source->values[table]);
    if (change.kind <= PARTREAD_CHANGE_UPDATE) {
        rows[key][0] = small;
        rows[key][1] = large;
    }
}

static int32_t key_of(const key_state *state)
{
    partread_field field;

    fields_unpack(state->key.data, &field, 1);
    return number_of(field);
}

static void apply_table(const table_state *table, model *target)
{
    int32_t(*rows)[2] = target->values[table->table];
    int32_t before[KEYS][2];

    ck_assert(!table->is_broken);
    if (table->is_emptied)
        memset(rows, 0, sizeof before);
    memcpy(before, rows, sizeof before);
    for (guint n = 0; n < table->keys->len; n++) {
        const key_state *state = table->keys->pdata[n];
        partread_field fields[WIDTH];
        int32_t *row = rows[key_of(state)];
        ck_assert_int_eq(state->is_stored, row[0] != 0);
        row[0] = row[1] = 0;
        if (state->row == NULL)
            continue;
        key_state_fields(state, fields, WIDTH);
        row[0] = number_of(fields[1]);
        row[1] = fields[2].form == FIELD_UNCHANGED ? before[key_of(state->origin)][1] : number_of(fields[2]);
    }
}

static partread_status apply(void *target, backlog_part part, G_GNUC_UNUSED partread_error *err)
{
    g_autoptr(reducer) reduce = reducer_new(outlines, TABLES);
    const GPtrArray *tables = reducer_run(reduce, part);

    for (guint n = 0; n < tables->len; n++)
        apply_table(tables->pdata[n], target);
    return PARTREAD_OK;
}

/* The least memory makes parts of about a hundred changes, and some are cut by a savepoint. */
START_TEST(last_states_give_what_the_changes_give)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(backlog) changes =
        backlog_new(&(resource_spec){.memory = _i % 2 == 0 ? 1 : 1 << 30, .temp_dir = g_get_tmp_dir()});
    model source = {0}, target = {0};

    for (int round = 0; round < 3; round++) {
        model saved = source;
        uint64_t size = 0;
        for (int step = 0; step < STEPS; step++) {
            const int32_t dice = g_rand_int_range(random, 0, 300);
            if (dice == 0) {
                saved = source;
                size = backlog_size(changes);
            } else if (dice == 1) {
                source = saved;
                backlog_cut(changes, size);
                ck_assert_uint_eq(backlog_size(changes), size);
            }
            change_at_random(random, &source, changes);
        }
        ck_assert_int_eq(backlog_read(changes, apply, &target, &(partread_error){0}), PARTREAD_OK);
        ck_assert_mem_eq(&target, &source, sizeof source);
        backlog_empty(changes);
    }
}
END_TEST

static partread_status note_broken(void *is_broken, backlog_part part, G_GNUC_UNUSED partread_error *err)
{
    g_autoptr(reducer) reduce = reducer_new(outlines, TABLES);

    *(bool *)is_broken = ((const table_state *)reducer_run(reduce, part)->pdata[0])->is_broken;
    return PARTREAD_OK;
}

static const partread_change_kind contradictions[][2] = {{PARTREAD_CHANGE_INSERT, PARTREAD_CHANGE_INSERT},
                                                         {PARTREAD_CHANGE_UPDATE, PARTREAD_CHANGE_INSERT},
                                                         {PARTREAD_CHANGE_DELETE, PARTREAD_CHANGE_UPDATE},
                                                         {PARTREAD_CHANGE_DELETE, PARTREAD_CHANGE_DELETE},
                                                         {PARTREAD_CHANGE_TRUNCATE, PARTREAD_CHANGE_UPDATE}};

START_TEST(changes_that_cannot_follow_each_other_are_noticed)
{
    g_autoptr(backlog) changes = backlog_new(&(resource_spec){.memory = 1 << 20});
    const partread_field row[WIDTH] = {{"1", 1, PARTREAD_FIELD_NUMBER}};
    bool is_broken = false;

    for (size_t n = 0; n < 2; n++)
        backlog_add(changes, outlines, &(partread_change){contradictions[_i][n], .row = row, .old_row = row},
                    &(partread_error){0});
    backlog_read(changes, note_broken, &is_broken, &(partread_error){0});
    ck_assert(is_broken);
}
END_TEST

Suite *reduce_suite(void)
{
    Suite *suite = suite_create("reduce");
    TCase *tcase = tcase_create("reduce");

    suite_add_tcase(suite, tcase);
    tcase_add_loop_test(tcase, last_states_give_what_the_changes_give, 0, 20);
    ADD_CASES(tcase, changes_that_cannot_follow_each_other_are_noticed, contradictions);
    return suite;
}

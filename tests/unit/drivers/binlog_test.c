#include "suites.h"

#ifdef WITH_MYSQL
#include "support/binlog_files.h"

static const binlog_character latin[BINLOG_MAP_SIZE] = {
    ['a'] = {"a", 1}, [0xE9] = {"é", 2}, [0x8140] = {"表", 3}};
static const zone_period west[] = {{0, -18000}};

static void add_hex(memory_log *log, uint8_t type, const char *hex, const char *text)
{
    g_auto(byte_buffer) body = {0};

    for (; *hex != '\0'; hex += *hex == ' ' ? 1 : 2)
        if (*hex != ' ')
            buffer_append_byte(&body, hex_byte(hex));
    buffer_append(&body, text, strlen(text));
    log_add(log, type, body.data, body.size);
}

/* In the database d, from a client in utf8mb4. */
static void add_query(memory_log *log, const char *sql)
{
    add_hex(log, 2, "0000000000000000 01 0000 0700 04 2d002d002d00 6400", sql);
}

/* The table d.t has the key k, a TINYINT, and v, whose type is followed by its details and their size. */
static void add_row(memory_log *log, const char *type, const char *labels, uint8_t key, const char *value)
{
    g_autofree char *map =
        g_strconcat("070000000000 0000 016400 017400 02 01", type, "00 0404 016b 0176", labels, NULL);
    g_autofree char *row = g_strdup_printf("070000000000 0100 02 03 00 %02x %s", key, value);

    add_hex(log, 19, map, "");
    add_hex(log, 23, row, "");
}

/* A line is G for a GTID, X for a commit, a digit for a new row, P or O and a letter for the two ends of an
 * XA transaction, a caret for the stream's start, or else SQL. Returns that start. */
static size_t add_script(memory_log *log, const char *script)
{
    g_auto(GStrv) lines = g_strsplit(script, "|", -1);
    size_t start = log->bytes.size;

    for (char **line = lines; *line != NULL; line++) {
        const char first = strlen(*line) <= 2 ? **line : '\0';
        if (first == 'G' || first == 'X')
            add_hex(log, first == 'G' ? 33 : 16, "0000000000000000", "");
        else if (first == 'P' || first == 'O')
            add_hex(log, 38, first == 'P' ? "00 01000000 01000000 00000000" : "01 01000000 01000000 00000000",
                    *line + 1);
        else if (g_ascii_isdigit(first))
            add_row(log, "01 00", "", (uint8_t)(first - '0'), "00");
        else if (first == '^')
            start = log->bytes.size;
        else
            add_query(log, *line);
    }
    return start;
}

/* A word for each change: a row's key, or with shows_values its value. */
static char *decode(memory_log *log, size_t start, binlog_column value, size_t held_bytes, bool shows_values)
{
    static const char *const words[] = {[PARTREAD_CHANGE_TRUNCATE] = "truncate",
                                        [PARTREAD_CHANGE_COMMIT] = "commit",
                                        [PARTREAD_CHANGE_SAVEPOINT] = "save",
                                        [PARTREAD_CHANGE_UNDO] = "undo",
                                        [PARTREAD_CHANGE_GAP] = "gap"};
    value.name = "v";
    const binlog_column columns[] = {{.name = "k"}, value};
    const binlog_table table = {"d", "t", columns, 2, (size_t[]){0}, 1, "by_k"};
    const binlog_feed feed = {&table, 1, {.periods = west, .count = 1}, true, false, false, held_bytes};
    const binlog_place from = log_place(start), until = log_place(log->bytes.size);
    g_autoptr(binlog_decoder) decoder =
        binlog_decoder_new(&feed, &(binlog_source){log_open, log_fetch, log}, &from, &until, NULL);
    GString *seen = g_string_new(NULL);
    partread_error err;

    for (partread_change change = {0}; change.kind != PARTREAD_CHANGE_END;) {
        if (binlog_decoder_next(decoder, &change, &err) != PARTREAD_OK)
            return g_string_free(g_string_assign(seen, err.message), FALSE);
        if (change.kind == PARTREAD_CHANGE_NONE || change.kind == PARTREAD_CHANGE_END)
            continue;
        g_string_append(seen, seen->len > 0 ? " " : "");
        if (change.row != NULL)
            g_string_append_len(seen, change.row[shows_values].data, (gssize)change.row[shows_values].size);
        else
            g_string_append(seen, words[change.kind]);
        if (change.savepoint > 0)
            g_string_append_printf(seen, "%d", (int)change.savepoint);
    }
    return g_string_free(seen, FALSE);
}

static const struct {
    const char *type, *labels, *stored;
    binlog_column column;
    const char *text;
} values[] = {
    {"03 00", "", "ffffffff", {0}, "-1"},
    {"03 00", "", "ffffffff", {.is_unsigned = true, .width = 12}, "004294967295"},
    {"08 00", "", "0000000000000080", {0}, "-9223372036854775808"},
    {"f6 02 0e04", "", "7ef204c72dfb2d", {0}, "-1234567890.1234"},
    {"f6 02 0502", "", "800105", {.width = 5}, "001.05"},
    {"05 01 08", "", "0100000000000000", {0}, "5e-324"},
    {"05 01 08", "", "000000000000303d", {0}, "0.00000000000005684341886080802"},
    {"04 01 04", "", "cdcccc3d", {0}, "0.1"},
    {"04 01 04", "", "cdcccc3d", {.has_decimals = true, .decimals = 3}, "0.100"},
    {"10 02 0201", "", "0205", {0}, "1000000101"},
    {"0d 00", "", "00", {0}, "0000"},
    {"0a 00", "", "5dd00f", {0}, "2024-02-29"},
    {"13 01 01", "", "7fffffce", {0}, "-00:00:00.5"},
    {"0b 00", "", "590a80", {0}, "-838:59:59"},
    {"11 01 02", "", "0000000119", {0}, "1969-12-31 19:00:01.25-05:00"},
    {"11 01 00", "", "00000000", {0}, "0000-00-00 00:00:00"},
    {"0f 02 0a00", "", "04 61e98140", {.encoding = BINLOG_MAPPED, .map = latin}, "aé表"},
    {"0f 02 0a00", "", "04 d83edd89", {.encoding = BINLOG_UTF16}, "🦉"},
    {"fe 02 fe10", "", "01 ab", {.encoding = BINLOG_UUID}, "ab000000-0000-0000-0000-000000000000"},
    {"fe 02 fe10", "", "0e 00000000000000000000ffff0a01", {.encoding = BINLOG_INET6}, "::ffff:10.1.0.0"},
    {"fe 02 f801", "0507 03 0161 0162 0163", "05", {.encoding = BINLOG_UTF8}, "a,c"},
    {"fe 02 f701", "0605 02 0161 0162", "02", {.encoding = BINLOG_UTF8}, "b"},
    {"f5 01 01", "", "0f 00 0100 0e00 0b000100 0c0c00 61 010a", {0}, "{\"a\": \"\\n\"}"},
    {"f5 01 01", "", "09 0b 000000000000f03f", {0}, "1.0"},
};

START_TEST(a_value_is_spelled_as_a_read_spells_it)
{
    g_auto(memory_log) log = log_new(true);
    const size_t start = add_script(&log, "G|BEGIN");

    add_row(&log, values[_i].type, values[_i].labels, 1, values[_i].stored);
    add_script(&log, "X");
    g_autofree char *seen = decode(&log, start, values[_i].column, 0, true);
    g_autofree char *expected = g_strconcat(values[_i].text, " commit", NULL);
    ck_assert_str_eq(seen, expected);
}
END_TEST

START_TEST(a_value_that_is_cut_short_is_refused)
{
    g_auto(memory_log) log = log_new(false);
    g_autofree char *cut = g_strndup(values[_i].stored, strlen(values[_i].stored) - 2);
    const size_t start = add_script(&log, "G|BEGIN");

    add_row(&log, values[_i].type, values[_i].labels, 1, cut);
    add_script(&log, "X");
    g_autofree char *seen = decode(&log, start, values[_i].column, 0, true);
    ck_assert_ptr_nonnull(strstr(seen, "damaged event"));
}
END_TEST

#define XA(row) "G|XA START X'61',X'',1|" row "|XA END X'61',X'',1|"
#define XA_COMMIT "G|XA COMMIT X'61',X'',1"

static const struct {
    const char *script, *changes;
} scripts[] = {
    {"G|BEGIN|1|SAVEPOINT `a`|2|SAVEPOINT `b`|3|ROLLBACK TO `A`|4|X", "1 save1 2 save2 3 undo1 4 commit"},
    {"G|BEGIN|SAVEPOINT `a`|1|ROLLBACK TO `a`|X", "1 undo commit"},
    {"G|BEGIN|1|ROLLBACK TO `a`|2|X", "1 gap commit"},
    {"G|BEGIN|1|ROLLBACK", "1 undo commit"},
    {"G|BEGIN|1|G|BEGIN|2|COMMIT", "1 undo 2 commit"},
    {XA("1") "Pa|G|BEGIN|2|X|" XA_COMMIT "|G|BEGIN|3|X", "commit 2 commit 1 commit 3 commit"},
    {XA("1") "Oa|G|BEGIN|2|X", "1 commit 2 commit"},
    {XA("1") "Pa|G|XA ROLLBACK X'61',X'',1", "commit commit"},
    {XA("1") "Pa|" XA_COMMIT "|" XA("2") "Pa|^|G|BEGIN|3|X|" XA_COMMIT, "3 commit 2 commit"},
    {XA_COMMIT "|G|BEGIN|1|X", "gap commit commit"},
};

START_TEST(only_what_commits_is_kept)
{
    for (size_t held_bytes = 0; held_bytes <= 1000; held_bytes += 100) {
        g_auto(memory_log) log = log_new(true);
        const size_t start = add_script(&log, scripts[_i].script);
        g_autofree char *seen = decode(&log, start, (binlog_column){0}, held_bytes, false);
        ck_assert_str_eq(seen, scripts[_i].changes);
    }
}
END_TEST

START_TEST(a_small_xa_transaction_is_read_once)
{
    g_auto(memory_log) log = log_new(true);
    const size_t start = add_script(&log, XA("1") "Pa|" XA_COMMIT "|" XA("2") "Pa|" XA_COMMIT);
    g_autofree char *seen = decode(&log, start, (binlog_column){0}, 500, false);

    ck_assert_str_eq(seen, "commit 1 commit commit 2 commit");
    ck_assert_uint_eq(log.opens, 1);
}
END_TEST

static const struct {
    const char *sql, *change;
} statements[] = {
    {"/* a */ truncate\n`d` . t -- b", "truncate "},
    {"SET STATEMENT lock_wait_timeout = 1 FOR TRUNCATE TABLE t", "truncate "},
    {"TRUNCATE other.t", ""},
    {"TRUNCATE `t```", ""},
    {"UPDATE some_view SET a = 1", "gap "},
    {"ANALYZE DELETE FROM t", "gap "},
    {"CREATE TABLE u AS SELECT writes()", "gap "},
    {"/*!40000 ALTER TABLE t ADD c int */", "gap "},
    {"ALTER TABLE t ADD INDEX (a, b), DROP c", "gap "},
    {"ALTER TABLE t COMMENT 'it\\'s' ENGINE = MyISAM", "gap "},
    {"ALTER IGNORE TABLE t ADD UNIQUE (v)", "gap "},
    {"ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (v) REFERENCES p (k) ON DELETE SET NULL", "gap "},
    {"ALTER TABLE t TRUNCATE PARTITION p", "gap "},
    {"ALTER TABLE t DROP PARTITION p", "gap "},
    {"ALTER TABLE t REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1))", "gap "},
    {"ALTER TABLE u EXCHANGE PARTITION p WITH TABLE t", "gap "},
    {"ALTER TABLE other.u RENAME TO t", "gap "},
    {"DROP INDEX BY_K ON t", "gap "},
    {"DROP TABLE IF EXISTS `u`,`t` /* generated by server */", "gap "},
    {"DROP SCHEMA IF EXISTS d", "gap "},
    {"CREATE OR REPLACE DATABASE d", "gap "},
    {"CREATE OR REPLACE TABLE t (k int)", "gap "},
    {"RENAME TABLE u TO w, d.t TO u", "gap "},
    {"ALTER TABLE t ADD INDEX (a, b), DROP KEY other, ALTER v SET DEFAULT ', DROP', ALGORITHM = COPY", ""},
    {"ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES p (k), ENGINE = 'InnoDB'", ""},
    {"ALTER TABLE t ADD PARTITION (PARTITION p VALUES LESS THAN (9))", ""},
    {"ALTER TABLE t OPTIMIZE PARTITION p, q", ""},
    {"ALTER TABLE u ADD t int, RENAME COLUMN a TO t", ""},
    {"CREATE UNIQUE INDEX i ON t (v)", ""},
    {"CREATE TABLE u LIKE t", ""},
    {"CREATE DEFINER=`a`@`%` TRIGGER g AFTER INSERT ON u FOR EACH ROW DELETE FROM t", ""},
    {"DROP /*!40005 TEMPORARY */ TABLE IF EXISTS `t`", ""},
    {"ANALYZE TABLE t", ""},
    {"GRANT SELECT ON t TO u", ""},
};

START_TEST(a_statement_is_a_gap_unless_it_is_understood)
{
    g_auto(memory_log) log = log_new(true);
    const size_t start = add_script(&log, "G");

    add_query(&log, statements[_i].sql);
    g_autofree char *seen = decode(&log, start, (binlog_column){0}, 0, false);
    g_autofree char *expected = g_strconcat(statements[_i].change, "commit", NULL);
    ck_assert_msg(strcmp(seen, expected) == 0, "%s: %s", statements[_i].sql, seen);
}
END_TEST

START_TEST(a_flipped_bit_is_noticed)
{
    g_auto(memory_log) log = log_new(true);
    const size_t start = add_script(&log, "G|BEGIN|1|X");

    for (size_t i = start; i < log.bytes.size; i++) {
        log.bytes.data[i] ^= 0x80;
        g_autofree char *seen = decode(&log, start, (binlog_column){0}, 0, false);
        ck_assert_msg(strstr(seen, "damaged event") != NULL, "byte %zu: %s", i, seen);
        log.bytes.data[i] ^= 0x80;
    }
}
END_TEST

START_TEST(a_position_is_read_back_or_refused)
{
    static const char *const damaged[] = {
        "", "0/16B3748", "binlog1 1 5 4 ", "binlog1 1 5 3 a", "binlog2 1 5 4 a", "binlog1 1 -5 4 a"};
    g_autoptr(GString) text = g_string_new(NULL);
    binlog_place place;

    ck_assert(binlog_place_read("binlog1 7 1700000000 5000000000 my log.1000000", &place));
    ck_assert(binlog_place_is_before(&(binlog_place){.file = "my log.999999", .offset = INT64_MAX}, &place));
    binlog_place_write(&place, text);
    ck_assert_str_eq(text->str, "binlog1 7 1700000000 5000000000 my log.1000000");
    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++)
        ck_assert_msg(!binlog_place_read(damaged[i], &place), "%s", damaged[i]);
}
END_TEST
#endif

Suite *binlog_suite(void)
{
    Suite *suite = suite_create("binlog");

#ifdef WITH_MYSQL
    TCase *tcase = suite_add_case(suite, "binlog");
    ADD_CASES(tcase, a_value_is_spelled_as_a_read_spells_it, values);
    ADD_CASES(tcase, a_value_that_is_cut_short_is_refused, values);
    ADD_CASES(tcase, only_what_commits_is_kept, scripts);
    ADD_CASES(tcase, a_statement_is_a_gap_unless_it_is_understood, statements);
    tcase_add_test(tcase, a_small_xa_transaction_is_read_once);
    tcase_add_test(tcase, a_flipped_bit_is_noticed);
    tcase_add_test(tcase, a_position_is_read_back_or_refused);
#endif
    return suite;
}

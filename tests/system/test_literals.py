"""Slices hold each row once, whatever the server makes of the literals in their predicates."""

import pytest
from command import check, check_table, plan

pytestmark = [pytest.mark.newest, pytest.mark.odbc]

# Characters that each set has twice, or that Unicode has no place for.
AWKWARD = {
    "cp932": ["81E0", "8790", "81E6", "879A", "FA5B", "EEF9", "FA54", "82A0", "41"],
    "cp1250": ["81", "83", "88", "90", "98", "3F", "41", "5A", "E1"],
    "sjis": ["5C", "815F", "8740", "F040", "3F", "41", "82A0"],
}
SPLITS = [("range", 5), ("range", 40), ("value", 4), ("value", None)]


def split_args(method, count):
    return ["-k", "k", "--split", method, "-j", 3, *(["-n", count] if count else [])]


@pytest.mark.only("mysql")
@pytest.mark.parametrize("character_set", AWKWARD)
def test_a_key_that_does_not_survive_its_text(db, character_set):
    codes = AWKWARD[character_set]
    choices = ", ".join(f"_{character_set} X'{code}'" for code in codes)
    db.execute(
        f"CREATE TABLE t (id integer PRIMARY KEY, k varchar(4) COLLATE {character_set}_bin, KEY (k))",
        f"INSERT INTO t SELECT n, elt(n % {len(codes) + 1}, {choices}) FROM {db.numbers(900)}",
    )
    for split in SPLITS:
        assert check(db, "SELECT id FROM t", "-q", "SELECT id FROM t", *split_args(*split)).is_parallel
    sql = "SELECT id, k FROM t ORDER BY k, id"
    check(db, sql, "-q", sql, "-n", 6, ordered=True)


@pytest.mark.only("mariadb")
def test_a_mode_that_takes_an_empty_string_for_null(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, k varchar(4), KEY (k))",
        f"INSERT INTO t SELECT n, elt(n % 5, '', '', 'a', 'b') FROM {db.numbers(900)}",
    )
    mode = ["--setup", "SET sql_mode = 'EMPTY_STRING_IS_NULL'"]
    for split in SPLITS:
        assert check_table(db, "t", *mode, *split_args(*split)).is_parallel


@pytest.mark.only("mysql")
def test_an_enum_whose_error_value_looks_like_a_member(db):
    db.execute(
        "SET sql_mode = ''",
        "CREATE TABLE t (id integer PRIMARY KEY, k enum('b', '', 'a'), KEY (k))",
        f"INSERT INTO t SELECT n, n % 4 FROM {db.numbers(900)}",
    )
    for split in SPLITS:
        check(db, "SELECT id FROM t", "-q", "SELECT id FROM t", *split_args(*split))


@pytest.mark.only("mariadb")
@pytest.mark.parametrize(("sorted_bytes", "alike"), [(1024, 1100), (64, 100)])
def test_values_that_differ_past_what_the_server_sorts(db, sorted_bytes, alike):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, k text)",
        f"INSERT INTO t SELECT n, concat(repeat('x', {alike}), n % 7) FROM {db.numbers(600)}",
    )
    sql, setup = "SELECT id FROM t ORDER BY k, id", f"SET max_sort_length = {sorted_bytes}"
    expected = db.query(f"{setup}; {sql}")
    for split in (["-n", 3], ["--split", "value", "-k", "k"]):
        check(db, expected, "-q", sql, "--setup", setup, *split, ordered=True)


@pytest.mark.only("mysql")
def test_quotes_and_backslashes_in_the_key_of_a_union_without_escapes(db):
    values = "'a', 'it''s', concat('m', char(92 USING utf8mb4), 'n'), 'y', 'z'"
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, k varchar(9))",
        f"INSERT INTO t SELECT n, elt(1 + n % 5, {values}) FROM {db.numbers(900)}",
    )
    sql = "SELECT id, k FROM t UNION ALL SELECT -id, k FROM t"
    mode = ["--setup", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'"]
    for split in SPLITS:
        assert check(db, sql, "-q", sql, *mode, *split_args(*split)).is_parallel


def test_a_plan_by_value_has_a_place_for_a_later_value(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, k varchar(4))",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')",
    )
    slices = plan(db, "-t", "t", "-k", "k", "--split", "value", "--snapshot", "off")["slices"]
    db.execute("INSERT INTO t VALUES (4, 'new'), (5, NULL)")
    assert len(slices) == 3
    assert sorted(row[0] for part in slices for row in db.query(part["sql"]).rows) == list("12345")

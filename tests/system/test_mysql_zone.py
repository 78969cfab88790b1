"""A MySQL server that is not in UTC: SQL means what it does in its client, and instants stay exact."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from command import check_query, read
from loading import copy, outputs, rows_of
from query_settings import BERLIN, Setting
from verifying import expect, verify

pytestmark = [pytest.mark.only("mysql"), pytest.mark.newest, pytest.mark.odbc]

SPRING, AUTUMN = 1711846800, 1729990800  # when Berlin's clocks change
SECONDS = [change + 900 * step for change in (SPRING, AUTUMN) for step in range(-12, 12)]
# In UTC, so that no local time stands between the oracle and what is stored.
STORED = "SELECT id, floor(unix_timestamp(at)) AS seconds FROM ev"
MARK = ("--watermark", "at", "--state", "state.json")


def add(db, *seconds):
    rows = ", ".join(f"({at}, from_unixtime({at}), 0.5)" for at in seconds)
    if rows:
        db.execute(f"INSERT INTO ev VALUES {rows}")
    return list(seconds)


def seconds_in(outcome):
    """Each row's id is the instant that it holds."""
    pairs = [(int(row[0]), datetime.fromisoformat(row[1])) for row in outcome.ok().result.rows if row[1]]
    assert all(at.tzinfo is not None and at.timestamp() == seconds for seconds, at in pairs), pairs
    return [seconds for seconds, _ in pairs]


@pytest.fixture
def berlin(db):
    """The same database as db, by a client in the server's zone. That of db stays in UTC."""
    db.execute("CREATE TABLE ev (id bigint PRIMARY KEY, at timestamp(3) NULL, f float, KEY (at))")
    with Setting(db.engine, db.family, BERLIN).applied(db) as client:
        yield client


@pytest.mark.quick
def test_conditions_and_views_mean_what_they_do_in_the_client(db, berlin):
    add(db, *SECONDS)
    late = "at >= '2024-10-27'"
    db.execute(f"CREATE VIEW late AS SELECT id FROM ev WHERE {late}")
    assert rows_of(berlin, "SELECT * FROM late") != rows_of(db, "SELECT * FROM late")
    for sql in ("SELECT * FROM late", "SELECT id, hour(at) AS h, date(at) AS d FROM ev"):
        assert check_query(berlin, sql, "-k", "id", "-n", 3).warning == ""
    ids = sorted(seconds_in(read(db, "-t", "ev", "--where", late)))
    assert ids == sorted(int(row[0]) for row in berlin.query("SELECT * FROM late").rows)


def test_the_hour_that_repeats_keeps_both_of_its_instants(db, berlin):
    add(db, *SECONDS)
    db.execute("INSERT INTO ev VALUES (1, NULL, 0)", "CREATE VIEW plain AS SELECT id, at FROM ev")
    for sql in (
        "SELECT * FROM ev",
        "SELECT * FROM plain",
        "WITH c (a, b) AS (SELECT id, at FROM ev) SELECT c.* FROM c JOIN ev ON ev.id = c.a",
        f"SELECT id, at FROM ev WHERE id < {AUTUMN} UNION ALL SELECT id, at FROM ev WHERE id >= {AUTUMN}",
    ):
        assert sorted(seconds_in(read(db, "-q", sql, "--split", "none"))) == SECONDS, sql
    for split in (
        ("-k", "id"),
        ("-k", "at"),
        ("-k", "at", "--split", "hash"),
        ("-k", "at", "--split", "value"),
    ):
        assert sorted(seconds_in(read(db, "-t", "ev", "-n", 7, *split))) == SECONDS, split


def test_an_instant_that_the_query_blurs_is_exact_or_refused(db, berlin):
    add(db, AUTUMN - 1800, AUTUMN + 1800)
    for sql in (
        "SELECT id, max(at) AS at FROM ev GROUP BY id",
        "SELECT id, coalesce(at, at) AS at FROM ev",
        "SELECT id, at FROM ev UNION SELECT id, at FROM ev",
        "SELECT DISTINCT id, at FROM ev",
        "SELECT id, at FROM (SELECT id, at FROM ev ORDER BY f LIMIT 5) s",
        "SELECT id, at, row_number() OVER (ORDER BY id DESC) AS n FROM ev",
        "SELECT ev.id, ev.at FROM ev JOIN ev b ON b.f = ev.f AND b.id > 1729990800 ORDER BY b.f + ev.id",
    ):
        outcome = read(db, "-q", sql, "--split", "none")
        if outcome.code == 0:
            assert sorted(seconds_in(outcome)) == [AUTUMN - 1800, AUTUMN + 1800], sql
        else:
            assert db.engine == "mysql", outcome
            outcome.failed(2, "clocks change.*--setup")


def test_text_has_the_offset_only_outside_utc(db):
    db.execute("CREATE TABLE t (at timestamp NULL, wall datetime)")
    db.insert("t", [("2024-01-31 00:00:00", "2024-01-31 00:00:00")])
    assert read(db, "-t", "t", "--no-header").ok().out == b"2024-01-31 00:00:00,2024-01-31 00:00:00\n"
    moved = read(db, "-t", "t", "--no-header", "--setup", "SET time_zone = '-03:30'").ok()
    assert moved.out == b"2024-01-30 20:30:00-03:30,2024-01-31 00:00:00\n"


def test_a_copy_keeps_each_instant_and_verify_sees_an_hour(connect, engine, db, berlin):
    add(db, *SECONDS)
    target = connect(engine).create("target")
    copy(db, target, "-t", "ev").ok()
    assert rows_of(target, STORED) == rows_of(db, STORED)
    expect(verify(db, target, "-t", "ev"))
    target.execute(f"UPDATE ev SET at = from_unixtime({AUTUMN + 900}) WHERE id = {AUTUMN - 2700}")
    expect(verify(db, target, "-t", "ev"), ("changed", (str(AUTUMN - 2700),), ["at"]))


def test_periods_are_those_of_the_instants(connect, engine, db, berlin):
    add(db, *SECONDS)
    target = connect(engine).create("target")
    days = ("--by", "at", "--per", "day", "--from", "2024-10-26", "--to", "2024-10-27")
    made = outputs(copy(db, target, "-t", "ev", *days).ok())
    for day in ("2024-10-26", "2024-10-27"):
        expected = rows_of(db, f"SELECT id FROM ev WHERE date(at) = '{day}'")
        assert rows_of(target, f"SELECT id FROM ev_{day.replace('-', '')}") == expected, made


def test_a_step_compares_instants_in_utc(connect, engine, db, berlin):
    add(db, *SECONDS)
    target = connect(engine).create("target")
    copy(db, target, "-t", "ev", "--then", "filter at >= '2024-10-27'").ok()
    assert rows_of(target, STORED) == rows_of(db, f"{STORED} WHERE at >= '2024-10-27'")


def loaded(target):
    return sorted(int(row[0]) for row in target.query("SELECT id FROM ev").rows)


@pytest.mark.parametrize("rows", [("-t", "ev"), ("-q", "SELECT id, at FROM ev", "--into", "ev")])
def test_a_watermark_passes_through_the_hour_that_repeats(connect, db, berlin, rows):
    target, expected = connect("sqlite").create("marked"), []
    for steps in ([-7200], [-900], [-600, 300], [600], [7200], []):
        expected += add(db, *(AUTUMN + step for step in steps))
        outcome = copy(db, target, *rows, *MARK)
        assert (outcome.ok().summary["rows"], loaded(target)) == (len(steps), expected)
        saved = json.loads(Path("state.json").read_text())["value"]
        assert datetime.fromisoformat(saved).replace(tzinfo=UTC).timestamp() == expected[-1]


def test_a_state_that_was_saved_in_utc_keeps_its_meaning(connect, db, berlin):
    target = connect("sqlite").create("marked")
    add(db, SPRING - 7200)
    copy(db, target, "-t", "ev", *MARK, "--setup", "SET time_zone = '+00:00'").ok()
    assert json.loads(Path("state.json").read_text())["value"] == "2024-03-30 23:00:00.000"
    add(db, SPRING - 9000, SPRING - 7100)
    copy(db, target, "-t", "ev", *MARK).ok()
    assert loaded(target) == [SPRING - 7200, SPRING - 7100]


@pytest.mark.quick
def test_a_view_keeps_its_collation_its_database_and_its_algorithm(connect, engine, db, berlin):
    add(db, AUTUMN - 86400, AUTUMN + 86400)
    other = connect(engine).create("target")
    db.execute(
        "SET NAMES utf8mb4 COLLATE utf8mb4_bin",
        "CREATE VIEW cased AS SELECT id, at FROM ev WHERE date_format(at, '%M') <> 'OCTOBER'",
        "CREATE ALGORITHM = TEMPTABLE VIEW drawn AS SELECT id, at, rand() AS r FROM ev",
        "CREATE FUNCTION rate(i bigint) RETURNS int DETERMINISTIC RETURN 1",
    )
    other.execute(
        "CREATE FUNCTION rate(i bigint) RETURNS int DETERMINISTIC RETURN 2",
        f"CREATE VIEW rated AS SELECT id, at FROM {db.name}.ev WHERE rate(id) = 2",
    )
    for source in ("cased", "drawn WHERE r = r", f"{other.name}.rated"):
        outcome = read(db, "-q", f"SELECT id, at FROM {source}", "--split", "none")
        assert sorted(seconds_in(outcome)) == [AUTUMN - 86400, AUTUMN + 86400], source


@pytest.mark.quick
def test_bounds_and_values_name_instants(db, berlin):
    add(db, *SECONDS)
    for bounds in (
        ("--lower", "2024-10-27 01:00:00", "--upper", "2024-10-27 04:00:00"),
        ("--lower", "2024-10-27 02:05:00", "--upper", "2024-10-27 02:55:00"),
        ("--lower", "2024-03-31 01:00:00", "--upper", "2024-03-31 04:00:00"),
        ("--bounds-table", "ev", "--bounds-column", "at"),
    ):
        assert sorted(seconds_in(read(db, "-t", "ev", "-k", "at", "-n", 12, *bounds))) == SECONDS, bounds
    values = ("-t", "ev", "-k", "at", "--values")
    for zone in ((), ("--setup", "SET time_zone = '+00:00'")):
        outcome = read(db, *values, "2024-10-26 22:00:00-01:00", *zone).ok()
        assert [int(row[0]) for row in outcome.result.rows] == [AUTUMN - 7200]
    for value in ("2024-10-27 02:15:00+01:00", "2024-10-27 2:15"):
        read(db, *values, value).refused("clocks change.*--setup")


@pytest.mark.quick
def test_a_rollup_has_the_right_instants_or_is_refused(db, berlin):
    add(db, *SECONDS)
    outcome = read(db, "-q", "SELECT min(id) AS id, at FROM ev GROUP BY at WITH ROLLUP", "--split", "none")
    if outcome.code == 0:
        assert sorted(seconds_in(outcome)) == SECONDS
    else:
        outcome.failed(2, "clocks change.*--setup")


@pytest.mark.quick
def test_an_answer_that_depends_on_the_plan_is_one_slice(db, berlin):
    add(db, *SECONDS)
    db.execute("CREATE VIEW early AS SELECT id FROM ev WHERE at < '2024-10-27 02:10:00'")
    for sql in (
        "SELECT id FROM ev WHERE at < '2024-10-27 02:10:00'",
        "SELECT id FROM ev WHERE at < '24/10/27 2:10'",
        "SELECT id FROM ev WHERE at < 20241027021000",
        f"SELECT id FROM ev WHERE at < from_unixtime({AUTUMN + 600})",
        "SELECT id FROM early",
        "SELECT min(id) AS id, count(*) AS n FROM ev GROUP BY at ORDER BY at",
        "SELECT a.id, b.id AS other FROM ev a JOIN ev b ON b.at = a.at",
    ):
        outcome = check_query(berlin, sql, "-n", 5, ordered="ORDER BY" in sql)
        assert "server's plan" in outcome.fell_back().warning, sql
    for sql in (
        "SELECT id FROM ev WHERE at < '2024-10-27 03:00:00'",
        "SELECT a.id FROM ev a JOIN ev b ON b.id = a.id",
        "SELECT id, count(*) AS n FROM ev GROUP BY id",
    ):
        assert check_query(berlin, sql, "-n", 3).is_parallel, sql

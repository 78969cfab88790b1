"""Incremental loads: each row arrives once, whatever happens between the commit and the state file."""

import json
import shutil
from pathlib import Path

import pytest
from command import partread
from loading import copy, ids, rows_of, tables

pytestmark = pytest.mark.newest

STATE = Path("state.json")
BY_ID = ("--watermark", "id", "--state", STATE)
BY_TIME = ("--watermark", "changed", "--state", STATE)

UPSERT = ("--mode", "upsert", "--match-key", "id")
MODES = pytest.mark.parametrize("mode", [(), UPSERT], ids=["append", "upsert"])


@pytest.fixture
def source(connect, engine):
    made = connect(engine).create("growing")
    kind = {"postgresql": "timestamptz", "mysql": "datetime(6)", "sqlite": "DATETIME"}[made.family]
    made.execute(f"CREATE TABLE e (id integer, changed {kind}, note varchar(9))")
    made.insert("e", [(1, "2024-01-01 10:00:00.000001", "a"), (2, "2024-01-01 12:00:00.500000", "b")])
    return made


def assert_caught_up(source, db):
    assert rows_of(db, "SELECT * FROM e") == rows_of(source, "SELECT * FROM e")


@pytest.mark.parametrize(
    "rows",
    [
        ("-t", "e", *BY_TIME),
        ("-q", "SELECT * FROM e WHERE [[mod-part-expr]];", "-k", "id", "--into", "e", *BY_ID),
    ],
)
def test_only_new_rows_are_read(source, db, rows):
    assert copy(source, db, *rows).ok().summary["rows"] == 2
    assert copy(source, db, *rows).ok().summary["rows"] == 0
    source.insert("e", [(3, "2024-01-01 12:00:00.500001", "c")])
    saved = STATE.read_text()
    assert copy(source, db, *rows, "--dry-run").ok().out == b"append\te\t1\n"
    db.execute("ALTER TABLE e RENAME COLUMN note TO other")
    copy(source, db, *rows).refused("no column note")
    assert STATE.read_text() == saved
    db.execute("ALTER TABLE e RENAME COLUMN other TO note")
    assert copy(source, db, *rows).ok().summary["rows"] == 1
    assert_caught_up(source, db)
    assert [path.name for path in Path().iterdir()] == [STATE.name]


def test_a_crash_before_the_state_is_saved_doubles_no_row(source, db):
    copy(source, db, "-t", "e", *BY_ID).ok()
    STATE.unlink()
    source.insert("e", [(3, None, "c")])
    assert "as after a crash" in copy(source, db, "-t", "e", *BY_ID).ok().warning
    saved = STATE.read_text()
    source.insert("e", [(4, None, "d")])
    copy(source, db, "-t", "e", *BY_ID).ok()
    STATE.write_text(saved)
    assert copy(source, db, "-t", "e", *BY_ID).ok().summary["rows"] == 0
    assert_caught_up(source, db)
    assert (json.loads(STATE.read_text())["value"], db.value("SELECT count(*) FROM partread_state")) == (
        "4",
        "1",
    )

    STATE.unlink()
    db.execute("DELETE FROM e")
    copy(source, db, "-t", "e", *BY_ID).ok()
    assert_caught_up(source, db)


@pytest.mark.parametrize("flags", [(*BY_TIME, "--lookback", "2h"), (*BY_ID, "--lookback", "5")])
def test_lookback_catches_a_late_commit(source, db, flags):
    source.insert("e", [(-9, "2023-01-01 00:00:00", "old"), (9, "2024-01-01 13:00:00", "c")])
    upsert = ("-t", "e", "--mode", "upsert", "--match-key", "id", *flags)
    copy(source, db, *upsert).ok()
    source.insert("e", [(4, "2024-01-01 11:00:00", "late")])
    source.execute("UPDATE e SET note = 'new' WHERE id = 9")
    assert copy(source, db, *upsert).ok().summary["rows"] == (3 if "2h" in flags else 2)
    assert_caught_up(source, db)
    assert tables(db) == {"e", "partread_state"}


@MODES
def test_rows_without_a_value_come_once(source, db, mode):
    source.execute("UPDATE e SET changed = NULL")
    for added in ([], [], [(3, "2020-01-01 00:00:00", "c")], [(4, None, "d")], []):
        source.insert("e", added)
        copy(source, db, "-t", "e", *BY_TIME, *mode).ok()
        assert_caught_up(source, db)


@pytest.mark.only("mysql", "sqlite")
def test_rows_with_a_zero_date_come_once(source, db):
    for number in (3, 4):
        lenient = ["SET sql_mode = ''"] if source.family == "mysql" else []
        source.execute(*lenient, f"INSERT INTO e VALUES ({number}, '0000-00-00', 'zero')")
        copy(source, db, "-t", "e", *BY_TIME, "--zero-dates", "null").ok()
    assert ids(db) == [1, 2, 3, 4]


@pytest.mark.threads
@MODES
@pytest.mark.parametrize("key", ["", "PRIMARY KEY"])
def test_rows_with_the_saved_value_come_once(source, db, mode, key):
    source.execute("DROP TABLE e", f"CREATE TABLE e (id integer {key}, changed date, note varchar(9))")
    for added in (
        [(1, "2024-01-01"), (2, "2024-01-02")],
        [(3, "2024-01-02")],
        [],
        [(4, "2024-01-02"), (5, "2024-01-03")],
    ):
        source.insert("e", [(*row, "a") for row in added])
        assert copy(source, db, "-t", "e", *BY_TIME, *mode, "-n", 3).ok().summary["rows"] == len(added)
        assert_caught_up(source, db)


def test_equal_rows_are_counted(source, db):
    for _ in range(3):
        source.insert("e", [(2, "2024-01-01 12:00:00.500000", "b")] * 2)
        copy(source, db, "-t", "e", *BY_TIME).ok()
        assert_caught_up(source, db)


def test_an_upsert_brings_a_change_that_keeps_the_saved_value(source, db):
    copy(source, db, "-t", "e", *BY_TIME, *UPSERT).ok()
    source.execute("UPDATE e SET note = 'new' WHERE id = 2")
    assert copy(source, db, "-t", "e", *BY_TIME, *UPSERT).ok().summary["rows"] == 1
    assert_caught_up(source, db)


@pytest.mark.parametrize("told_by", ["primary key", "--match-key", "nothing"])
def test_an_append_tells_a_changed_row_from_a_new_one_or_refuses(source, db, told_by):
    key = "PRIMARY KEY" if told_by == "primary key" else ""
    flags = (
        "-q",
        "SELECT * FROM e",
        "--into",
        "e",
        *BY_TIME,
        *(UPSERT[2:] if told_by == "--match-key" else ()),
    )
    source.execute("DROP TABLE e", f"CREATE TABLE e (id integer {key}, changed date, note varchar(9))")
    source.insert("e", [(n, "2024-01-01", "a") for n in (1, 2, 3)])
    copy(source, db, *flags).ok()
    source.execute("UPDATE e SET note = 'b' WHERE id = 1", "DELETE FROM e WHERE id = 2")
    source.insert("e", [(4, "2024-01-01", "a")])
    outcome = copy(source, db, *flags)
    if told_by == "nothing":
        outcome.refused("cannot be told.*--mode upsert")
        assert ids(db) == [1, 2, 3]
        outcome = copy(source, db, *flags, *UPSERT)
    outcome.ok()
    assert ids(db) == [1, 2, 3, 4]


def test_a_column_that_differs_on_each_read_doubles_no_row(source, db):
    for night in range(3, 6):
        source.insert("e", [(night, None, "c")])
        copy(source, db, "-q", f"SELECT id, {night} AS night FROM e", "--into", "e", *BY_ID).ok()
    assert ids(db) == [1, 2, 3, 4, 5]


def test_steps_see_only_the_new_rows(source, db):
    for number in (3, 4):
        source.insert("e", [(number, "2024-01-01 12:00:00.500000", "c")])
        copy(source, db, "-t", "e", *BY_TIME, "--then", "select id", "--then", "sort by id").ok()
    assert ids(db) == [1, 2, 3, 4]


@pytest.mark.release
@pytest.mark.only("sqlite")
def test_more_rows_at_one_value_than_a_state_can_name(source, db):
    source.execute(
        "DROP TABLE e",
        "CREATE TABLE e (id integer PRIMARY KEY, changed date)",
        "INSERT INTO e SELECT value, '2024-01-01' FROM generate_series(1, 1100000)",
    )
    copy(source, db, "-t", "e", *BY_TIME).ok()
    source.execute("DELETE FROM e WHERE id = 7")
    assert copy(source, db, "-t", "e", *BY_TIME).ok().summary["rows"] == 0
    source.insert("e", [(0, "2024-01-01")])
    copy(source, db, "-t", "e", *BY_TIME).refused("--mode upsert")
    copy(source, db, "-t", "e", *BY_TIME, "--mode", "upsert").ok()
    assert db.value("SELECT count(*) FROM e") == "1100001"


@MODES
def test_a_date_in_the_future_hides_no_later_row(source, db, mode):
    for number, day in enumerate(["2204-01-02", "2024-01-03", "2024-01-04", "2205-01-01", "2024-01-05"], 3):
        source.insert("e", [(number, f"{day} 10:00:00", "c")])
        copy(source, db, "-t", "e", *BY_TIME, *mode).ok()
        assert_caught_up(source, db)


@MODES
@pytest.mark.parametrize("kind", ["DATETIME", "varchar(40)"])
def test_dates_in_text_are_compared_as_dates(source, db, mode, kind):
    if kind == "DATETIME" and source.family != "sqlite":
        kind = "text"
    source.execute("DROP TABLE e", f"CREATE TABLE e (id integer, changed {kind})")
    flags = ("-t", "e", *BY_TIME, *mode, "--types", "changed:text")
    spellings = [
        "2024-01-01T09:00:00Z",
        "2024-01-01 10:00:00",
        "2024-01-02T01:00:00+14:00",
        "2024-01-01 11:00:00.5",
        "2024-01-01 00:30-11:00",
        "2024-01-02",
    ]
    for number, spelling in enumerate(spellings):
        source.insert("e", [(number, spelling)])
        assert copy(source, db, *flags).ok().summary["rows"] == 1
    assert_caught_up(source, db)
    for other in ("1704200000", "03/01/2024", "Jan 3, 2024", "2024-13-01"):
        source.insert("e", [(9, other)])
        copy(source, db, *flags).refused("cannot be a watermark")
        source.execute("DELETE FROM e WHERE id = 9")


@pytest.mark.only("postgresql")
def test_what_would_skip_rows_is_refused(source, db):
    copy(source, db, "-t", "e", *BY_TIME, "--lookback", "1h").refused("--mode upsert")
    copy(source, db, "-t", "e", *BY_TIME, "--lookback", "7", "--mode", "upsert", "--match-key", "id").refused(
        "30m, 2h or 7d"
    )
    copy(source, db, "-t", "e", "--watermark", "id").refused("--state")
    copy(source, db, "-t", "e", "--watermark", "id", "--state", "nowhere/s.json").refused("nowhere/s.json")
    source.insert("e", [(3, "infinity", "c")])
    copy(source, db, "-t", "e", *BY_TIME).refused("infinity, which cannot be a watermark")
    assert tables(db) == set()

    copy(source, db, "-t", "e", *BY_ID).ok()
    copy(source, db, "-t", "e", *BY_TIME).refused("another column")
    copy(source, db, "-t", "e", *BY_ID, "--into", "other").refused("another into")
    for damage in ("", "[1]", STATE.read_text().replace('"version": 1', '"version": 2')):
        STATE.write_text(damage)
        copy(source, db, "-t", "e", *BY_ID).refused("state.json is not")


def night(source, db, number, *flags):
    source.insert("e", [(number, f"2024-02-{number:02} 10:00:00", "c")])
    return copy(source, db, "-t", "e", *BY_TIME, *flags)


@MODES
def test_a_restored_target_is_brought_up_to_date(source, db, mode):
    night(source, db, 3, *mode).ok()
    db.execute(
        "CREATE TABLE e_kept AS SELECT * FROM e", "CREATE TABLE state_kept AS SELECT * FROM partread_state"
    )
    night(source, db, 4, *mode).ok()
    for table, kept in (("e", "e_kept"), ("partread_state", "state_kept")):
        db.execute(f"DELETE FROM {table}", f"INSERT INTO {table} SELECT * FROM {kept}")
    outcome = night(source, db, 5, *mode).ok()
    assert (outcome.summary["rows"], "ahead of" in outcome.warning) == (2, True)
    assert_caught_up(source, db)


@MODES
@pytest.mark.parametrize("loss", ["DELETE FROM e WHERE id = 4", "DROP TABLE partread_state"])
def test_a_target_that_is_restored_in_part_skips_no_row(source, db, mode, loss):
    night(source, db, 3, *mode).ok()
    night(source, db, 4, *mode).ok()
    db.execute(loss)
    outcome = night(source, db, 5, *mode)
    if mode:
        outcome.ok()
        assert_caught_up(source, db)
        return
    outcome.refused('"runs" to 0')
    before = ids(db)
    STATE.write_text(json.dumps({**json.loads(STATE.read_text()), "runs": 0}))
    given = STATE.read_text()
    for _ in range(2):
        STATE.write_text(given)
        copy(source, db, "-t", "e", *BY_TIME).ok()
        assert ids(db) == [*before, 5]


def test_a_table_that_has_lost_some_rows_with_the_highest_value(source, db):
    source.execute("UPDATE e SET changed = '2024-01-01 10:00:00'")
    copy(source, db, "-t", "e", *BY_TIME, *UPSERT).ok()
    db.execute("DELETE FROM e WHERE id = 2")
    copy(source, db, "-t", "e", *BY_TIME, *UPSERT).ok()
    assert_caught_up(source, db)


@MODES
def test_one_state_file_serves_two_targets(connect, source, db, mode):
    other = connect("sqlite").create("other")
    for number, target in enumerate([db, other, db, db, other, db], 3):
        night(source, target, number, *mode).ok()
        assert ids(target) == ids(source)


@MODES
@pytest.mark.parametrize("loss", ["DROP TABLE e", "DELETE FROM e"])
def test_an_empty_target_gets_every_row(source, db, mode, loss):
    night(source, db, 3, *mode).ok()
    db.execute(loss)
    assert "all are read again" in night(source, db, 4, *mode).ok().warning
    assert_caught_up(source, db)


def test_new_routing_starts_again(source, db):
    night(source, db, 3, "--by", "changed", "--per", "month", *UPSERT).ok()
    assert night(source, db, 4, "--by", "changed", "--per", "year", *UPSERT).ok().summary["rows"] == 4


def test_an_upsert_goes_back_to_an_edited_value_or_with_no_file(source, db):
    night(source, db, 3, *UPSERT).ok()
    db.execute("UPDATE e SET note = 'wrong'")
    STATE.write_text(json.dumps({**json.loads(STATE.read_text()), "value": "2024-01-01 11:00:00"}))
    assert copy(source, db, "-t", "e", *BY_TIME, *UPSERT).ok().summary["rows"] == 2
    STATE.unlink()
    copy(source, db, "-t", "e", *BY_TIME, *UPSERT).ok()
    assert_caught_up(source, db)


def test_a_folder_holds_its_own_state(source):
    def export(*rows):
        source.insert("e", rows)
        flags = ("-t", "e", "--columns", "id,changed,note", "--by", "note", "--mode", "append", "--no-header")
        partread("read", source.url, *flags, *BY_TIME, "-o", "out/").ok()
        lines = [line for path in Path("out").glob("*/*.csv") for line in path.read_text().splitlines()]
        assert sorted(int(line.split(",")[0]) for line in lines) == ids(source)

    export()
    shutil.copytree("out", "kept")
    export((3, "2024-01-01 12:00:00.500000", "c"))
    shutil.rmtree("out")
    Path("kept").rename("out")
    export((4, "2024-01-02 10:00:00", "c"))
    shutil.rmtree("out")
    export()


@pytest.mark.parametrize("place", [["copy", "mart.db"], ["read", "-o", "out/"]], ids=lambda place: place[0])
def test_a_replace_that_brings_new_rows_stops_the_append(source, place):
    def run(*flags):
        return partread(
            place[0], source.url, *place[1:], "-t", "e", "--by", "changed", "--per", "month", *flags
        )

    append, january = (
        ("--mode", "append", *BY_TIME),
        ("--mode", "replace", "--from", "2024-01", "--to", "2024-01"),
    )
    run(*append).ok()
    source.execute("DELETE FROM e WHERE id = 2")
    source.insert("e", [(3, "2024-02-01 10:00:00", "c")])
    run(*january).ok()
    assert run(*append).ok().summary["rows"] == 1
    run("--mode", "replace").ok()
    assert run(*append).ok().summary["rows"] == 0
    source.insert("e", [(4, "2024-02-01 10:00:00", "d")])
    run("--mode", "replace").ok()
    run(*append).refused("a load with no watermark")


@MODES
def test_another_filter_skips_no_row(source, db, mode):
    copy(source, db, "-t", "e", *BY_TIME, *mode, "--where", "id = 2").ok()
    outcome = copy(source, db, "-t", "e", *BY_TIME, *mode)
    if mode:
        assert_caught_up(source, db)
    else:
        outcome.refused("--where")


def test_a_given_value_counts_once(source, db):
    night(source, db, 3).ok()
    given = json.dumps({**json.loads(STATE.read_text()), "runs": 0, "value": "2024-02-03 11:00:00"})
    db.execute("DROP TABLE e")
    for number in (4, 5, 6):
        STATE.write_text(given)
        night(source, db, number).ok()
    assert ids(db) == [4, 5, 6]


def test_an_upsert_of_totals_needs_whole_groups(source, db):
    totals = ("-t", "e", "--mode", "upsert", *BY_TIME, "--then")
    copy(source, db, *totals, "aggregate count(*) as n by note", "--match-key", "note").refused(
        "group by changed"
    )
    for number in (3, 4):
        source.insert("e", [(number, "2024-01-02 10:00:00", "c")])
        copy(source, db, *totals, "aggregate count(*) as id by changed", "--match-key", "changed").ok()
    assert ids(db) == [1, 1, 2]


@pytest.mark.only("sqlite")
def test_an_upsert_sees_a_row_id_that_is_given_again(source, db):
    source.execute("DROP TABLE e", "CREATE TABLE e (id INTEGER PRIMARY KEY, note)")
    for note in "ab":
        source.execute("DELETE FROM e", f"INSERT INTO e (note) VALUES ('{note}')")
        copy(source, db, "-t", "e", *BY_ID, "--mode", "upsert").ok()
    assert_caught_up(source, db)


def test_a_file_that_is_replaced_each_night(db):
    for first in (1, 3):
        Path("e.csv").write_text(f"id,changed\n{first},2024-01-01\n{first + 1},\n")
        partread("copy", "e.csv", db.url, "--in-types", "changed:date", *BY_TIME).ok()
    assert ids(db) == [1, 2, 3, 4]

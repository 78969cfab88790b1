"""Incremental loads: each row arrives once, whatever happens between the commit and the state file."""

import json
from pathlib import Path

import pytest
from command import partread
from loading import copy, rows_of, tables

STATE = Path("state.json")
BY_ID = ("--watermark", "id", "--state", STATE)
BY_TIME = ("--watermark", "changed", "--state", STATE)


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
    assert tables(db) == {"e"}


def test_rows_without_a_watermark_come_once_with_a_warning(source, db):
    source.execute("UPDATE e SET changed = NULL")
    for _ in range(2):
        assert "NULL in 2 of the rows" in copy(source, db, "-t", "e", *BY_TIME).ok().warning
    source.insert("e", [(3, "2020-01-01 00:00:00", "c")])
    copy(source, db, "-t", "e", *BY_TIME).ok()
    assert_caught_up(source, db)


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


@pytest.mark.parametrize(
    "place", [["copy", "mart.db"], ["read", "--by", "note", "--mode", "append", "-o", "out/"]], ids=str
)
def test_a_state_that_would_skip_rows_is_named(source, place):
    def warnings():
        return partread(place[0], source.url, *place[1:], "-t", "e", *BY_TIME).ok().summary["warnings"]

    assert not any("state.json" in text for text in warnings() + warnings())
    Path("mart.db" if place[0] == "copy" else "out").rename("gone")
    source.insert("e", [(3, "2024-01-02 10:00:00", "c")])
    assert any("lack the earlier rows" in text for text in warnings())
    source.insert("e", [(4, "2204-01-02 10:00:00", "d")])
    assert any("in the future" in text for text in warnings())

"""A watermark beside open transactions: a row that commits late still arrives, and arrives once."""

import json
import threading
import time
from pathlib import Path

import pytest
from loading import copy, ids
from targets import global_settings

pytestmark = pytest.mark.newest

SERVERS = pytest.mark.only("postgresql", "mysql")
MODES = pytest.mark.parametrize("mode", ["append", "upsert"])
ADD = "INSERT INTO e (note) VALUES ('a')"


@pytest.fixture
def target(connect):
    return connect("sqlite").create("late")


@pytest.fixture(autouse=True)
def entries(db):
    counter, moment = {
        "postgresql": ("serial", "timestamptz DEFAULT now()"),
        "mysql": ("int AUTO_INCREMENT", "datetime(6) DEFAULT now(6)"),
    }[db.family]
    db.execute(f"CREATE TABLE e (id {counter} PRIMARY KEY, changed {moment}, note varchar(9))")
    # Enough for a row that is still to come to lie below any margin.
    db.execute(f"INSERT INTO e (changed) SELECT '2024-01-01' FROM {db.numbers(3)}")


def load(source, target, column, mode="append", rows=("-t", "e")):
    return copy(source, target, *rows, "--watermark", column, "--state", "state.json", "--mode", mode)


def add_many(db):
    db.execute(f"INSERT INTO e (note) SELECT 'many' FROM {db.numbers(300)}")


@pytest.mark.odbc
@SERVERS
@MODES
@pytest.mark.parametrize("column", ["id", "changed"])
def test_a_writer_is_waited_for(db, target, mode, column):
    db.execute("CREATE VIEW v AS SELECT * FROM e")
    with db.session() as writer:
        writer.execute(f"BEGIN; {ADD}")
        add_many(db)
        commit = threading.Timer(2, writer.execute, ["COMMIT"])
        commit.start()
        load(
            db.reader(), target, column, mode, ("-t", "e") if mode == "upsert" else ("-t", "v", "--into", "e")
        ).ok()
        commit.join()
    assert ids(target) == ids(db)


@pytest.mark.slow
@SERVERS
@pytest.mark.release
def test_a_writer_that_stays_open_is_exit_3(db, target):
    load(db, target, "id").ok()
    saved = Path("state.json").read_text()
    with db.session() as writer:
        writer.execute(f"BEGIN; {ADD}")
        add_many(db)
        load(db, target, "id").failed(3, "still open")
    assert (ids(target), Path("state.json").read_text()) == ([1, 2, 3], saved)


@SERVERS
def test_readers_and_other_tables_writers_do_not_stop_it(db, target):
    db.execute("CREATE TABLE other (id serial PRIMARY KEY, n int)")
    with db.session() as reader, db.session() as writer:
        reader.execute("BEGIN; SELECT count(*) FROM e")
        writer.execute("BEGIN; INSERT INTO other (n) VALUES (1)")
        for column in ("id", "changed"):
            db.execute(ADD)
            copy(db, target, "-t", "e", "--into", column, "--watermark", column, "--state", column).ok()
            assert ids(target, column) == ids(db)


@pytest.mark.slow
@pytest.mark.only("postgresql")
@MODES
@pytest.mark.parametrize("is_privileged", [True, False])
def test_a_transaction_that_writes_after_the_runs_has_its_time_from_before(db, target, mode, is_privileged):
    source = db if is_privileged else db.reader()
    with db.session() as writer:
        writer.execute("BEGIN; SELECT 1")
        time.sleep(1.1)
        for _ in range(2):
            db.execute(ADD)
            load(source, target, "changed", mode).ok()
            assert ids(target) == ids(db)
        writer.execute(f"{ADD}; COMMIT")
    assert load(source, target, "changed", mode).ok().summary["rows"] == 1
    assert ids(target) == ids(db)
    state = json.loads(Path("state.json").read_text())
    assert state["floor"][:19] == state["value"][:19]


@pytest.mark.only("postgresql")
def test_a_number_that_is_drawn_from_a_free_sequence_and_written_later(db, target):
    db.execute("CREATE SEQUENCE free START 10")
    with db.session() as writer:
        writer.execute("BEGIN; SELECT nextval('free')")
        db.execute("INSERT INTO e (id) VALUES (nextval('free'))")
        load(db, target, "id").ok()
        writer.execute("INSERT INTO e (id) VALUES (currval('free')); COMMIT")
    for _ in range(2):
        load(db, target, "id").ok()
        assert ids(target) == [1, 2, 3, 10, 11]


@pytest.mark.only("postgresql")
def test_a_writer_of_one_partition_is_waited_for(db, target):
    db.execute(
        "CREATE TABLE p (id int) PARTITION BY RANGE (id)",
        "CREATE TABLE p1 PARTITION OF p DEFAULT",
        "INSERT INTO p VALUES (2)",
    )
    with db.session() as writer:
        writer.execute("BEGIN; INSERT INTO p1 VALUES (1)")
        commit = threading.Timer(2, writer.execute, ["COMMIT"])
        commit.start()
        load(db, target, "id", rows=("-t", "p")).ok()
        commit.join()
    assert ids(target, "p") == [1, 2]


@pytest.mark.only("mysql")
def test_an_update_that_waits_for_a_lock_has_its_time_from_before(db, target):
    with db.session() as holder, db.session() as writer:
        holder.execute("BEGIN; SELECT * FROM e WHERE id = 1 FOR UPDATE")
        writer.send("UPDATE e SET note = 'late', changed = now(6) WHERE id = 1")
        time.sleep(1.2)
        db.execute(ADD)
        load(db.reader(), target, "changed", "upsert").ok()
        holder.execute("COMMIT")
        writer.wait()
    load(db.reader(), target, "changed", "upsert").ok()
    assert target.value("SELECT note FROM e WHERE id = 1") == "late"


@pytest.mark.only("mysql")
def test_a_replica_cannot_see_its_primarys_writers(db, target):
    with global_settings(db, read_only=1):
        db.execute(f"INSERT INTO e (id) SELECT 10 + n FROM {db.numbers(300)}")
        load(db, target, "id").ok()
        db.execute("INSERT INTO e (id) VALUES (5)")
        assert load(db, target, "id").ok().summary["rows"] == 1
    assert ids(target) == ids(db)


@SERVERS
@pytest.mark.parametrize("rows", ["SELECT e.id FROM e JOIN child USING (id)", "SELECT id FROM child"])
def test_a_number_that_is_drawn_before_its_row_is_in_the_result(db, target, rows):
    db.execute("CREATE TABLE child (id int PRIMARY KEY)")
    query = ("-q", rows, "--into", "e")
    with db.session() as writer:
        writer.execute(f"BEGIN; {ADD}")
        db.execute(ADD, "INSERT INTO child VALUES (5)")
        finish = threading.Timer(2.5, writer.execute, ["INSERT INTO child VALUES (4); COMMIT"])
        finish.start()
        load(db, target, "id", rows=query).ok()
        finish.join()
    load(db, target, "id", rows=query).ok()
    assert ids(target) == [4, 5]


@pytest.mark.only("postgresql")
def test_a_time_with_no_zone_is_in_the_future_by_the_servers_clock(db, target):
    db.execute(
        f"ALTER DATABASE {db.name} SET timezone = 'America/Los_Angeles'",
        "ALTER TABLE e ALTER changed TYPE timestamp",
    )
    for hours in (3, 0):
        db.execute(f"INSERT INTO e (changed) VALUES (localtimestamp + interval '{hours} hours')")
        load(db, target, "changed").ok()
    assert ids(target) == ids(db)

"""copy is all or nothing: killed at each stage, beside readers, and beside other loads."""

import re
import signal
import threading
from pathlib import Path

import pytest
from command import PATIENT, Running, wait_until
from loading import MONTHS, contents, copy, rows_of, tables
from proxy import Proxy

SERVER = pytest.mark.only("postgresql", "mysql")
ROWS = ("-t", "orders", "--where", "placed < '2023-04-01'", "-n", 3)
ROWS_SENT = "COPY |LOAD DATA|INSERT INTO"
# For each kind of load: its flags, whether February's rows are there before it, and its stages.
LOADS = {
    "new table": ((), False, ["CREATE TABLE", ROWS_SENT, "RENAME"]),
    "new months": (MONTHS, False, ["CREATE TABLE .*_3", f"({ROWS_SENT}).*_3", "txid_current|SELECT 1$"]),
    "replace": (("--mode", "replace"), True, ["DELETE FROM", ROWS_SENT, "txid_current|SELECT 1$"]),
    "replace months": (
        (*MONTHS, "--mode", "replace", "--allow-filter"),
        True,
        ["DELETE FROM .*202302", f"({ROWS_SENT}).*202303"],
    ),
    "native": (
        (*MONTHS, "--native", "--mode", "replace", "--allow-filter"),
        True,
        ["ATTACH|ADD PARTITION", ROWS_SENT],
    ),
    "upsert": (("--mode", "upsert"), True, ["UPDATE .* SET", "INSERT INTO .*orders. \\(.*SELECT"]),
}
FINAL = {"postgresql": "txid_current", "mysql": "SELECT 1$"}


class Tripwire(Proxy):
    """Stops before the client's first message that matches, or the one after that, until release."""

    def __init__(self, db, pattern, then_next=False):
        self.pattern, self.then_next = re.compile(pattern.encode(), re.S), then_next
        self.tripped = threading.Event()
        self.once = threading.Lock()
        self.swallows_answer = None
        super().__init__(db)
        self.url = self.db.url + ("?sslmode=disable" if db.family == "postgresql" else "?ssl-mode=disabled")

    def pump(self, source, target, from_server):
        is_armed = False
        try:
            while data := source.recv(1 << 16):
                if from_server and self.swallows_answer is source:
                    break
                matches = not from_server and self.pattern.search(data)
                if (is_armed or (matches and not self.then_next)) and self.once.acquire(blocking=False):
                    self.link = (source, target)
                    self.tripped.set()
                    self.released.wait()
                is_armed = matches and self.then_next
                target.sendall(data)
        except OSError:
            pass
        self.cut(source, target)

    def await_trip(self, running):
        wait_until(
            lambda: self.tripped.is_set() or running.process.poll() is not None, "the stage comes", PATIENT
        )
        assert self.tripped.is_set(), (self.pattern, running.finish())


def visible(db):
    """MySQL cannot take a new table back, so an empty one is as good as none there."""
    return {name: rows for name, rows in contents(db, staging=False).items() if rows or db.family != "mysql"}


def await_alone(db):
    others = {
        "postgresql": "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND backend_type = 'client backend'",
        "mysql": "SELECT count(*) FROM information_schema.processlist WHERE db = database()",
    }[db.family]
    wait_until(lambda: db.value(others) == "1", "the load's connections have ended")


def prepare(shop, db, kind):
    flags, has_rows, stages = LOADS[kind]
    if has_rows:
        february = "placed BETWEEN '2023-02-01' AND '2023-02-10'"
        copy(shop, db, "-t", "orders", "--where", february, *flags).ok()
    return flags, stages


def loaded(db):
    names = ["orders"] if "orders" in tables(db) else sorted(tables(db))
    return rows_of(db, " UNION ALL ".join(f"SELECT * FROM {db.quote(name)}" for name in names))


@pytest.mark.slow
@SERVER
@pytest.mark.parametrize("kind", LOADS)
def test_a_kill_at_any_stage_changes_nothing(shop, db, kind):
    flags, stages = prepare(shop, db, kind)
    before = visible(db)
    for number, stage in enumerate(stages):
        is_in_doubt = (db.family, stage) == ("mysql", "RENAME")
        for fault in ["connection", "client", *["signal"] * (number == len(stages) - 1)]:
            with (
                Tripwire(db, stage) as wire,
                Running("copy", shop.url, wire.url, *ROWS, *flags, "--retries", 0) as running,
            ):
                wire.await_trip(running)
                if fault == "connection":
                    wire.cut(*wire.link)
                    assert running.finish().code == (4 if is_in_doubt else 3)
                else:
                    running.process.send_signal(signal.SIGKILL if fault == "client" else signal.SIGTERM)
                    assert running.finish().code == (-9 if fault == "client" else 4 if is_in_doubt else 143)
            await_alone(db)
            assert visible(db) == before, (stage, fault)

    copy(shop, db, *ROWS, *flags).ok()
    assert not any(name.startswith("partread") for name in tables(db))
    assert loaded(db) == rows_of(shop, f"SELECT * FROM orders WHERE {ROWS[3]}")


@SERVER
@pytest.mark.threads
@pytest.mark.parametrize("kind", ["new table", "new months", "replace"])
def test_a_lost_target_connection_starts_the_load_again(shop, db, kind):
    flags, _ = prepare(shop, db, kind)
    with Tripwire(db, ROWS_SENT) as wire, Running("copy", shop.url, wire.url, *ROWS, *flags) as running:
        wire.await_trip(running)
        wire.cut(*wire.link)
        wire.release()
        assert running.finish().ok().summary["retries"] == 1
    assert loaded(db) == rows_of(shop, f"SELECT * FROM orders WHERE {ROWS[3]}")


@SERVER
@pytest.mark.parametrize(
    "flags", [(), ("--mode", "replace"), ("--by", "odd")], ids=["staged", "in place", "routed"]
)
def test_a_lost_source_connection_doubles_no_row(big, db, flags):
    if "replace" in flags:
        db.execute("CREATE TABLE t (id integer, odd bigint, pad text)")
    sql = "SELECT id, id % 2 AS odd, pad FROM big WHERE id <= 80000"
    with (
        Proxy(big, 4_000_000) as proxy,
        Running("copy", proxy.db.url, db.url, "-q", sql, "--into", "t", "-n", 2, *flags) as running,
    ):
        proxy.await_held(running)
        proxy.cut(
            *next(
                link
                for link in proxy.links
                if link[1].fileno() >= 0 and link[1].getsockname()[1] == proxy.held[0]
            )
        )
        proxy.release()
        assert running.finish().ok().summary["retries"] >= 1
    rows = " UNION ALL ".join(f"SELECT id FROM {name}" for name in tables(db))
    assert db.query(f"SELECT count(*), count(DISTINCT id) FROM ({rows}) r").rows == [("80000", "80000")]


@SERVER
@pytest.mark.parametrize("arrives", [True, False])
def test_a_commit_whose_answer_is_lost(shop, db, arrives):
    copy(shop, db, "-t", "keyless", "--where", "cents < 0").ok()
    count = int(db.value("SELECT count(*) FROM keyless"))
    with (
        Tripwire(db, FINAL[db.family], then_next=True) as wire,
        Running("copy", shop.url, wire.url, "-t", "keyless", "--retries", 0) as running,
    ):
        wire.await_trip(running)
        wire.swallows_answer = wire.link[1]
        if not arrives:
            wire.cut(*wire.link)
        wire.release()
        outcome = running.finish()
    if db.family == "postgresql":
        assert outcome.code == (0 if arrives else 3), outcome
    else:
        assert (outcome.code, outcome.summary["status"]) == (4, "unknown"), outcome
        assert "look whether keyless has" in outcome.err
    assert int(db.value("SELECT count(*) FROM keyless")) == count + 3000 * arrives


@SERVER
@pytest.mark.parametrize("kind", ["replace", "replace months", "native"])
def test_a_reader_sees_none_of_a_load_until_its_snapshot_ends(shop, db, kind):
    flags, _ = prepare(shop, db, kind)
    table = "orders" if "orders" in tables(db) else "orders_202302"
    before = db.value(f"SELECT count(*) FROM {table}")
    begin = {
        "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1",
        "mysql": "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; "
        "START TRANSACTION WITH CONSISTENT SNAPSHOT",
    }[db.family]
    with (
        db.session() as reader,
        Tripwire(db, FINAL[db.family]) as wire,
        Running("copy", shop.url, wire.url, *ROWS, *flags) as running,
    ):
        wire.await_trip(running)
        assert db.value(f"SELECT count(*) FROM {table}") == before
        reader.execute(begin)
        wire.release()
        running.finish().ok()
        reader.send(f"SELECT concat('seen ', count(*)) AS n FROM {table}")
        assert f"seen {before}\n" in iter(reader.process.stdout.readline, "done\n")
    assert db.value(f"SELECT count(*) FROM {table}") != before


@SERVER
@pytest.mark.parametrize(("flags", "times"), [((), 2), (("--mode", "replace"), 1), (("--by", "status"), 2)])
def test_two_loads_make_the_same_tables(shop, db, flags, times):
    with (
        Tripwire(db, ROWS_SENT) as wire,
        Running("copy", shop.url, wire.url, "-t", "keyless", *flags) as first,
    ):
        wire.await_trip(first)
        with Running("copy", shop.url, db.url, "-t", "keyless", *flags) as second:
            if "--by" in flags:
                wait_until(
                    lambda: db.running("_lock(") + db.running("GET_LOCK(") > 0, "the second load waits"
                )
                wire.release()
            second.finish().ok()
        wire.release()
        first.finish().ok()
    assert loaded(db) == sorted(rows_of(shop, "SELECT * FROM keyless") * times, key=repr)


def test_many_loads_at_once(shop, db):
    replace = (
        "copy",
        shop.url,
        db.url,
        "-t",
        "keyless",
        "--by",
        "status",
        "--mode",
        "replace",
        "--retries",
        9,
    )
    loads = [Running(*replace) for _ in range(3)]
    for running in loads:
        with running:
            running.finish().ok()
    assert sorted((row for rows in contents(db).values() for row in rows), key=repr) == rows_of(
        shop, "SELECT * FROM keyless"
    )


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_sqlite_is_whole_after_a_kill_while_it_writes(big, db, how):
    copy(big, db, "-t", "big", "--where", "id < 10").ok()
    # The trigger keeps the load inside its transaction, after much has been written.
    db.execute(
        "CREATE VIEW forever AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
        "SELECT max(i) FROM n",
        "CREATE TRIGGER stall AFTER INSERT ON big "
        "WHEN (SELECT max(id) - min(id) FROM big WHERE id IN (1, new.id)) = 50000 "
        "BEGIN SELECT * FROM forever; END",
    )
    before = contents(db)
    small_cache = ("--target-setup", "PRAGMA cache_size = 100")
    with Running("copy", big.url, db.url, "-t", "big", "--mode", "replace", *small_cache) as running:
        wait_until(lambda: Path(db.path).stat().st_size > 5_000_000, "rows reach the file", PATIENT)
        running.process.send_signal(how)
        assert running.finish().code == (-9 if how == signal.SIGKILL else 143)
    assert contents(db) == before

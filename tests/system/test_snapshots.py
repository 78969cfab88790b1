"""Reads beside a writer, beside DDL, through a pooler and on a standby."""

import contextlib
import itertools
import threading
import time
from pathlib import Path

import pytest
from command import PROMPT, Running, check, check_table, output_of, partread, read, wait_until
from proxy import Proxy
from samples import BIG, make_big

pytestmark = pytest.mark.newest

ROWS = 4000


@contextlib.contextmanager
def writer(db, statement, pause=0.002):
    """Commits statement(1), statement(2) and so on, for as long as the block runs."""
    stop, failures = threading.Event(), []

    def work(session):
        try:
            for step in itertools.count(2):
                session.execute(statement(step))
                if stop.wait(pause):
                    return
        except (AssertionError, OSError) as failure:
            failures.append(failure)

    with db.session() as session:
        session.execute(statement(1))
        thread = threading.Thread(target=work, args=[session])
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(PROMPT)
        assert not thread.is_alive(), "the writer is stuck"
        assert not failures


def moved_by(step):
    """Two rows far apart. Each step sends both to the other end of the key's range."""
    first = step * 7919 % (ROWS // 2) + 1
    return first, first + ROWS // 2


def move(step):
    return f"UPDATE moving SET k = -k, step = {step} WHERE id IN {moved_by(step)}"


def read_beside_a_writer(db, source, *flags):
    """Checks that each read is the table as it was after some step, and returns the outcomes."""
    db.execute(
        "DROP TABLE IF EXISTS moving",
        "CREATE TABLE moving (id integer PRIMARY KEY, k integer, step integer)",
        "CREATE INDEX moving_k ON moving (k)",
        f"INSERT INTO moving SELECT n, n - {ROWS // 2}, 0 FROM {db.numbers(ROWS)}",
    )
    source = source()
    ways = [["-k", "k", "--split", "range"], ["-k", "k", "--split", "hash"], [], ["-k", "id"]] * 2
    with writer(db, move):
        outcomes = [read(source, "-t", "moving", *way, "-n", 12, "-j", 4, *flags).ok() for way in ways]

    steps = set()
    for outcome in outcomes:
        rows = sorted(tuple(map(int, row)) for row in outcome.result.rows)
        last = max(step for _, _, step in rows)
        state = {n: (n, n - ROWS // 2, 0) for n in range(1, ROWS + 1)}
        for step in range(1, last + 1):
            for n in moved_by(step):
                state[n] = (n, -state[n][1], step)
        is_committed_state = rows == list(state.values())
        assert is_committed_state, outcome
        steps.add(last)
    assert len(steps) > 1, "the writer made no progress"
    return outcomes


def assert_shared(outcomes):
    for outcome in outcomes:
        assert outcome.summary["snapshot"] == "shared", outcome
        assert outcome.is_parallel, outcome


@pytest.mark.odbc
@pytest.mark.quick
@pytest.mark.threads
def test_every_read_is_one_committed_state(db):
    assert_shared(read_beside_a_writer(db, lambda: db))


@pytest.mark.odbc
@pytest.mark.only("sqlite")
def test_sqlite_with_a_write_ahead_log(db):
    db.execute("PRAGMA journal_mode = WAL")
    assert_shared(read_beside_a_writer(db, lambda: db))


@pytest.mark.only("postgresql", "mariadb-binlog", "mysql")
def test_a_user_who_may_only_select(db):
    if db.engine == "mariadb":
        # With no binary log and no right to lock, nothing can make two snapshots equal.
        for outcome in read_beside_a_writer(db, db.reader):
            assert "off" in outcome.fell_back().warning
        read(db.reader(), "-t", "moving", "-n", 4, "--snapshot", "require").refused("snapshot")
    else:
        assert_shared(read_beside_a_writer(db, db.reader, "--lock-timeout", 0))


def test_snapshot_off_says_so(shop):
    outcome = check_table(shop, "orders", "-n", 4, "--snapshot", "off")
    assert outcome.summary["snapshot"] == "none"
    assert outcome.is_parallel
    assert check_table(shop, "orders", "-n", 4, "--snapshot", "require").summary["snapshot"] == "shared"


@pytest.mark.odbc
@pytest.mark.only("mysql")
def test_myisam_is_read_with_one_statement(db):
    db.execute(
        "CREATE TABLE t (n integer PRIMARY KEY) ENGINE = MyISAM",
        f"INSERT INTO t SELECT n FROM {db.numbers(2000)}",
    )
    assert "MyISAM" in check_table(db, "t", "-n", 4).fell_back().warning


def test_an_open_write_transaction_does_not_hold_the_read_up(db):
    make_big(db, "t", 2000)
    expected = db.query("SELECT * FROM t")
    with db.session() as other:
        other.execute("BEGIN; DELETE FROM t WHERE id < 100")
        outcome = read(db, "-t", "t", "-n", 4, "--lock-timeout", 1, seconds=PROMPT).ok()
    db.assert_same(outcome.result, expected)


@pytest.mark.only("postgresql", "mysql")
@pytest.mark.parametrize(
    "ddl", ["TRUNCATE t", "ALTER TABLE t ADD COLUMN extra float8 DEFAULT 1, DROP COLUMN pad", "DROP TABLE t"]
)
def test_ddl_in_mid_read_waits_its_turn(db, big, ddl):
    make_big(db, "t")
    with Proxy(db) as proxy, db.session() as other:
        with Running("read", proxy.db.url, "-t", "t", "-n", 8, "-j", 2, "-o", "out.csv") as running:
            proxy.await_held(running)
            other.send(ddl)
            wait_until(lambda: db.running(ddl[:10]) == 1, "the DDL is waiting")
            proxy.release()
            running.finish().ok()
        other.wait()
    db.assert_same(output_of("out.csv"), big.expected)


@pytest.mark.only("postgresql", "mysql")
def test_a_lost_worker_does_not_deadlock_behind_waiting_ddl(db, big):
    make_big(db, "t")
    with Proxy(db) as proxy, db.session() as other:
        with Running("read", proxy.db.url, "-t", "t", "-n", 4, "-j", 2, "-o", "out.csv") as running:
            proxy.await_held(running)
            other.send("ALTER TABLE t ADD CHECK (id > 0)")
            wait_until(lambda: db.running("ADD CHECK") == 1, "the DDL is waiting")
            db.kill(proxy.held[0])
            proxy.release()
            running.finish().ok()
        other.wait()
    db.assert_same(output_of("out.csv"), big.expected)


def test_tables_that_are_swapped_all_the_time(db):
    for table, sign in (("t", 1), ("u", -1)):
        db.execute(
            f"CREATE TABLE {table} (id integer PRIMARY KEY, sign integer)",
            f"INSERT INTO {table} SELECT n, {sign} FROM {db.numbers(2000)}",
        )
    states = [db.query("SELECT * FROM t"), db.query("SELECT * FROM u")]
    renames = ["t TO spare", "u TO t", "spare TO u"]
    if db.family == "mysql":
        swaps = ["RENAME TABLE " + ", ".join(renames)]
    else:
        steps = "; ".join("ALTER TABLE " + rename.replace(" TO ", " RENAME TO ") for rename in renames)
        swaps = [f"BEGIN; {steps}; COMMIT"]
    if db.family == "postgresql":
        swaps.append(f"BEGIN; TRUNCATE t; INSERT INTO t SELECT n, 1 FROM {db.numbers(2000)}; COMMIT")

    # PostgreSQL's jobs cannot start while DDL is queued, so they need gaps in which all can connect.
    pause, patience = (
        (0.7, ["--lock-timeout", 0.2, "--retries", 6]) if db.family == "postgresql" else (0.05, [])
    )
    succeeded = 0
    with writer(db, lambda step: swaps[step % len(swaps)], pause=pause):
        for _ in range(6):
            outcome = read(db, "-t", "t", "-n", 8, "-j", 4, "-o", "out.csv", *patience)
            if outcome.code != 0:
                outcome.failed(3)
                continue
            assert any(db.differs(output_of("out.csv"), state) is None for state in states), outcome
            succeeded += 1
    assert succeeded >= 2


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("output", ["out.csv", "out/", "-"])
def test_a_partition_attached_in_mid_read(db, output):
    make_big(db, "early")
    db.execute(
        "CREATE TABLE t (id integer, pad varchar(300) NOT NULL) PARTITION BY LIST ((pad = 'late'))",
        "ALTER TABLE t ATTACH PARTITION early FOR VALUES IN (false)",
        "CREATE TABLE late (LIKE t)",
        f"INSERT INTO late SELECT n * 100, 'late' FROM {db.numbers(BIG // 100)}",
    )
    args = ["-t", "t", "-k", "id", "--split", "range", "-n", 4, "-j", 2, "-o", output]
    with Proxy(db) as proxy, Running("read", proxy.db.url, *args) as running:
        proxy.await_held(running)
        db.execute("ALTER TABLE t ATTACH PARTITION late FOR VALUES IN (true)")
        proxy.release()
        outcome = running.finish()
    if output == "-":
        outcome.failed(3, "partition")
    else:
        outcome.ok()
        db.assert_same(output_of(output), db.query("SELECT * FROM t"))


@pytest.mark.only("pgbouncer")
@pytest.mark.parametrize("pool", ["session", "transaction", "small"])
def test_through_pgbouncer(connect, engine, pool):
    pooled = connect(engine).but(name=pool)
    direct = connect("postgresql")
    if pool != "small":
        assert_shared(read_beside_a_writer(direct, lambda: pooled))
    direct.execute("DROP TABLE IF EXISTS pooled")
    make_big(direct, "pooled", 5000)
    outcome = read(pooled, "-t", "pooled", "-n", 8, "-j", 8, seconds=PROMPT).ok()
    direct.assert_same(outcome.result, direct.query("SELECT * FROM pooled"))
    assert bool(outcome.warning) == (pool == "small"), outcome
    # The next client of the pool must find no setting of ours.
    for setting in ("default_transaction_read_only", "extra_float_digits", "lock_timeout"):
        assert pooled.value(f"SHOW {setting}") == direct.value(f"SHOW {setting}")


def await_replay(primary, standby):
    position = primary.value("SELECT pg_current_wal_insert_lsn()")
    primary.execute("CHECKPOINT")
    sql = f"SELECT pg_last_wal_replay_lsn() >= '{position}'"
    wait_until(lambda: standby.but(name="partread").value(sql) == "t", "the standby has caught up", 120)
    return standby


@pytest.mark.only("standby")
def test_on_a_standby(connect, engine):
    primary = connect("postgresql").create("scratch")
    standby = connect(engine).but(name="scratch")
    assert_shared(read_beside_a_writer(primary, lambda: await_replay(primary, standby)))


@pytest.mark.only("standby")
def test_a_watermark_on_a_standby_gets_the_primarys_late_commit(connect, engine):
    primary = connect("postgresql").create("scratch")
    standby = connect(engine).but(name="scratch")
    primary.execute("CREATE TABLE t (id serial PRIMARY KEY)")

    def load():
        flags = ("-t", "t", "--watermark", "id", "--state", "state.json")
        return partread("copy", await_replay(primary, standby).url, "mart.db", *flags).ok().summary["rows"]

    with primary.session() as late:
        late.execute("BEGIN; INSERT INTO t DEFAULT VALUES")
        for _ in range(3):
            primary.execute("INSERT INTO t SELECT FROM generate_series(1, 300)")
            assert load() == 300
        late.execute("COMMIT")
    assert [load(), load()] == [1, 0]


@pytest.mark.only("standby")
def test_a_conflict_with_recovery_is_never_a_short_result(connect, engine):
    primary = connect("postgresql").create("scratch")
    make_big(primary, "t")
    standby = await_replay(primary, connect(engine).but(name="scratch"))
    standby.execute("ALTER SYSTEM SET max_standby_streaming_delay = 0", "SELECT pg_reload_conf()")
    try:
        args = ["-t", "t", "-n", 4, "-j", 2, "-o", "out.csv"]
        with Proxy(standby) as proxy, Running("read", proxy.db.url, *args) as running:
            proxy.await_held(running)
            primary.execute("BEGIN", "TRUNCATE t", "INSERT INTO t VALUES (1, 'new')", "COMMIT")
            time.sleep(1)
            proxy.release()
            outcome = running.finish()
    finally:
        standby.execute("ALTER SYSTEM RESET max_standby_streaming_delay", "SELECT pg_reload_conf()")
    if outcome.code == 0:
        assert len(output_of("out.csv").rows) in (1, BIG)
    else:
        outcome.failed(3, "recovery|connection")
        assert not Path("out.csv").exists()
    check(await_replay(primary, standby), "SELECT * FROM t", "-t", "t")

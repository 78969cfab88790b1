"""Following the binary log of MariaDB and MySQL: each way in which it can lose or corrupt a row."""

import contextlib
import random
import signal
import threading

import mysql_values
import pytest
from command import partread, wait_until
from databases import SERVERS, Refusal
from following import await_value, catch_up, follow, following, status

pytestmark = [pytest.mark.only("mariadb-binlog", "mysql"), pytest.mark.newest]
only_mariadb, only_mysql = pytest.mark.only("mariadb-binlog"), pytest.mark.only("mysql")

ROWS = "SELECT id, v FROM t ORDER BY id"


@pytest.fixture(autouse=True)
def needs_a_log(engine):
    """The name mysql also chooses the plain server of that family."""
    if engine == "mariadb":
        pytest.skip("it has no binary log")


@pytest.fixture
def mart(connect):
    return connect("sqlite").create("mart")


@pytest.fixture
def source(db):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 1), (2, 2)")
    return db


@pytest.fixture
def followed(source, mart):
    catch_up(source, mart).ok()
    return source


def is_mariadb(db):
    return db.engine != "mysql"


def assert_follows(db, mart, *args, sql=ROWS):
    outcome = catch_up(db, mart, *(args or ["-t", "t"])).ok()
    assert mart.query(sql).rows == db.query(sql).rows
    return outcome


def assert_gap(db, mart, why):
    before = mart.query(ROWS).rows
    catch_up(db, mart, "-t", "t").refused(f"{why}.*--evolve")
    assert mart.query(ROWS).rows == before
    assert_follows(db, mart, "-t", "t", "--evolve")


@contextlib.contextmanager
def set_globally(db, **settings):
    db.execute(*(f"SET GLOBAL {name} = {now}" for name, (now, _) in settings.items()))
    try:
        yield
    finally:
        db.execute(*(f"SET GLOBAL {name} = {usual}" for name, (_, usual) in settings.items()))


def purge(db):
    db.execute("FLUSH BINARY LOGS")
    newest = db.query("SHOW BINARY LOGS").rows[-1][0]

    def is_purged():
        db.execute(f"PURGE BINARY LOGS TO '{newest}'")
        return db.query("SHOW BINARY LOGS").rows[0][0] == newest

    wait_until(is_purged, "the logs are purged")


@pytest.fixture
def prepare(db):
    """Leaves an XA transaction prepared. One that stayed would keep the database from being dropped."""
    names = []

    def run(name, *statements):
        names.append(name)
        db.execute(f"XA START {name}", *statements, f"XA END {name}", f"XA PREPARE {name}")
        wait_until(lambda: db.value(sessions) == "1", "its session has ended")

    sessions = f"SELECT count(*) FROM information_schema.processlist WHERE db = '{db.name}'"
    yield run
    for name in names:
        with contextlib.suppress(Refusal):
            db.execute(f"XA ROLLBACK {name}")


def assert_spelled_as_a_copy(db, connect, pytestconfig, kinds, *args):
    """In SQLite, since it keeps the text of what it has no type for."""
    rng = random.Random(pytestconfig.getoption("--seed"))
    mart, fresh = connect("sqlite").create("mart"), connect("sqlite").create("fresh")
    # A carried check would refuse an ENUM's empty value.
    args = ("--carry", "keys", *args)
    db.execute(mysql_values.create("t", kinds))
    catch_up(db, mart, "-t", "t", *args).ok()
    db.execute(*mysql_values.changes(rng, "t", kinds, 2 * pytestconfig.getoption("--tables")))
    assert catch_up(db, mart, "-t", "t", *args).ok().summary["follow"]["changes"] > 0
    partread("copy", db.url, fresh.url, "-t", "t", *args).ok()
    sql = (
        f"SELECT id, {', '.join(f'typeof(c{n}) || hex(c{n})' for n in range(len(kinds)))} FROM t ORDER BY id"
    )
    for got, expected in zip(mart.query(sql).rows, fresh.query(sql).rows, strict=True):
        assert [
            (kind, a, b) for (kind, _), a, b in zip(kinds, got[1:], expected[1:], strict=True) if a != b
        ] == []


@pytest.mark.parametrize(
    "setup", ["time_zone = '+00:00'", "time_zone = '-03:30', sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'"]
)
def test_every_type_is_spelled_as_a_copy_spells_it(db, connect, pytestconfig, setup):
    # With a FLOAT, a read takes the binary protocol.
    kinds = [
        kind for kind in mysql_values.columns(is_mariadb(db)) if kind[0] != "float" or "PAD" not in setup
    ]
    assert_spelled_as_a_copy(db, connect, pytestconfig, kinds, "--setup", f"SET {setup}")


def test_every_character_set_is_converted_as_the_server_converts_it(db, connect, pytestconfig):
    charsets = [row[0] for row in db.query("SHOW CHARACTER SET").rows if row[0] != "gb18030"]
    assert_spelled_as_a_copy(db, connect, pytestconfig, mysql_values.text_columns(charsets))


@only_mariadb
def test_old_formats_of_times_are_read_or_refused(db, connect, mart, pytestconfig):
    kinds = [
        kind
        for kind in mysql_values.columns(True)
        if kind[0].startswith(("time(0", "timestamp(0", "datetime(0"))
    ]
    with set_globally(db, mysql56_temporal_format=(0, 1)):
        db.execute("CREATE TABLE fine (id int PRIMARY KEY, at datetime(3))")
        catch_up(db, mart, "-t", "fine", "--columns", "id").refused("column at .* MariaDB 5.3")
        assert_spelled_as_a_copy(db, connect, pytestconfig, kinds)


def test_a_wide_zerofill_double_is_read_beside_a_float(db):
    db.execute(
        "CREATE TABLE t (f float, a double zerofill, b double(5,2) zerofill)",
        "INSERT INTO t VALUES (1, 1.7844200641155198e-146, 999.99), (1, 2, 3)",
    )
    assert partread("read", db.url, "-t", "t").ok().result.rows == db.query("SELECT * FROM t").rows


@pytest.mark.quick
def test_rows_keys_and_truncate_are_followed_across_files(db, mart):
    db.execute(
        "CREATE TABLE t (id int NOT NULL UNIQUE, hidden int INVISIBLE, v bigint AS (id + w), w int unsigned)",
        "INSERT INTO t (id, w) VALUES (1, 1)",
    )
    catch_up(db, mart).ok()
    db.execute(
        "TRUNCATE t", "INSERT INTO t (id, w) VALUES (2, 4294967295), (3, 3), (4, 4)", "FLUSH BINARY LOGS"
    )
    db.execute("UPDATE t SET id = 5 WHERE id = 3", "UPDATE t SET hidden = 1", "DELETE FROM t WHERE id = 4")
    assert status(db, mart)["lag_bytes"] > 0
    assert assert_follows(db, mart).summary["rows"] == 0


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_copy_and_the_log_meet_exactly_under_writers(source, mart, jobs):
    """A transaction that is repeated or lost leaves a key missing, or one too many."""
    stop = threading.Event()

    def write(first):
        with source.session() as session:
            session.execute(f"INSERT INTO t VALUES ({first}, 0)")
            for n in range(first, first + 10**6, 2):
                xid = f"'{first}'"
                move = f"UPDATE t SET id = id + 1 WHERE id = {n}; UPDATE t SET id = id + 1 WHERE id = {n + 1}"
                session.execute(
                    move
                    if n % 4
                    else f"XA START {xid}; {move}; XA END {xid}; XA PREPARE {xid}; XA COMMIT {xid}"
                )
                if stop.is_set():
                    return

    writers = [threading.Thread(target=write, args=(n * 10**7,)) for n in (1, 2)]
    names = [f"t{n}" for n in range(3)]
    for writer in writers:
        writer.start()
    try:
        for name in names:
            catch_up(source, mart, "-t", "t", "--into", name, "-j", jobs, name=name).ok()
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    for name in names:
        catch_up(source, mart, "-t", "t", "--into", name, name=name).ok()
        assert mart.query(f"SELECT id, v FROM {name} ORDER BY id").rows == source.query(ROWS).rows


def test_xa_rows_count_only_from_their_commit(source, mart, prepare):
    prepare("'early', 'b', 7", "INSERT INTO t VALUES (3, 3)")
    source.execute("FLUSH BINARY LOGS")
    catch_up(source, mart).ok()
    prepare("'undone'", "INSERT INTO t VALUES (4, 4)")
    prepare("'late'", "UPDATE t SET v = 9 WHERE id = 1")
    source.execute("INSERT INTO t VALUES (5, 5)")
    assert_follows(source, mart)
    source.execute("XA COMMIT 'late'", "XA ROLLBACK 'undone'", "XA COMMIT 'early', 'b', 7")
    source.execute("XA START 'a'", "DELETE FROM t WHERE id = 3", "XA END 'a'", "XA COMMIT 'a' ONE PHASE")
    assert assert_follows(source, mart).summary["rows"] == 0


def test_an_xa_commit_whose_rows_are_purged_is_a_gap(source, mart, prepare):
    prepare("'old'", "INSERT INTO t VALUES (3, 3)")
    purge(source)
    catch_up(source, mart).ok()
    source.execute("XA COMMIT 'old'")
    assert_gap(source, mart, "XA transaction")


@only_mariadb
def test_rows_that_a_rollback_has_undone_stay_out(followed, mart):
    followed.execute("CREATE TABLE notes (n int) ENGINE = MyISAM")
    note = "INSERT INTO notes VALUES (1)"
    followed.execute(
        *["BEGIN", "INSERT INTO t VALUES (3, 3)", "SAVEPOINT a", "INSERT INTO t VALUES (4, 4)", note],
        *["SAVEPOINT b", "DELETE FROM t", "ROLLBACK TO A", "INSERT INTO t VALUES (5, 5)", "COMMIT"],
        *[
            "BEGIN",
            "SAVEPOINT a",
            "DELETE FROM t",
            note,
            "ROLLBACK TO a",
            "INSERT INTO t VALUES (6, 6)",
            "COMMIT",
        ],
        *["BEGIN", "DELETE FROM t", note, "ROLLBACK"],
    )
    assert_follows(followed, mart)


def test_compressed_events_and_a_large_row_are_read_without_checksums(db, mart):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v longtext)")
    catch_up(db, mart).ok()
    compress = "log_bin_compress" if is_mariadb(db) else "binlog_transaction_compression"
    with set_globally(db, binlog_checksum=("NONE", "CRC32"), max_allowed_packet=(2**26, "DEFAULT")):
        db.execute("INSERT INTO t VALUES (0, REPEAT('x', 17000000))")
        with set_globally(db, **{compress: (1, 0)}):
            db.execute(
                f"INSERT INTO t SELECT n, REPEAT(n, 300) FROM {db.numbers(900)}",
                *["XA START 'a'", "UPDATE t SET v = REPEAT('y', 400) WHERE id > 800", "XA END 'a'"],
                *["XA PREPARE 'a'", "XA COMMIT 'a'", "DELETE FROM t WHERE id % 3 = 1"],
            )
            assert_follows(db, mart, sql="SELECT id, length(v), substr(v, 1, 9) FROM t ORDER BY id")
            db.execute(f"TRUNCATE /* {'x' * 300} */ t")
    assert_follows(db, mart)


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        (
            "CREATE VIEW w AS SELECT * FROM t; SET binlog_format = STATEMENT; UPDATE w SET v = 7",
            "logged as SQL",
        ),
        ("SET binlog_row_image = MINIMAL; UPDATE t SET v = 7", "binlog_row_image"),
        (
            "SET GLOBAL binlog_row_metadata = MINIMAL; UPDATE t SET v = 7;"
            " SET GLOBAL binlog_row_metadata = FULL",
            "binlog_row_metadata",
        ),
        ("ALTER TABLE t DROP v; ALTER TABLE t ADD v int", "was altered"),
        ("CREATE TABLE u LIKE t; RENAME TABLE t TO old, u TO t", "renamed"),
        (
            "DROP DATABASE scratch; CREATE DATABASE scratch;"
            " CREATE TABLE scratch.t (id int PRIMARY KEY, v int)",
            "was dropped",
        ),
        ("SET sql_log_bin = 0; ALTER TABLE t ADD w int", "other columns"),
    ],
)
def test_a_change_that_is_not_in_the_log_as_rows_is_noticed(followed, mart, sql, why):
    followed.execute(sql)
    assert_gap(followed, mart, why)


@only_mysql
def test_a_partial_update_of_json_is_a_gap(db, mart):
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v json)", f"INSERT INTO t VALUES (1, '[1, \"{'x' * 99}\"]')"
    )
    catch_up(db, mart).ok()
    db.execute("SET binlog_row_value_options = PARTIAL_JSON", "UPDATE t SET v = JSON_SET(v, '$[0]', 2)")
    assert_gap(db, mart, "PARTIAL_JSON")


def test_ddl_that_leaves_the_rows_alone_needs_no_copy(source, mart):
    source.execute("ALTER TABLE t PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (10))")
    catch_up(source, mart).ok()
    source.execute(
        *["CREATE INDEX i ON t (v)", "ANALYZE TABLE t", "OPTIMIZE TABLE t", "DROP INDEX i ON t"],
        *["ALTER TABLE t ADD PARTITION (PARTITION b VALUES LESS THAN (20))", "INSERT INTO t VALUES (11, 11)"],
        *[
            "CREATE TABLE u AS SELECT * FROM t",
            "TRUNCATE u",
            "CREATE TEMPORARY TABLE t (n int)",
            "TRUNCATE t",
        ],
    )
    assert assert_follows(source, mart).summary["rows"] == 0
    source.execute("ALTER TABLE t TRUNCATE PARTITION a")
    assert_gap(source, mart, "was altered")


def test_a_cascade_is_followed_or_refused(followed, mart):
    followed.execute(
        "CREATE TABLE p (id int PRIMARY KEY) AS SELECT id FROM t",
        "ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES p (id) ON DELETE CASCADE ON UPDATE SET NULL",
        *["DELETE FROM p WHERE id = 1", "UPDATE p SET id = 3"],
    )
    if is_mariadb(followed):
        catch_up(followed.reader(), mart, "-t", "t", "--evolve").refused("foreign key with CASCADE")
    else:
        assert assert_follows(followed, mart).summary["rows"] == 0


def test_a_purged_log_is_lost(followed, mart):
    followed.execute("INSERT INTO t VALUES (3, 3)")
    purge(followed)
    assert "purged" in status(followed, mart)["lost"]
    assert_gap(followed, mart, "purged")


def test_a_log_that_is_reset_and_grows_again_is_lost(source, mart):
    reset = "RESET MASTER" if is_mariadb(source) else "RESET BINARY LOGS AND GTIDS"

    def start_over():
        wait_until(lambda: hasattr(source.query_each([f"{reset}; SELECT 1"])[0], "rows"), "no reader is left")

    start_over()
    catch_up(source, mart).ok()
    source.execute("INSERT INTO t VALUES (3, 3)")
    start_over()
    source.execute("UPDATE t SET v = 0", "UPDATE t SET v = 1")
    assert_gap(source, mart, "reset")


@only_mariadb
def test_another_server_does_not_go_on_from_the_position(followed, mart):
    with set_globally(followed, server_id=(2, 1)):
        assert_gap(followed, mart, "another server")


def test_all_that_is_missing_is_listed_at_once_and_its_sql_mends_it(source, mart):
    source.execute(
        "CREATE TABLE keyless (a int UNIQUE)",
        "CREATE TABLE flat (id int PRIMARY KEY) ENGINE = MyISAM",
        "CREATE TABLE odd (id int PRIMARY KEY, at datetime AS (NOW()) VIRTUAL)"
        if is_mariadb(source)
        else "CREATE TABLE odd (id int PRIMARY KEY, at text CHARSET gb18030)",
        "CREATE TABLE history (id int PRIMARY KEY) /*M! WITH SYSTEM VERSIONING */",
        "CREATE TABLE zoned (id int PRIMARY KEY, ts timestamp NULL, d date AS (date(ts)), e int AS (day(d)))",
        "CREATE VIEW w AS SELECT * FROM t",
        "DROP USER IF EXISTS reader_0",
    )
    reader = source.reader()
    with set_globally(source, binlog_format=("MIXED", "ROW"), binlog_row_image=("NOBLOB", "FULL")):
        outcome = catch_up(reader, mart)
    grants = ["REPLICATION SLAVE", "BINLOG MONITOR" if is_mariadb(source) else "REPLICATION CLIENT"]
    grants = [f"GRANT {grant} ON *.* TO 'reader_0'@'%'" for grant in grants]
    expected = [
        "binlog_format = 'ROW'",
        "binlog_row_image = 'FULL'",
        "no primary key",
        "ENGINE = InnoDB",
        "column at",
        "column e",
    ]
    assert outcome.code == 2, outcome
    for words in expected + grants + ["system-versioned"] * is_mariadb(source):
        assert words in outcome.err, outcome
    source.execute(*grants)
    catch_up(reader, mart, "-t", "w").refused("view")
    catch_up(reader, mart, "-t", "t").ok()
    source.execute("DELETE FROM t WHERE id = 1")
    assert_follows(reader, mart)
    source.execute("DROP USER reader_0")


@only_mariadb
def test_a_replica_that_does_not_log_its_updates_is_refused(source, mart):
    source.execute(f"CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {source.port}")
    try:
        catch_up(source, mart).refused("log_slave_updates")
    finally:
        source.execute("RESET SLAVE ALL")


def test_a_follower_has_its_name_alone_and_outlasts_a_stall_and_a_kill(db, mart):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (0, '')")
    dump = "SELECT max(id) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
    with set_globally(db, net_write_timeout=(1, "DEFAULT")), following(db, mart) as running:
        await_value(running, mart, "SELECT count(*) FROM t", "1")
        db.execute("INSERT INTO t VALUES (-1, '')")
        await_value(running, mart, "SELECT count(*) FROM t", "2")
        first = db.value(dump)
        running.process.send_signal(signal.SIGSTOP)
        db.execute(f"INSERT INTO t SELECT n, REPEAT('x', 20000) FROM {db.numbers(1000)}")
        follow(db, mart, "--all", "--once").failed(3, "another follower")
        running.process.send_signal(signal.SIGCONT)
        await_value(running, mart, "SELECT count(*) FROM t", "1002")
        assert db.value(dump) == first
        db.execute(f"KILL {first}", "DELETE FROM t")
        await_value(running, mart, "SELECT count(*) FROM t", "0")
        running.process.terminate()
        running.finish().ok()


@contextlib.contextmanager
def restarted(db, *options):
    file = SERVERS / db.engine / "options"
    db.control("stop")
    file.write_text("".join(f"{option}\n" for option in options))
    try:
        db.control("start")
        yield
    finally:
        file.unlink()
        db.control("stop")
        db.control("start")


@pytest.mark.slow
@only_mariadb
def test_a_filter_on_the_log_is_refused(followed, mart):
    with restarted(followed, "--binlog-ignore-db=other"):
        catch_up(followed, mart).refused("binlog_ignore_db")


@only_mysql
def test_without_gtids_a_lock_gives_the_position_and_native_cascades_are_refused(source, mart):
    source.execute(
        "CREATE TABLE c (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)"
    )
    with restarted(source, "--gtid-mode=OFF", "--innodb-native-foreign-keys=ON"):
        catch_up(source.reader(), mart).refused("foreign key with CASCADE").refused("GRANT LOCK TABLES")
        with source.session() as writer:
            writer.execute("BEGIN; INSERT INTO t VALUES (3, 3)")
            catch_up(source, mart, "-t", "t", "-j", 1, "--lock-timeout", "0.1", "--retries", "0").failed(
                3, "no exact position"
            )
            writer.execute("COMMIT")
        catch_up(source, mart, "-t", "t", "-j", 1).ok()
        source.execute("INSERT INTO t VALUES (4, 4)")
        assert_follows(source, mart)
        source.execute("INSERT INTO t VALUES (5, 5)")
    assert_gap(source, mart, "will not send")


@only_mariadb
def test_a_gap_in_every_table_copies_each_once(source, mart):
    source.execute(*(f"CREATE TABLE u{n} (id int PRIMARY KEY) SELECT 1 AS id" for n in range(3)))
    catch_up(source, mart).ok()
    source.execute("SET binlog_format = STATEMENT", "DELETE FROM t WHERE id = 1")
    assert assert_follows(source, mart, "--all", "--evolve", "-v").err.count("the snapshot stands at") == 1

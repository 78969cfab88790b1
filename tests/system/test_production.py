"""What keeps a run from harming a busy server, and lets an operator see what it does."""

import datetime
import re
import time

import pytest
from command import Running, check_table, partread, read, wait_until
from loading import contents, copy
from targets import sqlite_source

LOCKS = {
    "postgresql": "BEGIN; LOCK TABLE e",
    "mysql": "BEGIN; SELECT * FROM e FOR UPDATE",
    "sqlite": "BEGIN EXCLUSIVE",
}
SLEEPS = {"postgresql": "SELECT pg_sleep(60)", "mysql": "SELECT count(*) FROM e WHERE SLEEP(60) = 0"}


@pytest.fixture
def source(connect):
    return sqlite_source(connect, "CREATE TABLE e (id int PRIMARY KEY)", "INSERT INTO e VALUES (1), (2)")


def make_table(db):
    db.execute("CREATE TABLE e (id int PRIMARY KEY)", "INSERT INTO e VALUES (7)")


@pytest.mark.threads
@pytest.mark.parametrize("output", ["-", "o.parquet"])
def test_all_jobs_together_keep_to_the_rate(db, output):
    """It can only be too fast, so a busy machine cannot fail it."""
    db.execute(f"CREATE TABLE e AS SELECT n AS id, '{'x' * 94}' AS note FROM {db.numbers(5000)}")
    flags = ("-k", "id", "-n", 4, "-j", 4, "--max-rate", "1M", "-o", output)
    outcome = check_table(db, "e", *flags) if output == "-" else read(db, "-t", "e", *flags).ok()
    assert outcome.summary["phases"]["reading"] > 0.3


@pytest.mark.threads
def test_a_deadline_cancels_the_run_and_changes_nothing(db, source):
    make_table(db)
    source.execute(f"INSERT INTO e SELECT n + 2 FROM {source.numbers(90000)}")
    outcome = copy(source, db, "-t", "e", "--mode", "replace", "--max-rate", "1K", "--deadline", "0.005m")
    outcome.failed(3, r"--deadline of 0\.3 s")
    assert contents(db) == {"e": [("7",)]}
    assert read(db, "-t", "e", "--deadline", "45m").ok().summary["rows"] == 1


@pytest.mark.odbc
@pytest.mark.newest
@pytest.mark.only("postgresql", "mysql")
def test_a_time_out_of_the_set_up_is_obeyed(db):
    make_table(db)
    setting = "statement_timeout = 300" if db.family == "postgresql" else "max_statement_time = 0.3"
    setting = "max_execution_time = 300" if db.engine == "mysql" else setting
    started = time.monotonic()
    read(db, "-q", SLEEPS[db.family], "--setup", f"SET {setting}").failed(3, "time")
    assert time.monotonic() - started < 60


@pytest.mark.only("postgresql")
def test_the_roles_own_time_out_is_lifted_beside_a_set_up(db):
    db.execute(f"ALTER DATABASE {db.name} SET statement_timeout = 200")
    read(db, "-q", "SELECT pg_sleep(0.4)", "--setup", "SET work_mem = '8MB'").ok()


@pytest.mark.odbc
def test_the_wait_for_a_lock_on_the_target_can_be_bounded(engine, db, source):
    if engine == "odbc-sqlite":
        pytest.skip("that driver waits for the lock as it connects, which --timeout bounds")
    make_table(db)
    with db.session() as other:
        other.execute(LOCKS[db.family])
        outcome = copy(source, db, "-t", "e", "--mode", "replace", "--lock-timeout", "0.2")
    assert outcome.failed(3, "lock").summary["retries"] == 0
    assert contents(db) == {"e": [("7",)]}


@pytest.mark.only("mariadb")
def test_a_time_out_does_not_let_a_load_pass_another(db, source):
    make_table(db)
    with db.session() as other:
        other.execute(LOCKS["mysql"])
        flags = ("-t", "e", "--mode", "replace")
        with Running("copy", source.url, db.url, *flags) as first:
            wait_until(lambda: db.running("DELETE FROM") > 0, "the first load waits")
            second = copy(source, db, *flags, "--target-setup", "SET max_statement_time = 1")
            second.failed(3, "another load's lock")
            other.execute("ROLLBACK")
            first.finish().ok()
    assert contents(db) == {"e": [("1",), ("2",)]}


@pytest.mark.slow
@pytest.mark.only("postgresql", "mysql")
def test_a_log_says_whose_lock_the_run_waits_for(db, source):
    make_table(db)
    with db.session() as other:
        other.execute(LOCKS[db.family])
        with Running("copy", source.url, db.url, "-t", "e", "--mode", "replace") as running:
            wait_until(lambda: "\n" in running.err.read_text(), "a line comes", 60)
            other.execute("ROLLBACK")
            lines = running.finish().ok().err.splitlines()
    assert re.match(r"partread: progress: waiting for a lock of \w+ \d+ \(user partread", lines[0]), lines
    assert re.match(r"partread: copied 2 rows \(.*\) into e,", lines[1]), lines


def test_the_summary_has_the_times_and_the_watermark(source):
    flags = ("copy", source.url, "mart.db", "-t", "e", "--watermark", "id", "--state", "s.json")
    before = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    summary = partread(*flags).ok().summary
    assert (
        before <= datetime.datetime.fromisoformat(summary["started"]) <= datetime.datetime.now(datetime.UTC)
    )
    assert list(summary["phases"]) == ["connecting", "planning", "reading", "writing", "committing"]
    assert sum(summary["phases"].values()) == pytest.approx(summary["seconds"], abs=0.05)
    assert (summary["table"], summary["watermark"]) == ("e", {"column": "id", "before": None, "after": "2"})
    source.execute("INSERT INTO e VALUES (5)")
    assert partread(*flags).ok().summary["watermark"] == {"column": "id", "before": "2", "after": "5"}
    assert re.match(r"partread: read 3 rows \(.*\) of e in", read(source, "-t", "e").ok().err)

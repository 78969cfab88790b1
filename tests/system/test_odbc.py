"""What is particular to ODBC. Other files run over it with --engines odbc-postgresql and so on."""

import random
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from command import PROMPT, Running, check, check_query, check_table, partread, read, wait_until
from databases import SQLite
from loading import copy, rows_of
from proxy import Proxy
from samples import BIG
from verifying import expect, verify

pytestmark = [pytest.mark.only("odbc"), pytest.mark.odbc]
SERVERS = pytest.mark.only("odbc-postgresql", "odbc-mariadb")
POSTGRESQL = pytest.mark.only("odbc-postgresql")


def with_quirks(quirks):
    """Flags that make partread take every driver for one with these quirks."""
    Path("own/generic").mkdir(parents=True, exist_ok=True)
    Path("own/generic/dialect.ini").write_text(f"[dialect]\nversion = 1\n[odbc.quirks]\n* = {quirks}\n")
    return ["--templates", "own"]


def make_long_values(db):
    """Lengths on both sides of every buffer's size, among enough short rows to fill several blocks."""
    text, binary = {"postgresql": ("text", "bytea"), "mysql": ("longtext", "longblob")}.get(
        db.family, ("text", "blob")
    )
    lengths = [0, 1, 15, 16, 31, 32, 63, 64, 65, 127, 128, 4095, 8191, 16383, 16384, 32768, 70_001, 300_000]
    rows = [(n, f"row {n}") for n in range(600)]
    for place, length in enumerate(lengths):
        rows[31 * place] = (31 * place, ("a🦉ż,\"'" * length)[:length])
        rows[31 * place + 1] = (31 * place + 1, "x" * length)
    db.execute(f"CREATE TABLE t (id integer PRIMARY KEY, words {text}, bytes {binary}, after_it integer)")
    db.insert("t", [(n, words if n != 599 else None, None, n) for n, words in rows])
    as_bytes = {"postgresql": "convert_to(words, 'UTF8')", "mysql": "words"}.get(
        db.family, "CAST(words AS BLOB)"
    )
    db.execute(f"UPDATE t SET bytes = {as_bytes}")
    return db.query("SELECT * FROM t")


def test_long_values_and_wide_characters_are_whole(db):
    expected = make_long_values(db)
    assert check(db, expected, "-t", "t", "-k", "id", "-n", 3).is_parallel
    narrow = {"postgresql": "", "mysql": "narrow", "sqlite": "narrow ignores_sizes"}[db.family]
    check(db, expected, "-t", "t", *with_quirks(f"{narrow} reads_once"))
    if db.family != "sqlite":
        check(db, expected, "-t", "t", "--dialect", "generic")
        check(db, expected, "-t", "t", "--dialect", "generic", *with_quirks(f"{narrow} reads_once"))

    copy(db, db, "-t", "t", "--into", "again").ok()
    db.assert_same(db.query("SELECT * FROM again"), expected)


def test_text_is_whole_without_a_utf8_locale(db):
    expected = make_long_values(db)
    db.assert_same(read(db, "-t", "t", env={"LC_ALL": "C"}).ok().result, expected)


@pytest.mark.only("odbc-sqlite")
def test_a_value_longer_than_its_declared_size_is_an_error(db):
    db.execute("CREATE TABLE t (v varchar(3))", "INSERT INTO t VALUES (printf('%.500c', 'x'))")
    check_table(db, "t", "--dialect", "generic")
    read(db, "-t", "t", "--dialect", "generic", *with_quirks("narrow")).failed(
        2, "longer than the ODBC driver says"
    )


@pytest.mark.only("odbc-sqlite")
def test_any_sqlite_value_in_any_column_is_the_native_drivers(db):
    dice, width = random.Random(1), 205
    odd = [None, "", b"", b"\0X'", "null", "X'00'", '["1"]', 'a\0\1\n\\u0041"é🦉', -(2**63), 2**63 - 1]
    odd += [0.0, 1e9, 1e-6, 1e-4, 1e15, 999999999.999999, float("inf"), float("-inf"), 0.1 + 0.2]
    reals = [
        round(dice.uniform(-1, 1) * 10 ** dice.randrange(-7, 17), dice.randrange(12)) + 0.0
        for _ in range(4000)
    ]
    with closing(sqlite3.connect(db.path)) as file, file:
        file.execute(f"CREATE TABLE t ({', '.join(f'v{n}' for n in range(width))})")
        rows = [[dice.choice(dice.choice([odd, reals])) for _ in range(width)] for _ in range(40)]
        file.executemany(f"INSERT INTO t VALUES ({', '.join('?' * width)})", rows)
    query = ["-q", "SELECT *, json('[1]') AS j FROM t ORDER BY rowid", "--split", "none"]
    assert read(db, *query).ok().out == partread("read", db.path, *query).ok().out


@SERVERS
@pytest.mark.parametrize("dialect", [[], ["--dialect", "generic"]], ids=["own", "generic"])
def test_decimals_are_exact_and_floats_read_back(db, dialect):
    wide = "12345678901234567890123456789012345.000000000000000000000000000001"
    doubles = [
        0.1 + 0.2,
        5e-324 if db.family == "postgresql" else 2.2250738585072014e-308,
        -1.7976931348623157e308,
    ]
    db.execute("CREATE TABLE t (id integer, d decimal(65, 30), f float4, g float8)")
    db.insert("t", [(n, wide, [16777216, 0.1, -1e-30][n], g) for n, g in enumerate(doubles)])
    rows = read(db, "-q", "SELECT d, f, g FROM t ORDER BY id", *dialect).ok().result.rows
    assert [(d, float(f), float(g)) for d, f, g in rows] == [
        (wide, f, g) for f, g in zip([16777216, 0.1, -1e-30], doubles, strict=True)
    ]


@POSTGRESQL
def test_values_that_the_driver_would_rewrite(db):
    values = (
        "'infinity'::date, '0044-03-15 BC'::date, '2024-01-01 00:00:00.5+02'::timestamptz, true, "
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, ARRAY['a\\b', NULL], ROW(1, '\"'), ''::bytea, "
        "'NaN'::numeric, '', NULL, ' (x) '::char(7), 1.5::money"
    )
    check_query(db, f"SELECT {values} -- is it's right?")
    read(db, "-q", "SELECT '{}'::jsonb ? 'a'").refused("parameter")


@POSTGRESQL
def test_a_data_source_name_and_the_narrow_driver(shop):
    place = f"Servername=127.0.0.1\nPort={shop.port}\nDatabase={shop.name}\nUsername={shop.user}\n"
    Path("odbc.ini").write_text(f"[Shop]\nDriver=PostgreSQL ANSI\n{place}Password={shop.password}\n")
    env = {"ODBCINI": str(Path("odbc.ini").resolve()), "LC_ALL": "C.UTF-8"}
    for source in ("odbc:Shop", "odbc:DSN=Shop;"):
        outcome = partread("read", source, "-t", "orders", "-n", 3, env=env).ok()
        shop.assert_same(outcome.result, shop.query("SELECT * FROM orders"))
        assert (outcome.is_parallel, outcome.summary["snapshot"]) == (True, "shared")
    partread("read", "odbc:Nowhere", "-t", "orders", env=env).refused("odbcinst -q -s")


@SERVERS
def test_no_password_is_shown(shop):
    start = shop.url.removesuffix(shop.password)
    for written, code in [
        ("wrongsecret", 2),
        ("{wrongsecret;Database=}}othersecret}", 2),
        ("wrongsecret;othersecret", 2),
        ("wrongsecret;othersecret=1", 2),
        ("{wrongsecret", 2),
        ("{wrongsecret}othersecret", 2),
        ("wrongsecret;UID=wrongsecret", 2),
    ]:
        for args in (["read", start + written], ["copy", shop.url, start + written]):
            outcome = partread(*args, "-t", "regions", "--verbose")
            assert outcome.code == code, outcome
            assert "secret" not in outcome.err + str(outcome.summary), outcome
    # The server quotes the statement.
    read(shop, "-q", f"SELECT {shop.password} FROM regions").refused(r"\*\*\*")
    partread("read", f"{start}{{{shop.password}}}", "-t", "regions").ok()


@pytest.mark.only("odbc-sqlite")
def test_a_source_is_neither_made_nor_written(shop):
    partread("read", "odbc:Driver=SQLite3;Database=missing.db", "-t", "t").refused("cannot connect")
    assert not Path("missing.db").exists()
    partread("read", "odbc:Driver=Nothing", "-t", "t").refused("odbcinst -q -d")
    partread("read", "odbc:", "-t", "t").refused("nothing in it")
    read(shop, "-t", "orders", "--dialect", "nothing").refused("no nothing/dialect.ini")


def test_setup_runs_on_every_connection(shop):
    setup, sql = {
        "postgresql": ("SET my.word = 'set'", "current_setting('my.word')"),
        "mysql": ("SET @word = 'set'", "@word"),
        "sqlite": ("PRAGMA case_sensitive_like = 1", "iif('a' LIKE 'A', 'unset', 'set')"),
    }[shop.family]
    args = ["-q", f"SELECT id, {sql} AS word FROM orders", "-k", "id", "-n", 4, "-j", 2]
    assert check(shop, "SELECT id, 'set' AS word FROM orders", *args, "--setup", setup).is_parallel
    read(shop, *args, "--setup", "NOT A STATEMENT").refused("--setup")


def endless(db):
    return {
        "postgresql": "SELECT pg_sleep(100) AS endless_marker",
        "mysql": "SELECT SLEEP(100) AS endless_marker",
        "sqlite": "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) SELECT max(n) FROM s",
    }[db.family]


def await_its_end(db):
    # A cursor's statement shows as FETCH.
    marker = "fetch % in" if db.family == "postgresql" else "endless_marker"
    wait_until(lambda: db.family == "sqlite" or db.running(marker) == 0, "the statement has ended")


def test_a_timeout_ends_the_statement(shop):
    read(shop, "-q", endless(shop), "--timeout", 1, seconds=PROMPT).failed(3, "timed out")
    await_its_end(shop)


@SERVERS
def test_a_signal_ends_the_statement(shop):
    marker = "fetch % in" if shop.family == "postgresql" else "endless_marker"
    with Running("read", shop.url, "-q", endless(shop), "--split", "none", "-o", "out.csv") as running:
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        wait_until(
            lambda: int(shop.value(sleeping)) if shop.family == "postgresql" else shop.running(marker),
            "it runs",
        )
        assert shop.running(marker) > 0
        running.process.send_signal(signal.SIGINT)
        running.finish(PROMPT).failed(130)
    await_its_end(shop)
    assert not Path("out.csv").exists()


@pytest.mark.slow
@SERVERS
def test_a_server_that_falls_silent_or_drops_a_job(big):
    args = ["-t", "big", "-k", "id", "-n", 4, "-j", 2, "-o", "out.csv"]
    with Proxy(big) as proxy:
        read(proxy.db, *args, "--timeout", 1, seconds=PROMPT).failed(3, "timed out")
    with Proxy(big) as proxy, Running("read", proxy.db.url, *args) as running:
        proxy.await_held(running)
        big.kill(proxy.held[0])
        proxy.release()
        outcome = running.finish().ok()
    assert (outcome.summary["rows"], outcome.summary["retries"]) == (BIG, 1)


def test_an_error_in_mid_result_is_not_its_end(shop):
    failing = {
        "postgresql": "1 / (2500 - id)",
        "mysql": "(SELECT region_id FROM regions WHERE id = 2500)",
        "sqlite": "abs(-9223372036854775807 - (id = 2500))",
    }[shop.family]
    read(shop, "-q", f"SELECT id, {failing} FROM orders", "--split", "none", "-o", "out.csv").failed(2)
    args = ["-q", f"SELECT id, {failing} FROM orders", "-k", "id", "-n", 2, "-o", "out.csv"]
    read(shop, *args).failed(2)
    assert not Path("out.csv").exists()


def test_a_load_is_all_or_nothing(shop, db):
    db.execute(
        "CREATE TABLE orders (id integer PRIMARY KEY, cents integer)", "INSERT INTO orders VALUES (2700, 1)"
    )
    copy(shop, db, "-t", "orders", "--columns", "id,cents", "-n", 3).failed(2, "duplicate|unique")
    assert rows_of(db, "SELECT * FROM orders") == [("2700", "1")]
    copy(shop, db, "-t", "orders", "--target-dialect", "generic").refused("only reads")


@pytest.mark.release
def test_memory_stays_flat(big):
    """Of 200 MB. MariaDB's driver holds a whole result, so it depends on small slices."""
    sql = "SELECT id, pad, pad AS b, pad AS c, pad AS d, pad AS e FROM big"
    measured = ["/usr/bin/time", "-f", "%M", "-o", "peak"]
    slices = [] if big.family == "mysql" else ["-n", 2]
    outcome = read(big, "-q", sql, "-j", 2, *slices, before=measured, stdout=subprocess.DEVNULL).ok()
    assert outcome.summary["rows"] == BIG
    assert int(Path("peak").read_text()) / 1024 < 128


def test_verify_compares_it_with_the_native_driver(shop):
    target = SQLite("copy.db")
    partread("copy", shop.url, target.url, "-t", "orders", "--verify").ok()
    first = target.value("SELECT min(id) FROM orders")
    target.execute(f"UPDATE orders SET note = 'other' WHERE id = {first}")
    for sides in [(shop, target), (target, shop)]:
        expect(verify(*sides, "-t", "orders"), ("changed", (first,), ["note"]))


@pytest.mark.only("odbc-sqlite")
def test_no_branch_gives_its_affinity_to_another(db):
    db.execute("CREATE TABLE t (n INTEGER, r REAL)", "INSERT INTO t VALUES (1, 1.5)")
    sql = "WITH s AS (SELECT * FROM t) SELECT r FROM s UNION ALL SELECT n FROM s ORDER BY r"
    assert read(db, "-q", sql).ok().result.rows == [("1",), ("1.5",)]
    sql = "SELECT * FROM (SELECT n FROM t UNION ALL SELECT '007')"
    assert read(db, "-q", sql).ok().result.rows == [("1",), ("007",)]

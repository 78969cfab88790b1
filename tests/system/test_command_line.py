"""Flags, messages, the summary and bad input."""

import json
import os
import pty
import re
import socket
import subprocess
from pathlib import Path

import pytest
from command import PROMPT, Running, check, check_table, partread, plan, read, tree
from databases import ROOT
from proxy import Proxy

SERVERS = pytest.mark.only("postgresql", "mysql")


def test_a_url_that_is_taken_for_a_sqlite_path_shows_no_password():
    for source in ("sqlite://me:sesame@shop.db", "me:sesame@host/shop.db"):
        assert "sesame" not in partread("read", source, "-t", "orders").refused("shop.db").err


def test_no_break_spaces_are_named(local):
    read(local, "-q", "SELECT\u00a0*\u00a0FROM\u00a0orders").refused("no-break")


COMMANDS = ("read", "copy", "follow", "verify", "plan", "ddl", "tables", "drivers")


def test_version():
    assert re.fullmatch(rb"partread \d+\.\d+\.\d+\n", partread("--version").ok().out)


def test_help_has_examples_and_the_man_page_has_every_flag():
    texts = [
        partread(*command, "--help").ok().out.decode() for command in ([], *([name] for name in COMMANDS))
    ]
    assert all("Examples:\n  partread " in text for text in texts)
    manual = (ROOT / "docs/partread.1.scd").read_text()
    assert set(re.findall(r"--[a-z-]+", "".join(texts))) == set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.quick
def test_drivers():
    drivers = json.loads(partread("drivers", "--json").ok().out)
    assert {d["name"] for d in drivers if d["available"]} == {
        "postgresql",
        "mysql",
        "sqlite",
        "hive",
        "cassandra",
        "odbc",
        "csv",
        "delta",
        "parquet",
        "arrow",
        "jsonl",
    }
    text = partread("drivers").ok().out.decode()
    assert all(d["client"] in text for d in drivers)


@pytest.mark.quick
def test_summary_and_closing_line(shop):
    outcome = check_table(shop, "orders", "-k", "id", "-n", 4, "-j", 2, "--split", "range")
    summary = outcome.summary
    expected = {"version": 1, "status": "ok", "error": None, "rows": 3000, "split": "range", "key": ["id"]}
    expected |= {"jobs": 2, "snapshot": "shared", "retries": 0, "warnings": []}
    assert {name: summary[name] for name in expected} == expected
    assert [part["index"] for part in summary["slices"]] == [0, 1, 2, 3]
    assert summary["seconds"] > 0
    assert len(outcome.out) - 100 < summary["bytes"] <= len(outcome.out)
    assert re.fullmatch(r"partread: read 3,000 rows .*\n", outcome.err)


def test_a_failure_has_a_summary_of_the_same_shape(local):
    good = read(local, "-t", "orders").ok().summary
    for args in (["-t", "nothing"], ["-t", "orders", "-j", "0"], ["--nonsense"], []):
        outcome = read(local, *args).refused("")
        assert outcome.summary.keys() | {"table"} == good.keys()
        assert outcome.summary["error"] in outcome.err


def test_a_bad_summary_path_is_refused_before_the_read(local):
    read(local, "-t", "orders", "-o", "out.csv", "--summary", "missing/s.json").refused("summary")
    read(local, "-t", "orders", "-o", "out.csv", "--summary", "./out.csv").refused("summary")
    assert tree() == {}


def test_the_summary_never_replaces_a_database(local):
    data = Path(local.path).read_bytes()
    Path("a.db").write_bytes(data)
    # The last has lost the value of --summary.
    for source in (["a.db"], ["sqlite:a.db"], ["env:S"], []):
        partread("read", "--summary", "a.db", *source, "-t", "orders", env={"S": "a.db"}).refused("database")
    assert tree() == {"a.db": data}


def test_the_summary_stays_out_of_the_output(local):
    os.mkdir("out")
    for folder in ("out", "new"):
        read(local, "-t", "orders", "-o", f"{folder}/", "--summary", f"{folder}/s.json").refused("inside")
    with open("rows.csv", "wb") as rows:
        read(local, "-t", "orders", "--summary", "rows.csv", stdout=rows).refused("replace the output")
    assert tree() == {"out": None, "rows.csv": b""}


def test_a_summary_on_standard_error_that_is_a_file(local):
    summary, closing = read(local, "-t", "orders", "--summary", "/dev/stderr").ok().err.split("partread: ")
    assert json.loads(summary)["rows"] == 3000
    assert closing.startswith("read 3,000 rows")


def test_quiet_and_verbose(local):
    args = ["-q", "SELECT * FROM orders LIMIT 5", "-n", 2]
    quiet = read(local, *args, "--quiet").ok()
    assert quiet.err == ""
    assert "LIMIT" in quiet.warning.upper()
    assert read(local, "-t", "orders", "-n", 4, "--verbose").ok().err.count("\n") > 4


@pytest.mark.threads
@pytest.mark.only("mariadb")
def test_progress_on_a_terminal(big):
    controller, terminal = pty.openpty()
    with Proxy(big) as proxy:
        args = ["read", proxy.db.url, "-t", "big", "-n", 4, "-j", 2, "-o", "out.csv"]
        with Running(*args, stderr=terminal, env={"TERM": "xterm"}) as running:
            os.close(terminal)
            proxy.await_held(running)
            shown = b""
            for _ in range(100):
                shown += os.read(controller, 4096)
                if re.search(rb"\rreading +\[[#.]+\] +\d+% +[\d,]+ rows .*B/s .* left", shown):
                    break
            else:
                pytest.fail(f"no progress bar in {shown[-300:]}")
            proxy.release()
            running.finish().ok()
    os.close(controller)


def test_plan(shop):
    made = plan(shop, "-t", "orders", "-n", 3, "--split", "range", "-o", "ignored.parquet", "--no-header")
    assert (made["version"], made["split"], made["key"], made["ordered"]) == (1, "range", ["id"], False)
    assert "primary key" in made["reason"]
    assert [part["index"] for part in made["slices"]] == [0, 1, 2]
    assert made["steps"].keys() == {"parsed", "optimized", "physical", "exchanges", "max_rows"}
    text = partread("plan", shop.url, "-t", "orders", "-n", 3, "--split", "range").ok().out.decode()
    assert all(part in text for part in (made["reason"], *(s["sql"] for s in made["slices"])))
    assert tree() == {}


def test_plan_warns_when_each_slice_scans_the_table(shop):
    made = plan(shop, "-t", "orders", "-k", "cents", "--split", "range", "-n", 4)
    assert re.search("scan|whole", " ".join(made["warnings"] + made["notes"]))


def test_source_from_a_variable_and_query_from_standard_input(shop):
    Path("q.sql").write_text("SELECT * FROM orders")
    with open("q.sql") as sql:
        outcome = partread("read", "env:SHOP", "-f", "-", env={"SHOP": shop.url}, stdin=sql).ok()
    shop.assert_same(outcome.result, shop.query("SELECT * FROM orders"))


def test_a_sqlite_path_is_a_source_and_a_missing_one_is_not_made(local):
    assert partread("read", local.path, "-t", "regions").ok().summary["rows"] == 8
    partread("read", "missing.db", "-t", "regions").refused("missing.db")
    assert tree() == {}
    Path("text.db").write_text("not a database, though long enough to have a header\n" * 20)
    partread("read", "text.db", "-t", "regions").refused("not a.* database")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "no command"),
        (["raed"], "unknown command"),
        (["read"], "no source"),
        (["read", "a.db", "--tabel", "t"], "did you mean --table"),
        (["read", "a.db", "-t", "t", "-n", "0"], "--slices"),
        (["read", "a.db", "-t", "t", "-n", "10001"], "10000"),
        (["read", "a.db", "-t", "t", "-j", "257"], "256"),
        (["read", "a.db", "-t", "t", "-q", "SELECT 1"], "cannot go together"),
        (["read", "a.db", "-f", "/dev/zero"], "limit"),
        (["read", "a.db", "-f", "missing.sql"], "missing.sql"),
        (["read", "env:PARTREAD_NOT_SET", "-t", "t"], "PARTREAD_NOT_SET"),
        (["read", "unknown://user:very-secret@127.0.0.1/db", "-t", "t"], "source"),
        (["read", "missing/"], "no folder missing/"),
        (["read", "orders.json"], "give --in-format jsonl"),
        (["verify", "a.db", "b.db", "-t", "t", "--into", "u"], "--target-table"),
        (["read", "a.csv", "--by", "d", "--per", "month", "--from", "2024-01"], "same date for one period"),
    ],
)
def test_bad_calls(args, cause):
    partread(*args, seconds=PROMPT).refused(cause)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-t", "nothing"], "nothing"),
        (["-t", "orders; DROP TABLE orders"], "table|name"),
        (["-t", "orders", "-k", "nothing"], "nothing"),
        (["-t", "orders", "--columns", "id,nothing"], "nothing"),
        (["-t", "orders", "--where", "nothing = 1"], "nothing"),
        (["-t", "orders", "--where", "1=1) OR (1=1"], "parenthes|condition|--where"),
        (["-t", "orders", "--where", "1=1; DELETE FROM orders"], "statement|semicolon|condition|--where"),
        (["-t", "orders", "-k", "status", "--split", "modulus"], "integer"),
        (["-t", "orders", "-k", "id", "--lower", "x", "--upper", "y"], "lower|bound"),
        (["-t", "orders", "--setup", "NONSENSE"], "nonsense|setup|set-up"),
        (["-q", "SELECT nothing_here FROM orders"], "nothing_here"),
        (["-q", "SELECT FROM WHERE"], "syntax"),
        (["-q", "SELECT 'open"], "quot|string|terminat|clos"),
        (["-q", "SELECT 1; SELECT 2"], "statement"),
        (["-q", "-- only a comment"], "select|empty"),
        (["-q", "DELETE FROM orders"], "select|writ|read"),
        (["-q", "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone"], "select|writ|read"),
        (["-q", "SELECT * INTO copied FROM orders"], "into|writ|read"),
        (["-q", "SELECT [[param:day]]"], "day"),
    ],
)
def test_bad_input(shop, args, cause):
    read(shop, *args, "-o", "out.csv").refused(cause)
    assert tree() == {}
    assert shop.value("SELECT count(*) FROM orders") == "3000"


def test_sql_past_the_limits_is_refused_at_once(local):
    Path("deep.sql").write_text("SELECT " + "(" * 500_000 + "1" + ")" * 500_000)
    read(local, "-f", "deep.sql", seconds=PROMPT).refused("nest|deep")
    Path("long.sql").write_text("SELECT 1" + " " * (5 << 20))
    read(local, "-f", "long.sql", seconds=PROMPT).refused("limit")
    Path("wide.sql").write_text("SELECT 1", encoding="utf-16")
    read(local, "-f", "wide.sql").refused("UTF-16")


@SERVERS
def test_a_function_that_writes_is_refused(db):
    db.execute("CREATE TABLE log (n integer)")
    if db.family == "postgresql":
        db.execute("CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'INSERT INTO log VALUES (1) RETURNING 1'")
    else:
        db.run(
            "DELIMITER //\n"
            "CREATE FUNCTION f() RETURNS int DETERMINISTIC BEGIN INSERT INTO log VALUES (1); RETURN 1; END//"
        )
    read(db, "-q", "SELECT f()").refused("read.only")
    assert db.value("SELECT count(*) FROM log") == "0"


@pytest.mark.quick
@SERVERS
def test_bad_credentials(shop):
    read(shop.but(password="not-the-password"), "-t", "orders").refused("password")
    read(shop.but(name="nowhere"), "-t", "orders").refused("nowhere")


@SERVERS
def test_an_unreachable_server(shop):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        read(shop.but(port=unused.getsockname()[1]), "-t", "orders", seconds=PROMPT).failed(3, "connect")


@SERVERS
def test_the_password_is_never_shown(shop):
    shown = [
        partread("plan", shop.url, "-t", "orders", "--verbose").ok(),
        partread("plan", shop.url, "-t", "orders", "--json").ok(),
        read(shop, "-t", "orders", "--verbose", "-o", "out/").ok(),
        read(shop, shop.url).refused("source"),
        read(shop, "-t", "orders", "-o", shop.url).refused("URL"),
        read(shop, "-t", shop.url).refused("URL"),
        read(shop, "-t", "orders", "-j", shop.url).refused("--jobs"),
        partread(shop.url).refused("command"),
        partread("read", "env:S", "-t", "nothing", env={"S": shop.url}).refused("nothing"),
        partread("read", f"{shop.url}?nonsense=1", "-t", "orders").refused(""),
        partread("read", f"{shop.url}%zz", "-t", "orders").refused(""),
        read(shop.but(password=shop.password + "%zz"), "-t", "orders").refused(""),
        read(shop.but(scheme="x" + shop.scheme), "-t", "orders").refused(""),
    ]
    everything = repr([(o.out, o.err, o.summary) for o in shown]) + repr(tree())
    assert shop.password not in everything


def test_odd_names_stay_names(db):
    table, key, other = (db.quote(name) for name in ('My "Table`; --', "Ключ, a.b", "select"))
    db.execute(
        f"CREATE TABLE {table} ({key} integer PRIMARY KEY, {other} integer)",
        f"INSERT INTO {table} SELECT n, n % 5 FROM {db.numbers(1000)}",
    )
    for method in ("auto", "range", "modulus", "hash"):
        assert check_table(db, table, "--split", method, "-n", 3).is_parallel
    assert check_table(db, table, "--split", "value", "-k", other).is_parallel
    oracle = f"SELECT {other}, {key} FROM {table}"
    assert check(db, oracle, "-t", table, "--columns", f"{other},{key}", "-k", key, "-n", 3).is_parallel


def test_a_table_with_its_owner_and_in_the_databases_case(shop):
    name = {"postgresql": "Public.ORDERS", "mysql": "shop.orders", "sqlite": "main.Orders"}[shop.family]
    assert check_table(shop, name, "-k", "ID", "-n", 3).is_parallel


def test_a_closed_standard_output_is_an_error(local):
    outcome = read(
        local, "-t", "orders", before=["sh", "-c", 'exec "$@" >&-', "sh"], stdout=subprocess.DEVNULL
    )
    outcome.refused("standard output")

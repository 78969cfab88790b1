"""--all, --tables, --names and --config, and the commands tables, verify and plan with several tables."""

import json
import os
from pathlib import Path

import pytest
from command import Running, output_of, partread, plan, read, wait_until
from loading import contents, tables
from proxy import Proxy
from test_several_tables import BOTH, ROWS, make_accounts, start_writing
from verifying import lines_of, verify

pytestmark = pytest.mark.newest
on_postgresql = pytest.mark.only("postgresql")


@pytest.fixture
def target(connect, engine):
    return connect(engine).create("whole")


def make_shop(db):
    line, price = db.quote("InvoiceLine"), db.quote("UnitPrice")
    db.execute(
        f"CREATE TABLE {line} (id integer, part integer, {price} integer, PRIMARY KEY (id, part))",
        f"INSERT INTO {line} SELECT n, 1, n FROM {db.numbers(900)}",
        "CREATE TABLE notes (note varchar(9))",
        "CREATE TABLE partread_state (n integer)",
        "CREATE VIEW recent AS SELECT * FROM notes",
    )


def names_in(outcome):
    return [table["name"] for table in outcome.ok().summary["tables"]]


@pytest.mark.odbc
def test_tables_lists_what_all_reads(db):
    make_shop(db)
    db.analyze(db.quote("InvoiceLine"))
    listed = json.loads(partread("tables", db.url, "--json").ok().out)
    assert [(t["name"], t["primary_key"]) for t in listed] == [("InvoiceLine", ["id", "part"]), ("notes", [])]
    assert 600 < listed[0]["rows"] < 1200
    shown = partread("tables", db.url, "--tables", "Inv*").ok().out.decode().splitlines()
    assert len(shown) == 2
    assert shown[1].endswith("id, part")
    assert names_in(read(db, "--all", "-o", "out/")) == ["InvoiceLine", "notes"]
    db.assert_same(output_of("out/InvoiceLine"), db.query(f"SELECT * FROM {db.quote('InvoiceLine')}"))
    assert [each["table"] for each in plan(db, "--all")["tables"]] == ["InvoiceLine", "notes"]


def test_names_are_spelled_in_folders_and_tables(db, target):
    make_shop(db)
    read(
        db, "--tables", "Inv*", "--names", "snake", "--where", f"{db.quote('UnitPrice')} = 7", "-o", "out/"
    ).ok()
    assert Path("out/invoice_line/part-00000.csv").read_text() == "id,part,unit_price\n7,1,7\n"
    partread("copy", db.url, target.url, "--all", "--names", "snake").ok()
    assert tables(target) == {"invoice_line", "notes"}
    assert target.value("SELECT sum(unit_price) FROM invoice_line") == str(900 * 901 // 2)
    verify(db, target, "--all", "--names", "snake").ok()
    assert verify(db, target, "--all").summary["source_only_tables"] == ["InvoiceLine"]


@pytest.mark.parametrize("command", ["read", "copy", "verify", "ddl"])
@pytest.mark.parametrize("twins", ["tables", "columns"])
def test_names_that_would_collide_are_refused(db, target, command, twins):
    first, second = db.quote("UnitPrice"), db.quote("unit_price")
    if twins == "tables":
        db.execute(f"CREATE TABLE {first} (n integer)", f"CREATE TABLE {second} (n integer)")
    else:
        db.execute(f"CREATE TABLE unit_price ({first} integer, {second} integer)")
    target.execute("CREATE TABLE unit_price (n integer, unit_price integer)")
    rest = {"read": ["-o", "out/"], "ddl": []}.get(command, [target.url])
    partread(command, db.url, *rest, "--all", "--names", "snake").refused("unit_price")
    assert (os.listdir(), contents(target)) == ([], {"unit_price": []})


@pytest.mark.threads
@pytest.mark.parametrize("rows", [30, 30000])
def test_verify_names_each_difference_with_its_table(db, target, rows):
    for name in "abcd":
        db.execute(
            f"CREATE TABLE {name} (id integer PRIMARY KEY, n integer)",
            f"INSERT INTO {name} SELECT n, n FROM {db.numbers(rows if name in 'ab' else 0)}",
        )
    partread("copy", db.url, target.url, "--all").ok()
    db.analyze("a", "b")
    assert verify(db, target, "--all").ok().summary["rows"] == 2 * rows
    target.execute(
        "DELETE FROM a WHERE id = 3", "UPDATE b SET n = 0 WHERE id = 4", "INSERT INTO c VALUES (5, 5)"
    )
    outcome = verify(db, target, "--all")
    assert outcome.code == 1
    assert [(line["table"], line["kind"], line["key"]["id"]) for line in lines_of(outcome)] == [
        ("a", "missing", "3"),
        ("b", "changed", "4"),
        ("c", "extra", "5"),
    ]
    assert [t["target_rows"] for t in outcome.summary["tables"]] == [rows - 1, rows, 1, 0]
    assert len(lines_of(verify(db, target, "--all", "--max-differences", 2))) == 2
    target.execute("DROP TABLE d")
    assert verify(db, target, "--tables", "d").code == 1


def test_verify_sees_each_side_in_one_state(db, target):
    """A target that the writer has passed by lacks as much in one table as it has over in the other."""
    make_accounts(target)
    with start_writing(db):
        wait_until(lambda: db.value("SELECT sum(amount) FROM a") != str(100 * ROWS), "the writer has begun")
        for _ in range(5):
            lines = lines_of(verify(db, target, *BOTH, "--show-values", "--max-differences", 2 * ROWS))
            assert {line["table"] for line in lines} == {"a", "b"}
            assert sum(int(line["source"]["amount"]) - 100 for line in lines) == 0


def test_the_largest_table_is_read_first_and_alone_is_sliced(db):
    for name, rows in (("a", 10), ("b", 2000), ("c", 60000)):
        db.execute(
            f"CREATE TABLE {name} (id integer PRIMARY KEY, n integer)",
            f"INSERT INTO {name} SELECT n, n FROM {db.numbers(rows)}",
        )
    db.analyze("a", "b", "c")
    said = read(db, "--all", "-j", 1, "-v", "-o", "out/").ok().err.splitlines()
    assert [line.split(": ")[1] for line in said if "a slice of" in line] == ["c", "b", "a"]
    slices = [each["table"] for each in read(db, "--all", "-j", 3, "-o", "out/").ok().summary["slices"]]
    assert (slices.count("a"), slices.count("b"), slices.count("c") > 1) == (1, 1, True)


@on_postgresql
def test_schemas_are_kept_or_chosen(db, target):
    db.execute("CREATE SCHEMA sales", "CREATE TABLE t AS SELECT 1 n", "CREATE TABLE sales.t AS SELECT 2 n")
    assert names_in(read(db, "--all", "-o", "out/")) == ["t", "sales.t"]
    assert output_of("out/sales.t").rows == [("2",)]
    partread("copy", db.url, target.url, "--all").ok()
    assert target.value("SELECT (SELECT n FROM t) * 10 + n FROM sales.t") == "12"
    verify(db, target, "--all").ok()
    partread("copy", db.url, target.url, "--all", "--into-schema", "one").refused("collide")
    chosen = ("--tables", "sales.*", "--into-schema", "one")
    partread("copy", db.url, target.url, *chosen).ok()
    assert target.value("SELECT n FROM one.t") == "2"
    verify(db, target, *chosen).ok()
    target.execute("UPDATE one.t SET n = 3")
    assert verify(db, target, *chosen).code == 1


@pytest.mark.only("mysql")
def test_a_glob_may_name_another_database(db, target):
    db.execute("CREATE TABLE t AS SELECT 1 n")
    target.execute("CREATE TABLE t AS SELECT 2 n")
    assert names_in(read(db, "--all", "--tables", "whole.*", "-o", "out/")) == ["t", "whole.t"]
    assert output_of("out/whole.t").rows == [("2",)]


@on_postgresql
def test_rows_that_move_into_a_new_table_at_the_start_are_not_lost(db):
    db.execute("CREATE TABLE old AS SELECT 1 n")
    db.execute("CREATE VIEW other AS SELECT 1 one")
    with db.session() as migration:
        # The listing passes this lock, and the first look at the table waits for it.
        migration.execute("BEGIN; CREATE TABLE new AS SELECT * FROM old")
        migration.execute("DELETE FROM old; LOCK other")
        with Running(
            "read", db.url, "--all", "--where", "EXISTS (SELECT FROM other)", "-o", "out/"
        ) as running:
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            wait_until(lambda: db.value(waiting) == "1", "the read waits")
            migration.execute("COMMIT")
            outcome = running.finish().ok()
    assert "the table new was made" in outcome.warning
    assert {t["name"]: t["rows"] for t in outcome.summary["tables"]} == {"new": 1, "old": 0}


@pytest.fixture
def vast(db):
    """More tables than each job may lock. The first is read first, and is large enough to hold a read up."""
    db.execute(
        "CREATE TABLE first AS SELECT repeat('x', 1000) pad FROM generate_series(1, 20000)",
        "CREATE TABLE parts (n int) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF parts DEFAULT",
        "INSERT INTO parts VALUES (1)",
        ";".join(f"CREATE TABLE t{n} AS SELECT 1 n" for n in range(510)),
    )
    return db


@on_postgresql
@pytest.mark.release
def test_the_leader_alone_keeps_many_tables_safe(vast):
    with (
        Proxy(vast, limit=4_000_000) as proxy,
        Running("read", proxy.db.url, "--all", "-j", 1, "-o", "out/") as running,
    ):
        proxy.await_held(running, 1)
        holders = "SELECT count(*), min(pid) FROM pg_locks WHERE relation = '{}'::regclass"
        (count, leader), in_part = (vast.query(holders.format(name)).rows[0] for name in ("t7", "part"))
        assert (count, in_part) == ("1", ("1", leader))
        vast.execute(
            f"SELECT pg_terminate_backend({leader})", "BEGIN; TRUNCATE t7; INSERT INTO t7 VALUES (2); COMMIT"
        )
        proxy.release()
        assert "kept the tables locked was lost" in running.finish().ok().warning
    assert output_of("out/t7").rows == [("2",)]


@on_postgresql
@pytest.mark.release
def test_a_job_does_not_wait_for_ever_behind_ddl(vast):
    with (
        Proxy(vast, limit=4_000_000) as proxy,
        Running("read", proxy.db.url, "--all", "-j", 1, "-o", "out/") as running,
        vast.session() as other,
    ):
        proxy.await_held(running, 1)
        other.send("ALTER TABLE t7 ADD added int DEFAULT 5")
        wait_until(
            lambda: vast.value("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1", "the DDL waits"
        )
        proxy.release()
        assert "starting again" in running.finish().ok().warning
        other.wait()
    assert output_of("out/t7").rows == [("1", "5")]


def test_one_config_file_serves_each_command(db, target):
    make_accounts(db)
    Path("run.ini").write_text(
        "[partread]\nsource = env:SHOP\ntarget = env:MART\nmode = replace\nquiet = true\n\n"
        "[table a]\ninto = first\nwhere = id <= 10\n\n[table b]\nmode = upsert\n"
    )

    def run(command, *flags):
        return partread(command, "--config", "run.ini", *flags, env={"SHOP": db.url, "MART": target.url}).ok()

    assert b"first" in run("ddl").out
    assert run("copy").err == ""
    assert {name: len(rows) for name, rows in contents(target).items()} == {"first": 10, "b": ROWS}
    assert [(t["inserted"], t["deleted"]) for t in run("copy").summary["tables"]] == [(10, 10), (0, 0)]
    assert run("verify").summary["rows"] == run("read", "-o", "out/").summary["rows"] == ROWS + 10
    assert run("read", "-t", "a").out.count(b"\n") == 11
    assert (
        len(json.loads(run("plan", "--json").out)["tables"])
        == len(json.loads(run("tables", "--json").out))
        == 2
    )


@pytest.mark.only("sqlite")
def test_a_config_file_may_be_a_pipe_and_is_never_the_summary(db):
    make_accounts(db)
    Path("run.ini").write_text(f"source = {db.url}\n[table a]\nwhere = id = 1\n")
    with Path("run.ini").open() as config:
        assert partread("read", "--config", "-", stdin=config).ok().out == b"id,amount\n1,100\n"
    partread("read", "--config", "run.ini", "--summary", "run.ini").refused("--summary would replace")
    Path("run.ini").write_text("source = postgresql://me:longpassword@127.0.0.1:1/x\nmood = mirror\n")
    assert (
        "longpassword" not in partread("copy", "--config", "run.ini").refused("line 2: unknown key mood").err
    )

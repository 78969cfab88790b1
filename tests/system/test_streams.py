"""Arrow streams and saved plans, through the C API."""

import errno
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from command import PATIENT, output_of, wait_until
from databases import ENVIRONMENT
from installed import build_program
from proxy import Proxy
from samples import BIG, ORDERS

SERVERS = pytest.mark.only("postgresql", "mysql")
POSTGRESQL = pytest.mark.only("postgresql")
ALL_IDS = list(range(1, BIG + 1))
INPUT = 2


class Client:
    """A stream_client, which must end cleanly and print nothing of its own."""

    def __init__(self, program, db, env=None, **options):
        self.errors = Path(f"errors-{id(self)}")
        with self.errors.open("wb") as errors:
            self.process = subprocess.Popen(
                [program],
                env={**ENVIRONMENT, "LC_ALL": "C", **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                bufsize=1,
            )
        self.set(source=db.url, **options)

    def send(self, command):
        self.process.stdin.write(f"{command}\n")

    def answer(self):
        word, _, rest = self.process.stdout.readline().strip().partition(" ")
        assert word in ("ok", "error"), self.errors.read_text()
        return word, rest

    def do(self, *commands):
        for command in commands:
            self.send(command)
            word, rest = self.answer()
            assert word == "ok", rest
        return rest

    def fails(self, command, code, pattern):
        self.send(command)
        word, rest = self.answer()
        assert word == "error", command
        assert re.match(f"{code} .*{pattern}", rest), rest

    def set(self, **options):
        self.do(*(f"set {name} {value}" for name, value in options.items()))

    def json(self, command):
        return json.loads(self.do(command))

    def read_slice(self, plan, index):
        return int(self.do("new", f"use {index} {json.dumps(plan)}", "stream", "take -1"))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure is not None:
            self.process.kill()
        out, _ = self.process.communicate(timeout=PATIENT)
        assert failure is not None or (self.process.returncode, out, self.errors.read_text()) == (0, "", "")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return build_program(Path(__file__).with_name("stream_client.c"), tmp_path_factory.mktemp("c") / "client")


def ids():
    """What the clients have taken since the last call."""
    found = list(map(int, Path("ids").read_text().split()))
    os.truncate("ids", 0)
    return found


def make_small(db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY)", f"INSERT INTO t SELECT n FROM {db.numbers(1000)}")


@pytest.mark.threads
def test_a_stream_has_every_row_in_order(program, big):
    with Client(program, big, query="SELECT * FROM big ORDER BY id", slices=6, jobs=3, memory="2M") as client:
        client.do("new", "stream", "take -1")
        assert client.do("take -1") == "0"
        summary = client.json("summary")
    assert ids() == ALL_IDS
    assert (summary["status"], summary["snapshot"], summary["rows"]) == ("ok", "shared", BIG)
    assert len(summary["slices"]) == 6


@pytest.mark.threads
def test_runs_go_on_side_by_side_and_leave_the_process_as_it_was(program, shop):
    with Client(program, shop, table="orders", slices=4, jobs=2) as client:
        before = client.do("process")
        # GLib sets itself up on first use, behind atomics that ThreadSanitizer cannot see.
        client.do("new", "stream", "take -1", "release")
        assert client.do("together").split() == [str(ORDERS)] * 4
        assert client.do("process") == before


@pytest.mark.threads
def test_a_release_or_a_cancel_ends_the_queries(program, big):
    endless = "SELECT id, pad FROM big CROSS JOIN (SELECT id AS n FROM big) endless_marker"
    with Client(program, big, query=endless, key="id", split="modulus", slices=2) as client:
        before = client.do("process")
        client.do("new", "stream", "take 2")
        assert big.family == "sqlite" or big.running("endless_marker") == 2
        client.do("release")
        assert client.json("summary")["status"] == "cancelled"
        assert client.do("process") == before

        client.do("new", "stream", "take 1")
        client.fails("cancel", errno.ECANCELED, "cancelled")
        if big.family != "sqlite":
            wait_until(lambda: big.running("endless_marker") == 0, "no query is left")


def test_failures_reach_the_caller(program, db):
    make_small(db)
    with Client(program, db, table="nothing") as client:
        client.do("new")
        client.fails("stream", INPUT, "no table or view")
        client.set(table="t", types="id:int8", slices=4)
        client.do("new", "stream")
        for _ in range(2):
            client.fails("take -1", errno.EINVAL, "id")
        client.fails("stream", INPUT, "has been used")
        for name, value in (("null", "x"), ("output", "out.csv")):
            client.set(**{name: value})
            client.do("new")
            client.fails("stream", INPUT, f"{name} is for files")


@pytest.mark.threads
@SERVERS
@pytest.mark.parametrize("order", ["", " ORDER BY id"])
def test_a_lost_connection_doubles_no_row(program, big, order):
    """The slice at the head has sent rows, and is an error. One that waits its turn is read again."""
    options = {"query": f"SELECT * FROM big{order}", "key": "id", "slices": 2, "jobs": 2}
    with Proxy(big, 5_000_000) as proxy, Client(program, proxy.db, **options) as client:
        client.do("new", "stream", "take 1")
        wait_until(lambda: len(proxy.held) == 2, "both slices are in mid-read", PATIENT)
        # The last range has no upper bound.
        listing = {
            "postgresql": "SELECT client_port FROM pg_stat_activity WHERE query",
            "mysql": "SELECT substring_index(host, ':', -1) FROM information_schema.processlist WHERE info",
        }[big.family]
        ports = {int(port) for (port,) in big.query(f"{listing} LIKE '%>= %'").rows if port}
        [last] = ports & set(proxy.held)
        big.kill(last)
        proxy.release()
        if order:
            client.do("take -1")
            assert ids() == ALL_IDS
            assert client.json("summary")["retries"] == 1
        else:
            client.fails("take -1", errno.EIO, "cannot take its rows back")
            taken = ids()
            assert len(taken) == len(set(taken))


@pytest.mark.threads
@POSTGRESQL
def test_other_processes_join_a_held_snapshot(program, db):
    make_small(db)
    with Client(program, db, query="SELECT * FROM t ORDER BY id", slices=3) as holder:
        plan = holder.json("hold")
        assert db.password not in json.dumps(plan)
        assert (plan["version"], plan["snapshot"], plan["ordered"]) == (1, "shared", True)
        db.execute("UPDATE t SET id = -id")
        with Client(program, db) as node:
            assert all(node.read_slice(plan, index) > 0 for index in range(3))
            assert ids() == list(range(1, 1001))

            node.set(output="out.csv")
            node.do("new", f"use 0 {json.dumps(plan)}", "read")
            assert output_of("out.csv").rows[0] == ("1",)
            assert node.json("summary")["snapshot"] == "shared"

            # The id alone would be that of a snapshot which is not the plan's.
            other = {**plan, "snapshot_name": re.sub(r";\d+:", ";3:", plan["snapshot_name"])}
            node.do("new", f"use 0 {json.dumps(other)}")
            node.fails("read", INPUT, "snapshot has ended")

            holder.do("let-go")
            held = "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass"
            wait_until(lambda: db.value(held) == "0", "the server has seen the holder go")
            node.do("new", f"use 1 {json.dumps(plan)}")
            node.fails("read", INPUT, "snapshot has ended")


@pytest.mark.only("pgbouncer")
def test_a_snapshot_is_held_through_a_pooler(program, connect, engine):
    direct = connect("postgresql")
    make_small(direct)
    with Client(program, connect(engine).but(name="transaction"), table="t", slices=3) as client:
        plan = client.json("hold")
        direct.execute("DELETE FROM t")
        assert sum(client.read_slice(plan, index) for index in range(3)) == 1000
    direct.execute("DROP TABLE t")


@POSTGRESQL
def test_one_slice_and_counted_values_are_held_too(program, db):
    make_small(db)
    db.execute("CREATE TABLE empty (id integer)")
    for options, rows in [
        ({"table": "t", "split": "none"}, 1000),
        ({"query": "SELECT id, id % 3 AS k FROM t", "key": "k", "split": "value"}, 1000),
        ({"table": "empty", "key": "id", "split": "value"}, 0),
    ]:
        with Client(program, db, **options) as client:
            plan = client.json("hold")
            db.execute("INSERT INTO t VALUES (0)", "INSERT INTO empty VALUES (0)")
            assert sum(client.read_slice(plan, n) for n in range(plan["slice_count"])) == rows
            db.execute("DELETE FROM t WHERE id = 0", "DELETE FROM empty")


@POSTGRESQL
def test_a_partition_attached_under_a_held_plan_is_an_error(program, db):
    db.execute(
        "CREATE TABLE p (id integer) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10)",
        "CREATE TABLE high AS SELECT 15 AS id",
    )
    with Client(program, db, table="p", split="none", retries=0) as client:
        plan = client.json("hold")
        db.execute("ALTER TABLE p ATTACH PARTITION high FOR VALUES FROM (10) TO (20)")
        client.do("new", f"use 0 {json.dumps(plan)}", "stream")
        client.fails("take -1", errno.EIO, "attached")


@pytest.mark.only("mysql", "sqlite")
def test_without_a_snapshot_to_join_there_is_one_slice(program, db):
    make_small(db)
    with Client(program, db, table="t", slices=4) as client:
        plan = client.json("hold")
        assert (plan["slice_count"], plan["snapshot"]) == (1, "single")
        assert "--snapshot off" in plan["warnings"][0]
        assert client.read_slice(plan, 0) == 1000

        client.set(snapshot="require")
        client.fails("hold", INPUT, "cannot share a snapshot")
        client.set(snapshot="off")
        apart = client.json("hold")
        assert (apart["slice_count"], apart["snapshot"]) == (4, "none")
        assert sum(client.read_slice(apart, n) for n in range(4)) == 1000

        db.execute("ALTER TABLE t RENAME COLUMN id TO other")
        client.do("new", f"use 0 {json.dumps(plan)}")
        client.fails("stream", INPUT, "columns of its plan")

    by_node = "SELECT * FROM t WHERE other % [[node-count]] = [[node-number]]"
    with Client(program, db, query=by_node, slices=2) as client:
        client.fails("hold", INPUT, "--snapshot off")


def test_a_saved_plan_is_input(program, shop):
    with Client(program, shop, table="orders") as client:
        plan = client.json("hold")
        text = json.dumps(plan)
        column = plan["columns"][0]

        def changed(**members):
            return json.dumps({**plan, **members})

        def with_sql(sql):
            return changed(slices=[{"index": 0, "sql": sql}])

        unusable = [
            *((text[:size], "damaged") for size in range(0, len(text), 97)),
            *((changed(**{name: 1.5}), "damaged") for name in ("slices", "columns", "types", "slice_count")),
            (changed(version=2), "format version 2"),
            (changed(slices=[]), "damaged"),
            (changed(snapshot="shared", snapshot_name=None), "damaged"),
            (changed(columns=[{**column, "type_id": 99}]), "damaged"),
            (changed(columns=[{**column, "type_id": 12, "precision": 2, "scale": 9}]), "damaged"),
            (changed(setup_count=1), "--setup"),
        ]
        client.do("new")
        for damaged, pattern in unusable:
            client.fails(f"use 0 {damaged}", INPUT, pattern)
        client.fails(f"use {plan['slice_count']} {text}", INPUT, "has no slice")

        for damaged, pattern in [
            (with_sql("DELETE FROM orders"), "not a SELECT"),
            (with_sql("SELECT 1; DELETE FROM orders"), "more than one statement"),
            (with_sql("SELECT * FROM orders FOR UPDATE"), "writes or locks"),
            (with_sql("SELECT 1"), "columns of its plan"),
            (changed(dialect="other"), "the plan is for other"),
            (changed(snapshot="shared", snapshot_name="'; --"), "damaged|cannot join"),
        ]:
            client.do("new", f"use 0 {damaged}")
            client.fails("stream", INPUT, f"({pattern})")
    assert shop.value("SELECT count(*) FROM orders") == str(ORDERS)


@pytest.fixture(scope="session")
def turkish(tmp_path_factory):
    """A locale with a decimal comma, and in which I is not the capital of i."""
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", folder / "tr_TR"], check=True)
    # glibc loses its copy of LOCPATH when a client library makes a locale. The name needs libc6-dbg.
    (folder / "leaks").write_text("leak:__argz_add_sep\n")
    leaks = f"suppressions={folder}/leaks:print_suppressions=0"
    return {"LOCPATH": str(folder), "LC_ALL": "tr_TR", "LSAN_OPTIONS": leaks}


def test_the_hosts_locale_changes_nothing(program, db, turkish):
    db.execute(
        "CREATE TABLE ITEMS (ID integer PRIMARY KEY, PRICE double precision)",
        f"INSERT INTO ITEMS SELECT n, n / 8.0 FROM {db.numbers(1000)}",
    )
    query = "SELECT DISTINCT ID, PRICE FROM ITEMS WHERE ID IS NOT NULL ORDER BY PRICE"
    options = {
        "query": query,
        "key": "PRICE",
        "lower": "0.5",
        "upper": "99.25",
        "slices": 4,
        "timeout": "90.5",
    }
    seen = []
    for env in ({}, turkish):
        with Client(program, db, env, **options, output="out.jsonl") as client:
            before = client.do("process")
            assert before.startswith("0,5" if env else "0.5")
            client.do("new", "read")
            summary = client.json("summary")
            assert client.do("process") == before
        seen.append((Path("out.jsonl").read_text(), [part["rows"] for part in summary["slices"]]))
    assert seen[0] == seen[1]
    assert len(seen[0][1]) == 4
    assert ":0.125}" in seen[0][0]


def test_a_closed_pipe_is_an_error_and_no_signal(program, samples):
    os.mkfifo("pipe")
    with Client(program, samples("sqlite", "big"), table="big", output="pipe") as client:
        client.do("new")
        client.send("read")
        with open("pipe", "rb") as pipe:
            pipe.read(1)
        word, message = client.answer()
        assert word == "error"
        assert "pipe" in message


@pytest.mark.release
@pytest.mark.only("sqlite")
def test_a_long_stream_holds_little_memory(program, big):
    endless = "SELECT id, pad FROM big CROSS JOIN (SELECT id AS n FROM big) copies"
    with Client(program, big, query=endless, key="id", split="modulus", slices=4, jobs=4) as client:
        assert int(client.do("new", "stream", "take 120")) > 2 * BIG
        status = Path(f"/proc/{client.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 64 * 1024

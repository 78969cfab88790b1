"""Delta Lake tables, in a folder and on S3. deltalake and Polars are the oracles."""

import collections
import datetime
import json
import os
import signal
from decimal import Decimal
from pathlib import Path

import pytest
from command import partread
from lake import Folder, Gate, Prefix, error

pytestmark = pytest.mark.conda
sqlite = pytest.mark.only("sqlite")
COLUMNS = "id, customer, placed, status, cents, note"
MONTHS = ("--by", "placed", "--per", "month")
APPEND, REPLACE, OVERWRITE = (("--mode", mode) for mode in ("append", "replace", "overwrite"))


@pytest.fixture(params=[Folder, Prefix])
def lake(request):
    return request.param()


@pytest.fixture
def disk():
    return Folder()


def writing(lake, db, sql, *flags):
    return ("read", db.url, "-q", sql, "--format", "delta", "-o", lake / "t/", *flags)


def orders(where="1=1"):
    return f"SELECT {COLUMNS} FROM orders WHERE {where}"


def as_text(rows, names):
    return collections.Counter(tuple(None if row[n] is None else str(row[n]) for n in names) for row in rows)


def holds(lake, db, sql, version=None):
    """Whether both readers find the query's rows."""
    expected = db.query(sql)
    found = [as_text(rows, expected.header) for rows in lake.ask("delta", lake / "t", version)]
    assert found[0] == found[1]
    return found[0] == collections.Counter(map(tuple, expected.rows))


def own_reading(lake, *flags):
    return [
        json.loads(line)
        for line in lake.run("read", lake / "t/", "--format", "jsonl", *flags).ok().out.splitlines()
    ]


@sqlite
@pytest.mark.threads
def test_modes_of_a_table_without_partitions(lake, shop):
    def run(where, *flags):
        return lake.run(*writing(lake, shop, orders(where), *flags))

    assert run("id < 1000", "-n", 4).ok().is_parallel
    run("1=1").refused("--mode append, replace or overwrite")
    assert run("id >= 1000", *APPEND, "--dry-run").ok().summary["outputs"][0]["rows"] == 1800
    run("id >= 1000", *APPEND).ok()
    assert holds(lake, shop, orders())
    assert holds(lake, shop, orders("id < 1000"), version=0)
    lake.run("verify", shop.url, lake / "t/", "-t", "orders").ok()
    run("0", *REPLACE).refused("--allow-empty")
    assert run("id < 5", *REPLACE).ok().summary["outputs"][0]["deleted"] == 3000
    assert holds(lake, shop, orders("id < 5"))
    run("0", *REPLACE, "--allow-empty").ok()
    assert holds(lake, shop, orders("0"))
    assert lake.run("read", lake / "t/").ok().out.decode() == COLUMNS.replace(" ", "") + "\n"
    lake.run(*writing(lake, shop, "SELECT * FROM regions", *OVERWRITE, "--by", "zone")).ok()
    assert holds(lake, shop, "SELECT * FROM regions")
    assert lake.unfinished() == []


@sqlite
def test_periods_are_replaced(lake, shop):
    spring = "placed BETWEEN '2023-02-01' AND '2023-04-30'"
    lake.run(*writing(lake, shop, orders("id < 1000"), *MONTHS)).ok()
    lake.run(*writing(lake, shop, orders(), *APPEND)).refused("partitioned by placed_month")
    lake.run(*writing(lake, shop, orders(), *MONTHS, *APPEND, "--zone", "Asia/Tokyo")).refused("--zone UTC")
    changed = orders("id >= 1000 AND placed NOT LIKE '2023-03%'")
    lake.run(*writing(lake, shop, changed, *MONTHS, *REPLACE, "--from", "2023-02", "--to", "2023-04")).ok()
    kept = f"CASE WHEN {spring} THEN id >= 1000 AND placed NOT LIKE '2023-03%' ELSE id < 1000 END"
    assert holds(lake, shop, f"SELECT *, substr(placed, 1, 7) AS placed_month FROM orders WHERE {kept}")
    lake.run("verify", shop.url, lake / "t/", "-q", orders(kept)).ok()


@sqlite
def test_partition_values_stay_text(lake, shop):
    sql = "SELECT id, note, customer % 2 AS odd FROM orders WHERE id < 200 AND note IS NOT ''"
    sql = sql.replace("note,", "replace(note, 'plain', 'a%20b/c=d~|<+>' || 'ż') AS note,")
    flags = ("--by", "note,odd", "--types", "odd:boolean,note:text")
    lake.run(*writing(lake, shop, sql, *flags)).ok()
    lake.run(*writing(lake, shop, sql, *flags, *REPLACE)).ok()
    assert holds(
        lake, shop, f"SELECT id, note, iif(odd, 'True', iif(NOT odd, 'False', NULL)) AS odd FROM ({sql})"
    )
    assert as_text(own_reading(lake), ["id", "note", "odd"]) == as_text(
        lake.ask("delta", lake / "t")[0], ["id", "note", "odd"]
    )
    lake.run(*writing(lake, shop, orders(), "--by", "note", *OVERWRITE)).refused("empty string")


@pytest.mark.only("postgresql")
def test_each_type(disk, db):
    db.execute(
        "CREATE TABLE t AS SELECT true b, 1::int2 s, 2 i, 3::int8 l, 1.5::real f, 0.1::float8 d, "
        "1.50::numeric(30,2) n, "
        "'\\x00ff'::bytea y, date '0001-01-01' dy, timestamp '2024-01-31 10:00:00.000001' t, "
        "timestamptz '2024-01-31 10:00+02' z, time '10:00' c, '{1,NULL}'::int[] a, '{\"k\": 1}'::jsonb j, "
        "'00000000-0000-0000-0000-000000000001'::uuid u, interval '1 day' v, 7::oid o"
    )
    disk.run(*writing(disk, db, "SELECT * FROM t")).ok()
    expected = [True, 1, 2, 3, 1.5, 0.1, Decimal("1.50"), b"\0\xff", datetime.date(1, 1, 1)]
    expected += [
        datetime.datetime(2024, 1, 31, 10, 0, 0, 1),
        datetime.datetime(2024, 1, 31, 8, tzinfo=datetime.UTC),
    ]
    expected += ["10:00:00", [1, None], '{"k": 1}', "00000000-0000-0000-0000-000000000001", "1 day", 7]
    assert [list(rows[0].values()) for rows in disk.ask("delta", disk / "t")] == [expected, expected]
    disk.run("verify", db.url, disk / "t/", "-t", "t").ok()


@sqlite
def test_new_columns(disk, shop):
    def run(columns, where, *flags):
        return disk.run(*writing(disk, shop, f"SELECT {columns} FROM orders WHERE {where}", *flags))

    run("id, cents", "id < 0").ok()
    run("id, cents, status", "id = 0", *APPEND).refused("lacks the column status; add --evolve")
    run("id, placed AS cents", "id = 0", *APPEND).refused("cents is date, but int64")
    run("id, status AS cents", "status = 'new'", *APPEND).refused("cents")
    run('id AS "a b"', "id = 0", *APPEND, "--evolve").refused("--names snake")
    run(
        "status, cents AS CENTS, id, placed AS at", "id >= 0", *APPEND, "--evolve", "--types", "at:timestamp"
    ).ok()
    new = "iif(id < 0, NULL, status) AS status, iif(id < 0, NULL, placed || ' 00:00:00') AS at"
    assert holds(disk, shop, f"SELECT id, cents, {new} FROM orders")
    assert sum(row["status"] is not None for row in own_reading(disk)) == int(
        shop.value("SELECT count(status) FROM orders WHERE id >= 0")
    )


@sqlite
def test_the_watermark_is_in_the_commit(lake, db):
    def night(*statements, flags=()):
        db.execute(*statements)
        watermark = ("--watermark", "id", "--state", "state.json")
        return lake.run(
            "read", db.url, "-t", "t", "--format", "delta", "-o", lake / "t/", *APPEND, *watermark, *flags
        ).ok()

    night("CREATE TABLE t (id integer PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    stale = Path("state.json").read_bytes()
    night("INSERT INTO t VALUES (3, 'c')")
    lake.ask("call", lake / "t", "create_checkpoint")
    lake.ask("call", lake / "t", "vacuum", 0, dry_run=False, enforce_retention_duration=False, full=True)
    Path("state.json").write_bytes(stale)
    assert night("INSERT INTO t VALUES (4, 'd')").summary["outputs"][0]["rows"] == 1
    assert holds(lake, db, "SELECT * FROM t")
    night("ALTER TABLE t ADD w text DEFAULT 'x'", "INSERT INTO t VALUES (5, 'e', 'y')", flags=["--evolve"])
    assert holds(lake, db, "SELECT * FROM t")
    assert len(lake.files("t/_partread")) == 1


@sqlite
def test_a_watermark_skips_no_row_that_a_restore_took(disk, db):
    def night(row):
        db.execute(f"INSERT INTO t VALUES ({row})")
        watermark = ("--watermark", "id", "--state", "a.json")
        return disk.run(*writing(disk, db, "SELECT id FROM t", *APPEND, *watermark))

    def go_on_from(value):
        state = json.loads(Path("a.json").read_text())
        Path("a.json").write_text(json.dumps(state | {"runs": 0, "value": value}))

    db.execute("CREATE TABLE t (id integer PRIMARY KEY)")
    night(1).ok()
    night(2).ok()
    disk.ask("call", disk / "t", "restore", 0)
    disk.ask("call", disk / "t", "create_checkpoint")
    assert "not all that the last run loaded" in night(3).err
    disk.ask("call", disk / "t", "restore", 1)
    night(4).ok()
    assert holds(disk, db, "SELECT id FROM t")
    disk.ask("call", disk / "t", "restore", 0)
    go_on_from("1")
    night(5).ok()
    night(6).ok()
    assert holds(disk, db, "SELECT id FROM t")
    disk.ask("call", disk / "t", "delete")
    night(7).ok()
    night(8).ok()
    assert holds(disk, db, "SELECT id FROM t")


@pytest.mark.parametrize("flags", [(), ("--by", "g")])
def test_rows_that_the_table_cannot_hold_are_rejected(disk, flags):
    schema = "[pa.field('id', pa.int8(), False), ('g', pa.string()), ('v', pa.decimal128(3, 1))]"
    disk.ask("write", disk / "t", [{"id": 1, "g": "a"}], schema, partition_by=list(flags[1:]))
    Path("a.csv").write_text("id,g,v\n2,a,1.25\n3,b,1.5\n,b,1\n400,c,1\n5,a,\n")
    call = ("read", "a.csv", "--format", "delta", "-o", "t/", *APPEND, *flags)
    assert "3 bad rows would stop the run" in disk.run(*call, "--dry-run").err
    assert "decimal(3,1) in the table cannot hold" in disk.run(*call, "--where", "id = 2").err
    disk.run(*call, "--rejects", "bad.jsonl").ok()
    bad = [json.loads(line) for line in Path("bad.jsonl").read_text().splitlines()]
    assert [(row["line"], row["column"]) for row in bad] == [(2, "v"), (4, "id"), (5, "id")]
    rows = disk.ask("delta", disk / "t")[0]
    assert sorted((row["id"], row["v"]) for row in rows) == [(1, None), (3, Decimal("1.5")), (5, None)]


@sqlite
def test_a_source_value_that_a_new_table_cannot_hold_is_rejected(disk, db):
    db.execute(
        "CREATE TABLE t (id integer, v text)",
        "INSERT INTO t VALUES (1, 'a'), ('x', 'b'), (3, CAST(x'ff' AS text))",
    )
    outcome = disk.run(*writing(disk, db, "SELECT * FROM t", "--rejects", "bad.jsonl")).ok()
    assert outcome.summary["rejected"] == 2
    assert holds(disk, db, "SELECT * FROM t WHERE id = 1")


@pytest.mark.parametrize("form", ["delta", "csv"])
@pytest.mark.parametrize("history", ["two sources", "a given value", "another filter"])
def test_evolving_loses_no_row_of_another_load(disk, form, history):
    def load(name, text, *flags):
        Path(f"{name}.csv").write_text(text)
        watermark = ("--in-types", "id:int32", "--watermark", "id", "--state", f"{name}.json", *APPEND)
        return disk.run("read", f"{name}.csv", "--by", "g", "--format", form, "-o", "t/", *watermark, *flags)

    flags = ()
    if history == "two sources":
        load("b", "id,g\n7,x\n").ok()
        load("a", "id,g\n3,x\n").ok()
    elif history == "a given value":
        load("a", "id,g\n-7,x\n").ok()
        Path("a.json").write_text(
            json.dumps(json.loads(Path("a.json").read_text()) | {"value": "2", "runs": 0})
        )
        load("a", "id,g\n1,x\n2,x\n3,x\n").ok()
    else:
        load("a", "id,g\n1,x\n2,x\n3,x\n", "--where", "id = 3").ok()
        flags = ("--where", "id < 3")
    before = disk.files("t")
    load("a", "id,g,n\n1,x,a\n2,x,a\n3,x,a\n", "--evolve", *flags).refused("does not bring again")
    assert disk.files("t") == before


@sqlite
def test_a_lower_keep_is_noted_also_with_no_new_row(disk, db):
    db.execute(
        "CREATE TABLE t (id integer, d date)", "INSERT INTO t VALUES (1, '2001-01-01'), (2, '9000-01-01')"
    )
    watermark = ("--by", "d", "--per", "year", "--watermark", "id", "--state", "a.json", *APPEND)
    call = writing(disk, db, "SELECT * FROM t", *watermark)
    disk.run(*call).ok()
    disk.run(*call, "--keep", 1).ok()
    disk.run(*call).refused("a lower --keep")


def test_nodes_agree_across_a_commit(disk):
    def node(number, *flags):
        return disk.run("read", "t/", "--slices", 2, "--slice", number, "--no-header", *flags)

    disk.ask("write", disk / "t", [{"id": n} for n in range(9)])
    node(0).refused("nodes with no plan")
    first = node(0, "--key", "id").ok().out.split()
    disk.ask("write", disk / "t", [{"id": 9}], mode="append")
    found = sorted(map(int, first + node(1, "--key", "id").ok().out.split()))
    assert found in (list(range(9)), list(range(10)))


def test_no_table_is_made_inside_another(lake):
    Path("a.csv").write_text("id,g\n1,a\n")
    call = ("read", "a.csv", "--format", "delta", *APPEND, "-o")
    lake.run(*call, lake / "t/", "--by", "g").ok()
    before = lake.files("t")
    for inner in ("t/g=a/", "t/g=b/"):
        assert "is inside the Delta table" in lake.run(*call, lake / inner).err
    assert lake.files("t") == before


def test_no_table_is_made_inside_another_through_a_link():
    Path("a.csv").write_text("id,g\n1,a\n")
    call = ("read", "a.csv", "--format", "delta", *APPEND, "-o")
    partread(*call, "t/", "--by", "g").ok()
    Path("link").symlink_to("t/g=a")
    Path("ahead").symlink_to("t/g=b")
    for inner in ("link/", "link/new/", "ahead/"):
        partread(*call, inner).failed(2, "is inside the Delta table")


def test_no_partition_is_read_alone_if_the_name_of_the_table_is_like_one():
    Path("a.csv").write_text("id,g\n1,a\n")
    for mode in ("append", "overwrite"):
        partread("read", "a.csv", "--format", "delta", "--mode", mode, "--by", "g", "-o", "year=2024/").ok()
    partread("read", "year=2024/g=a/").failed(2, "partition of a Delta table")


@sqlite
def test_a_table_that_deltalake_wrote_and_checkpointed(lake, db):
    def row(n, region):
        day = datetime.date(2024, 1, 1 + n % 2)
        return {"id": n, "region": region, "day": day, "total": Decimal(n) / 4, "point": {"x": n}}

    schema = (
        "[pa.field('id', pa.int32(), False), ('region', pa.string()), ('day', pa.date32()), "
        "('total', pa.decimal128(9, 2)), ('point', pa.struct([('x', pa.int64())]))]"
    )
    options = {"partition_by": ["region", "day"], "mode": "append"}
    brief = {"delta.logRetentionDuration": "interval 0 seconds"}
    lake.ask(
        "write",
        lake / "t",
        [row(1, "a b"), row(2, "ż/%"), row(3, None)],
        schema,
        configuration=brief,
        **options,
    )
    lake.ask("write", lake / "t", [row(4, "a b"), row(5, "gone")], schema, **options)
    lake.ask("call", lake / "t", "delete", "id = 5")
    lake.ask("call", lake / "t", "create_checkpoint")
    lake.ask("call", lake / "t", "cleanup_metadata")
    assert "00000000000000000000.json" not in lake.files("t/_delta_log")
    lake.ask("write", lake / "t", [row(6, "x")], schema, **options)
    rows = sorted(own_reading(lake), key=lambda found: found["id"])
    assert [(r["id"], r["region"], r["day"], r["total"], r["point"]) for r in rows] == [
        (n, region, f"2024-01-0{1 + n % 2}", n / 4, {"x": n})
        for n, region in [(1, "a b"), (2, "ż/%"), (3, None), (4, "a b"), (6, "x")]
    ]
    assert [r["id"] for r in own_reading(lake, "--where", "region = 'a b' AND day > '2024-01-01'")] == [1]

    def add(values, mode):
        db.execute("DROP TABLE IF EXISTS s", "CREATE TABLE s (id int, region text, day date, total decimal)")
        db.execute(f"INSERT INTO s VALUES {values}")
        return lake.run(*writing(lake, db, "SELECT * FROM s", "--by", "region,day", *mode))

    add("(NULL, 'x', '2024-01-01', 1)", APPEND).refused("id cannot hold NULL")
    add("(7, 'x', '2024-01-01', 0.001)", APPEND).refused("total")
    add("(7, 'x', '2024-01-01', 1.75)", APPEND).ok()
    assert add("(8, 'ż/%', '2024-01-01', 2)", REPLACE).ok().summary["outputs"][0]["deleted"] == 1
    for found in lake.ask("delta", lake / "t"):
        assert sorted((r["id"], r["total"] * 4) for r in found) == [(n, n) for n in (1, 3, 4, 6, 7, 8)]
    lake.run("read", lake / "t/region=x/").refused("partition of a Delta table")


@sqlite
@pytest.mark.parametrize(
    ("name", "change", "can_read"),
    [
        (
            "deletionVectors",
            {
                "protocol": {
                    "minReaderVersion": 3,
                    "minWriterVersion": 7,
                    "readerFeatures": ["deletionVectors"],
                }
            },
            False,
        ),
        (
            "rowTracking",
            {"protocol": {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": ["rowTracking"]}},
            True,
        ),
        ("reader version 4", {"protocol": {"minReaderVersion": 4, "minWriterVersion": 7}}, False),
        ("columnMapping", {"delta.columnMapping.mode": "name"}, False),
        ("checkConstraints", {"delta.constraints.positive": "zone > 0"}, True),
        ("appendOnly", {"delta.appendOnly": "true"}, True),
    ],
)
def test_a_feature_is_refused_by_name(disk, shop, name, change, can_read):
    write = writing(disk, shop, "SELECT * FROM regions", *REPLACE)
    disk.run(*write).ok()
    log = Path("t/_delta_log")
    actions = {
        k: v for line in (log / f"{0:020}.json").read_text().splitlines() for k, v in json.loads(line).items()
    }
    action = change if "protocol" in change else {"metaData": actions["metaData"] | {"configuration": change}}
    (log / f"{1:020}.json").write_text(json.dumps(action))
    before = disk.files("t")
    disk.run(*write).refused(name)
    assert disk.files("t") == before
    assert len(own_reading(disk)) == 8 if can_read else disk.run("read", "t/").refused(name)


@sqlite
def test_damage_is_never_a_short_result(disk, shop):
    for n in range(3):
        disk.run(*writing(disk, shop, orders(f"id = {n}"), *APPEND)).ok()
    commit, data = Path(f"t/_delta_log/{1:020}.json"), next(Path("t").glob("*.parquet"))
    for path in (commit, data):
        whole = path.read_bytes()
        for damaged in (whole[:-20], b"", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            disk.run("read", "t/").refused(path.name)
        path.write_bytes(whole)
    disk.run("read", shop.url, "-t", "orders", "-o", "t/").refused("not from a partread output")
    disk.run("read", shop.url, "-t", "orders", "-o", "plain/").ok()
    disk.run("read", shop.url, "-t", "orders", "--format", "delta", "-o", "plain/").refused(
        "is no Delta table"
    )


@sqlite
def test_racing_writers_all_commit(lake, shop):
    runs = [
        lake.start(*writing(lake, shop, orders(f"abs(id) % 6 = {n}"), *APPEND, "--by", "status"))
        for n in range(6)
    ]
    for run in runs:
        with run:
            run.finish().ok()
    assert lake.ask("describe", lake / "t")[0] == 5
    assert holds(lake, shop, orders())


@sqlite
@pytest.mark.parametrize(
    ("rival", "own", "outcome"),
    [
        ((orders("id = 1"), *APPEND), APPEND, "id IN (0, 1, 2)"),
        ((orders("id = 1"), *APPEND), REPLACE, "id = 2"),
        (("SELECT status AS id FROM orders", *OVERWRITE), APPEND, None),
    ],
)
def test_a_rival_that_commits_first(shop, rival, own, outcome):
    def rule(request):
        if request.line.startswith("PUT") and request.path.endswith(f"{1:020}.json"):
            s3.run(*writing(s3, shop, *rival)).ok()
        return request.pass_on()

    s3 = Prefix()
    s3.run(*writing(s3, shop, orders("id = 0"))).ok()
    with Gate(s3, rule) as gate:
        run = s3.run(*writing(s3, shop, orders("id = 2"), *own), env=gate.env)
    run.ok() if outcome else run.refused("id is int64, but text")
    assert holds(s3, shop, orders(outcome) if outcome else rival[0])
    added = b"".join(s3.files("t/_delta_log").values())
    assert all(name.encode() in added for name in s3.files("t") if name.endswith(".parquet"))


@sqlite
def test_a_commit_is_made_once_or_not_at_all(shop):
    def lose_answer(request):
        reply = request.pass_on()
        return (
            None
            if request.path.endswith("0.json") and reply[0] == 200 and request.command == "PUT"
            else reply
        )

    def ignore_condition(request):
        return (200, {}, b"") if request.headers["if-none-match"] else request.pass_on()

    def refuse(request):
        return error(403, "AccessDenied") if request.path.endswith("1.json") else request.pass_on()

    s3 = Prefix()
    write = writing(s3, shop, orders(), *APPEND)
    with Gate(s3, lose_answer) as gate:
        s3.run(*write, env=gate.env).ok()
    before = s3.files("t")
    for rule, message in ((ignore_condition, "ignores If-None-Match"), (refuse, "AccessDenied")):
        with Gate(s3, rule) as gate:
            s3.run(*write, env=gate.env).refused(message)
    assert (s3.files("t"), s3.unfinished()) == (before, [])
    assert holds(s3, shop, orders())


def nightly(lake, db):
    flags = ("--watermark", "id", "--state", "state.json", "--by", "v", "-j", 1)
    return ("read", db.url, "-t", "t", "--format", "delta", "-o", lake / "t/", *APPEND, *flags)


def kill_at_each_stage(lake, db, killed_run):
    """Each night's first run dies one step later. The next run must bring each row once."""
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, v text)", "INSERT INTO t VALUES (0, 'a')")
    lake.run(*nightly(lake, db)).ok()
    seen = set()
    for step in range(1, 100):
        db.execute(f"INSERT INTO t VALUES ({step}, 'a')")
        code = killed_run(step)
        seen.add(has_committed := holds(lake, db, "SELECT * FROM t"))
        assert has_committed or holds(lake, db, f"SELECT * FROM t WHERE id < {step}")
        lake.run(*nightly(lake, db)).ok()
        assert holds(lake, db, "SELECT * FROM t")
        if code == 0:
            break
        assert code in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert seen == {False, True}


@sqlite
@pytest.mark.release
def test_a_kill_at_each_sync(disk, db):
    def killed_run(step):
        before = [
            "strace",
            "-qq",
            "-f",
            "-o",
            os.devnull,
            "-e",
            "trace=fsync",
            "-e",
            f"inject=fsync:signal=KILL:when={step}",
        ]
        return disk.run(*nightly(disk, db), before=before).code

    kill_at_each_stage(disk, db, killed_run)
    assert disk.unfinished() == []


@sqlite
@pytest.mark.release
def test_a_kill_at_each_request_that_writes(db):
    def killed_run(step):
        def rule(request):
            reply = request.pass_on()
            if sum(not line.startswith("GET") for line in gate.seen) == step:
                run.process.kill()
            return reply

        with Gate(s3, rule) as gate, s3.start(*nightly(s3, db), env=gate.env) as run:
            return run.finish().code

    s3 = Prefix()
    kill_at_each_stage(s3, db, killed_run)

"""The Spark data source, on a standalone cluster with two executors of one core each."""

import datetime
import os
import signal
import threading
from decimal import Decimal
from pathlib import Path

import pytest
from command import PATIENT, wait_until
from databases import ROOT
from host import WITH_PACKAGE, Host, manual_examples
from test_snapshots import ROWS, move, moved_by, writer

# One cluster serves all the tests, so they go with PostgreSQL's.
pytestmark = [pytest.mark.release, pytest.mark.only("postgresql")]

START = """
from partread.spark import PartreadDataSource
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.dataSource.register(PartreadDataSource)
def load(url, **options):
    return spark.read.format("partread").options(uri=url, **options).load()
def rows(frame):
    return sorted(map(tuple, frame.collect()))
None
"""
PUSHDOWN = "spark.conf.set('spark.sql.python.filterPushdown.enabled', is_on)"
HOLDERS = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in trans%'"
)


@pytest.fixture(scope="module")
def cluster(connect, samples, tmp_path_factory):
    if not os.environ.get("PARTREAD_SPARK"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PARTREAD_SPARK is not set")
    shop = samples("postgresql", "shop")
    folder = tmp_path_factory.mktemp("spark")
    command = [ROOT / "scripts/spark-cluster", folder, "python"]
    with (
        (folder / "driver.log").open("wb") as log,
        Host(command, {**WITH_PACKAGE, "SHOP": shop.url}, log) as host,
    ):
        host.run(START)
        host.folder = folder
        yield host


@pytest.fixture
def spark(cluster):
    yield cluster
    cluster.attempt(PUSHDOWN, is_on=False)


def test_the_manuals_examples(spark, shop):
    paid = shop.value("SELECT count(*) FROM orders WHERE status = 'paid'")
    assert [spark.printed(example) for example in manual_examples("Spark")] == [f"{paid}\n"] * 2
    # The session was new, and its executors had yet to join.
    assert spark.run("orders.rdd.getNumPartitions()") == 4


def test_types(spark, db):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    columns = [
        ("true", "boolean", True),
        ("-32768::smallint", "smallint", -32768),
        ("9223372036854775807", "bigint", 2**63 - 1),
        ("4294967295::oid", "bigint", 2**32 - 1),
        ("0.5::real", "float", 0.5),
        ("1.10::numeric(38,2)", "decimal(38,2)", Decimal("1.10")),
        ("'żółć 🦉'::text", "string", "żółć 🦉"),
        ("'\\x00ff'::bytea", "binary", b"\0\xff"),
        ("DATE '1582-10-10'", "date", datetime.date(1582, 10, 10)),
        (
            "TIMESTAMP '2024-02-29 01:02:03.000004'",
            "timestamp_ntz",
            datetime.datetime(2024, 2, 29, 1, 2, 3, 4),
        ),
        ("TIMESTAMPTZ '1970-01-02 01:00+01'", "timestamp", datetime.datetime.fromtimestamp(86400)),
        ("TIME '01:02:03'", "string", "01:02:03"),
        ("INTERVAL '1 mon 2 days'", "string", "1 mon 2 days"),
        (f"'{uuid}'::uuid", "string", uuid),
        (f"ARRAY['{uuid}'::uuid]", "array<string>", [uuid]),
        ("'[1]'::jsonb", "string", "[1]"),
        ("ARRAY[1, NULL]", "array<int>", [1, None]),
    ]
    items = ", ".join(f'{sql} AS "c ""{n}"' for n, (sql, _, _) in enumerate(columns))
    db.execute(f"CREATE TABLE t AS SELECT 1 AS id, {items}", "INSERT INTO t VALUES (2)")
    kinds, found = spark.run("t = load(url, table='t', split='none')\nt.dtypes, rows(t)", url=db.url)
    assert [kind for _, kind in kinds[1:]] == [kind for _, kind, _ in columns]
    assert found == [(1, *(value for _, _, value in columns)), (2, *[None] * len(columns))]


@pytest.mark.usefixtures("engine")
def test_sources_that_cannot_share_a_snapshot(spark, local):
    expected = sorted((int(n), name) for n, name in local.query("SELECT region_id, region FROM regions").rows)
    read = "t = load(url, query='SELECT region_id, region FROM regions', **options)\n"
    read += "t.rdd.getNumPartitions(), rows(t)"
    assert spark.run(read, url=local.url, options={}) == (1, expected)
    assert "--snapshot off" in (spark.folder / "driver.log").read_text()
    assert spark.run(read, options={"snapshot": "off", "slices": 2}) == (2, expected)


FILTERS = [
    "word >= 'a' AND word != 'é' AND NOT (n <=> 3)",
    "word IN ('it\\'s', 'a\\\\b', 'B') AND price < 9.5",
    "word LIKE '%b' AND day >= DATE '2024-01-02' AND x > 1e300",
    "x = 0 AND n IN (1, 2, 3, 4, 5, 6, 7) AND at < TIMESTAMP '2024-01-06 00:00:00Z' AND word IS NOT NULL",
]


def test_filters_reach_the_server_and_change_no_result(spark, db):
    words = "ARRAY['a', 'B', 'é', 'it''s', 'a\\b', 'b ', NULL]"
    db.execute(
        f"""CREATE TABLE t AS SELECT n AS id, nullif(n % 11, 0) AS n,
            ({words})[n % 7 + 1] COLLATE "und-x-icu" AS word, (n % 13)::numeric(5,2) AS price,
            (ARRAY['NaN', '-0', '0', 'Infinity', '1'])[n % 5 + 1]::float8 AS x,
            DATE '2024-01-01' + n % 3 AS day, TIMESTAMPTZ '2024-01-01 00:00Z' + n % 8 * INTERVAL '1 day' AS at
            FROM {db.numbers(1000)}""",
    )
    setup = """
        t = load(url, table='t', split='none')
        def scan(frame):
            ids = sorted(row.id for row in frame.collect())
            leaf = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
            return ids, leaf.metrics().apply('numOutputRows').value()
        flags = t.selectExpr('id', *filters).collect()
        [sorted(row[0] for row in flags if row[n + 1]) for n in range(len(filters))]
        """
    expected = spark.run(setup, url=db.url, filters=FILTERS)
    assert all(expected)
    assert spark.run("scan(t.where(filters[0]))") == (expected[0], 1000)

    db.execute("DELETE FROM t")
    spark.run(PUSHDOWN, is_on=True)
    for condition, ids in zip(FILTERS, expected, strict=True):
        assert spark.run("scan(t.where(condition))", condition=condition) == (ids, len(ids)), condition
    # Spark gives each of these the reader that last had filters.
    assert spark.run("scan(t)") == (list(range(1, 1001)), 1000)
    union = "rows(t.where('id < 3').union(t.where('id > 999')).select('id'))"
    assert spark.run(union) == [(1,), (2,), (1000,)]


def test_failures_are_clear_and_show_no_password(spark, shop):
    texts = [
        spark.fails("load(url, table='orders')", "authentication", url=shop.but(password="not-the-one").url),
        spark.fails("load(url, table='orders', idle_timeout='soon')", "idle-timeout must", url=shop.url),
        spark.fails("load(url, query='SELECT 1::numeric(50) AS wide')", "no type for the column wide"),
        spark.fails(
            "t = load(url, query='SELECT 1 / (id - 2000) FROM orders', slices=2)\nt.collect()",
            "(?s)failed 4 times.*division by zero",
        ),
        spark.printed("t.explain(True); t.explain('formatted')"),
    ]
    texts += [
        file.read_text(errors="replace")
        for pattern in ("*.log", "worker-*/*/*/std*")
        for file in spark.folder.glob(pattern)
    ]
    assert not any(shop.password in text or "not-the-one" in text for text in texts)


def test_the_snapshot_lasts_while_tasks_read_and_ends_when_idle(spark, db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3), (4)")
    # The second task starts more than idle-timeout after the load.
    sql = "SELECT id, pg_sleep(CASE id WHEN 1 THEN 4.5 ELSE 0 END)::text AS pause FROM t"
    read = "t = load(url, query=sql, key='id', slices=2, idle_timeout=4).coalesce(1)\nrows(t)"
    assert spark.run(read, url=db.url, sql=sql) == [(n, "") for n in range(1, 5)]
    assert db.value(HOLDERS) == "1"
    wait_until(lambda: db.value(HOLDERS) == "0", "the holder has ended")
    spark.fails("t.collect()", r"snapshot has ended.*4 s; call load\(\) again")


def executors(folder):
    """The processes that this cluster's workers have started for the application."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_executor = b"CoarseGrainedExecutorBackend" in (process / "cmdline").read_bytes()
            if is_executor and (process / "cwd").readlink().is_relative_to(folder):
                found.append(int(process.name))
        except OSError:
            pass
    return found


def test_one_committed_state_beside_a_writer_with_an_executor_killed(spark, db):
    db.execute(
        "CREATE TABLE moving (id integer PRIMARY KEY, k integer, step integer)",
        "CREATE INDEX moving_k ON moving (k)",
        f"INSERT INTO moving SELECT n, n - {ROWS // 2}, 0 FROM {db.numbers(ROWS)}",
    )
    # A slice sends its first rows, of more than one batch, and then waits for the test.
    gate = f"CASE WHEN abs(k) % {ROWS // 4} = 900 OR abs(k) % {ROWS // 4} = 100 "
    gate += "THEN pg_advisory_xact_lock_shared(1)::text END"
    sql = (
        f"SELECT id, k, step, repeat('x', 4000) AS pad, {gate} AS gate FROM moving WHERE [[range-part-expr]]"
    )
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    results = []
    with writer(db, move), db.session() as keeper:
        keeper.execute("SELECT pg_advisory_lock(1)")
        spark.run("t = load(url, query=sql, key='k', slices=4)\nNone", url=db.url, sql=sql)
        reading = threading.Thread(
            target=lambda: results.append(spark.attempt("rows(t.drop('pad', 'gate'))"))
        )
        reading.start()
        wait_until(lambda: db.value(waiting) == "2", "both executors are inside a slice", PATIENT)
        victim, _ = executors(spark.folder)
        os.kill(victim, signal.SIGKILL)
        keeper.execute("SELECT pg_advisory_unlock(1)")
        reading.join(PATIENT)
    [(is_done, rows)] = results
    assert is_done, rows
    assert "ExecutorLostFailure" in (spark.folder / "driver.log").read_text()

    last = max(step for _, _, step in rows)
    state = {n: (n, n - ROWS // 2, 0) for n in range(1, ROWS + 1)}
    for step in range(1, last + 1):
        for n in moved_by(step):
            state[n] = (n, -state[n][1], step)
    is_committed_state = rows == list(state.values())
    assert is_committed_state
    assert int(db.value("SELECT max(step) FROM moving")) > last > 0


def test_holders_end_with_the_application(spark, db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY)", f"INSERT INTO t SELECT n FROM {db.numbers(100)}")
    spark.run("load(url, table='t')\nNone", url=db.url)
    assert db.value(HOLDERS) == "1"
    spark.run("spark.stop()")
    wait_until(lambda: db.value(HOLDERS) == "0", "the holder has ended")

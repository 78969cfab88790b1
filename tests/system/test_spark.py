"""The Spark data source, on a standalone cluster with two executors of one core each."""

import contextlib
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

# One cluster serves all the tests, so they go with PostgreSQL's. They need a MariaDB server too.
pytestmark = [pytest.mark.release, pytest.mark.only("postgresql"), pytest.mark.conda]

START = """
from partread.spark import PartreadDataSource
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.dataSource.register(PartreadDataSource)
def load(url, **options):
    return spark.read.format("partread").options(uri=url, **options).load()
def rows(frame):
    return sorted(map(tuple, frame.collect()))
def scan(frame):
    ids = sorted(row.id for row in frame.collect())
    leaf = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
    return ids, leaf.metrics().apply('numOutputRows').value()
None
"""
PUSHDOWN = "spark.conf.set('spark.sql.python.filterPushdown.enabled', is_on)"
HOLDERS = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in trans%'"
)


def processes(folder):
    """The command line of each process of the cluster in that folder, by its id."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"SPARK_CONF_DIR={folder}".encode() in (process / "environ").read_bytes().split(b"\0"):
                found[int(process.name)] = (process / "cmdline").read_bytes()
    return found


@pytest.fixture(scope="module")
def cluster(connect, samples, tmp_path_factory):
    if not os.environ.get("PARTREAD_SPARK"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PARTREAD_SPARK is not set")
    shop = samples("postgresql", "shop")
    folder = tmp_path_factory.mktemp("spark")
    command = [ROOT / "scripts/spark-cluster", folder, "python"]
    # So that a guess at the executors' cores cannot be right by chance.
    environment = {**WITH_PACKAGE, "SHOP": shop.url, "PYTHON_CPU_COUNT": "7"}
    with (
        (folder / "driver.log").open("wb") as log,
        Host(command, environment, log) as host,
    ):
        host.run(START)
        host.folder = folder
        yield host
    assert "cannot ask Spark" not in (folder / "driver.log").read_text()
    wait_until(lambda: not processes(folder), "no process of the cluster is left")


@pytest.fixture
def spark(cluster):
    yield cluster
    cluster.attempt(PUSHDOWN, is_on=False)


def test_the_manuals_examples(spark, shop):
    paid = shop.value("SELECT count(*) FROM orders WHERE status = 'paid'")
    assert [spark.printed(example) for example in manual_examples("Spark")] == [f"{paid}\n"] * 2
    # The session was new, and on a busy machine one executor may have joined long after the other.
    assert spark.run("orders.rdd.getNumPartitions()") in (2, 4)


def test_types(spark, db):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    columns = [
        ("true", "boolean", True),
        ("(-32768)::smallint", "smallint", -32768),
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


def test_two_slices_for_each_core_and_a_key_with_nulls(spark, db):
    db.execute(f"CREATE TABLE t AS SELECT n AS id, nullif(n % 10, 0) AS k FROM {db.numbers(100)}")
    joined = "spark._jsc.sc().statusStore().executorList(True).size() - 1"
    wait_until(lambda: spark.run(joined) == 2, "both executors have joined", PATIENT)
    read = "t = load(url, table='t', key='k')\nt.rdd.getNumPartitions(), rows(t.select('id'))"
    assert spark.run(read, url=db.url) == (4, [(n,) for n in range(1, 101)])
    assert spark.run("rows(load(url, query='SELECT * FROM t WHERE id < 0', split='none'))") == []


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("other", ["mariadb", "sqlite"])
def test_sources_that_cannot_share_a_snapshot(spark, connect, other):
    db = connect(other).create("spark")
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, k integer, word varchar(9))",
        f"INSERT INTO t SELECT n, nullif(n % 4, 0), 'a' FROM {db.numbers(100)}",
    )
    # The executors have other working folders than the driver.
    url = os.path.relpath(db.path, spark.run("import os\nos.getcwd()")) if other == "sqlite" else db.url
    expected = [(n, n % 4 or None, "a") for n in range(1, 101)]
    read = "t = load(url, table='t', **options)\nt.rdd.getNumPartitions(), rows(t)"
    log = spark.folder / "driver.log"
    warnings = log.read_text().count("--snapshot off")
    assert spark.run(read, url=url, options={}) == (1, expected)
    assert log.read_text().count("--snapshot off") == warnings + 1
    assert spark.run(read, options={"snapshot": "off", "slices": 2}) == (2, expected)

    spark.run(PUSHDOWN, is_on=True)
    # MariaDB would take A for a.
    assert spark.run("""scan(t.where("k = 1 AND word != 'A'"))""") == (list(range(1, 101, 4)), 25)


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
    no_utf8 = "word > CAST(x'c3' AS string)"
    assert spark.run("t.where(condition).count()", condition=no_utf8) == len(range(2, 1001, 7))
    # Spark gives each of these the reader that last had filters.
    assert spark.run("scan(t)") == (list(range(1, 1001)), 1000)
    union = "rows(t.where('id < 3').union(t.where('id > 999')).select('id'))"
    assert spark.run(union) == [(1,), (2,), (1000,)]


def test_failures_are_clear_and_show_no_password(spark, shop):
    texts = [
        spark.fails("load(url, table='orders')", "authentication", url=shop.but(password="not-the-one").url),
        spark.fails("load(url, table='orders', idle_timeout='soon')", "idle-timeout must", url=shop.url),
        spark.fails("load(url, query='SELECT LOCALTIME AS a', types='a:time')", "leave them out of types"),
        spark.fails("load(url, table='orders', source=url)", 'give the source as .option."uri"'),
        spark.fails("load(url, query='SELECT 1::numeric(50) AS wide')", "no type for the column wide"),
        spark.fails(
            "t = load(url, query='SELECT 1 / (id - 2000) FROM orders', slices=2)\nt.collect()",
            "InputError: division by zero",
        ),
        spark.printed("t.explain(True); t.explain('formatted')"),
        spark.run("from partread.spark import _source\nrepr(_source._parse({'uri': url}))"),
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


# It passes on a slice's first batch, and takes no more until the test says so.
GATE = """
def gate(batches, folder=folder):
    import os, time
    yield next(batches)
    open(f"{folder}/inside-{os.getpid()}", "w").close()
    while not os.path.exists(f"{folder}/open"):
        time.sleep(0.05)
    yield from batches
t = load(url, query=sql, key="k", slices=4)
gated = t.mapInArrow(gate, t.schema).drop("pad").repartition(2)
"""


def test_one_committed_state_beside_a_writer_with_an_executor_killed(spark, db):
    db.execute(
        "CREATE TABLE moving (id integer PRIMARY KEY, k integer, step integer)",
        "CREATE INDEX moving_k ON moving (k)",
        f"INSERT INTO moving SELECT n, n - {ROWS // 2}, 0 FROM {db.numbers(ROWS)}",
    )
    sql = "SELECT id, k, step, repeat('x', 100000) AS pad FROM moving"
    results = []
    with writer(db, move):
        spark.run("spark.conf.set('spark.sql.execution.arrow.maxRecordsPerBatch', 10)")
        spark.run(GATE + "None", url=db.url, sql=sql, folder=str(Path.cwd()))
        reading = threading.Thread(target=lambda: results.append(spark.attempt("rows(gated)")))
        reading.start()
        try:
            wait_until(lambda: len(list(Path().glob("inside-*"))) == 2, "both executors wait", PATIENT)
            assert db.running("AS pad") == 2
            lines = processes(spark.folder)
            victim, _ = (pid for pid, line in lines.items() if b"CoarseGrainedExecutorBackend" in line)
            os.kill(victim, signal.SIGKILL)
        finally:
            Path("open").touch()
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

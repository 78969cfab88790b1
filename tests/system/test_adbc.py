"""The ADBC driver in conda-forge's Python, under Apache's driver manager."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from command import wait_until
from databases import ENVIRONMENT, ROOT
from host import Host
from installed import ADBC_DRIVER
from readers import readers_python
from samples import ORDERS

pytestmark = [pytest.mark.release, pytest.mark.conda]

START = """
import threading
from adbc_driver_manager import dbapi
def connect(uri, **options):
    named = {f"partread.{name}": str(value) for name, value in options.items()}
    return dbapi.connect(driver=driver, db_kwargs={"uri": uri, **named})
None
"""


@pytest.fixture(scope="session")
def python():
    with Host([readers_python(), "-W", "error"]) as started:
        started.run(START, driver=str(ADBC_DRIVER))
        yield started


@pytest.fixture
def host(python):
    """Closes the test's connection and cursor, which it must call conn and cur."""
    yield python
    python.run("cur.close(), conn.close()")


def open_cursor(host, db, **options):
    host.run("conn = connect(url, **options); cur = conn.cursor()\nNone", url=db.url, options=options)


def test_rows_reach_pyarrow_pandas_polars_and_duckdb(host, shop):
    sql = "SELECT id, cents, note FROM orders ORDER BY id"
    expected = [(int(a), int(b), note) for a, b, note in shop.query(sql).rows]
    open_cursor(host, shop, slices=4)
    for rows in [
        """
        cur.execute(sql); table = cur.fetch_arrow_table(); table.validate(full=True)
        [tuple(row.values()) for row in table.to_pylist()]
        """,
        "cur.execute(sql)\ncur.fetchall()",
        "import pandas\nlist(pandas.read_sql(sql, conn).itertuples(index=False, name=None))",
        "import polars\npolars.read_database(sql, conn).rows()",
        """
        import duckdb; cur.execute(sql); reader = cur.fetch_record_batch()
        duckdb.from_arrow(reader).fetchall()
        """,
    ]:
        assert host.run(rows, sql=sql) == expected
    assert host.run("cur.adbc_statement.get_option('partread.warnings')") == ""
    host.run("conn.commit(), conn.rollback()")


def test_schemas_and_info(host, shop):
    open_cursor(host, shop)
    empty = "SELECT * FROM orders WHERE id < -999"
    names = shop.query(empty).header
    assert host.run("conn.adbc_get_table_schema('orders').names") == names
    same = """
        schema = cur.adbc_execute_schema(sql); cur.execute(sql); table = cur.fetch_arrow_table()
        schema.names, table.schema == schema == cur.adbc_execute_partitions(sql)[1], table.num_rows
        """
    assert host.run(same, sql=empty) == (names, True, 0)
    info = host.run("conn.adbc_get_info()")
    assert (info["vendor_name"], info["driver_name"]) == ("partread", "partread")
    assert info["driver_adbc_version"] == 1001000
    assert re.fullmatch(r"\d+\.\d+\.\d+", info["driver_version"])


def test_objects(host, db):
    db.execute(
        "CREATE TABLE a_b (x int, y int, z int, PRIMARY KEY (y, x))",
        "CREATE TABLE c (n int)",
        "INSERT INTO c VALUES (7)",
    )
    open_cursor(host, db)
    objects = (
        "found = conn.adbc_get_objects(**filters).read_all(); found.validate(full=True)\nfound.to_pylist()"
    )

    def tables(**filters):
        [catalog] = host.run(objects, filters=filters)
        [schema] = catalog["catalog_db_schemas"]
        return schema["db_schema_tables"]

    assert [(table["table_name"], table["table_columns"]) for table in tables(depth="tables")] == [
        ("a_b", None),
        ("c", None),
    ]
    [table] = tables(table_name_filter="_%b", column_name_filter="y")
    assert [(c["column_name"], c["ordinal_position"]) for c in table["table_columns"]] == [("y", 2)]
    assert [(c["constraint_type"], c["constraint_column_names"]) for c in table["table_constraints"]] == [
        ("PRIMARY KEY", ["y", "x"])
    ]
    assert tables(table_name_filter="a.b") == []
    assert tables(depth="db_schemas") is None
    assert host.run(objects, filters={"depth": "catalogs"}) == [
        {"catalog_name": "", "catalog_db_schemas": None}
    ]
    assert host.run(objects, filters={"catalog_filter": "other"}) == []
    assert host.run("conn.adbc_get_table_types()") == ["table"]
    assert host.run("import pandas\npandas.read_sql_table('c', conn).n.tolist()") == [7]


def test_ingestion(host, db):
    db.execute("CREATE TABLE other (n int)")
    open_cursor(host, db)
    ingest = "import pyarrow\ncur.adbc_ingest('A b', pyarrow.record_batch({'n': [1, 2]}), mode=mode)"
    count = f"SELECT count(*) FROM {db.quote('A b')}"
    host.fails(ingest, "NOT_FOUND", mode="append")
    assert host.run(ingest, mode="create") == 2
    host.fails("cur.execute('SELECT 1')", "INVALID_STATE.*commit")
    host.run("conn.rollback()")
    for mode, rows in [("create", "2"), ("append", "4"), ("create_append", "6"), ("replace", "2")]:
        host.run(ingest, mode=mode)
        host.run("conn.commit()")
        assert db.value(count) == rows
    host.fails(ingest, "ALREADY_EXISTS", mode="create")
    host.run(
        "import pandas\npandas.DataFrame({'n': [3]}).to_sql('A b', conn, if_exists='append', index=False)"
    )
    host.run("conn.adbc_connection.set_autocommit(True)")
    host.run(ingest, mode="append")
    assert db.value(count) == "5"
    host.fails(ingest.replace("mode=mode", "temporary=True"), "NotSupportedError")
    host.run("conn.adbc_connection.set_options(**{'adbc.connection.readonly': 'true'})")
    host.fails(ingest, "read only")


@pytest.mark.only("postgresql")
def test_a_cursor_takes_no_schema_over_to_its_next_ingestion(host, db):
    db.execute("CREATE SCHEMA old", "CREATE TABLE old.t (n bigint)", "INSERT INTO old.t VALUES (7)")
    open_cursor(host, db)
    host.run("conn.adbc_connection.set_autocommit(True)")
    host.run("cur.adbc_statement.set_options(**{'partread.where': 'n > 1'})")
    ingest = "import pyarrow\ncur.adbc_ingest(name, pyarrow.table({'n': [1, 2]}), mode='replace', **place)"
    for name in ("a", "b"):
        assert host.run(ingest, name=name, place={"db_schema_name": "old"}) == 1
    for _ in range(2):
        host.fails(ingest, "INVALID_STATE.*earlier ingestion", name="t", place={})
    assert db.value("SELECT n FROM old.t") == "7"


def test_a_missing_table_or_database_is_not_found(host, shop):
    open_cursor(host, shop)
    host.fails("cur.execute('SELECT * FROM absent')", "NOT_FOUND")
    absent = (
        "with dbapi.connect(driver=driver, db_kwargs={'uri': uri}) as c: c.adbc_get_table_schema('t')\nNone"
    )
    host.fails(absent, "NOT_FOUND", uri=shop.url + "_absent")


def test_options_follow_the_flags(host, local):
    open_cursor(host, local, snapshot="off", slices=2)
    setting = "cur.adbc_statement.set_options(**{'partread.' + name: value})"
    count = "len(cur.adbc_execute_partitions('SELECT * FROM orders')[0])"
    assert host.run(count) == 2
    host.run(setting, name="slices", value=5)
    assert host.run(count) == 5
    host.run(setting, name="snapshot", value="")
    assert host.run(count) == 1
    assert "--snapshot off" in host.run("cur.adbc_statement.get_option('partread.warnings')")

    count = "SELECT count(*) AS n FROM regions"
    assert host.run("cur.execute(sql)\ncur.fetchall()", sql=count) == [(int(local.value(count)),)]
    assert host.run("str(cur.adbc_execute_schema(sql).types[0])") == "int64"
    host.run(setting, name="numbers-as-text", value="true")
    assert host.run("str(cur.adbc_execute_schema(sql).types[0])") == "string"
    assert host.run("cur.execute(sql)\ncur.fetchall()") == [(local.value(count),)]
    assert "for n, so it becomes text" in host.run("cur.adbc_statement.get_option('partread.warnings')")

    host.run(setting, name="param", value="region=region 3")
    query = "cur.execute('SELECT region_id FROM regions WHERE region = [[param:region]]')\ncur.fetchall()"
    assert host.run(query) == [(3,)]
    assert host.run("cur.adbc_statement.execute_update()") == 1
    host.run(setting, name="table", value="orders")
    assert host.run("cur.execute('')\ncur.fetch_arrow_table().num_rows") == ORDERS

    host.fails(setting, "ProgrammingError.*--jobs", name="jobs", value="many")
    host.fails(setting, "NotSupportedError.*not an option", name="colour", value="red")
    host.fails("cur.adbc_statement.set_options(other='1')", "NotSupportedError")
    host.fails("cur.execute('SELECT ?', [1])", "NotSupportedError.*partread.param")
    host.fails("dbapi.connect(driver=driver)", "set the option uri")
    host.fails("dbapi.connect(driver=driver, db_kwargs={'password': 'x'})", "put it in uri")


@pytest.mark.only("postgresql")
def test_errors_keep_their_state_and_no_password(host, shop):
    open_cursor(host, shop)
    host.fails("cur.execute('SELECT nothing FROM orders')", "ProgrammingError.*42703")
    host.fails("cur.execute('SELECT * FROM absent')", "NOT_FOUND")
    host.fails("conn.adbc_get_table_schema('absent')", "NOT_FOUND")
    host.fails("cur.adbc_cancel()", "INVALID_STATE")
    host.fails("cur.execute('DELETE FROM orders')", "not a SELECT")
    late = "cur.execute('SELECT 1 / (id - 2000) FROM orders')\ncur.fetch_arrow_table()"
    host.fails(late, "division by zero")
    host.run("cur.close(), conn.close()")
    open_cursor(host, shop.but(password="not-the-password"))
    assert "not-the-password" not in host.fails("cur.execute('SELECT 1')", "UNAUTHENTICATED")


def test_partitions_are_one_committed_state(host, db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY)", f"INSERT INTO t SELECT n FROM {db.numbers(1000)}")
    open_cursor(host, db)
    plan = """
        planner = connect(url, slices=4)
        with planner.cursor() as planning: parts, _ = planning.adbc_execute_partitions('SELECT * FROM t')
        parts
        """
    parts = host.run(plan)
    is_held = db.family == "postgresql"
    assert [json.loads(part)["slice"] for part in parts] == list(range(4 if is_held else 1))
    assert not any(getattr(db, "password", db.url).encode() in part for part in parts)

    read = "cur.adbc_read_partition(part)\ncur.fetch_arrow_table()[0].to_pylist()"
    db.execute("UPDATE t SET id = -id")
    found = sorted(n for part in parts for n in host.run(read, part=part))
    assert found == list(range(1, 1001) if is_held else range(-1000, 0))

    for damaged in (b"", parts[0][:-9], parts[0].replace(b'"columns"', b'"colums"'), b"\xff\0"):
        host.fails(read, "ProgrammingError.*damaged", part=damaged)
    host.run("planner.close()")
    if is_held:
        held = "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass"
        wait_until(lambda: db.value(held) == "0", "the server has seen the planner go")
        host.fails(read, "snapshot has ended", part=parts[0])


@pytest.mark.parametrize("canceller", ["cur", "conn"])
def test_cancel_from_another_thread(host, shop, canceller):
    slow = "SELECT count(*) n FROM orders slow_marker, orders b, orders c WHERE slow_marker.id + b.id > c.id"
    open_cursor(host, shop, split="none", types="n:int64")
    host.run("cur.execute(sql)", sql=slow)
    if shop.family != "sqlite":
        wait_until(lambda: shop.running("slow_marker") == 1, "the query runs")
    cancel = f"threading.Thread(target={canceller}.adbc_cancel).start()\ncur.fetch_arrow_table()"
    host.fails(cancel, "cancelled")
    if shop.family != "sqlite":
        wait_until(lambda: shop.running("slow_marker") == 0, "no query is left")


def test_cancel_while_the_first_rows_choose_a_type(host, local):
    cancel = """
        import contextlib
        done = threading.Event()
        def cancel():
            while not done.wait(0.05):
                with contextlib.suppress(dbapi.ProgrammingError): cur.adbc_cancel()
        thread = threading.Thread(target=cancel); thread.start()
        try: cur.execute('SELECT count(*) FROM orders a, orders b, orders c WHERE a.id + b.id > c.id')
        finally: done.set(); thread.join()
        None
        """
    open_cursor(host, local, split="none")
    host.fails(cancel, "CANCELLED")


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("is_first", [True, False])
def test_a_host_with_its_own_libpq_and_sqlite(shop, local, is_first):
    folder = os.environ.get("PARTREAD_NEW_POSTGRESQL") or pytest.skip("PARTREAD_NEW_POSTGRESQL is not set")
    own = """
        import sqlite3
        libpq = ctypes.CDLL(libpq_path, ctypes.RTLD_GLOBAL)
        libpq.PQconnectdb.restype = ctypes.c_void_p
        session = ctypes.c_void_p(libpq.PQconnectdb(urls[0].encode()))
        lite = sqlite3.connect(path)
        None
        """
    use_own = "libpq.PQstatus(session), lite.execute('SELECT count(*) FROM orders').fetchone()[0]"
    # The low-level classes, because pyarrow would load libraries of its own first.
    use_partread = """
        import adbc_driver_manager as manager
        def count(url):
            with manager.AdbcDatabase(driver=driver, uri=url, **{"partread.slices": "4"}) as database:
                with manager.AdbcConnection(database) as conn, manager.AdbcStatement(conn) as statement:
                    statement.set_sql_query("SELECT * FROM orders")
                    return statement.execute_update()
        [count(url) for url in urls]
        """
    with Host([readers_python(), "-W", "error"]) as host:
        places = {
            "libpq_path": f"{folder}/lib/libpq.so.5",
            "path": str(local.path),
            "driver": str(ADBC_DRIVER),
        }
        host.run("import ctypes\nNone", urls=[shop.url, local.url], **places)
        if not is_first:
            assert host.run(use_partread) == [ORDERS, ORDERS]
        host.run(own)
        for _ in range(2):
            assert host.run(use_own) == (0, ORDERS)
            assert host.run(use_partread) == [ORDERS, ORDERS]
        host.run("lite.close()")


@pytest.mark.only("postgresql")
def test_the_python_example(shop):
    script = [readers_python(), "-W", "error", ROOT / "examples/read_partitions.py"]
    arguments = [ADBC_DRIVER, shop.url, "SELECT id, note FROM orders"]
    done = subprocess.run([*script, *arguments], env=ENVIRONMENT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"{ORDERS} rows of id, note\n{ORDERS} rows in 4 partitions\n"


def test_a_csv_file_is_a_source(host):
    path = Path("in.csv").resolve()
    path.write_text("id,code\n" + "".join(f"{n},00{n}\n" for n in range(9)))
    options = {"in-types": "id:int", "slices": 3}
    host.run("conn = connect(url, **options); cur = conn.cursor()\nNone", url=str(path), options=options)
    assert host.run("cur.execute('SELECT * FROM t WHERE id > 6')\ncur.fetchall()") == [(7, "007"), (8, "008")]

"""The Python package, in conda-forge's Python with pyarrow, Polars and DuckDB."""

import datetime
import re
import shutil
import subprocess
import sys
import textwrap
from decimal import Decimal
from pathlib import Path

import pytest
from command import partread, wait_until
from databases import ENVIRONMENT, ROOT
from host import PACKAGE, WITH_PACKAGE, Host, manual_examples
from installed import PREFIX
from readers import readers_python
from samples import ORDERS

pytestmark = [pytest.mark.release, pytest.mark.conda]

SLOW = "SELECT count(*) FROM orders slow_marker, orders b, orders c WHERE slow_marker.id + b.id > c.id"


@pytest.fixture(scope="session")
def host():
    with Host([readers_python(), "-W", "error"], WITH_PACKAGE) as started:
        started.run("import duckdb, os, partread, polars, pyarrow, signal, threading, warnings\nNone")
        yield started


def test_rows_reach_pyarrow_polars_and_duckdb(host, shop):
    sql = "SELECT id, cents, note FROM orders ORDER BY id"
    expected = [(int(a), int(b), note) for a, b, note in shop.query(sql).rows]
    for rows in [
        "[tuple(row.values()) for row in pyarrow.table(stream).to_pylist()]",
        "[tuple(row.values()) for row in stream.read_all().to_pylist()]",
        "polars.DataFrame(stream).rows()",
        "duckdb.sql('SELECT * FROM stream').fetchall()",
        "duckdb.from_arrow(stream).fetchall()",
    ]:
        host.run("stream = partread.read(url, query=sql, slices=4)\nNone", url=shop.url, sql=sql)
        assert host.run(rows) == expected
        summary = host.run("stream.summary")
        assert (summary["rows"], summary["snapshot"]) == (ORDERS, "shared")
        assert len(summary["slices"]) > 1
    host.fails("pyarrow.table(stream)", "the stream has been read")


def test_a_stream_sets_bad_rows_aside(host):
    Path("in.csv").write_text("n\n1\n-\nn/a\nmany\n")
    options = {"in_types": "n:int32", "in_null": ["-", "n/a"], "rejects": Path("bad.jsonl").resolve()}
    read = "partread.read(url, **options).read_all()[0].to_pylist()"
    assert host.run(read, url=Path("in.csv").resolve(), options=options) == [1, None, None]
    assert '"line":5' in Path("bad.jsonl").read_text()


def test_options_follow_the_flags(host, local):
    sql = "SELECT id FROM orders WHERE status = [[param:status]] AND placed > [[param:day]]"
    expected = local.query("SELECT id FROM orders WHERE status = 'it''s' AND placed > '2024-01-01'").rows
    options = {"param": {"status": "it's", "day": datetime.date(2024, 1, 1)}, "lock_timeout": 5, "key": None}
    read = "partread.read(url, **options).read_all()"
    found = host.run(f"{read}[0].to_pylist()", url=local.path, options={"query": sql, **options})
    assert sorted(found) == sorted(int(n) for (n,) in expected) != []

    empty = {"query": "SELECT id, note FROM orders WHERE id < -999"}
    assert host.run(f"t = {read}\nt.num_rows, t.schema.names", options=empty) == (0, ["id", "note"])
    for wrong, message in [
        ({"jobs": "many"}, "InputError.*--jobs"),
        ({"colour": "red"}, "InputError.*not an option"),
        ({"where": ["id"]}, "InputError.*where cannot be of the type list"),
        ({"columns": []}, "InputError.*empty list"),
        ({"source": "other.db"}, "InputError.*first argument"),
        ({"param": {1: 2}}, "InputError.*name of a param"),
        ({"output": "out.csv"}, "InputError.*output"),
        ({"key": "id\0"}, "InputError.*NUL"),
        ({"table": None}, "InputError.*(query|table)"),
        ({"table": None, "query": "SELECT id FROM orders LIMIT 1"}, "ReadWarning"),
    ]:
        host.fails(read, message, options={"table": "orders", **wrong})


@pytest.mark.only("postgresql", "sqlite")
def test_sums_and_counts_are_numbers(host, shop):
    sql = "SELECT status, count(*) AS n, sum(cents + 3000000000) AS total FROM orders GROUP BY status"
    expected = [sum(int(row[n]) for row in shop.query(sql).rows) for n in (1, 2)]
    for frame in ("to_pandas", "to_polars"):
        sums = (
            f"frame = partread.read(url, query=sql).{frame}()\n[int(frame[c].sum()) for c in ('n', 'total')]"
        )
        assert host.run(sums, url=shop.url, sql=sql) == expected


@pytest.mark.only("postgresql")
def test_a_numeric_is_exact_or_an_error(host, db):
    values = "partread.read(url, query=sql, split='none', **options).read_all()[0].to_pylist()"
    for number in ("12.50", "1 / 3.0", "10::numeric ^ 40 + 0.5", "NULL::numeric"):
        [found] = host.run(values, url=db.url, sql=f"SELECT {number}", options={})
        assert (found if found is None else f"{found:f}") == db.value(f"SELECT {number}")
    late = "SELECT CASE WHEN n < 600000 THEN n * 0.5 ELSE %s END AS x FROM generate_series(1, 600000) n"
    assert host.run(values + "[-1]", sql=late % "0.000000001") == Decimal("1e-9")
    for number in ("1e-10", "'NaN'", "1e30"):
        host.fails(values, "^InputError.*column x.*--types", sql=late % number)
    assert host.run(values + "[-1]", options={"types": {"x": "text"}}) == "1" + "0" * 30


def test_pandas_rounds_no_integer(host, local):
    sql = "SELECT 9007199254740993 AS n UNION ALL SELECT NULL"
    assert (
        host.run("int(partread.read(url, query=sql, split='none').to_pandas().n[0])", url=local.url, sql=sql)
        == 2**53 + 1
    )


def test_an_expression_of_sqlite_changes_no_value_unseen(host, local):
    read = "partread.read(url, query=sql, split='none').read_all()[0].to_pylist()"
    # The integer has the shortest digits of the float 2**60.
    for whole in (1152921504606847000, 2**60, 2**63 - 1):
        assert host.run(read, url=local.url, sql=f"SELECT {whole} UNION ALL SELECT 0.5") == [whole, 0.5]
    host.fails(read, "ReadWarning.*no exact type", sql="SELECT x'31' AS b")


@pytest.mark.only("postgresql")
def test_polars_is_given_no_type_that_it_lacks(host, db):
    read = "partread.read(url, query=sql, split='none', **options).to_polars()"
    for value in ("interval '1 day'", "ARRAY[1]::numeric(50)[]", "1e40"):
        host.fails(read, "^InputError.*'x': 'text'", url=db.url, sql=f"SELECT {value} AS x", options={})
    assert host.run(read + ".item()", options={"types": {"x": "text"}}) == str(10**40)


@pytest.mark.only("sqlite")
def test_write_keeps_an_index_that_is_data(host, db):
    host.run("import pandas\nframe = pandas.DataFrame({'a': [1, 2, 3], 'b': [4, 5, 6]})\nNone", url=db.url)
    write = "partread.write({}, url, into=name)"
    for name, data, header in [
        ("keyed", "frame.set_index('a')", ["a", "b"]),
        ("ranged", "frame.rename_axis('n')", ["n", "a", "b"]),
        ("sorted", "frame.iloc[[1, 0, 2]]", ["a", "b"]),
        ("mixed", "frame.set_index('b', append=True)", ["b", "a"]),
        ("labelled", "frame.set_axis(list('xyz'))", ["index", "a", "b"]),
    ]:
        assert "table" not in host.run(write.format(data), name=name)
        assert db.query(f"SELECT * FROM {name}").header == header
    for data, message in [
        ("frame.set_index('a', drop=False)", "name of a column"),
        ("pandas.DataFrame({'p': pandas.period_range('2024-01', periods=1, freq='M')})", "p holds periods"),
        ("polars.DataFrame({'o': polars.Series([object()], dtype=polars.Object)})", "o holds Python objects"),
        ("pyarrow.table([[1], [2]], names=['a', 'a'])", "the data: two of its columns"),
    ]:
        host.fails(write.format(data), f"^InputError.*{message}", name="refused")


@pytest.mark.only("postgresql", "mariadb-binlog")
def test_follow_catches_up_and_ends_at_a_signal(host, db, connect):
    mart = connect("sqlite").create("mart")
    db.execute("CREATE TABLE e (id int PRIMARY KEY, note text)", "INSERT INTO e VALUES (1, 'a'), (2, 'b')")
    follow = "partread.follow(source, target, name='py', {})"
    assert host.run(follow.format("table='e', once=True"), source=db.url, target=mart.url)["rows"] == 2
    db.execute("DELETE FROM e WHERE id = 1", "UPDATE e SET note = 'c'")
    assert host.run(follow.format("table='e', once=True"))["follow"]["changes"] == 2
    assert mart.query("SELECT * FROM e").rows == db.query("SELECT * FROM e").rows

    stop = """
        signal.signal(signal.SIGUSR1, lambda *_: 1 / 0)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        """
    host.fails(textwrap.dedent(stop) + follow.format("table='e'"), "ZeroDivision")
    wait_until(lambda: not host.run(follow.format("status=True"))["follow"]["running"], "its name is free")
    assert host.run(follow.format("drop=True"))["follow"]["dropped"]


def test_copy_verify_and_lists(host, local, db):
    places = {"source": local.url, "target": db.url}
    options = {"table": "orders", "columns": ["id", "cents"], "carry": "keys"}
    assert host.run("partread.copy(source, target, **options)['rows']", options=options, **places) == ORDERS
    assert db.query("SELECT * FROM orders WHERE 1 = 0").header in (["id", "cents"], [])
    compare = "partread.verify(source, target, table='orders', columns=('id', 'cents'))"
    assert host.run(compare)["status"] == "ok"
    first = db.value("SELECT min(id) FROM orders")
    db.execute(f"DELETE FROM orders WHERE id = {first}")
    summary = host.run(compare)
    assert (summary["status"], [(d["kind"], str(d["key"]["id"])) for d in summary["differences"]]) == (
        "different",
        [("missing", first)],
    )
    host.fails("partread.copy(source, target, table='absent')", "^InputError.*no table")

    chosen = "len(partread.read(source, table='orders', split='value', key=['status'], values=v).read_all())"
    expected = local.value("SELECT count(*) FROM orders WHERE status IN ('paid', 'it''s') OR status IS NULL")
    assert host.run(chosen, v=["paid", "it's", 'a,"b', None]) == int(expected)


WRITTEN = """
    import datetime, decimal, uuid
    pa, rows = pyarrow, 3000
    def some(value): return [None if n % 7 == 3 else value(n) for n in range(rows)]
    texts, lists = some(lambda n: 'é' * (n % 20)), some(lambda n: [n, None][: n % 3])
    data = pa.table({
        'id': range(rows), 'flag': some(lambda n: n % 3 == 0),
        'small': pa.array(some(lambda n: n % 200), 'uint8'),
        'real': pa.array(some(lambda n: n / 4), 'float32'), 'nothing': pa.nulls(rows),
        'money': pa.array(some(lambda n: decimal.Decimal(n) / -100), pa.decimal128(9, 2)),
        'plain': texts, 'large': pa.array(texts, pa.large_string()),
        'view': pa.array(texts, pa.string_view()),
        'coded': pa.array(texts).dictionary_encode(), 'bytes': some(lambda n: b'\\0%d' % n),
        'runs': pyarrow.compute.run_end_encode(pa.array([n // 50 or None for n in range(rows)])),
        'day': some(lambda n: datetime.date(2000, 1, 1) + datetime.timedelta(n)),
        'clock': pa.array(some(lambda n: n), pa.time32('s')),
        'span': pa.array(some(lambda n: n), pa.duration('ms')),
        'local': pa.array(some(lambda n: n), pa.timestamp('ms')),
        'instant': pa.array(some(lambda n: n), pa.timestamp('us', 'Asia/Tokyo')),
        'uid': pa.array(some(lambda n: uuid.UUID(int=n).bytes), pa.uuid()),
        'list': lists, 'long': pa.array(lists, pa.large_list(pa.int32())),
        'seen': pa.array(lists, pa.list_view(pa.int32())),
        'pair': pa.array(some(lambda n: [n, -n]), pa.list_(pa.int16(), 2)),
        'record': some(lambda n: {'a': n, 'b': [texts[n]]}),
        'map': pa.array(some(lambda n: [('k', n)]), pa.map_(pa.string(), pa.int32())),
    })
    data = pa.concat_tables([data.slice(5, 1990), data.slice(2003)])
    with pa.ipc.new_stream(file, data.schema) as out: out.write(data)
    None
    """


@pytest.mark.only("postgresql")
def test_write_takes_every_layout_as_its_file_is_taken(host, db):
    file = str(Path("data.arrows").resolve())
    host.run("import pyarrow.compute\nNone")
    host.run(WRITTEN, file=file)
    assert host.run("partread.write(data, url, into='written')['rows']", url=db.url) == 2987
    partread("copy", file, db.url, "--into", "copied").ok()
    written, copied = (db.query(f"SELECT * FROM {name} ORDER BY id") for name in ("written", "copied"))
    db.assert_same(written, copied, ordered=True)


def test_write_is_all_or_nothing(host, db):
    write = "partread.write({}, url, into='t', mode='append')['rows']"
    for data in (
        "polars.DataFrame({'n': [1], 's': ['a rather long text']})",
        "__import__('pandas').DataFrame({'n': [2], 's': [None]})",
        "duckdb.sql('SELECT 3::bigint AS n, chr(233) AS s')",
    ):
        assert host.run(write.format(data), url=db.url) == 1
    broken = """
        def batches():
            yield pyarrow.record_batch({'n': [4]})
            raise ValueError('no more')
        reader = pyarrow.RecordBatchReader.from_batches(pyarrow.schema({'n': 'int64'}), batches())
        None
        """
    host.run(broken)
    host.fails(write.format("reader"), "could not be read.*no more")
    host.run(broken.replace("[4]", "[4.5]"))
    host.fails(write.format("reader"), "^InputError.*other columns or types")
    host.fails(write.format("[1]"), "^InputError.*__arrow_c_stream__")
    host.fails(write.format("pyarrow.chunked_array([[1]])"), "^InputError.*no columns")
    host.fails("partread.write(pyarrow.table({'n': [1]}), url)", "^InputError.*into")
    assert db.query("SELECT * FROM t ORDER BY n").rows == [
        ("1", "a rather long text"),
        ("2", None),
        ("3", "é"),
    ]


@pytest.mark.only("postgresql")
def test_a_failure_reaches_every_consumer_with_no_password(host, shop):
    late = "partread.read(url, query='SELECT 1 / (id - 2000) AS n FROM orders')"
    host.fails(f"{late}.read_all()", "^InputError.*division by zero", url=shop.url)
    for consumer in ("pyarrow.table({})", "polars.DataFrame({})", "duckdb.from_arrow({}).fetchall()"):
        assert shop.password not in host.fails(consumer.format(late), "division by zero")
    wrong = shop.but(password="not-the-password").url
    assert "not-the-password" not in host.fails(late, "^InputError.*authentication", url=wrong)


@pytest.mark.only("postgresql")
@pytest.mark.parametrize(
    ("stop", "message"),
    [("stream.close", "cancelled|closed"), ("lambda: os.kill(os.getpid(), signal.SIGUSR1)", "ZeroDivision")],
)
def test_close_and_signals_end_the_query(host, shop, stop, message):
    start = """
        signal.signal(signal.SIGUSR1, lambda *_: 1 / 0)
        stream = partread.read(url, query=sql, split='none')
        None
        """
    host.run(start, url=shop.url, sql=SLOW)
    wait_until(lambda: shop.running("slow_marker") == 1, "the query runs")
    host.fails(f"threading.Timer(0.1, {stop}).start()\nstream.read_all()", message)
    wait_until(lambda: shop.running("slow_marker") == 0, "no query is left")


@pytest.mark.only("postgresql")
def test_an_unread_stream_holds_up_no_exit(big):
    with Host([readers_python(), "-W", "error"], WITH_PACKAGE) as own:
        begin = "import partread; begun = iter(partread.read(url, table='big'))\nnext(begun).num_rows"
        assert own.run(begin, url=big.url) > 0
        own.run("unread = partread.read(url, table='big')\nNone")


@pytest.mark.only("postgresql")
def test_a_consumer_that_still_reads_ahead_spoils_no_exit(shop):
    sql = "SELECT a.id, b.note, repeat('x', 200) AS pad FROM orders a, orders b"
    code = """
        import duckdb, partread
        stream = partread.read(url, query=sql, split='none')
        len(duckdb.sql('SELECT id FROM stream LIMIT 2').fetchall())
        """
    with Host([readers_python(), "-W", "error"], WITH_PACKAGE) as own:
        assert own.run(code, url=shop.url, sql=sql) == 2


def test_the_manuals_examples(host, local):
    host.run("os.environ.update(SHOP=url)", url=local.url)
    paid = local.value("SELECT count(*) FROM orders WHERE status = 'paid'")
    printed = [host.printed(example) for example in manual_examples("An Arrow stream")]
    assert printed == [f"{ORDERS} {ORDERS} {ORDERS}\n", f"{paid} shared\n"]
    host.run("os.chdir(folder)", folder=Path.cwd())
    assert [host.printed(example) for example in manual_examples("Loading and comparing")] == ["2 ok []\n"]


def pip(*args):
    subprocess.run(
        [readers_python(), "-m", "pip", *args, "-q", "--no-index", "--no-deps", "--no-cache-dir"], check=True
    )


@pytest.mark.only("postgresql", "mariadb", "sqlite")
def test_the_wheel_needs_nothing_else(shop, wheel):
    """scripts/release builds one from the sources."""
    command = [wheel / "bin/partread", "read", shop.url, "-t", "orders", "--quiet"]
    trace = ["strace", "-fqq", "-e", "trace=openat", "-e", "status=successful", "-o", "opened"]
    environment = {**ENVIRONMENT, "PYTHONPATH": str(wheel)}
    assert subprocess.check_output([*trace, *command], env=environment).count(b"\n") > ORDERS
    opened = re.findall(r'"(/.*?)"', Path("opened").read_text())
    assert [path for path in opened if path.startswith(str(PREFIX))] == []
    if shop.engine != "sqlite":
        return
    needed = subprocess.check_output(["ldd", *(wheel / "partread/_bundle").glob("*.so*")], text=True)
    outside = set(re.findall(rf"^\t(\S+?)\.so\S* => (?!{re.escape(str(wheel))})", needed, re.M))
    assert outside <= {"libc", "libm", "libresolv", "libgcc_s", "libstdc++", "libodbc", "libltdl"}
    with Host([readers_python(), "-W", "error"], {"PYTHONPATH": str(wheel)}) as own:
        count = """
            import partread, ssl
            from adbc_driver_manager import dbapi
            rows = partread.read(url, table='orders').read_all().num_rows
            with dbapi.connect(driver=partread.adbc_driver(), db_kwargs={'uri': url}) as conn:
                with conn.cursor() as cur:
                    cur.execute('SELECT count(*) FROM orders')
                    counted = cur.fetchone()[0]
            with open('/proc/self/maps') as maps:
                copies = {line.split()[-1] for line in maps if 'libsqlite3' in line}
            rows, counted, len(copies)
            """
        assert own.run(count, url=shop.url) == (ORDERS, ORDERS, 1)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = "import backend, sys; backend.build_wheel(sys.argv[1], {'prefix': sys.argv[2]})"
    subprocess.run([sys.executable, "-Bc", build, folder, PREFIX], cwd=ROOT / "bindings/wheel", check=True)
    pip("install", "--target", folder / "site", *folder.glob("*.whl"))
    return folder / "site"


def test_pip_installs_the_python_code_alone(local):
    shutil.copytree(PACKAGE, "bindings/python", ignore=shutil.ignore_patterns("build", "*.egg-info", ".*"))
    pip("install", "./bindings/python", "--no-build-isolation", "--target", "site")

    def files(package):
        return {p.relative_to(package) for p in package.rglob("*") if p.suffix in (".py", ".typed")}

    assert files(Path("site/partread")) == files(PACKAGE / "partread")
    version = re.search(r"\d+\.\d+\.\d+", partread("--version").out.decode())[0]
    assert Path(f"site/partread-{version}.dist-info").is_dir()
    # The library is found beside the command.
    environment = {"PYTHONPATH": str(Path("site").resolve()), "PATH": f"{PREFIX}/bin:{ENVIRONMENT['PATH']}"}
    with Host([readers_python(), "-W", "error"], environment) as own:
        count = "import os, partread\npartread.read(url, table='orders').read_all().num_rows"
        missing = "import os; os.environ['PARTREAD_LIBRARY'] = 'absent.so'\n"
        own.fails(missing + count, "LibraryError.*absent.so.*install partread", url=local.url)
        assert own.run("del os.environ['PARTREAD_LIBRARY']\n" + count) == ORDERS


def test_the_tarball_lists_every_file():
    listed = set(re.findall(r"bindings/python/(\S+)", (PACKAGE.parent / "local.mk").read_text()))
    assert {str(p.relative_to(PACKAGE)) for p in (PACKAGE / "partread").rglob("*.py")} <= listed

"""Formats, files and folders."""

import gzip
import json
import os
import stat
import subprocess
from pathlib import Path

import pytest
from command import Running, check, check_table, output_of, read, tree
from results import from_csv

pytestmark = pytest.mark.newest

ORDERED = ["-q", "SELECT * FROM orders ORDER BY id", "-n", 4]


def decompress(path):
    if path.suffix == ".zst":
        return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], "HEADER"),
        (["--no-header", "--null", "NULL"], "NULL 'NULL'"),
        (["--format", "tsv"], "HEADER, DELIMITER E'\\t'"),
        (["--delimiter", "-", "--null", "\\N"], "HEADER, DELIMITER '-', NULL '\\N'"),
        (["--delimiter", "'", "--null", "7"], "HEADER, DELIMITER '''', NULL '7'"),
    ],
)
def test_every_source_gives_the_bytes_of_postgresqls_copy(shop, samples, flags, options):
    copied = samples("postgresql", "shop").run(f"COPY ({ORDERED[1]}) TO STDOUT (FORMAT csv, {options})")
    assert read(shop, *ORDERED, *flags).ok().out == copied.encode()


def test_a_lone_column(db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, v varchar(9))")
    db.insert("t", [(1, None), (2, ""), (3, "\\\\." if db.family == "mysql" else "\\.")])
    assert read(db, "-q", "SELECT v FROM t ORDER BY id").ok().out == b'v\n\n""\n"\\."\n'


def test_floats_read_back_exactly(db):
    doubles = [0.1, 0.1 + 0.2, 1 / 3, 1e22, -2.5e-10, 123456789.12345679]
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, d double precision, f float4)")
    db.insert("t", [(n, value, 16777216) for n, value in enumerate(doubles)])
    rows = read(db, "-q", "SELECT d, f FROM t ORDER BY id", "-n", 2).ok().result.rows
    assert [(float(d), float(f)) for d, f in rows] == [(value, 16777216) for value in doubles]


@pytest.mark.only("postgresql")
def test_postgresql_gives_iso_text_in_its_own_zone(db):
    db.execute(
        "ALTER DATABASE scratch SET timezone = 'Asia/Kolkata'",
        "ALTER DATABASE scratch SET datestyle = 'German'",
        "ALTER DATABASE scratch SET bytea_output = 'escape'",
        "ALTER DATABASE scratch SET extra_float_digits = 0",
    )
    sql = "SELECT timestamptz '2024-01-31 00:00+00' AS t, bytea 'a' AS b, 0.1::float8 + 0.2::float8 AS f"
    rows = read(db, "-q", sql).ok().result.rows
    assert rows == [("2024-01-31 05:30:00+05:30", "\\x61", "0.30000000000000004")]


@pytest.mark.only("mysql")
def test_mysql_runs_in_its_own_zone_unless_set_up_otherwise(db):
    db.execute("CREATE TABLE t (at timestamp NULL)", "INSERT INTO t VALUES ('2024-01-31 00:00:00')")
    db.execute("SET GLOBAL time_zone = '+02:00', GLOBAL sql_select_limit = 0")
    try:
        outcome = read(db, "-q", "SELECT * FROM t").ok()
        moved = read(db, "-t", "t", "--setup", "SET time_zone = '+05:00'").ok()
    finally:
        db.execute("SET GLOBAL time_zone = 'SYSTEM', GLOBAL sql_select_limit = DEFAULT")
    assert outcome.out == b"at\n2024-01-31 02:00:00+02:00\n"
    assert outcome.warning == ""
    assert moved.out == b"at\n2024-01-31 05:00:00+05:00\n"


@pytest.mark.quick
@pytest.mark.only("mysql")
def test_a_vector_is_read_beside_a_float(db):
    if db.engine != "mysql":
        pytest.skip("this MariaDB has no VECTOR")
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, score float, v vector(2))",
        "INSERT INTO t VALUES (1, 0.5, to_vector('[1,2]')), (2, 1.5, NULL)",
    )
    stored = db.value("SELECT lower(hex(v)) FROM t WHERE id = 1")
    rows = read(db, "-t", "t").ok().result.rows
    assert sorted(rows) == [("1", "0.5", f"\\x{stored}"), ("2", "1.5", None)]


def test_for_spreadsheet(shop):
    sql = f"SELECT -1 AS n, '-1' AS t, '=A1' AS {shop.quote('@c')}, 'a=b' AS p"
    out = read(shop, "-q", sql, "--for-spreadsheet").ok().out
    assert out.decode() == '\ufeffn,t,"\'@c",p\n-1,"\'-1","\'=A1",a=b\n'


@pytest.mark.threads
@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.csv.zst"])
@pytest.mark.only("postgresql", "sqlite")
def test_a_large_file(big, name):
    outcome = read(big, "-t", "big", "-j", 4, "-o", name).ok()
    big.assert_same(from_csv(decompress(Path(name))), big.expected)
    assert outcome.out == b""
    assert outcome.is_parallel
    assert outcome.summary["outputs"] == [{"name": name, "rows": len(big.expected.rows)}]
    assert os.listdir() == [name]


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.gz", "OUT.TSV.zst"])
def test_the_ending_gives_the_format(local, name):
    read(local, *ORDERED, "-o", name).ok()
    assert decompress(Path(name)) == read(local, *ORDERED, "--delimiter", "tab").ok().out


def test_an_empty_result_is_a_valid_file(shop):
    assert read(shop, "-t", "regions", "--where", "1=0").ok().out == b"region_id,region,zone\n"
    read(shop, "-t", "orders", "--where", "1=0", "-n", 3, "--no-header", "-o", "out.csv.zst").ok()
    assert decompress(Path("out.csv.zst")) == b""


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-o", "out.orc"], "orc"),
        (["-o", "out.db"], r"\.db output"),
        (["--format", "xml"], "xml"),
        (["-o", "missing/out.csv"], "missing/out.csv"),
        (["-o", "missing/out/"], "missing/out"),
        (["--null", "a,b"], "--null"),
    ],
)
def test_bad_outputs(local, args, cause):
    read(local, "-t", "orders", *args).refused(cause)
    assert tree() == {}


def test_the_inputs_are_never_the_output(local):
    Path("q.sql").write_text("SELECT 1")
    read(local, "-f", "q.sql", "-o", "q.sql").refused("query file")
    read(local, "-f", "q.sql", "-o", local.path, "--format", "csv").refused("source")
    assert Path("q.sql").read_text() == "SELECT 1"
    check_table(local, "regions")


def test_a_replaced_file_keeps_its_mode_and_its_link(local):
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    read(local, "-t", "orders", "-o", "link.csv").ok()
    local.assert_same(output_of("real.csv"), local.query("SELECT * FROM orders"))
    assert Path("link.csv").is_symlink()
    assert stat.S_IMODE(os.stat("real.csv").st_mode) == 0o600


def test_devices_and_named_pipes_are_streams(local):
    whole = read(local, *ORDERED).ok().out
    assert read(local, *ORDERED, "-o", "/dev/stdout").ok().out == whole
    assert read(local, *ORDERED, "-o", "/dev/null").ok().summary["rows"] == 3000
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)

    os.mkfifo("pipe")
    with Running("read", local.url, *ORDERED, "-o", "pipe") as running:
        assert subprocess.run(["cat", "pipe"], capture_output=True, timeout=60).stdout == whole
        running.finish().ok()

    Path("log").write_bytes(b"earlier\n")
    with open("log", "ab") as log:
        read(local, *ORDERED, stdout=log).ok()
    assert Path("log").read_bytes() == b"earlier\n" + whole


@pytest.mark.quick
@pytest.mark.threads
def test_a_folder(shop):
    read(shop, "-t", "orders", "-n", 7, "-o", "out/").ok()
    outcome = read(shop, *ORDERED, "--format", "csv.gz", "-o", "out").ok()
    parts = [Path(f"out/part-{n:05}.csv.gz") for n in range(4)]
    assert set(tree()) == {"out", "out/_manifest.json", *map(str, parts)}
    shop.assert_same(from_csv(*map(decompress, parts)), shop.query(ORDERED[1]), ordered=True)

    manifest = json.loads(Path("out/_manifest.json").read_text())
    assert (manifest["version"], manifest["rows"], manifest["complete"]) == (1, 3000, True)
    assert [f["rows"] for f in manifest["files"]] == outcome.slice_rows
    assert [f["bytes"] for f in manifest["files"]] == [part.stat().st_size for part in parts]
    sums = "".join(f"{f['checksum'].removeprefix('xxh64:')}  {f['name']}\n" for f in manifest["files"])
    assert (
        subprocess.run(["xxhsum", "-c"], input=sums.encode(), cwd="out", capture_output=True).returncode == 0
    )


def test_an_empty_slice_has_a_file_with_the_header(local):
    read(local, "-t", "regions", "--split", "modulus", "-n", 12, "-o", "out/").ok()
    assert Path("out/part-00011.csv").read_text() == "region_id,region,zone\n"
    assert len(os.listdir("out")) == 13


def test_a_folder_that_holds_anything_else_is_left_alone(local):
    read(local, "-t", "orders", "-o", "out/").ok()
    Path("out/notes.txt").write_text("mine")
    before = tree()
    read(local, "-t", "regions", "-o", "out/").refused("notes.txt")
    assert tree() == before


@pytest.mark.threads
def test_order_holds_when_waiting_rows_spill(big):
    os.mkdir("spill")
    args = ["-q", "SELECT * FROM big ORDER BY id", "-j", 4, "--memory", "1M", "--temp-dir", "spill"]
    assert check(big, big.expected, *args, ordered=True).is_parallel
    assert tree() == {"spill": None}


def test_a_100_mb_value(db):
    size = 100_000_000
    value = {
        "postgresql": f"repeat('0', {size})",
        "mysql": f"repeat('0', {size})",
        "sqlite": f"hex(zeroblob({size // 2}))",
    }[db.family]
    if db.family == "mysql":
        db.execute("SET GLOBAL max_allowed_packet = 268435456")
    db.execute(
        f"CREATE TABLE t (id integer PRIMARY KEY, v {'longtext' if db.family == 'mysql' else 'text'})",
        f"INSERT INTO t VALUES (1, 'a'), (2, {value}), (3, 'c')",
    )
    out = read(db, "-q", "SELECT * FROM t ORDER BY id", "-n", 3).ok().out
    is_whole = out == b"id,v\n1,a\n2," + b"0" * size + b"\n3,c\n"
    assert is_whole


def test_1600_columns(db):
    # InnoDB stops at 1,017 columns.
    engine = " ENGINE = MyISAM" if db.family == "mysql" else ""
    columns = ", ".join(f"c{n} smallint" for n in range(1, 1600))
    db.execute(f"CREATE TABLE t (id integer PRIMARY KEY, {columns}){engine}")
    db.insert("t", [(row, *(n % 9 or None for n in range(row, row + 1599))) for row in range(30)])
    assert check_table(db, "t", "-k", "id", "-n", 3, "--snapshot", "off").is_parallel
    check(db, "SELECT * FROM t", "-q", "SELECT * FROM t ORDER BY id", "-n", 3, "--snapshot", "off")

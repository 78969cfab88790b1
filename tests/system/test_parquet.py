"""Parquet and Arrow files as a source, against pyarrow's reading of them."""

import os
import subprocess
from pathlib import Path

import pytest
from command import partread
from databases import ROOT
from readers import readers_python

pytestmark = pytest.mark.conda

DATA = Path(os.environ.get("PARTREAD_DATA", ROOT.parent / "shared/data"), "parquet-testing")
FILES = int(os.environ.get("PARTREAD_FILES", "48"))


def python(*args):
    return subprocess.check_output([readers_python(), *map(str, args)], text=True).splitlines()


def outside(*args):
    return python(Path(__file__).with_name("parquet_process.py"), *args)


def assert_read_as_by_pyarrow(files):
    assert files
    for file in files:
        partread("read", file, "-n", 3, "--no-sync", "-o", f"{Path(file).name}.jsonl").ok()
    assert outside("compare", *files) == []


@pytest.mark.skipif(not DATA.exists(), reason="the public data is not there")
def test_the_public_files():
    # Its last values are past pyarrow's nanoseconds. These are the microseconds that Spark was given.
    sparks = DATA / "int96_from_spark.parquet"
    assert_read_as_by_pyarrow(sorted(set(DATA.glob("*.parquet")) - {sparks}))
    partread("read", sparks, "-o", "t.arrow").ok()
    script = (
        "import pyarrow as pa; print(pa.ipc.open_file('t.arrow').read_all()[0].cast('int64').to_pylist())"
    )
    given = [
        1704141296123456,
        1704070800000000,
        253402225200000000,
        1735599600000000,
        None,
        9089380393200000000,
    ]
    assert python("-c", script) == [str(given)]


def test_random_files_of_each_writer(request):
    assert_read_as_by_pyarrow(outside("write", request.config.getoption("--seed"), FILES))


@pytest.mark.parametrize("form", ["arrow", "lines"])
def test_random_files_of_arrow_and_json_lines(request, form):
    assert_read_as_by_pyarrow(outside(form, request.config.getoption("--seed"), FILES // 2))


@pytest.mark.parametrize("form", ["jsonl", "arrow-stream", "parquet"])
def test_each_format_comes_through_a_pipe(local, form):
    query = ("read", local.url, "-q", "SELECT id, note FROM orders ORDER BY id")
    partread(*query, "--format", form, "-o", "rows").ok()
    with subprocess.Popen(["cat", "rows"], stdout=subprocess.PIPE) as writer:
        found = partread(
            "read", "-", "--in-format", form.removesuffix("-stream"), "-n", 3, stdin=writer.stdout
        )
    assert found.ok().out == partread(*query).ok().out


def test_spans_of_time_and_a_union_in_arrow():
    python(
        "-c",
        "import pyarrow as pa, pyarrow.feather as f\n"
        "either = pa.UnionArray.from_dense(pa.array([0], 'int8'), pa.array([0], 'int32'),"
        " [pa.array(['x'])])\n"
        "f.write_feather(pa.table({'u': either, 'd': pa.array([-90061500], pa.duration('ms')),"
        " 'i': pa.array([(14, -3, 10**9)], pa.month_day_nano_interval())}), 't.arrow')",
    )
    partread("read", "t.arrow").failed(2, "t.arrow: u is a union")
    found = partread("read", "t.arrow", "--columns", "d,i").ok().result.rows
    assert found == [("-25:01:01.5", "1 year 2 mons -3 days 00:00:01")]


def test_subfolders_give_columns_and_rule_files_out():
    python(
        "-c",
        "import datetime, pyarrow as pa, pyarrow.parquet as pq\n"
        "rows = [{'id': n, 'year': 2023 + n % 2, 'code': ['007', 'a/b=%', None][n % 3],"
        " 'day': datetime.date(2024, 1, 1 + n % 2)} for n in range(12)]\n"
        "pq.write_to_dataset(pa.Table.from_pylist(rows), 'lake', ['year', 'code', 'day'])",
    )
    Path("lake/_SUCCESS").touch()
    rows = [
        (str(n), str(2023 + n % 2), ["007", "a/b=%", None][n % 3], f"2024-01-0{1 + n % 2}") for n in range(12)
    ]
    found = partread("read", "lake", "--then", "sort by id").ok().result
    assert (found.header, found.rows) == (["id", "year", "code", "day"], rows)

    # The pages of the other year are never looked at.
    for path in Path("lake/year=2023").rglob("*.parquet"):
        path.write_bytes(b"PAR1" + b"\xff" * 30 + path.read_bytes()[34:])
    partread("read", "lake", "-o", "all.csv").failed(2, "year=2023.*damaged")
    for where in ("year > 2023", "day = '2024-01-02'", "year IN (2022, 2024) AND id >= 0"):
        assert (
            partread("read", "lake", "--where", where, "--then", "sort by id").ok().result.rows == rows[1::2]
        )


def test_an_output_never_becomes_its_own_source():
    Path("in.csv").write_text("id\n1\n2\n")
    partread("read", "in.csv", "--format", "parquet", "-o", "lake/").ok()
    part = next(Path("lake").glob("*.parquet"))
    Path("link").symlink_to("lake")
    Path("ahead.parquet").symlink_to("lake/later.parquet")
    for output in (part, "lake/all.parquet", "link/few.csv", "lake/new/deep/", "ahead.parquet"):
        partread("read", "lake", "--where", "id = '1'", "-o", output).failed(2, "one of the source's files")
    partread("read", part, "--format", "parquet", "-o", "lake/").failed(2, "holds the source")
    Path("loop").symlink_to("missing/../loop/inner")
    partread("read", "lake", "-o", "loop").failed(2, "no such file")
    for output in ("lake/_few.csv", "lake.csv"):
        partread("read", "lake", "-o", output).ok()
    assert partread("read", ".", cwd="lake").ok().result.rows == [("1",), ("2",)]

    Path("lake/few.csv").write_text("id\n1\n")
    assert "Parquet files such as" in partread("read", "lake").ok().warning


def test_files_of_differing_columns():
    python(
        "-c",
        "import datetime, os, pyarrow as pa, pyarrow.parquet as pq\n"
        "def write(path, **row):\n"
        "    os.makedirs(os.path.dirname(path), exist_ok=True)\n"
        "    pq.write_table(pa.Table.from_pylist([row]), path + '.parquet')\n"
        "write('nulls/a', s=None, l=None); write('nulls/b', s=None, l=[])\n"
        "write('nulls/c', s='x', l=['y']); write('nulls/d', s=None, l=[None])\n"
        "write('times/a', t=datetime.date(2024, 1, 1)); write('times/b', t=datetime.datetime(2024, 1, 1))\n"
        "write('some/y=1/a', id=1, y=1); write('some/y=2/a', id=2)",
    )
    rows = [(None, None), (None, "{}"), ("x", '{"y"}'), (None, "{NULL}")]
    assert partread("read", "nulls").ok().result.rows == rows
    assert partread("read", "nulls", "--where", "s >= 'a'").ok().result.rows == rows[2:3]
    partread("read", "times").failed(2, "its column t is timestamp.*that column is date")
    partread("read", "some").failed(2, "column y, which only some of its files hold")


def test_a_routed_folder_without_rows_is_not_taken_for_csv():
    Path("in.csv").write_text("id,kind\n")
    partread("read", "in.csv", "--by", "kind", "--format", "parquet", "-o", "lake/").ok()
    partread("read", "lake").failed(2, "has no file with rows")

"""JSON Lines, Arrow and Parquet in each kind of output, in order, and after chunks were taken back."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from command import Running, read, tree
from proxy import Proxy
from readers import duckdb, pyarrow
from test_takeover import STALE_BOUNDS, SlowProxy

ORDERED = ["-q", "SELECT * FROM big ORDER BY id"]


def rows_of(path):
    """Of a file, or of a folder in the order of its parts, with each value as text."""
    path = Path(path)
    if path.is_dir():
        return [row for part in sorted(path.glob("part-*")) for row in rows_of(part)]
    if ".jsonl" in path.name:
        text = subprocess.run(["zstd", "-dcf", path], capture_output=True, check=True).stdout
        rows = [json.loads(line).values() for line in text.splitlines()]
    else:
        rows = pyarrow(path).rows
    return [tuple(value if value is None else str(value) for value in row) for row in rows]


def assert_big(big, path, ordered=True):
    rows = rows_of(path) if ordered else sorted(rows_of(path), key=lambda row: int(row[0]))
    is_same = rows == big.expected.rows
    assert is_same, f"{len(rows)} rows"


@pytest.mark.conda
@pytest.mark.only("sqlite")
@pytest.mark.parametrize("ending", ["jsonl", "jsonl.gz", "jsonl.zst", "arrow", "arrows", "parquet"])
def test_a_file_a_folder_and_a_pipe_keep_the_order(shop, ending):
    sql = "SELECT * FROM orders ORDER BY cents DESC, id"
    expected = shop.query(sql).rows
    args = ["-q", sql, "-n", 5, "--memory", "1K"]
    named = ["--format", ending.replace("arrows", "arrow-stream")]

    assert read(shop, *args, "-o", f"out.{ending}").ok().is_parallel
    Path(f"piped.{ending}").write_bytes(read(shop, *args, *named).ok().out)
    folder = read(shop, *args, *named, "-o", "out/").ok()
    assert rows_of(f"out.{ending}") == rows_of(f"piped.{ending}") == rows_of("out") == expected
    files = json.loads(Path("out/_manifest.json").read_text())["files"]
    assert [file["name"] for file in files] == [f"part-{n:05}.{ending}" for n in range(5)]
    assert [file["rows"] for file in files] == folder.slice_rows
    assert [file["bytes"] for file in files] == [Path("out", file["name"]).stat().st_size for file in files]
    assert duckdb(f"out.{ending}")["id"] == [int(row[0]) for row in expected]


@pytest.mark.conda
@pytest.mark.parametrize("ending", ["jsonl.gz", "arrow", "arrows", "parquet"])
def test_an_empty_result_is_a_valid_file(local, ending):
    args = ["-t", "regions", "--where", "region_id < 0", "--format", ending.replace("arrows", "arrow-stream")]
    Path(f"piped.{ending}").write_bytes(read(local, *args).ok().out)
    read(local, *args, "-o", "out/").ok()
    for path in (f"piped.{ending}", f"out/part-00000.{ending}"):
        assert rows_of(path) == []
        assert "jsonl" in ending or pyarrow(path).types == ["int64", "string", "int64"]


@pytest.mark.conda
@pytest.mark.threads
@pytest.mark.only("mariadb")
@pytest.mark.parametrize("path", ["out.arrow", "out.parquet"])
def test_jobs_write_one_file_at_once(big, path):
    plain = ["--compression", "none"] if "parquet" in path else []
    outcome = read(big, "-t", "big", "-j", 8, "-n", 4, *plain, "-o", path).ok()
    assert_big(big, path, ordered=False)
    assert outcome.summary["outputs"] == [{"name": path, "rows": len(big.expected.rows)}]
    assert duckdb(path, "id = 150000").rows == [(150000, big.expected.rows[149999][1])]


@pytest.mark.conda
@pytest.mark.threads
@pytest.mark.only("postgresql")
@pytest.mark.parametrize(
    ("rows", "output"),
    [
        (["-t", "big"], ["-o", "out.arrow"]),
        (ORDERED, ["--compression", "none", "-o", "out.parquet"]),
        (ORDERED, ["--format", "arrow", "-o", "out/"]),
    ],
)
def test_a_retried_slice_leaves_no_trace(big, rows, output):
    """With 12 jobs a row group ends after 4 MB, so the killed slice has written some."""
    args = [*rows, "-n", 3, "-j", 12, *output]
    with Proxy(big, limit=9_000_000) as proxy, Running("read", proxy.db.url, *args) as running:
        proxy.await_held(running, 3)
        for port in proxy.held[:3]:
            big.kill(port)
        proxy.release()
        outcome = running.finish().ok()
    assert outcome.summary["retries"] >= 1
    assert outcome.summary["rows"] == sum(file["rows"] for file in outcome.summary["outputs"])
    assert_big(big, output[-1], rows is ORDERED)


@pytest.mark.conda
@pytest.mark.threads
@pytest.mark.only("postgresql")
@pytest.mark.parametrize("path", ["out.arrow", "out.parquet"])
def test_a_slice_that_is_taken_over_leaves_no_trace(big, path):
    with SlowProxy(big) as proxy:
        outcome = read(proxy.db, *ORDERED, *STALE_BOUNDS, "-o", path).ok()
    assert max(outcome.slice_rows) < len(big.expected.rows) / 4, outcome.slice_rows
    assert_big(big, path)


PATTERNS = {
    "constant": ("7", lambda n: 7),
    "runs": ("n / 37", lambda n: n // 37),
    "few": ("'kind ' || n * n % 11", lambda n: f"kind {n * n % 11}"),
    "few_long": ("'a longer kind ' || n % 300", lambda n: f"a longer kind {n % 300}"),
    "distinct": ("n * 7919 % 1000003", lambda n: n * 7919 % 1000003),
    "late": (
        "CASE WHEN n > 60000 THEN repeat('x', 50) || n END",
        lambda n: f"{'x' * 50}{n}" if n > 60000 else None,
    ),
    "gaps": (
        "CASE WHEN n % 100 > 30 AND n % 7 > 0 THEN n % 3 = 0 END",
        lambda n: n % 3 == 0 if n % 100 > 30 and n % 7 else None,
    ),
    "lists": ("(ARRAY[n, NULL, 5])[1:n % 4]", lambda n: [n, None, 5][: n % 4]),
}


@pytest.mark.conda
@pytest.mark.only("postgresql")
def test_parquet_encodings(shop):
    count = 100_000
    outputs = ", ".join(f'{sql} AS "{name}"' for name, (sql, _) in PATTERNS.items())
    sql = f"SELECT {outputs} FROM generate_series(1::bigint, {count}) n"
    read(shop, "-q", sql, "-o", "out.parquet").ok()

    first, second = pyarrow("out.parquet"), duckdb("out.parquet")
    for name, (_, value) in PATTERNS.items():
        is_same = first[name] == second[name] == [value(n) for n in range(1, count + 1)]
        assert is_same, name
    (chunks,) = first.row_groups
    assert {name for name, _ in chunks.values()} == {"SNAPPY"}
    # 6 values take 3 bits, and a dictionary that does not pay is given up.
    assert chunks["few"][1] < count * 3.1 / 8
    assert chunks["constant"][1] < 500
    assert chunks["distinct"][1] < count * 8.7


@pytest.mark.conda
@pytest.mark.parametrize(("compression", "codec"), [("zstd", "ZSTD"), ("none", "UNCOMPRESSED")])
def test_many_row_groups(local, compression, codec):
    sql = "SELECT * FROM orders ORDER BY id"
    read(local, "-q", sql, "-n", 150, "--compression", compression, "-o", "out.parquet").ok()
    assert [group["note"][0] for group in pyarrow("out.parquet").row_groups] == [codec] * 150
    assert rows_of("out.parquet") == local.query(sql).rows
    assert duckdb("out.parquet", "id BETWEEN -3 AND 40")["id"] == list(range(-3, 41))


@pytest.mark.conda
@pytest.mark.only("postgresql")
@pytest.mark.parametrize("other", ["1", "1.0"], ids=["binary", "text"])
def test_values_larger_than_a_block_or_a_batch(shop, other):
    """The first sizes put a row's end at and around the end of the driver's block."""
    sizes = [*range(327_640, 327_680), 0, 9_000_000, 1]
    sql = f"SELECT repeat('v', n) AS v, {other} AS other FROM unnest(ARRAY{sizes}) n"
    for path in ("out.arrow", "out.parquet"):
        read(shop, "-q", sql, "-o", path).ok()
        assert [(len(value), value.strip("v")) for value in pyarrow(path)["v"]] == [(n, "") for n in sizes]


@pytest.mark.conda
@pytest.mark.only("postgresql")
def test_a_result_without_columns(shop):
    args = ["-q", "SELECT FROM regions"]
    assert read(shop, *args, "--format", "jsonl").ok().out == b"{}\n" * 8
    assert read(shop, *args, "-o", "out.arrow").ok().summary["rows"] == 8
    assert pyarrow("out.arrow").names == []
    read(shop, *args, "-o", "out.parquet").refused("no column")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-o", "out.parquet.gz"], "cannot be compressed as a whole"),
        (["-o", "out.parquet", "--compression", "lz4"], "snappy"),
        (["-o", "out.arrow", "--compression", "zstd"], "--compression is for parquet"),
        (["-o", "out.jsonl", "--null", "x"], "--null is for CSV"),
    ],
)
def test_options_that_do_not_fit_the_format(local, args, message):
    read(local, "-t", "regions", *args).refused(message)
    assert tree() == {}


def test_binary_output_does_not_go_to_a_terminal(local):
    ends = os.openpty()
    try:
        read(local, "-t", "regions", "--format", "parquet", stdout=ends[1]).refused("terminal")
    finally:
        for end in ends:
            os.close(end)

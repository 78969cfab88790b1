"""read --by: a subfolder for each period or value."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from command import Running, read, tree
from loading import MONTHS, rows_of
from results import from_csv

OUT = ("-o", "out/")
SPRING = "placed BETWEEN '2023-02-01' AND '2023-04-30'"


def folders():
    """Each subfolder's rows, in the order of its files, once the manifest has been checked against them."""
    files = sorted(Path("out").glob("*/*"))
    listed = {item["name"]: item for item in json.loads(Path("out/_manifest.json").read_text())["files"]}
    assert set(listed) == {str(path.relative_to("out")) for path in files}
    sums = subprocess.run(["xxhsum", "-H1", *files], capture_output=True, check=True).stdout.splitlines()
    found = {}
    for path, line in zip(files, sums, strict=True):
        rows = from_csv(path.read_bytes()).rows
        entry = listed[str(path.relative_to("out"))]
        assert (entry["rows"], entry["checksum"]) == (
            len(rows),
            "xxh64:" + line.split()[0].decode().lstrip("\\"),
        )
        found.setdefault(path.parent.name, []).extend(rows)
    assert not list(Path().glob(".*"))
    return found


def months(rows):
    expected = {}
    for row in rows:
        expected.setdefault(
            "placed_month=" + (row[2] or "")[:7] if row[2] else "placed_month=__HIVE_DEFAULT_PARTITION__", []
        ).append(row)
    return expected


@pytest.mark.threads
def test_each_month_keeps_the_order(shop):
    sql = "SELECT * FROM orders ORDER BY id DESC"
    assert read(shop, "-q", sql, *MONTHS, *OUT, "-n", 5).ok().is_parallel
    assert folders() == months(shop.query(sql).rows)


def test_modes(local):
    def run(where, *flags):
        return read(local, "-q", f"SELECT * FROM orders WHERE {where} ORDER BY id", *MONTHS, *OUT, *flags)

    def expect(where):
        return months(local.query(f"SELECT * FROM orders WHERE {where} ORDER BY id").rows)

    run(SPRING + " AND id < 1000").ok()
    before = tree()
    run(SPRING).refused("--mode append, replace or overwrite")
    run("id < -999", "--mode", "replace").refused("--allow-empty")
    run(SPRING, "--mode", "append", "--drop-by").refused("written with columns")
    run(SPRING, "--mode", "append", "--format", "tsv").refused("written with format")
    read(local, "-t", "orders", *OUT).refused("routed output")
    assert (
        run(SPRING, "--mode", "append", "--dry-run")
        .ok()
        .out.startswith(b"append\tout/placed_month=2023-02/part-00001.csv\t")
    )
    assert tree() == before

    run(SPRING + " AND id >= 1000", "--mode", "append").ok()
    assert folders() == expect(SPRING)
    some = "cents > 9000 AND placed BETWEEN '2023-04-01' AND '2023-05-31'"
    run(some, "--mode", "replace").ok()
    assert folders() == {**expect(SPRING), **expect(some)}
    shutil.rmtree("out/placed_month=2023-05")
    run(some, "--mode", "replace", "--from", "2023-03", "--to", "2023-04").ok()
    assert set(folders()) == {"placed_month=2023-02", "placed_month=2023-04"}

    Path("out/placed_month=2023-02/mine.txt").touch()
    run(some, "--mode", "overwrite").refused("holds placed_month=2023-02/mine.txt")
    Path("out/placed_month=2023-02/mine.txt").unlink()
    run(some, "--mode", "overwrite").ok()
    assert folders() == expect(some)

    run(some, "--mode", "overwrite", "--format", "parquet").ok()
    run(some, "--mode", "append", "--format", "parquet", "--types", "id:text").refused("written with types")
    run(some, "--mode", "append", "--format", "parquet").ok()


@pytest.mark.only("sqlite")
def test_a_value_stays_one_name_inside_the_folder(db):
    names = {
        "..": "..",
        "../../up": "..%2F..%2Fup",
        "a=b'%": "a%3Db%27%25",
        "nUll": "%6EUll",
        "nulls": "nulls",
        "ż\n": "ż%0A",
        None: "__HIVE_DEFAULT_PARTITION__",
    }
    db.execute("CREATE TABLE t (id INTEGER, v TEXT)")
    db.insert("t", enumerate(names))
    read(db, "-t", "t", "--by", "v", *OUT).ok()
    assert folders() == {f"v={name}": [(str(n),)] for n, name in enumerate(names.values())}
    read(db, "-q", "SELECT 1 AS id, hex(zeroblob(200)) AS v", "--by", "v", "-o", "b/").refused(
        "over the limit of 255"
    )
    read(db, "-q", "SELECT v FROM t", "--by", "v", "-o", "b/").refused("no columns")
    read(db, "-t", "t", "--by", "v").refused("-o DIR/")


def test_few_files_are_open_at_once(local):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    read(local, "-t", "orders", "--by", "placed", "--per", "day", *OUT, "-j", 2, preexec_fn=limit).ok()
    found = folders()
    assert len(found) > 600
    assert sorted((row for rows in found.values() for row in rows), key=repr) == rows_of(
        local, "SELECT * FROM orders"
    )


def test_nodes_append_at_once(local):
    nodes = [
        Running("read", local.url, "-t", "orders", *MONTHS, *OUT, "--mode", "append", "-n", 4, "--slice", n)
        for n in range(4)
    ]
    for node in nodes:
        with node:
            node.finish().ok()
    assert {name: sorted(rows, key=repr) for name, rows in folders().items()} == months(
        rows_of(local, "SELECT * FROM orders")
    )


def test_a_watermark_survives_the_loss_of_its_state(local):
    flags = (*MONTHS, *OUT, "--mode", "append", "--watermark", "id", "--state", "state.json")
    read(local, "-q", "SELECT * FROM orders WHERE id < 50 ORDER BY id", *flags).ok()
    Path("state.json").unlink()
    sql = "SELECT * FROM orders WHERE id < 900 ORDER BY id"
    assert read(local, "-q", sql, *flags, "-n", 3).ok().summary["rows"] == 850
    assert folders() == months(local.query(sql).rows)

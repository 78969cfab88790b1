"""Parquet's values on the ways that spare them their text: into typed files, PostgreSQL and sums."""

import json
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
import readers
from command import partread
from test_parquet import outside, python

pytestmark = pytest.mark.conda

FILES = ["a.parquet", "b.parquet", "c.arrow"]


@pytest.fixture(autouse=True)
def files(request, working_folder):
    if "random" not in request.node.name:
        python(Path(__file__).with_name("typed_process.py"), request.config.getoption("--seed"))


def test_typed_files_equal_their_source():
    expected = readers.pyarrow_folder("a.parquet")
    for file, out in zip(FILES, ["out.arrow", "out.parquet", "out.parquet"], strict=True):
        partread("read", file, "-n", 1, "-o", out).ok()
        assert repr(readers.pyarrow(out).columns) == repr(expected.columns)
    partread("read", "lake", "--columns", "c9,part,id,c17", "-o", "out.arrow").ok()
    rows = zip(expected["c9"], [n % 3 or None for n in range(700)], range(700), expected["c17"], strict=True)
    assert sorted(readers.pyarrow("out.arrow").rows, key=lambda row: row[2]) == list(rows)
    # These formats widen what their readers lack.
    partread("read", "a.parquet", "-n", 1, "--columns", "c4,c6", "--for-spark", "-o", "out.parquet").ok()
    assert readers.pyarrow("out.parquet").columns == [expected["c4"], expected["c6"]]


def test_random_files_come_through_a_typed_one(request):
    names = outside("write", request.config.getoption("--seed"), 16)
    for name in names:
        partread("read", name, "-n", 1, "--no-sync", "-o", "typed.parquet").ok()
        partread("read", "typed.parquet", "-n", 1, "--no-sync", "-o", f"{Path(name).name}.jsonl").ok()
    assert outside("compare", *names) == []


@pytest.mark.only("postgresql")
def test_binary_rows_equal_those_loaded_as_text(db):
    partread("copy", "a.parquet", db.url, "--into", "as_text", "--verify").ok()
    db.execute(
        "CREATE TABLE packed (LIKE as_text)",
        "CREATE FUNCTION is_binary() RETURNS trigger LANGUAGE plpgsql AS"
        " $$BEGIN ASSERT current_query() ~ 'FORMAT binary'; RETURN NULL; END$$",
        "CREATE TRIGGER t AFTER INSERT ON packed EXECUTE FUNCTION is_binary()",
    )
    expected = db.query("SELECT * FROM as_text ORDER BY id").rows
    partread("copy", "a.parquet", db.url, "--into", "packed").ok()
    routing = ("--by", "c19", "--per", "year", "--native", "--from", "1970", "--to", "1970")
    partread("copy", "b.parquet", db.url, "--into", "parted", *routing).ok()
    partread("copy", "b.parquet", db.url, "--into", "new").ok()
    assert db.query("SELECT * FROM packed ORDER BY id").rows == expected
    assert db.query("SELECT * FROM new ORDER BY id").rows == expected
    of_1970 = db.query("SELECT * FROM as_text WHERE extract(year FROM c19) = 1970 ORDER BY id").rows
    assert db.query("SELECT * FROM parted ORDER BY id").rows == of_1970 != []


@pytest.mark.only("postgresql")
@pytest.mark.parametrize(
    "column",
    ["c9 numeric(15,1)", "c7 numeric(9,-1)", "c17 varchar(2)", "c17 name", "c21 timestamp(3)", "c15 real"],
)
def test_no_value_is_rounded_or_cut(db, column):
    db.execute(f"CREATE TABLE t ({column})")
    partread("copy", "b.parquet", db.url, "--into", "t", "--columns", column.split()[0]).refused(
        "cannot hold"
    )


@pytest.mark.parametrize("source", [*FILES, "lake"])
def test_sums_equal_pyarrows_values(source):
    table, summed = readers.pyarrow_folder("a.parquet"), ["c0", "c2", "c7", "c8", "c9", "c10", "id"]
    groups = {}
    for n, key in enumerate(zip(table["c17"], table["c16"], strict=True)):
        groups.setdefault(key, []).append(n)
    totals = ", ".join(f"sum({name}) as s_{name}" for name in summed)
    step = f"aggregate {totals}, max(id) as last, avg(c1) as mean by c17, c16"
    lines = partread("read", source, "--then", step, "--format", "jsonl").ok().out.splitlines()
    assert len(lines) == len(groups)
    for row in (json.loads(line, parse_float=Decimal) for line in lines):
        members = groups[row["c17"], row["c16"]]
        assert row["last"] == max(members)
        for name in summed:
            assert (row[f"s_{name}"] or 0) == sum(table[name][n] or 0 for n in members)


def test_a_rejected_row_has_its_file():
    flags = ("--columns", "id", "--types", "id:int8", "--rejects", "bad.jsonl", "-o", "out.arrow")
    assert partread("read", "a.parquet", "--key", "id", "-n", 2, *flags).ok().summary["rejected"] == 700 - 128
    first = json.loads(Path("bad.jsonl").read_text().splitlines()[0])
    assert (first["file"], first["line"], first["row"]) == ("a.parquet", None, {"id": "128"})
    partread("read", "a.parquet", *flags[:4], "-n", 1, "-o", "out.arrow").refused("a.parquet, row 129")


@pytest.mark.parametrize("ending", ["parquet", "arrow"])
def test_decimals_of_several_files_take_the_widest_scale(ending):
    Path("in.csv").write_text("c,v\n-7,1\n")
    Path("mixed").mkdir()
    for n, kind in enumerate(["int32", "decimal(4,1)", "decimal(20,3)"]):
        partread("read", "in.csv", "--in-types", f"c:{kind}", "-o", f"mixed/{n}.{ending}").ok()
    assert partread("read", "mixed/").ok().result.rows == [("-7.000", "1")] * 3
    partread("read", "mixed/", "--by", "c", "-o", "routed/").ok()
    assert [each.name for each in Path("routed").glob("c=*")] == ["c=-7.000"]


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_two_files_in_a_row_are_refused(form):
    Path("in.csv").write_text("c\n1\n")
    partread("read", "in.csv", "-o", f"one.{form}").ok()
    with subprocess.Popen(["cat", f"one.{form}", f"one.{form}"], stdout=subprocess.PIPE) as cat:
        partread("read", "-", "--in-format", form, stdin=cat.stdout).refused("several files joined")
    Path("long.csv").write_text("c\n" + "".join(f"{n}\n" for n in range(50_000)))
    partread("read", "long.csv", "-n", 1, "-o", f"long.{form}").ok()
    for names in (("one", "one"), ("long", "long"), ("long", "one"), ("one", "long")):
        Path(f"both.{form}").write_bytes(b"".join(Path(f"{name}.{form}").read_bytes() for name in names))
        partread("read", f"both.{form}", "-o", "out.csv").refused("several files joined|damaged")

"""Which partition a row goes to. The vectors are Spark's own answers, and Hop's rule worked out."""

import itertools
import json
from collections import defaultdict
from pathlib import Path

import pytest
from command import output_of, partread, read
from databases import ROOT
from installed import build_driver

VECTORS = Path(__file__).with_name("vectors")


def parts(folder="out"):
    return {path.stem: output_of(path).rows for path in sorted(Path(folder).glob("*.csv"))}


def numbers(count, *steps, flags=()):
    Path("n.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(1, count + 1)))
    then = [word for step in steps for word in ("--then", step)]
    partread("read", "n.csv", "--in-types", "n:int", *flags, *then, "-o", "out/").ok()
    return [[int(row[0]) for row in rows] for rows in parts().values()]


@pytest.mark.slow
@pytest.mark.only("postgresql")
@pytest.mark.parametrize("partitioner", ["spark", "remainder"])
def test_every_vector_holds(db, partitioner):
    cases = defaultdict(list)
    for line in (VECTORS / f"{partitioner}.tsv").read_text().splitlines()[1:]:
        kind, value, count, partition = line.split("\t")
        cases[kind].append(f"{count}\t{partition}\t{value}\n")
    script = "SET TIME ZONE 'UTC';\n"
    for table, (kind, lines) in enumerate(cases.items()):
        script += f"CREATE TABLE t{table} (n int, p int, v {kind});\n"
        script += f"COPY t{table} FROM STDIN;\n{''.join(lines)}\\.\n"
    db.run(script)
    for table, (kind, lines) in enumerate(cases.items()):
        for count, same in itertools.groupby(sorted(line.split("\t")[0] for line in lines)):
            step = f"repartition {count} by v using {partitioner}"
            read(db, "-t", f"t{table}", "--where", f"n = {count}", "--then", step, "-o", "out/").ok()
            found = [(int(name[5:]), row) for name, rows in parts().items() for row in rows]
            assert len(found) == len(list(same))
            assert [row for number, row in found if number != int(row[1])] == [], kind


@pytest.mark.parametrize(
    ("types", "values", "count", "partition"),
    [
        ("a:int,b:int", "2,1", 7, 3),
        ("a:bigint,b:bigint", "1,2", 200, 167),
        ("b:int", ",5", 200, 66),
        ("a:text", "ab,c", 200, 112),
        ("a:decimal(10,2),b:decimal(20,2)", "19.9,19.90", 3, 0),
    ],
)
def test_spark_hashes_several_keys(types, values, count, partition):
    Path("in.csv").write_text(f"a,b\n{values}\n")
    partread(
        "read", "in.csv", "--in-types", types, "--then", f"repartition {count} by a, b", "-o", "out/"
    ).ok()
    assert [name for name, rows in parts().items() if rows] == [f"part-{partition:05}"]


def test_round_robin_starts_where_spark_does():
    assert numbers(3, "repartition 7") == [[], [], [], [1], [2], [3], []]
    assert numbers(2, "repartition 7", flags=["-k", "n", "-n", 2]) == [[], [], [], [2], [], [], [1]]


def test_ranges_are_ordered_and_even():
    assert numbers(10, "repartition 3 by range n") == [[1, 2, 3, 4], [5, 6, 7], [8, 9, 10]]
    found = numbers(60000, "repartition 5 by range n desc", "sort by n desc", flags=["-n", 3])
    assert [n for part in found for n in part] == list(range(60000, 0, -1))
    assert all(11000 < len(part) < 13000 for part in found)


def test_coalesce_joins_neighbours_and_adds_no_partition():
    steps = ["repartition 8 by n using remainder", "sort by n desc", "coalesce 3"]
    assert numbers(10, *steps) == [[8, 9, 1], [10, 2, 3, 4], [5, 6, 7]]
    assert numbers(4, "coalesce 2", flags=["-k", "n", "-n", 4]) == [[4, 1], [2, 3]]
    assert len(numbers(4, "coalesce 9", flags=["-n", 2])) == 2


def test_named_partitions_name_their_files():
    numbers(3, "repartition (east, 'far west', rest) by n using remainder", "select n * 2 as n")
    assert parts() == {"east": [("6",)], "far west": [("2",)], "rest": [("4",)]}
    files = json.loads(Path("out/_manifest.json").read_text())["files"]
    assert [file["name"] for file in files] == ["east.csv", "far west.csv", "rest.csv"]
    assert numbers(1, "repartition 1") == [[1]]


@pytest.mark.threads
def test_a_plug_in_built_outside_the_tree():
    build_driver(ROOT / "examples/first_letter.c", "partitioners/first_letter.so")
    Path("in.csv").write_text("name\nZoe\nann\nIda\nann\n")

    def run(command, *steps):
        then = [word for step in steps for word in ("--then", step)]
        return partread(
            command, "in.csv", "-n", 2, *then, "-o", "out/", env={"PARTREAD_PLUGIN_PATH": str(Path.cwd())}
        )

    steps = ["repartition (a, h, q) by name using first_letter('hq')", "aggregate count(*) by name"]
    run("read", *steps).ok()
    assert parts() == {"a": [("ann", "2")], "h": [("Ida", "1")], "q": [("Zoe", "1")]}
    assert run("plan", *steps).ok().out.count(b"exchange") == 1
    run("read", "repartition 2 by name using first_letter('hq')").refused("line 2: .*answered 2.*from 0 to 1")
    run("read", "repartition 2 by name using first_letter").refused("character 29.*takes one key")

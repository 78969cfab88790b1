"""CSV files as a source. The oracle is what the test wrote, or Python's own sequential reader."""

import csv
import gzip
import io
import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from command import Running, output_of, partread
from databases import ROOT
from readers import pyarrow

CLEAN = 'id,name,paid\n007,Zoë,1.50\n2,"Lee, ""Al""",\n3,"two\nlines",10\n'
ROWS = [("007", "Zoë", "1.50"), ("2", 'Lee, "Al"', None), ("3", "two\nlines", "10")]
PIECES = ["", "a", "007", "é€", ",", '"', '""', "\n", "\r\n", '\n1,"x",3\n', '",\n"', " ", "x" * 50]


def save(content, name="in.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read(content, *args, name="in.csv"):
    return partread("read", save(content, name), *args)


def random_file(chance, count, share_of_quotes):
    def field():
        if chance.random() >= share_of_quotes:
            return chance.choice(["", "plain", "12", "x" * 30] + ['5" disk'] * (share_of_quotes > 0.1))
        return '"' + "".join(chance.choices(PIECES, k=chance.randrange(6))).replace('"', '""') + '"'

    ending = chance.choice(["\n", "\r\n"])
    return ending.join(["n,a,b"] + [f"{n},{field()},{field()}" for n in range(count)]) + chance.choice(
        ["", ending]
    )


def assert_sequential(outcome, text):
    expected = [tuple(row) for row in csv.reader(io.StringIO(text, newline=""))][1:]
    assert [tuple(value or "" for value in row) for row in outcome.ok().result.rows] == expected, outcome


@pytest.mark.parametrize("seed", range(3))
def test_every_slice_count_gives_the_sequential_rows(seed):
    text = random_file(random.Random(seed), 12, 0.6)
    for count in [*range(1, 15), 40, len(text), len(text) + 9]:
        outcome = read(text, "-n", count)
        assert_sequential(outcome, text)
        assert len(outcome.slice_rows) == count


@pytest.mark.threads
@pytest.mark.parametrize("share_of_quotes", [0, 0.0001, 0.5])
def test_large_files_are_cut_between_rows(share_of_quotes):
    text = random_file(random.Random(1), 30000, share_of_quotes)
    for count in (2, 7):
        outcome = read(text, "-n", count)
        assert_sequential(outcome, text)
        assert min(outcome.slice_rows) > 30000 / count * 0.8


def test_a_long_field_that_looks_like_rows_is_not_cut():
    inside = "".join(f"{n},x,y\n" for n in range(60000))
    outcome = read(f'n,a,b\n1,"{inside}",z\n2,x,y\n', "-n", 5).ok()
    assert outcome.result.rows == [("1", inside, "z"), ("2", "x", "y")]


def test_csv_spectrum():
    folder = Path(os.environ.get("PARTREAD_DATA", ROOT.parent / "shared/data"), "csv-spectrum")
    if not folder.exists():
        pytest.skip("csv-spectrum is not at hand")
    for path in sorted(folder.glob("csvs/*.csv")):
        expected = json.loads((folder / "json" / f"{path.stem}.json").read_text())
        if path.stem == "location_coordinates":  # its JSON has another telephone number than its CSV
            expected = list(csv.DictReader(io.StringIO(path.read_text())))
        for count in (1, 3):
            result = partread("read", path, "-n", count).ok().result
            assert [dict(zip(result.header, row, strict=True)) for row in result.rows] == expected, path


def with_delimiter(delimiter):
    return CLEAN.replace("Lee,", "Lee\0").replace(",", delimiter).replace("\0", ",")


def with_lines(ending):
    return CLEAN.replace("two\n", "two\0").replace("\n", ending).replace("\0", "\n")


AS_SAVED = {
    "bom": ("\ufeff" + CLEAN, ""),
    "crlf": (with_lines("\r\n"), ""),
    "cr": (with_lines("\r"), ""),
    "semicolons": (with_delimiter(";"), ""),
    "tabs": (with_delimiter("\t"), ""),
    "sep line": ("sep=;\r\n" + with_delimiter(";"), ""),
    "no last newline": (CLEAN[:-1], ""),
    "blank lines": ("\n" + with_lines("\n\n") + "  \n", ""),
    "empty rows": (with_lines("\n,,\n"), "--in-empty-rows"),
    "unused columns": (with_lines(",,\n"), ""),
    "spaced names": (CLEAN.replace("id,name", "id , name"), ""),
    "spaced fields": (CLEAN.replace("id,name,", "id, name, ").replace(",Zoë,", ", Zoë, "), ""),
    "title": ("Payments of March\n\n" + with_delimiter(";"), "line 1 was skipped"),
    "padded titles": ('"Payments, March",,\nby name,,\n,,\n' + CLEAN, "lines 1 to 2"),
}


@pytest.mark.parametrize("way", AS_SAVED)
def test_files_as_people_save_them(way):
    text, warning = AS_SAVED[way]
    outcome = read(text, "-n", 3).ok()
    assert (outcome.result.header, outcome.result.rows) == (["id", "name", "paid"], ROWS)
    assert warning in outcome.warning if warning else outcome.warning == ""


@pytest.mark.parametrize(
    ("content", "flags", "pattern"),
    [
        (CLEAN + "4,x\n", [], "in.csv, line 6: .*2 fields.*--in-delimiter"),
        (CLEAN + '4,"x,1\n5,y,2\n', [], "line 6: .*never closed"),
        (CLEAN + '4,"x,1\n5,"y",2\n' + "6,z,3\n" * 50, [], "line 6: .*not closed"),
        (CLEAN.encode("latin1"), [], "line 2: .*UTF-8.*--in-encoding"),
        (CLEAN.encode("utf-16"), [], "line 1: .*--in-encoding utf-16"),
        (b"a\n1\n\x81\n", ["--in-encoding", "cp1252"], "line 3: .*--in-encoding"),
        ("d\n31/01/2024\n01/02/2024\n", ["--in-types", "d:date"], "line 3: .*01/02/2024.*--in-date-order"),
        ("n;x\n1,5;a\n", ["--in-types", "n:numeric"], "line 2: .*1,5.*--in-decimal"),
        ("n\n1\n1.234\n", ["--in-types", "n:decimal(5,2)"], "line 3: .*does not fit"),
        ("n\n2147483648\n", ["--in-types", "n:int"], "line 2: .*does not fit"),
        ("id,name\n1,Zoë\n2,3\n", ["--where", "name > 1"], "line 2: name has 'Zoë', which is not a number"),
        (
            CLEAN,
            ["--then", "repartition 2 by id", "--then", "filter id = '3'", "--then", "select name + 1"],
            "line 4: name",
        ),
        (CLEAN, ["--types", "paid:int32", "--format", "parquet"], "line 2: .*1.50"),
        ("Sales, March\nid,name,paid\n1,a,2\n", [], "line 2: .*--in-skip"),
        ("Made,today,,\nid,name,paid,due\n1,a,2,3\n", [], "--in-skip"),
        ("tags\na;b\nc;d\n", [], "title.*only column.*--in-skip"),
        ("1,5;2,5\n3,5;4,5\n", ["--in-no-header"], "commas or by semicolons.*--in-delimiter"),
        ("", [], "no header"),
        (CLEAN, ["--in-types", "nothing:int"], "--in-types nothing is not a column"),
        (CLEAN, ["--snapshot", "require"], "no snapshots"),
        (CLEAN, ["--split", "modulus", "-k", "name"], r"line \d: name has"),
    ],
)
def test_bad_input_names_the_line_and_the_flag(content, flags, pattern):
    read(content, "-n", 4, "-o", "out.csv", *flags).failed(2, pattern)
    assert not Path("out.csv").exists()


def test_flags_say_what_a_file_cannot():
    assert read(CLEAN.encode("utf-16"), "--in-encoding", "utf-16").ok().result.rows == ROWS
    assert read("a, b\n" + CLEAN, "--in-skip", 1).ok().result.rows == ROWS
    bare = read(CLEAN, "--in-no-header", "--columns", "column3").ok().result
    assert (bare.header, bare.rows[0]) == (["column3"], ("paid",))
    assert read("a\n1\n\n2\n", "--in-empty-rows", "keep").ok().result.rows == [("1",), (None,), ("2",)]
    assert read('a,b\nNA,"NA"\n', "--in-null", "NA").ok().result.rows == [(None, "NA")]
    assert read("tags\na;b\n", "--in-skip", 0).ok().result.rows == [("a;b",)]


@pytest.mark.conda
def test_typed_columns_take_written_values():
    text = "n;d;t;b\n007;01.02.2024;1 Feb 2024 9:05 PM;Yes\n 1.234,5 ;2024/2/3;2024-02-03T04:05:06.5;0\n"
    flags = ["--in-types", "n:decimal(6,2),d:date,t:timestamp,b:boolean", "--in-decimal", "comma"]
    assert read(text, *flags, "--in-date-order", "dmy").ok().result.rows == [
        ("7.00", "2024-02-01", "2024-02-01 21:05:00", "t"),
        ("1234.50", "2024-02-03", "2024-02-03 04:05:06.5", "f"),
    ]
    read(text, *flags, "--in-date-order", "mdy", "-o", "out.parquet").ok()
    table = pyarrow("out.parquet")
    assert [str(kind) for kind in table.types] == ["decimal128(6, 2)", "date32[day]", "timestamp[us]", "bool"]
    assert str(table["d"][0]) == "2024-01-02"


def test_compressed_files_and_pipes_are_one_slice():
    text = random_file(random.Random(2), 5000, 0.3)
    packed = gzip.compress(text[:999].encode()) + gzip.compress(text[999:].encode())
    subprocess.run(["zstd", "-q", save(text, "z.csv")], check=True)
    for source in (save(packed, "in.csv.gz"), "z.csv.zst", "-"):
        with subprocess.Popen(["cat", "z.csv"], stdout=subprocess.PIPE) as pipe:
            outcome = partread("read", source, "-n", 3, stdin=pipe.stdout)
        assert_sequential(outcome, text)
        assert len(outcome.slice_rows) == 1
        assert "one slice" in outcome.warning
    read(packed[:-40], "-o", "out.csv", name="in.csv.gz").failed(2, r"line \d+: .*incomplete")
    read(gzip.compress((CLEAN + "4\n").encode()), "-o", "out.csv", name="in.csv.gz").failed(2, "line 6")


def test_a_silent_pipe_can_be_given_up():
    with Running("read", "-", "--timeout", "0.2", stdin=subprocess.PIPE) as running:
        running.finish().failed(3, "silent")


def test_a_folder_is_one_table_whose_columns_match_by_name():
    save("id,name\n" + "".join(f"{n},a\n" for n in range(100)), "in/1.csv")
    save(gzip.compress(b"NAME;ID\nb;100\n"), "in/2.csv.gz")
    save("", "in/3.csv")
    save("name\tid\nc\t101\n", "in/4.tsv")
    save("other\n1\n", "in/notes.txt")
    for flags in ([], ["-j", 4], ["-n", 1], ["-n", 2], ["-n", 50]):
        outcome = partread("read", "in", *flags).ok()
        assert [int(row[0]) for row in outcome.result.rows] == list(range(102)), outcome
    assert len(partread("read", "csv:in", "-j", 4).ok().slice_rows) > 3
    assert partread("read", "in/", "--match", r"^[24]\.").ok().result.rows == [("b", "100"), ("c", "101")]
    partread("read", "in", "--match", ".").refused("notes.txt has the column other")
    partread("read", "in", "--match", "^x").refused("no file")


@pytest.mark.parametrize(
    "flags",
    [
        ["-k", "id"],
        ["-k", "id,word", "--split", "hash"],
        ["-k", "id", "--split", "modulus"],
        ["-k", "id", "--lower", 0, "--upper", 90],
        ["-k", "word", "--split", "range"],
        ["-k", "id", "--split", "range", "--in-types", "id:int"],
        ["-k", "word", "--split", "value"],
        ["-k", "id", "--where", "[[mod-part-expr]]"],
    ],
    ids=str,
)
def test_key_methods_lose_no_row(flags):
    rows = [(str(n - 9), f"it's {n % 11}" if n % 7 else None) for n in range(120)] + [(None, "x")]
    outcome = read("id,word\n" + "".join(f"{a or ''},{b or ''}\n" for a, b in rows), "-n", 3, *flags).ok()
    assert sorted(outcome.result.rows, key=str) == sorted(rows, key=str)
    assert min(outcome.slice_rows) > 0


def test_a_whole_number_is_its_own_hash_and_nodes_agree():
    text = "id\n" + "".join(f"{n}\n" for n in range(30))
    read(text, "-k", "id", "-n", 4, "-o", "keys/").ok()
    assert output_of("keys/part-00003.csv").rows == [(str(n),) for n in range(3, 30, 4)]
    for node in range(3):
        partread("read", "in.csv", "-n", 3, "--slice", node, "-o", "out/").ok()
    assert output_of("out").rows == [(str(n),) for n in range(30)]


def test_conditions_and_queries():
    assert (
        read(CLEAN, "--where", "id > [[param:n]] + 0", "--param", "n=2", "--exclude", "paid < 2")
        .ok()
        .result.rows
        == ROWS[2:]
    )
    outcome = partread("read", "in.csv", "-n", 2, "-q", "SELECT id * 2 AS x FROM t WHERE paid IS NOT NULL")
    assert outcome.ok().result.rows == [("14",), ("6",)]
    assert partread("read", "in.csv", "-n", 2, "-q", "SELECT count(*) FROM t").ok().result.rows == [("3",)]
    partread("read", "in.csv", "-q", "SELECT * FROM t ORDER BY id").refused("--then")
    partread("read", "csv:in.csv", "-o", "in.csv").refused("source itself")


def test_a_target_says_what_the_text_means(db):
    db.execute("CREATE TABLE pay (id integer, due date, paid decimal(8,2))")
    save("ID;Due;Paid\n007;01.02.2024;1.234,5\n8;;\n", "pay.csv")
    partread("copy", "pay.csv", db.url, "--in-decimal", "comma").failed(
        2, "pay.csv, line 2: .*--in-date-order"
    )
    partread("copy", "pay.csv", db.url, "--in-decimal", "comma", "--in-date-order", "dmy").ok()
    assert db.query("SELECT id, due FROM pay WHERE paid = 1234.5").rows == [("7", "2024-02-01")]
    routing = ["--into", "p", "--by", "due", "--per", "month", "--in-date-order", "mdy"]
    partread("copy", "pay.csv", db.url, *routing).ok()
    assert db.query("SELECT * FROM p_202401").rows == [("007", "2024-01-02", "1.234,5")]


def test_watermark_routed_folders_and_ddl():
    flags = [
        "--by",
        "d",
        "--per",
        "year",
        "-o",
        "out/",
        "--mode",
        "append",
        "--watermark",
        "id",
        "--state",
        "s",
    ]
    read("id,d\n9,31 Jan 2023\n", *flags).failed(2, "--in-types")
    assert partread("read", "in.csv", *flags, "--in-types", "id:int").ok().summary["rows"] == 1
    read("id,d\n9,31 Jan 2023\n10,2024-05-06\n", *flags, "--in-types", "id:int").ok()
    assert [output_of(f"out/d_year={year}").rows for year in (2023, 2024)] == [
        [("9", "2023-01-31")],
        [("10", "2024-05-06")],
    ]
    assert b"in_2024" in partread("ddl", "in.csv", *flags[:4], "--target-dialect", "sqlite").ok().out


@pytest.mark.parametrize(("word", "is_hinted"), [("n/a", True), ("\\N", True), ("NULL", True), ("x", False)])
def test_a_word_for_no_value_names_the_flag(word, is_hinted):
    outcome = read(f"a\n{word}\n", "--in-types", "a:int").refused("line 2.*not a whole number")
    assert ("--in-null" in outcome.err) == is_hinted


def test_group_by_is_sent_to_the_step():
    read(CLEAN, "-q", "SELECT name, count(*) FROM t GROUP BY name").refused("no GROUP BY; add --then")
    assert read(CLEAN, "-q", "SELECT id FROM t WHERE name = 'group by'").ok().out == b"id\n"

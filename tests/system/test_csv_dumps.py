"""Files with backslash escapes or other quotes, and those that fit two readings."""

import gzip
import random
import tempfile
from pathlib import Path

import pytest
from command import PARTREAD, output_of, partread

PIECES = ["a", "é€", "\t", "\n", "\r", "\\", "\\N", "\\.", '"', "'", ",", " ", "\b\f\v\x1a", "x" * 70]
BACKSLASH = ("--in-escape", "backslash")


def read(content, *args, name="in.tsv"):
    Path(name).write_bytes(content.encode())
    return partread("read", name, *args)


def fill(db, pieces):
    chance = random.Random(1)
    values = ["plain", None, "", *pieces] + ["".join(chance.choices(pieces, k=5)) for _ in range(3000)]
    rows = [(str(n), value, values[n - 1]) for n, value in enumerate(values)]
    spell = "convert_from('\\x{}', 'UTF8')" if db.family == "postgresql" else "x'{}'"

    def literal(value):
        return "NULL" if value is None else spell.format(value.encode().hex())

    db.execute(
        "CREATE TABLE memo (id integer PRIMARY KEY, a text, b text)",
        "INSERT INTO memo VALUES " + ", ".join(f"({n}, {literal(a)}, {literal(b)})" for n, a, b in rows),
    )
    return rows


def assert_every_way(name, rows, *flags):
    for count in (1, 2, 7, 300):
        outcome = partread("read", name, *flags, "-n", count).ok()
        assert outcome.result.rows == rows, outcome
        assert sum(size > 0 for size in outcome.slice_rows) > count * 0.9
    Path(name + ".gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    assert partread("read", name + ".gz", *flags).ok().result.rows == rows
    nodes = f'for n in 0 1 2; do "$0" read {name} --plan "$PARTREAD_PLAN" --slice $n -o out/ || exit; done'
    partread("hold", name, *flags, "-n", 3, "--", "sh", "-c", nodes, PARTREAD).ok()
    assert output_of("out").rows == rows


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_the_text_format_of_copy(db, delimiter):
    rows = fill(db, PIECES)
    db.run(f"\\copy (SELECT * FROM memo ORDER BY id) TO 'memo.txt' WITH (HEADER, DELIMITER '{delimiter}')")
    name = Path("memo.txt").rename("memo.tsv" if delimiter == "\t" else "memo.csv").name
    flags = (*BACKSLASH, "--in-quote", "none")
    assert_every_way(name, rows, *flags)
    partread("verify", name, db.url, *flags).ok()
    partread("verify", db.url, name, "-t", "memo", *flags).ok()
    db.execute("UPDATE memo SET a = '' WHERE a IS NULL")
    assert partread("verify", name, db.url, *flags).summary["changed"] == 1


@pytest.mark.only("mariadb")
@pytest.mark.parametrize(
    ("clauses", "name", "flags"),
    [
        ("", "memo.tsv", ("--in-quote", "none")),
        ("FIELDS ENCLOSED BY '\"'", "memo.tsv", ("--in-quote", '"')),
        ("FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'", "memo.csv", ()),
        (
            "FIELDS TERMINATED BY ';' ENCLOSED BY '''' LINES TERMINATED BY '\\r\\n'",
            "memo.csv",
            ("--in-quote", "'"),
        ),
    ],
    ids=["plain", "tabs and quotes", "commas", "apostrophes and crlf"],
)
def test_into_outfile(db, clauses, name, flags):
    rows = fill(db, [*PIECES, "\0"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        db.execute(
            f"SELECT * FROM memo ORDER BY id INTO OUTFILE '{folder}/rows' CHARACTER SET utf8mb4 {clauses}"
        )
        Path(name).write_bytes(Path(folder, "rows").read_bytes())
    assert_every_way(name, rows, *BACKSLASH, "--in-no-header", *flags)


@pytest.mark.parametrize(
    ("style", "field", "value"),
    [
        ("backslash", r"\101\x41\x4g\xg\7\18", "AA\x04gxg\x07\x018"),
        ("backslash", r"\303\251\xc3\xa9", "éé"),
        ("backslash", r"\Z\f\v\0\q\Nb", "\x1a\f\v\0qNb"),
        ("postgresql", r"\011\Z", "\tZ"),
        ("mysql", r"\011\Z\f\x41", "\x0011\x1afx41"),
        ("mysql", r"\.", "."),
        ("none", r"\N", r"\N"),
    ],
)
def test_what_an_escape_means(style, field, value):
    assert read(f"a\n{field}\n", "--in-escape", style).ok().result.rows == [(value,)]


@pytest.mark.parametrize(
    ("text", "flags", "rows"),
    [
        ("a\n\n\\N\nb,c\n", (), [("",), (None,), ("b,c",)]),
        ("a\n\nb\n", ("--in-empty-rows", "skip"), [("b",)]),
        ("\\N\t\\N\n\t\n", ("--in-no-header",), [(None, None), ("", "")]),
        ("a\tb\nNULL\t\\\\N\n", ("--in-null", "NULL"), [(None, "\\N")]),
        ("a\tb\n1\t\\N\n\t2\n", ("--in-types", "a:int,b:int"), [("1", None), (None, "2")]),
        ("a\tb\r\n1\t\\N\r\n\\.\r\n", (), [("1", None)]),
        ("a\n1\n\\.", (), [("1",)]),
        ('a\tb\n1\t"Hush" and more\n', (), [("1", '"Hush" and more')]),
        ("a\n" + "x\\\\\n" * 9, (), [("x\\",)] * 9),
    ],
)
def test_rows_with_escapes(text, flags, rows):
    for count in (1, 9):
        assert read(text, *BACKSLASH, *flags, "-n", count).ok().result.rows == rows


FILLER = "1\tplain\n" * 9000


@pytest.mark.parametrize(
    ("text", "flags", "pattern"),
    [
        ('a\tb\n1\t"Untitled\n\n2\tDub 12"\n', (), "line 2: .*--in-quote none"),
        (f'a\tb\n{FILLER}"x\ty\nz"\tw\n', (), "line 9002: .*--in-quote none"),
        ('a|b\n1|"Untitled\n2|Dub 12"\n', (), "line 2: .*--in-quote none"),
        ('a\n"Untitled\nDub 12"\n', (), "line 2: .*--in-quote none"),
        ('a\t"b\n1\t12"\n2\tx\n', (), "line 1: .*--in-quote none"),
        ('a\tb\n1\t"Hush" and more\n', (), "line 2: .*--in-quote"),
        ('a\tb\n1\t"Untitled\n', (), "line 2: .*--in-quote"),
        ('a\tb\n"x\ty"\n', (), "line 2: .*--in-quote"),
        ("a\tb\n1\t\\N\n", (), "line 2: .*--in-escape"),
        ("a\tb\r\n1\t\\N\r\n", (), "line 2: .*--in-escape"),
        (f"a\tb\n{FILLER}2\tup\\ndown\n", ("--columns", "a"), "line 9002: .*--in-escape"),
        ("a\tb\n\\N\tC:\\\\Users\n", ("--in-null", "\\N", "--in-quote", "none"), "line 2: .*--in-escape"),
        ("a\tb\n1\tup\\\ndown\n", (), "line 2: .*--in-escape"),
        ('a,b\n1,"x \\"y\\""\n', (), "line 2: .*--in-escape"),
        ('a\tb\n1\t"Hush"\n', BACKSLASH, "line 2: .*--in-quote"),
        ("a\n\\011\n", BACKSLASH, "line 2: .*--in-escape postgresql or --in-escape mysql"),
        ("a\n\\377\n", BACKSLASH, "line 2: .*UTF-8"),
        ("a\n1\n\\.\n2\n", BACKSLASH, "line [34]: .*goes on after"),
        ("a\n1\\", BACKSLASH, "line 2: .*ends after a backslash"),
        ("a\n", ("--in-quote", "x"), "--in-quote cannot be"),
        ("a\n", ("--in-quote", ";", "--in-delimiter", ";"), "same character"),
        ("a\n", (*BACKSLASH, "--in-delimiter", "\\"), "both"),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_a_doubt_names_the_line_and_the_flag(text, flags, pattern):
    read(text, *flags, "-n", 4, "-o", "out.csv").refused(pattern)
    Path("in.tsv.gz").write_bytes(gzip.compress(text.encode()))
    partread("read", "in.tsv.gz", *flags, "-o", "out.csv").refused(pattern)


@pytest.mark.parametrize(
    "row",
    [
        "2\tx\\Zy",
        "2\tit\\'s",
        "2\tx\\\ry",
        "2\tcaf\\303\\251",
        "2\t\\x41",
        "\\.",
        '2\t"up\\\ndown"',
        '2\t"left\\\tright"',
        '2\t"left\tright"',
    ],
)
def test_no_escape_hides_a_null(row):
    text = f"a\tb\n1\t\\N\n{row}\n"
    read(text, "-o", "out.csv").refused("line 2: .*--in-escape backslash")
    assert read(text, *BACKSLASH, "--in-quote", '"').ok().result.rows[0] == ("1", None)


@pytest.mark.parametrize("field", ["x\\Zy", "caf\\303\\251", '"up\\\ndown"', '"C:\\\\Users"'])
def test_an_escape_is_doubted_without_a_null(field):
    read(f"a\tb\n1\t{field}\n", "-o", "out.csv").refused("line 2: .*--in-escape backslash")


def test_the_flag_settles_each_reading():
    text = 'a\tb\n1\t"Untitled\n2\tDub 12"\n'
    assert read(text, "--in-quote", "none").ok().result.rows == [("1", '"Untitled'), ("2", 'Dub 12"')]
    assert read(text, "--in-quote", '"').ok().result.rows == [("1", "Untitled\n2\tDub 12")]
    assert read("a,b\n'it''s, so',\"\n", "--in-quote", "'").ok().result.rows == [("it's, so", '"')]


@pytest.mark.parametrize(
    ("text", "flags", "values"),
    [
        ('1\t"up\ndown"\n2\t"x\n3\ty"\n4\t\\N\n', (), ["up\ndown", "x\n3\ty", "\\N"]),
        ('1\t"say ""hi"""\n2\tC:\\new\n', (), ['say "hi"', "C:\\new"]),
        ("1\tC:\\new\n2\tC:\\Users\n", (), ["C:\\new", "C:\\Users"]),
        (FILLER + '1\t\\x01\n2\t"[""a\\n""]"\n', (), ["plain"] * 9000 + ["\\x01", '["a\\n"]']),
        ('1\t"text"\n2\t""\n', (), ["text", ""]),
        ("1\t\\N\n", ("--in-null", "\\N"), [None]),
    ],
    ids=range(6),
)
def test_a_file_with_one_reading_needs_no_flag(text, flags, values):
    assert [row[1] for row in read("a\tb\n" + text, *flags, "-n", 3).ok().result.rows] == values


def test_a_spreadsheet_and_a_folder_with_a_manifest_are_not_doubted():
    assert read("a\tb\r\n1\tC:\\new\r\n").ok().result.rows == [("1", "C:\\new")]
    read('a\n"up\ndown"\n\\N\n', "--format", "tsv", "-o", "out/", name="in.csv").ok()
    assert partread("read", "out").ok().result.rows == [("up\ndown",), ("\\N",)]


@pytest.mark.parametrize("flags", [BACKSLASH, ("--in-quote", "none")])
def test_a_database_takes_neither_flag(local, flags):
    partread("read", local.url, "-t", "orders", *flags).refused("describe CSV files")

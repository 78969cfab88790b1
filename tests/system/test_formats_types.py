"""Every type reads back from Arrow, Parquet and JSON Lines as the value that the database holds."""

import json
import struct
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from math import inf, nan
from pathlib import Path

import pytest
from command import read, tree
from readers import duckdb, pyarrow

pytestmark = pytest.mark.newest

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
AWKWARD = 'tab\t "quote", {line}\n żółć 🦉'
LONG = "long" * 100


@dataclass
class Column:
    declaration: str
    arrow: str
    values: dict  # SQL to what it reads back as
    in_parquet: tuple = ()  # the type and the values, where they are others


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def integers(declaration, arrow, least, most):
    return Column(declaration, arrow, {str(n): n for n in (least, most, 0, 7)})


def decimals(precision, scale, *others):
    most = "9" * (precision - scale) + ("." + "9" * scale if scale else "")
    texts = [most, "-" + most, "0", f"-1e-{scale}", *others]
    values = {f"'{Decimal(text):f}'": Decimal(text) for text in texts}
    width = 128 if precision <= 38 else 256
    return Column(f"decimal({precision},{scale})", f"decimal{width}({precision}, {scale})", values)


def texts(declaration, *values, arrow="string"):
    return Column(declaration, arrow, {f"'{value}'": value for value in values})


def moments(declaration, arrow, *values):
    return Column(declaration, arrow, {f"'{value}'": value for value in values})


DATES = moments("date", "date32[day]", date(1000, 1, 1), date(1969, 12, 31), date(2024, 2, 29), date.max)
TIMES = moments("time(6)", "time64[us]", time(), time(1, 2, 3, 400), time.max)
STAMPS = [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2024, 2, 29, 12), datetime.max]
DOUBLES = {repr(n): n for n in (0.1, -2.5e-300, 1.7976931348623157e308, 0.30000000000000004, 1e22)}
SINGLES = {repr(n): single(n) for n in (0.1, 16777216.0, -3.4e38, 1.1754944e-38, 123456.79)}
SPECIAL = {"'NaN'": nan, "'Infinity'": inf, "'-Infinity'": -inf, "'-0'": -0.0}
INTERVALS = {
    "1 year 2 mons 3 days 04:05:06.000007": (14, 3, 14706000007000),
    "-1 mons +2 days -00:00:00.5": (-1, 2, -500000000),
    "2562047:00:00": (0, 0, 2562047 * 3600 * 10**9),
    "00:00:00": (0, 0, 0),
}
COMMON = [
    integers("smallint", "int16", -(2**15), 2**15 - 1),
    integers("integer", "int32", -(2**31), 2**31 - 1),
    integers("bigint", "int64", -(2**63), 2**63 - 1),
    *(
        decimals(*sizes)
        for sizes in ((1, 0), (4, 4), (9, 2, "10000"), (18, 3, "0.5"), (19, 0), (38, 10, "1e20"))
    ),
    texts("varchar(500)", "", AWKWARD, "NULL", LONG),
    DATES,
    TIMES,
]

# These all come by binary COPY, unless a column of the next list is read with them.
POSTGRESQL = [
    *COMMON,
    decimals(39, 0),
    decimals(76, 38, "12345678901234567890.5"),
    Column("numeric(3,-2)", "decimal128(5, 0)", {"12345": Decimal(12300)}),
    Column("boolean", "bool", {"true": True, "false": False}),
    integers("oid", "uint32", 0, 2**32 - 1),
    Column("real", "float", {**SINGLES, **SPECIAL, "7.038531e-26": 7.038530691851209e-26}),
    Column("float8", "double", {**DOUBLES, **SPECIAL, "5e-324": 5e-324}),
    Column("char(3)", "string", {"'a'": "a  "}),
    Column("text", "string", {r"'\N'": r"\N", r"E'\\ \b\f\r\013\001'": "\\ \b\f\r\v\1", r"'\.'": r"\."}),
    Column("bytea", "binary", {"''": b"", r"'\x00ff5c0a'": b"\0\xff\\\n"}),
    moments("timestamp", "timestamp[us]", *STAMPS),
    Column(
        "timestamptz",
        "timestamp[us, tz=UTC]",
        {
            "'2024-07-01 12:00:00.5+02'": datetime(2024, 7, 1, 10, 0, 0, 500000, UTC),
            "'1850-01-01 00:00Z'": datetime(1850, 1, 1, tzinfo=UTC),
        },
    ),
    Column("date", "date32[day]", {"'0044-03-15 BC'": -735160, "'5874897-12-31'": 2145042905}),
    Column("timestamp", "timestamp[us]", {"'0001-12-31 00:00:01 BC'": -719163 * 86400 * 10**6 + 10**6}),
    Column(
        "interval",
        "month_day_nano_interval",
        {f"'{text}'": value for text, value in INTERVALS.items()},
        in_parquet=("string", list(INTERVALS)),
    ),
    texts("uuid", UUID, "ffffffff-ffff-ffff-ffff-ffffffffffff", arrow="extension<arrow.uuid>"),
    texts("json", '{"a":\n [1, 2.50]}', "null", arrow="extension<arrow.json>"),
    texts("jsonb", '{"a": "é"}', "1", arrow="extension<arrow.json>"),
    texts("mood", "sad", "so so"),
    Column("price", "decimal128(6, 2)", {"12.5": Decimal("12.50")}),
]
POSTGRESQL_AS_TEXT = [
    texts("numeric", "1.50", "NaN", "1" * 100),
    texts("numeric(77,0)", "9" * 77),
    texts("int4range", "[1,5)", "empty"),
    texts("inet", "10.0.0.1"),
    texts("timetz", "10:00:00+02"),
    texts("bit(3)", "001"),
    texts("int2vector", "1 2"),
    texts("box[]", "{(1,1),(0,0);(2,2),(1,1)}"),
    Column(
        "integer[]", "list<item: int32>", {"'{1,NULL,-3}'": [1, None, -3], "'{}'": [], "'{NULL}'": [None]}
    ),
    Column("boolean[]", "list<item: bool>", {"'{t,f,NULL}'": [True, False, None]}),
    Column(
        "text[]", "list<item: string>", {rf"ARRAY['NULL', '', '\', '{AWKWARD}']": ["NULL", "", "\\", AWKWARD]}
    ),
    Column("bytea[]", "list<item: binary>", {r"ARRAY['\x00ff'::bytea, '']": [b"\0\xff", b""]}),
    Column("timestamp[]", "list<item: timestamp[us]>", {f"ARRAY['{STAMPS[0]}'::timestamp]": STAMPS[:1]}),
    Column("uuid[]", "list<item: extension<arrow.uuid>>", {f"'{{{UUID},NULL}}'": [UUID, None]}),
    Column("mood[]", "list<item: string>", {"'{sad,so so}'": ["sad", "so so"]}),
    Column("price[]", "list<item: decimal128(6, 2)>", {"'{1.5}'": [Decimal("1.50")]}),
]
MYSQL = [
    *COMMON,
    decimals(65, 30),
    integers("tinyint", "int8", -128, 127),
    integers("mediumint", "int32", -(2**23), 2**23 - 1),
    integers("tinyint unsigned", "uint8", 0, 255),
    integers("smallint unsigned", "uint16", 0, 2**16 - 1),
    integers("int(12) unsigned zerofill", "uint32", 0, 2**32 - 1),
    integers("bigint unsigned", "uint64", 0, 2**64 - 1),
    Column("year", "int16", {"2155": 2155}),
    Column("float", "float", SINGLES),
    Column("double", "double", DOUBLES),
    Column("text", "string", {r"'a\0b'": "a\0b"}),
    Column("blob", "binary", {"''": b"", "X'00ff5c'": b"\0\xff\\"}),
    moments("datetime(6)", "timestamp[us]", *STAMPS),
    Column(
        "timestamp(3) NULL",
        "timestamp[us, tz=UTC]",
        {"FROM_UNIXTIME(86400.5)": datetime(1970, 1, 2, 0, 0, 0, 500000, UTC)},
    ),
    texts("enum('b', 'a')", "a", "b"),
    texts("set('x', 'y')", "x,y", ""),
    Column("bit(3)", "string", {"1": "001"}),
]
OWN = {
    "mysql": [texts("json", '{"a": [1]}', arrow="extension<arrow.json>")],
    "mariadb": [texts("json", '{"a": [1]}'), texts("uuid", UUID, arrow="extension<arrow.uuid>")],
}
SQLITE = [
    integers("integer", "int64", -(2**63), 2**63 - 1),
    Column("real", "double", {"0.1": 0.1, "0.1 + 0.2": 0.1 + 0.2, "9e999": inf, "-9e999": -inf, "3": 3.0}),
    texts("text", "", AWKWARD, LONG),
    Column("blob", "binary", {"X''": b"", "X'00ff'": b"\0\xff", "'text'": b"text"}),
    Column("boolean", "bool", {"1": True, "0": False}),
    DATES,
    TIMES,
    moments("datetime", "timestamp[us]", *STAMPS),
    Column("decimal(10,2)", "string", {"1.5": "1.5", "2": "2"}),
    Column("", "string", {"1": "1", "'a'": "a", "X'00ff'": r"\x00ff"}),
]
HEIGHT = 11  # more than any column has values, so that each has a NULL


def make_table(db):
    columns = {
        "postgresql": POSTGRESQL + POSTGRESQL_AS_TEXT,
        "mysql": MYSQL + OWN.get(db.engine, []),
        "sqlite": SQLITE,
    }[db.family]
    types = ["CREATE TYPE mood AS ENUM ('so so', 'sad')", "CREATE DOMAIN price AS numeric(6,2)"]
    declarations = ", ".join(f"c{n} {column.declaration}" for n, column in enumerate(columns))
    rows = zip(range(HEIGHT), *(padded(column.values, "NULL") for column in columns), strict=True)
    db.execute(
        *(types if db.family == "postgresql" else []),
        f"CREATE TABLE t (id integer PRIMARY KEY, {declarations})",
        *(f"INSERT INTO t VALUES ({', '.join(map(str, row))})" for row in rows),
    )
    return columns


def padded(values, filler=None):
    return [*values, *[filler] * (HEIGHT - len(values))]


def exactly(values):
    """Tells -0.0 from 0.0, and finds NaN equal to itself."""
    return [repr(value) if isinstance(value, float) else value for value in values]


def assert_reads_back(path, columns, rows):
    first, second = pyarrow(path), duckdb(path)
    assert first.names == [f"c{n}" for n in range(len(columns))]
    for name, arrow, column in zip(first.names, first.types, columns, strict=True):
        usual = (column.arrow, column.values.values())
        wanted, values = (column.in_parquet or usual) if path.endswith(".parquet") else usual
        expected = exactly(padded(values)[rows])
        assert (arrow, exactly(first[name])) == (wanted, expected), f"{path}: {column.declaration}"
        if "decimal256" not in wanted:
            assert exactly(second[name]) == expected, f"DuckDB, {path}: {column.declaration}"


@pytest.mark.conda
@pytest.mark.parametrize("path", ["out.arrow", "out.parquet"])
def test_every_type_reads_back(db, path):
    columns = make_table(db)
    cases = {"1 = 1": slice(None), f"id >= {HEIGHT - 2}": slice(-2, None), "id < 0": slice(0)}
    for chosen in [columns, POSTGRESQL] if db.family == "postgresql" else [columns]:
        names = ", ".join(f"c{n}" for n in range(len(chosen)))
        for condition, rows in cases.items():
            read(db, "-q", f"SELECT {names} FROM t WHERE {condition} ORDER BY id", "-o", path).ok()
            assert_reads_back(path, chosen, rows)


def lines_of(data):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return [json.loads(line, parse_float=Decimal, parse_constant=refuse) for line in data.split(b"\n")[:-1]]


def test_json_lines_hold_every_type(db):
    columns = make_table(db)
    sql = "SELECT * FROM t ORDER BY id"
    lines, csv = lines_of(read(db, "-q", sql, "--format", "jsonl").ok().out), read(db, "-q", sql).ok().result
    if db.family == "postgresql":
        own = lines_of(db.run("SELECT to_jsonb(t) FROM t ORDER BY id", "-t").encode())

    assert [list(line) for line in lines] == [csv.header] * HEIGHT
    for n, column in enumerate(columns):
        got, text = [line[f"c{n}"] for line in lines], [row[n + 1] for row in csv.rows]
        if column.arrow.startswith("list") and "timestamp" not in column.arrow:
            expected = [line[f"c{n}"] for line in own]
        elif column.arrow.startswith("list"):
            expected = padded([[str(STAMPS[0])]])
        elif "json" in column.arrow:
            expected = [value and lines_of(value.replace("\n", "").encode() + b"\n")[0] for value in text]
        elif column.arrow == "bool" or column.arrow.startswith(("int", "uint")):
            expected = padded(column.values.values())
        elif column.declaration.startswith(("numeric", "dec")) or column.arrow.startswith(
            ("dec", "flo", "dou")
        ):
            expected = [Decimal(value) if value and Decimal(value).is_finite() else value for value in text]
        else:
            expected = [1, *text[1:]] if column.declaration == "" else text
        assert got == expected, column.declaration


UNFIT = {
    "postgresql": [
        ("date", "infinity"),
        ("date", "-infinity"),
        ("timestamp", "-infinity"),
        ("timestamptz", "infinity"),
        ("timestamp", "294276-01-01 00:00:00"),
        ("time", "24:00:00"),
        ("numeric(5,2)", "NaN"),
        ("interval", "2562048:00:00"),
        ("integer[]", "{{1,2},{3,4}}"),
        ("integer[]", "[0:1]={1,2}"),
        ("date[]", "{infinity}"),
    ],
    "mysql": [
        ("date", "0000-00-00"),
        ("datetime", "2024-00-15 10:00:00"),
        ("time", "24:00:00"),
        ("time", "-00:00:01"),
    ],
    "sqlite": [
        ("integer", "many"),
        ("integer", "1.5"),
        ("real", "1,5"),
        ("boolean", "2"),
        ("date", "2023-02-29"),
        ("date", "2024-01-01 10:00"),
        ("datetime", "2024-01-01 10:00:00.1234567"),
        ("datetime", "2024-01-01T10:00:00+02:00"),
    ],
}


@pytest.mark.conda
def test_a_value_that_its_type_cannot_hold_is_an_error_with_a_way_out(db):
    cases = UNFIT[db.family]
    db.execute(
        *(["SET sql_mode = ''"] if db.family == "mysql" else []),
        f"CREATE TABLE t ({', '.join(f'c{n} {kind}' for n, (kind, _) in enumerate(cases))})",
        f"INSERT INTO t VALUES ({', '.join(repr(value) for _, value in cases)})",
    )
    for n in range(len(cases)):
        # A second column with no binary form makes PostgreSQL send text.
        for extra in ["", ", 1.0 AS other"] if db.family == "postgresql" else [""]:
            outcome = read(db, "-q", f"SELECT c{n}{extra} FROM t", "-o", "out.arrow")
            outcome.refused(f"column c{n} has .* cannot hold; .* --types 'c{n}:text'")
    assert tree() == {}
    read(
        db, "-t", "t", "--types", ",".join(f"c{n}:text" for n in range(len(cases))), "-o", "out.parquet"
    ).ok()
    assert pyarrow("out.parquet").rows == [tuple(value for _, value in cases)]


@pytest.mark.conda
@pytest.mark.only("mysql")
def test_zero_dates_can_be_null(db):
    db.execute(
        "SET sql_mode = ''",
        "CREATE TABLE t (d date, s datetime, note text)",
        "INSERT INTO t VALUES ('0000-00-00', '2024-00-15 10:00:00', '0000-00-00')",
    )
    read(db, "-t", "t", "-o", "out.parquet").refused("column d .* --zero-dates null")
    as_null = ["-t", "t", "--zero-dates", "null"]
    read(db, *as_null, "-o", "out.parquet").ok()
    assert pyarrow("out.parquet").rows == [(None, None, "0000-00-00")]
    assert read(db, *as_null, "--no-header").ok().out == b",,0000-00-00\n"
    assert read(db, *as_null, "--format", "jsonl").ok().out == b'{"d":null,"s":null,"note":"0000-00-00"}\n'


@pytest.mark.conda
@pytest.mark.only("mysql")
def test_a_time_in_the_users_own_zone_is_the_same_instant(db):
    db.execute("CREATE TABLE t (at timestamp NULL)", "INSERT INTO t VALUES (FROM_UNIXTIME(86400))")
    read(db, "-t", "t", "--setup", "SET time_zone = '+02:00'", "-o", "out.arrow").ok()
    assert pyarrow("out.arrow").rows == [(datetime(1970, 1, 2, tzinfo=UTC),)]


OVERRIDES = {
    "BIGINT": ("'12'", "int64", 12),
    "uint8": ("255", "uint8", 255),
    "numeric (5, 2)": ("1.5", "decimal128(5, 2)", Decimal("1.50")),
    "decimal(40,0)": ("1e30", "decimal256(40, 0)", Decimal(10**30)),
    "double precision": ("3", "double", 3.0),
    "varchar(10)": ("17", "string", "17"),
    "bool": ("'TRUE'", "bool", True),
    "date": ("'2024-01-31 00:00:00'", "date32[day]", date(2024, 1, 31)),
    "timestamp": ("'2024-01-01T00:30+01:00'", "timestamp[us]", datetime(2023, 12, 31, 23, 30)),
    "timestamp(3) with time zone": (
        "'2024-01-01'",
        "timestamp[us, tz=UTC]",
        datetime(2024, 1, 1, tzinfo=UTC),
    ),
    "interval": ("'-838:59:59'", "month_day_nano_interval", (0, 0, -3020399 * 10**9)),
    "uuid": (f"X'{UUID.replace('-', '')}'", "extension<arrow.uuid>", UUID),
    "json": ("'[1]'", "extension<arrow.json>", "[1]"),
    "binary": ("CAST(X'ff' AS text)", "binary", b"\xff"),
    "int16[]": ("'{1,NULL}'", "list<item: int16>", [1, None]),
}


@pytest.mark.conda
def test_types_overrides_the_map(local):
    sql = "SELECT " + ", ".join(f'{value} AS "C,{n}"' for n, (value, _, _) in enumerate(OVERRIDES.values()))
    types = ", ".join(f'"c,{n}": {name}' for n, name in enumerate(OVERRIDES))
    warning = read(local, "-q", f"{sql} LIMIT 0", "-o", "out.arrow").ok().warning
    assert f"C,4 and {len(OVERRIDES) - 5} more, so they become text" in warning
    assert """--types '"C,0":int64'""" in warning
    assert "text" not in read(local, "-q", sql, "--types", types, "-o", "out.arrow").ok().warning
    table = pyarrow("out.arrow")
    assert list(zip(table.types, table.rows[0], strict=True)) == [case[1:] for case in OVERRIDES.values()]

    read(local, "-q", sql, "--types", types, "-o", "out.jsonl").ok()
    line = list(lines_of(Path("out.jsonl").read_bytes())[0].values())
    assert line[:7] + line[-3:] == [12, 255, 1.5, 10**30, 3, "17", True, [1], r"\xff", [1, None]]


@pytest.mark.parametrize(
    ("value", "types", "path", "message"),
    [
        ("1", "w:int64", "out.arrow", "w is not a column"),
        ("1", "v:money", "out.arrow", "choose from text"),
        ("1", "v:decimal", "out.arrow", r"decimal\(P,S\)"),
        ("1", "v:decimal(77,0)", "out.arrow", "up to 76"),
        ("1", "v:int8,V:int8", "out.arrow", "twice"),
        ("1", "v:int8", "out.csv", "csv has no types"),
        ("128", "v:int8", "out.arrow", "'128', which its type int8 cannot"),
        ("1.005", "v:decimal(5,2)", "out.parquet", r"decimal\(5,2\) cannot"),
        ("'{'", "v:json", "out.parquet", "json cannot"),
        ("'{'", "v:json", "out.jsonl", "json cannot"),
        ("'x'", "v:int64", "out.jsonl", "int64 cannot"),
        ("CAST(X'c328' AS text)", "v:text", "out.arrow", "not UTF-8.*'v:binary'"),
        ("CAST(X'eda080' AS text)", "v:text", "out.jsonl", "not UTF-8.*'v:binary'"),
        ("1 AS w, 2 AS w, 3", "v:text", "out.parquet", "two columns are named w"),
        ("1 AS w, 2 AS w, 3", "v:text", "out.jsonl", "two columns are named w"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(local, value, types, path, message):
    read(local, "-q", f"SELECT {value} AS v", "--types", types, "-o", path).refused(message)
    assert tree() == {}

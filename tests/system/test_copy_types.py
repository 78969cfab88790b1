"""copy: values arrive exactly, or the load stops and says where."""

import itertools
import random
import struct

import pytest
from loading import contents, copy, rows_of, tables

TEXTS = ["''", "'NULL'", "'a''b \"c\" 🦉 żółć '", "'\\N\t\\.\r\n\\'", "NULL"]
WIDE = "12345678901234567890123456789012345.123456789012345678901234567890"
# For each column: its type in PostgreSQL, MySQL and SQLite, where there is one, and then its values.
COMMON = {
    "yes": (("boolean", "boolean", "BOOLEAN"), ["true", "false"]),
    "tiny": (("smallint", "tinyint", "INTEGER"), ["-128", "127", "0"]),
    "big": (("bigint", "bigint", "INTEGER"), ["9223372036854775807", "-9223372036854775807 - 1"]),
    "huge": (("numeric(20)", "bigint unsigned", None), ["18446744073709551615", "0"]),
    "money": (("numeric(12,2)", "decimal(12,2)", "DECIMAL(12,2)"), ["-9999999999.99", "0.10", "7"]),
    "wide": (("numeric(65,30)", "decimal(65,30)", None), [WIDE, "-0.000000000000000000000000000001"]),
    "single": (("real", "float", None), ["16777216", "0.1", "3.4028234e38", "1e-37"]),
    "dbl": (
        ("double precision", "double", "REAL"),
        ["0.1", "1.7976931348623157e308", "-5e-324", "1e0 / 3", "1e22"],
    ),
    "code": (("varchar(30)", "varchar(30)", "VARCHAR(30)"), TEXTS),
    "note": (("text", "longtext", "TEXT"), [*TEXTS[::-1], "'007'"]),
    "bytes": (("bytea", "longblob", "BLOB"), ["x''", "x'005c0a09ff27'"]),
    "day": (("date", "date", "DATE"), ["'1000-01-01'", "'9999-12-31'", "'2024-02-29'"]),
    "clock": (("time", "time(6)", "TIME"), ["'00:00:00'", "'23:59:59.999999'"]),
    "stamp": (
        ("timestamp", "datetime(6)", "DATETIME"),
        ["'1969-12-31 23:59:59.000001'", "'9999-12-31 23:59:59.999999'"],
    ),
    "instant": (
        ("timestamptz", "timestamp(6) NULL", None),
        ["'2024-03-31 01:30:00.123456'", "'1970-01-01 00:00:01'"],
    ),
    "uid": (("uuid", "char(36)", "TEXT"), ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"]),
    "doc": (("json", "json", "TEXT"), ["""'{"a": [1, 2.5, null, "\\" 🦉"]}'""", "'null'"]),
    "bits": (("bit(10)", "bit(10)", None), ["b'0000000101'", "b'1111111111'"]),
}
FAMILIES = ["postgresql", "mysql", "sqlite"]
ENGINES = ["postgresql", "mariadb", "mysql", "sqlite"]


def make_common(db):
    family = FAMILIES.index(db.family)
    columns = {name: (types[family], values) for name, (types, values) in COMMON.items() if types[family]}

    def spell(value):
        if db.family == "postgresql" and value.startswith("x'"):
            return f"'\\x{value[2:]}"
        return (
            value.replace("\\", "\\\\").replace("\r", "\\r")
            if db.family == "mysql"
            else value.replace("\r", "\n")
            if db.family == "sqlite"
            else value
        )

    definitions = ", ".join(f"{name} {kind}" for name, (kind, _) in columns.items())
    rows = [
        ", ".join(
            [str(n), *(spell([*values, "NULL"][n % (len(values) + 1)]) for _, values in columns.values())]
        )
        for n in range(8)
    ]
    zone = ["SET timezone = 'UTC'"] if db.family == "postgresql" else []
    db.execute(
        *zone,
        f"CREATE TABLE t (id integer PRIMARY KEY, {definitions})",
        f"INSERT INTO t VALUES ({'), ('.join(rows)})",
    )
    db.execute(f"CREATE TABLE back (id integer PRIMARY KEY, {definitions})")


@pytest.mark.parametrize(
    ("source", "target"),
    [
        pytest.param(*pair, marks=[pytest.mark.conda] if "mysql" in pair else [])
        for pair in itertools.product(ENGINES, ENGINES)
    ],
)
def test_every_common_type_goes_there_and_back(connect, source, target):
    here, there = connect(source).create("here"), connect(target).create("there")
    make_common(here)
    zone = ["--setup", "SET timezone = 'Asia/Kathmandu'"] if here.family == "postgresql" else []
    copy(here, there, "-t", "t", *zone).ok()
    copy(there, here, "-t", "t", "--into", "back").ok()
    assert rows_of(here, "SELECT * FROM back") == rows_of(here, "SELECT * FROM t")

    # A fault that the way back would undo shows in the target's own client.
    utc = "SET timezone = 'UTC'; " if there.family == "postgresql" else ""
    seen = there.query(f"{utc}SELECT big, stamp, bytes FROM t WHERE id = 1").rows[0]
    assert seen == ("-9223372036854775808", "9999-12-31 23:59:59.999999", "\\x005c0a09ff27")
    if here.family != "sqlite":
        huge, wide, instant = there.query(f"{utc}SELECT huge, wide, instant FROM t WHERE id = 0").rows[0]
        assert (huge, wide, instant.removesuffix("+00")) == (
            str(2**64 - 1),
            WIDE,
            "2024-03-31 01:30:00.123456",
        )


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("extra", ["NULL::inet", "'x'::xml"], ids=["packed", "as text"])
def test_postgresql_keeps_its_own_types(connect, engine, db, extra):
    source = connect(engine).create("here")
    source.execute(
        f"CREATE TABLE t AS SELECT ARRAY[[1, NULL], [2, 3]] a, ARRAY['a,b', NULL, ''] b, "
        "'1 mon -2 days'::interval c, "
        f"'NaN'::numeric d, 10 ^ 200::numeric + 0.5 e, '-Infinity'::float8 f, 'infinity'::date g, "
        f"'0044-03-15 10:00 BC'::timestamptz h, 'ab'::char(4) i, '{{\"a\": 1e100}}'::jsonb j, "
        f"'24:00'::time k, {extra} z"
    )
    copy(source, db, "-t", "t").ok()
    assert contents(db) == contents(source)


def test_sqlite_keeps_each_value_in_its_storage_class(connect):
    here, there = (connect("sqlite").create(name) for name in ("here", "there"))
    rng = random.Random(4)
    floats = [repr(struct.unpack("d", rng.randbytes(7) + b"\x40")[0]) for _ in range(200)]
    values = ["5", "'5'", "5.0", "x'35'", "'a' || char(0) || 'b'", "9e999", "'text'", "1e300", *floats]
    here.execute(
        "CREATE TABLE t (a, b INTEGER, c DATE)",
        "INSERT INTO t VALUES " + ", ".join(f"({v}, {v}, {v})" for v in values),
    )
    copy(here, there, "-t", "t").ok()
    sql = "SELECT typeof(a), typeof(b), typeof(c), hex(a), quote(a), quote(b), quote(c) FROM t"
    assert rows_of(there, sql) == rows_of(here, sql)


# The target's family, its column's type, and SQLite's expression for a value that does not fit.
UNFIT = [
    ("*", "integer", "1.5", "fraction"),
    ("*", "bigint", "'9223372036854775808'", "out of range"),
    ("*", "integer", "'abc'", "not a number"),
    ("*", "integer NOT NULL", "NULL", "cannot be NULL"),
    ("*", "double precision", "9007199254740993", "more digits than a float"),
    ("*", "date", "'2024-02-30'", "not a date"),
    ("*", "date", "'2024-02-03 10:00'", "time of day"),
    ("*", "text", "x'ff'", "binary"),
    ("postgresql mysql", "smallint", "32768", "out of range"),
    ("postgresql mysql", "decimal(5,2)", "1.005", "after the point"),
    ("postgresql mysql", "decimal(5,2)", "1000", "out of range"),
    ("postgresql mysql", "varchar(2)", "'ab '", "too long"),
    ("postgresql mysql", "time(0)", "'10:00:00.5'", "digits of a second"),
    ("postgresql mysql", "json", "'{a'", "json|constraint"),
    ("postgresql mysql", "text", "CAST(x'61ff' AS TEXT)", "utf8|incorrect string"),
    ("postgresql", "text", "'a' || char(0)", "NUL"),
    ("postgresql", "date", "'0000-00-00'", "zero date.*--zero-dates"),
    ("postgresql", "time", "'25:00:00'", "not a time of day"),
    ("postgresql", "money", "1.005", "after the point"),
    ("postgresql", "real", "0.1234567891", "more digits than a float"),
    ("mysql sqlite", "double", "'NaN'", "not a number"),
    ("mysql", "double", "9e999", "infinite"),
    ("mysql", "double(5,2)", "1.005", "after the point"),
    ("mysql", "datetime", "'infinity'", "infinite"),
    ("mysql", "int unsigned", "-1", "out of range"),
    ("mysql", "mediumint", "9000000", "out of range"),
    ("mysql", "year", "5", "out of range"),
    ("mysql", "binary(4)", "x'01'", "padded"),
    ("mysql", "text CHARACTER SET latin1", "'🦉'", "incorrect string"),
    ("mysql", "enum('a')", "'b'", "not one of its labels"),
    ("mysql", "enum('a', 'b')", "'2'", "not one of its labels"),
    ("sqlite", "DECIMAL(30,2)", "'1234567890123456789.01'", "more digits than a float"),
    ("sqlite", "STRING", "'007'", "turn into a number"),
]


def test_a_value_that_does_not_fit_stops_the_load(connect, db):
    source = connect("sqlite").create("values")
    cases = [case[1:] for case in UNFIT if case[0] == "*" or db.family in case[0].split()]
    db.execute(*(f"CREATE TABLE t{n} (v {kind}, id integer)" for n, (kind, _, _) in enumerate(cases)))
    source.execute(
        *(
            f"CREATE TABLE t{n} (v, id INTEGER PRIMARY KEY); INSERT INTO t{n} VALUES ({value}, 42)"
            for n, (_, value, _) in enumerate(cases)
        )
    )
    for n, (kind, _, why) in enumerate(cases):
        outcome = copy(source, db, "-t", f"t{n}").failed(2, why)
        assert f"cannot load t{n}" in outcome.err
        # MariaDB's JSON is a CHECK constraint, and its releases word the refusal differently.
        assert "id = 42" in outcome.err or (db.engine, kind) == ("mariadb", "json"), outcome
    assert not any(contents(db).values())


@pytest.mark.only("mariadb")
def test_zero_dates_and_keys_of_zero(connect, db):
    target = connect("postgresql").create("there")
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, d datetime)",
        "INSERT INTO t VALUES (0, '0000-00-00'), (1, '2024-00-10'), (2, '2024-01-10')",
    )
    copy(db, target, "-t", "t").refused("cannot load t, in the row with id = 0: the column d")
    assert tables(target) == set()
    copy(
        db, target, "-t", "t", "--zero-dates", "null", "--by", "d", "--per", "year", "--types", "id:text"
    ).ok()
    assert contents(target) == {
        "t_2024": [("2", "2024-01-10 00:00:00")],
        "t_default": [("0", None), ("1", None)],
    }

    db.execute("CREATE TABLE counted (id int AUTO_INCREMENT PRIMARY KEY, d datetime)")
    copy(db, db, "-t", "t", "--into", "counted").ok()
    assert rows_of(db, "SELECT * FROM counted") == rows_of(db, "SELECT * FROM t")


@pytest.mark.only("mysql")
@pytest.mark.parametrize("local_infile", [0, 1])
def test_both_ways_into_mysql(connect, db, local_infile):
    source = connect("sqlite").create("here")
    make_common(source)
    source.execute("UPDATE t SET note = hex(zeroblob(1500000)) WHERE id IN (3, 4)")
    before = db.value("SELECT @@local_infile")
    db.execute(f"SET GLOBAL local_infile = {local_infile}")
    try:
        copy(
            source, db, "-t", "t", "--target-setup", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"
        ).ok()
        copy(source, db, "-t", "t").failed(2, "duplicate")
    finally:
        db.execute(f"SET GLOBAL local_infile = {before}")
    copy(db, source, "-t", "t", "--into", "back").ok()
    assert rows_of(source, "SELECT * FROM back") == rows_of(source, "SELECT * FROM t")


@pytest.mark.only("mysql")
def test_json_numbers_are_not_rounded(connect, db):
    source = connect("sqlite").create("here")
    db.execute("CREATE TABLE t (doc json)")
    outcome = copy(
        source, db, "-q", """SELECT '["1e999", 0.12345678901234567890123]' AS doc""", "--into", "t"
    )
    if db.engine == "mysql":
        outcome.refused("would round")
    else:
        assert "0.12345678901234567890123" in db.value("SELECT doc FROM t")

"""copy: values that a server would round or respell without a word arrive exactly, or are refused."""

import datetime
import random
from pathlib import Path

import pytest
from command import partread
from databases import literal
from loading import contents, copy, rows_of, tables
from targets import sqlite_source

pytestmark = [pytest.mark.newest, pytest.mark.odbc]

POSTGRESQL = pytest.mark.only("postgresql")
UUID = "7c1d00e2-5b3a-4f6e-9a01-44c8d2f7b300"

OWN_TYPES = """
CREATE DOMAIN cents AS numeric(5,2); CREATE DOMAIN price AS cents; CREATE DOMAIN prices AS price[];
CREATE DOMAIN hundreds AS numeric(3,-2); CREATE DOMAIN tag AS name;
CREATE TYPE item AS (note text, amount cents, at timestamp(0)); CREATE TYPE bill AS (id int, items item[]);
CREATE TYPE band AS RANGE (subtype = real)
"""
# A type, text that fits it, and text that it would change.
POSTGRESQL_CASES = [
    ("numeric(5,2)[]", "[0:1][1:1]={{ 1.20 },{null}}", '{{1.2},{"1.234"}}'),
    ("prices", "{1.25}", "{1.255}"),
    ("real[]", "{0.1,NaN}", "{0.1234567891}"),
    ("varchar(4)[]", r'{"a\"\\ ",NULL,"NULL", a b ,""}', '{"abcd "}'),
    ("varchar(4)[]", '{ "a" }', '{"a" "b"}'),
    ("date[]", "{2024-01-31,infinity}", '{"2024-01-31 10:00"}'),
    ("time(1)[]", "{10:00:00.50}", "{10:00:00.55}"),
    ("timestamptz[]", '{"2024-01-31 10:00:00.123456+02"}', '{"2024-01-31 10:00:00.1234567+02"}'),
    ("numeric(3,-2)", "1200", "1234"),
    ("hundreds[]", "{0,-1200}", "{150}"),
    ("timetz(0)", "10:00:00.0+02", "10:00:00.6+02"),
    ("timetz", "10:00:00.123456+02", "10:00:00.1234567+02"),
    ("timetz[]", "{10:00:00-02}", '{"2024-01-31 10:00:00+00"}'),
    ("interval", "1.50 years 1.0 us", "0.01 years"),
    ("interval", "1.1250 ms", "1.1255 ms"),
    ("interval", "1.5 hours 1.5 min", "1.5 microseconds"),
    ("money", "$1,234,567.50", "1,5"),
    ('"char"', r"\303", r"\abc"),
    ("interval", "1.5 seconds", "00:00:00.1234567"),
    ("interval(0)", "1 day 00:00:01", "1500 ms"),
    ("interval year", "2 years", "1 year 2 mons"),
    ("interval day to minute[]", '{"1 day 02:03:00"}', '{"1 day 02:03:04"}'),
    ("tag", "n" * 63, "n" * 64),
    ('"char"', "a", "ab"),
    ("money[]", "{1.25}", "{$1.255}"),
    ("item", '("a ""b"", (c)", 1.25,)', "(a,1.255,)"),
    ("bill", r'(1,"{""(\\""a,b\\"",1.2,2024-01-31)"",NULL}")', r'(1,"{""(,,2024-01-31 10:00:00.5)""}")'),
    ("tsrange", "[2024-01-01, 2024-02-01)", '(,"2024-02-01 00:00:00.1234567"]'),
    ("daterange", "empty", "[2024-01-01 10:00,)"),
    ("datemultirange", "{[2024-01-01,2024-01-03), [2024-02-01,)}", "{empty,[2024-01-01 10:00,)}"),
    ("band", "[0.5,1]", "[0.1234567891,1]"),
    ("daterange", "(2024-01-01,2024-01-05]", '["2024-01-01 00:00:00","2024-01-05 00:00:00"]'),
    ("point", "(0.30000000000000004, -1e-300)", "0.12345678901234567890,1"),
    ("point[]", '{"(NaN,Infinity)",NULL}', '{"(1,9007199254740993)"}'),
    ("lseg", "[(0,0),(1.5,1)]", "[(0,0),(0x1.00000000000000001p0,1)]"),
    ("box", "(1,1),(0,0)", "(1,1),(0,1.00000000000000001e-1)"),
    ("box[]", "{(1,1),(0,0);NULL}", "{(1,1),(0,0);(1,1),(0,0.12345678901234567890)}"),
    ("path", "[(0,0),(1,1)]", "[(0,0),(1,1.00000000000000001)]"),
    ("polygon", "((0,0),(1,1),(1,0))", "((0,0),(1,1),(1.00000000000000001,0))"),
    ("circle", "<(0,0),0.1>", "<(0,0),0.12345678901234567890>"),
    ("line", "{1,-1,0.1}", "{1,-1,0.12345678901234567890}"),
    ("line", "{1,-3,0}", "[(0,0),(3,1)]"),
]
LONGEST = "178956970 years 7 mons 2147483647 days 2562047788:00:54.775807"


def load_each(connect, db, cases):
    """Each table gets the first value, and not the second."""
    source = sqlite_source(connect, "CREATE TABLE t (n INT, fits INT, v TEXT)")
    source.insert("t", [(n, fits, case[2 - fits]) for n, case in enumerate(cases) for fits in (0, 1)])
    db.execute(*(f"CREATE TABLE t{n} (v {kind})" for n, (kind, _, _) in enumerate(cases)))
    for n in range(len(cases)):
        flags = ("-t", "t", "--columns", "v", "--into", f"t{n}", "--where")
        copy(source, db, *flags, f"n = {n} AND NOT fits").refused("cannot hold")
        copy(source, db, *flags, f"n = {n} AND fits").ok()
    return [rows for _, rows in sorted(contents(db).items(), key=lambda item: int(item[0][1:]))]


@POSTGRESQL
def test_postgresql_rounds_and_cuts_nothing(connect, db):
    db.execute(OWN_TYPES)
    loaded = load_each(connect, db, POSTGRESQL_CASES)
    expected = db.query_each([f"SELECT {literal(fits)}::{kind}" for kind, fits, _ in POSTGRESQL_CASES])
    assert loaded == [result.rows for result in expected]


@POSTGRESQL
def test_own_types_go_between_two_postgresql_databases(connect, engine, db):
    source = connect(engine).create("given")
    columns = ", ".join(f"{literal(fits)}::{kind} c{n}" for n, (kind, fits, _) in enumerate(POSTGRESQL_CASES))
    source.execute(OWN_TYPES, f"CREATE TABLE t AS SELECT {columns}")
    db.execute(OWN_TYPES, f"CREATE TABLE t AS SELECT {columns} WITH NO DATA")
    copy(source, db, "-t", "t").ok()
    assert contents(db) == contents(source)


def load_value(source, db, value, kind, refusal=None):
    """Returns what has arrived in a new column of that kind."""
    db.execute("DROP TABLE IF EXISTS u", f"CREATE TABLE u (v {kind})")
    outcome = copy(source, db, "-q", f"SELECT {value} AS v", "--into", "u", "--split", "none")
    outcome.ok() if refusal is None else outcome.refused(refusal)
    return [row[0] for row in db.query("SELECT v FROM u").rows]


@POSTGRESQL
def test_a_new_table_rounds_nothing_inside_a_type(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t AS SELECT '(0.12345678901234567890,1)' AS v")
    copy(source, db, "-t", "t", "--types", "v:point").refused("more digits")
    assert tables(db) == set()


@POSTGRESQL
def test_no_bound_of_a_range_is_moved(db):
    db.execute("CREATE TYPE wide AS (r numrange); CREATE TYPE whole AS (r int4range)")
    for value, kind in [
        ("'(1,2)'::numrange", "int4range"),
        ("'[2024-01-01,2024-01-02]'::tsrange", "daterange"),
        ("'{[1,2),[3,4]}'::nummultirange", "int8multirange"),
        ("ARRAY['(1,)'::numrange]", "int4range[]"),
        ("ROW('(,2]')::wide", "whole"),
    ]:
        assert load_value(db, db, value, kind, "bound moved") == []
    for value, kind, arrived in [
        ("'[1,2)'::numrange", "int4range", "[1,2)"),
        ("'(,2]'::int4range", "int8range", "(,3)"),
        ("'(-infinity,infinity]'::tsrange", "daterange", "(-infinity,infinity]"),
        ("'[1,2]'::text", "int4range", "[1,3)"),
    ]:
        assert load_value(db, db, value, kind) == [arrived]


@POSTGRESQL
def test_bits_are_a_binary_number_wherever_they_are(db):
    for bits in ("bit(3)", "varbit"):
        assert load_value(db, db, f"'101'::{bits}", "int") == ["5"]
        for kind in ("int[]", "numeric[]"):
            assert load_value(db, db, f"'{{101,NULL}}'::{bits}[]", kind) == ["{5,NULL}"]
        assert load_value(db, db, "101", bits, "not a string of bits") == []
        assert load_value(db, db, "ARRAY[101]", f"{bits}[]", "not a string of bits") == []
        assert load_value(db, db, "'{101}'::text", f"{bits}[]") == ["{101}"]
    assert load_value(db, db, "B'101'", "money", "bits") == []


@pytest.mark.only("postgresql-new")
def test_the_longest_interval_does_not_become_infinite(connect, db):
    old = connect("postgresql").create("scratch")
    counts = "2147483647 months 2147483647 days 9223372036854775807 microseconds"
    least = "-2147483648 months -2147483648 days -9223372036854775808 microseconds"
    for text in (LONGEST, counts, least):
        assert load_value(old, db, f"'{text}'::text", "interval", "turn into infinity") == []
    near = LONGEST.replace("775807", "775806")
    for kind in ("text", "interval"):
        assert load_value(old, db, f"'{near}'::{kind}", "interval") == [near]
    if int(old.value("SHOW server_version_num")) < 170000:
        assert load_value(old, db, f"'{counts}'::interval", "interval", "turn into infinity") == []
        assert load_value(old, db, f"ARRAY['{least}'::interval]", "interval[]", "turn into infinity") == []
        copy(old, db, "-q", f"SELECT '{counts}'::interval AS v", "--into", "made").refused("into infinity")
        assert load_value(old, old, f"'{LONGEST}'::text", "interval") == [LONGEST]


@pytest.mark.only("mysql")
def test_a_year_is_given_no_century(db):
    for value in ("1", "69", "'70'", "99.0", "'00'", "-2024"):
        assert load_value(db, db, value, "year", "cannot hold") == []
    assert [int(load_value(db, db, value, "year")[0]) for value in ("0", "'1901'")] == [0, 1901]


@pytest.mark.only("mariadb")
def test_a_year_of_two_digits_loses_no_century(db):
    db.execute("CREATE TABLE t (short year(2), zero year)", "INSERT INTO t VALUES (2000, 0)")
    db.execute("CREATE TABLE whole (short year)", "CREATE TABLE cut (zero year(2))")
    copy(db, db, "-t", "t", "--columns", "short", "--into", "whole").refused("century")
    copy(db, db, "-t", "t", "--columns", "zero", "--into", "cut").refused("century")
    for value in ("2100", "2024"):
        assert load_value(db, db, value, "year(2)", "century") == []
    db.execute("CREATE TABLE same LIKE t", "INSERT INTO t VALUES (1970, 1970), (2005, 2005)")
    copy(db, db, "-t", "t", "--into", "same").ok()
    assert contents(db)["same"] == contents(db)["t"]


@POSTGRESQL
def test_an_element_follows_the_rule_for_instants(connect, db):
    source = sqlite_source(connect, """CREATE TABLE t AS SELECT '{"2024-01-31 10:00+02"}' AS v""")
    db.execute("CREATE TABLE t (v timestamp[])")
    copy(source, db, "-t", "t").ok()
    assert contents(db) == {"t": [('{"2024-01-31 08:00:00"}',)]}


@pytest.mark.only("mysql")
def test_enum_and_set_keep_their_spelling(connect, db):
    cases = [
        ("enum('resume')", "resume", "RÉSUMÉ"),
        ("enum('a', '')", "", "a "),
        (r"enum('it''s', 'a,b', 'c\\d')", "c\\d", "IT'S"),
        ("enum('🦉', '2')", "🦉", "1"),
        ("enum('🦉', 'why?') COLLATE utf8mb4_general_ci", "why?", "🦊"),
        ("set('🦉', '🦊') COLLATE utf8mb4_bin", "🦉,🦊", "🦊,🦉"),
        ("set('b', 'a')", "b,a", "a,b"),
        ("set('a', 'b')", "", "a,a"),
        ("set('a', 'b')", "b", "a,"),
    ]
    assert load_each(connect, db, cases) == [[(fits,)] for _, fits, _ in cases]


@pytest.mark.only("mysql")
def test_labels_of_bytes_keep_their_spelling(connect, db):
    cases = [
        ("enum('a', 'b') CHARACTER SET binary", "b", "2"),
        ("set('a', 'b') CHARACTER SET binary", "a,b", "b,a"),
    ]
    load_each(connect, db, cases)
    assert (db.value("SELECT v + 0 FROM t0"), db.value("SELECT v + 0 FROM t1")) == ("2", "3")


@pytest.mark.only("mysql")
def test_a_label_that_the_user_cannot_see_is_refused(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (v TEXT)", "INSERT INTO t VALUES ('why?'), ('🦉')")
    db.execute(
        "CREATE TABLE t (v enum('🦉', 'why?'))",
        "DROP USER IF EXISTS labeller",
        f"CREATE USER labeller IDENTIFIED BY '{db.password}'",
        "GRANT SELECT, INSERT ON t TO labeller",
    )
    user = db.but(user="labeller")
    copy(source, user, "-t", "t", "--where", "v = 'why?'").ok()
    copy(source, user, "-t", "t").refused("temporary tables")
    db.execute(f"GRANT CREATE TEMPORARY TABLES ON {db.name}.* TO labeller")
    copy(source, user, "-t", "t").ok()


@pytest.mark.only("sqlite")
def test_the_rowid_is_given_no_number_in_place_of_null(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (id INT, v TIME)", "INSERT INTO t VALUES (NULL, 36000)")
    db.execute(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, v time(3))", "CREATE TABLE u (id INT PRIMARY KEY, v time(3))"
    )
    copy(source, db, "-t", "t").refused("id cannot be NULL")
    copy(source, db, "-t", "t", "--into", "u").ok()
    assert contents(db) == {"t": [], "u": [(None, "36000")]}


@pytest.mark.only("postgresql-new")
@pytest.mark.parametrize("value", ["'infinity'::interval", "ARRAY['-infinity'::interval]"])
def test_an_infinite_interval_goes_only_where_there_is_one(connect, db, value):
    old = connect("postgresql").create("scratch")
    db.execute(f"CREATE TABLE t AS SELECT {value} AS v")
    copy(db, db, "-t", "t", "--into", "u").ok()
    assert contents(db)["u"] == contents(db)["t"]
    if int(old.value("SHOW server_version_num")) < 170000:
        copy(db, old, "-t", "t").refused("infinity")
        assert tables(old) == set()


@pytest.mark.only("sqlite")
def test_any_keeps_each_value_as_it_is(connect, db):
    table = "CREATE TABLE t (v ANY) STRICT"
    source = sqlite_source(connect, table, "INSERT INTO t VALUES ('007'), ('1e2'), (2.0), (3), (x'00')")
    db.execute(table, "CREATE TABLE loose (v ANY)")
    for name in ("t", "new"):
        copy(source, db, "-t", "t", "--into", name).ok()
        assert rows_of(db, f"SELECT quote(v) FROM {name}") == rows_of(source, "SELECT quote(v) FROM t")
    copy(source, db, "-t", "t", "--into", "loose").refused("turn into a number")


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("kind", "value"),
    [("INTEGER", "'007'"), ("DATE", "' 12'"), ("NUMERIC", "'1e2'"), ("REAL", "9007199254740993")],
)
def test_a_branch_of_another_type_is_not_converted(connect, db, kind, value):
    source = sqlite_source(connect, f"CREATE TABLE t (v {kind})")
    flags = ("-q", f"SELECT v FROM t UNION ALL SELECT {value}", "--into", "u", "--split", "none")
    copy(source, db, *flags).refused("--types")
    copy(source, db, *flags, "--types", "v:BLOB").ok()
    assert db.value("SELECT quote(v) FROM u") == value


@pytest.mark.only("postgresql", "mysql")
def test_text_under_sqlites_integer_is_not_taken_for_a_number(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (v INTEGER)")
    flags = ("-q", "SELECT v FROM t UNION ALL SELECT '007'", "--into", "u")
    copy(source, db, *flags).refused("turn into a number.*--types")
    copy(source, db, *flags, "--types", "v:text").ok()
    assert contents(db) == {"u": [("007",)]}


@pytest.mark.only("sqlite")
def test_a_float_under_a_text_column_keeps_its_digits(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (v TEXT)")
    copy(source, db, "-q", "SELECT v FROM t UNION ALL SELECT 0.1 + 0.2", "--into", "u").ok()
    assert db.value("SELECT v FROM u") == repr(0.1 + 0.2)


@pytest.mark.only("mysql")
def test_sixteen_bytes_and_a_uuid_are_one_value(connect, db):
    other = connect("postgresql").create("given")
    db.execute("CREATE TABLE t (id varbinary(16))", "CREATE TABLE back (id binary(16) PRIMARY KEY)")
    db.execute(f"INSERT INTO t VALUES (x'{UUID.replace('-', '')}')")
    other.execute("CREATE TABLE t (id uuid)")
    copy(db, other, "-t", "t", "--verify").ok()
    assert contents(other) == {"t": [(UUID,)]}
    copy(other, db, "-t", "t", "--into", "back", "--mode", "upsert", "--verify").ok()
    assert contents(db)["back"] == contents(db)["t"]
    db.execute("INSERT INTO t VALUES (x'01')")
    copy(db, other, "-t", "t").refused("not 16 bytes")


def test_numbers_in_sqlites_dates_stay_numbers(connect, db):
    source = sqlite_source(
        connect,
        "CREATE TABLE t (millis DATETIME, julian DATE, mixed TIMESTAMP, plain DATETIME)",
        "INSERT INTO t VALUES (1741089600250, 2460738.5, 1741089600, NULL), "
        "(NULL, 2460739, '2025-03-04 12:00:00', '2025-03-04 12:00:00.123456')",
    )
    copy(source, db, "-t", "t").ok()
    assert contents(db) == contents(source)


@pytest.mark.only("postgresql", "mysql")
def test_a_number_is_not_guessed_to_be_a_moment(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (made DATETIME)", "INSERT INTO t VALUES (1741089600)")
    db.execute(f"CREATE TABLE t (made {'datetime' if db.family == 'mysql' else 'timestamp'})")
    copy(source, db, "-t", "t").refused(r"datetime\(COL, 'unixepoch'\)")
    copy(source, db, "-q", "SELECT datetime(made, 'unixepoch') AS made FROM t", "--into", "t").ok()
    assert contents(db) == {"t": [("2025-03-04 12:00:00",)]}


@pytest.mark.only("postgresql")
def test_text_that_is_sent_in_binary_arrives_as_the_server_reads_it(db, pytestconfig):
    chance = random.Random(pytestconfig.getoption("--seed"))

    def digits(least, most):
        return "".join(chance.choices("0000123456789", k=chance.randint(least, most)))

    def row():
        sign, day = chance.choice(["", "-"]), datetime.date.fromordinal(chance.randint(1, 3652059))
        time = f"{day} {chance.randrange(24):02}:59:{chance.randrange(60):02}.{digits(1, 6)}"
        number = f"{sign}{digits(1, 30)}.{digits(0, 30)}".rstrip(".")
        return (
            f"{sign}{digits(1, 4)},{sign}{digits(1, 17)},{number},{day},{time},{time}+00,é\\{digits(0, 3)}\n"
        )

    Path("e.csv").write_text("a,b,c,d,e,f,g\n" + "".join(row() for _ in range(3000)))
    columns = "(a smallint, b bigint, c numeric, d date, e timestamp, f timestamptz, g char(6))"
    db.execute(f"CREATE TABLE e {columns}", f"CREATE TABLE oracle {columns}")
    db.run("\\copy oracle FROM e.csv CSV HEADER")
    partread("copy", "e.csv", db.url, "--into", "e", "--in-escape", "none").ok()
    db.assert_same(db.query("SELECT * FROM e"), db.query("SELECT * FROM oracle"))

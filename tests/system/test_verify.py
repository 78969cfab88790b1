"""verify names exactly the rows that differ."""

import json
import os
import pty
import random
import signal
from pathlib import Path

import pytest
from command import Running, partread, wait_until
from databases import literal
from loading import MONTHS, copy
from verifying import expect, found, lines_of, verify

COLUMNS = "id integer, tag varchar(20), amount decimal(12,3), ratio double precision, day date, note text"
WORDS = ["a", "A", "b ", "b", "é", "e", "ß", "ss", "", "_", "Z", "10", "9", "x|y", None]


@pytest.fixture
def other(connect, engine):
    return connect(engine).create("other")


@pytest.fixture
def files(connect):
    return connect("sqlite").create("left"), connect("sqlite").create("right")


def fill(db, columns, rows, name="t"):
    db.execute(f"CREATE TABLE {name} ({columns})")
    db.insert(name, rows)


def random_row(chance, number):
    return [
        number // 2,
        f"{chance.choice('aAéZ_')}{number % 2}",
        chance.choice([None, chance.randrange(-(10**6), 10**6) / 100]),
        chance.choice([None, chance.randrange(10**6) / 64]),
        chance.choice([None, f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"]),
        chance.choice(WORDS),
    ]


def plant(chance, rows):
    """Statements that damage a copy, and the differences that they make."""
    statements, differences = [], []
    for row in chance.sample(rows, 24):
        key, where = (str(row[0]), row[1]), f"WHERE id = {row[0]} AND tag = '{row[1]}'"
        name, value = chance.choice(
            [
                ("amount", round((row[2] or 0) + 0.001, 3)),
                ("ratio", (row[3] or 0) + 2**-20),
                ("day", "2025-01-01" if row[4] is None else None),
                ("note", chance.choice([word for word in WORDS if word != row[5]])),
                (None, None),
            ]
        )
        statements.append(
            f"UPDATE t SET {name} = {literal(value)} {where}" if name else f"DELETE FROM t {where}"
        )
        differences.append(("changed", key, [name]) if name else ("missing", key, []))
    for number in chance.sample(range(-500, -2), 5):
        row = random_row(chance, number)
        statements.append(f"INSERT INTO t VALUES ({', '.join(map(literal, row))})")
        differences.append(("extra", (str(row[0]), row[1]), []))
    return statements, differences


@pytest.mark.parametrize("family", ["postgresql", "mariadb", "sqlite", "csv"])
def test_planted_differences_are_found_exactly(connect, db, engine, family):
    chance = random.Random(f"{os.environ.get('PARTREAD_SEED', '')} {engine} {family}")
    source = connect("sqlite" if family == "csv" else family).create("origin")
    rows = [random_row(chance, number) for number in range(6000)]
    fill(source, f"{COLUMNS}, PRIMARY KEY (id, tag)", rows)
    if source.family != "sqlite":
        source.analyze("t")
    db.execute(f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (id, tag))")
    partread("copy", source.url, db.url, "-t", "t").ok()
    if family == "csv":
        partread("read", source.url, "-t", "t", "-o", "t.csv").ok()
    origin, flags = ("t.csv", []) if family == "csv" else (source, ["-t", "t"])
    expect(verify(origin, db, *flags))

    statements, differences = plant(chance, rows)
    db.execute(*statements)
    outcome = expect(verify(origin, db, *flags, "-j", chance.randint(1, 4)), *differences)
    is_alike = source.family == db.family != "sqlite"
    assert (outcome.summary["digests"]["buckets"] > 0) == is_alike, outcome
    assert outcome.summary["rows"] == len(rows)
    assert outcome.summary["target"]["rows"] == int(db.value("SELECT count(*) FROM t"))


@pytest.mark.only("postgresql", "mysql")
def test_digests_fetch_little_and_forget_nothing(db, other):
    for side in (db, other):
        side.execute(
            "CREATE TABLE t (id integer, a varchar(20), b varchar(20), f float4)",
            f"INSERT INTO t SELECT n, 'a', 'b', 1 FROM {side.numbers(10000)}",
            "CREATE INDEX t_id ON t (id)",
        )
        side.analyze("t")
    flags = ("-t", "t", "--match-key", "id")
    assert expect(verify(db, other, *flags)).summary["digests"]["fetched"] == 0
    db.execute("UPDATE t SET a = 'x' WHERE id = 1", "UPDATE t SET a = NULL, b = 'N' WHERE id = 5")
    other.execute(
        "UPDATE t SET a = 'x' WHERE id = 2",
        "UPDATE t SET a = 'b', b = 'a' WHERE id = 3",
        "INSERT INTO t VALUES (4, 'a', 'b', 1), (4, 'a', 'b', 1)",
        "UPDATE t SET a = 'N', b = NULL WHERE id = 5",
        "UPDATE t SET f = 1.0000001 WHERE id = 6",
        "UPDATE t SET a = 'A' WHERE id = 7",
        "UPDATE t SET a = 'a ' WHERE id = 8",
    )
    changes = {"1": ["a"], "2": ["a"], "3": ["a", "b"], "5": ["a", "b"], "6": ["f"], "7": ["a"], "8": ["a"]}
    differences = [("changed", (key,), names) for key, names in changes.items()] + 2 * [("extra", ("4",), [])]
    outcome = expect(verify(db, other, *flags), *differences)
    assert 0 < sum(outcome.slice_rows) < 500, outcome
    assert sum(expect(verify(db, other, *flags, "--no-digest"), *differences).slice_rows) == 10000
    keyless = verify(db, other, "-t", "t")
    assert (len(found(keyless)), keyless.summary["digests"]["buckets"] > 0) == (16, True)


# A PostgreSQL type, its value, text that means the same, and text that does not.
MEANINGS = [
    ("numeric(30,4)", "1.5", "1.50", "1.5001"),
    ("numeric", "12345678901234567890.12345678901",
     "1.234567890123456789012345678901e19", "12345678901234567890.12345678902"),
    ("bigint", "9007199254740993", "+09007199254740993.0", "9007199254740992"),
    ("float8", "0.1", "1e-1", "0.10000000000000002"),
    ("float8", "-0", "0.00", "1e-300"),
    ("float4", "0.1", "0.10000000149011612", "0.10000001"),
    ("float8", "-5e-324", "-4.94065645841247e-324", "-1e-323"),
    ("float4", "1e-45", "1.4013e-45", "3e-45"),
    ("float8", "NaN", "nan", "0"),
    ("boolean", "true", "1", "2"),
    ("boolean", "false", "FALSE", "t"),
    ("timestamptz", "2024-01-31 23:30:00+00", "2024-02-01T01:30:00.000+02:00", "2024-01-31 23:30:00+01"),
    ("timestamp", "2024-01-31 10:00:00.123456", "2024-01-31T10:00:00.1234560", "2024-01-31 10:00:00.1234561"),
    ("date", "2024-01-31", "2024-01-31 00:00:00", "2024-01-31 00:00:01"),
    ("date", "0044-03-15 BC", "0044-03-15 00:00:00 BC", "0044-03-15"),
    ("time", "10:00:00", "10:00:00.000", "10:00:00.000001"),
    ("interval", "1 year 02:00:00", "12 mons 02:00:00.0", "1 year 02:00:01"),
    ("char(5)", "ab", "ab", "aB"),
    ("text", "", "", None),
    ("text", "1.5", "1.5", "1.50"),
    ("text", "a", "a", "a "),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC999C0B4EF8BB6D6BB9BD380A11",
     "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12"),
    ("jsonb", '{"b":[1.0,"é"],"aa":null}', '{ "aa":1, "aa": null,\n"b": [1, "\\u00e9"] }',
     '{"b":["é",1],"aa":null}'),
    ("json", '{"n":0.10000000000000000001}', '{"n": 10000000000000000001e-20}', '{"n":0.1}'),
    ("json", '["a b"]', ' [ "a b" ]', '["ab"]'),
    ("bit(4)", "0101", "101", "1010"),
]  # fmt: skip


@pytest.mark.only("postgresql")
def test_values_compare_by_meaning(db, files):
    names = [f"c{n}" for n in range(len(MEANINGS))]
    types, values, same, unlike = zip(*MEANINGS, strict=True)
    declared = ", ".join(f"{name} {kind}" for name, kind in zip(names, types, strict=True))
    fill(db, f"id int PRIMARY KEY, {declared}", [(1, *values), (2, *values)])
    fill(files[0], "id int, " + ", ".join(f"{name} text" for name in names), [(1, *same), (2, *unlike)])
    zone = "SET TimeZone = 'Asia/Kolkata'"
    expect(verify(db, files[0], "-t", "t", "--setup", zone), ("changed", ("2",), names))
    expect(verify(files[0], db, "-t", "t", "--target-setup", zone), ("changed", ("2",), names))


def test_a_file_is_read_as_people_write_it(files):
    fill(files[0], "id int PRIMARY KEY, day date, sum decimal(9,2), b blob", [])
    files[0].execute("INSERT INTO t VALUES (1, '2024-02-01', 1234.5, x'00ff'), (2, NULL, NULL, NULL)")
    Path("t.csv").write_text("ID;Day;Sum;b\n01;01/02/2024;1.234,50;\\x00FF\n2;;;\n")
    style = ("--in-decimal", "comma", "--in-date-order", "dmy")
    expect(verify("t.csv", files[0], *style))
    expect(verify(files[0], "t.csv", "-t", "t", *style))
    expect(verify("t.csv", "t.csv"))
    verify("t.csv", files[0], *style[:2]).refused("Day has '01/02/2024'.*--in-date-order")


def test_a_file_is_compared_with_the_table_that_is_named(files):
    Path("t.csv").write_text("id,v\n1,5\n")
    copy_flags = ("copy", "t.csv", files[0].url, "--types", "id:int,v:int")
    partread(*copy_flags).ok()
    partread(*copy_flags, "-t", "u").ok()
    files[0].execute("UPDATE u SET v = 6")
    expect(verify("t.csv", files[0]))
    expect(verify("t.csv", files[0], "-t", "u", "--match-key", "id"), ("changed", ("1",), ["v"]))


def test_a_comparison_that_is_not_the_one_meant_says_so(files):
    fill(files[0], "id int PRIMARY KEY, placed date", [(1, "2024-01-31")])
    assert "same table" in expect(verify(files[0], files[0], "-t", "t")).warning
    copy(*files, "-t", "t", *MONTHS).ok()
    verify(*files, "-t", "t").refused("no table t, which is the source's name; give --target-table")
    assert "check --per" in verify(*files, "-t", "t", "--by", "placed", "--per", "year").warning

    Path("t.csv").write_text("id,placed\n1,2024-01-31\n")
    Path("u.csv").write_text("id,placed\n1,2024-01-31\n")
    assert expect(verify("t.csv", files[1], *MONTHS)).summary["match_key"] == ["id"]
    assert "no effect" in expect(verify("t.csv", "u.csv", "--match-key", "id", "--tolerance", "1")).warning
    verify("t.csv", files[0], "--in-no-header").refused("start with column1, and the target's with id")


def test_null_and_duplicate_keys_and_multisets(db, other):
    fill(db, "k varchar(9), v int", [(None, 1), ("", 2), ("a", 1), ("a", 2), ("a", 2), ("b", 1), ("b", 1)])
    fill(other, "k varchar(9), v int", [(None, 9), ("", 2), ("a", 2), ("a", 3), ("a", 2), ("b", 1), ("B", 1)])
    expect(
        verify(db, other, "-t", "t", "--match-key", "k"),
        *[("changed", (key,), ["v"]) for key in (None, "a")],
        ("missing", ("b",), []),
        ("extra", ("B",), []),
    )
    expect(
        verify(db, other, "-t", "t"),
        *[("missing", key, []) for key in [(None, "1"), ("a", "1"), ("b", "1")]],
        *[("extra", key, []) for key in [(None, "9"), ("a", "3"), ("B", "1")]],
    )


def test_flags_narrow_both_sides(files):
    left, right = files
    columns = "id int PRIMARY KEY, price decimal(9,2), note text"
    fill(left, columns, [(1, 1.1, "a"), (2, 5, None), (3, -0.05, "c"), (4, 0, "d")])
    fill(right, columns, [(1, 1.2, "a"), (2, 5, "b"), (3, 0.06, "c"), (5, 0, "e")], "u")
    flags = ("-t", "t", "--target-table", "u")
    one, two, three = (
        ("changed", ("1",), ["price"]),
        ("changed", ("2",), ["note"]),
        ("changed", ("3",), ["price"]),
    )
    expect(verify(left, right, *flags, "--where", "id < 4"), one, two, three)
    expect(verify(left, right, *flags, "--where", "id < 4", "--tolerance", "0.1"), two, three)
    expect(verify(left, right, *flags, "--exclude", "note > 'b'", "--columns", "note"), two)
    expect(verify(left, right, *flags, "--where", "id < 3", "--ignore-columns", "note"), one)
    expect(verify(left, right, *flags, "--where", "id = 1", "--target-where", "price = 1.2"), one)
    expect(verify(left, right, *flags, "--split", "value", "-k", "id", "--values", "2"), two)
    queries = ("-q", "SELECT id, note FROM t", "--target-query", "SELECT note, id FROM u -- all")
    expect(
        verify(left, right, *queries, "--match-key", "id", "--where", "id > 1", "--exclude", "id > 3"), two
    )
    expect(verify(left, right, *queries[:2], *flags[2:], "--where", "id < 4"), two)

    shown = lines_of(verify(left, right, *flags, "--where", "id IN (2, 4)", "--show-values"))
    assert shown == [
        {"kind": "changed", "key": {"id": "2"}, "columns": ["note"],
         "source": {"note": None}, "target": {"note": "b"}},
        {"kind": "missing", "key": {"id": "4"}, "columns": [], "source": {"price": "0", "note": "d"}},
    ]  # fmt: skip


def test_columns_that_one_side_lacks(files):
    fill(files[0], "id int PRIMARY KEY, lost text", [(1, "a")])
    fill(files[1], "id int PRIMARY KEY, added text", [(1, "a")])
    outcome = verify(*files, "-t", "t")
    assert (outcome.code, outcome.out) == (1, b"")
    assert "target has no column lost" in outcome.err
    assert (outcome.summary["source_only_columns"], outcome.summary["target_only_columns"]) == (
        ["lost"],
        ["added"],
    )
    assert "source has no column added" in expect(verify(*files, "-t", "t", "--ignore-columns", "lost")).err


def test_all_are_counted_past_the_limit_and_the_memory(files):
    for side, word in zip(files, "ab", strict=True):
        side.execute(
            "CREATE TABLE t (id integer PRIMARY KEY, v text, one int)",
            f"INSERT INTO t SELECT n, '{word}' || n, 1 FROM {side.numbers(60000)}",
        )
    outcome = verify(*files, "-t", "t", "--memory", "1M", "--max-differences", "3")
    assert [line["key"]["id"] for line in lines_of(outcome)] == ["1", "2", "3"]
    assert (outcome.code, outcome.summary["changed"]) == (1, 60000)
    outcome = verify(*files, "-t", "t", "--match-key", "one", "--where", "id < 5000")
    assert (len(lines_of(outcome)), outcome.summary["changed"]) == (1000, 4999)


@pytest.mark.parametrize("routing", [MONTHS, ("--by", "state"), ("--by", "state", "--drop-by")], ids=" ".join)
def test_a_row_in_the_wrong_table_is_a_difference(db, files, routing):
    rows = [(1, "2024-01-31", "a"), (2, "2024-02-01", "b"), (3, None, None), (4, "2024-01-01", "a")]
    fill(files[0], "id int PRIMARY KEY, placed date, state varchar(9)", rows)
    copy(files[0], db, "-t", "t", *routing).ok()
    fill(db, "unrelated int", [(1,)], "t_notes")
    expect(verify(files[0], db, "-t", "t", *routing))

    right, wrong = ("t_202401", "t_202402") if routing == MONTHS else ("t_a", "t_b")
    db.execute(f"INSERT INTO {wrong} SELECT * FROM {right} WHERE id = 1", f"DELETE FROM {right} WHERE id = 1")
    db.execute("DROP TABLE t_default")
    outcome = verify(files[0], db, "-t", "t", *routing)
    assert sorted((line["kind"], line["table"], line["key"]["id"]) for line in lines_of(outcome)) == [
        ("extra", wrong, "1"),
        ("missing", right, "1"),
        ("missing", "t_default", "3"),
    ]
    if routing == MONTHS:
        limits = ("--from", "2024-02", "--to", "2024-03")
        expect(verify(files[0], db, "-t", "t", *routing, *limits), ("extra", ("1",), []))


def test_a_terminal_gets_a_table(files):
    fill(files[0], "id int PRIMARY KEY, note text", [(1, "a"), (20, "b")])
    fill(files[1], "id int PRIMARY KEY, note text", [(1, "\x1b[2J")])
    ours, theirs = pty.openpty()
    assert verify(*files, "-t", "t", "--show-values", stdout=theirs).code == 1
    assert os.read(ours, 9999).decode().splitlines() == [
        "kind     key    column  source  target",
        "changed  id=1   note    'a'     '\\u001b[2J'",
        "missing  id=20  note    'b'",
    ]
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("flags", "pattern"),
    [
        (["--target-table", "none"], "the target: there is no table"),
        (["--match-key", "none"], "--match-key none is not a column"),
        (["--ignore-columns", "id,v"], "no column in common"),
        (["--tolerance", "-1"], "--tolerance"),
        (["--tolerance", "1"], "needs a key"),
        (["--target-query", "SELECT 1 AS id, 2 AS id"], "more than one column is named id"),
        (
            ["--target-query", "SELECT id, abs(-9223372036854775807 - id) AS v FROM t"],
            "the target:.*overflow",
        ),
        (["--target-query", "DELETE FROM t"], "only reads"),
        (["--slice", "0"], "no flag --slice"),
    ],
)
def test_a_failure_is_never_a_verdict(files, flags, pattern):
    for side in files:
        fill(side, "id int, v int", [(1, 1)])
    assert "missing" not in verify(*files, "-t", "t", *flags).refused(pattern).summary


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("ending", ["signal", "kill"])
def test_an_interrupted_read_gives_no_verdict(db, ending):
    fill(db, "id int", [(1,)])
    slow = "SELECT id FROM t WHERE pg_sleep(60) IS NOT NULL"
    with Running("verify", db.url, db.url, "-t", "t", "--target-query", slow, "--retries", "0") as running:
        wait_until(lambda: db.running("COPY%pg_sleep") == 1, "the target is read")
        if ending == "signal":
            running.process.send_signal(signal.SIGINT)
        else:
            db.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
        outcome = running.finish().failed(130 if ending == "signal" else 3)
    assert "missing" not in json.dumps(outcome.summary)


@pytest.mark.only("postgresql", "mariadb")
def test_either_way_that_the_trial_takes_finds_the_difference(db, other):
    for side in (db, other):
        side.execute(
            "CREATE TABLE e (id int PRIMARY KEY, n int)",
            f"INSERT INTO e SELECT n, n FROM {side.numbers(130000)}",
        )
        side.analyze("e")
    other.execute("UPDATE e SET n = 0 WHERE id = 77")
    tried = verify(db, other, "-t", "e", "-v")
    forced = verify(db, other, "-t", "e", "-v", "--digest")
    assert ("a sample took" in tried.err, "a sample took" in forced.err) == (True, False)
    assert [(kind, str(key[0])) for kind, key, _ in found(tried)] == [("changed", "77")]
    assert (found(forced), forced.summary["digests"]["fetched"]) == (found(tried), 1)
    paced = verify(db, other, "-t", "e", "-v", "--max-rate", "1G")
    assert (found(paced), "a sample took" in paced.err, "digests of" in paced.err) == (
        found(tried),
        False,
        False,
    )

"""verify where the columns are many, untyped, or not the same in each table of a family."""

from pathlib import Path

import pytest
from loading import MONTHS, copy
from verifying import expect, lines_of, verify

BY_STATE = ("--by", "state")


@pytest.fixture
def source(connect):
    made = connect("sqlite").create("origin")
    made.execute("CREATE TABLE t (id int PRIMARY KEY, placed date, state varchar(9), total int)")
    made.insert("t", [(1, "2024-01-31", "a", 4), (2, "2024-02-01", "b", None), (3, "2024-03-01", "c", 6)])
    return made


@pytest.mark.parametrize(
    ("routing", "table"),
    [(MONTHS, "t_202401"), (MONTHS, "t_202402"), (BY_STATE, "t_b"), (("--into-field", "state"), "b")],
)
def test_one_table_lacks_a_column(source, db, routing, table):
    copy(source, db, "-t", "t", *routing).ok()
    expect(verify(source, db, "-t", "t", *routing))
    db.execute(f"ALTER TABLE {table} DROP COLUMN total")
    outcome = verify(source, db, "-t", "t", *routing)
    assert (outcome.code, outcome.out, outcome.summary["source_only_columns"]) == (1, b"", ["total"])
    assert f"table {table} has no column total" in outcome.err
    assert not expect(verify(source, db, "-t", "t", *routing, "--ignore-columns", "total")).warning


@pytest.mark.parametrize(
    "columns", ["id int, placed date, total int", "id int, placed date, state text, sum int"]
)
def test_a_stale_table_with_other_columns_is_still_compared(source, db, columns):
    copy(source, db, "-t", "t", *BY_STATE).ok()
    db.execute(
        "CREATE TABLE t_items (id int, total int, item text)", "INSERT INTO t_items VALUES (1, 2, 'x')"
    )
    assert "t_items has other columns" in expect(verify(source, db, "-t", "t", *BY_STATE)).warning
    db.execute(f"CREATE TABLE t_gone ({columns})", "INSERT INTO t_gone (id) VALUES (9)")
    outcome = verify(source, db, "-t", "t", *BY_STATE)
    assert [(line["kind"], line["table"]) for line in lines_of(outcome)] == [("extra", "t_gone")]


def test_a_family_named_by_its_values(source, db):
    copy(source, db, "-t", "t", "--into-field", "state").ok()
    db.execute("DELETE FROM b", "CREATE TABLE depots (id int, state text, total int, city text)")
    expect(verify(source, db, "-t", "t", "--into-field", "state"), ("missing", ("2",), []))


def test_untyped_values_differ_by_their_class(connect):
    pairs = [("1", "'1'"), ("'a'", "x'61'"), ("'x''61'''", "x'61'"), ("'1'", "'''1'''"), ("''", "x''")]
    same = [("1", "1.0"), ("'1'", "'1'"), ("x'00'", "x'00'")]
    sides = [connect("sqlite").create(name) for name in ("left", "right")]
    for side, values in zip(sides, zip(*pairs, *same, strict=True), strict=True):
        rows = ", ".join(f"({n}, {value})" for n, value in enumerate(values))
        side.execute("CREATE TABLE t (id int PRIMARY KEY, v)", f"INSERT INTO t VALUES {rows}")
    expect(verify(*sides, "-t", "t"), *[("changed", (str(n),), ["v"]) for n in range(len(pairs))])


@pytest.mark.only("postgresql")
@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [("timetz", "10:00+02", "10:00+03"), ("timetz", "10:00+02", "09:00+01"), ("interval", "1 day", "24:00")],
)
def test_values_that_only_look_alike(db, kind, one, other):
    queries = [f"SELECT 1 AS id, '{value}'::{kind} AS v" for value in (one, other)]
    outcome = verify(db, db, "-q", queries[0], "--target-query", queries[1], "--match-key", "id")
    expect(outcome, ("changed", ("1",), ["v"]))


def test_as_many_columns_as_a_file_may_have():
    names, values = [f"c{n}" for n in range(20_000)], ["1"] * 20_000
    Path("a.csv").write_text(",".join(names) + "\n" + ",".join(values) + "\n")
    values[:2] = "22"
    Path("b.csv").write_text(",".join(reversed(names)).upper() + "\n" + ",".join(values) + "\n")
    outcome = verify("a.csv", "b.csv", "--match-key", "c7", "--ignore-columns", "C19999")
    expect(outcome, ("changed", ("1",), ["c19998"]))

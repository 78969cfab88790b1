"""A query with many windows is split only by a key that each of them has."""

import pytest
from command import check_query, plan

COUNT = 40


@pytest.fixture
def events(db):
    db.execute(
        "CREATE TABLE ev (id integer PRIMARY KEY, g integer, v integer)",
        f"INSERT INTO ev SELECT n, n % 20, n % 7 FROM {db.numbers(200)}",
        "CREATE INDEX ev_g ON ev (g)",
    )
    return db


def query(last):
    calls = ", ".join(f"lag(id, {n + 1}) OVER w{n % 2} AS c{n}" for n in range(COUNT))
    windows = "w0 AS (PARTITION BY g ORDER BY id), w1 AS (PARTITION BY v, g ORDER BY id)"
    return f"SELECT g, id, {calls}, row_number() OVER ({last} ORDER BY id) AS n FROM ev WINDOW {windows}"


@pytest.mark.parametrize("in_view", [False, True])
@pytest.mark.parametrize(
    ("last", "is_split"), [("PARTITION BY g", True), ("PARTITION BY v", False), ("", False)]
)
def test_the_last_window_counts(events, last, is_split, in_view):
    sql = query(last)
    if in_view:
        events.execute(f"CREATE VIEW wide AS {sql}")
        sql = "SELECT * FROM wide"
    assert check_query(events, sql, "-n", 3, "-k", "g").is_parallel == is_split


@pytest.mark.only("sqlite")
def test_the_key_is_measured_without_the_windows(events):
    overflowing = "sum(9223372036854775807) OVER (PARTITION BY g)"
    assert len(plan(events, "-q", f"SELECT g, {overflowing} AS s FROM ev", "-n", 3, "-k", "g")["slices"]) == 3

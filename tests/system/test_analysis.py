"""Queries that look safe to wrap, and are so only on some keys."""

import pytest
from command import check, check_query, plan, read
from results import Result

pytestmark = pytest.mark.newest

LATEST = (
    "SELECT * FROM (SELECT id, customer, row_number() OVER (PARTITION BY customer ORDER BY id DESC) AS place "
    "FROM orders) numbered WHERE place = 1"
)


def test_a_numbered_row_splits_only_on_its_partition(shop):
    assert check_query(shop, LATEST, "-k", "customer", "-n", 4).is_parallel
    assert check_query(shop, LATEST, "-j", 4).summary["key"] == ["customer"]
    assert "chooses among equal rows" in check_query(shop, LATEST, "-k", "id", "-n", 4).fell_back().warning


def test_a_numbered_row_inside_a_view(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, kind integer)",
        f"INSERT INTO t SELECT n, n % 50 FROM {db.numbers(900)}",
        "CREATE VIEW v AS SELECT id, kind, row_number() OVER (PARTITION BY kind ORDER BY id) AS place FROM t",
        "CREATE VIEW w AS SELECT kind AS sort, id, place FROM v",
    )
    assert check(db, "SELECT * FROM w", "-t", "w", "-k", "sort", "-n", 4).is_parallel
    check(db, "SELECT * FROM w", "-t", "w", "-k", "place", "-n", 4).fell_back()
    check_query(db, "SELECT * FROM w WHERE [[mod-part-expr]]", "-k", "id", "-n", 4).fell_back()


def test_a_window_that_ignores_ties_splits_on_any_key(shop):
    sql = "SELECT id, rank() OVER (ORDER BY cents) AS place, count(*) OVER () AS n FROM orders"
    assert check_query(shop, sql, "-k", "id", "-n", 3).is_parallel


def test_a_concatenation_is_no_key(shop):
    joined = "string_agg(status, '')" if shop.family == "postgresql" else "group_concat(status)"
    grouped = f"SELECT customer, {joined} AS joined FROM orders WHERE status = 'new' GROUP BY customer"
    for sql, key in [(grouped, "joined"), (f"SELECT customer, joined AS j FROM ({grouped}) g", "j")]:
        assert "order in which rows are grouped" in check_query(shop, sql, "-k", key).fell_back().warning
        assert check_query(shop, sql, "-k", "customer", "-n", 3).is_parallel


def test_a_sorted_view_keeps_its_order(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, rank_no integer)",
        f"INSERT INTO t SELECT n, n * 37 % 901 FROM {db.numbers(900)}",
        "CREATE VIEW v AS SELECT * FROM t ORDER BY rank_no",
    )
    check(db, "SELECT * FROM v", "-t", "v", "-j", 4, ordered=True).fell_back()
    assert check_query(db, "SELECT * FROM v ORDER BY rank_no", "-j", 4, ordered=True).is_parallel


@pytest.mark.only("sqlite")
def test_sqlite_branches_of_different_types(db):
    db.execute(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, r REAL, s TEXT)",
        f"INSERT INTO t SELECT n, n + 0.5, n FROM {db.numbers(900)}",
    )
    mixed = "SELECT id AS k FROM t UNION ALL SELECT s FROM t"
    assert check_query(db, mixed, "-k", "k", "-n", 7).is_parallel
    assert check_query(db, f"{mixed} ORDER BY 1", "-n", 7, ordered=True).is_parallel
    outcome = read(db, "-q", "SELECT id, r FROM t UNION ALL SELECT -1, 0", "-k", "id", "-n", 4).ok()
    assert b"\n-1,0\n" in outcome.out


@pytest.mark.only("postgresql")
def test_a_call_in_the_form_of_a_column(db):
    db.execute(
        f"CREATE TABLE t AS SELECT n AS id FROM {db.numbers(900)}",
        "CREATE TABLE tally AS SELECT id AS n, id % 7 AS count, id % 5 AS random FROM t",
        "CREATE FUNCTION twice(t) RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT $1.id * 2'",
        "CREATE FUNCTION is_past(t) RETURNS boolean STABLE LANGUAGE sql AS 'SELECT now() > ''2000-1-1'''",
        "CREATE FUNCTION is_over(t) RETURNS boolean STABLE LANGUAGE sql AS 'SELECT $1.is_past'",
    )

    def select(items):
        sql = f"SELECT {items} FROM t JOIN tally ON n = id WHERE [[range-part-expr]]"
        return check_query(db, sql, "-k", "id", "-n", 4)

    for items in [
        "t.count",
        'public.t."count"',
        "(id).sum",
        "(t.id + 1).max",
        "(t).id.min",
        "(SELECT t.count)",
    ]:
        assert "aggregate" in select(items).fell_back().warning
    for items in ["t.is_past", "t.is_over"]:
        assert "clock" in select(items).fell_back().warning
    for items in ["tally.count, tally.random", "(SELECT tally.count)", "t.twice"]:
        assert select(items).is_parallel


@pytest.mark.only("mariadb")
def test_mariadb_misnames_a_column(shop):
    """While running this, 10.11 calls the first column b too. Its description beforehand is right."""
    sql = (
        "SELECT d.h AS a, d.h AS b, count(DISTINCT d.h) AS n "
        "FROM (SELECT coalesce(home, -1) AS h FROM customers) d GROUP BY d.h"
    )
    expected = Result(["a", "b", "n"], shop.query(sql).rows)
    assert check(shop, expected, "-q", sql, "-k", "b", "-n", 3).is_parallel
    check(shop, expected, "-q", sql, "--split", "none")


def test_cuts_from_a_column_that_sorts_another_way_lose_nothing(db):
    """The view's name is traced to the indexed column of the larger table, which is not its origin."""
    collations = {"postgresql": ('"und-x-icu"', '"C"'), "mysql": ("utf8mb4_general_ci", "utf8mb4_bin")}
    folded, exact = collations.get(db.family, ("NOCASE", "BINARY"))
    letter = "substr('aBcDeFgH', n % 8 + 1, 1)"
    db.execute(
        f"CREATE TABLE large (name varchar(20) COLLATE {folded}, n integer)",
        "CREATE INDEX large_name ON large (name)",
        f"CREATE TABLE small (n integer PRIMARY KEY, name varchar(20) COLLATE {exact})",
        f"INSERT INTO large SELECT {db.concat(letter, 'n')}, n FROM {db.numbers(60000)}",
        f"INSERT INTO small SELECT n, {db.concat(letter, 'n')} FROM {db.numbers(900)}",
        "CREATE VIEW v AS SELECT s.name, s.n FROM small s JOIN large l ON l.n = s.n",
    )
    assert check(db, "SELECT * FROM v", "-t", "v", "-k", "name", "-j", 8).is_parallel


def test_values_that_the_server_takes_as_one_are_read_once(shop):
    oracle = "SELECT * FROM orders WHERE customer IN (7, 8)"
    check(shop, oracle, "-t", "orders", "-k", "customer", "--values", "7,007,8,7,+8")


def test_the_longest_list_of_values(shop):
    def values(key, items):
        return ["-t", "orders", "-k", key, "--values", ",".join(map(str, items))]

    check(shop, "SELECT * FROM orders WHERE id >= 0", *values("id", range(10000)), "-n", 4)
    read(shop, *values("id", range(10001)), "-n", 4).refused("10000")
    words = values("status", [*(f"word{n}" for n in range(9999)), "paid"])
    check(shop, "SELECT * FROM orders WHERE status = 'paid'", *words, "-n", 4)
    read(shop, *words).refused("limit of 256 MiB")


def test_a_plan_too_large_to_hold_is_refused(shop):
    sql = f"SELECT id FROM orders WHERE note <> '{'x' * 30000}'"
    assert len(plan(shop, "-q", sql, "-n", 4)["slices"]) == 4
    read(shop, "-q", sql, "-n", 10000).refused("limit of 256 MiB")

"""Left free, auto splits only where the slices share the server's work instead of repeating it."""

import functools

import pytest
from command import check, check_query, plan

pytestmark = pytest.mark.newest

ROWS = 60_000

REPEATED = {
    "window": "SELECT id, rank() OVER (ORDER BY cents) AS place FROM sales",
    "groups without an index": "SELECT cents, count(*) AS n FROM sales GROUP BY cents",
    "one total": "SELECT count(*) AS n, max(cents) AS top FROM sales",
    "lookup in a view": "SELECT * FROM named WHERE customer = 77",
}
SHARED = {
    "table": "SELECT * FROM sales",
    "filter": "SELECT id, cents + 1 AS more, note FROM sales WHERE cents > 100",
    "range of the key": "SELECT * FROM sales WHERE id > 10 AND id <= 60000",
}


@pytest.fixture(scope="module")
def stores(connect):
    @functools.cache
    def load(engine):
        db = connect(engine).create("costs")
        note = db.concat("'a note of some length about '", "n")
        db.execute(
            "CREATE TABLE sales (id integer PRIMARY KEY, customer integer, cents integer, note varchar(60))",
            f"INSERT INTO sales SELECT n, n % 5000, n * 7919 % 9973, {note} FROM {db.numbers(ROWS)}",
            "CREATE INDEX by_customer ON sales (customer)",
            "CREATE TABLE customers (id integer PRIMARY KEY, name varchar(20))",
            f"INSERT INTO customers SELECT n, 'a name' FROM {db.numbers(5000)}",
            "CREATE VIEW named AS SELECT s.*, c.name FROM sales s JOIN customers c ON c.id = s.customer",
            "CREATE TABLE keyless AS SELECT * FROM sales",
        )
        db.analyze("sales", "customers", "keyless")
        return db

    return load


@pytest.fixture
def store(stores, engine):
    return stores(engine)


@pytest.mark.parametrize("case", REPEATED)
def test_work_that_each_slice_would_repeat_is_done_once(store, case):
    assert len(plan(store, "-q", REPEATED[case], "-j", 8)["slices"]) == 1


@pytest.mark.parametrize("case", SHARED)
def test_work_that_slices_share_is_split(store, case):
    assert len(plan(store, "-q", SHARED[case], "-j", 4)["slices"]) > 1


def test_a_wide_range_of_the_last_index_is_split(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, a integer, b integer, c integer)",
        f"INSERT INTO t SELECT n, n % 1000, n % 999, n FROM {db.numbers(ROWS)}",
        *(f"CREATE INDEX by_{column} ON t ({column})" for column in "abc"),
    )
    db.analyze("t")
    assert len(plan(db, "-t", "t", "--where", "c >= 1000", "-j", 4)["slices"]) > 1


def test_the_user_can_insist(store):
    sql = REPEATED["groups without an index"]
    assert not check_query(store, sql, "-j", 8).is_parallel
    assert check_query(store, sql, "-n", 3).is_parallel


@pytest.mark.only("mysql")
def test_a_table_without_a_key_is_not_scanned_by_every_job(store):
    def rows_read():
        return int(store.query("SHOW GLOBAL STATUS LIKE 'Handler_read_rnd_next'").rows[0][1])

    expected = store.query("SELECT * FROM keyless")
    before = rows_read()
    check(store, expected, "-t", "keyless", "-j", 8)
    assert ROWS <= rows_read() - before < 2 * ROWS

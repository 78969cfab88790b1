"""The user's own SELECT: which ones are split, which are not, and that all equal the unsplit query."""

import re
from pathlib import Path

import pytest
from command import check, check_query, plan, read

pytestmark = pytest.mark.newest

JOIN = "orders o JOIN customers c ON c.customer_id = o.customer"
LEFT_JOIN = "customers c LEFT JOIN orders o ON c.customer_id = o.customer"


def named(queries):
    return pytest.mark.parametrize("sql", queries.values(), ids=queries.keys())


@named(
    {
        "join": f"SELECT o.id, c.name, o.note FROM {JOIN}",
        "outer join": f"SELECT c.customer_id, o.id FROM {LEFT_JOIN}",
        "view": "SELECT * FROM paid",
        "grouped view": "SELECT * FROM totals",
        "cte": "WITH big AS (SELECT id, cents FROM orders WHERE cents > 100) SELECT * FROM big",
        "subquery": "SELECT * FROM (SELECT id AS k, cents FROM orders) s "
        "WHERE cents > (SELECT avg(cents) FROM paid)",
        "exists": "SELECT * FROM customers c "
        "WHERE NOT EXISTS (SELECT 1 FROM paid WHERE customer = customer_id)",
        "union": "SELECT customer FROM orders UNION SELECT customer_id FROM customers",
        "union all": "SELECT id, cents FROM orders UNION ALL SELECT id, cents FROM paid",
        "except": "SELECT id FROM orders EXCEPT SELECT id FROM paid",
        "intersect": "SELECT customer_id FROM customers INTERSECT SELECT customer FROM orders",
        "group": "SELECT customer, count(*), sum(cents) FROM orders GROUP BY customer HAVING count(*) > 1",
        "distinct": "SELECT DISTINCT customer, status FROM orders",
        "window": "SELECT customer, id, rank() OVER (PARTITION BY customer ORDER BY cents) AS r FROM orders",
        "duplicate names": f"SELECT o.id, c.customer_id AS id, o.id FROM {JOIN}",
        "expressions": "SELECT id, cents  +  1, upper(status), 'text', NULL FROM orders",
        "closing semicolon": "/* first; */ SELECT * FROM orders ; -- last )",
        "closing comment": "SELECT * FROM orders -- no semicolon",
        "words in strings": "SELECT id, 'LIMIT 1; random() [[part-value]]' AS t FROM orders",
    }
)
def test_split_without_a_key(shop, sql):
    outcome = check_query(shop, sql, "-n", 4)
    assert outcome.is_parallel, outcome
    assert outcome.summary["snapshot"] == "shared"


def test_the_key_is_traced_to_an_index(shop):
    made = plan(shop, "-q", f"SELECT o.note, c.name, o.id AS number FROM {JOIN}", "-j", 4)
    assert (made["split"], made["key"]) == ("range", ["number"])
    assert made["reason"]


def test_a_query_file_with_a_bom_and_crlf(shop):
    Path("q.sql").write_bytes(b"\xef\xbb\xbf-- report\r\nSELECT id, note\r\nFROM orders;\r\n")
    assert check(shop, "SELECT id, note FROM orders", "-f", "q.sql", "-n", 3).is_parallel


def test_a_recursive_cte(shop):
    sql = "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900) SELECT n FROM s"
    check_query(shop, sql)
    check_query(shop, sql, "-k", "n", "-n", 3)


@pytest.mark.threads
@named(
    {
        "name": "SELECT * FROM orders ORDER BY id",
        "descending with NULL": "SELECT * FROM orders ORDER BY customer DESC, id",
        "alias": "SELECT id AS customer, customer AS id FROM orders ORDER BY id, customer DESC",
        "position": "SELECT placed, id FROM orders ORDER BY 1, 2",
        "qualified": f"SELECT c.name, o.id FROM {JOIN} ORDER BY c.name DESC, o.id",
        "not selected": "SELECT note FROM orders ORDER BY placed, id",
        "union": "SELECT id FROM orders UNION SELECT customer_id * 9 FROM customers ORDER BY 1 DESC",
        "group": "SELECT customer, count(*) FROM orders GROUP BY customer ORDER BY customer",
    }
)
def test_order_is_kept_in_parallel(shop, sql):
    outcome = check_query(shop, sql, "-n", 5, "-j", 3, ordered=True)
    assert outcome.is_parallel, outcome


@named(
    {
        "expression": "SELECT id FROM orders ORDER BY cents % 100, id",
        "aggregate": "SELECT customer FROM orders GROUP BY customer ORDER BY count(*) DESC, customer",
        "column behind an alias": "SELECT -id AS id FROM orders ORDER BY orders.id",
    }
)
def test_order_is_kept_however_it_is_read(shop, sql):
    check_query(shop, sql, "-n", 4, ordered=True)


@pytest.mark.only("postgresql", "sqlite")
@pytest.mark.parametrize("order", ["NULLS FIRST", "NULLS LAST", "DESC NULLS FIRST", "DESC NULLS LAST"])
def test_nulls_go_where_the_order_puts_them(shop, order):
    assert check_query(
        shop, f"SELECT * FROM orders ORDER BY customer {order}, id", "-n", 4, ordered=True
    ).is_parallel


def test_order_follows_the_servers_collation(db):
    collation = {"postgresql": '"en-x-icu"', "mysql": "utf8mb4_unicode_ci", "sqlite": "NOCASE"}[db.family]
    db.execute(
        f"CREATE TABLE t (id integer PRIMARY KEY, w varchar(20) COLLATE {collation}, plain varchar(20))"
    )
    words = [f"{'aBéZ_Eb9zA'[n % 10]}{'xY '[n % 3]}{n % 41}" for n in range(1500)]
    db.insert("t", [(n, word, word) for n, word in enumerate(words)])
    assert check_query(db, "SELECT * FROM t ORDER BY w, id", "-n", 6, ordered=True).is_parallel
    check_query(db, f"SELECT * FROM t ORDER BY plain COLLATE {collation} DESC, id", "-n", 6, ordered=True)


def test_order_overrides_a_named_method(shop):
    sql = "SELECT * FROM orders ORDER BY placed, id"
    outcome = check_query(shop, sql, "--split", "modulus", "-k", "id", "-n", 4, ordered=True)
    assert (outcome.summary["split"], outcome.summary["key"][0]) == ("range", "placed")
    assert outcome.warning


@pytest.mark.parametrize(
    ("sql", "key"),
    [
        ("SELECT note FROM orders WHERE cents > 0 AND [[range-part-expr]]", "id"),
        ("SELECT note FROM orders WHERE ([[mod-part-expr]] AND cents > 0)", "customer"),
        ("SELECT note FROM orders WHERE status = [[part-value]]", "status"),
        ("SELECT customer, count(*) FROM orders WHERE [[range-part-expr]] GROUP BY customer", "customer"),
        ("SELECT DISTINCT customer FROM orders WHERE [[mod-part-expr]]", "customer"),
        (f"SELECT c.name FROM {JOIN} AND [[range-part-expr]]", "id"),
        (f"SELECT o.id FROM {LEFT_JOIN} WHERE [[range-part-expr]]", "customer_id"),
        ("WITH s AS (SELECT cents FROM orders WHERE [[mod-part-expr]]) SELECT * FROM s", "id"),
        (
            "SELECT id FROM orders WHERE [[mod-part-expr]] "
            "UNION ALL SELECT id FROM paid WHERE [[mod-part-expr]]",
            "id",
        ),
        ("SELECT id FROM orders WHERE [[range-part-expr]] ORDER BY id DESC", "id"),
    ],
)
def test_a_sound_placeholder_is_split(shop, sql, key):
    outcome = check_query(shop, sql, "-k", key, "-n", 4, ordered="ORDER BY" in sql)
    assert outcome.is_parallel, outcome


@named(
    {
        "limit": "SELECT * FROM orders ORDER BY id LIMIT 700",
        "offset": "SELECT * FROM orders ORDER BY id LIMIT 5000 OFFSET 10",
        "or": "SELECT id FROM orders WHERE [[range-part-expr]] OR cents < 0",
        "not": "SELECT id FROM orders WHERE NOT ([[mod-part-expr]] AND cents < 0)",
        "aggregate": "SELECT count(*) FROM orders WHERE [[range-part-expr]]",
        "other group": "SELECT status, max(id) FROM orders WHERE [[mod-part-expr]] GROUP BY status",
        "distinct": "SELECT DISTINCT status FROM orders WHERE [[range-part-expr]]",
        "window": "SELECT id, rank() OVER (ORDER BY cents) AS r FROM orders WHERE [[range-part-expr]]",
        "nullable side": f"SELECT c.name, o.id FROM {LEFT_JOIN} AND [[range-part-expr]]",
        "one branch": "SELECT id FROM orders WHERE [[mod-part-expr]] UNION ALL SELECT id FROM paid",
        "subquery": "SELECT * FROM customers "
        "WHERE customer_id IN (SELECT customer FROM orders WHERE [[mod-part-expr]])",
        "used twice": "WITH s AS (SELECT id FROM paid WHERE [[mod-part-expr]]) "
        "SELECT * FROM s a JOIN s b ON a.id = b.id + 1",
    }
)
def test_an_unsafe_query_is_one_slice(shop, sql):
    check_query(shop, sql, "-k", "id", "-n", 4, ordered=" FROM orders ORDER BY" in sql).fell_back()


def test_a_limit_inside_is_not_applied_for_each_slice(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY)",
        f"INSERT INTO t SELECT n FROM {db.numbers(2000)}",
        "CREATE VIEW some_rows AS SELECT id FROM t LIMIT 700",
    )
    for rows in (["-t", "some_rows"], ["-q", "SELECT * FROM (SELECT id FROM t LIMIT 700) s"]):
        assert read(db, *rows, "-k", "id", "-n", 4).ok().fell_back().summary["rows"] == 700


def test_volatile_functions_are_one_slice_also_inside_views(db):
    random = "rand()" if db.family == "mysql" else "random()"
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY)",
        f"INSERT INTO t SELECT n FROM {db.numbers(2000)}",
        f"CREATE VIEW inner_view AS SELECT id, {random} AS r FROM t",
        "CREATE VIEW outer_view AS SELECT * FROM inner_view",
    )
    for rows in (
        ["-q", f"SELECT id, {random} FROM t"],
        ["-q", f"SELECT id FROM t ORDER BY {random}"],
        ["-t", "t", "--where", f"{random} IS NOT NULL"],
        ["-t", "outer_view"],
    ):
        outcome = read(db, *rows, "-k", "id", "-n", 4).ok().fell_back()
        assert re.search("volatile|rand", outcome.warning)
        assert outcome.summary["rows"] == 2000


@pytest.mark.only("postgresql")
def test_sampling_and_a_users_volatile_function_are_one_slice(db):
    db.execute(
        f"CREATE TABLE t AS SELECT n AS id FROM {db.numbers(2000)}",
        "CREATE FUNCTION coin(int, int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN random() < 0.5; END'",
        "CREATE OPERATOR <?> (FUNCTION = coin, LEFTARG = int, RIGHTARG = int)",
    )
    for rest in (
        "TABLESAMPLE BERNOULLI (50)",
        "WHERE coin(id, 1)",
        "WHERE id <?> 1",
        "FETCH FIRST 9 ROWS ONLY",
    ):
        read(db, "-q", f"SELECT * FROM t {rest}", "-k", "id", "-n", 4).ok().fell_back()


def test_the_clock_is_read_once_for_all_slices(shop):
    now = {"postgresql": "now()", "mysql": "now(6)", "sqlite": "strftime('%Y-%m-%d %H:%M:%f', 'now')"}[
        shop.family
    ]
    sql = f"SELECT id, {now}, CURRENT_DATE FROM orders WHERE placed < CURRENT_DATE"
    outcome = read(shop, "-q", sql, "-n", 30, "-j", 3).ok()
    expected = shop.query(sql)
    assert outcome.is_parallel, outcome
    assert outcome.result.header == expected.header
    assert len(outcome.result.rows) == len(expected.rows)
    ((instant, day),) = {row[1:] for row in outcome.result.rows}
    assert re.fullmatch(rf"{day} \d\d:\d\d:\d\d(\.\d+)?([-+][\d:]+)?", instant)


def test_each_dialects_strings_and_comments(shop):
    sql = {
        "postgresql": "SELECT id, E'\\';' AS a, $x$;)$x$ AS b, ARRAY[[1,2]] AS c /* /* ; */ ) */ FROM orders",
        "mysql": "SELECT id, '\\';' AS a, \";)\" AS b, 1--1 AS `c;` FROM orders # ; )",
        "sqlite": "SELECT id, '\\' AS [a;)], 1 AS `b'` /* /* */ FROM orders",
    }[shop.family]
    assert check_query(shop, sql, "-n", 3).is_parallel


@pytest.mark.only("mysql")
def test_mysql_runs_code_in_comments(shop):
    check_query(shop, "SELECT id FROM orders ORDER BY id /*! LIMIT 700 */", "-n", 4, ordered=True).fell_back()


def test_setup_runs_on_every_connection(db):
    setup, sql = {
        "postgresql": ("SET app.factor = 3", "SELECT id, current_setting('app.factor') AS f FROM t"),
        "mysql": ("SET div_precision_increment = 3", "SELECT id, length(1 / 3) - 2 AS f FROM t"),
        "sqlite": ("PRAGMA case_sensitive_like = 1", "SELECT id, 3 + ('a' LIKE 'A') AS f FROM t"),
    }[db.family]
    db.execute("CREATE TABLE t (id integer PRIMARY KEY)", f"INSERT INTO t SELECT n FROM {db.numbers(1000)}")
    outcome = read(db, "-q", sql, "--setup", setup, "-n", 4).ok()
    assert [factor for _, factor in outcome.result.rows] == ["3"] * 1000


@pytest.mark.parametrize("operator", ["EXCEPT", "INTERSECT"])
def test_a_null_on_the_right_of_a_set_operation(shop, operator):
    """MySQL's own answer depends on which rows it has read before."""
    left = "SELECT cents, id FROM orders WHERE status = 'paid'"
    right = "SELECT customer, nullif(id, id) FROM orders UNION ALL SELECT NULL, NULL"
    check_query(shop, f"{left} {operator} SELECT * FROM ({right}) r", "-k", "cents", "-n", 5)


def test_a_right_join_in_a_branch(shop):
    sql = (
        "SELECT home, home AS again, name FROM customers WHERE customer_id < "
        "(SELECT max(zone) FROM regions WHERE region_id > 27) UNION ALL SELECT a.id, a.cents, c.name "
        "FROM orders a LEFT JOIN orders b ON b.id = a.id "
        "RIGHT JOIN customers c ON c.customer_id = b.id AND b.id > 7"
    )
    check_query(shop, sql, "-k", "name", "-n", 2)

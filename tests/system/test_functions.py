"""A function's body gets the same reading as a view's. What cannot be read, or is unsafe, is one slice."""

import pytest
from command import check, check_query, plan, read

pytestmark = [pytest.mark.newest, pytest.mark.odbc]


def make_table(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, kind integer, amount double precision)",
        f"INSERT INTO t SELECT n, n % 40, n / 8e0 FROM {db.numbers(900)}",
    )


def one_slice(db, sql, *args):
    """The reason, where the query has no one right answer to compare with."""
    return read(db, "-q", sql, "-n", 4, *args).ok().fell_back().warning


def sql_function(signature, body, language="sql"):
    return f"CREATE FUNCTION {signature} LANGUAGE {language} STABLE AS $$ {body} $$"


ROWS, VALUE = "f() RETURNS SETOF t", "f(k integer) RETURNS integer"
FROM_ROWS, FROM_VALUE = "SELECT * FROM f()", "SELECT id, f(kind) AS v FROM t"

UNSAFE = {
    "limit": ([sql_function(ROWS, "SELECT * FROM t LIMIT 300")], FROM_ROWS, "LIMIT"),
    "limit two calls down": (
        [
            sql_function("g() RETURNS SETOF t", "SELECT * FROM t LIMIT 300"),
            sql_function(ROWS, "BEGIN RETURN QUERY SELECT * FROM g(); END", "plpgsql"),
        ],
        FROM_ROWS,
        "function g has LIMIT",
    ),
    "limit in a view below": (
        ["CREATE VIEW v AS SELECT * FROM t LIMIT 300", sql_function(ROWS, "SELECT * FROM v")],
        FROM_ROWS,
        "view v has LIMIT",
    ),
    "row number": (
        [sql_function(ROWS, "SELECT (row_number() OVER ())::integer, kind, amount FROM t")],
        FROM_ROWS,
        "has a window",
    ),
    "first row": ([sql_function(VALUE, "SELECT id FROM t WHERE kind = k")], FROM_VALUE, "first row"),
    "select into": (
        [
            sql_function(
                VALUE,
                "DECLARE n integer; BEGIN SELECT id INTO n FROM t WHERE kind = k; RETURN n; END",
                "plpgsql",
            )
        ],
        FROM_VALUE,
        "first row",
    ),
    "clock": ([sql_function(VALUE, "SELECT k + extract(second FROM now())::integer")], FROM_VALUE, "clock"),
    "clock in a default": (
        [sql_function("f(k integer, d date = current_date) RETURNS date", "SELECT d + k")],
        FROM_VALUE,
        "clock",
    ),
    "falsely immutable": (
        [sql_function(VALUE, "SELECT (random() * k)::integer").replace("STABLE", "IMMUTABLE")],
        FROM_VALUE,
        "random",
    ),
    "dynamic SQL": (
        [sql_function(ROWS, "BEGIN RETURN QUERY EXECUTE 'SELECT * FROM t LI' || 'MIT 9'; END", "plpgsql")],
        FROM_ROWS,
        "cannot analyse",
    ),
    "operator": (
        [
            sql_function("f(a integer, b integer) RETURNS integer", "SELECT a + (random() * b)::integer"),
            "CREATE OPERATOR +# (FUNCTION = f, LEFTARG = integer, RIGHTARG = integer)",
        ],
        "SELECT id +# 9 AS v FROM t",
        "random",
    ),
    "namesake of an aggregate": (
        [sql_function("max(integer, integer) RETURNS timestamptz", "SELECT now()")],
        "SELECT id, max(id, kind) AS v FROM t",
        "clock",
    ),
    "the caller's path": (
        [
            "CREATE SCHEMA other; CREATE VIEW other.t AS SELECT extract(second FROM now())::integer AS id",
            sql_function("g() RETURNS integer", "SELECT max(id) FROM t"),
            sql_function(VALUE, "SELECT g()") + " SET search_path = other, public",
        ],
        FROM_VALUE,
        "path of function f",
    ),
    "the owner's schema": (
        ["CREATE SCHEMA partread", sql_function(VALUE, "SELECT max(id) FROM t") + " SECURITY DEFINER"],
        FROM_VALUE,
        "path of its own",
    ),
    "the connection": ([], "SELECT id, pg_backend_pid() AS v FROM t", "pg_backend_pid"),
}

SAFE = {
    "arithmetic": ([sql_function(VALUE, "SELECT k * 2")], FROM_VALUE),
    "branches": (
        [sql_function(VALUE, "BEGIN IF k > 9 THEN RETURN 1; ELSE RETURN k; END IF; END", "plpgsql")],
        FROM_VALUE,
    ),
    "lookup by key": ([sql_function(VALUE, "SELECT kind FROM t WHERE id = k")], FROM_VALUE),
    "total": ([sql_function(VALUE, "SELECT max(id) FROM t WHERE kind = k")], FROM_VALUE),
    "filter": ([sql_function(ROWS, "SELECT * FROM t WHERE kind > 3")], FROM_ROWS),
    "built in": ([], "SELECT id, to_char(id, '0000') || lower(concat('K', kind)) AS v FROM t"),
}


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("case", UNSAFE)
def test_what_a_postgresql_function_hides_is_found(db, case):
    definitions, sql, reason = UNSAFE[case]
    make_table(db)
    db.execute(*definitions, f"CREATE VIEW over_it AS {sql}")
    assert reason in one_slice(db, sql)
    assert reason in one_slice(db, "SELECT * FROM over_it")


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("case", SAFE)
def test_a_harmless_postgresql_function_splits(db, case):
    definitions, sql = SAFE[case]
    make_table(db)
    db.execute(*definitions, f"CREATE VIEW over_it AS {sql}")
    assert check_query(db, sql, "-k", "id", "-n", 4).is_parallel
    assert check(db, sql, "-t", "over_it", "-k", "id", "-n", 4).is_parallel


@pytest.mark.only("postgresql")
def test_the_clock_in_any_spelling(db):
    make_table(db)
    for text in ["'now()'", "$$now$$", "$a$now$a$", r"E'\tnow'", "'today UTC'"]:
        assert "clock" in one_slice(db, f"SELECT id, {text}::timestamptz AS at FROM t")
    for value in ["'[now,)'::tstzrange", "'{now}'::timestamptz[]"]:
        assert "clock" in one_slice(db, f"SELECT id, {value} AS at FROM t")
    assert check_query(db, "SELECT id, 'now in stock' AS note FROM t", "-n", 4).is_parallel


@pytest.mark.only("mariadb")
def test_the_clock_as_a_columns_default(db):
    make_table(db)
    db.execute("ALTER TABLE t ADD at datetime(6) DEFAULT current_timestamp(6)")
    assert "default" in one_slice(db, "SELECT id, DEFAULT(at) AS v FROM t").lower()


@pytest.mark.only("mysql")
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("k * 2", None),
        ("(SELECT max(id) FROM t WHERE kind = k)", None),
        ("(SELECT id FROM t WHERE kind = k LIMIT 1)", "LIMIT"),
        ("k + second(now())", "clock"),
        ("(SELECT count(*) FROM plain WHERE n = k)", "plain"),
        ("k + connection_id()", "connection_id"),
    ],
)
def test_a_mysql_function_is_read_whatever_it_declares(db, body, reason):
    # A namesake in another database would be read too.
    name = f"f_{db.name}"
    sql = f"SELECT id, {name}(kind) AS v FROM t"
    make_table(db)
    db.execute(
        "CREATE TABLE plain (n integer) ENGINE = MyISAM",
        f"CREATE FUNCTION {name}(k integer) RETURNS integer DETERMINISTIC READS SQL DATA RETURN {body}",
    )
    if reason is None:
        assert check_query(db, sql, "-n", 4).is_parallel
    else:
        assert reason in one_slice(db, sql)


@pytest.mark.only("mysql")
def test_a_body_that_the_user_may_not_see(db):
    make_table(db)
    db.execute("CREATE FUNCTION f(k integer) RETURNS integer DETERMINISTIC RETURN k * 2")
    reader = db.reader()
    db.execute(f"GRANT EXECUTE ON {db.name}.* TO {reader.user}")
    assert "cannot read" in check_query(reader, FROM_VALUE, "-n", 4).fell_back().warning


@pytest.mark.only("mariadb")
def test_a_virtual_column_that_is_random(db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, luck double AS (rand()) VIRTUAL)",
        f"INSERT INTO t (id) SELECT n FROM {db.numbers(900)}",
    )
    assert "virtual column" in one_slice(db, "SELECT * FROM t", "-k", "luck")


@pytest.mark.only("mysql")
def test_a_variable_that_each_connection_works_out_anew(db):
    make_table(db)
    sql = "SELECT * FROM t WHERE id > @least"
    assert "--setup" in one_slice(db, sql, "--setup", "SET @least = floor(rand() * 900)")
    assert "--setup" in one_slice(db, sql, "--setup", "SET @least = @@pseudo_thread_id")
    assert "--setup" in one_slice(db, sql)
    oracle = sql.replace("@least", "7")
    assert check(db, oracle, "-q", sql, "--setup", "SET @least = 7", "-n", 4).is_parallel
    assert "@@timestamp" in one_slice(db, "SELECT id, @@timestamp AS at FROM t")


@pytest.mark.only("postgresql", "mysql")
@pytest.mark.parametrize("key", ["CAST({} AS DECIMAL(30, 15))", "round(CAST({} AS DECIMAL(30, 15)), 14)"])
def test_a_sum_of_floats_is_no_key_under_any_cast(db, key):
    make_table(db)
    sql = f"SELECT kind, {key} AS total FROM t GROUP BY kind ORDER BY total"
    assert plan(db, "-q", sql.format("sum(amount)"), "-n", 4)["split"] == "none"
    assert check_query(db, sql.format("sum(id)"), "-n", 4, ordered=True).is_parallel

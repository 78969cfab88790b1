"""ddl. The oracle is the server: it runs the script twice, takes the rows, and says where they went."""

import datetime
import re
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from command import partread
from loading import MONTHS, rows_in, tables

pytestmark = pytest.mark.newest

NATIVE = pytest.mark.only("postgresql", "mysql")
ODD_VALUES = ["it's", 'a"b`c', "x; DROP TABLE t", "../up", "a.b", "żółć", "{table}"]


def ddl(db, *args):
    return partread("ddl", db.url, *args)


def script(db, *args):
    return ddl(db, *args).ok().out.decode()


def run_twice(target, sql):
    target.run(sql + sql)


def test_month_tables_from_sqlite(db, local):
    run_twice(db, script(local, "-t", "orders", *MONTHS, "--target-dialect", db.family))
    months = local.query("SELECT DISTINCT ifnull(strftime('%Y%m', placed), 'default') FROM orders").rows
    assert tables(db) == {f"orders_{month}" for (month,) in months}
    db.execute("INSERT INTO orders_202301 VALUES (1, NULL, '2023-01-05', NULL, 5, 'żółć 🦉')")
    for broken in ("(1, 2, NULL, NULL, 5, NULL)", "(2, 2, NULL, NULL, NULL, NULL)"):
        with pytest.raises(AssertionError, match=r"(?i)duplicate|unique|null"):
            db.execute(f"INSERT INTO orders_202301 VALUES {broken}")


WIDE_VALUES = {
    "postgresql": {
        "numeric(40,10)": "123456789012345678901234567890.0123456789",
        "numeric(3,-2)": "12300",
        "bigint": "-9223372036854775808",
        "varchar(3)": "🦉🦉🦉",
        "timestamp": "2024-01-31 10:00:00.123456",
        "uuid": "123e4567-e89b-12d3-a456-426614174000",
        "inet": "10.0.0.1",
        "integer[]": "{1,2}",
    },
    "mysql": {
        "decimal(65,30)": "1" * 35 + "." + "2" * 30,
        "decimal(5,0) unsigned": "99999",
        "bigint unsigned": "18446744073709551615",
        "int unsigned": "4294967295",
        "tinyint unsigned": "255",
        "varchar(3)": "🦉🦉🦉",
        "enum('a','long one')": "long one",
        "datetime(6)": "2024-01-31 10:00:00.123456",
    },
}


@NATIVE
def test_each_types_widest_value_fits(db, connect):
    values = WIDE_VALUES[db.family]
    db.execute(f"CREATE TABLE t ({', '.join(f'c{n} {kind}' for n, kind in enumerate(values))})")
    for target in (db, connect("sqlite").create("target")):
        run_twice(target, script(db, "-t", "t", "--into", "u", "--target-dialect", target.family))
        target.insert("u", [tuple(values.values())])
        assert target.query("SELECT * FROM u").rows == [tuple(values.values())]


@pytest.mark.only("mariadb")
def test_types_between_the_servers(db, connect):
    other = connect("postgresql").create("scratch")
    for source, target in ((db, other), (other, db)):
        values = WIDE_VALUES[source.family]
        source.execute(f"CREATE TABLE t ({', '.join(f'c{n} {kind}' for n, kind in enumerate(values))})")
        run_twice(target, script(source, "-t", "t", "--into", "u", "--target-dialect", target.family))
        target.insert("u", [tuple(values.values())])
        assert target.query("SELECT * FROM u").rows == [tuple(values.values())]


@NATIVE
def test_range_partitions_take_their_rows_and_grow(db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, placed date NOT NULL)")
    db.insert("t", [(1, "2023-12-31"), (2, "2024-02-01"), (3, "2024-02-29")])
    flags = ["-t", "t", "--into", "u", *MONTHS, "--native"]
    assert "placed joins the primary key" in ddl(db, *flags).ok().err
    run_twice(db, script(db, *flags))
    db.execute("INSERT INTO u SELECT * FROM t")
    run_twice(db, script(db, *flags, "--from", "2024-02", "--to", "2024-02-10", "--ahead", 1))
    db.insert("u", [(4, "2024-03-31")])
    assert [rows_in(db, "u", f"u_{month}") for month in (202312, 202401, 202402, 202403)] == [1, 0, 2, 1]


@NATIVE
@pytest.mark.parametrize(
    ("zone", "day"),
    [("Europe/Berlin", "2024-03-31"), ("America/Sao_Paulo", "2018-11-04"), ("America/Havana", "2023-11-05")],
)
def test_days_follow_the_zone(db, zone, day):
    start = datetime.datetime.fromisoformat(f"{day}T00:00Z") - datetime.timedelta(days=1)
    instants = [start + datetime.timedelta(minutes=30 * n) for n in range(144)]
    kind, offset = ("timestamptz", "+00") if db.family == "postgresql" else ("timestamp NULL", "")
    db.execute(f"CREATE TABLE t (at {kind})")
    db.insert("t", [(f"{instant:%F %T}{offset}",) for instant in instants])
    run_twice(
        db, script(db, "-t", "t", "--into", "u", "--by", "at", "--per", "day", "--zone", zone, "--native")
    )
    db.execute("INSERT INTO u SELECT * FROM t")
    days = [f"{instant.astimezone(ZoneInfo(zone)):%Y%m%d}" for instant in instants]
    assert {day: rows_in(db, "u", f"u_{day}") for day in set(days)} == {day: days.count(day) for day in days}


@NATIVE
def test_list_and_hash_partitions(db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, kind varchar(20))")
    db.insert("t", list(enumerate([*ODD_VALUES, None])))
    backslash = "chr(92)" if db.family == "postgresql" else "char(92)"
    db.execute(f"INSERT INTO t VALUES (99, {db.concat(backslash, repr('n'))})")
    run_twice(db, script(db, "-t", "t", "--into", "u", "--by", "kind", "--native"))
    run_twice(db, script(db, "-t", "t", "--into", "h", "--by", "id", "--partitions", 2))
    db.execute("INSERT INTO u SELECT * FROM t", "INSERT INTO h SELECT * FROM t")
    assert all(rows_in(db, "u", f"u_{value}") == 1 for value in [*ODD_VALUES, "\\n", "default"])
    parts = ["h_0", "h_1"] if db.family == "postgresql" else ["p0", "p1"]
    assert sum(rows_in(db, "h", part) for part in parts) == len(ODD_VALUES) + 2


def test_values_stay_names(db):
    db.execute("CREATE TABLE t (id integer, kind varchar(20))")
    db.insert("t", list(enumerate([*ODD_VALUES, None])))
    run_twice(db, script(db, "-t", "t", "--into-field", "KIND", "--drop-by"))
    assert tables(db) == {"t", "t_default", *ODD_VALUES}
    assert db.query("SELECT * FROM t_default").header == ["id"]


@pytest.mark.only("postgresql")
def test_an_infinite_date_has_the_default_partition(db):
    db.execute("CREATE TABLE t AS SELECT unnest('{infinity,-infinity,2024-05-05}'::date[]) AS placed")
    run_twice(db, script(db, "-t", "t", "--into", "u", *MONTHS, "--native"))
    db.execute("INSERT INTO u SELECT * FROM t")
    assert (rows_in(db, "u", "u_default"), rows_in(db, "u", "u_202405")) == (2, 1)


@pytest.mark.parametrize("dialect", ["hive", "oracle", "db2", "sqlserver"])
def test_the_dialects_without_a_server_fill_every_field(local, dialect):
    ways = [[], MONTHS, [*MONTHS, "--native"], ["--by", "customer", "--native", "--where", "customer < 3"]]
    for way in ways + [["--by", "id", "--partitions", 4]] * (dialect != "sqlserver"):
        sql = script(local, "-t", "orders", "--into", "mart.orders", "--target-dialect", dialect, *way)
        assert "CREATE TABLE" in sql
        assert not re.search(r"[{}]", sql)


def test_types_and_templates_override(local):
    Path("own/postgresql").mkdir(parents=True)
    Path("own/postgresql/ddl.ini").write_text("\ufeff[dialect]\r\nversion = 1\r\n[types]\r\ndate = DAY\r\n")
    flags = ["--target-dialect", "postgresql", "--templates", "own"]
    sql = script(local, "-t", "orders", *flags, "--types", "cents:numeric(12, 2), note: citext")
    assert all(part in sql for part in ('"placed" DAY,', '"cents" numeric(12, 2) NOT NULL', '"note" citext'))


def own_sql_file(text):
    Path("own/sqlite").mkdir(parents=True)
    Path("own/sqlite/ddl.ini").write_text(
        "[dialect]\nversion = 1\n[sql]\n# A comment ends here: \\\ninclude = mine.sql\n"
        "preamble = SELECT \\\n    1; -- \\\\\n"
    )
    if text is not None:
        Path("own/sqlite/mine.sql").write_text(text)
    return ["-t", "orders", "--into", "u", "--templates", "own"]


def test_templates_in_a_sql_file(local):
    flags = own_sql_file(
        "-- Mine.\r\n\r\n-- name: table\r\n-- Why.\r\nCREATE \\\r\n  TABLE {table} (\r\n  -- What.\r\n"
        "  {columns}) /* \\n */;\r\n\r\n-- name: preamble\r\nSELECT 2;\r\n-- name: primary_key"
    )
    sql = script(local, *flags, "--carry", "keys")
    assert sql.startswith("SELECT 1; -- \\\n")
    assert 'CREATE TABLE "u" (\n  "id"' in sql
    assert sql.rstrip().endswith(") /* \\n */;")
    assert "PRIMARY KEY" not in sql


@pytest.mark.parametrize("text", [None, "SELECT 1", "-- name:", "-- name: a = b"])
def test_a_missing_or_damaged_sql_file_is_refused(local, text):
    partread("ddl", local.url, *own_sql_file(text)).refused("mine.sql")


def values(*texts):
    return ["-q", " UNION ALL ".join(f"SELECT {text} AS v" for text in texts), "--into", "u", "--by", "v"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (values("'a'", "'A'"), "collide"),
        (values("'default'", "NULL"), "collide"),
        (values("'a' || char(10)"), "allows no table"),
        ([*values("'" + "x" * 62 + "'"), "--target-dialect", "postgresql"], "63 bytes"),
        ([*values("1", "2", "3"), "--max-tables", 2], "--max-tables"),
        ([*values("'31/01/2024'"), "--per", "day"], "31/01/2024.*not a date"),
        ([*values("'2024-02-30'"), "--per", "day"], "not a date"),
        ([*values("'1900-01-01'", "'2024-01-01'"), "--per", "day"], "--max-tables"),
        ([*values("'9999-12-31'"), "--per", "year"], "9999"),
        (["-q", "SELECT 1 AS a, 2 AS A", "--into", "u"], "collide"),
        (["-q", "SELECT 1"], "--into"),
        (["-t", "orders", "--by", "nothing"], "not a column"),
        (["-t", "orders", "--by", "cents", "--per", "day"], "needs a date"),
        (["-t", "orders", "--per", "day"], "--by"),
        (["-t", "orders", *MONTHS, "--native"], "sqlite has no range"),
        (["-t", "orders", *MONTHS, "--zone", "Mars/Base"], "--zone"),
        (["-t", "orders", *MONTHS, "--from", "2024-03", "--to", "2024-01"], "after"),
        (["-t", "orders", *MONTHS, "--from", "1.3.2024", "--to", "2025"], "not a date"),
        (["-t", "orders", "--types", "id:int); DROP TABLE orders; --"], "--types"),
        (["-t", "orders", "--target-dialect", "../sqlite"], "one of db2, hive"),
        (["-t", "orders", "--templates", "nowhere"], "nowhere"),
        (["-t", "orders", "-j", 2], "no flag"),
    ],
)
def test_refusals(local, args, message):
    ddl(local, *args).refused(message)

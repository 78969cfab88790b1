"""copy: modes, routing and refusals. The oracle is each database's own client, on both sides."""

import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from command import partread
from loading import MONTHS, by_suffix, contents, copy, outputs, rows_in, rows_of, tables

pytestmark = pytest.mark.newest

SERVER = pytest.mark.only("postgresql", "mysql")
SPRING = ("-t", "orders", "--where", "placed BETWEEN '2023-02-01' AND '2023-04-30' OR placed IS NULL")
ODD_VALUES = ["it's", 'a"b`c', "x; DROP TABLE t", "../up", "a.b", "żółć", "{table}", "100%"]


def month(row):
    return row[2] and row[2][:7].replace("-", "")


def spring(shop):
    return rows_of(shop, f"SELECT * FROM orders WHERE {SPRING[3]}")


@pytest.mark.odbc
@pytest.mark.quick
@pytest.mark.threads
def test_append_replace_and_upsert_one_table(shop, db):
    everything = rows_of(shop, "SELECT * FROM orders")
    first = copy(shop, db, "-t", "orders", "--where", "id < 1000", "-n", 5, "-j", 3).ok()
    assert outputs(first) == {"orders": ("create", 1200)}
    assert first.is_parallel
    copy(shop, db, "-t", "orders", "--where", "id >= 1000", "-n", 4).ok()
    assert contents(db) == {"orders": everything}

    copy(shop, db, "-t", "orders", "--where", "id > 2700").failed(2, "duplicate|unique")
    db.execute("UPDATE orders SET cents = 0, note = NULL WHERE id > 5", "DELETE FROM orders WHERE id > 2000")
    assert outputs(copy(shop, db, "-t", "orders", "--mode", "upsert").ok()) == {"orders": ("upsert", 3000)}
    assert contents(db) == {"orders": everything}

    db.execute("CREATE VIEW cheap AS SELECT id FROM orders WHERE cents < 0")
    copy(shop, db, "-t", "orders", "--where", "id < 500", "--mode", "replace").ok()
    assert rows_of(db, "SELECT * FROM orders") == rows_of(shop, "SELECT * FROM orders WHERE id < 500")
    assert rows_of(db, "SELECT * FROM cheap") == rows_of(
        shop, "SELECT id FROM orders WHERE id < 500 AND cents < 0"
    )


@pytest.mark.odbc
@pytest.mark.threads
def test_months_are_made_replaced_and_reloaded(shop, db):
    expected = by_suffix(spring(shop), month)
    outcome = copy(shop, db, *SPRING, *MONTHS, "-n", 4).ok()
    assert contents(db) == expected
    assert outputs(outcome) == {name: ("create", len(rows)) for name, rows in expected.items()}

    some = "cents > 9000 AND placed BETWEEN '2023-04-01' AND '2023-05-31'"
    replace = ("-t", "orders", "--where", some, *MONTHS, "--mode", "replace")
    new = by_suffix(rows_of(shop, f"SELECT * FROM orders WHERE {some}"), month)
    copy(shop, db, *replace).refused(
        f"all {len(expected['orders_202304'])} rows of orders_202304.*--allow-filter"
    )
    dry = copy(shop, db, *replace, "--allow-filter", "--dry-run").ok()
    assert dry.out.decode().splitlines() == [
        f"replace\torders_202304\t{len(new['orders_202304'])}\t{len(expected['orders_202304'])}",
        f"create\torders_202305\t{len(new['orders_202305'])}",
    ]
    assert contents(db) == expected
    outcome = copy(shop, db, *replace, "--allow-filter").ok()
    assert f"removed {len(expected['orders_202304'])} earlier rows" in outcome.err
    assert contents(db) == {**expected, **new}

    # March gets no row and is emptied. May lies outside, so its rows are not read into it again.
    db.execute("DELETE FROM orders_202305")
    outcome = copy(shop, db, *replace, "--from", "2023-03", "--to", "2023-04-02").ok()
    assert contents(db) == {**expected, **new, "orders_202303": [], "orders_202305": []}
    assert outcome.summary["rows"] == len(new["orders_202304"])


@SERVER
@pytest.mark.parametrize("routing", ["month", "value"])
def test_native_partitions(shop, db, routing):
    flags, suffix_of = (MONTHS, month) if routing == "month" else (("--by", "status"), lambda row: row[3])
    later = "placed BETWEEN '2023-04-01' AND '2023-04-30' AND status = 'paid'"
    copy(shop, db, "-t", "orders", "--where", later, *flags, "--native").ok()
    # The parent implies --native, and earlier periods get partitions of their own too.
    for _ in range(2):
        copy(shop, db, *SPRING, *flags, "--mode", "replace", "--allow-filter").ok()
    assert rows_of(db, "SELECT * FROM orders") == spring(shop)
    expected = {name: len(rows) for name, rows in by_suffix(spring(shop), suffix_of).items()}
    if (db.family, routing) == ("mysql", "month"):
        expected["orders_202302"] += expected.pop("orders_default")
    assert {name: rows_in(db, "orders", name) for name in expected} == expected

    moved = (
        "SELECT id, customer, DATE '2023-09-09' AS placed, 'gone' AS status, cents, note FROM orders WHERE "
        + later
    )
    copy(shop, db, "-q", moved, "--into", "orders", *flags, "--mode", "upsert", "--match-key", "id").ok()
    assert db.value("SELECT count(*) FROM orders") == str(len(spring(shop)))
    assert rows_in(db, "orders", "orders_202309" if routing == "month" else "orders_gone") == len(
        shop.query(moved).rows
    )


@SERVER
def test_partitions_of_other_names_and_bounds_are_used(shop, db):
    if db.family == "postgresql":
        db.execute(
            "CREATE TABLE o (id int, placed date) PARTITION BY RANGE (placed)",
            "CREATE TABLE whole_year PARTITION OF o FOR VALUES FROM ('2023-01-01') TO ('2024-01-01')",
        )
    else:
        db.execute(
            "CREATE TABLE o (id int, placed date) PARTITION BY RANGE COLUMNS (placed) "
            "(PARTITION whole_year VALUES LESS THAN ('2024-01-01'))"
        )
    db.execute("INSERT INTO o VALUES (-1, '2023-01-31'), (-2, '2023-12-01')")
    sql = "SELECT id, placed FROM orders WHERE placed BETWEEN '2023-11-01' AND '2024-01-31'"
    assert copy(shop, db, "-q", sql, "--into", "o", *MONTHS, "--mode", "replace").ok().warning == ""
    assert rows_of(db, "SELECT * FROM o") == sorted([*rows_of(shop, sql), ("-1", "2023-01-31")], key=repr)
    assert rows_in(db, "o", "o_202401") == len(shop.query(sql + " AND placed >= '2024-01-01'").rows)
    assert not any(name.startswith("partread") for name in tables(db))

    before = contents(db)
    copy(shop, db, "-t", "orders", "--columns", "id,placed", "--into", "o", *MONTHS, "--no-create").failed(
        2, "no partition"
    )
    assert contents(db) == before


@SERVER
@pytest.mark.parametrize(
    ("zone", "day"), [("Europe/Berlin", "2024-03-31"), ("America/Sao_Paulo", "2018-11-04")]
)
def test_days_follow_the_zone(connect, engine, db, zone, day):
    source = connect(engine).create("instants")
    start = datetime.datetime.fromisoformat(day + "T00:00+00:00") - datetime.timedelta(hours=8)
    instants = [start + datetime.timedelta(minutes=30 * n, microseconds=-(n % 2)) for n in range(80)]
    kind, suffix = ("timestamptz", "+00") if db.family == "postgresql" else ("timestamp(6)", "")
    source.execute(f"CREATE TABLE e (id integer, seen {kind} NOT NULL)")
    source.insert("e", [(n, f"{t:%Y-%m-%d %H:%M:%S.%f}{suffix}") for n, t in enumerate(instants)])
    days = [f"{t.astimezone(ZoneInfo(zone)):%Y%m%d}" for t in instants]

    flags = ("-t", "e", "--by", "seen", "--per", "day", "--zone", zone)
    copy(source, db, *flags, "--drop-by").ok()
    assert contents(db) == by_suffix(
        sorted([(str(n),) for n in range(80)], key=repr), lambda row: days[int(row[0])], "e"
    )
    copy(source, db, *flags, "--into", "p", "--native").ok()
    copy(source, db, *flags, "--into", "p", "--mode", "replace", "--from", day, "--to", day).ok()
    assert {d: rows_in(db, "p", f"p_{d}") for d in days} == {d: days.count(d) for d in days}


def test_a_value_stays_a_name(connect, db):
    source = connect("sqlite").create("values")
    source.execute("CREATE TABLE v (id INTEGER, name TEXT)")
    source.insert("v", [*enumerate(ODD_VALUES), (99, None)])
    for mode in ("append", "replace"):
        copy(source, db, "-t", "v", "--by", "name", "--mode", mode).ok()
    copy(source, db, "-t", "v", "--into", "rest", "--into-field", "name", "--drop-by").ok()
    assert contents(db) == {
        **{f"v_{name}": [(str(n), name)] for n, name in enumerate(ODD_VALUES)},
        **{name: [(str(n),)] for n, name in enumerate(ODD_VALUES)},
        "v_default": [("99", None)],
        "rest_default": [("99",)],
    }


def test_names_that_would_collide_or_are_too_many(connect, db):
    source = connect("sqlite").create("values")
    source.execute("CREATE TABLE v (id INTEGER, name TEXT)")
    source.insert("v", [(1, "default"), (2, None), (3, "east"), (4, "EAST"), (5, "x" * 70), (6, "a\nb")])

    def load(ids, *flags):
        return copy(source, db, "-t", "v", "--where", f"id IN ({ids})", "--by", "name", *flags)

    load("1, 2").refused("would collide")
    load("3, 6").refused("allows no table")
    load("1, 3", "--max-tables", 1).refused("more than 1 values.*--max-tables")
    if db.family != "postgresql":
        load("3, 4").refused("would collide")
    if db.family != "sqlite":
        load("3, 5").refused("over .* limit")
    assert tables(db) == set()
    if db.family == "sqlite":
        load("3").ok()
        load("4", "--mode", "replace").refused("would collide")


def test_columns_match_by_name(shop, db):
    db.execute(
        "CREATE TABLE t (extra integer DEFAULT 7, NAME varchar(20), "
        "twice integer GENERATED ALWAYS AS (customer_id * 2) STORED,"
        " customer_id integer)"
    )
    sql = "SELECT customer_id, name AS " + shop.quote("Name") + ", 0 AS twice FROM customers"
    copy(shop, db, "-q", sql + "; -- all", "--into", "t").ok()
    expected = rows_of(shop, "SELECT 7, name, customer_id * 2, customer_id FROM customers")
    assert rows_of(db, "SELECT * FROM t") == expected

    copy(shop, db, "-t", "customers", "--into", "t").refused("cannot load t: it has no column home")
    copy(shop, db, "-q", "SELECT name, name FROM customers", "--into", "t").refused("two columns")
    copy(shop, db, "-q", sql, "--into", "t", "--mode", "upsert").refused("no primary key.*--match-key")
    upsert = ("--into", "t", "--mode", "upsert", "--match-key", "customer_id")
    copy(shop, db, "-q", f"{sql} UNION ALL {sql} WHERE customer_id = 5", *upsert).refused(
        "several rows with .*5"
    )
    copy(shop, db, "-q", "SELECT home AS customer_id FROM customers WHERE customer_id = 11", *upsert).refused(
        "a row with .*NULL"
    )
    assert rows_of(db, "SELECT * FROM t") == expected


def test_calls_that_would_lose_rows(shop, db):
    copy(shop, db, "-t", "regions").ok()
    before = contents(db)
    replace = ("-t", "regions", "--mode", "replace")
    copy(shop, db, *replace, "--where", "zone > 9").refused("no rows.*--allow-empty")
    copy(shop, db, *replace, "-n", 2, "--slice", 0).refused("--slice")
    copy(shop, db, *replace, "--watermark", "zone", "--state", "s.json").refused("--watermark")
    copy(shop, db, "-t", "customers", "--no-create").refused("no table customers")
    db.execute("CREATE VIEW seen AS SELECT * FROM regions")
    copy(db, db, "-t", "regions").refused("reads regions")
    copy(db, db, "-t", "seen", "--into", "regions", "--mode", "replace", "-j", 1).refused("reads regions")
    copy(shop, db, "-t", "regions", "--into", "seen").refused("is a view")
    assert contents(db) == before

    copy(db, db, "-t", "seen", "--into", "other").ok()
    copy(shop, db, *replace, "--where", "zone > 9", "--allow-empty").ok()
    assert contents(db) == {"regions": [], "other": before["regions"]}


def test_a_broken_constraint_in_the_last_table_changes_nothing(shop, db):
    copy(shop, db, *SPRING, *MONTHS).ok()
    db.execute("DROP TABLE orders_default")
    db.execute(
        "CREATE TABLE orders_default (id integer, customer integer, placed date, status varchar(10), "
        "cents integer CHECK (cents < 15000), note varchar(40))",
        "DELETE FROM orders_202302 WHERE id > 100",
    )
    before = contents(db)
    copy(shop, db, *SPRING, *MONTHS, "--mode", "replace", "--allow-filter").failed(
        2, "orders_default.*constraint"
    )
    assert contents(db) == before


@SERVER
def test_replace_keeps_grants_indexes_and_other_tables_rows(shop, db):
    copy(shop, db, "-t", "regions").ok()
    db.execute("CREATE UNIQUE INDEX by_name ON regions (region)")
    reader = db.reader()
    copy(shop, db, "-t", "regions", "--mode", "replace").ok()
    assert reader.value("SELECT count(*) FROM regions") == "8"
    same_name = "SELECT region_id, 'one' AS region FROM regions"
    copy(shop, db, "-q", same_name, "--into", "regions", "--mode", "replace").failed(2, "by_name")
    copy(shop, reader, "-t", "regions").failed(2, "denied")

    db.execute(
        "CREATE TABLE shops (r integer, FOREIGN KEY (r) REFERENCES regions (region_id) ON DELETE CASCADE)"
    )
    copy(shop, db, "-t", "regions", "--mode", "replace").refused("would change those of shops")


@pytest.mark.only("postgresql")
def test_a_partition_and_its_parent_are_one_table(db):
    db.execute(
        "CREATE TABLE p (n int) PARTITION BY LIST (n)",
        "CREATE TABLE c PARTITION OF p DEFAULT",
        "INSERT INTO p VALUES (1)",
    )
    copy(db, db, "-t", "p", "--into", "c").refused("reads c")
    copy(db, db, "-t", "c", "--into", "p", "--mode", "replace").refused("reads p")

    db.execute("ALTER TABLE c ADD UNIQUE (n)", "CREATE TABLE d (n int REFERENCES c (n) ON DELETE CASCADE)")
    copy(db, db, "-q", "SELECT 1 AS n", "--into", "p", "--mode", "replace").refused("change those of d")


@pytest.mark.only("postgresql", "sqlite")
def test_a_trigger_that_keeps_or_drops_a_row(local, db):
    copy(local, db, "-t", "regions", "--where", "region_id <> 3").ok()
    if db.family == "sqlite":
        db.execute(
            "CREATE TRIGGER a BEFORE INSERT ON regions BEGIN SELECT RAISE(IGNORE); END",
            "CREATE TRIGGER b BEFORE DELETE ON regions BEGIN SELECT RAISE(IGNORE); END",
        )
    else:
        db.execute(
            "CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
            "CREATE TRIGGER a BEFORE INSERT OR DELETE ON regions FOR EACH ROW EXECUTE FUNCTION skip()",
        )
    before = contents(db)
    third = ("-t", "regions", "--where", "region_id = 3", "--mode")
    copy(local, db, *third, "append").refused("trigger that drops")
    copy(local, db, *third, "upsert").refused("= '?3'? did not arrive")
    copy(local, db, *third, "replace").refused("still there")
    assert contents(db) == before


@SERVER
def test_a_plain_user_with_two_connections(local, db):
    user = db.reader(connections=2)
    db.execute(
        f"GRANT CREATE ON SCHEMA public TO {user.user}"
        if db.family == "postgresql"
        else f"GRANT INSERT, CREATE, ALTER, DROP, CREATE TEMPORARY TABLES ON {db.name}.* TO {user.user}"
    )
    copy(local, user, "-t", "orders", "-n", 8, "-j", 4).ok()
    assert db.value("SELECT count(*) FROM orders") == "3000"


@pytest.mark.only("postgresql")
def test_more_tables_than_one_transaction_can_lock(db, local):
    sql = "SELECT a.id * 100 + b.region_id AS n FROM orders a, regions b, regions c WHERE c.region_id = 1"
    copy(local, db, "-q", sql, "--into", "t", "--by", "n").refused("more than 10000 values")
    copy(local, db, "-q", sql, "--into", "t", "--by", "n", "--max-tables", 30000).refused(
        "max_locks_per_transaction"
    )


@pytest.mark.only("mysql")
def test_a_table_without_transactions_is_refused(shop, db):
    db.execute("CREATE TABLE regions (region_id int, region text, zone int) ENGINE MyISAM")
    copy(shop, db, "-t", "regions").refused("MyISAM table")


@pytest.mark.only("pgbouncer")
def test_through_a_pooler(connect, engine, local):
    direct = connect("postgresql")
    direct.execute("DROP SCHEMA IF EXISTS pooled CASCADE", "CREATE SCHEMA pooled")
    for mode in ("append", "replace", "upsert"):
        copy(
            local,
            connect(engine).but(name="transaction"),
            "-t",
            "orders",
            "--into",
            "pooled.o",
            "--mode",
            mode,
        ).ok()
    assert rows_of(direct, "SELECT * FROM pooled.o") == rows_of(local, "SELECT * FROM orders")


def test_a_missing_sqlite_target_is_made_by_success_only(local):
    partread("copy", local.url, "new.db", "-t", "regions", "--dry-run").ok()
    partread("copy", local.url, "new.db", "-t", "orders", "--types", "note:integer").failed(2, "column note")
    partread("copy", local.url, "-t", "regions").refused("no target")
    partread("copy", local.url, "nowhere/new.db", "-t", "regions").refused("cannot open")
    assert list(Path().iterdir()) == []
    partread("copy", local.url, "new.db", "-t", "regions", "--target-setup", "PRAGMA journal_mode = WAL").ok()
    assert [path.name for path in Path().iterdir()] == ["new.db"]
    assert contents(type(local)("new.db")) == {"regions": rows_of(local, "SELECT * FROM regions")}

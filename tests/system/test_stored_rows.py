"""A table's rows and columns are the same however it stores them."""

import pytest
from command import check, check_table, partread

pytestmark = [pytest.mark.newest, pytest.mark.odbc]

HIDING = "(id integer PRIMARY KEY, secret integer INVISIBLE, name varchar(9))"
EVERY_COLUMN = "SELECT id, secret, name FROM {}"


def make_hiding_table(db):
    db.execute(
        f"CREATE TABLE t {HIDING}",
        f"INSERT INTO t (id, secret, name) SELECT n, n * 7, concat('n', n) FROM {db.numbers(900)}",
    )


@pytest.mark.only("mysql")
def test_a_table_is_read_with_its_invisible_columns(db):
    make_hiding_table(db)
    oracle = EVERY_COLUMN.format("t")
    assert check(db, oracle, "-t", "t", "-n", 3).is_parallel
    check(db, oracle, "-t", "t", "--split", "none")
    check(db, f"{oracle} WHERE secret > 70", "-t", "t", "--where", "secret > 70", "-k", "secret", "-n", 3)
    check(db, "SELECT * FROM t", "-q", "SELECT * FROM t", "-n", 3)


@pytest.mark.only("mysql")
@pytest.mark.parametrize("exists", [False, True])
def test_invisible_columns_are_copied_and_verified(db, exists):
    make_hiding_table(db)
    if exists:
        db.execute(f"CREATE TABLE twin {HIDING}")
    pair = [db.url, db.url, "-t", "t", "--target-table", "twin"]
    partread("copy", *pair[:4], "--into", "twin").ok()
    db.assert_same(db.query(EVERY_COLUMN.format("twin")), db.query(EVERY_COLUMN.format("t")))
    partread("verify", *pair).ok()
    db.execute("UPDATE twin SET secret = 0 WHERE id = 5")
    assert partread("verify", *pair).code == 1


@pytest.mark.only("mariadb")
def test_history_partitions_are_no_part_of_a_table(db):
    db.execute(
        "CREATE TABLE t (id integer, n integer) WITH SYSTEM VERSIONING "
        "PARTITION BY SYSTEM_TIME (PARTITION past HISTORY, PARTITION present CURRENT)",
        f"INSERT INTO t SELECT n, 0 FROM {db.numbers(900)}",
        "UPDATE t SET n = 1 WHERE id % 2 = 0",
    )
    check_table(db, "t", "-j", 3)
    check_table(db, "t", "--split", "value")


@pytest.mark.quick
@pytest.mark.only("mariadb")
def test_a_table_as_of_an_earlier_time_is_not_read_by_its_partitions(db):
    db.execute(
        "CREATE TABLE t (id integer, n integer) WITH SYSTEM VERSIONING "
        "PARTITION BY SYSTEM_TIME (PARTITION past HISTORY, PARTITION present CURRENT)",
        "SET timestamp = 1700000000",
        f"INSERT INTO t SELECT n, 0 FROM {db.numbers(900)}",
        "SET timestamp = 1710000000",
        "UPDATE t SET n = 1 WHERE id % 2 = 0",
    )
    earlier = ("-t", "t", "--setup", "SET system_versioning_asof = '2024-01-01'")
    check(db, "SELECT id, 0 AS n FROM t", *earlier, "-j", 3)
    partread("read", db.url, *earlier, "--split", "value").refused("--key")


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("key", ['k COLLATE "C"', "k text_pattern_ops", '(lower(k) || k) COLLATE "C"'])
def test_a_partition_key_with_an_order_of_its_own(db, key):
    db.execute(
        f'CREATE TABLE t (id integer, k text COLLATE "und-x-icu") PARTITION BY RANGE ({key})',
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('Z')",
        "CREATE TABLE middle PARTITION OF t FOR VALUES FROM ('Z') TO ('m')",
        "CREATE TABLE high PARTITION OF t FOR VALUES FROM ('m') TO (MAXVALUE)",
        f"INSERT INTO t SELECT n, chr(65 + n % 58) FROM {db.numbers(900)}",
    )
    assert check_table(db, "t", "--split", "value").is_parallel

"""--snapshot require is exit 3 where a later try may succeed, and exit 2 where none can."""

import pytest
from command import check_table, read

REQUIRE = ["-n", 4, "--snapshot", "require"]


@pytest.mark.only("mariadb")
def test_a_lock_that_is_busy(db):
    db.execute("CREATE TABLE t (n integer PRIMARY KEY)", f"INSERT INTO t SELECT n FROM {db.numbers(900)}")
    with db.session() as other:
        other.execute("BEGIN; DELETE FROM t WHERE n < 100")
        outcome = read(db, "-t", "t", *REQUIRE, "--lock-timeout", 0.2, "--retries", 1)
        assert "starting again" in outcome.failed(3, "within --lock-timeout").err
        read(db, "-t", "t", *REQUIRE, "--lock-timeout", 0).refused("forbids")
        other.execute("ROLLBACK")
    assert check_table(db, "t", *REQUIRE).summary["snapshot"] == "shared"


@pytest.mark.only("postgresql", "mysql")
def test_no_connection_to_spare(shop):
    read(shop.reader(1), "-t", "orders", *REQUIRE, "--retries", 0).failed(3, "cannot share a snapshot")


@pytest.mark.only("mysql")
def test_a_table_that_has_no_snapshots(db):
    db.execute("CREATE TABLE t (n integer) ENGINE = MyISAM", "INSERT INTO t VALUES (1), (2)")
    read(db, "-t", "t", *REQUIRE).refused("MyISAM")

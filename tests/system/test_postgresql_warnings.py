"""The server's warnings are passed on, once each and not without end."""

import pytest
from command import check_table, read

pytestmark = pytest.mark.only("postgresql")


def read_loudly(db, statement, *flags):
    db.execute(
        f"CREATE TABLE t AS SELECT n AS id FROM {db.numbers(3000)}",
        "CREATE FUNCTION loud(id integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql"
        f" AS $$ BEGIN {statement}; RETURN id; END $$",
    )
    sql = "SELECT loud(id) FROM t WHERE id % [[node-count]] = [[node-number]]"
    outcome = read(db, "-q", sql, "-n", 4, "-j", 4, *flags).ok()
    assert outcome.summary["rows"] == 3000
    assert all(line.startswith("partread: ") for line in outcome.err.splitlines()), outcome
    return outcome


@pytest.mark.threads
@pytest.mark.parametrize("flags", [[], ["-o", "out.parquet"]], ids=["csv", "binary"])
def test_a_warning_of_every_row_is_given_once(db, flags):
    outcome = read_loudly(db, "RAISE WARNING E'stale\\nprices'; RAISE NOTICE 'chatter'", *flags)
    assert outcome.err.count("warning: the server warns: stale prices") == 1
    assert "stale prices" in outcome.warning
    assert "chatter" not in outcome.err


def test_warnings_are_bounded_in_number_and_length(db):
    outcome = read_loudly(db, "RAISE WARNING 'row % %', id, repeat('é', 2000)")
    assert outcome.err.count("the server warns") == 20
    assert "left out" in outcome.warning
    assert len(outcome.err) < 25_000


def test_a_warning_at_the_login(db):
    db.execute("CREATE TABLE t AS SELECT 1 AS id")
    db.execute("ALTER DATABASE scratch SET default_text_search_config = 'no_such_config'")
    assert check_table(db, "t").err.count("no_such_config") == 1


def test_partreads_own_statements_give_none(shop):
    for setup in ("SET work_mem = '8MB'", "BEGIN"):
        assert check_table(shop, "orders", "-n", 4, "--setup", setup).warning == ""

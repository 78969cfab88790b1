"""Servers that speak PostgreSQL's or MySQL's protocol, played by those two with what their manuals say."""

import pytest
from command import check, check_table, partread, read
from stand_ins import Rewriter

pytestmark = pytest.mark.vendors

POSTGRESQL = pytest.mark.only("postgresql", "odbc-postgresql")
MARIADB = pytest.mark.only("mariadb", "odbc-mariadb")


@pytest.fixture
def db(db, engine):
    for name in ("far", "near"):
        db.execute(
            f"CREATE TABLE {name} (id integer PRIMARY KEY)",
            f"INSERT INTO {name} SELECT n FROM {db.numbers(900)}",
        )
    return db


@POSTGRESQL
def test_citus_has_no_snapshot_of_its_own_tables(db):
    db.execute(
        "SET allow_system_table_mods = on",
        "CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'far'::regclass AS logicalrelid",
        "CREATE VIEW seen AS SELECT * FROM far",
    )
    for table, way in (("far", ["-n", 3]), ("seen", ["-n", 3]), ("far", ["--split", "none"])):
        outcome = check_table(db, table, *way)
        assert (outcome.summary["snapshot"], outcome.is_parallel) == ("none", "-n" in way)
        assert outcome.summary["split"] != "physical"
        assert "Citus" in outcome.warning
    assert check_table(db, "near", "-n", 3).summary["snapshot"] == "shared"
    read(db, "-t", "far", "--snapshot", "require").refused("Citus")
    read(db, "-t", "far", "-t", "near", "-o", "out/").refused("Citus.*--snapshot off")


@POSTGRESQL
def test_timescaledb_has_no_ctid_in_a_chunk(db):
    db.execute(
        "INSERT INTO pg_extension VALUES (99999, 'timescaledb', 10, 11, false, '2')",
        "CREATE TABLE chunk () INHERITS (far)",
        "INSERT INTO chunk SELECT generate_series(1001, 1900)",
    )
    for table in ("far", "chunk", "near"):
        outcome = check_table(db, table, "-n", 3)
        assert (outcome.is_parallel, outcome.summary["snapshot"]) == (True, "shared")
        assert (outcome.summary["split"] == "physical") == (table == "near")


@POSTGRESQL
def test_redshift_is_refused_with_a_way_out(db, engine):
    def old_version(match):
        return b"S\0\0\0\x19server_version\x008.0.2\0"

    # Both came with PostgreSQL 9.6.
    refused = {
        "(SET (LOCAL )?)idle_in_transaction": r"\1unknown",
        r"current_setting\(name, true\)": "unknown(name, true)",
    }
    with Rewriter(db, refused, {rb"(?s)S\0\0\0.server_version\0[^\0]*\0": old_version}) as redshift:
        read(redshift, "-t", "far").refused("Redshift.*--dialect generic")
        if engine.startswith("odbc"):
            assert len(read(redshift, "-t", "far", "--dialect", "generic").ok().result.rows) == 900


def refusal_until(setting, message):
    def rewrite(match, earlier):
        is_set = any(setting in sql for sql in earlier)
        return match[0] if is_set else f"SIGNAL SQLSTATE '42000' SET MESSAGE_TEXT = '{message}'"

    return rewrite


@MARIADB
def test_tidb_is_read_with_one_statement(db):
    rules = {
        r"VERSION\(\)": "'8.0.11-TiDB-v8.5.0, played by MariaDB'",
        "^.*READ ONLY.*$": refusal_until(
            "tidb_enable_noop_functions", "READ ONLY has only noop implementation"
        ),
        "^SET tidb_.*|^LOCK TABLES.*": "DO 0",
    }
    with Rewriter(db, rules) as tidb:
        warning = check_table(tidb, "far", "-n", 3).fell_back().warning
        assert "TiDB" in warning
        assert "--snapshot off" in warning
        assert check_table(tidb, "far", "-n", 3, "--snapshot", "off").is_parallel


@MARIADB
def test_vitess_streams_and_has_no_snapshot(db, engine):
    rules = {
        r"VERSION\(\)": "'8.0.30-Vitess, played by MariaDB'",
        r"^SELECT (\*|`id`) FROM .*far.*": refusal_until("workload = 'olap'", "Row count exceeded 100"),
        "^SET workload.*": "DO 0",
    }
    with Rewriter(db, rules) as vitess:
        outcome = check(vitess, "SELECT * FROM far", "-t", "far", "-n", 3)
        assert (outcome.is_parallel, outcome.summary["snapshot"]) == (True, "none")
        assert "Vitess" in outcome.warning
        vitess.rules["AND NO CHAIN"] = "AND NO SUCH SYNTAX"
        partread("read", vitess.url, "-t", "far").refused("--dialect generic")

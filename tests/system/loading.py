"""What the tests of copy share."""

import os
import zlib

import pytest
from command import partread

MONTHS = ("--by", "placed", "--per", "month")


# The flags of copy that verify takes too, each with a value.
SHARED = {
    flag: flag
    for flag in [
        "-t",
        "-q",
        "--where",
        "--exclude",
        "--columns",
        "--by",
        "--per",
        "--zone",
        "--from",
        "--to",
        "--zero-dates",
    ]
}
SHARED["--into"] = "--target-table"
WITHOUT_BEARING = ("-j", "-n", "--mode", "--types")


def again(*values):
    """A test's parameters that take no new path through the code, and so are left to the release build."""
    return pytest.param(*values, marks=pytest.mark.release)


def verify_new_tables(source, target, outcome, args):
    """One test in four does this, or with PARTREAD_VERIFY_COPIES set, every one."""
    flags = list(zip(args[::2], args[1::2], strict=False))
    is_chosen = zlib.crc32(os.environ["PYTEST_CURRENT_TEST"].encode()) % 4 == 0
    is_new = {item["action"] for item in outcome.summary["outputs"]} == {"create"}
    is_plain = len(args) % 2 == 0 and all(flag in SHARED or flag in WITHOUT_BEARING for flag, _ in flags)
    if not ((is_chosen or "PARTREAD_VERIFY_COPIES" in os.environ) and is_new and is_plain):
        return
    # Earlier loads may have left other tables of the family.
    if "--by" not in args or tables(target) == set(outputs(outcome)):
        shared = [word for flag, value in flags if flag in SHARED for word in (SHARED[flag], value)]
        checked = partread("verify", source.url, target.url, *shared, "--show-values")
        assert checked.code == 0, f"{checked}\n{checked.out[:1000]}"


def copy(source, target, *args, **options):
    outcome = partread("copy", source.url, target.url, *args, **options)
    if outcome.code == 0 and outcome.summary is not None and outcome.summary["outputs"] and not options:
        verify_new_tables(source, target, outcome, args)
    return outcome


def tables(db):
    sql = {
        "postgresql": "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
        "mysql": "SELECT table_name FROM information_schema.tables WHERE table_schema = database() "
        "AND table_type = 'BASE TABLE'",
        "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
    }[db.family]
    return {name for (name,) in db.query(sql).rows}


def contents(db, staging=True):
    """Every table's rows, in order."""
    names = sorted(name for name in tables(db) if staging or not name.startswith("partread_stage_"))
    results = db.query_each([f"SELECT * FROM {db.quote(name)}" for name in names]) if names else []
    return {name: sorted(result.rows, key=repr) for name, result in zip(names, results, strict=True)}


def rows_of(db, sql):
    return sorted(db.query(sql).rows, key=repr)


def ids(db, table="e"):
    return sorted(int(row[0]) for row in db.query(f"SELECT id FROM {table}").rows)


def by_suffix(rows, suffix_of, stem="orders"):
    expected = {}
    for row in rows:
        expected.setdefault(f"{stem}_{suffix_of(row) or 'default'}", []).append(row)
    return expected


def outputs(outcome):
    return {item["name"]: (item["action"], item["rows"]) for item in outcome.summary["outputs"]}


def rows_in(db, parent, partition):
    place = db.quote(partition)
    place = place if db.family == "postgresql" else f"{parent} PARTITION ({place})"
    return int(db.value(f"SELECT count(*) FROM {place}"))


def changes(outcome, table="t"):
    """The rows that a mirror has inserted, updated and deleted."""
    listed = outcome.ok().summary["outputs"]
    # A parent's line also counts the rows of its new partitions.
    listed = [item for item in listed if item["name"] == table] or listed
    return tuple(
        sum(item.get(name, item["rows"] * (name == "inserted")) for item in listed)
        for name in ("inserted", "updated", "deleted")
    )


def table_changes(outcome):
    names = ("inserted", "updated", "deleted")
    return {item["name"]: tuple(item[name] for name in names) for item in outcome.ok().summary["tables"]}


def routed_rows(db, stem, columns="*"):
    """Those of a partitioned table, or else of all the tables for periods or values."""
    found = tables(db)
    names = [stem] if stem in found else [name for name in found if name.startswith(f"{stem}_")]
    return rows_of(db, " UNION ALL ".join(f"SELECT {columns} FROM {db.quote(name)}" for name in names))

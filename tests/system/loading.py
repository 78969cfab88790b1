"""What the tests of copy share."""

from command import partread

MONTHS = ("--by", "placed", "--per", "month")


def copy(source, target, *args, **options):
    return partread("copy", source.url, target.url, *args, **options)


def tables(db):
    sql = {
        "postgresql": "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
        "mysql": "SELECT table_name FROM information_schema.tables WHERE table_schema = database() "
        "AND table_type = 'BASE TABLE'",
        "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
    }[db.family]
    return {name for (name,) in db.query(sql).rows}


def contents(db, staging=True):
    """Every table's rows, in order."""
    names = sorted(name for name in tables(db) if staging or not name.startswith("partread_stage_"))
    results = db.query_each([f"SELECT * FROM {db.quote(name)}" for name in names]) if names else []
    return {name: sorted(result.rows, key=repr) for name, result in zip(names, results, strict=True)}


def rows_of(db, sql):
    return sorted(db.query(sql).rows, key=repr)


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

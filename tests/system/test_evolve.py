"""--evolve: the target gets the source's new columns, filled, and types that are wide enough."""

from pathlib import Path

import pytest
from command import partread
from loading import MONTHS, again, contents, routed_rows, rows_of
from targets import sqlite_source

pytestmark = pytest.mark.newest

WATERMARK = ("--watermark", "changed", "--state", "t.json")
ROWS = [(1, "2024-01-10", "new", 1), (2, "2024-02-20", "new", 2), (3, "2024-03-05", "paid", 3)]


@pytest.fixture
def source(connect):
    made = sqlite_source(
        connect, "CREATE TABLE t (id INTEGER PRIMARY KEY, placed DATE NOT NULL, status TEXT, changed INT)"
    )
    made.insert("t", ROWS)
    return made


def load(source, db, *flags):
    return partread("copy", source.url, db.url, "-t", "t", *flags)


def add_column(source):
    source.execute('ALTER TABLE t ADD COLUMN "it\'s {new}" TEXT', "UPDATE t SET \"it's {new}\" = 'n' || id")


@pytest.mark.parametrize(
    "routing",
    [again(()), MONTHS, (*MONTHS, "--native"), again(("--by", "status"))],
    ids=["one", "months", "native", "values"],
)
@pytest.mark.parametrize(
    "mode",
    [again(("replace",)), ("mirror", *WATERMARK), again(("upsert", *WATERMARK))],
    ids=lambda mode: mode[0],
)
def test_a_new_column_is_added_and_filled(source, db, routing, mode):
    if "--native" in routing and db.family == "sqlite":
        pytest.skip("SQLite has no partitions")
    flags = (*routing, "--mode", *mode)
    load(source, db, *flags).ok()
    add_column(source)
    before = contents(db)
    load(source, db, *flags).refused("no column it's {new}.*--evolve")
    assert "adds the column it's {new}" in load(source, db, *flags, "--evolve", "--dry-run").ok().warning
    assert contents(db) == before
    source.execute("INSERT INTO t VALUES (4, '2024-04-01', 'sent', 4, 'n4')")
    load(source, db, *flags, "--evolve", "--verify").ok()
    assert routed_rows(db, "t") == rows_of(source, "SELECT * FROM t")
    assert load(source, db, *flags, "--evolve").ok().summary["rows"] <= (4 if mode == ("replace",) else 1)


@pytest.mark.release
@pytest.mark.parametrize("flags", [(), ("--evolve",)])
def test_a_column_that_is_there_but_was_never_filled(source, db, flags):
    """That is what a kill leaves on MySQL."""
    load(source, db, "--mode", "mirror", *WATERMARK).ok()
    add_column(source)
    db.execute(f"""ALTER TABLE t ADD COLUMN {db.quote("it's {new}")} text""")
    load(source, db, "--mode", "mirror", *WATERMARK, *flags).ok()
    assert rows_of(db, "SELECT * FROM t") == rows_of(source, "SELECT * FROM t")


def test_a_load_that_cannot_fill_the_column_is_refused(source, db):
    load(source, db).ok()
    load(source, db, "--into", "m", *MONTHS).ok()
    add_column(source)
    before = contents(db)
    load(source, db, "--evolve").refused("would leave unfilled.*--mode upsert or mirror")
    for mode in ("replace", "mirror"):
        load(
            source,
            db,
            "--into",
            "m",
            *MONTHS,
            "--mode",
            mode,
            "--from",
            "2024-01",
            "--to",
            "2024-02",
            "--evolve",
        ).refused("would leave unfilled")
    assert contents(db) == before
    db.execute("DELETE FROM t")
    load(source, db, "--evolve").ok()
    assert rows_of(db, "SELECT * FROM t") == rows_of(source, "SELECT * FROM t")


@pytest.mark.release
def test_tables_with_like_names_do_not_evolve(source, db):
    load(source, db, "--into", "t_backup").ok()
    db.execute("CREATE TABLE t_items (id integer, sku integer)")
    load(source, db, "--by", "status").ok()
    before = contents(db)
    add_column(source)
    load(source, db, "--by", "status", "--mode", "mirror", "--evolve").ok()
    assert contents(db)["t_backup"] == before["t_backup"]
    assert len(db.query("SELECT t_items.* FROM t_new LEFT JOIN t_items ON 1 = 0").rows[0]) == 2


def test_a_table_whose_value_has_no_rows_left_evolves_too(source, db):
    flags = ("--by", "status", "--mode", "mirror", "--evolve")
    load(source, db, *flags).ok()
    source.execute("UPDATE t SET status = 'new'")
    load(source, db, *flags).ok()
    add_column(source)
    load(source, db, *flags).ok()
    partread("verify", source.url, db.url, "-t", "t", "--by", "status").ok()


def test_a_column_that_the_source_has_dropped_takes_null(source, db):
    load(source, db).ok()
    source.execute("INSERT INTO t (id, placed) VALUES (4, '2024-01-01')")
    load(source, db, "--mode", "mirror", "--evolve", "--columns", "id,status").refused("placed")
    source.execute("ALTER TABLE t DROP COLUMN placed")
    load(source, db, "--mode", "mirror", "--evolve").ok()
    assert rows_of(db, "SELECT id, placed FROM t") == [*((str(row[0]), row[1]) for row in ROWS), ("4", None)]


@pytest.mark.only("mariadb", "mysql")
def test_mysqls_clocks_and_long_texts_widen(connect, db):
    source = connect("mariadb").create("given")
    clock = "NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP"
    db.execute(
        f"CREATE TABLE t (id integer PRIMARY KEY, a timestamp {clock}, b datetime {clock}, "
        "c tinytext, d blob, e mediumtext)"
    )
    source.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, a timestamp(3) NULL, b datetime(6) NOT NULL, "
        "c text, d longblob, e text)",
        "INSERT INTO t VALUES (1, '2024-01-01 10:00:00.125', '2024-01-01 10:00:00.000001', "
        "repeat('c', 300), repeat('d', 70000), '')",
    )
    load(source, db, "--mode", "mirror", "--evolve").ok()
    assert contents(db) == contents(source)
    definition = db.query("SHOW CREATE TABLE t").rows[0][1].lower()
    assert "default current_timestamp(6) on update current_timestamp(6)" in definition
    assert "`e` mediumtext" in definition


@pytest.mark.release
@pytest.mark.only("postgresql", "sqlite")
def test_a_load_that_fails_takes_its_column_back(source, db):
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY CHECK (id < 4), placed date, status text, changed integer)"
    )
    load(source, db).ok()
    before = contents(db)
    add_column(source)
    source.execute("INSERT INTO t (id, placed) VALUES (4, '2024-01-01')")
    load(source, db, "--mode", "mirror", "--evolve").refused("check")
    assert contents(db) == before


@pytest.mark.parametrize("kind", [again("postgresql"), "mariadb"])
def test_types_widen_and_never_narrow(connect, db, kind):
    source = connect(kind).create("given")
    stamp = {"postgresql": "timestamp", "mysql": "datetime", "sqlite": "datetime"}
    source.execute(
        "CREATE TABLE t (id bigint PRIMARY KEY, v varchar(20), w varchar(3), d decimal(8,4), n integer, "
        f"s {stamp[source.family]}(3), k varchar(2000))",
        f"INSERT INTO t VALUES (5000000000, '{'v' * 20}', 'w', 1.2345, NULL, '2024-01-01 "
        f"10:00:00.125', '{'k' * 1500}')",
    )
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, v varchar(5) NOT NULL DEFAULT 'a, (b', "
        "w varchar(30), d decimal(10,2), "
        f"n smallint NOT NULL DEFAULT 7, s {stamp[db.family]}(0), k varchar(9), own integer)",
        "CREATE INDEX by_v ON t (v)",
        f"INSERT INTO t (id, w, d) VALUES (1, '{'w' * 30}', 12345678.25)",
    )
    load(source, db).refused("cannot")
    load(source, db, "--evolve", "--verify").ok()
    db.execute(f"INSERT INTO t (id, w, d) VALUES (2, '{'w' * 30}', 12345678.25)")
    assert rows_of(db, "SELECT id, v, n FROM t WHERE id < 3 AND d = 12345678.25") == [
        ("1", "a, (b", "7"),
        ("2", "a, (b", "7"),
    ]
    assert "widens" not in load(source, db, "--evolve", "--dry-run").ok().warning
    if db.family == "sqlite":
        assert db.value("PRAGMA integrity_check") == "ok"


@pytest.mark.release
@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "sqlite"])
def test_a_table_that_was_just_made_needs_no_change(connect, db, kind):
    source = connect(kind).create("given")
    own = ", m mediumint unsigned, y year, e enum('a'), t tinytext, z blob" * (kind == "mariadb")
    source.execute(
        "CREATE TABLE t (id serial PRIMARY KEY, a text, b boolean NOT NULL, c char(3), d decimal(40,2), "
        f"f float, j json, s timestamp NULL, u varchar(900) UNIQUE, n numeric{own})"
    )
    load(source, db).ok()
    assert "--evolve" not in load(source, db, "--evolve", "--dry-run").ok().warning


@pytest.mark.parametrize("kind", [again("postgresql"), "mariadb"])
def test_an_enum_gains_labels(connect, db, kind):
    source = connect(kind).create("given")
    if source.family == "postgresql":
        source.execute(
            "CREATE TYPE size AS ENUM ('s', 'l')", "CREATE TABLE t (id int PRIMARY KEY, v size NOT NULL)"
        )
        changes = [
            "ALTER TYPE size ADD VALUE 'it''s m' BEFORE 'l'",
            "ALTER TYPE size ADD VALUE 'xs' BEFORE 's'",
        ]
    else:
        source.execute("CREATE TABLE t (id int PRIMARY KEY, v enum('s', 'l') NOT NULL)")
        changes = ["ALTER TABLE t MODIFY v enum('xs', 's', 'it''s m', 'l') NOT NULL"]
    source.insert("t", [(2, "s"), (4, "l")])
    load(source, db, "--mode", "mirror").ok()
    source.execute(*changes)
    source.insert("t", [(1, "xs"), (3, "it's m")])
    load(source, db, "--mode", "mirror").refused("label|enum|check")
    load(source, db, "--mode", "mirror", "--evolve", "--verify").ok()
    order = "id" if db.family == "sqlite" else "v"
    assert (
        db.query(f"SELECT * FROM t ORDER BY {order}").rows == source.query("SELECT * FROM t ORDER BY id").rows
    )


def folder_rows():
    files = sorted(Path("out").glob("*/*.csv"))
    assert len({path.read_text().splitlines()[0] for path in files}) == 1
    return sorted(tuple(line.split(",")) for path in files for line in path.read_text().splitlines()[1:])


@pytest.mark.parametrize("mode", [("replace",), ("append", *WATERMARK)], ids=lambda mode: mode[0])
def test_a_folder_is_written_anew(source, mode):
    flags = ("read", source.url, "-t", "t", *MONTHS, "-o", "out/", "--mode", *mode)
    partread(*flags).ok()
    add_column(source)
    partread(*flags).refused("--evolve")
    source.execute("UPDATE t SET id = -3, placed = '2024-02-01' WHERE id = 3")
    partread(*flags, "--evolve").refused("2024-03 has rows that this run does not bring again")
    source.execute("UPDATE t SET id = 3, placed = '2024-03-05' WHERE id = -3")
    for key in (4, 5):
        source.execute(f"INSERT INTO t VALUES ({key}, '2024-03-09', 'new', {key}, 'x')")
        partread(*flags, "--evolve").ok()
        assert folder_rows() == rows_of(source, "SELECT * FROM t")


def test_a_folder_loses_no_row_and_no_column(source):
    flags = ("read", source.url, "-t", "t", *MONTHS, "-o", "out/", "--evolve", "--mode")
    partread(*flags, "append", *WATERMARK).ok()
    before = folder_rows()
    partread(*flags, "replace", "--columns", "id,placed").refused("was written with columns")
    add_column(source)
    partread(*flags, "append").refused("does not bring again")
    source.execute("UPDATE t SET changed = 9 WHERE id = 1")
    partread(*flags, "append", *WATERMARK).refused("2024-01 has rows")
    assert folder_rows() == before

"""copy into tables that refer to each other, in whatever order they are named, and with no superuser."""

from pathlib import Path

import pytest
from command import partread
from loading import again, contents, ids, table_changes
from targets import sqlite_source

pytestmark = pytest.mark.newest

TABLES = {
    "sale": "id integer PRIMARY KEY, staff integer NOT NULL, changed integer",
    "staff": "id integer PRIMARY KEY, store integer NOT NULL, boss integer",
    "store": "id integer PRIMARY KEY, manager integer NOT NULL UNIQUE, city integer NOT NULL",
    "city": "id integer PRIMARY KEY, name varchar(20) NOT NULL UNIQUE",
}
KEYS = [
    ("sale", "staff", "staff"),
    ("staff", "store", "store"),
    ("staff", "boss", "staff"),
    ("store", "manager", "staff"),
    ("store", "city", "city"),
]
FIRST = {
    "city": [(1, "Oslo"), (2, "Rome")],
    "store": [(1, 1, 1), (2, 2, 2)],
    "staff": [(1, 1, 2), (2, 2, None), (3, 2, 2)],
    "sale": [(1, 1, 1), (2, 3, 1)],
}
# Rome gets a new key, the managers swap, a store opens with its manager, and a clerk's sale goes to another.
SECOND = {
    "city": [(1, "Oslo"), (3, "Rome")],
    "store": [(1, 2, 1), (2, 1, 3), (3, 4, 3)],
    "staff": [(1, 2, 4), (2, 1, None), (4, 3, 2)],
    "sale": [(1, 1, 1), (2, 4, 2), (3, 4, 2)],
}
THIRD = {"city": [(1, "Oslo")], "store": [(1, 2, 1)], "staff": [(2, 1, None)], "sale": [(3, 2, 3)]}
CODED = "id integer PRIMARY KEY, code varchar(9) NOT NULL UNIQUE"
ALL = [word for name in TABLES for word in ("-t", name)]


@pytest.fixture
def source(connect):
    return sqlite_source(connect, *(f"CREATE TABLE {name} ({columns})" for name, columns in TABLES.items()))


def fill(source, rows):
    for name in TABLES:
        source.execute(f"DELETE FROM {name}")
        source.insert(name, rows[name])


def make_target(db, action="NO ACTION"):
    """Gives the target's URL and flags, for a user who owns nothing."""
    keys = [
        (name, f"FOREIGN KEY ({column}) REFERENCES {parent} (id) ON DELETE {action}")
        for name, column, parent in KEYS
    ]
    if db.family == "sqlite":
        for name, columns in TABLES.items():
            db.execute(
                f"CREATE TABLE {name} ({', '.join([columns, *(key for own, key in keys if own == name)])})"
            )
        return (db.url, *("--target-setup", "PRAGMA foreign_keys = 1") * (action != "NO ACTION"))
    db.execute(
        *(f"CREATE TABLE {name} ({columns})" for name, columns in TABLES.items()),
        *(f"ALTER TABLE {name} ADD {key}" for name, key in keys),
    )
    if db.family == "mysql":
        db.execute(
            f"CREATE USER IF NOT EXISTS keeper IDENTIFIED BY '{db.password}'",
            f"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, CREATE TEMPORARY TABLES ON {db.name}.* TO keeper",
        )
    else:
        if not db.query("SELECT 1 FROM pg_roles WHERE rolname = 'keeper'").rows:
            db.execute(f"CREATE ROLE keeper LOGIN PASSWORD '{db.password}'")
        db.execute(
            "GRANT CREATE ON SCHEMA public TO keeper",
            "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO keeper",
        )
    return (db.but(user="keeper").url,)


def assert_equal(source, db):
    found = contents(db)
    assert {name: found[name] for name in TABLES} == contents(source)


@pytest.mark.parametrize("action", [again("NO ACTION"), again("RESTRICT"), "CASCADE"])
@pytest.mark.parametrize("mode", ["mirror", "replace"])
def test_each_night_ends_equal(source, db, mode, action):
    target = make_target(db, action)
    counts = []
    for rows in (FIRST, SECOND, THIRD):
        fill(source, rows)
        counts.append(table_changes(partread("copy", source.url, *target, *ALL, "--mode", mode, "--verify")))
        assert_equal(source, db)
    mirrored = {"sale": (1, 1, 0), "staff": (1, 2, 1), "store": (1, 2, 0), "city": (1, 0, 1)}
    replaced = {name: (len(SECOND[name]), 0, len(FIRST[name])) for name in TABLES}
    assert counts[1] == (mirrored if mode == "mirror" else replaced)


@pytest.mark.odbc
def test_an_append_and_an_upsert(source, db):
    target = make_target(db, "RESTRICT")
    fill(source, FIRST)
    assert table_changes(partread("copy", source.url, *target, *ALL))["staff"] == (3, 0, 0)
    fill(
        source,
        {**SECOND, "city": [(1, "Rome"), (2, "Oslo"), (3, "Bern")], "staff": [*SECOND["staff"], (3, 2, 2)]},
    )
    assert table_changes(partread("copy", source.url, *target, *ALL, "--mode", "upsert"))["staff"] == (
        1,
        3,
        0,
    )
    assert_equal(source, db)


@pytest.mark.parametrize("action", ["NO ACTION", again("CASCADE")])
@pytest.mark.parametrize("mode", ["mirror", again("replace")])
@pytest.mark.odbc
def test_a_row_that_breaks_a_key_changes_nothing(source, db, mode, action):
    target = make_target(db, action)
    fill(source, FIRST)
    partread("copy", source.url, *target, *ALL).ok()
    before = contents(db)
    for fault in (
        "DELETE FROM city WHERE id = 1",
        "DELETE FROM staff WHERE id = 3",
        "UPDATE store SET manager = 9 WHERE id = 1",
    ):
        fill(source, FIRST)
        source.execute(fault)
        partread("copy", source.url, *target, *ALL, "--mode", mode).refused("foreign key")
        assert contents(db) == before, fault


@pytest.mark.parametrize("parent", [again("city"), "staff"])
@pytest.mark.parametrize("action", ["CASCADE", again("SET NULL")])
def test_a_cascade_does_not_leave_the_run(source, db, action, parent):
    target = make_target(db, "CASCADE")
    db.execute(
        f"CREATE TABLE note (id integer, FOREIGN KEY (id) REFERENCES {parent} (id) ON DELETE {action})"
    )
    if db.family == "postgresql":
        db.execute("GRANT SELECT ON note TO keeper")
    fill(source, FIRST)
    partread("copy", source.url, *target, *ALL).ok()
    db.execute("INSERT INTO note VALUES (1)")
    partread("copy", source.url, *target, *ALL, "--mode", "replace").refused("note.*foreign key")
    fill(source, SECOND)
    partread("copy", source.url, *target, *ALL, "--mode", "mirror").ok()
    db.execute(f"INSERT INTO note VALUES ({3 if parent == 'city' else 4})")
    before = contents(db)
    fill(source, THIRD)
    partread("copy", source.url, *target, *ALL, "--mode", "mirror").refused("note")
    assert contents(db) == before


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("hiding", [again("sale"), "note"])
def test_rows_that_a_policy_hides_are_neither_left_nor_lost(source, db, hiding):
    db.execute("CREATE TABLE note (id integer)")
    target = make_target(db)
    fill(source, FIRST)
    partread("copy", source.url, *target, *ALL).ok()
    db.execute(
        "ALTER TABLE note ADD FOREIGN KEY (id) REFERENCES sale ON DELETE CASCADE",
        "INSERT INTO note VALUES (2)",
        f"ALTER TABLE {hiding} ENABLE ROW LEVEL SECURITY",
        f"CREATE POLICY some_rows ON {hiding} USING (id = 1)",
    )
    before = contents(db)
    source.execute("DELETE FROM sale WHERE id = 2")
    partread("copy", source.url, *target, "-t", "sale", "--mode", "mirror").refused("BYPASSRLS")
    assert contents(db) == before


@pytest.mark.odbc
def test_tables_that_are_replaced_beside_one_with_a_watermark(source, db):
    url, *setup = make_target(db, "CASCADE")
    Path("n.ini").write_text(
        "[partread]\nmode = replace\n[table sale]\nmode = mirror\nwatermark = changed\nstate = sale.json\n"
        "[table staff]\n[table store]\n[table city]\n"
    )
    for rows in (FIRST, SECOND, THIRD):
        fill(source, rows)
        partread("copy", source.url, url, *setup, "--config", "n.ini", "--verify").ok()
        assert_equal(source, db)
    # The source's own cascade would change a sale in this way, unseen by the watermark.
    source.execute(
        "INSERT INTO sale VALUES (4, 2, 9)",
        "INSERT INTO staff VALUES (5, 1, NULL)",
        "UPDATE sale SET staff = 5 WHERE id = 3",
        "UPDATE sale SET changed = 4 WHERE id = 3",
    )
    partread("copy", source.url, url, *setup, "--config", "n.ini").ok()
    source.execute("UPDATE sale SET staff = 2", "DELETE FROM staff WHERE id = 5")
    assert "all rows are read" in partread("copy", source.url, url, *setup, "--config", "n.ini").ok().warning
    assert_equal(source, db)


@pytest.mark.release
def test_a_table_that_refers_to_itself_is_mirrored(connect, db):
    source = sqlite_source(connect, "CREATE TABLE e (id INTEGER PRIMARY KEY, boss INT)")
    db.execute(
        "CREATE TABLE e (id integer PRIMARY KEY, boss integer, FOREIGN KEY (boss) "
        "REFERENCES e (id) ON DELETE CASCADE)"
    )
    setup = ("--target-setup", "PRAGMA foreign_keys = 1") * (db.family == "sqlite")
    for rows in ([(1, 2), (2, 3), (3, None), (4, 1)], [(4, 5), (5, 3), (3, None)]):
        source.execute("DELETE FROM e")
        source.insert("e", rows)
        partread("copy", source.url, db.url, "-t", "e", "--mode", "mirror", *setup).ok()
        assert contents(db) == contents(source)
    source.execute("DELETE FROM e WHERE id = 5")
    partread("copy", source.url, db.url, "-t", "e", "--mode", "mirror", *setup).refused("foreign key")
    assert ids(db) == [3, 4, 5]


def coded(connect, db, child):
    """A key that passes a changed code on to c, on the target alone."""
    source = sqlite_source(connect, f"CREATE TABLE p ({CODED})", f"CREATE TABLE c ({child})")
    source.execute("INSERT INTO p VALUES (1, 'a'), (2, 'b')", "INSERT INTO c VALUES (1, 'a')")
    db.execute(
        f"CREATE TABLE p ({CODED})",
        f"CREATE TABLE c ({child}, FOREIGN KEY (code) REFERENCES p (code) ON UPDATE CASCADE)",
    )
    copy = (
        "copy",
        source.url,
        db.url,
        *("--target-setup", "PRAGMA foreign_keys = 1") * (db.family == "sqlite"),
    )
    partread(*copy, "--all").ok()
    return source, copy


def test_a_cascade_into_a_table_with_no_key_is_put_right(connect, db):
    source, copy = coded(connect, db, "id integer, code varchar(9)")
    source.execute("UPDATE p SET code = 'c' WHERE id = 1", "INSERT INTO p VALUES (3, 'a')")
    partread(*copy, "--all", "--mode", "mirror").ok()
    assert contents(db) == contents(source)


@pytest.mark.parametrize("mode", ["mirror", again("upsert")])
def test_a_swap_leaves_no_row_with_another_parent(connect, db, mode):
    source, copy = coded(connect, db, "id integer PRIMARY KEY, code varchar(9)")
    source.execute("DELETE FROM p", "INSERT INTO p VALUES (1, 'b'), (2, 'a')", "UPDATE c SET code = 'b'")
    before = contents(db)
    partread(*copy, "-t", "p", "--mode", mode).refused("would not follow.*mirror that table")
    assert contents(db) == before
    partread(*copy, "--all", "--mode", "mirror").ok()
    assert contents(db) == contents(source)


@pytest.mark.parametrize("key", ["PRIMARY KEY", again("")])
def test_a_trigger_that_changes_an_earlier_table_is_refused(connect, db, key):
    made = (f"CREATE TABLE a (id integer {key}, n integer)", "CREATE TABLE b (id integer PRIMARY KEY)")
    source = sqlite_source(connect, *made, "INSERT INTO a VALUES (1, 1)", "INSERT INTO b VALUES (1)")
    count = "UPDATE a SET n = n + 1"
    body = {"postgresql": "EXECUTE FUNCTION tally()", "mysql": count, "sqlite": f"BEGIN {count}; END"}
    if db.family == "postgresql":
        db.execute(
            f"CREATE FUNCTION tally() RETURNS trigger AS 'BEGIN {count}; RETURN NEW; END' LANGUAGE plpgsql"
        )
    db.execute(*made, f"CREATE TRIGGER tally AFTER INSERT ON b FOR EACH ROW {body[db.family]}")
    copy = ("copy", source.url, db.url, "-t", "a", "-t", "b", "--mode", "mirror")
    partread(*copy).refused("cannot mirror a.*trigger")
    db.execute("INSERT INTO b VALUES (1), (2)")
    partread(*copy).ok()
    assert contents(db) == contents(source)

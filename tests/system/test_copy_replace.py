"""A replace removes the rows that were meant, says how many, and changes no other table."""

from pathlib import Path

import pytest
from command import partread
from loading import MONTHS, contents, ids

pytestmark = pytest.mark.newest

REPLACE = ("--mode", "replace")
MYSQL = pytest.mark.only("mysql")


@pytest.fixture
def source(connect):
    made = connect("sqlite").create("replacing")
    made.execute("CREATE TABLE t (id integer PRIMARY KEY, placed date, plan varchar(9), parent integer)")
    made.insert("t", [(1, "2024-03-01", "a", 3), (2, "2024-03-20", "a", 1), (3, "2024-04-02", None, None)])
    return made


def load(source, db, *flags):
    return partread("copy", source.url, db.url, "-t", "t", *flags)


FILTERS = [
    ("--where", "id = 2"),
    ("--exclude", "id <> 2"),
    ("--then", "filter id = 2"),
    ("-k", "id", "--values", "2"),
]


@pytest.mark.parametrize("narrowed", FILTERS, ids=lambda flags: flags[0])
@pytest.mark.parametrize(
    "routing", [MONTHS, ("--by", "plan"), ("--into-field", "plan")], ids=lambda flags: flags[1]
)
def test_a_filter_needs_leave_where_there_are_rows(source, db, narrowed, routing):
    load(source, db, *routing, *REPLACE, *narrowed).ok()
    load(source, db, *routing, *REPLACE).ok()
    before = contents(db)
    load(source, db, *routing, *REPLACE, *narrowed).refused("all 2 rows.*--allow-filter")
    assert contents(db) == before
    outcome = load(source, db, *routing, *REPLACE, *narrowed, "--allow-filter").ok()
    assert [(item["rows"], item["deleted"]) for item in outcome.summary["outputs"]] == [(1, 2)]


@pytest.mark.only("postgresql", "mysql")
def test_a_filter_needs_leave_for_a_partition(source, db):
    load(source, db, *MONTHS, "--native", "--where", "id <> 2").ok()
    load(source, db, *MONTHS, *REPLACE, *FILTERS[0]).refused("all 1 rows of t_202403")
    load(source, db, *MONTHS, *REPLACE, *FILTERS[0], "--from", "2024-03", "--to", "2024-03").ok()
    assert ids(db, "t") == [2, 3]


def test_a_filter_needs_leave_for_a_subfolder(source):
    def export(*flags):
        return partread("read", source.url, "-t", "t", *MONTHS, "-o", "out/", *flags)

    export().ok()
    before = Path("out/_manifest.json").read_text()
    export(*REPLACE, *FILTERS[0]).refused("all 2 rows of placed_month=2024-03.*--allow-filter")
    dry = export(*REPLACE, *FILTERS[0], "--allow-filter", "--dry-run").ok()
    assert (dry.out.split()[2:], "would remove 2 earlier rows" in dry.err) == ([b"1", b"2"], True)
    assert Path("out/_manifest.json").read_text() == before
    assert "removed 2 earlier rows" in export(*REPLACE, *FILTERS[0], "--allow-filter").ok().err


def test_one_table_says_how_many_rows_go(source, db):
    load(source, db).ok()
    assert load(source, db, *REPLACE, *FILTERS[0], "--dry-run").ok().out == b"replace\tt\t1\t3\n"
    assert "removed 3 earlier rows" in load(source, db, *REPLACE, *FILTERS[0]).ok().err


@pytest.mark.parametrize("values", [(None, "default"), ("default", None)])
def test_null_and_the_word_default_keep_their_rows(source, db, values):
    for number, value in enumerate(values):
        source.execute("DELETE FROM t")
        source.insert("t", [(number, None, value, None)])
        outcome = load(source, db, "--by", "plan", *REPLACE)
    outcome.refused("rows with another plan")
    assert ids(db, "t_default") == [0]


def test_the_word_default_needs_its_column(source, db):
    source.execute("UPDATE t SET plan = 'default'")
    load(source, db, "--by", "plan", "--drop-by").refused("table for NULL")


@pytest.mark.parametrize("action", ["NO ACTION", "CASCADE", "SET NULL"])
def test_a_table_that_refers_to_itself(source, db, action):
    setup = ("--target-setup", "PRAGMA foreign_keys = 1") if db.family == "sqlite" else ()
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, placed date, plan varchar(9), parent integer, "
        f"FOREIGN KEY (parent) REFERENCES t (id) ON DELETE {action})",
        "INSERT INTO t (id, parent) VALUES (1, NULL), (8, 1), (9, 8)",
    )
    load(source, db, *REPLACE, *setup, "--where", "id < 3").failed(2, "(?i)foreign key")
    assert ids(db, "t") == [1, 8, 9]
    load(source, db, *REPLACE, *setup).ok()
    assert ids(db, "t") == [1, 2, 3]


@MYSQL
def test_another_tables_key_holds_beside_a_tables_own(source, db):
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, placed date, plan varchar(9), parent int, "
        "FOREIGN KEY (parent) REFERENCES t (id))",
        "CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id))",
        "INSERT INTO t (id) VALUES (1), (9)",
        "INSERT INTO child VALUES (9)",
    )
    load(source, db, *REPLACE).refused("'9' breaks the foreign key.*child")
    db.execute("UPDATE child SET id = 1")
    load(source, db, *REPLACE).ok()
    assert (ids(db, "t"), ids(db, "child")) == ([1, 2, 3], [1])


def filler(db):
    db.execute(
        "DROP USER IF EXISTS replacer",
        f"CREATE USER replacer IDENTIFIED BY '{db.password}'",
        "GRANT SELECT, INSERT, DELETE, TRIGGER ON t TO replacer",
    )
    return db.but(user="replacer")


@MYSQL
@pytest.mark.parametrize("action", ["CASCADE", "SET NULL", "RESTRICT"])
def test_a_foreign_key_that_the_user_cannot_see(source, db, action):
    load(source, db).ok()
    load(source, filler(db), *REPLACE).ok()
    db.execute(
        f"CREATE TABLE hidden (id bigint, FOREIGN KEY (id) REFERENCES t (id) ON DELETE {action})",
        "INSERT INTO hidden VALUES (1)",
    )
    before = contents(db)
    load(source, filler(db), *REPLACE, *FILTERS[0]).refused("foreign key")
    assert contents(db) == before


@MYSQL
def test_no_hidden_key_cascades_where_a_trigger_masks_it(source, db):
    load(source, db).ok()
    db.execute(
        "CREATE TABLE log (id bigint)",
        "CREATE TRIGGER noting AFTER DELETE ON t FOR EACH ROW INSERT INTO log VALUES (OLD.id)",
        "CREATE TABLE hidden (id bigint, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
        "INSERT INTO hidden VALUES (1)",
    )
    load(source, filler(db), *REPLACE).ok()
    assert (ids(db, "hidden"), ids(db, "log")) == ([1], [1, 2, 3])


@pytest.mark.only("postgresql")
def test_a_tables_heirs_keep_their_rows(source, db):
    load(source, db).ok()
    db.execute("CREATE TABLE heir () INHERITS (t)", "INSERT INTO heir (id) VALUES (9)")
    load(source, db, *REPLACE).refused("inheritance")


@MYSQL
def test_a_value_that_a_collation_takes_for_another_keeps_its_rows(source, db):
    db.execute(
        "CREATE TABLE t (id int, placed date, plan varchar(9), parent int) "
        "PARTITION BY LIST COLUMNS (plan) (PARTITION p VALUES IN ('a', NULL))",
        "INSERT INTO t (id, plan) VALUES (8, 'a'), (9, 'A')",
    )
    load(source, db, "--by", "plan", *REPLACE, "--no-create").ok()
    assert ids(db, "t") == [1, 2, 3, 9]

"""copy --mode mirror: the target ends equal to the source, and only what differs is written."""

import pytest
from command import partread
from loading import MONTHS, again, changes, contents, ids, routed_rows, rows_of, table_changes, tables
from targets import sqlite_source

pytestmark = pytest.mark.newest

MIRROR = ("--mode", "mirror")
WATERMARK = ("--watermark", "changed", "--state", "t.json")
COLUMNS = "id integer PRIMARY KEY, placed date NOT NULL, status varchar(9), changed integer NOT NULL"
ROWS = [
    (1, "2024-01-10", "new", 1),
    (2, "2024-01-20", "new", 2),
    (3, "2024-02-05", "paid", 3),
    (4, "2024-03-05", None, 4),
]


@pytest.fixture
def source(connect):
    made = sqlite_source(connect, f"CREATE TABLE t ({COLUMNS})")
    made.insert("t", ROWS)
    return made


def mirror(source, db, *flags):
    return partread("copy", source.url, db.url, "-t", "t", *MIRROR, *flags)


def routing_for(db, name):
    if name == "native" and db.family == "sqlite":
        pytest.skip("SQLite has no partitions")
    return {"none": (), "months": MONTHS, "native": (*MONTHS, "--native"), "values": ("--by", "status")}[name]


def assert_equal(source, db):
    assert routed_rows(db, "t") == rows_of(source, "SELECT * FROM t")


@pytest.mark.parametrize("watermark", [again(()), WATERMARK], ids=["whole", "watermark"])
@pytest.mark.parametrize("routing", [again("none"), again("months"), "native", "values"])
def test_rows_are_added_changed_moved_and_deleted(source, db, routing, watermark):
    flags = (*routing_for(db, routing), *watermark)
    assert changes(mirror(source, db, *flags)) == (4, 0, 0)
    assert changes(mirror(source, db, *flags, "--verify")) == (0, 0, 0)
    source.execute(
        "DELETE FROM t WHERE id = 4",
        "UPDATE t SET changed = 5 WHERE id = 1",
        "UPDATE t SET placed = '2024-01-01', status = 'new', changed = 6 WHERE id = 3",
        "INSERT INTO t VALUES (5, '2024-01-31', 'new', 7)",
    )
    expected = (2, 1, 2) if routing in ("months", "values") else (1, 2, 1)
    before = contents(db)
    assert changes(mirror(source, db, *flags, "--dry-run")) == expected
    assert contents(db) == before
    night = mirror(source, db, *flags, "--verify")
    assert changes(night) == expected
    assert "read again" not in night.warning
    assert night.summary["rows"] == (3 if watermark else 4)
    assert_equal(source, db)


@pytest.mark.parametrize("routing", [again("none"), "months", again("native")])
@pytest.mark.parametrize("placed", [again("2024-01-02"), "2023-07-01"])
def test_a_row_that_the_watermark_misses_is_found_by_its_key(source, db, routing, placed):
    flags = (*routing_for(db, routing), *WATERMARK, "--retries", 0)
    mirror(source, db, *flags).ok()
    source.execute(f"INSERT INTO t VALUES (9, '{placed}', 'late', 0)", "DELETE FROM t WHERE id = 1")
    night = mirror(source, db, *flags)
    assert changes(night) == (1, 0, 1)
    assert "all are read again" in night.warning
    assert night.summary["rows"] == 4
    assert_equal(source, db)
    assert mirror(source, db, *flags).ok().summary["rows"] == 1


@pytest.mark.odbc
def test_a_watermark_on_a_server_and_through_a_query(connect, db):
    source = connect(db.engine).create("given")
    source.execute(f"CREATE TABLE t ({COLUMNS})")
    source.insert("t", [(n, "2024-01-10", "new", n) for n in range(1, 500)])
    query = (
        "-q",
        "SELECT * FROM t",
        "--into",
        "q",
        "--match-key",
        "id",
        "--watermark",
        "id",
        "--state",
        "q.json",
    )
    for gone in (0, 7, 499):
        source.execute(f"DELETE FROM t WHERE id = {gone}")
        for night in (
            mirror(source, db, *WATERMARK, "-n", 3),
            partread("copy", source.url, db.url, *query, *MIRROR),
        ):
            assert changes(night) == ((0, 0, 1) if gone else (499, 0, 0))
            assert night.summary["rows"] < (200 if gone else 500)
        assert ids(db, "t") == ids(db, "q") == ids(source, "t")


@pytest.mark.parametrize("routing", ["months", "native"])
def test_from_and_to_leave_the_other_periods(source, db, routing):
    flags = routing_for(db, routing)
    mirror(source, db, *flags).ok()
    source.execute("DELETE FROM t WHERE id IN (1, 3)", "UPDATE t SET placed = '2024-04-01' WHERE id = 2")
    mirror(source, db, *flags, "--from", "2024-02", "--to", "2024-04", "--verify").ok()
    assert routed_rows(db, "t", "id, placed") == [
        ("1", "2024-01-10"),
        ("2", "2024-04-01"),
        ("4", "2024-03-05"),
    ]


NEARLY_EQUAL = {
    "postgresql": [
        ("numeric", "1.0", "1.00"),
        ("json", """'{"a":1}'""", """'{"a": 1}'"""),
        ("float8", "0", "'-0'"),
        ("bpchar", "'a'", "'a '"),
        ("interval", "'1 day'", "'24 hours'"),
        ("point[]", "NULL", "'{}'"),
    ],
    "mysql": [
        ("varchar(9) COLLATE utf8mb4_general_ci", "'a'", "'A'"),
        ("varchar(9) COLLATE utf8mb4_bin", "'a'", "'a '"),
        ("float", "16777216", "16777218"),
        ("json", "'[1]'", "'[2]'"),
        ("longtext", "concat(repeat('a', 5000), 'a')", "concat(repeat('a', 5000), 'b')"),
        ("blob", "NULL", "''"),
    ],
    "sqlite": [
        ("", "1", "1.0"),
        ("", "'1'", "1"),
        ("text COLLATE NOCASE", "'a'", "'A'"),
        ("text COLLATE RTRIM", "'a'", "'a '"),
        ("real", "0.1", "0.10000000000000002"),
        ("", "NULL", "''"),
    ],
}


@pytest.mark.parametrize("key", ["PRIMARY KEY", again("")])
@pytest.mark.odbc
def test_values_are_compared_exactly(connect, db, key):
    source = connect(db.engine).create("given")
    cases = dict(zip("abcdef", NEARLY_EQUAL[db.family], strict=True))
    for each in (source, db):
        each.execute(
            *(f"CREATE TABLE {name} (id integer {key}, v {kind})" for name, (kind, _, _) in cases.items())
        )
    source.execute(
        *(f"INSERT INTO {name} VALUES (1, {old}), (2, {old})" for name, (_, old, _) in cases.items())
    )

    def night():
        return set(table_changes(partread("copy", source.url, db.url, "--all", *MIRROR)).values())

    assert night() == {(2, 0, 0)}
    assert night() == {(0, 0, 0)}
    source.execute(*(f"UPDATE {name} SET v = {new} WHERE id = 2" for name, (_, _, new) in cases.items()))
    assert night() == {(0, 1, 0) if key else (2, 0, 2)}
    assert night() == {(0, 0, 0)}
    assert contents(db) == contents(source)


def test_a_key_takes_its_new_spelling_and_two_spellings_are_refused(connect, db):
    kind, old, new = NEARLY_EQUAL[db.family][2 * (db.family == "sqlite")]
    source = sqlite_source(
        connect, "CREATE TABLE t (k TEXT, v INT)", f"INSERT INTO t VALUES ('{old.strip(chr(39))}', 1)"
    )
    db.execute(f"CREATE TABLE t (k {kind} PRIMARY KEY, v int)")
    mirror(source, db).ok()
    source.execute(f"INSERT INTO t VALUES ('{new.strip(chr(39))}', 1)")
    before = contents(db)
    mirror(source, db).refused("key that is unique")
    assert contents(db) == before
    source.execute("DELETE FROM t WHERE rowid = 1")
    assert changes(mirror(source, db)) == (0, 1, 0)
    assert_equal(source, db)


@pytest.mark.odbc
def test_rows_with_no_key_are_a_bag(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (a TEXT, b TEXT, changed INT)")
    source.insert("t", [("x", None, 1), ("x", None, 1), (None, "x", 1)])
    mirror(source, db, *WATERMARK).ok()
    assert changes(mirror(source, db, *WATERMARK)) == (0, 0, 0)
    source.execute("UPDATE t SET a = NULL, b = 'x' WHERE rowid = 1")
    assert changes(mirror(source, db, *WATERMARK, "--verify")) == (3, 0, 3)
    assert_equal(source, db)


def test_the_targets_doubled_and_null_keys_go_and_its_own_columns_stay(source, db):
    db.execute(
        "CREATE TABLE t (id integer, placed date, status varchar(9), changed integer, note varchar(9))"
    )
    db.insert(
        "t",
        [(*ROWS[0], None), (*ROWS[0], None), (None, None, None, None, None), (2, None, None, None, "mine")],
    )
    assert changes(mirror(source, db, "--match-key", "id")) == (3, 1, 3)
    assert rows_of(db, "SELECT id, placed, status, changed FROM t") == rows_of(source, "SELECT * FROM t")
    assert db.value("SELECT note FROM t WHERE id = 2") == "mine"


@pytest.mark.parametrize("index", ["PRIMARY KEY", again("")])
def test_a_few_changes_among_many_rows(connect, db, index):
    source = sqlite_source(connect, "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, v TEXT)")
    source.execute(f"INSERT INTO t SELECT n, nullif(n % 7, 0) FROM {source.numbers(20000)}")
    db.execute(f"CREATE TABLE t (id integer {index}, v text)")
    mirror(source, db).ok()
    source.execute("UPDATE t SET v = 'x' WHERE id % 100 = 0", "UPDATE t SET id = -id WHERE id % 1000 = 1")
    assert changes(mirror(source, db, "--verify")) == (20, 200, 20)


@pytest.mark.only("postgresql")
def test_equal_rows_are_not_written(source, db):
    mirror(source, db).ok()
    before = rows_of(db, "SELECT ctid, xmin FROM t WHERE id <> 2")
    source.execute("UPDATE t SET status = 'paid' WHERE id = 2")
    mirror(source, db).ok()
    assert rows_of(db, "SELECT ctid, xmin FROM t WHERE id <> 2") == before


@pytest.mark.parametrize(
    ("kind", "values", "mode"),
    [
        ("varchar(20) NOT NULL", ["a", "b", "c"], "mirror"),
        again("varchar(20) NOT NULL", ["a", "b", "c"], "upsert"),
        again("varchar(20)", ["a", "b", "c"], "mirror"),
        again("integer NOT NULL", [1, 2, 3], "mirror"),
        again("date NOT NULL", ["2024-01-01", "2024-01-02", "2024-01-03"], "mirror"),
        ("integer NOT NULL CHECK (u <= 3)", [1, 2, 3], "mirror"),
    ],
)
@pytest.mark.odbc
def test_unique_values_change_places(connect, db, kind, values, mode):
    a, b, c = values
    source = sqlite_source(connect, f"CREATE TABLE t (id INTEGER PRIMARY KEY, u {kind})")
    db.execute(f"CREATE TABLE t (id integer PRIMARY KEY, u {kind}, UNIQUE (u))")
    nights = [[(1, a), (2, b), (3, c)], [(1, b), (2, c), (3, a)], [(1, a), (2, b), (4, c)]]
    for rows in nights[: 3 if mode == "mirror" else 2]:
        source.execute("DELETE FROM t")
        source.insert("t", rows)
        partread("copy", source.url, db.url, "-t", "t", "--mode", mode).ok()
        assert_equal(source, db)
    before = contents(db)
    source.execute("UPDATE t SET u = (SELECT min(u) FROM t)")
    partread("copy", source.url, db.url, "-t", "t", "--mode", mode).refused("unique|duplicate")
    assert contents(db) == before


def test_what_would_lose_rows_is_refused(source, db):
    mirror(source, db).ok()
    before = contents(db)
    mirror(source, db, "--where", "id < 3").refused("--allow-filter")
    mirror(source, db, "--slice", "0/2").refused("--slice")
    mirror(source, db, "--key", "id", "--values", "1").refused("--allow-filter")
    mirror(source, db, "--where", "id < 0", "--allow-filter").refused("--allow-empty")
    partread("read", source.url, "-t", "t", *MONTHS, *MIRROR, "-o", "out/").refused("mirror")
    assert contents(db) == before
    assert changes(mirror(source, db, "--where", "id < 3", "--allow-filter")) == (0, 0, 2)
    source.execute("DELETE FROM t")
    assert changes(mirror(source, db, "--allow-empty")) == (0, 0, 2)


@pytest.mark.parametrize("mode", ["mirror", again("replace")])
def test_an_empty_table_among_several_is_no_error_while_its_target_is_empty(source, db, mode):
    source.execute("CREATE TABLE e (id INTEGER PRIMARY KEY)")
    for _ in range(2):
        partread("copy", source.url, db.url, "--all", "--mode", mode).ok()
    db.execute("INSERT INTO e VALUES (1)")
    partread("copy", source.url, db.url, "--all", "--mode", mode).refused("e.* has no rows.*--allow-empty")
    assert ids(db) == [1]


def test_a_table_with_a_like_name_is_not_emptied(source, db):
    mirror(source, db, "--into", "t_backup").ok()
    for routing in (MONTHS, ("--by", "status")):
        mirror(source, db, *routing).ok()
        assert ids(db, "t_backup") == [1, 2, 3, 4]
    mirror(source, db, "--into", "d", "--by", "status", "--drop-by").ok()
    source.execute("DELETE FROM t WHERE status = 'paid'")
    mirror(source, db, "--into", "d", "--by", "status", "--drop-by").refused("d_paid gets no rows")
    assert "d_paid" in tables(db)


@pytest.mark.release
def test_a_trigger_that_changes_a_value_is_refused(source, db):
    mirror(source, db).ok()
    if db.family == "postgresql":
        db.execute(
            "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.changed "
            ":= 0; RETURN NEW; END'",
            "CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f()",
        )
    elif db.family == "mysql":
        db.execute("CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW SET NEW.changed = 0")
    else:
        db.execute(
            "CREATE TRIGGER g AFTER UPDATE OF status ON t BEGIN UPDATE t SET changed = 0 "
            "WHERE id = NEW.id; END"
        )
    source.execute("UPDATE t SET status = 'sent' WHERE id = 2")
    before = contents(db)
    mirror(source, db).refused("does not keep the source's values")
    assert contents(db) == before

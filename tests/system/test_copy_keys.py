"""copy: primary, matching and foreign keys of the target."""

import pytest
from command import partread
from loading import contents, copy, rows_of
from targets import global_settings, requiring_keys, sqlite_source

pytestmark = [pytest.mark.newest, pytest.mark.odbc]

UPSERT = ("--mode", "upsert")
MYSQL = pytest.mark.only("mysql")


@MYSQL
@pytest.mark.parametrize("routing", [(), ("--by", "kind"), ("--by", "kind", "--native")])
def test_a_server_that_requires_a_primary_key(connect, db, routing):
    source = sqlite_source(
        connect,
        "CREATE TABLE t (id INTEGER PRIMARY KEY, kind INT NOT NULL, v INT)",
        "INSERT INTO t VALUES (1, 1, 7), (2, 2, 8)",
    )
    with requiring_keys(db):
        copy(source, db, "-t", "t", *routing).ok()
        source.execute("UPDATE t SET v = v + 1")
        copy(source, db, "-t", "t", *routing, *UPSERT).ok()
    assert sorted(row for rows in contents(db).values() for row in rows) == [("1", "1", "8"), ("2", "2", "9")]


@MYSQL
def test_an_upsert_needs_no_default_database_or_engine(connect, db):
    source = sqlite_source(
        connect, "CREATE TABLE t (k TEXT, v INT)", "INSERT INTO t VALUES ('a', 1), ('b', 2)"
    )
    db.execute("CREATE TABLE t (k text, v int)", "INSERT INTO t VALUES ('a', 0)")
    settings = {"default_tmp_storage_engine": "MEMORY", "innodb_default_row_format": "COMPACT"}
    if db.engine == "mariadb":
        settings["enforce_storage_engine"] = "Aria"
    with global_settings(db, **settings):
        flags = ("-t", "t", "--into", f"{db.name}.t", *UPSERT, "--match-key", "k")
        partread("copy", source.url, db.but(name="").url, *flags).ok()
    assert contents(db) == contents(source)


@MYSQL
@pytest.mark.parametrize(
    "columns", ["v varchar(16380)", "other int, v varchar(9) DEFAULT (concat(other, 'x'))"]
)
def test_an_upsert_into_a_table_that_is_hard_to_imitate(connect, db, columns):
    source = sqlite_source(
        connect,
        "CREATE TABLE t (id INT, e TEXT, v TEXT)",
        "INSERT INTO t VALUES (1, 'b', 'x '), (2, 'a', 'y')",
    )
    db.execute(
        f"CREATE TABLE t (id int PRIMARY KEY, e enum('a', 'b'), {columns}) CHARACTER SET utf8mb4",
        "INSERT INTO t (id) VALUES (1)",
    )
    copy(source, db, "-t", "t", *UPSERT).ok()
    assert rows_of(db, "SELECT id, e, v FROM t") == rows_of(source, "SELECT * FROM t")


def rows_read(db):
    return sum(int(count) for _, count in db.query("SHOW GLOBAL STATUS LIKE 'Handler_read%'").rows)


@MYSQL
@pytest.mark.parametrize("kind", ["longtext", "tinytext", "varchar(700)", "varchar(2000)", "blob"])
@pytest.mark.parametrize("key", ["k", "k,same"])
def test_an_upsert_by_a_key_with_no_index_reads_each_row_a_few_times(connect, db, kind, key):
    source = sqlite_source(connect, "CREATE TABLE t (k TEXT, same TEXT, v INT)")
    source.execute(f"INSERT INTO t SELECT 'key ' || n, 'x', 2 FROM {source.numbers(2000)}")
    db.execute(
        f"CREATE TABLE t (k {kind}, same longtext, v int)",
        f"INSERT INTO t SELECT concat('key ', n + 1000), 'x', 1 FROM {db.numbers(2000)}",
    )
    before = rows_read(db)
    copy(source, db, "-t", "t", *UPSERT, "--match-key", key).ok()
    assert rows_read(db) - before < 40 * 2000
    assert db.query("SELECT count(*), sum(v) FROM t").rows == [("3000", "5000")]


@MYSQL
def test_a_key_is_not_overwritten_by_one_with_a_closing_space(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (k TEXT, v INT)", "INSERT INTO t VALUES ('bolt ', 2)")
    db.execute(
        "CREATE TABLE t (k varchar(9) PRIMARY KEY, v int) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        "INSERT INTO t VALUES ('bolt', 1)",
    )
    refusal = copy(source, db, "-t", "t", *UPSERT).refused("takes 'bolt ' for 'bolt'")
    assert contents(db) == {"t": [("bolt", "1")]}
    source.execute("INSERT INTO t VALUES ('bolt', 1)")
    copy(source, db, "-t", "t", *UPSERT).refused("several rows.*closing spaces, convert")
    collation = refusal.err.split("to the collation ")[1].split(",")[0]
    db.execute(f"ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4 COLLATE {collation}")
    copy(source, db, "-t", "t", *UPSERT).ok()
    assert contents(db) == {"t": [("bolt ", "2"), ("bolt", "1")]}


def make_loose_table(db, key="PRIMARY KEY"):
    """Its key ignores letter case."""
    if db.family == "postgresql":
        db.execute("CREATE EXTENSION IF NOT EXISTS citext")
    kind = {
        "postgresql": "citext",
        "mysql": "varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci",
        "sqlite": "TEXT COLLATE NOCASE",
    }[db.family]
    db.execute(f"CREATE TABLE t (k {kind} {key}, v int)", "INSERT INTO t VALUES ('bolt', 1), ('nut', 1)")


@pytest.mark.parametrize("flags", [(), ("--match-key", "k")])
def test_a_key_is_not_overwritten_by_one_in_another_case(connect, db, flags):
    source = sqlite_source(connect, "CREATE TABLE t (k TEXT, v INT)", "INSERT INTO t VALUES ('Bolt', 2)")
    make_loose_table(db)
    copy(source, db, "-t", "t", *UPSERT, *flags).refused("takes 'Bolt' for 'bolt'.*in a query")
    assert contents(db) == {"t": [("bolt", "1"), ("nut", "1")]}
    copy(source, db, "-q", "SELECT lower(k) AS k, v FROM t", "--into", "t", *UPSERT, *flags).ok()
    assert contents(db) == {"t": [("bolt", "2"), ("nut", "1")]}


@pytest.mark.parametrize("flags", [("-t", "t"), ("-q", "SELECT v, k FROM t", "--match-key", "k")])
def test_a_key_that_the_source_has_respelled_follows_it(connect, engine, db, flags):
    source = connect(engine).create("given")
    for each in (source, db):
        make_loose_table(each)
    source.execute("UPDATE t SET k = 'BOLT', v = 2 WHERE k = 'bolt'")
    copy(source, db, *flags, "--into", "t", *UPSERT).ok()
    assert contents(db) == {"t": [("BOLT", "2"), ("nut", "1")]}


@MYSQL
def test_a_source_that_ignores_case_may_still_mind_accents(connect, db):
    source = connect("sqlite").create("given")
    for each in (source, db):
        make_loose_table(each)
    source.execute("INSERT INTO t VALUES ('BÖLT', 2)")
    copy(source, db, "-t", "t", *UPSERT, "--where", "v = 2").refused("takes 'BÖLT' for 'bolt'")


def test_a_key_that_moves_does_not_take_one_in_another_case_along(connect, db):
    source = sqlite_source(
        connect, "CREATE TABLE t (k TEXT PRIMARY KEY, v INT)", "INSERT INTO t VALUES ('Bolt', 2)"
    )
    for name in ("t_1", "t_2"):
        make_loose_table(db)
        db.execute(f"ALTER TABLE t RENAME TO {name}")
    db.execute("DELETE FROM t_2")
    copy(source, db, "-t", "t", "--by", "v", *UPSERT).refused("t_1.*takes 'Bolt' for 'bolt'")
    assert contents(db)["t_1"] == [("bolt", "1"), ("nut", "1")]


def test_two_new_spellings_do_not_share_a_row(connect, db):
    source = connect("sqlite").create("given")
    make_loose_table(source, key="")
    make_loose_table(db)
    source.execute("INSERT INTO t VALUES ('BOLT', 2)")
    copy(source, db, "-t", "t", *UPSERT).refused("key that is unique")


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("is_partitioned", [False, True])
def test_an_upsert_leaves_an_identity_that_is_equal_and_refuses_another(connect, db, is_partitioned):
    source = sqlite_source(
        connect,
        "CREATE TABLE t (id INT, sku TEXT, v INT)",
        "INSERT INTO t VALUES (1, 'nut', 5), (2, 'pin', 7)",
    )
    table = "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, sku text UNIQUE, v int)"
    partitioned = " PARTITION BY LIST (sku); CREATE TABLE rest PARTITION OF t DEFAULT"
    db.execute(table + partitioned * is_partitioned, "INSERT INTO t (sku, v) VALUES ('nut', 0)")
    flags = ("-t", "t", *UPSERT, "--match-key", "sku")
    copy(source, db, *flags).ok()
    copy(source, db, *flags, "--columns", "id,sku").ok()
    assert rows_of(db, "SELECT * FROM t") == rows_of(source, "SELECT * FROM t")

    source.execute("UPDATE t SET id = 9, v = 1 WHERE sku = 'pin'")
    copy(source, db, *flags).refused("'pin' has another \"id\".*--columns")
    copy(source, db, *flags, "--columns", "sku,v").ok()
    assert rows_of(db, "SELECT * FROM t") == [("1", "nut", "5"), ("2", "pin", "1")]


STAFF = 30000


def staff(connect, db):
    """Each row refers to the next, and the last to the first. There are enough for many chunks."""
    source = sqlite_source(
        connect, "CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INT, team INT, note TEXT)"
    )
    source.execute(
        f"INSERT INTO staff SELECT n, n % {STAFF} + 1, 1, hex(zeroblob(40)) FROM {source.numbers(STAFF)}"
    )
    db.execute(
        "CREATE TABLE team (id int PRIMARY KEY)",
        "INSERT INTO team VALUES (1)",
        "CREATE TABLE staff (id int PRIMARY KEY, boss int NOT NULL, team int, note text, "
        "FOREIGN KEY (boss) REFERENCES staff (id), FOREIGN KEY (team) REFERENCES team (id))",
        "CREATE INDEX by_boss ON staff (boss)",
    )
    checks = ("--target-setup", "PRAGMA foreign_keys = 1") if db.family == "sqlite" else ()
    return source, ("-t", "staff", "-n", 4, *checks)


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_a_row_may_come_before_the_one_that_it_refers_to(connect, db, mode):
    source, flags = staff(connect, db)
    for column in ("boss", "team"):
        source.execute(f"UPDATE staff SET {column} = -{column} WHERE id = 20000")
        copy(source, db, *flags, "--mode", mode).refused("foreign key")
        source.execute(f"UPDATE staff SET {column} = -{column} WHERE id = 20000")
    assert db.value("SELECT count(*) FROM staff") == "0"
    copy(source, db, *flags, "--mode", mode, "--verify").ok()
    assert db.value("SELECT count(*) FROM staff") == str(STAFF)


def test_an_updated_row_may_refer_to_a_new_one(connect, db):
    source, flags = staff(connect, db)
    db.execute("INSERT INTO staff VALUES (1, 1, 1, 'old')")
    source.execute("DELETE FROM staff WHERE id > 3", "UPDATE staff SET boss = 1 WHERE id = 3")
    copy(source, db, *flags, *UPSERT).ok()
    assert contents(db)["staff"] == contents(source)["staff"]
    source.execute("UPDATE staff SET boss = 99 WHERE id = 3")
    copy(source, db, *flags, *UPSERT).refused("foreign key")


@pytest.mark.only("postgresql")
def test_partitions_that_refer_to_each_other(connect, db):
    source = sqlite_source(
        connect, "CREATE TABLE t (id INT, boss INT)", "INSERT INTO t VALUES (1, 2), (2, 3), (3, 1)"
    )
    db.execute("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t) PARTITION BY LIST (id)")
    db.execute(*(f"CREATE TABLE t_{n} PARTITION OF t FOR VALUES IN ({n})" for n in (1, 2, 3)))
    copy(source, db, "-t", "t", "--by", "id").ok()
    assert rows_of(db, "SELECT * FROM t") == rows_of(source, "SELECT * FROM t")


@pytest.mark.only("postgresql", "mysql")
def test_one_of_the_routed_tables_refers_to_itself(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t (id INT, boss INT, v INT)")
    source.insert("t", [(1, 9, 1), (1, 2, 2), (2, 1, 2), (1, 9, 3)])
    columns = "id int PRIMARY KEY, boss int, v int"
    db.execute(
        f"CREATE TABLE t_1 ({columns})",
        f"CREATE TABLE t_2 ({columns}, FOREIGN KEY (boss) REFERENCES t_2 (id))",
    )
    copy(source, db, "-t", "t", "--by", "v").ok()
    assert sorted(row for rows in contents(db).values() for row in rows) == rows_of(source, "SELECT * FROM t")


@pytest.mark.parametrize("routing", [(), ("--by", "kind")])
def test_an_upsert_into_tables_with_no_index(connect, db, routing):
    source = sqlite_source(connect, "CREATE TABLE t (k TEXT, kind INT, v INT)")
    for keys in ("ab", "cd"):
        source.insert("t", [(key, kind, 0) for kind, key in enumerate(keys)])
        source.execute("UPDATE t SET v = v + 1")
        copy(source, db, "-t", "t", *routing, *UPSERT, "--match-key", "k").ok()
    assert sorted(row for rows in contents(db).values() for row in rows) == rows_of(source, "SELECT * FROM t")

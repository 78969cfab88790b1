"""copy and ddl: the tables that are made fit their rows, whatever the servers' settings."""

import resource
import signal
from pathlib import Path

import pytest
from command import partread
from loading import contents, copy, rows_of, tables
from odbc_databases import OdbcPostgreSQL
from targets import global_settings, requiring_keys, sqlite_source

pytestmark = [pytest.mark.newest, pytest.mark.odbc]

MYSQL = pytest.mark.only("mysql")
POSTGRESQL = pytest.mark.only("postgresql")
UPSERT = ("--mode", "upsert")


def postgresql_source(connect, *statements):
    source = connect("postgresql").create("given")
    source.execute(*statements)
    return source


def by_copy(source, db, *flags):
    copy(source, db, "-t", "t", *flags).ok()


def by_script(source, db, *flags):
    db.run(partread("ddl", source.url, "-t", "t", "--target-dialect", db.family, *flags).ok().out.decode())
    by_copy(source, db, *flags, "--no-create")


EACH_WAY = pytest.mark.parametrize("make", [by_copy, by_script])


@MYSQL
@EACH_WAY
@pytest.mark.parametrize("routing", [(), ("--by", "v", "--native")])
def test_text_keys_stay_apart_whatever_the_servers_defaults(connect, db, make, routing):
    source = sqlite_source(connect, "CREATE TABLE t (k TEXT PRIMARY KEY, v INT NOT NULL)")
    source.insert("t", [(key, 1) for key in ("a", "a ", "A", "á", "🦉" * 700)])
    defaults = {"default_storage_engine": "MyISAM", "default_tmp_storage_engine": "MEMORY"}
    with global_settings(db, **defaults, innodb_default_row_format="COMPACT"):
        make(source, db, *routing)
        source.insert("t", [("a  ", 1)])
        by_copy(source, db, *UPSERT)
    assert contents(db) == contents(source)
    copy(source, db, "-t", "t").refused("duplicate")


@pytest.mark.only("mariadb")
def test_an_enforced_engine_without_transactions_is_refused(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t AS SELECT 1 AS v")
    with global_settings(db, enforce_storage_engine="MyISAM"):
        copy(source, db, "-t", "t").refused("only InnoDB tables are made")
    assert tables(db) == set()


@MYSQL
def test_a_table_with_no_key_on_a_server_that_requires_one(connect, db):
    source = sqlite_source(connect, "CREATE TABLE t AS SELECT 1 AS v")
    with requiring_keys(db):
        copy(source, db, "-t", "t").refused("make this one yourself with a primary key")
        db.execute("CREATE TABLE t (id serial PRIMARY KEY, v int)")
        by_copy(source, db)
        if db.engine == "mysql":
            with global_settings(db, sql_generate_invisible_primary_key=1):
                by_copy(source, db, "--into", "u")
    assert all(db.value(f"SELECT v FROM {name}") == "1" for name in tables(db))


@MYSQL
@EACH_WAY
@pytest.mark.parametrize(("count", "length"), [(70, 255), (30, 768), (100, 40), (180, 12), (150, 100)])
def test_a_wide_row_fits(connect, db, make, count, length):
    columns = ", ".join(f"c{n} varchar({length})" for n in range(count))
    values = ", ".join([f"repeat('🦉', {length})"] * count)
    source = postgresql_source(
        connect, f"CREATE TABLE t (k text PRIMARY KEY, {columns})", f"INSERT INTO t VALUES ('k', {values})"
    )
    make(source, db)
    by_copy(source, db, *UPSERT)
    assert contents(db) == contents(source)


@MYSQL
def test_more_columns_than_a_page_surely_holds(connect, db):
    columns = ", ".join(f"c{n} varchar(30) DEFAULT 'x'" for n in range(500))
    source = postgresql_source(connect, f"CREATE TABLE t ({columns})", "INSERT INTO t DEFAULT VALUES")
    outcome = copy(source, db, "-t", "t")
    if outcome.code != 0:
        setup = outcome.refused("--target-setup").err.split("'")[-2]
        by_copy(source, db, "--target-setup", setup)
    assert contents(db) == contents(source)


@MYSQL
@EACH_WAY
def test_a_long_key_is_shared_among_its_columns(connect, db, make):
    source = postgresql_source(
        connect,
        "CREATE TABLE t (a varchar(700), b text, c bytea, d varchar(9), e bigint, "
        "PRIMARY KEY (a, b, c, d, e))",
        "INSERT INTO t VALUES (repeat('a', 250), repeat('b', 250), 'c', '123456789', 1)",
    )
    make(source, db)
    by_copy(source, db, *UPSERT)
    assert contents(db) == contents(source)

    source.execute("UPDATE t SET b = repeat('b', 900)")
    copy(source, db, "-t", "t", "--into", "u").refused("too long.*--types")
    copy(source, db, "-t", "t", "--into", "u", "--types", "b:varchar(900)").refused("shorter types")
    assert (
        "key is left out" in copy(source, db, "-t", "t", "--into", "u", "--types", "b:longtext").ok().warning
    )


@POSTGRESQL
@EACH_WAY
def test_a_column_name_is_cut_as_the_server_cuts_it(connect, db, make):
    key, day = "k" * 62 + "é", "d" * 70
    source = sqlite_source(connect, f"CREATE TABLE t ({key} INT, {day} DATE, PRIMARY KEY ({key}))")
    source.insert("t", [(1, "2024-01-05")])
    routing = ("--by", day, "--per", "month", "--native")
    make(source, db, *routing)
    source.insert("t", [(2, "2024-02-05")])
    by_copy(source, db, *routing, *UPSERT, "--match-key", key, "--verify")
    assert rows_of(db, f"SELECT {key}, {day} FROM t") == rows_of(source, "SELECT * FROM t")
    partread("verify", source.url, db.url, "-t", "t").ok()
    copy(source, db, "-q", f"SELECT 1 AS {day}1, 2 AS {day}2", "--into", "u").refused("collide")


@pytest.mark.only("postgresql-new")
@pytest.mark.parametrize("is_odbc", [False, True])
def test_a_not_null_that_is_not_valid_is_not_carried(connect, db, is_odbc):
    db.execute(
        "CREATE TABLE t (id int NOT NULL, v int)",
        "INSERT INTO t VALUES (1, NULL)",
        "ALTER TABLE t ADD CONSTRAINT given NOT NULL v NOT VALID",
    )
    source = OdbcPostgreSQL(db.engine).but(name=db.name) if is_odbc else db
    by_copy(source, db, "--into", "u")
    assert contents(db)["u"] == [("1", None)]
    assert (
        db.value(
            "SELECT attname FROM pg_attribute WHERE attrelid = 'u'::regclass AND attnum > 0 AND attnotnull"
        )
        == "id"
    )


@pytest.mark.only("postgresql", "mysql")
@pytest.mark.parametrize("flags", [(), (*UPSERT, "--match-key", "id"), ("--by", "id")])
def test_a_slow_source_beside_idle_time_outs(connect, db, flags):
    source = postgresql_source(connect, "SELECT 1")
    query = ("-q", "SELECT 1 AS id FROM pg_sleep(1.5)", "--split", "none", "--into", "t", "--retries", 0)
    if db.family == "postgresql":
        names = db.query(
            "SELECT name FROM pg_settings WHERE name ~ '^(idle.*session|transaction)_timeout$'"
        ).rows
        db.execute(*(f"ALTER DATABASE {db.name} SET {name} = '700ms'" for (name,) in names))
        partread("copy", source.url, db.url, *query, *flags).ok()
    else:
        idle = ["idle_transaction", "idle_readonly_transaction", "idle_write_transaction"]
        names = ["wait", *(idle if db.engine == "mariadb" else [])]
        with global_settings(db, **{f"{name}_timeout": 1 for name in names}):
            partread("copy", source.url, db.url, *query, *flags).ok()
    assert list(contents(db).values()) == [[("1",)]]


@POSTGRESQL
@pytest.mark.parametrize("into", ["t", "new"])
def test_a_target_that_only_reads_says_so(connect, db, into):
    source = sqlite_source(connect, "CREATE TABLE t AS SELECT 1 AS v")
    db.execute("CREATE TABLE t (v int)", f"ALTER DATABASE {db.name} SET default_transaction_read_only = on")
    copy(source, db, "-t", "t", "--into", into).refused("the target only reads")


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("pages", [100, 10000], ids=["while it writes", "at the commit"])
def test_a_full_disk_leaves_the_file_as_it_was(connect, db, pages):
    source = sqlite_source(connect, "CREATE TABLE t (v TEXT)")
    source.execute(f"INSERT INTO t SELECT hex(randomblob(30)) FROM {source.numbers(100000)}")
    db.execute("CREATE TABLE t (v TEXT)", "CREATE TABLE ballast AS SELECT zeroblob(12000000)")
    size = db.path.stat().st_size

    def cramp():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 2**20, size + 2**20))

    copy(source, db, "-t", "t", "--target-setup", f"PRAGMA cache_size = {pages}", preexec_fn=cramp).failed(3)
    assert db.path.stat().st_size == size
    assert not Path(f"{db.path}-journal").exists()


@MYSQL
@pytest.mark.parametrize("partitions", [("--native",), ("--partitions", 2)])
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_partitions_by_text(connect, db, partitions, key):
    source = sqlite_source(connect, f"CREATE TABLE t (k TEXT {key})", "INSERT INTO t VALUES ('a'), ('b')")
    flags = ("-t", "t", "--target-dialect", "mysql", "--by", "k", *partitions)
    db.run(partread("ddl", source.url, *flags).ok().out.decode())
    by_copy(source, db)
    assert contents(db) == contents(source)


@MYSQL
def test_own_templates_that_know_nothing_of_the_work_tables_key(connect, db):
    Path("own/mysql").mkdir(parents=True)
    Path("own/mysql/ddl.ini").write_text(
        "[dialect]\nversion = 1\n[types]\ntext.sized =\n[load]\n"
        "merge.begin = CREATE TEMPORARY TABLE {work} SELECT {names} FROM {table} LIMIT 0\n"
    )
    source = sqlite_source(connect, "CREATE TABLE t (k TEXT PRIMARY KEY, v INT)")
    for key in "ab":
        source.execute(f"INSERT INTO t VALUES ('{key}', 0)", "UPDATE t SET v = v + 1")
        by_copy(source, db, *UPSERT, "--match-key", "k", "--templates", "own")
    assert contents(db) == contents(source)

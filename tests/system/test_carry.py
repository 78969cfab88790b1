"""What a new table takes from its source table, tried as an application would."""

import gzip
import os
import signal
from pathlib import Path

import pytest
from catalogs import foreign_keys, indexes, left, takes
from command import Running, partread
from databases import ROOT, SQLite
from loading import copy, rows_of, tables
from targets import sqlite_source
from test_copy_faults import Tripwire

DATA = Path(os.environ.get("PARTREAD_DATA", ROOT.parent / "shared/data"))
PROJ = Path("/usr/share/proj/proj.db")
SERVER = pytest.mark.only("postgresql", "mysql")
ORIGINS = pytest.mark.parametrize("origin", ["postgresql", "mariadb", "sqlite"])
COUNTER = {
    "postgresql": "serial PRIMARY KEY",
    "mysql": "int AUTO_INCREMENT PRIMARY KEY",
    "sqlite": "INTEGER PRIMARY KEY AUTOINCREMENT",
}
FAMILY = (
    "CREATE TABLE parent (id INTEGER PRIMARY KEY)",
    "CREATE TABLE child (id INTEGER PRIMARY KEY, up INT CONSTRAINT has_parent REFERENCES parent)",
    "INSERT INTO parent VALUES (1), (2)",
    "INSERT INTO child VALUES (1, 1), (2, NULL)",
)


def origin_for(connect, origin, engine):
    return connect(origin).create(f"origin_{engine.replace('-', '_')}")


def copy_all(source, target, *args):
    outcome = copy(source, target, "--all", *args).ok()
    names = args[args.index("--names") :][:2] if "--names" in args else ()
    partread("verify", source.url, target.url, "--all", *names).ok()
    return outcome


def script_for(source, target, *args):
    return partread("ddl", source.url, "--target-dialect", target.family, *args).ok().out.decode()


@ORIGINS
@pytest.mark.newest
@pytest.mark.odbc
@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_tables_that_refer_to_each_other(connect, db, engine, origin, mode):
    source = origin_for(connect, origin, engine)
    boss = "CONSTRAINT led FOREIGN KEY (boss) REFERENCES person (id) ON DELETE SET NULL"
    is_inline = source.family == "sqlite"
    source.execute(
        f"CREATE TABLE team (id {COUNTER[source.family]}, boss int{f', {boss}' * is_inline})",
        f"CREATE TABLE person (id {COUNTER[source.family]}, team int, age int DEFAULT 30 CHECK (age > 17), "
        "badge int UNIQUE, months int GENERATED ALWAYS AS (age * 12) STORED, "
        "FOREIGN KEY (team) REFERENCES team (id) ON DELETE CASCADE)",
        *[f"ALTER TABLE team ADD {boss}"] * (not is_inline),
        "INSERT INTO team (boss) VALUES (NULL), (NULL)",
        "INSERT INTO person (team, badge) VALUES (1, 1), (2, 2), (2, 3)",
        "UPDATE team SET boss = id",
        "DELETE FROM person WHERE id = 3",
    )
    assert left(copy_all(source, db, "--mode", mode, "--verify")) == set()
    assert foreign_keys(db) == foreign_keys(source)
    assert takes(db, "INSERT INTO person (team, badge) VALUES (1, 4)")
    assert [int(v) for v in rows_of(db, "SELECT id, age, months FROM person WHERE badge = 4")[0]] == [
        4,
        30,
        360,
    ]
    for values in ("(9, 30, 5)", "(1, 17, 5)", "(1, 30, 1)"):
        assert not takes(db, f"INSERT INTO person (team, age, badge) VALUES {values}")
    assert takes(db, "DELETE FROM team WHERE id = 1")
    assert int(db.value("SELECT count(*) FROM person")) == 1

    scripted = db.create("scripted")
    for _ in range(2):
        scripted.run(script_for(source, db, "--all"))
    assert foreign_keys(scripted) == foreign_keys(db)
    assert indexes(scripted) == indexes(db)


@ORIGINS
@pytest.mark.newest
def test_names_defaults_and_comments_stay_text(connect, db, engine, origin):
    source = origin_for(connect, origin, engine)
    odd = "a\"b`c'); DROP TABLE x; -- {table} $partread$ é\\"
    name, text = source.quote(odd), "'" + odd.replace("'", "''") + "'"
    text = text.replace("\\", "\\\\") if source.family == "mysql" else text
    # MariaDB 10.11.18 shows a backtick in a foreign key's name without its escape.
    key = odd.replace("`", "") if source.family == "mysql" else odd
    source.execute(
        f"CREATE TABLE {name} (id {COUNTER[source.family]}, n int, {name} varchar(80) DEFAULT {text}"
        f"{f' COMMENT {text}' * (source.family == 'mysql')}, "
        f"CONSTRAINT {source.quote(odd + 'c')} CHECK (n > 0), "
        f"CONSTRAINT {source.quote(key + 'f')} FOREIGN KEY (n) REFERENCES {name} (id))",
        f"CREATE INDEX {source.quote(odd + 'i')} ON {name} ({name})",
        *[f"COMMENT ON COLUMN {name}.{name} IS {text}"] * (source.family == "postgresql"),
    )
    outcome = copy_all(source, db)
    has_comment = source.family != "sqlite"
    assert {kind for kind, _ in left(outcome)} == (
        {"comment"} if has_comment and db.family == "sqlite" else set()
    )
    scripted = db.create("scripted")
    scripted.run(script_for(source, db, "--all"))
    for made in (db, scripted):
        assert takes(made, f"INSERT INTO {db.quote(odd)} (n) VALUES (NULL)")
        assert not takes(made, f"INSERT INTO {db.quote(odd)} (n) VALUES (77)")
        assert made.value(f"SELECT {db.quote(odd)} FROM {db.quote(odd)}") == odd
        comments = {
            "postgresql": "SELECT description FROM pg_description WHERE objsubid = 3 AND objoid >= 16384",
            "mysql": "SELECT max(column_comment) FROM information_schema.columns "
            "WHERE table_schema = database()",
        }
        assert not has_comment or db.family == "sqlite" or made.value(comments[db.family]) == odd


def test_names_that_would_collide(connect, db, engine):
    source = origin_for(connect, "mariadb", engine)
    names = ["a", "a_pkey", "by_n", "t" * 62 + "1", "t" * 62 + "2"]
    source.execute(
        *(f"CREATE TABLE {n} (id int PRIMARY KEY, n int, KEY by_n (n), KEY taken (n, id))" for n in names)
    )
    db.execute("CREATE TABLE taken (n int)")
    assert left(copy(source, db, "--all").ok()) == set()
    assert indexes(db) == indexes(source)
    scripted = db.create("scripted")
    scripted.run(script_for(source, db, "--all"))
    assert indexes(scripted) == indexes(source)


@SERVER
@pytest.mark.newest
@pytest.mark.parametrize("mode", ["append", "upsert"])
@pytest.mark.parametrize("rows", [0, 30000])
def test_a_row_that_breaks_a_foreign_key_changes_nothing(connect, db, mode, rows):
    source = sqlite_source(connect, *FAMILY, "INSERT INTO child VALUES (3, 7)")
    source.execute(f"INSERT INTO child SELECT n + 3, 1 FROM {source.numbers(30000)} WHERE n <= {rows}")
    copy(source, db, "--all", "--mode", mode).failed(2, "has_parent.*--carry keys")
    assert tables(db) == set()
    copy_all(source, db, "--mode", mode, "--carry", "keys")


def test_a_parent_that_the_target_has(connect, db, engine):
    source = origin_for(connect, "postgresql", engine)
    source.execute(*FAMILY)
    assert left(copy(source, db, "-t", "child", "--into", "alone").ok()) == {
        ("foreign key", "child.has_parent")
    }
    copy(source, db, "-t", "parent", "--where", "id = 2").ok()
    copy(source, db, "-t", "child").failed(2, "has_parent.*--carry keys")
    assert tables(db) == {"alone", "parent"}
    copy(source, db, "-t", "parent", "--mode", "upsert").ok()
    assert left(copy(source, db, "-t", "child").ok()) == set()
    assert foreign_keys(db) == foreign_keys(source)


def test_tables_that_are_replaced_one_at_a_time(connect, db, engine):
    source = origin_for(connect, "postgresql", engine)
    source.execute(*FAMILY)
    found = [left(copy(source, db, "-t", t, "--mode", "replace").ok()) for t in ("parent", "child") * 2]
    assert found == [set(), {("foreign key", "child.has_parent")}, set(), set()]


@SERVER
def test_a_copy_beside_its_source_does_not_bind_it(db):
    db.execute(
        "CREATE TABLE parent (id int PRIMARY KEY)",
        f"CREATE TABLE child (id {COUNTER[db.family]}, up int, CONSTRAINT positive CHECK (up > 0), "
        "CONSTRAINT has_parent FOREIGN KEY (up) REFERENCES parent (id))",
        "INSERT INTO parent VALUES (1)",
        "INSERT INTO child (up) VALUES (1)",
    )
    assert left(copy(db, db, "-t", "child", "--into", "kept").ok()) == {("foreign key", "child.has_parent")}
    db.execute("DROP TABLE child", "DELETE FROM parent", "INSERT INTO kept (up) VALUES (5)")
    assert rows_of(db, "SELECT * FROM kept") == rows_of(db, "SELECT 1, 1 UNION SELECT 2, 5")
    assert not takes(db, "INSERT INTO kept (up) VALUES (0)")


OWN_KIND = """
    CREATE SCHEMA kinds;
    CREATE TYPE kinds.mood AS ENUM ('sad', 'it''s \\ ok');
    CREATE DOMAIN year AS int DEFAULT 2000 NOT NULL CHECK (VALUE > 1900);
    CREATE SEQUENCE shared INCREMENT 10 START 5;
    CREATE TABLE a (
        id int DEFAULT nextval('shared'), code text COLLATE "C" DEFAULT 'A-' || nextval('shared'),
        mood kinds.mood DEFAULT 'sad' CHECK (mood <> 'it''s \\ ok' OR id > 0), moods kinds.mood[], born year,
        span int4range, tags text[] DEFAULT '{}', CONSTRAINT a_key PRIMARY KEY (id) DEFERRABLE,
        UNIQUE NULLS NOT DISTINCT (code) INCLUDE (born), EXCLUDE USING gist (span WITH &&)
    );
    CREATE TABLE b (
        id bigint GENERATED ALWAYS AS IDENTITY (INCREMENT -2 START -3) PRIMARY KEY,
        n int DEFAULT nextval('shared'),
        up bigint, name text, at timestamptz DEFAULT now() + interval '1 day', mood kinds.mood, died year,
        day int GENERATED ALWAYS AS (n / 7) STORED
    );
    CREATE INDEX ON a USING gin (tags);
    CREATE UNIQUE INDEX ON b (lower(name) text_pattern_ops DESC NULLS LAST) WHERE mood = 'sad';
    COMMENT ON TABLE a IS 'first';
    COMMENT ON INDEX a_tags_idx IS 'tags';
    COMMENT ON CONSTRAINT a_key ON a IS 'key';
    INSERT INTO a (moods) VALUES ('{sad}');
    INSERT INTO b (up) SELECT 99 FROM generate_series(1, 25000);
    ALTER TABLE b ADD CHECK (up < 0) NOT VALID, ADD FOREIGN KEY (up) REFERENCES b MATCH FULL
        ON UPDATE CASCADE DEFERRABLE INITIALLY DEFERRED NOT VALID;
"""
DEFINITIONS = """
    SELECT conname, pg_get_constraintdef(oid), obj_description(oid) FROM pg_constraint WHERE oid >= 16384
    UNION ALL SELECT relname, pg_get_indexdef(oid), obj_description(oid) FROM pg_class
        WHERE relnamespace = 'public'::regnamespace
    UNION ALL SELECT attname, concat_ws(' ', format_type(atttypid, atttypmod), attcollation, attidentity),
        pg_get_expr(adbin, adrelid)
    FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attrelid IN ('a'::regclass, 'b'::regclass) AND attnum > 0"""


@pytest.mark.only("postgresql")
@pytest.mark.newest
def test_postgresql_gets_its_own_definitions(db):
    source = db.create("origin")
    source.run(OWN_KIND)
    assert left(copy_all(source, db)) == set()
    assert rows_of(db, DEFINITIONS) == rows_of(source, DEFINITIONS)
    draw = "INSERT INTO b DEFAULT VALUES RETURNING id, n"
    assert rows_of(db, draw) == rows_of(source, draw)

    # The second table finds the types and the sequence that the first has brought.
    apart = db.create("apart")
    for name in "ab":
        copy(source, apart, "--tables", name).ok()
    scripted = db.create("scripted")
    for _ in range(2):
        scripted.run(script_for(source, db, "--all"))
    assert rows_of(apart, DEFINITIONS) == rows_of(source, DEFINITIONS)
    assert indexes(scripted) == indexes(source)


@pytest.mark.only("mysql", "sqlite")
@pytest.mark.newest
def test_what_only_postgresql_has_is_listed(connect, db, engine):
    source = origin_for(connect, "postgresql", engine)
    source.run(OWN_KIND)
    found = left(copy_all(source, db))
    assert found >= {
        ("default", "a.code"),
        ("deferral", "a.a_key"),
        ("unique constraint", "a.a_code_born_key"),
        ("exclusion constraint", "a.a_span_excl"),
        ("index", "a.a_tags_idx"),
        ("sequence", "b.id"),
        ("generated column", "b.day"),
        ("check", "b.b_up_check"),
        ("foreign key", "b.b_up_fkey"),
    }
    assert takes(db, "INSERT INTO a (id) VALUES (1)")
    assert rows_of(db, "SELECT mood, born FROM a WHERE id = 1") == rows_of(db, "SELECT 'sad', 2000")
    for year in (1800, "NULL"):
        assert not takes(db, f"INSERT INTO a (id, born) VALUES (2, {year})")
    assert not takes(db, "INSERT INTO a (id, mood) VALUES (2, 'glad')")


@pytest.mark.only("postgresql")
def test_what_is_not_built_in_is_listed(db):
    source = db.create("origin")
    source.execute(
        "CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1'",
        "CREATE TYPE pair AS (a int, b int)",
        "CREATE TABLE t (n int DEFAULT twice(1) CHECK (twice(n) > 0), p pair, "
        "m int GENERATED ALWAYS AS (twice(n)) STORED)",
        "CREATE INDEX ON t (twice(n))",
        "CREATE TABLE old (n int UNIQUE); CREATE TABLE heir () INHERITS (old)",
        "INSERT INTO old VALUES (1); INSERT INTO heir VALUES (1); INSERT INTO t DEFAULT VALUES",
        "CREATE VIEW v AS TABLE t; CREATE SEQUENCE alone; GRANT SELECT ON t TO PUBLIC",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
    )
    db.execute("CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 3 * $1'")
    assert left(copy_all(source, db)) == {
        ("default", "t.n"),
        ("check", "t.t_n_check"),
        ("type", "t.p"),
        ("generated column", "t.m"),
        ("index", "t.t_twice_idx"),
        ("grant", "t"),
        ("row security", "t"),
        ("constraint", "old.old_n_key"),
        ("inheritance", "old"),
        ("inheritance", "heir"),
        ("view", "v"),
        ("sequence", "alone"),
        ("routine", "twice(integer)"),
    }


@pytest.mark.newest
def test_types_that_an_application_expects(connect, db, engine):
    source = origin_for(connect, "mariadb", engine)
    source.execute(
        "CREATE SEQUENCE tickets START WITH 100 NOCACHE",
        "CREATE TABLE t (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, doc json, flag boolean DEFAULT 1, "
        "stars tinyint(1), size enum('s', 'm') DEFAULT 'm', stray enum('a'), price decimal(6,2), "
        "tax decimal(6,2) AS (price * 0.175) STORED, body text, KEY (body(20)))",
        "CREATE TABLE u (id int DEFAULT nextval(tickets) PRIMARY KEY, n int)",
        "INSERT INTO u (n) VALUES (1), (2); DELETE FROM u WHERE n = 2",
        "SET sql_mode = ''",
        "INSERT INTO t (doc, stars, stray, price, body) "
        "VALUES ('{\"a\": 1}', 5, 'x', 1.99, repeat(uuid(), 999))",
    )
    assert ("type", "t.stray") in left(copy_all(source, db))
    assert takes(db, "INSERT INTO t (price) VALUES (2); INSERT INTO u (n) VALUES (3)")
    assert rows_of(db, "SELECT id, size FROM t WHERE flag AND doc IS NULL") == rows_of(db, "SELECT 2, 'm'")
    assert int(db.value("SELECT id FROM u WHERE n = 3")) == 102
    assert not takes(db, "INSERT INTO t (doc) VALUES ('{')")
    assert not takes(db, "INSERT INTO t (size) VALUES ('xl')")
    if db.family == "postgresql":
        types = (
            "SELECT concat_ws(' ', pg_typeof(id), pg_typeof(doc), pg_typeof(flag), pg_typeof(stars)) FROM t"
        )
        assert db.value(types) == "bigint json boolean smallint"
        db.execute("ALTER TYPE t_size ADD VALUE 'xl'", "INSERT INTO t (size) VALUES ('xl')")


@pytest.mark.only("postgresql")
def test_a_missing_schema_is_made_or_not_at_all(connect, db):
    source = sqlite_source(connect, *FAMILY, "INSERT INTO child VALUES (3, 7)")
    copy(source, db, "--all", "--into-schema", "fresh").failed(2, "has_parent")
    assert db.value("SELECT to_regnamespace('fresh')") is None
    source.execute("DELETE FROM child WHERE id = 3")
    copy(source, db, "--all", "--into-schema", "fresh").ok()
    assert not takes(db, "INSERT INTO fresh.child (up) VALUES (7)")


@SERVER
@pytest.mark.newest
@pytest.mark.parametrize("stage", ["CREATE INDEX|ADD KEY", "FOREIGN KEY \\(", "RENAME"])
def test_the_next_load_drops_what_a_killed_one_has_left(connect, db, engine, stage):
    source = origin_for(connect, "postgresql", engine)
    source.execute(
        *FAMILY,
        "CREATE TYPE mood AS ENUM ('sad'); CREATE SEQUENCE shared; CREATE INDEX ON child (up)",
        "ALTER TABLE parent ADD mood mood, ADD n int DEFAULT nextval('shared')",
        "ALTER TABLE parent ADD down int REFERENCES child",
    )
    with Tripwire(db, stage) as wire, Running("copy", source.url, wire.url, "--all") as running:
        wire.await_trip(running)
        running.process.send_signal(signal.SIGKILL)
        running.process.wait()
        wire.cut(*wire.link)
    assert all(name.startswith("partread_stage_") for name in tables(db))
    copy_all(source, db)
    assert tables(db) == {"parent", "child"}
    assert foreign_keys(db) == foreign_keys(source)
    if db.family == "postgresql":
        names = "SELECT relname FROM pg_class UNION ALL SELECT typname FROM pg_type"
        assert db.query(f"SELECT * FROM ({names}) n WHERE relname ~ 'partread|pkey1'").rows == []


@pytest.mark.parametrize("native", [False, True])
@SERVER
def test_routed_tables_on_request(connect, db, native):
    source = sqlite_source(
        connect,
        "CREATE TABLE t (k INT NOT NULL, n INT DEFAULT 4 CHECK (n > 0)); CREATE INDEX by_n ON t (n)",
        "INSERT INTO t VALUES (1, 1), (2, 2)",
    )
    copy(source, db, "-t", "t", "--by", "k", "--carry", "all", *["--native"] * native).ok()
    for name in ["t"] if native else ["t_1", "t_2"]:
        assert takes(db, f"INSERT INTO {name} (k) VALUES (1)")
        assert not takes(db, f"INSERT INTO {name} VALUES (1, 0)")
        assert (name, 0, (("n", 0),)) in indexes(db)


@pytest.mark.only("postgresql")
@pytest.mark.skipif(not (DATA / "sakila").is_dir(), reason="set PARTREAD_DATA to Sakila's folder")
def test_sakila(connect, db):
    server = connect("mariadb")
    server.run(
        "".join(
            gzip.decompress((DATA / f"sakila/{n}.sql.gz").read_bytes()).decode() for n in ("schema", "data")
        )
    )
    source = server.but(name="sakila")
    kinds = {kind for kind, _ in left(copy_all(source, db))}
    assert kinds == {"on update", "type", "trigger", "index", "view", "routine"}
    assert len(foreign_keys(db)) == 22
    assert foreign_keys(db) == foreign_keys(source)
    assert indexes(source) - indexes(db) == {("film_text", 0, (("title", 0), ("description", 0))): 1}
    film = "SELECT film_id, rental_duration, rental_rate, rating FROM film WHERE title = 'NEW'"
    for each in (source, db):
        each.execute("INSERT INTO film (title, language_id) VALUES ('NEW', 1)")
        assert not takes(each, "INSERT INTO film (title, language_id) VALUES ('NONE', 99)")
        assert not takes(each, "INSERT INTO film (title, language_id, rating) VALUES ('NONE', 1, 'X')")
        assert not takes(each, "INSERT INTO store (manager_staff_id, address_id) VALUES (1, 1)")
        assert not takes(each, "DELETE FROM country")
    assert rows_of(db, film) == rows_of(source, film)


@SERVER
@pytest.mark.skipif(not (DATA / "chinook").is_dir(), reason="set PARTREAD_DATA to Chinook's folder")
def test_chinook(db):
    source = SQLite(DATA / "chinook/chinook.sqlite")
    assert left(copy_all(source, db, "--names", "snake")) == set()
    assert len(foreign_keys(db)) == 11
    db.execute("INSERT INTO album (title, artist_id) VALUES ('New', 1)")
    assert int(db.value("SELECT album_id FROM album WHERE title = 'New'")) == 348
    assert not takes(db, "INSERT INTO album (title, artist_id) VALUES ('None', 999)")


@pytest.mark.release
@pytest.mark.skipif(not PROJ.exists(), reason="install proj-data")
def test_proj(db):
    source = SQLite(PROJ)
    found = left(copy_all(source, db))
    assert ("primary key", "usage.pk_usage") in found
    assert tables(db) == tables(source)
    assert foreign_keys(db) == foreign_keys(source)
    assert takes(db, "INSERT INTO celestial_body VALUES ('X', 'one', 'Pluto', 1)")
    assert not takes(db, "INSERT INTO celestial_body VALUES ('X', 'two', 'Pluto', 0)")


@pytest.mark.only("postgresql")
@pytest.mark.slow
@pytest.mark.release
def test_more_tables_than_one_transaction_could_make(connect, db):
    source = sqlite_source(
        connect,
        "BEGIN",
        *(
            f"CREATE TABLE t{n} (id INTEGER PRIMARY KEY, s TEXT UNIQUE, up INT REFERENCES t0); "
            f"INSERT INTO t{n} VALUES (1, 'a', 1)"
            for n in range(3000)
        ),
        "COMMIT",
    )
    copy(source, db, "--all").ok()
    assert len(foreign_keys(db)) == 3000

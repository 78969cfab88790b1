"""What is particular to following PostgreSQL's log. The source and the target are on one server."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from command import ROOT, wait_until
from databases import SERVERS, PostgreSQL
from following import assert_equal, await_value, catch_up, follow, following, status

pytestmark = [pytest.mark.only("postgresql"), pytest.mark.newest]

SLOT = "partread_mart"
SLOTS = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"
# It does not compress, so it is stored outside its row.
LONG = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 300) n)"
LONG_KEY = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 70) n)"

PLAIN = "CREATE TABLE @ (id int PRIMARY KEY, a int, b int); INSERT INTO @ VALUES (1, 2, 3)"
TOASTED = "CREATE TABLE @ (id int PRIMARY KEY, a int, b text); INSERT INTO @ VALUES (1, 2, 3)"
PARTS = """CREATE TABLE @ (id int PRIMARY KEY, a int DEFAULT 0, b text) PARTITION BY RANGE (id);
    CREATE TABLE @_1 PARTITION OF @ FOR VALUES FROM (0) TO (10);
    CREATE TABLE @_2 PARTITION OF @ FOR VALUES FROM (10) TO (20);
    INSERT INTO @ VALUES (1, 2, 3), (11, 2, 3)"""
THIRD = "FOR VALUES FROM (20) TO (30)"


@pytest.fixture
def target(db):
    yield db.create("follow_target")
    wait_until(lambda: db.value(SLOTS + " AND active") == "0", "no slot is in use")
    db.execute(SLOTS.replace("count(*)", "pg_drop_replication_slot(slot_name)"))


def run_each(db, cases, step):
    """Each case has a table of its name."""
    db.execute(*(steps[step].replace("@", name) for name, steps in cases.items()))


def is_18(db):
    return int(db.value("SHOW server_version_num")) >= 180000


def start_plain(db, target):
    db.execute(PLAIN.replace("@", "t"))
    catch_up(db, target).ok()


EVERYDAY = {
    "upkeep": (
        TOASTED,
        """VACUUM FULL @; CLUSTER @ USING @_pkey; TRUNCATE @; INSERT INTO @ VALUES (5, 5, 5);
        CREATE INDEX ON @ (a); REINDEX TABLE CONCURRENTLY @; GRANT SELECT, UPDATE (a) ON @ TO PUBLIC;
        ALTER TABLE @ ALTER a SET DEFAULT 1, ALTER a SET STATISTICS 10, ALTER b SET NOT NULL; ANALYZE @""",
    ),
    "vacuumed": (PLAIN, "UPDATE @ SET a = 7; VACUUM FULL @; CLUSTER @ USING @_pkey"),
    "defaults": (PLAIN, "ALTER TABLE @ ALTER a SET DEFAULT 1, ALTER b SET STATISTICS 10; UPDATE @ SET a = 7"),
    "renamed_back": (PLAIN, "ALTER TABLE @ RENAME TO @_x; UPDATE @_x SET a = 7; ALTER TABLE @_x RENAME TO @"),
    "full_identity": (
        TOASTED,
        f"""UPDATE @ SET b = {LONG}; ALTER TABLE @ REPLICA IDENTITY FULL; UPDATE @ SET id = 2;
        UPDATE @ SET a = NULL""",
    ),
    "unchanged": (
        f"{TOASTED}; UPDATE @ SET b = {LONG}",
        f"""UPDATE @ SET a = 3; UPDATE @ SET id = 2;
        BEGIN; INSERT INTO @ VALUES (1, 1, {LONG} || 'x'); UPDATE @ SET id = id + 10; COMMIT""",
    ),
    "toasted_key": (
        f"""CREATE TABLE @ (id text PRIMARY KEY, a int); ALTER TABLE @ ALTER id SET STORAGE EXTERNAL;
        INSERT INTO @ VALUES ({LONG_KEY}, 1), ({LONG_KEY} || 'x', 1)""",
        "UPDATE @ SET a = 2; DELETE FROM @ WHERE id LIKE '%x'",
    ),
    "identity_index": (
        f"{PLAIN}; ALTER TABLE @ ALTER a SET NOT NULL; CREATE UNIQUE INDEX @_a ON @ (a) INCLUDE (b);"
        "ALTER TABLE @ REPLICA IDENTITY USING INDEX @_a",
        "UPDATE @ SET id = 2; UPDATE @ SET a = 9; REINDEX INDEX CONCURRENTLY @_a; UPDATE @ SET b = NULL",
    ),
    "generated": (
        "CREATE TABLE @ (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED, a int)",
        "INSERT INTO @ (id, a) VALUES (1, 1); UPDATE @ SET id = 4",
    ),
    "moved": (f"{PARTS}; UPDATE @ SET b = {LONG}", "UPDATE @ SET id = 12 WHERE id = 1; VACUUM FULL @"),
    "full_root": (
        f"{PARTS}; ALTER TABLE @ REPLICA IDENTITY FULL; UPDATE @ SET b = {LONG}",
        "UPDATE @ SET id = id + 1",
    ),
    "other_order": (
        f"""{PARTS}; CREATE TABLE @_3 (gone int, b text, a int, id int NOT NULL);
        ALTER TABLE @_3 DROP gone; ALTER TABLE @ ATTACH PARTITION @_3 {THIRD}""",
        "INSERT INTO @ VALUES (21, 4, 'x'); UPDATE @ SET id = 22 WHERE id = 21",
    ),
    "grown": (
        PARTS,
        f"""TRUNCATE @; BEGIN; CREATE TABLE @_3 PARTITION OF @ {THIRD}; INSERT INTO @ VALUES (21), (1);
        COMMIT; VACUUM FULL @""",
    ),
    "grown_deep": (
        PARTS,
        f"""CREATE TABLE @_3 PARTITION OF @ {THIRD} PARTITION BY HASH (id);
        CREATE TABLE @_4 PARTITION OF @_3 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        INSERT INTO @ VALUES (21); TRUNCATE @; INSERT INTO @ VALUES (22)""",
    ),
}


def test_everyday_work_needs_no_copy(db, target):
    run_each(db, EVERYDAY, 0)
    catch_up(db, target).ok()
    run_each(db, EVERYDAY, 1)
    assert catch_up(db, target).ok().warning == ""
    assert_equal(db, target)
    # Afterwards the server keeps a new partition from being unlogged.
    assert db.value("SELECT count(*) FROM pg_publication_rel WHERE prrelid = 'grown_3'::regclass") == "1"


REWRITE = "ALTER TABLE @ ALTER a TYPE int USING a + 1"
ENUM = """CREATE TYPE @_e AS ENUM ('x', 'y'); CREATE TABLE @ (id int PRIMARY KEY, e %s);
    INSERT INTO @ VALUES (1, %s)"""
SWAP = "ALTER TABLE @ RENAME a TO c; ALTER TABLE @ RENAME b TO a; ALTER TABLE @ RENAME c TO b"
RELABEL = "ALTER TYPE @_e RENAME VALUE 'x' TO 'z'; %s; ALTER TYPE @_e RENAME VALUE 'z' TO 'x'"
UNTOLD = {
    "added": (PLAIN, "ALTER TABLE @ ADD c int DEFAULT 5", "column added"),
    "added_again": (PLAIN, "ALTER TABLE @ DROP b; ALTER TABLE @ ADD b int DEFAULT 5", "column added"),
    "swapped": (PLAIN, SWAP, "renamed"),
    "swapped_back": (PLAIN, f"{SWAP}; UPDATE @ SET a = 9; {SWAP}", "renamed"),
    "retyped": (PLAIN, "ALTER TABLE @ ALTER a TYPE bigint", "retyped"),
    "rewritten": (PLAIN, f"{REWRITE}; VACUUM FULL @", "rewritten"),
    "rewritten_toast": (
        TOASTED,
        f"{REWRITE}; VACUUM FULL @; ALTER TABLE @ ALTER a SET DEFAULT 1",
        "rewritten",
    ),
    "rewritten_parts": (PARTS, REWRITE, "rewritten"),
    "relabelled": (ENUM % ("@_e", "'y'"), RELABEL % "UPDATE @ SET e = 'z'", "enum"),
    "relabelled_within": (ENUM % ("@_e[]", "'{y}'"), RELABEL % "UPDATE @ SET e = '{z}'", "enum"),
    "composite": (
        "CREATE TYPE @_c AS (x int, y int); CREATE TABLE @ (id int PRIMARY KEY, c @_c);"
        "INSERT INTO @ VALUES (1, '(1,2)')",
        "ALTER TYPE @_c DROP ATTRIBUTE y; ALTER TYPE @_c ADD ATTRIBUTE y int",
        "composite",
    ),
    "made_again": (PLAIN, f"DROP TABLE @; {PLAIN}, (5, 2, 2)", "made again"),
    "put_back": (
        PLAIN,
        f"ALTER PUBLICATION {SLOT} DROP TABLE @; UPDATE @ SET a = 9; ALTER PUBLICATION {SLOT} ADD TABLE @",
        "out of the publication",
    ),
    "keyless_meanwhile": (
        PLAIN,
        "ALTER TABLE @ DROP CONSTRAINT @_pkey; ALTER TABLE @ ADD PRIMARY KEY (id)",
        "key",
    ),
    "other_identity": (
        f"{PLAIN}; ALTER TABLE @ ALTER a SET NOT NULL; CREATE UNIQUE INDEX @_a ON @ (a)",
        "ALTER TABLE @ REPLICA IDENTITY USING INDEX @_a; UPDATE @ SET id = 2;"
        "ALTER TABLE @ REPLICA IDENTITY DEFAULT",
        "replica identity",
    ),
    "attached": (
        PARTS,
        f"""BEGIN; CREATE TABLE @_3 (LIKE @ INCLUDING ALL); INSERT INTO @_3 VALUES (21);
        ALTER TABLE @ ATTACH PARTITION @_3 {THIRD}; COMMIT""",
        "attached",
    ),
    "attached_again": (
        PARTS,
        f"""CREATE TABLE @_3 PARTITION OF @ {THIRD}; ALTER TABLE @ DETACH PARTITION @_3;
        INSERT INTO @_3 VALUES (21); ALTER TABLE @ ATTACH PARTITION @_3 {THIRD}""",
        "attached",
    ),
    "detached": (
        PARTS,
        "ALTER TABLE @ DETACH PARTITION @_1; CREATE SCHEMA @; ALTER TABLE @_1 SET SCHEMA @",
        "detached",
    ),
    "part_dropped": (PARTS, "DROP TABLE @_1", "dropped"),
    "part_truncated": (PARTS, "TRUNCATE @_1", "truncated"),
    "loaded_unlogged": (
        PARTS,
        f"""BEGIN; CREATE UNLOGGED TABLE @_3 PARTITION OF @ {THIRD}; INSERT INTO @ VALUES (21);
        ALTER TABLE @_3 SET LOGGED; COMMIT""",
        "unlogged",
    ),
}


def test_what_the_log_cannot_tell_is_noticed(db, target):
    chosen = ["--tables", "public.*"]
    run_each(db, UNTOLD, 0)
    catch_up(db, target, *chosen).ok()
    run_each(db, UNTOLD, 1)
    catch_up(db, target, *chosen).failed(2, "--evolve")
    warnings = catch_up(db, target, *chosen, "--evolve").ok().warning
    for name, (_, _, words) in UNTOLD.items():
        assert re.search(rf"\b{name} .*{words}.*copied afresh", warnings), f"{name}\n{warnings}"
    db.execute(*(f"UPDATE {name} SET id = id + 1" for name in UNTOLD))
    assert catch_up(db, target, *chosen).ok().warning == ""
    assert_equal(db, target, *chosen)
    assert db.value(SLOTS) == "1"


def test_a_partition_that_comes_and_goes_between_two_marks(db, target):
    db.execute(PARTS.replace("@", "t"))
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with following(db, target, "--all", "--evolve") as running, target.session() as holder:
        await_value(running, target, "SELECT count(*) FROM t", "2")
        holder.execute("BEGIN; LOCK t IN SHARE MODE")
        db.execute("UPDATE t SET a = 8")
        await_value(running, target, waiting, "1")
        db.execute(f"CREATE TABLE t_3 PARTITION OF t {THIRD}", "INSERT INTO t VALUES (21)")
        written = db.value("SELECT pg_current_wal_lsn()")
        await_value(running, db, f"SELECT bool_and(write_lsn >= '{written}') FROM pg_stat_replication", "t")
        db.execute("DROP TABLE t_3", "UPDATE t SET a = 9")
        holder.execute("COMMIT")
        await_value(running, target, "SELECT concat(count(*), ' ', max(a)) FROM t", "2 9")


def test_values_are_spelled_as_in_the_snapshot(connect, engine, target):
    server = connect(engine)
    server.execute(
        "DROP DATABASE IF EXISTS follow_latin WITH (FORCE)",
        "CREATE DATABASE follow_latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0",
        *(
            f"ALTER DATABASE follow_latin SET {setting}"
            for setting in (
                "DateStyle = 'German'",
                "IntervalStyle = 'iso_8601'",
                "extra_float_digits = -3",
                "bytea_output = 'escape'",
                "default_transaction_read_only = on",
            )
        ),
    )
    db, file = server.but(name="follow_latin"), connect("sqlite").create("follow_spelling")
    row = """SET default_transaction_read_only = off; %s; INSERT INTO "é ""\\" VALUES
        (%d, 0.1::float8 + 0.2, '2024-02-03', '1 day 2 hours', '\\x00ff', 'é', '{2024-02-03 04:05Z}')"""
    table = """CREATE TABLE "é ""\\" (id int PRIMARY KEY, f float8, d date, i interval, b bytea, "ü" text,
        instants timestamptz[])"""
    options = ["-t", '"é ""\\"', "--into", "t", "--setup", "SET TimeZone = 'Asia/Tokyo'"]
    try:
        db.execute(row % (table, 1))
        catch_up(db, file, *options).ok()
        db.execute(row % ("SELECT", 2))
        catch_up(db, file, *options).ok()
        assert file.value("SELECT count(*) FROM t") == "2"
        assert file.query('SELECT DISTINCT f = 0.1 + 0.2, d, i, hex(b), "ü", instants FROM t').rows == [
            ("1", "2024-02-03", "1 day 02:00:00", "00FF", "é", '{"2024-02-03 13:05:00+09"}')
        ]
    finally:
        follow(db, file, "--drop").ok()


def test_every_obstacle_is_listed_and_nothing_is_made(db, target):
    tables = {
        "keyless": (
            "CREATE TABLE @ (a int); ALTER TABLE @ REPLICA IDENTITY FULL",
            "ALTER TABLE public.@ ADD PRIMARY KEY",
        ),
        "deferred": (
            "CREATE TABLE @ (a int PRIMARY KEY DEFERRABLE)",
            "@ has no primary key that is not deferrable",
        ),
        "nameless": (
            f"{PARTS}; ALTER TABLE @_2 REPLICA IDENTITY NOTHING",
            "public.@_2 REPLICA IDENTITY DEFAULT",
        ),
        "fleeting": (f"{PARTS}; ALTER TABLE @_2 SET UNLOGGED", "ALTER TABLE public.@_2 SET LOGGED"),
        "seen": ("CREATE VIEW @ AS SELECT 1 AS a", "@ is a view"),
        "ancestor": (f"{PLAIN}; CREATE TABLE @_heir () INHERITS (@)", "@_heir inherits from public.@"),
        "guarded": (f"{PLAIN}; ALTER TABLE @ ENABLE ROW LEVEL SECURITY", "@ has row security"),
        "theirs": (PLAIN, "only the owner of public.@ may publish it"),
        "virtual": (
            "CREATE TABLE @ (a int PRIMARY KEY, b int GENERATED ALWAYS AS (a));"
            "ALTER TABLE @ REPLICA IDENTITY FULL",
            "@ has a virtual column",
        )
        if is_18(db)
        else (
            "CREATE TABLE @ (a int, b int GENERATED ALWAYS AS (a) STORED PRIMARY KEY)",
            "@ has the generated column b",
        ),
    }
    run_each(db, tables, 0)
    outcome = catch_up(db.reader(), target, *(word for name in tables for word in ("-t", name))).failed(2)
    for words in (
        "ALTER ROLE reader_1_0 REPLICATION",
        "GRANT CREATE ON DATABASE scratch TO reader_1_0",
        *(words.replace("@", name) for name, (_, words) in tables.items()),
    ):
        assert words in outcome.err, outcome
    catch_up(db, target, "-t", "theirs", "--columns", "a,b").failed(2, "has id in its key")
    catch_up(db, target, "-t", "keyless").failed(2, "no primary key")
    assert (db.value(SLOTS), db.value("SELECT count(*) FROM pg_publication")) == ("0", "0")


def test_the_grants_of_the_manual_are_enough(db, target):
    db.execute(
        "DROP ROLE IF EXISTS follower, shop_owner",
        "CREATE ROLE shop_owner",
        f"CREATE ROLE follower LOGIN REPLICATION PASSWORD '{db.password}' IN ROLE shop_owner",
        "GRANT CREATE ON DATABASE scratch TO follower",
        "GRANT CREATE ON SCHEMA public TO shop_owner",
        "SET ROLE shop_owner",
        PARTS.replace("@", "t"),
    )
    user = db.but(user="follower")
    catch_up(user, target).ok()
    db.execute("SET synchronous_commit = off", "UPDATE t SET a = 9")
    catch_up(user, target).ok()
    assert_equal(db, target)
    assert status(user, target)["held_bytes"] > 0
    follow(user, target, "--drop").ok()
    assert (db.value(SLOTS), db.value("SELECT count(*) FROM pg_publication")) == ("0", "0")


@pytest.mark.only("standby", "pgbouncer")
def test_the_server_must_be_the_primary_itself(connect, engine):
    primary, server = connect("postgresql"), connect(engine)
    primary.execute("CREATE TABLE IF NOT EXISTS follow_me (id int PRIMARY KEY)")
    server = server.but(name="transaction" if engine == "pgbouncer" else server.name)
    wait_until(lambda: server.value("SELECT to_regclass('follow_me') IS NULL") == "f", "the table is there")
    outcome = catch_up(server, connect("sqlite").create("follow_refused"), "-t", "follow_me")
    primary.execute("DROP TABLE follow_me")
    outcome.failed(2, "is a standby" if engine == "standby" else "pooler")


@pytest.mark.release
def test_a_first_run_waits_for_writers_and_leaves_no_slot(db, target):
    db.execute(PLAIN.replace("@", "t"))
    with db.session() as writer:
        writer.execute("SET application_name = sluggard; BEGIN; UPDATE t SET a = 9")
        outcome = catch_up(db, target, "--all", "--lock-timeout", "0.02", "--retries", "0")
        outcome.failed(3, r"process \d+ \(user partread, database scratch, application sluggard\) has ended")
        wait_until(lambda: db.value(SLOTS) == "0", "the failed run's slot has gone")
        with following(db, target):
            wait_until(lambda: db.value(SLOTS) == "1", "the slot is being made")
        wait_until(lambda: db.value(SLOTS) == "0", "the killed run's slot has gone")
        db.execute(f"DROP PUBLICATION IF EXISTS {SLOT}")
        writer.execute("LOCK t IN SHARE UPDATE EXCLUSIVE MODE")
        catch_up(db, target, "--all", "--lock-timeout", "0.02", "--retries", "0").failed(
            3, "could not publish"
        )


LOSSES = {
    "slot is gone": f"SELECT pg_drop_replication_slot('{SLOT}')",
    "moved past": f"UPDATE t SET a = 8; SELECT pg_replication_slot_advance('{SLOT}', pg_current_wal_lsn())",
    "dropped or altered": f"""ALTER PUBLICATION {SLOT} SET (publish = 'insert'); UPDATE t SET a = 9;
        ALTER PUBLICATION {SLOT} SET (publish = 'insert, update, delete, truncate')""",
    "publication": f"DROP PUBLICATION {SLOT}; UPDATE t SET a = 10",
}


def test_a_lost_log_is_noticed(db, target):
    start_plain(db, target)
    for words, sql in LOSSES.items():
        wait_until(lambda: db.value(SLOTS + " AND active") == "0", "the slot is free")
        db.execute(sql)
        catch_up(db, target).failed(2, f"{words}.*--evolve")
        catch_up(db, target, "--all", "--evolve").ok()
        assert_equal(db, target)


def test_a_publication_that_goes_under_a_running_follower(db, target):
    start_plain(db, target)
    with following(db, target) as running:
        db.execute("UPDATE t SET a = 8")
        await_value(running, target, "SELECT a FROM t", "8")
        db.execute(
            f"ALTER PUBLICATION {SLOT} RENAME TO x",
            "UPDATE t SET a = 9",
            f"ALTER PUBLICATION x RENAME TO {SLOT}",
        )
        running.finish().failed(2, "publication")


@pytest.mark.release
def test_a_name_serves_one_target(db, target, connect):
    start_plain(db, target)
    other = connect("sqlite").create("follow_other")
    catch_up(db, other).failed(2, "serves another target")
    target.execute("CREATE TABLE u (id int PRIMARY KEY)")
    catch_up(target, other, "-t", "u").failed(2, "for another database")


@pytest.mark.release
def test_a_follower_holds_nothing_that_it_has_passed(db, target):
    start_plain(db, target)
    db.execute("CREATE TABLE noise AS SELECT 1 AS n")
    passed = db.value("SELECT pg_current_wal_lsn()")
    catch_up(db, target, "-t", "t").ok()
    assert (
        db.value(
            f"SELECT confirmed_flush_lsn >= '{passed}' FROM pg_replication_slots WHERE slot_name = '{SLOT}'"
        )
        == "t"
    )
    with following(db, target, "-t", "t") as running:
        db.execute("UPDATE t SET a = 8")
        await_value(running, target, "SELECT a FROM t", "8")
        db.execute("BEGIN", "LOCK t NOWAIT", "COMMIT")


@pytest.fixture
def own_server(engine):
    """The server's folder, and a way to stop and start it."""
    folder = Path(tempfile.mkdtemp())

    def control(action):
        subprocess.run([ROOT / "scripts/servers", action, folder, engine], check=True, timeout=200)

    control("start")
    yield folder / engine, control
    control("stop")
    shutil.rmtree(folder)


@pytest.mark.slow
@pytest.mark.release
def test_failovers_restores_and_a_purged_log(engine, own_server, target, monkeypatch):
    folder, control = own_server
    monkeypatch.setattr("databases.SERVERS", folder.parent)
    db = PostgreSQL(engine)
    monkeypatch.setattr("databases.SERVERS", SERVERS)

    def restart(script):
        control("stop")
        subprocess.run(script, shell=True, check=True, cwd=folder)
        control("start")

    def promote(script):
        restart(f"{script}; touch data/standby.signal")
        db.execute("SELECT pg_promote()")

    def expect_loss(words):
        catch_up(db, target).failed(2, words)
        catch_up(db, target, "--all", "--evolve").ok()
        assert_equal(db, target)

    start_plain(db, target)
    db.execute("UPDATE t SET a = 3")
    promote("cp -a data old")
    db.execute("UPDATE t SET a = 4")
    catch_up(db, target).ok()
    assert_equal(db, target)

    promote("rm -r old; cp -a data old")
    db.execute("UPDATE t SET a = 5")
    catch_up(db, target).ok()
    promote("cp -a data/pg_wal/*.history old/pg_wal; rm -r data; mv old data")
    db.execute("SELECT pg_switch_wal()", "UPDATE t SET b = 6")
    expect_loss("failed over")

    restart("rm -r data")
    db.execute(
        PLAIN.replace("@", "t"), "ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()"
    )
    catch_up(db, target).failed(2, "synchronous_standby_names")
    db.execute(
        "ALTER SYSTEM RESET ALL", "ALTER SYSTEM SET max_slot_wal_keep_size = 0", "SELECT pg_reload_conf()"
    )
    expect_loss("another server")

    db.execute(*["UPDATE t SET a = a + 1", "SELECT pg_switch_wal()"] * 2, "CHECKPOINT")
    expect_loss("invalidated")

    # The commit is in the log, and waits for a standby before others can see the partition.
    db.execute("ALTER SYSTEM RESET ALL", "SELECT pg_reload_conf()", PARTS.replace("@", "p"))
    with following(db, target) as running, db.session() as writer:
        await_value(running, target, "SELECT count(*) FROM p", "2")
        await_value(running, db, "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'", "1")
        db.execute("ALTER SYSTEM SET synchronous_standby_names = absent", "SELECT pg_reload_conf()")
        await_value(running, db, "SHOW synchronous_standby_names", "absent")
        writer.send(f"BEGIN; CREATE TABLE p_3 PARTITION OF p {THIRD}; INSERT INTO p VALUES (21); COMMIT")
        await_value(
            running, db, "SELECT count(*) FROM pg_stat_activity WHERE query ~ '^SELECT 1 FROM pg_locks'", "1"
        )
        db.execute("ALTER SYSTEM RESET ALL", "SELECT pg_reload_conf()")
        await_value(running, target, "SELECT count(*) FROM p", "3")

    follow(db, target, "--drop").ok()
    settings = "wal_level = replica", "max_replication_slots = 1", "max_wal_senders = 0"
    db.execute(*(f"ALTER SYSTEM SET {setting}" for setting in settings))
    restart("true")
    outcome = catch_up(db, target.create("follow_second")).failed(2)
    for words in ("wal_level = logical", "max_replication_slots = 2", "max_wal_senders = 1"):
        assert f"ALTER SYSTEM SET {words}" in outcome.err, outcome

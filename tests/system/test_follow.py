"""follow: what holds for every source. The logs' own traps have a file for each."""

import datetime
import signal
from pathlib import Path

import pytest
from command import partread, wait_until
from following import answer, assert_equal, await_value, catch_up, follow, following, pairs, status
from loading import MONTHS, contents, ids, routed_rows, rows_of, tables

from_any = pytest.mark.only("postgresql", "mariadb-binlog")
LARGE = "(SELECT string_agg(md5((n + {0})::text), '') FROM generate_series(1, 300) n)"


@pytest.fixture
def file(connect):
    return connect("sqlite").create("mart")


def slots(db):
    return db.query("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()").rows


def make_events(db, count=6):
    db.execute("CREATE TABLE e (id int PRIMARY KEY, placed date, note text)")
    db.insert("e", [(n, f"2024-0{n % 3 + 1}-15", f"n{n}") for n in range(1, count + 1)])


@pytest.mark.quick
@pairs("postgresql", "mariadb-binlog")
def test_keys_and_unique_values_can_change_places(db, target):
    db.execute(
        "CREATE TABLE parent (id int PRIMARY KEY, code int NOT NULL UNIQUE)",
        "CREATE TABLE child (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES parent (id))",
        "INSERT INTO parent VALUES (1, 10), (2, 20), (3, 30)",
        "INSERT INTO child VALUES (1, 1), (2, 2)",
    )
    assert catch_up(db, target).ok().summary["rows"] == 5
    db.execute(
        "UPDATE parent SET code = 0 WHERE id = 1",
        "UPDATE parent SET code = 10 WHERE id = 2",
        "UPDATE parent SET code = 20 WHERE id = 1",
        "UPDATE parent SET id = 4 WHERE id = 3",
        "INSERT INTO parent VALUES (3, 33)",
        "UPDATE child SET parent = 4 WHERE id = 1",
        "DELETE FROM child WHERE id = 2",
    )
    summary = catch_up(db, target).ok().summary
    counts = {t["name"]: (t["inserted"], t["updated"], t["deleted"]) for t in summary["tables"]}
    assert (counts, summary["rows"]) == ({"parent": (1, 4, 0), "child": (0, 1, 1)}, 0)
    assert_equal(db, target)
    db.execute("INSERT INTO child VALUES (7, 1)", "TRUNCATE child", "INSERT INTO child VALUES (1, 3)")
    catch_up(db, target).ok()
    assert rows_of(target, "SELECT * FROM child") == [("1", "3")]
    assert catch_up(db, target).ok().summary["follow"]["changes"] == 0


@pytest.mark.parametrize("routing", [(), MONTHS, (*MONTHS, "--native")], ids=["plain", "months", "native"])
@pairs("postgresql")
def test_a_value_that_the_log_leaves_out_stays(db, target, routing):
    if "--native" in routing and target.family == "sqlite":
        pytest.skip("SQLite has no partitions")
    db.execute("CREATE TABLE e (id int PRIMARY KEY, placed date NOT NULL, a text, b text, n int)")
    rows = [f"({n}, '2024-01-15', {LARGE.format(n)}, {LARGE.format(-n)}, 0)" for n in range(1, 8)]
    db.execute(f"INSERT INTO e VALUES {', '.join(rows[:6])}")
    catch_up(db, target, "-t", "e", *routing).ok()
    db.execute(
        "UPDATE e SET n = 1 WHERE id = 1",
        "UPDATE e SET placed = '2024-03-01', a = 'short' WHERE id = 2",
        "UPDATE e SET id = 13 WHERE id = 3",
        "UPDATE e SET id = 3, placed = '2023-12-31' WHERE id = 4",
        "UPDATE e SET id = 4, b = NULL WHERE id = 13",
        f"UPDATE e SET a = {LARGE.format(99)} WHERE id = 5",
        "UPDATE e SET n = 5 WHERE id = 5",
        f"INSERT INTO e VALUES {rows[6]}",
        "UPDATE e SET id = 8, placed = '2024-05-05' WHERE id = 7",
    )
    catch_up(db, target, "-t", "e", *routing).ok()
    assert routed_rows(target, "e") == rows_of(db, "SELECT * FROM e")
    assert_equal(db, target, "-t", "e", *routing)


@pairs("postgresql")
def test_the_targets_own_columns_keep_their_values(db, target):
    db.execute("CREATE TABLE e (id int PRIMARY KEY, code int)", "INSERT INTO e VALUES (1, 1), (2, 2), (3, 3)")
    target.execute("CREATE TABLE e (id int PRIMARY KEY, code int UNIQUE, remark varchar(9) DEFAULT 'new')")
    catch_up(db, target).ok()
    target.execute(f"UPDATE e SET remark = {target.concat(repr('r'), 'id')}")
    db.execute("UPDATE e SET code = 3 - code WHERE id < 3", "UPDATE e SET id = 9 WHERE id = 3")
    db.execute("INSERT INTO e VALUES (3, 7)")
    catch_up(db, target).ok()
    expected = [("1", "2", "r1"), ("2", "1", "r2"), ("3", "7", "new"), ("9", "3", "r3")]
    assert rows_of(target, "SELECT * FROM e") == expected


@pairs("postgresql")
def test_evolve_copies_one_table_in_the_commit_of_the_others(db, target):
    db.execute(
        "CREATE TABLE parent (id int PRIMARY KEY, placed date)",
        "CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE)",
        "INSERT INTO parent VALUES (1), (2)",
        "INSERT INTO child VALUES (1, 1), (2, 2)",
    )
    catch_up(db, target).ok()
    before = contents(target)
    db.execute(
        "DELETE FROM parent WHERE id = 1",
        "INSERT INTO parent VALUES (3)",
        "INSERT INTO child VALUES (3, 3)",
        "ALTER TABLE parent ADD COLUMN size int DEFAULT 7",
        "INSERT INTO child VALUES (4, 3)",
        "CREATE TABLE later (id int PRIMARY KEY, child int REFERENCES child)",
        "INSERT INTO later VALUES (1, 4)",
    )
    catch_up(db, target).failed(2, "parent .*--evolve")
    assert contents(target) == before
    summary = catch_up(db, target, "--all", "--evolve").ok().summary
    assert {t["name"]: t["rows"] for t in summary["tables"]} == {"parent": 2, "child": 0, "later": 1}
    assert_equal(db, target)
    db.execute("UPDATE parent SET size = 8", "DELETE FROM later", "DELETE FROM parent WHERE id = 3")
    catch_up(db, target).ok()
    assert_equal(db, target)


@pytest.mark.threads
@from_any
def test_it_goes_on_until_a_signal_and_has_the_name_alone(db, mart):
    make_events(db)
    with following(db, mart, "--all", "--evolve", *MONTHS) as running:
        await_value(running, mart, "SELECT count(*) FROM e_202401", "2")
        db.execute("UPDATE e SET placed = '2025-01-01' WHERE id = 3")
        await_value(running, mart, "SELECT id FROM e_202501", "3")
        assert status(db, mart)["running"]
        db.execute("ALTER TABLE e ADD COLUMN size int DEFAULT 7")
        await_value(running, mart, "SELECT size FROM e_202501", "7")
        db.execute("UPDATE e SET size = 8 WHERE id = 3")
        await_value(running, mart, "SELECT size FROM e_202501", "8")
        catch_up(db, mart, "--all", *MONTHS).failed(3, "follow")
        running.process.send_signal(signal.SIGTERM)
        running.finish().ok()
    assert_equal(db, mart, "--all", *MONTHS)
    assert not status(db, mart)["running"]


@from_any
def test_status_shows_the_lag_and_drop_leaves_the_tables(db, file):
    make_events(db)
    follow(db, file, "--status").refused("no follower named mart")
    catch_up(db, file).ok()
    db.execute(f"INSERT INTO e SELECT n + 10, NULL, 'some text' FROM {db.numbers(1000)}")
    behind = status(db, file)
    assert (behind["lag_bytes"] > 10_000, behind["lost"], len(behind["tables"])) == (True, None, 1)
    assert behind["position"] in follow(db, file, "--status").ok().out.decode()
    # The server's own work, such as a vacuum, may add to the log just after a run.
    assert any(catch_up(db, file).ok() and status(db, file)["lag_bytes"] < 10_000 for _ in range(5))
    assert follow(db, file, "--drop").ok().summary["follow"]["dropped"]
    assert not follow(db, file, "--drop").ok().summary["follow"]["dropped"]
    assert len(ids(file)) == 1006
    catch_up(db, file).refused("has rows; give --mode mirror")
    db.execute("DELETE FROM e WHERE id > 3")
    catch_up(db, file, "--all", "--mode", "mirror").ok()
    assert ids(file) == [1, 2, 3]


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("table", ["e (id int, placed date, note varchar(1))", "e (id int)"])
def test_a_failed_first_run_leaves_nothing(db, mart, table):
    make_events(db)
    mart.execute(f"CREATE TABLE {table}")
    catch_up(db, mart).failed(2)
    assert (slots(db), db.query("SELECT pubname FROM pg_publication").rows) == ([], [])
    assert answer(mart, "SELECT id FROM partread_state") is None


@pytest.mark.only("postgresql")
@pytest.mark.parametrize(
    ("damage", "cause"),
    [("DELETE FROM e WHERE id = 2", "differs from its copy"), ("DROP TABLE e", "no longer in")],
)
def test_a_copy_that_another_has_changed_is_noticed(db, file, damage, cause):
    make_events(db)
    catch_up(db, file).ok()
    file.execute(damage)
    db.execute("UPDATE e SET note = 'x' WHERE id = 2")
    catch_up(db, file).failed(2, f"e .*{cause}.*--evolve")
    catch_up(db, file, "--all", "--evolve").ok()
    assert_equal(db, file)


@pytest.mark.only("postgresql")
def test_other_tables_or_rules_need_evolve(db, file):
    make_events(db)
    db.execute("CREATE TABLE f (id int PRIMARY KEY)")
    catch_up(db, file).ok()
    catch_up(db, file, "-t", "e").refused("f has been followed")
    catch_up(db, file, "--all", "--columns", "id").refused("other columns")
    assert "no longer followed" in catch_up(db, file, "-t", "e", "--evolve").ok().warning
    db.execute("INSERT INTO f VALUES (1)")
    catch_up(db, file, "-t", "e").ok()
    catch_up(db, file).ok()
    assert_equal(db, file)


@pairs("postgresql")
def test_keep_takes_only_the_latest_periods(db, target):
    today = datetime.datetime.now(datetime.UTC).date()
    flags = ("-t", "e", "--by", "placed", "--per", "year", "--keep", "2")
    make_events(db, 0)
    db.insert(
        "e", [(1, str(today), "a"), (2, "2001-01-01", "b"), (3, str(today), "c"), (4, "2001-01-01", "d")]
    )
    catch_up(db, target, *flags).ok()
    target.execute(f"CREATE TABLE e_2002 AS SELECT * FROM e_{today.year} WHERE id < 0")
    db.execute(
        "UPDATE e SET placed = '2001-01-01' WHERE id = 1",
        f"UPDATE e SET placed = '{today}' WHERE id = 2",
        "DELETE FROM e WHERE id = 4",
    )
    catch_up(db, target, *flags).ok()
    assert (tables(target), ids(target, f"e_{today.year}")) == ({"partread_state", f"e_{today.year}"}, [2, 3])


@from_any
def test_a_transaction_larger_than_memory_is_one_commit(db, mart):
    make_events(db)
    catch_up(db, mart, "-t", "e", *MONTHS).ok()
    db.execute(
        "BEGIN",
        f"INSERT INTO e SELECT n + 10, '2024-01-01', 'a' FROM {db.numbers(3000)}",
        "UPDATE e SET placed = '2030-01-01', id = -id WHERE id % 2 = 0",
        "DELETE FROM e WHERE id % 3 = 0",
        "COMMIT",
    )
    catch_up(db, mart, "-t", "e", *MONTHS, "--memory", "1M").ok()
    assert_equal(db, mart, "-t", "e", *MONTHS)
    assert len({xmin for key, xmin in routed_rows(mart, "e", "id, xmin") if abs(int(key)) > 10}) == 1


@pytest.mark.only("postgresql")
def test_the_next_insert_works_after_a_catch_up(db, mart):
    db.execute("CREATE TABLE e (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, note text)")
    catch_up(db, mart).ok()
    db.execute("INSERT INTO e (note) VALUES ('a'), ('b')")
    catch_up(db, mart).ok()
    assert mart.value("INSERT INTO e (note) VALUES ('c') RETURNING id") == "3"


@pytest.mark.only("postgresql")
def test_foreign_keys_need_a_user_who_may_let_them_rest(db, mart):
    db.execute("CREATE TABLE e (id int PRIMARY KEY, parent int REFERENCES e)", "INSERT INTO e VALUES (1, 1)")
    user = mart.reader()
    mart.execute(f"GRANT CREATE ON SCHEMA public TO {user.user}")
    catch_up(db, user).refused("GRANT SET ON PARAMETER.*--carry keys")
    catch_up(db, user, "--all", "--carry", "keys").ok()
    db.execute("UPDATE e SET parent = NULL")
    catch_up(db, user).ok()
    assert_equal(db, mart)


@pytest.mark.only("postgresql")
def test_a_trigger_that_cannot_rest_is_refused(db, file):
    make_events(db)
    catch_up(db, file).ok()
    file.execute("CREATE TRIGGER t AFTER DELETE ON e BEGIN SELECT 1; END")
    catch_up(db, file).refused("has a trigger")


@pytest.mark.only("postgresql")
def test_a_cancelled_first_run_leaves_nothing(db, mart):
    make_events(db)
    mart.execute("CREATE TABLE e (id int, placed date, note text)")
    with mart.session() as blocker:
        blocker.execute("BEGIN; LOCK TABLE e IN SHARE MODE")
        with following(db, mart) as running:
            wait_until(
                lambda: mart.value("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1", "it waits"
            )
            running.process.send_signal(signal.SIGINT)
            running.finish().failed(130)
    assert db.value("SELECT count(*) FROM pg_publication") == "0"
    assert mart.value("SELECT count(*) FROM partread_state") == "0"


@pairs("postgresql")
def test_a_first_run_that_is_killed_holds_no_log_and_can_be_run_again(db, target):
    make_events(db)
    with db.session() as writer:
        writer.execute("BEGIN; INSERT INTO e VALUES (9)")
        with following(db, target):
            wait_until(lambda: slots(db), "it makes its slot")
        writer.execute("COMMIT")
    wait_until(lambda: not slots(db), "the slot has gone")
    catch_up(db, target).ok()
    db.execute("DELETE FROM e WHERE id = 1")
    catch_up(db, target).ok()
    assert ids(target) == [2, 3, 4, 5, 6, 9]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--all", "needs a name"),
        ("--all --name Mart", "lower-case"),
        ("--name m", "no table was named"),
        ("--name m --status --drop", "cannot go together"),
        ("--name m --config c.ini", "cannot obey --where"),
        ("--name m --all", "only the logs of"),
    ],
)
def test_a_wrong_call_is_refused(local, args, cause):
    Path("c.ini").write_text("[table orders]\nwhere = id > 3\n")
    partread("follow", local.url, "mart.db", *args.split()).refused(cause)
    assert not Path("mart.db").exists()

"""follow: what belongs to others in the target stays as it is."""

import pytest
from following import answer, assert_equal, await_value, catch_up, follow, following, pairs
from loading import MONTHS, copy, routed_rows, rows_of

pytestmark = pytest.mark.only("postgresql")


@pytest.fixture
def source(db):
    db.execute("CREATE TABLE e (id int PRIMARY KEY, placed date NOT NULL, note text)")
    db.insert("e", [(n, f"2024-0{n // 2}-15", "old") for n in range(2, 6)])
    return db


@pytest.mark.parametrize(
    ("kind", "native"), [("postgresql", ["--native"]), ("mariadb", ["--native"]), ("sqlite", [])], ids=str
)
def test_other_periods_lose_only_a_row_that_moves_out_of_them(source, target, native):
    flags = ("-t", "e", *MONTHS, *native)
    copy(source, target, *flags).ok()
    flags += ("--from", "2024-02-01", "--to", "2024-02-29", "--mode", "mirror")
    catch_up(source, target, *flags).ok()
    source.execute(
        "UPDATE e SET note = 'new' WHERE id < 5", "UPDATE e SET placed = '2024-02-01' WHERE id = 3"
    )
    catch_up(source, target, *flags).ok()
    assert routed_rows(target, "e", "id, note") == [("2", "old"), ("3", "new"), ("4", "new"), ("5", "old")]
    source.execute("TRUNCATE e")
    catch_up(source, target, *flags).ok()
    assert routed_rows(target, "e", "id, note") == [("2", "old")]


def change(running, source, target, note):
    source.execute(f"UPDATE e SET note = '{note}'")
    await_value(running, target, f"SELECT count(*) FROM e WHERE note = '{note}'", "4")


@pairs("postgresql")
def test_a_column_that_is_added_during_a_run_keeps_its_values(source, target):
    catch_up(source, target).ok()
    with following(source, target) as running:
        change(running, source, target, "first")
        target.execute("ALTER TABLE e ADD COLUMN remark int", "UPDATE e SET remark = id")
        change(running, source, target, "second")
    assert answer(target, "SELECT sum(remark) FROM e") == "14"


@pairs("postgresql")
def test_a_column_that_is_widened_during_a_run_takes_the_changes(source, target):
    """Rows in the old type's binary form would be refused, and keys would match none."""
    if target.family == "sqlite":
        pytest.skip("SQLite cannot alter a column")
    alter = "ALTER TABLE w " + ("ALTER {} TYPE {}" if target.family == "postgresql" else "MODIFY {} {}")
    source.execute("CREATE TABLE w (id bigint PRIMARY KEY, n smallint)")
    catch_up(source, target).ok()
    with following(source, target) as running:
        source.execute("INSERT INTO w VALUES (1, 1), (2, 2)")
        await_value(running, target, "SELECT sum(n) FROM w", "3")
        target.execute(alter.format("id", "double precision"))
        source.execute("DELETE FROM w WHERE id = 1")
        await_value(running, target, "SELECT sum(n) FROM w", "2")
        target.execute(alter.format("n", "numeric(9)"))
        source.execute("INSERT INTO w VALUES (3, 30)")
        await_value(running, target, "SELECT sum(n) FROM w", "32")
    assert rows_of(target, "SELECT * FROM w") == [("2", "2"), ("3", "30")]


def test_a_foreign_key_that_is_added_during_a_run_does_not_cascade(source, mart):
    with following(source, mart) as running:
        change(running, source, mart, "first")
        change(running, source, mart, "second")
        mart.execute(
            "CREATE TABLE mine (e int REFERENCES e ON DELETE CASCADE)", "INSERT INTO mine VALUES (2)"
        )
        change(running, source, mart, "third")
    assert rows_of(mart, "SELECT * FROM mine") == [("2",)]


def test_flags_that_lead_to_another_table_do_not_make_that_the_followers(source, mart):
    source.execute("CREATE SCHEMA s", "ALTER TABLE e SET SCHEMA s")
    catch_up(source, mart, "-t", "s.e").ok()
    mart.execute(
        "CREATE SCHEMA s", "CREATE TABLE s.e (LIKE e)", "INSERT INTO s.e VALUES (9, '2024-01-01', 'mine')"
    )
    catch_up(source, mart, "--all").refused("other columns, routing or names")
    catch_up(source, mart, "--all", "--evolve").failed(2, "has rows")


@pytest.mark.parametrize("kind", ["mariadb"])
def test_a_change_to_native_partitions_is_a_fresh_copy(source, target):
    flags = ("-t", "e", *MONTHS, "--native")
    catch_up(source, target, *flags[:-1]).ok()
    catch_up(source, target, *flags).refused("other columns, routing or names")
    catch_up(source, target, *flags, "--evolve").ok()
    assert_equal(source, target, *flags)


@pairs("postgresql")
def test_a_table_has_one_follower(source, target):
    catch_up(source, target).ok()
    second = ("-t", "e", "--mode", "mirror")
    catch_up(source, target, *second, name="other").refused("same table as public.e of the follower mart")
    catch_up(source, target, *second, "--into", "f", name="other").ok()
    follow(source, target, "--drop", name="other").ok()


def test_a_key_that_no_longer_fits_has_a_way_out(source, mart):
    catch_up(source, mart).ok()
    source.execute("ALTER TABLE e DROP CONSTRAINT e_pkey, ADD PRIMARY KEY (id, placed)")
    source.execute("INSERT INTO e VALUES (2, '2030-01-01', 'twin')")
    catch_up(source, mart, "--all", "--evolve").failed(2, "drop it to have it made anew")
    mart.execute("DROP TABLE e")
    catch_up(source, mart, "--all", "--evolve").ok()
    assert_equal(source, mart)


def test_drop_with_another_source_says_that_the_slot_is_left(source, mart):
    catch_up(source, mart).ok()
    assert "give that one to --drop" in follow(mart, mart, "--drop").ok().warning
    assert follow(source, mart, "--drop").ok().summary["follow"]["dropped"]

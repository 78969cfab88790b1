"""--keep: the periods before the latest few are dropped, and get no row."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
from command import partread
from loading import MONTHS, again, contents, ids, routed_rows, tables
from targets import sqlite_source

pytestmark = pytest.mark.newest

WATERMARK = ("--watermark", "changed", "--state", "t.json")


def day(months_ago):
    now = datetime.now(UTC)
    year, month = divmod(now.year * 12 + now.month - 1 - months_ago, 12)
    return f"{year}-{month + 1:02}-15"


def name(months_ago):
    return "t_" + day(months_ago)[:7].replace("-", "")


@pytest.fixture
def source(connect):
    made = sqlite_source(
        connect, "CREATE TABLE t (id INTEGER PRIMARY KEY, placed DATE, changed INT NOT NULL)"
    )
    made.insert(
        "t",
        [
            (1, day(9), 1),
            (2, day(3), 2),
            (3, day(2), 3),
            (4, day(2), 4),
            (5, day(0), 5),
            (6, day(-2), 6),
            (7, None, 7),
        ],
    )
    return made


def loaded(db):
    return [int(key) for (key,) in routed_rows(db, "t", "id")]


def partitions(db):
    if db.family != "mysql" or "t" not in tables(db):
        return tables(db)
    return {
        row[0]
        for row in db.query(
            "SELECT partition_name FROM information_schema.partitions WHERE table_schema = database()"
        ).rows
    }


@pytest.mark.parametrize("native", [(), ("--native",)], ids=["plain", "native"])
@pytest.mark.parametrize(
    "mode",
    [
        again(("mirror",)),
        again(("mirror", *WATERMARK)),
        ("upsert", "--match-key", "id", *WATERMARK),
        again(("replace", "--match-key", "id")),
    ],
    ids=["mirror", "mirror watermark", "upsert watermark", "replace"],
)
def test_old_periods_go_and_take_the_rows_that_move_there(source, db, native, mode):
    if native and db.family == "sqlite":
        pytest.skip("SQLite has no partitions")
    flags = ("-t", "t", *MONTHS, *native)
    partread("copy", source.url, db.url, *flags, "--mode", *mode).ok()
    source.execute(
        f"UPDATE t SET placed = '{day(20)}', changed = 8 WHERE id = 4",
        f"UPDATE t SET placed = '{day(3)}', changed = 9 WHERE id = 5",
    )
    before = contents(db)
    planned = partread("copy", source.url, db.url, *flags, "--mode", *mode, "--keep", 3, "--dry-run").ok()
    assert f"drop\t{name(3)}\t0\t1\n" in planned.out.decode()
    assert contents(db) == before
    for _ in range(2):
        night = partread("copy", source.url, db.url, *flags, "--mode", *mode, "--keep", 3, "--verify").ok()
        assert "read again" not in night.warning
        assert loaded(db) == [3, 6, 7]
    # MySQL's first partition also holds the rows with no date.
    assert not {name(20), name(3), *[name(9)] * (db.family != "mysql" or not native)} & partitions(db)
    partread("verify", source.url, db.url, *flags, "--keep", 3).ok()
    assert partread("verify", source.url, db.url, *flags, "--keep", 4).code == 1


def test_an_append_goes_on_and_cannot_keep_more_later(source, db):
    flags = ("-t", "t", *MONTHS, *WATERMARK)
    partread("copy", source.url, db.url, *flags, "--keep", 4).ok()
    assert loaded(db) == [2, 3, 4, 5, 6, 7]
    source.execute(f"INSERT INTO t VALUES (8, '{day(3)}', 8)")
    partread("copy", source.url, db.url, *flags, "--keep", 4).ok()
    for _ in range(2):
        partread("copy", source.url, db.url, *flags, "--keep", 1).ok()
        assert loaded(db) == [5, 6, 7]
    partread("copy", source.url, db.url, *flags, "--keep", 4).refused("lower --keep")


def test_only_the_loads_own_tables_are_dropped(source, db):
    partread("copy", source.url, db.url, "-t", "t", "--into", name(30)).ok()
    db.execute(f"CREATE TABLE {name(31)} (id integer)", f"INSERT INTO {name(31)} VALUES (1)")
    night = partread("copy", source.url, db.url, "-t", "t", *MONTHS, "--keep", 1).ok()
    assert "has rows of another period" in night.warning
    assert "has other columns" in night.warning
    assert (len(ids(db, name(30))), ids(db, name(31))) == (7, [1])
    partread("copy", source.url, db.url, "-t", "t", "--keep", 1).refused("--keep can only go with periods")


def test_a_table_with_fewer_columns_or_other_dates_stays(source, db):
    flags = ("-t", "t", *MONTHS, "--mode", "mirror", "--evolve")
    partread("copy", source.url, db.url, *flags).ok()
    for age, placed in ((30, "NULL"), (31, f"'{day(40)}'")):
        db.execute(
            f"CREATE TABLE {name(age)} (id integer, placed date, changed integer)",
            f"INSERT INTO {name(age)} VALUES (1, '{day(age)}', 1), (2, {placed}, 1)",
        )
    db.execute(
        f"CREATE TABLE {name(32)} (id integer, placed date)",
        f"INSERT INTO {name(32)} VALUES (1, '{day(32)}')",
    )
    partread("copy", source.url, db.url, *flags, "--keep", 4).ok()
    assert [ids(db, name(age)) for age in (30, 31, 32)] == [[1, 2], [1, 2], [1]]
    source.execute("ALTER TABLE t ADD COLUMN new INT")
    partread("copy", source.url, db.url, *flags, "--keep", 3).ok()
    assert not {name(9), name(3)} & set(tables(db))
    assert ids(db, name(32)) == [1]


def test_a_folder_keeps_its_latest_periods(source):
    flags = ("-t", "t", *MONTHS, *WATERMARK, "--mode", "append", "-o", "out/")
    partread("read", source.url, *flags).ok()
    source.execute(f"INSERT INTO t VALUES (8, '{day(3)}', 8), (9, '{day(0)}', 9)")
    night = partread("read", source.url, *flags, "--keep", 3).ok()
    assert sum(item["deleted"] for item in night.summary["outputs"] if item["action"] == "drop") == 2
    rows = [line for path in Path("out").glob("*/*.csv") for line in path.read_text().splitlines()[1:]]
    assert sorted(int(row.split(",")[0]) for row in rows) == [3, 4, 5, 6, 7, 9]
    assert len(list(Path("out").glob("placed_month=*"))) == 4

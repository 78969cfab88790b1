"""A key ends in one place: rows that change their table, doubled keys, and nodes that run again."""

import pytest
from command import PARTREAD, partread
from loading import MONTHS, contents, ids, rows_of, tables

pytestmark = pytest.mark.newest

SERVER = pytest.mark.only("postgresql", "mysql")
UPSERT = ("--mode", "upsert")
ROWS = [(1, "2024-01-10", "new"), (2, "2024-01-20", "new"), (3, "2024-02-05", "paid")]


@pytest.fixture
def source(connect):
    made = connect("sqlite").create("moving")
    made.execute("CREATE TABLE o (id integer PRIMARY KEY, placed date NOT NULL, status varchar(9) NOT NULL)")
    made.insert("o", ROWS)
    return made


def load(source, db, *flags, rows=("-t", "o")):
    return partread("copy", source.url, db.url, *rows, *flags)


def places(db):
    return {name: sorted(int(row[0]) for row in rows) for name, rows in contents(db).items() if rows}


@pytest.mark.parametrize("rows", [("-t", "o"), ("-q", "SELECT * FROM o", "--into", "o", "--match-key", "id")])
@pytest.mark.parametrize(
    ("routing", "expected"),
    [
        (MONTHS, {"o_202401": [1], "o_202402": [2], "o_202403": [3]}),
        (("--by", "status"), {"o_new": [1], "o_paid": [2], "o_sent": [3]}),
        (("--by", "status", "--drop-by"), {"o_new": [1], "o_paid": [2], "o_sent": [3]}),
        (("--into-field", "status"), {"new": [1], "paid": [2], "sent": [3]}),
    ],
)
def test_an_upsert_moves_a_row_to_its_new_table(source, db, rows, routing, expected):
    load(source, db, *routing, *UPSERT, rows=rows).ok()
    source.execute(
        "UPDATE o SET placed = '2024-02-20', status = 'paid' WHERE id = 2",
        "UPDATE o SET placed = '2024-03-01', status = 'sent' WHERE id = 3",
    )
    load(source, db, *routing, *UPSERT, "--verify", rows=rows).ok()
    assert places(db) == expected


def test_a_table_with_a_like_name_keeps_its_rows(source, db):
    for routing in (MONTHS, ("--by", "status")):
        load(source, db, "--into", "o_backup", "--mode", "replace").ok()
        load(source, db, *routing, *UPSERT).ok()
        assert ids(db, "o_backup") == [1, 2, 3]
    assert places(db)["o_202401"] == [1, 2]


def test_a_key_that_is_not_the_sources_own_is_refused_or_kept_apart(source, db):
    rows = ("-q", "SELECT id + 0 AS id, placed FROM o", "--into", "o", "--types", "id:bigint")
    load(source, db, *MONTHS, *UPSERT, "--match-key", "id", rows=rows).ok()
    source.execute("UPDATE o SET placed = '2024-02-20' WHERE id = 2")
    before = contents(db)
    load(source, db, *MONTHS, *UPSERT, "--match-key", "id", rows=rows).refused(
        "o_202401.*add placed to --match-key.*-t"
    )
    assert contents(db) == before
    load(source, db, *MONTHS, *UPSERT, "--match-key", "id,placed", rows=rows).ok()
    assert places(db) == {"o_202401": [1, 2], "o_202402": [2, 3]}


def test_one_run_cannot_bring_a_key_for_two_tables(source, db):
    rows = ("-q", "SELECT 7 AS id, status FROM o WHERE id > 1", "--into", "o", "--types", "id:bigint")
    load(source, db, "--by", "status", *UPSERT, "--match-key", "id", rows=rows).refused("two tables")
    load(
        source,
        db,
        "--by",
        "status",
        "--drop-by",
        *UPSERT,
        "--match-key",
        "id,status",
        "--into",
        "p",
        rows=rows[:2],
    ).ok()
    assert places(db) == {"p_new": [7], "p_paid": [7]}


@pytest.mark.parametrize("dropped", [(), ("--drop-by",)])
def test_a_key_with_the_routing_column_stays_in_each_table(source, db, dropped):
    source.execute("CREATE TABLE t (id integer, shop varchar(5), PRIMARY KEY (shop, id))")
    for shop in "ab":
        source.insert("t", [(1, shop)])
        load(source, db, "--by", "shop", *dropped, *UPSERT, rows=("-t", "t")).ok()
    assert places(db) == {"t_a": [1], "t_b": [1]}


@SERVER
@pytest.mark.parametrize("key", [(), ("--match-key", "id")])
def test_an_upsert_moves_a_row_between_partitions_and_heals_a_doubled_one(source, db, key):
    load(source, db, *MONTHS, "--native", *UPSERT, *key).ok()
    db.insert("o", [(1, "2024-02-01", "twin")])
    source.execute("UPDATE o SET placed = '2024-03-20' WHERE id = 2")
    load(source, db, *MONTHS, *UPSERT, *key).ok()
    assert rows_of(db, "SELECT * FROM o") == rows_of(source, "SELECT * FROM o")


def test_an_upsert_heals_a_key_that_was_appended_twice(source, db):
    db.execute("CREATE TABLE o (id integer, placed date, status varchar(9))")
    for mode in ("append", "append"):
        load(source, db, "--mode", mode).ok()
    load(source, db, *UPSERT, "--match-key", "id", "--where", "id > 1").ok()
    assert ids(db, "o") == [1, 1, 2, 3]


@pytest.mark.parametrize("is_native", [False, True])
def test_a_replace_with_a_key_takes_a_row_out_of_its_old_month(source, db, is_native):
    load(source, db, *MONTHS, *(["--native"] if is_native and db.family != "sqlite" else [])).ok()
    source.execute("UPDATE o SET placed = '2024-01-05' WHERE id = 3", "DELETE FROM o WHERE id = 1")
    january = ("--mode", "replace", "--from", "2024-01", "--to", "2024-01", "--match-key", "id", "--verify")
    load(source, db, *MONTHS, *january).ok()
    partread("verify", source.url, db.url, "-t", "o", *MONTHS).ok()


@SERVER
def test_a_row_that_others_refer_to_is_not_moved_by_a_cascade(source, db):
    load(source, db, *MONTHS).ok()
    db.execute(
        "CREATE TABLE line (id bigint, FOREIGN KEY (id) REFERENCES o_202401 (id) ON DELETE CASCADE)",
        "INSERT INTO line VALUES (2)",
    )
    load(source, db, *MONTHS, *UPSERT).ok()
    source.execute("UPDATE o SET placed = '2024-02-20' WHERE id = 2")
    load(source, db, *MONTHS, *UPSERT).refused("line through a foreign key")
    assert ids(db, "line") == [2]


@pytest.mark.parametrize("routing", [(), MONTHS])
def test_a_node_that_is_run_again_adds_nothing(source, db, routing):
    def hold():
        script = 'for n in 0 1 0 1; do "$0" copy "$@" --plan "$PARTREAD_PLAN" --slice $n || exit; done'
        split = ("-t", "o", "-n", 2, "--snapshot", "off")
        node = (PARTREAD, source.url, db.url, "--into", "o", *routing)
        partread("hold", source.url, *split, "--", "sh", "-c", script, *node).ok()
        return sorted(key for name in tables(db) - {"partread_state"} for key in ids(db, name))

    db.execute("CREATE TABLE o (id integer, placed date, status varchar(9))")
    assert hold() == [1, 2, 3]
    assert hold() == [1, 1, 2, 2, 3, 3]


@pytest.mark.only("mariadb")
@pytest.mark.parametrize(
    ("method", "column", "value"), [("LIST COLUMNS", "status", "'x'"), ("LIST", "id", "9")]
)
def test_no_partition_is_added_beside_a_default_one(source, db, method, column, value):
    db.execute(
        f"CREATE TABLE o (id int, placed date, status varchar(9)) PARTITION BY {method} ({column}) "
        f"(PARTITION other VALUES IN ({value}), PARTITION rest DEFAULT)"
    )
    db.insert("o", ROWS)
    script = partread("ddl", source.url, "-t", "o", "--by", column, "--native", "--target-dialect", "mysql")
    db.run(script.ok().out.decode())
    load(source, db, "--by", column).ok()
    assert db.value("SELECT count(*) FROM o WHERE status = 'new' AND id = 1") == "2"
    load(source, db, "--by", column, "--mode", "replace").ok()
    assert ids(db, "o") == [1, 2, 3]


@pytest.mark.parametrize("dropped", [(), ("--drop-by",)])
def test_a_table_with_other_columns_or_values_is_not_one_of_the_family(source, db, dropped):
    db.execute(
        "CREATE TABLE o_items (id integer, item integer)",
        "CREATE TABLE o_refunded (id integer, status varchar(9), reason varchar(9))",
        "CREATE TABLE o_kept (id integer, placed date, status varchar(9))",
        "INSERT INTO o_items VALUES (1, 1)",
        "INSERT INTO o_refunded VALUES (1, 'refunded', 'torn')",
        "INSERT INTO o_kept VALUES (2, NULL, 'new')",
    )
    before = places(db)
    load(source, db, "--by", "status", *dropped, *UPSERT).ok()
    assert places(db) == {**before, "o_new": [1, 2], "o_paid": [3]}


@pytest.mark.only("postgresql")
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("char(5)", ("a", "b")),
        ("time", ("10:00", "11:00:00.5")),
        ("boolean", ("t", "f")),
        ("numeric(3,1)", ("1", "2")),
    ],
)
@pytest.mark.parametrize("target", ["postgresql", "mariadb", "sqlite"])
def test_a_row_leaves_a_table_that_spells_its_value_otherwise(connect, db, kind, values, target):
    target = connect(target).create("spelling")
    db.execute(f"CREATE TABLE o (id int PRIMARY KEY, v {kind})", "INSERT INTO o VALUES (1)")
    for value in (*values, values[0]):
        db.execute(f"UPDATE o SET v = '{value}'")
        load(db, target, "--by", "v", *UPSERT).ok()
        assert list(places(target).values()) == [[1]]


@pytest.mark.only("mysql")
def test_keys_that_the_target_takes_for_one_are_not_moved_out_of_both_tables(source, db):
    source.execute("CREATE TABLE c (code text PRIMARY KEY, placed date)")
    source.insert("c", [("ab", "2024-01-01"), ("AB", "2024-02-01")])
    db.execute(*(f"CREATE TABLE c_20240{n} (code varchar(5) PRIMARY KEY, placed date)" for n in (1, 2)))
    load(source, db, *MONTHS, *UPSERT, rows=("-t", "c")).refused("two tables")


def test_a_plain_table_whose_key_has_the_date_keeps_its_history(source, db):
    db.execute("CREATE TABLE o_202401 (id integer, placed date, status varchar(9), PRIMARY KEY (id, placed))")
    for day in (11, 12):
        source.execute(f"UPDATE o SET placed = '2024-01-{day}'")
        load(source, db, *MONTHS, *UPSERT).ok()
    assert places(db) == {"o_202401": [1, 1, 2, 2, 3, 3]}


@SERVER
def test_a_move_does_not_cascade_within_its_table(source, db):
    load(source, db, *MONTHS).ok()
    db.execute(
        "ALTER TABLE o_202401 ADD parent bigint",
        "ALTER TABLE o_202401 ADD FOREIGN KEY (parent) REFERENCES o_202401 (id) ON DELETE CASCADE",
        "UPDATE o_202401 SET parent = 2 WHERE id = 1",
    )
    source.execute("UPDATE o SET placed = '2024-02-20' WHERE id = 2")
    load(source, db, *MONTHS, *UPSERT).refused("others of its own")

"""Several tables in one run: one snapshot, and one commit."""

import pytest
from command import Running, partread, read
from loading import contents, copy, outputs, rows_of, tables
from test_snapshots import writer

pytestmark = pytest.mark.newest

ROWS = 3000
BOTH = ("-t", "a", "-t", "b")
ALL_WAYS = [[], ["-j", 1], ["-j", 4, "-n", 6], ["--split", "hash", "-k", "id"], ["--split", "none"]]


def make_accounts(db):
    for name in "ab":
        db.execute(
            f"CREATE TABLE {name} (id integer PRIMARY KEY, amount integer NOT NULL)",
            f"INSERT INTO {name} SELECT n, 100 FROM {db.numbers(ROWS)}",
        )


def move(step):
    """The total stays, and that of each table tells the step."""
    return (
        f"BEGIN; UPDATE a SET amount = amount - 1 WHERE id = {step * 7919 % ROWS + 1};"
        f"UPDATE b SET amount = amount + 1 WHERE id = {step * 104729 % ROWS + 1}; COMMIT"
    )


def moved(first, second):
    """How many steps these rows have seen, which must be the same for both tables."""
    assert len(first) == len(second) == ROWS
    taken, given = (sum(int(row[1]) - 100 for row in rows) for rows in (first, second))
    assert taken + given == 0
    return given


@pytest.fixture
def target(connect, engine):
    return connect(engine).create("several")


def start_writing(db):
    make_accounts(db)
    if db.family == "sqlite":
        db.execute("PRAGMA journal_mode = WAL")
    return writer(db, move)


@pytest.mark.quick
@pytest.mark.threads
def test_a_copy_beside_a_writer_is_one_state(db, target):
    steps = set()
    with start_writing(db):
        for n, way in enumerate(ALL_WAYS * 2):
            if n % 3 != 1:
                target.execute("DROP TABLE IF EXISTS b", *["DROP TABLE IF EXISTS a"] * (n % 3 == 0))
            outcome = partread("copy", db.url, target.url, *BOTH, "--mode", "replace", *way).ok()
            assert outcome.summary["snapshot"] == "shared"
            assert [(t["name"], t["rows"]) for t in outcome.summary["tables"]] == [("a", ROWS), ("b", ROWS)]
            steps.add(moved(*(rows_of(target, f"SELECT * FROM {name}") for name in "ab")))
    assert len(steps) > 1, "the writer made no progress"
    assert tables(target) == {"a", "b"}


@pytest.mark.parametrize("existing", ["", "a", "b", "ab"])
@pytest.mark.parametrize("order", [BOTH, ("-t", "b", "-t", "a")], ids=["last", "first"])
@pytest.mark.parametrize("mode", ["replace", "upsert"])
def test_a_table_that_fails_leaves_the_other_as_it_was(db, target, existing, order, mode):
    make_accounts(db)
    db.execute("UPDATE b SET amount = 1000000 WHERE id = 2999")
    for name in existing:
        target.execute(
            f"CREATE TABLE {name} (id integer PRIMARY KEY, amount integer CHECK (amount < 1000))",
            f"INSERT INTO {name} VALUES (-1, 1)",
        )
    before = contents(target)
    narrow = [] if "b" in existing else ["--then", "select id, cast(amount as smallint) as amount"]
    copy(db, target, *order, "--mode", mode, *narrow).failed(2, r"\bb\b")
    # MySQL cannot take a CREATE TABLE back.
    assert {name: rows for name, rows in contents(target).items() if rows} == before


@pytest.mark.parametrize("existing", ["", "a", "ab"])
def test_a_reader_sees_all_tables_or_none(db, target, existing):
    make_accounts(db)
    for name in existing:
        target.execute(f"CREATE TABLE {name} (id integer PRIMARY KEY, amount integer)")
    if target.family == "sqlite":
        target.execute("PRAGMA journal_mode = WAL")
    with Running("copy", db.url, target.url, *BOTH) as running:
        while running.process.poll() is None:
            # MySQL's catalog can show a rename half done, but a query waits for its end.
            if existing == "ab" or tables(target) & {"a", "b"} - set(existing):
                counts = target.query("SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b)").rows[0]
                assert counts[0] == counts[1]
        running.finish().ok()
    assert contents(target) == contents(db)


def test_each_mode_and_the_check(db, target):
    make_accounts(db)
    assert outputs(copy(db, target, *BOTH, "--dry-run").ok()) == dict.fromkeys("ab", ("create", ROWS))
    assert tables(target) == set()
    partread("copy", db.url, target.url, *BOTH, "--verify").ok()
    before = contents(target)
    copy(db, target, *BOTH).refused("table a has rows.*--mode")
    assert contents(target) == before

    db.execute("UPDATE a SET amount = 1 WHERE id < 9", "INSERT INTO b VALUES (0, 0)")
    outcome = copy(db, target, *BOTH, "--mode", "upsert", "--verify").ok()
    assert outputs(outcome) == {"a": ("upsert", ROWS), "b": ("upsert", ROWS + 1)}
    assert contents(target) == contents(db)

    db.execute("INSERT INTO a VALUES (9001, 1)", "INSERT INTO b VALUES (9002, 2)")
    copy(db, target, *BOTH, "--mode", "append", "--where", "id > 9000").ok()
    assert contents(target) == contents(db)


def test_many_tables_share_a_few_connections(db, target):
    names = [f"t{n}" for n in range(120)]
    db.execute(*(f"CREATE TABLE {name} AS SELECT {n} AS n" for n, name in enumerate(names)))
    partread("copy", db.url, target.url, *(word for name in names for word in ("-t", name))).ok()
    assert contents(target) == contents(db)


def test_what_is_for_one_table_is_refused(db, target):
    make_accounts(db)
    copy(db, target, "-t", "a", "-t", "a").refused("name each table once")
    copy(db, target, *BOTH, "-t", "nothing").refused("nothing")
    copy(db, target, *BOTH, "--into", "c").refused("--into is for one table.*--config")
    copy(db, target, *BOTH, "--watermark", "id", "--state", "s").refused("--state is for one table")
    partread("verify", db.url, target.url, *BOTH, "--target-table", "c").refused("is for one table")
    partread("hold", db.url, *BOTH, "--", "true").refused("hold takes one table")
    assert tables(target) == set()


@pytest.mark.only("mysql")
def test_a_table_without_snapshots_is_refused(db, target):
    make_accounts(db)
    db.execute("ALTER TABLE b ENGINE = MyISAM")
    for way in ALL_WAYS:
        copy(db, target, *BOTH, *way).refused("MyISAM.*--snapshot off")
    outcome = partread("copy", db.url, target.url, *BOTH, "--snapshot", "off").ok()
    assert outcome.summary["snapshot"] == "none"
    assert contents(target) == contents(db)


@pytest.mark.only("postgresql", "mariadb-binlog")
def test_the_snapshot_has_a_place_in_the_log(db):
    make_accounts(db)
    outcome = read(db, "-t", "a", "-n", 2, "-v").ok()
    assert outcome.err.count("in the server's log") == 1


@pytest.mark.only("mysql")
def test_what_may_hide_such_a_table_is_refused(db, target):
    make_accounts(db)
    db.execute(
        "CREATE TABLE m (n integer) ENGINE = MyISAM",
        "CREATE FUNCTION f() RETURNS integer READS SQL DATA RETURN (SELECT n FROM m)",
    )
    copy(db, target, *BOTH, "--where", "id < f()").refused(r"f\(\).*--snapshot off")


@pytest.mark.only("postgresql", "sqlite")
def test_one_connection_reads_tables_that_are_not_all_known(db, target):
    make_accounts(db)
    outcome = copy(db, target, *BOTH, "--where", "random() IS NOT NULL", "-j", 4).ok()
    assert (outcome.summary["jobs"], outcome.summary["snapshot"]) == (1, "shared")
    assert contents(target) == contents(db)


def add_trigger(db, event, table, action):
    if db.family == "postgresql":
        db.execute(
            f"CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {action}; RETURN NULL; END'"
        )
    body = {"postgresql": "EXECUTE FUNCTION g()", "mysql": action, "sqlite": f"BEGIN {action}; END"}[
        db.family
    ]
    db.execute(f"CREATE TRIGGER g AFTER {event} ON {table} FOR EACH ROW {body}")


def test_all_tables_are_emptied_before_any_is_filled(db, target):
    make_accounts(db)
    target.execute(
        "CREATE TABLE a (id integer PRIMARY KEY, amount integer)",
        "CREATE TABLE b (id integer PRIMARY KEY, amount integer, FOREIGN KEY (id) REFERENCES a (id))",
    )
    copy(db, target, *BOTH).ok()
    add_trigger(target, "DELETE", "b", "DELETE FROM a WHERE id = OLD.id")
    db.execute("UPDATE a SET amount = 7")
    copy(db, target, *BOTH, "--mode", "replace").ok()
    assert contents(target) == contents(db)


def test_the_check_sees_rows_that_one_table_adds_to_another(db, target):
    make_accounts(db)
    target.execute(*(f"CREATE TABLE {name} (id integer, amount integer)" for name in "ab"))
    add_trigger(target, "INSERT", "a", "INSERT INTO b VALUES (NEW.id, NEW.amount)")
    outcome = copy(db, target, *BOTH, "--verify")
    assert outcome.code == 1, outcome
    assert f"{ROWS} extra" in outcome.err
    assert contents(target) == {"a": [], "b": []}


def test_two_copies_at_once_do_not_double_the_tables(db, target):
    make_accounts(db)
    target.execute(*(f"CREATE TABLE {name} (id integer, amount integer)" for name in "ab"))
    with (
        Running("copy", db.url, target.url, *BOTH) as one,
        Running("copy", db.url, target.url, *BOTH) as other,
    ):
        assert sorted(each.finish().code for each in (one, other)) == [0, 2]
    assert contents(target) == contents(db)


@pytest.mark.only("postgresql")
def test_targets_that_overlap_each_other_or_a_source_are_refused(db, target):
    make_accounts(db)
    target.execute(
        "CREATE TABLE a (id integer, amount integer) PARTITION BY RANGE (id)",
        "CREATE TABLE b PARTITION OF a DEFAULT",
    )
    copy(db, target, *BOTH).refused("a and b share their rows")
    db.execute("CREATE SCHEMA o", "CREATE TABLE o.a AS SELECT 1 AS id", "CREATE VIEW o.v AS TABLE public.a")
    before = contents(db)
    copy(db, db, "-t", "o.a", "-t", "o.v", "--mode", "replace").refused("the run reads a")
    assert contents(db) == before


@pytest.mark.only("postgresql", "mysql")
def test_one_connection_is_enough_without_a_snapshot(db, target):
    make_accounts(db)
    reader = db.reader(connections=1)
    partread("copy", reader.url, target.url, *BOTH, "--retries", 0).failed(3, "snapshot")
    partread("copy", reader.url, target.url, *BOTH, "--snapshot", "off").ok()
    assert contents(target) == contents(db)

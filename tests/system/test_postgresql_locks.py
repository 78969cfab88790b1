"""Reads whose jobs need more locks than PostgreSQL's lock table has room for."""

import pytest
from command import Running, check, output_of, read, wait_until
from proxy import Proxy

pytestmark = pytest.mark.only("postgresql")
EIGHT_JOBS = ["-t", "t", "-n", 8, "-j", 8]


@pytest.fixture(scope="module")
def databases(connect):
    """A connection that reads t takes 4,000 locks."""
    made = {}

    def make(engine):
        if engine not in made:
            db = made[engine] = connect(engine).create("partitions")
            db.execute(
                "CREATE TABLE t (id integer, day integer, who integer) PARTITION BY LIST (day)",
                *(f"CREATE INDEX ON t ({column})" for column in ("id", "day", "who")),
                *(f"CREATE TABLE t_{n} PARTITION OF t FOR VALUES IN ({n})" for n in range(1000)),
                f"INSERT INTO t SELECT n, n % 20 * 50, n FROM {db.numbers(30_000)}",
            )
            db.expected = db.query("SELECT * FROM t")
        return made[engine]

    return make


@pytest.fixture
def many(databases, engine):
    return databases(engine)


def test_a_thousand_partitions_are_read_with_the_jobs_that_fit(many):
    outcome = check(many, many.expected, *EIGHT_JOBS)
    assert (outcome.summary["snapshot"], outcome.summary["retries"]) == ("shared", 0)
    assert 1 < outcome.summary["jobs"] < 8
    assert "max_locks_per_transaction" in outcome.warning


def test_with_no_snapshot_jobs_leave_until_the_rest_fit(many):
    try:
        check(many, many.expected, *EIGHT_JOBS, "--snapshot", "off")
    finally:
        # A lock table that has been full keeps the server's spare memory.
        many.control("stop")
        many.control("start")


def test_with_no_room_for_any_job_it_is_one_statement(many):
    with many.session() as one, many.session() as another:
        for other in (one, another):
            other.execute("BEGIN; SELECT count(*) FROM t")
        assert "max_locks" in check(many, many.expected, *EIGHT_JOBS).fell_back().warning


def test_ddl_on_any_partition_still_waits(many):
    sql = "SELECT id, day, who, repeat('x', 1000) AS pad FROM t"
    with Proxy(many) as proxy, many.session() as other:
        with Running(
            "read", proxy.db.url, "-q", sql, "-k", "day", "-n", 8, "-j", 8, "-o", "out.csv"
        ) as running:
            proxy.await_held(running)
            other.send("BEGIN; TRUNCATE t_950; ROLLBACK")
            wait_until(lambda: many.running("TRUNCATE") == 1, "the DDL is waiting")
            proxy.release()
            assert running.finish().ok().summary["retries"] == 0
        other.wait()
    assert sorted(row[:3] for row in output_of("out.csv").rows) == sorted(many.expected.rows)


def shortage(db, condition):
    """SQL that meets a full lock table in mid-read, on each connection for which the condition holds."""
    db.execute(
        f"CREATE TABLE t AS SELECT n AS id FROM {db.numbers(9000)}",
        """CREATE FUNCTION crowded(id integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
            IF id % 1000 = 0 THEN PERFORM meet_shortage(); END IF; RETURN id; END $$""",
        f"""CREATE FUNCTION meet_shortage() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
            IF {condition} THEN RAISE 'out of shared memory' USING ERRCODE = '53200',
                HINT = 'You might need to increase max_locks_per_transaction.'; END IF; END $$""",
    )
    return "SELECT id, crowded(id) AS same FROM t WHERE id % [[node-count]] = [[node-number]]"


CONNECTIONS = "(SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass)"


@pytest.mark.threads
@pytest.mark.parametrize("output", ["out.csv", "-"])
def test_jobs_leave_when_the_locks_run_out_in_mid_read(db, output):
    sql = shortage(db, f"{CONNECTIONS} > 3")
    outcome = read(db, "-q", sql, "-n", 6, "-j", 6, "-o", output).ok()
    got = outcome.result if output == "-" else output_of(output)
    db.assert_same(got, db.query("SELECT id, id AS same FROM t"))
    assert "fewer jobs" in outcome.warning
    assert outcome.summary["snapshot"] == "shared"


def test_the_leader_reads_alone_when_no_job_fits_beside_it(db):
    sql = shortage(db, f"{CONNECTIONS} > 1")
    outcome = read(db, "-q", sql, "-n", 3, "-j", 3, "--snapshot", "off", "--retries", 1, "-o", "out.csv").ok()
    db.assert_same(output_of("out.csv"), db.query("SELECT id, id AS same FROM t"))
    assert "starting again" in outcome.warning


def test_a_shortage_that_never_ends(db):
    args = ["-q", shortage(db, "true"), "-n", 3, "-j", 3, "--retries", 1, "-o", "out.csv"]
    read(db, *args).failed(3, "max_locks_per_transaction")

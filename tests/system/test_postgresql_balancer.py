"""One address that leads to several PostgreSQL servers, and a server that exports no snapshot."""

import itertools
import math
import signal

import pytest
from command import PROMPT, Running, check, output_of, read, wait_until
from proxy import Proxy
from samples import make_big
from test_nodes import holding, node, read_all
from test_snapshots import await_replay

pytestmark = pytest.mark.newest

ROWS = 20_000
PASSWORD = "same-on-both-servers"
FOUR_JOBS = ["-t", "t", "-n", 4, "-j", 4]
OWN_SLICES = ["-q", "SELECT * FROM t WHERE id % [[node-count]] = [[node-number]]", "-n", 3, "-j", 3]
# The engine is the second server. The first is Debian's.
TWO_SERVERS = pytest.mark.only("postgresql-new", "standby")


@pytest.fixture
def pair(connect, engine):
    """Both have the same rows in t. Unless one is the other's standby, they lie in opposite orders."""
    first, second = connect("postgresql").create("scratch"), connect(engine).but(name="scratch")
    servers = [first] if engine == "standby" else [first, connect(engine).create("scratch")]
    for server, order in zip(servers, ["ASC", "DESC"], strict=False):
        server.execute(
            "DROP ROLE IF EXISTS balanced",
            f"CREATE ROLE balanced LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data",
            f"CREATE TABLE t AS SELECT n AS id FROM {server.numbers(ROWS)} ORDER BY n {order}",
            "ANALYZE t",
        )
    return first, await_replay(first, second) if engine == "standby" else second


def balancer(first, second, *opening, limit=math.inf):
    """Sends the first connections to the opening servers, and the rest to each in turn."""
    ports = itertools.chain((db.port for db in opening), itertools.cycle([first.port, second.port]))
    return Proxy(first.but(user="balanced", password=PASSWORD), limit, ports)


@TWO_SERVERS
def test_jobs_on_two_servers_become_one_statement(pair):
    with balancer(*pair) as proxy:
        outcome = check(proxy.db, pair[0].query("SELECT * FROM t"), *FOUR_JOBS)
        assert "more than one server" in outcome.fell_back().warning
        read(proxy.db, *FOUR_JOBS, "--snapshot", "require").refused("more than one server")


@TWO_SERVERS
def test_with_no_snapshot_the_jobs_still_read_one_server(pair):
    with balancer(*pair) as proxy:
        args = ["-q", "SELECT id, inet_server_port() AS port FROM t", "-k", "id", "-n", 8, "-j", 4]
        rows = read(proxy.db, *args, "--snapshot", "off").ok().result.rows
        assert len({port for _, port in rows}) == 1
        expected = pair[0].query("SELECT * FROM t")
        assert check(proxy.db, expected, *FOUR_JOBS, "--split", "physical", "--snapshot", "off").is_parallel


@TWO_SERVERS
def test_a_users_own_slices_are_read_on_one_connection(pair):
    with balancer(*pair) as proxy:
        outcome = check(proxy.db, pair[0].query("SELECT * FROM t"), *OWN_SLICES)
    assert (outcome.summary["snapshot"], outcome.summary["jobs"]) == ("shared", 1)


@TWO_SERVERS
def test_nodes_find_the_server_of_their_plan(pair):
    with balancer(*pair) as proxy, holding(proxy.db.url, "-t", "t", "-n", 3):
        read_all(proxy.db.url, 3)
        elsewhere = proxy.db.but(port=pair[1].port)
        node(elsewhere.url, 0).refused("another server")
    pair[0].assert_same(output_of("out"), pair[0].query("SELECT * FROM t"))


@pytest.mark.threads
@TWO_SERVERS
def test_a_job_rejoins_on_its_own_server(pair):
    first, second = pair
    make_big(first, "big")
    args = ["-t", "big", "-n", 4, "-j", 2, "-o", "out.csv"]
    proxy = balancer(second, first, first, first, first, limit=2_000_000)
    with proxy, Running("read", proxy.db.url, *args) as running:
        proxy.await_held(running)
        proxy.cut(*next(link for link in proxy.links if link[1].getsockname()[1] == proxy.held[0]))
        wait_until(lambda: len(proxy.links) >= 5, "the job has come back")
        proxy.release()
        outcome = running.finish().ok()
    assert "lost and replaced" in outcome.warning
    first.assert_same(output_of("out.csv"), first.query("SELECT * FROM big"))


@TWO_SERVERS
def test_a_cancel_reaches_its_server_and_no_other(pair):
    first, second = pair
    # Without the server's own look at its client, only a cancel request ends this.
    sql = (
        "SELECT set_config('client_connection_check_interval', '0', true), pg_sleep(1),"
        " pg_sleep(600) AS slow_marker"
    )
    with balancer(first, second, first, second, second) as proxy, second.session() as bystander:
        bystander.send("SELECT pg_sleep(600) AS bystander_marker")
        try:
            with Running("read", proxy.db.url, "-q", sql) as running:
                wait_until(lambda: first.running("COPY%slow_marker") == 1, "the query is running")
                running.process.send_signal(signal.SIGTERM)
                running.finish(PROMPT).failed(143)
            wait_until(lambda: first.running("slow_marker") == 0, "the query has ended")
            assert second.running("bystander_marker") == 1
        finally:
            second.execute(
                "SELECT pg_cancel_backend(pid) FROM pg_stat_activity"
                " WHERE query LIKE '%bystander_marker%' AND pid <> pg_backend_pid()"
            )


OBSTACLES = {
    "no privilege": ("REVOKE EXECUTE ON FUNCTION pg_export_snapshot FROM PUBLIC", "pg_export_snapshot"),
    "no function": ("ALTER FUNCTION pg_export_snapshot RENAME TO gone", "pg_export_snapshot"),
    "no identity": ("REVOKE EXECUTE ON FUNCTION pg_postmaster_start_time FROM PUBLIC", "which server it is"),
    "a failure": (
        "ALTER FUNCTION pg_export_snapshot RENAME TO gone;"
        " CREATE FUNCTION pg_catalog.pg_export_snapshot() RETURNS text LANGUAGE plpgsql"
        " AS $$ BEGIN RAISE 'no room for its file' USING ERRCODE = 'disk_full'; END $$",
        "no room for its file",
    ),
}


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_server_that_exports_no_snapshot(db, obstacle):
    statement, words = OBSTACLES[obstacle]
    db.execute(f"CREATE TABLE t AS SELECT n AS id FROM {db.numbers(ROWS)}", statement)
    user, expected = db.reader(), db.query("SELECT * FROM t")
    only_once = ["--setup", "PREPARE once AS SELECT 1"]
    assert words in check(user, expected, *FOUR_JOBS, *only_once).fell_back().warning
    read(user, *FOUR_JOBS, "--snapshot", "require").refused(words)
    assert check(user, expected, *FOUR_JOBS, "--snapshot", "off").is_parallel
    assert check(user, expected, *OWN_SLICES).summary["snapshot"] == "shared"
    with holding(user.url, "-t", "t", "-n", 2) as plan:
        assert plan["slice_count"] == 1
        read_all(user.url, 2)
    db.assert_same(output_of("out"), expected)

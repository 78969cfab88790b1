"""One address before two MariaDB servers."""

import itertools
import signal
from pathlib import Path

import pytest
from command import PROMPT, Running, read, wait_until
from proxy import Proxy

pytestmark = [pytest.mark.only("mariadb"), pytest.mark.quick, pytest.mark.odbc]

ROWS = 2000
KILLS = "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'COM_KILL'"


@pytest.fixture
def servers(connect, db):
    """The rows of each server hold its number."""
    both = [db, connect("mariadb-binlog").create(db.name)]
    for number, server in enumerate(both):
        server.execute(
            "CREATE TABLE item (id int PRIMARY KEY, server int)",
            f"INSERT INTO item SELECT seq, {number} FROM seq_1_to_{ROWS}",
            f"CREATE OR REPLACE USER balanced IDENTIFIED BY '{db.password}'",
            f"GRANT SELECT, LOCK TABLES ON {db.name}.* TO balanced",
        )
    return both


@pytest.fixture
def balancer(servers):
    turns = itertools.cycle(server.port for server in servers)
    with Proxy(servers[0].but(user="balanced"), routes=turns) as proxy:
        yield proxy


def test_jobs_on_two_servers_share_no_snapshot(servers, balancer):
    sliced = ("-t", "item", "-k", "id", "-j", 3, "-n", 6)
    outcome = read(balancer.db, *sliced).ok().fell_back()
    assert "more than one server" in outcome.warning
    assert any(outcome.result.rows == server.query("SELECT * FROM item").rows for server in servers)

    read(balancer.db, *sliced, "--snapshot", "require", "-o", "out.csv").failed(2, "more than one server")
    assert not Path("out.csv").exists()

    balancer.routes = itertools.repeat(servers[0].port)
    assert read(balancer.db, *sliced, "--snapshot", "require").ok().is_parallel


def test_a_cancellation_goes_only_to_the_statements_server(servers, balancer):
    own, other = servers
    kills = other.value(KILLS)
    balancer.routes = itertools.repeat(own.port)
    # Unlike a sleep, this goes on when its connection is closed.
    sql = "SELECT sum(crc32(a.id + b.id + c.id)) AS endless FROM item a, item b, item c"
    with Running("read", balancer.db.url, "-q", sql, "--split", "none") as running:
        wait_until(lambda: own.running("AS endless") > 0, "the statement runs")
        balancer.routes = itertools.chain([other.port] * 2, itertools.repeat(own.port))
        running.process.send_signal(signal.SIGTERM)
        running.finish(PROMPT).failed(143)
    wait_until(lambda: own.running("AS endless") == 0, "the statement has ended")
    assert other.value(KILLS) == kills

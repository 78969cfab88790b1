"""One address before two MariaDB servers."""

import contextlib
import itertools
import signal
import socket
import threading
from pathlib import Path

import pytest
from command import PROMPT, Running, read, wait_until
from proxy import Proxy

pytestmark = [pytest.mark.only("mariadb"), pytest.mark.quick]

ROWS = 2000
KILLS = "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'COM_KILL'"


class Balancer:
    """Sends each new connection to the next server of turns."""

    def __init__(self, servers):
        self.servers = servers
        self.turns = itertools.cycle(servers)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.db = servers[0].but(port=self.listener.getsockname()[1], user="balanced")
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.create_connection(("127.0.0.1", next(self.turns).port))
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.pump, args=ends, daemon=True).start()

    @staticmethod
    def pump(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
        Proxy.cut(source, target)


@pytest.fixture
def balancer(connect, db):
    """The rows of each server hold its number."""
    servers = [db, connect("mariadb-binlog").create(db.name)]
    for number, server in enumerate(servers):
        server.execute(
            "CREATE TABLE item (id int PRIMARY KEY, server int)",
            f"INSERT INTO item SELECT seq, {number} FROM seq_1_to_{ROWS}",
            f"CREATE OR REPLACE USER balanced IDENTIFIED BY '{db.password}'",
            f"GRANT SELECT, LOCK TABLES ON {db.name}.* TO balanced",
        )
    made = Balancer(servers)
    yield made
    Proxy.cut(made.listener)


def test_jobs_on_two_servers_share_no_snapshot(balancer):
    sliced = ("-t", "item", "-k", "id", "-j", 3, "-n", 6)
    outcome = read(balancer.db, *sliced).ok().fell_back()
    assert "more than one server" in outcome.warning
    assert any(outcome.result.rows == server.query("SELECT * FROM item").rows for server in balancer.servers)

    read(balancer.db, *sliced, "--snapshot", "require", "-o", "out.csv").failed(2, "more than one server")
    assert not Path("out.csv").exists()

    balancer.turns = itertools.repeat(balancer.servers[0])
    assert read(balancer.db, *sliced, "--snapshot", "require").ok().is_parallel


def test_a_cancellation_goes_only_to_the_statements_server(balancer):
    own, other = balancer.servers
    kills = other.value(KILLS)
    balancer.turns = itertools.repeat(own)
    # Unlike a sleep, this goes on when its connection is closed.
    sql = "SELECT sum(crc32(a.id + b.id + c.id)) AS endless FROM item a, item b, item c"
    with Running("read", balancer.db.url, "-q", sql, "--split", "none") as running:
        wait_until(lambda: own.running("AS endless") > 0, "the statement runs")
        balancer.turns = itertools.chain([other, other], itertools.repeat(own))
        running.process.send_signal(signal.SIGTERM)
        running.finish(PROMPT).failed(143)
    wait_until(lambda: own.running("AS endless") == 0, "the statement has ended")
    assert other.value(KILLS) == kills

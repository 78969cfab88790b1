"""Lost connections, full disks, closed pipes and signals."""

import os
import select
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from command import PROMPT, Running, check, check_table, output_of, read, tree, wait_until
from proxy import Proxy
from samples import make_big

SERVERS = pytest.mark.only("postgresql", "mysql")
OUTPUTS = pytest.mark.parametrize("output", ["out.csv", "out/"])
TWO_JOBS = ["-t", "big", "-n", 4, "-j", 2]

# Takes many minutes, and sends nothing meanwhile.
SLOW = "SELECT id FROM big a WHERE (SELECT count(*) FROM big slow_marker WHERE slow_marker.id + a.id > 0) < 0"
SLOW_SLICES = ["-q", SLOW, "-k", "id", "--split", "modulus", "-n", 2]


@pytest.fixture
def earlier(local, output):
    """An earlier output, which must be all that is there after the test."""
    read(local, "-t", "regions", "-o", output).ok()
    before = tree()
    yield
    assert tree() == before


def await_slow_queries(db, running):
    def is_busy():
        assert running.process.poll() is None, running.finish()
        if db.family != "sqlite":
            return db.running("slow_marker") >= 2
        user_ticks = int(Path(f"/proc/{running.process.pid}/stat").read_text().split()[13])
        return user_ticks > os.sysconf("SC_CLK_TCK")

    wait_until(is_busy, "the slices are running")


def await_no_query(db, marker):
    if db.family != "sqlite":
        wait_until(lambda: db.running(marker) == 0, "no query is left", 5)


@pytest.mark.threads
@SERVERS
@pytest.mark.parametrize("output", ["out.csv", "out/"])
def test_a_killed_worker_is_retried_in_the_same_snapshot(db, big, output):
    make_big(db, "big")
    with Proxy(db) as proxy, Running("read", proxy.db.url, *TWO_JOBS, "-o", output) as running:
        proxy.await_held(running)
        db.execute("DELETE FROM big WHERE id % 1000 = 0")
        db.kill(proxy.held[0])
        proxy.release()
        outcome = running.finish().ok()
    db.assert_same(output_of(output), big.expected)
    assert outcome.summary["retries"] >= 1
    assert (outcome.summary["snapshot"], outcome.summary["rows"]) == ("shared", len(big.expected.rows))


@pytest.mark.threads
@SERVERS
@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_worker_keeps_the_order(big, victim):
    args = ["-q", "SELECT * FROM big ORDER BY id", "-n", 4, "-j", 2, "-o", "out.csv"]
    with Proxy(big) as proxy, Running("read", proxy.db.url, *args) as running:
        proxy.await_held(running)
        big.kill(sorted(proxy.held)[victim])
        proxy.release()
        running.finish().ok()
    big.assert_same(output_of("out.csv"), big.expected, ordered=True)


@pytest.mark.threads
@SERVERS
def test_a_killed_leader_loses_no_row(big):
    with Proxy(big) as proxy, Running("read", proxy.db.url, *TWO_JOBS, "-o", "out.csv") as running:
        proxy.await_held(running)
        big.kill(proxy.ports()[0])
        big.kill(proxy.held[0])
        proxy.release()
        running.finish().ok()
    big.assert_same(output_of("out.csv"), big.expected)


@pytest.mark.quick
@SERVERS
@pytest.mark.parametrize("args", [[], ["-o", "out.csv", "--retries", 0]], ids=["pipe", "no retries"])
def test_a_killed_worker_that_cannot_be_retried(big, args):
    with Proxy(big) as proxy, Running("read", proxy.db.url, *TWO_JOBS, *args) as running:
        proxy.await_held(running)
        big.kill(proxy.held[0])
        proxy.release()
        running.finish(PROMPT).failed(3, "connection")
    assert tree() == {}


@pytest.mark.threads
def test_an_error_in_mid_slice_is_not_the_end_of_the_rows(big):
    failing = {
        "postgresql": "1 / (id - 150000)",
        "mysql": "(SELECT 1 UNION ALL SELECT 2 FROM DUAL WHERE id = 150000)",
        "sqlite": "abs(CASE id WHEN 150000 THEN -9223372036854775807 - 1 END)",
    }[big.family]
    for args in (["-n", 4, "-o", "out.csv"], ["--split", "none", "-o", "out/"], ["-n", 4]):
        outcome = read(big, "-q", f"SELECT id, {failing} AS x FROM big", *args)
        outcome.failed(2, "division by zero|more than 1 row|overflow")
        assert outcome.summary["retries"] == 0
    assert tree() == {}


@pytest.mark.threads
@SERVERS
@pytest.mark.parametrize("limit", [1, 2, 4])
def test_a_users_connection_limit(shop, limit):
    outcome = check(shop.reader(limit), shop.query("SELECT * FROM orders"), "-t", "orders", "-n", 8, "-j", 8)
    assert outcome.summary["jobs"] <= limit
    assert outcome.warning


@SERVERS
def test_the_servers_connection_limit(shop):
    args = ["-n", 160, "-j", 160, "--snapshot", "off"]
    outcome = check_table(shop.reader(), "orders", *args)
    assert 1 < outcome.summary["jobs"] < 160
    assert "connection" in outcome.warning


@SERVERS
@pytest.mark.parametrize("output", ["out.csv"])
def test_a_server_restart(big, output, earlier):
    with Proxy(big) as proxy, Running("read", proxy.db.url, *TWO_JOBS, "-o", output) as running:
        proxy.await_held(running)
        big.control("stop")
        big.control("start")
        proxy.release()
        running.finish(PROMPT).failed(3, "connect")


@pytest.mark.quick
@pytest.mark.threads
@SERVERS
@pytest.mark.parametrize("output", ["out/"])
def test_a_connection_that_falls_silent(big, output, earlier):
    with Proxy(big) as proxy:
        read(proxy.db, *TWO_JOBS, "--timeout", 2, "-o", output, seconds=PROMPT).failed(3, "timeout|silen")
        await_no_query(big, "big")


@SERVERS
def test_a_server_that_never_answers(shop):
    with Proxy(shop, limit=0) as proxy:
        read(proxy.db, "-t", "orders", "--timeout", 1, seconds=PROMPT).failed(3, "time|silen")
    with Proxy(shop, limit=0) as proxy, Running("read", proxy.db.url, "-t", "orders") as running:
        proxy.await_held(running, 1)
        running.process.terminate()
        running.finish(PROMPT).failed(143)


@SERVERS
def test_a_timeout_ends_the_query_on_the_server(big):
    read(big, *SLOW_SLICES, "--timeout", 1, seconds=PROMPT).failed(3, "timeout|silen")
    await_no_query(big, "slow_marker")


@OUTPUTS
def test_a_file_size_limit(big, output, earlier):
    outcome = read(big, *TWO_JOBS, "-o", output, before=["prlimit", "--fsize=2000000"], seconds=PROMPT)
    outcome.failed(3, "too large")
    await_no_query(big, "big")


@pytest.mark.only("sqlite")
@OUTPUTS
def test_a_full_disk(big, output):
    private = ["unshare", "--map-root-user", "--mount"]
    os.mkdir("disk")
    if (
        subprocess.run([*private, "mount", "-t", "tmpfs", "none", "disk"], capture_output=True).returncode
        != 0
    ):
        pytest.skip("this machine allows no private mount")
    script = 'mount -t tmpfs -o size=2m none disk && { "$@"; code=$?; ls -A disk; exit $code; }'
    outcome = read(big, *TWO_JOBS, "-o", f"disk/{output}", before=[*private, "sh", "-c", script, "sh"])
    assert outcome.failed(3, "no space").out == b""


def test_a_full_disk_behind_standard_output(local):
    with open("/dev/full", "wb") as full:
        read(local, "-t", "orders", stdout=full).failed(3, "no space")


@pytest.mark.threads
@pytest.mark.parametrize("order", ["", " ORDER BY id"])
def test_a_closed_pipe(big, order):
    with Running("read", big.url, "-q", f"SELECT * FROM big{order}", "-n", 4, drain=False) as running:
        assert running.process.stdout.readline() == b"id,pad\n"
        running.process.stdout.close()
        outcome = running.finish(PROMPT)
    assert (outcome.code, outcome.err) == (141, "")
    await_no_query(big, "big")


@pytest.mark.quick
@pytest.mark.threads
@pytest.mark.parametrize(
    ("number", "output"), [(signal.SIGINT, "out.csv"), (signal.SIGTERM, "out/"), (signal.SIGHUP, "out.csv")]
)
def test_a_signal_leaves_no_query_and_no_file(big, number, output, earlier):
    before = ["env", "--default-signal=HUP"]
    with Running("read", big.url, *SLOW_SLICES, "-o", output, before=before) as running:
        await_slow_queries(big, running)
        running.process.send_signal(number)
        running.finish(PROMPT).failed(128 + number)
    await_no_query(big, "slow_marker")


@pytest.mark.threads
@pytest.mark.parametrize("order", ["", " ORDER BY id"])
def test_a_signal_reaches_a_run_that_waits_for_its_reader(big, order):
    ours, theirs = socket.socketpair() if order else (None, subprocess.PIPE)
    args = ["-q", f"SELECT * FROM big{order}", "-n", 4, "--memory", "1M"]
    with Running("read", big.url, *args, drain=False, stdout=theirs) as running:
        assert select.select([ours or running.process.stdout], [], [], PROMPT)[0]
        time.sleep(0.3)
        running.process.terminate()
        running.process.wait(PROMPT)
        running.finish().failed(143)
    await_no_query(big, "big")


@pytest.mark.only("mariadb")
@OUTPUTS
def test_after_sigkill_the_next_run_cleans_up(big, local, output):
    read(local, "-t", "regions", "-o", output).ok()
    before = tree()
    with Proxy(big) as proxy, Running("read", proxy.db.url, *TWO_JOBS, "-o", output) as running:
        proxy.await_held(running)
        running.process.kill()
        running.process.wait()
    assert before.items() <= tree().items()
    read(local, "-t", "regions", "-o", output).ok()
    assert tree() == before


@pytest.mark.only("mariadb")
@OUTPUTS
def test_two_runs_to_one_output_leave_one_whole_result(big, local, output):
    with Proxy(big) as proxy, Running("read", proxy.db.url, *TWO_JOBS, "-o", output) as running:
        proxy.await_held(running)
        read(local, "-t", "orders", "-n", 9, "-o", output).ok()
        proxy.release()
        running.finish().ok()
    big.assert_same(output_of(output), big.expected)
    assert os.listdir() == [output.rstrip("/")]


@SERVERS
def test_a_slow_reader_trips_no_time_limit(big):
    if big.family == "mysql":
        statement = "max_statement_time = {}" if big.engine == "mariadb" else "max_execution_time = {}000"
        settings = ["SET GLOBAL net_write_timeout = {}", "SET GLOBAL " + statement]
        limited = [setting.format(1) for setting in settings]
        restored = [setting.split("=")[0] + "= DEFAULT" for setting in settings]
    else:
        names = ["statement_timeout", "idle_in_transaction_session_timeout"]
        limited = [f"ALTER DATABASE big SET {name} = '1s'" for name in names]
        restored = ["ALTER DATABASE big RESET ALL"]
    big.execute(*limited)
    try:
        with Running("read", big.url, *TWO_JOBS, "--timeout", 2, drain=False) as running:
            assert select.select([running.process.stdout], [], [], PROMPT)[0]
            time.sleep(3.5)
            outcome = running.finish().ok()
    finally:
        big.execute(*restored)
    big.assert_same(outcome.result, big.expected)
    assert outcome.summary["retries"] == 0

"""The cases about follow. The source and the target are servers of their own, on the same cores."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lab import MILLION, ROWS, Lab, quote, shell
from measure import Figure, Work, faster, json_count, race, within

TABLE = (
    "CREATE TABLE orders (id bigint PRIMARY KEY, customer int NOT NULL, placed date NOT NULL,"
    " total decimal(12, 2) NOT NULL, status varchar(12) NOT NULL, note varchar(80))"
)
ROW = "n, n % 50000, '2024-01-15', n % 9973, 'open', concat('a remark on the order ', n)"
STORED = MILLION
TRANSACTIONS = 10_000


class Database(NamedTuple):
    url: str
    client: str

    def run(self, sql: str) -> str:
        done = subprocess.run(self.client, shell=True, input=sql, text=True, capture_output=True)
        if done.returncode != 0:
            raise SystemExit(f"bench: {done.stderr}")
        return done.stdout.strip()

    def wait_for(self, sql: str) -> None:
        """In one client, since starting many would take from the contenders' cores."""
        with subprocess.Popen(
            self.client, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        ) as client:
            assert client.stdin is not None
            assert client.stdout is not None
            while client.stdin.write(f"{sql};\n") and client.stdout.readline().strip() != "1":
                time.sleep(0.02)


def database(lab: Lab, server: str) -> Database:
    """A new one."""
    lab.start(server)
    prefix = server.upper().replace("-", "_")
    url = lab.env[f"{prefix}_URL"].removesuffix("partread")
    if server.startswith("postgresql"):
        shell(f"psql -Xq {url}partread -c 'DROP DATABASE IF EXISTS followed' -c 'CREATE DATABASE followed'")
        return Database(f"{url}followed", f"psql -XqAt -v ON_ERROR_STOP=1 {url}followed")
    place = f"-h 127.0.0.1 -P {lab.env[f'{prefix}_PORT']} -u partread"
    client = f"MYSQL_PWD={lab.env[f'{prefix}_PASSWORD']} mariadb --no-defaults -Nn {place}"
    Database(url, client).run(
        "DROP DATABASE IF EXISTS followed; CREATE DATABASE followed;"
        f"SET GLOBAL innodb_buffer_pool_size = {1 << 30}"
    )
    return Database(f"{url}followed", f"{client} followed")


def numbers(db: Database, first: int, last: int) -> str:
    if db.url.startswith("postgresql"):
        return f"generate_series({first}, {last}) n"
    return f"(SELECT seq AS n FROM seq_{first}_to_{last}) s"


def fill(db: Database, rows: int = STORED) -> None:
    db.run(f"{TABLE}; INSERT INTO orders SELECT {ROW} FROM {numbers(db, 1, rows)};")


def change(db: Database) -> None:
    """Each transaction adds 50 rows, updates 40 and deletes 10. No row changes twice, which would favour
    partread. A last row shows the end."""
    script = []
    for n in range(TRANSACTIONS):
        new, old = STORED + 50 * n + 1, n * 7919 % TRANSACTIONS * 100 + 1
        script.append(
            f"BEGIN; INSERT INTO orders SELECT {ROW} FROM {numbers(db, new, new + 49)};"
            f"UPDATE orders SET status = 'paid', total = total + 1 WHERE id BETWEEN {old} AND {old + 39};"
            f"DELETE FROM orders WHERE id BETWEEN {old + 40} AND {old + 49}; COMMIT;\n"
        )
    db.run("".join(script) + f"INSERT INTO orders SELECT {ROW} FROM {numbers(db, 0, 0)};")


HAS_ENDED = "SELECT count(*) FROM orders WHERE id = 0"


def follow(lab: Lab, source: Database, target: Database, flags: str = "--once") -> str:
    return f"{lab.partread} follow {source.url} {target.url} -t orders --name bench --quiet {flags}"


def timed(work: Callable[[], object], source: Database, target: Database) -> float:
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    summed = "SELECT count(*), sum(total), sum(id) FROM orders"
    if source.run(summed) != target.run(summed):
        raise SystemExit("bench: the target differs from its source")
    return seconds


def catch_up(lab: Lab, servers: tuple[str, str]) -> float:
    source, target = (database(lab, name) for name in servers)
    fill(source)
    shell(follow(lab, source, target))
    change(source)
    return timed(lambda: shell(follow(lab, source, target)), source, target)


def subscribe(lab: Lab) -> float:
    source, target = database(lab, "postgresql"), database(lab, "postgresql-other")
    fill(source)
    source.run("CREATE PUBLICATION peer FOR TABLE orders")
    target.run(f"{TABLE}; CREATE SUBSCRIPTION peer CONNECTION '{source.url}' PUBLICATION peer;")
    target.wait_for("SELECT count(*) FROM pg_subscription_rel WHERE srsubstate = 'r'")
    target.run("ALTER SUBSCRIPTION peer DISABLE")
    change(source)
    target.run("ALTER SUBSCRIPTION peer ENABLE")
    # The server may take some seconds to start the worker, which are not counted.
    target.wait_for("SELECT count(pid) FROM pg_stat_subscription")
    seconds = timed(lambda: target.wait_for(HAS_ENDED), source, target)
    target.run("DROP SUBSCRIPTION peer")
    return seconds


def replicate(lab: Lab) -> float:
    source, target = database(lab, "mariadb-binlog"), database(lab, "mariadb")
    fill(source)
    fill(target)
    file, offset = source.run("SHOW MASTER STATUS").split()[:2]
    change(source)
    target.run(
        "SET GLOBAL server_id = 2; CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_USER = 'partread',"
        f" MASTER_PORT = {lab.env['MARIADB_BINLOG_PORT']},"
        f" MASTER_PASSWORD = '{lab.env['MARIADB_BINLOG_PASSWORD']}',"
        f" MASTER_LOG_FILE = '{file}', MASTER_LOG_POS = {offset}, MASTER_USE_GTID = no"
    )

    def work() -> None:
        target.run("START SLAVE")
        target.wait_for(HAS_ENDED)

    seconds = timed(work, source, target)
    target.run("STOP SLAVE; RESET SLAVE ALL")
    return seconds


def medians(runs: int, *contenders: Callable[[], float]) -> list[float]:
    rounds = [[contender() for contender in contenders] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def follow_postgresql(lab: Lab, runs: int) -> Iterator[Figure]:
    """a million changes in transactions of 100, beside a subscription"""
    ours, theirs = medians(
        runs, lambda: catch_up(lab, ("postgresql", "postgresql-other")), lambda: subscribe(lab)
    )
    yield faster("catching up, PostgreSQL", ours, "`CREATE SUBSCRIPTION`", theirs, 1.5)


def follow_mariadb(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same beside MariaDB's own replica"""
    ours, theirs = medians(runs, lambda: catch_up(lab, ("mariadb-binlog", "mariadb")), lambda: replicate(lab))
    yield faster("catching up, MariaDB", ours, "its own replica", theirs, 1)


@contextmanager
def running(command: str) -> Iterator[None]:
    with subprocess.Popen(f"exec {command}", shell=True) as process:
        try:
            yield
        finally:
            process.terminate()


def follow_lag(lab: Lab, _runs: int) -> Iterator[Figure]:
    """2,000 changes a second for 30 seconds; each row notes when it was written, and when it arrived"""
    source, target = database(lab, "postgresql"), database(lab, "postgresql-other")
    source.run(
        "CREATE TABLE orders (id bigserial PRIMARY KEY, written timestamptz DEFAULT clock_timestamp())"
    )
    shell(follow(lab, source, target))
    lab.clear_output()
    script = lab.out / "write.sql"
    script.write_text("INSERT INTO orders SELECT FROM generate_series(1, 10)")
    # A reader notes when it first sees each row, which is after its commit.
    watch = (
        "CREATE TABLE seen (lag float); DO $$ DECLARE last bigint = 0; stop timestamptz = now() + '34 s';"
        " BEGIN WHILE clock_timestamp() < stop LOOP"
        " WITH fresh AS (SELECT * FROM orders WHERE id > last), noted AS ("
        " INSERT INTO seen SELECT extract(epoch FROM clock_timestamp() - written) FROM fresh)"
        " SELECT coalesce(max(id), last) INTO last FROM fresh; PERFORM pg_sleep(0.01); END LOOP; END $$"
    )
    with (
        running(follow(lab, source, target, "")),
        running(f"pgbench -n -R 200 -T 30 -f {quote(script)} {source.url} >/dev/null"),
    ):
        target.run(watch)
    if target.run("SELECT count(*) FROM seen") != source.run("SELECT count(*) FROM orders"):
        raise SystemExit("bench: some rows did not arrive")
    lag = float(target.run("SELECT percentile_disc(0.99) WITHIN GROUP (ORDER BY lag) FROM seen"))
    yield Figure(
        "lag at 2,000 changes a second", f"{lag:.2f} s", "", "at the 99th percentile", "< 2 s", lag < 2
    )


def follow_first(lab: Lab, runs: int) -> Iterator[Figure]:
    """the first run, beside copy"""
    source, target = lab.source("PostgreSQL"), database(lab, "postgresql-other")
    places = f"{source} {target.url}"
    drop = f"{lab.partread} follow {places} --name first --drop"
    clear = f"{drop}; {target.client} -c 'DROP TABLE IF EXISTS lineitem'"
    commands = {"follow": "follow --name first --once", "copy": "copy"}
    field = {
        name: Work(
            f"{lab.partread} {words} {places} -t lineitem --summary s.json", ROWS, json_count("s.json"), clear
        )
        for name, words in commands.items()
    }
    times = race(lab, runs, field)
    shell(clear)
    yield within("the first run of follow", times["follow"], "`copy`", times["copy"], 1.15)


def follow_memory(lab: Lab, _runs: int) -> Iterator[Figure]:
    """one transaction of ten million rows"""
    source, target = database(lab, "postgresql"), database(lab, "postgresql-other")
    fill(source, 1)
    shell(follow(lab, source, target))
    source.run(f"INSERT INTO orders SELECT {ROW} FROM {numbers(source, 2, 10 * MILLION + 1)}")
    lab.clear_output()
    command = f"/usr/bin/time -q -f %M -o peak {follow(lab, source, target)}"
    seconds = timed(lambda: shell(command, lab.out), source, target)
    peak = int((lab.out / "peak").read_text()) * 1024 / 1e6
    for name in ("postgresql", "postgresql-other"):
        database(lab, name)
    yield Figure(
        "follow, one transaction of ten million rows",
        f"{seconds:.0f} s",
        "",
        f"{peak:.0f} MB",
        "< 256",
        peak < 256,
    )


FOLLOW_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case
    for case in (follow_postgresql, follow_mariadb, follow_lag, follow_first, follow_memory)
}

"""Everyday queries with default flags, which must cost little more than in the database's own client."""

import datetime
import json
import os
import shlex
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import server_cpu
from lab import BENCH, Lab, say
from measure import Figure
from ordinary_queries import QUERIES

JOBS = (2, 8)
TIME_RATIO, TIME_ALLOWANCE, CPU_RATIO = 1.2, 0.1, 2
TABLES = ("customers", "products", "orders", "items", "visits")
# A short query is repeated until the server has worked this long, which is many ticks of its clock.
ENOUGH_CPU = 0.2
ENOUGH_TIME = 1.5
# For the server to end the sessions that were closed.
SETTLING = 0.02


@dataclass(frozen=True)
class Server:
    name: str
    url: str
    client: Callable[[str], list[str]]  # the command that prints a query's rows, one to a line
    cpu: Callable[[], float]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float


@dataclass(frozen=True)
class Outcome:
    query: str
    ours: Cost
    client: Cost
    is_parallel: bool

    @property
    def time_share(self) -> float:
        """Of the time that the target allows."""
        return self.ours.seconds / (TIME_RATIO * self.client.seconds + TIME_ALLOWANCE)

    @property
    def cpu_ratio(self) -> float:
        return self.ours.cpu / self.client.cpu


def execute(command: list[str], sql: str) -> None:
    subprocess.run(command, input=sql, text=True, stdout=subprocess.DEVNULL, check=True)


def shop_sql() -> str:
    first = datetime.date(2022, 1, 1)
    days = ", ".join(f"({n}, '{first + datetime.timedelta(n)}')" for n in range(1000))
    digits = ", ".join(f"({n})" for n in range(10))
    return (
        f"CREATE TABLE digits (d integer NOT NULL); INSERT INTO digits VALUES {digits};\n"
        f"CREATE TABLE days (id integer PRIMARY KEY, day date NOT NULL); INSERT INTO days VALUES {days};\n"
    ) + (BENCH / "sql" / "ordinary.sql").read_text()


def cpu_of(lab: Lab, server: str) -> Callable[[], float]:
    return partial(server_cpu.of_server, int((lab.folder / "servers" / server / "pid").read_text()))


def postgresql(lab: Lab) -> Server:
    url = lab.postgresql_url().removesuffix("partread") + "ordinary"
    psql = [lab.env["POSTGRESQL_CLIENT"], "-Xq", "-v", "ON_ERROR_STOP=1"]

    def load() -> None:
        execute([*psql, lab.postgresql_url()], "DROP DATABASE IF EXISTS ordinary; CREATE DATABASE ordinary")
        execute([*psql, url], f"{shop_sql()}VACUUM ANALYZE; CHECKPOINT")

    lab.once("the shop in PostgreSQL", load)
    return Server(
        "PostgreSQL",
        url,
        lambda sql: [*psql, url, "-c", f"COPY ({sql}) TO STDOUT CSV"],
        cpu_of(lab, "postgresql"),
    )


def mysql_family(lab: Lab, name: str) -> Server:
    prefix = name.upper()
    os.environ["MYSQL_PWD"] = lab.env[f"{prefix}_PASSWORD"]
    client = [
        lab.env[f"{prefix}_CLIENT"],
        "--no-defaults",
        "-h",
        "127.0.0.1",
        "-P",
        lab.env[f"{prefix}_PORT"],
    ]
    client += ["-u", "partread", "--default-character-set=utf8mb4", "--quick", "--batch", "-N"]
    opening = (
        "DROP DATABASE IF EXISTS ordinary; CREATE DATABASE ordinary CHARACTER SET utf8mb4; USE ordinary;"
        "SET sql_mode = 'PIPES_AS_CONCAT';"
    )
    execute(client, f"SET GLOBAL innodb_buffer_pool_size = {2 << 30}")
    script = f"{opening}{shop_sql()}ANALYZE TABLE {', '.join(TABLES)}"
    lab.once(f"the shop in {name}", partial(execute, client, script))
    return Server(
        name,
        lab.env[f"{prefix}_URL"].removesuffix("partread") + "ordinary",
        lambda sql: [*client, "-e", sql, "ordinary"],
        cpu_of(lab, name.lower()),
    )


def sqlite(lab: Lab) -> Server:
    path = lab.folder / "ordinary.db"

    def load() -> None:
        path.unlink(missing_ok=True)
        execute(["sqlite3", "-bail", str(path)], f"{shop_sql()}ANALYZE; VACUUM;")

    lab.once("the shop in SQLite", load)
    return Server(
        "SQLite", str(path), lambda sql: ["sqlite3", "-csv", str(path), sql], server_cpu.of_own_children
    )


def run_once(lab: Lab, command: list[str]) -> float:
    with (lab.out / "rows").open("wb") as rows:
        start = time.perf_counter()
        done = subprocess.run(command, stdout=rows, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"bench: failed: {command[-1]}\n{done.stderr}")
    return seconds


def rows_written(lab: Lab) -> int:
    return (lab.out / "rows").read_bytes().count(b"\n")


def measure(lab: Lab, server: Server, command: list[str], rows: int) -> Cost:
    before = server.cpu()
    times = [run_once(lab, command)]
    while server.cpu() - before < ENOUGH_CPU and sum(times) < ENOUGH_TIME:
        times.append(run_once(lab, command))
    time.sleep(SETTLING)
    cpu = server.cpu() - before
    if rows_written(lab) != rows:
        raise SystemExit(f"bench: {rows_written(lab)} rows, not {rows}, from: {command[-1]}")
    return Cost(statistics.median(times), cpu / len(times))


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(c.seconds for c in costs), statistics.median(c.cpu for c in costs))


def compare(lab: Lab, server: Server, query: str, runs: int) -> dict[int, Outcome]:
    """For each number of jobs. The commands take turns, after one run that warms the caches."""
    sql = QUERIES[query]
    read = [*shlex.split(lab.partread), "read", server.url, "--no-header", "--no-sync"]
    commands = [[*read, "-j", str(j), "--summary", str(lab.out / f"{j}.json"), "-q", sql] for j in JOBS]
    run_once(lab, server.client(sql))
    rows = rows_written(lab)
    rounds = [[measure(lab, server, c, rows) for c in (server.client(sql), *commands)] for _ in range(runs)]
    client, *ours = (median(list(costs)) for costs in zip(*rounds, strict=True))

    outcomes = {}
    for jobs, cost in zip(JOBS, ours, strict=True):
        summary = json.loads((lab.out / f"{jobs}.json").read_text())
        outcome = outcomes[jobs] = Outcome(query, cost, client, len(summary["slices"]) > 1)
        say(
            f"{server.name} -j {jobs} {query:25} {summary['split']:9}{len(summary['slices']):3} slices,"
            f" time {against(cost.seconds, client.seconds)}{' OVER' * (outcome.time_share > 1):5}"
            f" CPU {against(cost.cpu, client.cpu)}{' OVER' * (outcome.cpu_ratio > CPU_RATIO)}"
        )
    return outcomes


def against(ours: float, theirs: float) -> str:
    return f"{ours / theirs:5.2f}x ({ours * 1000:6.1f} /{theirs * 1000:7.1f} ms)"


def summarize(work: str, outcomes: list[Outcome]) -> Iterator[Figure]:
    def figure(kind: str, query: str, ours: float, theirs: float, over: int, target: str) -> Figure:
        parallel = sum(outcome.is_parallel for outcome in outcomes)
        return Figure(
            f"{work}, {kind}",
            f"worst ({query}) {ours * 1000:.0f} ms",
            f"its own client {theirs * 1000:.0f} ms",
            f"{ours / theirs:.2f}x; {over} of {len(outcomes)} over, {parallel} in parallel",
            target,
            over == 0,
        )

    worst = max(outcomes, key=lambda outcome: outcome.time_share)
    over = sum(outcome.time_share > 1 for outcome in outcomes)
    target = f"<= {TIME_RATIO}x + {TIME_ALLOWANCE * 1000:.0f} ms"
    yield figure("time", worst.query, worst.ours.seconds, worst.client.seconds, over, target)
    worst = max(outcomes, key=lambda outcome: outcome.cpu_ratio)
    over = sum(outcome.cpu_ratio > CPU_RATIO for outcome in outcomes)
    yield figure("server CPU", worst.query, worst.ours.cpu, worst.client.cpu, over, f"<= {CPU_RATIO}x")


def figures(lab: Lab, server: Server, runs: int) -> Iterator[Figure]:
    lab.clear_output()
    outcomes = [compare(lab, server, query, runs) for query in QUERIES]
    for jobs in JOBS:
        yield from summarize(f"{server.name}, ordinary queries, `-j {jobs}`", [o[jobs] for o in outcomes])


def on_postgresql(lab: Lab, runs: int) -> Iterator[Figure]:
    """30 everyday queries beside psql: their time, and the server's CPU"""
    yield from figures(lab, postgresql(lab), runs)


def on_mariadb(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same on MariaDB"""
    yield from figures(lab, mysql_family(lab, "MariaDB"), runs)


def on_mysql(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same on conda-forge's MySQL"""
    if not (lab.cache / "mysql" / ".complete").exists() and shutil.which("micromamba") is None:
        say("micromamba is not installed, so MySQL is left out")
        return
    lab.start("mysql")
    yield from figures(lab, mysql_family(lab, "MySQL"), runs)


def on_sqlite(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same on SQLite, where the CPU is the command's own"""
    yield from figures(lab, sqlite(lab), runs)


ORDINARY_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    "ordinary_postgresql": on_postgresql,
    "ordinary_mariadb": on_mariadb,
    "ordinary_mysql": on_mysql,
    "ordinary_sqlite": on_sqlite,
}

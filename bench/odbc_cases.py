"""Reads through Debian's ODBC drivers, beside unixODBC's own client on the same driver."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from lab import ROWS, Lab
from measure import Figure, Work, both_ways, faster, faster_unsynced, json_count, race


def connection(lab: Lab, engine: str) -> str:
    lab.source(engine)
    if engine == "SQLite":
        return f"Driver=SQLite3;Database={lab.sqlite}"
    driver = f"{engine} Unicode"
    port, password = (lab.env[f"{engine.upper()}_{name}"] for name in ("PORT", "PASSWORD"))
    return f"Driver={driver};Server=127.0.0.1;Port={port};Database=partread;UID=partread;PWD={password}"


def beside_isql(lab: Lab, runs: int, engine: str) -> Iterator[Figure]:
    text = connection(lab, engine)
    peaks = {name: lab.folder / f"peak-{name}" for name in ("partread", "isql")}

    def measured(name: str) -> str:
        return f"/usr/bin/time -f %M -o {shlex.quote(str(peaks[name]))}"

    def megabytes(path: Path) -> float:
        return int(path.read_text()) * 1024 / 1e6

    ours = f"{lab.partread} read {shlex.quote('odbc:' + text)} -t lineitem -o out.csv"
    theirs = f"isql -k {shlex.quote(text)} -b -c -q -d, <<< 'SELECT * FROM lineitem' > out.csv"
    field = {
        **both_ways(Work(f"{measured('partread')} {ours}", ROWS)),
        "isql": Work(f"{measured('isql')} {theirs}", ROWS),
    }
    times = race(lab, runs, field)
    yield from faster_unsynced(f"{engine} over ODBC to CSV", times, "`isql`", times["isql"], 3)
    peak, peer = megabytes(peaks["partread"]), megabytes(peaks["isql"])
    shown = f"{peak:.0f} MB"
    yield Figure(f"{engine} over ODBC, memory", shown, f"`isql` {peer:.0f} MB", shown, "< 128", peak < 128)


def odbc_arrow(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL over ODBC to Arrow, beside arrow-odbc"""
    text = connection(lab, "PostgreSQL")
    code = (
        f"import arrow_odbc; link = arrow_odbc.connect({text + ';UseDeclareFetch=1;Fetch=65535'!r}); "
        "print(sum(batch.num_rows for batch in link.read_arrow_batches('SELECT * FROM lineitem')))"
    )
    flags = "-t lineitem --format arrow-stream --no-sync --summary run.json > /dev/null"
    field = {
        "partread": Work(
            f"{lab.partread} read {shlex.quote('odbc:' + text)} {flags}", ROWS, json_count("run.json")
        ),
        "peer": Work(f"{lab.arrow_python()} -c {shlex.quote(code)} > rows", ROWS, "cat rows"),
    }
    times = race(lab, runs, field)
    yield faster("PostgreSQL over ODBC to Arrow", times["partread"], "arrow-odbc", times["peer"], 1)


def odbc_postgresql(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL over ODBC to a CSV file, and its peak memory"""
    yield from beside_isql(lab, runs, "PostgreSQL")


def odbc_mariadb(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same from MariaDB, whose driver buffers"""
    yield from beside_isql(lab, runs, "MariaDB")


def odbc_sqlite(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same from SQLite"""
    yield from beside_isql(lab, runs, "SQLite")


ODBC_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case for case in (odbc_arrow, odbc_postgresql, odbc_mariadb, odbc_sqlite)
}

"""One function for each case. Its first line is its help."""

import json
import shlex
from collections.abc import Callable, Iterator

from lab import ENGINES, MILLION, ROWS, Lab, jobs, quote, shell
from measure import Figure, Work, both_ways, faster_unsynced, json_count, race, run_once, within

SLOW_LINK = 10_000_000
SKEWED_KEYS = {"outlier": "far outlier", "clustered": "clustered timestamp", "code": "text key"}


def read(lab: Lab, source: str, flags: str, rows: int) -> Work:
    return Work(f"{lab.partread} read {source} {flags} -o out.csv", rows)


def psql(url: str, what: str, file: str = "out.csv") -> str:
    return f"psql -Xq {url} -c '\\copy {what} TO {file} CSV HEADER'"


def probe(lab: Lab, url: str) -> Work:
    """It counts no rows, so it must get as many bytes as psql does, and five for each row's message."""
    program = lab.compile("probe", "$(pkg-config --cflags --libs libpq)")
    pages = shell(f"psql -XqAt {url} -c \"SELECT pg_relation_size('lineitem') / 8192\"").strip()
    size = int(shell(f"psql -Xq {url} -c 'COPY lineitem TO STDOUT CSV' | wc -c")) + 5 * ROWS
    return Work(
        f"{quote(program)} {url} lineitem {pages} {jobs()} > bytes", 1, f"echo $(($(cat bytes) / {size}))"
    )


def postgresql(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL to a CSV file"""
    url = lab.source("PostgreSQL")
    low = psql(url, f"(SELECT * FROM lineitem WHERE l_orderkey <= {ROWS // 8})", "low.csv")
    high = psql(url, f"(SELECT * FROM lineitem WHERE l_orderkey > {ROWS // 8})", "high.csv")
    field = {
        **both_ways(read(lab, url, "-t lineitem", ROWS)),
        "psql": Work(psql(url, "lineitem"), ROWS),
        "two": Work(f"{low} & {high}; wait $!", ROWS),
        "probe": probe(lab, url),
        "nowhere": Work(
            f"{lab.partread} read {url} -t lineitem -o /dev/null --summary s.json", ROWS, json_count("s.json")
        ),
    }
    times = race(lab, runs, field)
    yield from faster_unsynced("PostgreSQL to CSV", times, "`psql \\copy`", times["psql"], 1.8)
    yield from faster_unsynced("PostgreSQL to CSV", times, "two psql by hand", times["two"], 1)
    yield within("PostgreSQL to CSV, `--no-sync`", times["partread"], "the probe", times["probe"], 1.05)
    yield within("the same to `/dev/null`", times["nowhere"], "the probe", times["probe"], 1.05)


def mariadb(lab: Lab, runs: int) -> Iterator[Figure]:
    """MariaDB to a CSV file"""
    dump = f"mydumper --defaults-file={quote(lab.option_file)} -B partread -T lineitem -o dump"
    field = {
        **both_ways(read(lab, lab.source("MariaDB"), "-t lineitem", ROWS)),
        "client": Work(f"{lab.mariadb} --quick --batch -e 'SELECT * FROM lineitem' > out.csv", ROWS),
        "mydumper": Work(
            f"{dump} --no-schemas --threads $(nproc) --rows {ROWS // 16}",
            ROWS,
            "cat dump/*.sql | grep -c '^,*('",
        ),
    }
    times = race(lab, runs, field)
    yield from faster_unsynced("MariaDB to CSV", times, "`mariadb --quick --batch`", times["client"], 2)
    yield from faster_unsynced("MariaDB to CSV", times, "mydumper", times["mydumper"], 1.25)


def sqlite(lab: Lab, runs: int) -> Iterator[Figure]:
    """SQLite to a CSV file"""
    path = lab.source("SQLite")
    field = {
        **both_ways(read(lab, path, "-t lineitem", ROWS)),
        "shell": Work(f"sqlite3 -csv -header {path} 'SELECT * FROM lineitem' > out.csv", ROWS),
    }
    times = race(lab, runs, field)
    yield from faster_unsynced("SQLite to CSV", times, "`sqlite3 -csv`", times["shell"], 4)


def link(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL at 10 MB/s for each connection"""
    with lab.slow_postgresql(SLOW_LINK) as url:
        field = {
            **both_ways(read(lab, url, "-t million -j 8", MILLION)),
            "psql": Work(psql(url, "million"), MILLION),
        }
        times = race(lab, runs, field)
    yield from faster_unsynced("10 MB/s links, `-j 8`", times, "`psql \\copy`", times["psql"], 6.5)


def connectorx(python: str, url: str, password: str) -> Work:
    """Reads into memory only, which spares it the writing."""
    url = url.replace("@", f":{password}@")
    script = (
        f"import connectorx; print(connectorx.read_sql({url!r}, 'SELECT * FROM keyed', return_type='arrow',"
        " partition_on='outlier', partition_num=8).num_rows)"
    )
    return Work(f"{python} -c {shlex.quote(script)} > rows", MILLION, "cat rows")


def skew(lab: Lab, runs: int) -> Iterator[Figure]:
    """skewed keys and ORDER BY at 10 MB/s for each connection"""
    python = lab.arrow_python()
    with lab.slow_postgresql(SLOW_LINK) as url:
        field = {key: read(lab, url, f"-t keyed -k {key} -j 8", MILLION) for key in ("id", *SKEWED_KEYS)}
        field["ordered"] = read(lab, url, "-q 'SELECT * FROM keyed ORDER BY id' -j 8", MILLION)
        field |= both_ways(field["outlier"])
        field["ConnectorX"] = connectorx(python, url, lab.env["POSTGRESQL_PASSWORD"])
        times = race(lab, runs, field)

    for key, name in SKEWED_KEYS.items():
        yield within(f"10 MB/s links, {name}", times[key], "uniform key", times["id"], 1.25)
    yield from faster_unsynced("10 MB/s links, far outlier", times, "ConnectorX", times["ConnectorX"], 6)
    yield within("10 MB/s links, ORDER BY", times["ordered"], "uniform key", times["id"], 1.6)


def balance(lab: Lab, _runs: int) -> Iterator[Figure]:
    """the largest of 8 slices, on each kind of key"""
    for engine in ENGINES:
        shares = {}
        for key, name in {"id": "uniform key", **SKEWED_KEYS}.items():
            run_once(
                lab, read(lab, lab.source(engine), f"-t keyed -k {key} -n 8 --summary run.json", MILLION)
            )
            slices = json.loads((lab.out / "run.json").read_text())["slices"]
            shares[name] = max(piece["rows"] for piece in slices) / (MILLION / 8)
        worst = max(shares.values())
        listed = ", ".join(f"{name} {share:.2f}" for name, share in shares.items())
        yield Figure(
            f"{engine}, largest of `-n 8`", listed, "", f"{worst:.2f}x its share", "<= 1.5", worst <= 1.5
        )


def planning(lab: Lab, runs: int) -> Iterator[Figure]:
    """the whole of `plan` on an indexed key, as a share of the read"""
    for engine in ENGINES:
        source = lab.source(engine)
        flags = "-t lineitem --split range"
        field = {
            "read": read(lab, source, flags, ROWS),
            "plan": Work(
                f"{lab.partread} plan {source} {flags} --json > plan", 1, "grep -c '\"range\"' plan"
            ),
        }
        times = race(lab, runs, field)
        share = times["plan"] / times["read"]
        ours, whole = f"{times['plan'] * 1000:.0f} ms", f"the read {times['read']:.2f} s"
        yield Figure(f"{engine}, planning", ours, whole, f"{share:.1%}", "< 5%", share < 0.05)


def peak_megabytes(lab: Lab, arguments: str, rows: int, count: str = Work.count) -> float:
    run_once(lab, Work(f"/usr/bin/time -f %M -o peak {lab.partread} read {arguments}", rows, count))
    return int((lab.out / "peak").read_text()) * 1024 / 1e6


def memory(lab: Lab, _runs: int) -> Iterator[Figure]:
    """peak resident memory: a tenth of the rows, all of them, and a reader that stalls"""
    stalling_reader = "{ sleep 3; head -c 100000000; sleep 3; cat; } > out.csv"
    for engine in ENGINES:
        table = f"{lab.source(engine)} -t lineitem"
        tenth = peak_megabytes(lab, f"{table} --where 'l_orderkey <= {ROWS // 40}' -o out.csv", ROWS // 10)
        whole = peak_megabytes(lab, f"{table} -o out.csv", ROWS)
        slow = peak_megabytes(lab, f"{table} | {stalling_reader}", ROWS)
        worst = max(tenth, whole, slow)
        others = f"a tenth of the rows {tenth:.0f} MB, slow reader {slow:.0f} MB"
        yield Figure(f"{engine}, memory", f"{whole:.0f} MB", others, f"{worst:.0f} MB", "< 64", worst < 64)


def small(lab: Lab, runs: int) -> Iterator[Figure]:
    """a table of 100 rows, from start to exit"""
    field = {engine: read(lab, lab.source(engine), "-t hundred", 100) for engine in ENGINES}
    for engine, seconds in race(lab, 3 * runs, field).items():
        took = f"{seconds * 1000:.0f} ms"
        yield Figure(f"{engine}, 100 rows", took, "", took, "< 100", seconds < 0.1)


CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case
    for case in (postgresql, mariadb, sqlite, link, skew, balance, planning, memory, small)
}

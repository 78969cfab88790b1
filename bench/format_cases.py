"""The cases for Arrow and Parquet. One function for each; its first line is its help."""

import shlex
from collections.abc import Callable, Iterator

from cases import peak_megabytes
from lab import ROWS, Lab, jobs
from measure import (
    Figure,
    Work,
    both_ways,
    faster,
    faster_unsynced,
    json_count,
    race,
    race_with_cpu,
    run_once,
)

QUERY = "SELECT * FROM lineitem"
TENFOLD = "-k l_orderkey -q 'SELECT l.* FROM lineitem l, generate_series(1, 10) WHERE [[range-part-expr]]'"
SUMMED_ROWS = json_count("run.json")


def read(lab: Lab, source: str, flags: str) -> Work:
    """Arrow and Parquet have no lines to count, so the count is the run's own."""
    return Work(f"{lab.partread} read {source} {flags} --summary run.json", ROWS, SUMMED_ROWS)


def script(python: str, *lines: str) -> Work:
    """The lines leave the result in table."""
    code = "\n".join((*lines, "print(table.num_rows)"))
    return Work(f"{python} -c {shlex.quote(code)} > rows", ROWS, "cat rows")


def with_password(lab: Lab, engine: str) -> str:
    if engine == "MariaDB":
        return lab.source(engine).replace("mariadb:", "mysql:")
    return lab.source(engine).replace("@", f":{lab.env['POSTGRESQL_PASSWORD']}@")


def connectorx(lab: Lab, python: str, engine: str, *then: str) -> Work:
    """On as many connections as partread takes."""
    call = f"{with_password(lab, engine)!r}, {QUERY!r}, partition_on='l_orderkey', partition_num={jobs()}"
    return script(
        python, "import connectorx", f"table = connectorx.read_sql({call}, return_type='arrow')", *then
    )


def arrow(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL and MariaDB to Arrow: a stream that is thrown away, as the peers write nothing either"""
    python = lab.arrow_python()
    for engine in ("PostgreSQL", "MariaDB"):
        field = {
            "stream": read(
                lab, lab.source(engine), "-t lineitem --format arrow-stream --no-sync > /dev/null"
            ),
            **both_ways(read(lab, lab.source(engine), "-t lineitem -o out.arrow")),
            "ConnectorX": connectorx(lab, python, engine),
        }
        times, cpu = race_with_cpu(lab, runs, field)
        share = cpu["stream"] / cpu["ConnectorX"]
        ours, theirs = f"{cpu['stream']:.2f} s", f"ConnectorX {cpu['ConnectorX']:.2f} s"
        yield faster(f"{engine} to Arrow", times["stream"], "ConnectorX", times["ConnectorX"], 2)
        yield from faster_unsynced(f"{engine} to an Arrow file", times, "ConnectorX", times["ConnectorX"], 2)
        yield Figure(f"{engine} to Arrow, client CPU", ours, theirs, f"{share:.0%}", "<= 20%", share <= 0.2)


def adbc(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL to Arrow, beside Apache's ADBC driver"""
    python = lab.arrow_python()
    field = {
        "partread": read(
            lab, lab.source("PostgreSQL"), "-t lineitem --format arrow-stream --no-sync > /dev/null"
        ),
        "Apache": script(
            python,
            "from adbc_driver_postgresql import dbapi",
            f"with dbapi.connect({with_password(lab, 'PostgreSQL')!r}) as link, link.cursor() as cursor:",
            f"    cursor.execute({QUERY!r})",
            "    table = cursor.fetch_arrow_table()",
        ),
    }
    times = race(lab, runs, field)
    yield faster("PostgreSQL to Arrow", times["partread"], "Apache's ADBC driver", times["Apache"], 1.7)


def parquet(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL to Parquet, and the file's size with each codec"""
    python = lab.arrow_python()
    source, imports = lab.source("PostgreSQL"), "import pyarrow.parquet as pq"
    field = {
        **both_ways(read(lab, source, "-t lineitem -o out.parquet")),
        "peer": connectorx(lab, python, "PostgreSQL", imports, "pq.write_table(table, 'out.parquet')"),
    }
    times = race(lab, runs, field)
    yield from faster_unsynced("PostgreSQL to Parquet", times, "ConnectorX with pyarrow", times["peer"], 2)

    # pyarrow writes the same table again, since ConnectorX would give it wider decimals.
    for codec in ("snappy", "zstd"):
        ours = read(lab, source, f"-t lineitem --compression {codec} -o out.parquet")
        again = f"pq.write_table(table, 'again.parquet', compression='{codec}')"
        theirs = script(python, imports, "table = pq.read_table('out.parquet')", again)
        run_once(lab, Work(f"{ours.command}; {theirs.command}", ROWS, theirs.count))
        size, other = ((lab.out / name).stat().st_size / 1e6 for name in ("out.parquet", "again.parquet"))
        sizes = (f"{size:.1f} MB", f"pyarrow {other:.1f} MB", f"{size / other:.2f}x the size")
        yield Figure(f"Parquet with {codec}", *sizes, "<= 1.15", size / other <= 1.15)


def columnar_memory(lab: Lab, _runs: int) -> Iterator[Figure]:
    """peak resident memory for Arrow and Parquet: the table, ten times its rows, and 8 jobs"""
    for name, limit in (("Arrow", 64), ("Parquet", 192)):
        start = f"{lab.source('PostgreSQL')} --summary run.json -o out.{name.lower()}"
        whole = peak_megabytes(lab, f"{start} -t lineitem", ROWS, SUMMED_ROWS)
        large = peak_megabytes(lab, f"{start} {TENFOLD}", 10 * ROWS, SUMMED_ROWS)
        wide = peak_megabytes(lab, f"{start} -t lineitem -j 8 -n 8", ROWS, SUMMED_ROWS)
        worst = max(whole, large, wide)
        others = f"ten times the rows {large:.0f} MB, 8 jobs {wide:.0f} MB"
        yield Figure(
            f"{name}, memory", f"{whole:.0f} MB", others, f"{worst:.0f} MB", f"< {limit}", worst < limit
        )


FORMAT_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case for case in (arrow, adbc, parquet, columnar_memory)
}

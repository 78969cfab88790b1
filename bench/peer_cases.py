"""The cases beside the tools that load one database into another: dlt, ingestr and Sling.

Each has its telemetry off, and the settings that its manual gives for speed. The latest ingestr and Sling
fetch their programs from outside their packages, so these are the last releases that have them inside."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from copy_cases import ADD_KEY, Target
from format_cases import with_password
from lab import ROWS, Lab, jobs, quote, shell
from measure import Figure, Work, faster, race

QUIET = (
    "export HOME=$PWD RUNTIME__DLTHUB_TELEMETRY=false INGESTR_DISABLE_TELEMETRY=true DISABLE_TELEMETRY=true"
    " SLING_DISABLE_TELEMETRY=true SLING_SEND_ANON_USAGE=false"
)


def dlt_python(lab: Lab) -> str:
    return lab.pip_python(
        "dlt",
        "'dlt[postgres,parquet,filesystem,sqlalchemy]'",
        "pymysql",
        "'psycopg[binary]'",
        "connectorx",
        "adbc-driver-postgresql",
    )


def dlt(lab: Lab, source: str, destination: str) -> str:
    """Arrow from ConnectorX to the end, and into PostgreSQL through ADBC."""
    lines = (
        "import dlt",
        "from dlt.sources.sql_database import sql_table",
        f"rows = sql_table({source.replace('mysql:', 'mysql+pymysql:')!r}, 'lineitem', backend='connectorx',",
        f"    backend_kwargs=dict(conn={source!r}, partition_on='l_orderkey', partition_num={jobs()}))",
        f"place = dlt.destinations.{destination}",
        "pipeline = dlt.pipeline('bench', destination=place, dataset_name='public')",
        "pipeline.run(rows, loader_file_format='parquet')",
    )
    return f"{dlt_python(lab)} -c {shlex.quote(chr(10).join(lines))}"


def ingestr(lab: Lab, source: str, destination: str) -> str:
    program = lab.pip_python("ingestr", "'ingestr<0.15'").removesuffix("python") + "ingestr"
    return (
        f"{program} ingest --yes --progress log --source-uri {source} --source-table "
        f"{'public' if source.startswith('postgresql') else 'partread'}.lineitem --dest-uri {destination} "
        "--dest-table public.lineitem --sql-backend pyarrow --page-size 200000 --loader-file-format csv"
    )


def sling(lab: Lab, source: str, destination: str) -> str:
    home = Path(shlex.split(lab.pip_python("sling", "sling-linux-amd64"))[0]).parent.parent
    program = next(home.glob("lib/*/site-packages/sling_linux_amd64/bin/sling-linux-amd64"))
    program.chmod(0o755)
    # Sling refuses the single round of SCRAM with which our servers store their password.
    renew = f"ALTER ROLE partread PASSWORD '{lab.env['POSTGRESQL_PASSWORD']}'"
    shell(f'psql -Xq {lab.source("PostgreSQL")} -c "{renew}"')
    schema, option = ("public", "?sslmode=disable") if source.startswith("postgresql") else ("partread", "")
    # It has a Parquet writer of its own. By default it downloads DuckDB and an extension for that.
    return (
        f"env SLING_DUCKDB_COMPUTE=false {quote(program)} run "
        f"--src-conn '{source}{option}' --src-stream {schema}.lineitem {destination}"
    )


def compare(lab: Lab, runs: int, work: str, field: dict[str, Work]) -> Iterator[Figure]:
    """Each field's first command is the tool's, which is measured for its memory."""
    peaks = {name: lab.folder / f"peak-{name}" for name in field}
    measured = {
        name: replace(each, command=f"{QUIET}; /usr/bin/time -q -f %M -o {quote(peaks[name])} {each.command}")
        for name, each in field.items()
    }
    times = race(lab, runs, measured)
    megabytes = {name: int(path.read_text()) * 1024 / 1e6 for name, path in peaks.items()}
    ours = megabytes.pop("partread")
    for name in sorted(megabytes, key=lambda name: times[name]):
        yield faster(work, times["partread"], name, times[name], 1.5)
    listed = ", ".join(f"{name} {peak:.0f} MB" for name, peak in megabytes.items())
    share = ours / min(megabytes.values())
    yield Figure(
        f"{work}, memory", f"{ours:.0f} MB", listed, f"{share:.0%} of the least", "<= 10%", share <= 0.1
    )


def peers_table(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL and MariaDB into a new PostgreSQL table with its key"""
    target = Target(lab)
    url = with_password(lab, "PostgreSQL").removesuffix("/partread") + "/copied"
    for engine in ("PostgreSQL", "MariaDB"):
        source = with_password(lab, engine)
        peers = {
            "dlt": dlt(lab, source, f"postgres({url!r})"),
            "ingestr": ingestr(lab, source, url),
            "Sling": sling(lab, source, f"--tgt-conn '{url}?sslmode=disable' --tgt-object public.lineitem"),
        }
        field = {"partread": target.work(target.copy(lab.source(engine)))}
        for name, command in peers.items():
            field[name] = target.work(f"{command} >&2; {target.psql} -c '{ADD_KEY}'")
        yield from compare(lab, runs, f"{engine} to a new table", field)


def peers_parquet(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same into Parquet files, which ingestr writes only to a cloud"""
    code = (
        "import glob, pyarrow.parquet as p; "
        "print(sum(p.read_metadata(f).num_rows for f in glob.glob('out/**/*.parquet', recursive=True)))"
    )
    count = f"{dlt_python(lab)} -c {shlex.quote(code)}"
    for engine in ("PostgreSQL", "MariaDB"):
        source = with_password(lab, engine)
        commands = {
            "partread": f"{lab.partread} read {lab.source(engine)} -t lineitem -o out/rows.parquet --no-sync",
            "dlt": dlt(lab, source, f"filesystem({str(lab.out / 'out')!r})"),
            "Sling": sling(lab, source, '--tgt-object "file://$PWD/out/rows.parquet"'),
        }
        field = {name: Work(f"{command} >&2", ROWS, count, "mkdir out") for name, command in commands.items()}
        yield from compare(lab, runs, f"{engine} to Parquet", field)


PEER_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case for case in (peers_table, peers_parquet)
}

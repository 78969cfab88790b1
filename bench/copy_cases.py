"""The cases about copy. Every contender ends with the same rows and primary key in another database."""

from collections.abc import Callable, Iterator

from format_cases import with_password
from lab import ROWS, Lab
from measure import Figure, Work, faster, race, run_once, within

# Adds up the rows of every table, in whichever schema the tool has put them.
COUNT = (
    "SELECT coalesce(sum((xpath('//n/text()', query_to_xml(format('SELECT count(*) AS n FROM %I.%I', "
    "schemaname, tablename), false, true, '')))[1]::text::bigint), 0) "
    "FROM pg_tables WHERE tablename ~ '^lineitem'"
)
ADD_KEY = "ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber)"
ROUTINGS = {"month": "83 monthly tables", "day": "2,526 daily tables"}


class Target:
    """An empty PostgreSQL database beside the source's, made anew before each run."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.source = lab.source("PostgreSQL")
        self.url = self.source.removesuffix("/partread") + "/copied"
        self.psql = f"psql -XqAt -v ON_ERROR_STOP=1 {self.url}"
        self.create = f"{lab.partread} ddl {self.source} -t lineitem | {self.psql}"
        self.pipe = (
            f"psql -Xq {self.source} -c 'COPY lineitem TO STDOUT' | {self.psql} -c 'COPY lineitem FROM STDIN'"
        )

    def work(self, command: str, before: str = "true") -> Work:
        anew = "-c 'DROP DATABASE IF EXISTS copied' -c 'CREATE DATABASE copied' -c CHECKPOINT"
        return Work(command, ROWS, f'{self.psql} -c "{COUNT}"', f"psql -Xq {self.source} {anew}; {before}")

    def copy(self, source: str, flags: str = "") -> str:
        return f"{self.lab.partread} copy {source} {self.url} -t lineitem {flags}"

    def pgloader(self, source: str, only: str) -> Work:
        target = with_password(self.lab, "PostgreSQL").removesuffix("/partread") + "/copied"
        script = f"LOAD DATABASE FROM {source} INTO {target} INCLUDING ONLY TABLE NAMES MATCHING {only};"
        return self.work(
            'pgloader --dynamic-space-size 8192 --root-dir "$PWD/pgloader" load', f'echo "{script}" > load'
        )


def copy_new(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL into a new table"""
    target = Target(lab)
    field = {
        "partread": target.work(target.copy(target.source)),
        # The key comes last, as in a restore.
        "pipe": target.work(
            f"{target.pipe}; {target.psql} -c '{ADD_KEY}'",
            f"{target.create}; {target.psql} -c 'ALTER TABLE lineitem DROP CONSTRAINT lineitem_pkey'",
        ),
    }
    times = race(lab, runs, field)
    yield faster("PostgreSQL to a new table", times["partread"], "psql piped into psql", times["pipe"], 1.4)


def copy_pgloader(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL and MariaDB into a new PostgreSQL table, beside pgloader"""
    target = Target(lab)
    for engine, schema, ratio in (("PostgreSQL", " IN SCHEMA 'public'", 6), ("MariaDB", "", 4.5)):
        field = {
            "partread": target.work(target.copy(lab.source(engine))),
            "pgloader": target.pgloader(with_password(lab, engine), f"'lineitem'{schema}"),
        }
        times = race(lab, runs, field)
        yield faster(f"{engine} to a new table", times["partread"], "pgloader", times["pgloader"], ratio)


def copy_append(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL into an existing table with a primary key"""
    target = Target(lab)
    field = {"partread": target.copy(target.source), "pipe": target.pipe}
    times = race(lab, runs, {name: target.work(command, target.create) for name, command in field.items()})
    yield faster("PostgreSQL, appended", times["partread"], "psql piped into psql", times["pipe"], 1)


def copy_routed(lab: Lab, runs: int) -> Iterator[Figure]:
    """PostgreSQL into new monthly and daily tables, with rows in no order"""
    target = Target(lab)
    flags = {"one": "", **{per: f"--by l_shipdate --per {per}" for per in ROUTINGS}}
    times = race(lab, runs, {name: target.work(target.copy(target.source, flags[name])) for name in flags})
    for per, most in (("month", 1.3), ("day", 3)):
        yield within(f"into {ROUTINGS[per]}", times[per], "one table", times["one"], most)


def copy_memory(lab: Lab, _runs: int) -> Iterator[Figure]:
    """peak resident memory of each kind of copy, with 8 jobs"""
    target = Target(lab)
    loads = {
        "new": (target.source, "", "true"),
        "from MariaDB": (lab.source("MariaDB"), "", "true"),
        "appended": (target.source, "", target.create),
        **{f"by {per}": (target.source, f"--by l_shipdate --per {per}", "true") for per in ROUTINGS},
    }
    peaks = {}
    for name, (source, flags, before) in loads.items():
        run_once(lab, target.work(f"/usr/bin/time -f %M -o peak {target.copy(source, flags)} -j 8", before))
        peaks[name] = int((lab.out / "peak").read_text()) * 1024 / 1e6
    worst = max(peaks.values())
    listed = ", ".join(f"{name} {peak:.0f} MB" for name, peak in peaks.items())
    yield Figure("copy, memory", listed, "", f"{worst:.0f} MB", "< 128", worst < 128)


COPY_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case for case in (copy_new, copy_pgloader, copy_append, copy_routed, copy_memory)
}

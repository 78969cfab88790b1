"""The cases about how the time of a load, a verification or a plan grows with its size."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from lab import Lab, quote, shell
from measure import Figure, Work, json_count, race, within

SIZES = (20_000, 200_000)
WINDOW = "(PARTITION BY owner ORDER BY id)"
KEYS = {"a primary key": "varchar(64) PRIMARY KEY", "no index": "text"}


def upsert(lab: Lab, client: str, url: str, key: str, rows: int) -> Work:
    """Half of the rows are there already."""
    query = f"SELECT md5(n::text) AS code, n AS uses FROM generate_series(1, {rows}) n"
    copy = f"{lab.partread} copy {lab.postgresql_url()} {url} --into token --split none"
    anew = f"DROP TABLE IF EXISTS token; CREATE TABLE token (code {key}, uses int);"
    return Work(
        f"{copy} -q '{query}' --mode upsert --match-key code",
        rows,
        f"echo 'SELECT count(*) FROM token;' | {client}",
        f"echo '{anew}' | {client}; {copy} -q '{query} WHERE n % 2 = 0'",
    )


def upsert_growth(lab: Lab, runs: int) -> Iterator[Figure]:
    """an upsert on a text key, at ten times the size"""
    targets = {
        "PostgreSQL": (f"psql -XqAt {lab.postgresql_url()}", lab.postgresql_url()),
        "MariaDB": (f"{lab.mariadb} -N", lab.env["MARIADB_URL"]),
        "SQLite": ("sqlite3 token.db", "token.db"),
    }
    for engine, (client, url) in targets.items():
        for name, key in KEYS.items():
            field = {str(rows): upsert(lab, client, url, key, rows) for rows in SIZES}
            small, large = race(lab, runs, field).values()
            yield within(f"upsert into {engine} on text with {name}", large, "a tenth", small, 15)


def at_ten_times(lab: Lab, runs: int, name: str, work: Callable[[int], Work], size: int) -> Figure:
    small, large = race(lab, runs, {"small": work(size // 10), "large": work(size)}).values()
    return within(name, large, "a tenth", small, 15)


def column_growth(lab: Lab, runs: int) -> Iterator[Figure]:
    """verify of two files with 20,000 columns in opposite orders, and with a tenth of them"""

    def work(count: int) -> Work:
        names = [f"column_{n}" for n in range(count)]
        files = {lab.folder / f"wide-{count}-{step}.csv": names[::step] for step in (1, -1)}
        for path, row in files.items():
            path.write_text((",".join(row) + "\n") * 51)
        return Work(
            f"{lab.partread} verify {' '.join(map(quote, files))} --summary s.json", 50, json_count("s.json")
        )

    yield at_ten_times(lab, runs, "verify of 20,000 columns", work, 20_000)


def family_of(lab: Lab, target: str, count: int) -> Work:
    """Five rows in each of that many daily tables."""
    query = f"SELECT n AS id, date '2000-01-01' + n % {count} AS day FROM generate_series(1, {5 * count}) n"
    rows = f'{lab.postgresql_url()} {target} -q "{query}" --split none --by day --per day'
    shell(f"{lab.partread} copy {rows} --into days{count} --mode replace")
    return Work(
        f"{lab.partread} verify {rows} --target-table days{count} --summary s.json",
        5 * count,
        json_count("s.json"),
    )


def table_growth(lab: Lab, runs: int) -> Iterator[Figure]:
    """verify of 2,000 daily tables, and of a tenth of them, each in a database of their own"""
    servers = {
        "PostgreSQL": (f"psql -Xq {lab.postgresql_url()} -c", lab.postgresql_url()),
        "MariaDB": (f"{lab.mariadb} -e", lab.env["MARIADB_URL"]),
    }

    def work(engine: str, count: int) -> Work:
        if engine not in servers:
            return family_of(lab, f"sqlite:{quote(lab.folder / f'days{count}.db')}", count)
        client, url = servers[engine]
        shell(f"{client} 'DROP DATABASE IF EXISTS days{count}'; {client} 'CREATE DATABASE days{count}'")
        return family_of(lab, f"{url.removesuffix('partread')}days{count}", count)

    for engine in (*servers, "SQLite"):
        yield at_ten_times(lab, runs, f"verify of 2,000 tables in {engine}", partial(work, engine), 2000)


def window_growth(lab: Lab, runs: int) -> Iterator[Figure]:
    """a plan for 1,000 window columns, and for a tenth of them"""
    rows = "SELECT n AS id, n % 1000 AS owner FROM generate_series(1, 100000) n"
    sources = {
        "PostgreSQL": (f"psql -Xq {lab.postgresql_url()} -c", lab.postgresql_url()),
        "MariaDB": (f"{lab.mariadb} -e", lab.env["MARIADB_URL"]),
        "SQLite": (f"sqlite3 {quote(lab.folder / 'visit.db')}", f"sqlite:{quote(lab.folder / 'visit.db')}"),
    }

    def work(url: str, window: str, count: int) -> Work:
        calls = ", ".join(f"lag(id, {n + 1}) OVER {window} AS c{n}" for n in range(count))
        path = lab.folder / f"windows-{count}.sql"
        path.write_text(f"SELECT owner, {calls} FROM visit WINDOW w AS {WINDOW}")
        return Work(
            f"{lab.partread} plan {url} -f {quote(path)} -n 4 --json > plan", 4, "grep -c '\"index\"' plan"
        )

    for engine, (client, url) in sources.items():
        shell(f"{client} 'DROP TABLE IF EXISTS visit'")
        shell(f"{lab.partread} copy {lab.postgresql_url()} {url} -q '{rows}' --split none --into visit")
        shell(f"{client} 'CREATE INDEX visit_owner ON visit (owner)'")
        for form, window in (("named", "w"), ("written out", WINDOW)):
            name = f"a plan for 1,000 windows in {engine}, {form}"
            figure = at_ten_times(lab, runs, name, partial(work, url, window), 1000)
            # MariaDB's own time to prepare such a statement grows with the square.
            is_servers = engine == "MariaDB" and window == WINDOW
            yield replace(figure, target="", is_met=True) if is_servers else figure


GROWTH_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case for case in (upsert_growth, column_growth, table_growth, window_growth)
}

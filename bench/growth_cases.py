"""The cases about how a load's time grows with its size."""

from collections.abc import Callable, Iterator

from lab import Lab
from measure import Figure, Work, race, within

SIZES = (20_000, 200_000)
KEYS = {"a primary key": "varchar(64) PRIMARY KEY", "no index": "text"}


def upsert(lab: Lab, client: str, url: str, key: str, rows: int) -> Work:
    """Half of the rows are there already."""
    query = f"SELECT md5(n::text) AS code, n AS uses FROM generate_series(1, {rows}) n"
    copy = f"{lab.partread} copy {lab.source('PostgreSQL')} {url} --into token --split none"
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


GROWTH_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {"upsert_growth": upsert_growth}

"""The servers, the data and the tools that the cases use."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent

ROWS = 3_000_000
MILLION = 1_000_000
ENGINES = ("PostgreSQL", "MariaDB", "SQLite")


def say(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def shell(command: str, cwd: Path | None = None) -> str:
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", command], cwd=cwd, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise SystemExit(f"bench: failed: {command}\n{done.stderr}")
    return done.stdout


def jobs() -> int:
    """As many as partread takes by default."""
    return min(max(len(os.sched_getaffinity(0)), 2), 8)


def quote(path: Path) -> str:
    return shlex.quote(str(path))


class Lab:
    """One folder with PostgreSQL, MariaDB and a SQLite file. What is there already is used again."""

    def __init__(self, folder: Path, partread: Path, cache: Path) -> None:
        self.folder = folder
        self.partread = quote(partread)
        self.cache = cache
        self.out = folder / "out"
        self.sqlite = folder / "bench.db"
        self.start("postgresql", "mariadb")

        self.option_file = folder / "client.cnf"
        self.option_file.touch(mode=0o600)
        self.option_file.write_text(
            f"[client]\nhost=127.0.0.1\nport={self.env['MARIADB_PORT']}\n"
            f"user=partread\npassword={self.env['MARIADB_PASSWORD']}\n"
        )
        self.mariadb = f"mariadb --defaults-file={quote(self.option_file)} partread"
        # InnoDB bypasses the system's cache, so with its default pool every tool would wait for the disk.
        shell(f"{self.mariadb} -e 'SET GLOBAL innodb_buffer_pool_size = {2 << 30}'")
        os.environ["PGPASSWORD"] = self.env["POSTGRESQL_PASSWORD"]

    def servers(self, action: str, *names: str) -> None:
        subprocess.run([ROOT / "scripts" / "servers", action, self.folder / "servers", *names], check=True)

    def start(self, *names: str) -> None:
        self.servers("start", *names)
        lines = (self.folder / "servers" / "env").read_text().splitlines()
        self.env = dict(shlex.split(line)[0].split("=", 1) for line in lines)

    def postgresql_url(self, port: str | None = None) -> str:
        return f"postgresql://partread@127.0.0.1:{port or self.env['POSTGRESQL_PORT']}/partread"

    def source(self, engine: str) -> str:
        """The engine's address for partread, with its data loaded."""
        if engine == "PostgreSQL":
            self.once(engine, self._load_postgresql)
            return self.postgresql_url()
        if engine == "MariaDB":
            self.once(engine, self._load_mariadb)
            return self.env["MARIADB_URL"]
        self.once(engine, self._load_sqlite)
        return quote(self.sqlite)

    def once(self, data: str, load: Callable[[], None]) -> None:
        mark = self.folder / f"{data}.loaded"
        if not mark.exists():
            say(f"loading {data}")
            load()
            os.sync()
            mark.touch()

    def _load_postgresql(self) -> None:
        psql = f"psql -Xq -v ON_ERROR_STOP=1 -v rows={ROWS} {self.postgresql_url()}"
        shell(f"{psql} -f lineitem.postgresql.sql -f keys.postgresql.sql -c CHECKPOINT", BENCH / "sql")

    def _load_mariadb(self) -> None:
        mariadb = f"{self.mariadb} --init-command='SET @rows={ROWS}'"
        shell(f"cat lineitem.mysql.sql keys.mysql.sql | {mariadb}", BENCH / "sql")

    def _load_sqlite(self) -> None:
        url = self.source("PostgreSQL")
        self.sqlite.unlink(missing_ok=True)
        self.clear_output()
        for table in ("lineitem", "keyed"):
            copy = f"\\copy (SELECT * FROM {table} ORDER BY l_orderkey, l_linenumber) TO {table}.csv CSV"
            shell(f"psql -Xq {url} -c '{copy}'", self.out)
        shell(f"sqlite3 -bail {quote(self.sqlite)} < {quote(BENCH / 'sql' / 'tables.sqlite.sql')}", self.out)
        self.clear_output()

    def clear_output(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    @contextmanager
    def slow_postgresql(self, bytes_per_second: int) -> Iterator[str]:
        """PostgreSQL's address behind a proxy that limits each connection."""
        self.source("PostgreSQL")
        arguments = [str(self.compile("proxy")), self.env["POSTGRESQL_PORT"], str(bytes_per_second)]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as proxy:
            try:
                assert proxy.stdout is not None
                yield self.postgresql_url(proxy.stdout.readline().strip())
            finally:
                proxy.terminate()

    def conda_python(self, name: str, *packages: str) -> str | None:
        """A Python that has these packages, or None where there is no micromamba to fetch them."""
        prefix = self.cache / name
        if not (prefix / ".complete").exists():
            if shutil.which("micromamba") is None:
                say(f"micromamba is not installed, so {packages[0]} is left out")
                return None
            say(f"installing {packages[0]} from conda-forge into {prefix}")
            shutil.rmtree(prefix, ignore_errors=True)
            shell(f"micromamba create -q -y -p {quote(prefix)} -c conda-forge {' '.join(packages)}")
            (prefix / ".complete").touch()
        return quote(prefix / "bin" / "python")

    def pip_python(self, name: str, *packages: str) -> str:
        """A Python that has these packages from their makers, which may be newer than conda-forge's."""
        prefix = self.cache / name
        if not (prefix / ".complete").exists():
            say(f"installing {packages[0]} with pip into {prefix}")
            shell(f"python3 -m venv --clear {quote(prefix)}")
            shell(f"{quote(prefix)}/bin/pip -q install {' '.join(packages)}")
            (prefix / ".complete").touch()
        return quote(prefix / "bin" / "python")

    def arrow_python(self) -> str:
        """With the libraries that read a database into Arrow."""
        return self.pip_python("arrow-peers", "connectorx", "pyarrow", "adbc-driver-postgresql", "arrow-odbc")

    def compile(self, name: str, flags: str = "") -> Path:
        program = self.folder / name
        shell(f"cc -std=c11 -D_GNU_SOURCE -O2 -pthread -o {quote(program)} {name}.c {flags}", BENCH)
        return program

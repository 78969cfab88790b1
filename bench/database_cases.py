"""The cases about whole databases: the benchmark table with three more indexes, and 300 small tables."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from copy_cases import Target
from format_cases import with_password
from lab import BENCH, ROWS, Lab, shell
from measure import Figure, Work, faster, json_count, race, run_once, within

SMALL_TABLES, SMALL_ROWS = 300, 1000
ALL_ROWS = ROWS + SMALL_TABLES * SMALL_ROWS
INDEXES = ("l_partkey", "l_suppkey", "l_shipdate")
# Every tool must end with all rows, indexes and foreign keys, or this prints another number.
COUNT = (
    "SELECT sum((xpath('//n/text()', query_to_xml(format('SELECT count(*) AS n FROM %I.%I', "
    "schemaname, tablename), false, true, '')))[1]::text::bigint) "
    f"+ (SELECT count(*) - {2 * SMALL_TABLES + 4} FROM pg_indexes WHERE tablename ~ '^(lineitem|small)') "
    f"+ (SELECT count(*) - {SMALL_TABLES - 1} FROM pg_constraint WHERE contype = 'f') "
    "FROM pg_tables WHERE tablename ~ '^(lineitem|small)'"
)


def small_tables(count: int, numbers: str, has_parents: bool = True) -> str:
    """Each has a primary key, and may have an indexed foreign key to the first."""
    lines = []
    for n in range(count):
        lines.append(
            f"CREATE TABLE small{n} (id integer PRIMARY KEY, parent integer, "
            "name varchar(40) NOT NULL DEFAULT '', price decimal(10,2), added date);"
            f"INSERT INTO small{n} SELECT n, n, md5(concat(n)), n / 100.0, date '2024-01-01' FROM {numbers};"
        )
        if has_parents:
            lines.append(f"CREATE INDEX small{n}_parent ON small{n} (parent);")
        if has_parents and n > 0:
            lines.append(f"ALTER TABLE small{n} ADD FOREIGN KEY (parent) REFERENCES small0 (id);")
    return "\n".join(lines)


def beside(url: str, name: str) -> str:
    return f"{url.removesuffix('/partread')}/{name}"


def whole_database(lab: Lab, engine: str) -> str:
    """Its address, with the data loaded."""
    script = lab.folder / "whole.sql"
    indexes = "".join(f"CREATE INDEX lineitem_{column} ON lineitem ({column});" for column in INDEXES)
    anew = "DROP DATABASE IF EXISTS whole; CREATE DATABASE whole;"

    def load_postgresql() -> None:
        tables = small_tables(SMALL_TABLES, f"generate_series(1, {SMALL_ROWS}) n")
        lineitem = (BENCH / "sql" / "lineitem.postgresql.sql").read_text()
        script.write_text(f"{anew}\n\\c whole\n{lineitem}{indexes}{tables}\nVACUUM (FREEZE, ANALYZE);")
        shell(f"psql -Xq -v ON_ERROR_STOP=1 -v rows={ROWS} {lab.postgresql_url()} -f whole.sql", lab.folder)

    def load_mariadb() -> None:
        tables = small_tables(SMALL_TABLES, f"(SELECT seq AS n FROM seq_1_to_{SMALL_ROWS}) s")
        lineitem = (BENCH / "sql" / "lineitem.mysql.sql").read_text()
        script.write_text(f"{anew} USE whole; SET @rows={ROWS};\n{lineitem}{indexes}{tables}")
        shell(f"{lab.mariadb} < whole.sql", lab.folder)

    is_postgresql = engine == "PostgreSQL"
    lab.once(f"whole {engine}", load_postgresql if is_postgresql else load_mariadb)
    return beside(lab.postgresql_url() if is_postgresql else lab.env["MARIADB_URL"], "whole")


def counted(target: Target, work: Work) -> Work:
    return replace(work, rows=ALL_ROWS, count=f'{target.psql} -c "{COUNT}"')


def database_copy(lab: Lab, runs: int) -> Iterator[Figure]:
    """a whole database with its indexes and keys, beside pg_dump and pgcopydb"""
    source, target = whole_database(lab, "PostgreSQL"), Target(lab)
    commands = {
        "partread": f"{lab.partread} copy {source} {target.url} --all -j 2",
        "`pg_dump -j` and `pg_restore -j`": f"pg_dump -Fd -Z0 --no-sync -j 2 -f dump {source}; "
        f"pg_restore -j 2 -d {target.url} dump",
        "pgcopydb": f'pgcopydb clone --dir "$PWD/work" --table-jobs 2 --index-jobs 2 '
        f"--source {source} --target {target.url}",
    }
    times = race(lab, runs, {name: counted(target, target.work(each)) for name, each in commands.items()})
    for peer, ratio in zip(list(commands)[1:], (1.3, 1.5), strict=True):
        yield faster("a PostgreSQL database", times["partread"], peer, times[peer], ratio)


def database_pgloader(lab: Lab, runs: int) -> Iterator[Figure]:
    """the same from MariaDB, beside pgloader"""
    source, target = whole_database(lab, "MariaDB"), Target(lab)
    field = {
        "partread": target.work(f"{lab.partread} copy {source} {target.url} --all"),
        "pgloader": target.pgloader(beside(with_password(lab, "MariaDB"), "whole"), "~/./"),
    }
    times = race(lab, runs, {name: counted(target, work) for name, work in field.items()})
    yield faster("a MariaDB database", times["partread"], "pgloader", times["pgloader"], 3)


def database_mirror(lab: Lab, runs: int) -> Iterator[Figure]:
    """mirror beside replace, with one row in a hundred changed: the time, and the bytes of WAL"""
    source, target = whole_database(lab, "PostgreSQL"), Target(lab)
    copy = f"{lab.partread} copy {source} {target.url} --all"
    # The latest orders, as in a day's work. It is the target that is changed, so that the source stays.
    changes = [f"UPDATE lineitem SET l_comment = 'earlier' WHERE l_orderkey > {ROWS // 4 * 99 // 100}"]
    changes += [
        f"UPDATE small{n} SET name = 'earlier' WHERE id > {SMALL_ROWS * 99 // 100}"
        for n in range(SMALL_TABLES)
    ]
    (lab.folder / "changes.sql").write_text(";\n".join([*changes, "VACUUM (FREEZE, ANALYZE);"]))
    psql, lsn = f"psql -XqAt {source}", "-c \"SELECT pg_current_wal_insert_lsn() - '0/0'\""
    shell(f"{psql} -c 'DROP DATABASE IF EXISTS earlier'; {target.work('').prepare}; {copy}")
    shell(f"{target.psql} -f changes.sql; {psql} -c 'ALTER DATABASE copied RENAME TO earlier'", lab.folder)
    anew = (
        f"{psql} -c 'DROP DATABASE IF EXISTS copied' "
        "-c 'CREATE DATABASE copied TEMPLATE earlier STRATEGY file_copy' -c CHECKPOINT"
    )

    def work(mode: str, before: str = anew) -> Work:
        made = counted(target, target.work(f"{copy} --mode {mode}; {psql} {lsn} >> ../{mode}.wal"))
        return replace(made, prepare=f"{before}; {psql} {lsn} > ../{mode}.wal")

    def megabytes(mode: str) -> float:
        before, after = map(int, (lab.folder / f"{mode}.wal").read_text().split())
        return (after - before) / 1e6

    def log_share(name: str) -> Figure:
        ours, theirs = megabytes("mirror"), megabytes("replace")
        share = ours / theirs
        return Figure(
            name, f"{ours:.0f} MB", f"`replace` {theirs:.0f} MB", f"{share:.1%}", "< 5%", share < 0.05
        )

    times = race(lab, runs, {mode: work(mode) for mode in ("mirror", "replace")})
    yield faster("`mirror` with 1% of the rows changed", times["mirror"], "`replace`", times["replace"], 1)
    yield log_share("its WAL, for the latest rows")
    scatter = "UPDATE lineitem SET l_comment = 'earlier' WHERE l_orderkey % 100 = 0"
    settle = "-c 'VACUUM (FREEZE, ANALYZE) lineitem' -c CHECKPOINT"
    run_once(lab, work("mirror", f'{target.work("").prepare}; {copy}; {target.psql} -c "{scatter}" {settle}'))
    yield log_share("its WAL, for rows all over the large table")


def database_growth(lab: Lab, runs: int) -> Iterator[Figure]:
    """5,000 tables of 100 rows beside 500: the time and the peak memory of each command"""
    target = Target(lab)

    def source(count: int) -> str:
        def load() -> None:
            tables = small_tables(count, "generate_series(1, 100) n", has_parents=False)
            anew = f"DROP DATABASE IF EXISTS many{count}; CREATE DATABASE many{count};"
            (lab.folder / "many.sql").write_text(f"{anew}\n\\c many{count}\n{tables}\nVACUUM ANALYZE;")
            shell(f"psql -Xq -v ON_ERROR_STOP=1 {lab.postgresql_url()} -f many.sql", lab.folder)

        lab.once(f"many {count}", load)
        return beside(lab.postgresql_url(), f"many{count}")

    def work(command: str, count: int) -> Work:
        url, copy = source(count), f"copy {source(count)} {target.url} --all"
        words = {
            "read": f"read {url} --all -o out/",
            "copy": copy,
            "mirror": f"{copy} --mode mirror",
            "verify": f"verify {url} {target.url} --all",
        }[command]
        before = f"{lab.partread} {copy}" if command in ("mirror", "verify") else "true"
        timed = f"/usr/bin/time -f %M -o ../peak{count} {lab.partread} {words} --summary s.json"
        return replace(target.work(timed, before), rows=100 * count, count=json_count("s.json"))

    for command in ("read", "copy", "mirror", "verify"):
        small, large = race(lab, runs, {str(count): work(command, count) for count in (500, 5000)}).values()
        yield within(f"`{command}` of 5,000 tables", large, "500 tables", small, 12)
        peak = int((lab.folder / "peak5000").read_text()) * 1024 / 1e6
        yield Figure("its peak memory", f"{peak:.0f} MB", "", f"{peak:.0f} MB", "< 256", peak < 256)


DATABASE_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case for case in (database_copy, database_pgloader, database_mirror, database_growth)
}

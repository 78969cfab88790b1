"""The cases about verify."""

from collections.abc import Callable, Iterator

from cases import SLOW_LINK
from copy_cases import Target
from format_cases import with_password
from lab import ROWS, Lab, jobs, shell
from measure import Figure, Work, faster, json_count, loopback_bytes, race, run_once, within

DIFFERENT = "--summary s.json > found || test $? = 1"


def counted(command: str, member: str, count: int) -> Work:
    return Work(f"{command} {DIFFERENT}", count, json_count("s.json", member))


def verify_equal(lab: Lab, runs: int) -> Iterator[Figure]:
    """MariaDB against PostgreSQL, with equal tables"""
    source, target = lab.source("MariaDB"), lab.source("PostgreSQL")
    read = f"{lab.partread} read -t lineitem -o /dev/null"
    field = {
        "verify": Work(
            f"{lab.partread} verify {source} {target} -t lineitem --summary s.json",
            ROWS,
            json_count("s.json"),
        ),
        "read": Work(f"{read} {source} & {read} {target}; wait $!", 0, "echo 0"),
    }
    times = race(lab, runs, field)
    yield within("verify MariaDB and PostgreSQL", times["verify"], "reading both", times["read"], 1.5)


def nearly_equal(lab: Lab) -> Target:
    """A copy in which 10 rows differ."""
    target = Target(lab)
    run_once(lab, target.work(target.copy(target.source)))
    change = f"UPDATE lineitem SET l_tax = 9 WHERE l_linenumber = 1 AND l_orderkey % {ROWS // 40} = 0"
    shell(f"{target.psql} -c '{change}' -c 'VACUUM ANALYZE'")
    return target


def verify_ways(lab: Lab, runs: int) -> Iterator[Figure]:
    """the default way beside each of the two, on a fast link and on a slow one; and beside reladiff"""
    target = nearly_equal(lab)

    def ways(source: str) -> dict[str, Work]:
        start = f"{lab.partread} verify {source} {source.removesuffix('partread')}copied -t lineitem"
        return {flag: counted(f"{start} {flag}", "changed", 10) for flag in ("", "--digest", "--no-digest")}

    source = with_password(lab, "PostgreSQL")
    program = lab.pip_python("reladiff", "'reladiff[postgresql]'").removesuffix("python") + "reladiff"
    tables = f"{source} lineitem {source.removesuffix('partread')}copied lineitem"
    # It has no telemetry.
    peer = f"{program} {tables} -k l_orderkey -k l_linenumber -c % -j {jobs()} --assume-unique-key"
    theirs = Work(f"{peer} > found", 20, "grep -c '^[-+] ' found")
    fast = race(lab, runs, {**ways(target.source), "peer": theirs})
    with lab.slow_postgresql(SLOW_LINK) as url:
        slow = race(lab, runs, ways(url))
    for link, times in (("a fast link", fast), ("10 MB/s links", slow)):
        best, other = sorted(("--digest", "--no-digest"), key=lambda flag: times[flag])
        yield within(
            f"verify on {link}", times[""], f"`{other}` {times[other]:.2f} s, `{best}`", times[best], 1.2
        )
    yield faster("verify, 10 rows differ", fast[""], "reladiff", fast["peer"], 3)


def verify_digests(lab: Lab, _runs: int) -> Iterator[Figure]:
    """two PostgreSQL databases in which 10 rows differ: all bytes on the loopback interface"""
    target = nearly_equal(lab)
    table = int(shell(f"psql -Xq {target.source} -c 'COPY lineitem TO STDOUT' | wc -c"))
    before = loopback_bytes()
    seconds, _ = run_once(
        lab,
        counted(f"{lab.partread} verify {target.source} {target.url} -t lineitem --digest", "changed", 10),
    )
    sent = loopback_bytes() - before
    ours = f"{sent / 1e6:.1f} MB in {seconds:.1f} s"
    yield Figure(
        "verify, 10 rows differ",
        ours,
        f"the table {table / 1e6:.0f} MB",
        f"{sent / table:.1%}",
        "< 5%",
        sent < table / 20,
    )


def verify_memory(lab: Lab, _runs: int) -> Iterator[Figure]:
    """every row differs, in a tenth of the rows and in all"""
    command = (
        f"/usr/bin/time -q -f %M -o peak {lab.partread} verify "
        f"{lab.source('MariaDB')} {lab.source('PostgreSQL')} "
        "-t lineitem --ignore-columns l_tax --target-query 'SELECT l_orderkey, l_partkey + 1 AS l_partkey, "
        "l_suppkey, l_linenumber, l_quantity, l_extendedprice, l_discount, l_returnflag, l_linestatus, "
        "l_shipdate, l_commitdate, l_receiptdate, l_shipinstruct, l_shipmode, l_comment FROM lineitem'"
    )
    times, peaks = [], []
    for rows in (ROWS // 10, ROWS):
        times.append(
            run_once(lab, counted(f"{command} --where 'l_orderkey <= {rows // 4}'", "changed", rows))[0]
        )
        peaks.append(int((lab.out / "peak").read_text()) * 1024 / 1e6)
    ours, tenth = f"{peaks[1]:.0f} MB", f"a tenth of the rows {peaks[0]:.0f} MB"
    yield Figure("verify, every row differs", ours, tenth, f"{max(peaks):.0f} MB", "< 256", max(peaks) < 256)
    yield within("verify, every row differs", times[1], "a tenth of the rows", times[0], 13)


VERIFY_CASES: dict[str, Callable[[Lab, int], Iterator[Figure]]] = {
    case.__name__: case for case in (verify_equal, verify_ways, verify_digests, verify_memory)
}

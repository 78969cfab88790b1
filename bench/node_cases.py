"""What a row costs on the server, on the wire and on a node. docs/nodes.md calculates from these."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from lab import ROWS, Lab
from measure import Figure, Work, json_count, loopback_bytes, run_once

FILES = {"CSV": "csv", "Parquet": "parquet"}


def machine_cpu() -> float:
    user, nice, system, _idle, _wait, hard, soft = Path("/proc/stat").read_text().split()[1:8]
    return sum(map(int, (user, nice, system, hard, soft))) / os.sysconf("SC_CLK_TCK")


def row_cost(lab: Lab, work: Work) -> tuple[float, float, float]:
    """Microseconds of the node and of the server, which gets all CPU time that is not ours; and bytes."""
    cpu, sent = machine_cpu(), loopback_bytes()
    _, node = run_once(lab, work)
    server = machine_cpu() - cpu - node
    return node / ROWS * 1e6, server / ROWS * 1e6, (loopback_bytes() - sent) / ROWS


def node(lab: Lab, runs: int) -> Iterator[Figure]:
    """the cost of a row to two nodes of a held plan"""
    url = lab.source("PostgreSQL")
    for title, name in FILES.items():
        read = f'{lab.partread} read {url} --plan "$PARTREAD_PLAN" --slice {{}} --format {name} -o out/'
        hold = f"{lab.partread} hold {url} -t lineitem -n 2 -- sh -c 'seq 0 1 | xargs -P 2 -I{{}} {read}'"
        work = Work(hold, ROWS, json_count("out/_manifest.json"))
        costs = [row_cost(lab, work) for _ in range(runs + 1)][1:]
        ours, server, size = (statistics.median(kind) for kind in zip(*costs, strict=True))
        yield Figure(
            f"a row to {title}", f"{ours:.2f} µs", f"the server {server:.2f} µs", f"{size:.0f} bytes"
        )


NODE_CASES = {"node": node}

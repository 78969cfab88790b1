"""Timing that is fair on a noisy machine, and the lines of the report."""

import os
import statistics
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lab import Lab, shell


@dataclass(frozen=True)
class Work:
    """A shell command that runs in an empty folder, and one that then prints the rows it has read."""

    command: str
    rows: int
    count: str = "tail -qn +2 -- *.csv | wc -l"
    prepare: str = "true"  # runs first, and is not timed


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    peer: str
    result: str
    target: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        verdict = "yes" if self.is_met else "NO"
        cells = (self.work, self.ours, self.peer, self.result, self.target, verdict if self.target else "")
        return f"| {' | '.join(cells)} |"


HEADER = "| work | partread | beside | result | target | met |\n|---|---|---|---|---|---|"


def json_count(file: str, member: str = "rows") -> str:
    """A command that prints a top-level number of a summary or a manifest."""
    return f"grep -Po '^  \"{member}\": \\K\\d+' {file}"


def children_cpu() -> float:
    used = os.times()
    return used.children_user + used.children_system


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/rx_bytes").read_text())


def run_once(lab: Lab, work: Work) -> tuple[float, float]:
    """Seconds for one run, on the clock and of its own CPU. Its rows are then counted."""
    lab.clear_output()
    shell(work.prepare, lab.out)
    os.sync()
    start, cpu = time.perf_counter(), children_cpu()
    shell(work.command, lab.out)
    seconds = time.perf_counter() - start, children_cpu() - cpu

    rows = int(shell(work.count, lab.out))
    if rows != work.rows:
        raise SystemExit(f"bench: {rows} rows, not {work.rows}, from: {work.command}")
    return seconds


def race_with_cpu(
    lab: Lab, runs: int, field: Mapping[str, Work]
) -> tuple[dict[str, float], dict[str, float]]:
    """Median seconds of both kinds. Contenders take turns, after one run that warms the caches."""
    run_once(lab, next(iter(field.values())))
    rounds = [{name: run_once(lab, work) for name, work in field.items()} for _ in range(runs)]
    clock, cpu = (
        {name: statistics.median(times[name][kind] for times in rounds) for name in field} for kind in (0, 1)
    )
    return clock, cpu


def race(lab: Lab, runs: int, field: Mapping[str, Work]) -> dict[str, float]:
    return race_with_cpu(lab, runs, field)[0]


def faster(work: str, ours: float, peer: str, theirs: float, target: float) -> Figure:
    ratio = theirs / ours
    return Figure(
        work,
        f"{ours:.2f} s",
        f"{peer} {theirs:.2f} s",
        f"{ratio:.2f}x as fast",
        f">= {target}",
        ratio >= target,
    )


def both_ways(ours: Work) -> dict[str, Work]:
    """For a race with peers that do not sync their files: partread without that, and by default."""
    return {"partread": replace(ours, command=f"{ours.command} --no-sync"), "synced": ours}


def faster_unsynced(
    work: str, times: Mapping[str, float], peer: str, theirs: float, target: float
) -> Iterator[Figure]:
    """The target is for the first of both_ways."""
    yield faster(f"{work}, `--no-sync`", times["partread"], peer, theirs, target)
    yield replace(faster(work, times["synced"], peer, theirs, 0), target="")


def within(work: str, ours: float, base: str, theirs: float, target: float) -> Figure:
    ratio = ours / theirs
    return Figure(
        work,
        f"{ours:.2f} s",
        f"{base} {theirs:.2f} s",
        f"{ratio:.2f}x as long",
        f"<= {target}",
        ratio <= target,
    )

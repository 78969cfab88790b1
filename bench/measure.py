"""Timing that is fair on a noisy machine, and the lines of the report."""

import os
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass

from lab import Lab, shell


@dataclass(frozen=True)
class Work:
    """A shell command that runs in an empty folder, and one that then prints the rows it has read."""

    command: str
    rows: int
    count: str = "tail -qn +2 -- *.csv | wc -l"


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    peer: str
    result: str
    target: str
    is_met: bool

    def __str__(self) -> str:
        cells = (self.work, self.ours, self.peer, self.result, self.target, "yes" if self.is_met else "NO")
        return f"| {' | '.join(cells)} |"


HEADER = "| work | partread | beside | result | target | met |\n|---|---|---|---|---|---|"


def run_once(lab: Lab, work: Work) -> float:
    """Seconds for one run, whose rows are then counted."""
    lab.clear_output()
    os.sync()
    start = time.perf_counter()
    shell(work.command, lab.out)
    seconds = time.perf_counter() - start

    rows = int(shell(work.count, lab.out))
    if rows != work.rows:
        raise SystemExit(f"bench: {rows} rows, not {work.rows}, from: {work.command}")
    return seconds


def race(lab: Lab, runs: int, field: Mapping[str, Work]) -> dict[str, float]:
    """Median seconds. Contenders take turns, after one run that warms the caches."""
    run_once(lab, next(iter(field.values())))
    rounds = [{name: run_once(lab, work) for name, work in field.items()} for _ in range(runs)]
    return {name: statistics.median(times[name] for times in rounds) for name in field}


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

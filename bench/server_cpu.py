"""The CPU time that a server has used so far, in seconds."""

import os
import resource
import time
from contextlib import suppress
from pathlib import Path

TICK = 1 / os.sysconf("SC_CLK_TCK")


def of_process(pid: int) -> float:
    """To the nanosecond, with the threads that have ended. The clock is clock_getcpuclockid's."""
    return time.clock_gettime(~pid << 3 | 2)


def children(pid: int) -> set[int]:
    return set(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def of_ended_children(pid: int) -> float:
    """Linux keeps this exactly, and shows it in ticks."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) * TICK


def of_server(pid: int) -> float:
    """With all its processes, whether they have ended or not."""
    while True:
        living = children(pid)
        # A process that ends meanwhile would count twice or not at all.
        with suppress(OSError):
            seconds = of_ended_children(pid) + sum(map(of_process, [pid, *living]))
            if children(pid) == living:
                return seconds


def of_own_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime

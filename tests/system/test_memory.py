"""Memory depends neither on the size of the result nor on the speed of its reader."""

import subprocess
import time
from pathlib import Path

import pytest
from command import Running
from samples import BIG

pytestmark = pytest.mark.release


def peak_megabytes(db, copies, *args, order="", stall=0):
    """Reads the 40 MB of the table big so many times over."""
    numbers = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(copies))
    sql = f"SELECT id, pad, n FROM big CROSS JOIN ({numbers}) copies{order}"
    measured = ["/usr/bin/time", "-f", "%M", "-o", "peak"]
    with Running(
        "read", db.url, "-q", sql, "-k", "id", "-j", 4, *args, drain=False, before=measured
    ) as running:
        time.sleep(stall)
        subprocess.run(["cat"], stdin=running.process.stdout, stdout=subprocess.DEVNULL, timeout=300)
        outcome = running.finish().ok()
    assert outcome.summary["rows"] == BIG * copies
    assert outcome.is_parallel
    return int(Path("peak").read_text()) / 1024


def test_ten_times_the_rows_and_a_slow_reader(big):
    small = peak_megabytes(big, 1)
    large = peak_megabytes(big, 10, stall=1)
    assert large < 64
    assert large < small + 16


def test_an_ordered_read_stays_within_its_memory(big):
    assert peak_megabytes(big, 4, "--memory", "8M", order=" ORDER BY id", stall=1) < 64

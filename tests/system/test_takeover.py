"""An idle job takes over a slice that proves far larger than planned."""

import time

import pytest
from command import output_of, read
from proxy import Proxy

pytestmark = [pytest.mark.threads, pytest.mark.only("postgresql", "mysql"), pytest.mark.slow]

# Equal widths between these put every row into the first slice.
STALE_BOUNDS = ["-k", "id", "--lower", 0, "--upper", 10**9, "-j", 4]


class Slow:
    """The sending end of a link that carries about 10 MB a second."""

    def __init__(self, end):
        self.end = end

    def sendall(self, data):
        time.sleep(len(data) / 10e6)
        self.end.sendall(data)

    def __getattr__(self, name):
        return getattr(self.end, name)


class SlowProxy(Proxy):
    def pump(self, source, target, from_server):
        super().pump(source, Slow(target), False)


@pytest.mark.parametrize("output", ["out.csv", "out/"])
@pytest.mark.parametrize("ordered", [False, True])
def test_a_large_slice_is_cut_again(big, output, ordered):
    rows = ["-q", "SELECT * FROM big ORDER BY id"] if ordered else ["-t", "big"]
    with SlowProxy(big) as proxy:
        outcome = read(proxy.db, *rows, *STALE_BOUNDS, "-o", output).ok()
    big.assert_same(output_of(output), big.expected, ordered)
    assert max(outcome.slice_rows) < len(big.expected.rows) / 4, outcome.slice_rows
    assert sum(outcome.slice_rows) == outcome.summary["rows"] == len(big.expected.rows)
    assert (outcome.summary["snapshot"], outcome.summary["retries"]) == ("shared", 0)


@pytest.mark.parametrize("how", [["-n", 4, "-o", "out.csv"], []], ids=["named count", "pipe"])
def test_a_slice_that_must_stay_whole_does(big, how):
    with SlowProxy(big) as proxy:
        outcome = read(proxy.db, "-t", "big", *STALE_BOUNDS, *how).ok()
    big.assert_same(output_of("out.csv") if how else outcome.result, big.expected)
    assert outcome.slice_rows[0] == len(big.expected.rows)

#!/usr/bin/env python3
"""Draws docs/performance.svg from the tables of docs/performance.md, so that the two cannot disagree."""

import math
import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

WIDTH, LEFT, RIGHT, TOP, LINE = 980, 530, 60, 56, 20
MET, MISSED, INK, GRID = "#2a7ab0", "#d98324", "#222", "#ccc"


class Speedup(NamedTuple):
    name: str
    ratio: float
    target: float


def speedups_in(page: str) -> Iterator[Speedup]:
    """The rows that say "as fast" and have a target. A row with no work goes on from the one above."""
    work = ""
    for row in re.findall(r"^\|((?:[^|\n]*\|){6})$", page, re.MULTILINE):
        own, _, beside, result, target = (cell.strip() for cell in row.split("|")[:5])
        work = own or work
        ratio, least = re.match(r"([\d.]+). as fast", result), re.match(r"[\d.]+", target)
        if ratio and least:
            peer = re.sub(r" [\d.]+ s\b.*", "", beside)
            yield Speedup(f"{work}, beside {peer}", float(ratio[1]), float(least[0]))


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, colour: str, width: int) -> str:
    return f'<path d="M{x:.1f} {top:.0f}V{bottom:.0f}" stroke="{colour}" stroke-width="{width}"/>'


def draw(speedups: Sequence[Speedup]) -> str:
    """The scale is logarithmic and bars start at 1, so that half as fast looks like twice as fast."""
    powers = [0.0, *(math.log2(value) for bar in speedups for value in (bar.ratio, bar.target))]
    lowest, highest = math.floor(min(powers)), math.floor(max(powers)) + 1
    bottom = TOP + LINE * len(speedups)

    def place(ratio: float) -> float:
        return LEFT + (math.log2(ratio) - lowest) / (highest - lowest) * (WIDTH - LEFT - RIGHT)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 12}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 22, "Times as fast as the peer. A black mark is the target, and an orange bar misses it."),
    ]
    for ratio in (2.0**power for power in range(lowest, highest + 1)):
        parts.append(upright(place(ratio), TOP - 4, bottom, GRID, 1))
        parts.append(text(place(ratio), TOP - 10, f"{ratio:g}", "middle"))
    for index, bar in enumerate(speedups):
        y = TOP + LINE * index
        start, end = sorted((place(1), place(bar.ratio)))
        colour = MET if bar.ratio >= bar.target else MISSED
        parts += [
            text(LEFT - 10, y + 14, bar.name.replace("`", ""), "end"),
            f'<rect x="{start:.1f}" y="{y + 4}" width="{end - start:.1f}" height="12" fill="{colour}"/>',
            upright(place(bar.target), y + 2, y + 18, INK, 2),
            text(max(end, place(bar.target)) + 6, y + 14, f"{bar.ratio:.3g}"),
        ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    manual = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
    manual.with_suffix(".svg").write_text(draw(list(speedups_in(manual.read_text()))))

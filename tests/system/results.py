"""Rows as text, and how two sets of them are compared."""

import re
from collections import Counter
from dataclasses import dataclass

FIELD = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|([^",\r\n]*))([,\n])')


@dataclass
class Result:
    header: list
    rows: list  # tuples of str, with None for NULL


def parse_csv(text, null=""):
    """Unlike the csv module, tells NULL from the empty string and refuses a torn line."""
    if '"' not in text:
        *lines, rest = text.split("\n")
        assert rest == "", f"the last line is torn: {rest[:80]!r}"
        return [tuple([None if v == null else v for v in line.split(",")]) for line in lines]
    rows, row, at = [], [], 0
    while at < len(text):
        match = FIELD.match(text, at)
        assert match, f"bad CSV at {text[at : at + 80]!r}"
        quoted, bare, end = match.groups()
        row.append(quoted.replace('""', '"') if quoted is not None else None if bare == null else bare)
        if end == "\n":
            rows.append(tuple(row))
            row = []
        at = match.end()
    assert not row, "the last line is torn"
    return rows


def from_csv(*files):
    """Joins files that each start with the same header."""
    parsed = [parse_csv(data.decode()) for data in files]
    assert all(parsed), "a file has no header"
    assert len({rows[0] for rows in parsed}) == 1, "the headers differ"
    return Result(list(parsed[0][0]), [row for rows in parsed for row in rows[1:]])


def difference(got, expected, ordered=False):
    """None if they are equal. ordered is True, or the positions of the columns that the order covers."""
    if got.header != expected.header:
        return f"header {got.header}, expected {expected.header}"
    if got.rows == expected.rows:
        return None
    have, want = Counter(got.rows), Counter(expected.rows)
    if have != want:
        missing, extra = want - have, have - want
        return (
            f"{len(got.rows)} rows, expected {len(expected.rows)}; "
            f"{missing.total()} missing: {str(list(missing)[:3])[:600]}; "
            f"{extra.total()} extra: {str(list(extra)[:3])[:600]}"
        )
    columns = range(len(got.header)) if ordered is True else ordered or []
    for at, (left, right) in enumerate(zip(got.rows, expected.rows, strict=True)):
        if any(left[c] != right[c] for c in columns):
            return f"row {at} is out of order: {str(left)[:300]}, expected {str(right)[:300]}"
    return None

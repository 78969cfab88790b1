"""What the tests of verify share."""

import json

from command import partread

KINDS = ("missing", "extra", "changed")


def verify(source, target, *args, **options):
    places = (getattr(side, "url", side) for side in (source, target))
    return partread("verify", *places, *args, **options)


def lines_of(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def found(outcome):
    """(kind, key's values, columns) for each line, after a check of the exit code and the counts."""
    lines = lines_of(outcome)
    assert (outcome.code, outcome.summary["status"]) == ((1, "different") if lines else (0, "ok")), outcome
    assert [outcome.summary[kind] for kind in KINDS] == [
        sum(line["kind"] == kind for line in lines) for kind in KINDS
    ], outcome
    return sorted(((line["kind"], tuple(line["key"].values()), line["columns"]) for line in lines), key=repr)


def expect(outcome, *differences):
    assert found(outcome) == sorted(differences, key=repr), outcome
    return outcome

"""What the tests of follow share."""

import json
from contextlib import suppress

import pytest
from command import Running, partread, wait_until
from databases import Refusal
from verifying import verify

NAME = "mart"


def follow(source, target, *args, name=NAME, **options):
    return partread("follow", source.url, target.url, "--name", name, *args, **options)


def catch_up(source, target, *args, **options):
    return follow(source, target, *(args or ["--all"]), "--once", **options)


def following(source, target, *args, name=NAME, **options):
    return Running("follow", source.url, target.url, "--name", name, *(args or ["--all"]), **options)


def status(source, target, name=NAME):
    return json.loads(follow(source, target, "--status", "--json", name=name).ok().out)


def assert_equal(source, target, *args):
    outcome = verify(source, target, *(args or ["--all"]), "--show-values")
    assert outcome.code == 0, f"{outcome}\n{outcome.out.decode()[:3000]}"


def await_value(running, db, sql, value):
    """Waits for a follower to bring about this answer in its target."""

    def has_come():
        assert running.process.poll() is None, running.finish()
        return answer(db, sql) == value

    wait_until(has_come, f"{sql} gives {value}")


def answer(db, sql):
    """None while the table is missing, or the server is down."""
    with suppress(Refusal, IndexError):
        return db.value(sql)


def pairs(*sources):
    """Runs a test from each of these logs into each kind of target."""
    kinds = pytest.mark.parametrize("kind", ["postgresql", "mariadb", "sqlite"])
    return lambda test: kinds(pytest.mark.only(*sources)(test))

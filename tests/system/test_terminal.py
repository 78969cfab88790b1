"""No control character from the data, the catalog or a server reaches a terminal, except in rows."""

import contextlib
import json
import os
import pty
import re
import tty
from pathlib import Path

import pytest
from command import Running, partread, plan
from databases import SQLite, literal

pytestmark = pytest.mark.only("postgresql", "sqlite")

LOUD = "\x1b[35m\x07\x08\r\x7f\x9b31m\x90"
CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
COLUMN = f'"k{LOUD}"'
BY_VALUE = ["-t", "t", "-k", COLUMN, "--split", "value"]


@pytest.fixture
def loud(db):
    db.execute(
        f"CREATE TABLE t (id integer PRIMARY KEY, {COLUMN} text)",
        f"INSERT INTO t VALUES (1, 'a'), (2, {literal(LOUD)})",
    )
    return db


def on_a_terminal(*args, code=0):
    """All that the command shows, which is checked to be UTF-8 with no control but line ends and tabs."""
    controller, terminal = pty.openpty()
    tty.setraw(terminal)
    shown = b""
    with Running(*args, stdout=terminal, stderr=terminal, env={"TERM": "dumb"}) as running:
        os.close(terminal)
        with contextlib.suppress(OSError):
            while data := os.read(controller, 65536):
                shown += data
        assert running.finish().code == code, shown
    os.close(controller)
    assert not CONTROL.search(shown.decode()), shown
    return shown.decode()


def test_a_plan_is_escaped_in_a_pipe_too_and_exact_as_json(loud):
    assert r"\u001b[35m\u0007\u0008\u000d\u007f\u009b31m" in on_a_terminal("plan", loud.url, *BY_VALUE)
    exact = plan(loud, *BY_VALUE)
    shown = on_a_terminal("plan", loud.url, *BY_VALUE, "--json", "--quiet")
    assert json.loads(shown) == exact
    piped = partread("plan", loud.url, *BY_VALUE).ok().out.decode()
    assert r"\u001b[35m" in piped
    assert not CONTROL.search(piped)
    assert sum(len(loud.query(part["sql"]).rows) for part in exact["slices"]) == 2


def test_a_script_has_no_such_name(loud):
    assert "allows no column" in on_a_terminal("ddl", loud.url, "-t", "t", "--into", "u", code=2)


def test_a_script_is_escaped_on_a_terminal_and_exact_in_a_pipe(db):
    db.execute("CREATE TABLE t (k integer)")
    own = Path("mine", db.family, "ddl.ini")
    own.parent.mkdir(parents=True)
    own.write_text("[dialect]\nversion = 1\n[sql]\npreamble = -- \x1b[35m\x9b\n")
    args = ["ddl", db.url, "-t", "t", "--into", "u", "--templates", "mine"]
    assert r"\u001b[35m\u009b" in on_a_terminal(*args)
    assert "\x1b[35m\x9b" in partread(*args).ok().out.decode()


def test_messages_and_a_summary(loud):
    shown = on_a_terminal(
        "read", loud.url, *BY_VALUE, "-o", "out.csv", "--verbose", "--summary", "/dev/stderr"
    )
    assert r"by value on k\u001b" in shown
    assert '"status": "ok"' in shown
    assert r"\u009b" in on_a_terminal("read", loud.url, "-q", f'SELECT * FROM "no{LOUD}"', code=2)


def test_rows_stay_as_they_are(loud):
    assert partread("read", loud.url, "-t", "t").ok().out.decode().count(LOUD) == 2


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["table", "json"])
def test_the_report_of_verify(loud, flags):
    target = SQLite("target.db")
    target.execute(f"CREATE TABLE t (id integer PRIMARY KEY, {COLUMN} text)", "INSERT INTO t VALUES (2, 'b')")
    assert r"\u009b31m" in on_a_terminal("verify", loud.url, target.url, "-t", "t", *flags, code=1)


@pytest.mark.only("postgresql")
def test_a_servers_warning_and_error(db):
    def speak(level):
        return ["-q", "SELECT 1", "-o", "out.csv", "--setup", f"DO $$ BEGIN RAISE {level} '{LOUD}'; END $$"]

    assert r"warns: \u001b[35m" in on_a_terminal("read", db.url, *speak("WARNING"))
    assert r"\u009b31m" in on_a_terminal("read", db.url, *speak("EXCEPTION"), code=2)


@pytest.mark.only("sqlite")
def test_names_that_are_not_utf8(db):
    with open("make.sql", "wb") as script:
        script.write(b'CREATE TABLE t ("a\x9b\xff" integer PRIMARY KEY); INSERT INTO t VALUES (1), (2);')
    db.run(".read make.sql")
    assert "a" in on_a_terminal("plan", db.url, "-t", "t", "--split", "range", "-n", 2)
    assert "allows no column" in on_a_terminal("ddl", db.url, "-t", "t", "--into", "u", code=2)
    assert "2 rows" in on_a_terminal(
        "read", db.url, "-t", "t", "--split", "range", "-n", 2, "-o", "o.csv", "--verbose"
    )

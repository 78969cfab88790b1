"""Runs the installed partread, and checks what must hold for every run."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from databases import ENVIRONMENT, ROOT
from results import from_csv

PARTREAD = os.environ.get("PARTREAD", str(ROOT / "build/release/prefix/bin/partread"))

# Seconds. Far above what a loaded machine with sanitizers needs, and far below a hang.
PROMPT = 20
PATIENT = 180

PLACEHOLDER = re.compile(
    r"""('(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|\$(\w*)\$.*?\$\2\$)"""
    r"|\[\[(?:range|mod)-part-expr\]\]|[\w.]+ = \[\[part-value\]\]",
    re.S,
)


def unsplit(sql):
    return PLACEHOLDER.sub(lambda match: match[1] or "1=1", sql)


def wait_until(condition, what, seconds=PROMPT):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.02)


@dataclass
class Outcome:
    args: list
    code: int
    out: bytes
    err: str
    summary: dict

    def __repr__(self):
        return f"partread {shlex.join(self.args)[:3000]}\nexit {self.code}: {self.err[:3000]}"

    @property
    def result(self):
        return from_csv(self.out)

    @property
    def slice_rows(self):
        return [part["rows"] for part in self.summary["slices"]]

    @property
    def is_parallel(self):
        """More than one slice had rows."""
        return sum(rows > 0 for rows in self.slice_rows) > 1

    @property
    def warning(self):
        return "\n".join(self.summary["warnings"])

    def ok(self):
        assert self.code == 0, self
        assert self.summary is None or self.summary["status"] == "ok", self
        return self

    def failed(self, code, pattern=""):
        """One line on standard error names the cause, apart from any warnings."""
        lines = [
            line for line in self.err.splitlines() if not re.match("partread: (warning|progress): ", line)
        ]
        assert self.code == code, self
        assert len(lines) == 1, self
        assert re.search(pattern, lines[0], re.I), self
        if self.summary is not None:
            assert self.summary["status"] == ("cancelled" if code > 128 else "error"), self
            assert self.summary["outputs"] == [], self
        return self

    def refused(self, pattern):
        assert self.out == b"", self
        return self.failed(2, pattern)

    def fell_back(self):
        assert (self.summary["split"], self.summary["snapshot"]) == ("none", "single"), self
        assert len(self.slice_rows) == 1, self
        assert self.warning, self
        assert "partread: warning: " in self.err, self
        return self


class Running:
    """A partread in progress. With drain off, nothing reads its standard output until finish."""

    def __init__(self, *args, drain=True, env=None, before=(), **options):
        self.args = [str(arg) for arg in args]
        self.folder = tempfile.TemporaryDirectory()
        self.summary, self.err = Path(self.folder.name, "summary"), Path(self.folder.name, "err")
        extra = (
            ["--summary", self.summary]
            if self.args[:1] in (["read"], ["copy"], ["verify"], ["follow"]) and "--summary" not in args
            else []
        )
        with self.err.open("wb") as err:
            self.process = subprocess.Popen(
                [*before, PARTREAD, *self.args[:1], *extra, *self.args[1:]],
                env={**ENVIRONMENT, "HOME": self.folder.name, **(env or {})},
                **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": err, **options},
            )
        self.out = b""
        self.reader = threading.Thread(target=self.drain, daemon=True)
        if drain:
            self.reader.start()

    def drain(self):
        if self.process.stdout is not None and not self.process.stdout.closed:
            with self.process.stdout as out:
                self.out = out.read()

    def finish(self, seconds=PATIENT):
        if self.reader.ident is None:
            self.reader.start()
        deadline = time.monotonic() + seconds
        # A wait with a time-out polls, and oversleeps by up to 50 ms. The pipe's end comes at once.
        self.reader.join(seconds)
        try:
            self.process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            raise AssertionError(f"no exit in {seconds} s: {self.args}\n{self.err.read_text()}") from None
        self.reader.join()
        summary = self.summary.read_text() if self.summary.exists() else "null"
        err = self.err.read_text(errors="replace")
        outcome = Outcome(self.args, self.process.returncode, self.out, err, json.loads(summary))
        assert not re.search("Sanitizer|runtime error|CRITICAL", err), err
        line = " ".join(self.args)
        for password in re.findall(r"://[^:/@]*:([^@]{8,})@", line) + re.findall(r"PWD=(\w{8,})", line):
            assert password not in err + summary, "the password was shown"
        return outcome

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.folder.cleanup()


def partread(*args, seconds=PATIENT, **options):
    with Running(*args, **options) as running:
        return running.finish(seconds)


def read(db, *args, **options):
    return partread("read", db.url, *args, **options)


def plan(db, *args):
    return json.loads(partread("plan", db.url, *args, "--json").ok().out)


def check(db, oracle, *args, ordered=False):
    """Reads with args, and compares with what the database's own client gives for the oracle query."""
    outcome = read(db, *args).ok()
    expected = db.query(oracle) if isinstance(oracle, str) else oracle
    db.assert_same(outcome.result, expected, ordered, outcome)
    assert outcome.summary["rows"] == sum(outcome.slice_rows) == len(expected.rows), outcome
    return outcome


def check_query(db, sql, *args, ordered=False):
    return check(db, unsplit(sql), "-q", sql, *args, ordered=ordered)


def check_table(db, table, *args):
    return check(db, f"SELECT * FROM {table}", "-t", table, *args)


def output_of(path):
    """The rows of a CSV file, or of a folder in the order of its parts."""
    path = Path(path)
    return from_csv(*(f.read_bytes() for f in (sorted(path.glob("part-*")) if path.is_dir() else [path])))


def tree():
    """All that is under the working folder, hidden or not."""
    return {str(p): p.read_bytes() if p.is_file() else None for p in Path().rglob("*")}

"""A SQLite file whose writer has crashed, and a library that is too old."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from command import partread, read
from databases import SQLite

pytestmark = pytest.mark.only("sqlite")
ROWS = 20_000

CRASH = """
import os, sqlite3, sys
writer = sqlite3.connect(sys.argv[1], isolation_level=None)
writer.executescript("PRAGMA cache_size = 2; BEGIN; UPDATE t SET v = -v")
os._exit(0)
"""

OLD_LIBRARY = """
int sqlite3_libversion_number(void) { return 3034001; }
const char *sqlite3_libversion(void) { return "3.34.1"; }
"""


def crashed(mode="DELETE"):
    """Also has its committed rows, and the bytes that its file had with them."""
    db = SQLite(Path("app.db").resolve())
    db.execute(f"CREATE TABLE t AS SELECT n AS v FROM {db.numbers(ROWS)}", f"PRAGMA journal_mode = {mode}")
    db.expected, db.committed = db.query("SELECT * FROM t"), db.path.read_bytes()
    subprocess.run([sys.executable, "-c", CRASH, db.path], check=True)
    assert Path("app.db-wal" if mode == "WAL" else "app.db-journal").stat().st_size > 0
    return db


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_the_committed_rows_are_read(engine, mode):
    db = crashed(mode)
    outcome = read(db, "-t", "t", "-n", 4, "-j", 4).ok()
    assert db.path.read_bytes() == db.committed
    assert not Path("app.db-journal").exists()
    assert outcome.warning == ""
    db.assert_same(outcome.result, db.expected)


@pytest.mark.parametrize("command", ["plan", "ddl"])
def test_other_commands_and_a_link(engine, command):
    Path("link.db").symlink_to(crashed().path)
    partread(command, "link.db", "-t", "t").ok()
    assert not Path("app.db-journal").exists()


def test_an_attached_file(db):
    other = crashed()
    setup = "ATTACH ':memory:' AS spare; ATTACH 'app.db' AS other"
    db.assert_same(read(db, "-t", "other.t", "-n", 4, "--setup", setup).ok().result, other.expected)
    read(db, "-t", "other.t", "--setup", f"{setup}; DELETE FROM other.t").refused("read-only")
    assert other.path.read_bytes() == other.committed


@pytest.mark.parametrize("locked", ["app.db", "app.db-journal"])
@pytest.mark.parametrize("is_attached", [False, True], ids=["main", "attached"])
def test_a_file_that_cannot_be_written(db, locked, is_attached):
    other = crashed()
    Path(locked).chmod(0o444)
    before = other.path.read_bytes()
    source = [db.url, "--setup", "ATTACH 'app.db' AS other"] if is_attached else [other.url]
    # Without that capability, root is bound by the permissions of its own files.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    partread("read", *source, "-t", "t", before=bound).refused("app.db has crashed.*write permission")
    assert other.path.read_bytes() == before


def test_a_library_that_is_too_old(local):
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", "old.so"], input=OLD_LIBRARY.encode(), check=True
    )
    options = f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    env = {"LD_PRELOAD": str(Path("old.so").resolve()), "ASAN_OPTIONS": options}
    read(local, "-t", "orders", env=env).refused(r"version 3\.34\.1.*needs 3\.37\.0")

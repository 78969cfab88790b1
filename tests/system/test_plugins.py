"""Drivers that are built outside the tree."""

import json
import shutil
from pathlib import Path

import pytest
from command import check, partread
from databases import ENVIRONMENT, ROOT, SQLite
from installed import PREFIX, build_driver
from samples import ORDERS


@pytest.fixture(scope="session")
def plugins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    build_driver(ROOT / "examples/frozen.c", folder / "frozen.so", "-lsqlite3")
    return folder


@pytest.fixture
def frozen(local):
    db = SQLite(local.path)
    db.url = f"frozen:{local.path}"
    return db


def with_path(path, *args):
    return partread(*args, env={"PARTREAD_PLUGIN_PATH": str(path)})


def listed(path):
    return {line.split()[0]: line for line in with_path(path, "drivers").ok().out.decode().splitlines()}


def test_the_example_driver_reads_in_parallel(plugins, frozen, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "PARTREAD_PLUGIN_PATH", f"/nowhere:{plugins}")
    for split in ("modulus", "hash", "range"):
        outcome = check(frozen, "SELECT * FROM orders", "-t", "orders", "-k", "id", "--split", split, "-n", 4)
        assert outcome.is_parallel, outcome
    reals = "SELECT id, cents / 7.0 AS share, note FROM orders"
    assert check(frozen, reals, "-q", reals, "-k", "note", "--split", "range", "-n", 4).is_parallel
    check(frozen, "SELECT * FROM totals", "-t", "totals", "-k", "n", "-n", 4).fell_back()
    partread("read", frozen.url, "-t", "nothing").refused("no table")
    assert "SQLite" in listed(plugins)["frozen"]


def test_a_dialect_beside_the_driver_comes_first(plugins, frozen):
    shutil.copy(plugins / "frozen.so", ".")
    shutil.copytree(PREFIX / "share/partread/templates/sqlite", "sqlite")
    dialect = Path("sqlite/dialect.ini").read_text()
    Path("sqlite/dialect.ini").write_text(dialect.replace("modulus = abs(", "modulus = ABS ("))
    split = ["-t", "orders", "-k", "id", "--split", "modulus", "-n", 2, "--json"]
    plan = json.loads(with_path(Path.cwd(), "plan", frozen.url, *split).ok().out)
    assert "ABS (" in plan["slices"][0]["sql"]


@pytest.mark.parametrize("path", ["", ":", ".", "/nowhere::", "./", "here"])
def test_the_current_folder_is_never_searched(plugins, frozen, path):
    shutil.copytree(plugins, "here")
    shutil.copy(plugins / "frozen.so", ".")
    with_path(path, "read", f"frozen:///{frozen.path}", "-t", "orders").refused("no driver reads")
    assert "frozen" not in listed(path)


def test_unusable_modules_are_refused(local):
    stub = """
        #include <partread_driver.h>
        static const partread_driver driver = {.abi_version = VERSION, .size = sizeof driver};
        const partread_driver *partread_driver_entry(void) { return &driver; }
        """
    Path("stub.c").write_text(stub)
    build_driver("stub.c", "newer.so", "-DVERSION=999")
    build_driver("stub.c", "older.so", "-DVERSION=2")
    build_driver("stub.c", "hollow.so", "-DVERSION=PARTREAD_DRIVER_ABI")
    Path("junk.so").write_text("no module")
    shutil.copy("newer.so", "sqlite.so")

    drivers = listed(Path.cwd())
    reasons = {"newer": "version 999", "older": "version 2", "hollow": "lacks the", "junk": "cannot load"}
    for name, reason in reasons.items():
        with_path(Path.cwd(), "read", f"{name}://host/db", "-t", "t").refused(reason)
        assert reason in drivers[name]
    # partread's own schemes cannot be taken over.
    assert with_path(Path.cwd(), "read", local.url, "-t", "orders").ok().summary["rows"] == ORDERS

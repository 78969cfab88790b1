"""The promises of docs/compatibility.md, against what released/ records."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from command import output_of, partread
from installed import PREFIX

RELEASED = Path(__file__).with_name("released")
BY_ID = ("--watermark", "id", "--state", "state.json")


def lines_of(name):
    return [line.split() for line in (RELEASED / name).read_text().splitlines()]


def test_the_exported_symbols():
    exported = []
    for library in ("libpartread", "libadbc_driver_partread"):
        listing = subprocess.check_output(
            ["nm", "-D", "--defined-only", PREFIX / f"lib/{library}.so"], text=True
        )
        exported += [[library, line.split()[2]] for line in listing.splitlines()]
    assert sorted(exported) == sorted(lines_of("symbols.txt"))
    assert "[libpartread.so.0]" in subprocess.check_output(
        ["readelf", "-d", PREFIX / "lib/libpartread.so"], text=True
    )


def test_each_driver_has_the_symbols_that_it_calls():
    modules = list((PREFIX / "lib/partread").glob("*.so"))
    listing = subprocess.run(["ldd", "-r", *modules], capture_output=True, text=True, check=True)
    assert modules
    assert "undefined symbol" not in listing.stdout + listing.stderr


def test_the_commands_and_their_flags():
    for command, *flags in lines_of("flags.txt"):
        found = re.findall(
            r"^  (?:(-.), |    )(--[a-z-]+) ", partread(command, "--help").ok().out.decode(), re.M
        )
        assert sorted(name for pair in found for name in pair if name) == sorted(flags), command


@pytest.fixture
def stored():
    shutil.copytree(RELEASED / "1", ".", dirs_exist_ok=True)
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript(Path("shop.sql").read_text())


def ids_in(path):
    return sorted(int(row[0]) for row in output_of(path).rows)


def read(*args):
    return partread("read", "shop.db", *args).ok()


@pytest.mark.usefixtures("stored")
class TestVersion1:
    def test_a_plan_completes_its_folder(self):
        read("--plan", "plan.json", "--slice", 1, "-o", "half/")
        assert ids_in("half") == [1, 2, 3, 4]
        assert Path("half/part-00001.csv").read_text() == "id,placed\n1,2024-01-31\n3,2024-02-02\n"
        assert json.loads(Path("half/_manifest.json").read_text())["complete"]

    def test_a_folder_is_replaced(self):
        read("-t", "orders", "--where", "id = 2", "-o", "whole/")
        assert ids_in("whole") == [2]

    def test_a_routed_folder_is_added_to(self):
        routing = ["--by", "placed", "--per", "month", "--mode", "append"]
        read("-t", "orders", "--columns", "id,placed", "--where", "id = 2", *routing, "-o", "months/")
        assert ids_in("months/placed_month=2024-02") == [2, 2, 3, 4]
        assert json.loads(Path("months/_manifest.json").read_text())["rows"] == 5

    @pytest.mark.parametrize("mode", ["append", "upsert"])
    def test_a_state_file_and_its_table_go_on(self, mode):
        with closing(sqlite3.connect("mart.db")) as db:
            db.executescript(Path("mart.sql").read_text())
            if mode == "upsert":
                db.execute("DROP TABLE partread_state")
        load = ("copy", "shop.db", "mart.db", "-t", "orders", "--mode", mode, *BY_ID)
        assert [partread(*load).ok().summary["rows"] for _ in range(2)] == [2 if mode == "append" else 3, 0]
        assert partread("read", "mart.db", "-t", "orders", "--columns", "id").ok().out == b"id\n1\n2\n3\n4\n"

    def test_a_state_with_no_fingerprints_skips_no_row_with_its_value(self):
        with closing(sqlite3.connect("mart.db")) as db:
            db.executescript(Path("mart.sql").read_text())
        with closing(sqlite3.connect("shop.db")) as db:
            db.executescript(
                "ALTER TABLE orders RENAME TO keyed; CREATE TABLE orders AS SELECT * FROM keyed WHERE id < 3"
            )
            load = ("copy", "shop.db", "mart.db", "-t", "orders", *BY_ID)
            partread(*load, "--dry-run").ok()
            db.executescript("INSERT INTO orders (id) VALUES (2)")
        partread(*load).refused("cannot be told")

    def test_a_state_file_and_its_folder_go_on(self):
        routing = ["--by", "placed", "--per", "year", "--mode", "append"]
        read("-t", "orders", "--columns", "id,placed", *routing, *BY_ID, "-o", "years/")
        assert ids_in("years/placed_year=2024") == [1, 2, 3, 4]

    def test_kept_slices_are_resumed(self):
        Path("kept").rename(".partread-resume-d7adfc39060f91a9")
        outcome = read("-t", "orders", "-n", 2, "--lower", 1, "--upper", 5, "--resume", "-o", "out/")
        assert [part.get("resumed") for part in outcome.summary["slices"]] == [True, None]
        assert ids_in("out") == [1, 2, 3, 4]

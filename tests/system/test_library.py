"""The installed libraries and headers, used as the manual shows."""

import re
import subprocess
from pathlib import Path

import pytest
from command import output_of
from databases import ENVIRONMENT, ROOT
from installed import ADBC_DRIVER, PREFIX, WARNINGS, build_program, flags
from samples import ORDERS

pytestmark = pytest.mark.release


def run(*command):
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)


def exported(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def test_the_manuals_program_builds_and_reads(shop):
    [source] = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    Path("export.c").write_text(source)
    program = build_program("export.c", "export")

    done = run(program, shop.url, "orders", "out.csv")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    shop.assert_same(output_of("out.csv"), shop.query("SELECT * FROM orders"))

    failed = run(program, shop.url, "nothing", "out.csv")
    assert failed.returncode == 1
    assert "no table or view" in failed.stderr


def test_the_c_example(local):
    program = build_program(ROOT / "examples/count_rows.c", "count_rows")
    nulls = local.value("SELECT count(*) FROM orders WHERE note IS NULL")
    done = run(program, local.url, "SELECT id, note FROM orders")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"{ORDERS} rows\nid: 0 NULL\nnote: {nulls} NULL\n"


def test_each_header_stands_alone():
    headers = sorted((PREFIX / "include").glob("*.h"))
    assert {"partread.h", "partread_driver.h"} <= {header.name for header in headers}
    done = run("cc", "-std=c11", "-Wpedantic", *WARNINGS, "-fsyntax-only", *flags("--cflags"), *headers)
    assert (done.returncode, done.stderr) == (0, "")


def test_only_the_headers_functions_are_exported():
    declared = set(re.findall(r"\b(partread_\w+)\(", (PREFIX / "include/partread.h").read_text()))
    assert exported(PREFIX / "lib/libpartread.so") == declared
    assert "[libpartread.so.0]" in run("readelf", "-d", PREFIX / "lib/libpartread.so").stdout


def test_the_adbc_driver_exports_its_entry_point_alone():
    assert exported(ADBC_DRIVER) == {"AdbcDriverInit"}

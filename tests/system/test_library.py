"""The installed library and header, used as the manual shows."""

import re
import subprocess
from pathlib import Path

import pytest
from command import PARTREAD, output_of
from databases import ROOT

PREFIX = Path(PARTREAD).parents[1]

pytestmark = pytest.mark.release


def test_the_manuals_program_builds_and_reads(shop):
    [program] = re.findall(r"```c\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    Path("export.c").write_text(program)
    paths = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib"]
    subprocess.run(["cc", "-Wall", "-Werror", "export.c", *paths, "-lpartread"], check=True)

    done = subprocess.run(["./a.out", shop.url, "orders", "out.csv"], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    shop.assert_same(output_of("out.csv"), shop.query("SELECT * FROM orders"))

    failed = subprocess.run(["./a.out", shop.url, "nothing", "out.csv"], capture_output=True, text=True)
    assert failed.returncode == 1
    assert "no table or view" in failed.stderr


def test_only_the_headers_functions_are_exported():
    declared = set(re.findall(r"\b(partread_\w+)\(", (PREFIX / "include/partread.h").read_text()))
    listing = subprocess.check_output(
        ["nm", "-D", "--defined-only", PREFIX / "lib/libpartread.so"], text=True
    )
    assert {line.split()[-1] for line in listing.splitlines()} == declared

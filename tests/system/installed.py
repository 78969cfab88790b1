"""Builds programs and drivers against the installed headers alone, with the library's own sanitizers."""

import functools
import os
import subprocess
from pathlib import Path

from command import PARTREAD

PREFIX = Path(PARTREAD).parents[1]
ADBC_DRIVER = PREFIX / "lib/libadbc_driver_partread.so"
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


@functools.cache
def flags(*which):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")}
    found = subprocess.check_output(["pkg-config", *which, "partread"], env=environment, text=True).split()
    needed = subprocess.check_output(["readelf", "-d", PREFIX / "lib/libpartread.so"], text=True)
    sanitizers = {"libasan": "address", "libubsan": "undefined", "libtsan": "thread"}
    return [*found, *(f"-fsanitize={name}" for library, name in sanitizers.items() if library in needed)]


def build_program(source, output):
    linking = [*flags("--cflags", "--libs"), f"-Wl,-rpath,{PREFIX}/lib", "-pthread"]
    subprocess.run(["cc", *WARNINGS, source, "-o", output, *linking], check=True)
    return Path(output).resolve()


def build_driver(source, output, *more):
    Path(output).parent.mkdir(exist_ok=True)
    module = ["-shared", "-fPIC", "-o", output]
    subprocess.run(["cc", *WARNINGS, source, *module, *flags("--cflags"), *more], check=True)

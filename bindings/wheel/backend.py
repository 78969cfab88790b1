"""Builds the wheel that has all of partread: the Python package, and in its folder _bundle the library, the
drivers, the templates, the command and the libraries that those link.

The setting prefix names an installed partread to take, in place of building one."""

import base64
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

if sys.version_info >= (3, 11):  # noqa: UP036
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "bindings/python"
Settings = dict[str, str] | None

# Every Linux has the first ones. ODBC's manager belongs with the system's ODBC drivers.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|resolv|gcc_s|stdc\+\+|odbc))\.so")
# Others get new names, so that they cannot clash with the host's. But with two copies of SQLite in a process,
# closing a file in one drops the other's locks.
KEPT_NAMES = re.compile(r"lib(partread|sqlite3)\.so")


class UnsupportedOperation(Exception):
    """Tells a build frontend that there is no source distribution."""


def _run(*command: str | Path, cwd: Path | None = None) -> str:
    try:
        return subprocess.run(command, cwd=cwd, check=True, text=True, capture_output=True).stdout
    except (OSError, subprocess.CalledProcessError) as failure:
        said = getattr(failure, "stderr", "")[-4000:]
        raise SystemExit(
            f"{said}{failure}\nInstall the packages that README.md lists for building."
        ) from None


def _install(scratch: Path) -> Path:
    """In a copy of the sources, which may be configured already."""
    source, prefix = scratch / "source", scratch / "prefix"
    left_out = shutil.ignore_patterns(".*", "build", "config.status", "Makefile", "*.o", "*.lo", "*.la")
    shutil.copytree(ROOT, source, ignore=left_out, symlinks=True)
    _run("autoreconf", "-i", cwd=source)
    drivers = [f"--with-{name}" for name in ("postgresql", "mysql", "sqlite")]
    _run("./configure", f"--prefix={prefix}", f"--libdir={prefix}/lib", *drivers, "CFLAGS=-O2", cwd=source)
    _run("make", f"-j{os.cpu_count()}", "install", cwd=source)
    return prefix


def _gather(prefix: Path, bundle: Path) -> None:
    shutil.copytree(prefix / "share/partread/templates", bundle / "partread-templates")
    own = ["bin/partread", "lib/libpartread.so.0", "lib/libadbc_driver_partread.so"]
    for path in [*(prefix / name for name in own), *prefix.glob("lib/partread/*.so")]:
        shutil.copy(path, bundle)
    # These are loaded by name, so nothing links them: libcurl, and MariaDB's ways to log in.
    curl = _run("pkg-config", "--libs", "libcurl").split()
    _run("cc", "-shared", "-xc", os.devnull, "-o", bundle / "libcurl-link.so", "-Wl,--no-as-needed", *curl)
    if shutil.which("mariadb_config"):
        for path in Path(_run("mariadb_config", "--plugindir").strip()).glob("*.so"):
            shutil.copy(path, bundle)


def _add_libraries(bundle: Path) -> None:
    """Each file then finds all that it needs in its own folder."""
    pending = [path for path in bundle.iterdir() if path.is_file()]
    found = dict(re.findall(r"^\t(\S+) => (/.*) \(0x", _run("ldd", *pending), re.MULTILINE))
    while pending:
        path = pending.pop()
        path.chmod(0o755)
        _run("strip", "--strip-debug", path)
        for needed in _run("patchelf", "--print-needed", path).split():
            if SYSTEM.match(needed):
                continue
            name = needed if KEPT_NAMES.match(needed) else needed.replace(".so", "-partread.so", 1)
            if not (bundle / name).exists():
                pending.append(Path(shutil.copy(found[needed], bundle / name)))
            if name != needed:
                _run("patchelf", "--replace-needed", needed, name, path)
        if "-partread.so" in path.name:
            _run("patchelf", "--set-soname", path.name, path)
        _run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", path)


def _describe(site: Path, tag: str) -> str:
    """Writes the metadata of the package. Returns its name and version."""
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    files = {
        "METADATA": [
            "Metadata-Version: 2.1",
            f"Name: {project['name']}",
            f"Version: {project['version']}",
            f"Summary: {project['description']}",
            f"Requires-Python: {project['requires-python']}",
            *(f"Classifier: {each}" for each in project["classifiers"]),
            *(f"Requires-Dist: {each}" for each in project["dependencies"]),
            *(f"Provides-Extra: {extra}" for extra in extras),
            *(f'Requires-Dist: {each}; extra == "{extra}"' for extra in extras for each in extras[extra]),
        ],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: partread", "Root-Is-Purelib: false", f"Tag: {tag}"],
        "entry_points.txt": ["[console_scripts]", "partread = partread.__main__:main"],
        "LICENSE": (ROOT / "LICENSE").read_text().splitlines(),
    }
    release = f"{project['name']}-{project['version']}"
    (site / f"{release}.dist-info").mkdir()
    for name, lines in files.items():
        (site / f"{release}.dist-info" / name).write_text("\n".join(lines) + "\n")
    return release


def _pack(site: Path, record: str, wheel: Path) -> None:
    lines = [f"{record},,"]
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(path for path in site.rglob("*") if path.is_file()):
            digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=")
            lines.append(f"{path.relative_to(site)},sha256={digest.decode()},{path.stat().st_size}")
            archive.write(path, path.relative_to(site))
        archive.writestr(record, "\n".join(lines) + "\n")


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    return [] if shutil.which("patchelf") else ["patchelf"]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: object = None
) -> str:
    glibc = "_".join(platform.libc_ver()[1].split(".")[:2])
    tag = f"py3-none-{f'manylinux_{glibc}' if glibc else 'linux'}_{platform.machine()}"
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        prefix = (config_settings or {}).get("prefix") or _install(Path(scratch))
        shutil.copytree(PACKAGE / "partread", site / "partread", ignore=shutil.ignore_patterns("__pycache__"))
        _gather(Path(prefix), site / "partread/_bundle")
        _add_libraries(site / "partread/_bundle")
        release = _describe(site, tag)
        _pack(site, f"{release}.dist-info/RECORD", Path(wheel_directory, f"{release}-{tag}.whl"))
    return f"{release}-{tag}.whl"


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    """Without this, pip would build everything twice."""
    return f"{_describe(Path(metadata_directory), 'py3-none-any')}.dist-info"


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    raise UnsupportedOperation("make dist writes the tarball, from whose folder pip can install")

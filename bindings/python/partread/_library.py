"""Finds libpartread, and declares what the package calls of partread.h."""

import contextlib
import ctypes
import functools
import importlib
import os
import shutil
import sys
from ctypes import CFUNCTYPE, POINTER, c_char, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from partread._errors import LibraryError

SONAME = "libpartread.so.0"
VARIABLE = "PARTREAD_LIBRARY"
# Only a package that was built with all of partread has it.
BUNDLE = Path(__file__).resolve().with_name("_bundle")

DIFFERENT = 1
ERR_INPUT = 2
ERR_SYSTEM = 3
ERR_IN_DOUBT = 4
LOG_WARNING = 1


class Failure(ctypes.Structure):
    _fields_ = (("status", c_int), ("cause", c_int), ("sqlstate", c_char * 6), ("message", c_char * 1024))


class ArrowSchema(ctypes.Structure):
    _fields_ = (("members", c_void_p * 7), ("release", c_void_p), ("private_data", c_void_p))


class ArrowArray(ctypes.Structure):
    _fields_ = (("members", c_void_p * 8), ("release", c_void_p), ("private_data", c_void_p))


class ArrowArrayStream(ctypes.Structure):
    _fields_ = (
        ("get_schema", CFUNCTYPE(c_int, c_void_p, POINTER(ArrowSchema))),
        ("get_next", CFUNCTYPE(c_int, c_void_p, POINTER(ArrowArray))),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )


LogFunction = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
DifferenceFunction = CFUNCTYPE(c_int, c_void_p, c_char_p)
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

# The result's type, then the arguments'. Text that must be freed is a plain pointer.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "free": (None, c_void_p),
    "request_new": (c_void_p,),
    "request_set": (c_int, c_void_p, c_char_p, c_char_p, POINTER(Failure)),
    "request_free": (None, c_void_p),
    "run_new": (c_void_p, c_void_p),
    "run_set_log": (None, c_void_p, c_void_p, c_void_p),
    "run_copy": (c_int, c_void_p, POINTER(Failure)),
    "run_follow": (c_int, c_void_p, POINTER(Failure)),
    "run_verify": (c_int, c_void_p, DifferenceFunction, c_void_p, POINTER(Failure)),
    "run_use_stream": (c_int, c_void_p, c_void_p, c_void_p, POINTER(Failure)),
    "run_schema": (c_int, c_void_p, POINTER(ArrowSchema), POINTER(Failure)),
    "run_stream": (c_int, c_void_p, POINTER(ArrowArrayStream), POINTER(Failure)),
    "run_hold": (c_int, c_void_p, POINTER(c_void_p), POINTER(c_size_t), c_void_p, POINTER(Failure)),
    "run_use_plan": (c_int, c_void_p, c_char_p, c_size_t, c_size_t, POINTER(Failure)),
    "run_cancel": (None, c_void_p),
    "run_summary_json": (c_void_p, c_void_p),
    "run_free": (None, c_void_p),
}


def _candidates() -> list[str]:
    if named := os.environ.get(VARIABLE):
        return [named]
    if BUNDLE.exists():
        # Its drivers then share Python's SQLite, in place of loading a second one.
        with contextlib.suppress(ImportError):
            importlib.import_module("sqlite3")
        return [str(BUNDLE / SONAME)]
    prefixes = [Path(sys.prefix)]
    if command := shutil.which("partread"):
        prefixes.append(Path(command).resolve().parents[1])
    files = (prefix / folder / SONAME for prefix in prefixes for folder in ("lib", "lib64"))
    return [*(str(file) for file in files if file.exists()), SONAME]


@functools.cache
def library() -> ctypes.CDLL:
    reasons = []
    for path in _candidates():
        try:
            loaded = ctypes.CDLL(path)
            for name, (result, *arguments) in SIGNATURES.items():
                function = getattr(loaded, f"partread_{name}")
                function.restype, function.argtypes = result, arguments
            return loaded
        except (OSError, AttributeError) as failure:
            reasons.append(str(failure))
    raise LibraryError(
        f"cannot load partread's C library ({'; '.join(reasons)}); "
        f"install partread, or set {VARIABLE} to the path of {SONAME}"
    )


def adbc_driver() -> str:
    """The path of the ADBC driver, for a driver manager."""
    return os.path.join(os.path.dirname(library()._name), "libadbc_driver_partread.so")

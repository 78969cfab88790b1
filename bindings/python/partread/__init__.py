"""Read one SELECT over many connections as an Arrow stream, and load, compare and follow tables."""

from partread._commands import copy, follow, verify, write
from partread._errors import Error, InDoubtError, InputError, LibraryError, OperationalError, ReadWarning
from partread._library import adbc_driver
from partread._stream import Stream, read

__all__ = [
    "Error",
    "InDoubtError",
    "InputError",
    "LibraryError",
    "OperationalError",
    "ReadWarning",
    "Stream",
    "adbc_driver",
    "copy",
    "follow",
    "read",
    "verify",
    "write",
]

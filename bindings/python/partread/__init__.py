"""Read one SELECT over many connections, with the unsplit query's result, as an Arrow stream."""

from partread._errors import Error, InputError, LibraryError, OperationalError, ReadWarning
from partread._stream import Stream, read

__all__ = ["Error", "InputError", "LibraryError", "OperationalError", "ReadWarning", "Stream", "read"]

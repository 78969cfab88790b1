"""read, and the stream that it returns."""

from __future__ import annotations

import ctypes
import threading
import warnings
import weakref
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from partread import _exit
from partread._errors import InputError, ReadWarning
from partread._frames import check_for_polars
from partread._options import Place, Value, options_of
from partread._run import Run

# pyarrow is imported where it is used, since Spark's holder loads this package and does without it.
if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


def import_schema(schema: ctypes.Structure) -> pyarrow.Schema:
    import pyarrow

    return pyarrow.Schema._import_from_c(ctypes.addressof(schema))


class Stream:
    """The rows of one read, which can be taken once. They are whole only if no exception was raised."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._unread = threading.Lock()
        self._close = weakref.finalize(self, run.close)
        self._schema = import_schema(run.open_stream())

    @property
    def schema(self) -> pyarrow.Schema:
        return self._schema

    @property
    def summary(self) -> dict[str, Any] | None:
        """What the command's --summary writes, once the stream has ended or been closed."""
        return self._run.summary

    def __iter__(self) -> Generator[pyarrow.RecordBatch, None, None]:
        import pyarrow

        # A second reader would otherwise take the rest, or nothing, for the whole result.
        if not self._unread.acquire(blocking=False):
            raise InputError("the stream has been read; call read again, or keep its rows with read_all")
        try:
            while (array := self._run.next_array()) is not None:
                yield pyarrow.RecordBatch._import_from_c(ctypes.addressof(array), self._schema)
        finally:
            self.close()

    def read_all(self) -> pyarrow.Table:
        import pyarrow

        return pyarrow.Table.from_batches(list(self), self._schema)

    def to_pandas(self) -> pandas.DataFrame:
        """Integers and booleans get pandas' nullable types, since a float would round a large one."""
        import pandas
        import pyarrow

        def nullable(kind: pyarrow.DataType) -> object:
            if pyarrow.types.is_integer(kind):
                return pandas.api.types.pandas_dtype(str(kind).replace("u", "U").replace("i", "I"))
            if pyarrow.types.is_list(kind):
                return pandas.ArrowDtype(kind)
            return pandas.BooleanDtype() if pyarrow.types.is_boolean(kind) else None

        return self.read_all().to_pandas(types_mapper=nullable)

    def to_polars(self) -> polars.DataFrame:
        import polars

        try:
            check_for_polars(self._schema)
        except InputError:
            self.close()
            raise
        return polars.DataFrame(self.read_all())

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Costs nothing until a batch is taken, so a consumer may call it just for the schema."""
        import pyarrow

        batches = iter(self)
        _exit.lent[batches] = self._run
        reader = pyarrow.RecordBatchReader.from_batches(self._schema, batches)
        return reader.__arrow_c_stream__(requested_schema)

    def close(self) -> None:
        """Cancels what is left of the read. Any thread may call it, and batches stay valid."""
        self._run.close()
        self._close.detach()

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read(uri: Place, *, query: str | None = None, table: str | None = None, **options: Value) -> Stream:
    """Plans the read and starts it.

    uri is a source as the command takes it, such as postgresql://db/shop, shop.db or env:NAME. The options
    are the command's long flags, with _ for -. One that is a list there takes a list, and param and types
    a dict too. An option that is None is left out.
    """
    run = Run(options_of({"source": uri}, {"query": query, "table": table, **options}))
    try:
        stream = Stream(run)
        for message in run.warnings:
            warnings.warn(message, ReadWarning, stacklevel=2)
    except BaseException:
        run.close()
        raise
    return stream

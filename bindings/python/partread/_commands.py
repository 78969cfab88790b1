"""The calls that run to their end, and return the summary."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any, Protocol

from partread._errors import InputError, ReadWarning
from partread._frames import ready_to_write
from partread._options import Place, Value, options_of
from partread._run import Options, Run

Summary = dict[str, Any]


class ArrowData(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@contextlib.contextmanager
def _running(options: Options) -> Iterator[Run]:
    run = Run(options)
    try:
        yield run
    finally:
        run.close()
    for message in run.warnings:
        warnings.warn(message, ReadWarning, stacklevel=4)


def copy(source: Place, target: Place, **options: Value) -> Summary:
    """Loads the source's rows into the target's tables, all or nothing. The options are as for read."""
    with _running(options_of({"source": source, "target": target}, options)) as run:
        return run.complete("copy")


def write(data: ArrowData, target: Place, *, into: str | None = None, **options: Value) -> Summary:
    """The same from a table or a stream of pyarrow, pandas, Polars, DuckDB and their like."""
    if not hasattr(data, "__arrow_c_stream__"):
        raise InputError(f"a {type(data).__name__} has no __arrow_c_stream__; give pyarrow.table(data)")
    with _running(options_of({"target": target}, {"into": into, **options})) as run:
        run.use_stream(ready_to_write(data).__arrow_c_stream__())
        return run.complete("copy")


def follow(source: Place, target: Place, **options: Value) -> Summary:
    """Copies the tables, and then applies their changes. Without once=True, it goes on until a signal."""
    with _running(options_of({"source": source, "target": target}, options)) as run:
        return run.complete("follow")


def verify(source: Place, target: Place, **options: Value) -> Summary:
    """Compares the two. The summary's status is "ok" or "different", and its differences list the rows."""
    with _running(options_of({"source": source, "target": target}, options)) as run:
        return run.verify()

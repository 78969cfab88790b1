"""Gets consumers' threads out of Python before it ends, since one that is still inside aborts the process.

DuckDB, for one, goes on reading ahead on a thread of pyarrow's after it has answered a query with LIMIT.
"""

import atexit
import time
import weakref
from collections.abc import Generator
from typing import Any

from partread._run import Run

PATIENCE_SECONDS = 5
LEAVING_SECONDS = 0.1

# The batches that consumers still have, and the runs behind them.
lent: weakref.WeakKeyDictionary[Generator[Any, None, None], Run] = weakref.WeakKeyDictionary()


@atexit.register
def _let_consumers_leave() -> None:
    remaining = lent.copy()
    for run in remaining.values():
        run.close()
    deadline = time.monotonic() + PATIENCE_SECONDS
    is_inside = bool(remaining)
    while is_inside and time.monotonic() < deadline:
        # A thread needs the interpreter a little longer than the generator runs.
        is_inside = any(getattr(batches, "gi_running", False) for batches in remaining)
        time.sleep(LEAVING_SECONDS)

"""One partread_run, and the stream that it may give. This file needs no pyarrow."""

import ctypes
import errno
import json
import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

from partread import _library as c
from partread._errors import Error, InDoubtError, InputError, OperationalError

Options = list[tuple[str, str]]


def _decode(text: bytes) -> str:
    return text.decode(errors="replace")


def _encode(text: str) -> bytes:
    # C would take the text to end there, and so run another query than the one given.
    if "\0" in text:
        raise InputError("an option holds a NUL character; take it out")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        pass
    # Outside the handler, since that error holds the text, which may be a source.
    raise InputError("an option holds half of a surrogate pair; take it out")


def _check(status: int, failure: c.Failure) -> None:
    if status not in (0, c.DIFFERENT):
        kinds = {c.ERR_INPUT: InputError, c.ERR_SYSTEM: OperationalError, c.ERR_IN_DOUBT: InDoubtError}
        raise kinds.get(status, Error)(_decode(failure.message))


class Run:
    """Any thread may close it. The other calls take turns."""

    def __init__(self, options: Iterable[tuple[str, str]]) -> None:
        self.warnings: list[str] = []
        self.summary: dict[str, Any] | None = None
        self._library = c.library()
        self._process = os.getpid()
        self._stream = c.ArrowArrayStream()
        self._calling = threading.Lock()  # held by whoever is inside the library, except to cancel
        self._closing = threading.Lock()
        failure = c.Failure()
        request = self._library.partread_request_new()
        try:
            for name, value in options:
                _check(
                    self._library.partread_request_set(request, _encode(name), _encode(value), failure),
                    failure,
                )
            self._handle: int | None = self._library.partread_run_new(request)
        finally:
            self._library.partread_request_free(request)

    def _call(self, function: Callable[[], int]) -> int:
        """Python runs no signal handler inside a C call, so the main thread has another one make it."""
        if os.getpid() != self._process:
            raise InputError("a stream cannot be read in a child of fork; call read there")
        results: list[int] = []

        def work() -> None:
            with self._calling:
                if self._handle is not None:
                    results.append(function())

        if threading.current_thread() is threading.main_thread():
            thread = threading.Thread(target=work, name="partread", daemon=True)
            try:
                thread.start()
                thread.join()
            except BaseException:
                self.close()
                raise
        else:
            work()
        if not results:
            raise InputError("the stream is closed; call read again")
        return results[0]

    def _start(self, function: Callable[..., int], *arguments: object) -> None:
        """The log is on for this call alone: later, a thread that waits for the GIL could hang an exit."""
        failure = c.Failure()

        def note(_context: int, level: int, message: bytes) -> None:
            if level == c.LOG_WARNING:
                self.warnings.append(_decode(message))

        def logged() -> int:
            log = c.LogFunction(note)
            self._library.partread_run_set_log(self._handle, log, None)
            status = function(self._handle, *arguments, failure)
            self._library.partread_run_set_log(self._handle, None, None)
            return status

        _check(self._call(logged), failure)

    def _take_json(self, text: int | None) -> dict[str, Any]:
        if text is None:
            raise MemoryError
        try:
            return dict(json.loads(ctypes.string_at(text)))
        finally:
            self._library.partread_free(text)

    def describe(self) -> c.ArrowSchema:
        schema = c.ArrowSchema()
        self._start(self._library.partread_run_schema, schema)
        return schema

    def hold(self) -> dict[str, Any]:
        """The saved plan, whose snapshot lasts until close."""
        text = ctypes.c_void_p()
        self._start(self._library.partread_run_hold, text, ctypes.c_size_t(), None)
        return self._take_json(text.value)

    def use_plan(self, plan: dict[str, Any], index: int) -> None:
        text = json.dumps(plan).encode()
        self._start(self._library.partread_run_use_plan, text, len(text), index)

    def use_stream(self, capsule: object) -> None:
        self._start(
            self._library.partread_run_use_stream, c.capsule_pointer(capsule, b"arrow_array_stream"), None
        )

    def complete(self, command: str, *arguments: object) -> dict[str, Any]:
        """Runs a command to its end, and returns the summary."""
        self._start(getattr(self._library, f"partread_run_{command}"), *arguments)
        return self._take_json(self._library.partread_run_summary_json(self._handle))

    def verify(self) -> dict[str, Any]:
        lines: list[bytes] = []

        def note(_context: int, line: bytes) -> int:
            lines.append(line)
            return 0

        summary = self.complete("verify", c.DifferenceFunction(note), None)
        return {**summary, "differences": [json.loads(line) for line in lines]}

    def open_stream(self) -> c.ArrowSchema:
        schema = c.ArrowSchema()
        self._start(self._library.partread_run_stream, self._stream)
        self._stream.get_schema(ctypes.byref(self._stream), schema)
        return schema

    def next_array(self) -> c.ArrowArray | None:
        array, stream, messages = c.ArrowArray(), self._stream, []

        def take() -> int:
            code: int = stream.get_next(ctypes.byref(stream), array)
            if code != 0:
                messages.append(_decode(stream.get_last_error(ctypes.byref(stream))))
            return code

        if code := self._call(take):
            raise {errno.EINVAL: InputError, errno.EIO: OperationalError}.get(code, Error)(messages[0])
        return array if array.release else None

    def close(self) -> None:
        # A child of fork has none of the run's threads, and shares its sockets.
        if os.getpid() != self._process:
            return
        with self._closing:
            if self._handle is None:
                return
            self._library.partread_run_cancel(self._handle)
            with self._calling:
                handle, self._handle = self._handle, None
                if self._stream.release:
                    self._stream.release(ctypes.byref(self._stream))
                    self.summary = self._take_json(self._library.partread_run_summary_json(handle))
                self._library.partread_run_free(handle)

"""The process that keeps a snapshot open for Spark's tasks, and the two sides that talk to it.

The planner sends it a request on standard input, where ps cannot see a password, and gets the saved plan
back. While a task reads, it sends the holder a datagram every second. The holder ends when none has come
for the idle time, or when the process that Spark keeps for the application has gone. A datagram can only
put that off: whether the snapshot is still there is for the database to say.
"""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from partread import _errors, _library
from partread._run import Options, Run

BEAT_SECONDS = 1.0
LOOK_SECONDS = 0.25


@dataclass(frozen=True)
class Holder:
    host: str
    port: int
    token: str
    idle_seconds: float

    def _beat(self) -> None:
        with contextlib.suppress(OSError):
            for family, kind, _, _, address in socket.getaddrinfo(
                self.host, self.port, type=socket.SOCK_DGRAM
            ):
                with contextlib.suppress(OSError), socket.socket(family, kind) as sender:
                    sender.sendto(self.token.encode(), address)

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        """The holder is not idle during this block."""
        is_done = threading.Event()

        def beat() -> None:
            self._beat()
            while not is_done.wait(min(BEAT_SECONDS, self.idle_seconds / 4)):
                self._beat()

        threading.Thread(target=beat, name="partread", daemon=True).start()
        try:
            yield
        finally:
            is_done.set()


@dataclass(frozen=True)
class Held:
    plan: dict[str, Any]
    warnings: list[str]
    holder: Holder | None  # where the slices share a snapshot


def hold(options: Options, host: str, bind_address: str, idle_seconds: float) -> Held:
    """Starts a holder that outlives this process, but not this one's parent."""
    token = secrets.token_hex(16)
    request = {
        "options": options,
        "address": bind_address,
        "token": token,
        "idle": idle_seconds,
        "owner": os.getppid(),
    }
    # The package may be in an archive that only this process has on its path, and the library under the
    # prefix of a virtual environment, which -S leaves.
    places = {"PYTHONPATH": str(Path(__file__).parents[1]), _library.VARIABLE: _library.library()._name}
    done = subprocess.run(
        [sys.executable, "-S", "-m", __name__],
        input=json.dumps(request).encode(),
        stdout=subprocess.PIPE,
        env={**os.environ, **places},
        check=False,
    )
    if not done.stdout:
        raise _errors.OperationalError(
            "the holder ended before it had a plan; see the driver's standard error"
        )
    reply = json.loads(done.stdout)
    if "error" in reply:
        raise getattr(_errors, reply["kind"])(reply["error"])
    holder = Holder(host, reply["port"], token, idle_seconds) if reply["port"] else None
    return Held(reply["plan"], reply["warnings"], holder)


def _birth(process: int) -> str | None:
    """Tells a live process from a later one with the same id."""
    try:
        state, *fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return fields[18] if state != "Z" else None


def _listen(address: str) -> socket.socket:
    try:
        family, kind, _, _, place = socket.getaddrinfo(address, 0, type=socket.SOCK_DGRAM)[0]
        listener = socket.socket(family, kind)
        listener.bind(place)
    except OSError as failure:
        raise _errors.OperationalError(
            f"the holder cannot listen on {address} ({failure}); set spark.driver.bindAddress"
        ) from None
    listener.settimeout(LOOK_SECONDS)
    return listener


def _end_with(owner: int) -> None:
    birth = _birth(owner)
    while birth is not None and _birth(owner) == birth:
        time.sleep(LOOK_SECONDS)
    # The server rolls the transaction back when its connection closes.
    os._exit(0)


def _reply(**members: object) -> None:
    json.dump(members, sys.stdout)
    sys.stdout.flush()
    # The planner waits for the end of the output.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _main() -> None:
    request = json.load(sys.stdin)
    # The planner waits for its child, and so is left with no process to collect later.
    if os.fork() != 0:
        return
    threading.Thread(target=_end_with, args=[request["owner"]], daemon=True).start()
    try:
        run = Run(request["options"])
        plan = run.hold()
        listener = _listen(request["address"]) if plan["snapshot"] == "shared" else None
    except _errors.Error as failure:
        _reply(kind=type(failure).__name__, error=str(failure))
        return
    _reply(plan=plan, warnings=run.warnings, port=listener and listener.getsockname()[1])

    last = time.monotonic()
    while listener is not None and time.monotonic() - last < request["idle"]:
        with contextlib.suppress(TimeoutError):
            if secrets.compare_digest(listener.recv(64), request["token"].encode()):
                last = time.monotonic()
    run.close()


if __name__ == "__main__":
    _main()

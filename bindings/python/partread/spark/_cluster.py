"""Tells the planner what only the application's own process can see.

Spark plans a Python data source in a worker process on the driver's machine, which has no SparkContext.
So the process that registers the source answers on a local socket, and names that in the workers'
environment. A planner that gets no answer guesses, which costs speed and never rows.
"""

import contextlib
import json
import os
import socket
import sys
import threading
import time
import uuid
from dataclasses import asdict, dataclass
from typing import Any

from py4j.java_gateway import get_method

VARIABLE = "PARTREAD_SPARK_DRIVER"
PATIENCE_SECONDS = 60
JOINING_SECONDS = 30
SETTLED_SECONDS = 1.5


@dataclass(frozen=True)
class Cluster:
    cores: int  # of all executors together, each of which has at least one
    host: str  # the driver's machine, as the executors know it
    bind_address: str


def warn(message: str) -> None:
    """Not Python's warnings, which a worker that Spark keeps would give only once."""
    print(f"partread: warning: {message}", file=sys.stderr, flush=True)


def _joined_cores(scala: Any, is_waiting: bool) -> int:
    """Executors join some seconds after a session has started, and not all at once."""
    deadline = time.monotonic() + (JOINING_SECONDS if is_waiting else 0)
    while True:
        found = scala.statusStore().executorList(True)
        executors = [found.apply(n) for n in range(found.size())]
        cores: int = sum(each.totalCores() for each in executors)
        newest = max((each.addTime().getTime() / 1000 for each in executors), default=0)
        if (cores > 0 and time.time() - newest > SETTLED_SECONDS) or time.monotonic() >= deadline:
            return cores
        time.sleep(0.2)


def _look_at_cluster(context: Any) -> dict[str, Any]:
    scala = context._jsc.sc()
    setting = scala.conf().get
    counts = ("executor.instances", "dynamicAllocation.minExecutors", "dynamicAllocation.initialExecutors")
    starting = max(int(setting(f"spark.{name}", "0")) for name in counts)
    asked = max(int(setting("spark.cores.max", "0")), starting * int(setting("spark.executor.cores", "1")))
    is_dynamic = setting("spark.dynamicAllocation.enabled", "false").lower() == "true"
    joined = _joined_cores(scala, is_waiting=not (asked or is_dynamic or scala.isLocal()))
    host = setting("spark.driver.host")
    cores = max(joined, asked) or context.defaultParallelism
    return asdict(Cluster(cores, host, setting("spark.driver.bindAddress", host)))


def _look_at_execution(context: Any) -> str | None:
    jvm = context._jvm
    registry = getattr(getattr(jvm.org.apache.spark.sql.execution, "SQLExecution$"), "MODULE$")
    # Py4J hides the values of a Java map behind Python's method of that name.
    traces = get_method(jvm.java.lang.Thread.getAllStackTraces(), "values")()
    stacks = jvm.java.util.Arrays.deepToString(jvm.java.util.ArrayList(traces).toArray())
    # The one thread that waits for a planner is the one that asks, and it is inside the one execution.
    planning = [stack for stack in stacks.split("], [") if "PythonPlannerRunner.runInPython" in stack]
    executions = list(jvm.java.util.HashMap(registry.executionIdToQueryExecution()))
    if len(planning) != 1 or len(executions) != 1:
        return None
    if "PythonScanBuilder.pushFilters" not in planning[0] or "withNewExecutionId" not in planning[0]:
        return None
    plan = registry.getQueryExecution(executions[0]).analyzed()
    leaves = plan.collectLeaves()
    has_one_scan = leaves.size() == 1 and leaves.head().nodeName() == "DataSourceV2Relation"
    return str(executions[0]) if has_one_scan and plan.subqueriesAll().isEmpty() else None


QUESTIONS = {b"c": _look_at_cluster, b"e": _look_at_execution}


def _answer(planner: socket.socket, context: Any) -> None:
    with planner:
        try:
            planner.settimeout(PATIENCE_SECONDS)
            planner.sendall(json.dumps(QUESTIONS[planner.recv(1)](context)).encode())
        except Exception as failure:
            # Another version of Spark may lack what is asked for.
            warn(f"cannot ask Spark ({failure!r}), so slices may be guessed and filters left to Spark")


def _serve(listener: socket.socket, context: Any) -> None:
    listener.settimeout(PATIENCE_SECONDS)
    with listener:
        while context._jsc is not None:
            with contextlib.suppress(TimeoutError):
                _answer(listener.accept()[0], context)


def announce() -> None:
    """Does nothing in a process with no SparkContext, such as a worker or a client of Spark Connect."""
    module = sys.modules.get("pyspark.core.context")
    context = module and module.SparkContext._active_spark_context
    if context is None or VARIABLE in context.environment:
        return
    name = f"partread-{uuid.uuid4()}"
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"\0{name}")
    listener.listen()
    threading.Thread(target=_serve, args=(listener, context), name="partread", daemon=True).start()
    context.environment[VARIABLE] = name


def _ask(question: bytes) -> Any:
    with contextlib.suppress(KeyError, OSError, ValueError), socket.socket(socket.AF_UNIX) as driver:
        driver.settimeout(PATIENCE_SECONDS)
        driver.connect(f"\0{os.environ[VARIABLE]}")
        driver.sendall(question)
        with driver.makefile("rb") as answer:
            return json.load(answer)
    return None


def cluster() -> Cluster:
    if answer := _ask(b"c"):
        return Cluster(**answer)
    host = os.environ.get("SPARK_LOCAL_IP") or socket.gethostname()
    return Cluster(os.cpu_count() or 1, host, host)


def filtering_execution() -> str | None:
    """The id of the SQL execution that is about to offer filters, if it is sure to have just one scan."""
    answer: str | None = _ask(b"e")
    return answer

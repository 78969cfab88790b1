"""The data source and its readers."""

import contextlib
import json
import math
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.datasource import DataSource, DataSourceReader, Filter, InputPartition
from pyspark.sql.types import StructType

from partread._errors import Error, InputError
from partread._holder import Held, Holder, hold
from partread._options import REPEATED
from partread._run import Options, Run
from partread._stream import Stream, import_schema
from partread.spark import _cluster
from partread.spark._filters import Pushdown, narrow
from partread.spark._types import schemas_for_spark, text_overrides

SLICES_FOR_A_CORE = 2
MOST_SLICES = 10_000
IDLE_SECONDS = 600


@dataclass(repr=False)  # the source may hold a password
class Settings:
    options: Options  # the library's
    idle_seconds: float

    def get(self, name: str) -> str | None:
        return dict(self.options).get(name)


def _anchored(uri: str) -> str:
    """An executor has a working folder of its own, where a relative path would name another file."""
    found = re.fullmatch(r"(sqlite:|csv:|(?![\w+-]+:))(.+)", uri, re.DOTALL)
    return found[1] + os.path.join(os.getcwd(), found[2]) if found else uri


def _parse(given: Mapping[str, str]) -> Settings:
    rest = {name.lower().replace("_", "-"): value for name, value in given.items()}
    if "uri" not in rest or "source" in rest:
        raise InputError('give the source as .option("uri", "postgresql://host/db") or "env:NAME"')
    options = [("source", _anchored(rest.pop("uri")))]
    try:
        idle_seconds = float(rest.pop("idle-timeout", IDLE_SECONDS))
    except ValueError:
        idle_seconds = math.nan
    if not idle_seconds >= 1:
        raise InputError("idle-timeout must be a number of seconds, and at least 1")
    if any(name.partition(".")[0] == "then" for name in rest):
        raise InputError("Spark's tasks cannot run the steps of then; use the DataFrame's own methods")

    # Spark keeps one value for a name, so the second setup is setup.2, which comes before setup.10.
    for key in sorted(rest, key=lambda key: (len(key), key)):
        name = key.partition(".")[0]
        options.append((name if name in REPEATED else key, rest[key]))
    return Settings(options, idle_seconds)


def _describe(options: Options) -> pa.Schema:
    """As the slices of a saved plan have it."""
    with contextlib.closing(Run([*options, ("numbers-as-text", "true")])) as run:
        return import_schema(run.describe())


def _hold(settings: Settings) -> Held:
    cluster = _cluster.cluster()
    options = settings.options
    if settings.get("slices") is None and settings.get("split") != "none":
        options = [*options, ("slices", str(min(cluster.cores * SLICES_FOR_A_CORE, MOST_SLICES)))]
    held = hold(options, cluster.host, cluster.bind_address, settings.idle_seconds)
    for message in held.warnings:
        _cluster.warn(message)
    return held


def _columns(schema: StructType) -> list[tuple[str, Any]]:
    return [(field.name, field.dataType) for field in schema]


@dataclass
class Slice(InputPartition):
    index: int
    plan: dict[str, Any]  # with this slice's SQL alone


@dataclass(frozen=True)
class Loaded:
    """What one load has settled. Spark sends it to every task, so the plan of all slices is compressed."""

    settings: Settings
    holder: Holder | None
    packed_plan: bytes

    @classmethod
    def pack(cls, settings: Settings, held: Held) -> "Loaded":
        return cls(settings, held.holder, zlib.compress(json.dumps(held.plan).encode()))

    def plan(self) -> dict[str, Any]:
        return dict(json.loads(zlib.decompress(self.packed_plan)))


class Reader(DataSourceReader):
    def __init__(self, loaded: Loaded, schema: StructType) -> None:
        self.loaded = loaded
        self.schema = schema

    def partitions(self) -> list[Slice]:
        plan = self.loaded.plan()
        return [Slice(each["index"], {**plan, "slices": [each]}) for each in plan["slices"]]

    def _batches(self, part: Slice) -> Iterator[pa.RecordBatch]:
        # The plan has the SQL, and the file is on the driver's machine.
        options = [(name, value) for name, value in self.loaded.settings.options if name != "query-file"]
        with contextlib.closing(Run(options)) as run:
            run.use_plan(part.plan, part.index)
            stream = Stream(run)
            wanted, found = schemas_for_spark(stream.schema)
            if _columns(found) != _columns(self.schema):
                raise InputError(
                    f"the rows are {found.simpleString()}, and the DataFrame is "
                    f"{self.schema.simpleString()}; load it again, with no schema of your own"
                )
            is_ready = stream.schema.equals(wanted)
            for batch in stream:
                yield batch if is_ready else pa.RecordBatch.from_arrays(batch.columns, schema=wanted)

    def read(self, partition: Slice) -> Iterator[pa.RecordBatch]:
        """Spark drops the output of a task that raises, and a new attempt starts the slice afresh."""
        holder = self.loaded.holder
        try:
            with holder.kept() if holder is not None else contextlib.nullcontext():
                yield from self._batches(partition)
        except Error as failure:
            if holder is None or "snapshot has ended" not in str(failure):
                raise
            raise type(failure)(
                "the DataFrame's snapshot has ended, as it does once no task has read it for idle-timeout, "
                f"which is {holder.idle_seconds:g} s; call load() again"
            ) from None


class FilteringReader(Reader):
    """A class apart, because Spark refuses a reader with pushFilters unless the session has enabled it.

    Spark 4.1 keeps the reader that it last gave filters, and uses it for every scan of that DataFrame, even
    one with other filters or none. So Spark is left to apply all filters itself, and the server applies them
    too in the one execution that they are known to belong to.
    """

    def __init__(self, loaded: Loaded, schema: StructType, execution: str) -> None:
        super().__init__(loaded, schema)
        self.execution = execution
        self.condition = ""

    def pushFilters(self, filters: list[Filter]) -> Iterable[Filter]:
        is_table = self.loaded.settings.get("table") is not None
        self.condition = Pushdown(self.loaded.plan(), self.schema).condition(filters, is_table)
        return filters

    def read(self, partition: Slice) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        if self.condition and task and task.getLocalProperty("spark.sql.execution.id") == self.execution:
            partition = Slice(partition.index, narrow(partition.plan, self.condition))
        return super().read(partition)


class PartreadDataSource(DataSource):
    """Register it with spark.dataSource.register, and read with the format partread.

    Its options are uri, the long flags of the command, and idle-timeout. load takes the snapshot.
    """

    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        settings = _parse(options)
        found = _describe(settings.options)
        if overrides := text_overrides(found):
            settings.options.append(("types", ",".join(filter(None, [settings.get("types"), *overrides]))))
            try:
                found = _describe(settings.options)
            except InputError as failure:
                raise InputError(
                    f"Spark takes uuid, time and interval as text, so leave them out of types ({failure})"
                ) from None
        self._schema = schemas_for_spark(found)[1]
        # Spark makes one object for each load, and may ask it for many readers, which share this snapshot.
        self._loaded = Loaded.pack(settings, _hold(settings))

    @classmethod
    def name(cls) -> str:
        # The only call that Spark makes in the application's own process.
        _cluster.announce()
        return "partread"

    def schema(self) -> StructType:
        return self._schema

    def reader(self, schema: StructType) -> Reader:
        execution = _cluster.filtering_execution()
        if execution is None:
            return Reader(self._loaded, schema)
        return FilteringReader(self._loaded, schema, execution)

"""Arrow's types as Spark's: exact, or refused."""

import pyarrow as pa
from pyspark.sql import types as spark

from partread._errors import InputError

EXACT = {
    pa.bool_(): spark.BooleanType(),
    pa.int8(): spark.ByteType(),
    pa.int16(): spark.ShortType(),
    pa.int32(): spark.IntegerType(),
    pa.int64(): spark.LongType(),
    pa.float32(): spark.FloatType(),
    pa.float64(): spark.DoubleType(),
    pa.string(): spark.StringType(),
    pa.binary(): spark.BinaryType(),
    pa.date32(): spark.DateType(),
    pa.timestamp("us"): spark.TimestampNTZType(),
    pa.timestamp("us", "UTC"): spark.TimestampType(),
}
WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
}
# Spark has no UUID, no interval of both months and days, and by default no time.
AS_TEXT = (pa.binary(16), pa.month_day_nano_interval(), pa.time64("us"))


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _storage(kind: pa.DataType) -> pa.DataType:
    return kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind


def text_overrides(schema: pa.Schema) -> list[str]:
    """Items for the option types, by which the library keeps the server's text of what Spark lacks."""
    items = []
    for field in schema:
        is_list = pa.types.is_list(field.type)
        if _storage(field.type.value_type if is_list else field.type) in AS_TEXT:
            items.append(f"{quote(field.name)}:text{'[]' if is_list else ''}")
    return items


def _for_spark(name: str, kind: pa.DataType) -> tuple[pa.DataType, spark.DataType]:
    if pa.types.is_list(kind):
        element, spark_element = _for_spark(name, kind.value_type)
        return pa.list_(element), spark.ArrayType(spark_element)
    kind = WIDER.get(_storage(kind), _storage(kind))
    if pa.types.is_decimal128(kind):
        return kind, spark.DecimalType(kind.precision, kind.scale)
    if kind not in EXACT:
        raise InputError(
            f"Spark has no type for the column {name}, a {kind}; "
            f"cast it in the query, or set the option types to {quote(name)}:text"
        )
    return kind, EXACT[kind]


def schemas_for_spark(schema: pa.Schema) -> tuple[pa.Schema, spark.StructType]:
    """What the batches must be cast to, and what Spark calls that."""
    arrow, struct = [], spark.StructType()
    for field in schema:
        if field.name in struct.names:
            raise InputError(f"Spark takes no two columns called {field.name}; give one of them an alias")
        kind, spark_kind = _for_spark(field.name, field.type)
        arrow.append(pa.field(field.name, kind))
        struct.add(field.name, spark_kind)
    return pa.schema(arrow), struct

"""Spark's filters as SQL, where the server gives them the meaning that Spark does.

The condition goes around each slice of a finished plan. So the cuts, the snapshot and the checks of the
user's query are the same with and without it.
"""

import datetime
import decimal
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pyspark.sql import datasource as filters
from pyspark.sql import types as spark

from partread.spark._types import quote

OPERATORS = {
    filters.EqualTo: "=",
    filters.EqualNullSafe: "=",
    filters.GreaterThan: ">",
    filters.GreaterThanOrEqual: ">=",
    filters.LessThan: "<",
    filters.LessThanOrEqual: "<=",
}
SEARCHES = {
    filters.StringStartsWith: "position({part} IN {whole}) = 1",
    filters.StringContains: "position({part} IN {whole}) > 0",
    filters.StringEndsWith: "substring({whole} FROM length({whole}) - length({part}) + 1) = {part}",
}
# On its way here, an earlier value passes through Java's older calendar, which lacks some days.
FIRST_YEAR = 1900
MOST_VALUES = 1000
MOST_CHARACTERS = 100_000


def _whole(value: object) -> str | None:
    return str(value) if type(value) is int else None


def _boolean(value: object) -> str | None:
    return str(value) if type(value) is bool else None


def _decimal(value: object) -> str | None:
    return f"{value:f}" if isinstance(value, decimal.Decimal) else None


def _float(value: object) -> str | None:
    """In both systems NaN equals itself and is above infinity, and the two zeros are equal."""
    if type(value) is not float:
        return None
    words = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
    return f"'{words.get(repr(value), repr(value))}'::float8"


def _date(value: object) -> str | None:
    return f"DATE '{value}'" if type(value) is datetime.date and value.year >= FIRST_YEAR else None


def _timestamp(value: object) -> str | None:
    if type(value) is not datetime.datetime or value.tzinfo is not None or value.year < FIRST_YEAR:
        return None
    return f"TIMESTAMP '{value}'"


def _instant(value: object) -> str | None:
    if type(value) is not datetime.datetime or value.tzinfo is None or value.year < FIRST_YEAR:
        return None
    return f"TIMESTAMPTZ '{value}'"


def _bytes_of_text(value: object) -> str | None:
    # Spark's strings need not be UTF-8, and the bytes that are not arrive here as this character.
    if not isinstance(value, str) or "\N{REPLACEMENT CHARACTER}" in value:
        return None
    return f"decode('{value.encode().hex()}', 'hex')"


@dataclass(frozen=True)
class Kind:
    dialect: str
    server_types: str  # a pattern
    spark_types: tuple[type, ...]  # any other means that the option types has changed the values
    literal: Callable[[object], str | None]


WHOLE = (spark.ByteType, spark.ShortType, spark.IntegerType, spark.LongType)
KINDS = (
    Kind("postgresql", "smallint|integer|bigint", WHOLE, _whole),
    Kind("postgresql", r"numeric(\(.*\))?", (spark.DecimalType,), _decimal),
    Kind("postgresql", "real", (spark.FloatType,), _float),
    Kind("postgresql", "double precision", (spark.DoubleType,), _float),
    Kind("postgresql", "boolean", (spark.BooleanType,), _boolean),
    Kind("postgresql", "date", (spark.DateType,), _date),
    Kind("postgresql", r"timestamp(\(\d\))? without time zone", (spark.TimestampNTZType,), _timestamp),
    Kind("postgresql", r"timestamp(\(\d\))? with time zone", (spark.TimestampType,), _instant),
    Kind("postgresql", r"text|character varying(\(\d+\))?", (spark.StringType,), _bytes_of_text),
    Kind("mysql", r"(tiny|small|medium|big)?int(\(\d+\))?( unsigned)?", WHOLE, _whole),
    Kind("sqlite", "int|integer|bigint|smallint", WHOLE, _whole),
)


def _comparison(wanted: Any, column: str, kind: Kind) -> str | None:
    is_list, is_text = isinstance(wanted, filters.In), kind.literal is _bytes_of_text
    values = list(wanted.value) if is_list else [wanted.value]
    literals = [literal for value in values if (literal := kind.literal(value)) is not None]
    # In a long list Spark looks floats up by their bits, which tells the zeros apart.
    if (
        len(literals) != len(values)
        or not 0 < len(values) <= MOST_VALUES
        or (is_list and kind.literal is _float)
    ):
        return None
    # Spark compares text by its UTF-8 bytes, whatever the column's collation and the server's encoding.
    subject = f"convert_to({column}, 'UTF8')" if is_text else column
    if type(wanted) in SEARCHES:
        return SEARCHES[type(wanted)].format(whole=subject, part=literals[0]) if is_text else None
    operator = "IN" if is_list else OPERATORS[type(wanted)]
    condition = f"{subject} {operator} ({', '.join(literals)})"
    if is_text and operator in ("=", "IN") and all(text.isascii() and text.isprintable() for text in values):
        # Implied by the above, and able to use an index. Every server encoding has these characters.
        texts = ("E'" + text.replace("\\", "\\\\").replace("'", "''") + "'" for text in values)
        condition += f" AND {column} IN ({', '.join(texts)})"
    return f"{column} IS NOT NULL AND {condition}" if isinstance(wanted, filters.EqualNullSafe) else condition


class Pushdown:
    def __init__(self, plan: dict[str, Any], schema: spark.StructType) -> None:
        self.plan = plan
        self.kinds: dict[tuple[str, ...], Kind] = {
            (field.name,): kind
            for field, column in zip(schema, plan["columns"], strict=False)
            for kind in KINDS
            if field.name == column["name"]
            and kind.dialect == plan["dialect"]
            and re.fullmatch(kind.server_types, column["type"], re.IGNORECASE)
            and type(field.dataType) in kind.spark_types
        }

    def _condition(self, wanted: Any) -> str | None:
        if isinstance(wanted, filters.Not):
            inner = self._condition(wanted.child)
            return inner and f"NOT ({inner})"
        kind = self.kinds.get(getattr(wanted, "attribute", ()))
        if kind is None:
            return None
        name = wanted.attribute[0]
        column = "pushed." + ("`" + name.replace("`", "``") + "`" if kind.dialect == "mysql" else quote(name))
        if isinstance(wanted, filters.IsNull | filters.IsNotNull):
            return f"{column} IS {'NULL' if isinstance(wanted, filters.IsNull) else 'NOT NULL'}"
        is_known = type(wanted) in (*OPERATORS, *SEARCHES, filters.In)
        return _comparison(wanted, column, kind) if is_known else None

    def condition(self, wanted: list[filters.Filter], is_table: bool) -> str:
        """True of every row that passes the filters. It is empty if the server can apply none of them."""
        # A wrapper need not keep an order. Outside PostgreSQL, one can change the answer of a query.
        if self.plan["ordered"] or not (is_table or self.plan["dialect"] == "postgresql"):
            return ""
        where = ""
        for each in wanted:
            condition = self._condition(each)
            if condition is not None and len(where) + len(condition) <= MOST_CHARACTERS:
                where += f"{' AND ' if where else ''}({condition})"
        return where


def narrow(plan: dict[str, Any], condition: str) -> dict[str, Any]:
    slices = [
        {
            **{name: value for name, value in part.items() if name != "rows"},
            "sql": f"SELECT * FROM (\n{part['sql']}\n) AS pushed WHERE {condition}",
        }
        for part in plan["slices"]
    ]
    return {**plan, "slices": slices}

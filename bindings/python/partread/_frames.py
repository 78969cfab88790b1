"""What the data of pandas, Polars and pyarrow would lose or garble on its way through Arrow's C interface."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from partread._errors import InputError

if TYPE_CHECKING:
    import pyarrow


def _with_index(frame: Any) -> Any:
    """pandas hands over an index only if its values are no even range, so a key could be lost by chance."""
    levels = range(frame.index.nlevels)
    positions = [
        n
        for n in levels
        if frame.index.names[n] is None and frame.index.get_level_values(n).dtype.kind in "iu"
    ]
    if len(positions) == len(levels):
        return frame.reset_index(drop=True)
    try:
        return (frame.droplevel(positions) if positions else frame).reset_index()
    except ValueError:
        raise InputError(
            "the index has the name of a column; rename it, or leave it out with reset_index(drop=True)"
        ) from None


def _checked(reader: pyarrow.RecordBatchReader) -> Iterator[pyarrow.RecordBatch]:
    """A batch is handed over without its types, so a float's bits would be taken for an integer."""
    expected = [(field.name, field.type) for field in reader.schema]
    for batch in reader:
        if [(field.name, field.type) for field in batch.schema] != expected:
            raise InputError("a batch has other columns or types than its reader; cast it to that schema")
        yield batch


def ready_to_write(data: Any) -> Any:
    """No package is imported here: a caller who has its data has done that."""
    arrow, pandas, polars = (sys.modules.get(name) for name in ("pyarrow", "pandas", "polars"))
    if arrow is not None and isinstance(data, arrow.RecordBatchReader):
        return arrow.RecordBatchReader.from_batches(data.schema, _checked(data))
    if pandas is not None and isinstance(data, pandas.DataFrame):
        return _with_index(data)
    if polars is not None and isinstance(data, polars.DataFrame):
        for name, kind in data.schema.items():
            # Polars would hand over their addresses in memory.
            if kind == polars.Object:
                raise InputError(f"column {name} holds Python objects; convert it with map_elements")
    return data


def check_for_polars(schema: pyarrow.Schema) -> None:
    """Polars panics at a wide decimal."""
    import pyarrow

    for field in schema:
        kind = field.type.value_type if pyarrow.types.is_list(field.type) else field.type
        if pyarrow.types.is_decimal256(kind) or pyarrow.types.is_interval(kind):
            raise InputError(
                f"Polars has no type for column {field.name}, which is {kind}; "
                f"keep it with types={{{field.name!r}: 'text'}}"
            )

"""Turns Python's keywords into the library's options."""

import datetime
import decimal
import os
import uuid
from collections.abc import Mapping, Sequence

from partread._errors import InputError
from partread._run import Options

Scalar = str | bool | int | float | decimal.Decimal | datetime.date | datetime.time | uuid.UUID
Value = Scalar | os.PathLike[str] | Sequence[Scalar | None] | Mapping[str, Scalar] | None
Place = str | os.PathLike[str]

# The command takes these once for each item, and the others with commas between the items.
REPEATED = {"exclude-tables", "in-null", "param", "setup", "tables", "target-setup", "then"}
NAMES = {"by", "columns", "ignore-columns", "key", "match-key"}
TYPES = {"in-types", "types"}


def _text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Scalar):
        return str(value)
    raise InputError(f"{name} cannot be of the type {type(value).__name__}; give its text, as to the command")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _item(name: str, value: object) -> str:
    if name == "values":
        return "NULL" if value is None else _quoted(_text(name, value))
    text = _text(name, value)
    return _quoted(text) if name in NAMES and "," in text and not text.startswith('"') else text


def _expand(name: str, value: Value) -> Options:
    if name == "param" and isinstance(value, Mapping):
        if any(not isinstance(key, str) or "=" in key for key in value):
            raise InputError("the name of a param must be text without =")
        value = [f"{key}={_text(f'param {key}', each)}" for key, each in value.items()]
    elif name in TYPES and isinstance(value, Mapping):
        value = [f"{_quoted(_text(name, key))}:{_text(name, each)}" for key, each in value.items()]

    if not isinstance(value, list | tuple) or name not in {*REPEATED, *NAMES, *TYPES, "table", "values"}:
        return [] if value is None else [(name, _text(name, value))]
    # Left out, such an option would choose everything.
    if not value and name in {*NAMES, "table", "tables", "values"}:
        raise InputError(f"{name} is an empty list; give it an item, or None")
    if name == "table":
        return [("add-table" if n > 0 else name, _text(name, each)) for n, each in enumerate(value)]
    if name in REPEATED:
        return [(name, _text(name, each)) for each in value]
    return [(name, ",".join(_item(name, each) for each in value))] if value else []


def options_of(places: Mapping[str, Place], keywords: Mapping[str, Value]) -> Options:
    """The places are the call's first arguments."""
    for name in ("source", "target"):
        if name in keywords:
            raise InputError(f"{name} is not an option here; the places are the first arguments")
    named = {**places, **keywords}
    return [
        option for keyword, value in named.items() for option in _expand(keyword.replace("_", "-"), value)
    ]

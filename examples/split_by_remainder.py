#!/usr/bin/env python3
"""A program for --split custom that deals out a SQLite table's rows by their row id.

    partread read shop.db -t orders --split custom --split-with examples/split_by_remainder.py -n 4

For a server, connect with credentials of the program's own: partread passes none on.
"""

import json
import sqlite3
import sys


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def main() -> None:
    asked = json.load(sys.stdin)
    if asked["interfaceType"] != "sqlite":
        sys.exit(f"this example reads SQLite, not {asked['interfaceType']}")
    names, delimiter = asked["customizedKey"], asked["delimiter"]
    columns = ", ".join(map(quote, names.split(delimiter)))
    rows = sqlite3.connect(asked["interface"].removeprefix("sqlite:")).execute(
        f"SELECT {columns} FROM {quote(asked['table'])} WHERE abs(rowid % ?) = ? "
        f"AND ({asked['excludeCondition'] or 0}) IS NOT TRUE",
        (asked["PartitionsNum"], asked["PartitionID"]),
    )
    json.dump({"bucketRows": [{names: delimiter.join(map(str, row))} for row in rows]}, sys.stdout)


if __name__ == "__main__":
    main()

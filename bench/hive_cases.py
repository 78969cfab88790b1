"""Hive beside its two usual clients, on one Spark Thrift Server."""

import os
import shlex
from collections.abc import Iterator

from lab import BENCH, MILLION, Lab, quote, say, shell
from measure import Figure, Work, both_ways, faster_unsynced, race

PYHIVE = """
import csv, sys
from pyhive import hive
cursor = hive.connect("127.0.0.1", int(sys.argv[1])).cursor(arraysize=10000)
cursor.execute(sys.argv[2])
out = csv.writer(sys.stdout)
out.writerow(column[0] for column in cursor.description)
while rows := cursor.fetchmany():
    out.writerows(rows)
"""


def hive(lab: Lab, runs: int) -> Iterator[Figure]:
    """a partitioned Hive table to a CSV file"""
    python = lab.conda_python("spark", "pyspark=4.1", "pyhive", "thrift")
    if python is None:
        return
    # The tests' options trade Java's speed for a quick start.
    os.environ.setdefault("SPARK_JAVA_OPTIONS", "")
    lab.servers("start", "hive")
    try:
        port = (lab.folder / "servers" / "hive" / "port").read_text().strip()
        pyhive = f"{python} -c {shlex.quote(PYHIVE)} {port}"
        mark = lab.folder / "Hive.loaded"
        if not mark.exists():
            say("loading Hive")
            shell(f"{pyhive} {shlex.quote((BENCH / 'sql' / 'lineitem.hive.sql').read_text())}")
            mark.touch()

        home = quote(next(lab.cache.glob("spark/lib/python3.[0-9][0-9]/site-packages/pyspark")))
        jdbc = f"jdbc:hive2://127.0.0.1:{port}/default;fetchSize=10000"
        beeline = (
            f"SPARK_HOME={home} {home}/bin/beeline -u '{jdbc}' "
            "-n partread --silent=true --incremental=true --outputformat=csv2"
        )
        query = "'SELECT * FROM lineitem'"
        field = {
            **both_ways(Work(f"{lab.partread} read hive://127.0.0.1:{port} -t lineitem -o out.csv", MILLION)),
            "PyHive": Work(f"{pyhive} {query} > out.csv", MILLION),
            "beeline": Work(f"{beeline} -e {query} > out.csv", MILLION),
        }
        times = race(lab, runs, field)
    finally:
        lab.servers("stop", "hive")
    for peer in ("PyHive", "beeline"):
        yield from faster_unsynced("Hive to CSV", times, peer, times[peer], 2)


HIVE_CASES = {"hive": hive}

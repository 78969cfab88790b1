"""The application that spark_cases.py runs. It prints the seconds of each source's runs as JSON."""

import json
import os
import sys
import time
from typing import Any
from urllib.parse import urlsplit

from partread.spark import PartreadDataSource
from pyspark.sql import Observation, SparkSession, functions

SLICES = 4  # partread's default for this cluster
WARM_UPS = 2  # for Java's compiler


def main(url: str, jdbc_driver: str, rows: int, runs: int) -> None:
    spark = SparkSession.builder.config("spark.jars", jdbc_driver).getOrCreate()
    spark.dataSource.register(PartreadDataSource)
    place = urlsplit(url)
    # Tuned as Spark's manual says, and given the key's bounds for nothing.
    jdbc = {
        "url": f"jdbc:postgresql://{place.hostname}:{place.port}{place.path}",
        "driver": "org.postgresql.Driver",
        "user": place.username,
        "password": os.environ["PGPASSWORD"],
        "dbtable": "lineitem",
        "partitionColumn": "l_orderkey",
        "lowerBound": 1,
        "upperBound": rows // 4,
        "numPartitions": SLICES,
        "fetchsize": 10_000,
    }
    sources: dict[str, dict[str, Any]] = {"partread": {"uri": url, "table": "lineitem"}, "jdbc": jdbc}
    times: dict[str, list[float]] = {name: [] for name in sources}
    for _ in range(WARM_UPS + runs):
        for name, options in sources.items():
            seen = Observation()
            start = time.perf_counter()
            frame = spark.read.format(name).options(**options).load()
            # The sink takes every column of every row, and does nothing with them.
            frame.observe(seen, functions.count("*").alias("n")).write.format("noop").mode("append").save()
            times[name].append(time.perf_counter() - start)
            if seen.get["n"] != rows:
                raise SystemExit(f"{seen.get['n']} rows, not {rows}, from {name}")
    spark.stop()
    print(json.dumps({name: seconds[WARM_UPS:] for name, seconds in times.items()}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))

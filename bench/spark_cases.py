"""The Spark data source beside Spark's own JDBC source, on one standalone cluster."""

import json
import shlex
import statistics
from collections.abc import Iterator
from pathlib import Path

from lab import BENCH, ROOT, ROWS, Lab, quote, shell
from measure import Figure, faster

JDBC_DRIVER = "/usr/share/java/postgresql.jar"
# The lab's own user has a password of one SCRAM round, which the JDBC driver refuses.
ROLE = r"""
\getenv password PGPASSWORD
DROP ROLE IF EXISTS spark;
CREATE ROLE spark LOGIN PASSWORD :'password' IN ROLE pg_read_all_data;
"""


def spark(lab: Lab, runs: int) -> Iterator[Figure]:
    """a PostgreSQL table into a Spark cluster of two executors"""
    if lab.conda_python("spark", "pyspark=4.1", "pyhive", "thrift") is None:
        return
    library = Path(shlex.split(lab.partread)[0]).parents[1] / "lib" / "libpartread.so.0"
    url = lab.source("PostgreSQL")
    shell(f"psql -Xq -v ON_ERROR_STOP=1 {url} <<<{shlex.quote(ROLE)}")
    lab.clear_output()
    # The tests' options trade Java's speed for a quick start.
    printed = shell(
        f"SPARK_JAVA_OPTIONS= PARTREAD_LIBRARY={quote(library)} PARTREAD_CACHE={quote(lab.cache)} "
        f"{quote(ROOT / 'scripts' / 'spark-cluster')} cluster python {quote(BENCH / 'spark_job.py')} "
        f"{url.replace('//partread@', '//spark@')} {JDBC_DRIVER} {ROWS} {runs}",
        lab.out,
    )
    times = {name: statistics.median(seconds) for name, seconds in json.loads(printed).items()}
    yield faster("PostgreSQL into Spark", times["partread"], "Spark's JDBC source", times["jdbc"], 1.5)


SPARK_CASES = {"spark": spark}

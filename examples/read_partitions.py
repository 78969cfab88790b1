"""Read a query through ADBC: first as one stream, and then partition by partition.

python read_partitions.py PREFIX/lib/libadbc_driver_partread.so postgresql://db/shop 'SELECT * FROM orders'
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from adbc_driver_manager import dbapi


def count_partition(driver: str, source: str, partition: bytes) -> int:
    """Needs only the descriptor and the source, so it could run on another machine."""
    with dbapi.connect(driver=driver, db_kwargs={"uri": source}) as connection, connection.cursor() as cursor:
        cursor.adbc_read_partition(partition)
        return len(cursor.fetch_arrow_table())


def main(driver: str, source: str, sql: str) -> None:
    with dbapi.connect(driver=driver, db_kwargs={"uri": source}) as connection, connection.cursor() as cursor:
        cursor.adbc_statement.set_options(**{"partread.slices": "4"})
        cursor.execute(sql)
        table = cursor.fetch_arrow_table()
        print(f"{table.num_rows} rows of {', '.join(table.column_names)}")

        # The partitions' snapshot lasts as long as this connection.
        partitions, _ = cursor.adbc_execute_partitions(sql)
        with ThreadPoolExecutor() as pool:
            counts = list(pool.map(partial(count_partition, driver, source), partitions))
        print(f"{sum(counts)} rows in {len(counts)} partitions")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])

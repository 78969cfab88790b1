-- The statements of --evolve and --keep for MySQL and MariaDB.

-- name: keep.latest
SELECT MAX({column}) FROM {table}

-- name: keep.drop
DROP TABLE {table}

-- name: keep.count
-- {low} is the start of the first period that is kept.
SELECT count(*) FROM {table} WHERE {column} < {low} AND CAST({column} AS CHAR) NOT REGEXP '^0000|-00'

-- name: keep.delete
DELETE FROM {table} WHERE {column} < {low} AND CAST({column} AS CHAR) NOT REGEXP '^0000|-00'

-- name: keep.partitions
-- Those that can hold no later row.
SELECT PARTITION_NAME
FROM information_schema.PARTITIONS
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND PARTITION_METHOD = 'RANGE COLUMNS'
    AND CAST(TRIM(BOTH '''' FROM PARTITION_DESCRIPTION) AS DATETIME) <= CAST({low} AS DATETIME)
ORDER BY PARTITION_ORDINAL_POSITION

-- name: keep.partition_stays
-- The first partition also holds the rows with no date.
SELECT 1
FROM {table} PARTITION ({partition.bare})
WHERE {column} <=> NULL OR CAST({column} AS CHAR) REGEXP '^0000|-00'
LIMIT 1

-- name: keep.partition_count
SELECT count(*) FROM {table} PARTITION ({partition.bare})

-- name: keep.drop_partition
ALTER TABLE {table} DROP PARTITION {partition.bare}

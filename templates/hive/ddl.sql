-- What ddl prints for Hive. docs/ddl.md explains each entry.

-- name: parent.range
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) PARTITIONED BY ({period_column} STRING) STORED AS PARQUET;

-- name: parent.list
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) PARTITIONED BY ({column} {type}) STORED AS PARQUET;

-- name: parent.hash
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) CLUSTERED BY ({column}) INTO {count} BUCKETS STORED AS PARQUET;

-- What ddl prints for Hive. docs/ddl-templates.md explains each entry.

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

-- name: for_hive.table
-- Hive does not see files that are put into a table which it manages.
CREATE EXTERNAL TABLE IF NOT EXISTS {table} (
    {columns}
) STORED AS PARQUET;

-- name: for_hive.parent.range
CREATE EXTERNAL TABLE IF NOT EXISTS {table} (
    {columns}
) PARTITIONED BY ({period_column} STRING) STORED AS PARQUET;

-- name: for_hive.parent.list
-- Only a STRING keeps the spelling of the subfolders, and only then can MSCK take NULL's.
CREATE EXTERNAL TABLE IF NOT EXISTS {table} (
    {columns}
) PARTITIONED BY ({column} STRING) STORED AS PARQUET;
ALTER TABLE {table} PARTITION COLUMN ({column} STRING);

-- name: for_hive.partition.list
-- MSCK refuses a name with an escaped character.
ALTER TABLE {table} ADD IF NOT EXISTS PARTITION ({column} = {value.string});

-- name: for_hive.discover.list
MSCK REPAIR TABLE {table};
ALTER TABLE {table} PARTITION COLUMN ({column} {type});

-- name: for_spark.table
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) USING parquet;

-- name: for_spark.parent.range
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) USING parquet PARTITIONED BY ({period_column} STRING);

-- name: for_spark.parent.list
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) USING parquet PARTITIONED BY ({column} {type});

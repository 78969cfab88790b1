-- What ddl prints for SQL Server. docs/ddl-templates.md explains each entry.

-- name: parent.range
-- A partition starts at each period or value. The first, before them all, has NULL.
IF NOT EXISTS (SELECT 1 FROM sys.partition_functions WHERE name = {table.bare_string})
CREATE PARTITION FUNCTION {table.bare} ({type}) AS RANGE RIGHT FOR VALUES ();
GO
IF NOT EXISTS (SELECT 1 FROM sys.partition_schemes WHERE name = {table.bare_string})
CREATE PARTITION SCHEME {table.bare} AS PARTITION {table.bare} ALL TO ([PRIMARY]);
GO
IF OBJECT_ID({table.string}, N'U') IS NULL
CREATE TABLE {table} (
    {columns}
) ON {table.bare} ({column});
GO

-- name: parent.list
IF NOT EXISTS (SELECT 1 FROM sys.partition_functions WHERE name = {table.bare_string})
CREATE PARTITION FUNCTION {table.bare} ({type}) AS RANGE RIGHT FOR VALUES ();
GO
IF NOT EXISTS (SELECT 1 FROM sys.partition_schemes WHERE name = {table.bare_string})
CREATE PARTITION SCHEME {table.bare} AS PARTITION {table.bare} ALL TO ([PRIMARY]);
GO
IF OBJECT_ID({table.string}, N'U') IS NULL
CREATE TABLE {table} (
    {columns}
) ON {table.bare} ({column});
GO

-- name: partition.range
IF NOT EXISTS (\
    SELECT 1 \
    FROM sys.partition_range_values v \
    JOIN sys.partition_functions f ON f.function_id = v.function_id \
    WHERE f.name = {table.bare_string} AND TRY_CAST(v.value AS {type}) = {low}\
)
BEGIN
  ALTER PARTITION SCHEME {table.bare} NEXT USED [PRIMARY];
  ALTER PARTITION FUNCTION {table.bare}() SPLIT RANGE ({low});
END;
GO

-- name: partition.list
IF NOT EXISTS (\
    SELECT 1 \
    FROM sys.partition_range_values v \
    JOIN sys.partition_functions f ON f.function_id = v.function_id \
    WHERE f.name = {table.bare_string} AND TRY_CAST(v.value AS {type}) = {value}\
)
BEGIN
  ALTER PARTITION SCHEME {table.bare} NEXT USED [PRIMARY];
  ALTER PARTITION FUNCTION {table.bare}() SPLIT RANGE ({value});
END;
GO

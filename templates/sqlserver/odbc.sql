-- What the ODBC driver sends to SQL Server. docs/dialects.md explains each entry.

-- name: table
SELECT
    SCHEMA_NAME(o.schema_id),
    o.name,
    CASE o.type WHEN 'V' THEN 1 ELSE 0 END,
    OBJECT_DEFINITION(o.object_id),
    (SELECT SUM(p.rows) FROM sys.partitions p WHERE p.object_id = o.object_id AND p.index_id < 2)
FROM sys.objects o
WHERE o.object_id = OBJECT_ID(N{name}) AND o.type IN ('U', 'V')

-- name: indexes
SELECT i.name, i.is_primary_key, i.is_unique, COL_NAME(c.object_id, c.column_id)
FROM sys.indexes i
JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.object_id = OBJECT_ID(N{name})
    AND i.type IN (1, 2)
    AND i.has_filter = 0
    AND i.is_disabled = 0
    AND c.key_ordinal > 0
ORDER BY 2 DESC, 1, c.key_ordinal

-- The statements of --evolve and --keep for PostgreSQL.

-- name: keep.latest
SELECT MAX({column}) FROM {table}

-- name: keep.drop
DROP TABLE {table}

-- name: keep.count
-- {low} is the start of the first period that is kept.
SELECT count(*) FROM {table} WHERE {column} < {low} AND isfinite({column})

-- name: keep.delete
DELETE FROM {table} WHERE {column} < {low} AND isfinite({column})

-- name: keep.partitions
-- Those that can hold no later row.
SELECT relname
FROM pg_inherits
JOIN pg_class c ON c.oid = inhrelid
JOIN pg_namespace n ON n.oid = relnamespace
WHERE inhparent = to_regclass({table.string})
    AND nspname = {schema.string}
    AND substring(
        pg_get_expr(relpartbound, c.oid) FROM '^FOR VALUES FROM [(]''[0-9][^'']*''[)] TO [(]''([0-9]{4}-[^'']*)''[)]$'
    )::timestamptz <= {low}::timestamptz
ORDER BY 1

-- name: keep.partition_count
SELECT count(*) FROM {partition}

-- name: keep.drop_partition
-- A foreign key to the parent would keep it from being dropped.
ALTER TABLE {table} DETACH PARTITION {partition};
DROP TABLE {partition}

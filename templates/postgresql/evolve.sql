-- The statements of --evolve and --keep for PostgreSQL.

-- name: keep.span
SELECT MIN({column}), MAX({column}), count(*) - count({column}) FROM {table}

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
        pg_get_expr(relpartbound, c.oid)
        FROM '^FOR VALUES FROM [(]''[0-9][^'']*''[)] TO [(]''([0-9]{4}-[^'']*)''[)]$'
    )::timestamptz <= {low}::timestamptz
ORDER BY 1

-- name: keep.partition_count
SELECT count(*) FROM {partition}

-- name: keep.drop_partition
-- A foreign key to the parent would keep it from being dropped.
ALTER TABLE {table} DETACH PARTITION {partition};
DROP TABLE {partition}

-- name: evolve
ALTER TABLE {table} {clauses}

-- name: evolve.columns
-- Each column's name, what may be done to it, and a text. It is "sized" if its type may be widened, and then
-- the text follows the new type. It is "labelled" if it is an enum, and then the text is its type. It
-- "loosens" if it can take NULL, and is "indexed" if it must keep a type that an index takes. It is
-- "unfilled" if no default or trigger can give it a value.
SELECT
    attname,
    concat_ws(
        ' ',
        CASE
            WHEN 'e' IN (t.typtype, e.typtype) THEN 'labelled'
            WHEN t.typnamespace = 'pg_catalog'::regnamespace
                AND t.typname ~ '^(int[248]|float[48]|numeric|varchar|bpchar|date|time|timestamp(tz)?)$'
                THEN 'sized'
        END,
        CASE WHEN attidentity = '' AND NOT EXISTS (
            SELECT FROM pg_index
            WHERE indrelid = attrelid AND (indisprimary OR indisreplident) AND attnum = ANY (indkey)
        ) AND NOT t.typnotnull THEN 'loosens' END,
        CASE WHEN NOT atthasdef AND t.typdefault IS NULL AND NOT EXISTS (
            SELECT FROM pg_trigger WHERE tgrelid = attrelid AND tgtype & 6 = 6
        ) THEN 'unfilled' END
    ),
    CASE
        WHEN e.typtype = 'e' THEN e.oid::regtype::text
        WHEN t.typtype = 'e' THEN t.oid::regtype::text
        ELSE (
            SELECT ' COLLATE ' || collnamespace::regnamespace || '.' || quote_ident(collname)
            FROM pg_collation c
            WHERE c.oid = attcollation AND attcollation <> t.typcollation
        )
    END
FROM pg_attribute
JOIN pg_type t ON t.oid = atttypid
LEFT JOIN pg_type e ON e.oid = t.typelem
WHERE attrelid = to_regclass({table.string}) AND attnum > 0 AND attgenerated = ''

-- name: evolve.add
ADD COLUMN {name} {type}

-- name: evolve.widen
ALTER COLUMN {name} TYPE {type}

-- name: evolve.loosen
ALTER COLUMN {name} DROP NOT NULL

-- name: evolve.labels
SELECT enumlabel FROM pg_enum WHERE enumtypid = {type.string}::regtype ORDER BY enumsortorder

-- name: evolve.label
ALTER TYPE {type} ADD VALUE IF NOT EXISTS {label} AFTER {neighbour}

-- name: evolve.first_label
ALTER TYPE {type} ADD VALUE IF NOT EXISTS {label} BEFORE {neighbour}

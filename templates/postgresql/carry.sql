-- How a new table of PostgreSQL gets its types and sequences. docs/ddl-templates.md explains each entry.

-- name: find.enum
SELECT 1
FROM pg_type t
JOIN pg_namespace n ON n.oid = typnamespace
WHERE nspname = {part.schema}
    AND typname = {part.bare_string}
    AND typtype = 'e'
    AND ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
        = ARRAY[{body}]::text[]

-- name: find.domain
SELECT 1
FROM pg_type t
JOIN pg_namespace n ON n.oid = typnamespace
WHERE nspname = {part.schema} AND typname = {part.bare_string} AND typtype = 'd' AND {domain} = {signature}

-- name: find.sequence
SELECT 1
FROM pg_class
JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = {part.schema} AND relname = {part.bare_string} AND relkind = 'S'

-- name: add.identity
ALTER TABLE {table} ALTER {column} SET NOT NULL,
    ALTER {column} ADD GENERATED {timing} AS IDENTITY (SEQUENCE NAME {part} {body})

-- name: add.serial
CREATE SEQUENCE {unless_there}{part} {body} OWNED BY {table}.{column};
ALTER TABLE {table} ALTER {column} SET DEFAULT nextval({part.string})

-- name: add.position
-- Past the source's last number, and in its own steps past the column's values. It never goes back.
SELECT setval(seqrelid, far::bigint)
FROM pg_sequence,
    LATERAL (SELECT coalesce({last}, seqstart::numeric - seqincrement) AS base) b,
    LATERAL (
        SELECT CASE WHEN seqincrement > 0 THEN max(value) ELSE min(value) END AS extreme
        FROM (SELECT {counted} AS value FROM {table}) v
        WHERE NOT seqcycle AND value BETWEEN seqmin AND seqmax
    ) e,
    LATERAL (SELECT base + greatest(floor((extreme::numeric - base) / seqincrement), 0) * seqincrement
        AS far) f
WHERE seqrelid = coalesce({sequence}, pg_get_serial_sequence({table.string}, {column.string}))::regclass
    AND (far - coalesce(pg_sequence_last_value(seqrelid),
        seqstart::numeric - seqincrement)) * seqincrement > 0

-- What a load asks PostgreSQL about the place of its new tables. docs/ddl-templates.md explains each entry.

-- name: stage.list
-- A type may be in another schema than its table.
SELECT name, kind, nspname
FROM (
    SELECT relname, CASE relkind WHEN 'S' THEN 'sequence' ELSE 'table' END, relnamespace
    FROM pg_class
    WHERE relname LIKE {pattern} ESCAPE '!' AND relkind IN ('r', 'p', 'S')
    UNION ALL
    SELECT typname, 'type', typnamespace
    FROM pg_type
    WHERE typname LIKE {pattern} ESCAPE '!' AND typtype IN ('e', 'd')
) found (name, kind, namespace)
JOIN pg_namespace n ON n.oid = namespace
ORDER BY kind <> 'table', name

-- name: stage.alone
-- Before an index that is built beside as many others as there are jobs.
SET LOCAL max_parallel_maintenance_workers = 0

-- name: names
SELECT relname
FROM pg_class
JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = {schema.string}
UNION ALL
SELECT typname
FROM pg_type
JOIN pg_namespace n ON n.oid = typnamespace
WHERE nspname = {schema.string} AND typrelid = 0 AND typelem = 0

-- name: unique_keys
SELECT relname, indexrelid::text, indisprimary::int, attname
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
JOIN pg_index ON indrelid = c.oid
CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k (number, place)
LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number
WHERE nspname = {schema.string}
    AND relname = {table.bare_string}
    AND indisunique
    AND indpred IS NULL
    AND place <= indnkeyatts
ORDER BY indisprimary DESC, indexrelid, place

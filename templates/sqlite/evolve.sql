-- The statements of --evolve and --keep for SQLite.

-- name: keep.span
SELECT MIN({column}), MAX({column}), count(*) - count({column}) FROM {table}

-- name: keep.drop
DROP TABLE {table}

-- name: evolve
ALTER TABLE {table} {clauses}

-- name: evolve.singly
-- A statement has only one clause.
true

-- name: evolve.columns
-- Any text may have a check for its labels. No size is enforced, so no type is widened.
SELECT
    name,
    iif(pk, '', 'loosens') || iif(type = 'TEXT', ' labelled', '') || iif(dflt_value IS NULL, ' unfilled', ''),
    NULL
FROM pragma_table_info({table.bare_string}, {schema.string})

-- name: evolve.add
ADD COLUMN {name} {type}

-- name: evolve.definition
SELECT schema_version + 1, sql
FROM pragma_schema_version, sqlite_master
WHERE type = 'table' AND name = {table.bare_string} COLLATE NOCASE AND {schema.string} = 'main'

-- name: evolve.rewrite
-- SQLite's own procedure for a change that leaves the stored rows as they are.
PRAGMA writable_schema = ON;
UPDATE sqlite_master SET sql = {definition.string}
WHERE type = 'table' AND name = {table.bare_string} COLLATE NOCASE;
PRAGMA schema_version = {version};
PRAGMA writable_schema = RESET

-- The statements of --mode mirror for MySQL and MariaDB, and of loads along foreign keys. t is the table, and
-- w a work table.

-- name: links
-- A row for each column of each foreign key from or to a table in {schemas}: the key's name, the schema and
-- name of its table and of the one that it refers to, the column in each, and 1 if a delete, and then an
-- update, is passed on.
SELECT
    k.CONSTRAINT_NAME, k.TABLE_SCHEMA, k.TABLE_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME,
    COLUMN_NAME, REFERENCED_COLUMN_NAME, deletes, updates
FROM information_schema.KEY_COLUMN_USAGE k
JOIN (
    SELECT DISTINCT
        SHA2(CONCAT(CONSTRAINT_SCHEMA, '/', TABLE_NAME, '/', CONSTRAINT_NAME), 256) AS id,
        DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') AS deletes,
        UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION') AS updates
    FROM information_schema.REFERENTIAL_CONSTRAINTS
) r ON id = SHA2(CONCAT(k.TABLE_SCHEMA, '/', k.TABLE_NAME, '/', k.CONSTRAINT_NAME), 256)
WHERE @@foreign_key_checks
    AND REFERENCED_TABLE_NAME IS NOT NULL
    AND (k.TABLE_SCHEMA IN ({schemas}) OR REFERENCED_TABLE_SCHEMA IN ({schemas}))
ORDER BY id, ORDINAL_POSITION

-- name: links.reached
-- A row that refers to one whose key is in the work table, and that the condition {staying} holds for.
SELECT {reference}
FROM {referring} t
JOIN {table} p ON {reference.match}
WHERE ({key.referred}) IN (SELECT {key} FROM {work}) AND {staying}
LIMIT 1
LOCK IN SHARE MODE

-- name: links.left_behind
-- A row that refers to a value which the work table changes.
SELECT {reference}
FROM {referring} t
JOIN {table} p ON {reference.match}
JOIN {work} w ON {key.match}
WHERE ({referred.match}) IS NOT TRUE
LIMIT 1
LOCK IN SHARE MODE

-- name: links.reached_by_any
SELECT {reference}
FROM {referring} t
JOIN {table} p ON {reference.match}
LIMIT 1
LOCK IN SHARE MODE

-- name: apply.try
-- Where a unique value is in the way, changes are taken back and made in another way.
SAVEPOINT partread_apply

-- name: apply.undo
ROLLBACK TO SAVEPOINT partread_apply

-- name: apply.keep
RELEASE SAVEPOINT partread_apply

-- name: work.count
SELECT count(*) FROM {work}

-- name: merge.count
SELECT count(*) FROM {table} t JOIN {work} w ON {match}
LOCK IN SHARE MODE

-- name: mirror.count
-- {scope} is the condition for the rows that the mirror answers for.
SELECT count(*) FROM {table} WHERE {scope}
LOCK IN SHARE MODE

-- name: mirror.values
-- Two routing values are enough to show that a table is not that of one.
SELECT DISTINCT {column} FROM {table} LIMIT 2

-- name: mirror.trigger
-- A row if the table has a trigger.
SELECT 1
FROM information_schema.TRIGGERS
WHERE EVENT_OBJECT_SCHEMA = {schema.string} AND EVENT_OBJECT_TABLE = {table.bare_string}
LIMIT 1

-- name: mirror.null_key
SELECT 1 FROM {work} WHERE {key.has_null} LIMIT 1

-- name: mirror.drop_null_keys
DELETE FROM {table} WHERE ({key.has_null}) AND {scope}

-- name: work.append
INSERT INTO {table} ({names}) SELECT {names} FROM {work}

-- name: work.drop
DROP TEMPORARY TABLE {work}

-- name: mirror.range
{column} >= {low} AND {column} < {high}

-- name: mirror.gone
-- Notes the keys that the work table lacks.
INSERT INTO {gone} ({key})
SELECT {key.stored}
FROM {table} t
WHERE {scope} AND NOT EXISTS (SELECT 1 FROM {work} w WHERE {match})

-- name: mirror.delete
-- An alias would need a default database.
DELETE {table} FROM {table} JOIN {work} USING ({key})

-- name: mirror.same
-- One column's part of {same}. A float's bytes are only six digits, and a collation ignores some of a text's.
t.{name} <=> {work.bare}.{name} AND CAST(t.{name} AS BINARY) <=> CAST({work.bare}.{name} AS BINARY)

-- name: mirror.drop_equal
DELETE {work} FROM {table} t JOIN {work} ON {match.work} WHERE {same}

-- name: mirror.differing
SELECT {key.stored} FROM {table} t JOIN {work} ON {match.work} WHERE NOT ({same}) LIMIT 1 LOCK IN SHARE MODE

-- name: mirror.print
-- One column's part of {prints}, by which rows with no key are compared. A sort sees only the start of a
-- long value.
IFNULL(SHA2({name}, 256), '-'),

-- name: mirror.print.float
IFNULL(SHA2({name} + 0e0, 256), '-'),

-- name: mirror.unequal
SELECT 1
FROM (
    (SELECT SHA2(CONCAT({prints} ''), 256) AS print, 1 AS side FROM {table} WHERE {scope} LOCK IN SHARE MODE)
    UNION ALL
    SELECT SHA2(CONCAT({prints} ''), 256), -1 FROM {work}
) both_sides
GROUP BY print
HAVING SUM(side) <> 0
LIMIT 1

-- name: park.columns
-- Those that a unique index covers, and NULL for an expression.
SELECT COLUMN_NAME
FROM information_schema.STATISTICS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string} AND NOT NON_UNIQUE

-- name: park.changed
-- A unique column's assignment of the value {parked}, which no row has, in a row that changes or that goes.
t.{name} = IF(t.{name} <=> w.{name}, t.{name}, {parked})

-- name: park.gone
t.{name} = {parked}

-- name: park.null
NULL

-- name: park.span
SELECT GREATEST(MAX({column}), (SELECT MAX({column}) FROM {work})) - MIN({column}) + 1 FROM {table}

-- name: park.number
t.{name} + {span}

-- name: park.date
t.{name} + INTERVAL 4000 YEAR

-- name: park.text
LEFT(SHA2(RAND(), 256), {length})

-- name: park.uuid
UUID()

-- name: park.binary
LEFT(UNHEX(SHA2(RAND(), 256)), {length})

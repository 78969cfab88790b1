-- The statements that apply changes to MySQL and MariaDB. docs/follow.md explains the way.

-- name: follow.schema
SELECT DATABASE()

-- name: follow.progress
SELECT run, id, state FROM {tickets} WHERE id IN ({id}, {id.tables})

-- name: follow.others
SELECT o.state, t.state
FROM {tickets} t
JOIN {tickets} o ON o.id LIKE 'follow %' AND substr(o.id, 7) = substr(t.id, 7)
WHERE t.id LIKE 'tables %' AND t.id <> {id.tables}

-- name: follow.start
INSERT INTO {tickets} VALUES ({id}, 1, '', {state})

-- name: follow.advance
UPDATE {tickets} SET run = run + 1, state = {state} WHERE id = {id} AND run = {seen}

-- name: follow.tables
DELETE FROM {tickets} WHERE id = {id.tables};
INSERT INTO {tickets} VALUES ({id.tables}, 1, '', {state})

-- name: follow.forget
DELETE FROM {tickets} WHERE id IN ({id}, {id.tables})

-- name: follow.hold
-- Keeps the values that changed rows take from those that they replace.
INSERT INTO {held} ({held.names}) SELECT {held.values} FROM {work} w JOIN {table} t ON {match}

-- name: follow.hold.range
INSERT INTO {held} ({held.names})
SELECT {held.values} FROM {work} w JOIN {table} t ON {match} WHERE t.{column} >= {low} AND t.{column} < {high}

-- name: follow.refill
INSERT INTO {table} ({names}) SELECT {values} FROM {work} w JOIN {held} h ON {held.match}

-- name: follow.delete
-- An alias would need a default database.
DELETE {table} FROM {work} JOIN {table} USING ({key})

-- name: follow.delete.range
DELETE {table} FROM {work} JOIN {table} USING ({key}) WHERE {table}.{column} >= {low} AND {table}.{column} < {high}

-- name: follow.work
-- Aria keeps no undo log, so it is quicker to fill. Where this is refused, merge.begin is used.
CREATE TEMPORARY TABLE {work} (KEY ({key.indexed_alone}))
/*M! ENGINE Aria TRANSACTIONAL 0 */ /*!80000 ENGINE InnoDB */
SELECT {names}
FROM {table}
LIMIT 0

-- name: follow.drop
-- It is made anew each time, since TRUNCATE would commit, and DELETE takes each row.
DROP TEMPORARY TABLE {work}

-- name: follow.rest
SET SESSION foreign_key_checks = 0

-- name: follow.shape
-- A text that changes with the table's columns.
SELECT SUM(CRC32(CONCAT_WS(' ', ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, EXTRA)))
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string}

-- name: follow.fitness
-- A row with what is wrong with the table, or with NULL if it has keys or triggers that must rest.
SELECT 'has a trigger, which would take each update for a delete and an insert; drop that'
FROM information_schema.TRIGGERS
WHERE EVENT_OBJECT_SCHEMA = {schema.string} AND EVENT_OBJECT_TABLE = {table.bare_string}

-- name: changed
SELECT ROW_COUNT()

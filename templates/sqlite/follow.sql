-- The statements that apply changes to SQLite. docs/follow.md explains the way.

-- name: follow.schema
SELECT 'main'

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

-- name: follow.refill
INSERT OR ABORT INTO {table} ({names}) SELECT {values} FROM {work} w JOIN {held} h ON {held.match}

-- name: follow.delete
DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {work})

-- name: follow.empty
DELETE FROM {work}

-- name: follow.rest
PRAGMA foreign_keys = OFF

-- name: follow.shape
-- A text that changes with the table's columns.
SELECT group_concat(quote(name) || quote(type) || hidden) FROM pragma_table_xinfo({table.bare_string}, {schema.string})

-- name: follow.fitness
-- A row with what is wrong with the table, or with NULL if it has keys or triggers that must rest.
SELECT 'has a trigger, which would take each update for a delete and an insert; drop that'
FROM {schema}.sqlite_master
WHERE type = 'trigger' AND tbl_name = {table.bare_string} COLLATE NOCASE

-- name: changed
SELECT changes()

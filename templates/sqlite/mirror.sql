-- The statements of --mode mirror for SQLite, and of loads along foreign keys. t is the table, and w a work
-- table.

-- name: links
-- A row for each column of each foreign key from or to a table in {schemas}: the key's name, the schema and
-- name of its table and of the one that it refers to, the column in each, and 1 if a delete, and then an
-- update, is passed on.
SELECT
    'to ' || k."table" || ' (' || (k.id + 1) || ')', t.schema, t.name, t.schema, k."table", k."from",
    coalesce(
        k."to", (SELECT name FROM pragma_table_info(k."table", t.schema) WHERE pk = k.seq + 1)
    ) AS referred,
    f.foreign_keys AND k.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT'),
    f.foreign_keys AND k.on_update IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
FROM pragma_foreign_keys f, pragma_table_list t, pragma_foreign_key_list(t.name, t.schema) k
WHERE t.schema IN ({schemas})
    AND t.type = 'table'
    AND EXISTS (SELECT 1 FROM pragma_table_info(k."table", t.schema) WHERE name = referred COLLATE NOCASE)
ORDER BY t.schema, t.name, k.id, k.seq

-- name: links.unenforced
-- No key is checked unless foreign_keys is on, so partread looks for a row that breaks one.
true

-- name: circular.orphan
SELECT {reference}
FROM {referring} t
LEFT JOIN {referred} p ON {reference.match}
WHERE {reference.is_given} AND p.{referred.column} IS NULL
LIMIT 1

-- name: links.reached
-- A row that refers to one whose key is in the work table, and that the condition {staying} holds for.
SELECT {reference}
FROM {referring} t
JOIN {table} p ON {reference.match}
WHERE ({key.referred}) IN (SELECT {key} FROM {work}) AND {staying}
LIMIT 1

-- name: links.left_behind
-- A row that refers to a value which the work table changes.
SELECT {reference}
FROM {referring} t
JOIN {table} p ON {reference.match}
JOIN {work} w ON {key.match}
WHERE ({referred.match}) IS NOT TRUE
LIMIT 1

-- name: links.reached_by_any
SELECT {reference}
FROM {referring} t
JOIN {table} p ON {reference.match}
LIMIT 1

-- name: links.staying
({key.stored}) NOT IN (SELECT {key} FROM {work} WHERE NOT ({key.has_null}))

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

-- name: mirror.count
-- {scope} is the condition for the rows that the mirror answers for.
SELECT count(*) FROM {table} WHERE {scope}

-- name: mirror.values
-- Two routing values are enough to show that a table is not that of one.
SELECT DISTINCT {column} FROM {table} LIMIT 2

-- name: mirror.trigger
-- A row if the table may have a trigger. The catalog has no index, so one answer serves all tables.
SELECT 1 FROM {schema}.sqlite_master WHERE type = 'trigger' LIMIT 1

-- name: mirror.null_key
SELECT 1 FROM {work} WHERE {key.has_null} LIMIT 1

-- name: mirror.drop_null_keys
DELETE FROM {table} WHERE ({key.has_null}) AND {scope}

-- name: work.append
INSERT OR ABORT INTO {table} ({names}) SELECT {names} FROM {work}

-- name: work.drop
DROP TABLE {work}

-- name: mirror.gone
-- Notes the keys that the work table lacks.
INSERT INTO {gone} ({key}) SELECT {key.stored} FROM {table} t LEFT JOIN {work} w ON {match} WHERE {absent}

-- name: mirror.delete
DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {work})

-- name: mirror.same
-- One column's part of {same}.
(t.{name} IS w.{name} COLLATE BINARY AND typeof(t.{name}) = typeof(w.{name}))

-- name: mirror.drop_equal
DELETE FROM {work} WHERE ({key}) IN (SELECT {key.values} FROM {work} w JOIN {table} t ON {match} WHERE {same})

-- name: mirror.copy_unequal
INSERT INTO {unequal} ({names})
SELECT {values}
FROM {work} w
LEFT JOIN {table} t ON {match} AND {same}
WHERE {unmatched}

-- name: mirror.differing
SELECT {key.values} FROM {work} w JOIN {table} t ON {match} WHERE NOT ({same}) LIMIT 1

-- name: mirror.print
-- One column's part of {prints}, by which rows with no key are compared. quote ends a text at a NUL.
(iif(typeof({name}) = 'text', hex({name}) || 't', quote({name})) || ',') ||

-- name: mirror.unequal
SELECT 1
FROM (SELECT {prints} '' AS print, 1 AS side FROM {table} UNION ALL SELECT {prints} '', -1 FROM {work})
GROUP BY print
HAVING sum(side) <> 0
LIMIT 1

-- name: park.columns
-- Those that a unique index covers, and NULL for an expression.
SELECT c.name
FROM pragma_index_list({table.bare_string}, {schema.string}) i, pragma_index_info(i.name, {schema.string}) c
WHERE i."unique"
UNION
SELECT name FROM pragma_table_info({table.bare_string}, {schema.string}) WHERE pk

-- name: park.changed
-- A unique column's assignment of the value {parked}, which no row has, in a row that changes or that goes.
{name} = iif(t.{name} IS w.{name}, t.{name}, {parked})

-- name: park.gone
{name} = {parked}

-- name: park.null
NULL

-- name: park.span
SELECT max(max({column}), (SELECT max({column}) FROM {work})) - min({column}) + 1 FROM {table}

-- name: park.number
t.{name} + {span}

-- name: park.date
hex(randomblob(16)) || 'x'

-- name: park.text
substr(hex(randomblob(16)), 1, {length})

-- name: park.binary
randomblob(16)

-- name: park.other
randomblob(16)

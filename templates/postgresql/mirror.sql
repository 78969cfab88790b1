-- The statements of --mode mirror for PostgreSQL, and of loads along foreign keys. t is the table, and w a
-- work table.

-- name: links
-- A row for each column of each foreign key from or to a table in {schemas}: the key's name, the schema and
-- name of its table and of the one that it refers to, the column in each, and 1 if a delete, and then an
-- update, is passed on. A partition's own key also counts for its root. An heir has no columns.
WITH link(name, child, parent, id, columns, referred, deletes, updates) AS (
    SELECT conname, child, parent, k.oid, conkey, confkey, confdeltype IN ('c', 'n', 'd'),
        confupdtype IN ('c', 'n', 'd')
    FROM pg_constraint k,
        LATERAL (SELECT conrelid UNION SELECT pg_partition_root(conrelid) WHERE conparentid = 0) c(child),
        LATERAL (SELECT confrelid UNION SELECT pg_partition_root(confrelid) WHERE conparentid = 0) p(parent)
    WHERE contype = 'f'
    UNION ALL
    SELECT relname, inhrelid, inhparent, NULL, '{NULL}', '{NULL}', true, false
    FROM pg_inherits
    JOIN pg_class h ON h.oid = inhrelid
    WHERE NOT relispartition AND relkind IN ('r', 'f')
)
SELECT
    link.name, cn.nspname, c.relname, pn.nspname, p.relname,
    (SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = pair.own),
    (SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = pair.other),
    deletes::int, updates::int
FROM link
JOIN pg_class c ON c.oid = child
JOIN pg_namespace cn ON cn.oid = c.relnamespace
JOIN pg_class p ON p.oid = parent
JOIN pg_namespace pn ON pn.oid = p.relnamespace
LEFT JOIN pg_constraint k ON k.oid = id,
    unnest(columns, referred) WITH ORDINALITY pair(own, other, place)
WHERE cn.nspname IN ({schemas}) OR pn.nspname IN ({schemas})
ORDER BY child, parent, id, place

-- name: links.reached
-- A row that refers to one whose key is in the work table, and that the condition {staying} holds for.
WITH found AS MATERIALIZED (
    SELECT {reference}
    FROM {referring} t
    JOIN {table} p ON {reference.match}
    WHERE ({key.referred}) IN (SELECT {key} FROM {work}) AND {staying}
)
SELECT *
FROM found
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
NOT EXISTS (SELECT FROM {work} w WHERE {match})

-- name: together
-- One statement for several, whose foreign keys are checked at its end. The counts make them run in turn.
WITH {steps} SELECT sum(n) FROM ({counts}) counts(n)

-- name: together.step
partread_step_{number} AS ({statement} RETURNING 1)

-- name: together.count
SELECT count(*) FROM partread_step_{number}

-- name: together.run
-- Without the comment, the ODBC driver would put it into a cursor.
/* together */ {statement}

-- name: together.nested
-- A statement cannot change a row twice, but a function that it calls can. The keys are checked after both.
CREATE OR REPLACE FUNCTION pg_temp.partread_inner() RETURNS numeric LANGUAGE sql AS {inner.string};
/* together */ {statement} HAVING sum(n) >= 0 AND pg_temp.partread_inner() >= 0

-- name: lock.share
-- A run of many tables locks their schema in place of each.
SELECT pg_catalog.pg_advisory_xact_lock_shared({lock.number})

-- name: lock.schema
SELECT pg_catalog.pg_advisory_xact_lock({lock.number})

-- name: advice.locks
^53200 .*out of shared memory
raise the target's max_locks_per_transaction, or load fewer tables at a time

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

-- name: mirror.begin
-- A policy could hide rows that are to go, or that a key would cascade to. This makes it an error.
SET LOCAL row_security = off

-- name: advice.policy
^42501 .*would be affected by row-level security
a mirror must see all rows; load as the table's owner, or as a user with BYPASSRLS

-- name: mirror.count
-- {scope} is the condition for the rows that the mirror answers for.
SELECT count(*) FROM {table} WHERE {scope}

-- name: mirror.values
-- Two routing values are enough to show that a table is not that of one.
SELECT DISTINCT {column} FROM {table} LIMIT 2

-- name: mirror.trigger
-- A row if the table has a trigger.
SELECT 1
FROM pg_trigger
WHERE NOT tgisinternal
    AND tgenabled <> 'D'
    AND tgrelid = ANY (
        ARRAY(SELECT relid::oid FROM pg_partition_tree({table.string})) || to_regclass({table.string})::oid
    )
LIMIT 1

-- name: mirror.null_key
SELECT 1 FROM {work} WHERE {key.has_null} LIMIT 1

-- name: mirror.drop_null_keys
DELETE FROM {table} WHERE ({key.has_null}) AND {scope}

-- name: work.append
INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {names} FROM {work}

-- name: work.drop
DROP TABLE {work}

-- name: work.try
-- Only a rollback frees the locks on a temporary table.
SAVEPOINT partread_work

-- name: work.undo
ROLLBACK TO SAVEPOINT partread_work;
RELEASE SAVEPOINT partread_work

-- name: work.keep
RELEASE SAVEPOINT partread_work

-- name: mirror.range
{column} >= {low} AND {column} < {high}

-- name: mirror.gone
-- Notes the keys that the work table lacks.
INSERT INTO {gone} ({key})
SELECT {key.stored}
FROM {table} t
WHERE {scope} AND NOT EXISTS (SELECT 1 FROM {work} w WHERE {match})

-- name: mirror.delete
DELETE FROM {table} t USING {work} w WHERE {match}

-- name: mirror.drop_equal
-- Compares the stored bytes, which every type has, and in which 1.0 is not 1.00.
DELETE FROM {work} w
USING {table} t
WHERE {match} AND pg_catalog.record_image_eq(ROW({compared.stored}), ROW({compared.values}))

-- name: mirror.copy_unequal
INSERT INTO {unequal} ({names})
SELECT {values}
FROM {work} w
WHERE NOT EXISTS (
    SELECT
    FROM {table} t
    WHERE {match} AND pg_catalog.record_image_eq(ROW({compared.stored}), ROW({compared.values}))
)

-- name: mirror.differing
WITH found AS MATERIALIZED (
    SELECT {key.values}
    FROM {table} t
    JOIN {work} w ON {match}
    WHERE NOT pg_catalog.record_image_eq(ROW({compared.stored}), ROW({compared.values}))
)
SELECT *
FROM found
LIMIT 1

-- name: mirror.print
-- One column's part of {prints}, by which rows with no key are compared.
{name},

-- name: mirror.unequal
SELECT 1
FROM (
    SELECT ROW({prints} 0)::text COLLATE "C", 1 FROM {table} WHERE {scope}
    UNION ALL
    SELECT ROW({prints} 0)::text COLLATE "C", -1 FROM {work}
) both_sides(print, side)
GROUP BY print
HAVING sum(side) <> 0
LIMIT 1

-- name: park.columns
-- Those that a unique index or an exclusion constraint covers, also in a partition or an expression.
SELECT DISTINCT attname
FROM pg_index
JOIN pg_attribute ON attrelid = indrelid AND attnum > 0
WHERE indrelid = ANY (
        ARRAY(SELECT relid::oid FROM pg_partition_tree({table.string})) || to_regclass({table.string})::oid
    )
    AND (indisunique OR indisexclusion)
    AND (
        attnum = ANY (indkey)
        OR attnum IN (
            SELECT refobjsubid
            FROM pg_depend
            WHERE classid = 'pg_class'::regclass AND objid = indexrelid AND refobjid = indrelid
        )
    )

-- name: park.changed
-- A unique column's assignment of the value {parked}, which no row has, in a row that changes or that goes.
{name} = CASE WHEN pg_catalog.record_image_eq(ROW(t.{name}), ROW(w.{name})) THEN t.{name} ELSE {parked} END

-- name: park.gone
{name} = {parked}

-- name: park.null
NULL

-- name: park.span
SELECT greatest(max({column}), (SELECT max({column}) FROM {work}))::numeric - min({column})::numeric + 1
FROM {table}

-- name: park.number
t.{name} + {span}

-- name: park.date
t.{name} + interval '4000 years'

-- name: park.text
left(md5(random()::text), {length})

-- name: park.uuid
md5(random()::text)::uuid

-- name: park.binary
decode(md5(random()::text), 'hex')

-- The statements that apply changes to PostgreSQL. docs/follow.md explains the way.

-- name: follow.schema
SELECT current_schema()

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
INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {values} FROM {work} w JOIN {held} h ON {held.match}

-- name: follow.delete
DELETE FROM {table} t USING {work} w WHERE {match}

-- name: follow.delete.range
DELETE FROM {table} t USING {work} w WHERE {match} AND t.{column} >= {low} AND t.{column} < {high}

-- name: follow.join
-- With an index on the key, each row is looked up. The planner would rather scan the table for every commit.
SELECT set_config('enable_hashjoin', scans, true), set_config('enable_mergejoin', scans, true),
    set_config('jit', 'off', true)
FROM (
    SELECT (count(*) = 0)::text
    FROM pg_index
    JOIN pg_class i ON i.oid = indexrelid
    JOIN pg_am m ON m.oid = relam
    WHERE indrelid = to_regclass({table.string})
        AND indisvalid
        AND indpred IS NULL
        AND amname = 'btree'
        AND (
            SELECT count(*)
            FROM pg_attribute
            WHERE attrelid = indrelid
                AND attnum = ANY ((indkey::int2[])[0:least(indnkeyatts, {key.count}) - 1])
                AND '"' || replace(attname, '"', '""') || '"' IN ({key.strings})
        ) = {key.count}
) s(scans)

-- name: follow.join.end
SET LOCAL enable_hashjoin TO DEFAULT;
SET LOCAL enable_mergejoin TO DEFAULT

-- name: follow.work
CREATE TEMPORARY TABLE {work} AS SELECT {names} FROM {table} WITH NO DATA

-- name: follow.empty
TRUNCATE {work}

-- name: follow.rest
SET LOCAL session_replication_role = replica

-- name: follow.shape
-- A text that changes with the table's columns.
SELECT string_agg(concat_ws(' ', attrelid, quote_ident(attname), atttypid, atttypmod, attgenerated), ',' ORDER BY attnum)
FROM pg_attribute
WHERE attrelid = to_regclass({table.string}) AND attnum > 0 AND NOT attisdropped

-- name: follow.fitness
-- A row with what is wrong with the table, or with NULL if it has keys or triggers that must rest.
SELECT 'has heirs, which a DELETE would reach too; follow into another table'
FROM pg_inherits
JOIN pg_class h ON h.oid = inhrelid
WHERE inhparent = to_regclass({table.string}) AND NOT relispartition
UNION ALL
SELECT NULL
FROM pg_class c
WHERE (relhasrules OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid))
    AND c.oid = ANY (
        ARRAY(SELECT relid::oid FROM pg_partition_tree({table.string})) || to_regclass({table.string})::oid
    )

-- name: changed
-- Without the comment, the ODBC driver would put it into a cursor.
/* count */ WITH changed AS ({statement} RETURNING 1) SELECT count(*) FROM changed

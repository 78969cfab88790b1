-- The statements of a load into PostgreSQL. docs/ddl-templates.md explains each entry.

-- name: stage.partition
CREATE TABLE {table} (LIKE {parent} INCLUDING ALL EXCLUDING IDENTITY EXCLUDING COMMENTS);
ALTER TABLE {table} RENAME TO {staging.bare}

-- name: attach.range
ALTER TABLE {staging} RENAME TO {partition.bare};
ALTER TABLE {table} ATTACH PARTITION {partition} FOR VALUES FROM ({low}) TO ({high})

-- name: attach.list
ALTER TABLE {staging} RENAME TO {partition.bare};
ALTER TABLE {table} ATTACH PARTITION {partition} FOR VALUES IN ({value})

-- name: attach.range_default
ALTER TABLE {staging} RENAME TO {partition.bare};
ALTER TABLE {table} ATTACH PARTITION {partition} DEFAULT

-- name: attach.list_default
ALTER TABLE {staging} RENAME TO {partition.bare};
ALTER TABLE {table} ATTACH PARTITION {partition} DEFAULT

-- name: merge.fixed
-- The columns that no UPDATE may set.
SELECT attname
FROM pg_attribute
WHERE attrelid = to_regclass({table.string}) AND attidentity = 'a'

-- name: merge.loose
-- The columns that may take two spellings for one key, each with the way to keep them apart.
SELECT attname, 'make the column text in the default collation'
FROM pg_attribute
JOIN pg_type t ON t.oid = atttypid
JOIN pg_collation c ON c.oid = attcollation
WHERE attrelid = to_regclass({table.string})
    AND (NOT collisdeterministic OR (SELECT proname FROM pg_proc WHERE oid = typoutput) = 'citextout')

-- name: merge.spellings
SELECT t.{spelled}, w.{spelled}
FROM {table} t
JOIN {work} w ON {match}
WHERE t.{spelled}::text COLLATE "C" <> w.{spelled}::text COLLATE "C"

-- name: merge.matched
WITH found AS MATERIALIZED (SELECT {key.values} FROM {work} w JOIN {table} t ON {match} WHERE {condition})
SELECT *
FROM found
LIMIT 1

-- name: merge.twins
WITH twins AS MATERIALIZED (
    SELECT {key.values}
    FROM {table} t
    JOIN {work} w ON {match}
    GROUP BY {key.values}
    HAVING count(*) > 1
)
SELECT *
FROM twins
LIMIT 1

-- name: merge.drop_twins
DELETE FROM {table}
WHERE ({key}) IN (
    SELECT {key.values}
    FROM {table} t
    JOIN {work} w ON {match}
    GROUP BY {key.values}
    HAVING count(*) > 1
)

-- name: merge.insert
INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE
SELECT {values}
FROM {work} w
WHERE NOT EXISTS (SELECT FROM {table} t WHERE {match})

-- name: merge.lost
-- MATERIALIZED keeps the LIMIT from tempting the planner into a nested loop.
WITH lost AS MATERIALIZED (
    SELECT {key} FROM {work} w WHERE NOT EXISTS (SELECT FROM {table} t WHERE {match})
)
SELECT *
FROM lost
LIMIT 1

-- name: moves.find
WITH found AS MATERIALIZED (
    SELECT {key.stored}
    FROM {table} t
    JOIN {work} w ON {match}
    WHERE partread_route <> {route} AND {own}
)
SELECT *
FROM found
LIMIT 1

-- name: moves.values
SELECT DISTINCT t.{column}
FROM {table} t
JOIN {work} w ON {match}
WHERE partread_route <> {route}

-- name: circular
-- A foreign key is checked at the end of each statement. A rule would rewrite an INSERT, unlike COPY.
SELECT relname
FROM pg_constraint
JOIN pg_class c ON c.oid IN (conrelid, pg_partition_root(conrelid))
JOIN pg_namespace n ON n.oid = relnamespace
WHERE contype = 'f'
    AND NOT condeferrable
    AND coalesce(pg_partition_root(conrelid)::oid, conrelid) = coalesce(
        pg_partition_root(confrelid)::oid, confrelid
    )
    AND nspname = {schema.string}
    AND relname LIKE {pattern} ESCAPE '!'
    AND NOT relhasrules
    AND has_database_privilege(current_database(), 'TEMPORARY')

-- name: circular.append
-- Without the comments, the ODBC driver would put these two into a cursor.
/* append */ WITH added AS (
    INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE
    SELECT {names}
    FROM {work}
    RETURNING 1
)
SELECT nullif((SELECT count(*) FROM {work}) - count(*), 0)
FROM added

-- name: circular.merge
-- The count makes the UPDATE run first, since it may free a unique value.
/* upsert */ WITH changed AS (UPDATE {table} t SET {assignments} FROM {work} w WHERE {match} RETURNING 1)
INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE
SELECT {values}
FROM {work} w
WHERE (SELECT count(*) FROM changed) >= 0 AND NOT EXISTS (SELECT FROM {table} t WHERE {match})

-- name: ticket.table
CREATE TABLE IF NOT EXISTS {tickets} (
    id text, run bigint, loaded text NOT NULL, state text NOT NULL, PRIMARY KEY (id, run)
)

-- name: ticket.highest
SELECT MAX({column}), count(*)
FROM {table}
WHERE {column} = (SELECT MAX({column}) FROM {table})

-- name: ticket.write
DELETE FROM {tickets} WHERE id = {id} AND run = {seen};
INSERT INTO {tickets} VALUES ({id}, {run}, {witness}, {state})

-- The statements of a load into SQLite. docs/ddl-templates.md explains each entry.

-- name: merge.unindexed
-- An index that SQLite makes for one statement is filled row by row, in a small cache. This one is sorted,
-- once.
SELECT 1
WHERE NOT EXISTS (
    SELECT 1
    FROM (
        SELECT name
        FROM pragma_table_info({table.bare_string}, {schema.string})
        WHERE pk = 1
        UNION ALL
        SELECT c.name
        FROM pragma_index_list({table.bare_string}, {schema.string}) i,
            pragma_index_info(i.name, {schema.string}) c
        WHERE c.seqno = 0 AND NOT i.partial
    )
    WHERE instr({key.string}, '"' || replace(name, '"', '""') || '"')
)

-- name: merge.loose
-- The columns that may take two spellings for one key, each with the way to keep them apart.
SELECT c.name, 'make the table anew without that COLLATE'
FROM pragma_table_info({table.bare_string}, {schema.string}) c
WHERE {schema.string} <> 'main'
    OR EXISTS (
        SELECT 1
        FROM sqlite_master
        WHERE type = 'table' AND name = {table.bare_string} COLLATE NOCASE AND sql LIKE '%collate%'
    )

-- name: merge.spellings
SELECT t.{spelled}, w.{spelled}
FROM {table} t
JOIN {work} w ON {match}
WHERE t.{spelled} <> w.{spelled} COLLATE BINARY

-- name: merge.twins
SELECT {key.values}
FROM {table} t
JOIN {work} w ON {match}
GROUP BY {key.values}
HAVING count(*) > 1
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
INSERT OR ABORT INTO {table} ({names})
SELECT {values}
FROM {work} w
LEFT JOIN {table} t ON {match}
WHERE {unmatched}

-- name: moves.find
-- With no statistics, the planner would look each key up in each table.
SELECT {key.stored}
FROM {table} t
CROSS JOIN {work} w ON {match}
WHERE partread_route <> {route} AND {own}
LIMIT 1

-- name: moves.values
SELECT DISTINCT t.{column}
FROM {table} t
CROSS JOIN {work} w ON {match}
WHERE partread_route <> {route}

-- name: moves.delete
DELETE FROM {table} AS t
WHERE EXISTS (SELECT 1 FROM {work} w WHERE {match} AND partread_route <> {route}) AND {own}

-- name: ticket.table
CREATE TABLE IF NOT EXISTS {tickets} (
    id TEXT, run INTEGER, loaded TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (id, run)
)

-- name: ticket.highest
SELECT MAX({column}), count(*)
FROM {table}
WHERE {column} = (SELECT MAX({column}) FROM {table})

-- name: ticket.write
DELETE FROM {tickets} WHERE id = {id} AND run = {seen};
INSERT INTO {tickets} VALUES ({id}, {run}, {witness}, {state})

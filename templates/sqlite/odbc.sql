-- What the ODBC driver sends to SQLite. docs/dialects.md explains each entry.

-- name: read
-- The driver gives a REAL 15 digits, ends text at a NUL, and converts by a column's declared type. Unless
-- the query is materialized, a value could be computed twice, and 3.40 gets a RIGHT JOIN under a UNION ALL
-- wrong.
WITH partread_i ({columns}) AS (
    {query}
),
partread_r ({columns}) AS MATERIALIZED (
    SELECT {items} FROM partread_i
)
SELECT {outputs}
FROM partread_r

-- name: read.json
-- A REAL that is a whole number of millionths needs no more than those 15 digits, and is much cheaper so.
CASE typeof({value})
    WHEN 'text' THEN {value}
    WHEN 'integer' THEN {value}
    WHEN 'real' THEN CASE
        WHEN {value} BETWEEN -1e9 AND 1e9 AND CAST({value} * 1e6 AS INTEGER) / 1e6 = {value} THEN {value}
        ELSE json_array(quote({value}))
    END
    WHEN 'blob' THEN json_array(quote({value}))
END

-- name: table
SELECT
    t.schema, t.name, t.type = 'view',
    (SELECT sql FROM main.sqlite_master WHERE t.schema = 'main' AND type = 'view' AND name = t.name),
    NULL, NULL,
    CASE
        WHEN t.type = 'virtual' THEN 'is a virtual table'
        WHEN t.schema <> 'main' THEN 'is not in the main database'
    END,
    NULL,
    CASE
        WHEN t.type = 'table' AND NOT t.wr THEN (
            SELECT column1
            FROM (VALUES ('rowid'), ('_rowid_'), ('oid'))
            WHERE column1 NOT IN (SELECT lower(name) FROM pragma_table_xinfo(t.name, t.schema))
        )
    END
FROM pragma_table_list({bare}) t
JOIN pragma_database_list d ON d.name = t.schema
WHERE t.schema = ifnull({schema}, t.schema) COLLATE NOCASE
ORDER BY t.schema <> 'temp', d.seq
LIMIT 1

-- name: tables
SELECT schema, name
FROM pragma_table_list
WHERE schema = ifnull({schema}, 'main') COLLATE NOCASE
    AND type = 'table'
    AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
ORDER BY name

-- name: indexes
-- A primary key that needs no index is the row id.
SELECT '', 1, 1, name, 0
FROM pragma_table_xinfo({bare}, {schema})
WHERE pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list({bare}, {schema}) WHERE origin = 'pk')
UNION ALL
SELECT i.name, i.origin = 'pk', i."unique", c.name, c.seqno
FROM pragma_index_list({bare}, {schema}) i, pragma_index_xinfo(i.name, {schema}) c
WHERE c.key AND NOT i.partial
ORDER BY 2 DESC, 1, 5

-- name: function
SELECT
    type = 's'
        AND flags & 2048 = 0
        AND name NOT IN (
            'current_date', 'current_time',
            'current_timestamp',
            'date', 'time', 'datetime', 'julianday', 'unixepoch', 'strftime', 'timediff',
            'sqlite_version', 'sqlite_source_id', 'match'
        ),
    type <> 's'
FROM pragma_function_list
WHERE name = lower({name})

-- name: snapshot.lock
-- On a file that may not be written, BEGIN IMMEDIATE succeeds and holds no writer off. The DELETE fails
-- there.
PRAGMA busy_timeout = {milliseconds};
PRAGMA query_only = 0;
BEGIN IMMEDIATE;
DELETE FROM {stored} WHERE 0

-- name: declarations
SELECT name, NULL, iif("notnull", 'NO', NULL)
FROM pragma_table_xinfo({bare}, {schema})
WHERE hidden <> 1

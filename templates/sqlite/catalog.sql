-- What a load asks the catalog of SQLite. docs/ddl-templates.md explains each entry.

-- name: tables
SELECT name, CASE type WHEN 'table' THEN 'table' ELSE 'a ' || type || iif(type = 'view', '', ' table') END
FROM pragma_table_list
WHERE schema = {schema.string} AND name LIKE {pattern} ESCAPE '!'

-- name: signatures
SELECT
    t.name,
    (
        SELECT group_concat(quote(name) || quote(type) || "notnull" || hidden || pk || t.strict)
        FROM pragma_table_xinfo(t.name, t.schema)
    )
FROM pragma_table_list t
WHERE schema = {schema.string} AND type = 'table' AND name LIKE {pattern} ESCAPE '!'

-- name: dependants
SELECT k."table", t.name
FROM pragma_foreign_keys f, pragma_table_list t, pragma_foreign_key_list(t.name, t.schema) k
WHERE f.foreign_keys
    AND t.schema = {schema.string}
    AND t.type = 'table'
    AND k.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
    AND k."table" <> t.name COLLATE NOCASE

-- name: dependants.own
SELECT 1
FROM pragma_foreign_keys f, pragma_foreign_key_list({table.bare_string}, {schema.string}) k
WHERE f.foreign_keys
    AND k.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
    AND k."table" = {table.bare_string} COLLATE NOCASE

-- name: oddities
-- The rowid takes a number in place of NULL.
SELECT
    c.name,
    CASE WHEN hidden > 1 THEN 'generated' WHEN upper(c.type) = 'ANY' THEN 'any' ELSE 'numbered' END
FROM pragma_table_list({table.bare_string}) t, pragma_table_xinfo(t.name, t.schema) c
WHERE t.schema = {schema.string}
    AND (
        hidden > 1
        OR t.strict AND upper(c.type) = 'ANY'
        OR pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name, t.schema) WHERE origin = 'pk')
    )

-- name: primary_key
SELECT name
FROM pragma_table_info({table.bare_string}, {schema.string})
WHERE pk > 0
ORDER BY pk

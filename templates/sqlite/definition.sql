-- What SQLite says of a source's tables. docs/ddl-templates.md explains each entry.

-- name: parts
-- An index or trigger may spell its table in another letter case.
SELECT t.name, p.type, p.name, iif(p.type = 'trigger', NULL, p.sql), NULL, iif(p.type = 'trigger',
    'triggers are not carried', NULL), NULL
FROM (SELECT name, lower(name) AS folded FROM {schema}.sqlite_master WHERE type = 'table'
    AND {condition} LIMIT -1) t
JOIN (SELECT type, name, sql, lower(tbl_name) AS folded FROM {schema}.sqlite_master WHERE sql IS NOT NULL
    AND {condition} LIMIT -1) p
    USING (folded)
ORDER BY p.type <> 'table', p.name

-- name: others
SELECT iif(type = 'view', 'view', 'virtual table'), name
FROM {schema}.sqlite_master
WHERE type = 'view' OR type = 'table' AND rootpage = 0

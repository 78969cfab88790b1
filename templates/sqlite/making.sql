-- What a load asks SQLite about the place of its new tables. docs/ddl-templates.md explains each entry.

-- name: names
SELECT name
FROM {schema}.sqlite_master

-- name: unique_keys
SELECT *
FROM (
    SELECT {table.bare_string}, '', 1, name, pk
    FROM pragma_table_info({table.bare_string}, {schema.string})
    WHERE pk > 0
    UNION ALL
    SELECT {table.bare_string}, i.name, 0, c.name, seqno
    FROM pragma_index_list({table.bare_string}, {schema.string}) i, pragma_index_info(i.name,
        {schema.string}) c
    WHERE i."unique" AND NOT partial
)
ORDER BY 3 DESC, 2, 5

-- How a new table of SQLite gets its counter. docs/ddl-templates.md explains each entry.

-- name: add.position
UPDATE {schema}.sqlite_sequence SET seq = max(seq, {last}) WHERE name = {table.bare_string};
INSERT INTO {schema}.sqlite_sequence SELECT {table.bare_string}, {last} WHERE changes() = 0

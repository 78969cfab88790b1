-- What ddl prints for PostgreSQL. docs/ddl-templates.md explains each entry.

-- name: partition.range
CREATE TABLE IF NOT EXISTS {partition} PARTITION OF {table} FOR VALUES FROM ({low}) TO ({high});

-- name: partition.hash
CREATE TABLE IF NOT EXISTS {partition} PARTITION OF {table} \
FOR VALUES WITH (MODULUS {count}, REMAINDER {index});

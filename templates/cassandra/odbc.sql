-- What the ODBC driver sends to Cassandra. docs/dialects.md explains each entry.

-- name: partition_key
SELECT column_name, position
FROM system_schema.columns
WHERE keyspace_name = {schema} AND table_name = {bare} AND kind = 'partition_key'
ALLOW FILTERING

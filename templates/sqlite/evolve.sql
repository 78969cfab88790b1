-- The statements of --evolve and --keep for SQLite.

-- name: keep.latest
SELECT MAX({column}) FROM {table}

-- name: keep.drop
DROP TABLE {table}

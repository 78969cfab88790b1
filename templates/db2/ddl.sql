-- What ddl prints for Db2. docs/ddl-templates.md explains each entry.

-- name: parent.range
CREATE TABLE {table} (
    {columns}
) PARTITION BY RANGE ({column}) (\
    PARTITION {partition.bare} STARTING FROM ({low}) ENDING AT ({high}) EXCLUSIVE\
)

-- name: parent.list
CREATE TABLE {table} (
    {columns}
) PARTITION BY RANGE ({column}) (PARTITION {partition.bare} STARTING FROM ({value}) ENDING AT ({value}))

-- name: partition.range
ALTER TABLE {table} ADD PARTITION {partition.bare} STARTING FROM ({low}) ENDING AT ({high}) EXCLUSIVE

-- name: partition.list
ALTER TABLE {table} ADD PARTITION {partition.bare} STARTING FROM ({value}) ENDING AT ({value})

-- name: guard.table
-- SQLSTATE 42710: the name is in use.
BEGIN
  DECLARE CONTINUE HANDLER FOR SQLSTATE '42710' BEGIN END;
  EXECUTE IMMEDIATE {statement};
END@

-- name: guard.partition
BEGIN
  IF NOT EXISTS (\
      SELECT 1 \
      FROM SYSCAT.DATAPARTITIONS \
      WHERE TABSCHEMA = {schema.string} \
          AND TABNAME = {table.bare_string} \
          AND DATAPARTITIONNAME = {partition.bare_string}\
  ) THEN
    EXECUTE IMMEDIATE {statement};
  END IF;
END@

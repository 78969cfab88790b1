-- What ddl prints for Oracle. docs/ddl-templates.md explains each entry.

-- name: parent.range
CREATE TABLE {table} (
    {columns}
) PARTITION BY RANGE ({column}) (PARTITION {partition.bare} VALUES LESS THAN ({high}))

-- name: parent.list
CREATE TABLE {table} (
    {columns}
) PARTITION BY LIST ({column}) (PARTITION {partition.bare} VALUES ({value}))

-- name: guard.table
-- ORA-00955: the name is in use.
BEGIN
  EXECUTE IMMEDIATE {statement};
EXCEPTION WHEN OTHERS THEN
  IF SQLCODE <> -955 THEN RAISE; END IF;
END;
/

-- name: guard.partition
DECLARE n NUMBER;
BEGIN
  SELECT COUNT(*) INTO n \
  FROM all_tab_partitions \
  WHERE table_owner = {schema.string} \
      AND table_name = {table.bare_string} \
      AND partition_name = {partition.bare_string};
  IF n = 0 THEN EXECUTE IMMEDIATE {statement}; END IF;
END;
/

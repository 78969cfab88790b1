-- What the ODBC driver sends to Hive. docs/dialects.md explains each entry.

-- name: after_setup
SET hive.variable.substitute=false;
SET spark.sql.variable.substitute=false;
SET hive.resultset.use.unique.column.names=false

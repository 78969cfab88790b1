-- What a follower asks of MySQL and MariaDB as its source.

-- name: binlog.settings
SHOW GLOBAL VARIABLES
WHERE Variable_name IN (
    'log_bin', 'binlog_format', 'binlog_row_image', 'binlog_row_metadata', 'binlog_row_value_options',
    'log_slave_updates', 'log_replica_updates', 'wsrep_on', 'gtid_mode', 'innodb_native_foreign_keys',
    'server_id', 'server_uuid'
)

-- name: binlog.session
SELECT
    CURRENT_USER(), FIND_IN_SET('PAD_CHAR_TO_FULL_LENGTH', @@sql_mode) > 0, UNIX_TIMESTAMP(),
    LOCATE(CHAR(10), CAST(JSON_ARRAY(CAST(REPEAT('a', 60) AS BINARY)) AS BINARY)) > 0

-- name: binlog.files
SHOW BINARY LOGS

-- name: binlog.replicating
SHOW GLOBAL STATUS WHERE Variable_name = 'Slaves_running' AND Value <> '0'

-- name: binlog.upstream
SHOW REPLICA STATUS

-- name: binlog.upstream.mariadb
SHOW ALL SLAVES STATUS

-- name: binlog.may_lock
-- The privilege is checked before the table is looked for.
LOCK TABLES {schema}.`partread has no such table` READ

-- name: binlog.xa_commits
SHOW GLOBAL STATUS LIKE 'Com_xa_commit'

-- name: binlog.xa_waiting
XA RECOVER

-- name: binlog.claim
SELECT GET_LOCK({lock}, {seconds})

-- name: binlog.is_claimed
SELECT IS_USED_LOCK({lock}) IS NOT NULL

-- name: binlog.dump
SET @master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = @@global.binlog_checksum,
    @master_heartbeat_period = {heartbeat}, @source_heartbeat_period = {heartbeat},
    @mariadb_slave_capability = 4

-- name: binlog.table
SELECT TABLE_TYPE, ENGINE
FROM information_schema.TABLES
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string}

-- name: binlog.definition
-- MariaDB's information_schema hides foreign keys from a user who may only read.
SHOW CREATE TABLE {table}

-- name: binlog.columns
SELECT
    COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, CHARACTER_SET_NAME, COLLATION_NAME, IS_NULLABLE = 'YES',
    NUMERIC_SCALE, CHARACTER_MAXIMUM_LENGTH,
    EXTRA LIKE 'VIRTUAL%' AND LOWER(GENERATION_EXPRESSION) REGEXP CONCAT(
        '(^|[^a-z_`])(cur[a-z_]+|now|sysdate|utc_[a-z]+|unix_timestamp|rand[a-z_]*|uuid[a-z_0-9]*|sys_guid',
        '|[a-z_]*user|database|schema|version|connection_id|from_unixtime)[(]'
    ),
    IF(EXTRA LIKE 'VIRTUAL%', GENERATION_EXPRESSION, NULL)
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string}
ORDER BY ORDINAL_POSITION

-- name: binlog.keys
SELECT INDEX_NAME, COLUMN_NAME
FROM information_schema.STATISTICS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string} AND NON_UNIQUE = 0
ORDER BY INDEX_NAME <> 'PRIMARY', CAST(INDEX_NAME AS BINARY), SEQ_IN_INDEX

-- name: binlog.character_size
SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = {charset.string}

-- name: binlog.characters
-- Each character that is one of the leads and another byte, in hex, and the same in UTF-8.
SELECT code, HEX(COALESCE(CONVERT(CONVERT(UNHEX(code) USING {charset}) USING utf8mb4), '?'))
FROM (SELECT CONCAT(COALESCE(leads.h, ''), bytes.h) AS code FROM ({leads}) leads, ({bytes}) bytes) codes
WHERE CHAR_LENGTH(CONVERT(UNHEX(code) USING {charset})) = 1
    AND HEX(CONVERT(UNHEX(code) USING {charset})) = code

-- What the ODBC driver sends to MySQL and MariaDB. docs/dialects.md explains each entry.

-- name: before_setup
-- Each of these would end a long slice, or drop a connection that waits for a slow reader.
SET SESSION
    net_write_timeout = 2147483,
    wait_timeout = 2147483
    /*M!100300
        , max_statement_time = 0,
          idle_transaction_timeout = 0,
          idle_readonly_transaction_timeout = 0,
          idle_write_transaction_timeout = 0 */
    /*!80003 , max_execution_time = 0 */

-- name: as_target.lock_timeout
SET SESSION
    lock_wait_timeout = ({milliseconds} + 999) DIV 1000,
    innodb_lock_wait_timeout = ({milliseconds} + 999) DIV 1000

-- name: after_setup
-- Each of these would cut a slice short, or change its rows.
COMMIT AND NO CHAIN NO RELEASE;
SET SESSION
    character_set_client = utf8mb4,
    character_set_results = utf8mb4,
    autocommit = 1,
    sql_select_limit = 18446744073709551615,
    sql_big_selects = 1,
    sql_auto_is_null = 0,
    sql_buffer_result = 0,
    completion_type = 0
    /*!80003 , information_schema_stats_expiry = 0 */
    /*T! , tidb_enable_noop_functions = 1 */

-- name: as_source
-- UTC as an offset spares the server a call of localtime for each value.
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SET time_zone = IF(
    @@time_zone = 'SYSTEM'
        AND @@system_time_zone = 'UTC'
        AND UNIX_TIMESTAMP('2024-01-01') = 1704067200
        AND UNIX_TIMESTAMP('2024-07-01') = 1719792000,
    '+00:00', @@time_zone
)

-- name: as_target
SET SESSION
    time_zone = '+00:00',
    sql_safe_updates = 0,
    sql_mode = CONCAT_WS(
        ',',
        'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',
        IF(FIND_IN_SET('NO_ZERO_DATE', @@sql_mode), 'NO_ZERO_DATE', NULL),
        IF(FIND_IN_SET('NO_ZERO_IN_DATE', @@sql_mode), 'NO_ZERO_IN_DATE', NULL)
    )

-- name: session
SELECT
    @@sql_mode NOT LIKE '%NO_BACKSLASH_ESCAPES%',
    @@sql_mode NOT LIKE '%ANSI_QUOTES%',
    NOT (
        IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) IN ('+00:00', 'UTC')
        AND UNIX_TIMESTAMP('2024-01-01') = 1704067200
        AND UNIX_TIMESTAMP('2024-07-01') = 1719792000
    ),
    VERSION() NOT LIKE '%MariaDB%'

-- name: consistency
SELECT
    CASE
        WHEN LOCATE('Vitess', VERSION()) + LOCATE('PlanetScale', VERSION()) > 0
            THEN 'the shards of Vitess share no snapshot'
    END

-- name: as_source.torn
-- Vitess caps a result that it does not stream.
SET workload = 'olap'

-- name: server
-- The end of a UUID is drawn when the server starts.
SELECT
    HEX(CONCAT_WS(' ', RIGHT(UUID(), 17), @@server_id, @@port, CRC32(@@hostname))),
    IS_USED_LOCK({mark}) IS NOT NULL,
    CONNECTION_ID()
LIMIT 1

-- name: table
SELECT
    TABLE_SCHEMA, TABLE_NAME,
    TABLE_TYPE = 'VIEW',
    (
        SELECT NULLIF(VIEW_DEFINITION, '')
        FROM information_schema.VIEWS
        WHERE TABLE_SCHEMA = COALESCE({schema}, DATABASE()) AND TABLE_NAME = {bare}
    ),
    COALESCE(TABLE_ROWS, 0),
    GREATEST(DATA_LENGTH, TABLE_ROWS * 24),
    CASE
        WHEN LOWER(TABLE_SCHEMA) IN ('information_schema', 'performance_schema')
            THEN 'is part of the system catalog'
        WHEN VERSION() LIKE '%TiDB%' THEN 'is on TiDB, where LOCK TABLES may do nothing'
        WHEN TABLE_TYPE = 'SEQUENCE' THEN 'is a sequence'
        WHEN TABLE_TYPE = 'VIEW' OR ENGINE = 'InnoDB' THEN NULL
        ELSE CONCAT('is a ', COALESCE(ENGINE, 'damaged'), ' table')
    END,
    (
        SELECT GROUP_CONCAT('(', GENERATION_EXPRESSION, ')' SEPARATOR ' AND ')
        FROM information_schema.COLUMNS
        WHERE VERSION() LIKE '%MariaDB%'
            AND TABLE_SCHEMA = COALESCE({schema}, DATABASE())
            AND TABLE_NAME = {bare}
            AND EXTRA LIKE 'VIRTUAL%'
    ),
    NULL,
    (
        SELECT COUNT(*)
        FROM information_schema.PARTITIONS
        WHERE TABLE_SCHEMA = COALESCE({schema}, DATABASE())
            AND TABLE_NAME = {bare}
            AND PARTITION_METHOD <> 'SYSTEM_TIME'
    )
FROM information_schema.TABLES
WHERE TABLE_SCHEMA = COALESCE({schema}, DATABASE()) AND TABLE_NAME = {bare}

-- name: tables
SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS, GREATEST(DATA_LENGTH, TABLE_ROWS * 24)
FROM information_schema.TABLES
WHERE TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')
    AND (
        TABLE_SCHEMA = COALESCE({schema}, DATABASE())
        OR COALESCE({schema}, DATABASE()) IS NULL
            AND TABLE_SCHEMA NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
    )
ORDER BY CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY)

-- name: indexes
SELECT INDEX_NAME, INDEX_NAME = 'PRIMARY', NON_UNIQUE = 0, IF(SUB_PART IS NULL, COLUMN_NAME, NULL)
FROM information_schema.STATISTICS
WHERE TABLE_SCHEMA = {schema} AND TABLE_NAME = {bare} AND INDEX_TYPE = 'BTREE'
ORDER BY 2 DESC, 1, SEQ_IN_INDEX

-- name: function
-- Only its body tells that a stored function is an aggregate.
SELECT
    IS_DETERMINISTIC <> 'YES',
    LOWER(ROUTINE_DEFINITION) LIKE '%fetch%group%next%row%',
    ROUTINE_DEFINITION,
    COALESCE(LENGTH(ROUTINE_DEFINITION), 0) = 0,
    0,
    CONCAT('`', REPLACE(ROUTINE_SCHEMA, '`', '``'), '`')
FROM (SELECT 1) one
LEFT JOIN information_schema.ROUTINES ON ROUTINE_TYPE = 'FUNCTION' AND LOWER(ROUTINE_NAME) = LOWER({name})

-- name: partitions
-- Asked for by name, a partition of history gives its rows too, and system_versioning_asof is ignored.
SELECT
    COALESCE(SUBPARTITION_NAME, PARTITION_NAME),
    CONCAT('`', REPLACE(COALESCE(SUBPARTITION_NAME, PARTITION_NAME), '`', '``'), '`'),
    DATA_LENGTH
FROM information_schema.PARTITIONS
WHERE TABLE_SCHEMA = {schema}
    AND TABLE_NAME = {bare}
    AND PARTITION_NAME IS NOT NULL
    AND (
        PARTITION_METHOD <> 'SYSTEM_TIME'
        OR PARTITION_DESCRIPTION = 'CURRENT' /*M!100304 AND @@system_versioning_asof = 'DEFAULT' */
    )
ORDER BY PARTITION_ORDINAL_POSITION, SUBPARTITION_ORDINAL_POSITION

-- name: snapshot.lock
-- In autocommit, MariaDB's lock does not wait for transactions that have written already.
SET SESSION
    autocommit = 0,
    innodb_table_locks = 1,
    lock_wait_timeout = {seconds},
    innodb_lock_wait_timeout = {seconds};
LOCK TABLES {tables}

-- name: snapshot.enter
-- A snapshot takes no metadata lock, and shows a table that has been swapped since as empty.
SET SESSION lock_wait_timeout = {seconds};
START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY;
SELECT 1 FROM {table} LIMIT 0

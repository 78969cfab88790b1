-- The long statements of the dialect of MySQL and MariaDB. docs/dialects.md explains each entry.

-- name: stored_columns
-- An INVISIBLE column that is VIRTUAL stores nothing.
SELECT COLUMN_NAME, EXTRA LIKE '%INVISIBLE%'
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema}
    AND TABLE_NAME = {bare}
    AND NOT (EXTRA LIKE '%INVISIBLE%' AND EXTRA LIKE '%VIRTUAL%')
ORDER BY ORDINAL_POSITION

-- name: unseen_seconds
-- A statement reads the clock when it starts, and may then wait for a lock. Others' statements need PROCESS.
SELECT
    GREATEST(
        IF(
            CONCAT(@@read_only) IN ('0', 'OFF'), LEAST(@@global.innodb_lock_wait_timeout, 3600) + 10, 3600
        ),
        COALESCE(MAX(TIME), 0)
    ),
    CONCAT(@@read_only) NOT IN ('0', 'OFF')
FROM information_schema.PROCESSLIST
WHERE LOWER(INFO) REGEXP '(^|[^a-z_])(insert|update|replace|load)[^a-z_]'

-- name: digest
SELECT
    b, count(*),
    sum(CAST(conv(left(h, 15), 16, 10) AS UNSIGNED)),
    sum(CAST(conv(right(h, 15), 16, 10) AS UNSIGNED))
FROM ({rows}) d
GROUP BY b

-- name: zone
-- MariaDB has kept instants whole since 10.4, and holds those past 2038 since 11.5.
SELECT
    CONCAT_WS(' ', @@time_zone, @@system_time_zone, @@port, RIGHT(UUID(), 17)),
    IF(LEFT(@@time_zone, 1) IN ('+', '-'), 0, 2147483647 /*M!110500 * 2 + 1 */),
    0 /*M!100400 + 1 */

-- name: definitions
SELECT VIEW_DEFINITION
FROM information_schema.VIEWS
WHERE TABLE_NAME IN ({names})
UNION ALL
SELECT ROUTINE_DEFINITION
FROM information_schema.ROUTINES
WHERE ROUTINE_NAME IN ({names})

-- name: cut.long_values.when
SELECT 1
FROM information_schema.COLUMNS
WHERE TABLE_NAME IN ({names})
    AND (DATA_TYPE = 'json' OR CHARACTER_OCTET_LENGTH > @@max_allowed_packet / 16)
    AND @@max_allowed_packet < 1073741824
LIMIT 1

-- name: cut.sort_length.when
SELECT 1
FROM information_schema.COLUMNS
WHERE TABLE_NAME IN ({names})
    AND (0 /*M!110700 OR CHARACTER_OCTET_LENGTH > @@max_sort_length AND @@max_sort_length < 8388608 */)
LIMIT 1

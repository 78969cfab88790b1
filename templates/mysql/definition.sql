-- What MySQL and MariaDB say of a table, besides SHOW CREATE TABLE. docs/ddl-templates.md explains it.

-- name: parts
SELECT EVENT_OBJECT_TABLE, 'trigger', TRIGGER_NAME, NULL, NULL, 'triggers are not carried', NULL
FROM information_schema.TRIGGERS
WHERE EVENT_OBJECT_SCHEMA = {schema.string} AND {condition}
UNION ALL
SELECT DISTINCT EVENT_OBJECT_TABLE, 'grant', NULL, NULL, NULL, 'the new table has none of its own', NULL
FROM (
    SELECT TABLE_NAME AS EVENT_OBJECT_TABLE
    FROM information_schema.TABLE_PRIVILEGES
    WHERE TABLE_SCHEMA = {schema.string}
) granted
WHERE {condition}

-- name: others
SELECT LOWER(TABLE_TYPE), TABLE_NAME
FROM information_schema.TABLES
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_TYPE IN ('VIEW', 'SEQUENCE')
UNION ALL
SELECT 'routine', ROUTINE_NAME
FROM information_schema.ROUTINES
WHERE ROUTINE_SCHEMA = {schema.string}
UNION ALL
SELECT 'event', EVENT_NAME
FROM information_schema.EVENTS
WHERE EVENT_SCHEMA = {schema.string}

-- name: sequence
-- It may have given any number in its cache.
SELECT
    NULL, NULL, NULL,
    CONCAT(
        'INCREMENT ', step, ' MINVALUE ', minimum_value, ' MAXVALUE ', maximum_value, ' START ', start_value,
        IF(cycle_option, ' CYCLE', '')
    ),
    NULL, IF(next_not_cached_value = start_value, NULL, next_not_cached_value - step), NULL
FROM (SELECT s.*, IF(increment = 0, 1, increment) AS step FROM {list} s) counter

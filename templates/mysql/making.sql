-- What a load asks MySQL and MariaDB about the place of its new tables. docs/ddl-templates.md explains it.

-- name: names
SELECT CONSTRAINT_NAME
FROM information_schema.TABLE_CONSTRAINTS
WHERE TABLE_SCHEMA = {schema.string} AND CONSTRAINT_TYPE IN ('FOREIGN KEY', 'CHECK')

-- name: unique_keys
SELECT TABLE_NAME, INDEX_NAME, INDEX_NAME = 'PRIMARY', IF(SUB_PART IS NULL, COLUMN_NAME, NULL)
FROM information_schema.STATISTICS
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND NOT NON_UNIQUE
    AND EXISTS (
        SELECT 1
        FROM information_schema.TABLES
        WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string} AND ENGINE = 'InnoDB'
    )
ORDER BY 3 DESC, INDEX_NAME, SEQ_IN_INDEX

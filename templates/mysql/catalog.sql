-- What a load asks the catalog of MySQL and MariaDB. docs/ddl-templates.md explains each entry.

-- name: tables
SELECT
    TABLE_NAME,
    IF(
        ENGINE IS NULL, 'a view',
        IF(
            ENGINE IN (SELECT ENGINE FROM information_schema.ENGINES WHERE TRANSACTIONS = 'YES'),
            'table',
            CONCAT('a ', ENGINE, ' table')
        )
    )
FROM information_schema.TABLES
WHERE TABLE_SCHEMA = {schema.string} AND LOWER(TABLE_NAME) LIKE LOWER({pattern}) ESCAPE '!'
ORDER BY 1

-- name: signatures
SELECT
    CAST(TABLE_NAME AS BINARY),
    CONCAT(
        COUNT(*), ' ',
        SUM(
            CRC32(
                CONCAT_WS(
                    ' ', ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, EXTRA
                )
            )
        )
    )
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema.string} AND LOWER(TABLE_NAME) LIKE LOWER({pattern}) ESCAPE '!'
GROUP BY 1

-- name: dependants
SELECT REFERENCED_TABLE_NAME, TABLE_NAME
FROM information_schema.REFERENTIAL_CONSTRAINTS
WHERE UNIQUE_CONSTRAINT_SCHEMA = {schema.string}
    AND DELETE_RULE IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
    AND NOT (TABLE_NAME = REFERENCED_TABLE_NAME AND CONSTRAINT_SCHEMA = UNIQUE_CONSTRAINT_SCHEMA)

-- name: dependants.own
SELECT 1
FROM information_schema.REFERENTIAL_CONSTRAINTS
WHERE CONSTRAINT_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND REFERENCED_TABLE_NAME = TABLE_NAME
    AND DELETE_RULE IN ('CASCADE', 'SET NULL', 'SET DEFAULT')

-- name: cascades.opened
SHOW SESSION STATUS
WHERE Variable_name IN ('Table_open_cache_hits', 'Table_open_cache_misses')

-- name: cascades
SELECT
    CASE
        WHEN NOT @@foreign_key_checks
            OR EXISTS (
                SELECT 1
                FROM information_schema.USER_PRIVILEGES
                WHERE PRIVILEGE_TYPE = 'REFERENCES'
                    AND REPLACE(GRANTEE, CHAR(39), '') = CAST(CURRENT_USER() AS BINARY)
            )
            THEN 'none'
        WHEN {opened} <= 1
            THEN IF(0 /*M! + 1 */ /*!90600 + (NOT @@innodb_native_foreign_keys) */, 'none', 'unknown')
        WHEN EXISTS (
            SELECT 1
            FROM information_schema.TRIGGERS
            WHERE EVENT_OBJECT_SCHEMA = {schema.string}
                AND EVENT_OBJECT_TABLE = {table.bare_string}
                AND EVENT_MANIPULATION = 'DELETE'
        )
            OR EXISTS (
                SELECT 1
                FROM information_schema.REFERENTIAL_CONSTRAINTS
                WHERE UNIQUE_CONSTRAINT_SCHEMA = {schema.string}
                    AND REFERENCED_TABLE_NAME = {table.bare_string}
                    /*M! AND DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') */
            )
            THEN 'unknown'
        ELSE 'hidden'
    END

-- name: oddities
SELECT
    COLUMN_NAME,
    IF(GENERATION_EXPRESSION <> '', 'generated', IF(DATA_TYPE = 'year', 'short_year', COLUMN_TYPE))
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND (GENERATION_EXPRESSION <> '' OR DATA_TYPE IN ('enum', 'set') OR COLUMN_TYPE LIKE 'year(2)%')

-- name: hidden_columns
SELECT COLUMN_NAME
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string} AND EXTRA LIKE '%INVISIBLE%'
ORDER BY ORDINAL_POSITION

-- name: primary_key
SELECT COLUMN_NAME
FROM information_schema.STATISTICS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string} AND INDEX_NAME = 'PRIMARY'
ORDER BY SEQ_IN_INDEX

-- name: partitioning
SELECT
    CASE PARTITION_METHOD
        WHEN 'RANGE COLUMNS' THEN 'range'
        WHEN 'LIST COLUMNS' THEN 'list'
        WHEN 'LIST' THEN 'list'
    END,
    TRIM(BOTH '`' FROM PARTITION_EXPRESSION)
FROM information_schema.PARTITIONS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string} AND PARTITION_NAME IS NOT NULL
LIMIT 1

-- name: partition_names
SELECT PARTITION_NAME
FROM information_schema.PARTITIONS
WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string} AND PARTITION_NAME IS NOT NULL

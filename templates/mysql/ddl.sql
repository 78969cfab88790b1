-- What ddl prints for MySQL and MariaDB. docs/ddl-templates.md explains each entry.

-- name: table
-- Each server's collation that keeps keys apart which differ only in letter case, accents or closing spaces.
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) ENGINE InnoDB ROW_FORMAT DYNAMIC \
CHARACTER SET utf8mb4 COLLATE /*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */;

-- name: parent.range
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) ENGINE InnoDB ROW_FORMAT DYNAMIC \
CHARACTER SET utf8mb4 COLLATE /*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */
PARTITION BY RANGE COLUMNS ({column}) (PARTITION {partition.bare} VALUES LESS THAN ({high}));

-- name: parent.list
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) ENGINE InnoDB ROW_FORMAT DYNAMIC \
CHARACTER SET utf8mb4 COLLATE /*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */
PARTITION BY LIST COLUMNS ({column}) (PARTITION {partition.bare} VALUES IN ({value}));

-- name: parent.hash
CREATE TABLE IF NOT EXISTS {table} (
    {columns}
) ENGINE InnoDB ROW_FORMAT DYNAMIC \
CHARACTER SET utf8mb4 COLLATE /*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */
PARTITION BY KEY ({column}) PARTITIONS {count};

-- name: guard.partition
-- MySQL has no ADD PARTITION IF NOT EXISTS. Beside MariaDB's DEFAULT partition, a new one would hide rows.
SET @partread = IF(\
    EXISTS(\
        SELECT 1 \
        FROM information_schema.PARTITIONS \
        WHERE TABLE_SCHEMA = {schema.string} \
            AND TABLE_NAME = {table.bare_string} \
            AND (\
                CAST(LOWER(PARTITION_NAME) AS BINARY) = CAST(LOWER({partition.bare_string}) AS BINARY) \
                OR PARTITION_METHOD LIKE 'LIST%' \
                    AND (\
                        PARTITION_DESCRIPTION IN ('DEFAULT', 'MAXVALUE') \
                        /*M! OR PARTITION_METHOD = 'LIST' AND PARTITION_DESCRIPTION = '0' \
                            AND RIGHT(PARTITION_NAME, 1) <> '0' */\
                    )\
            )\
    ), \
    'DO 0',
    {statement});
PREPARE partread FROM @partread; EXECUTE partread;

-- name: guard.foreign_key
SET @partread = IF(\
    EXISTS(\
        SELECT 1 \
        FROM information_schema.TABLE_CONSTRAINTS \
        WHERE TABLE_SCHEMA = {schema.string} \
            AND TABLE_NAME = {table.bare_string} \
            AND CONSTRAINT_TYPE = 'FOREIGN KEY' \
            AND CONSTRAINT_NAME = {part.bare_string}\
    ), \
    'DO 0',
    {statement});
PREPARE partread FROM @partread; EXECUTE partread;

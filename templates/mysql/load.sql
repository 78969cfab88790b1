-- The statements of a load into MySQL and MariaDB. docs/ddl-templates.md explains each entry.

-- name: labels.begin
-- The catalog shows a character of four bytes as ?. A copy of the column gives each label back for its
-- number.
/*M! SET STATEMENT sql_mode = '' FOR */
CREATE TEMPORARY TABLE {labels} (partread_row bigint AUTO_INCREMENT PRIMARY KEY)
ENGINE InnoDB
SELECT {column}
FROM {table}
LIMIT 0;
INSERT INTO {labels} (partread_row, {column}) VALUES {places}

-- name: probe
CREATE TEMPORARY TABLE {work} ({columns})
ENGINE InnoDB ROW_FORMAT DYNAMIC
CHARACTER SET utf8mb4 COLLATE /*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */

-- name: partition.above.range
-- The partition that holds the period now, if it is the open-ended one or is named for a later period.
SELECT PARTITION_NAME, PARTITION_DESCRIPTION
FROM (
    SELECT PARTITION_NAME, PARTITION_DESCRIPTION
    FROM information_schema.PARTITIONS
    WHERE TABLE_SCHEMA = {schema.string}
        AND TABLE_NAME = {table.bare_string}
        AND (
            PARTITION_DESCRIPTION = 'MAXVALUE'
            OR CAST(TRIM(BOTH '''' FROM PARTITION_DESCRIPTION) AS DATETIME) >= CAST({high} AS DATETIME)
        )
    ORDER BY PARTITION_ORDINAL_POSITION
    LIMIT 1
) p
WHERE PARTITION_DESCRIPTION = 'MAXVALUE'
    OR (
        CHAR_LENGTH(PARTITION_NAME) = CHAR_LENGTH({partition.bare_string})
        AND LEFT(PARTITION_NAME, CHAR_LENGTH({table.bare_string})) = {table.bare_string}
    )

-- name: partition.split
ALTER TABLE {table}
REORGANIZE PARTITION {above} INTO ({partitions}, PARTITION {above} VALUES LESS THAN ({above.bound}))

-- name: clear.text
-- Under the table's collation, other values could be equal to it.
DELETE FROM {table}
WHERE {column} = {value} AND CONVERT({column} USING utf8mb4) COLLATE utf8mb4_bin = {value}

-- name: count.text
SELECT count(*)
FROM {table}
WHERE {column} = {value} AND CONVERT({column} USING utf8mb4) COLLATE utf8mb4_bin = {value}

-- name: count.no_date
SELECT count(*)
FROM {table}
WHERE {column} <=> NULL OR CAST({column} AS CHAR) REGEXP '^0000|-00'

-- name: merge.prefixes
-- How much of each column an index takes. The new rows have one, in case the table has none on the key.
SELECT
    COLUMN_NAME,
    IF(
        DATA_TYPE REGEXP 'char|text|binary|blob',
        CONCAT(
            '(',
            LEAST(
                CHARACTER_MAXIMUM_LENGTH DIV IF(DATA_TYPE = 'tinytext', 4, 1),
                (
                    LEAST(
                        @@innodb_page_size,
                        16384 /*M! , IF(@@enforce_storage_engine <> 'InnoDB', 5200, 16384) */
                    ) * 3 DIV 64 - 2
                ) DIV {key.count}
            ),
            ')'
        ),
        ''
    )
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND DATA_TYPE NOT REGEXP 'json|geom|point|line|polygon|vector'
    AND NOT CHARACTER_MAXIMUM_LENGTH <=> 0

-- name: merge.begin
-- A server may require a primary key. Without sql_mode, one that enforces another engine takes that.
/*M! SET STATEMENT sql_mode = '' FOR */
CREATE TEMPORARY TABLE {work} (
    partread_row bigint AUTO_INCREMENT PRIMARY KEY, KEY ({key.indexed}partread_row)
)
ENGINE InnoDB ROW_FORMAT DYNAMIC
SELECT {names}
FROM {table}
LIMIT 0

-- name: merge.begin_plain
-- For rows that leave no room for that key, and for a default that uses a column which is not loaded. A
-- union has no defaults.
CREATE TEMPORARY TABLE {work} (KEY ({key.indexed_alone}))
ENGINE InnoDB ROW_FORMAT DYNAMIC
SELECT {names}
FROM {table}
WHERE 0
UNION ALL
SELECT {names}
FROM {table}
WHERE 0

-- name: merge.loose
-- The columns that may take two spellings for one key, each with the way to keep them apart.
SELECT
    COLUMN_NAME,
    CONCAT(
        'convert the table to the collation ',
        IF(VERSION() LIKE '%MariaDB%', 'utf8mb4_nopad_bin', 'utf8mb4_0900_bin')
    )
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND DATA_TYPE REGEXP 'char|text'
    AND COLLATION_NAME NOT REGEXP 'nopad_bin|0900_bin'

-- name: merge.spellings
SELECT t.{spelled}, w.{spelled}
FROM {table} t
JOIN {work} w ON {match}
WHERE CAST(t.{spelled} AS BINARY) <> CAST(w.{spelled} AS BINARY)
FOR UPDATE

-- name: merge.twins
SELECT {key.values}
FROM {table} t
JOIN {work} w ON {match}
GROUP BY {key.values}
HAVING count(*) > 1
LIMIT 1

-- name: merge.drop_twins
DELETE FROM {table}
WHERE ({key}) IN (
    SELECT *
    FROM (
        SELECT {key.values}
        FROM {table} t
        JOIN {work} w ON {match}
        GROUP BY {key.values}
        HAVING count(*) > 1
    ) d
)

-- name: merge.insert
-- Only a join can use the new rows' index. An alias for them would need a default database.
DELETE {work} FROM {table} t JOIN {work} ON {match.work};
INSERT INTO {table} ({names}) SELECT {names} FROM {work}

-- name: moves.find
SELECT {key.stored}
FROM {table} t
JOIN {work} w ON {match}
WHERE partread_route <> {route} AND {own}
LIMIT 1
FOR UPDATE

-- name: moves.values
SELECT DISTINCT t.{column}
FROM {table} t
JOIN {work} w ON {match}
WHERE partread_route <> {route}

-- name: moves.delete
DELETE FROM {table}
WHERE ({key}) IN (SELECT {key.values} FROM {work} w WHERE partread_route <> {route}) AND {own}

-- name: circular
-- A foreign key is checked row by row.
SELECT TABLE_NAME
FROM information_schema.KEY_COLUMN_USAGE
WHERE TABLE_SCHEMA = {schema.string}
    AND LOWER(TABLE_NAME) LIKE LOWER({pattern}) ESCAPE '!'
    AND REFERENCED_TABLE_SCHEMA = TABLE_SCHEMA
    AND REFERENCED_TABLE_NAME = TABLE_NAME
    AND @@foreign_key_checks

-- name: circular.insert
INSERT INTO {table} ({names})
SELECT {names}
FROM {work} w
WHERE NOT EXISTS (SELECT 1 FROM {table} t WHERE {match})

-- name: circular.keys
SELECT
    CONSTRAINT_NAME, COLUMN_NAME,
    CONCAT(
        '`',
        REPLACE(REFERENCED_TABLE_SCHEMA, '`', '``'),
        '`.`',
        REPLACE(REFERENCED_TABLE_NAME, '`', '``'),
        '`'
    ),
    REFERENCED_COLUMN_NAME,
    CONCAT('`', REPLACE(TABLE_SCHEMA, '`', '``'), '`.`', REPLACE(TABLE_NAME, '`', '``'), '`')
FROM information_schema.KEY_COLUMN_USAGE
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND REFERENCED_TABLE_NAME IS NOT NULL
    OR {has_lost_keys}
        AND REFERENCED_TABLE_SCHEMA = {schema.string}
        AND REFERENCED_TABLE_NAME = {table.bare_string}
ORDER BY 5, CONSTRAINT_NAME, ORDINAL_POSITION

-- name: circular.orphan
-- The locks keep the rows that are referred to until the commit.
SELECT {reference}
FROM {referring} t
LEFT JOIN {referred} p ON {reference.match}
WHERE {reference.is_given} AND p.{referred.column} IS NULL
LIMIT 1
LOCK IN SHARE MODE

-- name: ticket.table
CREATE TABLE IF NOT EXISTS {tickets} (
    id varchar(32), run bigint, loaded text NOT NULL, state mediumtext NOT NULL, PRIMARY KEY (id, run)
)
ENGINE InnoDB CHARACTER SET utf8mb4

-- name: ticket.highest
SELECT MAX({column}), count(*)
FROM {table}
WHERE {column} = (SELECT MAX({column}) FROM {table})

-- name: ticket.write
DELETE FROM {tickets} WHERE id = {id} AND run = {seen};
INSERT INTO {tickets} VALUES ({id}, {run}, {witness}, {state})

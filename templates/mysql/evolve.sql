-- The statements of --evolve and --keep for MySQL and MariaDB.

-- name: keep.span
SELECT MIN({column}), MAX({column}), count(*) - count({column}) FROM {table}

-- name: keep.drop
DROP TABLE {table}

-- name: keep.count
-- {low} is the start of the first period that is kept.
SELECT count(*) FROM {table} WHERE {column} < {low} AND CAST({column} AS CHAR) NOT REGEXP '^0000|-00'

-- name: keep.delete
DELETE FROM {table} WHERE {column} < {low} AND CAST({column} AS CHAR) NOT REGEXP '^0000|-00'

-- name: keep.partitions
-- Those that can hold no later row.
SELECT PARTITION_NAME
FROM information_schema.PARTITIONS
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND PARTITION_METHOD = 'RANGE COLUMNS'
    AND CAST(TRIM(BOTH '''' FROM PARTITION_DESCRIPTION) AS DATETIME) <= CAST({low} AS DATETIME)
ORDER BY PARTITION_ORDINAL_POSITION

-- name: keep.partition_stays
-- The first partition also holds the rows with no date.
SELECT 1
FROM {table} PARTITION ({partition.bare})
WHERE {column} <=> NULL OR CAST({column} AS CHAR) REGEXP '^0000|-00'
LIMIT 1

-- name: keep.partition_count
SELECT count(*) FROM {table} PARTITION ({partition.bare})

-- name: keep.drop_partition
ALTER TABLE {table} DROP PARTITION {partition.bare}

-- name: evolve
ALTER TABLE {table} {clauses}

-- name: evolve.columns
-- Each column's name, what may be done to it, and a text. It is "sized" if its type may be widened, and then
-- the text follows the new type. It is "labelled" if it is an enum, and then the text is its type. It
-- "loosens" if it can take NULL, and is "indexed" if it must keep a type that an index takes. It is
-- "unfilled" if no default or trigger can give it a value. If it "grows", the larger types follow that word.
SELECT
    COLUMN_NAME,
    CONCAT_WS(
        ' ',
        IF(DATA_TYPE IN ('enum', 'set'), 'labelled', NULL),
        IF(DATA_TYPE REGEXP 'int$|decimal|float|double|char|text|binary|blob|^date|^time',
            'sized', NULL),
        IF(DATA_TYPE REGEXP '^(tiny|medium)?(text|blob)$', CONCAT('grows', SUBSTRING_INDEX(
            IF(DATA_TYPE LIKE '%text', ' tinytext text mediumtext longtext', ' tinyblob blob mediumblob longblob'),
            CONCAT(' ', DATA_TYPE),
            -1
        )), NULL),
        IF(EXTRA LIKE '%auto_increment%' OR MAX(INDEX_NAME = 'PRIMARY'), NULL, 'loosens'),
        IF(COUNT(INDEX_NAME) > COUNT(SUB_PART), 'indexed', NULL),
        IF(COUNT(COLUMN_DEFAULT) > 0 OR EXISTS (
            SELECT 1
            FROM information_schema.TRIGGERS
            WHERE EVENT_OBJECT_SCHEMA = {schema.string} AND EVENT_OBJECT_TABLE = {table.bare_string}
        ), NULL, 'unfilled')
    ),
    IF(DATA_TYPE IN ('enum', 'set'), COLUMN_TYPE, NULL)
FROM information_schema.COLUMNS
LEFT JOIN (
    SELECT DISTINCT COLUMN_NAME AS indexed, INDEX_NAME, SUB_PART
    FROM information_schema.STATISTICS
    WHERE TABLE_SCHEMA = {schema.string} AND TABLE_NAME = {table.bare_string}
) i ON indexed = COLUMN_NAME
WHERE TABLE_SCHEMA = {schema.string}
    AND TABLE_NAME = {table.bare_string}
    AND COALESCE(GENERATION_EXPRESSION, '') = ''
GROUP BY COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, EXTRA

-- name: evolve.probe_key
, partread_row bigint PRIMARY KEY

-- name: evolve.add
ADD COLUMN {name} {type} NULL

-- name: evolve.definition
-- The table's is the second value. A column can only be given the whole of its own anew.
SHOW CREATE TABLE {table}

-- name: evolve.redefine
MODIFY COLUMN {definition}

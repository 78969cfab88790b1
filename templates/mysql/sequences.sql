-- How a load into MySQL and MariaDB finds and moves sequences. docs/ddl-templates.md explains each entry.

-- name: sequences
-- AUTO_INCREMENT moves by itself. For MariaDB's sequences: a table, its column, the sequence, and how it is
-- used: plain, or by a formula for a numeric or a text. Then, as SQL: the {value} in the column; the
-- {bounds} of its type; no {next}; the formula; and for a unique column the default, to {draw} a value.
SELECT
    TABLE_NAME, COLUMN_NAME, name,
    IF(
        NUMERIC_PRECISION IS NULL,
        'text',
        IF(COLUMN_DEFAULT = CONCAT('nextval(', name, ')'), 'plain', 'numeric')
    ),
    CONCAT('t.`', REPLACE(COLUMN_NAME, '`', '``'), '`'),
    CONCAT(
        '< ',
        COALESCE(
            POW(
                2,
                8 * NULLIF(
                    FIELD(DATA_TYPE, 'tinyint', 'smallint', 'mediumint', 'int'), 0
                ) - (COLUMN_TYPE NOT LIKE '%unsigned%')
            ) - 1,
            '9223372036854775807'
        )
    ),
    NULL,
    CONCAT(
        IF(NUMERIC_PRECISION IS NULL, 'CONCAT(', '('),
        REPLACE(COLUMN_DEFAULT, CONCAT('nextval(', name, ')'), 'partread_number'),
        ')'
    ),
    IF(COLUMN_KEY IN ('PRI', 'UNI'), COLUMN_DEFAULT, NULL)
FROM (
    SELECT c.*, SUBSTRING_INDEX(SUBSTRING_INDEX(COLUMN_DEFAULT, 'nextval(', -1), ')', 1) AS name
    FROM information_schema.COLUMNS c
    WHERE TABLE_SCHEMA = {schema.string}
        AND LOWER(TABLE_NAME) LIKE LOWER({pattern}) ESCAPE '!'
        AND COLUMN_DEFAULT LIKE '%nextval(`%'
        AND COLUMN_DEFAULT NOT LIKE '''%'
        AND VERSION() LIKE '%MariaDB%'
) c

-- name: sequence.behind
-- The {last} value that it must have given. SETVAL never goes back.
SELECT CAST(start + FLOOR((value - start) / step) * step AS SIGNED), NULL
FROM (
    SELECT
        start_value AS start,
        IF(increment = 0, 1, increment) AS step,
        IF(
            increment >= 0,
            (
                SELECT MAX({number})
                FROM {table} t
                WHERE {number} {bounds}
                    AND {number} BETWEEN s.minimum_value AND s.maximum_value - s.increment
            ),
            (
                SELECT MIN({number})
                FROM {table} t
                WHERE {number} BETWEEN s.minimum_value - s.increment AND s.maximum_value
            )
        )
            + 0.0 AS value
    FROM {sequence} s
) far
WHERE value IS NOT NULL

-- name: sequence.taken
SELECT drawn
FROM (SELECT {draw} AS drawn FROM {table} t LIMIT 1) d
WHERE EXISTS (SELECT 1 FROM {table} t WHERE {value} = d.drawn)

-- name: formula.digits
NULLIF(
    REGEXP_SUBSTR(
        SUBSTRING({value}, {before} + 1, CHAR_LENGTH({value}) - {before} - {after}), '[0-9]{1,18}'
    ),
    ''
)

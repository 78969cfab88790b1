-- What a load asks the catalog of PostgreSQL. docs/ddl-templates.md explains each entry.

-- name: most_tables
SELECT
    current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int,
    'raise its max_locks_per_transaction, or load fewer tables at a time'

-- name: schema
SELECT
    coalesce(
        (
            SELECT nspname
            FROM pg_class c
            JOIN pg_namespace n ON n.oid = relnamespace
            WHERE c.oid = to_regclass({table.string})
        ),
        current_schema()
    )

-- name: tables
SELECT
    relname,
    CASE relkind
        WHEN 'v' THEN 'a view'
        WHEN 'm' THEN 'a materialized view'
        WHEN 'f' THEN 'a foreign table'
        WHEN 'r' THEN 'table'
        WHEN 'p' THEN 'table'
        ELSE 'an index, a sequence or a type'
    END
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = {schema.string}
    AND relname LIKE {pattern} ESCAPE '!'
    AND (relkind NOT IN ('i', 'I') OR relname NOT LIKE 'partread!_stage!_%' ESCAPE '!')
ORDER BY 1

-- name: signatures
SELECT
    relname,
    (
        SELECT
            string_agg(
                concat_ws(
                    ' ', quote_ident(attname), atttypid, atttypmod, attcollation, attnotnull, attgenerated
                ),
                ',' ORDER BY attnum
            )
        FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    )
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = {schema.string} AND relname LIKE {pattern} ESCAPE '!' AND relkind IN ('r', 'p')

-- name: dependants
-- A DELETE also reaches a table's partitions and heirs.
WITH RECURSIVE up(id, dependant) AS (
    SELECT confrelid, conrelid
    FROM pg_constraint
    WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    UNION
    SELECT inhparent, inhrelid
    FROM pg_inherits
    JOIN pg_class h ON h.oid = inhrelid
    WHERE NOT relispartition
    UNION
    SELECT inhparent, dependant
    FROM pg_inherits
    JOIN up ON inhrelid = id
)
SELECT relname, dependant::regclass
FROM up
JOIN pg_class c ON c.oid = id
JOIN pg_namespace n ON n.oid = relnamespace
WHERE (dependant <> id OR relkind = 'p')
    AND nspname = {schema.string}
    AND relname LIKE {pattern} ESCAPE '!'

-- name: dependants.own
SELECT 1
FROM pg_constraint
WHERE contype = 'f'
    AND confdeltype IN ('c', 'n', 'd')
    AND conrelid = confrelid
    AND conrelid = to_regclass({table.string})

-- name: relatives
WITH RECURSIVE up(id) AS (
    SELECT to_regclass({source.string})::oid
    UNION
    SELECT inhparent
    FROM pg_inherits
    JOIN up ON inhrelid = id
),
down(id) AS (
    SELECT to_regclass({source.string})::oid
    UNION
    SELECT inhrelid
    FROM pg_inherits
    JOIN down ON inhparent = id
)
SELECT nspname, relname
FROM (TABLE up UNION TABLE down) r
JOIN pg_class c ON c.oid = id
JOIN pg_namespace n ON n.oid = relnamespace

-- name: oddities
-- Where lc_monetary has a decimal comma, 1.25 would be read as 125.
SELECT
    attname,
    CASE attgenerated
        WHEN '' THEN 'scale ' || CASE
            WHEN 0.5::money::text LIKE '%0.5%' THEN scale(0::money::numeric)
            ELSE 0
        END
        ELSE 'generated'
    END
FROM pg_attribute
JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = to_regclass({table.string})
    AND (attgenerated <> '' OR 'money'::regtype IN (t.oid, typbasetype))

-- name: parts
-- Each column's type, and after it the types that it is made of: the column, the depth, a kind and the
-- declaration. OFFSET keeps the planner from reading every type.
WITH RECURSIVE part (name, path, type, modifier) AS (
    SELECT attname, ARRAY[attnum::int], atttypid, atttypmod
    FROM pg_attribute
    WHERE attrelid = to_regclass({table.string}) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT name, path || place, inner_type, inner_modifier
    FROM part,
        LATERAL (SELECT * FROM pg_type WHERE oid = type OFFSET 0) t,
        LATERAL (
            SELECT ARRAY[]::int[], typbasetype, typtypmod
            WHERE typtype = 'd'
            UNION ALL
            SELECT ARRAY[1], typelem, modifier
            WHERE typtype = 'b' AND typinput = 'array_in'::regproc AND typdelim = ','
            UNION ALL
            SELECT ARRAY[attnum::int], atttypid, atttypmod
            FROM pg_attribute
            WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
            UNION ALL
            SELECT ARRAY[1], rngsubtype, -1
            FROM pg_range r
            WHERE typtype IN ('r', 'm') AND t.oid IN (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid)
        ) inside (place, inner_type, inner_modifier)
)
SELECT
    name, cardinality(path),
    CASE
        WHEN 'box'::regtype IN (typelem, (SELECT typbasetype FROM pg_type e WHERE e.oid = t.typelem))
            THEN 'floats'
        WHEN typinput = 'array_in'::regproc THEN 'array'
        WHEN typtype = 'c' THEN 'record'
        WHEN typnamespace = 'pg_catalog'::regnamespace AND typname ~ '^(int4|int8|date)(multi)?range$'
            THEN 'discrete_range'
        WHEN typtype IN ('r', 'm') THEN 'range'
        WHEN typnamespace <> 'pg_catalog'::regnamespace THEN 'other'
        WHEN typname = 'interval' AND current_setting('server_version_num')::int >= 170000
            THEN 'endless_interval'
        WHEN typname IN ('date', 'time', 'timestamp', 'interval', 'line') THEN typname::text
        WHEN typcategory = 'G' THEN 'floats'
        WHEN typcategory = 'V' THEN 'bits'
        ELSE CASE typname
            WHEN 'int2' THEN 'int16'
            WHEN 'int4' THEN 'int32'
            WHEN 'int8' THEN 'int64'
            WHEN 'oid' THEN 'uint32'
            WHEN 'numeric' THEN 'decimal'
            WHEN 'float4' THEN 'float32'
            WHEN 'float8' THEN 'float64'
            WHEN 'varchar' THEN 'text'
            WHEN 'bpchar' THEN 'text'
            WHEN 'timestamptz' THEN 'instant'
            WHEN 'timetz' THEN 'zoned_time'
            WHEN 'name' THEN 'bytes ' || typlen - 1
            WHEN 'char' THEN 'bytes 1'
            WHEN 'money' THEN 'scale ' || CASE
                WHEN 0.5::money::text LIKE '%0.5%' THEN scale(0::money::numeric)
                ELSE 0
            END
            ELSE 'other'
        END
    END,
    format_type(type, modifier)
FROM part, LATERAL (SELECT * FROM pg_type WHERE oid = type OFFSET 0) t
WHERE typtype <> 'd'
ORDER BY path

-- name: primary_key
SELECT attname
FROM pg_constraint
JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
WHERE conrelid = to_regclass({table.string}) AND contype = 'p'
ORDER BY attnum

-- name: partitioning
SELECT
    CASE partstrat WHEN 'r' THEN 'range' WHEN 'l' THEN 'list' END,
    (
        SELECT attname
        FROM pg_attribute
        WHERE attrelid = partrelid AND attnum = partattrs[0] AND partnatts = 1
    )
FROM pg_partitioned_table
JOIN pg_class c ON c.oid = partrelid
JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = {schema.string} AND relname = {table.bare_string}

-- What the ODBC driver sends to PostgreSQL. docs/dialects.md explains each entry.

-- name: before_setup
SELECT pg_catalog.set_config(name, '0', false)
FROM (
    VALUES ('statement_timeout'),
    ('idle_in_transaction_session_timeout'),
    ('transaction_timeout'),
    ('idle_session_timeout')
) v(name)
WHERE pg_catalog.current_setting(name, true) IS NOT NULL

-- name: as_target.lock_timeout
SET lock_timeout = {milliseconds}

-- name: after_setup
SET DateStyle = 'ISO'; \
SET IntervalStyle = 'postgres'; \
SET bytea_output = 'hex'; \
SET extra_float_digits = 3; \
SET cursor_tuple_fraction = 1;
SELECT pg_catalog.set_config(name, wanted, false)
FROM (VALUES ('jit', 'off'), ('client_connection_check_interval', '500')) v(name, wanted)
WHERE pg_catalog.current_setting(name, true) IS NOT NULL
    AND (name NOT LIKE 'client%' OR pg_catalog.version() LIKE '%linux%')

-- name: consistency
SELECT NULL, pg_catalog.to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL

-- name: table.torn
SELECT 'is a table of Citus, whose workers share no snapshot'
FROM pg_catalog.pg_dist_partition
WHERE logicalrelid = pg_catalog.to_regclass({name})

-- name: types
-- The driver calls most types "unknown".
SELECT
    CASE
        WHEN typtype = 'e' THEN 'enum'
        WHEN typdelim <> ',' AND typcategory = 'A' THEN 'box array'
        ELSE COALESCE(
            (
                SELECT pg_catalog.format_type(typbasetype, -1) || '[]'
                FROM pg_catalog.pg_type e
                WHERE e.oid = t.typelem AND e.typtype = 'd'
            ),
            pg_catalog.format_type(t.oid, -1)
        )
    END
FROM pg_catalog.unnest(
    (
        SELECT ARRAY[{items}]
        FROM (SELECT 1) one
        LEFT JOIN (
            SELECT *
            FROM (
                {query}
            ) r
            LIMIT 0
        ) q ({columns}) ON true
    )
) WITH ORDINALITY u (id, place)
JOIN pg_catalog.pg_type t ON t.oid = id
ORDER BY place

-- name: table
-- The tree has the table, its partitions and its heirs, and the leaves are those that store rows.
WITH RECURSIVE found AS (
    SELECT c.*, c.oid AS id, nspname
    FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
        AND relname = {bare}
        AND CASE
            WHEN {schema}::text IS NULL THEN pg_catalog.pg_table_is_visible(c.oid)
            ELSE nspname = {schema}
        END
),
tree (id) AS (
    SELECT id
    FROM found
    UNION
    SELECT inhrelid
    FROM pg_catalog.pg_inherits
    JOIN tree ON inhparent = id
),
leaves AS (
    SELECT
        relkind, relpersistence, relam,
        pg_catalog.pg_relation_size(id) AS bytes,
        CASE
            WHEN reltuples > 0 AND relpages > 1
                THEN reltuples / relpages / pg_catalog.current_setting('block_size')::float8
            ELSE 0.01
        END AS density
    FROM tree
    JOIN pg_catalog.pg_class c ON c.oid = id
    WHERE relkind NOT IN ('p', 'v')
)
SELECT
    nspname, relname, relkind = 'v',
    CASE relkind WHEN 'v' THEN pg_catalog.pg_get_viewdef(id) END,
    (SELECT COALESCE(pg_catalog.sum(bytes * density), 0) FROM leaves),
    (SELECT pg_catalog.sum(bytes) FROM leaves),
    CASE
        WHEN nspname IN ('pg_catalog', 'information_schema') THEN 'is part of the system catalog'
        ELSE (
            SELECT
                pg_catalog.max(
                    CASE
                        WHEN relkind = 'f' THEN 'is or has a foreign table'
                        WHEN relkind = 'S' THEN 'is a sequence'
                        WHEN relpersistence = 't' THEN 'is a temporary table'
                    END
                )
            FROM leaves
        )
    END,
    CASE
        WHEN relrowsecurity THEN COALESCE(
            (
                SELECT
                    pg_catalog.string_agg(
                        '(' || pg_catalog.pg_get_expr(polqual, polrelid) || ')', ' AND '
                    )
                FROM pg_catalog.pg_policy
                WHERE polrelid = id AND polcmd IN ('r', '*')
            ),
            'false'
        )
    END,
    CASE
        WHEN relkind <> 'v'
            AND pg_catalog.current_setting('server_version_num')::int >= 140000
            AND pg_catalog.has_table_privilege(id, 'SELECT')
            AND NOT EXISTS (SELECT 1 FROM leaves WHERE relkind IN ('f', 'S') OR relam NOT IN (0, 2))
            -- A compressed chunk of TimescaleDB has none.
            AND NOT EXISTS (
                SELECT 1
                FROM pg_catalog.pg_extension, pg_catalog.pg_inherits
                JOIN pg_catalog.pg_class h ON h.oid = inhrelid
                WHERE extname = 'timescaledb' AND id IN (inhparent, inhrelid) AND NOT h.relispartition
            )
            THEN 'ctid'
    END,
    (SELECT pg_catalog.count(*) FROM leaves)
FROM found

-- name: tables
-- A partitioned table has the size of its partitions. Without statistics, a row is taken to have 100 bytes.
WITH RECURSIVE tree (schema, name, id) AS (
    SELECT nspname, relname, c.oid
    FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p')
        AND NOT relispartition
        AND COALESCE(nspname = {schema}, nspname !~ '^(pg_|information_schema$)')
    UNION ALL
    SELECT schema, name, inhrelid
    FROM tree
    JOIN pg_catalog.pg_inherits ON inhparent = id
    JOIN pg_catalog.pg_class c ON c.oid = inhrelid AND relispartition
)
SELECT
    schema, name,
    pg_catalog.sum(
        bytes * CASE
            WHEN reltuples > 0 AND relpages > 0
                THEN reltuples / relpages / pg_catalog.current_setting('block_size')::float8
            ELSE 0.01
        END
    ),
    pg_catalog.sum(bytes)
FROM tree
JOIN pg_catalog.pg_class c ON c.oid = id,
    pg_catalog.pg_relation_size(id) bytes
GROUP BY schema, name
ORDER BY schema, name

-- name: indexes
SELECT
    c.relname, indisprimary, indisunique,
    (
        SELECT attname
        FROM pg_catalog.pg_attribute
        WHERE attrelid = indrelid
            AND attnum = indkey[place]
            AND attcollation = indcollation[place]
            AND (SELECT opcdefault FROM pg_catalog.pg_opclass o WHERE o.oid = indclass[place])
    )
FROM pg_catalog.pg_index
JOIN pg_catalog.pg_class c ON c.oid = indexrelid,
    pg_catalog.generate_series(0, indnkeyatts - 1) place
WHERE indrelid = {name}::regclass
    AND indisvalid
    AND indpred IS NULL
    AND relam = (SELECT a.oid FROM pg_catalog.pg_am a WHERE amname = 'btree')
ORDER BY indisprimary DESC, c.relname, place

-- name: function
SELECT
    provolatile = 'v', prokind = 'a',
    CASE
        WHEN p.oid >= 16384 THEN pg_catalog.concat_ws(
            pg_catalog.chr(10) || ';', 'SELECT ' || pg_catalog.pg_get_expr(proargdefaults, 0), body
        )
    END,
    body IS NULL AND provolatile <> 'i'
        OR p.oid >= 16384 AND lanname NOT IN ('sql', 'plpgsql', 'c', 'internal'),
    proretset,
    CASE
        WHEN pg_catalog.array_to_string(proconfig, ' ') LIKE '%search_path=%'
            OR prosecdef
                AND EXISTS (
                    SELECT 1
                    FROM pg_catalog.pg_namespace
                    WHERE nspname IN (pg_catalog.pg_get_userbyid(proowner), current_user)
                )
            THEN ''
    END
FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_language l ON l.oid = prolang,
    LATERAL (
        SELECT
            CASE
                WHEN p.oid < 16384 THEN NULL
                WHEN prokind = 'a' THEN (
                    SELECT
                        'SELECT ' || pg_catalog.string_agg(
                            pg_catalog.quote_ident(s.proname) || '()', ', '
                        )
                    FROM pg_catalog.pg_aggregate
                    JOIN pg_catalog.pg_proc s ON s.oid IN (aggtransfn, aggfinalfn)
                    WHERE aggfnoid = p.oid
                )
                WHEN lanname IN ('sql', 'plpgsql') THEN COALESCE(
                    NULLIF(prosrc, ''),
                    pg_catalog.substring(
                        pg_catalog.pg_get_functiondef(p.oid), '(?w)^((?:BEGIN ATOMIC|RETURN) ?.*)'
                    )
                )
            END AS body
    ) b
WHERE proname = {name}

-- name: partitions
-- A constraint is printed without its key's collation and operator class.
SELECT
    relid::text,
    CASE
        WHEN EXISTS (
            SELECT 1
            FROM pg_catalog.pg_partition_tree({name}::regclass) t
            JOIN pg_catalog.pg_partitioned_table ON partrelid = t.relid,
                pg_catalog.generate_series(0, partnatts - 1) place
            WHERE partcollation[place] <> COALESCE(
                (
                    SELECT attcollation
                    FROM pg_catalog.pg_attribute
                    WHERE attrelid = partrelid AND attnum = partattrs[place]
                ),
                0
            )
                OR NOT (SELECT opcdefault FROM pg_catalog.pg_opclass o WHERE o.oid = partclass[place])
        )
            THEN 'tableoid = ' || relid::oid
        ELSE COALESCE(pg_catalog.pg_get_partition_constraintdef(relid), '1=1')
    END,
    pg_catalog.pg_relation_size(relid)
FROM pg_catalog.pg_partition_tree({name}::regclass)
WHERE isleaf AND level > 0
ORDER BY relid::oid

-- name: sample
SELECT {column}, pg_catalog.count(*) * 100 / {percent}
FROM {table} TABLESAMPLE SYSTEM ({percent})
GROUP BY 1
ORDER BY 1

-- name: sample.address
WITH RECURSIVE tree (id) AS (
    SELECT {name}::regclass::oid
    UNION
    SELECT inhrelid
    FROM pg_catalog.pg_inherits
    JOIN tree ON inhparent = id
),
sizes AS (
    SELECT pg_catalog.pg_relation_size(id) / pg_catalog.current_setting('block_size')::int AS pages
    FROM tree
),
step AS (
    SELECT
        pg_catalog.max(pages) AS most,
        pg_catalog.max(pages) / {points} + 1 AS width,
        GREATEST(pg_catalog.sum(pages), 1) AS total
    FROM sizes
)
SELECT
    '(' || page || ',0)',
    (SELECT pg_catalog.sum(LEAST(GREATEST(pages - page, 0), width)) FROM sizes) * {rows} / total
FROM step, pg_catalog.generate_series(0, most - 1, width) page
ORDER BY page

-- name: snapshot.name
-- The locks come first, since an older snapshot sees a truncated table as empty. A savepoint cannot export.
SELECT 1
FROM (
    {query}
) q
LIMIT 0;
RELEASE SAVEPOINT partread;
SELECT pg_catalog.pg_export_snapshot();
SAVEPOINT partread

-- name: snapshot.enter
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET TRANSACTION SNAPSHOT {snapshot};
SET LOCAL lock_timeout = {milliseconds};
SELECT 1
FROM (
    {query}
) q
LIMIT 0;
SAVEPOINT partread

-- name: snapshot.check
-- pg_inherits obeys the snapshot, and pg_partition_tree does not.
WITH RECURSIVE seen (id) AS (
    SELECT oid
    FROM pg_catalog.pg_class
    WHERE oid = {name}::regclass AND relkind = 'p'
    UNION
    SELECT inhrelid
    FROM pg_catalog.pg_inherits
    JOIN seen ON inhparent = id
)
SELECT 1
FROM seen
FULL JOIN (SELECT relid::oid FROM pg_catalog.pg_partition_tree({name}::regclass)) t ON relid = id
WHERE (id IS NULL OR relid IS NULL) AND EXISTS (SELECT 1 FROM seen)

-- name: declarations
SELECT
    attname,
    pg_catalog.format_type(
        CASE typtype WHEN 'd' THEN typbasetype ELSE atttypid END,
        CASE typtype WHEN 'd' THEN typtypmod ELSE atttypmod END
    ),
    CASE WHEN attnotnull THEN 'NO' END
FROM pg_catalog.pg_attribute
JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE attrelid = {name}::regclass AND attnum > 0 AND NOT attisdropped
ORDER BY attnum

-- name: unproven_not_null
SELECT attname
FROM pg_catalog.pg_constraint
JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
WHERE contype = 'n' AND (NOT convalidated OR connoinherit)

-- The long statements of the dialect of PostgreSQL. docs/dialects.md explains each entry.

-- name: implicit_calls
-- A comparison can be asked for by a keyword, and a cast by nothing at all.
SELECT sign, proname
FROM (
    SELECT
        tableoid, oid, oprcode, CASE WHEN oprname ~ '^(!?~~?[*]?|[<>=]+)$' THEN '' ELSE oprname::text END
    FROM pg_catalog.pg_operator
    WHERE oid >= 16384
    UNION ALL
    SELECT tableoid, oid, castfunc, ''
    FROM pg_catalog.pg_cast
    WHERE oid >= 16384
) u (catalog, id, code, sign)
JOIN pg_catalog.pg_proc p ON p.oid = code
WHERE NOT EXISTS (
    SELECT 1
    FROM pg_catalog.pg_depend
    WHERE classid = catalog AND objid = id AND deptype = 'e'
)

-- name: changed_styles
SELECT name, wanted, types, CASE reset_val WHEN 'sql_standard' THEN '^ *-[^ ]+ .*[0-9]' END
FROM pg_catalog.pg_show_all_settings()
JOIN (
    VALUES
        ('DateStyle', 'ISO', '^ISO', 'date|timestamp'),
        ('IntervalStyle', 'postgres', '^postgres$', 'interval'),
        ('bytea_output', 'hex', '^hex', 'bytea'),
        ('extra_float_digits', '3', '^[1-3]', 'real|double')
) s (name, wanted, same, types) USING (name)
WHERE reset_val !~ same

-- name: open_transactions
-- A sequence that the tables draw from counts as one of them, and any other write may have drawn a number. A
-- standby sees only the ids of the primary's writers.
WITH RECURSIVE t (id) AS (
    SELECT pg_catalog.to_regclass(n)::oid
    FROM pg_catalog.unnest(ARRAY[{tables}]::text[]) n
    UNION
    SELECT inhrelid
    FROM pg_catalog.pg_inherits
    JOIN t ON inhparent = id
),
used (id, owner) AS (
    SELECT objid, refobjid
    FROM pg_catalog.pg_depend
    WHERE classid = 'pg_catalog.pg_class'::regclass AND refclassid = classid AND refobjsubid > 0
    UNION
    SELECT refobjid, adrelid
    FROM pg_catalog.pg_depend
    JOIN pg_catalog.pg_attrdef d ON d.oid = objid
    WHERE classid = 'pg_catalog.pg_attrdef'::regclass AND refclassid = 'pg_catalog.pg_class'::regclass
),
held AS (
    SELECT
        virtualtransaction AS name,
        pid,
        pg_catalog.bool_or(
            mode IN ('RowExclusiveLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
            AND (
                c.oid IN (TABLE t)
                OR relkind = 'S' AND c.oid IN (SELECT id FROM used WHERE owner IN (TABLE t))
            )
        ) AS writes,
        pg_catalog.bool_or(mode = 'RowExclusiveLock' AND c.oid IS NOT NULL) AS draws
    FROM pg_catalog.pg_locks
    LEFT JOIN pg_catalog.pg_class c ON c.oid = relation
        AND database = (
            SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()
        )
    WHERE mode <> 'SIReadLock'
    GROUP BY 1, 2
)
SELECT
    pg_catalog.concat(pid, ' ', name),
    CASE
        WHEN pid IS NULL THEN 'prepared'
        WHEN writes THEN 'writer'
        WHEN draws THEN 'drawer'
        ELSE 'other'
    END,
    pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - xact_start),
    COALESCE('process ' || pid, 'prepared')
FROM held
LEFT JOIN pg_catalog.pg_stat_activity USING (pid)
WHERE NOT pg_catalog.pg_is_in_recovery()
    AND pid IS DISTINCT FROM pg_catalog.pg_backend_pid()
    AND (
        writes
        OR datname = pg_catalog.current_database()
            AND usesysid IS NOT NULL
            AND (draws OR application_name NOT IN ('partread', 'pg_dump'))
    )
UNION ALL
SELECT x::text, 'drawer', NULL, NULL
FROM pg_catalog.txid_current_snapshot() s,
    pg_catalog.generate_series(pg_catalog.txid_snapshot_xmin(s), pg_catalog.txid_snapshot_xmax(s) - 1) x
WHERE pg_catalog.pg_is_in_recovery() AND pg_catalog.txid_status(x) = 'in progress'

-- name: digest
SELECT
    b, count(*), sum(('x' || left(h, 15))::bit(60)::bigint), sum(('x' || right(h, 15))::bit(60)::bigint)
FROM ({rows} OFFSET 0) d
GROUP BY b

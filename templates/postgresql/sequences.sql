-- How a load into PostgreSQL finds and moves sequences. docs/ddl-templates.md explains each entry.

-- name: sequences
-- A table, its column, a sequence that the column draws from there or in a partition or parent, and how:
-- plain, by a formula for a numeric or a text, or hidden. Then, as SQL: the {value} in the column; the
-- {bounds} of the numbers that can be passed; the {next}; the formula; and for a unique column the default,
-- to {draw} a value.
WITH named AS (
    SELECT c.oid AS id, relname, relkind, relispartition
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = {schema.string} AND relname LIKE {pattern} ESCAPE '!' AND relkind IN ('r', 'p')
),
-- Those tables, with their partitions and parents.
family AS (
    SELECT relname, id
    FROM named
    UNION
    SELECT relname, relid
    FROM named, pg_partition_tree(id)
    WHERE relkind = 'p'
    UNION
    SELECT relname, relid
    FROM named, pg_partition_ancestors(id)
    WHERE relispartition
),
-- A column owns its sequence, or names it in its default, in its domain's, or in a string.
links AS (
    SELECT refobjid AS id, refobjsubid AS number, objid AS sequence, NULL AS kind
    FROM pg_depend
    JOIN pg_sequence ON seqrelid = objid
    WHERE classid = 'pg_class'::regclass
        AND refclassid = classid
        AND deptype IN ('a', 'i')
        AND NOT EXISTS (SELECT FROM pg_attrdef WHERE adrelid = refobjid AND adnum = refobjsubid)
    UNION ALL
    SELECT adrelid, adnum, refobjid, NULL
    FROM pg_attrdef d
    JOIN pg_depend
        ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
    UNION ALL
    SELECT attrelid, attnum, refobjid, NULL
    FROM pg_depend
    JOIN pg_sequence ON seqrelid = refobjid
    JOIN pg_attribute ON atttypid = objid AND NOT atthasdef
    WHERE classid = 'pg_type'::regclass AND refclassid = 'pg_class'::regclass
    UNION ALL
    SELECT id, number, c.oid, kind
    FROM ({mentions}) mention (id, number, written, kind),
        coalesce(
            CASE WHEN written LIKE '%"%' THEN replace(written, '"', '') END, lower(written)
        ) full_name,
        pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relname = substring(full_name FROM '[^.]*$')::name
        AND (full_name = nspname || '.' || relname OR full_name = relname AND pg_table_is_visible(c.oid))
),
drawn AS MATERIALIZED (
    SELECT
        relname, attname, s.*, kind,
        CASE typcategory WHEN 'N' THEN 'numeric' ELSE 'text' END AS plain_type,
        CASE coalesce(nullif(typbasetype, 0), t.oid)::regtype
            WHEN 'int2'::regtype THEN 32767
            WHEN 'int4'::regtype THEN 2147483647
            ELSE coalesce(
                10::numeric ^ substring(
                    format_type(atttypid, atttypmod) FROM '^numeric[(]([0-9]+),0[)]'
                )::int - 1,
                9223372036854775807
            )
        END AS top,
        coalesce(
            CASE
                WHEN kind IS DISTINCT FROM 'plain' THEN coalesce(
                    (
                        SELECT pg_get_expr(adbin, adrelid)
                        FROM pg_attrdef
                        WHERE adrelid = id AND adnum = attnum
                    ),
                    typdefault
                )
            END,
            'nextval(''s''::regclass)'
        ) AS formula,
        EXISTS (
            SELECT FROM pg_index
            WHERE indrelid = id AND indisunique AND indnkeyatts = 1 AND indkey[0] = attnum
        ) AS is_unique
    FROM family
    JOIN links USING (id)
    JOIN pg_sequence s ON seqrelid = sequence
    JOIN pg_attribute ON attrelid = id AND attnum = number
    JOIN pg_type t ON t.oid = atttypid
)
SELECT DISTINCT
    relname, attname,
    seqrelid::regclass::text,
    CASE WHEN kind = 'hidden' THEN kind WHEN is_plain THEN 'plain' ELSE plain_type END,
    CASE
        WHEN is_plain THEN quote_ident(attname)
        WHEN plain_type = 'text' THEN format('%I::text', attname)
        ELSE format('nullif(%I::numeric, %s)', attname, top)
    END,
    format(
        'BETWEEN %s AND %s',
        greatest(seqmin, -top - 1) - least(seqincrement, 0),
        least(seqmax, top) - greatest(seqincrement, 0)
    ),
    CASE
        WHEN has_sequence_privilege(seqrelid, 'SELECT') THEN format(
            'SELECT last_value::numeric + is_called::int * %s FROM %s', seqincrement, seqrelid::regclass
        )
        ELSE format(
            'coalesce(CASE WHEN has_sequence_privilege(%1$s::oid, ''USAGE'') \
                THEN pg_sequence_last_value(%1$s) END, nextval(%1$s))::numeric + %2$s',
            seqrelid, seqincrement
        )
    END,
    format('(%s)::%s', marked, plain_type),
    CASE WHEN is_unique THEN format('(%s)::%s', formula, plain_type) END
FROM drawn,
    regexp_replace(
        formula, 'nextval[(][(]?''([^'']|'''')*''(::text[)])?::regclass[)]', 'partread_number', 'g'
    ) marked,
    LATERAL (
        SELECT plain_type = 'numeric' AND marked ~ '^[(]*partread_number([)]::[a-z ]+)*$'
    ) simple (is_plain)
ORDER BY 1, 2

-- name: sequences.mentions
-- Sequences that only a string names: in a default, in the function that it calls, or in a trigger that
-- fills the column.
SELECT id, adnum, m[1], NULL
FROM family
JOIN pg_attrdef ON adrelid = id,
    regexp_matches(pg_get_expr(adbin, id), 'nextval[(][(]''([^'']+)''::text', 'g') m
UNION ALL
SELECT
    id, adnum, m[1],
    CASE
        WHEN prosrc ~* '^[[:space:]]*(begin[[:space:]]+)?(select|return)[[:space:]]+\
                nextval[(][^()]*[)](::[a-z0-9]+)?[;[:space:]]*(end[;[:space:]]*)?$'
            AND pg_get_expr(adbin, id) ~ '^[^()]+[(][)]$'
            THEN 'plain'
        ELSE 'hidden'
    END
FROM family
JOIN pg_attrdef d ON adrelid = id
JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_proc'::regclass
JOIN pg_proc p ON p.oid = refobjid,
    regexp_matches(prosrc, 'nextval[(]''([^'']+)''', 'gi') m
UNION ALL
SELECT id, attnum, coalesce(m[3], m[5]), 'plain'
FROM family
JOIN pg_trigger ON tgrelid = id AND tgtype & 7 = 7 AND tgenabled <> 'D'
JOIN pg_proc p ON p.oid = tgfoid,
    regexp_matches(
        prosrc,
        'new[.]"?([[:alnum:]_]+)"?[[:space:]]*:?=[[:space:]]*(coalesce[(][^,]*,[[:space:]]*)?\
            nextval[(]''([^'']+)''[[:alnum:][:space:]:)]*;\
            |(select)[[:space:]]+nextval[(]''([^'']+)''[[:alnum:]:)]*[[:space:]]+\
            into[[:space:]]+(strict[[:space:]]+)?new[.]"?([[:alnum:]_]+)',
        'gi'
    ) m,
    pg_attribute
WHERE attrelid = id AND lower(attname) = lower(coalesce(m[1], m[7]))

-- name: sequence.behind
-- The {last} value that it must have given, and the {steps} to there.
WITH far AS MATERIALIZED (
    SELECT
        seqincrement AS step,
        CASE
            WHEN seqincrement > 0 THEN (SELECT max({number}) FROM {table} t WHERE {number} {bounds})
            ELSE (SELECT min({number}) FROM {table} t WHERE {number} {bounds})
        END::numeric AS value
    FROM pg_sequence
    WHERE seqrelid = {sequence.string}::regclass
),
gap AS MATERIALIZED (
    SELECT step, value, ({next}) AS next FROM far WHERE value IS NOT NULL
)
SELECT next + div(value - next, step) * step, div(value - next, step) + 1
FROM gap
WHERE (value - next) * step >= 0

-- name: sequence.move
-- Unlike setval, nextval cannot fall behind another session, and needs only USAGE.
DISCARD SEQUENCES;
SELECT
    CASE
        WHEN {steps} <= CASE
            WHEN has_sequence_privilege({sequence.string}, 'UPDATE') THEN 10000
            ELSE 100000000
        END
            THEN (SELECT max(nextval({sequence.string})) FROM (SELECT generate_series(1, {steps})) steps)
        ELSE setval({sequence.string}, {last})
    END

-- name: sequence.taken
SELECT drawn
FROM (SELECT {draw} AS drawn FROM {table} t LIMIT 1) d
WHERE EXISTS (SELECT 1 FROM {table} t WHERE {value} = d.drawn)

-- name: formula.digits
substring(
    substr({value}, {before} + 1, greatest(length({value}) - {before} - {after}, 0)) FROM '[0-9]{1,18}'
)::numeric

-- The long statements of the dialect of SQLite. docs/dialects.md explains each entry.

-- name: hash
-- SQLite has no hash function. This one is plain SQL, so that a plan runs in the sqlite3 shell, and it folds
-- what any built-in collation or numeric comparison takes as equal.
(CASE \
    WHEN {key} IS NULL THEN 0 \
    WHEN typeof({key}) IN ('integer', 'real') THEN (\
        abs(CAST({key} AS INTEGER) % 2147483647) \
        + abs(CAST(({key} - CAST({key} AS INTEGER)) * 1000003 AS INTEGER) % 2147483647)\
    ) % 2147483647 * 1103515245 % 2147483647 \
    ELSE (\
        SELECT \
            (\
                length(t) \
                + 31 * ifnull(unicode(t), 0) \
                + 967 * ifnull(unicode(substr(t, 2)), 0) \
                + 29803 * ifnull(unicode(substr(t, 3)), 0) \
                + 10007 * ifnull(unicode(substr(t, 5)), 0) \
                + 7919 * ifnull(unicode(substr(t, 7)), 0) \
                + 104729 * ifnull(unicode(substr(t, length(t) / 3)), 0) \
                + 15013 * ifnull(unicode(substr(t, length(t) / 2)), 0) \
                + 611953 * ifnull(unicode(substr(t, -4)), 0) \
                + 50021 * ifnull(unicode(substr(t, -3)), 0) \
                + 1777 * ifnull(unicode(substr(t, -2)), 0) \
                + 53 * ifnull(unicode(substr(t, -1)), 0)\
            ) % 2147483647 * 1103515245 % 2147483647 \
        FROM (SELECT CASE typeof({key}) WHEN 'blob' THEN hex({key}) ELSE lower(rtrim({key})) END AS t)\
    ) \
END)

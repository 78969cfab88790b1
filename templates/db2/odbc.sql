-- What the ODBC driver sends to Db2. docs/dialects.md explains each entry.

-- name: table
SELECT
    RTRIM(t.tabschema), t.tabname,
    CASE t.type WHEN 'V' THEN 1 ELSE 0 END,
    v.text,
    CASE WHEN t.card >= 0 THEN t.card END
FROM syscat.tables t
LEFT JOIN syscat.views v ON v.viewschema = t.tabschema AND v.viewname = t.tabname AND t.type = 'V'
WHERE t.tabschema = COALESCE(CAST({schema} AS VARCHAR(128)), CURRENT SCHEMA)
    AND t.tabname = {bare}
    AND t.type IN ('T', 'S', 'V')

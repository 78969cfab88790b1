-- Smaller tables from lineitem's rows. keyed has a key with one far outlier, a timestamp with 95% of
-- its values in one hour, and a text key that does not follow the order of the rows.
DROP TABLE IF EXISTS million, keyed, hundred;
CREATE TABLE million AS SELECT * FROM lineitem WHERE l_orderkey <= 250000 ORDER BY l_orderkey, l_linenumber;
ALTER TABLE million ADD PRIMARY KEY (l_orderkey, l_linenumber);
CREATE TABLE hundred AS SELECT * FROM lineitem WHERE l_orderkey <= 25;
ALTER TABLE hundred ADD PRIMARY KEY (l_orderkey, l_linenumber);
CREATE TABLE keyed AS
SELECT *, CASE WHEN id = 1000000 THEN 1000000000000 ELSE id END AS outlier,
       CASE WHEN id <= 50000 THEN timestamp '2015-01-01' + id * interval '1 hour'
            ELSE timestamp '2024-06-01' + id * interval '3 milliseconds' END AS clustered,
       substr(md5(id::text), 1, 16) AS code
FROM (SELECT l_orderkey * 4 + l_linenumber - 4 AS id, * FROM million) AS numbered ORDER BY id;
ALTER TABLE keyed ADD PRIMARY KEY (id);
CREATE INDEX ON keyed (outlier);
CREATE INDEX ON keyed (clustered);
CREATE INDEX ON keyed (code);
VACUUM (FREEZE, ANALYZE) million, keyed, hundred;

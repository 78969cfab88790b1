-- The same keyed and hundred as in keys.postgresql.sql.
DROP TABLE IF EXISTS keyed, hundred;
CREATE TABLE hundred LIKE lineitem;
INSERT INTO hundred SELECT * FROM lineitem WHERE l_orderkey <= 25;
CREATE TABLE keyed (PRIMARY KEY (id)) CHARACTER SET utf8mb4
SELECT numbered.*, IF(id = 1000000, 1000000000000, id) AS outlier,
       CAST(IF(id <= 50000, TIMESTAMP '2015-01-01 00:00:00' + INTERVAL id HOUR,
               TIMESTAMP '2024-06-01 00:00:00' + INTERVAL id * 3000 MICROSECOND) AS datetime(3)) AS clustered,
       substr(md5(id), 1, 16) AS code
FROM (SELECT l_orderkey * 4 + l_linenumber - 4 AS id, lineitem.* FROM lineitem WHERE l_orderkey <= 250000) AS numbered;
ALTER TABLE keyed ADD INDEX (outlier), ADD INDEX (clustered), ADD INDEX (code);
ANALYZE TABLE keyed, hundred;

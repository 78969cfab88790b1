-- db: mariadb
-- about: GROUP BY with DESC sorts the rows without an ORDER BY
-- query: SELECT shelf, count(*) AS n FROM prices GROUP BY shelf DESC
-- split: range
-- order: yes
-- parallel: no

CREATE TABLE prices (id int PRIMARY KEY, price float(7,2), shelf int, flags bit(4));
INSERT INTO prices WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT n, n % 90 / 7, n % 40, n % 16 FROM s;

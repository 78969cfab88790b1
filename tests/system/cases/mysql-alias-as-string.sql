-- db: mysql
-- about: an alias written as a string hides the column of that name from ORDER BY
-- query: SELECT id, -id 'shelf' FROM prices ORDER BY shelf + 0
-- split: range
-- order: yes
-- parallel: no

CREATE TABLE prices (id int PRIMARY KEY, price float(7,2), shelf int, flags bit(4));
INSERT INTO prices WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT n, n % 90 / 7, n % 40, n % 16 FROM s;

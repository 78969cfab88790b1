-- db: mysql
-- about: GROUP BY sends the values of a BIT column as decimal numbers
-- query: SELECT id, flags FROM prices
-- key: flags
-- split: value range
-- parallel: yes

CREATE TABLE prices (id int PRIMARY KEY, price float(7,2), shelf int, flags bit(4));
INSERT INTO prices WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT n, n % 90 / 7, n % 40, n % 16 FROM s;

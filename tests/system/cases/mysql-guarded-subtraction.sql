-- db: mysql
-- about: a predicate on a computed key overflows on rows that WHERE drops
-- query: SELECT id, stock - sold AS remaining FROM items WHERE stock >= sold ORDER BY remaining, id
-- split: range
-- order: yes
-- parallel: yes

CREATE TABLE items (id int PRIMARY KEY, stock int unsigned, sold int unsigned);
INSERT INTO items WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT n, n % 50, n % 30 FROM s;

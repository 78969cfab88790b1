-- db: mysql
-- about: MariaDB copies an outer predicate into each branch, which compares it in its own collation and drops rows
-- query: SELECT id, name FROM folded UNION ALL SELECT id, name FROM exact ORDER BY name, id
-- split: range
-- order: yes
-- parallel: yes

CREATE TABLE folded (id int PRIMARY KEY, name varchar(20) COLLATE utf8mb4_general_ci);
CREATE TABLE exact (id int PRIMARY KEY, name varchar(20) COLLATE utf8mb4_bin);
INSERT INTO folded WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT n, concat(substr('aBcD', n % 4 + 1, 1), n % 31) FROM s;
INSERT INTO exact SELECT id + 1000, name FROM folded;

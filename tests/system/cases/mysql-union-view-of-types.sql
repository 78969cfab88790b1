-- db: mysql
-- about: a predicate that reaches the branches of a view compares numbers where the result has text
-- query: SELECT * FROM mixed WHERE [[range-part-expr]]
-- key: ref
-- split: range
-- parallel: yes

CREATE TABLE folded (id int PRIMARY KEY, name varchar(20) COLLATE utf8mb4_general_ci);
CREATE TABLE exact (id int PRIMARY KEY, name varchar(20) COLLATE utf8mb4_bin);
INSERT INTO folded WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT n, concat(substr('aBcD', n % 4 + 1, 1), n % 31) FROM s;
INSERT INTO exact SELECT id + 1000, name FROM folded;
CREATE VIEW mixed AS SELECT id AS ref FROM folded UNION ALL SELECT name FROM exact;

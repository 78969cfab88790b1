-- db: sqlite
-- about: a set operation sorts in the collation of the first branch that has one
-- query: SELECT id, name || '' AS label FROM exact UNION ALL SELECT id, name FROM folded ORDER BY label, id
-- split: range
-- order: yes
-- parallel: no

CREATE TABLE folded (id INTEGER PRIMARY KEY, shelf INTEGER, name TEXT COLLATE NOCASE);
CREATE TABLE exact (id INTEGER PRIMARY KEY, name TEXT);
WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
INSERT INTO folded SELECT n, n % 9, substr('aAbB', n % 4 + 1, 1) || (n % 101) FROM s;
INSERT INTO exact SELECT id + 1000, name FROM folded;

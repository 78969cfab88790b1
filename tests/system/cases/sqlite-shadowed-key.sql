-- db: sqlite
-- about: a subquery repeats the name of the key, and the name means the other column
-- query: SELECT id, count(*) AS n FROM (SELECT shelf AS id, * FROM folded WHERE [[range-part-expr]]) GROUP BY id
-- key: id
-- split: range
-- parallel: no

CREATE TABLE folded (id INTEGER PRIMARY KEY, shelf INTEGER, name TEXT COLLATE NOCASE);
CREATE TABLE exact (id INTEGER PRIMARY KEY, name TEXT);
WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
INSERT INTO folded SELECT n, n % 9, substr('aAbB', n % 4 + 1, 1) || (n % 101) FROM s;
INSERT INTO exact SELECT id + 1000, name FROM folded;

-- db: sqlite
-- about: columns that USING joins are equal but sort in different collations
-- query: SELECT e.id, name FROM folded JOIN exact e USING (name) ORDER BY e.name, e.id, folded.id
-- split: range
-- order: yes
-- parallel: yes

CREATE TABLE folded (id INTEGER PRIMARY KEY, shelf INTEGER, name TEXT COLLATE NOCASE);
CREATE TABLE exact (id INTEGER PRIMARY KEY, name TEXT);
WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
INSERT INTO folded SELECT n, n % 9, substr('aAbB', n % 4 + 1, 1) || (n % 101) FROM s;
INSERT INTO exact SELECT id + 1000, name FROM folded;

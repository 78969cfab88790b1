-- db: sqlite
-- about: a view's column list hides that its key is an expression, which fails on rows that the join drops
-- query: SELECT * FROM ranked
-- key: place
-- split: auto range hash
-- parallel: no

CREATE TABLE t (id integer PRIMARY KEY, place integer, doc text);
CREATE TABLE sound (id integer PRIMARY KEY);
WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
INSERT INTO t SELECT n, n % 7, CASE WHEN n % 5 = 0 THEN 'no JSON' ELSE '{"k": ' || n || '}' END FROM s;
INSERT INTO sound SELECT id FROM t WHERE id % 5 <> 0;
CREATE VIEW ranked (id, place) AS SELECT t.id, json_extract(doc, '$.k') FROM t CROSS JOIN sound ON sound.id = t.id;

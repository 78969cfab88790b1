-- db: mysql
-- about: the server sorts by the first kilobyte of a text only, and then by the next key
-- query: SELECT id FROM pages ORDER BY body, id
-- split: range
-- order: yes
-- parallel: no

CREATE TABLE pages (id int PRIMARY KEY, body text);
INSERT INTO pages WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
SELECT n, concat(repeat('x', 1100), n * 7 % 100) FROM s;

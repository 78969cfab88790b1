-- db: sqlite
-- about: FTS5 takes rank = x as the choice of a ranking function
-- query: SELECT rowid, body FROM notes WHERE notes MATCH 'common' ORDER BY rank, rowid
-- split: range
-- order: yes
-- parallel: yes

CREATE VIRTUAL TABLE notes USING fts5(body);
WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
INSERT INTO notes SELECT 'common word' || n FROM s;

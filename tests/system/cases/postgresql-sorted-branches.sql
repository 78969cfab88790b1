-- db: postgresql
-- about: UNION ALL passes on the order of its branches
-- query: (SELECT id FROM events ORDER BY id DESC) UNION ALL (SELECT id FROM events ORDER BY id)
-- split: range
-- order: yes
-- parallel: no

CREATE TABLE events AS SELECT n AS id FROM generate_series(1, 900) n;

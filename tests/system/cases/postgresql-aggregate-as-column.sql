-- db: postgresql
-- about: t.count is count(t) where t has no such column, so each slice would give a row of its own
-- query: SELECT t.count FROM t WHERE [[range-part-expr]]
-- key: id
-- split: range
-- parallel: no

CREATE TABLE t (id integer PRIMARY KEY);
INSERT INTO t SELECT generate_series(1, 900);

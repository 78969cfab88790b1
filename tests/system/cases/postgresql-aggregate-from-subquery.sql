-- db: postgresql
-- about: an aggregate in a subquery that names only an outer column makes the outer query one group
-- query: SELECT (SELECT max(value) FROM kinds k WHERE k.id = 1) AS top FROM attributes WHERE [[range-part-expr]]
-- key: id
-- split: range
-- parallel: no

CREATE TABLE kinds (id integer PRIMARY KEY, is_number boolean);
INSERT INTO kinds VALUES (0, false), (1, true), (2, true);
CREATE TABLE attributes (id integer PRIMARY KEY, kind integer, value text);
INSERT INTO attributes SELECT n, n % 3, CASE n % 3 WHEN 0 THEN 'red' ELSE (n % 70)::text END FROM generate_series(1, 900) n;

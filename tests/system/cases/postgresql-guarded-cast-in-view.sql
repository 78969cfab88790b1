-- db: postgresql
-- about: the same, where a view hides the cast
-- query: SELECT * FROM numbers WHERE [[range-part-expr]]
-- key: amount
-- split: range
-- parallel: yes

CREATE TABLE kinds (id integer PRIMARY KEY, is_number boolean);
INSERT INTO kinds VALUES (0, false), (1, true), (2, true);
CREATE TABLE attributes (id integer PRIMARY KEY, kind integer, value text);
INSERT INTO attributes SELECT n, n % 3, CASE n % 3 WHEN 0 THEN 'red' ELSE (n % 70)::text END FROM generate_series(1, 900) n;
CREATE VIEW numbers AS SELECT a.id, a.value::integer AS amount FROM attributes a JOIN kinds k ON k.id = a.kind AND k.is_number;

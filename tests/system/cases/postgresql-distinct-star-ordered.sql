-- db: postgresql
-- about: the sort key is in the result only through a star
-- query: SELECT DISTINCT a.* FROM attributes a JOIN kinds k ON k.id >= a.kind ORDER BY a.id DESC
-- split: range
-- order: yes
-- parallel: yes

CREATE TABLE kinds (id integer PRIMARY KEY, is_number boolean);
INSERT INTO kinds VALUES (0, false), (1, true), (2, true);
CREATE TABLE attributes (id integer PRIMARY KEY, kind integer, value text);
INSERT INTO attributes SELECT n, n % 3, CASE n % 3 WHEN 0 THEN 'red' ELSE (n % 70)::text END FROM generate_series(1, 900) n;

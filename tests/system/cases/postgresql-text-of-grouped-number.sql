-- db: postgresql
-- about: 1.0 and 1.00 are one group, which a predicate on their text would part below the GROUP BY
-- query: SELECT count(*) AS n FROM readings GROUP BY amount ORDER BY scale(amount), 1
-- split: range
-- parallel: no

CREATE TABLE readings AS SELECT round(n % 50, n % 3) AS amount FROM generate_series(1, 900) n;

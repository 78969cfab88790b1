-- The sample database of scripts/demo and docs/tutorial.md, for SQLite.
CREATE TABLE orders (id INTEGER PRIMARY KEY, placed TEXT NOT NULL, customer TEXT NOT NULL, cents INTEGER, note TEXT);
WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 500000)
INSERT INTO orders
SELECT n, datetime('2024-01-01', '+' || n || ' minutes'), 'customer-' || (n * 7919 % 5000), n * 37 % 20000,
    CASE n % 3 WHEN 0 THEN 'gift,wrapped' END
FROM s;

#include "shop.h"

#include "oracle.h"

void shop_make(const char *path)
{
    oracle_execute(
        path,
        "CREATE TEMP TABLE numbers AS"
        "  WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 900) SELECT n FROM r;"

        "CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL COLLATE NOCASE, region TEXT);"
        "INSERT INTO customers SELECT n, char(65 + n % 20 + n % 3 / 2 * 32) || 'o''b',"
        "  CASE n % 4 WHEN 0 THEN 'east' WHEN 1 THEN 'west' WHEN 2 THEN 'süd' END FROM numbers WHERE n <= 60;"

        "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, status TEXT, placed DATE,"
        "  changed DATETIME, total REAL, note TEXT, tag BLOB);"
        "INSERT INTO orders SELECT n * 3 - 300, nullif(n * 7 % 64, 0),"
        "  CASE WHEN n % 11 = 0 THEN NULL WHEN n % 3 = 0 THEN 'open' WHEN n % 5 = 0 THEN 'sent' ELSE 'paid' "
        "END,"
        "  CASE WHEN n % 50 > 0 THEN date('2024-01-01', (n * 13 % 91) || ' days') END,"
        "  datetime('2024-04-01', (n / 3) || ' minutes'), CASE WHEN n % 13 > 0 THEN n * 37 % 400 - 50.25 END,"
        "  CASE n % 7 WHEN 0 THEN 'a,b' WHEN 1 THEN 'say \"hi\"' WHEN 2 THEN '' WHEN 3 THEN 'é' || n"
        "    WHEN 4 THEN 'back\\slash' || char(9) WHEN 5 THEN 'two' || char(10) || 'lines' END,"
        "  CASE WHEN n % 4 > 0 THEN CAST(char(n % 100, 0, 10) AS BLOB) END FROM numbers;"
        "CREATE INDEX orders_by_customer ON orders (customer);"
        "CREATE INDEX orders_by_day ON orders (placed, status);"

        "CREATE TABLE lines (order_id INTEGER, line INTEGER, sku TEXT, qty INTEGER,"
        "  PRIMARY KEY (order_id, line)) WITHOUT ROWID;"
        "INSERT INTO lines SELECT n * 3 - 300, column1, 'sku-' || (n * column1 % 40), n % 9 - 2"
        "  FROM numbers, (VALUES (1), (2));"

        "CREATE TABLE mixed (k, n INTEGER);"
        "INSERT INTO mixed SELECT CASE n % 6 WHEN 0 THEN n WHEN 1 THEN n + 0.5 WHEN 2 THEN 'k' || n"
        "  WHEN 3 THEN CAST('b' || n AS BLOB) WHEN 4 THEN -9223372036854775807 - 1 + n / 12 END, n"
        "  FROM numbers WHERE n <= 600;"

        "CREATE VIEW paid AS SELECT id, customer, total FROM orders WHERE status = 'paid'");
}

-- A small shop, in SQL that every engine takes. The loader has filled digits and days.
CREATE TABLE numbers (n bigint NOT NULL PRIMARY KEY);
INSERT INTO numbers
SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d + 100000 * f.d
FROM digits a, digits b, digits c, digits d, digits e, digits f WHERE f.d < 5 ORDER BY 1;

CREATE TABLE customers (
    id integer NOT NULL PRIMARY KEY, name varchar(40) NOT NULL, email varchar(60) NOT NULL,
    country integer NOT NULL, joined date NOT NULL);
INSERT INTO customers
SELECT n, 'customer ' || (n * 7919 % 50021), 'c' || n || '@example.org', n * 31 % 40, day
FROM numbers JOIN days ON days.id = n * 13 % 1000 WHERE n <= 50000 ORDER BY n;
CREATE UNIQUE INDEX customers_email ON customers (email);

CREATE TABLE products (
    id integer NOT NULL PRIMARY KEY, title varchar(40) NOT NULL, category integer NOT NULL,
    cents integer NOT NULL);
INSERT INTO products
SELECT n, 'product ' || (n * 104729 % 20011), n * 17 % 60, 100 + n * 7907 % 20000
FROM numbers WHERE n <= 20000 ORDER BY n;

CREATE TABLE orders (
    id integer NOT NULL PRIMARY KEY, customer integer NOT NULL, placed date NOT NULL,
    status varchar(10) NOT NULL, cents integer NOT NULL, note varchar(60));
INSERT INTO orders
SELECT n, 1 + n * n % 999983 % 50000, day,
    CASE WHEN n % 100 = 0 THEN 'lost' WHEN n % 7 = 0 THEN 'new' WHEN n % 3 = 0 THEN 'sent' ELSE 'paid' END,
    n * 15485863 % 99991, CASE WHEN n % 4 > 0 THEN 'leave it at door ' || (n * 611953 % 9973) END
FROM numbers JOIN days ON days.id = n * 37 % 1000 WHERE n <= 200000 ORDER BY n;
CREATE INDEX orders_customer ON orders (customer);
CREATE INDEX orders_placed ON orders (placed);

CREATE TABLE items (
    id integer NOT NULL PRIMARY KEY, order_id integer NOT NULL, product integer NOT NULL,
    quantity integer NOT NULL, cents integer NOT NULL);
INSERT INTO items
SELECT n, 1 + n * 7 % 200000, 1 + n * n % 999979 % 20000, 1 + n % 9, n * 32452843 % 19997
FROM numbers ORDER BY n;
CREATE INDEX items_order ON items (order_id);
CREATE INDEX items_product ON items (product);

CREATE TABLE visits (customer integer NOT NULL, seen date NOT NULL, page varchar(40) NOT NULL, millis integer);
INSERT INTO visits
SELECT 1 + n * 48271 % 50000, day, '/shop/page/' || (n * n % 4999), n * 16807 % 30011
FROM numbers JOIN days ON days.id = n * 11 % 1000 WHERE n <= 200000;

CREATE VIEW order_details AS
SELECT o.id, o.customer, o.placed, o.status, o.cents, c.name, c.country
FROM orders o JOIN customers c ON c.id = o.customer;
CREATE VIEW customer_totals AS
SELECT customer, count(*) AS orders, sum(cents) AS cents FROM orders GROUP BY customer;
CREATE VIEW open_orders AS SELECT id, customer, placed, cents FROM orders WHERE status IN ('new', 'sent');

DROP TABLE numbers;
DROP TABLE days;
DROP TABLE digits;

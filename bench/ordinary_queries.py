"""Thirty everyday queries over sql/ordinary.sql. No value in their results has a line break."""

QUERIES = {
    "lookup by primary key": "SELECT * FROM orders WHERE id = 123456",
    "lookup by index": "SELECT * FROM items WHERE product = 4243",
    "lookup through joins": (
        "SELECT c.name, o.id, i.product, i.quantity FROM customers c JOIN orders o ON o.customer = c.id"
        " JOIN items i ON i.order_id = o.id WHERE c.email = 'c777@example.org'"
    ),
    "lookup in a join view": "SELECT * FROM order_details WHERE customer = 777",
    "lookup in a grouped view": "SELECT * FROM customer_totals WHERE customer = 777",
    "a week by index": "SELECT * FROM orders WHERE placed BETWEEN '2023-03-01' AND '2023-03-07'",
    "selective filter": "SELECT * FROM orders WHERE status = 'lost' AND cents > 50000",
    "broad filter": "SELECT * FROM items WHERE quantity > 2",
    "join": "SELECT o.id, o.placed, o.cents, c.name FROM orders o JOIN customers c ON c.id = o.customer",
    "join of three": (
        "SELECT i.id, o.placed, p.title, i.quantity FROM items i JOIN orders o ON o.id = i.order_id"
        " JOIN products p ON p.id = i.product WHERE o.status = 'new'"
    ),
    "outer join": "SELECT c.id, c.name, o.placed FROM customers c LEFT JOIN orders o ON o.customer = c.id",
    "anti-join": "SELECT * FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = c.id)",
    "join to an aggregate": (
        "SELECT o.id, o.cents, t.top FROM orders o JOIN"
        " (SELECT customer, max(cents) AS top FROM orders GROUP BY customer) t ON t.customer = o.customer"
    ),
    "join to a grouped view": (
        "SELECT c.id, c.name, t.orders, t.cents FROM customers c JOIN customer_totals t ON t.customer = c.id"
    ),
    "one total": "SELECT count(*) AS n, sum(cents) AS cents FROM items",
    "few groups": "SELECT status, count(*) AS n, sum(cents) AS cents FROM orders GROUP BY status",
    "many groups, indexed": "SELECT order_id, sum(quantity * cents) AS cents FROM items GROUP BY order_id",
    "many groups, unindexed": "SELECT cents, count(*) AS n FROM orders GROUP BY cents",
    "groups over a join": (
        "SELECT c.country, count(*) AS n, sum(o.cents) AS cents FROM orders o"
        " JOIN customers c ON c.id = o.customer GROUP BY c.country"
    ),
    "window over all rows": "SELECT id, cents, rank() OVER (ORDER BY cents DESC) AS place FROM orders",
    "window by partition": (
        "SELECT id, customer, sum(cents) OVER (PARTITION BY customer ORDER BY id) AS running FROM orders"
    ),
    "distinct": "SELECT DISTINCT product, quantity FROM items WHERE cents < 8000",
    "order by an index": "SELECT * FROM orders ORDER BY placed",
    "order without an index": "SELECT * FROM orders ORDER BY cents, id",
    "union all": (
        "SELECT customer, placed AS day FROM orders WHERE status = 'paid'"
        " UNION ALL SELECT id, joined FROM customers"
    ),
    "union": "SELECT customer FROM orders WHERE status = 'new' UNION SELECT customer FROM visits",
    "filtering view": "SELECT * FROM open_orders",
    "join view": "SELECT * FROM order_details WHERE country < 20",
    "keyless table": "SELECT * FROM visits",
    "keyless table, grouped": "SELECT page, count(*) AS n, max(millis) AS slowest FROM visits GROUP BY page",
}

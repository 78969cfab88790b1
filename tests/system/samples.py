"""The tables that many tests read and none changes."""

import datetime
import random

ORDERS = 3000
BIG = 160_000
NOTES = [None, "", "plain", "a,b", 'say "hi"', "two\nlines", "NULL", "żółć 🦉", "=1+1", " edge"]
STATUSES = ["new", "paid", "sent", "lost", "it's", None]


def load_shop(db):
    rng = random.Random(1)
    db.execute(
        "CREATE TABLE regions (region_id integer PRIMARY KEY, region varchar(20) NOT NULL, zone integer)",
        "CREATE TABLE customers (customer_id integer PRIMARY KEY, name varchar(20) NOT NULL, home integer)",
        "CREATE TABLE orders (id integer PRIMARY KEY, customer integer, placed date, status varchar(10), "
        "cents integer NOT NULL, note varchar(40))",
        "CREATE INDEX orders_customer ON orders (customer)",
        "CREATE INDEX orders_placed ON orders (placed)",
        "CREATE VIEW paid AS SELECT id, customer, cents FROM orders WHERE status = 'paid'",
        "CREATE VIEW totals AS SELECT customer, count(*) AS n, max(cents) AS top "
        "FROM orders GROUP BY customer",
    )
    db.insert("regions", [(n, f"region {n}", n % 3 or None) for n in range(1, 9)])
    db.insert("customers", [(n, f"c{n * 7919 % 1000:03}", n % 11 or None) for n in range(1, 801)])
    start = datetime.date(2023, 1, 1)
    db.insert(
        "orders",
        [
            (
                n - 200,
                rng.randrange(1, 900) if n % 17 else None,
                str(start + datetime.timedelta(rng.randrange(700))) if n % 23 else None,
                rng.choice(STATUSES),
                rng.randrange(-500, 20000),
                rng.choice(NOTES),
            )
            for n in range(ORDERS)
        ],
    )
    db.execute("CREATE TABLE keyless AS SELECT status, cents FROM orders")
    db.analyze("regions", "customers", "orders", "keyless")


def make_big(db, name, rows=BIG):
    """40 MB, so that a quarter of it is still more than the sockets' buffers hold."""
    db.execute(
        f"CREATE TABLE {name} (id integer PRIMARY KEY, pad varchar(300) NOT NULL)",
        f"INSERT INTO {name} SELECT n, {db.concat(repr('x' * 240), 'n')} FROM {db.numbers(rows)} ORDER BY n",
    )
    db.analyze(name)

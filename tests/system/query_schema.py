"""What the generated queries read beside the shop: functions, collations, instants and partitions."""

import datetime

from databases import literal

ORDER_COLUMNS = {"id": "int", "customer": "int", "cents": "int", "status": "text"}

# Of the table words. No two values of one of these columns are equal in any collation.
SPELLINGS = {
    "postgresql": {
        "bytes": 'text COLLATE "C"',
        "icu": 'text COLLATE "und-x-icu"',
        "swedish": 'varchar(20) COLLATE "sv-x-icu"',
        "caseless": "text COLLATE caseless",
    },
    "mysql": {
        "western": "varchar(20) CHARACTER SET latin1",
        "german": "varchar(20) CHARACTER SET latin1 COLLATE latin1_german2_ci",
        "japanese": "varchar(20) CHARACTER SET cp932",
        "central": "varchar(20) CHARACTER SET cp1250",
        "bytes": "varchar(20) COLLATE utf8mb4_bin",
        "padded": "char(8)",
    },
    "sqlite": {"bytes": "text", "caseless": "text COLLATE NOCASE", "trimmed": "text COLLATE RTRIM"},
}
# The column loose has values that differ only in spelling, so no query groups or sorts by it.
LOOSE_TYPES = {"postgresql": "text COLLATE caseless", "mysql": "varchar(20)", "sqlite": "text COLLATE NOCASE"}
LOOSE = ["a", "A", "á", "a ", "", " ", "b", "B", "ss", "ß", "Z", "z", None]
LETTERS = ["a", "B", "ä", "Å", "ß", "z", "Z", "_", "%", "'", "\\", "ÿ", "É", "?", " "]
# Among them are bytes that Unicode lacks, and pairs that it makes one character.
RAW_LETTERS = {
    "japanese": [
        "61",
        "5a",
        "5c",
        "82a0",
        "81e0",
        "8790",
        "81e6",
        "879a",
        "fa5b",
        "ed40",
        "fa5c",
        "b1",
        "f040",
    ],
    "central": ["61", "5a", "3f", "81", "83", "88", "8a", "90", "98", "9e", "b3", "e8", "f8"],
}

# Berlin's clocks go back at 01:00 UTC.
CLOCK_CHANGE = datetime.datetime(2024, 10, 27, 1)

# The placeholder is an integer. Those in READING_CALLS read a table.
CALLS = {
    "postgresql": ["bucket({})", "bucket({}, 7)", "bucket({}, width => 300)", "half({})", "undeclared({})"],
    "mysql": ["bucket({}, 7)", "bucket({}, 300)", "half({})", "undeclared({})"],
}
READING_CALLS = {
    "postgresql": ["home_of({})", "spent({})", "latest_order({})", "place_of({})", "shifted({})"],
    "mysql": ["home_of({})", "spent({})", "latest_order({})", "place_of({})", "old_zone({})"],
}
# Each has ORDER_COLUMNS.
ROW_CALLS = ["orders_over()", "orders_over(9000)", "dearest()", "dearest(40)", "numbered()", "in_status()"]
FUNCTION_VIEWS = ["bucketed", "looked_up", "first_orders", "ranked"]

HOME_OF = "SELECT home FROM customers WHERE customer_id = x"
SPENT = "SELECT sum(cents) FROM orders WHERE customer = x"
LATEST_ORDER = "SELECT id FROM orders WHERE customer = x ORDER BY cents DESC, id LIMIT 1"
PLACE_OF = (
    "SELECT place FROM (SELECT region_id, row_number() OVER (ORDER BY region DESC) AS place FROM regions) r"
    " WHERE region_id = x % 10"
)
ORDERS = "SELECT id, customer, cents, status FROM orders"
NUMBERED = "SELECT row_number() OVER (ORDER BY cents, id) AS id, customer, cents, status FROM orders"


def postgresql_functions():
    rows = "TABLE (id integer, customer integer, cents integer, status varchar)"
    functions = [
        ("bucket(x bigint, width integer DEFAULT 10)", "bigint", "sql IMMUTABLE", "SELECT x - x % width"),
        ("half(x bigint)", "bigint", "plpgsql IMMUTABLE", "BEGIN RETURN x / 2; END"),
        ("undeclared(x bigint)", "bigint", "sql", "SELECT x + 1"),
        ("home_of(x bigint)", "integer", "sql STABLE", HOME_OF),
        ("spent(x bigint)", "bigint", "plpgsql STABLE", f"BEGIN RETURN ({SPENT}); END"),
        ("latest_order(x bigint)", "integer", "sql STABLE", LATEST_ORDER),
        ("place_of(x bigint)", "bigint", "sql STABLE", PLACE_OF),
        ("shifted(x bigint, step bigint DEFAULT home_of(5))", "bigint", "sql STABLE", "SELECT x + step"),
        ("orders_over(low integer DEFAULT 100)", rows, "sql STABLE", f"{ORDERS} WHERE cents > low"),
        ("dearest(n integer DEFAULT 300)", rows, "sql STABLE", f"{ORDERS} ORDER BY cents DESC, id LIMIT n"),
        ("numbered()", rows.replace("id integer", "id bigint"), "sql STABLE", NUMBERED),
        (
            "in_status(wanted text DEFAULT 'paid')",
            rows,
            "plpgsql STABLE",
            "BEGIN RETURN QUERY SELECT o.id, o.customer, o.cents, o.status FROM orders o"
            " WHERE o.status = wanted; END",
        ),
    ]
    return [
        f"CREATE FUNCTION {head} RETURNS {result} LANGUAGE {language} AS $${body}$$"
        for head, result, language, body in functions
    ]


def mysql_functions():
    reads = "DETERMINISTIC READS SQL DATA"
    functions = [
        ("bucket(x bigint, width integer)", "DETERMINISTIC NO SQL", "RETURN x - x % width"),
        ("half(x bigint)", "DETERMINISTIC", "BEGIN DECLARE y bigint; SET y = x DIV 2; RETURN y; END"),
        ("undeclared(x bigint)", "NO SQL", "RETURN x + 1"),
        ("home_of(x bigint)", reads, f"RETURN ({HOME_OF})"),
        ("spent(x bigint)", "READS SQL DATA", f"RETURN ({SPENT})"),
        ("latest_order(x bigint)", reads, f"RETURN ({LATEST_ORDER})"),
        ("place_of(x bigint)", reads, f"RETURN ({PLACE_OF})"),
        ("old_zone(x bigint)", reads, "RETURN (SELECT zone FROM old_regions WHERE region_id = x % 10)"),
    ]
    return [
        "CREATE TABLE old_regions (region_id integer PRIMARY KEY, zone integer) ENGINE MyISAM",
        "INSERT INTO old_regions VALUES (1, 4), (2, NULL), (3, 4), (5, 1), (8, 2)",
        "DELIMITER //\n"
        + "".join(
            f"CREATE FUNCTION {head} RETURNS bigint {traits} {body}//\n" for head, traits, body in functions
        )
        + "DELIMITER ;\nDO 0",
    ]


def function_views(family):
    has_row_calls = family == "postgresql"
    views = {
        "bucketed": "SELECT id, half(customer) AS customer, bucket(cents, 100) AS cents, status FROM orders",
        "looked_up": "SELECT id, home_of(customer) AS customer, cents, status FROM orders",
        "first_orders": "SELECT * FROM dearest(200)"
        if has_row_calls
        else "SELECT latest_order(customer_id) AS id, customer_id AS customer, home AS cents, name AS status"
        " FROM customers",
        "ranked": "SELECT * FROM numbered()"
        if has_row_calls
        else "SELECT id, customer, place_of(id) AS cents, status FROM orders WHERE id < 0",
    }
    return [f"CREATE VIEW {name} AS {sql}" for name, sql in views.items()]


def text_literal(family, text):
    return literal(text.replace("\\", "\\\\") if text and family == "mysql" else text)


def spelling(family, column, n):
    """One of 40 values. Their numbers keep them apart."""
    if n < 2:
        return ["NULL", "''"][n]
    if family == "mysql" and column in RAW_LETTERS:
        letters, charset = RAW_LETTERS[column], SPELLINGS[family][column].split()[-1]
        return f"_{charset} x'{letters[n % len(letters)]}{str(n).encode().hex()}'"
    return text_literal(family, f"{LETTERS[n % len(LETTERS)]}{n}")


def words(family):
    types = {**SPELLINGS[family], "loose": LOOSE_TYPES[family]}
    rows = [
        [
            str(n),
            str(n * 7 % 225),
            *(spelling(family, c, n * n % 997 % 40) for c in SPELLINGS[family]),
            text_literal(family, LOOSE[n % len(LOOSE)]),
        ]
        for n in range(1, 301)
    ]
    columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
    return [
        f"CREATE TABLE words (word_id integer PRIMARY KEY, customer integer, {columns})",
        "INSERT INTO words VALUES " + ", ".join(f"({', '.join(row)})" for row in rows),
        *(f"CREATE INDEX words_{name} ON words ({name})" for name in list(types)[::2]),
    ]


def events(family):
    """Only logged has instants in the hour that repeats, where MySQL's order depends on its plan."""
    kind = {"postgresql": "timestamptz", "mysql": "timestamp NULL", "sqlite": "text"}[family]
    offset = "+00" * (family == "postgresql")

    def at(minutes, is_null):
        return "NULL" if is_null else f"'{CLOCK_CHANGE + datetime.timedelta(minutes=minutes)}{offset}'"

    rows = [
        f"({n}, {n * 11 % 225}, {at((n * 37 % 90 - 45) * 150 + 75, n % 19 == 0)},"
        f" {at((n * 53 % 301 - 150) * (1 if n % 2 else 20), n % 23 == 0)})"
        for n in range(1, 401)
    ]
    return [
        f"CREATE TABLE events (event_id integer PRIMARY KEY, customer integer, seen {kind}, logged {kind})",
        f"INSERT INTO events VALUES {', '.join(rows)}",
        "CREATE INDEX events_logged ON events (logged)",
        "CREATE VIEW recent AS SELECT * FROM events WHERE seen >= '2024-10-25 00:00:00'",
    ]


# Each has ORDER_COLUMNS.
PARTITIONED = ["by_range", "by_list", "by_hash", "by_text"]
DEFINITIONS = "id integer NOT NULL, customer integer, cents integer NOT NULL, status varchar(10)"


def postgresql_partitions():
    thirds = [f"FOR VALUES WITH (MODULUS 3, REMAINDER {n})" for n in range(3)]
    ranges = ["FOR VALUES FROM (MINVALUE) TO (50)", "FOR VALUES FROM (50) TO (120) PARTITION BY HASH (id)"]
    layouts = {
        "by_range": ("RANGE (customer)", [*ranges, "FOR VALUES FROM (900) TO (999)", "DEFAULT"]),
        "by_range_1": (None, thirds),
        "by_list": ("LIST (status)", ["FOR VALUES IN ('new', NULL)", "FOR VALUES IN ('it''s')", "DEFAULT"]),
        "by_hash": ("HASH (customer)", thirds),
        # In the column's own collation, all of its values come after both bounds.
        "by_text": (
            'RANGE (status COLLATE "und-x-icu")',
            ["FOR VALUES FROM (MINVALUE) TO ('M')", "FOR VALUES FROM ('M') TO ('R')", "DEFAULT"],
        ),
    }
    for name, (key, bounds) in layouts.items():
        if key is not None:
            yield f"CREATE TABLE {name} ({DEFINITIONS}) PARTITION BY {key}"
        yield from (f"CREATE TABLE {name}_{n} PARTITION OF {name} {bound}" for n, bound in enumerate(bounds))


def mysql_partitions(engine):
    rest = "DEFAULT" if "maria" in engine else "VALUES IN ('paid', 'sent', 'lost')"
    layouts = {
        "by_range": "RANGE (customer) SUBPARTITION BY HASH (id) SUBPARTITIONS 2"
        " (PARTITION a VALUES LESS THAN (50), PARTITION b VALUES LESS THAN (120),"
        " PARTITION c VALUES LESS THAN MAXVALUE)",
        "by_list": "LIST COLUMNS (status) (PARTITION a VALUES IN ('new', NULL),"
        f" PARTITION b VALUES IN ('it''s'), PARTITION c {rest})",
        "by_hash": "HASH (customer) PARTITIONS 3",
        "by_text": "RANGE COLUMNS (status) (PARTITION a VALUES LESS THAN ('M'),"
        " PARTITION b VALUES LESS THAN ('R'), PARTITION c VALUES LESS THAN (MAXVALUE))",
    }
    return [f"CREATE TABLE {name} ({DEFINITIONS}) PARTITION BY {layout}" for name, layout in layouts.items()]


def extend_shop(db):
    statements, tables = [], ["words", "events"]
    if db.family == "postgresql":
        statements = [
            "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
            *postgresql_functions(),
            *postgresql_partitions(),
        ]
    elif db.family == "mysql":
        statements = [*mysql_functions(), *mysql_partitions(db.engine)]
    if db.family != "sqlite":
        tables += PARTITIONED
        statements += function_views(db.family)
        statements += [f"INSERT INTO {name} {ORDERS}" for name in PARTITIONED]
        statements += [f"CREATE INDEX {name}_id ON {name} (id)" for name in PARTITIONED]
    db.execute(*statements, *words(db.family), *events(db.family))
    db.analyze(*tables)

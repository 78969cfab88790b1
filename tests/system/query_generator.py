"""Random deterministic SELECTs over the shop, with placeholders in sound and unsound places."""

from dataclasses import dataclass

# Whole numbers and lower-case text only, so that no collation or rounding leaves a result open.
TABLES = {
    "orders": {"id": "int", "customer": "int", "cents": "int", "status": "text"},
    "customers": {"customer_id": "int", "home": "int", "name": "text"},
    "regions": {"region_id": "int", "zone": "int", "region": "text"},
    "paid": {"id": "int", "customer": "int", "cents": "int"},
    "totals": {"customer": "int", "n": "int", "top": "int"},
}
# A join on one of these cannot multiply the rows.
UNIQUE = {"orders": "id", "customers": "customer_id", "regions": "region_id", "paid": "id"}
FEW_VALUES = {"status", "home", "zone"}


@dataclass
class Column:
    sql: str
    kind: str

    @property
    def name(self):
        return self.sql.split(".")[-1]


@dataclass
class Query:
    sql: str
    flags: list
    order: list  # the positions of the sort keys in the result
    names: list  # of the result's columns, all different
    source: list | None = None  # the flags that stand for sql, where a table is read

    @property
    def args(self):
        return [*(self.source or ["-q", self.sql]), *self.flags]


class Generator:
    """Makes one query."""

    tables = TABLES
    sources = ("orders", "orders", "orders", "customers", "paid", "totals")
    joinable = tuple(UNIQUE)
    kinds = ("int", "int", "text")
    shapes = ("plain",) * 5 + ("distinct", "distinct", "group", "group", "window")
    ordered_share = 0.35

    def __init__(self, rng, family):
        self.rng = rng
        self.family = family
        self.names = 0
        self.ctes = []
        self.wants_placeholder = rng.random() < 0.4
        self.placeholder = self.key = None
        self.qualified_key = None  # set where a later join gives the key's name a second meaning

    def chance(self, share):
        return self.rng.random() < share

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def constant(self, kind):
        return "7" if kind == "int" else "'new'"

    def pick(self, scope, kind="int"):
        return self.rng.choice([c.sql for c in scope if c.kind == kind] or [self.constant(kind)])

    def whole(self, sql):
        return f"CAST({sql} AS {'SIGNED' if self.family == 'mysql' else 'bigint'})"

    def table(self, name):
        alias = self.fresh("t")
        return f"{name} {alias}", [Column(f"{alias}.{c}", kind) for c, kind in self.tables[name].items()]

    def item(self, depth):
        if depth == 0 or self.chance(0.6):
            return self.table(self.rng.choice(self.sources))
        sql, columns = self.set_operation(depth - 1)
        if self.chance(0.1):
            sql += self.order_by(columns, total=True)[0] + f" LIMIT {self.rng.randrange(900)}"
        alias = self.fresh("d")
        scope = [Column(f"{alias}.{c.sql}", c.kind) for c in columns]
        if self.chance(0.6):
            return f"({sql}) {alias}", scope
        self.ctes.append(f"{alias} AS ({sql})")
        return alias, scope

    def source(self, depth):
        sql, scope = self.item(depth)
        placed = None  # the key of a placeholder in one of these ON clauses
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2])):
            name = self.rng.choice(self.joinable)
            other, columns = self.table(name)
            if placed is not None and self.key in self.tables[name]:
                self.qualified_key = placed
            condition = f"{columns[0].sql} = {self.pick(scope)}"
            scope = scope + columns
            if self.chance(0.3):
                condition += f" AND {self.condition(scope, 0)}"
            if "[[" in condition:
                placed = next(c.sql for c in scope if c.name == self.key)
            joins = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN"]
            if self.family == "postgresql" and " AND " not in condition:
                joins.append("FULL JOIN")
            sql += f" {self.rng.choice(joins)} {other} ON {condition}"
        return sql, scope

    def place(self, scope):
        """A placeholder, if the key's bare name means one column here."""
        names = [c.name for c in scope]
        unique = [c for c in scope if names.count(c.name) == 1]
        if self.placeholder is None:
            column = self.rng.choice(unique or [None])
            if column is None:
                return None
            forms = ["[[range-part-expr]]"] + ["[[mod-part-expr]]"] * (column.kind == "int")
            forms += [f"{column.name} = [[part-value]]"] * 2 * (column.name in FEW_VALUES)
            self.key, self.placeholder = column.name, self.rng.choice(forms)
        return self.placeholder if any(c.name == self.key for c in unique) else None

    def condition(self, scope, depth):
        if self.wants_placeholder and self.chance(0.6) and (placeholder := self.place(scope)):
            self.wants_placeholder = self.chance(0.4)
            other = self.condition(scope, 0)
            forms = [placeholder, f"{other} AND {placeholder}"] * 3
            return self.rng.choice(
                [*forms, f"({placeholder} OR {other})", f"NOT ({placeholder} AND {other})"]
            )
        number, n = self.pick(scope), self.rng.randrange(2, 600)
        if depth > 0 and self.chance(0.2):
            name = self.rng.choice(list(UNIQUE))
            table, columns = self.table(name)
            inner = f"FROM {table} WHERE {self.condition(columns, 0)}"
            return self.rng.choice(
                [
                    f"{number} IN (SELECT {self.pick(columns)} {inner})",
                    f"NOT EXISTS (SELECT 1 {inner} AND {columns[0].sql} = {number})",
                    f"{number} < (SELECT max({self.pick(columns)}) {inner})",
                ]
            )
        return self.rng.choice(
            [
                f"{number} > {n // 10}",
                f"{number} % {n % 5 + 2} <> 1",
                f"{number} NOT BETWEEN {n} AND {2 * n}",
                f"({number} IS NULL OR {self.pick(scope)} < {n * 9})",
                f"{self.pick(scope, 'text')} <> 'lost'",
            ]
        )

    def expression(self, scope, kind):
        column = self.pick(scope, kind)
        if self.chance(0.8):
            return column
        if kind == "text":
            return f"coalesce({column}, 'none')"
        other = self.pick(scope)
        forms = [
            f"{column} % 50",
            f"{column} - {other}",
            f"coalesce({column}, -1)",
            f"nullif({column}, {other})",
        ]
        return self.rng.choice(forms)

    def aggregate(self, scope, kind):
        column = self.pick(scope, kind)
        if kind == "text":
            return f"max({column})"
        total = self.whole(f"sum({column} % 1000)")
        return self.rng.choice(["count(*)", f"count(DISTINCT {column})", f"min({column})", total])

    def window(self, scope):
        partition = f"PARTITION BY {self.pick(scope)} " if self.chance(0.7) else ""
        call = self.rng.choice(["rank()", "dense_rank()"] + [f"max({self.pick(scope)})"] * bool(partition))
        return self.whole(f"{call} OVER ({partition}ORDER BY {self.pick(scope)})")

    def select(self, depth, kinds):
        source, scope = self.source(depth)
        where = f" WHERE {self.condition(scope, depth)}" if self.wants_placeholder or self.chance(0.4) else ""
        shape = self.rng.choice(self.shapes)
        values, tail = [self.expression(scope, kind) for kind in kinds], ""
        if shape == "group":
            keys = [self.pick(scope, kind) for kind in kinds[: self.rng.choice([0, 1, 1, 1, 1, 2])]]
            keys = [key for key in keys if "." in key]
            values = keys + [self.aggregate(scope, kind) for kind in kinds[len(keys) :]]
            if keys:
                hidden = [self.pick(scope)] * self.chance(0.2)
                tail = f" GROUP BY {', '.join(keys + hidden)}" + " HAVING count(*) > 1" * self.chance(0.3)
        elif shape == "window" and kinds[-1] == "int":
            values[-1] = self.window(scope)
        columns = [Column(self.fresh("c"), kind) for kind in kinds]
        items = ", ".join(f"{value} AS {column.sql}" for value, column in zip(values, columns, strict=True))
        return f"SELECT {'DISTINCT ' * (shape == 'distinct')}{items} FROM {source}{where}{tail}", columns

    def set_operation(self, depth):
        kinds = ["int", *self.rng.choices(self.kinds, k=self.rng.randrange(3))]
        sql, columns = self.select(depth, kinds)
        for _ in range(self.rng.choice([0, 0, 0, 0, 0, 1, 1, 2])):
            operator = self.rng.choice(["UNION ALL", "UNION ALL", "UNION", "UNION", "EXCEPT", "INTERSECT"])
            sql += f" {operator} {self.select(0, kinds)[0]}"
        return sql, columns

    def order_by(self, columns, total):
        count = len(columns) if total else self.rng.randint(1, len(columns))
        positions = self.rng.sample(range(len(columns)), count)
        nulls = [""] if self.family == "mysql" else ["", "", " NULLS FIRST", " NULLS LAST"]
        keys = [
            self.rng.choice([columns[p].sql, str(p + 1)])
            + self.rng.choice(["", " DESC"])
            + self.rng.choice(nulls)
            for p in positions
        ]
        return f" ORDER BY {', '.join(keys)}", positions

    def flags(self, columns):
        flags = ["-j", self.rng.randint(2, 3)] + ["-n", self.rng.randint(2, 6)] * self.chance(0.85)
        if self.placeholder is not None:
            return [*flags, "-k", self.key]
        if self.chance(0.4):
            return flags
        column = self.rng.choice(columns)
        methods = ["auto", "range", "range", "hash"] + ["modulus"] * (column.kind == "int")
        return [*flags, "-k", column.sql, "--split", self.rng.choice(methods)]

    def query(self):
        sql, columns = self.set_operation(2)
        order = []
        if self.chance(self.ordered_share):
            is_limited = self.chance(0.2)
            clause, order = self.order_by(columns, total=is_limited)
            sql += clause + f" LIMIT {self.rng.randrange(500)} OFFSET {self.rng.randrange(9)}" * is_limited
        if self.ctes:
            sql = f"WITH {', '.join(self.ctes)} {sql}"
        if self.qualified_key is not None and sql.count(self.placeholder) == 1:
            sql = sql.replace(f"{self.key} = [[", f"{self.qualified_key} = [[")
            self.key = self.qualified_key
        sql += self.rng.choice(["", "", ";", " -- end"])
        return Query(sql, self.flags(columns), order, [column.sql for column in columns])

"""Generators that each lean on one part of query_schema.py. Every query still has one right answer."""

from query_generator import TABLES, UNIQUE, Column, Generator, Query
from query_schema import (
    CALLS,
    FUNCTION_VIEWS,
    ORDER_COLUMNS,
    PARTITIONED,
    READING_CALLS,
    ROW_CALLS,
    SPELLINGS,
)


class Plain(Generator):
    """The shop alone."""

    families = ("postgresql", "mysql", "sqlite")

    def __init__(self, rng, setting):
        super().__init__(rng, setting.family)
        self.setting = setting

    @classmethod
    def make(cls, rng, setting):
        return cls(rng, setting).query()


class Themed(Plain):
    """Also writes what the session's modes give a meaning, splits by value, and reads whole tables."""

    readable = ()  # with --table

    def favour(self, tables):
        self.tables = TABLES | tables
        self.sources = [*tables] * (8 // len(tables) + 1) + ["orders", "customers"]

    def text_type(self):
        return "char(30)" if self.family == "mysql" else "text"

    def quoted(self, column):
        mark = "`" if self.family == "mysql" and "ANSI_QUOTES" not in self.setting.modes else '"'
        return ".".join(f"{mark}{part}{mark}" for part in column.split(".")) if "." in column else column

    def joined(self, left, right):
        has_pipes = self.family != "mysql" or "PIPES_AS_CONCAT" in self.setting.modes
        return f"({left} || {right})" if has_pipes else f"concat({left}, {right})"

    def condition(self, scope, depth):
        if self.wants_placeholder or self.chance(0.8):
            return super().condition(scope, depth)
        text = self.pick(scope, "text")
        backslash = "'\\\\'" if self.setting.has_backslash_escapes else "'\\'"
        return self.rng.choice(
            [
                f"({text} <> '' OR {self.pick(scope)} > 90)",
                f"{text} <> {backslash}",
                f"{self.quoted(self.pick(scope))} > 20",
                f"{self.joined(text, repr('x'))} <> 'newx'",
            ]
        )

    def flags(self, columns):
        if self.placeholder is not None or self.chance(0.5):
            return super().flags(columns)
        column = self.rng.choice([c for c in columns if c.kind != "int"] or columns)
        return [
            *self.counts(),
            "-k",
            column.sql,
            "--split",
            self.rng.choice(["range", "range", "hash", "value"]),
        ]

    def counts(self):
        return ["-j", self.rng.randint(2, 3), "-n", self.rng.randint(2, 9)]

    def table_flags(self, columns):
        return self.flags(columns)

    def table_read(self):
        name = self.rng.choice(self.readable)
        columns = [Column(column, kind) for column, kind in self.tables[name].items()]
        self.wants_placeholder = False
        sql, source = f"SELECT * FROM {name}", ["-t", name]
        if self.chance(0.4):
            condition = self.condition(columns, 0)
            sql, source = f"{sql} WHERE {condition}", [*source, "--where", condition]
        return Query(sql, self.table_flags(columns), [], [], source)

    def query(self):
        return self.table_read() if self.readable and self.chance(0.3) else super().query()


class Functions(Themed):
    families = ("postgresql", "mysql")
    readable = FUNCTION_VIEWS

    def __init__(self, rng, setting):
        super().__init__(rng, setting)
        names = [*FUNCTION_VIEWS, *ROW_CALLS * (self.family == "postgresql")]
        self.tables = TABLES | dict.fromkeys(names, ORDER_COLUMNS)
        # Few for each query, or nearly every query would have one that rules a split out.
        self.sources = ["orders", "customers", rng.choice(names)]
        self.call = rng.choice(CALLS[self.family])
        self.any_call = rng.choice([self.call, rng.choice(READING_CALLS[self.family])])

    def expression(self, scope, kind):
        if kind == "int" and self.chance(0.35):
            return self.any_call.format(self.pick(scope))
        return super().expression(scope, kind)

    def condition(self, scope, depth):
        if not self.wants_placeholder and self.chance(0.3):
            return f"{self.call.format(self.pick(scope))} % 3 <> 1"
        return super().condition(scope, depth)


class Casts(Themed):
    """The floats are quarters, so their sum is the same in any order."""

    shapes = ("group", "group", "group", "plain")
    ordered_share = 0.6

    def aggregate(self, scope, kind):
        number = self.pick(scope)
        floats = {"postgresql": "CAST({} AS float8) / 4"}.get(self.family, "{} * 0.25e0").format(number)
        if kind == "text":
            inner = self.rng.choice(["count(*)", f"max({number})", self.whole(f"sum({floats})")])
            return f"CAST({inner} AS {self.text_type()})"
        forms = [
            f"sum({floats})",
            f"avg({number})",
            f"max({floats})",
            f"CAST(sum({floats}) AS decimal(20, 2))",
        ]
        inner = self.rng.choice(forms)
        return f"{inner}::bigint" if self.family == "postgresql" and self.chance(0.4) else self.whole(inner)


class Collations(Themed):
    """One for each query, since two could conflict."""

    kinds = ("int", "text", "text")
    joinable = (*UNIQUE, "words")
    readable = ("words",)

    def __init__(self, rng, setting):
        super().__init__(rng, setting)
        column = rng.choice(list(SPELLINGS[self.family]))
        self.favour({"words": {"word_id": "int", "customer": "int", column: "text", "loose": "loose"}})

    def aggregate(self, scope, kind):
        if kind == "int" and self.chance(0.3):
            return f"count(DISTINCT {self.pick(scope, 'loose')})"
        return super().aggregate(scope, kind)


class Instants(Themed):
    """A result holds moments. The instants of logged are only filtered and split."""

    kinds = ("int", "text", "moment", "moment")
    joinable = (*UNIQUE, "events")
    readable = ("events", "recent")

    def __init__(self, rng, setting):
        super().__init__(rng, setting)
        columns = {"event_id": "int", "customer": "int", "seen": "moment", "logged": "instant"}
        self.favour(dict.fromkeys(self.readable, columns))

    def moment(self):
        """Never in an hour that repeats."""
        return f"'2024-10-{self.rng.randint(24, 29)} {self.rng.choice(['00', '05', '13', '22'])}:30:00'"

    def constant(self, kind):
        if kind not in ("moment", "instant"):
            return super().constant(kind)
        name = {"postgresql": "timestamptz", "mysql": "datetime", "sqlite": "text"}[self.family]
        return f"CAST({self.moment()} AS {name})"

    def part(self, field, column):
        if self.family == "sqlite":
            return self.whole(f"strftime('%{ {'hour': 'H', 'day': 'd'}[field] }', {column})")
        return self.whole(f"extract({field} FROM {column})")

    def condition(self, scope, depth):
        if self.wants_placeholder or self.chance(0.3):
            return super().condition(scope, depth)
        column = self.pick(scope, self.rng.choice(["moment", "instant"]))
        return self.rng.choice(
            [
                f"{column} >= {self.moment()}",
                f"{column} < '2024-10-28'",
                f"{column} NOT BETWEEN {self.moment()} AND {self.moment()}",
                f"{self.part('hour', column)} < 14",
            ]
        )

    def expression(self, scope, kind):
        if kind == "moment":
            column = self.pick(scope, kind)
            return column if self.chance(0.85) else f"coalesce({column}, {self.constant(kind)})"
        if kind == "int" and self.chance(0.2):
            return self.part(self.rng.choice(["hour", "day"]), self.pick(scope, "instant"))
        return super().expression(scope, kind)

    def aggregate(self, scope, kind):
        return f"max({self.pick(scope, kind)})" if kind == "moment" else super().aggregate(scope, kind)


class Partitions(Themed):
    families = ("postgresql", "mysql")
    joinable = (*UNIQUE, *PARTITIONED[:2])
    readable = PARTITIONED

    def __init__(self, rng, setting):
        super().__init__(rng, setting)
        self.favour(dict.fromkeys(PARTITIONED, ORDER_COLUMNS))

    def table_flags(self, columns):
        if self.chance(0.4):
            return self.flags(columns)
        return [*self.counts()[: self.rng.choice([2, 4])], "--split", "value"]


def generator_for(rng, family):
    kinds = [Plain, Plain, Plain, Functions, Functions, Casts, Collations, Collations, Instants, Partitions]
    return rng.choice([kind for kind in kinds if family in kind.families])

"""Random chains of steps, with the optimizer on and off, against the same SQL in PostgreSQL."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest
from command import partread

CHAINS = int(os.environ.get("PARTREAD_CHAINS", 40))
COLUMNS = {"id": "int", "a": "int", "b": "int", "p": "decimal", "s": "text", "d": "date"}
TYPES = "id:bigint,a:bigint,b:bigint,p:decimal(12,2),s:text,d:date"
TABLE = """CREATE TABLE t AS SELECT n::bigint AS id, nullif(n * 7 % 11 - 5, 3)::bigint AS a,
    (n % 4)::bigint AS b, nullif((n * 37 % 400 - 100) / 8.0, 5)::numeric(12,2) AS p,
    (ARRAY['ab', 'AB', '', NULL, 'b,"c', 'abc ', 'b'])[n % 7 + 1] COLLATE "C" AS s,
    nullif(date '2024-02-25' + n % 9, '2024-03-01') AS d FROM generate_series(1, 700) AS n"""
LITERALS = {
    "int": ["0", "2", "-3", "100"],
    "decimal": ["0.50", "-2.25", "10.00"],
    "text": ["'ab'", "'b'", "''"],
    "date": ["date '2024-02-29'", "date '2024-03-02'"],
}


class Chain:
    """Builds steps and their SQL side by side. The expressions are the same text in both."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.columns, self.sql, self.steps, self.made = dict(COLUMNS), "SELECT * FROM t", [], 0
        ways = [self.filter, self.filter, self.select, self.aggregate, self.deal, self.deal, self.other]
        for way in self.chance.choices(ways, k=self.chance.randint(1, 5)):
            way()

    def value(self, kind, depth=2):
        pick = self.chance.choice
        names = [name for name, own in self.columns.items() if own == kind]
        if depth == 0 or self.chance.random() < 0.5:
            return pick(names) if names and self.chance.random() < 0.8 else pick(LITERALS[kind])
        left, right, whole = (self.value(own, depth - 1) for own in (kind, kind, "int"))
        forms = {
            "int": [f"({left} + {right})", f"({left} - {right} * 2)", f"({left} % 3)", f"({left} / -2)"],
            "decimal": [
                f"({left} - {right})",
                f"({left} * ({whole} % 5))",
                f"cast({whole} as decimal(20,2))",
            ],
            "text": [
                f"lower({left})",
                f"replace({left}, 'b', 'xy')",
                f"({left} || {right})",
                f"cast({whole} as text)",
            ],
            "date": [],
        }
        return pick([*forms[kind], f"coalesce({left}, {right})"])

    def condition(self, depth=2):
        pick, kind = self.chance.choice, self.chance.choice(list(LITERALS))
        if depth > 0 and self.chance.random() < 0.5:
            left, right = self.condition(depth - 1), self.condition(depth - 1)
            return pick([f"({left} AND {right})", f"({left} OR {right})", f"({left} OR NOT {right})"])
        left, right = self.value(kind), self.value(kind)
        comparison = f"({left} {pick(['=', '<>', '<', '>='] if kind != 'text' else ['=', '<>'])} {right})"
        listed = f"({left} {pick(['', 'NOT '])}IN ({', '.join(LITERALS[kind])}{pick(['', '', ', NULL'])}))"
        return pick(
            [comparison, comparison, listed, f"({left} IS NOT NULL)", f"({self.value('text')} LIKE '%b%')"]
        )

    def some_columns(self, least):
        return self.chance.sample(list(self.columns), self.chance.randint(least, min(2, len(self.columns))))

    def add_outputs(self, kept, made):
        """Returns the made ones as a list in SQL. A new column may take a dropped one's name."""
        free = [name for name in self.columns if name not in kept]
        self.columns = {name: self.columns[name] for name in kept}
        items = []
        for text, kind in made:
            self.made += 1
            name = free.pop() if free and self.chance.random() < 0.5 else f"c{self.made}"
            self.columns[name] = kind
            items.append(f"{text} as {name}")
        return items

    def filter(self):
        condition = self.condition()
        self.steps.append(f"filter {condition}")
        self.sql = f"SELECT * FROM ({self.sql}) q WHERE {condition}"

    def select(self):
        kept, kinds = self.some_columns(1), self.chance.choices(list(LITERALS), k=3)
        items = ", ".join(kept + self.add_outputs(kept, [(self.value(kind), kind) for kind in kinds]))
        self.steps.append(f"select {items}")
        self.sql = f"SELECT {items} FROM ({self.sql}) q"

    def aggregate(self):
        keys, number, any_kind = (
            self.some_columns(0),
            self.chance.choice(["int", "decimal"]),
            self.chance.choice(["int", "decimal", "date"]),
        )
        totals = [("count(*)", "int"), (f"sum({self.value(number)})", number)]
        totals += [(f"{self.chance.choice(['min', 'max'])}({self.value(any_kind)})", any_kind)]
        totals += [(f"count({self.value('text')})", "int")]
        items = self.add_outputs(keys, totals)
        self.steps.append(f"aggregate {', '.join(items)}" + (f" by {', '.join(keys)}" if keys else ""))
        self.sql = f"SELECT {', '.join(keys + items)} FROM ({self.sql}) q" + (
            f" GROUP BY {', '.join(keys)}" if keys else ""
        )
        casts = [
            f"{name}::bigint AS {name}" if kind == "int" else name for name, kind in self.columns.items()
        ]
        self.sql = f"SELECT {', '.join(casts)} FROM ({self.sql}) q"

    def deal(self):
        keys = self.some_columns(1)
        ways = [
            "",
            f" by {', '.join(keys)}",
            f" by {keys[0]} using remainder",
            f" by range {', '.join(keys)} desc",
            f" by {self.value('int')}",
        ]
        self.steps.append(f"repartition {self.chance.choice([1, 3, 4])}{self.chance.choice(ways)}")

    def other(self):
        self.steps.append(
            self.chance.choice(
                [f"coalesce {self.chance.randint(1, 3)}", f"sort by {self.some_columns(1)[0]}"]
            )
        )


@pytest.mark.only("postgresql")
def test_random_chains_agree_with_sql(db):
    db.execute(TABLE)
    Path("t.csv").write_bytes(partread("read", db.url, "-t", "t").ok().out)
    chains = [Chain(seed) for seed in range(CHAINS)]
    for seed, (chain, expected) in enumerate(
        zip(chains, db.query_each([c.sql for c in chains]), strict=True)
    ):
        assert not isinstance(expected, AssertionError), expected
        source = [["t.csv", "--in-types", TYPES], [db.url, "-t", "t"], [db.url, "-q", "SELECT * FROM t"]][
            seed % 3
        ]
        split = [
            [],
            ["-k", "b", "--split", "modulus"],
            ["-k", "a", "--split", "range"],
            ["-k", "s", "--split", "hash"],
        ][seed % 4]
        for flags in ([], ["--no-optimize"]):
            then = [word for step in chain.steps for word in ("--then", step)]
            outcome = partread("read", *source, "-n", 4, *split, *then, *flags).ok()
            assert outcome.result.header == expected.header, outcome
            assert Counter(outcome.result.rows) == Counter(expected.rows), (seed, outcome)

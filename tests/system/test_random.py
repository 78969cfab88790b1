"""Seeded random tables and queries against the unsplit query. docs/testing.md has their options."""

import datetime
import itertools
import random
import uuid
from collections import Counter

import pytest
from command import check, check_query, read, unsplit
from databases import Refusal, literal
from query_schema import extend_shop
from query_settings import Setting
from query_themes import generator_for
from samples import load_shop

pytestmark = pytest.mark.newest

# Queries that share the server's settings, and whose answers come from one run of the client.
BATCH = 20


def moment(n):
    return datetime.datetime(2020, 1, 1) + datetime.timedelta(seconds=n % 10**9, microseconds=n % 7 * 142857)


def word(n):
    return literal("".join("aAbé'Z_ 0%"[int(digit)] for digit in str(abs(n))))


def key_types(family):
    """For each type: its SQL name, a literal for any whole number, and its extreme literals."""
    types = {
        "integer": ("bigint", str, [str(2**63 - 1), f"{-(2**63) + 1} - 1", "0"]),
        "decimal": ("decimal(30, 6)", lambda n: f"{n}.{n % 1000:03}", ["0.000001", "-" + "9" * 14]),
        "double": ("double precision", lambda n: repr(n / 8), ["1e100", "-1e100", "0.5"]),
        "text": ("varchar(40)", word, ["''", "' '", "'NULL'", "'🦉'"]),
        "date": ("date", lambda n: f"'{moment(n * 86400).date()}'", ["'1000-01-01'", "'9999-12-31'"]),
        "time": ("time(6)", lambda n: f"'{moment(n).time()}'", ["'00:00:00'", "'23:59:59.999999'"]),
        "timestamp": ("datetime(6)", lambda n: f"'{moment(n)}'", ["'9999-12-31 23:59:59'"]),
        "binary": ("varbinary(20)", lambda n: f"x'{n % 2**48:012x}'", ["x''", "x'00'", "x'ffff'"]),
    }
    if family == "postgresql":
        types["double"][2].extend(["'NaN'", "'Infinity'", "'-Infinity'", "'-0'"])
        types["decimal"][2].append("'NaN'")
        types["timestamp"] = (
            "timestamptz",
            types["timestamp"][1],
            ["'infinity'", "'-infinity'", "'0044-03-15 BC'"],
        )
        types["binary"] = ("bytea", lambda n: f"'\\x{n % 2**48:012x}'", ["''", "'\\x00'", "'\\xffff'"])
        types["uuid"] = (
            "uuid",
            lambda n: f"'{uuid.UUID(int=n * 7**40 % 2**128)}'",
            [f"'{uuid.UUID(int=0)}'"],
        )
        types["real"] = ("real", lambda n: repr(n / 10), ["'NaN'", "0.1"])
        types["interval"] = ("interval", lambda n: f"'{n % 10**6} hours'", ["'1 day'", "'24 hours'"])
        types["boolean"] = ("boolean", lambda n: str(n % 2 == 0), ["true"])
    elif family == "mysql":
        types["unsigned"] = ("bigint unsigned", lambda n: str(n % 2**64), [str(2**64 - 1), str(2**63)])
        types["enum"] = ("enum('z', 'a', 'm', '2')", lambda n: str(n % 4 + 1), ["'a'"])
        types["bit"] = ("bit(12)", lambda n: str(n % 4096), ["0"])
        types["latin1"] = ("varchar(40) CHARACTER SET latin1", word, ["''", "'ÿ'"])
    else:
        types["binary"] = ("blob", *types["binary"][1:])
        types["any"] = (
            "",
            lambda n: [str(n), repr(n / 4), word(n), f"x'{n % 256:02x}'"][n % 4],
            ["''", "'5'"],
        )
        types["nocase"] = ("text COLLATE NOCASE", word, ["''"])
    return types


def random_values(rng, count, spell, extremes):
    spread = rng.choice([1, 5, 1000, 10**6, 10**12])
    draw = rng.choice(
        [
            lambda: rng.randint(-spread, spread),
            lambda: min(int(rng.paretovariate(0.5)), 10**12),
            lambda: rng.choice([-spread, 0, spread]) + rng.randrange(40),
        ]
    )
    nulls, rare = rng.choice([0, 0, 0.05, 0.9]), rng.choice([0, 0.02, 0.3])
    return [
        "NULL" if rng.random() < nulls else rng.choice(extremes) if rng.random() < rare else spell(draw())
        for _ in range(count)
    ]


def make_table(db, rng):
    """Returns the key's types, its columns, and how many values the first of them has at most."""
    types = key_types(db.family)
    names = rng.choices(list(types), k=rng.choice([1, 1, 1, 2, 3]))
    count = rng.choice([0, 1, 3, 60, 700, 700, 2500, 2500])
    columns = [random_values(rng, count, *types[name][1:]) for name in names]
    rows = [f"({n}, {', '.join(values)})" for n, values in enumerate(zip(*columns, strict=True))]
    key = ", ".join(f"k{n}" for n in range(len(names)))

    definitions = ", ".join(f"k{n} {types[name][0]}" for n, name in enumerate(names))
    primary = rng.choice(["", " PRIMARY KEY"])
    statements = ["DROP TABLE IF EXISTS t", f"CREATE TABLE t (id integer{primary}, {definitions})"]
    if rng.random() < 0.6:
        statements.append(f"CREATE INDEX t_key ON t ({key})")
    # Statistics are missing, stale or fresh.
    analyzed = rng.choice([None, count // 10, count])
    for at, batch in ((analyzed, rows[:analyzed]), (None, rows[analyzed:] if analyzed is not None else [])):
        if batch:
            statements.append(f"INSERT INTO t VALUES {', '.join(batch)}")
        if at is not None:
            statements.append("ANALYZE TABLE t" if db.family == "mysql" else "ANALYZE t")
    db.execute(*statements)
    return names, key, len(set(columns[0]))


class Series:
    """Numbered cases. All of them run, so that one failure does not hide the others."""

    def __init__(self, request, option):
        self.name = request.node.name
        self.seed, first, count, self.progress = map(
            request.config.getoption, ["--seed", "--first", option, "--progress"]
        )
        self.numbers = range(first, first + count)
        self.failures, self.parallel, self.refused = [], 0, 0
        self.by_theme, self.parallel_by_theme = Counter(), Counter()

    def rng(self, number):
        return random.Random(f"{self.seed} {number}")

    def count(self, theme, is_parallel):
        self.by_theme[theme] += 1
        self.parallel_by_theme[theme] += is_parallel

    def log(self, text):
        if self.progress is not None:
            with open(self.progress, "a") as file:
                file.write(f"{self.name}: {text}\n")

    def run(self, number, check_one, *args):
        """check_one returns the share of its reads that were parallel."""
        try:
            self.parallel += check_one(*args)
        except AssertionError as failure:
            self.failures.append(f"--seed {self.seed} --first {number}: {failure}")
            self.log(f"FAILED {self.failures[-1]}")
        if (number + 1) % 100 == 0 or number == self.numbers[-1]:
            self.log(
                f"done {self.numbers[0]} to {number}: {len(self.failures)} failed, "
                f"{self.parallel:.0f} parallel, {self.refused} refused by the database"
            )

    def conclude(self):
        count = len(self.numbers)
        for theme, total in sorted(self.by_theme.items()):
            self.log(f"{theme}: {self.parallel_by_theme[theme]} of {total} parallel")
        if self.failures:
            shortest = "\n\n".join(sorted(self.failures, key=len)[:10])
            pytest.fail(f"{len(self.failures)} of {count} failed; the shortest:\n\n{shortest}", pytrace=False)
        # Shares say nothing of a few cases that are run again.
        if count >= 15:
            assert self.parallel > 0.3 * count
            assert self.refused <= 1 + count // 200


def test_random_tables(db, request):
    def check_one(rng):
        types, key, distinct = make_table(db, rng)
        expected = db.query("SELECT * FROM t")
        ways = [[], ["-k", key], ["-k", key, "--split", "range"], ["-k", key, "--split", "hash"]]
        if types[0] in ("integer", "unsigned"):
            low = rng.randrange(1000)
            ways.append(["-k", "k0", "--split", "modulus"])
            ways.append(["-k", "k0", "--lower", low, "--upper", low + rng.choice([1, 10**3, 10**15])])
        if distinct < 100:
            ways.append(["-k", "k0", "--split", "value"])
        if db.family != "mysql":
            ways.append(["--split", "physical"])

        outcomes = []
        try:
            for way in rng.sample(ways, 3):
                count = ["-n", rng.choice([1, 2, 3, 7, 40])] * (rng.random() < 0.7)
                outcomes.append(check(db, expected, "-t", "t", *way, *count, "-j", rng.randint(1, 4)))
            sql = f"SELECT * FROM t ORDER BY k0 {rng.choice(['ASC', 'DESC'])}, id"
            outcomes.append(check_query(db, sql, "-n", rng.randint(2, 9), ordered=True))
        except AssertionError as failure:
            raise AssertionError(f"keys of {types}: {failure}") from None
        return sum(outcome.is_parallel for outcome in outcomes) / len(outcomes)

    series = Series(request, "--tables")
    for number in series.numbers:
        series.run(number, check_one, series.rng(number))
    series.conclude()


@pytest.fixture
def small_shop(db):
    """A quarter of the rows, as some joins take time by their square. Some orders still lack a customer."""
    load_shop(db)
    db.execute(
        "DELETE FROM orders WHERE id >= 550",
        "DELETE FROM customers WHERE customer_id > 200",
        "UPDATE orders SET customer = customer % 225",
    )
    db.analyze("orders", "customers")
    return db


def test_generated_queries(small_shop, request):
    db, series = small_shop, Series(request, "--queries")
    extend_shop(db)

    def check_one(setting, theme, query, expected):
        outcome = read(db, *query.args)
        context = f"{outcome}\nunder {setting}"
        if isinstance(expected, Refusal):
            series.refused += 1
            series.log(f"refused under {setting}: {expected}")
            assert outcome.code != 0, f"{context}\nthough the client fails: {expected}"
            outcome.failed(2)
            return False
        assert outcome.code == 0, context
        # See test_mariadb_misnames_a_column.
        if db.family == "mysql" and len(set(expected.header)) < len(query.names):
            expected.header = query.names
        db.assert_same(setting.as_the_client_shows(outcome.ok().result), expected, query.order, context)
        assert outcome.summary["rows"] == sum(outcome.slice_rows) == len(expected.rows), context
        series.count(theme, outcome.is_parallel)
        return outcome.is_parallel

    for batch, members in itertools.groupby(series.numbers, lambda number: number // BATCH):
        numbers, setting = list(members), Setting.choose(series.rng(f"batch {batch}"), db)
        kinds = [generator_for(series.rng(f"theme {number}"), db.family) for number in numbers]
        queries = [kind.make(series.rng(n), setting) for kind, n in zip(kinds, numbers, strict=True)]
        with setting.applied(db) as oracle:
            answers = oracle.query_each([unsplit(query.sql) for query in queries])
            for number, kind, query, expected in zip(numbers, kinds, queries, answers, strict=True):
                series.run(number, check_one, setting, kind.__name__, query, expected)
    series.conclude()

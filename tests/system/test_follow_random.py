"""Random transactions from before the first copy on, while the follower, its connections and the servers are
killed. --seed chooses others, and --tables sets how long it goes on."""

import random
import signal
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from databases import Refusal
from following import answer, assert_equal, catch_up, following, pairs

ROWS = 40
TOTAL = "SELECT (SELECT sum(amount) FROM checking) + (SELECT sum(amount) FROM savings)"
CONFIG = "[partread]\nall = true\n\n[table events]\nby = placed\nper = month\n"

# Each type with values that every target can hold.
SHARED_TYPES = {
    "smallint": ["-32768", "32767"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "decimal(12, 4)": ["-0.0001", "99999999.9999"],
    "decimal(40, 10)": ["-123456789012345678901234567890.0123456789", "0"],
    "double precision": ["0.30000000000000004", "-1.7976931348623157e308"],
    "varchar(20)": ["''", "'a\tb\nc'", "'ünï 😀 '"],
    "char(5)": ["'a'", "'abcde'"],
    "date": ["'1000-01-01'", "'9999-12-31'"],
    "time(6)": ["'00:00:00'", "'23:59:59.999999'"],
    "json": ["""'{"a": [1, 2.5, null], "b": "c"}'""", "'[]'"],
    "bit(9)": ["b'100000001'", "b'000000000'"],
}
TYPES = {
    "postgresql": {
        "boolean": ["true", "false"],
        "real": ["1.5", "-0.25"],
        "numeric": ["1.50", "-1e20"],
        "bytea": [r"'\x00ff'", "''"],
        "timestamp": ["'2024-02-29 01:02:03.000001'"],
        "timestamptz": ["'2024-10-27 02:30:00+02'", "'1969-12-31 23:59:59.5+00'"],
        "uuid": ["'00000000-0000-0000-0000-000000000000'", "gen_random_uuid()"],
        "jsonb": ["""'{"b": 1, "a": {}}'"""],
        "interval": ["'1 year 2 days 00:00:00.5'", "'-3 hours'"],
        "integer[]": ["'{1,NULL}'", "'{}'"],
        "inet": ["'10.0.0.1/8'"],
    },
    "mysql": {
        "tinyint": ["-128", "127"],
        "mediumint unsigned": ["16777215", "0"],
        "int unsigned": ["4294967295", "0"],
        "bigint unsigned": ["18446744073709551615", "1"],
        "float": ["1.5", "-0.25"],
        "year": ["1901", "2155"],
        "binary(4)": ["x'01'", "x'ff000000'"],
        "blob": ["x'00ff'", "''"],
        "datetime(6)": ["'2024-02-29 01:02:03.000001'"],
        "timestamp(3) NULL": ["'2024-10-27 00:30:00.5'"],
        "enum('a', 'b c')": ["'a'", "'b c'"],
        "set('x', 'y')": ["''", "'x,y'"],
        "varchar(9) CHARACTER SET latin1": ["'é€'"],
        "point": ["Point(1, 2)"],
    },
}


class Application:
    """Writes until it is stopped. A transaction that fails, as while its server is down, is just left out."""

    def __init__(self, db, seed):
        self.db, self.random = db, random.Random(seed)
        self.types = list((SHARED_TYPES | TYPES[db.family]).items())
        columns = ", ".join(f"c{n} {name}" for n, (name, _) in enumerate(self.types))
        db.execute(
            "CREATE TABLE checking (id int PRIMARY KEY, slot int NOT NULL UNIQUE, amount int NOT NULL)",
            "CREATE TABLE savings (id int PRIMARY KEY, slot int NOT NULL, amount int NOT NULL, "
            "FOREIGN KEY (slot) REFERENCES checking (slot))",
            f"CREATE TABLE typed (id int, part varchar(9), {columns}, PRIMARY KEY (id, part))",
            "CREATE TABLE events (id int PRIMARY KEY, placed date, note text, n int)",
        )
        for table in ("checking", "savings"):
            db.insert(table, [(n, n, 100) for n in range(ROWS)])
        self.done = 0

    def value(self, place):
        return self.random.choice([*self.types[place][1], "NULL"])

    def statements(self):
        pick, key = self.random.choice, self.random.randrange(ROWS)
        free, place = self.random.randrange(1000, 10**9), self.random.randrange(len(self.types))
        day = pick(["NULL", *(f"'2024-0{month}-28'" for month in range(1, 10))])
        note = pick(["NULL", "'short'", f"'{self.random.randbytes(2000).hex()}'"])
        row = ", ".join(self.value(n) for n in range(len(self.types)))
        some = f"id % {ROWS} = {key}"
        moved = f"id = id + {ROWS} * {self.random.randrange(1, 10**4)}"
        return pick(
            [
                [f"UPDATE {pick(['checking', 'savings'])} SET {moved} WHERE slot = {key}"],
                [f"INSERT INTO typed VALUES ({free}, 'a', {row})"],
                [f"UPDATE typed SET c{place} = {self.value(place)} WHERE id % 5 = {key}"],
                [f"UPDATE typed SET part = '{pick('bcd')}' WHERE {some}"],
                [f"INSERT INTO events VALUES ({free}, {day}, {note}, 0)"],
                [f"UPDATE events SET n = n + 1 WHERE id % 7 = {key % 7}"],
                [f"UPDATE events SET placed = {day} WHERE {some}"],
                [f"UPDATE events SET {moved}, placed = {day} WHERE {some}"],
                [f"UPDATE events SET note = {note} WHERE {some}"],
                [f"DELETE FROM {pick(['events', 'typed'])} WHERE {some}"],
                ["SAVEPOINT s", "DELETE FROM savings", "ROLLBACK TO SAVEPOINT s"],
            ]
        )

    def transaction(self):
        if self.random.random() < 0.004:
            return [f"TRUNCATE {self.random.choice(['events', 'typed'])}"]
        amount, slots = self.random.randrange(50), self.random.sample(range(ROWS), 2)
        return [
            "BEGIN",
            f"UPDATE checking SET amount = amount - {amount} WHERE slot = {slots[0]}",
            *(line for _ in range(self.random.randrange(6)) for line in self.statements()),
            f"UPDATE savings SET amount = amount + {amount} WHERE slot = {slots[1]}",
            "ROLLBACK" if self.random.random() < 0.1 else "COMMIT",
        ]

    def work(self):
        with suppress(Refusal):
            self.db.execute(*(line for _ in range(10) for line in self.transaction()))
            self.done += 10


class Background:
    def __init__(self, work):
        self.stops = threading.Event()
        self.thread = threading.Thread(target=self.repeat, args=[work])
        self.thread.start()

    def repeat(self, work):
        while not self.stops.wait(0.03):
            work()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stops.set()
        self.thread.join()


def cut_a_connection(db, chance):
    """Of the follower or of anyone else."""
    if db.family == "postgresql":
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        db.query_each([f"SELECT pg_terminate_backend(pid) {others} ORDER BY random() LIMIT 1"])
    elif db.family == "mysql":
        sql = "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()"
        with suppress(Refusal, IndexError):
            db.execute(f"KILL {chance.choice(db.query(sql).rows)[0]}")


@pytest.mark.newest
@pytest.mark.threads
@pairs("postgresql", "mariadb-binlog", "mysql")
def test_the_target_ends_equal_and_a_sum_never_wavers(db, connect, kind, pytestconfig):
    if db.engine == "mariadb":
        pytest.skip("it has no binary log")
    seed = f"{pytestconfig.getoption('--seed')} {db.engine} {kind}"
    chance, application = random.Random(seed), Application(db, seed)
    target = connect(kind).create("mart")
    Path("shop.ini").write_text(CONFIG)
    flags = ("--config", "shop.ini")
    sums = set()
    troubles = ["kill", "source", "target", "kill", "term"] * (pytestconfig.getoption("--tables") // 7)
    troubles += ["restart"] * (pytestconfig.getoption("--tables") // 15)
    chance.shuffle(troubles)

    with ExitStack() as stack:
        stack.enter_context(Background(application.work))
        stack.enter_context(Background(lambda: sums.add(answer(target, TOTAL))))
        running = stack.enter_context(following(db, target, *flags, "--retries", "100"))
        for trouble in troubles:
            time.sleep(chance.uniform(0.05, 0.7))
            assert running.process.poll() is None, running.finish()
            if trouble in ("kill", "term"):
                running.process.send_signal(signal.SIGKILL if trouble == "kill" else signal.SIGTERM)
                assert running.finish().code in (0, -9, -15, 143), running.finish()
                running = stack.enter_context(following(db, target, *flags, "--retries", "100"))
            elif trouble == "restart":
                server = chance.choice([db, target] if kind != "sqlite" else [db])
                server.control("stop")
                server.control("start")
            else:
                cut_a_connection(db if trouble == "source" else target, chance)
        assert running.process.poll() is None, running.finish()
    catch_up(db, target, *flags).ok()
    assert_equal(db, target, *flags)
    assert sums | {None, answer(target, TOTAL)} == {None, str(ROWS * 200)}
    assert application.done > 0

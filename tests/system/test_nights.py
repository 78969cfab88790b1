"""A month of nightly loads, against a model: after each night a target is what its mode promises."""

import os
import random
import shutil
import subprocess
import threading
import time
from datetime import datetime, timedelta

import pytest
from command import PARTREAD, partread
from loading import MONTHS, tables

pytestmark = [pytest.mark.release, pytest.mark.slow, pytest.mark.pairs]
SEED = int(os.environ.get("PARTREAD_SEED", "1"))
NIGHTS = 30


class Shop:
    """The source, and its rows as (id, seen, placed, n) by id. seen is the day of the insert."""

    def __init__(self, db, chance):
        self.db, self.chance, self.rows, self.inserted = db, chance, {}, {}
        self.clock = datetime(2024, 1, 1)
        moment = {"postgresql": "timestamptz", "mysql": "datetime", "sqlite": "DATETIME"}[db.family]
        db.execute(
            "CREATE TABLE o (id integer PRIMARY KEY, seen date, placed date NOT NULL, n integer, "
            f"changed {moment})"
        )

    def tick(self):
        self.clock += timedelta(hours=self.chance.choice([0, 0, 0, 1, 9]))
        text = self.clock.isoformat(" ")
        return f"'{text.replace(' ', self.chance.choice(' T')) if self.db.family == 'sqlite' else text}'"

    def day(self):
        return f"2024-{self.chance.randint(1, 4):02}-{self.chance.randint(1, 28):02}"

    def insert(self):
        key, changed = len(self.inserted) + 1, self.tick()
        row = self.rows[key] = self.inserted[key] = (key, str(self.clock.date()), self.day(), 0)
        return f"INSERT INTO o VALUES ({key}, '{row[1]}', '{row[2]}', 0, {changed})"

    def update(self, key):
        _, seen, placed, count = self.rows[key]
        row = self.rows[key] = (key, seen, self.chance.choice([placed, self.day()]), count + 1)
        return f"UPDATE o SET placed = '{row[2]}', n = {row[3]}, changed = {self.tick()} WHERE id = {key}"

    def work(self, keys):
        chosen = self.chance.sample(keys, min(len(keys), self.chance.randint(0, 3)))
        return [self.update(key) for key in chosen] + [
            self.insert() for _ in range(self.chance.randint(0, 4))
        ]


class Mart:
    def __init__(self, first):
        self.first, self.db = first, first.create("nights_target")

    def copy_database(self, origin, name):
        made = self.first.create(name)
        if origin.family == "sqlite":
            shutil.copy(origin.path, made.path)
        elif origin.family == "postgresql":
            self.first.execute(f"DROP DATABASE {name}", f"CREATE DATABASE {name} TEMPLATE {origin.name}")
        else:
            for table in tables(origin):
                made.execute(
                    f"CREATE TABLE {table} LIKE {origin.name}.{table}",
                    f"INSERT INTO {table} SELECT * FROM {origin.name}.{table}",
                )
        return made

    def back_up(self):
        self.backup = self.copy_database(self.db, "nights_backup")

    def restore(self):
        self.copy_database(self.backup, "nights_target")

    def rows(self):
        """By table, with the partitions of a native one left to it."""
        names = sorted(name for name in tables(self.db) if not name.startswith(("partread_", "native_")))
        results = self.db.query_each([f"SELECT id, seen, placed, n FROM {name}" for name in names])
        return {
            name: sorted((int(key), seen, placed, int(n)) for key, seen, placed, n in result.rows)
            for name, result in zip(names, results, strict=True)
        }


def nightly_loads(chance, target):
    upsert = ("--mode", "upsert", "--watermark", "changed")
    loads = {
        "log": ("--watermark", chance.choice(["id", "seen", "seen"])),
        "months": (*MONTHS, *upsert),
        "native": (*(() if target.family == "sqlite" else (*MONTHS, "--native")), *upsert),
    }
    return [("-t", "o", "--into", name, "--state", f"{name}.json", *flags) for name, flags in loads.items()]


def check(shop, mart):
    found, expected = mart.rows(), sorted(shop.rows.values())
    assert [row[:2] for row in found.pop("log")] == [row[:2] for row in sorted(shop.inserted.values())]
    assert found.pop("native") == expected
    assert sorted((name, row) for name, rows in found.items() for row in rows) == sorted(
        (f"months_{row[2][:7].replace('-', '')}", row) for row in expected
    )


def kill_a_run(chance, command):
    with subprocess.Popen([PARTREAD, *command], stderr=subprocess.DEVNULL) as run:
        time.sleep(chance.uniform(0, 0.12))
        run.kill()


def play(origin, first):
    chance = random.Random(f"{SEED} {origin.engine} {first.engine}")
    shop, mart = Shop(origin.create("nights_source"), chance), Mart(first)
    loads = [("copy", shop.db.url, mart.db.url, *flags) for flags in nightly_loads(chance, first)]
    shop.db.execute(shop.insert())
    with shop.db.session() as slow:
        for night in range(NIGHTS):
            keys = list(shop.rows)
            late = threading.Timer(0.15, slow.execute, ["COMMIT"])
            is_late = origin.family != "sqlite" and chance.random() < 0.3
            if is_late:
                slow.execute(f"BEGIN; {shop.update(keys.pop(chance.randrange(len(keys))))}; {shop.insert()}")
            shop.db.execute(*shop.work(keys), shop.insert() if is_late else "SELECT 1")
            if is_late:
                late.start()
            for command in chance.sample(loads, len(loads)):
                if chance.random() < 0.2:
                    kill_a_run(chance, command)
                for _ in range(chance.choice([1, 1, 1, 2])):
                    partread(*command).ok()
            if is_late:
                late.join()
            check(shop, mart)
            if night % 10 == 3:
                mart.back_up()
            if night % 10 == 7:
                mart.restore()


ENGINES = ["postgresql", "mariadb", "mysql", "sqlite"]


# A pair goes with the engine whose servers have both: MySQL's if it is one of them, and else the target's.
@pytest.mark.parametrize(
    ("origin", "target", "lane"),
    [(a, b, "mysql" if "mysql" in (a, b) else b) for a in ENGINES for b in ENGINES],
)
def test_a_month_of_nights(connect, origin, target, lane):
    play(connect(origin), connect(target))

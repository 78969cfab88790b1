"""Nights of changes to a fact table and its dimensions, which one config file keeps equal to the source."""

import os
import random
import signal
from pathlib import Path

import pytest
from command import Running, partread
from loading import contents, routed_rows, rows_of, table_changes
from targets import sqlite_source
from test_copy_faults import Tripwire, await_alone

SEED = int(os.environ.get("PARTREAD_SEED", "1"))


class Mart:
    """A source whose dimensions each refer to the one before, and whose facts refer to them all."""

    def __init__(self, connect, count, fact_flags=""):
        self.names = [f"dim{n}" for n in range(count)]
        self.random, self.last_id, self.clock = random.Random(SEED), 0, 0
        self.added = {name: [] for name in [*self.names, "fact"]}
        links = "".join(f", {name} INTEGER NOT NULL REFERENCES {name} (id)" for name in self.names)
        self.source = sqlite_source(
            connect,
            *(
                f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, code VARCHAR(20) NOT NULL UNIQUE, "
                f"up INTEGER REFERENCES dim{max(n - 1, 0)} (id) ON DELETE "
                f"{['CASCADE', 'RESTRICT', 'NO ACTION'][n % 3]})"
                for n, name in enumerate(self.names)
            ),
            "CREATE TABLE fact (id INTEGER PRIMARY KEY, placed DATE NOT NULL, changed "
            f"INTEGER NOT NULL{links})",
        )
        self.source.execute(*(self.insert(name) for name in self.added for _ in range(6)))
        Path("n.ini").write_text(
            "[partread]\nmode = mirror\nevolve = true\n"
            f"[table fact]\nby = placed\nper = month\nwatermark = changed\nstate = fact.json\n{fact_flags}\n"
            + "".join(f"[table {name}]\n" for name in reversed(self.names))
        )

    def pick(self, name):
        return f"(SELECT id FROM {name} ORDER BY id * {self.random.randrange(1, 999)} % 101, id LIMIT 1)"

    def day(self):
        return f"'2024-{self.random.randint(1, 6):02}-15'"

    def tick(self):
        self.clock += 1
        return self.clock

    def parent(self, name):
        return self.names[max(self.names.index(name) - 1, 0)]

    def insert(self, name):
        self.last_id += 1
        if name != "fact":
            return (
                f"INSERT INTO {name} (id, code, up) VALUES ({self.last_id}, "
                f"'c{self.last_id}', {self.pick(self.parent(name))})"
            )
        keys = ", ".join(self.pick(each) for each in self.names)
        return (
            f"INSERT INTO fact (id, placed, changed, {', '.join(self.names)}) VALUES "
            f"({self.last_id}, {self.day()}, {self.tick()}, {keys})"
        )

    def update(self, name):
        change = (
            f"placed = {self.day()}, changed = {self.tick()}"
            if name == "fact"
            else f"up = {self.pick(self.parent(name))}"
        )
        return f"UPDATE {name} SET {change} WHERE id = {self.pick(name)}"

    def swap(self, name):
        if name == "fact":
            return f"DELETE FROM fact WHERE id = {self.pick(name)}"
        return (
            "CREATE TEMP TABLE s AS SELECT id, coalesce(lead(code) OVER (ORDER BY id), "
            f"first_value(code) OVER (ORDER BY id)) AS code FROM {name};"
            f"UPDATE {name} SET code = 'x' || id; UPDATE {name} SET code = (SELECT code "
            f"FROM s WHERE s.id = {name}.id); DROP TABLE s"
        )

    def renumber(self, name):
        """The row gets a new key and keeps its unique code, and those that refer to it follow."""
        self.last_id += 1
        old = f"(SELECT min(id) FROM {name})"
        if name == "fact":
            return f"UPDATE fact SET id = {self.last_id}, changed = {self.tick()} WHERE id = {old}"
        return ";".join(
            [
                f"UPDATE fact SET {name} = {self.last_id}, changed = {self.tick()} WHERE {name} = {old}",
                *(
                    f"UPDATE {each} SET up = {self.last_id} WHERE up = {old}"
                    for each in self.names
                    if self.parent(each) == name
                ),
                f"UPDATE {name} SET id = {self.last_id} WHERE id = {old}",
            ]
        )

    def add_column(self, name):
        column = f"extra{len(self.added[name])}"
        self.added[name].append(column)
        return f"ALTER TABLE {name} ADD COLUMN {column} TEXT; UPDATE {name} SET {column} = 'e' || id"

    def change_at_random(self):
        kinds = [self.insert] * 3 + [self.update] * 3 + [self.swap, self.renumber] * 2 + [self.add_column]
        tables = [*self.names, "fact", "fact"]
        self.source.execute(*(self.random.choice(kinds)(self.random.choice(tables)) for _ in range(8)))

    def rows(self, db, columns=None):
        return {name: routed_rows(db, name, columns[name] if columns else "*") for name in self.added}


@pytest.mark.release
@pytest.mark.parametrize("native", ["", "native = true"], ids=["plain", "native"])
def test_random_nights(connect, db, native):
    if native and db.family == "sqlite":
        pytest.skip("SQLite has no partitions")
    mart = Mart(connect, 3, native or "carry = all")
    before = {name: [] for name in mart.added}
    for night in range(10):
        counts = table_changes(partread("copy", mart.source.url, db.url, "--config", "n.ini", "--verify"))
        after = {name: rows_of(mart.source, f"SELECT * FROM {name}") for name in mart.added}
        assert mart.rows(db) == after, (SEED, night)
        for name, (inserted, _, deleted) in counts.items():
            assert inserted - deleted == len(after[name]) - len(before[name]), (SEED, night, name)
        before = after
        mart.change_at_random()


STAGES = [
    "ADD COLUMN",
    "(COPY|LOAD DATA|INSERT INTO).*partread_work",
    "UPDATE .*dim",
    "INSERT INTO [^ ]*fact",
    "DELETE (FROM )?[^ ]*dim",
    "INSERT INTO [^ ]*partread_state",
    "txid_current|SELECT 1$",
]


@pytest.mark.slow
@pytest.mark.release
@pytest.mark.only("postgresql", "mysql")
def test_a_night_that_is_killed_at_any_stage_is_whole_or_undone(connect, db):
    mart = Mart(connect, 10, "carry = all")
    flags = ("--config", "n.ini", "--retries", 0)
    partread("copy", mart.source.url, db.url, *flags).ok()
    for stage in [*STAGES, None]:
        # MySQL cannot take a new column back, so it stays empty.
        old_columns = {
            name: ", ".join(mart.source.query(f"SELECT * FROM {name}").header)
            if db.family == "mysql"
            else "*"
            for name in mart.added
        }
        old = mart.rows(db)
        steps = (mart.insert, mart.update, mart.swap, mart.renumber, mart.add_column)
        mart.source.execute(*(step(name) for step in steps for name in ("fact", "dim3", "dim9")))
        new = mart.rows(mart.source)
        with (
            Tripwire(db, stage or STAGES[-1], then_next=stage is None) as wire,
            Running("copy", mart.source.url, wire.url, *flags) as running,
        ):
            wire.await_trip(running)
            running.process.send_signal(signal.SIGKILL)
            assert running.finish().code == -9
            if stage is None:
                wire.release()
                await_alone(db)
        await_alone(db)
        # With no stage, the commit has reached the server, and the state file is behind.
        assert (mart.rows(db, old_columns) == old) if stage else (mart.rows(db) == new), stage
        partread("copy", mart.source.url, db.url, *flags).ok()
        assert mart.rows(db) == new, stage
    partread("verify", mart.source.url, db.url, "--config", "n.ini").ok()


def test_loads_of_one_run_keep_out_of_each_others_tables(connect, db):
    source = sqlite_source(
        connect,
        *(
            f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, k TEXT, placed DATE)"
            for name in ("o", "o_items", "o_2024")
        ),
    )
    for name in ("o", "o_items", "o_2024"):
        source.insert(name, [(1, "items" if name == "o_items" else "a", "2024-01-01")])

    def night(config):
        Path("n.ini").write_text(f"[partread]\nmode = mirror\n{config}")
        return partread("copy", source.url, db.url, "--config", "n.ini")

    for _ in range(2):
        night("[table o]\nby = k\n[table o_items]\n").ok()
    before = contents(db)
    assert {name: len(rows) for name, rows in before.items()} == {"o_a": 1, "o_items": 1}
    night("[table o]\nby = placed\nper = year\n[table o_2024]\n").refused("both go into o_2024")
    marked = "watermark = id\nstate = {}\n"
    night(f"[table o]\n{marked.format('s.json')}[table o_items]\n{marked.format('./s.json')}").refused(
        "state file"
    )
    assert contents(db) == before


@pytest.mark.only("postgresql")
def test_two_schemas_may_have_tables_of_one_name(connect, db):
    source = connect(db.engine).create("given")
    for each in (source, db):
        each.execute("CREATE SCHEMA s")
    source.execute("CREATE TABLE t AS SELECT 1 AS id", "CREATE TABLE s.t AS SELECT 2 AS id")
    for _ in range(2):
        partread("copy", source.url, db.url, "--all", "--mode", "mirror").ok()
    assert (db.value("SELECT id FROM t"), db.value("SELECT id FROM s.t")) == ("1", "2")


def test_many_tables_of_different_shapes(connect, db):
    """There are more than the work tables that are kept, and than are locked one by one."""
    names = [f"t{n}" for n in range(70)]
    source = sqlite_source(
        connect,
        *(
            f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, v_{name} TEXT); INSERT INTO "
            f"{name} VALUES (1, 'a'), (2, 'b')"
            for name in names
        ),
    )
    partread("copy", source.url, db.url, "--all").ok()
    source.execute(*(f"UPDATE {name} SET id = 3 WHERE id = 2" for name in names[::3]))
    counts = table_changes(partread("copy", source.url, db.url, "--all", "--mode", "mirror"))
    assert counts == {name: (1, 0, 1) if name in names[::3] else (0, 0, 0) for name in names}
    assert contents(db) == contents(source)

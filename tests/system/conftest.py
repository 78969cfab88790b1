"""Fixtures. A test that takes db, shop or big runs once for each engine; scripts/test starts them."""

import collections
import functools
import math
import os
import random
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cassandra_server", "command", "databases", "following", "loading")

from cassandra_server import Cassandra  # noqa: E402
from databases import ENVIRONMENT, FAMILIES, SERVERS  # noqa: E402
from hive_server import ApacheHive, Hive  # noqa: E402
from odbc_databases import NOT_OVER_ODBC, ODBC_ENGINES  # noqa: E402
from samples import load_shop, make_big  # noqa: E402
from virtuoso import Virtuoso  # noqa: E402

FAMILIES.update({"hive": Hive, "hive-tls": Hive, "apache-hive": ApacheHive})
FAMILIES["virtuoso"] = Virtuoso
FAMILIES["cassandra"] = Cassandra
ENGINES = ["postgresql", "postgresql-new", "mariadb", "mysql", "sqlite"]


def pytest_generate_tests(metafunc):
    if "engine" not in metafunc.fixturenames:
        return
    only = metafunc.definition.get_closest_marker("only")
    engines = ENGINES
    if only is not None:
        engines = [
            e for e in FAMILIES if e in only.args or (e in ENGINES and FAMILIES[e].family in only.args)
        ]
    # Over ODBC, a test runs if it asks for that, or if --engines does.
    wanted = (metafunc.config.getoption("--sample") or metafunc.config.getoption("--engines") or "").split(
        ","
    )
    engines = engines + [
        e
        for e in ODBC_ENGINES
        if (only is not None and {e, "odbc"} & set(only.args))
        or (e in wanted and e.removeprefix("odbc-") in engines)
    ]
    # What Spark runs too is left out of Apache Hive's short tour.
    if "hive" in engines:
        engines = [pytest.param(e, marks=pytest.mark.slow) if e == "apache-hive" else e for e in engines]
    metafunc.parametrize("engine", engines)


def on_engines(items, names):
    """A test that names no engine goes with SQLite's."""

    def engine_of(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        return params.get("engine", params.get("lane", "sqlite"))

    return [item for item in items if engine_of(item) in names.split(",")]


def sample(items, seed):
    """At least one case of each test. Runs with the same seed agree, so they can share the engines out."""
    cases = collections.defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    chosen = set()
    for test, group in cases.items():
        chosen.update(random.Random(f"{seed} {test}").sample(group, math.ceil(len(group) / 8)))
    return [item for item in items if item in chosen]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        for part, reason in NOT_OVER_ODBC.items():
            if part in item.name:
                item.add_marker(pytest.mark.skip(reason))
    if config.getoption("--sample"):
        items[:] = sample(on_engines(items, config.getoption("--sample")), config.getoption("--seed"))
    if config.getoption("--engines") is not None:
        items[:] = on_engines(items, config.getoption("--engines"))


@pytest.fixture(autouse=True)
def working_folder(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))


@pytest.fixture(scope="session", autouse=True)
def quiet_odbc_drivers(tmp_path_factory):
    """With Debian's settings, psqlODBC leaves a log in /tmp for each process."""
    installed = Path("/etc/odbcinst.ini")
    if installed.exists() and "ODBCSYSINI" not in ENVIRONMENT:
        folder = tmp_path_factory.mktemp("odbc")
        (folder / installed.name).write_text(installed.read_text().replace("CommLog=1", "CommLog=0"))
        ENVIRONMENT["ODBCSYSINI"] = str(folder)


@pytest.fixture(scope="session")
def connect(tmp_path_factory):
    """From an engine's name to its first database."""
    folder = tmp_path_factory.mktemp("sqlite")

    def first_database(engine):
        kind = ODBC_ENGINES.get(engine) or FAMILIES[engine]
        engine = engine.removeprefix("odbc-")
        if engine == "sqlite":
            return kind(folder / "first.db")
        if not (SERVERS / engine / "env").exists():
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
                f"no {engine} server was started"
            )
        return kind(engine)

    return first_database


@pytest.fixture(scope="session")
def samples(connect):
    @functools.cache
    def load(engine, name):
        db = connect(engine).create(name)
        if name == "shop":
            load_shop(db)
        else:
            make_big(db, "big")
            db.expected = db.query("SELECT * FROM big ORDER BY id")
        return db

    return load


@pytest.fixture
def db(connect, engine):
    """An empty database."""
    return connect(engine).create("scratch")


@pytest.fixture
def target(connect, kind):
    """An empty database on the engine that the test's parameter kind names."""
    return connect(kind).create("mart")


@pytest.fixture
def mart(connect):
    """An empty database in PostgreSQL, as a target."""
    return connect("postgresql").create("mart")


@pytest.fixture
def shop(samples, engine):
    return samples(engine, "shop")


@pytest.fixture
def big(samples, engine):
    """Has the table big, whose rows are in big.expected."""
    return samples(engine, "big")


@pytest.fixture
def local(samples):
    """The shop in SQLite, for tests that do not depend on the database."""
    return samples("sqlite", "shop")

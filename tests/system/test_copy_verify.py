"""copy --verify publishes only rows that read back as they were read."""

import pytest
from loading import MONTHS, contents, copy

COLUMNS = "id integer PRIMARY KEY, placed date, total decimal(9,2)"
CHANGE = {
    "postgresql": "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN IF NEW.id = 2 THEN "
    "NEW.total = 0; END IF; RETURN NEW; END$$; "
    "CREATE TRIGGER change BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
    "mysql": "CREATE TRIGGER c BEFORE INSERT ON t FOR EACH ROW SET NEW.total = IF(NEW.id = 2, 0, NEW.total)",
    "sqlite": "CREATE TRIGGER c AFTER INSERT ON t BEGIN UPDATE t SET total = 0 WHERE id = 2; END",
}


@pytest.fixture
def source(connect, engine):
    source = connect(engine).create("origin")
    source.execute(f"CREATE TABLE t ({COLUMNS})")
    source.insert("t", [(1, "2024-01-31", 1.5), (2, "2024-02-01", 2), (3, None, None)])
    return source


def test_new_routed_and_stepped_loads_pass(source, db):
    for name, flags in {"a": (), "b": MONTHS, "c": ("--then", "repartition 3"), "d": ("-n", "3")}.items():
        assert (
            "were read back" in copy(source, db, "-t", "t", "--into", name, "--verify", "-v", *flags).ok().err
        )


@pytest.mark.parametrize("mode", ["append", "replace", "upsert"])
def test_a_changed_value_stops_the_load(source, db, mode):
    db.execute(f"CREATE TABLE t ({COLUMNS})", "INSERT INTO t VALUES (9, NULL, 9)", CHANGE[db.family])
    before = contents(db)
    outcome = copy(source, db, "-t", "t", "--mode", mode, "--verify")
    assert (outcome.code, outcome.summary["status"], contents(db)) == (1, "different", before), outcome
    assert '"key": {"id": "2"}, "columns": ["total"]' in outcome.err
    copy(source, db, "-t", "t", "--mode", mode, "--verify", "--where", "id <> 2").ok()
    assert db.value("SELECT count(*) FROM t") == ("2" if mode == "replace" else "3")

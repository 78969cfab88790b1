"""The known ways in which splitting goes wrong, from cases/."""

import re
from pathlib import Path

import pytest
from command import check, plan, unsplit
from results import Result

pytestmark = pytest.mark.newest


def check_case(db, path):
    head, setup = path.read_text().split("\n\n", 1)
    case = dict(re.findall(r"^-- (\w+): (.*)$", head, re.M))
    db.run(setup)
    if "table" in case:
        rows, oracle = ["-t", case["table"]], f"SELECT * FROM {case['table']}"
    else:
        sql = case["query"].replace("\\n", "\n")
        rows, oracle = ["-q", sql], unsplit(sql)
    expected = db.query(oracle)
    ordered = case.get("order") == "yes"

    for method in case["split"].split():
        args = [*rows, "--split", method, *(["-k", case["key"]] if "key" in case else [])]
        for count in ([], ["-n", 5, "-j", 3]):
            outcome = check(db, expected, *args, *count, ordered=ordered)
            assert outcome.is_parallel or case["parallel"] == "no", outcome

        planned = [row for part in plan(db, *args, "-n", 3)["slices"] for row in db.query(part["sql"]).rows]
        db.assert_same(Result(expected.header, planned), expected, ordered, f"the plan's SQL for {args}")


def cases(family):
    paths = sorted(Path(__file__).parent.glob(f"cases/{family}-*.sql"))
    marked = [
        pytest.param(path, marks=[pytest.mark.odbc] if "\n-- odbc: yes\n" in path.read_text() else [])
        for path in paths
    ]
    return pytest.mark.parametrize("path", marked, ids=lambda path: path.stem.removeprefix(f"{family}-"))


@pytest.mark.only("postgresql")
@cases("postgresql")
def test_postgresql(db, path):
    check_case(db, path)


@pytest.mark.quick
@pytest.mark.only("mysql")
@cases("mysql")
def test_mysql(db, path):
    check_case(db, path)


@pytest.mark.only("mariadb")
@cases("mariadb")
def test_mariadb(db, path):
    check_case(db, path)


@pytest.mark.only("sqlite")
@cases("sqlite")
def test_sqlite(db, path):
    check_case(db, path)

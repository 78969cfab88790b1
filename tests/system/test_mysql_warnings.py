"""A result that a MySQL server has cut is refused, and its other warnings reach the user."""

from pathlib import Path

import pytest
from command import check_query, read

pytestmark = [pytest.mark.only("mysql"), pytest.mark.newest, pytest.mark.odbc]

SHORT = ("--setup", "SET group_concat_max_len = 20")
# A FLOAT makes the native driver take the other protocol.
TEAMS = "SELECT team, group_concat(id ORDER BY id) AS ids{} FROM member GROUP BY team"


@pytest.fixture
def members(db):
    db.execute(
        "CREATE TABLE member (id int PRIMARY KEY, team int, score float, note varchar(9))",
        f"INSERT INTO member SELECT n, n % 4, 0.5, 'x' FROM {db.numbers(100)}",
    )
    return db


@pytest.mark.quick
@pytest.mark.parametrize("more", ["", ", max(score) AS score"])
def test_a_cut_group_concat_is_refused(members, more):
    sql = TEAMS.format(more)
    for split in (("--split", "none"), ("-k", "team", "-n", 3)):
        read(members, "-q", sql, *split, *SHORT, "-o", "out.csv").failed(
            2, "--setup 'SET group_concat_max_len"
        )
        assert not Path("out.csv").exists()
    assert check_query(members, sql).warning == ""


def test_a_cut_is_not_hidden_by_other_warnings(members):
    members.execute(f"CREATE VIEW teams AS {TEAMS.format(', sum(note + 0) AS total')}")
    crowd = "SELECT sum(a.note + b.note + c.note) FROM member a, member b, member c WHERE c.id < 4"
    sql = f"SELECT ids FROM teams WHERE total = ({crowd})"
    read(members, "-q", sql, *SHORT, "-o", "out.csv").failed(2, "group_concat_max_len")


def test_a_value_beyond_the_largest_packet_is_refused(db):
    sql = "SELECT length(repeat('x', @@max_allowed_packet + 1)) AS n"
    assert db.value(sql) is None
    read(db, "-q", sql, "-o", "out.csv").failed(2, "max_allowed_packet")


def test_a_recursion_that_stops_early_is_refused(db):
    sql = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50) SELECT i FROM n"
    limit = "cte_max_recursion_depth" if db.engine == "mysql" else "max_recursive_iterations"
    read(db, "-q", sql, "--setup", f"SET {limit} = 10", "-o", "out.csv").failed(2, limit)
    check_query(db, sql, "--setup", f"SET {limit} = 100")


def test_another_warning_is_passed_on_once(members):
    outcome = check_query(members, "SELECT id, note + 0 AS n FROM member", "-k", "id", "-n", 4)
    assert outcome.warning.count("the server says: Truncated incorrect") == 1, outcome


def test_a_warning_brings_no_control_character(db):
    outcome = read(db, "-q", "SELECT concat('a', char(27 USING utf8mb4), '[2J') + 0 AS n").ok()
    assert "the server says" in outcome.err
    assert "\x1b" not in outcome.err

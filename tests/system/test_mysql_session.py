"""What a MySQL server keeps or sets up means to partread what it means to the server."""

from pathlib import Path

import pytest
from command import check_query, partread, read
from query_settings import Setting

pytestmark = [pytest.mark.quick, pytest.mark.only("mysql"), pytest.mark.newest, pytest.mark.odbc]


@pytest.fixture
def ids(db):
    db.execute("CREATE TABLE s (id int PRIMARY KEY)", f"INSERT INTO s SELECT n FROM {db.numbers(900)}")


def function(name, mode, result):
    return (
        f"SET sql_mode = '{mode}'",
        f"CREATE FUNCTION {name}(i int) RETURNS varchar(99) DETERMINISTIC COMMENT 'it''s' RETURN {result}",
    )


@pytest.mark.parametrize("modes", [(), ("NO_BACKSLASH_ESCAPES", "ANSI_QUOTES")])
def test_no_code_hides_between_two_strings(db, ids, modes):
    db.execute(
        "CREATE VIEW v AS SELECT id, concat('it''s ', now(6), ' o''clock') AS c FROM s",
        *function("doubled", "", "concat('it''s ', now(6), ' o''clock')"),
        *function("slashed", "", r"""concat("\"", 'it\'s ', now(6), ' o\'clock', "\"")"""),
        *function("plain", "", r"concat('it\'s now() ', i, '\\')"),
    )
    with Setting(db.engine, db.family, None, modes).applied(db) as client:
        for sql in ("SELECT * FROM v", "SELECT id, doubled(id) FROM s", "SELECT id, slashed(id) FROM s"):
            assert "clock" in read(db, "-q", sql, "-n", 3).ok().fell_back().warning, sql
        assert check_query(client, "SELECT id, plain(id) AS p FROM s", "-k", "id", "-n", 3).is_parallel


def test_a_function_is_read_in_the_mode_that_it_was_made_in(db, ids):
    with Setting(db.engine, db.family, None, ("NO_BACKSLASH_ESCAPES",)).applied(db) as client:
        client.execute(*function("bare", "NO_BACKSLASH_ESCAPES", r"concat('\', now(6), '\')"))
    assert "clock" in read(db, "-q", "SELECT id, bare(id) FROM s", "-n", 3).ok().fell_back().warning


@pytest.mark.parametrize("collation", ["utf8mb4_bin", "utf8mb4_general_ci"])
def test_the_collation_that_a_session_is_given_stays(db, collation):
    choice = f"SET NAMES utf8mb4 COLLATE {collation}"
    db.execute("DROP USER IF EXISTS plain", f"CREATE USER plain IDENTIFIED BY '{db.password}'")
    login = f"[client]\nuser = plain\npassword = '{db.password}'\n"

    def found(option_file):
        Path(".my.cnf").write_text(option_file)
        source = f"mysql://127.0.0.1:{db.port}/"
        outcome = partread("read", source, "-q", "SELECT collation('a')", env={"HOME": str(Path.cwd())})
        return outcome.ok().result.rows[0][0]

    try:
        assert found(f"{login}init-command = {choice}\n") == collation
        db.execute(f"SET GLOBAL init_connect = '{choice}'")
        assert found(login) == collation
    finally:
        db.execute("SET GLOBAL init_connect = DEFAULT", "DROP USER plain")

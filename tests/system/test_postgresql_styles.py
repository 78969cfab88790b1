"""The settings that fix the output's text never change which rows a query gives."""

import pytest
from command import check_query, read

pytestmark = [pytest.mark.only("postgresql"), pytest.mark.newest]

CHANGED = {
    "DateStyle = 'SQL, DMY'": [
        "day::text LIKE '01/%'",
        "CAST(day AS varchar) LIKE '01/%'",
        "'on ' || day + 1 LIKE 'on 01/%'",
        "concat(id, day) LIKE '%/%'",
        "md5(t::text) < '8'",
    ],
    "IntervalStyle = sql_standard": ["id * interval '-1 hour' < interval '-1 0:30:00'"],
    "bytea_output = escape": ["bytes::text LIKE '1%'"],
    "extra_float_digits = 0": ["length((id / 3.0::float8)::text) > 17"],
}
UNCHANGED = [
    "day > '2024-02-01'",
    "to_char(day, 'DD') || id::text LIKE '01%'",
    "CASE WHEN day > '2024-02-01' THEN 'a' ELSE 'b' END || id LIKE 'a%'",
]


@pytest.mark.parametrize("setting", CHANGED)
def test_sql_that_depends_on_the_users_own_style_is_refused(db, setting):
    name = setting.split()[0]
    db.execute(
        "CREATE TABLE t AS SELECT n AS id, date '2024-01-01' + n AS day, n::text::bytea AS bytes "
        f"FROM {db.numbers(900)}",
        f"CREATE VIEW v AS SELECT id FROM t WHERE {CHANGED[setting][0]}",
        f"ALTER DATABASE {db.name} SET {setting}",
    )
    for condition in CHANGED[setting]:
        sql = f"SELECT id FROM t WHERE {condition}"
        read(db, "-q", sql, "-j", 1).refused(f"--setup 'SET {name} = ")
    read(db, "-q", sql, "--setup", f"SET {name} = DEFAULT").ok()
    if name == "IntervalStyle":
        check_query(db, "SELECT id FROM v", "-n", 3)
    else:
        read(db, "-t", "v").refused("view v")
    for condition in UNCHANGED:
        assert check_query(db, f"SELECT id FROM t WHERE {condition}", "-n", 3).is_parallel

"""Each method's slices, awkward keys, balance, and reading one node's share."""

import contextlib
import json
from pathlib import Path

import pytest
from command import Running, check, check_query, check_table, output_of, read, tree
from results import from_csv


def column_of_parts(position=0):
    return [[row[position] for row in output_of(part).rows] for part in sorted(Path("out").glob("part-*"))]


@pytest.mark.quick
@pytest.mark.threads
@pytest.mark.parametrize(
    ("method", "key"),
    [
        ("range", "id"),
        ("range", "placed"),
        ("range", "note"),
        ("range", "status,customer"),
        ("modulus", "customer"),
        ("hash", "note"),
        ("hash", "status,placed"),
        ("value", "status"),
    ],
)
def test_a_named_method_and_count_are_obeyed(shop, method, key):
    outcome = check_table(shop, "orders", "--split", method, "-k", key, "-n", 5, "-j", 3)
    assert (outcome.summary["split"], outcome.summary["key"]) == (method, key.split(","))
    assert len(outcome.slice_rows) == 5
    assert outcome.is_parallel


@pytest.mark.only("postgresql", "sqlite")
def test_physical_needs_no_key(shop):
    outcome = check_table(shop, "keyless", "--split", "physical", "-n", 4)
    assert outcome.summary["split"] == "physical"
    assert outcome.is_parallel
    check_table(shop, "paid", "-n", 4)


def test_a_table_without_a_key(shop):
    assert check_table(shop, "keyless", "-n", 4).is_parallel


def test_none_and_small_tables_are_one_slice_without_a_warning(shop):
    for outcome in (check_table(shop, "orders", "--split", "none", "-n", 4), check_table(shop, "regions")):
        assert (outcome.summary["snapshot"], len(outcome.slice_rows)) == ("single", 1)
    assert outcome.warning == ""


def test_modulus_slices_hold_their_remainders(shop):
    read(shop, "-t", "orders", "--split", "modulus", "-k", "id", "-n", 3, "-o", "out/").ok()
    assert [{abs(int(key)) % 3 for key in part} for part in column_of_parts()] == [{0}, {1}, {2}]


@pytest.mark.parametrize("method", ["range", "modulus", "hash"])
def test_null_keys_go_to_slice_0(shop, method):
    read(shop, "-t", "orders", "--split", method, "-k", "customer", "-n", 3, "-o", "out/").ok()
    assert [None in part for part in column_of_parts(1)] == [True, False, False]


def test_bounds_give_equal_widths_and_lose_nothing_outside(shop):
    outcome = check_table(shop, "orders", "-k", "id", "--lower", -100, "--upper", 300, "-n", 4)
    assert outcome.slice_rows == [200, 100, 100, 2600]
    dates = ["-k", "placed", "--lower", "2023-06-01", "--upper", "2023-09-01"]
    assert check_table(shop, "orders", *dates, "-n", 3).is_parallel
    bounds = ["--bounds-table", "customers", "--bounds-column", "customer_id"]
    assert all(
        190 < rows < 210 for rows in check_table(shop, "orders", "-k", "id", *bounds, "-n", 4).slice_rows[1:3]
    )


def test_values_is_a_filter(shop):
    oracle = "SELECT * FROM orders WHERE status IN ('paid', 'it''s') OR status IS NULL"
    assert check(
        shop, oracle, "-t", "orders", "-k", "status", "--values", "paid,it's,NULL,paid,none"
    ).is_parallel
    oracle = "SELECT * FROM orders WHERE note IN ('NULL', 'a,b')"
    check(shop, oracle, "-t", "orders", "-k", "note", "--values", '"NULL","a,b"')


def test_columns_where_exclude_and_param(shop):
    oracle = (
        "SELECT note, cents FROM orders WHERE (cents < 900 OR status = 'it''s') "
        "AND (customer <= 400 OR customer IS NULL)"
    )
    args = [
        "--columns",
        "note,cents",
        "--where",
        "cents < 900 OR status = [[param:s]] -- why",
        "--param",
        "s=it's",
    ]
    assert check(shop, oracle, "-t", "orders", *args, "--exclude", "customer > 400", "-n", 3).is_parallel


def test_a_param_stays_a_value(shop):
    value = "\\'; DROP TABLE orders; -- [[param:v]] \\"
    assert read(shop, "-q", "SELECT [[param:v]] AS v", "--param", f"v={value}").ok().result.rows == [(value,)]


@pytest.mark.parametrize(
    "keys",
    [[], [7], [None, None], [5] * 600, [-(2**63), 2**63 - 1, 0, -1, None]],
    ids=["empty", "one row", "only NULL", "one value", "extremes"],
)
def test_more_slices_than_keys(db, keys):
    db.execute("CREATE TABLE t (k bigint, n integer)", "CREATE INDEX t_k ON t (k)")
    db.insert("t", [(key, n) for n, key in enumerate(keys)])
    expected = db.query("SELECT * FROM t")
    for method in ("auto", "range", "modulus", "hash", "value"):
        assert len(check(db, expected, "-t", "t", "-k", "k", "--split", method, "-n", 9).slice_rows) == 9
    check(db, expected, "-t", "t", "-k", "k", "--lower", -(2**63), "--upper", 2**63 - 1, "-n", 9)


def test_many_slices(local):
    assert len(check_table(local, "orders", "-k", "id", "-n", 10000, "-j", 16).slice_rows) == 10000


@pytest.mark.only("postgresql", "mysql")
def test_native_partitions(db):
    if db.family == "postgresql":
        db.execute(
            "CREATE TABLE t (k integer, n integer) PARTITION BY RANGE (k)",
            "CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (100)",
            "CREATE TABLE middle PARTITION OF t FOR VALUES FROM (100) TO (400)",
            "CREATE TABLE high PARTITION OF t DEFAULT",
        )
    else:
        db.execute(
            "CREATE TABLE t (k integer, n integer) PARTITION BY RANGE (k) "
            "(PARTITION low VALUES LESS THAN (100), "
            "PARTITION middle VALUES LESS THAN (400), PARTITION high VALUES LESS THAN MAXVALUE)"
        )
    db.execute(f"INSERT INTO t SELECT nullif(n, 7), n FROM {db.numbers(1000)}")
    outcome = check_table(db.reader(), "t", "--split", "value", "--snapshot", "off")
    assert len(outcome.slice_rows) == 3
    assert 300 in outcome.slice_rows
    assert check_table(db, "t", "-n", 4).is_parallel


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    "table", ["(a integer, b text, PRIMARY KEY (a, b)) WITHOUT ROWID", "(rowid integer, _rowid_ text)"]
)
def test_sqlite_tables_without_a_plain_rowid(db, table):
    db.execute(f"CREATE TABLE t {table}", f"INSERT INTO t SELECT n % 50, 'v' || n FROM {db.numbers(2000)}")
    assert check_table(db, "t", "-n", 4).is_parallel


@pytest.mark.only("postgresql")
def test_row_security_and_column_grants(db):
    db.execute(f"CREATE TABLE t AS SELECT n AS id, n % 3 AS owner FROM {db.numbers(3000)}")
    reader = db.reader()
    db.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY p ON t USING (owner = 1)")
    assert check_table(reader, "t", "-n", 3).is_parallel
    db.execute(f"REVOKE SELECT ON t FROM {reader.user}", f"GRANT SELECT (id) ON t TO {reader.user}")
    assert check(reader, "SELECT id FROM t", "-t", "t", "--columns", "id", "-n", 3).is_parallel
    read(reader, "-t", "t").refused("permission")


def test_equal_keys_with_different_bytes_stay_one_group(db):
    kind, spellings = {
        "postgresql": ("numeric", ["{}.0", "{}.00"]),
        "mysql": ("varchar(9) COLLATE utf8mb4_general_ci", ["k{}", "K{} "]),
        "sqlite": ("text COLLATE NOCASE", ["k{}", "K{}"]),
    }[db.family]
    db.execute(f"CREATE TABLE t (k {kind})")
    db.insert("t", [(spelling.format(n),) for n in range(400) for spelling in spellings])
    for method in ("hash", "range"):
        args = ["-k", "k", "--split", method, "-n", 5]
        rows = read(db, "-q", "SELECT k, count(*) AS n FROM t GROUP BY k", *args).ok().result.rows
        assert [n for _, n in rows] == ["2"] * 400
        assert read(db, "-q", "SELECT DISTINCT k FROM t", *args).ok().summary["rows"] == 400


def skewed_key(db, shape):
    if shape == "outlier":
        return "bigint", "CASE WHEN n > 39990 THEN n * 100000000000 ELSE n END"
    if shape == "text":
        return "varchar(40)", db.concat(
            "CASE WHEN n % 20 = 0 THEN 'a' ELSE 'customer-00' END", "n * 7919 % 40009"
        )
    seconds = "CASE WHEN n % 20 = 0 THEN n * 10000 ELSE 300000000 + n END"
    return {
        "postgresql": ("timestamp", f"timestamp '2010-01-01' + ({seconds}) * interval '1 second'"),
        "mysql": ("datetime", f"timestamp '2010-01-01 00:00:00' + INTERVAL ({seconds}) SECOND"),
        "sqlite": ("datetime", f"datetime('2010-01-01', '+' || ({seconds}) || ' seconds')"),
    }[db.family]


@pytest.mark.parametrize("statistics", ["fresh", "missing"])
@pytest.mark.parametrize("shape", ["outlier", "clustered", "text"])
def test_cuts_follow_the_data(db, shape, statistics):
    kind, key = skewed_key(db, shape)
    db.execute(
        f"CREATE TABLE t (k {kind}, n integer)",
        f"INSERT INTO t SELECT {key} AS k, n FROM {db.numbers(40000)} ORDER BY n",
        "CREATE INDEX t_k ON t (k)",
    )
    if statistics == "fresh":
        db.analyze("t")
    outcome = read(db, "-t", "t", "-k", "k", "--split", "range", "-n", 8, "-o", "/dev/null").ok()
    assert sum(outcome.slice_rows) == 40000
    assert max(outcome.slice_rows) <= 1.5 * 40000 / 8, outcome.slice_rows


@pytest.mark.parametrize(
    "args",
    [
        ["-t", "orders"],
        ["-t", "orders", "-k", "customer", "--split", "modulus"],
        ["-t", "orders", "-k", "id", "--lower", 0, "--upper", 2000],
        ["-q", "SELECT * FROM orders WHERE [[mod-part-expr]]", "-k", "id"],
        ["-q", "SELECT * FROM orders WHERE abs(id % [[node-count]]) = [[node-number]]"],
    ],
)
def test_nodes_together_read_everything_once(shop, args):
    nodes = [read(shop, *args, "--slices", 3, "--slice", n).ok() for n in range(3)]
    shop.assert_same(from_csv(*(node.out for node in nodes)), shop.query("SELECT * FROM orders"))
    assert all(node.summary["snapshot"] == "none" and node.summary["rows"] > 0 for node in nodes)
    assert [[part["index"] for part in node.summary["slices"]] for node in nodes] == [[0], [1], [2]]


def test_nodes_refuse_cuts_that_depend_on_the_data(shop):
    for method in ("range", "value"):
        read(shop, "-t", "orders", "-k", "id", "--split", method, "--slices", 3, "--slice", 1).refused(
            "slice|node"
        )


def test_node_0_gets_a_query_that_cannot_be_split(shop):
    sql = "SELECT * FROM orders ORDER BY id LIMIT 10"
    for node in range(2):
        read(shop, "-q", sql, "--slices", 2, "--slice", node, "-o", "out/").ok()
    assert [len(part) for part in column_of_parts()] == [10, 0]


def test_node_placeholders(shop):
    sql = "SELECT [[node-number]] AS a, [[node-number-base-one]] AS b, [[node-count]] AS c"
    assert sorted(read(shop, "-q", sql, "-n", 2).ok().result.rows) == [("0", "1", "2"), ("1", "2", "2")]


def test_nodes_write_into_one_folder_at_once(local):
    args = ["read", local.url, "-t", "orders", "-o", "out/", "--slices"]
    with contextlib.ExitStack() as stack:
        for node in [stack.enter_context(Running(*args, 8, "--slice", n)) for n in range(8)]:
            node.finish().ok()
    local.assert_same(output_of("out"), local.query("SELECT * FROM orders"))
    manifest = json.loads(Path("out/_manifest.json").read_text())
    assert (manifest["complete"], manifest["rows"], len(manifest["files"])) == (True, 3000, 8)

    before = tree()
    assert len(before) == 10
    read(local, *args[2:], 4, "--slice", 0).refused("same options")
    assert tree() == before


def test_stale_statistics_lose_nothing(db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY)", f"INSERT INTO t SELECT n FROM {db.numbers(1000)}")
    db.analyze("t")
    db.execute("DELETE FROM t", f"INSERT INTO t SELECT (n - 2000) * 1000 FROM {db.numbers(4000)}")
    assert check_query(db, "SELECT * FROM t ORDER BY id", "-n", 4, ordered=True).is_parallel

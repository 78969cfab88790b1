"""Steps: their results, their plans and their refusals. test_steps_random.py compares them with SQL."""

import json
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from command import PARTREAD, Running, check, output_of, partread, plan, read, wait_until
from readers import pyarrow

PEOPLE = "id,state,paid\n1,CA,1.50\n2,NY,2\n3,CA,\n4,,0.25\n5,CA,10\n"


def then(*steps):
    return [word for step in steps for word in ("--then", step)]


def people(command, *steps, flags=()):
    Path("people.csv").write_text(PEOPLE)
    return partread(command, "people.csv", "-n", 3, *then(*steps), *flags)


def steps_of(*steps, flags=()):
    return json.loads(people("plan", *steps, flags=[*flags, "--json"]).ok().out)["steps"]


def exchanges(lines):
    return [line for line in lines if line.startswith("exchange")]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ([], ["exchange groups 1 by state"]),
        (["repartition 4"], ["exchange round-robin 4", "exchange groups 1 by state"]),
        (["repartition 3 by id"], ["exchange spark 3 by id", "exchange groups 1 by state"]),
        (["repartition 3 by state using remainder"], ["exchange remainder 3 by state"]),
        (["repartition 3 by lower(state)"], ["exchange spark 3 by lower(state)"]),
    ],
)
def test_counting_by_state_is_right_however_rows_are_partitioned(first, expected):
    steps = [*first, "aggregate count(*) as n, sum(paid) as total by state", "sort by state"]
    outcome = people("read", *steps).ok()
    assert Counter(outcome.result.rows) == Counter(
        [(None, "1", "0.25"), ("CA", "3", "11.50"), ("NY", "1", "2")]
    )
    assert outcome.summary["rows"] == 3
    assert exchanges(steps_of(*steps)["physical"]) == expected


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("7 / 2", "3"),
        ("-7 % 3", "-1"),
        ("id / 2", "0.5"),
        ("2 / 3.0", "0.66666666666666667"),
        ("0.1 + 0.20", "0.30"),
        ("1e0 / 4e20", "2.5e-21"),
        ("NULL AND false", "f"),
        ("NULL OR id = 2", None),
        ("id NOT IN (2, NULL)", None),
        ("state LIKE 'C_' AND 'a%é' LIKE 'a\\%_' AND state NOT LIKE 'c%'", "t"),
        ("id BETWEEN 1 AND 1.0", "t"),
        ("cast(paid as decimal(3,1)) || '/' || cast(2.5 as int)", "1.5/3"),
        ("cast('2024-02-29 23:30:00.50-01' as timestamptz)", "2024-03-01 00:30:00.5+00"),
        ("cast(timestamp '1969-12-31 23:00' as date)", "1969-12-31"),
        ("upper(replace('zoë', 'z', 'ch'))", "CHOË"),
        ("coalesce(NULL, paid, 0) * 2", "3.00"),
        ("state <> 'CA' AND state > 1", "f"),
    ],
)
def test_expressions(expression, value):
    assert people("read", "filter id = 1", f"select {expression} as x").ok().result.rows == [(value,)]


@pytest.mark.parametrize(
    ("steps", "optimized"),
    [
        (["repartition 4", "repartition 8"], ["repartition 8"]),
        (["coalesce 2", "coalesce 4"], ["coalesce 4"]),
        (["coalesce 2", "repartition by id"], ["repartition 200 by id"]),
        (["repartition 4 by id", "coalesce 4"], ["repartition 4 by id"]),
        (["repartition 4", "coalesce 3"], ["repartition 4", "coalesce 3"]),
        (["repartition 4", "coalesce 3", "repartition 5"], ["repartition 5"]),
        (
            ["repartition 4", "filter id > 1 + 1 and true", "repartition 2"],
            ["filter id > 2", "repartition 2"],
        ),
        (
            ["select id as k, paid * 2 as x", "repartition 2", "filter k > 1 and x > 1"],
            ["filter id > 1", "select id as k, paid * 2 as x", "filter x > 1", "repartition 2"],
        ),
        (["select id, 1 as one", "repartition by one"], ["select id, 1 as one", "repartition 1 by 1"]),
    ],
)
def test_the_optimizer_follows_spark(steps, optimized):
    assert steps_of(*steps)["optimized"] == optimized
    plain = steps_of(*steps, flags=["--no-optimize"])
    assert plain["optimized"] == plain["parsed"]


def test_rows_stay_in_their_swimlane():
    dealt = "repartition 4 by state"
    found = steps_of(
        dealt, "select state as s, id + 1 as n", "sort by n", "repartition 4 by s", "aggregate max(n) by s"
    )
    assert exchanges(found["physical"]) == ["exchange spark 4 by state"]
    assert found["exchanges"] == [{"line": 0, "from": 3, "to": 4, "buffers": 12}]
    assert b"(3 x 4 = 12 buffers)" in people("plan", dealt).ok().out


def test_an_empty_input_reads_nothing():
    Path("bad.csv").write_text("a,b\n1\n")
    flags = then("repartition 3", "filter a = 'x' and 1 = 0")
    planned = json.loads(partread("plan", "bad.csv", *flags, "--json").ok().out)
    assert (planned["slices"], planned["steps"]["max_rows"]) == ([], 0)
    assert len(partread("read", "bad.csv", *flags, "-o", "out/").ok().summary["outputs"]) == 3
    assert partread("read", "bad.csv", *then("filter null")).ok().out == b"a,b\n"
    assert partread("read", "bad.csv", *flags, *then("aggregate count(*), sum(a)")).ok().result.rows == [
        ("0", None)
    ]
    assert steps_of("aggregate count(*)", "repartition 2")["max_rows"] == 1


@pytest.mark.parametrize(
    ("step", "pattern"),
    [
        ("repartition 0", r"character 13 \(0\).*from 1 to"),
        ("coalesce -1", "character 10.*from 1 to"),
        ("filter stat = 'CA'", "character 8.*no column stat.*id, state, paid"),
        ("select nvl(id, 1)", "character 8.*no function nvl"),
        ("repartition 2 by id using md5", "character 27.*no partitioner md5"),
        ("repartition 2 by id, state using remainder", "one key"),
        ("repartition (a, '../b') by id", "must be usable as a file"),
        ("repartition (a, A) by id", "two partitions"),
        ("filter id + 1", "needs a condition"),
        ("select lower(id + 1)", "needs text"),
        ("filter id + 1 = 'x'", "character 17.*'x' is not a number"),
        ("aggregate state by id", "count, sum"),
        ("sort by 4", "character 9.*position, from 1 to 3"),
        ("repartition 2 by range id, 0", "character 28.*position"),
        ("aggregate count(*) by 2", "does not group by position"),
        ("filter id =", "at its end"),
        ("group by id", "starts with filter"),
        ("select " + "(" * 300 + "1" + ")" * 300, "limit of 200"),
        ("select 1" + " + id" * 300, "limit of 200"),
        ("select 1 / (id - 1)", "line 2: .*divides by zero"),
        ("select cast(id as int) * 2147483647", r"line \d: .*overflows a 32-bit"),
        ("aggregate sum(cast(id as bigint) + 9223372036854775800)", "overflows a 64-bit"),
        ("aggregate sum(id + 9" + "0" * 37 + ")", "overflows 38 digits"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_step_is_refused_at_its_place(step, pattern):
    people("read", step, flags=["-o", "out.csv"]).refused(pattern)
    assert not Path("out.csv").exists()


def test_text_that_is_ordered_like_numbers_gets_a_warning():
    assert "9 comes after 10" in people("read", "aggregate max(paid)").ok().warning
    assert people("read", "aggregate max(cast(paid as numeric))").ok().result.rows == [("10",)]


def test_a_number_is_a_position_in_an_order_and_a_constant_to_a_hash():
    for first in ("coalesce 1", "repartition 2 by range 2 desc, 1"):
        rows = people("read", "select -id, state", first, "sort by 2 desc, 1").ok().result.rows
        assert [row[0] for row in rows] == ["-2", "-5", "-3", "-1", "-4"]
    assert "not a column's position" in people("read", "repartition 2 by 1").ok().warning
    query = ["-q", "SELECT state, id FROM people DISTRIBUTE BY paid = paid OR true SORT BY 2 DESC"]
    assert [row[1] for row in people("read", flags=query).ok().result.rows] == list("54321")
    people("read", flags=["-q", query[1].replace("2", "3")]).refused("from 1 to 2")


@pytest.fixture
def sales(db):
    rows = ", ".join(f"({n}, {n % 7}, '{'aAb'[n % 3]}', {n}.25, '2024-0{n % 9 + 1}-01')" for n in range(600))
    db.execute(
        "CREATE TABLE sales (id int PRIMARY KEY, shop int, tag varchar(5), paid decimal(8,2), sold date)",
        f"INSERT INTO sales VALUES {rows}, (600, NULL, NULL, NULL, NULL)",
    )
    return db


@pytest.mark.threads
@pytest.mark.parametrize("rows", [["-t", "sales"], ["-q", "SELECT * FROM sales WHERE id > 2"]], ids=str)
def test_filters_and_columns_go_into_the_sql_where_they_mean_the_same(sales, rows):
    flags = [*rows, "-n", 3, *then("repartition 2", "filter shop > 4 and tag = 'a' and id > 2", "select id")]
    planned = plan(sales, *flags)
    is_typed = sales.family != "sqlite"
    kept = "tag = 'a'" if is_typed else "shop > 4 and tag = 'a' and id > 2"  # a collation may take A for a
    assert planned["steps"]["optimized"][0].lower() == f"filter {kept}"
    assert all("> 4" in part["sql"] for part in planned["slices"])
    assert len(sales.query(planned["slices"][0]["sql"]).header) == (2 if is_typed else 3)
    found = sorted(int(row[0]) for row in read(sales, *flags).ok().result.rows)
    assert found == [n for n in range(3, 600) if n % 7 > 4 and n % 3 == 0]


# A type that compares in its own way, a value of it, and for each filter the rows that it keeps or its error.
ODD_COMPARISONS = {
    "postgresql": [("oid", 4294967295, {"v = -1": 0, "v > -1": 1, "v < 5000000000": 1, "v > 4.5": 1})],
    "mysql": [
        ("year", 2024, {"v = 24": 0, "v > 50": 1, "v = 2024.4": 0, "v in (24, 99)": 0, "v = 2024": 1}),
        ("date", "0000-00-00", {"v < '2024-01-15'": "zero date", "not v = '2024-01-15'": "zero date"}),
    ],
    "sqlite": [
        ("int", "x", {"v > 1": "not a whole number"}),
        ("decimal(5,2)", "x", {"v <> 1": "not a number"}),
    ],
}


def test_a_filter_in_the_sql_keeps_no_other_rows_than_the_step(db):
    for n, (kind, value, filters) in enumerate(ODD_COMPARISONS[db.family]):
        lax = ["SET sql_mode = ''"] if db.family == "mysql" else []
        db.execute(*lax, f"CREATE TABLE t{n} (v {kind})", f"INSERT INTO t{n} VALUES ('{value}')")
        for condition, expected in filters.items():
            outcome = read(db, "-t", f"t{n}", *then(f"filter {condition}"))
            if isinstance(expected, str):
                outcome.refused(expected)
            else:
                assert outcome.ok().summary["rows"] == expected, condition


def test_slices_that_partition_by_the_key_need_no_exchange(sales):
    expected = sales.query("SELECT shop, count(*) AS n FROM sales GROUP BY shop")
    for rows in (["-t", "sales"], ["-q", "SELECT tag, shop FROM sales"]):
        flags = [*rows, "-k", "shop", "-n", 4, "--split", "modulus", *then("aggregate count(*) as n by shop")]
        assert exchanges(plan(sales, *flags)["steps"]["physical"]) == []
        check(sales, expected, *flags)
    assert sum(len(read(sales, *flags, "--slice", n).ok().result.rows) for n in range(4)) == 8
    read(sales, *flags[:-1], "aggregate count(*) by tag", "--slice", 0).refused("other nodes")
    dealt = [
        "-t",
        "sales",
        "-k",
        "shop",
        "-n",
        4,
        "--split",
        "modulus",
        *then("repartition 4 by shop using remainder"),
    ]
    assert plan(sales, *dealt)["steps"]["physical"] == []


def test_hints_and_closing_clauses_are_steps(sales):
    query = "SELECT /*+ coalesce(2), NO_ICP(sales) REPARTITION(5, shop) */ id FROM sales SORT BY id DESC;"
    planned = plan(sales, "-q", query)
    assert planned["steps"]["parsed"] == ["repartition 5 by shop", "coalesce 2", "sort by id desc"]
    assert "/*+ NO_ICP(sales) */" in planned["slices"][0]["sql"]
    read(sales, "-q", query, "-o", "out/").ok()
    first, second = ([int(n) for (n,) in output_of(f"out/part-0000{n}.csv").rows] for n in range(2))
    assert (first, sorted(first + second)) == (sorted(first, reverse=True), list(range(601)))
    assert not {n % 7 for n in first if n < 600} & {n % 7 for n in second if n < 600}
    assert plan(sales, "-q", "SELECT id FROM sales CLUSTER BY id % 2")["steps"]["parsed"] == [
        "repartition 200 by id % 2",
        "sort by id % 2",
    ]
    ordered = "SELECT /*+ REPARTITION(3) */ id FROM sales ORDER BY id DESC"
    assert "ORDER BY" in check(sales, ordered.replace("+", ""), "-q", ordered, ordered=True).warning
    read(sales, "-q", "SELECT /*+ REPARTITION(id, 3) */ id FROM sales").refused("only columns")
    read(sales, "-q", "SELECT id FROM sales SORT BY id DISTRIBUTE BY id").refused("must end with")


@pytest.mark.conda
def test_copy_and_typed_files_take_the_steps_columns(sales):
    steps = then("aggregate sum(paid) as total, min(id) as id by sold")
    partread(
        "copy", sales.url, sales.url, "-t", "sales", *steps, "--into", "t", "--by", "sold", "--per", "year"
    ).ok()
    assert float(sales.value("SELECT sum(total) FROM t_2024")) == sum(n + 0.25 for n in range(600))
    partread("copy", sales.url, sales.url, "-t", "sales", *then("select shop as id"), "--into", "no_key").ok()
    assert sales.value("SELECT count(*) FROM no_key") == "601"
    read(
        sales,
        "-t",
        "sales",
        *then("aggregate sum(paid) as s, avg(id) as a, count(tag) as c"),
        "-o",
        "o.parquet",
    ).ok()
    assert [tuple(map(str, row)) for row in pyarrow("o.parquet").rows] == [("179850.00", "300.0", "600")]


def write_keys(count, padding=0):
    keys = [n * 7919 % (count // 2) for n in range(count)]
    Path("keys.csv").write_text(
        "k,n,pad\n" + "".join(f"{k},{n},{'x' * padding}\n" for n, k in enumerate(keys))
    )
    return keys


@pytest.mark.threads
def test_sort_and_aggregate_spill():
    keys = write_keys(60000, 300)
    flags = ["read", "keys.csv", "--memory", "256K", "--in-types", "k:int,n:int"]
    outcome = partread(*flags, *then("coalesce 1", "sort by k desc", "select n, length(pad)")).ok()
    assert [int(row[0]) for row in outcome.result.rows] == sorted(range(60000), key=lambda n: -keys[n])
    outcome = partread(*flags, *then("aggregate count(*), sum(n), max(n) by k")).ok()
    expected = {(str(keys[n]), "2", str(2 * n + 30000), str(n + 30000)) for n in range(30000)}
    assert (len(outcome.result.rows), set(outcome.result.rows)) == (30000, expected)


@pytest.mark.release
@pytest.mark.parametrize("step", ["sort by k", "aggregate max(pad) by n", "repartition 200 by k"])
def test_memory_stays_within_the_budget(step):
    write_keys(500000, 320)
    command = [
        "/usr/bin/time",
        "-f",
        "%M",
        PARTREAD,
        "read",
        "keys.csv",
        "--quiet",
        "--memory",
        "16M",
        "-j",
        "2",
    ]
    done = subprocess.run(
        [*command, "-n", "2", "--then", step, "-o", "out/"], capture_output=True, check=True
    )
    assert int(done.stderr) < (16 + 64) * 1024


@pytest.mark.threads
def test_a_later_stage_ends_at_a_signal_or_a_closed_pipe():
    write_keys(60000, 50)
    flags = ["read", "keys.csv", *then("repartition 4 by k", "sort by pad")]
    with Running(*flags, drain=False) as running:
        wait_until(lambda: running.process.stdout.read(1), "rows come")
        running.process.send_signal(signal.SIGINT)
        assert running.finish().code in (130, -signal.SIGINT)
    with Running(*flags, drain=False) as running:
        running.process.stdout.read(1)
        running.process.stdout.close()
        assert running.finish().code in (141, -signal.SIGPIPE)

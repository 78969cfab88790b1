"""--format buckets, and the programs of --split custom."""

import json
import sys
from pathlib import Path

import pytest
from command import check_table, read
from databases import ROOT
from loading import copy
from verifying import expect, verify

DEAL = "json.load(open('keys.json'))[asked['PartitionID'] :: asked['PartitionsNum']]"


def program(body):
    path = Path("split it.py").resolve()
    path.write_text(
        f"#!{sys.executable} -S\nimport json, os, sys, time\nasked = json.load(sys.stdin)\n{body}\n"
    )
    path.chmod(0o755)
    return ("--split", "custom", "--split-with", path)


def answering(expression):
    return program(f"print(json.dumps({expression}))")


@pytest.fixture
def keyed(db):
    db.execute(
        "CREATE TABLE t (id integer, code varchar(20), v integer, PRIMARY KEY (id, code))",
        f"INSERT INTO t SELECT n, 'c', n FROM {db.numbers(2100)}",
        "INSERT INTO t VALUES (1, 'x'') OR (''1''=''1', NULL), (1, '', 0), (1, 'é\"', 0)",
    )
    return db


@pytest.mark.parametrize("key", [(), ("-k", "v")], ids=["composite", "with-null"])
def test_buckets_round_trip(keyed, connect, key):
    read(keyed, "-t", "t", *key, "-n", "3", "--format", "buckets", "-o", "keys.json").ok()
    rows = keyed.query("SELECT * FROM t").rows
    expected = [{"v": v} if key else {"id|code": f"{number}|{code}"} for number, code, v in rows]
    keys = json.loads(Path("keys.json").read_text())
    assert sorted(keys, key=repr) == sorted(expected, key=repr)

    Path("keys.json").write_text(json.dumps(list({repr(each): each for each in keys}.values())))
    flags = (*key, *answering(DEAL), "-n", "2")
    outcome = check_table(keyed, "t", *flags)
    assert outcome.summary["split"] == "custom"
    assert min(outcome.slice_rows) > 1000
    target = connect("sqlite").create("copied")
    copy(keyed, target, "-t", "t", *flags).ok()
    expect(verify(keyed, target, "-t", "t", *flags))


def test_the_program_is_told_all_but_the_password(keyed):
    secret = getattr(keyed, "password", "unused")
    flags = program("json.dump([asked, dict(os.environ)], open('seen', 'w')); print('[]')")
    hidden = {"PGPASSWORD": secret, "MYSQL_PWD": secret, "OTHER": f"mysql://me:{secret}@db/shop"}
    read(keyed, "-t", "t", *flags, "-n", "1", "--exclude", "1=1", env={**hidden, "KEPT": "yes"}).ok()
    asked, environment = json.loads(Path("seen").read_text())
    assert (environment["KEPT"], hidden.keys() & environment.keys()) == ("yes", set())
    assert asked.pop("interface") == keyed.url.replace(f":{secret}@", "@")
    assert asked.pop("schema") in ("public", "scratch", "main")
    assert asked == {
        "table": "t",
        "PartitionsNum": 1,
        "PartitionID": 0,
        "interfaceType": keyed.family,
        "customizedKey": "id|code",
        "delimiter": "|",
        "excludeCondition": "1=1",
    }


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("body", "code", "pattern"),
    [
        ("print('[]')", 2, r"key \(1, .*is in no bucket"),
        ('print(\'[{"id|code": "5|c"}]\')', 2, r"key \(5, c\) is in two buckets"),
        ('print(\'[{"id|code": "5|c|d"}]\')', 2, "slice 0 .*3 values.*--key-delimiter"),
        ("print('[5]')", 2, "slice 0 .*not of the form"),
        (
            "print('[]'); sys.exit('no luck' if asked['PartitionID'] else 0)",
            2,
            "slice 1 .*exit code 1.*no luck",
        ),
        ("print('[{'); print('sorry', file=sys.stderr)", 2, "slice . .*bad JSON.*sorry"),
        ("print('stuck', file=sys.stderr, flush=True); time.sleep(99)", 3, "slice . .*--timeout.*stuck"),
    ],
)
def test_a_bad_program_is_reported(keyed, body, code, pattern):
    timeout = ("--timeout", "2") if code == 3 else ()
    assert read(keyed, "-t", "t", *program(body), "-n", "2", *timeout).failed(code, pattern).out == b""


@pytest.mark.only("sqlite")
def test_the_example_and_a_key_that_holds_the_delimiter(keyed):
    keyed.execute("INSERT INTO t VALUES (2, 'a|b', 1)")
    flags = ("--split", "custom", "--split-with", ROOT / "examples/split_by_remainder.py", "-n", "3")
    read(keyed, "-t", "t", "--format", "buckets", "-o", "keys").failed(2, "code holds the delimiter")
    read(keyed, "-t", "t", *flags).refused("--key-delimiter")
    assert check_table(keyed, "t", *flags, "--key-delimiter", "::").is_parallel
    assert json.loads(read(keyed, "-t", "t", "--where", "1=0", "--format", "buckets").ok().out) == []


@pytest.mark.only("mysql", "sqlite")
def test_bits_and_bytes_are_taken_as_they_are_written(db):
    kind, values = ("bit(9)", ["2", "10"]) if db.family == "mysql" else ("blob", ["x'00ff'", "x'10'"])
    db.execute(
        f"CREATE TABLE t (k {kind}, v integer)", f"INSERT INTO t VALUES ({values[0]}, 1), ({values[1]}, 2)"
    )
    written = read(db, "-t", "t", "--where", "v = 1").ok().result.rows[0]
    assert read(db, "-t", "t", "-k", "k", "--values", written[0]).ok().result.rows == [written]
    read(db, "-t", "t", "-k", "k", "--format", "buckets", "-o", "keys.json").ok()
    check_table(db, "t", "-k", "k", *answering(DEAL), "-n", "2")

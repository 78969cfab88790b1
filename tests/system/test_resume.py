"""--resume: a folder read goes on from the slices that an unfinished one has left."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from command import Running, output_of, partread, read, wait_until
from proxy import Proxy
from samples import make_big

SERVERS = pytest.mark.only("postgresql", "mysql")
ROWS = 20_000
# Of 5 MB, the last slice has nearly all.
SKEWED = ["-t", "big", "-n", 4, "-j", 1, "--lower", 0, "--upper", 400, "-o", "out/"]


def kept():
    return sorted(Path().glob(".partread-resume-*/*-*-*"))


def resumed(outcome):
    return [part["index"] for part in outcome.summary["slices"] if part.get("resumed")]


def break_off(source, *args):
    """The first large file is too large to write."""
    limit = ["sh", "-c", 'ulimit -f 400; exec "$@"', "sh"]
    partread("read", source, *args, before=limit).failed(3, "too large")
    assert not Path("out").exists()


def kill_midway(db, *args):
    """Returns the proxy's URL with it, since a resumed read needs the same source."""
    proxy = Proxy(db)
    with Running("read", proxy.db.url, *args) as running:
        proxy.await_held(running)
        wait_until(kept, "a slice is kept")
    proxy.release()
    return proxy


@pytest.fixture
def table(db):
    make_big(db, "big", ROWS)
    return db


@pytest.mark.threads
@SERVERS
def test_a_killed_read_goes_on_from_its_finished_slices(db):
    make_big(db, "big", 2 * ROWS)
    args = ["-t", "big", "-n", 20, "-j", 2, "-o", "out/", "--resume"]
    with kill_midway(db, *args) as proxy:
        finished = len(kept())
        # The new cuts would be others, and the rows move.
        db.execute(
            f"INSERT INTO big SELECT n + 100000, 'new' FROM {db.numbers(ROWS)}", "UPDATE big SET pad = pad"
        )
        db.analyze("big")
        outcome = read(proxy.db, *args).ok()
    assert len(resumed(outcome)) == finished > 0
    assert (outcome.summary["snapshot"], outcome.summary["rows"]) == ("none", 3 * ROWS)
    assert "not from one snapshot" in outcome.warning
    db.assert_same(output_of("out"), db.query("SELECT * FROM big"))
    assert os.listdir() == ["out"]


@pytest.mark.only("postgresql")
@pytest.mark.parametrize("rows_move", [False, True])
def test_pages_are_resumed_only_if_no_row_can_have_moved(db, rows_move):
    make_big(db, "big", 2 * ROWS)
    args = ["-t", "big", "-n", 20, "-j", 2, "-o", "out/"]
    with kill_midway(db, *args) as proxy:
        if rows_move:
            db.execute("UPDATE big SET pad = pad WHERE id < 1000")
        outcome = read(proxy.db, *args, "--resume").ok()
    db.assert_same(output_of("out"), db.query("SELECT * FROM big"))
    # The server's own work, such as ANALYZE, also counts as a write.
    assert bool(resumed(outcome)) != ("starting over" in outcome.warning)
    assert outcome.summary["snapshot"] == ("none" if resumed(outcome) else "shared")
    assert not (rows_move and resumed(outcome))


def test_the_files_and_manifest_are_those_of_an_unbroken_read(table):
    args = [*SKEWED, "--format", "parquet", "--compression", "none"]
    break_off(table.url, *args, "--resume")
    assert resumed(read(table, *args, "--resume", "-j", 2).ok()) == [0, 1, 2]
    Path("out").rename("resumed")
    read(table, *args).ok()
    assert subprocess.run(["diff", "-r", "out", "resumed"], check=False).returncode == 0


def test_a_changed_read_is_refused_and_loses_nothing(table):
    break_off(table.url, *SKEWED, "--resume")
    before = kept()
    read(table, *SKEWED, "--resume", "--where", "id > 5").refused("--where is not that of the unfinished")
    read(table, *SKEWED, "--resume", "--null", "NULL").refused("--null is not")
    read(table, "-q", "SELECT * FROM big", *SKEWED[2:], "--resume").refused("the query is not")
    partread("read", "other.db", *SKEWED, "--resume").refused("the source is not")
    table.execute("ALTER TABLE big ADD COLUMN more integer")
    read(table, *SKEWED, "--resume").refused("columns have changed")
    assert kept() == before != []

    outcome = read(table, *SKEWED).ok()
    assert (resumed(outcome), os.listdir()) == ([], ["out"])
    table.assert_same(output_of("out"), table.query("SELECT * FROM big"))


@pytest.mark.only("sqlite")
def test_a_damaged_slice_is_read_again(table):
    break_off(table.url, *SKEWED, "--resume")
    victim = kept()[0]
    victim.write_bytes(victim.read_bytes().replace(b"xxx", b"yyy"))
    assert len(resumed(read(table, *SKEWED, "--resume").ok())) == 2
    table.assert_same(output_of("out"), table.query("SELECT * FROM big"))


@pytest.mark.only("sqlite")
def test_steps_are_resumed_unless_they_need_every_slice(table):
    args = [*SKEWED, "--resume", "--then", "filter id % 2 = 0"]
    break_off(table.url, *args)
    assert resumed(read(table, *args).ok()) == [0, 1, 2]
    table.assert_same(output_of("out"), table.query("SELECT * FROM big WHERE id % 2 = 0"))
    assert "--resume has no effect" in read(table, *args, "--then", "repartition 2").ok().warning


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_file_is_resumed_only_as_it_was(is_changed):
    lines = [
        f"{n},{'' if n < ROWS // 2 else 'x' * 40},{'y' * 40 if n < ROWS // 2 else ''}\n" for n in range(ROWS)
    ]
    Path("in.csv").write_text("id,late,early\n" + "".join(lines))
    args = ["-n", 2, "-j", 1, "--columns", "id,late", "-o", "out/", "--resume"]
    break_off("in.csv", *args)
    if is_changed:
        Path("in.csv").write_text("id,late,early\n" + "".join(lines[100:]))
    outcome = partread("read", "in.csv", *args).ok()
    assert resumed(outcome) == ([] if is_changed else [0])
    assert [int(row[0]) for row in output_of("out").rows] == list(range(100 * is_changed, ROWS))


@pytest.mark.only("sqlite")
def test_what_is_kept_and_for_how_long(table):
    break_off(table.url, *SKEWED)
    assert os.listdir() == []
    break_off(table.url, *SKEWED, "--resume")
    journal = kept()[0].parent
    assert json.loads((journal / "read.json").read_text())["version"] == 1
    read(table, "-t", "big", "-o", "other/").ok()
    assert kept()
    os.utime(journal, (0, 0))
    read(table, "-t", "big", "-o", "other/").ok()
    assert os.listdir() == ["other"]


@pytest.mark.only("postgresql")
def test_a_note_without_slices_does_not_bring_back_its_clock(table):
    args = ["-q", "SELECT *, now() AS at FROM big", *SKEWED[2:], "-k", "id", "--resume"]
    break_off(table.url, *args)
    for file in kept():
        file.unlink()
    before = table.value("SELECT now()")
    read(table, *args).ok()
    (clock,) = {row[-1] for row in output_of("out").rows}
    assert table.value(f"SELECT timestamptz '{clock}' > '{before}'") == "t"


def test_resume_needs_a_plain_folder(local):
    for args, cause in [
        ([], "give --output DIR/"),
        (["-o", "out.csv"], "give --output DIR/"),
        (["-o", "out/", "--by", "id"], "routed"),
        (["-o", "out/", "-n", 2, "--slice", 0], "that slice again"),
        (["-o", "out/", "--snapshot", "require"], "not from one snapshot"),
    ]:
        read(local, "-t", "regions", "--resume", *args).refused(cause)
    assert os.listdir() == []
    outcome = read(local, "-t", "regions", "-n", 2, "-o", "out/", "--resume").ok()
    assert (outcome.summary["snapshot"], outcome.warning) == ("shared", "")

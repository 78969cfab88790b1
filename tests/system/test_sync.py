"""Output is on disk before exit 0: the data, then the rename, then the folder. strace is the witness."""

import os
import re
import tempfile
from pathlib import Path

import pytest
from command import partread, tree

CALLS = "fsync,fdatasync,syncfs,sync_file_range,rename,renameat,renameat2,linkat"
# LeakSanitizer cannot stop a process that is traced.
TRACEABLE = {"ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0"}
ROUTED = ("--by", "kind", "-o", "out/")
NODE = ("-o", "out/", "-n", 2, "--slice")


@pytest.fixture(autouse=True)
def source():
    Path("in.csv").write_text("id,kind\n" + "".join(f"{n},k{n % 3}\n" for n in range(30)))
    Path("notes").mkdir()


def traced(command, *args, strace=(), program=(), **options):
    """The outcome, and the calls in their order: ("sync", PATH), ("start", PATH) or ("name", FROM, TO)."""
    summary = () if command == "hold" or "--summary" in args else ("--summary", "/dev/null")
    with tempfile.NamedTemporaryFile("r") as log:
        before = ["strace", "-fqqy", "-o", log.name, "-e", f"trace={CALLS}", *strace]
        outcome = partread(
            command, "in.csv", *args, *summary, *program, before=before, env=TRACEABLE, **options
        )
        text = log.read().replace(str(Path.cwd()), ".")
    text = re.sub(r"\.partread-(staging|resume)-\w+", r"\1", text)
    calls = []
    for call, rest in re.findall(r"^\d+ +(\w+)\((?!.*= -1 E(?:EXIST|NOTEMPTY|NOENT))(.*)", text, re.M):
        paths = re.findall(r'(?:<([^>]*)>[^,]*, )?"([^"]*)"', rest)
        if paths:
            calls.append(("name", *(os.path.normpath(os.path.join(*path)) for path in paths)))
        else:
            path = os.path.normpath(re.search("<([^>]*)>", rest)[1])
            calls.append(("start" if call == "sync_file_range" else "sync", re.sub(r"#\d+", "unnamed", path)))
    return outcome, calls


def synced_around(calls, name):
    """What was synced before the last call that gave something this name, and after it."""
    at = max(n for n, call in enumerate(calls) if call[0] == "name" and call[2] == name)
    return tuple({call[1] for call in part if call[0] == "sync"} for part in (calls[:at], calls[at:]))


@pytest.mark.parametrize("name", ["out.csv", "out.csv.zst", "out.parquet"])
def test_a_new_file_and_one_that_replaces_it(name):
    for _ in range(2):
        outcome, calls = traced("read", "-o", name)
        outcome.ok()
        assert synced_around(calls, name) == ({"unnamed"}, {"."})


@pytest.mark.parametrize(
    "flags", [("-o", "out/", "-n", 3), (*ROUTED, "--mode", "append"), (*ROUTED, "--mode", "replace")]
)
def test_all_of_a_folder_is_synced_before_it_moves_in(flags):
    for _ in range(2):
        outcome, calls = traced("read", *flags)
        outcome.ok()
        staged = {f"staging/new/{path.relative_to('out')}" for path in Path("out").rglob("*")}
        assert synced_around(calls, "out") == ({"staging/new", *staged}, {"."})
        first_sync = [call[0] for call in calls].index("sync")
        assert [call[2] for call in calls[first_sync:] if call[0] == "name"] == ["out"]


def test_a_later_node_syncs_its_file_before_the_manifest_names_it():
    traced("read", *NODE, 0)[0].ok()
    outcome, calls = traced("read", *NODE, 1)
    outcome.ok()
    assert {"staging/new/part-00001.csv", "."} <= synced_around(calls, "out/part-00001.csv")[0]
    assert calls[-5:] == [
        ("sync", "."),
        ("name", "staging/new/part-00001.csv", "out/part-00001.csv"),
        ("sync", "out"),
        ("name", "staging/new/_manifest.json", "out/_manifest.json"),
        ("sync", "out"),
    ]


def test_a_slice_is_synced_before_it_is_kept():
    outcome, calls = traced("read", "-o", "out/", "-n", 2, "-j", 1, "--resume")
    outcome.ok()
    assert synced_around(calls, "resume/read.json")[0] == {".", "resume/read.new"}
    kept = [n for n, call in enumerate(calls) if re.match(r"name staging/slice-\d resume/", " ".join(call))]
    assert len(kept) == 2
    for n in kept:
        assert (calls[n - 1], calls[n + 1]) == (("sync", calls[n][1]), ("sync", "resume"))


@pytest.mark.parametrize(
    ("args", "program"),
    [
        (("read", "--summary"), ()),
        (("verify", "in.csv", "--summary"), ()),
        (("hold", "--plan"), ("--", "true")),
    ],
    ids=["read", "verify", "hold"],
)
def test_a_summary_and_a_plan(args, program):
    args = (*args, "notes/saved.json")
    outcome, calls = traced(*args, program=program)
    outcome.ok()
    staged = calls[0][1]
    assert calls == [("sync", staged), ("name", staged, "notes/saved.json"), ("sync", "notes")]
    assert [call[0] for call in traced(*args, "--no-sync", program=program)[1]] == ["name"]
    traced(*args, program=program, strace=["-e", "inject=fsync:error=EIO"])[0].failed(3, "input/output error")


@pytest.mark.parametrize("flags", [("-o", "out.csv"), ("-o", "out/", "--resume"), ROUTED, (*NODE, 0)])
def test_no_sync(flags):
    outcome, calls = traced("read", *flags, "--no-sync")
    outcome.ok()
    assert {call[0] for call in calls} == {"name"}


def test_standard_output_is_left_to_its_opener():
    with Path("rows").open("w") as rows:
        outcome, calls = traced("read", stdout=rows)
    assert (outcome.code, calls, Path("rows").read_text()) == (0, [], Path("in.csv").read_text())


def test_the_folder_is_on_disk_before_the_state_file():
    outcome, calls = traced(
        "read", *ROUTED, "--in-types", "id:int32", "--watermark", "id", "--state", "notes/s"
    )
    outcome.ok()
    moves = [call[2] if call[0] == "name" else call for call in calls]
    assert moves.index("out") < moves.index(("sync", ".")) < moves.index("notes/s")


@pytest.mark.parametrize("flags", [("-o", "out.csv"), ("-o", "out/", "-n", 1), ROUTED])
def test_the_disk_starts_while_rows_are_written(flags):
    Path("in.csv").write_text("id,kind\n" + f"{'x' * 1000},k\n" * 14_000)
    outcome, calls = traced("read", *flags)
    outcome.ok()
    assert [call[0] for call in calls if call[0] != "name"][:3] == ["start"] * 3


@pytest.mark.parametrize("error", ["EIO", "EROFS"])
@pytest.mark.parametrize("failing", ["data", "name"])
@pytest.mark.parametrize("exists", [False, True], ids=["new", "replaced"])
@pytest.mark.parametrize("flags", [("-o", "out.csv"), ("-o", "out/"), (*ROUTED, "--mode", "append")])
def test_a_failed_sync_changes_nothing(flags, exists, failing, error):
    if exists:
        partread("read", "in.csv", "--where", "kind = 'k1'", *flags).ok()
    before = tree()
    only = ["-P", str(Path.cwd())] if failing == "name" else []
    traced("read", *flags, strace=["-e", f"inject=fsync:error={error}", *only])[0].failed(3, "input/output")
    assert tree() == before


def test_a_read_is_resumed_with_or_without_no_sync():
    whole = Path("in.csv").read_text()
    flags = ("-o", "out/", "-n", 2, "-j", 1, "--resume", "--in-types", "id:int32", "-k", "kind")
    blocked = ["-e", "inject=renameat:error=EIO:when=2"]
    traced("read", *flags, "--no-sync", strace=blocked)[0].failed(3)
    outcome = partread("read", "in.csv", *flags).ok()
    assert [part.get("resumed") for part in outcome.summary["slices"]] == [True, True]
    assert outcome.summary["rows"] == whole.count("\n") - 1

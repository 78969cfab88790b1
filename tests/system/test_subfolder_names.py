"""Routing values that a folder's readers would take for NULL, or could not open."""

import json
from pathlib import Path

import pytest
import readers
from command import partread, tree

WORDS = ["NULL", "Null", "null", "Oak"]


def route(values, *flags):
    Path("in.csv").write_text("id,v\n" + "".join(f'{n},"{value}"\n' for n, value in values))
    return partread("read", "in.csv", "--by", "v", "--format", "parquet", "-o", "out/", *flags)


def read_back():
    listed = [item["name"] for item in json.loads(Path("out/_manifest.json").read_text())["files"]]
    assert sorted(listed) == sorted(str(path.relative_to("out")) for path in Path("out").glob("*/*"))
    return sorted((int(n), value) for n, value in readers.duckdb("out/*/*.parquet").rows)


def rename_subfolder(name, spelling):
    """Gives the folder the spelling that the first release wrote."""
    Path("out", name).rename(Path("out", spelling))
    manifest = Path("out/_manifest.json")
    manifest.write_text(manifest.read_text().replace(name + "/", spelling + "/"))


@pytest.mark.conda
def test_the_word_null_is_read_back_as_text():
    route(enumerate(WORDS)).ok()
    assert read_back() == list(enumerate(WORDS))


@pytest.mark.conda
@pytest.mark.parametrize(
    ("mode", "value", "expected"),
    [
        ("append", "Null", [(1, "Null"), (2, "Oak"), (3, "Null")]),
        ("replace", "Null", [(2, "Oak"), (3, "Null")]),
        ("replace", "Oak", [(1, "Null"), (3, "Oak")]),
    ],
)
def test_a_folder_with_the_bare_word_goes_on(mode, value, expected):
    route([(1, "Null"), (2, "Oak")]).ok()
    rename_subfolder("v=%4Eull", "v=Null")
    route([(3, value)], "--mode", mode).ok()
    assert read_back() == expected


@pytest.mark.conda
def test_the_empty_string_is_refused():
    route([(1, "Oak")]).ok()
    before = tree()
    route([(2, "Elm"), (3, "")], "--mode", "append").refused("empty string.*in a query")
    assert {**tree(), "in.csv": None} == {**before, "in.csv": None}
    route([(2, "Elm"), (3, "")], "--mode", "append", "--exclude", "v = ''").ok()
    assert read_back() == [(1, "Oak"), (2, "Elm")]


@pytest.mark.conda
@pytest.mark.parametrize(("mode", "expected"), [("append", [(1, ""), (2, "")]), ("replace", [(2, "")])])
def test_a_folder_that_has_the_empty_string_goes_on(mode, expected):
    route([(1, "gone")]).ok()
    rename_subfolder("v=gone", "v=")
    route([(2, "")], "--mode", mode).ok()
    assert read_back() == expected
    route([(3, "")], "--mode", "overwrite").refused("empty string")

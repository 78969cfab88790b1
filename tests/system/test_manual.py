"""Runs the examples of the README, the docs, the man page and --help, with real places put in."""

import ast
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command import PARTREAD, PATIENT, output_of, partread
from databases import ENVIRONMENT, ROOT, SERVERS
from installed import ADBC_DRIVER, PREFIX
from lake import Prefix
from readers import readers_python

pytestmark = pytest.mark.release
ROWS = 120
COMMANDS = ["", "read", "copy", "follow", "verify", "plan", "hold", "ddl", "tables", "drivers"]
# CI runs the scripts, and scripts/release the install. test_python.py has the examples of python.md.
RUN_ELSEWHERE = re.compile(r"^(scripts/|bench/|autoreconf|apt-get).*\n", re.M)
# The commands of each of these run as one script.
STORIES = [ROOT / "docs/tutorial.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/python.md", *STORIES})]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def all_examples():
    for page in PAGES:
        for block in blocks(page, "sh"):
            yield page.stem, RUN_ELSEWHERE.sub("", re.sub(r"^apt-get(.*\\\n)+", "apt-get", block, flags=re.M))
    for block in blocks(ROOT / "docs/partread.1.scd", ""):
        yield "man", block.replace("\\\\", "\\")
    for command in COMMANDS:
        text = subprocess.check_output([PARTREAD, *command.split(), "--help"], text=True)
        yield f"help-{command}", re.search(r"^Examples:\n((  .*\n)+)", text, re.M)[1]


def commands_of(block):
    """Each stands alone, unless the block sets a variable, or shares a config file or an output."""
    if (
        "export " in block
        or "--config" in block
        or re.search("copy (export|whole)/|lake/| follow |# Migrate", block)
    ):
        return [block]
    found, pending = [], ""
    for line in block.splitlines(keepends=True):
        pending += line
        if not line.endswith("\\\n") and re.sub(r" # .*", "", pending).count("'") % 2 == 0:
            found += [pending] if pending.strip() else []
            pending = ""
    return found


EXAMPLES = [(place, text) for place, block in all_examples() for text in commands_of(block)]


def examples(scheme=""):
    """Those that need this server, or else none of them."""
    chosen = [
        (place, text)
        for place, text in EXAMPLES
        if re.search(r"(hive|cassandra|s3)://|\Z", text)[0] == scheme
    ]
    names = [f"{place}-{n}" for n, (place, _) in enumerate(chosen)]
    return pytest.mark.parametrize("example", [text for _, text in chosen], ids=names)


def fill(db):
    db.execute(
        "CREATE TABLE orders (id integer PRIMARY KEY, placed date, changed timestamp, total int, note text)",
        "CREATE TABLE sales (id integer PRIMARY KEY, day date, region varchar(9))",
        "CREATE TABLE entries (id integer PRIMARY KEY)",
    )
    days = [f"2024-0{n % 3 + 1}-1{n % 10}" for n in range(ROWS)]
    db.insert("orders", [(n, day, f"{day} 10:00:00", 3 * n, "a") for n, day in enumerate(days)])
    db.insert("sales", [(n, day, "ns"[n % 2]) for n, day in enumerate(days)])
    db.insert("entries", [(1,), (2,)])
    return db


@pytest.fixture(scope="module")
def shops(connect):
    return {name: fill(connect(name).create("manual")) for name in ("postgresql", "mariadb", "sqlite")}


def write_files(shops):
    shutil.copy(shops["sqlite"].path, "shop.db")
    for folder in ("exports", "shared", "lake"):
        Path(folder).mkdir()
    Path("examples").symlink_to(ROOT / "examples")
    Path("people.csv").write_text("name,state\nA,TX\nB,NY\nC,TX\n")
    Path("daily.sql").write_text("SELECT * FROM orders WHERE placed <= [[param:day]]")
    Path("nightly.ini").write_text(blocks(ROOT / "docs/tables.md", "ini")[0])
    Path("report.sql").write_text("SELECT * FROM orders")
    Path("load.py").write_text("import sys\nassert sys.stdin.buffer.read().startswith(b'\\xff' * 4)\n")
    for name in ("sales.csv", "exports/sales1.csv"):
        Path(name).write_text("id,paid,sold\n1,150.25,2024-01-31\n2,99.00,2024-02-01\n")
    Path("memo.tsv").write_text("id\tbody\n1\tup\\ndown\n2\t\\N\n")
    subprocess.run("gzip < people.csv > old.gz", shell=True, check=True)
    Path(".odbc.ini").write_text(
        "".join(
            f"[{name}]\nDriver = SQLite3\nDatabase = {Path.cwd()}/shop.db\n"
            for name in ("Warehouse", "Ledger")
        )
    )


def run(example, places, variables):
    script = example
    for pattern, place in places.items():
        script = re.sub(pattern, place, script)
    assert not re.search(r"://(\w+@)?(db|dw|warehouse|ring)/|Server=db|/mnt/|/run/", script), (
        "a place is not ours"
    )
    environment = {
        **ENVIRONMENT,
        "HOME": str(Path.cwd()),
        "ODBCINI": str(Path.cwd() / ".odbc.ini"),
        "PATH": f"{PREFIX}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig",
        **variables,
    }
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENT)


def assert_folders_are_whole(example):
    for manifest in Path().rglob("_manifest.json"):
        assert json.loads(manifest.read_text())["complete"] == ("--slices" not in example)
        if " hold " in example and "parquet" not in example:
            assert len(output_of(manifest.parent).rows) == ROWS


@pytest.mark.only("mariadb")
@examples()
def test_an_example_runs(engine, connect, shops, example):
    shop, mysql = shops["postgresql"], shops[engine]
    mart = connect("postgresql").create("mart") if re.search("(?i)mart|nightly", example) else shop
    write_files(shops)
    if "entries" in example:
        shop = fill(connect("postgresql").create("mart"))
        shop.execute("DELETE FROM entries")
    if " ddl " in example:
        mart.execute("CREATE SCHEMA IF NOT EXISTS mart")
    if example.lstrip().startswith("partread verify"):
        routing = ["--by", "placed", "--per", "month"] if "--by" in example else []
        source = "shop.db" if ".csv" in example else mysql.url if "mysql" in example else shop.url
        partread("copy", source, "mart.db" if ".db" in example else mart.url, "-t", "orders", *routing).ok()
        partread("read", "shop.db", "-t", "orders", "-o", "orders.csv").ok()
    Path("mysqld.sock").symlink_to(SERVERS / engine / "data/socket")
    places = {
        r"postgresql:///shop\?host=/run/postgresql": f"postgresql:///{shop.name}?host=127.0.0.1",
        r"mysql://me@/shop\?socket=/run/mysqld": f"mysql://{mysql.user}:{mysql.password}@/{mysql.name}?socket=.",
        r"postgresql://(me@)?db/shop": shop.url,
        r"postgresql://(me@)?dw/mart": mart.url,
        r"mysql://(me@)?db/shop": mysql.url,
        r"Server=db;Database=shop;UID=me;PWD=\{se;cret\}": f"Server=127.0.0.1;Port={shop.port};"
        f"Database={shop.name};UID={shop.user};PWD={{{shop.password}}}",
        r"/mnt/shared": "shared",
    }
    login = {
        "PGHOST": "127.0.0.1",
        "PGPORT": str(shop.port),
        "PGUSER": shop.user,
        "PGPASSWORD": shop.password,
    }
    done = run(example, places, {"SHOP": shop.url, "MART": mart.url, **login})
    # These servers have no certificate.
    if "ca.pem" in example:
        assert re.search("SSL|TLS", done.stderr), done.stderr
        assert done.returncode in (2, 3)
    else:
        assert done.returncode == 0, done.stderr
        assert_folders_are_whole(example)


@pytest.mark.only("mariadb")
@pytest.mark.parametrize("page", STORIES, ids=lambda page: page.stem)
def test_the_tutorial_and_each_guide_run(engine, connect, shops, page):
    """A command that is meant to fail prints its exit code."""
    if page.stem == "tutorial":
        sql = (ROOT / "examples/shop.sql").read_text().replace("500000", "50000")
        subprocess.run(["sqlite3", "shop.db"], input=sql, text=True, check=True)
    for text in blocks(page, "csv"):
        Path("prices.csv").write_text(text)
    places = {
        "postgresql://me@db/shop": shops["postgresql"].url,
        "postgresql://me@dw/mart": connect("postgresql").create("mart").url,
        "mysql://me@db/shop": shops[engine].url,
    }
    done = run("".join(blocks(page, "sh")), places, {})
    assert done.returncode == 0, done.stderr
    codes = re.findall(r"^exit (\d+)", done.stdout, re.M)
    assert codes == {"tutorial": ["1", "2"], "vendor-file": ["2"]}.get(page.stem, []), done.stderr
    if page.stem == "vendor-file":
        assert "line 5" in done.stderr
        assert done.stdout.endswith("007|2024-01-31|1234.5\n008|2024-02-01|\n")


@pytest.fixture(scope="module")
def warehouse(connect):
    db = connect("hive").create("manual")
    db.execute(
        "CREATE TABLE sales (id int) PARTITIONED BY (region string)",
        "INSERT INTO sales VALUES (1, 'north'), (2, 'south')",
    )
    return db


@pytest.mark.quick
@pytest.mark.only("hive")
@examples("hive://")
def test_an_example_runs_on_hive(engine, connect, warehouse, example):
    places = {
        r"hive://\w+@warehouse/shop(\?ssl-ca=ca.pem)?": warehouse.url,
        r"postgresql://dw/mart": connect("postgresql").create("mart").url,
    }
    done = run(example, places, {})
    assert done.returncode == 0, done.stderr
    assert "2 rows" in done.stderr


@pytest.mark.quick
@pytest.mark.only("cassandra")
@examples("cassandra://")
def test_an_example_runs_on_cassandra(db, example):
    db.execute("CREATE TABLE orders (id int PRIMARY KEY, status text)")
    db.fill("orders", "id, status", [[1, "paid"], [2, "paid"]])
    done = run(example, {"cassandra://me:secret@ring/shop": db.url}, {})
    assert done.returncode == 0, done.stderr
    assert "2 rows" in done.stderr


@pytest.mark.conda
@pytest.mark.only("postgresql")
def test_the_adbc_example(shop):
    [example] = blocks(ROOT / "docs/library.md", "python")
    script = re.sub(r"PREFIX/[^\"]*", str(ADBC_DRIVER), example).replace("postgresql://db/shop", shop.url)
    printed = subprocess.check_output([readers_python(), "-c", script + "print(len(frame))"], text=True)
    assert printed.strip() == shop.value("SELECT count(*) FROM orders")


@pytest.mark.only("postgresql")
def test_the_template_examples(engine, local):
    for page, path in [("ddl-templates", "postgresql/ddl.ini"), ("dialects", "redshift/dialect.ini")]:
        Path("mine", path).parent.mkdir(parents=True)
        Path("mine", path).write_text(blocks(ROOT / f"docs/{page}.md", "ini")[0])
    table = ["-t", "orders", "--templates", "mine"]
    script = partread("ddl", local.path, *table, "--target-dialect", "postgresql").ok()
    assert b"citext" in script.out
    partread("plan", f"odbc:Driver=SQLite3;Database={local.path}", *table, "--dialect", "redshift").ok()


def test_recipes_for_other_schedulers_and_json_are_well_formed():
    [slurm], [airflow] = (blocks(ROOT / "docs/nodes.md", language) for language in ("bash", "python"))
    subprocess.run(["bash", "-n"], input=slurm, text=True, check=True)
    assert ast.parse(airflow).body
    assert all(json.loads(block) for page in PAGES for block in blocks(page, "json"))


def test_links_lead_somewhere():
    for page in [*PAGES, *STORIES, ROOT / "docs/python.md"]:
        for name, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page


@pytest.mark.conda
@examples("s3://")
def test_an_example_on_s3(shops, example):
    s3 = Prefix()
    write_files(shops)
    done = run(example, {"s3://lake": s3.root}, s3.env)
    assert done.returncode == 0, done.stderr
    assert s3.files()

"""Measures partread beside its peers, and prints a Markdown table. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import cases
from cassandra_cases import CASSANDRA_CASES
from copy_cases import COPY_CASES
from database_cases import DATABASE_CASES
from follow_cases import FOLLOW_CASES
from format_cases import FORMAT_CASES
from growth_cases import GROWTH_CASES
from hive_cases import HIVE_CASES
from lab import ROOT, Lab
from lake_cases import LAKE_CASES
from measure import HEADER
from node_cases import NODE_CASES
from odbc_cases import ODBC_CASES
from ordinary_cases import ORDINARY_CASES
from peer_cases import PEER_CASES
from spark_cases import SPARK_CASES
from step_cases import STEP_CASES
from verify_cases import VERIFY_CASES

CASES = (
    cases.CASES
    | COPY_CASES
    | DATABASE_CASES
    | FOLLOW_CASES
    | FORMAT_CASES
    | GROWTH_CASES
    | HIVE_CASES
    | CASSANDRA_CASES
    | LAKE_CASES
    | NODE_CASES
    | ODBC_CASES
    | ORDINARY_CASES
    | PEER_CASES
    | SPARK_CASES
    | STEP_CASES
    | VERIFY_CASES
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:21}{case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    built = ROOT / "build" / "bench" / "prefix" / "bin" / "partread"
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all; ordinary stands for its four")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command (default 5)")
    parser.add_argument(
        "--dir", type=Path, help="keep the data here, and the servers running, for the next time"
    )
    parser.add_argument(
        "--partread", type=Path, default=built, help="measure this program, and build nothing"
    )
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    groups = {"ordinary": list(ORDINARY_CASES)}
    arguments.cases = [name for given in arguments.cases for name in groups.get(given, [given])]
    for name in arguments.cases:
        if name not in CASES:
            parser.error(f"there is no case {name}; choose from {', '.join(CASES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with ExitStack() as cleanup:
        folder = arguments.dir or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="partread-")))
        folder.mkdir(parents=True, exist_ok=True)
        # Root's servers run as nobody.
        folder.chmod(folder.stat().st_mode | 0o011)
        lab = Lab(folder.resolve(), arguments.partread.resolve(), arguments.cache)
        if arguments.dir is None:
            cleanup.callback(lab.servers, "stop")
        cleanup.callback(lab.clear_output)

        print(HEADER, flush=True)
        is_met = True
        for name in arguments.cases or CASES:
            for figure in CASES[name](lab, arguments.runs):
                print(figure, flush=True)
                is_met = is_met and figure.is_met
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())

"""A Python of conda-forge's that stays for many tests, and runs the code that they send it."""

import pickle
import re
import subprocess
import textwrap
from pathlib import Path

from command import PATIENT
from databases import ENVIRONMENT, ROOT
from installed import PREFIX

PACKAGE = ROOT / "bindings/python"
WITH_PACKAGE = {"PYTHONPATH": str(PACKAGE), "PARTREAD_LIBRARY": str(PREFIX / "lib/libpartread.so.0")}


def manual_examples(heading):
    """The Python blocks under one of the main headings of docs/python.md."""
    section = (ROOT / "docs/python.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```python\n(.*?)```", section, re.S)


class Host:
    """It must end cleanly, and with nothing on standard error unless that goes to a log."""

    def __init__(self, python, env=None, log=subprocess.PIPE):
        self.process = subprocess.Popen(
            [*python, Path(__file__).with_name("host_process.py")],
            env={**ENVIRONMENT, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        )

    def attempt(self, code, **values):
        pickle.dump((textwrap.dedent(code).strip(), values), self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def run(self, code, **values):
        is_done, value = self.attempt(code, **values)
        assert is_done, value
        return value

    def fails(self, code, pattern, **values):
        is_done, text = self.attempt(code, **values)
        assert not is_done, text
        assert re.search(pattern, text), text
        return text

    def printed(self, program):
        capture = """
            import contextlib, io
            with contextlib.redirect_stdout(io.StringIO()) as out: exec(program)
            out.getvalue()
            """
        return self.run(capture, program=program)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _, errors = self.process.communicate(timeout=PATIENT)
        assert (self.process.returncode, errors or b"") == (0, b"")

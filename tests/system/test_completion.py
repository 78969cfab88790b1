"""The installed completions, in the shells themselves."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from command import PROMPT
from installed import PREFIX

pytestmark = pytest.mark.release
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f". {PREFIX}/share/bash-completion/completions/partread"),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath+={PREFIX}/share/zsh/site-functions; autoload compinit; compinit -u -D",
    ),
}
CASES = {
    "ho": "hold",
    "read --resu": "read --resume",
    "verify --tol": "verify --tolerance",
    "copy --split mod": "copy --split modulus",
    "read sho": "read shop.db",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_completes_commands_flags_values_and_files(shell):
    command, setup = SHELLS[shell]
    Path("shop.db").touch()
    main, terminal = pty.openpty()
    environment = {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "TERM": "vt100", "HOME": str(Path.cwd())}
    ends = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(["setsid", "-c", *command], env=environment, **ends) as process:

        def type_line(keys, mark):
            os.write(main, f"{keys}; echo {mark}$((1+1))\n".encode())
            seen = b""
            while not re.search(f"{mark}2".encode(), seen):
                assert select.select([main], [], [], PROMPT)[0], seen
                seen += os.read(main, 4096)

        try:
            type_line(f"set -o emacs; {setup}", "ready")
            for n, typed in enumerate(CASES):
                # Control-A and Control-E go to the line's start and end.
                type_line(f"partread {typed}\t\x01echo \x05 >> lines", f"done{n}-")
        finally:
            process.kill()
    assert Path("lines").read_text().splitlines() == [f"partread {line}" for line in CASES.values()]

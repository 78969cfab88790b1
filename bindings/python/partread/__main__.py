"""The command partread, where the package has brought it along."""

import os
import signal
import sys

from partread._library import BUNDLE


def main() -> None:
    command = BUNDLE / "partread"
    if not command.exists():
        sys.exit(
            "partread: this package is without the command; install the one at the top of the source folder"
        )
    # Python ignores these, and a program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(command, ["partread", *sys.argv[1:]])


if __name__ == "__main__":
    main()

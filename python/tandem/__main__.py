"""Starts the `tandem` command that the package holds."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import data


def main() -> NoReturn:
    folders = [os.environ.get("TANDEM_CASCADE_PATH", ""), data.haarcascades]
    os.environ["TANDEM_CASCADE_PATH"] = os.pathsep.join(filter(None, folders))
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "tandem", ["tandem", *sys.argv[1:]])


if __name__ == "__main__":
    main()

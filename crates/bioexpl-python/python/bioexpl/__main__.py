"""The `bioexpl` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would wait for the native call to return. A study keeps its finished work.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["bioexpl", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

"""Starts the `trackgrad` command of the manylinux wheel.

The command finds its libraries by a relative path, so it must stay inside the package. This module
is outside the package, because importing that would load NumPy.
"""

import os
import signal
import sys


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(os.path.join(os.path.dirname(__file__), "trackgrad", "trackgrad"), sys.argv)

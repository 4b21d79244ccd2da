"""Runs benchmarks: `run.py` the main four, `run.py all`, or `run.py NAME [its arguments]`."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
MAIN = ["answers", "headline", "sweep", "whole_runs"]
OTHERS = [
    "loading",
    "spectra",
    "weights",
    "methods",
    "language",
    "tuning",
    "comparison",
    "cluster",
    "studies",
    "python_overhead",
    "pytorch",
    "inference",
    "intervals",
    "penalties",
]


def main() -> None:
    names, arguments = sys.argv[1:2] or MAIN, sys.argv[2:]
    if names == ["all"]:
        names = MAIN + OTHERS
    if names[0] not in MAIN + OTHERS:
        sys.exit(f"{__doc__}\nThe names are: {', '.join(MAIN + OTHERS)}")
    # Settings that work round old BLAS builds would slow the baselines down.
    environment = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    environment["PYTHONPATH"] = str(FOLDER.parent / "python")
    for name in names:
        print(f"\n== {name}", flush=True)
        if subprocess.run(
            [sys.executable, FOLDER / f"{name}.py", *arguments], env=environment
        ).returncode:
            sys.exit(1)


if __name__ == "__main__":
    main()

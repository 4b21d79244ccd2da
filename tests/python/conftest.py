"""Runs the package from the checkout, on the library that lies beside the command."""

import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND_LINE = runpy.run_path(str(ROOT / "tests" / "cli" / "conftest.py"))
pytest_runtest_makereport = COMMAND_LINE["pytest_runtest_makereport"]

sys.path.insert(0, str(ROOT / "python"))
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ["TRACKGRAD_LIBRARY"] = str(COMMAND_LINE["PROGRAM"].with_name("libtrackgrad.so"))
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def python_handles_ctrl_c():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def command(tmp_path):
    """The command line, run in tmp_path."""
    return COMMAND_LINE["Program"](tmp_path)


@pytest.fixture(scope="session")
def mpirun():
    if not shutil.which("mpirun"):
        pytest.skip("mpirun is not installed")
    return COMMAND_LINE["MPIRUN"]


@pytest.fixture
def python(tmp_path, request):
    """Runs a script or code in a new interpreter in tmp_path, and returns the finished process."""

    def run(script, *arguments, ranks=None, status=0, env=None):
        launcher = [*request.getfixturevalue("mpirun"), "-n", ranks] if ranks else []
        program = [script] if isinstance(script, Path) else ["-c", script]
        done = subprocess.run(
            list(map(str, [*launcher, sys.executable, *program, *arguments])),
            cwd=tmp_path,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stderr}"
        return done

    return run


@pytest.fixture
def two_classes():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((240, 5))
    return X, (X @ rng.standard_normal(5) + rng.logistic(size=240) > 0.5).astype(int)

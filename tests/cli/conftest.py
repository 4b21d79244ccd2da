"""Fixtures for the tests that drive the command line."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TRACKGRAD", ROOT / "build" / "trackgrad")).resolve()

# Ranks on this machine alone, over shared memory, however few cores there are.
MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
    *("--mca", "mpi_yield_when_idle", "1"),
    *("-x", "LSAN_OPTIONS=detect_leaks=0"),  # Open MPI leaks
]
# Keeps Open MPI 4 to loopback. Version 5 refuses this as an option, and ignores it here.
os.environ.update(OMPI_MCA_oob_tcp_if_include="lo")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """With TRACKGRAD_REQUIRE_DATA, a test that is skipped for want of data fails."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("TRACKGRAD_REQUIRE_DATA"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
        if re.search("data|empty parameter set", reason, re.IGNORECASE):
            report.outcome = "failed"
            report.longrepr = f"The data is required. {reason}"


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class Program:
    """Runs trackgrad in a scratch folder. Arguments may be paths or numbers."""

    def __init__(self, folder):
        self.folder = folder

    def command(self, *arguments, ranks=None):
        """The words of a command, for tests that start the process themselves."""
        if ranks and not shutil.which("mpirun"):
            pytest.skip("mpirun is not installed")
        launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
        return [*launcher, str(PROGRAM), *map(str, arguments)]

    def __call__(self, *arguments, status=0, ranks=None, env=None, timeout=120, **options):
        """The finished process, after checking its exit status (unless that is None)."""
        options = {"stdout": subprocess.PIPE, "cwd": self.folder, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        result = subprocess.run(
            self.command(*arguments, ranks=ranks),
            env={**os.environ, **(env or {})},
            stderr=subprocess.PIPE,
            encoding="utf-8",
            timeout=timeout,
            **options,
        )
        assert status in (None, result.returncode), f"exit {result.returncode}\n{result.stderr}"
        return result

    def json(self, *arguments, **options):
        """What the command prints with --json."""
        printed = self(*arguments, "--json", **options).stdout
        return json.loads(printed, parse_constant=refuse_constant)

    def refusal(self, *arguments, **options):
        """The message of a command that must end with exit status 2 and no results."""
        result = self(*arguments, status=2, **options)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture
def trackgrad(tmp_path):
    """trackgrad("train", ...), trackgrad.json(...) and trackgrad.refusal(...), run in tmp_path.

    With ranks=K, each of them runs under mpirun.
    """
    return Program(tmp_path)


@pytest.fixture(scope="session")
def reference():
    """The folder of real data files that TRACKGRAD_TEST_DATA names."""
    folder = os.environ.get("TRACKGRAD_TEST_DATA")
    if not folder:
        pytest.skip("TRACKGRAD_TEST_DATA is not set")
    return Path(folder).resolve()

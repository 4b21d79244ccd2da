"""The wheel that WHEEL names, installed and used. `make wheel-test` runs this."""

import json
import os
import re
import runpy
import signal
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WHEEL = Path(os.environ["WHEEL"])
MPIRUN = runpy.run_path(str(ROOT / "tests/cli/conftest.py"))["MPIRUN"]
GLIBC_PARTS = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux-x86-64)\.so")


def run(*words, **options):
    hidden = ("PYTHONPATH", "TRACKGRAD_LIBRARY")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run(
        list(map(str, words)), env=env, capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The bin folder of an environment that has the wheel, and sees this one's packages."""
    folder = tmp_path_factory.mktemp("with space")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-deps", "--no-index", WHEEL)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "others.pth").write_text(sysconfig.get_path("platlib"))
    return folder / "bin"


def test_it_needs_only_glibc_and_mpi(programs):
    files = [*programs.parent.glob("lib/*/site-packages/trackgrad*/lib*.so*")]
    files += programs.parent.glob("lib/*/site-packages/trackgrad/trackgrad")
    headers = run("objdump", "-p", *files)
    needed = set(re.findall(r"NEEDED +(\S+)", headers)) - {file.name for file in files}
    assert {name for name in needed if not GLIBC_PARTS.match(name)} == {
        "libgcc_s.so.1",  # which manylinux takes for granted
        "libmpi.so.40",
    }
    assert max(map(int, re.findall(r" GLIBC_2\.(\d+)", headers))) <= 17
    for path in re.findall(r"R(?:UN)?PATH +(.*)", headers):
        assert all(entry.startswith("$ORIGIN") for entry in path.split(":"))


def test_openssl_reads_no_folder_that_a_user_could_make(programs):
    (library,) = programs.parent.glob("lib/*/site-packages/trackgrad.libs/libcrypto*")
    folders = re.findall(rb'(?:OPENSSL|MODULES)DIR: "(/[^/]*)', library.read_bytes())
    assert folders == [b"/nonexistent"] * 2


def test_each_bundled_library_has_its_licence():
    files = zipfile.Path(WHEEL)
    (metadata,) = (each for each in files.iterdir() if each.name.endswith(".dist-info"))
    listed = (metadata / "licenses/BUNDLED.txt").read_text()
    packages = dict(re.findall(r"^(lib\S+)\n  Package: (\S+)", listed, re.M))
    bundled = {re.match(r"\w+", each.name)[0] for each in (files / "trackgrad.libs").iterdir()}
    assert {re.match(r"\w+", name)[0] for name in packages} == bundled | {"libz", "libexpat"}
    for package in packages.values():
        assert list((metadata / "licenses" / package).iterdir())


def test_the_command_runs_alone_and_across_ranks(programs):
    train = [programs / "trackgrad", "train", "--problem", "quadratic:dim=4,zeta=1", "--json"]
    for launcher, ranks in (([], 1), ([*MPIRUN, "-n", 2], 2)):
        result = json.loads(run(*launcher, *train))
        assert (result["status"], result["ranks"]) == ("converged", ranks)


def test_a_closed_pipe_ends_the_command_quietly(programs):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([programs / "trackgrad", "methods"], stdout=writer)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE


@pytest.mark.parametrize("order", ["trackgrad, ssl, numpy, torch", "ssl, numpy, torch, trackgrad"])
def test_it_works_beside_other_copies_of_its_libraries(programs, tmp_path, order):
    script = Path(__file__).with_name("beside_others.py").read_text()
    run(programs / "python", "-c", f"import {order}\n{script}", cwd=tmp_path)


def test_the_quickstart(programs):
    assert "Fit converged" in run(programs / "python", ROOT / "examples/quickstart.py")

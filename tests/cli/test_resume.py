"""Checkpoints through the command line: kills, signals, other rank counts and damage."""

import random
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import ROOT

NOISY = ["--problem", "quadratic:dim=500,sigma=1,zeta=1", "--network", "ring:12", "--step", 0.01]


def train(iterations, out, *more):
    return ["train", *NOISY, "--tolerance", 0, "--iterations", iterations, "--out", out, *more]


def nodes(folder):
    return (folder / "nodes.npy").read_bytes()


def start(trackgrad, arguments, checkpoint):
    """Starts a run, and returns once it has written a checkpoint of its own."""
    before = checkpoint.stat().st_mtime_ns if checkpoint.exists() else None
    process = subprocess.Popen(
        trackgrad.command(*arguments), cwd=trackgrad.folder, stdout=subprocess.PIPE, text=True
    )
    while not checkpoint.exists() or checkpoint.stat().st_mtime_ns == before:
        assert process.poll() is None
        time.sleep(0.002)
    return process


def test_twenty_kills_change_nothing(trackgrad, tmp_path):
    moments, folder, torn = random.Random(3), tmp_path / "killed", 0
    command = train(10**6, folder, "--checkpoint-every", 3, "--resume")
    for _ in range(20):
        with start(trackgrad, command, folder / "checkpoint.bin") as process:
            time.sleep(moments.uniform(0, 0.02))
            process.kill()
        drafts = len(list(folder.glob("*.draft")))
        assert drafts <= 1
        torn += drafts
    assert torn > 0

    with start(trackgrad, command, folder / "checkpoint.bin") as process:
        process.send_signal(signal.SIGTERM)
        process.communicate()
    reached = int(np.loadtxt(folder / "metrics.csv", delimiter=",", skiprows=1, usecols=0)[-1])
    trackgrad(*train(reached + 50, folder, "--resume"))
    trackgrad(*train(reached + 50, "unbroken"))
    assert nodes(folder) == nodes(tmp_path / "unbroken")


def test_a_run_moves_between_rank_counts(trackgrad, tmp_path):
    for iterations, ranks in [(10, None), (20, 3), (30, 2), (40, None)]:
        trackgrad(*train(iterations, "moved", "--checkpoint-every", 10, "--resume"), ranks=ranks)
    trackgrad(*train(40, "unbroken"))
    assert nodes(tmp_path / "moved") == nodes(tmp_path / "unbroken")


def test_changed_data_and_settings_are_refused(trackgrad, tmp_path):
    data = tmp_path / "data.svm"
    data.write_text("1 1:2\n-1 1:3\n1 2:1\n-1 2:4\n")
    command = ["train", data, "--out", ".", "--checkpoint-every", 5, "--tolerance", 0, "--resume"]
    trackgrad(*command, "--iterations", 10, "--network", "ring:4")
    assert "network" in trackgrad.refusal(*command, "--network", "path:4")
    assert "l2" in trackgrad.refusal(*command, "--network", "ring:4", "--l2", 0.5)
    data.write_text("1 1:2\n-1 1:3\n1 2:1\n-1 2:5\n")
    assert "data was" in trackgrad.refusal(*command, "--network", "ring:4")


@pytest.fixture
def earlier(trackgrad, tmp_path):
    """A folder with a finished run and its checkpoint, and a function that reads all its files."""
    trackgrad(*train(10, ".", "--checkpoint-every", 10))
    return lambda: {path.name: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_corrupt_checkpoint_destroys_nothing(trackgrad, tmp_path, earlier):
    damaged = bytearray(earlier()["checkpoint.bin"])
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "checkpoint.bin").write_bytes(damaged)
    before = earlier()
    assert "checkpoint.bin is corrupt" in trackgrad.refusal(*train(20, ".", "--resume"))
    assert earlier() == before


def test_a_full_disk_destroys_nothing(trackgrad, earlier):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    before = earlier()
    command = train(30, ".", "--checkpoint-every", 10, "--resume")
    result = trackgrad(*command, status=1, preexec_fn=limit_files)
    assert "cannot write ./checkpoint.bin" in result.stderr
    assert earlier() == before


def test_a_version_1_checkpoint_still_resumes(trackgrad, tmp_path):
    """The stored file came from this command with --iterations 5. Never write it again: a change
    that it cannot follow needs a new format version."""
    shutil.copytree(ROOT / "tests/data/checkpoint-1", tmp_path, dirs_exist_ok=True)
    command = ["train", "data.csv", "--method", "tracking.method", "--network", "ring:4"]
    resumed = trackgrad.json(*command, "--out", ".", "--resume")
    assert "Resumed from the checkpoint of iteration 5." in resumed["notes"]
    assert resumed["status"] == "converged"
    assert resumed["objective"] == pytest.approx(trackgrad.json(*command)["objective"], rel=1e-9)


def test_version_1_resumes_once_its_columns_are_read_as_they_were(trackgrad, tmp_path):
    """0.1.0 wrote the stored file, with zip as a number and paid as two categories."""
    for name in ("checkpoint.bin", "flags.csv"):
        shutil.copy(ROOT / "tests/data/tables-1" / name, tmp_path)
    command = ["train", "flags.csv", "--network", "ring:2", "--step", 1e-8, "--tolerance", 0]
    command += ["--iterations", 6]
    assert "cannot resume" in trackgrad.refusal(*command, "--out", ".", "--resume")
    command += ["--numeric", "zip", "--categorical", "paid"]
    resumed = trackgrad.json(*command, "--out", ".", "--resume")
    assert "Resumed from the checkpoint of iteration 3." in resumed["notes"]
    assert resumed["objective"] == trackgrad.json(*command)["objective"]

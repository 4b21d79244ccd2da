"""Checkpoints that earlier versions wrote, those of the automatic step, and the history file.

Each .bin file in tests/data/checkpoints came from its command below with --iterations 5, and its
name starts with its format version. A .npy file holds the nodes that 0.1.0 had after 12 iterations.
Never write these again: a change that they cannot follow needs a new format version."""

import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from linear_problem import Problem, mild_problem

STORED = ROOT / "tests/data/checkpoints"


def resume_stored(trackgrad, name, words):
    checkpoint = shutil.copy(STORED / f"{name}.bin", trackgrad.folder / "checkpoint.bin")
    assert checkpoint.read_bytes()[8] == int(name[0])
    data, *more = words.split()
    command = ["train", STORED / data, "--network", "path:3", "--split", "sorted", *more]
    summary = trackgrad.json(*command, "--out", ".", "--resume")
    assert "Resumed from the checkpoint of iteration 5." in summary["notes"]
    assert metrics(trackgrad.folder)["iteration"][:2].tolist() == [0, 5]
    assert checkpoint.read_bytes()[8] == 2
    return summary


def metrics(folder):
    return np.genfromtxt(folder / "metrics.csv", delimiter=",", names=True)


@pytest.mark.parametrize(
    "name, words",
    [
        ("1-numeric", "plain.csv --step 0.3"),
        ("1-numeric-f32", "plain.csv --step 0.3 --precision f32 --batch 4"),
        ("1-numeric-preconditioned", "plain.csv --step 0.2 --precondition full --method nids"),
        ("1-numeric-unused", "unused.txt --step 0.3 --precision f32"),
        ("1-momentum-gt", "plain.csv --step 0.05 --method momentum-gt"),
        ("1-k-gt", "plain.csv --step 0.05 --method k-gt"),
        ("2-numeric", "plain.csv --step 0.3"),
    ],
)
def test_a_numeric_step_resumes_to_the_released_iterates(trackgrad, tmp_path, name, words):
    resume_stored(trackgrad, name, f"{words} --tolerance 0 --iterations 12")
    nodes, expected = np.load(tmp_path / "nodes.npy"), np.load(STORED / f"1{name[1:]}.npy")
    assert nodes.dtype == expected.dtype
    rounding = 50 * float(np.finfo(nodes.dtype).eps)  # instruction sets round differently
    assert nodes == pytest.approx(expected, abs=rounding)


@pytest.mark.parametrize(
    "name, words, model",
    [
        ("1-offsets", "offsets.csv", "least-squares"),
        ("1-stamps-f32", "stamps.csv --precision f32", "logistic"),
        ("1-l1", "plain.csv --l1 0.02", "logistic"),
        ("2-stamps", "stamps.csv", "logistic"),
    ],
)
def test_an_automatic_step_resumes_to_the_optimum(trackgrad, tmp_path, name, words, model):
    summary = resume_stored(trackgrad, name, words)
    assert summary["status"] == "converged"
    assert name[0] == "2" or any("starts afresh" in note for note in summary["notes"])
    table = np.loadtxt(STORED / words.split()[0], delimiter=",", skiprows=1)
    problem = Problem(table[:, :-1], table[:, -1], model, summary["l2"], summary["l1"])
    accuracy = 1e-5 if "f32" in words else 1e-9
    assert problem.value_of(tmp_path) == pytest.approx(problem.least(), rel=accuracy)

    # It went on from the stored point, and not from 0 or from that point in other variables.
    objectives = metrics(tmp_path)["objective"]
    assert objectives[2] < 1.05 * objectives[1] < objectives[0]


@pytest.mark.parametrize(
    "model, words",
    [
        ("logistic", ""),
        ("softmax", "--precision f32"),
        ("huber", "--l1 0.01"),
        ("least-squares", "--precondition diagonal"),
        ("logistic", "--batch 4"),
    ],
)
def test_a_cut_automatic_run_ends_with_the_same_bits(trackgrad, tmp_path, model, words):
    problem = mild_problem(model)
    problem.a[:, 1] += 1e9
    problem.a[7, 0] = 1 if "batch" in words else 1e4
    command = [*problem.arguments(tmp_path), *words.split(), "--split", "sorted"]
    whole = trackgrad.json(*command, "--out", "whole")
    command += ["--out", "cut", "--resume"]
    for iterations in 1, whole["iterations"] // 7, whole["iterations"] // 2:
        trackgrad(*command, "--iterations", iterations, status=None)
    cut = trackgrad.json(*command)
    assert cut["notes"] == [f"Resumed from the checkpoint of iteration {iterations}."]
    for key in "iterations", "relative_error", "step", "first_step", "step_changes", "refreshes":
        assert cut[key] == whole[key]
    assert (tmp_path / "cut/nodes.npy").read_bytes() == (tmp_path / "whole/nodes.npy").read_bytes()


def logged_run(trackgrad, iterations, out, **options):
    words = "--problem quadratic:dim=3,sigma=1 --network ring:4 --step 0.01 --log-every 1"
    words += f" --checkpoint-every 500 --resume --iterations {iterations} --out {out}"
    return trackgrad.json("train", *words.split(), **options)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_long_history_survives_in_a_small_checkpoint(trackgrad, tmp_path, ranks):
    sizes = []
    for iterations in 1020, 1700, 8000:
        logged_run(trackgrad, iterations, "cut", ranks=ranks if iterations == 8000 else None)
        sizes.append((tmp_path / "cut/checkpoint.bin").stat().st_size)
    assert max(sizes) == sizes[0]
    logged_run(trackgrad, 8000, "whole")
    cut, whole = metrics(tmp_path / "cut"), metrics(tmp_path / "whole")
    assert cut["iteration"].tolist() == list(range(8001))
    for column in "objective", "consensus_error", "bytes_sent":
        assert (cut[column] == whole[column]).all()


@pytest.mark.parametrize("damage", ["missing", "short", "changed"])
def test_a_lost_history_costs_only_its_rows(trackgrad, tmp_path, damage):
    logged_run(trackgrad, 1700, "cut")
    history = tmp_path / "cut/checkpoint.history"
    rows = history.read_bytes()
    history.write_bytes(rows[:-1] if damage == "short" else b"?" + rows[1:])
    if damage == "missing":
        history.unlink()
    assert any(".history" in note for note in logged_run(trackgrad, 3000, "cut")["notes"])
    assert not any(".history" in note for note in logged_run(trackgrad, 3100, "cut")["notes"])
    logged_run(trackgrad, 3100, "whole")
    assert metrics(tmp_path / "cut")["iteration"].tolist() == list(range(1500, 3101))
    assert (tmp_path / "cut/nodes.npy").read_bytes() == (tmp_path / "whole/nodes.npy").read_bytes()


def test_rows_that_a_killed_run_appended_are_written_over(trackgrad, tmp_path):
    logged_run(trackgrad, 1700, ".")
    with open(tmp_path / "checkpoint.history", "ab") as history:
        history.write(b"?" * 1001)
    for iterations in 3000, 3100:
        logged_run(trackgrad, iterations, ".")
    assert metrics(tmp_path)["iteration"].tolist() == list(range(3101))


def test_a_failed_overwrite_leaves_the_earlier_history(trackgrad, tmp_path):
    logged_run(trackgrad, 1700, ".")
    before = {path: path.read_bytes() for path in tmp_path.glob("checkpoint.*")}
    words = "train --problem quadratic:dim=9000 --network ring:4 --step 0.01 --log-every 1"
    words += " --tolerance 0 --iterations 1100 --checkpoint-every 1100 --overwrite --out ."

    def leave_room_for_the_history_only():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    result = subprocess.run(
        trackgrad.command(*words.split()),
        cwd=tmp_path,
        preexec_fn=leave_room_for_the_history_only,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "cannot write ./checkpoint.bin" in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.glob("checkpoint.*")} == before


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_new_history_has_the_mode_of_its_checkpoint(trackgrad, tmp_path, mode):
    logged_run(trackgrad, 10, ".")
    (tmp_path / "checkpoint.bin").chmod(mode)
    logged_run(trackgrad, 1700, ".")
    assert (tmp_path / "checkpoint.history").stat().st_mode & 0o777 == mode

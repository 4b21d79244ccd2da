"""The train command: its summary, its files, its exit statuses and how it stops."""

import html
import json
import os
import pty
import re
import resource
import select
import shlex
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

QUADRATIC = ("train", "--problem", "quadratic:dim=20,zeta=1,mu=0.1")
ENDLESS = ("--iterations", "1e11", "--tolerance", 0, "--threads", 1)
FILES = {"model.json", "nodes.npy", "metrics.csv", "report.html"}


@pytest.fixture
def fruit(tmp_path):
    """A table with a text feature, text labels and two missing cells."""
    random = np.random.default_rng(0)
    size, colour = random.normal(5, 2, 90), random.choice(["red", "green"], 90)
    ripe = size + 2 * (colour == "red") + random.normal(0, 2, 90) > 6
    frame = pd.DataFrame({"size": size, "colour": colour, "state": np.where(ripe, "ripe", "hard")})
    frame.loc[[3, 8], "size"] = np.nan
    frame.to_csv(tmp_path / "fruit.csv", index=False)
    return frame


def contents(folder):
    """All files but the report's figures."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".svg"}


def test_the_summary_shows_what_was_inferred(trackgrad, tmp_path, fruit):
    result = trackgrad("train", "fruit.csv", "--test", "fruit.csv")
    fields = {line[:15].strip(): line[16:] for line in result.stdout.splitlines()}
    ripe = (fruit.state == "ripe").sum()
    assert fields["data"].startswith("90 rows, 3 features")
    assert fields["label"] == "state, for classification"
    assert fields["classes"] == f"hard ({90 - ripe} rows), ripe ({ripe} rows)"
    assert fields["missing cells"].startswith("2 filled")
    assert fields["model"].startswith("logistic")
    assert fields["status"].startswith("converged after")
    assert fields["test accuracy"].endswith("%")
    assert "--out" in fields["files"]
    assert "\x1b" not in result.stderr
    assert set(contents(tmp_path)) == {"fruit.csv"}


def test_no_number_ends_in_a_point(trackgrad, tmp_path):
    rows = "".join(f"{k},{2720 * k + (-1) ** k}\n" for k in range(-20, 22))
    (tmp_path / "line.csv").write_text("x,y\n" + rows)
    for extra in (["--l2=0"], ["--inference"]):
        printed = trackgrad("train", "line.csv", "--test=line.csv", "--out=run", *extra).stdout
        report = (tmp_path / "run/report.html").read_text()
        assert " 2720" in printed and " 1360" in printed and ">2720<" in report
        assert not re.search(r"\d\.(?: |$)", printed, re.M) and not re.search(r"\d\.</td", report)


def test_json_and_files_agree(trackgrad, tmp_path, fruit):
    summary = trackgrad.json("train", "fruit.csv", "--network", "ring:5", "--out", "a/b")
    folder = tmp_path / "a/b"
    assert set(contents(folder)) == FILES
    assert summary["status"] == "converged"
    assert (summary["nodes"], summary["rows"], summary["features"]) == (5, 90, 3)
    assert summary["step"] > 0 and summary["loop_seconds"] > 0
    last = pd.read_csv(folder / "metrics.csv").iloc[-1]
    assert last.iteration == summary["iterations"]
    for key in ("objective", "gradient_norm", "consensus_error"):
        assert last[key] == pytest.approx(summary[key], rel=1e-9, abs=0)
    (layer,) = json.loads((folder / "model.json").read_text())["layers"]
    mean = np.load(folder / "nodes.npy").mean(axis=0)
    assert mean == pytest.approx([*layer["weights"][0], *layer["intercepts"]], rel=1e-12)


def test_the_report_shows_a_command_that_a_shell_reads_back(trackgrad, tmp_path):
    words = [*QUADRATIC, "--out", "it's <b>$HOME"]
    trackgrad(*words)
    page = (tmp_path / words[-1] / "report.html").read_text()
    command = html.unescape(re.search(r"trackgrad train --problem[^<]*", page)[0])
    assert shlex.split(command) == ["trackgrad", *words]


def test_a_step_that_is_too_large_stops_early_and_writes_no_model(trackgrad, tmp_path, fruit):
    words = ("train", "fruit.csv", "--label", "size", "--missing", "drop", "--step", 50)
    summary = trackgrad.json(*words, "--iterations", "1e9", "--out", "run", status=3)
    assert summary["status"] == "diverged" and summary["iterations"] < 5000
    assert set(contents(tmp_path / "run")) == {"metrics.csv", "report.html"}
    assert re.search("^advice: .*step", trackgrad(*words, status=3).stderr, re.M)


def test_a_tolerance_out_of_reach_takes_bounded_work(trackgrad, fruit):
    summary = trackgrad.json("train", "fruit.csv", "--tolerance", 1e-300, status=4)
    assert summary["status"] == "not_converged" and summary["advice"]


def test_too_few_iterations_still_give_a_model(trackgrad, tmp_path, fruit):
    result = trackgrad("train", "fruit.csv", "--iterations", 2, "--out", "run", status=4)
    assert "not converged after 2 iterations" in result.stdout
    assert set(contents(tmp_path / "run")) == FILES


def test_margins_of_a_thousand_stay_finite(trackgrad, tmp_path):
    """One step of size 1 from 0 gives x = 1000/4, so margins reach 250,000 on either side."""
    (tmp_path / "far.txt").write_text("1 1:1000\n1 1:1000\n-1 1:-1000\n-1 1:1000\n")
    summary = trackgrad.json(
        *("train", "far.txt", "--network", "ring:1", "--step", 1, "--l2", 0, "--no-intercept"),
        *("--iterations", 1, "--tolerance", 0),
        status=None,
    )
    assert summary["objective"] == pytest.approx(250_000 / 4)
    assert summary["gradient_norm"] == pytest.approx(1000 / 4)


@pytest.mark.parametrize(
    "only_chance",
    [
        ("--split", "iid"),
        ("--split", "contiguous", "--network", "regular:10,3"),
        ("--split", "contiguous", "--model", "mlp:4", "--batch", "full"),
        ("--split", "contiguous", "--batch", 2),
    ],
)
def test_the_seed_governs_split_graph_start_and_batches(trackgrad, tmp_path, fruit, only_chance):
    def nodes(seed):
        run = ("--step", 0.01, "--iterations", 5, "--tolerance", 0, "--out", "run")
        trackgrad("train", "fruit.csv", *only_chance, *run, "--seed", seed)
        return (tmp_path / "run/nodes.npy").read_bytes()

    assert nodes(1) == nodes(1) != nodes(2)


@pytest.mark.parametrize(
    "words",
    [
        ("wide.txt",),
        ("--problem", "quadratic:dim=2", "--network", "ring:1e12"),
        ("--problem", "quadratic:dim=1e12"),
    ],
)
def test_absurd_sizes_are_refused_with_the_limit(trackgrad, tmp_path, words):
    (tmp_path / "wide.txt").write_text(f"1 {2**40}:1\n-1 1:1\n")
    assert re.search("limit|at most|from 1 to", trackgrad.refusal("train", *words))


def test_a_huge_complete_graph_needs_no_list_of_edges(trackgrad):
    problem = ("--problem", "quadratic:dim=1", "--step", 1, "--iterations", 1, "--tolerance", 0)
    assert trackgrad.json("train", *problem, "--network", "complete:1000000")["p"] == 1


def test_an_unwritable_folder_is_found_before_training(trackgrad, tmp_path):
    (tmp_path / "file").touch()
    assert "file/run" in trackgrad(*QUADRATIC, *ENDLESS, "--out", "file/run", status=1).stderr


def test_a_failed_write_leaves_the_earlier_files(trackgrad, tmp_path, fruit):
    trackgrad("train", "fruit.csv", "--out", "run")
    before = contents(tmp_path / "run")
    result = trackgrad(
        *("train", "fruit.csv", "--l2", 1, "--out", "run"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        status=1,
    )
    assert "cannot write run/" in result.stderr
    assert "converged" in result.stdout and "model.json" not in result.stdout
    assert contents(tmp_path / "run") == before


def wait_until_it_catches_signals(process):
    for _ in range(3000):
        caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())
        if int(caught[1], 16) >> (signal.SIGTERM - 1) & 1:
            return
        time.sleep(0.01)
    pytest.fail("the run did not start")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_and_keeps_its_work(trackgrad, tmp_path, fruit, number):
    command = trackgrad.command("train", "fruit.csv", *ENDLESS, "--out", "run", "--json")
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            wait_until_it_catches_signals(process)
            process.send_signal(number)
            printed, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 128 + number
    assert json.loads(printed)["status"] == "interrupted"
    assert set(contents(tmp_path / "run")) >= FILES


def test_a_terminal_gets_a_bar_that_is_wiped_at_the_end(trackgrad):
    screen, terminal = pty.openpty()
    command = trackgrad.command(*QUADRATIC, *ENDLESS)
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as process:
        shown = b""
        try:
            while b"consensus error" not in shown and select.select([screen], [], [], 60)[0]:
                had_bar = b"objective" in shown
                shown += os.read(screen, 4096)
                if b"objective" in shown and not had_bar:
                    process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    bars, summary = shown.rsplit(b"\r\x1b[K", 1)
    assert re.match(rb"\r\[ {20}\] +0%  iteration \d+  objective ", bars)
    assert b"interrupted after" in summary


def test_only_one_rank_prints(trackgrad, fruit):
    assert trackgrad.json("train", "fruit.csv", ranks=2)["ranks"] == 2


@pytest.mark.parametrize("words", [("--stpe", 1), ("absent.csv",)])
def test_ranks_give_one_message(trackgrad, words):
    assert trackgrad.refusal("train", *words, ranks=2).count("trackgrad: ") == 1


def test_a_run_beyond_the_memory_is_told_what_sets_the_limit(trackgrad):
    if b"__asan_init" in Path(trackgrad.command()[0]).read_bytes():
        pytest.skip("AddressSanitizer cannot start under a memory cap")
    said = trackgrad.refusal(
        *("train", "--problem", "quadratic:dim=10000000"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    assert "more than the memory limit of 1 GB, which `ulimit -v` sets" in said

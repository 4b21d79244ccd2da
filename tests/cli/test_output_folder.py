"""An output folder holds one run's files, and nothing of value is destroyed by accident."""

import contextlib
import json
import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import time

import numpy as np
import pytest

ENDLESS = ["--tolerance", 0, "--iterations", 10**11]
TRAIN = ["train", "data.csv", "--out", "d"]
COMPARE = ["compare", "data.csv", "--method", "gt", "--log-every", 50, "--out", "d"]
NETWORK = ["network", "ring:4", "--out", "d"]
REPRODUCE = ["reproduce", "d2-limit", "--out", "d"]


def write_table(path, seed=0):
    draw = random.Random(seed)
    rows = [(draw.gauss(0, 1), draw.gauss(0, 1)) for _ in range(40)]
    path.write_text("a,b,y\n" + "".join(f"{a},{b},{a - b + draw.random()}\n" for a, b in rows))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    write_table(tmp_path / "data.csv")
    (tmp_path / "d").mkdir()
    return tmp_path / "d"


@contextlib.contextmanager
def running(trackgrad, arguments, sign):
    """A process, from the moment that it has made the file `sign`."""
    command = trackgrad.command(*arguments)
    with subprocess.Popen(command, cwd=trackgrad.folder, stdout=subprocess.DEVNULL) as process:
        try:
            while not sign.exists():
                assert process.poll() is None
                time.sleep(0.002)
            yield process
        finally:
            process.kill()


def interrupt(trackgrad, folder, *more):
    arguments = [*TRAIN, *ENDLESS, "--checkpoint-every", 1000, *more]
    with running(trackgrad, arguments, folder / "checkpoint.bin") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130


@pytest.mark.parametrize("command", [TRAIN, COMPARE, NETWORK, REPRODUCE], ids=lambda c: c[0])
def test_a_checkpoint_is_replaced_only_on_request(trackgrad, folder, command):
    trackgrad(*TRAIN, "--checkpoint-every", 10)
    (folder / "checkpoint.pt").write_text("someone else's")
    before = files(folder)
    message = trackgrad.refusal(*command)
    assert "d/checkpoint.bin" in message
    assert "--overwrite" in message
    assert files(folder) == before

    trackgrad(*command, "--overwrite")
    trackgrad(*command[:-1], "fresh")
    assert files(folder).keys() == files(folder.parent / "fresh").keys() | {"checkpoint.pt"}


def test_a_run_that_overwrites_can_be_resumed(trackgrad, folder):
    trackgrad(*TRAIN, "--checkpoint-every", 10)
    other = [*TRAIN, "--l2", 1, "--tolerance", 0]
    trackgrad(*other, "--iterations", 5, "--checkpoint-every", 10, "--overwrite")
    notes = trackgrad.json(*other, "--iterations", 9, "--resume")["notes"]
    assert "Resumed from the checkpoint of iteration 5." in notes


def test_checkpoints_of_ranks_are_protected_too(trackgrad, folder):
    for rank in range(3):
        write_table(folder.parent / f"site{rank}.csv", rank)
    private = ["train", "site{rank}.csv", "--out", "d", "--checkpoint-every", 50]
    trackgrad(*private, ranks=3)
    before = files(folder)
    assert "--resume" in trackgrad.refusal(*private, ranks=3)
    assert "checkpoint-0.bin" in trackgrad.refusal(*TRAIN, "--resume")
    assert files(folder) == before

    (folder / "checkpoint-1.bin").chmod(0o600)
    trackgrad(*private, "--overwrite", ranks=2)
    assert sorted(path.name for path in folder.glob("check*.bin")) == [
        "checkpoint-0.bin",
        "checkpoint-1.bin",
    ]
    assert stat.S_IMODE((folder / "checkpoint-1.bin").stat().st_mode) == 0o600
    assert any("Resumed" in note for note in trackgrad.json(*private, "--resume", ranks=2)["notes"])

    (folder / "checkpoint-0.next").mkdir()  # rank 0 fails, so rank 1's file stays pending
    assert trackgrad(*private, "--overwrite", ranks=2, status=None).returncode != 0
    assert stat.S_IMODE((folder / "checkpoint-1.next").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("name", "content", "command"),
    [
        ("metrics.csv", None, ["train", "d/metrics.csv"]),
        ("metrics.csv", None, ["train", "link.csv"]),
        ("metrics.csv", None, ["train", "data.csv", "d/../d/metrics.csv"]),
        ("metrics.csv", None, ["train", "data.csv", "--test", "d/metrics.csv"]),
        ("metrics.csv", "0 1\n", ["train", "data.csv", "--network", "matching:d/metrics.csv"]),
        ("metrics.csv", ".5 .5\n.5 .5\n", ["train", "data.csv", "--weights", "d/metrics.csv"]),
        (
            "model.json",
            "iterate\n  x = W(x - step * grad(x))\n",
            ["train", "data.csv", "--method", "d/model.json"],
        ),
        ("runs.csv", None, ["compare", "d/runs.csv"]),
        ("runs.csv", "0 1\n", ["compare", "data.csv", "--network", "sequence:d/runs.csv"]),
        ("weights.mtx", "0 1\n", ["network", "d/weights.mtx"]),
        ("weights.mtx", ".5 .5\n.5 .5\n", ["network", "ring:2", "--weights", "d/weights.mtx"]),
    ],
)
def test_an_input_is_never_overwritten(trackgrad, folder, name, content, command):
    (folder / name).write_text(content or (folder.parent / "data.csv").read_text())
    (folder.parent / "link.csv").symlink_to(folder / name)
    before = files(folder)
    assert f"d/{name} is an input" in trackgrad.refusal(*command, "--out", "d", "--overwrite")
    assert files(folder) == before


def test_the_input_of_another_rank_is_never_overwritten(trackgrad, folder):
    for rank in range(2):
        (folder.parent / f"d{rank}").mkdir()
        write_table(folder.parent / f"d{rank}/metrics.csv", rank)
    message = trackgrad.refusal("train", "d{rank}/metrics.csv", "--out", "d1", ranks=2)
    assert "d1/metrics.csv is an input" in message


def test_another_command_takes_a_folder_only_on_request(trackgrad, folder):
    trackgrad(*NETWORK)
    before = files(folder)
    command = [*TRAIN, "--weights", "d/weights.mtx"]
    assert "'trackgrad network'" in trackgrad.refusal(*command)
    assert files(folder) == before
    trackgrad(*command, "--overwrite")
    assert files(folder).keys() & before.keys() == {"report.html", "weights.mtx"}  # its input
    for other in (COMPARE, REPRODUCE):
        assert "model.json" in trackgrad.refusal(*other)


def test_a_new_result_leaves_nothing_of_the_earlier_one(trackgrad, folder):
    (folder / "logo.svg").write_text("<svg/>")
    trackgrad(*TRAIN, "--test", "data.csv")
    with_test = files(folder).keys()
    assert trackgrad.json(*TRAIN)["saved"] == "here"
    trackgrad(*TRAIN[:-1], "fresh")
    assert set(os.listdir(folder)) == files(folder.parent / "fresh").keys() | {"logo.svg"}
    assert files(folder).keys() < with_test


def test_an_unfinished_run_leaves_a_finished_one_whole(trackgrad, folder):
    trackgrad(*TRAIN)
    before = files(folder)
    assert trackgrad.json(*TRAIN, "--step", 1e6, status=3)["saved"] is None
    assert set(os.listdir(folder)) == before.keys()

    result = trackgrad(*TRAIN, "--iterations", 2, status=4, ranks=2)
    assert "in d/unfinished" in result.stdout
    aside = json.loads((folder / "unfinished/model.json").read_text())
    assert aside["training"]["status"] == "not_converged"
    assert files(folder) == before

    interrupt(trackgrad, folder)
    after = files(folder)
    assert "checkpoint.bin" in after
    assert {name: after[name] for name in after if not name.startswith("checkpoint")} == before


def test_a_result_replaces_one_that_got_no_further(trackgrad, folder):
    def stored():
        training = json.loads((folder / "model.json").read_text())["training"]
        return training["status"], training["iterations"]

    trackgrad(*TRAIN, "--step", 1e6, status=3)
    assert {"metrics.csv", "report.html"} <= files(folder).keys()
    interrupt(trackgrad, folder)
    assert stored()[0] == "interrupted"
    for iterations in (3, 2):
        trackgrad(*TRAIN, "--overwrite", "--iterations", iterations, status=4)
        assert stored() == ("not_converged", iterations)


def test_a_comparison_that_is_cut_short_leaves_the_earlier_one_whole(trackgrad, folder):
    trackgrad(*COMPARE)
    before = files(folder)
    with running(trackgrad, [*COMPARE, *ENDLESS], folder / ".trackgrad-lock-0") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert files(folder) == before
    assert (folder / "unfinished/runs.csv").exists()


@pytest.mark.parametrize("command", [TRAIN, COMPARE, NETWORK], ids=lambda c: c[0])
def test_a_failed_write_leaves_the_earlier_result_whole(trackgrad, folder, command):
    trackgrad(*command)
    before = files(folder)
    assert max(before, key=lambda name: len(before[name])) == "report.html"  # the last to come

    def limit_files():
        size = len(before["report.html"]) * 3 // 4
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    other = [*command, "--weights", "lazy"]
    assert "File too large" in trackgrad(*other, status=1, preexec_fn=limit_files).stderr
    assert files(folder) == before
    (folder / "report.html").unlink()
    (folder / "report.html").mkdir()
    assert "d/report.html" in trackgrad(*other, status=1).stderr
    assert files(folder) | {"report.html": before["report.html"]} == before
    assert set(os.listdir(folder)) == before.keys()


def test_a_kill_never_mixes_two_runs(trackgrad, folder):
    def command(count):
        return [*TRAIN, "--tolerance", 0, "--iterations", count, "--network", f"ring:{count}"]

    moments = random.Random(5)
    trackgrad(*command(2))
    for count in range(3, 33):
        shutil.rmtree(folder / ".trackgrad-drafts", ignore_errors=True)
        words = trackgrad.command(*command(count))
        with subprocess.Popen(words, cwd=folder.parent, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not (folder / ".trackgrad-drafts").exists():
                pass
            time.sleep(moments.uniform(0, 0.01))
            process.kill()
        stored = json.loads((folder / "model.json").read_text())["training"]["iterations"]
        if (folder / "nodes.npy").exists():
            assert len(np.load(folder / "nodes.npy")) == stored
        if (folder / "metrics.csv").exists():
            assert (folder / "metrics.csv").read_text().split()[-1].startswith(f"{stored},")
    (folder / ".trackgrad-drafts").mkdir(exist_ok=True)
    (folder / ".trackgrad-drafts/left.svg").touch()
    trackgrad(*command(2))
    assert not list(folder.glob(".*")) + list(folder.glob("left.svg"))


def test_one_run_at_a_time(trackgrad, folder):
    (folder.parent / "alias").symlink_to(folder)
    with running(trackgrad, [*TRAIN, *ENDLESS], folder / ".trackgrad-lock-0"):
        time.sleep(0.05)  # the file is made just before it is locked
        for command in (TRAIN, COMPARE, NETWORK, REPRODUCE, [*TRAIN[:-1], "alias/", "--resume"]):
            assert "another run" in trackgrad.refusal(*command, "--overwrite")
        assert "another run" in trackgrad.refusal(*TRAIN, ranks=2)
    trackgrad(*TRAIN)  # the killed run holds nobody up


def test_modes_and_links_are_kept(trackgrad, folder):
    command = [*TRAIN, "--checkpoint-every", 10, "--overwrite"]
    trackgrad(*command)
    store = folder.parent / "store"
    store.mkdir()
    for name in ("model.json", "checkpoint.bin"):
        (folder / name).rename(store / name)
        (folder / name).symlink_to(f"../store/{name}")
    (folder / "nodes.npy").unlink()
    (folder / "nodes.npy").symlink_to(store / "not-yet.npy")
    private = [path for path in folder.iterdir() if path.exists()]
    for path in private:
        path.chmod(0o600)
    before = files(store)

    trackgrad(*command, "--l2", 1)
    assert {stat.S_IMODE(path.stat().st_mode) for path in private} == {0o600}
    assert sum(path.is_symlink() for path in folder.iterdir()) == 3
    assert files(store).keys() == before.keys() | {"not-yet.npy"}
    assert all(files(store)[name] != before[name] for name in before)


def test_a_link_to_a_pipe_is_written_through(trackgrad, folder):
    pipe = folder.parent / "pipe"
    os.mkfifo(pipe)
    (folder / "weights.mtx").symlink_to(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    trackgrad(*NETWORK)
    assert os.read(reader, 14) == b"%%MatrixMarket"
    os.close(reader)
    assert pipe.is_fifo()

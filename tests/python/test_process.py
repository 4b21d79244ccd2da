"""Living in a Python process: signals, threads, fork and other libraries."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trackgrad

ENDLESS = {"step": 1e-3, "tolerance": 0, "iterations": 10**11}
PROBLEM = "quadratic:dim=50,sigma=1"


def ctrl_c_soon():
    """Waits for a run to take charge of Ctrl-C. This thread can only run if the GIL is free."""

    def press():
        deadline = time.monotonic() + 2
        while signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            time.sleep(0.01)
            if time.monotonic() > deadline:  # a comparison leaves the handler as it is
                break
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press).start()


@pytest.mark.parametrize(
    "run",
    [
        lambda out: trackgrad.train(problem=PROBLEM, out=out, **ENDLESS),
        lambda out: trackgrad.minimize(np.sin, [1.0], out=out, **ENDLESS),
    ],
)
def test_ctrl_c_ends_a_run_with_its_result_and_files(tmp_path, run):
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt) as caught:
        run(tmp_path)
    assert caught.value.result.status == "interrupted"
    assert np.array_equal(np.load(tmp_path / "nodes.npy"), caught.value.result.node_x)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_ends_a_comparison():
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt) as caught:
        trackgrad.compare(problem=PROBLEM, **ENDLESS)
    assert caught.value.result.runs[0]["status"] == "interrupted"


def test_a_handler_that_raises_is_never_lost():
    def ring(number, frame):
        raise TimeoutError

    def gradient(x):
        """The clock starts here, since Python drops what is raised in a finalizer of the set-up."""
        if armed:
            signal.setitimer(signal.ITIMER_VIRTUAL, armed.pop())
        return x

    before = signal.signal(signal.SIGVTALRM, ring)
    gc.disable()
    try:
        for _ in range(25):
            armed = [0.003]
            with pytest.raises(TimeoutError):
                trackgrad.minimize(gradient, np.ones(500), **ENDLESS | {"iterations": 10**5})
    finally:
        gc.enable()
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR1"])
def test_a_schedulers_signal_leaves_a_checkpoint(python, tmp_path, name):
    code = f"""if True:
        import signal, trackgrad
        def end(now):
            signal.raise_signal(signal.{name})
        trackgrad.train(problem="{PROBLEM}", out="run", callback=end, callback_every=17)
    """
    python(code, status=-signal.Signals[name])
    fit = trackgrad.train(problem=PROBLEM, out=tmp_path / "run", resume=True, iterations=20)
    assert any("iteration 17" in note for note in fit.notes)


def test_runs_on_several_threads_share_a_network(two_classes):
    network = trackgrad.Network("regular:12,3", weights="fastest")

    def run(seed):
        return trackgrad.train(*two_classes, network=network, seed=seed).x

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(run, range(8))), list(map(run, range(8))))


def test_fork_after_a_threaded_run(python):
    code = """if True:
        import multiprocessing, trackgrad
        def run(_):
            problem = "quadratic:dim=2000,sigma=1"
            fit = trackgrad.train(problem=problem, network="ring:64", iterations=5, threads=2)
            return fit.threads, fit.x.tobytes()
        first = run(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(run, range(2)).get(60) == [first, first]
        assert first[0] == 2 and run(0) == first
    """
    python(code)


def test_importing_needs_only_numpy(python):
    code = "import sys, trackgrad; print(*sys.modules)"
    optional = {"scipy", "pandas", "matplotlib", "networkx", "sklearn", "torch", "mpi4py"}
    assert not optional & set(python(code).stdout.split())


@pytest.mark.parametrize("order", ["trackgrad, torch", "torch, trackgrad"])
def test_other_libraries_change_no_bit(python, command, tmp_path, order):
    rng = np.random.default_rng(0)
    table = np.column_stack([rng.standard_normal((3000, 60)), rng.integers(0, 3, 3000)])
    np.save(tmp_path / "data.npy", table)
    code = f"""if True:
        import {order}, numpy as np, sklearn.cluster, threadpoolctl
        table = np.load("data.npy")
        def others():
            sklearn.cluster.KMeans(2, max_iter=1).fit(table)
            assert np.allclose(table.T @ table, torch.tensor(table).T @ torch.tensor(table))
            return torch.get_num_threads(), threadpoolctl.threadpool_info()
        before = others()
        fit = trackgrad.train(table[:, :-1], table[:, -1], network="regular:10,3", threads=2)
        assert others() == before
        np.save("ours.npy", fit.node_x)
    """
    python(code)
    command("train", "data.npy", "--network", "regular:10,3", "--out", "theirs")
    assert np.array_equal(np.load(tmp_path / "ours.npy"), np.load(tmp_path / "theirs/nodes.npy"))

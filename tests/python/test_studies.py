"""compare and bounds."""

import pickle

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import trackgrad


def test_a_comparison_holds_the_runs_of_train(tmp_path, two_classes):
    common = {"split": "sorted", "iterations": 50, "tolerance": 0, "batch": 5, "step": 0.1}
    networks = {"ring": "ring:6", "$wheel$": nx.wheel_graph(6)}
    result = trackgrad.compare(
        *two_classes, method=["gt", "dsgd"], network=networks, seeds=2, out=tmp_path, **common
    )
    result = pickle.loads(pickle.dumps(result))
    assert (len(result.settings), len(result.runs)) == (4, 8)
    for run, history in zip(result.runs, result.histories):
        setting = {"method": run["method"], "network": networks[run["network"]]}
        fit = trackgrad.train(*two_classes, seed=run["seed"], **setting, **common)
        assert run["objective"] == history["objective"][-1] == fit.objective
    saved, frame = pd.read_csv(tmp_path / "runs.csv"), result.to_frame()
    assert frame.method.tolist() == saved.method.tolist()
    assert frame.gap.to_numpy() == pytest.approx(saved.gap.to_numpy())
    assert "dsgd, $wheel$" in repr(result)
    axes = result.plot()
    assert (len(axes.lines), len(axes.get_legend().texts), axes.get_ylabel()) == (8, 4, "gap")
    plt.close("all")


def test_any_keyword_may_be_a_list(two_classes):
    result = trackgrad.compare(
        *two_classes,
        method=["dsgd", "momentum-gt"],
        param={"beta": [0.5, 0.9]},
        l2={"weak": 0.01, "strong": 1},
        batch=np.array([2, 8]),
        seed=range(3, 5),
        iterations=40,
    )
    assert (len(result.settings), result.seeds) == (12, 2)
    run = result.runs[-1]
    assert result.settings[-1]["label"] == "momentum-gt, strong, batch 8, beta=0.9"
    own = {key: run[key] for key in ("method", "l2", "batch", "seed", "step", "iterations")}
    fit = trackgrad.train(*two_classes, param=run["parameters"], **own)
    assert (run["objective"], run["precondition"]) == (fit.objective, "none")
    assert set(result.to_frame().parameters) == {
        "",
        "beta=0.5 global_start=1",
        "beta=0.9 global_start=1",
    }
    legend = result.plot(x="method_gradients").get_legend().texts[-1].get_text()
    assert legend == f"momentum-gt, strong, beta=0.9, batch 8, step {run['step']:.3g}"
    plt.close("all")


def test_a_noisy_gradient_is_tuned_by_its_loss():
    """Long steps end on the plateau, where the gradient is 0 and the loss is not the least."""
    result = trackgrad.compare(
        lambda X: X * np.exp(-(X**2) / 2),
        np.ones((3, 1)),
        loss=lambda X: -np.exp(-(X[:, 0] ** 2) / 2),
        noisy=True,
        method="gt",
        iterations=40,
    )
    assert result.runs[0]["objective"] == pytest.approx(-1)


def test_divergence_and_refusal_are_results():
    result = trackgrad.compare(
        problem="quadratic:dim=3,zeta=1",
        method=("gt", "d2"),
        step=np.array([0.1, 50]),
        network=[trackgrad.Network("ring:6", drop=0.1)],
    )
    statuses = [each["status"] for each in result.settings]
    assert statuses == ["converged", "diverged", "refused", "refused"]
    assert len(result.plot().lines) == 2
    plt.close("all")


def test_compares_on_a_gradient_function():
    centre = np.arange(12.0).reshape(4, 3)
    result = trackgrad.compare(lambda X: X - centre, 0 * centre, method=["gt", "dsgd"], step=0.2)
    assert [each["status"] for each in result.settings] == ["converged", "not_converged"]
    assert "gradient_norm" in repr(result)
    with pytest.raises(ZeroDivisionError):
        trackgrad.compare(lambda X: 1 / 0, centre)
    with pytest.raises(ValueError, match="4 rows"):
        trackgrad.compare(lambda X: X, centre, network=["ring:4", "ring:9"])


def test_networks_must_agree_on_their_options():
    networks = [trackgrad.Network("ring:6", weights="lazy"), "ring:8"]
    with pytest.raises(ValueError, match="differ in `weights`"):
        trackgrad.compare(problem="quadratic:dim=3", network=networks)


def test_bounds_are_those_of_the_command_line(command):
    ours = trackgrad.bounds(network="ring:16", L=10, mu=1, sigma=2, epsilon=1e-4)
    words = ["--network=ring:16", "--L=10", "--mu=1", "--sigma=2", "--epsilon=1e-4"]
    assert ours.summary == command.json("bounds", *words)
    assert all(word in repr(ours) for word in ("strongly_convex", "noise", "logarithms"))


def test_bounds_measure_data():
    X = np.random.default_rng(0).standard_normal((80, 3))
    options = {"l2": 0.5, "no_intercept": True, "split": "contiguous"}
    result = trackgrad.bounds(X, X[:, 0] ** 2, network=nx.path_graph(4), **options)
    largest = max(np.linalg.eigvalsh(rows.T @ rows / 20)[-1] for rows in np.split(X, 4))
    assert result.constants["L"] == pytest.approx(largest + 0.5, rel=1e-3)

"""With nothing tuned, runs reach the optimum that Newton's method or scikit-learn finds."""

import os
from pathlib import Path

import numpy as np
import pytest
from hard_problems import as_arguments, hard_problem
from plain_models import least_objective, objective, write_libsvm
from sklearn.linear_model import Lasso

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def saved(folder, a, y):
    np.save(folder / "data.npy", np.c_[a, y])
    return folder / "data.npy"


@pytest.mark.parametrize("seed", range(48))
def test_hard_tables_converge(trackgrad, tmp_path, seed):
    a, y, loss, options = hard_problem(seed)
    summary = trackgrad.json("train", saved(tmp_path, a, y), *as_arguments(options))
    assert summary["status"] == "converged"
    least = least_objective(a, y, loss, options["intercept"], options["l2"])
    assert summary["objective"] == pytest.approx(least, 1e-9)


@pytest.fixture
def mild():
    rng = np.random.default_rng(5)
    a = rng.standard_normal((400, 6)) * [1, 2, 3, 1, 2, 0.5] + 1
    return a, (a @ rng.standard_normal(6) + 2 * rng.logistic(size=400) > 0) * 1.0


@pytest.mark.parametrize(
    "words, accuracy",
    [
        ("--precondition none", 1e-10),
        ("--precondition diagonal", 1e-10),
        ("--step 0.02", 1e-10),
        ("--step 0.05 --precondition full", 1e-10),
        ("--precision f32", 1e-5),
        ("--tolerance 1e-4", 1e-4),
        ("--batch 4", 1e-3),
    ],
)
def test_other_settings_reach_the_same_optimum(trackgrad, tmp_path, mild, words, accuracy):
    summary = trackgrad.json("train", saved(tmp_path, *mild), "--split", "sorted", *words.split())
    assert summary["status"] == ("finished" if "batch" in words else "converged")
    least = least_objective(*mild, "logistic", True, 1 / 400)
    assert summary["objective"] == pytest.approx(least, accuracy)


def test_a_tiny_gradient_is_not_taken_for_convergence(trackgrad, tmp_path, mild):
    a, y = mild
    a[:, 2] *= 1e-7
    words = ["--l2", 0, "--step", 0.02, "--iterations", 20000]
    assert (
        trackgrad.json("train", saved(tmp_path, a, y), *words, status=4)["status"]
        == "not_converged"
    )


def test_a_step_that_only_bounces_has_diverged(trackgrad, tmp_path, mild):
    summary = trackgrad.json("train", saved(tmp_path, *mild), "--l2", 0, "--step", 30, status=3)
    assert summary["iterations"] < 1000


@pytest.mark.parametrize("classes", [2, 3])
def test_wide_sparse_data_converges(trackgrad, tmp_path, classes):
    rng = np.random.default_rng(classes)
    a = rng.exponential(size=(200, 3000)) * (rng.random((200, 3000)) < 0.01)
    y = rng.integers(classes, size=200)
    path = write_libsvm(tmp_path / "wide.txt", a, y)
    summary = trackgrad.json("train", path, "--l2", 0.01, "--split", "sorted", "--out", "out")
    assert (summary["status"], summary["precondition"]) == ("converged", "diagonal")
    x = np.load(tmp_path / "out" / "nodes.npy").mean(0)
    loss, outputs = ("logistic", 1) if classes == 2 else ("softmax", classes)
    assert np.linalg.norm(objective(x, a, y, loss, [3000, outputs], True, 0.01, 1 / 200)[1]) < 1e-6


def test_many_classes_share_one_block(trackgrad, tmp_path):
    rng = np.random.default_rng(0)
    a, y = rng.standard_normal((900, 40)) * 10 ** rng.uniform(-1, 3, 40) + 5, np.arange(900) % 30
    words = ["--model", "softmax", "--l2", 0.01, "--network", "ring:3", "--out", "out"]
    summary = trackgrad.json("train", saved(tmp_path, a, y), *words)
    assert summary["status"] == "converged"
    x = np.load(tmp_path / "out" / "nodes.npy").mean(0)
    gradient = objective(x, a, y, "softmax", [40, 30], True, 0.01, 1 / 900)[1].reshape(30, 41)
    assert np.abs(gradient[:, :40] / np.sqrt((a * a).mean(0))).max() < 1e-6


@pytest.mark.parametrize("precondition", ["auto", "diagonal"])
def test_l1_matches_the_lasso(trackgrad, tmp_path, precondition):
    rng = np.random.default_rng(1)
    a = (rng.standard_normal((150, 12)) + rng.standard_normal((150, 1)) + 20) * 10 ** rng.uniform(
        -2, 2, 12
    )
    y = a[:, :5] @ rng.standard_normal(5) + rng.standard_normal(150)
    words = ["--l1", 0.1, "--split", "sorted", "--precondition", precondition, "--out", "out"]
    summary = trackgrad.json("train", saved(tmp_path, a, y), *words)
    lasso = Lasso(0.1, tol=1e-14, max_iter=10**6).fit(a, y)
    least = 0.5 * np.mean((lasso.predict(a) - y) ** 2) + 0.1 * np.abs(lasso.coef_).sum()
    assert summary["objective"] == pytest.approx(least, 1e-10)
    weights = np.load(tmp_path / "out" / "nodes.npy").mean(0)[:12]
    assert (weights == 0).any() and ((weights == 0) == (lasso.coef_ == 0)).all()


def test_an_mlp_fits_unscaled_values(trackgrad, tmp_path):
    rng = np.random.default_rng(2)
    u = rng.standard_normal((600, 2))
    y = 1e5 + 1e4 * np.abs(u[:, 0] - u[:, 1])  # of which a linear model explains nothing
    path = saved(tmp_path, u * [1e-3, 1e4] + [1, 1e6], y)
    summary = trackgrad.json("train", path, "--model", "mlp:16", "--split", "sorted")
    assert summary["objective"] < 0.01 * y.var() / 2


@pytest.mark.skipif(not FASHION_MNIST.exists(), reason="dataset-fashion-mnist is not installed")
@pytest.mark.skipif("sanitize" in os.environ.get("TRACKGRAD", ""), reason="minutes under ASan")
def test_fashion_mnist_sorted_by_label(trackgrad):
    words = "--model mlp:128 --network ring:16 --split sorted --batch 32 --step 0.03 --l2 0"
    words += " --iterations 5000 --precision f32"
    assert (
        trackgrad.json("train", FASHION_MNIST, *words.split(), timeout=600)["test_accuracy"] >= 0.82
    )


def test_logging_does_not_hide_a_bouncing_run(trackgrad, tmp_path, mild):
    words = ["--l2", 0, "--batch", 8, "--step", 40, "--iterations", 3000, "--log-every", 1000]
    assert trackgrad.json("train", saved(tmp_path, *mild), *words, status=3)["status"] == "diverged"


def test_a_time_stamp_among_sparse_features_counts(trackgrad, tmp_path):
    rng = np.random.default_rng(3)
    seconds = rng.integers(100, size=300)
    a = np.c_[1.7e9 + seconds, np.eye(40)[rng.integers(40, size=300)]]
    y = 1.0 * (seconds / 20 + rng.logistic(size=300) > 2.5)
    summary = trackgrad.json(
        "train", write_libsvm(tmp_path / "data.txt", a, y), "--tolerance", 1e-9
    )
    assert summary["data"]["sparse"]
    assert summary["objective"] == pytest.approx(
        least_objective(a, y, "logistic", True, 1 / 300), 1e-7
    )


def test_a_constant_feature_keeps_no_weight(trackgrad, tmp_path, mild):
    a, y = np.tile(np.c_[mild[0], np.full(400, 2024.1)], (25, 1)), np.tile(mild[1], 25)
    for precision in "f64", "f32":
        trackgrad("train", saved(tmp_path, a, y), "--precision", precision, "--out", "out")
        assert (np.load(tmp_path / "out" / "nodes.npy")[:, 6] == 0).all()


def test_an_offset_in_the_targets_does_not_loosen_the_tolerance(trackgrad, tmp_path, mild):
    y = mild[0][:, 0] + np.random.default_rng(4).standard_normal(400)
    summary = trackgrad.json("train", saved(tmp_path, mild[0], y + 1e8))
    assert summary["objective"] == pytest.approx(
        least_objective(mild[0], y, "squared", True, 1 / 400), 1e-7
    )


def test_a_tolerance_below_rounding_is_out_of_reach(trackgrad, tmp_path, mild):
    summary = trackgrad.json("train", saved(tmp_path, *mild), "--tolerance", 1e-20, status=4)
    assert summary["iterations"] < 5000


def test_momentum_shortens_a_wide_fit_and_survives_a_resume(trackgrad, tmp_path):
    rng = np.random.default_rng(6)
    a = rng.standard_normal((48, 2500)) + rng.standard_normal((48, 1))
    command = ["train", saved(tmp_path, a, 1.0 * (a[:, 0] > a[:, 1])), "--split", "sorted"]
    fast = trackgrad.json(*command, "--out", "whole")
    plain = trackgrad.json(
        *command, "--method", "push-pull"
    )  # the same recursion, without momentum
    assert fast["momentum"] > 0 == plain["momentum"]
    assert fast["objective"] == pytest.approx(plain["objective"], rel=1e-10)
    assert fast["iterations"] < plain["iterations"] / 2
    trackgrad(*command, "--iterations", 130, "--resume", "--out", "cut", status=4)
    trackgrad(*command, "--resume", "--out", "cut")
    assert np.array_equal(
        np.load(tmp_path / "cut/nodes.npy"), np.load(tmp_path / "whole/nodes.npy")
    )


@pytest.mark.parametrize(
    "network",
    ["torus:4x4", "hypercube:8", "ring:8 --weights fastest", "ring:40", "star:20", "complete:5"],
)
def test_momentum_is_stable_on_any_network(trackgrad, tmp_path, mild, network):
    a, y = mild
    a = a + 3 * a[:, :1]
    words = ["--precondition", "diagonal", "--split", "sorted", "--network", *network.split()]
    summary = trackgrad.json("train", saved(tmp_path, a, y), *words)
    assert summary["restarts"] == 0 and 0 <= summary["momentum"] < 1
    assert summary["objective"] == pytest.approx(
        least_objective(a, y, "logistic", True, 1 / 400), 1e-9
    )

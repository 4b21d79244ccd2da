"""Schedules of steps, the non-convex penalty and the nodes' own test scores, against NumPy."""

import csv
import math

import numpy as np
import pytest

SCHEDULES = {
    ("cosine", 0): lambda k: (1 + math.cos(math.pi * k / 30)) / 2,
    ("cosine:20,0.1", 5): lambda k: (
        0.1 + 0.45 * (1 + math.cos(math.pi * max(min(k, 19) - 5, 0) / 15))
    ),
    ("step:7", 0): lambda k: 0.1 ** (k // 7),
    ("step:7,0.5", 10): lambda k: 0.5 ** (k // 7),
    ("milestones:4,25,0.2", 0): lambda k: 0.2 ** ((k >= 4) + (k >= 25)),
    ("inverse:3", 4): lambda k: 1 / (1 + k / 3),
    ("none", 12): lambda k: 1,
}


@pytest.fixture
def classes(tmp_path):
    """Features and labels of ±1, also in train.csv. The first 40 rows are test.csv too."""
    random = np.random.default_rng(3)
    features = random.normal(size=(120, 11))
    labels = np.sign(features @ random.normal(size=11) + 0.5 + random.normal(size=120))
    for name, count in (("train.csv", 120), ("test.csv", 40)):
        np.savetxt(tmp_path / name, np.column_stack([features, labels])[:count], delimiter=",")
    return features, labels


def column(path, name):
    with open(path) as file:
        return np.array([float(row[name]) for row in csv.DictReader(file)])


def logistic(features, labels, x, penalty):
    """The objective and its gradient. The last entry of x is the intercept."""
    inputs, w = np.column_stack([features, np.ones(len(labels))]), np.append(x[:-1], 0)
    margins = labels * (inputs @ x)
    value = np.logaddexp(0, -margins).mean() + penalty * np.sum(w**2 / (1 + w**2))
    gradient = -inputs.T @ (labels / (1 + np.exp(margins))) / len(labels)
    return value, gradient + 2 * penalty * w / (1 + w**2) ** 2


@pytest.mark.parametrize(("decay", "warmup"), SCHEDULES)
def test_descent_follows_the_schedule_and_the_penalty(trackgrad, classes, tmp_path, decay, warmup):
    result = trackgrad.json(
        *("train", "train.csv", "--method=central", "--nonconvex=0.1", "--step=0.8"),
        *("--decay", decay, "--warmup", warmup, "--iterations=30", "--tolerance=0"),
        *("--log-every=1", "--out=out"),
    )
    share = SCHEDULES[decay, warmup]
    steps = [0.8 * share(k) * min((k + 1) / max(warmup, 1), 1) for k in range(30)]
    assert column(tmp_path / "out/metrics.csv", "step")[1:] == pytest.approx(steps, rel=1e-12)
    x = np.zeros(12)
    for step in steps:
        x -= step * logistic(*classes, x, 0.1)[1]
    value, gradient = logistic(*classes, x, 0.1)
    assert result["objective"] == pytest.approx(value, rel=1e-12)
    assert result["gradient_norm"] == pytest.approx(np.linalg.norm(gradient), rel=1e-9)
    assert result["decay"].startswith(decay)


def test_a_schedule_survives_a_resume(trackgrad, classes):
    words = ("train", "train.csv", "--step=0.3", "--warmup=8", "--decay=cosine:40", "--tolerance=0")
    whole = trackgrad.json(*words, "--iterations=40")
    trackgrad(*words, "--iterations=5", "--out=out", "--checkpoint-every=5")
    resumed = trackgrad.json(*words, "--iterations=40", "--out=out", "--resume")
    assert resumed["objective"] == whole["objective"]


def test_a_long_warm_up_is_no_blow_up(trackgrad):
    words = ("--problem=quadratic:dim=2", "--step=1e-5", "--warmup=100000", "--iterations=20000")
    assert trackgrad.json("train", *words, "--tolerance=0")["status"] == "finished"


@pytest.mark.parametrize(
    "words",
    [
        ("--decay=cosine",),
        ("--decay=cosine:10", "--warmup=10"),
        *((f"--decay={rule}",) for rule in ("step", "step:2.5", "step:5,2", "step:5,0", "step:5,")),
        *((f"--decay={rule}",) for rule in ("milestones:9,3", "inverse:3,0.5", "cosine:9,-1")),
        ("--decay=milestones:" + ",".join(map(str, range(1, 18))),),
    ],
)
def test_a_bad_schedule_is_refused(trackgrad, words):
    message = trackgrad.refusal("train", "--problem=quadratic:dim=2", *words)
    assert "--decay" in message or "--warmup" in message


@pytest.mark.parametrize("words", [(), ("--precision=f32",), ("--method=d2",), ("--step=0.3",)])
def test_the_non_convex_penalty_ends_at_a_stationary_point(trackgrad, classes, tmp_path, words):
    result = trackgrad.json(
        "train", "train.csv", "--nonconvex=0.05", "--split=sorted", "--out=out", *words
    )
    value, gradient = logistic(*classes, np.load(tmp_path / "out/nodes.npy").mean(axis=0), 0.05)
    assert (result["status"], result["l2"], result["nonconvex"]) == ("converged", 0, 0.05)
    assert result["objective"] == pytest.approx(value, rel=1e-5)
    assert np.linalg.norm(gradient) < (1e-4 if "--precision=f32" in words else 1e-7)


def test_each_node_is_tested_at_its_own_x(trackgrad, classes, tmp_path):
    words = (
        *("train", "train.csv", "--test=test.csv", "--method=dsgd", "--split=sorted"),
        *("--step=1", "--iterations=20", "--tolerance=0"),
    )
    plain = trackgrad.json(*words)
    result = trackgrad.json(*words, "--test-nodes=last", "--out=out")
    nodes, (features, labels) = np.load(tmp_path / "out/nodes.npy"), classes
    right = np.sign(features[:40] @ nodes[:, :-1].T + nodes[:, -1]) == labels[:40, None]
    assert result["mean_node_accuracy"] == pytest.approx(right.mean(), rel=1e-14)
    assert result["worst_node_accuracy"] == right.mean(axis=0).min() < right.mean()
    assert "mean_node_accuracy" not in plain
    assert result["rounds"] == plain["rounds"]
    spread = trackgrad.json(*words, "--test-nodes=all", "--out=all", ranks=3)
    for key in ("mean_node_accuracy", "worst_node_accuracy"):
        assert spread[key] == result[key]
        assert np.isfinite(column(tmp_path / "all/metrics.csv", key)).all()

    result = trackgrad.json(
        *words, "--model=least-squares", "--step=0.1", "--test-nodes=last", "--out=rmse"
    )
    nodes = np.load(tmp_path / "rmse/nodes.npy")
    misses = features[:40] @ nodes[:, :-1].T + nodes[:, -1] - labels[:40, None]
    errors = np.sqrt((misses**2).mean(axis=0))
    assert result["mean_node_rmse"] == pytest.approx(errors.mean(), rel=1e-12)
    assert result["worst_node_rmse"] == pytest.approx(errors.max(), rel=1e-12)

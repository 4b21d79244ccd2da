"""Huber regression, against iteratively reweighted least squares."""

import json

import numpy as np
import pytest


def reweighted_optimum(a, y, threshold, l2):
    a = np.c_[a, np.ones(len(y))]
    penalty = l2 * np.diag(np.r_[np.ones(a.shape[1] - 1), 0])
    x = np.zeros(a.shape[1])
    for _ in range(3000):
        weights = threshold / np.maximum(np.abs(a @ x - y), threshold) / len(y)
        x = np.linalg.solve((a.T * weights) @ a + penalty, a.T @ (weights * y))
    r = np.abs(a @ x - y)
    losses = np.where(r <= threshold, r * r / 2, threshold * (r - threshold / 2))
    return x, losses.mean() + x @ penalty @ x / 2


@pytest.mark.parametrize(
    "model, threshold, unit, more",
    [
        ("huber", 1, 1, []),
        ("huber:0.25", 0.25, 1, ["--split", "sorted"]),
        ("huber", 1, 300, ["--l2", 0]),
        ("huber:2", 2, 1, ["--precision", "f32"]),
        ("huber", 1, 1, ["--step", 0.05]),
    ],
)
def test_the_optimum_is_that_of_reweighting(trackgrad, tmp_path, model, threshold, unit, more):
    rng = np.random.default_rng(0)
    a = rng.standard_normal((300, 4)) * [1, 3, 0.5, 1]
    y = unit * (a @ [1, -2, 0.5, 0] + 3 + rng.standard_t(1.5, 300))
    np.save(tmp_path / "data.npy", np.c_[a, y])
    summary = trackgrad.json("train", "data.npy", "--model", model, *more, "--out", "run")
    x, least = reweighted_optimum(a, y, threshold, summary["l2"])
    accuracy = 1e-5 if "f32" in more else 1e-10
    assert (summary["status"], summary["model"]) == ("converged", model)
    assert summary["objective"] == pytest.approx(least, rel=accuracy)
    assert json.loads((tmp_path / "run/model.json").read_text())["model"] == model
    printed = trackgrad("predict", "run/model.json", "data.npy").stdout.split()[-300:]
    assert np.array(printed, float) == pytest.approx(
        a @ x[:4] + x[4], abs=50 * unit * accuracy**0.5
    )


@pytest.mark.parametrize("model", ["huber:0", "huber:wide", "logistic:2"])
def test_a_bad_threshold_is_refused(trackgrad, tmp_path, model):
    (tmp_path / "data.txt").write_text("1 1:1\n0 1:2\n1 1:3\n")
    assert "--model" in trackgrad.refusal("train", "data.txt", "--model", model)

"""Seeded properties of the stopping rule: exit status 0 is right, and the error is a bound."""

import numpy as np
import pytest
from linear_problem import Problem, labels

MODELS = ["least-squares", "huber", "logistic", "softmax"]
NETWORKS = ["ring:1", "ring:5", "ring:12", "star:7", "grid:3x3", "complete:6"]

# Further options, and the relative gap that exit status 0 promises under them.
MODES = [([], 1e-6), ([], 1e-6), (["--precision", "f32"], 1e-3), ([], 1e-6), (["--batch", 8], 0.05)]


def awkward_columns(rng, signal, with_sentinel):
    """One or more features that carry the standard normal `signal`."""
    unit, rows = 10.0 ** rng.integers(-5, 7), len(signal)
    match rng.integers(8):
        case 0:  # a time in seconds
            return [1.6e9 + np.round(signal * 10.0 ** rng.integers(1, 7))]
        case 1:  # a start and an end, of which only the difference matters
            start = 1.6e9 + rng.integers(10**7, size=rows)
            return [start, start + np.round(100 + 20 * signal)]
        case 2:  # a heavy tail
            return [unit * np.exp(2 * signal)]
        case 3:  # one-hot, with a rare category
            return list(np.eye(4)[np.digitize(signal, [-0.5, 0.5, 2])].T)
        case 4:  # a copy, and a constant
            return [unit * signal, unit * signal, np.full(rows, unit)]
        case 5 if with_sentinel:
            cell = rng.choice([-9999, 999999, 999999999])
            return [np.where(np.arange(rows) == rng.integers(rows), cell, signal)]
    return [unit * signal]


def awkward_problem(seed):
    rng, model = np.random.default_rng(seed), MODELS[seed % len(MODELS)]
    rows = rng.choice([40, 150, 400])
    l2 = rng.choice([0, 1e-6, 1 / rows, 1 / rows])
    signals = rng.standard_normal((rows, rng.integers(1, 6)))
    a = np.column_stack([c for signal in signals.T for c in awkward_columns(rng, signal, l2 > 0)])
    strength = rng.choice([0.3, 1, 4])
    y = labels(rng, strength * signals @ rng.standard_normal((signals.shape[1], 3)), model)
    problem = Problem(a, y, model, l2)
    problem.y += problem.is_regression * rng.choice([0, 50, 1e9])
    return problem, ["--network", rng.choice(NETWORKS), "--split", rng.choice(["iid", "sorted"])]


def is_solved(trackgrad, seed):
    """Whether the run found the answer. It must not give a wrong one."""
    (problem, words), (mode, limit) = awkward_problem(seed), MODES[seed % len(MODES)]
    command = [*problem.arguments(trackgrad.folder), *words, *mode, "--out", seed]
    summary = trackgrad.json(*command, status=None)
    succeeded = summary["status"] in ("converged", "finished")
    if problem.has_no_optimum():
        assert not succeeded, f"seed {seed}"
        return "separating_features" in summary
    assert "separating_features" not in summary, f"seed {seed}"
    if succeeded:
        value = problem.value_of(trackgrad.folder / str(seed))
        assert value == pytest.approx(problem.least(), rel=limit), f"seed {seed}"
    return succeeded


def test_no_awkward_problem_is_wrong_and_nearly_all_are_solved(trackgrad):
    unsolved = [seed for seed in range(100) if not is_solved(trackgrad, seed)]
    assert len(unsolved) <= 2


@pytest.mark.parametrize("l2, l1", [(0.01, 0), (0, 0.02), (0.01, 0.02), (0, 0)])
@pytest.mark.parametrize("model", MODELS)
def test_a_run_cut_short_never_understates_its_error(trackgrad, tmp_path, model, l2, l1):
    rng = np.random.default_rng([MODELS.index(model), l2 > 0, l1 > 0])
    signals = rng.standard_normal((150, 5))
    a = (signals + rng.standard_normal((150, 1)) + 1) * 10 ** rng.uniform(-1, 1, 5)
    problem = Problem(a, labels(rng, signals @ rng.standard_normal((5, 3)), model), model, l2, l1)
    command, least = [*problem.arguments(tmp_path), "--overwrite"], problem.least()
    overstatements = []
    for k, iterations in enumerate([1, 3, 10, 20, 40, 80, 160, 400, 60]):
        words = ["--iterations", iterations, "--network", rng.choice(NETWORKS[1:])]
        words += [[], ["--precondition", "diagonal"], [], ["--step", 1e-3]][k % 4]
        summary = trackgrad.json(*command, *words, "--out", k, status=None)
        assert summary["status"] in ("converged", "not_converged")
        gap = 1 - least / problem.value_of(tmp_path / str(k))
        assert -1e-9 <= gap <= summary["relative_error"] + 1e-14, words
        if 1e-12 < gap < 0.01:
            overstatements.append(summary["relative_error"] / gap)
    assert min(overstatements) < 100  # 1 is always a bound, but a useless one

"""The automatic step does not make a user's method wrong."""

from dataclasses import replace

import numpy as np
import pytest
from linear_problem import mild_problem

# D² in its two-step form, whose stored gradient must meet the step that it was taken with.
TWO_STEP = """
is exact
needs symmetric, fixed, lambda_n > -1/3
start
  previous = {previous}
  stored = 0
iterate
  fresh = grad(x)
  half = x + (x - previous) - step*(fresh - stored)
  previous = x
  stored = fresh
  x = W(half)
"""

# Gradient tracking with heavy-ball momentum, whose first move is wrong from any x but 0.
HEAVY_BALL = """
is exact
start
  previous = 0
  stored = grad(x)
  y = stored
iterate
  z = x + 0.3*(x - previous)
  previous = x
  x = W(z - step*y)
  fresh = grad(x)
  y = W(y) + fresh - stored
  stored = fresh
"""

WITH_RIDGE = """
is exact
start
  stored = grad(x) + 0.1*x
  y = stored
iterate
  x = W(x - step*y)
  fresh = grad(x) + 0.1*x
  y = W(y) + fresh - stored
  stored = fresh
"""


@pytest.fixture
def problem():
    problem = mild_problem("logistic")
    problem.a *= [1, 5, 0.3, 1]
    return problem


def train(trackgrad, problem, equations, *more, **options):
    (trackgrad.folder / "own.method").write_text(equations)
    words = ["--method", "own.method", "--network", "ring:10", "--split", "sorted", *more]
    return trackgrad.json(*problem.arguments(trackgrad.folder), *words, **options)


@pytest.mark.parametrize("words, accuracy", [((), 1e-10), (("--batch", 4), 0.05)])
def test_a_stored_gradient_is_restarted_at_each_change(trackgrad, problem, words, accuracy):
    summary = train(trackgrad, problem, TWO_STEP.format(previous="x"), *words)
    assert summary["objective"] == pytest.approx(problem.least(), rel=accuracy)
    assert summary["restarts"] == summary["step_changes"] > 0


@pytest.mark.parametrize("boldness", ["", "auto_step = 100/L\n"])
@pytest.mark.parametrize("equations", [TWO_STEP.format(previous=0), HEAVY_BALL], ids=["d2", "ball"])
def test_a_previous_x_of_0_is_restarted_only_from_0(trackgrad, problem, equations, boldness):
    summary = train(trackgrad, problem, boldness + equations)
    assert summary["status"] == "converged"
    assert summary["objective"] == pytest.approx(problem.least(), rel=1e-10)
    assert summary["restarts"] > 0 or not boldness


@pytest.mark.parametrize("fixed_time", [False, True])
def test_a_methods_own_penalty_keeps_its_meaning(trackgrad, tmp_path, problem, fixed_time):
    words = ["--tolerance", 0, "--iterations", 10000] if fixed_time else []
    words += ["--no-intercept", "--out", "."]
    summary = train(
        trackgrad, replace(problem, l2=0), WITH_RIDGE, *words, status=4 - 4 * fixed_time
    )
    assert summary["precondition"] == "none"
    assert any("terms of its own" in note for note in summary["notes"])
    assert fixed_time or "--tolerance 0" in summary["advice"]
    x = np.load(tmp_path / "nodes.npy").mean(0)
    slopes = problem.loss(problem.a @ x[:, None], problem.y)[1][:, 0]
    assert problem.a.T @ slopes / len(slopes) == pytest.approx(-0.1 * x, abs=1e-8)
